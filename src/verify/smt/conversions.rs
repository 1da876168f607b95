//! Float conversions as operations on bits. These circuits are far smaller than the solver's own.

use crate::meaning::{BitOp, Domain, FloatOp, Format, Rounding, mask};

/// Wide enough for any exponent, with a sign.
pub const EXPONENT_BITS: u32 = 13;

pub fn has_circuit(op: FloatOp) -> bool {
    is_conversion(op)
        || matches!(
            op,
            FloatOp::Add | FloatOp::Mul | FloatOp::Div | FloatOp::Fma
        )
}

/// Whether it is a conversion that has a circuit.
pub fn is_conversion(op: FloatOp) -> bool {
    use FloatOp::*;
    matches!(
        op,
        ToIntegral(_) | ToInt { .. } | FromInt { .. } | FromFloat(_, Rounding::NearestEven)
    )
}

/// The result of an operation that [`has_circuit`].
pub fn circuit<D: Domain>(d: &mut D, op: FloatOp, format: Format, args: &[D::Value]) -> D::Value {
    let a = args[0];
    match op {
        FloatOp::ToIntegral(rounding) => to_integral(d, format, rounding, a),
        FloatOp::ToInt { width, .. } => to_integer(d, format, width, a),
        FloatOp::FromInt { signed } => from_integer(d, format, signed, a),
        FloatOp::FromFloat(from, _) => from_float(d, format, from, a),
        _ => super::arithmetic::circuit(d, op, format, args),
    }
}

fn bias(format: Format) -> u64 {
    format.bias() as u64
}

pub fn resize<D: Domain>(d: &mut D, a: D::Value, width: u32) -> D::Value {
    match d.width(a) < width {
        true => d.extend(a, width, false),
        false => d.extract(a, 0, width),
    }
}

fn negate_if<D: Domain>(d: &mut D, test: D::Value, a: D::Value) -> D::Value {
    let zero = d.like(a, 0);
    let negated = d.bits(BitOp::Sub, zero, a);
    d.select(test, negated, a)
}

pub fn signed_like<D: Domain>(d: &mut D, negative: D::Value, magnitude: D::Value) -> D::Value {
    let rest = d.extract(magnitude, 0, d.width(magnitude) - 1);
    d.concat(negative, rest)
}

/// A magnitude: its digits, and the power of two that the top one is worth.
#[derive(Clone, Copy)]
pub struct Number<V> {
    pub digits: V,
    pub exponent: V,
}

pub fn unpack<D: Domain>(d: &mut D, format: Format, a: D::Value) -> Number<D::Value> {
    let fraction_bits = format.fraction_bits();
    let field = d.extract(a, fraction_bits, format.bits() - 1 - fraction_bits);
    let field = resize(d, field, EXPONENT_BITS);
    let (is_normal, one) = (d.at_least(field, 1), d.like(field, 1));
    let (biased, fraction) = (
        d.select(is_normal, field, one),
        d.extract(a, 0, fraction_bits),
    );
    Number {
        digits: d.concat(is_normal, fraction),
        exponent: d.with(BitOp::Sub, biased, bias(format)),
    }
}

/// Shifts until the top digit is set, if any is.
pub fn normalize<D: Domain>(d: &mut D, mut number: Number<D::Value>) -> Number<D::Value> {
    let width = d.width(number.digits);
    for step in [64, 32, 16, 8, 4, 2, 1]
        .into_iter()
        .filter(|&step| step < width)
    {
        let top = d.extract(number.digits, width - step, step);
        let is_clear = d.with(BitOp::Eq, top, 0);
        let shifted = d.with(BitOp::Shl, number.digits, step.into());
        let lowered = d.with(BitOp::Sub, number.exponent, step.into());
        number.digits = d.select(is_clear, shifted, number.digits);
        number.exponent = d.select(is_clear, lowered, number.exponent);
    }
    number
}

/// Rounds to nearest. The top digit is set, unless the result is below the normal range.
pub fn pack<D: Domain>(
    d: &mut D,
    format: Format,
    number: Number<D::Value>,
    may_be_tiny: bool,
) -> D::Value {
    let precision = format.fraction_bits() + 1;
    let mut digits = number.digits;
    if let Some(missing @ 1..) = (precision + 2).checked_sub(d.width(digits)) {
        let zeros = d.constant(missing, 0);
        digits = d.concat(digits, zeros);
    }
    let is_zero = d.with(BitOp::Eq, digits, 0);
    // The top digit carries into the exponent field, and makes up for this one.
    let mut field = d.with(BitOp::Add, number.exponent, bias(format) - 1);
    let is_tiny = d.top_bit(field);
    let mut sticky = d.constant(1, 0);
    for step in [32, 16, 8, 4, 2, 1].into_iter().filter(|_| may_be_tiny) {
        let shifts = d.with(BitOp::Slt, field, 1u64.wrapping_sub(step));
        let lost = d.with(BitOp::And, digits, mask(step as u32));
        let lost = d.at_least(lost, 1);
        let (lost, shifted) = (d.and(shifts, lost), d.with(BitOp::LShr, digits, step));
        let raised = d.with(BitOp::Add, field, step);
        sticky = d.or(sticky, lost);
        digits = d.select(shifts, shifted, digits);
        field = d.select(shifts, raised, field);
    }
    let spare = d.width(digits) - precision;
    let (half, rest) = (
        d.extract(digits, spare - 1, 1),
        d.extract(digits, 0, spare - 1),
    );
    let (is_odd, is_over) = (d.extract(digits, spare, 1), d.at_least(rest, 1));
    let is_over = d.or(is_over, sticky);
    let leans_up = d.or(is_over, is_odd);
    let (kept, carry) = (d.extract(digits, spare, precision), d.and(half, leans_up));

    let [wide, kept, carry] = [field, kept, carry].map(|x| resize(d, x, format.bits()));
    let (scale, zero) = (
        d.with(BitOp::Shl, wide, (precision - 1).into()),
        d.like(wide, 0),
    );
    let scale = d.select(is_tiny, zero, scale);
    let sum = d.bits(BitOp::Add, scale, kept);
    let rounded = d.bits(BitOp::Add, sum, carry);
    let fits = d.with(BitOp::Slt, number.exponent, bias(format) + 1);
    let infinity = d.like(rounded, format.infinity());
    let bounded = d.select(fits, rounded, infinity);
    d.select(is_zero, zero, bounded)
}

