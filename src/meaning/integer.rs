//! The meaning of the operations on integers and plain bits.
//!
//! Where LLVM gives poison or undefined behaviour, the result here is any value.

use super::{BitOp, Domain, Op, Operator, mask};

pub fn apply<D: Domain>(d: &mut D, operator: Operator, args: &[D::Value]) -> D::Value {
    let width = operator.ty.bits();
    let a = args[0];
    let b = *args.get(1).unwrap_or(&a);
    match operator.op {
        Op::Add => d.bits(BitOp::Add, a, b),
        Op::Sub => d.bits(BitOp::Sub, a, b),
        Op::Mul => d.bits(BitOp::Mul, a, b),
        Op::And => d.and(a, b),
        Op::Or => d.or(a, b),
        Op::Xor => d.bits(BitOp::Xor, a, b),
        Op::Not => d.not(a),
        Op::Eq => d.bits(BitOp::Eq, a, b),
        Op::Ult => d.bits(BitOp::Ult, a, b),
        Op::Slt => d.bits(BitOp::Slt, a, b),
        Op::EqMask => filled_if(d, BitOp::Eq, a, b),
        Op::UltMask => filled_if(d, BitOp::Ult, a, b),
        Op::SltMask => filled_if(d, BitOp::Slt, a, b),
        Op::Freeze => a,
        Op::Either => d.either(a, b),
        Op::Select => d.select(a, b, args[2]),
        Op::Trunc => d.extract(a, 0, width),
        Op::High => d.extract(a, width, width),
        Op::Concat => d.concat(a, b),
        Op::ZExt => d.extend(a, width, false),
        Op::SExt => d.extend(a, width, true),
        Op::AnyExt => {
            let (always, zeros) = (d.constant(1, 1), d.constant(width - d.width(a), 0));
            let high = d.any_if(always, zeros);
            d.concat(high, a)
        }
        Op::UMulHigh | Op::SMulHigh => {
            let [a, b] = [a, b].map(|x| d.extend(x, 2 * width, operator.op == Op::SMulHigh));
            let product = d.bits(BitOp::Mul, a, b);
            d.extract(product, width, width)
        }
        Op::UDiv => divide(d, BitOp::UDiv, a, b),
        Op::URem => divide(d, BitOp::URem, a, b),
        Op::SDiv => divide_signed(d, BitOp::UDiv, a, b),
        Op::SRem => divide_signed(d, BitOp::URem, a, b),
        Op::Shl => shift(d, BitOp::Shl, a, b),
        Op::LShr => shift(d, BitOp::LShr, a, b),
        Op::AShr => shift(d, BitOp::AShr, a, b),
        Op::SMin | Op::SMax | Op::UMin | Op::UMax => {
            let signed = matches!(operator.op, Op::SMin | Op::SMax);
            let below = d.bits(if signed { BitOp::Slt } else { BitOp::Ult }, a, b);
            match operator.op {
                Op::SMin | Op::UMin => d.select(below, a, b),
                _ => d.select(below, b, a),
            }
        }
        Op::SAddSat => saturate(d, BitOp::Add, true, a, b),
        Op::UAddSat => saturate(d, BitOp::Add, false, a, b),
        Op::SSubSat => saturate(d, BitOp::Sub, true, a, b),
        Op::USubSat => saturate(d, BitOp::Sub, false, a, b),
        Op::Abs => magnitude(d, a),
        Op::Ctpop => (0..width).fold(d.like(a, 0), |count, index| {
            let bit = d.extract(a, index, 1);
            let bit = d.extend(bit, width, false);
            d.bits(BitOp::Add, count, bit)
        }),
        Op::Cttz => trailing_zeros(d, a),
        Op::Ctlz => {
            let reversed = reverse(d, a, 1);
            trailing_zeros(d, reversed)
        }
        Op::Bswap => reverse(d, a, 8),
        Op::Bitreverse => reverse(d, a, 1),
        Op::Fshl | Op::Fshr => {
            let count = d.with(BitOp::URem, args[2], width.into());
            let (both, count) = (d.concat(a, b), d.extend(count, 2 * width, false));
            let (direction, low) = match operator.op {
                Op::Fshl => (BitOp::Shl, width),
                _ => (BitOp::LShr, 0),
            };
            let shifted = d.bits(direction, both, count);
            d.extract(shifted, low, width)
        }
        op => unreachable!("{} is no computable integer operation", op.name()),
    }
}

