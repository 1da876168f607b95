//! `atomicrmw` and `cmpxchg`. A run has one thread, so each is a load and a store.

use super::evaluator::Evaluator;
use super::values::Scalars;
use super::{Interpreter, Scalar, Settle, Stop};
use crate::ir::{Flags, Type};
use crate::meaning::atomic::Kind;
use crate::meaning::{Domain, Op, Operator, Ty};

/// The one operation that an update applies to the old value and its operand, if it is only that.
pub fn plain_update(kind: Kind) -> Option<Op> {
    Some(match kind {
        Kind::Add => Op::Add,
        Kind::Sub => Op::Sub,
        Kind::And => Op::And,
        Kind::Or => Op::Or,
        Kind::Xor => Op::Xor,
        Kind::SMax => Op::SMax,
        Kind::SMin => Op::SMin,
        Kind::UMax => Op::UMax,
        Kind::UMin => Op::UMin,
        Kind::SubSaturating => Op::USubSat,
        Kind::FAdd | Kind::FAddHalves | Kind::FAddBfloat | Kind::FAddBfloats => Op::FAdd,
        Kind::FSub => Op::FSub,
        Kind::FMax => Op::Maxnum,
        Kind::FMin => Op::Minnum,
        Kind::FMaximum => Op::Maximum,
        Kind::FMinimum => Op::Minimum,
        Kind::FMaximumNum => Op::Maximumnum,
        Kind::FMinimumNum => Op::Minimumnum,
        Kind::Exchange | Kind::Nand | Kind::Increment | Kind::Decrement | Kind::SubIfEnough => {
            return None;
        }
    })
}

impl<D: Domain> Evaluator<'_, D> {
    fn updated(
        &mut self,
        kind: Kind,
        ty: Ty,
        old: Scalar<D::Value>,
        by: Scalar<D::Value>,
    ) -> Scalar<D::Value> {
        let [zero, one] = [0, 1].map(|bits| self.number(ty.bits(), bits));
        let mut apply = |op: Op, args: &[Scalar<D::Value>]| {
            self.operate(Operator::new(op, ty), Flags::empty(), args)
        };
        if let Some(op) = plain_update(kind) {
            return apply(op, &[old, by]);
        }
        let (test, yes, no) = match kind {
            Kind::Nand => {
                let both = apply(Op::And, &[old, by]);
                return apply(Op::Not, &[both]);
            }
            Kind::Increment => (
                apply(Op::Ult, &[old, by]),
                apply(Op::Add, &[old, one]),
                zero,
            ),
            Kind::Decrement => {
                let (is_zero, is_above) = (apply(Op::Eq, &[old, zero]), apply(Op::Ult, &[by, old]));
                let less = apply(Op::Sub, &[old, one]);
                (is_zero, by, self.choose(is_above, by, less))
            }
            Kind::SubIfEnough => (apply(Op::Ult, &[old, by]), old, apply(Op::Sub, &[old, by])),
            _ => return by,
        };
        self.choose(test, yes, no)
    }
}

impl<D: Settle> Interpreter<'_, D> {
    pub(super) fn update(
        &mut self,
        word: &str,
        ty: &Type,
        args: &[Scalars<D>],
    ) -> Result<Scalars<D>, Stop> {
        let kind = Kind::named(word).expect("the parser knows the same words");
        let (address, lane) = (self.address(&args[0])?, self.evaluator.lane_type(ty)?);
        let old = self.load(address, ty)?;
        let updated =
            |(&old, &by): (&Scalar<_>, &Scalar<_>)| self.evaluator.updated(kind, lane, old, by);
        let new: Scalars<D> = old.iter().zip(&args[1]).map(updated).collect();
        self.store(address, ty, &new)?;
        Ok(old)
    }

    /// A weak one never fails without cause.
    pub(super) fn compare_exchange(
        &mut self,
        ty: &Type,
        args: &[Scalars<D>],
    ) -> Result<Scalars<D>, Stop> {
        let (address, lane) = (self.address(&args[0])?, self.evaluator.lane_type(ty)?);
        let old = self.load(address, ty)?[0];
        let matches = self.evaluator.operate(
            Operator::new(Op::Eq, lane),
            Flags::empty(),
            &[old, args[1][0]],
        );
        let new = self.evaluator.choose(matches, args[2][0], old);
        self.store(address, ty, &[new])?;
        Ok(vec![old, matches])
    }
}
