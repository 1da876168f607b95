//! The pure intrinsics that are not one operation in each lane.

use super::Scalar;
use super::evaluator::Evaluator;
use super::values::Scalars;
use crate::error::{Fault, Result};
use crate::ir::hints::{answer, gives_first_operand, is_hint};
use crate::ir::{Flags, Operation, Type};
use crate::meaning::{BitOp, Domain, Op, Operator, class, mask, reduction};

impl<D: Domain> Evaluator<'_, D> {
    pub fn intrinsic(&mut self, operation: &Operation, args: &[Scalars<D>]) -> Result<Scalars<D>> {
        if let Some(op) = reduction(self.module, operation) {
            return self.reduce(op, operation, args);
        }
        let name = operation.intrinsic(self.module).unwrap_or_default();
        let signed = name.starts_with('s');
        let returns_first = operation
            .operands
            .first()
            .is_some_and(|first| first.ty == operation.ty);
        match name {
            "assume" => {
                let Scalar { bits, poison, .. } = args[0][0];
                let fails = self.not(bits);
                let broken = self.or(fails, poison);
                self.undefined.push((broken, "an assumption does not hold"));
                Ok(Vec::new())
            }
            _ if is_hint(name) && operation.ty == Type::Void => Ok(Vec::new()),
            _ if gives_first_operand(name) && returns_first => Ok(args[0].clone()),
            _ if let (Some(bits), 1) = (answer(name, operation), operation.ty.lanes()) => {
                let width = self.lane_type(&operation.ty)?.bits();
                Ok(vec![self.number(width, bits & mask(width))])
            }
            "ptrmask" if returns_first && args.len() == 2 && args[0].len() == args[1].len() => {
                let ty = self.lane_type(&operation.ty)?;
                let masked = |(&address, kept): (&Scalar<_>, &Scalar<_>)| {
                    let kept = Scalar::new(self.resize(kept.bits, ty.bits(), true), kept.poison);
                    self.operate(Operator::new(Op::And, ty), Flags::empty(), &[address, kept])
                };
                Ok(args[0].iter().zip(&args[1]).map(masked).collect())
            }
            "scmp" | "ucmp" => self.three_way(signed, operation, args),
            "sadd.with.overflow" | "uadd.with.overflow" => {
                self.checked(Op::Add, signed, operation, args)
            }
            "ssub.with.overflow" | "usub.with.overflow" => {
                self.checked(Op::Sub, signed, operation, args)
            }
            "smul.with.overflow" | "umul.with.overflow" => {
                self.checked(Op::Mul, signed, operation, args)
            }
            _ => {
                let name = operation.callee(self.module).unwrap_or_default();
                Err(Fault::unsupported(self.span, format!("running `{name}`")))
            }
        }
    }

    /// A start value, if there is one, and then the lanes in order.
    fn reduce(&mut self, op: Op, operation: &Operation, args: &[Scalars<D>]) -> Result<Scalars<D>> {
        let (ty, flags) = (self.lane_type(&operation.ty)?, self.flags(operation));
        let lanes = args.concat();
        if matches!(op, Op::Minnum | Op::Maxnum) {
            // The order is free, and only a signalling NaN shows it.
            for lane in &lanes {
                let signals = self.is_class(ty, lane.bits, class::SIGNALLING);
                self.has_other_results = self.or(self.has_other_results, signals);
            }
        }
        let first = self.under_flags(ty, flags, lanes[0]);
        let step = |so_far, &lane| self.operate(Operator::new(op, ty), flags, &[so_far, lane]);
        Ok(vec![lanes[1..].iter().fold(first, step)])
    }

    fn three_way(
        &mut self,
        signed: bool,
        operation: &Operation,
        args: &[Scalars<D>],
    ) -> Result<Scalars<D>> {
        let width = self.lane_type(&operation.ty)?.bits();
        let order = if signed { BitOp::Slt } else { BitOp::Ult };
        let compare = |(a, b): (&Scalar<_>, &Scalar<_>)| {
            let [above, below] = [(b, a), (a, b)].map(|(low, high)| {
                let holds = self.bits(order, low.bits, high.bits);
                self.resize(holds, width, false)
            });
            Scalar::new(
                self.bits(BitOp::Sub, above, below),
                self.or(a.poison, b.poison),
            )
        };
        Ok(args[0].iter().zip(&args[1]).map(compare).collect())
    }

    /// The wrapped results, and then whether each wrapped.
    fn checked(
        &mut self,
        op: Op,
        signed: bool,
        operation: &Operation,
        args: &[Scalars<D>],
    ) -> Result<Scalars<D>> {
        let operator = Operator::new(op, self.lane_type(&operation.operands[0].ty)?);
        let compute = |(&a, &b): (&Scalar<_>, &Scalar<_>)| {
            let result = self.operate(operator, Flags::empty(), &[a, b]);
            (
                result,
                Scalar::new(self.overflows(op, signed, a.bits, b.bits), result.poison),
            )
        };
        let (results, overflows): (Vec<_>, Vec<_>) =
            args[0].iter().zip(&args[1]).map(compute).unzip();
        Ok([results, overflows].concat())
    }
}
