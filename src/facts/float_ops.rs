//! The transfer functions of the operations on floats. Their operands are tidy.
//!
//! Rounding never reverses an order, so most ranges come from computing with the operands' ends.

use super::floats::rank;
use super::{Floats, Ints, Range, Word};
use crate::meaning::{FloatOp, Format, Mode, Op, Rounding, class};

/// An operation from floats to floats of the same format, other than `copysign`.
pub fn transfer<W: Word>(mode: Mode, op: Op, args: &[Floats<W>]) -> Floats<W> {
    match op {
        Op::FNeg => return args[0].negate(),
        Op::FAbs => return magnitude(args[0]),
        Op::Flush => return flush(args[0]),
        Op::AssumeNumber => {
            let anything = Floats::of_classes(args[0].classes, args[0].format, class::ALL);
            return args[0].join(anything.without(class::ALL, !args[0].may_be(class::NAN)));
        }
        Op::FMulAdd => {
            let product = transfer(mode, Op::FMul, &args[..2]).tidy();
            let unfused = transfer(mode, Op::FAdd, &[product, args[2]]);
            return unfused.join(transfer(mode, Op::Fma, args));
        }
        _ => {}
    }
    let operand = |index: usize| read(mode, args[index]);
    let a = operand(0);
    let result = match op {
        Op::FAdd => add(a, operand(1)),
        Op::FSub => add(a, operand(1).negate()),
        Op::FMul => multiply(a, operand(1)),
        Op::FDiv => divide(a, operand(1)),
        Op::FRem => remainder(a, operand(1)),
        Op::Fma => fused(a, operand(1), operand(2)),
        Op::Sqrt => root(a),
        Op::Floor => integral(a, Rounding::Down),
        Op::Ceil => integral(a, Rounding::Up),
        Op::FTrunc => integral(a, Rounding::TowardZero),
        Op::RoundEven => integral(a, Rounding::NearestEven),
        Op::Round => integral(a, Rounding::NearestAway),
        Op::Canonicalize => {
            return a
                .with(class::QUIET, a.may_be(class::NAN))
                .only(!class::SIGNALLING);
        }
        _ if op.is_float_min() => return finish(mode, least(op, a, operand(1)), args),
        _ if op.is_float_extremum() => {
            return finish(
                mode,
                least(op, a.negate(), operand(1).negate()).negate(),
                args,
            );
        }
        _ => unreachable!("{} is no operation within a float type", op.name()),
    };
    let propagate = |result: Floats<W>, arg: &Floats<W>| {
        result
            .with(class::QUIET, arg.may_be(class::NAN))
            .without(class::NUMBER, !arg.may_be(class::NUMBER))
    };
    finish(mode, args.iter().fold(result, propagate), args)
}

/// `sign` is what is known of the sign bit.
pub fn copysign<W: Word>(a: Floats<W>, sign: Ints<W>) -> Floats<W> {
    let size = magnitude(a);
    size.without(class::ALL, sign.ones)
        .join(size.negate().without(class::ALL, sign.zeros))
}

/// A test of two floats.
pub fn compare<W: Word>(mode: Mode, op: Op, a: Floats<W>, b: Floats<W>) -> Ints<W> {
    let unordered = a.may_be(class::NAN) | b.may_be(class::NAN);
    let ordered = a.may_be(class::NUMBER) & b.may_be(class::NUMBER);
    let [a, b] = [a, b].map(|x| {
        if op == Op::AtMost {
            x
        } else {
            merge_zeros(read(mode, x))
        }
    });
    let below = a.ranks.low.below(b.ranks.high, true);
    let above = b.ranks.low.below(a.ranks.high, true);
    let common = a.meet(b);
    let equal = common.may_be(class::NUMBER) & !common.ranks.is_empty(true);
    let (holds, fails) = match op {
        Op::Uno => return Ints::of_test(unordered, ordered),
        Op::Oeq => (equal, below | above),
        Op::One => (below | above, equal),
        Op::Olt => (below, equal | above),
        _ => (below | equal, above),
    };
    Ints::of_test(ordered & holds, unordered | fails)
}

pub fn is_class<W: Word>(a: Floats<W>, listed: Ints<W>) -> Ints<W> {
    let reaches = |classes: W| !(a.classes & classes.extract(0, a.classes.width())).is_zero();
    Ints::of_test(reaches(!listed.zeros), reaches(!listed.ones))
}

