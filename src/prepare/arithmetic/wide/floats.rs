//! Conversions between wide integers and floats.

use crate::meaning::{Format, Op, Ty, mask};
use crate::prepare::ValueId;
use crate::prepare::arithmetic::number::Number;
use crate::prepare::translate::Translator;

impl Translator<'_> {
    /// Rounds the leading 64 bits, where the last stands for all below, and then scales them.
    pub fn wide_to_float(&mut self, op: Op, number: &Number, ty: Ty) -> ValueId {
        let magnitude = match op {
            Op::SiToFp => self.integer(Op::Abs, &[number]),
            _ => number.clone(),
        };
        let builder = &mut self.builder;
        let limbs = builder.limbs(&magnitude, false);
        let below_top = 64 * (limbs.len() as u64 - 1);
        let zeros = builder.count_zeros(Op::Ctlz, &limbs);
        let shift = builder.with_constant(Op::UMin, zeros, below_top);
        let mut raised = builder.shift_limbs(Op::Shl, &limbs, shift);
        let top = raised.pop().expect("a number has limbs");
        let dropped = raised
            .into_iter()
            .reduce(|a, b| builder.integer(Op::Or, &[a, b]));
        let sticky =
            builder.with_constant(Op::UMin, dropped.expect("a wide number has two limbs"), 1);
        let leading = builder.integer(Op::Or, &[top, sticky]);
        let rounded = self.convert(Op::UiToFp, ty, Ty::int(64), leading);

        // Scaling adds to the exponent. As unsigned integers, the floats that overflow pass infinity.
        let (builder, format) = (&mut self.builder, ty.float_format());
        let below_top = builder.constant(64, below_top);
        let scale = builder.integer(Op::Sub, &[below_top, shift]);
        let scale = builder.with_constant(Op::UMin, scale, 2 * format.bias() as u64);
        let scale = builder.resize(scale, ty.bits(), Op::ZExt);
        let scale = builder.with_constant(Op::Shl, scale, format.fraction_bits().into());
        let scaled = builder.integer(Op::Add, &[rounded, scale]);
        let float = builder.with_constant(Op::UMin, scaled, format.infinity());
        if op == Op::UiToFp {
            return float;
        }
        let (negative, negated) = (self.is_negative(number), self.float(Op::FNeg, ty, &[float]));
        self.builder
            .integer(Op::Select, &[negative, negated, float])
    }

    /// One of the four conversions, to an integer of any width.
    pub fn float_to_integer(&mut self, op: Op, ty: Ty, float: ValueId, bits: u32) -> Number {
        if bits <= 64 {
            return Number::new(bits, self.convert(op, Ty::int(bits), ty, float));
        }
        let signed = matches!(op, Op::FpToSi | Op::FpToSiSat);
        let (builder, format) = (&mut self.builder, ty.float_format());
        let word = builder.resize(float, 64, Op::ZExt);
        let magnitude = builder.with_constant(Op::And, word, format.sign() - 1);
        let negative = builder.with_constant(Op::Slt, float, 0);
        let whole = self.integral_part(format, magnitude, bits);
        let exact = if signed {
            self.negated_if(negative, &whole)
        } else {
            whole
        };
        if matches!(op, Op::FpToSi | Op::FpToUi) {
            return exact;
        }
        let limit = format.encode(f64::from(bits - u32::from(signed)).exp2());
        let fits = self.builder.with_constant(Op::Ult, magnitude, limit);
        let is_number = self
            .builder
            .with_constant(Op::Ult, magnitude, format.infinity() + 1);
        let ([least, most], zero) = (self.bounds(bits, signed), self.number(bits, 0));
        let above = self.pick(fits, &exact, &most);
        let below = self.pick(fits, if signed { &exact } else { &least }, &least);
        let clamped = self.pick(negative, &below, &above);
        self.pick(is_number, &clamped, &zero)
    }

    /// `magnitude` is a float without its sign, in a limb.
    fn integral_part(&mut self, format: Format, magnitude: ValueId, bits: u32) -> Number {
        let builder = &mut self.builder;
        let exponent = builder.with_constant(Op::LShr, magnitude, format.fraction_bits().into());
        let fraction = builder.with_constant(Op::And, magnitude, mask(format.fraction_bits()));
        let digits = builder.with_constant(Op::Or, fraction, format.least_normal());
        // With this exponent, the last digit is worth one.
        let unit = builder.constant(64, format.bias() as u64 + u64::from(format.fraction_bits()));
        let down = builder.integer(Op::USubSat, &[unit, exponent]);
        let down = builder.with_constant(Op::UMin, down, 63);
        let mut limbs = vec![builder.integer(Op::LShr, &[digits, down])];
        limbs.resize(bits.div_ceil(64) as usize, builder.constant(64, 0));
        let up = builder.integer(Op::USubSat, &[exponent, unit]);
        let limbs = builder.shift_limbs(Op::Shl, &limbs, up);
        builder.of_limbs(bits, &limbs)
    }
}
