//! What the proofs take from IEEE 754 without its circuits: rounding never reverses an order.

use super::Call;
use crate::facts::{Word, rank};
use crate::meaning::{FloatOp, Format, Rounding};

fn size<W: Word>(bits: W) -> W {
    bits & !bits.sign()
}

fn is_number<W: Word>(format: Format, bits: W) -> W {
    size(bits).at_most(bits.like(format.infinity()), false)
}

fn at_most<W: Word>(a: W, b: W) -> W {
    rank(a).at_most(rank(b), true)
}

fn no_larger<W: Word>(a: W, b: W) -> W {
    size(a).at_most(size(b), false)
}

/// Whether each of one pair is related to one of the other, in either order.
fn pairwise<W: Word>(a: &[W], b: &[W], related: fn(W, W) -> W) -> W {
    (related(a[0], b[0]) & related(a[1], b[1])) | (related(a[0], b[1]) & related(a[1], b[0]))
}

fn product_no_larger<W: Word>(format: Format, a: &[W], b: &[W]) -> W {
    let has = |factors: &[W], bits: u64| {
        let is = |factor: W| size(factor).equals(factor.like(bits));
        is(factors[0]) | is(factors[1])
    };
    pairwise(a, b, no_larger) | has(a, 0) | has(b, format.infinity())
}

fn product_at_most<W: Word>(format: Format, a: &[W], b: &[W]) -> W {
    let [a_negative, b_negative] = [a, b].map(|factors| (factors[0] ^ factors[1]).is_negative());
    a_negative.select(
        !b_negative | product_no_larger(format, b, a),
        !b_negative & product_no_larger(format, a, b),
    )
}

/// Whether a float is within the range of an integer type, or for an unsigned one above -1.
fn fits<W: Word>(format: Format, signed: bool, width: u32, value: W) -> W {
    let limit = format.encode(f64::from(width - u32::from(signed)).exp2());
    let most_negative = match signed {
        true => Ord::min(limit, format.infinity() - 1),
        false => format.encode(1.0) - 1,
    };
    let largest = value
        .is_negative()
        .select(value.like(most_negative), value.like(limit - 1));
    no_larger(value, largest)
}

/// One bit that is set for any two true calls, or one call twice.
pub fn in_order<W: Word>(first: &Call<W>, second: &Call<W>) -> Option<W> {
    let (format, a, b) = (first.format, &first.args[..], &second.args[..]);
    let (r, s) = (first.result, second.result);
    if format != second.format || a[0].width() != b[0].width() {
        return None;
    }
    let (premise, conclusion) = match (first.op, second.op) {
        (FloatOp::FromFloat(_, how), FloatOp::FromFloat(_, other))
            if how == other || how == Rounding::Down || other == Rounding::Up =>
        {
            (at_most(a[0], b[0]), at_most(r, s))
        }
        (op, other) if op != other => return None,
        (FloatOp::ToInt { signed, width }, _) => {
            let fit = fits(format, signed, width, a[0]) & fits(format, signed, width, b[0]);
            return Some(!(fit & at_most(a[0], b[0])) | r.at_most(s, signed));
        }
        (FloatOp::Add, _) => (pairwise(a, b, at_most), at_most(r, s)),
        (FloatOp::Mul, _) => (product_no_larger(format, a, b), no_larger(r, s)),
        (FloatOp::Div, _) => (
            no_larger(a[0], b[0]) & no_larger(b[1], a[1]),
            no_larger(r, s),
        ),
        (FloatOp::Fma, _) => (
            product_at_most(format, a, b) & at_most(a[2], b[2]),
            at_most(r, s),
        ),
        (FloatOp::Sqrt | FloatOp::ToIntegral(_), _) => (at_most(a[0], b[0]), at_most(r, s)),
        (FloatOp::FromInt { signed }, _) => (a[0].at_most(b[0], signed), at_most(r, s)),
        _ => return None,
    };
    Some(!(premise & is_number(format, r) & is_number(format, s)) | conclusion)
}