/// Reads -0 as +0, as comparisons do.
fn merge_zeros<W: Word>(a: Floats<W>) -> Floats<W> {
    let ranks = a.ranks.map(|end| (!end).is_zero().select(!end, end));
    Floats { ranks, ..a }
        .with(class::POSITIVE_ZERO, a.may_be(class::ZERO))
        .only(!class::NEGATIVE_ZERO)
}

fn magnitude<W: Word>(a: Floats<W>) -> Floats<W> {
    let positive = |x: Floats<W>| x.only(class::POSITIVE | class::NAN).tidy();
    positive(a).join(positive(a.negate()))
}

fn flush<W: Word>(a: Floats<W>) -> Floats<W> {
    let normal = a.ranks.low.like(a.format.least_normal());
    let ranks = a.ranks.map(|end| {
        let zero = end.is_negative().select(end.like(u64::MAX), end.like(0));
        (end ^ zero).below(normal, false).select(zero, end)
    });
    Floats { ranks, ..a }
        .with(class::NEGATIVE_ZERO, a.may_be(class::NEGATIVE_SUBNORMAL))
        .with(class::POSITIVE_ZERO, a.may_be(class::POSITIVE_SUBNORMAL))
        .only(!class::SUBNORMAL)
}

/// The value as arithmetic sees it.
pub fn read<W: Word>(mode: Mode, a: Floats<W>) -> Floats<W> {
    if mode.flushes(a.format) { flush(a) } else { a }
}

/// Flushes a result whose NaNs are quiet, and lets a signalling operand through if the mode does.
pub fn finish<W: Word>(mode: Mode, result: Floats<W>, args: &[Floats<W>]) -> Floats<W> {
    let nan = result.may_be(class::NAN);
    let pass = |result: Floats<W>, arg: &Floats<W>| {
        result.with(class::SIGNALLING, nan & arg.may_be(class::SIGNALLING))
    };
    args.iter()
        .filter(|_| !mode.quiets)
        .fold(read(mode, result), pass)
}

/// The range of the numbers, as their bits.
fn ends<W: Word>(a: Floats<W>) -> Range<W> {
    a.ranks.map(rank)
}

fn size<W: Word>(bits: W) -> W {
    bits & !bits.sign()
}

fn is_nan<W: Word>(format: Format, bits: W) -> W {
    bits.like(format.infinity()).below(size(bits), false)
}

/// The numbers between two computed ends. An end that is NaN bounds nothing.
fn between<W: Word>(format: Format, ends: Range<W>) -> Floats<W> {
    let infinity = ends.low.like(format.infinity());
    let bound = |end: W, none: W| is_nan(format, end).select(none, rank(end));
    Floats::of_ranks(
        format,
        Range::new(bound(ends.low, !infinity), bound(ends.high, infinity)),
    )
}

fn opposite_infinities<W: Word>(a: Floats<W>, b: Floats<W>) -> W {
    a.meet(b.negate()).may_be(class::INFINITY)
}

fn zero_times_infinity<W: Word>(a: Floats<W>, b: Floats<W>) -> W {
    (a.may_be(class::ZERO) & b.may_be(class::INFINITY))
        | (b.may_be(class::ZERO) & a.may_be(class::INFINITY))
}

fn add<W: Word>(a: Floats<W>, b: Floats<W>) -> Floats<W> {
    let (x, y) = (ends(a), ends(b));
    let sum = |x: W, y: W| W::float(FloatOp::Add, a.format, &[x, y]);
    between(a.format, Range::new(sum(x.low, y.low), sum(x.high, y.high)))
        .without(
            class::NEGATIVE_ZERO,
            !a.meet(b).may_be(class::NEGATIVE_ZERO),
        )
        .with(class::QUIET, opposite_infinities(a, b))
}

/// The ends of two factors in pairs. Beside a zero, infinity counts as zero, as the finite numbers do.
fn factors<W: Word>(a: Floats<W>, b: Floats<W>) -> [[W; 2]; 4] {
    ends(a).corners(ends(b), |x, y| {
        let has_zero = size(x).is_zero() | size(y).is_zero();
        [x, y].map(|end| has_zero.select(end & end.sign(), end))
    })
}

fn multiply<W: Word>(a: Floats<W>, b: Floats<W>) -> Floats<W> {
    let products = factors(a, b).map(|pair| rank(W::float(FloatOp::Mul, a.format, &pair)));
    Floats::of_ranks(a.format, Range::around(products, true))
        .with(class::QUIET, zero_times_infinity(a, b))
}

