//! The transfer functions of the operations on one lane of integers.

use super::{Ints, Range, Word};
use crate::meaning::{BitOp, Op, Operator};

/// The result is not yet tidy.
pub fn transfer<W: Word>(operator: Operator, args: &[Ints<W>]) -> Ints<W> {
    let Operator { op, ty, .. } = operator;
    let width = ty.bits();
    let a = args[0];
    let b = *args.get(1).unwrap_or(&a);
    match op {
        Op::Add => add(a, b),
        Op::EqMask | Op::SltMask | Op::UltMask => Ints::unknown(a.ones),
        Op::Sub => subtract(a, b),
        Op::Mul => multiply(a, b),
        Op::UMulHigh | Op::SMulHigh => {
            let signed = op == Op::SMulHigh;
            let corners = a
                .range(signed)
                .corners(b.range(signed), |x, y| x.mul_high(y, signed));
            Ints::of_range(Range::around(corners, signed), signed)
        }
        Op::UDiv | Op::URem => divide(op == Op::URem, a.unsigned, b.unsigned),
        Op::SDiv | Op::SRem => divide_signed(op == Op::SRem, a, b),
        Op::Shl => shift_left(a, b.unsigned).only_if(fits_shift(b)),
        Op::LShr | Op::AShr => shift_right(a, b.unsigned, op == Op::AShr).only_if(fits_shift(b)),
        Op::SMin | Op::UMin => least(a, b, op == Op::SMin),
        Op::SMax | Op::UMax => least(a.complement(), b.complement(), op == Op::SMax).complement(),
        Op::SAddSat | Op::UAddSat => add_saturating(a, b, op == Op::SAddSat),
        Op::SSubSat | Op::USubSat => {
            add_saturating(a.complement(), b, op == Op::SSubSat).complement()
        }
        Op::Abs => Ints::of_range(magnitude(a), false),
        Op::Ctpop | Op::Ctlz | Op::Cttz => Ints::of_range(count(op, a), false),
        Op::Bswap | Op::Bitreverse => Ints::of_bits(a.zeros.unary(op), a.ones.unary(op)),
        Op::Fshl | Op::Fshr => funnel(op, a, b, args[2].unsigned),
        Op::And => and(a, b),
        Op::Or => and(a.complement(), b.complement()).complement(),
        Op::Xor => xor(a, b),
        Op::Not => a.complement(),
        Op::Freeze => a,
        Op::Either => a.join(b),
        Op::Select => Ints::join_cases((!a.zeros, b), (!a.ones, args[2])),
        Op::Eq => {
            let same_point = a.unsigned.join(b.unsigned, false).is_point();
            Ints::of_test(!a.meet(b).is_empty(), !same_point)
        }
        Op::Slt | Op::Ult => {
            let signed = op == Op::Slt;
            let (a, b) = (a.range(signed), b.range(signed));
            Ints::of_test(a.low.below(b.high, signed), !a.high.below(b.low, signed))
        }
        Op::Trunc => a.extract(0, width),
        Op::High => a.extract(width, width),
        Op::Concat => a.concat(b),
        Op::ZExt | Op::SExt => a.extend(width, op == Op::SExt),
        Op::AnyExt => Ints::of_bits(a.zeros.extend(width, false), a.ones.extend(width, false)),
        _ => unreachable!("{} is no computable integer operation", op.name()),
    }
}

#[inline]
fn unknown_bits<W: Word>(a: Ints<W>) -> W {
    !(a.zeros | a.ones)
}

#[inline]
fn of_known_bits<W: Word>(known: W, value: W) -> Ints<W> {
    Ints::of_bits(known & !value, known & value)
}

fn add<W: Word>(a: Ints<W>, b: Ints<W>) -> Ints<W> {
    // A carry is known where the least and the greatest operands agree on it.
    let (least, greatest) = (a.ones + b.ones, !a.zeros + !b.zeros);
    let unknown = (least ^ greatest) | unknown_bits(a) | unknown_bits(b);
    let sum = |x: Range<W>, y: Range<W>| {
        let laps = (x.span() + y.span()).below(x.span(), false);
        Ints::of_arc(Range::new(x.low + y.low, x.high + y.high)).only_if(!laps)
    };
    of_known_bits(!unknown, least)
        .meet(sum(a.unsigned, b.unsigned))
        .meet(sum(a.signed, b.signed))
}