/// One bit that is set for any true call: the sizes of the results that no order settles.
pub fn in_bounds<W: Word>(call: &Call<W>) -> Option<W> {
    let Call {
        op,
        format,
        ref args,
        result,
    } = *call;
    let (a, b) = (args[0], args[args.len() - 1]);
    let is_zero = |value: W| size(value).is_zero();
    let is_infinite = |value: W| size(value).equals(value.like(format.infinity()));
    let is_normal = |value: W| !size(value).below(value.like(format.least_normal()), false);
    let holds = match op {
        FloatOp::Rem => !(result ^ a).is_negative() & no_larger(result, a) & !no_larger(b, result),
        FloatOp::Div => {
            (!(is_zero(a) | is_infinite(b)) | is_zero(result))
                & (!(is_infinite(a) | is_zero(b)) | is_infinite(result))
        }
        FloatOp::Sqrt => {
            (is_zero(a) | is_normal(result)) & is_infinite(a).equals(is_infinite(result))
        }
        _ => return None,
    };
    Some(!is_number(format, result) | holds)
}

#[cfg(test)]
mod tests {
    use quickcheck::Gen;

    use super::*;
    use crate::facts::Plain;
    use crate::meaning::{self, Concrete, Domain, Ty};
    use crate::verify::inputs::{below, value};

    /// A true call on these operands, by the concrete meaning.
    fn call(op: FloatOp, format: Format, from: Ty, args: &[u64]) -> Call<Plain> {
        let words: Vec<_> = args
            .iter()
            .map(|&bits| meaning::Word::new(from.bits(), bits))
            .collect();
        let result = Concrete::default().float(op, format, &words);
        let width = Concrete::default().width(result);
        let args = args
            .iter()
            .map(|&bits| Plain::new(from.bits(), bits))
            .collect();
        Call {
            op,
            format,
            args,
            result: Plain::new(width, result.bits()),
        }
    }

    #[test]
    fn the_axioms_hold_of_the_concrete_meanings() {
        use {FloatOp::*, Rounding::*};
        let mut random = Gen::from_size_and_seed(16, 3);
        for format in [Format::F16, Format::BF16, Format::F32, Format::F64] {
            let (own, double) = (Ty::float(format), Ty::float(Format::F64));
            let within = [(Add, 2), (Mul, 2), (Div, 2), (Rem, 2), (Fma, 3), (Sqrt, 1)];
            let mut cases: Vec<_> = within.map(|(op, count)| (op, op, own, count)).into();
            cases.extend(
                [true, false]
                    .map(|signed| (FromInt { signed }, FromInt { signed }, Ty::int(64), 1)),
            );
            for (signed, width) in [(true, 1), (false, 1), (true, 16), (false, 16), (true, 64)] {
                cases.push((ToInt { signed, width }, ToInt { signed, width }, own, 1));
            }
            for how in [NearestEven, NearestAway, Down, Up, TowardZero] {
                cases.push((ToIntegral(how), ToIntegral(how), own, 1));
                let convert = |how| FromFloat(Format::F64, how);
                cases
                    .extend([how, Down, Up].map(|other| (convert(how), convert(other), double, 1)));
            }
            for (op, other, from, count) in cases {
                for _ in 0..500 {
                    let a: Vec<u64> = (0..count).map(|_| value(&mut random, from)).collect();
                    let vary = |&bits: &u64| match below(&mut random, 3) {
                        0 => value(&mut random, from),
                        step => bits ^ (step as u64 - 1),
                    };
                    let b: Vec<u64> = a.iter().map(vary).collect();
                    let (a, b) = (call(op, format, from, &a), call(other, format, from, &b));
                    let axioms = [in_order(&a, &b), in_order(&b, &a), in_bounds(&a)];
                    let hold = axioms.into_iter().flatten().all(Plain::holds);
                    assert!(
                        hold,
                        "{op:?} of {:x?} and {other:?} of {:x?}",
                        a.args, b.args
                    );
                }
            }
        }
    }
}
