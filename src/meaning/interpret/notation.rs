//! How arguments and results are written: `-3`, `0x7f`, `1.0`, `nan`, `<1, poison>`, `{true, @table}`.

use std::ops::Range;

use rustc_apfloat::Float;
use rustc_apfloat::ieee::{BFloat, Half};

use super::shape;
use crate::error::{Fault, Result, Span};
use crate::ir::{DataLayout, GlobalId, Module, Type};
use crate::meaning::{Format, Ty, mask, sign_extend};

/// One scalar of an argument or a result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Literal {
    Bits(u64),
    Poison,
    Address(GlobalId),
}

pub struct Notation<'a> {
    pub module: &'a Module,
    pub layout: &'a DataLayout,
    /// Where to point when a type has no notation.
    pub span: Span,
}

/// The brackets around the members of a type that has some, and their indices.
fn brackets(ty: &Type) -> Option<(char, char, Range<u32>)> {
    match ty {
        Type::Vector { lanes, .. } => Some(('<', '>', 0..*lanes)),
        Type::Array { length, .. } => Some(('[', ']', 0..*length as u32)),
        Type::Struct { fields, .. } => Some(('{', '}', 0..fields.len() as u32)),
        _ => None,
    }
}

fn member(ty: &Type, index: u32) -> &Type {
    ty.member(&[index]).unwrap_or(ty.scalar())
}

/// The NaNs and the infinity that have names, without a sign.
fn named_floats(format: Format) -> [(&'static str, u64); 3] {
    let signalling = format.infinity() | format.least_normal() >> 2;
    [
        ("nan", format.nan()),
        ("snan", signalling),
        ("inf", format.infinity()),
    ]
}

impl Notation<'_> {
    pub fn read(&self, text: &str, ty: &Type) -> Result<Vec<Literal>> {
        let count = shape::scalar_types(self.layout, ty, self.span)?.len();
        if text == "poison" || text == "void" && *ty == Type::Void {
            return Ok(vec![Literal::Poison; count]);
        }
        let mut literals = Vec::new();
        match self.read_into(text, ty, &mut literals).map(str::trim) {
            Some("") => Ok(literals),
            _ => Err(Fault::usage(format!("`{text}` is no value of type `{ty}`"))
                .with_help("write values as in: -3 0x7f true 1.0 -0.0 inf nan snan poison @global '<1, 2>' '{1, [2, 3]}'")),
        }
    }

    /// Reads one value, and gives the text after it.
    fn read_into<'t>(
        &self,
        text: &'t str,
        ty: &Type,
        literals: &mut Vec<Literal>,
    ) -> Option<&'t str> {
        let Some((open, close, indices)) = brackets(ty) else {
            let (word, rest) = text.split_at(text.find([',', '>', ']', '}']).unwrap_or(text.len()));
            match *ty {
                Type::Int(width) if shape::is_wide(ty) => {
                    literals.extend(read_wide(word.trim(), width)?)
                }
                _ => literals.push(self.read_scalar(word.trim(), ty)?),
            }
            return Some(rest);
        };
        let mut rest = text.trim_start().strip_prefix(open)?;
        for index in indices {
            if index > 0 {
                rest = rest.trim_start().strip_prefix(',')?;
            }
            rest = self.read_into(rest, member(ty, index), literals)?;
        }
        rest.trim_start().strip_prefix(close)
    }

    fn read_scalar(&self, word: &str, ty: &Type) -> Option<Literal> {
        let scalar = shape::lane_type(self.layout, ty, self.span).ok()?;
        let width = scalar.bits();
        if let (Some(name), Type::Ptr(_)) = (word.strip_prefix('@'), ty) {
            let (id, _) = self
                .module
                .globals
                .iter()
                .find(|(_, global)| global.name == name)?;
            return Some(Literal::Address(id));
        }
        let bits = match (word, scalar.format()) {
            ("poison", _) => return Some(Literal::Poison),
            ("null", _) if matches!(ty, Type::Ptr(_)) => 0,
            ("true" | "false", _) if scalar == Ty::BOOL => (word == "true").into(),
            _ if let Some(digits) = word.strip_prefix("0x") => u64::from_str_radix(digits, 16)
                .ok()
                .filter(|&bits| bits <= mask(width))?,
            (_, Some(format)) => read_float(word, format)?,
            (_, None) => {
                let fits = |number: &i128| (-(1 << (width - 1))..1 << width).contains(number);
                word.parse().ok().filter(fits)? as u64 & mask(width)
            }
        };
        Some(Literal::Bits(bits))
    }

    /// `None` is poison.
    pub fn write(
        &self,
        scalars: &mut impl Iterator<Item = Option<u64>>,
        ty: &Type,
    ) -> Result<String> {
        if *ty == Type::Void {
            return Ok("void".into());
        }
        if let Some((open, close, indices)) = brackets(ty) {
            let members = indices.map(|index| self.write(scalars, member(ty, index)));
            return Ok(format!(
                "{open}{}{close}",
                members.collect::<Result<Vec<_>>>()?.join(", ")
            ));
        }
        if let (&Type::Int(width), true) = (ty, shape::is_wide(ty)) {
            let [low, high] = [(); 2].map(|()| scalars.next().flatten());
            let number = |(low, high): (u64, u64)| {
                i128::from(sign_extend(high, width - 64)) << 64 | i128::from(low)
            };
            return Ok(low
                .zip(high)
                .map_or("poison".into(), |limbs| number(limbs).to_string()));
        }
        let scalar = shape::lane_type(self.layout, ty, self.span)?;
        Ok(match (scalars.next().flatten(), scalar.format()) {
            (None, _) => "poison".into(),
            (Some(bits), Some(format)) => write_float(bits, format),
            (Some(bits), _) if matches!(ty, Type::Ptr(_)) => format!("{bits:#x}"),
            (Some(bits), _) if scalar == Ty::BOOL => (bits == 1).to_string(),
            (Some(bits), _) => sign_extend(bits, scalar.bits()).to_string(),
        })
    }
}