fn subtract<W: Word>(a: Ints<W>, b: Ints<W>) -> Ints<W> {
    add(a.complement(), b).complement()
}

fn multiply<W: Word>(a: Ints<W>, b: Ints<W>) -> Ints<W> {
    let one = a.ones.like(1);
    let known_low = (!(unknown_bits(a) | unknown_bits(b))).low_ones();
    let zeros_low = ((a.zeros.low_ones() + one) << (!b.zeros).unary(Op::Cttz)) - one;
    let bits = of_known_bits(known_low | zeros_low, (a.ones * b.ones) & !zeros_low);

    let (x, y) = (a.unsigned, b.unsigned);
    let unsigned = Range::new(x.low * y.low, x.high * y.high)
        .only_if(x.high.mul_high(y.high, false).is_zero(), false);

    let top = one.like(u64::from(a.width()) - 1);
    let [p, q, r, s] = a.signed.corners(b.signed, |x, y| {
        x.mul_high(y, true).equals((x * y).shift_right(top, true))
    });
    let signed =
        Range::around(a.signed.corners(b.signed, |x, y| x * y), true).only_if(p & q & r & s, true);
    Ints {
        unsigned,
        signed,
        ..bits
    }
}

fn divide<W: Word>(remainder: bool, a: Range<W>, b: Range<W>) -> Ints<W> {
    let range = if remainder {
        let most = a.high.min(b.high - b.high.like(1), false);
        Range::choose(
            a.high.below(b.low, false),
            a,
            Range::new(most.like(0), most),
        )
    } else {
        Range::new(
            a.low.binary(BitOp::UDiv, b.high),
            a.high.binary(BitOp::UDiv, b.low),
        )
    };
    Ints::of_range(range, false).only_if(!b.low.is_zero())
}

fn divide_signed<W: Word>(remainder: bool, a: Ints<W>, b: Ints<W>) -> Ints<W> {
    let [a_positive, a_negative] = a.halves().map(|half| half.occurs);
    let [b_positive, b_negative] = b.halves().map(|half| half.occurs);
    let (positive, negative) = match remainder {
        true => (a_positive, a_negative),
        false => (
            (a_positive & b_positive) | (a_negative & b_negative),
            (a_positive & b_negative) | (a_negative & b_positive),
        ),
    };
    let size = divide(remainder, magnitude(a), magnitude(b)).unsigned;
    let overflows = a.contains(a.ones.sign()) & b.contains(b.ones.like(u64::MAX));
    Ints::join_cases(
        (positive, Ints::of_arc(size)),
        (negative, Ints::of_arc(negated(size))),
    )
    .only_if(!overflows)
}

#[inline]
fn negated<W: Word>(range: Range<W>) -> Range<W> {
    range.complement().map(|end| end + end.like(1))
}

/// The unsigned range of the absolute value.
fn magnitude<W: Word>(a: Ints<W>) -> Range<W> {
    let [positive, negative] = a.halves();
    let mirrored = negated(negative.range);
    Range::choose(positive.occurs, positive.range, mirrored).join(
        Range::choose(negative.occurs, mirrored, positive.range),
        false,
    )
}

/// A count of the width or more gives any value.
#[inline]
fn fits_shift<W: Word>(count: Ints<W>) -> W {
    let most = count.unsigned.high;
    most.below(most.like(count.width().into()), false)
}

fn shift_left<W: Word>(a: Ints<W>, count: Range<W>) -> Ints<W> {
    let (fixed, none) = (count.is_point(), a.ones.like(0));
    let zeros = fixed.select(a.zeros, a.zeros.low_ones());
    let ones = fixed.select(a.ones, none);
    let shifted = |signed: bool| {
        let kept = |end: W| {
            (end << count.high)
                .shift_right(count.high, signed)
                .equals(end)
        };
        let range = a.range(signed);
        Range::around(range.corners(count, |end, by| end << by), signed)
            .only_if(kept(range.low) & kept(range.high), signed)
    };
    Ints {
        zeros: !(!zeros << count.low),
        ones: ones << count.low,
        unsigned: shifted(false),
        signed: shifted(true),
    }
}

