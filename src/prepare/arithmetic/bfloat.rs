//! The operations on bfloat that a cpu lacks, done in a wider format and rounded once.

use smallvec::SmallVec;

use super::number::extension;
use crate::ir::Flags;
use crate::meaning::{Format, Op, Operator, Shape, Ty};
use crate::prepare::ValueId;
use crate::prepare::translate::Translator;
use crate::rules::Head;

/// The exponent of the least subnormal bfloat.
const LEAST_POWER: i32 = -133;

impl Translator<'_> {
    pub fn emulate_bfloat(
        &mut self,
        operator: Operator,
        args: &[ValueId],
        flags: Flags,
    ) -> ValueId {
        let Operator { op, ty, from } = operator;
        if ty.lanes > 1 {
            let split = |&arg| self.builder.regroup(&[arg], ty.bits(), 16, ty.lanes.into());
            let args: Vec<_> = args.iter().map(split).collect();
            let lanes = self.by_lane(Operator::new(op, Ty::BF16), &args, flags);
            return self.join(ty, &lanes);
        }
        match op {
            Op::FMulAdd => {
                let product = self.compute(Operator::new(Op::FMul, ty), &args[..2], flags);
                self.compute(Operator::new(Op::FAdd, ty), &[product, args[2]], flags)
            }
            Op::IsClass => {
                let single = self.bfloat_in_single(args[0]);
                self.exactly(op, Ty::F32, Ty::F32, &[single, args[1]])
            }
            Op::FpExt => self.widen_bfloat(args[0], ty),
            Op::FpTrunc => self.narrow_to_bfloat(args[0], from),
            Op::SiToFp | Op::UiToFp => self.integer_to_bfloat(op, from, args[0]),
            Op::Fma => {
                let [a, b, c] = [0, 1, 2].map(|index| self.widen_bfloat(args[index], Ty::F64));
                let product = self.exactly(Op::FMul, Ty::F64, Ty::F64, &[a, b]);
                let sum = self.sum_to_odd(product, c);
                self.narrow_to_bfloat(sum, Ty::F64)
            }
            _ if op.shape() == Shape::FloatToInt => {
                let single = self.bfloat_in_single(args[0]);
                self.convert(op, ty, Ty::F32, single)
            }
            _ => self.in_wider_format(op, args, flags),
        }
    }

    /// f32 has more than twice the digits, so rounding twice is rounding once.
    fn in_wider_format(&mut self, op: Op, args: &[ValueId], flags: Flags) -> ValueId {
        let wide = self.bfloat_carrier();
        let widen = |&arg| self.widen_bfloat(arg, wide);
        let args: SmallVec<[ValueId; 3]> = args.iter().map(widen).collect();
        let result = self
            .builder
            .apply(Head::Op(Operator::new(op, wide)), &args, flags);
        match op {
            _ if op.is_test() => result,
            Op::FAdd | Op::FSub | Op::FMul | Op::FDiv | Op::FRem | Op::Sqrt => {
                self.narrow_to_bfloat(result, wide)
            }
            // The others give an operand, an integer near it, or a NaN, and so need no rounding.
            _ if wide == Ty::F32 => self.builder.convert(Op::High, 16, &[result]),
            _ => self.narrow_to_bfloat(result, wide),
        }
    }

    /// The format that computes for bfloat. It must keep the subnormals that bfloat keeps.
    pub fn bfloat_carrier(&self) -> Ty {
        match self.context.isa.mode.flush_f32 && !self.flushes_bfloat() {
            true => Ty::F64,
            false => Ty::F32,
        }
    }

    fn flushes_bfloat(&self) -> bool {
        self.context.isa.mode.flushes(Format::BF16) || self.flushes_softly(Format::BF16)
    }

    /// An operation whose operands need no flushing.
    fn exactly(&mut self, op: Op, ty: Ty, from: Ty, args: &[ValueId]) -> ValueId {
        let head = Head::Op(Operator::convert(op, ty, from));
        self.builder.apply(head, args, Flags::empty())
    }

    fn bfloat_in_single(&mut self, value: ValueId) -> ValueId {
        let zeros = self.builder.constant(16, 0);
        self.builder.convert(Op::Concat, 32, &[value, zeros])
    }

    fn widen_bfloat(&mut self, mut value: ValueId, ty: Ty) -> ValueId {
        if self.flushes_bfloat() {
            value = self.exactly(Op::Flush, Ty::BF16, Ty::BF16, &[value]);
        }
        let single = self.bfloat_in_single(value);
        if ty == Ty::F32 {
            return single;
        }
        let double = self.exactly(Op::FpExt, ty, Ty::F32, &[single]);
        if self.bfloat_carrier() == Ty::F32 {
            return double;
        }
        let magnitude = self
            .builder
            .with_constant(Op::And, value, Format::BF16.sign() - 1);
        let is_small = self
            .builder
            .with_constant(Op::Ult, magnitude, Format::BF16.least_normal());
        let count = self.exactly(Op::UiToFp, ty, Ty::int(16), &[magnitude]);
        let step = self.float_constant(ty, f64::from(LEAST_POWER).exp2());
        let small = self.exactly(Op::FMul, ty, ty, &[count, step]);
        let small = self.exactly(Op::Copysign, ty, ty, &[small, double]);
        self.builder.integer(Op::Select, &[is_small, small, double])
    }

    fn narrow_to_bfloat(&mut self, value: ValueId, from: Ty) -> ValueId {
        if from == Ty::F32 || self.selects(Operator::convert(Op::FpTrunc, Ty::BF16, from)) {
            return self.exactly(Op::FpTrunc, Ty::BF16, from, &[value]);
        }
        let nearest = self.exactly(Op::FpTrunc, Ty::F32, from, &[value]);
        let back = self.exactly(Op::FpExt, from, Ty::F32, &[nearest]);
        let [magnitude, rounded] = [value, back].map(|x| self.exactly(Op::FAbs, from, from, &[x]));
        let [is_inexact, went_outward] =
            [Op::One, Op::Olt].map(|test| self.exactly(test, from, from, &[magnitude, rounded]));
        let odd = self.rounded_to_odd(nearest, is_inexact, went_outward);
        let normal = self.narrow_to_bfloat(odd, Ty::F32);
        if self.bfloat_carrier() == Ty::F32 {
            return normal;
        }
        // Adding this leaves a subnormal's rounded fraction in the low bits.
        let anchor = self.float_constant(from, f64::from(LEAST_POWER + 52).exp2());
        let anchored = self.exactly(Op::FAdd, from, from, &[magnitude, anchor]);
        let small = self.builder.resize(anchored, 16, Op::ZExt);
        let small = self.exactly(Op::Copysign, Ty::BF16, Ty::BF16, &[small, normal]);
        let least_normal = self.float_constant(from, f32::MIN_POSITIVE.into());
        let is_small = self.exactly(Op::Olt, from, from, &[magnitude, least_normal]);
        self.builder.integer(Op::Select, &[is_small, small, normal])
    }

    /// Of the two floats around an inexact result, the odd one. Rounding that again is rounding once.
    fn rounded_to_odd(
        &mut self,
        nearest: ValueId,
        is_inexact: ValueId,
        went_outward: ValueId,
    ) -> ValueId {
        let step = self
            .builder
            .resize(went_outward, self.builder.width(nearest), Op::ZExt);
        let inner = self.builder.integer(Op::Sub, &[nearest, step]);
        let odd = self.builder.with_constant(Op::Or, inner, 1);
        self.builder
            .integer(Op::Select, &[is_inexact, odd, nearest])
    }

    /// Knuth's two-sum gives the error of the rounded sum.
    fn sum_to_odd(&mut self, a: ValueId, b: ValueId) -> ValueId {
        let zero = self.builder.constant(64, 0);
        let mut double =
            |op: Op, x: ValueId, y: ValueId| self.exactly(op, Ty::F64, Ty::F64, &[x, y]);
        let sum = double(Op::FAdd, a, b);
        let b_share = double(Op::FSub, sum, a);
        let a_share = double(Op::FSub, sum, b_share);
        let (a_lost, b_lost) = (double(Op::FSub, a, a_share), double(Op::FSub, b, b_share));
        let error = double(Op::FAdd, a_lost, b_lost);
        let is_inexact = double(Op::One, error, zero);
        let signs = self.builder.integer(Op::Xor, &[sum, error]);
        let went_outward = self.builder.integer(Op::Slt, &[signs, zero]);
        self.rounded_to_odd(sum, is_inexact, went_outward)
    }

    fn integer_to_bfloat(&mut self, op: Op, mut from: Ty, mut integer: ValueId) -> ValueId {
        let exact = if from.bits() <= 24 { Ty::F32 } else { Ty::F64 };
        if from.bits() > 53 {
            // The eleven bits that f64 may lack leave a trace in the next one.
            let (builder, signed) = (&mut self.builder, op == Op::SiToFp);
            let long = builder.cast(integer, from.bits(), 64, extension(signed));
            let tail = builder.with_constant(Op::And, long, 0x7ff);
            let trace = builder.with_constant(Op::Add, tail, 0x7ff);
            let traced = builder.integer(Op::Or, &[long, trace]);
            let odd = builder.with_constant(Op::And, traced, !0x7ff);
            let magnitude = if signed {
                builder.integer(Op::Abs, &[long])
            } else {
                long
            };
            let fits = builder.with_constant(Op::Ult, magnitude, 1 << 53);
            (from, integer) = (Ty::int(64), builder.integer(Op::Select, &[fits, long, odd]));
        }
        let float = self.convert(op, exact, from, integer);
        self.narrow_to_bfloat(float, exact)
    }
}
