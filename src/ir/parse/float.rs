//! A float literal in any of LLVM's spellings comes in, and the bits of its type go out.

use rustc_apfloat::ieee::{BFloat, Double, Half, Quad, Single, X87DoubleExtended};
use rustc_apfloat::{Float, FloatConvert, Round, Status};

use crate::ir::FloatKind;

const DOUBLE_FRACTION_BITS: usize = 52;

/// `None` means that the type has no such value.
pub fn literal_bits(literal: &str, kind: FloatKind) -> Option<u128> {
    if let Some(digits) = literal.strip_prefix("f0x") {
        return hex(digits, kind.bits());
    }
    match literal.strip_prefix("0x") {
        Some(digits) if !digits.contains('.') => legacy_bits(digits, kind),
        _ => match kind {
            FloatKind::Half => value_bits::<Half>(literal),
            FloatKind::BFloat => value_bits::<BFloat>(literal),
            FloatKind::Float => value_bits::<Single>(literal),
            FloatKind::Fp128 => value_bits::<Quad>(literal),
            FloatKind::X86Fp80 => value_bits::<X87DoubleExtended>(literal),
            FloatKind::Double | FloatKind::PpcFp128 => match literal.parse::<f64>() {
                Ok(value) => Some(value.to_bits().into()),
                Err(_) => value_bits::<Double>(literal),
            },
        },
    }
}

fn hex(digits: &str, width: u32) -> Option<u128> {
    u128::from_str_radix(digits, 16)
        .ok()
        .filter(|bits| 128 - bits.leading_zeros() <= width)
}

/// A letter names the type. With none, the digits are those of a double of the same value.
fn legacy_bits(digits: &str, kind: FloatKind) -> Option<u128> {
    match (digits.split_at(1), kind) {
        (("H", digits), FloatKind::Half)
        | (("R", digits), FloatKind::BFloat)
        | (("K", digits), FloatKind::X86Fp80) => hex(digits, kind.bits()),
        // The low half is written first.
        (("L", digits), FloatKind::Fp128) | (("M", digits), FloatKind::PpcFp128) => {
            Some(hex(digits, 128)?.rotate_left(64))
        }
        (_, FloatKind::Half) => narrow::<Half>(hex(digits, 64)?),
        (_, FloatKind::BFloat) => narrow::<BFloat>(hex(digits, 64)?),
        (_, FloatKind::Float) => narrow::<Single>(hex(digits, 64)?),
        (_, FloatKind::Double) => hex(digits, 64),
        _ => None,
    }
}

fn narrow<F: Float>(bits: u128) -> Option<u128>
where
    Double: FloatConvert<F>,
{
    let double = Double::from_bits(bits);
    if double.is_nan() {
        // A conversion would quiet a signalling NaN, so the fraction is moved as bits.
        let fraction = bits & ((1 << DOUBLE_FRACTION_BITS) - 1);
        let dropped = DOUBLE_FRACTION_BITS + 1 - F::PRECISION;
        let exact = fraction.trailing_zeros() as usize >= dropped;
        return exact.then(|| infinity::<F>(double.is_negative()) | fraction >> dropped);
    }
    let mut inexact = false;
    let narrowed: F = double.convert(&mut inexact).value;
    (!inexact).then(|| narrowed.to_bits())
}

fn infinity<F: Float>(negative: bool) -> u128 {
    if negative { -F::INFINITY } else { F::INFINITY }.to_bits()
}

fn value_bits<F: Float>(literal: &str) -> Option<u128> {
    let infinity = infinity::<F>(literal.starts_with('-'));
    let quiet = 1 << (F::PRECISION - 2);
    let payload = |digits: &str| hex(digits.trim_end_matches(')'), F::PRECISION as u32 - 2);
    let magnitude = literal.trim_start_matches(['+', '-']);
    match (magnitude, magnitude.split_once("(0x")) {
        ("inf", _) => Some(infinity),
        ("qnan", _) => Some(infinity | quiet),
        (_, Some(("nan", digits))) => Some(infinity | quiet | payload(digits)?),
        (_, Some((_, digits))) => Some(infinity | payload(digits).filter(|&bits| bits != 0)?),
        _ => {
            let rounded = F::from_str_r(literal, Round::NearestTiesToEven).ok()?;
            let vanished = rounded.value.is_zero() && rounded.status.contains(Status::INEXACT);
            (rounded.value.is_finite() && !vanished).then(|| rounded.value.to_bits())
        }
    }
}
