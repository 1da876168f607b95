//! What the solver is told of a float operation whose circuit is left out.
//!
//! Most rules only move arithmetic about, and need no more than its NaNs, signs and symmetries.

use crate::meaning::{BitOp, Domain, FloatOp, Format, Rounding};

/// One application of a float operation.
#[derive(Clone)]
pub struct Call<V> {
    pub op: FloatOp,
    pub format: Format,
    pub args: Vec<V>,
    pub result: V,
}

/// The facts about one value.
#[derive(Clone, Copy)]
struct Parts<V> {
    bits: V,
    negative: V,
    magnitude: V,
    nan: V,
    infinite: V,
    zero: V,
}

struct Facts<'a, D: Domain> {
    d: &'a mut D,
    all: D::Value,
}

/// One bit that is set for any true calls.
pub fn axioms<D: Domain>(d: &mut D, calls: &[Call<D::Value>]) -> D::Value {
    let all = d.constant(1, 1);
    let mut facts = Facts { d, all };
    for (index, call) in calls.iter().enumerate() {
        facts.of_one(call);
        for other in &calls[..index] {
            if (other.op, other.format) == (call.op, call.format)
                && facts.d.width(other.args[0]) == facts.d.width(call.args[0])
            {
                facts.of_two(call, other);
            } else if other.format == call.format {
                facts.across(call, other);
                facts.across(other, call);
            }
        }
    }
    facts.all
}

