//! Reads the atoms of an expression: literals, and operators with their types.

use smallvec::SmallVec;

use super::{Entry, Expr};
use crate::error::{Fault, Result, Span};
use crate::meaning::{Op, Operator, Shape, Ty, mask};

pub fn literal(atom: &str, ty: Ty, default: Option<Ty>) -> Option<Expr> {
    let constant = |ty: Ty, lane: u64| {
        Some(Expr::Const {
            width: ty.bits(),
            bits: ty.splat(lane),
        })
    };
    let width = ty.lane.bits();
    match atom {
        "_" => return Some(Expr::Any),
        "true" | "false" if ty == Ty::BOOL => return constant(ty, (atom == "true").into()),
        "bits" => return constant(ty, width.into()),
        "sign" => return constant(ty, 1 << (width - 1)),
        "int-max" => return constant(ty, mask(width - 1)),
        _ => {}
    }
    if let Some(digits) = atom.strip_prefix("0x") {
        return constant(
            ty,
            u64::from_str_radix(digits, 16)
                .ok()
                .filter(|bits| *bits <= mask(width))?,
        );
    }
    if let Ok(number) = atom.parse::<i128>() {
        let fits = (-(1 << (width - 1))..1 << width).contains(&number);
        return if fits {
            constant(ty, number as u64)
        } else {
            None
        };
    }
    let is_float_of_this_width = |float: &Ty| {
        float.format().is_some_and(|format| format.bits() > 8) && float.bits() == ty.bits()
    };
    let float = Some(ty)
        .filter(is_float_of_this_width)
        .or(default.filter(is_float_of_this_width))?;
    let (format, number) = (float.format()?, atom.parse::<f64>().ok()?);
    constant(
        float,
        if number.is_nan() {
            format.nan()
        } else {
            format.encode(number)
        },
    )
}

/// A head as it is spelled: `fadd`, `fadd.f32`, `zext.i64.i32`.
pub struct Written<'a> {
    pub name: &'a str,
    pub types: SmallVec<[Ty; 2]>,
}

impl<'a> Written<'a> {
    pub fn parse(spelling: &'a str, at: Span) -> Result<Self> {
        let mut pieces = spelling.split('.');
        let name = pieces.next().unwrap_or_default();
        let types = pieces.map(|piece| {
            Ty::parse(piece).ok_or_else(|| Fault::malformed(at, format!("`{piece}` is no type")))
        });
        let types = types.collect::<Result<_>>()?;
        Ok(Self { name, types })
    }

    pub fn operation(&self, default: Option<Ty>, at: Span) -> Result<(Op, Ty, Ty)> {
        let name = self.name;
        let is_low = name == "low";
        let op = if is_low {
            Some(Op::Trunc)
        } else {
            Op::named(name)
        };
        let op = op.ok_or_else(|| {
            Fault::malformed(
                at,
                format!("no operation, definition or instruction is named `{name}`"),
            )
        })?;
        let has_two_types = op.converts() && !is_low;
        let (ty, from) = match (self.types.as_slice(), default) {
            (&[ty, from], _) if has_two_types => (ty, from),
            _ if has_two_types => {
                return Err(Fault::malformed(
                    at,
                    format!("write `{name}.RESULT.SOURCE`"),
                ));
            }
            (&[ty], _) | (&[], Some(ty)) => match op.shape() {
                Shape::Narrow | Shape::Half => (ty, Ty::int(ty.bits() * 2)),
                Shape::Concat => (ty, Ty::int(ty.bits() / 2)),
                _ => (ty, ty),
            },
            _ => {
                return Err(Fault::malformed(
                    at,
                    format!("write `{name}.TYPE`, or bind T with `for`"),
                ));
            }
        };
        if from.bits() > 64 || !Operator::convert(op, ty, from).is_well_typed() {
            return Err(Fault::malformed(
                at,
                format!("`{name}` has no meaning at this type"),
            ));
        }
        Ok((op, ty, from))
    }
}

impl Entry {
    pub fn default_type(&self) -> Option<Ty> {
        Ty::parse(self.default_type_name()?)
    }
}