fn read_wide(word: &str, width: u32) -> Option<[Literal; 2]> {
    let most = u128::MAX >> (128 - width);
    let bits = match (word.strip_prefix("0x"), word.strip_prefix('-')) {
        _ if word == "poison" => return Some([Literal::Poison; 2]),
        (Some(digits), _) => u128::from_str_radix(digits, 16).ok()?,
        (_, Some(size)) => {
            let size = size
                .parse::<u128>()
                .ok()
                .filter(|&size| size <= most / 2 + 1)?;
            size.wrapping_neg() & most
        }
        _ => word.parse().ok()?,
    };
    (bits <= most).then_some([bits, bits >> 64].map(|limb| Literal::Bits(limb as u64)))
}

/// A decimal number is rounded once, to the nearest float.
fn read_float(word: &str, format: Format) -> Option<u64> {
    let (sign, size) = word
        .strip_prefix('-')
        .map_or((0, word), |size| (format.sign(), size));
    if let Some((_, bits)) = named_floats(format).iter().find(|(name, _)| *name == size) {
        return Some(sign | bits);
    }
    if !size.starts_with(|first: char| first.is_ascii_digit()) {
        return None;
    }
    let double: f64 = size.parse().ok()?;
    Some(
        sign | match format {
            Format::F16 => size.parse::<Half>().ok()?.to_bits() as u64,
            Format::BF16 => size.parse::<BFloat>().ok()?.to_bits() as u64,
            Format::F32 => size.parse::<f32>().ok()?.to_bits().into(),
            _ => double.to_bits(),
        },
    )
}

/// The fewest digits that read back as these bits. A NaN without a name is written as its bits.
fn write_float(bits: u64, format: Format) -> String {
    let size = bits & !format.sign();
    if let Some((name, _)) = named_floats(format)
        .iter()
        .find(|(_, named)| *named == size)
    {
        return format!("{}{name}", if size == bits { "" } else { "-" });
    }
    let number = format.decode(bits);
    // A whole number reads better as itself: 65504.0, and not 65500.0.
    if number.fract() == 0.0 && number.abs() < 1e16 {
        return format!("{number:?}");
    }
    let rounded = (0..17).filter_map(|digits| format!("{number:.digits$e}").parse::<f64>().ok());
    rounded
        .map(|short| format!("{short:?}"))
        .find(|text| !number.is_nan() && read_float(text, format) == Some(bits))
        .unwrap_or_else(|| format!("{bits:#x}"))
}
