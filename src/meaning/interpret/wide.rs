//! The instructions on integers of 65 to 128 bits. Their flags make no poison.

use super::evaluator::Evaluator;
use super::values::Scalars;
use super::{Scalar, shape};
use crate::error::{Fault, Result};
use crate::ir::{Binary, Cast, Opcode, Operation, Type};
use crate::meaning::{BitOp, Domain, Op, comparison};

impl<D: Domain> Evaluator<'_, D> {
    /// The scalars as one, the first lowest.
    pub fn joined(&mut self, scalars: &[Scalar<D::Value>]) -> Scalar<D::Value> {
        scalars[1..].iter().fold(scalars[0], |low, high| {
            Scalar::new(
                self.concat(high.bits, low.bits),
                self.or(high.poison, low.poison),
            )
        })
    }

    /// None if the operation has no such integer, or only moves it.
    pub fn on_wide_integers(
        &mut self,
        operation: &Operation,
        args: &[Scalars<D>],
    ) -> Result<Option<Scalars<D>>> {
        use Opcode::{ExtractValue, Freeze, GetElementPtr, InsertValue, Select};
        let Operation {
            opcode,
            ty,
            operands,
            ..
        } = operation;
        let has_wide = shape::is_wide(ty) || operands.iter().any(|own| shape::is_wide(&own.ty));
        let only_moves = matches!(opcode, ExtractValue(_) | InsertValue(_) | Freeze | Select)
            || matches!(opcode, GetElementPtr(_)) && matches!(ty, Type::Ptr(_));
        if !has_wide || only_moves {
            return Ok(None);
        }
        let types = shape::scalar_types(self.layout, ty, self.span)?;
        let width = types.iter().map(|own| own.bits()).sum();
        let result = match opcode {
            &Opcode::Binary(binary) => {
                let [a, b] = [0, 1].map(|side| self.joined(&args[side]));
                let result = self.wide_binary(binary, a.bits, b);
                let poison = self.or(a.poison, b.poison);
                self.poison_if(poison, result)
            }
            Opcode::ICmp(_) => {
                let how = comparison(opcode).expect("the opcode compares");
                let [a, b] =
                    [how.swapped, !how.swapped].map(|side| self.joined(&args[usize::from(side)]));
                let test = match how.test {
                    Some(Op::Slt) => BitOp::Slt,
                    Some(Op::Ult) => BitOp::Ult,
                    _ => BitOp::Eq,
                };
                let holds = self.bits(test, a.bits, b.bits);
                Scalar::new(
                    self.with(BitOp::Xor, holds, how.negated.into()),
                    self.or(a.poison, b.poison),
                )
            }
            Opcode::Cast(
                cast @ (Cast::Trunc
                | Cast::ZExt
                | Cast::SExt
                | Cast::Bitcast
                | Cast::PtrToInt
                | Cast::IntToPtr),
            ) => {
                let whole = self.joined(&args[0]);
                Scalar::new(
                    self.resize(whole.bits, width, *cast == Cast::SExt),
                    whole.poison,
                )
            }
            _ => {
                return Err(Fault::unsupported(
                    self.span,
                    "running this on integers of over 64 bits",
                ));
            }
        };
        let mut end = 0;
        let scalars = types.iter().map(|own| {
            end += own.bits();
            Scalar::new(
                self.extract(result.bits, end - own.bits(), own.bits()),
                result.poison,
            )
        });
        Ok(Some(scalars.collect()))
    }

    fn wide_binary(
        &mut self,
        binary: Binary,
        a: D::Value,
        b: Scalar<D::Value>,
    ) -> Scalar<D::Value> {
        let op = match binary {
            Binary::Add => BitOp::Add,
            Binary::Sub => BitOp::Sub,
            Binary::Mul => BitOp::Mul,
            Binary::And => BitOp::And,
            Binary::Or => BitOp::Or,
            Binary::Xor => BitOp::Xor,
            Binary::Shl => BitOp::Shl,
            Binary::LShr => BitOp::LShr,
            Binary::AShr => BitOp::AShr,
            _ => return self.wide_division(binary, a, b),
        };
        let bits = self.bits(op, a, b.bits);
        match op {
            BitOp::Shl | BitOp::LShr | BitOp::AShr => {
                Scalar::new(bits, self.at_least(b.bits, self.width(a).into()))
            }
            _ => self.defined(bits),
        }
    }

    fn wide_division(
        &mut self,
        binary: Binary,
        a: D::Value,
        b: Scalar<D::Value>,
    ) -> Scalar<D::Value> {
        let (is_signed, is_quotient) = (
            matches!(binary, Binary::SDiv | Binary::SRem),
            matches!(binary, Binary::SDiv | Binary::UDiv),
        );
        let [a_is_negative, b_is_negative] = [a, b.bits].map(|value| {
            let top = self.top_bit(value);
            self.with(BitOp::And, top, is_signed.into())
        });
        let (dividend, divisor) = (
            self.negated_if(a_is_negative, a),
            self.negated_if(b_is_negative, b.bits),
        );
        let quotient = self.bits(BitOp::UDiv, dividend, divisor);
        let (both_are_negative, is_large) = (
            self.and(a_is_negative, b_is_negative),
            self.top_bit(quotient),
        );
        let (overflows, is_zero) = (
            self.and(both_are_negative, is_large),
            self.with(BitOp::Eq, divisor, 0),
        );
        let cause = "a division by zero or by poison, or one that overflows";
        self.undefined
            .extend([overflows, is_zero, b.poison].map(|test| (test, cause)));
        let (is_negative, size) = match is_quotient {
            true => (
                self.bits(BitOp::Xor, a_is_negative, b_is_negative),
                quotient,
            ),
            false => (a_is_negative, self.bits(BitOp::URem, dividend, divisor)),
        };
        let bits = self.negated_if(is_negative, size);
        self.defined(bits)
    }

    fn negated_if(&mut self, test: D::Value, value: D::Value) -> D::Value {
        let zero = self.like(value, 0);
        let negation = self.bits(BitOp::Sub, zero, value);
        self.select(test, negation, value)
    }
}