fn fused<W: Word>(a: Floats<W>, b: Floats<W>, c: Floats<W>) -> Floats<W> {
    let sums = factors(a, b).map(|[x, y]| {
        let sum = |addend: W| W::float(FloatOp::Fma, a.format, &[x, y, addend]);
        between(a.format, ends(c).map(sum)).ranks
    });
    let ranks = sums[1..]
        .iter()
        .fold(sums[0], |all, &sum| all.join(sum, true));
    // The product is not rounded, so it is infinite only when a factor is.
    let infinite = a.may_be(class::INFINITY) | b.may_be(class::INFINITY);
    let cancels = infinite & opposite_infinities(multiply(a, b).tidy(), c);
    Floats::of_ranks(a.format, ranks).with(class::QUIET, zero_times_infinity(a, b) | cancels)
}

fn divide<W: Word>(a: Floats<W>, b: Floats<W>) -> Floats<W> {
    let quotients = ends(a).corners(ends(b), |x, y| {
        // Where the quotient is NaN, every other divisor of that sign leaves the size as it is.
        let quotient = W::float(FloatOp::Div, a.format, &[x, y]);
        rank(is_nan(a.format, quotient).select(x ^ (y & y.sign()), quotient))
    });
    let one_sign = !(b.ranks.low ^ b.ranks.high).is_negative();
    let both = |classes: u16| a.may_be(classes) & b.may_be(classes);
    Floats::of_ranks(
        a.format,
        Range::around(quotients, true).only_if(one_sign, true),
    )
    .with(class::QUIET, both(class::ZERO) | both(class::INFINITY))
}

fn remainder<W: Word>(a: Floats<W>, b: Floats<W>) -> Floats<W> {
    let most = b.ranks.high.max(!b.ranks.low, true);
    let Range { low, high } = a.ranks;
    let toward_zero = Range::new(
        low.min(low.like(0), true),
        high.max(high.like(u64::MAX), true),
    );
    Floats::of_ranks(a.format, toward_zero.meet(Range::new(!most, most), true))
        .only(!class::INFINITY)
        .with(
            class::QUIET,
            a.may_be(class::INFINITY) | b.may_be(class::ZERO),
        )
}

fn root<W: Word>(a: Floats<W>) -> Floats<W> {
    let valid = class::POSITIVE | class::NEGATIVE_ZERO;
    let roots = ends(a.only(valid).tidy()).map(|end| W::float(FloatOp::Sqrt, a.format, &[end]));
    let classes = a
        .with(class::POSITIVE_NORMAL, a.may_be(class::POSITIVE_SUBNORMAL))
        .only(valid & !class::SUBNORMAL);
    between(a.format, roots)
        .meet(Floats {
            ranks: Range::full(roots.low, true),
            ..classes
        })
        .with(class::QUIET, a.may_be(!valid))
}

fn integral<W: Word>(a: Floats<W>, rounding: Rounding) -> Floats<W> {
    let round = |end: W| W::float(FloatOp::ToIntegral(rounding), a.format, &[end]);
    between(a.format, ends(a).map(round)).only(!class::SUBNORMAL)
}

/// The minimum of `op`'s family, which says what becomes of NaNs.
fn least<W: Word>(op: Op, a: Floats<W>, b: Floats<W>) -> Floats<W> {
    let (skipped, spread) = match op {
        Op::Minimum | Op::Maximum => (0, class::NAN),
        Op::Minimumnum | Op::Maximumnum => (class::NAN, 0),
        Op::MinnumIeee | Op::MaxnumIeee => (class::QUIET, class::SIGNALLING),
        Op::Minnum | Op::Maxnum => (class::NAN, class::SIGNALLING),
        _ => (class::NAN, class::NAN),
    };
    let taken = |x: Floats<W>, other: Floats<W>| {
        let skips = other.may_be(skipped);
        let high = skips.select(x.ranks.high, x.ranks.high.min(other.ranks.high, true));
        Floats {
            ranks: Range::new(x.ranks.low, high),
            ..x
        }
        .only(class::NUMBER)
        .without(class::NUMBER, !skips & !other.may_be(class::NUMBER))
        .tidy()
    };
    let both_nan = a.may_be(class::NAN) & b.may_be(class::NAN);
    taken(a, b)
        .join(taken(b, a))
        .with(class::QUIET, both_nan | a.may_be(spread) | b.may_be(spread))
}
