//! Sends each generic arithmetic intrinsic to its expansion, once its types are known to fit.

use super::integers::FixedPoint;
use super::library::arity;
use super::number::{Number, scalars_of};
use super::vectors::immediate;
use crate::error::{Fault, Result};
use crate::ir::{
    Binary, Cast, FloatKind, FloatPredicate, Metadata, Opcode, Operand, Operation, Type, Value,
};
use crate::meaning::{Format, Op, Operator, Rounding, Shape, Ty, lanewise_intrinsic};
use crate::prepare::ValueId;
use crate::prepare::translate::{Scalars, Translator};

fn is_float(ty: &Type) -> bool {
    matches!(ty.scalar(), Type::Float(_))
}

fn is_integer(ty: &Type) -> bool {
    matches!(ty.scalar(), Type::Int(_))
}

fn have_same_lanes(a: &Type, b: &Type) -> bool {
    a.with_scalar(Type::Void) == b.with_scalar(Type::Void)
}

/// Whether the call takes this many floats of its result's type.
pub fn is_uniform(operation: &Operation, count: usize) -> bool {
    let Operation { ty, operands, .. } = operation;
    is_float(ty) && operands.len() == count && operands.iter().all(|operand| operand.ty == *ty)
}

/// The operand of a call that turns floats into a struct of the same floats and a second member.
fn splits(operation: &Operation) -> Option<(&Operand, &Type)> {
    let (Type::Struct { fields, .. }, [operand]) = (&operation.ty, &operation.operands[..]) else {
        return None;
    };
    let [first, second] = &fields[..] else {
        return None;
    };
    (is_float(first) && *first == operand.ty && have_same_lanes(first, second))
        .then_some((operand, second))
}

fn text(operand: &Operand) -> Option<&str> {
    match &operand.value {
        Value::Metadata(metadata) if let Metadata::Text(text) = &**metadata => Some(text),
        _ => None,
    }
}

