//! The intrinsics on integers that stand for a few operations.

use super::number::{Number, scalars_of};
use crate::error::Result;
use crate::ir::{Operand, Operation};
use crate::meaning::Op;
use crate::prepare::ValueId;
use crate::prepare::translate::{Scalars, Translator};

/// How a fixed-point operation reads its operands and bounds its result.
#[derive(Clone, Copy)]
pub struct FixedPoint {
    pub signed: bool,
    pub saturates: bool,
    pub scale: u32,
}

impl Translator<'_> {
    /// The lanes of the first two operands, side by side.
    pub fn pairs(&mut self, operands: &[Operand]) -> Result<Vec<(Number, Number)>> {
        let lanes = self.numbers(&operands[0])?.into_iter();
        Ok(lanes.zip(self.numbers(&operands[1])?).collect())
    }

    /// `llvm.scmp` and `llvm.ucmp`.
    pub fn order_of(&mut self, below: Op, operation: &Operation) -> Result<Scalars> {
        let (pairs, bits) = (
            self.pairs(&operation.operands)?,
            self.lane_bits(&operation.ty),
        );
        Ok(scalars_of(pairs.iter().map(|(a, b)| {
            let tests = [[b, a], [a, b]].map(|pair| self.integer(below, &pair));
            let [above, below] = tests.map(|test| self.resized(&test, bits, false));
            self.integer(Op::Sub, &[&above, &below])
        })))
    }

    /// `llvm.sadd.with.overflow` and its like.
    pub fn checked(&mut self, op: Op, signed: bool, operation: &Operation) -> Result<Scalars> {
        let pairs = self.pairs(&operation.operands)?;
        if op == Op::Mul {
            self.limit_product(2 * pairs[0].0.bits)?;
        }
        let lanes = pairs
            .iter()
            .map(|(a, b)| self.overflowing(op, signed, a, b));
        let (results, overflows): (Vec<Number>, Scalars) = lanes.unzip();
        Ok([scalars_of(results), overflows].concat())
    }

    /// The wrapped sum, difference or product, and whether it differs from the exact one.
    pub fn overflowing(
        &mut self,
        op: Op,
        signed: bool,
        a: &Number,
        b: &Number,
    ) -> (Number, ValueId) {
        let result = self.integer(op, &[a, b]);
        let overflows = match (op, signed) {
            (Op::Mul, _) => self.product_overflows_in(signed, [a, b], &result),
            (Op::Add, false) => self.holds(Op::Ult, &result, a),
            (_, false) => self.holds(Op::Ult, a, b),
            // The result must move away from `a` in the direction that the sign of `b` gives.
            (_, true) => {
                let (low, high) = if op == Op::Add {
                    (&result, a)
                } else {
                    (a, &result)
                };
                let (moved, negative) = (self.holds(Op::Slt, low, high), self.is_negative(b));
                self.builder.integer(Op::Xor, &[moved, negative])
            }
        };
        (result, overflows)
    }

    fn product_overflows_in(
        &mut self,
        signed: bool,
        factors: [&Number; 2],
        product: &Number,
    ) -> ValueId {
        let bits = product.bits;
        if matches!(bits, 32 | 64) {
            let high = self.integer(if signed { Op::SMulHigh } else { Op::UMulHigh }, &factors);
            let expected = match signed {
                true => self.with_number(Op::AShr, product, i64::from(bits) - 1),
                false => self.number(bits, 0),
            };
            return self.differ(&high, &expected);
        }
        let [a, b, product] = [factors[0], factors[1], product].map(|x| self.doubled(x, signed));
        let exact = self.integer(Op::Mul, &[&a, &b]);
        self.differ(&exact, &product)
    }

    /// The number in whole words, with room for a product.
    fn doubled(&mut self, number: &Number, signed: bool) -> Number {
        self.resized(number, (2 * number.bits).next_multiple_of(32), signed)
    }

    /// `llvm.sshl.sat` and `llvm.ushl.sat`.
    pub fn saturating_shift(&mut self, signed: bool, operation: &Operation) -> Result<Scalars> {
        let pairs = self.pairs(&operation.operands)?;
        Ok(scalars_of(pairs.iter().map(|(value, count)| {
            let shifted = self.integer(Op::Shl, &[value, count]);
            let back = self.integer(if signed { Op::AShr } else { Op::LShr }, &[&shifted, count]);
            let [least, mut bound] = self.bounds(value.bits, signed);
            if signed {
                let negative = self.is_negative(value);
                bound = self.pick(negative, &least, &bound);
            }
            let fits = self.holds(Op::Eq, &back, value);
            self.pick(fits, &shifted, &bound)
        })))
    }

    /// `llvm.smul.fix`, `llvm.udiv.fix.sat` and their like. They round down, as llc's do.
    pub fn fixed_point(
        &mut self,
        op: Op,
        kind: FixedPoint,
        operation: &Operation,
    ) -> Result<Scalars> {
        let (pairs, bits) = (
            self.pairs(&operation.operands)?,
            self.lane_bits(&operation.ty),
        );
        self.limit_product(2 * bits)?;
        let FixedPoint { signed, scale, .. } = kind;
        Ok(scalars_of(pairs.iter().map(|(a, b)| {
            let [a, b] = [a, b].map(|x| self.doubled(x, signed));
            let exact = if op == Op::Mul {
                let product = self.integer(op, &[&a, &b]);
                self.with_number(
                    if signed { Op::AShr } else { Op::LShr },
                    &product,
                    scale.into(),
                )
            } else {
                let raised = self.with_number(Op::Shl, &a, scale.into());
                self.floor_of_quotient(signed, &raised, &b)
            };
            match kind.saturates {
                true => self.saturated(&exact, bits, signed),
                false => self.resized(&exact, bits, false),
            }
        })))
    }

    fn floor_of_quotient(&mut self, signed: bool, a: &Number, b: &Number) -> Number {
        if !signed {
            return self.integer(Op::UDiv, &[a, b]);
        }
        let quotient = self.integer(Op::SDiv, &[a, b]);
        let (product, signs) = (
            self.integer(Op::Mul, &[&quotient, b]),
            self.integer(Op::Xor, &[a, b]),
        );
        let tests = [self.differ(&product, a), self.is_negative(&signs)];
        let went_up = self.builder.integer(Op::And, &tests);
        let lower = self.with_number(Op::Sub, &quotient, 1);
        self.pick(went_up, &lower, &quotient)
    }
}
