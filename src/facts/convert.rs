//! The transfer functions of the conversions to and from floats. Their float operands are tidy.

use super::float_ops::{finish, read};
use super::floats::rank;
use super::{Floats, Ints, Range, Word};
use crate::meaning::{FloatOp, Format, Mode, Op, Rounding, class};

/// Between two of f16, f32 and f64.
pub fn float_to_float<W: Word>(mode: Mode, op: Op, to: Format, a: Floats<W>) -> Floats<W> {
    let input = read(mode, a);
    let (down, up) = match op {
        Op::FpTruncStochastic => (Rounding::Down, Rounding::Up),
        _ => (Rounding::NearestEven, Rounding::NearestEven),
    };
    let convert = |end: W, rounding: Rounding| {
        rank(W::float(
            FloatOp::FromFloat(a.format, rounding),
            to,
            &[rank(end)],
        ))
    };
    let ranks = Range::new(
        convert(input.ranks.low, down),
        convert(input.ranks.high, up),
    );
    let mut result = Floats::of_ranks(to, ranks).without(class::NUMBER, !a.may_be(class::NUMBER));
    if op == Op::FpExt {
        result = result.only(!class::SUBNORMAL);
        for zero in [class::NEGATIVE_ZERO, class::POSITIVE_ZERO] {
            result = result.without(zero, !input.may_be(zero));
        }
    }
    finish(mode, result.with(class::QUIET, a.may_be(class::NAN)), &[a])
}

/// From any code of an 8-bit format. `kind` is any word.
pub fn fp8_to_float<W: Word>(mode: Mode, from: Format, to: Format, kind: W) -> Floats<W> {
    let largest = match from {
        Format::E4M3 => 448.0,
        Format::E4M3Fnuz => 240.0,
        Format::E5M2Fnuz => 57344.0,
        _ => f64::INFINITY,
    };
    let largest = kind.constant(to.bits(), to.encode(largest));
    let result = Floats::of_ranks(to, Range::new(!largest, largest))
        .with(class::QUIET, kind.truth(true))
        .without(class::SUBNORMAL, kind.truth(to != Format::F16));
    read(mode, result)
}

pub fn int_to_float<W: Word>(signed: bool, to: Format, a: Ints<W>) -> Floats<W> {
    let convert = |end: W| rank(W::float(FloatOp::FromInt { signed }, to, &[end]));
    Floats::of_ranks(to, a.range(signed).map(convert))
        .only(!(class::SUBNORMAL | class::NEGATIVE_ZERO))
        .without(class::POSITIVE_ZERO, !a.contains(a.ones.like(0)))
}

pub fn float_to_int<W: Word>(op: Op, width: u32, a: Floats<W>) -> Ints<W> {
    let signed = matches!(op, Op::FpToSi | Op::FpToSiSat);
    let format = a.format;
    let limit = format.encode(f64::from(width - u32::from(signed)).exp2());
    // The ranks of the nearest numbers on each side that saturate.
    let under = match signed {
        true => !Ord::min(limit + 1, format.infinity()),
        false => !format.encode(1.0),
    };
    let is_under = |end: W| end.at_most(end.like(under), true);
    let is_over = |end: W| end.like(limit).at_most(end, true);
    let zero = a.classes.constant(width, 0);
    let all = Range::full(zero, signed);
    let saturate = |end: W| {
        let exact = W::float(FloatOp::ToInt { signed, width }, format, &[rank(end)]);
        is_under(end).select(all.low, is_over(end).select(all.high, exact))
    };
    let numbers = Ints::of_range(a.ranks.map(saturate), signed);
    let nan = a.may_be(class::NAN);
    match op {
        Op::FpToSi | Op::FpToUi => {
            numbers.only_if(!(nan | is_under(a.ranks.low) | is_over(a.ranks.high)))
        }
        _ => Ints::join_cases(
            (a.may_be(class::NUMBER), numbers),
            (nan, Ints::constant(zero)),
        ),
    }
}
