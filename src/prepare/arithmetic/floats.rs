//! The intrinsics on floats that stand for a few operations, one lane at a time.

use super::number::Number;
use crate::ir::Flags;
use crate::meaning::{Op, Rounding, Ty, mask};
use crate::prepare::ValueId;
use crate::prepare::translate::Translator;

impl Translator<'_> {
    /// The same number in a format at least as wide, or the nearest in a narrower one.
    pub fn reformatted(&mut self, value: ValueId, from: Ty, to: Ty) -> ValueId {
        match to.bits().cmp(&from.bits()) {
            std::cmp::Ordering::Less => self.convert(Op::FpTrunc, to, from, value),
            std::cmp::Ordering::Equal => value,
            std::cmp::Ordering::Greater => self.convert(Op::FpExt, to, from, value),
        }
    }

    /// The format of 32 or 64 bits that computes for this one.
    pub fn carrier(&self, ty: Ty) -> Ty {
        match ty {
            Ty::BF16 => self.bfloat_carrier(),
            _ if ty.bits() == 16 => Ty::F32,
            _ => ty,
        }
    }

    /// An exponent as an i32. Beyond that range, all have the same effect.
    pub fn exponent(&mut self, power: &Number) -> ValueId {
        match power.bits {
            ..=32 => self.resized(power, 32, true).low(),
            _ => self.saturated(power, 32, true).low(),
        }
    }

    /// Multiplies by three powers of two. Only the last can round, as the others stop short of the subnormals.
    pub fn scaled(&mut self, ty: Ty, mut value: ValueId, mut power: ValueId) -> ValueId {
        if let Some(result) = self.own_entry("llvm.ldexp", ty, &[value, power], Flags::empty()) {
            return result;
        }
        let format = ty.float_format();
        let (least, most) = (1 - format.bias(), format.bias());
        for is_last in [false, false, true] {
            let builder = &mut self.builder;
            let step = if is_last {
                let raised = builder.with_constant(Op::SMax, power, least as u64);
                builder.with_constant(Op::SMin, raised, most as u64)
            } else {
                let short = least + i64::from(format.fraction_bits()) + 1;
                let [least, most, short, zero] =
                    [least, most, short, 0].map(|n| builder.constant(32, n as u64));
                let [under, over] =
                    [[power, least], [most, power]].map(|pair| builder.integer(Op::Slt, &pair));
                let down = builder.integer(Op::Select, &[under, short, zero]);
                builder.integer(Op::Select, &[over, most, down])
            };
            power = builder.integer(Op::Sub, &[power, step]);
            let field = builder.with_constant(Op::Add, step, format.bias() as u64);
            let field = builder.resize(field, ty.bits(), Op::ZExt);
            let factor = builder.with_constant(Op::Shl, field, format.fraction_bits().into());
            value = self.float(Op::FMul, ty, &[value, factor]);
        }
        value
    }

    /// `llvm.frexp`: a fraction from one half up to one, and an i32.
    pub fn split_float(&mut self, ty: Ty, value: ValueId) -> [ValueId; 2] {
        let stems = ["llvm.frexp.fraction", "llvm.frexp.exponent"];
        let own = stems.map(|stem| self.own_entry(stem, ty, &[value], Flags::empty()));
        if let [Some(fraction), Some(exponent)] = own {
            return [fraction, exponent];
        }
        let carrier = self.carrier(ty);
        if carrier == ty {
            return self.fraction_and_exponent(ty, value);
        }
        let value = self.reformatted(value, ty, carrier);
        let [fraction, exponent] = self.split_float(carrier, value);
        [self.reformatted(fraction, carrier, ty), exponent]
    }

    fn fraction_and_exponent(&mut self, ty: Ty, value: ValueId) -> [ValueId; 2] {
        let format = ty.float_format();
        let digits = format.fraction_bits();
        let factor = self.float_constant(ty, f64::from(digits).exp2());
        let raised = self.float(Op::FMul, ty, &[value, factor]);
        let builder = &mut self.builder;
        let field = builder.with_constant(Op::And, value, format.infinity());
        let is_small = builder.with_constant(Op::Eq, field, 0);
        let normal = builder.integer(Op::Select, &[is_small, raised, value]);
        let field = builder.with_constant(Op::LShr, normal, digits.into());
        let field = builder.resize(field, 32, Op::ZExt);
        let field = builder.with_constant(Op::And, field, format.infinity() >> digits);
        let half = format.bias() as u64 - 1;
        let [small_base, base, zero] =
            [half + u64::from(digits), half, 0].map(|n| builder.constant(32, n));
        let base = builder.integer(Op::Select, &[is_small, small_base, base]);
        let exponent = builder.integer(Op::Sub, &[field, base]);
        let fraction = builder.with_constant(Op::And, normal, format.sign() | mask(digits));
        let fraction = builder.with_constant(Op::Or, fraction, half << digits);
        let above_zero = builder.with_constant(Op::Sub, field, 1);
        let is_normal = builder.with_constant(Op::Ult, above_zero, 2 * format.bias() as u64);
        [[fraction, normal], [exponent, zero]]
            .map(|[yes, no]| builder.integer(Op::Select, &[is_normal, yes, no]))
    }

    /// `llvm.modf`.
    pub fn fraction_and_whole(&mut self, ty: Ty, value: ValueId) -> [ValueId; 2] {
        let (whole, zero) = (
            self.float(Op::FTrunc, ty, &[value]),
            self.float_constant(ty, 0.0),
        );
        let is_whole = self.float(Op::Oeq, ty, &[value, whole]);
        let difference = self.float(Op::FSub, ty, &[value, whole]);
        let rest = self
            .builder
            .integer(Op::Select, &[is_whole, zero, difference]);
        [self.float(Op::Copysign, ty, &[rest, value]), whole]
    }

    /// `llvm.powi`, by squaring. `power` is an i32.
    pub fn integer_power(&mut self, ty: Ty, base: ValueId, power: ValueId) -> ValueId {
        let (one, count) = (
            self.float_constant(ty, 1.0),
            self.builder.integer(Op::Abs, &[power]),
        );
        let (mut product, mut square) = (None, base);
        for bit in 0..32 {
            let masked = self.builder.with_constant(Op::And, count, 1 << bit);
            let skips = self.builder.with_constant(Op::Eq, masked, 0);
            if self.builder.as_constant(skips) != Some(1) {
                let factor = self.builder.integer(Op::Select, &[skips, one, square]);
                product = Some(
                    product.map_or(factor, |so_far| self.float(Op::FMul, ty, &[so_far, factor])),
                );
            }
            square = self.float(Op::FMul, ty, &[square, square]);
        }
        let product = product.unwrap_or(one);
        let (inverts, inverse) = (
            self.builder.with_constant(Op::Slt, power, 0),
            self.float(Op::FDiv, ty, &[one, product]),
        );
        self.builder
            .integer(Op::Select, &[inverts, inverse, product])
    }

    /// `llvm.fptrunc.round`: the nearest float, or its neighbour if that lies on the wrong side.
    pub fn narrowed(&mut self, rounding: Rounding, ty: Ty, from: Ty, value: ValueId) -> ValueId {
        let nearest = self.reformatted(value, from, ty);
        let back = self.reformatted(nearest, ty, from);
        let [exact, rounded] = [value, back].map(|x| self.float(Op::FAbs, from, &[x]));
        let (negative, never) = (
            self.builder.with_constant(Op::Slt, nearest, 0),
            self.builder.constant(1, 0),
        );
        let goes_outward = match rounding {
            Rounding::Down => negative,
            Rounding::Up => self.builder.integer(Op::Not, &[negative]),
            Rounding::TowardZero => never,
            _ => return nearest,
        };
        let tests =
            [[rounded, exact], [exact, rounded]].map(|pair| self.float(Op::Olt, from, &pair));
        let [outward, inward] = [(Op::Add, tests[0]), (Op::Sub, tests[1])].map(|(op, moves)| {
            let step = self.builder.resize(moves, ty.bits(), Op::ZExt);
            self.builder.integer(op, &[nearest, step])
        });
        self.builder
            .integer(Op::Select, &[goes_outward, outward, inward])
    }
}
