//! An exact `frem`, for the cpus that have no instruction and no library for it.

use crate::error::Result;
use crate::ir::Flags;
use crate::meaning::{Op, Operator, Ty, mask};
use crate::prepare::ValueId;
use crate::prepare::translate::{Scalars, Translator};

impl Translator<'_> {
    pub fn lacks_remainder(&self, ty: Ty) -> bool {
        !self.handles(Operator::new(Op::FRem, self.carrier(ty)))
    }

    pub fn remainders(&mut self, ty: Ty, args: &[Scalars], flags: Flags) -> Result<Scalars> {
        let carrier = self.carrier(ty);
        let lane = |(&a, &b): (&ValueId, &ValueId)| {
            let [a, b] = [a, b].map(|x| self.reformatted(x, ty, carrier));
            let rest = match flags.contains(Flags::AFN | Flags::NINF) {
                true => self.rough_remainder(carrier, a, b),
                false => self.exact_remainder(carrier, a, b)?,
            };
            Ok(self.reformatted(rest, carrier, ty))
        };
        args[0].iter().zip(&args[1]).map(lane).collect()
    }

    fn rough_remainder(&mut self, ty: Ty, a: ValueId, b: ValueId) -> ValueId {
        let quotient = self.float(Op::FDiv, ty, &[a, b]);
        let whole = self.float(Op::FTrunc, ty, &[quotient]);
        let negated = self.float(Op::FNeg, ty, &[whole]);
        self.float(Op::Fma, ty, &[negated, b, a])
    }

    /// Divides the digits as integers, and brings down as many zeros at a time as there is room for.
    fn exact_remainder(&mut self, ty: Ty, a: ValueId, b: ValueId) -> Result<ValueId> {
        let format = ty.float_format();
        let [a, b] = [a, b].map(|x| self.as_arithmetic_reads(ty, x));
        let magnitudes = [a, b].map(|x| self.float(Op::FAbs, ty, &[x]));
        let [(digits, exponent), (divisor, unit)] =
            magnitudes.map(|x| self.digits_and_exponent(ty, x));
        let distance = self.builder.integer(Op::USubSat, &[exponent, unit]);
        let divisor = self.builder.with_constant(Op::UMax, divisor, 1);
        let room = u64::from(ty.bits() - format.fraction_bits() - 1);
        let rest = self.repeat(&[digits, distance], |this, carried| {
            let builder = &mut this.builder;
            let step = builder.with_constant(Op::UMin, carried[1], room);
            let count = builder.resize(step, ty.bits(), Op::ZExt);
            let raised = builder.integer(Op::Shl, &[carried[0], count]);
            let (rest, left) = (
                builder.integer(Op::URem, &[raised, divisor]),
                builder.integer(Op::Sub, &[carried[1], step]),
            );
            let is_done = builder.with_constant(Op::Eq, left, 0);
            Ok((builder.integer(Op::Not, &[is_done]), vec![rest, left]))
        })?[0];
        let rest = self.convert(Op::UiToFp, ty, Ty::int(ty.bits()), rest);
        let power = self.builder.with_constant(
            Op::Sub,
            unit,
            format.bias() as u64 + u64::from(format.fraction_bits()),
        );
        let rest = self.scaled(ty, rest, power);
        let rest = self.float(Op::Copysign, ty, &[rest, a]);

        let builder = &mut self.builder;
        let is_smaller = builder.integer(Op::Ult, &magnitudes);
        let number = builder.integer(Op::Select, &[is_smaller, a, rest]);
        let is_finite = builder.with_constant(Op::Ult, magnitudes[0], format.infinity());
        let above_zero = builder.with_constant(Op::Sub, magnitudes[1], 1);
        let divides = builder.with_constant(Op::Ult, above_zero, format.infinity());
        let (is_defined, nan) = (
            builder.integer(Op::And, &[is_finite, divides]),
            builder.constant(ty.bits(), format.nan()),
        );
        Ok(builder.integer(Op::Select, &[is_defined, number, nan]))
    }

    fn as_arithmetic_reads(&mut self, ty: Ty, value: ValueId) -> ValueId {
        let format = ty.float_format();
        match self.context.isa.mode.flushes(format) || self.flushes_softly(format) {
            true => self.float(Op::Flush, ty, &[value]),
            false => value,
        }
    }

    /// The exponent is an i32 with its bias. A subnormal has that of the least normal.
    fn digits_and_exponent(&mut self, ty: Ty, magnitude: ValueId) -> (ValueId, ValueId) {
        let (builder, format) = (&mut self.builder, ty.float_format());
        let field = builder.with_constant(Op::LShr, magnitude, format.fraction_bits().into());
        let field = builder.resize(field, 32, Op::ZExt);
        let fraction = builder.with_constant(Op::And, magnitude, mask(format.fraction_bits()));
        let normal = builder.with_constant(Op::Or, fraction, format.least_normal());
        (
            builder.integer(Op::UMin, &[magnitude, normal]),
            builder.with_constant(Op::UMax, field, 1),
        )
    }
}