impl Translator<'_> {
    /// `name` lacks `llvm.` and the type suffixes. Gives `None` for an intrinsic of another kind.
    pub fn generic_intrinsic(
        &mut self,
        name: &str,
        operation: &Operation,
    ) -> Result<Option<Scalars>> {
        let callee = operation.callee(self.context.module).unwrap_or(name);
        if operation.ty.lanes() > 1 && !self.context.isa.intrinsics(callee).is_empty() {
            return Ok(None);
        }
        let expanded = match name {
            "scmp" => Some(self.order_of(Op::Slt, operation)?),
            "ucmp" => Some(self.order_of(Op::Ult, operation)?),
            "sadd.with.overflow" | "uadd.with.overflow" | "ssub.with.overflow"
            | "usub.with.overflow" | "smul.with.overflow" | "umul.with.overflow" => {
                let op = Op::named(&name[1..4]).expect("add, sub and mul are operations");
                Some(self.checked(op, name.starts_with('s'), operation)?)
            }
            "sshl.sat" | "ushl.sat" => {
                Some(self.saturating_shift(name.starts_with('s'), operation)?)
            }
            "smul.fix" | "umul.fix" | "sdiv.fix" | "udiv.fix" | "smul.fix.sat" | "umul.fix.sat"
            | "sdiv.fix.sat" | "udiv.fix.sat" => self.fixed_point_call(name, operation)?,
            "lrint" | "llrint" => self.round_to_integer(Op::RoundEven, operation)?,
            "lround" | "llround" => self.round_to_integer(Op::Round, operation)?,
            "ldexp" | "powi" => self.with_exponent(name, operation)?,
            "frexp" | "modf" | "sincos" => self.in_two_parts(name, operation)?,
            "fptrunc.round" => self.narrow_by_mode(operation)?,
            "convert.to.fp16" | "convert.from.fp16" => self.convert_half(operation)?,
            "arithmetic.fence" => self.fenced(operation)?,
            "stepvector" => self.step_vector(&operation.ty),
            "get.active.lane.mask" => self.lanes_below(operation)?,
            "experimental.cttz.elts" => self.leading_zero_lanes(operation)?,
            "vector.partial.reduce.add" => self.partial_sums(operation)?,
            _ if name.starts_with("vector.") && !name.contains("reduce") => {
                self.move_lanes(&name["vector.".len()..], operation)?
            }
            _ if let Some(plain) = name.strip_prefix("experimental.constrained.") => {
                self.constrained(plain, operation)?
            }
            _ if let Some(access) = name.strip_prefix("masked.") => {
                self.masked(access, operation)?
            }
            _ if let Some(count) = arity(name) => {
                let call = || self.library_call(name, operation);
                is_uniform(operation, count).then(call).transpose()?
            }
            _ => return Ok(None),
        };
        let mismatch = || {
            Fault::malformed(
                self.builder.span,
                format!("`llvm.{name}` does not take these arguments"),
            )
        };
        expanded.ok_or_else(mismatch).map(Some)
    }

    fn fixed_point_call(&mut self, name: &str, operation: &Operation) -> Result<Option<Scalars>> {
        let (ty, [a, b, scale]) = (&operation.ty, &operation.operands[..]) else {
            return Ok(None);
        };
        let scale = immediate(scale).and_then(|scale| u32::try_from(scale).ok());
        let fits = |scale: &u32| {
            is_integer(ty) && a.ty == *ty && b.ty == *ty && *scale <= self.lane_bits(ty)
        };
        let Some(scale) = scale.filter(fits) else {
            return Ok(None);
        };
        let kind = FixedPoint {
            signed: name.starts_with('s'),
            saturates: name.ends_with("sat"),
            scale,
        };
        let op = if name.contains("mul") {
            Op::Mul
        } else {
            Op::UDiv
        };
        self.fixed_point(op, kind, operation).map(Some)
    }

    fn round_to_integer(&mut self, rounding: Op, operation: &Operation) -> Result<Option<Scalars>> {
        let (result, [floats]) = (&operation.ty, &operation.operands[..]) else {
            return Ok(None);
        };
        if !is_float(&floats.ty) || !is_integer(result) || !have_same_lanes(&floats.ty, result) {
            return Ok(None);
        }
        let (ty, bits) = (self.lane_type(&floats.ty)?, self.lane_bits(result));
        Ok(Some(scalars_of(self.operand(floats)?.into_iter().map(
            |lane| {
                let whole = self.float(rounding, ty, &[lane]);
                self.float_to_integer(Op::FpToSi, ty, whole, bits)
            },
        ))))
    }

    fn with_exponent(&mut self, name: &str, operation: &Operation) -> Result<Option<Scalars>> {
        let [floats, powers] = &operation.operands[..] else {
            return Ok(None);
        };
        let has_powers = match name {
            "powi" => matches!(powers.ty, Type::Int(..=32)),
            _ => is_integer(&powers.ty) && have_same_lanes(&powers.ty, &floats.ty),
        };
        if !has_powers || !is_float(&floats.ty) || floats.ty != operation.ty {
            return Ok(None);
        }
        let (ty, powers) = (self.lane_type(&floats.ty)?, self.numbers(powers)?);
        let lanes = self.operand(floats)?.into_iter().zip(powers.iter().cycle());
        let lane = |(value, power): (ValueId, &Number)| {
            let (carrier, power) = (self.carrier(ty), self.exponent(power));
            let own = self.own_entry(
                &format!("llvm.{name}"),
                ty,
                &[value, power],
                operation.flags,
            );
            if let Some(result) = own {
                return result;
            }
            let value = self.reformatted(value, ty, carrier);
            let result = match name {
                "powi" => self.integer_power(carrier, value, power),
                _ => self.scaled(carrier, value, power),
            };
            self.reformatted(result, carrier, ty)
        };
        Ok(Some(lanes.map(lane).collect()))
    }

    fn in_two_parts(&mut self, name: &str, operation: &Operation) -> Result<Option<Scalars>> {
        let fits = |(floats, second): &(&Operand, &Type)| match name {
            "frexp" => is_integer(second),
            _ => **second == floats.ty,
        };
        let Some((floats, second)) = splits(operation).filter(fits) else {
            return Ok(None);
        };
        let (ty, bits) = (self.lane_type(&floats.ty)?, self.lane_bits(second));
        let (mut firsts, mut seconds) = (Vec::new(), Vec::new());
        for value in self.operand(floats)? {
            if name == "frexp" {
                let [fraction, exponent] = self.split_float(ty, value);
                firsts.push(fraction);
                seconds.extend(self.resized(&Number::new(32, exponent), bits, true).leaves);
                continue;
            }
            let [first, second] = match name {
                "modf" => self.fraction_and_whole(ty, value),
                _ => {
                    let mut side =
                        |name| self.library_function(name, ty, &[value], operation.flags);
                    [side("sin")?, side("cos")?]
                }
            };
            firsts.push(first);
            seconds.push(second);
        }
        Ok(Some([firsts, seconds].concat()))
    }

    fn narrow_by_mode(&mut self, operation: &Operation) -> Result<Option<Scalars>> {
        let [floats, mode] = &operation.operands[..] else {
            return Ok(None);
        };
        let rounding = match text(mode) {
            Some("round.tonearest") => Rounding::NearestEven,
            Some("round.downward") => Rounding::Down,
            Some("round.upward") => Rounding::Up,
            Some("round.towardzero") => Rounding::TowardZero,
            _ => return Err(self.unsupported("this rounding mode")),
        };
        let Some(Operator { ty, from, .. }) =
            self.conversion(Op::FpTrunc, &operation.ty, &floats.ty)?
        else {
            return Ok(None);
        };
        let lanes = self.operand(floats)?.into_iter();
        Ok(Some(
            lanes
                .map(|lane| self.narrowed(rounding, ty, from, lane))
                .collect(),
        ))
    }

    /// The operator, if it converts between these two types of floats.
    fn conversion(&self, op: Op, to: &Type, from: &Type) -> Result<Option<Operator>> {
        let operator = Operator::convert(op, self.lane_type(to)?, self.lane_type(from)?);
        let fits = is_float(to) && is_float(from) && have_same_lanes(to, from);
        Ok(Some(operator).filter(|operator| fits && operator.is_well_typed()))
    }

    /// The conversions that spell a half as an i16.
    fn convert_half(&mut self, operation: &Operation) -> Result<Option<Scalars>> {
        let [operand] = &operation.operands[..] else {
            return Ok(None);
        };
        let format = |ty: &Type| match ty {
            Type::Int(16) => Some(Ty::float(Format::F16)),
            Type::Float(FloatKind::Float | FloatKind::Double) => self.lane_type(ty).ok(),
            _ => None,
        };
        let Some((from, to)) = format(&operand.ty).zip(format(&operation.ty)) else {
            return Ok(None);
        };
        let value = self.operand(operand)?[0];
        Ok(Some(vec![self.reformatted(value, from, to)]))
    }

    /// Nothing fuses or regroups through a freeze.
    fn fenced(&mut self, operation: &Operation) -> Result<Option<Scalars>> {
        let frozen = Operation {
            opcode: Opcode::Freeze,
            ..operation.clone()
        };
        is_uniform(operation, 1)
            .then(|| self.operation(&frozen))
            .transpose()
    }

    /// The plain operation. The hardware always rounds to nearest, and raises no exception that code could see.
    fn constrained(&mut self, name: &str, operation: &Operation) -> Result<Option<Scalars>> {
        let words: Vec<&str> = operation.operands.iter().filter_map(text).collect();
        let is_directed = |word: &&&str| {
            word.starts_with("round.") && !matches!(**word, "round.dynamic" | "round.tonearest")
        };
        if let Some(mode) = words.iter().find(is_directed) {
            return Err(self.unsupported(format!("the rounding mode `{mode}`")));
        }
        let mut plain = operation.clone();
        plain.operands.retain(|operand| text(operand).is_none());
        let (to, Some(Operand { ty: from, .. })) = (&plain.ty, plain.operands.first()) else {
            return Ok(None);
        };
        let converts = plain.operands.len() == 1 && have_same_lanes(to, from);
        let to_integer = converts && is_float(from) && is_integer(to);
        let to_float = converts && is_integer(from) && is_float(to);
        let binary = |binary: Binary| is_uniform(&plain, 2).then_some(Opcode::Binary(binary));
        let cast = |cast: Cast, fits: bool| fits.then_some(Opcode::Cast(cast));
        let opcode = match name {
            "fadd" => binary(Binary::FAdd),
            "fsub" => binary(Binary::FSub),
            "fmul" => binary(Binary::FMul),
            "fdiv" => binary(Binary::FDiv),
            "frem" => binary(Binary::FRem),
            "fptosi" => cast(Cast::FpToSi, to_integer),
            "fptoui" => cast(Cast::FpToUi, to_integer),
            "sitofp" => cast(Cast::SiToFp, to_float),
            "uitofp" => cast(Cast::UiToFp, to_float),
            "fptrunc" => cast(
                Cast::FpTrunc,
                converts && self.conversion(Op::FpTrunc, to, from)?.is_some(),
            ),
            "fpext" => cast(
                Cast::FpExt,
                converts && self.conversion(Op::FpExt, to, from)?.is_some(),
            ),
            "fcmp" | "fcmps" => {
                let fits = matches!(&plain.operands[..], [_, other] if other.ty == *from)
                    && is_float(from)
                    && *to == from.with_scalar(Type::Int(1));
                words
                    .first()
                    .and_then(|word| FloatPredicate::from_name(word))
                    .filter(|_| fits)
                    .map(Opcode::FCmp)
            }
            "lrint" | "llrint" | "lround" | "llround" | "ldexp" | "powi" => {
                return self.generic_intrinsic(name, &plain);
            }
            _ if arity(name).is_some() => return self.generic_intrinsic(name, &plain),
            _ => return self.constrained_function(name, &plain),
        };
        opcode
            .map(|opcode| self.operation(&Operation { opcode, ..plain }))
            .transpose()
    }

    fn constrained_function(&mut self, name: &str, plain: &Operation) -> Result<Option<Scalars>> {
        match lanewise_intrinsic(name).map(|op| (op, op.shape())) {
            Some((op, Shape::Float(count))) if is_uniform(plain, count.into()) => {
                self.arithmetic(op, plain).map(Some)
            }
            _ => Ok(None),
        }
    }
}
