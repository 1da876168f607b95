//! Float arithmetic as IEEE 754 defines it: an exact result, which no format limits, and then one rounding.

use super::conversions::{EXPONENT_BITS, Number, normalize, pack, resize, signed_like, unpack};
use crate::meaning::{BitOp, Domain, FloatOp, Format};

/// A value in no format. The top digit of a finite one is set, unless all are clear.
#[derive(Clone, Copy)]
pub struct Exact<V> {
    pub nan: V,
    pub infinite: V,
    pub negative: V,
    pub number: Number<V>,
}

/// The result of `Add`, `Mul`, `Div` or `Fma`.
pub fn circuit<D: Domain>(d: &mut D, op: FloatOp, format: Format, args: &[D::Value]) -> D::Value {
    let args: Vec<_> = args.iter().map(|&arg| read(d, format, arg)).collect();
    let result = compute(d, op, &args, format.fraction_bits() + 1);
    round(d, format, result)
}

/// The result can be rounded to `precision` digits or fewer. Its last set digit may stand for further
/// ones. No operand has more digits than that.
pub fn compute<D: Domain>(
    d: &mut D,
    op: FloatOp,
    args: &[Exact<D::Value>],
    precision: u32,
) -> Exact<D::Value> {
    let mut result = match op {
        FloatOp::Add => sum(d, args[0], args[1], precision),
        FloatOp::Mul => product(d, args[0], args[1]),
        FloatOp::Div => quotient(d, args[0], args[1], precision),
        FloatOp::Fma => {
            let product = product(d, args[0], args[1]);
            sum(d, product, args[2], precision)
        }
        _ => unreachable!("this operation has no circuit here"),
    };
    let width = d.width(result.number.digits).max(precision + 2);
    result.number.digits = padded(d, result.number.digits, width);
    result
}

/// What is not a finite number other than zero gets the same digits and exponent in every format.
pub fn read<D: Domain>(d: &mut D, format: Format, a: D::Value) -> Exact<D::Value> {
    let number = unpack(d, format, a);
    let Number { digits, exponent } = normalize(d, number);
    let magnitude = d.with(BitOp::And, a, !format.sign());
    let (is_zero, is_special) = (
        d.with(BitOp::Eq, magnitude, 0),
        d.at_least(magnitude, format.infinity()),
    );
    let (has_no_scale, zero) = (d.or(is_zero, is_special), d.like(exponent, 0));
    let one = d.like(digits, format.least_normal());
    Exact {
        nan: d.at_least(magnitude, format.infinity() + 1),
        infinite: d.with(BitOp::Eq, magnitude, format.infinity()),
        negative: d.top_bit(a),
        number: Number {
            digits: d.select(is_special, one, digits),
            exponent: d.select(has_no_scale, zero, exponent),
        },
    }
}

pub fn round<D: Domain>(d: &mut D, format: Format, value: Exact<D::Value>) -> D::Value {
    let mut magnitude = pack(d, format, value.number, true);
    for (test, bits) in [
        (value.infinite, format.infinity()),
        (value.nan, format.nan()),
    ] {
        let special = d.like(magnitude, bits);
        magnitude = d.select(test, special, magnitude);
    }
    signed_like(d, value.negative, magnitude)
}

/// With zeros after the last digit.
pub fn padded<D: Domain>(d: &mut D, digits: D::Value, width: u32) -> D::Value {
    match width - d.width(digits) {
        0 => digits,
        missing => {
            let zeros = d.constant(missing, 0);
            d.concat(digits, zeros)
        }
    }
}

fn is_zero<D: Domain>(d: &mut D, value: Exact<D::Value>) -> D::Value {
    let top = d.top_bit(value.number.digits);
    let is_large = d.or(top, value.infinite);
    d.not(is_large)
}

fn any<D: Domain>(d: &mut D, tests: [D::Value; 4]) -> D::Value {
    let [first, rest @ ..] = tests;
    rest.into_iter().fold(first, |any, test| d.or(any, test))
}

/// Where at most the top digit is clear, or all are.
fn normalize_once<D: Domain>(d: &mut D, digits: D::Value, exponent: D::Value) -> Number<D::Value> {
    let (top, doubled, lowered) = (
        d.top_bit(digits),
        d.with(BitOp::Shl, digits, 1),
        d.with(BitOp::Sub, exponent, 1),
    );
    Number {
        digits: d.select(top, digits, doubled),
        exponent: d.select(top, exponent, lowered),
    }
}

fn product<D: Domain>(d: &mut D, x: Exact<D::Value>, y: Exact<D::Value>) -> Exact<D::Value> {
    let width = d.width(x.number.digits) + d.width(y.number.digits);
    let [a, b] = [x, y].map(|it| d.extend(it.number.digits, width, false));
    let (digits, exponent) = (
        d.bits(BitOp::Mul, a, b),
        d.bits(BitOp::Add, x.number.exponent, y.number.exponent),
    );
    let exponent = d.with(BitOp::Add, exponent, 1);
    let [x_zero, y_zero] = [x, y].map(|it| is_zero(d, it));
    let invalid = [
        x.nan,
        y.nan,
        d.and(x_zero, y.infinite),
        d.and(x.infinite, y_zero),
    ];
    Exact {
        nan: any(d, invalid),
        infinite: d.or(x.infinite, y.infinite),
        negative: d.bits(BitOp::Xor, x.negative, y.negative),
        number: normalize_once(d, digits, exponent),
    }
}