impl<D: Domain> Facts<'_, D> {
    fn parts(&mut self, format: Format, bits: D::Value) -> Parts<D::Value> {
        let magnitude = self.d.with(BitOp::And, bits, !format.sign());
        Parts {
            bits,
            negative: self.d.top_bit(bits),
            magnitude,
            nan: self.d.at_least(magnitude, format.infinity() + 1),
            infinite: self.d.with(BitOp::Eq, magnitude, format.infinity()),
            zero: self.d.with(BitOp::Eq, magnitude, 0),
        }
    }

    fn operands(&mut self, call: &Call<D::Value>) -> [Parts<D::Value>; 3] {
        let format = match call.op {
            FloatOp::FromFloat(from, _) => from,
            _ => call.format,
        };
        [0, 1, 2].map(|at| self.parts(format, call.args[at.min(call.args.len() - 1)]))
    }

    fn equal(&mut self, a: D::Value, b: D::Value) -> D::Value {
        self.d.bits(BitOp::Eq, a, b)
    }

    fn differ(&mut self, a: D::Value, b: D::Value) -> D::Value {
        self.d.bits(BitOp::Xor, a, b)
    }

    fn every(&mut self, tests: &[D::Value]) -> D::Value {
        let always = self.d.constant(1, 1);
        tests
            .iter()
            .fold(always, |all, &test| self.d.and(all, test))
    }

    fn some(&mut self, tests: &[D::Value]) -> D::Value {
        let never = self.d.constant(1, 0);
        tests.iter().fold(never, |any, &test| self.d.or(any, test))
    }

    /// Where all of `tests` hold, `a` equals `b`.
    fn state(&mut self, tests: &[D::Value], a: D::Value, b: D::Value) {
        let (applies, equal) = (self.every(tests), self.equal(a, b));
        let exempt = self.d.not(applies);
        let holds = self.d.or(exempt, equal);
        self.all = self.d.and(self.all, holds);
    }

    fn of_one(&mut self, call: &Call<D::Value>) {
        if let FloatOp::ToInt { .. } = call.op {
            return;
        }
        let (result, yes) = (self.parts(call.format, call.result), self.d.constant(1, 1));
        let number = self.d.not(result.nan);
        let normal = self
            .d
            .at_least(result.magnitude, call.format.least_normal());
        if let FloatOp::FromInt { .. } = call.op {
            let small = self.d.not(normal);
            let zero = self.d.like(result.bits, 0);
            self.state(&[small], result.bits, zero);
            return self.state(&[], number, yes);
        }
        let [a, b, c] = self.operands(call);
        let signs_differ = self.differ(a.negative, b.negative);
        let one = call.format.encode(1.0);
        let mut invalid = vec![a.nan, b.nan, c.nan];
        match call.op {
            FloatOp::Add => {
                invalid.push(self.every(&[a.infinite, b.infinite, signs_differ]));
                let (cancel, both_negative) = (
                    self.equal(a.magnitude, b.magnitude),
                    self.d.and(a.negative, b.negative),
                );
                let (cancel, zeros) =
                    (self.d.and(cancel, signs_differ), self.d.and(a.zero, b.zero));
                let is_zero = self.d.or(cancel, zeros);
                self.state(&[number], result.zero, is_zero);
                let b_is_larger = self.d.bits(BitOp::Ult, a.magnitude, b.magnitude);
                let larger = self.d.select(b_is_larger, b.negative, a.negative);
                let negative = self.d.select(is_zero, both_negative, larger);
                self.state(&[number], result.negative, negative);
                for (x, y) in [(a, b), (b, a)] {
                    let dominates = self.d.or(x.infinite, y.zero);
                    self.state(&[number, dominates], result.magnitude, x.magnitude);
                }
            }
            FloatOp::Mul => {
                self.state(&[number], result.negative, signs_differ);
                for (x, y) in [(a, b), (b, a)] {
                    invalid.push(self.d.and(x.zero, y.infinite));
                    let is_one = self.d.with(BitOp::Eq, y.magnitude, one);
                    let dominates = self.some(&[is_one, x.zero, x.infinite]);
                    self.state(&[number, dominates], result.magnitude, x.magnitude);
                }
            }
            FloatOp::Div => {
                invalid.extend([
                    self.d.and(a.zero, b.zero),
                    self.d.and(a.infinite, b.infinite),
                ]);
                self.state(&[number], result.negative, signs_differ);
                let is_one = self.d.with(BitOp::Eq, b.magnitude, one);
                self.state(&[number, is_one], result.magnitude, a.magnitude);
                let (reciprocal, is_exact) = self.reciprocal(call.format, b.magnitude);
                let of_one = self.d.with(BitOp::Eq, a.magnitude, one);
                self.state(&[of_one, is_exact], result.magnitude, reciprocal);
                // The one normal power of two whose reciprocal is not normal.
                let largest = call.format.infinity() - call.format.least_normal();
                let by_largest = self.d.with(BitOp::Eq, b.magnitude, largest);
                let tiny = self.d.like(b.bits, call.format.least_normal() >> 1);
                self.state(&[of_one, by_largest], result.magnitude, tiny);
            }
            FloatOp::Fma => {
                let infinite = self.d.or(a.infinite, b.infinite);
                let opposed = self.differ(signs_differ, c.negative);
                invalid.push(self.every(&[infinite, c.infinite, opposed]));
                invalid.extend([
                    self.d.and(a.zero, b.infinite),
                    self.d.and(b.zero, a.infinite),
                ]);
            }
            FloatOp::Rem => invalid.extend([a.infinite, b.zero]),
            _ => {
                if call.op == FloatOp::Sqrt {
                    let nonzero = self.d.not(a.zero);
                    invalid.push(self.d.and(a.negative, nonzero));
                }
                self.state(&[number], result.negative, a.negative);
                self.state(&[a.zero], result.zero, yes);
            }
        }
        let invalid = self.some(&invalid);
        self.state(&[], result.nan, invalid);
    }

    /// Whether two pairs are equal, in either order if `commutes`.
    fn same_pair(
        &mut self,
        [a, b]: [D::Value; 2],
        [x, y]: [D::Value; 2],
        commutes: bool,
    ) -> D::Value {
        let straight = [self.equal(a, x), self.equal(b, y)];
        let crossed = [
            self.equal(a, y),
            self.equal(b, x),
            self.d.constant(1, commutes.into()),
        ];
        let orders = [self.every(&straight), self.every(&crossed)];
        self.some(&orders)
    }

    fn of_two(&mut self, first: &Call<D::Value>, second: &Call<D::Value>) {
        if let FloatOp::ToInt { .. } | FloatOp::FromInt { .. } = first.op {
            let same = self.equal(first.args[0], second.args[0]);
            return self.state(&[same], first.result, second.result);
        }
        let ([a, b, c], [x, y, z]) = (self.operands(first), self.operands(second));
        let [r, s] = [first, second].map(|call| self.parts(call.format, call.result));
        let number = self.d.not(r.nan);
        let commutes = matches!(first.op, FloatOp::Add | FloatOp::Mul | FloatOp::Fma);
        let alike = self.same_pair(
            [a.magnitude, b.magnitude],
            [x.magnitude, y.magnitude],
            commutes,
        );
        let signs = [
            self.differ(a.negative, b.negative),
            self.differ(x.negative, y.negative),
        ];
        let same_signs = self.equal(signs[0], signs[1]);
        match first.op {
            FloatOp::Mul | FloatOp::Div => self.state(&[number, alike], r.magnitude, s.magnitude),
            FloatOp::Add => self.state(&[number, alike, same_signs], r.magnitude, s.magnitude),
            FloatOp::Fma => {
                let same_addend = self.equal(c.bits, z.bits);
                self.state(&[number, alike, same_signs, same_addend], r.bits, s.bits);
            }
            FloatOp::FromFloat(_, Rounding::NearestEven) => {
                self.state(&[number, alike], r.magnitude, s.magnitude);
            }
            _ => {
                let same = self.same_pair([a.bits, b.bits], [x.bits, y.bits], false);
                self.state(&[number, same], r.bits, s.bits);
            }
        }
    }

    /// Where one operation does the work of another.
    fn across(&mut self, first: &Call<D::Value>, second: &Call<D::Value>) {
        use FloatOp::*;
        if !matches!((first.op, second.op), (Fma | Mul, Add) | (Fma | Div, Mul)) {
            return;
        }
        let format = first.format;
        let ([a, b, c], [x, y, _]) = (self.operands(first), self.operands(second));
        let [r, s] = [first, second].map(|call| self.parts(format, call.result));
        let number = self.d.not(r.nan);
        for (a, b) in [(a, b), (b, a)] {
            match (first.op, second.op) {
                (Fma, Add) => {
                    let by_one = self.d.with(BitOp::Eq, b.bits, format.encode(1.0));
                    let same = self.same_pair([a.bits, c.bits], [x.bits, y.bits], true);
                    self.state(&[number, by_one, same], r.bits, s.bits);
                }
                (Fma, _) => {
                    let same = self.same_pair([a.bits, b.bits], [x.bits, y.bits], true);
                    self.state(&[number, c.zero, c.negative, same], r.bits, s.bits);
                }
                (Mul, _) => {
                    let by_two = self.d.with(BitOp::Eq, b.bits, format.encode(2.0));
                    let same = self.same_pair([a.bits, a.bits], [x.bits, y.bits], false);
                    self.state(&[number, by_two, same], r.bits, s.bits);
                }
                _ => {}
            }
        }
        if first.op == Div {
            let (reciprocal, is_exact) = self.reciprocal(format, b.magnitude);
            let same = self.same_pair([a.magnitude, reciprocal], [x.magnitude, y.magnitude], true);
            self.state(&[number, is_exact, same], r.magnitude, s.magnitude);
        }
    }

    /// The reciprocal of a power of two, and whether the magnitude is one and both are normal.
    fn reciprocal(&mut self, format: Format, magnitude: D::Value) -> (D::Value, D::Value) {
        let exponents = self.d.like(magnitude, 2 * format.encode(1.0));
        let fraction = self
            .d
            .with(BitOp::And, magnitude, format.least_normal() - 1);
        let tests = [
            self.d.with(BitOp::Eq, fraction, 0),
            self.d.at_least(magnitude, format.least_normal()),
            self.d.bits(BitOp::Ult, magnitude, exponents),
        ];
        (
            self.d.bits(BitOp::Sub, exponents, magnitude),
            self.every(&tests),
        )
    }
}
