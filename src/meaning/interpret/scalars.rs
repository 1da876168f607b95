//! One operation on scalars, with what its flags and its function's modes add to its meaning.

use smallvec::SmallVec;

use super::Scalar;
use super::evaluator::{Evaluator, Subnormals};
use crate::ir::Flags;
use crate::meaning::{BitOp, Domain, Format, Op, Operator, Ty, class};

type Args<V> = SmallVec<[V; 3]>;

impl<D: Domain> Evaluator<'_, D> {
    pub fn operate(
        &mut self,
        operator: Operator,
        flags: Flags,
        args: &[Scalar<D::Value>],
    ) -> Scalar<D::Value> {
        let mut result = match operator.from.format().or(operator.ty.format()) {
            Some(_) => self.on_floats(operator, flags, args),
            None => self.on_integers(operator, flags, args),
        };
        for arg in args {
            result = self.poison_if(arg.poison, result);
        }
        result
    }

    fn on_integers(
        &mut self,
        operator: Operator,
        flags: Flags,
        args: &[Scalar<D::Value>],
    ) -> Scalar<D::Value> {
        let bits: Args<_> = args.iter().map(|arg| arg.bits).collect();
        let mut result = self.compute(operator, &bits);
        if matches!(operator.op, Op::UDiv | Op::SDiv | Op::URem | Op::SRem) {
            let traps = self.or(result.poison, args[1].poison);
            self.undefined.push((
                traps,
                "a division by zero or by poison, or one that overflows",
            ));
        }
        for flag in flags.iter() {
            if let Some(broken) = self.breaks(flag, operator, &bits, result.bits) {
                result = self.poison_if(broken, result);
            }
        }
        result
    }

    /// Whether the operands break the flag's promise, if the operator can carry it.
    fn breaks(
        &mut self,
        flag: Flags,
        operator: Operator,
        args: &[D::Value],
        result: D::Value,
    ) -> Option<D::Value> {
        let (a, b) = (args[0], args[args.len() - 1]);
        let signed = flag == Flags::NSW;
        let undone = match (flag, operator.op) {
            (Flags::NSW | Flags::NUW, Op::Add | Op::Sub | Op::Mul) => {
                return Some(self.overflows(operator.op, signed, a, b));
            }
            (Flags::DISJOINT, Op::Or) => {
                let common = self.and(a, b);
                return Some(self.at_least(common, 1));
            }
            (Flags::SAMESIGN, _) => {
                let signs = self.bits(BitOp::Xor, a, b);
                return Some(self.top_bit(signs));
            }
            (Flags::NNEG, _) => return Some(self.top_bit(a)),
            (Flags::NSW, Op::Shl) => self.bits(BitOp::AShr, result, b),
            (Flags::NUW, Op::Shl) => self.bits(BitOp::LShr, result, b),
            (Flags::NSW | Flags::NUW, Op::Trunc) => {
                self.extend(result, operator.from.bits(), signed)
            }
            (Flags::EXACT, Op::LShr | Op::AShr) => self.bits(BitOp::Shl, result, b),
            (Flags::EXACT, Op::UDiv | Op::SDiv) => self.bits(BitOp::Mul, result, b),
            _ => return None,
        };
        Some(self.differs(undone, a))
    }

    /// Whether an `add`, a `sub` or a `mul` wraps.
    pub fn overflows(&mut self, op: Op, signed: bool, a: D::Value, b: D::Value) -> D::Value {
        let (op, width) = match op {
            Op::Add => (BitOp::Add, self.width(a) + 1),
            Op::Sub => (BitOp::Sub, self.width(a) + 1),
            _ => (BitOp::Mul, self.width(a) * 2),
        };
        let wrapped = self.bits(op, a, b);
        let [a, b, wrapped] = [a, b, wrapped].map(|value| self.extend(value, width, signed));
        let exact = self.bits(op, a, b);
        self.differs(exact, wrapped)
    }

    fn on_floats(
        &mut self,
        operator: Operator,
        flags: Flags,
        args: &[Scalar<D::Value>],
    ) -> Scalar<D::Value> {
        let Operator { op, ty, from } = operator;
        let mut bits = Args::new();
        let mut broken = self.constant(1, 0);
        for (arg, ty) in args.iter().zip(operator.operands()) {
            let seen = self.under_flags(ty, flags, *arg);
            broken = self.or(broken, seen.poison);
            bits.push(seen.bits);
        }
        if flags.contains(Flags::NNEG) {
            let negative = self.top_bit(bits[0]);
            broken = self.or(broken, negative);
        }
        if flags.intersects(Flags::REASSOC | Flags::ARCP | Flags::AFN) && !op.is_test() {
            self.has_other_results = self.constant(1, 1);
        }

        let mut result = self.rounded(operator, &bits);
        match op {
            Op::FNeg => result.factors = args[0].factors.map(|[a, b]| [self.negate(ty, a), b]),
            _ if !flags.contains(Flags::CONTRACT) => {}
            Op::FMul => result.factors = Some([bits[0], bits[1]]),
            Op::FAdd | Op::FSub => {
                for side in 0..2 {
                    let Some([a, b]) = args[side].factors else {
                        continue;
                    };
                    let mut operands = [a, b, bits[1 - side]];
                    if op == Op::FSub {
                        let subtracted = if side == 0 { 2 } else { 0 };
                        operands[subtracted] = self.negate(ty, operands[subtracted]);
                    }
                    let fused = self.rounded(Operator::new(Op::Fma, from), &operands);
                    result.bits = self.either(result.bits, fused.bits);
                }
            }
            _ => {}
        }
        let result = self.poison_if(broken, result);
        if op.is_test() {
            result
        } else {
            self.under_flags(ty, flags, result)
        }
    }

    /// The meaning under the function's modes: operands must be flushed, and results may be.
    fn rounded(&mut self, operator: Operator, args: &[D::Value]) -> Scalar<D::Value> {
        let Operator { op, ty, from } = operator;
        if op.is_float_move() {
            return self.compute(operator, args);
        }
        if op == Op::FMulAdd {
            let fused = self.rounded(Operator::new(Op::Fma, ty), args);
            let product = self.rounded(Operator::new(Op::FMul, ty), &args[..2]);
            let unfused = self.rounded(Operator::new(Op::FAdd, ty), &[product.bits, args[2]]);
            let bits = self.either(fused.bits, unfused.bits);
            return self.defined(bits);
        }
        let mut args = Args::from_slice(args);
        if let Some(format) = from.format() {
            let [_, operands] = self.environment.subnormals(format);
            args.iter_mut()
                .for_each(|arg| *arg = self.flush(format, operands, *arg));
        }
        let mut result = self.compute(operator, &args);
        if let Some(format) = ty.format().filter(|_| !op.is_test()) {
            let [results, _] = self.environment.subnormals(format);
            if results != Subnormals::Kept {
                let flushed = self.flush(format, results, result.bits);
                result.bits = self.either(flushed, result.bits);
            }
        }
        result
    }

    fn flush(&mut self, format: Format, subnormals: Subnormals, value: D::Value) -> D::Value {
        let kept_bits = match subnormals {
            Subnormals::Kept => return value,
            Subnormals::SignedZero => format.sign(),
            Subnormals::PositiveZero => 0,
        };
        let subnormal = self.is_class(Ty::float(format), value, class::SUBNORMAL);
        let zero = self.with(BitOp::And, value, kept_bits);
        self.select(subnormal, zero, value)
    }

    /// An operand or a result, as `nnan`, `ninf` and `nsz` leave it.
    pub fn under_flags(
        &mut self,
        ty: Ty,
        flags: Flags,
        mut value: Scalar<D::Value>,
    ) -> Scalar<D::Value> {
        if ty.format().is_none() {
            return value;
        }
        for (flag, classes) in [(Flags::NNAN, class::NAN), (Flags::NINF, class::INFINITY)] {
            if flags.contains(flag) {
                let broken = self.is_class(ty, value.bits, classes);
                value = self.poison_if(broken, value);
            }
        }
        if flags.contains(Flags::NSZ) {
            let (zero, negated) = (
                self.is_class(ty, value.bits, class::ZERO),
                self.negate(ty, value.bits),
            );
            let other = self.select(zero, negated, value.bits);
            value.bits = self.either(value.bits, other);
        }
        value
    }

    pub fn is_class(&mut self, ty: Ty, value: D::Value, classes: u16) -> D::Value {
        let classes = self.constant(32, classes.into());
        self.compute(Operator::new(Op::IsClass, ty), &[value, classes])
            .bits
    }

    fn negate(&mut self, ty: Ty, value: D::Value) -> D::Value {
        self.compute(Operator::new(Op::FNeg, ty), &[value]).bits
    }
}
