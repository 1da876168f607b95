//! Operations on integers of over 64 bits.

mod floats;
mod limbs;

use super::number::{Number, scalars_of};
use crate::error::{Fault, Result};
use crate::ir::Operation;
use crate::meaning::{Op, Operator, Shape, Ty};
use crate::prepare::translate::{Scalars, Translator};

/// The code of a product or a quotient grows with the square of the width.
const WIDEST_PRODUCT: u32 = 4096;

impl Translator<'_> {
    pub fn limit_product(&self, bits: u32) -> Result<()> {
        let message = || format!("a product or a quotient has over {WIDEST_PRODUCT} bits");
        match bits {
            ..=WIDEST_PRODUCT => Ok(()),
            _ => Err(Fault::limit(self.builder.span, message())),
        }
    }

    /// A lanewise operation whose operands or result are wide.
    pub fn wide_arithmetic(&mut self, op: Op, operation: &Operation) -> Result<Scalars> {
        let (first, bits) = (&operation.operands[0], self.lane_bits(&operation.ty));
        let lanes = self.numbers(first)?;
        let results: Vec<Number> = match op.shape() {
            Shape::Narrow | Shape::Widen => {
                let resize = |lane| self.resized(lane, bits, op == Op::SExt);
                lanes.iter().map(resize).collect()
            }
            Shape::IntToFloat => {
                let ty = self.lane_type(&operation.ty)?;
                let convert = |lane| Number::new(bits, self.wide_to_float(op, lane, ty));
                lanes.iter().map(convert).collect()
            }
            Shape::FloatToInt => {
                let ty = self.lane_type(&first.ty)?;
                let convert = |lane: &Number| self.float_to_integer(op, ty, lane.low(), bits);
                lanes.iter().map(convert).collect()
            }
            _ => {
                let divides = matches!(op, Op::UDiv | Op::SDiv | Op::URem | Op::SRem);
                let wraps_count = matches!(op, Op::Fshl | Op::Fshr) && !bits.is_power_of_two();
                if op == Op::Mul || divides || wraps_count {
                    self.limit_product(bits)?;
                }
                let mut args = vec![lanes];
                for operand in &operation.operands[1..Operator::new(op, Ty::I32).operands().len()] {
                    args.push(self.numbers(operand)?);
                }
                let apply = |lane: usize| {
                    self.limit_size()?;
                    Ok(self
                        .wide_integer(op, &args.iter().map(|arg| &arg[lane]).collect::<Vec<_>>()))
                };
                (0..args[0].len()).map(apply).collect::<Result<_>>()?
            }
        };
        Ok(scalars_of(results))
    }

    pub fn wide_integer(&mut self, op: Op, args: &[&Number]) -> Number {
        let (a, b) = (args[0], *args.get(1).unwrap_or(&args[0]));
        match op {
            Op::Eq => Number::new(1, self.equal(&a.leaves, &b.leaves)),
            Op::SMin | Op::SMax | Op::UMin | Op::UMax => {
                let signed = matches!(op, Op::SMin | Op::SMax);
                let below = self.holds(if signed { Op::Slt } else { Op::Ult }, a, b);
                match op {
                    Op::SMin | Op::UMin => self.pick(below, a, b),
                    _ => self.pick(below, b, a),
                }
            }
            Op::Abs => {
                let negative = self.is_negative(a);
                self.negated_if(negative, a)
            }
            Op::SDiv | Op::SRem => {
                let signs = [a, b].map(|x| self.is_negative(x));
                let [a, b] = [a, b].map(|x| self.wide_integer(Op::Abs, &[x]));
                let (unsigned, negative) = match op {
                    Op::SDiv => (Op::UDiv, self.builder.integer(Op::Xor, &signs)),
                    _ => (Op::URem, signs[0]),
                };
                let magnitude = self.wide_integer(unsigned, &[&a, &b]);
                self.negated_if(negative, &magnitude)
            }
            Op::SAddSat | Op::UAddSat | Op::SSubSat | Op::USubSat => self.wide_saturating(op, a, b),
            Op::Fshl | Op::Fshr => self.wide_funnel(op, a, b, args[2]),
            _ => self.on_limbs(op, a, b),
        }
    }

    fn wide_saturating(&mut self, op: Op, a: &Number, b: &Number) -> Number {
        let signed = matches!(op, Op::SAddSat | Op::SSubSat);
        let adds = matches!(op, Op::SAddSat | Op::UAddSat);
        let (wrapped, overflows) =
            self.overflowing(if adds { Op::Add } else { Op::Sub }, signed, a, b);
        let [least, most] = self.bounds(a.bits, signed);
        let passes_least = match signed {
            true => self.is_negative(a),
            false => self.builder.constant(1, (!adds).into()),
        };
        let bound = self.pick(passes_least, &least, &most);
        self.pick(overflows, &bound, &wrapped)
    }

    /// The far operand moves in two steps, so that a count of zero shifts it out whole.
    fn wide_funnel(&mut self, op: Op, high: &Number, low: &Number, count: &Number) -> Number {
        let count = self.with_number(Op::URem, count, high.bits.into());
        let last = self.number(high.bits, i64::from(high.bits) - 1);
        let rest = self.wide_integer(Op::Sub, &[&last, &count]);
        let ((near, forward), (far, back)) = match op {
            Op::Fshl => ((high, Op::Shl), (low, Op::LShr)),
            _ => ((low, Op::LShr), (high, Op::Shl)),
        };
        let near = self.wide_integer(forward, &[near, &count]);
        let far = self.with_number(back, far, 1);
        let far = self.wide_integer(back, &[&far, &rest]);
        self.wide_integer(Op::Or, &[&near, &far])
    }

    fn on_limbs(&mut self, op: Op, a: &Number, b: &Number) -> Number {
        let (bits, builder) = (a.bits, &mut self.builder);
        let [mut a, b] = [a, b].map(|x| builder.limbs(x, matches!(op, Op::AShr | Op::Slt)));
        let (padding, zero) = (
            64 * a.len() as u64 - u64::from(bits),
            builder.constant(64, 0),
        );
        let mut limbs = match op {
            Op::Slt | Op::Ult => return Number::new(1, builder.limbs_below(op, &a, &b)),
            Op::Add | Op::Sub => builder.add_limbs(op, &a, &b),
            Op::Mul => builder.multiply_limbs(&a, &b),
            Op::UDiv | Op::URem => {
                let [quotient, remainder] = match builder.power_of_two(&b) {
                    Some(power) => builder.split_limbs(&a, power),
                    None => builder.divide_limbs(&a, &b),
                };
                if op == Op::UDiv { quotient } else { remainder }
            }
            Op::Shl | Op::LShr | Op::AShr => builder.shift_limbs(op, &a, b[0]),
            Op::And | Op::Or | Op::Xor => {
                let apply = |(&a, &b)| builder.integer(op, &[a, b]);
                a.iter().zip(&b).map(apply).collect()
            }
            Op::Bswap | Op::Bitreverse => {
                let reversed: Vec<_> = a
                    .iter()
                    .rev()
                    .map(|&limb| builder.integer(op, &[limb]))
                    .collect();
                let padding = builder.constant(64, padding);
                builder.shift_limbs(Op::LShr, &reversed, padding)
            }
            Op::Ctpop => vec![a.iter().fold(zero, |sum, &limb| {
                let count = builder.integer(op, &[limb]);
                builder.integer(Op::Add, &[sum, count])
            })],
            Op::Ctlz => {
                let count = builder.count_zeros(op, &a);
                vec![builder.with_constant(Op::Sub, count, padding)]
            }
            Op::Cttz => {
                if let Some(top) = a.last_mut().filter(|_| padding > 0) {
                    *top = builder.with_constant(Op::Or, *top, 1 << (64 - padding));
                }
                vec![builder.count_zeros(op, &a)]
            }
            _ => unreachable!("the IR has no {} of wide integers", op.name()),
        };
        limbs.resize(a.len(), zero);
        builder.of_limbs(bits, &limbs)
    }
}