fn shift_right<W: Word>(a: Ints<W>, count: Range<W>, signed: bool) -> Ints<W> {
    let shift = |word: W, by: W| word.shift_right(by, signed);
    let range = Range::around(a.range(signed).corners(count, shift), signed);
    Ints::of_bits(!shift(!a.zeros, count.low), shift(a.ones, count.low))
        .only_if(count.is_point())
        .with_range(range, signed)
}

fn funnel<W: Word>(op: Op, high: Ints<W>, low: Ints<W>, count: Range<W>) -> Ints<W> {
    let width = count.low.like(high.width().into());
    let by = count.low.binary(BitOp::URem, width);
    let left = if op == Op::Fshl { by } else { width - by };
    let shift = |high: W, low: W| (high << left) | (low >> (width - left));
    Ints::of_bits(shift(high.zeros, low.zeros), shift(high.ones, low.ones))
        .only_if(count.is_point())
}

fn least<W: Word>(a: Ints<W>, b: Ints<W>, signed: bool) -> Ints<W> {
    let (x, y) = (a.range(signed), b.range(signed));
    let range = Range::new(x.low.min(y.low, signed), x.high.min(y.high, signed));
    let takes_a = x.low.below(y.high, signed);
    let takes_b = y.low.at_most(x.high, signed);
    Ints::join_cases((takes_a, a), (takes_b, b)).with_range(range, signed)
}

fn add_saturating<W: Word>(a: Ints<W>, b: Ints<W>, signed: bool) -> Ints<W> {
    let sum = |x: W, y: W| {
        let (wrapped, all) = (x + y, Range::full(x, signed));
        let falls = if signed {
            y.is_negative()
        } else {
            y.truth(false)
        };
        let overflows = wrapped.below(x, signed) ^ falls;
        overflows.select(falls.select(all.low, all.high), wrapped)
    };
    let (x, y) = (a.range(signed), b.range(signed));
    Ints::of_range(Range::new(sum(x.low, y.low), sum(x.high, y.high)), signed)
}

fn count<W: Word>(op: Op, a: Ints<W>) -> Range<W> {
    let Range { low, high } = a.unsigned;
    let possible = !a.zeros;
    match op {
        Op::Ctpop => {
            let least = a.ones.unary(op).max(low.min(low.like(1), false), false);
            Range::new(least, possible.unary(op))
        }
        Op::Ctlz => Range::new(high.unary(op), low.unary(op)),
        _ => {
            // The lowest one of a value that is not zero is no higher than its highest.
            let stop = low
                .is_zero()
                .select(low, low.sign() >> high.unary(Op::Ctlz));
            Range::new(possible.unary(op), (a.ones | stop).unary(op))
        }
    }
}

/// The least range of the form -2^n..2^n around both, which no bitwise operation leaves.
#[inline]
fn sign_extended<W: Word>(a: Ints<W>, b: Ints<W>) -> Range<W> {
    let both = a.signed.join(b.signed, true);
    let most = both.high.max(!both.low, true).smear();
    Range::new(!most, most)
}

fn and<W: Word>(a: Ints<W>, b: Ints<W>) -> Ints<W> {
    let most = a.unsigned.high.min(b.unsigned.high, false);
    let masked = Ints {
        zeros: a.zeros | b.zeros,
        ones: a.ones & b.ones,
        unsigned: Range::new(most.like(0), most),
        signed: sign_extended(a, b),
    };
    // A mask that clears nothing keeps the ranges.
    let keeps =
        |value: Ints<W>, mask: Ints<W>| value.only_if((!value.zeros & !mask.ones).is_zero());
    masked.meet(keeps(a, b)).meet(keeps(b, a))
}

fn xor<W: Word>(a: Ints<W>, b: Ints<W>) -> Ints<W> {
    let known = !(unknown_bits(a) | unknown_bits(b));
    of_known_bits(known, a.ones ^ b.ones).with_range(sign_extended(a, b), true)
}
