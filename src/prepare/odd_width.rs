//! Operations on integers such as i5 and i24, done in their containers.

use super::ValueId;
use super::bits::container;
use super::builder::Builder;
use crate::ir::Flags;
use crate::meaning::{Lane, Op, Operator, Shape, Ty, mask};
use crate::rules::Head;

/// Whether no target is asked to have the operator at these widths.
pub fn is_odd(operator: Operator) -> bool {
    let on_a_bit = matches!(
        operator.op.shape(),
        Shape::Bits(_) | Shape::Select | Shape::IntTest
    ) || matches!(operator.op, Op::Add | Op::Sub | Op::Mul);
    [operator.ty, operator.from]
        .into_iter()
        .any(|ty| match ty.lane {
            Lane::Int(1) => !on_a_bit,
            Lane::Int(bits) => container(bits.into()) != bits.into(),
            Lane::Float(_) => false,
        })
}

impl Builder {
    pub fn apply_odd(&mut self, operator: Operator, args: &[ValueId]) -> ValueId {
        let Operator { op, ty, from } = operator;
        match op.shape() {
            Shape::Select => self.integer(op, args),
            Shape::IntToFloat => {
                let width = container(from.bits()).max(32);
                let extension = if op == Op::SiToFp { Op::SExt } else { Op::ZExt };
                let wide = self.cast(args[0], from.bits(), width, extension);
                self.apply(
                    Head::Op(Operator::convert(op, ty, Ty::int(width))),
                    &[wide],
                    Flags::empty(),
                )
            }
            Shape::FloatToInt => self.float_to_odd(operator, args[0]),
            _ => {
                let width = container(ty.bits()).max(8);
                let wide: Vec<ValueId> = args
                    .iter()
                    .map(|&arg| self.resize(arg, width, Op::ZExt))
                    .collect();
                let result = self.in_container(op, ty.bits(), &wide);
                self.resize(result, container(operator.width()), Op::ZExt)
            }
        }
    }

    fn float_to_odd(&mut self, Operator { op, ty, from }: Operator, float: ValueId) -> ValueId {
        let (bits, width) = (ty.bits(), container(ty.bits()).max(32));
        let wide = self.apply(
            Head::Op(Operator::convert(op, Ty::int(width), from)),
            &[float],
            Flags::empty(),
        );
        let clamped = match op {
            Op::FpToUiSat => self.with_constant(Op::UMin, wide, mask(bits)),
            Op::FpToSiSat => {
                let raised = self.with_constant(Op::SMax, wide, !mask(bits - 1));
                self.with_constant(Op::SMin, raised, mask(bits - 1))
            }
            _ => wide,
        };
        self.cast(clamped, width, bits, Op::ZExt)
    }

    fn in_container(&mut self, op: Op, bits: u32, args: &[ValueId]) -> ValueId {
        let padding = u64::from(self.width(args[0]) - bits);
        let result = match op {
            Op::Eq | Op::Ult => return self.integer(op, args),
            Op::SDiv | Op::SRem | Op::SMin | Op::SMax | Op::Abs | Op::Slt => {
                let signed: Vec<ValueId> = args
                    .iter()
                    .map(|&arg| self.spread_sign(arg, bits))
                    .collect();
                self.integer(op, &signed)
            }
            Op::AShr => {
                let signed = self.spread_sign(args[0], bits);
                self.integer(op, &[signed, args[1]])
            }
            Op::SAddSat | Op::SSubSat | Op::UAddSat => {
                let raised: Vec<ValueId> = args
                    .iter()
                    .map(|&arg| self.with_constant(Op::Shl, arg, padding))
                    .collect();
                let saturated = self.integer(op, &raised);
                self.with_constant(Op::LShr, saturated, padding)
            }
            Op::Bswap | Op::Bitreverse | Op::Ctlz => {
                let whole = self.integer(op, args);
                self.with_constant(
                    if op == Op::Ctlz { Op::Sub } else { Op::LShr },
                    whole,
                    padding,
                )
            }
            Op::Cttz => {
                let stopped = self.with_constant(Op::Or, args[0], 1 << bits);
                self.integer(op, &[stopped])
            }
            Op::Fshl | Op::Fshr => {
                let count = self.with_constant(Op::URem, args[2], bits.into());
                let whole = self.constant(self.width(count), bits.into());
                let rest = self.integer(Op::Sub, &[whole, count]);
                let (left, right) = if op == Op::Fshl {
                    (count, rest)
                } else {
                    (rest, count)
                };
                let halves = [
                    self.integer(Op::Shl, &[args[0], left]),
                    self.integer(Op::LShr, &[args[1], right]),
                ];
                self.integer(Op::Or, &halves)
            }
            _ => self.integer(op, args),
        };
        if op.is_test() {
            result
        } else {
            self.keep_low(result, bits)
        }
    }
}
