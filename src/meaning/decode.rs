//! Which operation an IR instruction stands for. The interpreter and the compiler both ask here.

use super::{Format, Op, Ty};
use crate::ir::{
    Binary, Cast, DataLayout, FloatKind, FloatPredicate, IntPredicate, Module, Opcode, Operation,
    Type,
};

/// The type of one lane of an IR value, if operations have a meaning at it. Pointers are integers.
pub fn value_type(layout: &DataLayout, ty: &Type) -> Option<Ty> {
    match ty.scalar() {
        Type::Int(bits @ 1..=64) => Some(Ty::int(*bits)),
        Type::Ptr(space) => Some(layout.pointer_bits(*space))
            .filter(|bits| *bits <= 64)
            .map(Ty::int),
        Type::Float(FloatKind::Half) => Some(Ty::float(Format::F16)),
        Type::Float(FloatKind::BFloat) => Some(Ty::BF16),
        Type::Float(FloatKind::Float) => Some(Ty::float(Format::F32)),
        Type::Float(FloatKind::Double) => Some(Ty::float(Format::F64)),
        _ => None,
    }
}

/// The operation that an instruction applies to each lane of its leading operands.
pub fn lanewise(module: &Module, operation: &Operation) -> Option<Op> {
    match &operation.opcode {
        Opcode::Binary(binary) => Some(arithmetic(*binary)),
        Opcode::FNeg => Some(Op::FNeg),
        Opcode::Cast(cast) => conversion(*cast),
        Opcode::Call(_) => lanewise_intrinsic(operation.intrinsic(module)?),
        _ => None,
    }
}

fn arithmetic(binary: Binary) -> Op {
    match binary {
        Binary::Add => Op::Add,
        Binary::Sub => Op::Sub,
        Binary::Mul => Op::Mul,
        Binary::UDiv => Op::UDiv,
        Binary::SDiv => Op::SDiv,
        Binary::URem => Op::URem,
        Binary::SRem => Op::SRem,
        Binary::Shl => Op::Shl,
        Binary::LShr => Op::LShr,
        Binary::AShr => Op::AShr,
        Binary::And => Op::And,
        Binary::Or => Op::Or,
        Binary::Xor => Op::Xor,
        Binary::FAdd => Op::FAdd,
        Binary::FSub => Op::FSub,
        Binary::FMul => Op::FMul,
        Binary::FDiv => Op::FDiv,
        Binary::FRem => Op::FRem,
    }
}

fn conversion(cast: Cast) -> Option<Op> {
    Some(match cast {
        Cast::Trunc => Op::Trunc,
        Cast::ZExt => Op::ZExt,
        Cast::SExt => Op::SExt,
        Cast::FpTrunc => Op::FpTrunc,
        Cast::FpExt => Op::FpExt,
        Cast::FpToUi => Op::FpToUi,
        Cast::FpToSi => Op::FpToSi,
        Cast::UiToFp => Op::UiToFp,
        Cast::SiToFp => Op::SiToFp,
        _ => return None,
    })
}

/// `name` is an intrinsic's, without `llvm.` and without its type suffixes.
pub fn lanewise_intrinsic(name: &str) -> Option<Op> {
    match name {
        "sadd.sat" => Some(Op::SAddSat),
        "uadd.sat" => Some(Op::UAddSat),
        "ssub.sat" => Some(Op::SSubSat),
        "usub.sat" => Some(Op::USubSat),
        "fptosi.sat" => Some(Op::FpToSiSat),
        "fptoui.sat" => Some(Op::FpToUiSat),
        "is.fpclass" => Some(Op::IsClass),
        "trunc" => Some(Op::FTrunc),
        "rint" | "nearbyint" => Some(Op::RoundEven),
        "smin" | "smax" | "umin" | "umax" | "abs" | "ctpop" | "ctlz" | "cttz" | "bswap"
        | "bitreverse" | "fshl" | "fshr" | "fma" | "fmuladd" | "sqrt" | "fabs" | "copysign"
        | "canonicalize" | "floor" | "ceil" | "roundeven" | "round" | "minnum" | "maxnum"
        | "minimum" | "maximum" | "minimumnum" | "maximumnum" => Op::named(name),
        _ => None,
    }
}

/// The operation that a call of `llvm.vector.reduce.*` folds its lanes with.
pub fn reduction(module: &Module, operation: &Operation) -> Option<Op> {
    match operation
        .intrinsic(module)?
        .strip_prefix("vector.reduce.")?
    {
        "fmin" => Some(Op::Minnum),
        "fmax" => Some(Op::Maxnum),
        "fminimum" => Some(Op::Minimum),
        "fmaximum" => Some(Op::Maximum),
        "fminimumnum" => Some(Op::Minimumnum),
        "fmaximumnum" => Some(Op::Maximumnum),
        name @ ("add" | "mul" | "and" | "or" | "xor" | "smin" | "smax" | "umin" | "umax"
        | "fadd" | "fmul") => Op::named(name),
        _ => None,
    }
}

/// Each of LLVM's 26 predicates is one of eight tests, perhaps swapped and perhaps negated.
#[derive(Clone, Copy, Debug)]
pub struct Comparison {
    /// `None` never holds.
    pub test: Option<Op>,
    pub swapped: bool,
    pub negated: bool,
}

pub fn comparison(opcode: &Opcode) -> Option<Comparison> {
    use {FloatPredicate as F, IntPredicate as I, Opcode::*};
    let (test, swapped, negated) = match opcode {
        ICmp(p @ (I::Eq | I::Ne)) => (Some(Op::Eq), false, *p == I::Ne),
        ICmp(p @ (I::Ult | I::Uge)) => (Some(Op::Ult), false, *p == I::Uge),
        ICmp(p @ (I::Ugt | I::Ule)) => (Some(Op::Ult), true, *p == I::Ule),
        ICmp(p @ (I::Slt | I::Sge)) => (Some(Op::Slt), false, *p == I::Sge),
        ICmp(p @ (I::Sgt | I::Sle)) => (Some(Op::Slt), true, *p == I::Sle),
        FCmp(p @ (F::False | F::True)) => (None, false, *p == F::True),
        FCmp(p @ (F::Oeq | F::Une)) => (Some(Op::Oeq), false, *p == F::Une),
        FCmp(p @ (F::One | F::Ueq)) => (Some(Op::One), false, *p == F::Ueq),
        FCmp(p @ (F::Uno | F::Ord)) => (Some(Op::Uno), false, *p == F::Ord),
        FCmp(p @ (F::Olt | F::Uge)) => (Some(Op::Olt), false, *p == F::Uge),
        FCmp(p @ (F::Ogt | F::Ule)) => (Some(Op::Olt), true, *p == F::Ule),
        FCmp(p @ (F::Ole | F::Ugt)) => (Some(Op::Ole), false, *p == F::Ugt),
        FCmp(p @ (F::Oge | F::Ult)) => (Some(Op::Ole), true, *p == F::Ult),
        _ => return None,
    };
    Some(Comparison {
        test,
        swapped,
        negated,
    })
}