fn from_float<D: Domain>(d: &mut D, to: Format, from: Format, a: D::Value) -> D::Value {
    if to == from {
        return a;
    }
    let mut number = unpack(d, from, a);
    if bias(to) > bias(from) {
        number = normalize(d, number);
    }
    let mut result = pack(d, to, number, bias(to) < bias(from));
    let magnitude = d.with(BitOp::And, a, !from.sign());
    for (least, bits) in [
        (from.infinity(), to.infinity()),
        (from.infinity() + 1, to.nan()),
    ] {
        let (reaches, special) = (d.at_least(magnitude, least), d.like(result, bits));
        result = d.select(reaches, special, result);
    }
    let negative = d.top_bit(a);
    signed_like(d, negative, result)
}

fn from_integer<D: Domain>(d: &mut D, format: Format, signed: bool, a: D::Value) -> D::Value {
    let negative = if signed {
        d.top_bit(a)
    } else {
        d.constant(1, 0)
    };
    let number = Number {
        digits: negate_if(d, negative, a),
        exponent: d.constant(EXPONENT_BITS, (d.width(a) - 1).into()),
    };
    let number = normalize(d, number);
    let magnitude = pack(d, format, number, false);
    signed_like(d, negative, magnitude)
}

fn to_integer<D: Domain>(d: &mut D, format: Format, width: u32, a: D::Value) -> D::Value {
    let Number { digits, exponent } = unpack(d, format, a);
    let up = d.with(BitOp::Sub, exponent, format.fraction_bits().into());
    let goes_down = d.top_bit(up);
    let count = negate_if(d, goes_down, up);
    let [digits, count] = [digits, count].map(|x| resize(d, x, width.max(format.bits())));
    let [left, right] = [BitOp::Shl, BitOp::LShr].map(|op| d.bits(op, digits, count));
    let whole = d.select(goes_down, right, left);
    let (negative, magnitude) = (d.top_bit(a), d.extract(whole, 0, width));
    negate_if(d, negative, magnitude)
}

fn to_integral<D: Domain>(d: &mut D, format: Format, rounding: Rounding, a: D::Value) -> D::Value {
    let (negative, magnitude) = (d.top_bit(a), d.with(BitOp::And, a, !format.sign()));
    let field = d.with(BitOp::LShr, magnitude, format.fraction_bits().into());
    let exponent = d.with(BitOp::Sub, field, bias(format));
    // From one upwards, these are the bits after the point.
    let whole_fraction = d.like(a, mask(format.fraction_bits()));
    let fraction = d.bits(BitOp::LShr, whole_fraction, exponent);
    let (zero, under_half) = (d.like(a, 0), d.with(BitOp::LShr, fraction, 1));
    let half = format.encode(0.5);
    let (nudge, reaches_one) = match rounding {
        Rounding::TowardZero => (zero, d.constant(1, 0)),
        Rounding::Down | Rounding::Up => {
            let outward = d.with(BitOp::Xor, negative, (rounding == Rounding::Up).into());
            let nonzero = d.at_least(magnitude, 1);
            (d.select(outward, fraction, zero), d.and(outward, nonzero))
        }
        Rounding::NearestAway => {
            let nudge = d.bits(BitOp::Xor, fraction, under_half);
            (nudge, d.at_least(magnitude, half))
        }
        Rounding::NearestEven => {
            let unit = d.with(BitOp::Add, fraction, 1);
            let odd = d.and(magnitude, unit);
            let (is_odd, away) = (d.at_least(odd, 1), d.bits(BitOp::Xor, fraction, under_half));
            (
                d.select(is_odd, away, under_half),
                d.at_least(magnitude, half + 1),
            )
        }
    };
    let (nudged, kept) = (d.bits(BitOp::Add, magnitude, nudge), d.not(fraction));
    let (large, one) = (d.and(nudged, kept), d.like(a, format.encode(1.0)));
    let (is_small, small) = (d.top_bit(exponent), d.select(reaches_one, one, zero));
    let result = d.select(is_small, small, large);
    signed_like(d, negative, result)
}