fn quotient<D: Domain>(
    d: &mut D,
    x: Exact<D::Value>,
    y: Exact<D::Value>,
    precision: u32,
) -> Exact<D::Value> {
    let (own, divisor, zero) = (
        d.width(x.number.digits),
        y.number.digits,
        d.like(x.number.digits, 0),
    );
    let dividend = d.select(y.infinite, zero, x.number.digits);
    let is_less = d.bits(BitOp::Ult, dividend, divisor);
    let (single, double) = (
        d.extend(dividend, own + 1, false),
        padded(d, dividend, own + 1),
    );
    let dividend = d.select(is_less, double, single);
    // In two parts, so that a proof can see how little is left after the operands' own digits.
    let (first, rest) = divide(d, dividend, divisor, own);
    let (second, rest) = divide(d, rest, divisor, precision + 1 - own);
    let (first, second) = (
        d.extract(first, 0, own + 1),
        d.extract(second, 0, precision + 1 - own),
    );
    let (whole, sticky) = (d.concat(first, second), d.at_least(rest, 1));
    let digits = d.concat(whole, sticky);
    let exponent = d.bits(BitOp::Sub, x.number.exponent, y.number.exponent);
    let doubled = resize(d, is_less, EXPONENT_BITS);
    let exponent = d.bits(BitOp::Sub, exponent, doubled);
    let [x_zero, y_zero] = [x, y].map(|it| is_zero(d, it));
    let invalid = [
        x.nan,
        y.nan,
        d.and(x_zero, y_zero),
        d.and(x.infinite, y.infinite),
    ];
    Exact {
        nan: any(d, invalid),
        infinite: d.or(x.infinite, y_zero),
        negative: d.bits(BitOp::Xor, x.negative, y.negative),
        number: Number { digits, exponent },
    }
}

/// Brings down `count` zeros in a long division. Gives the digits that this adds, and what remains.
fn divide<D: Domain>(
    d: &mut D,
    rest: D::Value,
    divisor: D::Value,
    count: u32,
) -> (D::Value, D::Value) {
    let width = d.width(rest) + count;
    let (dividend, wide) = (padded(d, rest, width), d.extend(divisor, width, false));
    let (digits, rest) = (
        d.bits(BitOp::UDiv, dividend, wide),
        d.bits(BitOp::URem, dividend, wide),
    );
    (digits, d.extract(rest, 0, d.width(divisor)))
}

fn sum<D: Domain>(
    d: &mut D,
    x: Exact<D::Value>,
    y: Exact<D::Value>,
    precision: u32,
) -> Exact<D::Value> {
    // Three more digits below, the last of them sticky, and one above for a carry.
    let precision = precision.max(d.width(x.number.digits));
    let width = (precision + 4).max(EXPONENT_BITS);
    let [a, b] = [x, y].map(|it| {
        let digits = padded(d, it.number.digits, width - 1);
        d.extend(digits, width, false)
    });
    let x_is_less = is_smaller(d, [x, y], [a, b]);
    let (large, small) = (d.select(x_is_less, b, a), d.select(x_is_less, a, b));
    let high = d.select(x_is_less, y.number.exponent, x.number.exponent);
    let low = d.select(x_is_less, x.number.exponent, y.number.exponent);
    let distance = d.bits(BitOp::Sub, high, low);
    let distance = resize(d, distance, width);
    let aligned = d.bits(BitOp::LShr, small, distance);
    let restored = d.bits(BitOp::Shl, aligned, distance);
    let is_exact = d.bits(BitOp::Eq, restored, small);
    let sticky = d.not(is_exact);
    let sticky = resize(d, sticky, width);
    let aligned = d.or(aligned, sticky);

    let opposed = d.bits(BitOp::Xor, x.negative, y.negative);
    let [total, difference] = [BitOp::Add, BitOp::Sub].map(|op| d.bits(op, large, aligned));
    let number = Number {
        digits: d.select(opposed, difference, total),
        exponent: d.with(BitOp::Add, high, 1),
    };
    let vanishes = d.with(BitOp::Eq, number.digits, 0);
    let (both_negative, of_larger) = (
        d.and(x.negative, y.negative),
        d.select(x_is_less, y.negative, x.negative),
    );
    let of_finite = d.select(vanishes, both_negative, of_larger);
    let unless_x = d.select(y.infinite, y.negative, of_finite);
    let both_infinite = d.and(x.infinite, y.infinite);
    let (nan_operand, invalid) = (d.or(x.nan, y.nan), d.and(both_infinite, opposed));
    Exact {
        nan: d.or(nan_operand, invalid),
        infinite: d.or(x.infinite, y.infinite),
        negative: d.select(x.infinite, x.negative, unless_x),
        number: normalize(d, number),
    }
}

/// Whether the first has the smaller magnitude. The digits are given at one width.
fn is_smaller<D: Domain>(
    d: &mut D,
    [x, y]: [Exact<D::Value>; 2],
    [a, b]: [D::Value; 2],
) -> D::Value {
    let [same, lower] =
        [BitOp::Eq, BitOp::Slt].map(|op| d.bits(op, x.number.exponent, y.number.exponent));
    let [x_zero, y_zero] = [x, y].map(|it| is_zero(d, it));
    let has_zero = d.or(x_zero, y_zero);
    let (digits_decide, by_digits) = (d.or(same, has_zero), d.bits(BitOp::Ult, a, b));
    d.select(digits_decide, by_digits, lower)
}