/// All ones if the test holds, and else zero.
fn filled_if<D: Domain>(d: &mut D, test: BitOp, a: D::Value, b: D::Value) -> D::Value {
    let (holds, ones, zero) = (d.bits(test, a, b), d.like(a, u64::MAX), d.like(a, 0));
    d.select(holds, ones, zero)
}

fn negate_if<D: Domain>(d: &mut D, test: D::Value, a: D::Value) -> D::Value {
    let zero = d.like(a, 0);
    let negated = d.bits(BitOp::Sub, zero, a);
    d.select(test, negated, a)
}

fn magnitude<D: Domain>(d: &mut D, a: D::Value) -> D::Value {
    let negative = d.top_bit(a);
    negate_if(d, negative, a)
}

fn divide<D: Domain>(d: &mut D, op: BitOp, a: D::Value, b: D::Value) -> D::Value {
    let (by_zero, result) = (d.with(BitOp::Eq, b, 0), d.bits(op, a, b));
    d.any_if(by_zero, result)
}

fn divide_signed<D: Domain>(d: &mut D, op: BitOp, a: D::Value, b: D::Value) -> D::Value {
    let signs = if op == BitOp::UDiv {
        d.bits(BitOp::Xor, a, b)
    } else {
        a
    };
    let negative = d.top_bit(signs);
    let (least, minus_one) = (
        d.with(BitOp::Eq, a, 1 << (d.width(a) - 1)),
        d.with(BitOp::Eq, b, u64::MAX),
    );
    let overflows = d.and(least, minus_one);
    let by_zero = d.with(BitOp::Eq, b, 0);
    let undefined = d.or(overflows, by_zero);
    let [a, b] = [a, b].map(|x| magnitude(d, x));
    let unsigned = d.bits(op, a, b);
    let result = negate_if(d, negative, unsigned);
    d.any_if(undefined, result)
}

fn shift<D: Domain>(d: &mut D, op: BitOp, a: D::Value, count: D::Value) -> D::Value {
    let (too_far, result) = (d.at_least(count, d.width(a).into()), d.bits(op, a, count));
    d.any_if(too_far, result)
}

fn saturate<D: Domain>(d: &mut D, op: BitOp, signed: bool, a: D::Value, b: D::Value) -> D::Value {
    let width = d.width(a);
    let (least, most) = if signed {
        (1 << (width - 1), mask(width - 1))
    } else {
        (0, mask(width))
    };
    let bounds = [least, most].map(|bits| d.constant(width, bits));
    let [a, b, least, most] = [a, b, bounds[0], bounds[1]].map(|x| d.extend(x, width + 2, signed));
    let exact = d.bits(op, a, b);
    let (under, over) = (
        d.bits(BitOp::Slt, exact, least),
        d.bits(BitOp::Slt, most, exact),
    );
    let capped = d.select(over, most, exact);
    let clamped = d.select(under, least, capped);
    d.extract(clamped, 0, width)
}

fn trailing_zeros<D: Domain>(d: &mut D, a: D::Value) -> D::Value {
    let width = d.width(a);
    (0..width)
        .rev()
        .fold(d.like(a, width.into()), |count, index| {
            let (bit, here) = (d.extract(a, index, 1), d.like(a, index.into()));
            d.select(bit, here, count)
        })
}

/// Reverses the order of the `group`-bit pieces.
fn reverse<D: Domain>(d: &mut D, a: D::Value, group: u32) -> D::Value {
    (1..d.width(a) / group).fold(d.extract(a, 0, group), |high, index| {
        let piece = d.extract(a, index * group, group);
        d.concat(high, piece)
    })
}
