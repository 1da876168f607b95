//! The operations that rules and instructions are written in, and their signatures.

use std::fmt;

use serde::{Deserialize, Serialize};
use smallvec::{SmallVec, smallvec};

use super::{Format, Lane, Ty};

/// What an operation takes and gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// This many integers of one type, lane by lane.
    Int(u8),
    /// This many floats of one type, lane by lane.
    Float(u8),
    /// This many operands of one width, whose lanes do not matter.
    Bits(u8),
    Select,
    IntTest,
    FloatTest,
    ClassTest,
    Narrow,
    Widen,
    /// One half of a value twice as wide.
    Half,
    Concat,
    FloatToFloat,
    /// A float and a random seed.
    Stochastic,
    FloatToInt,
    IntToFloat,
    /// An address space, a volatile bit and an address.
    Load,
    /// What a load takes, and then the value.
    Store,
    /// The address space to leave, the one to enter, and an address.
    CastAddress,
    /// An address space, an ordering, a scope and an address.
    AtomicLoad,
    /// What an atomic load takes, and then the value.
    AtomicStore,
    /// What an atomic load takes, the kind of update, and its operand.
    AtomicUpdate,
    /// What an atomic load takes, the expected value and the new one.
    CompareSwap,
    /// An ordering and a scope.
    Fence,
    /// A test. The result has one bit for each lane of the wave.
    Ballot,
    /// One operand, which each lane of the wave has.
    Wave,
    /// A value, and the number of the lane to read it from.
    ReadLane,
}

macro_rules! operations {
    ($($variant:ident $name:literal $shape:expr;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
        pub enum Op {
            $($variant,)*
        }

        impl Op {
            pub const ALL: &[Op] = &[$(Op::$variant,)*];

            pub fn name(self) -> &'static str {
                match self {
                    $(Op::$variant => $name,)*
                }
            }

            pub fn named(name: &str) -> Option<Op> {
                match name {
                    $($name => Some(Op::$variant),)*
                    _ => None,
                }
            }

            pub fn shape(self) -> Shape {
                use Shape::*;
                match self {
                    $(Op::$variant => $shape,)*
                }
            }
        }
    };
}

operations! {
    Add "add" Int(2);
    Sub "sub" Int(2);
    Mul "mul" Int(2);
    UMulHigh "umulh" Int(2);
    SMulHigh "smulh" Int(2);
    UDiv "udiv" Int(2);
    SDiv "sdiv" Int(2);
    URem "urem" Int(2);
    SRem "srem" Int(2);
    Shl "shl" Int(2);
    LShr "lshr" Int(2);
    AShr "ashr" Int(2);
    SMin "smin" Int(2);
    SMax "smax" Int(2);
    UMin "umin" Int(2);
    UMax "umax" Int(2);
    SAddSat "sadd-sat" Int(2);
    UAddSat "uadd-sat" Int(2);
    SSubSat "ssub-sat" Int(2);
    USubSat "usub-sat" Int(2);
    Abs "abs" Int(1);
    Ctpop "ctpop" Int(1);
    Ctlz "ctlz" Int(1);
    Cttz "cttz" Int(1);
    Bswap "bswap" Int(1);
    Bitreverse "bitreverse" Int(1);
    Fshl "fshl" Int(3);
    Fshr "fshr" Int(3);
    EqMask "eq-mask" Int(2);
    SltMask "slt-mask" Int(2);
    UltMask "ult-mask" Int(2);

    And "and" Bits(2);
    Or "or" Bits(2);
    Xor "xor" Bits(2);
    Not "not" Bits(1);
    Freeze "freeze" Bits(1);
    Either "either" Bits(2);
    Select "select" Select;

    Eq "eq" IntTest;
    Slt "slt" IntTest;
    Ult "ult" IntTest;
    Oeq "oeq" FloatTest;
    One "one" FloatTest;
    Olt "olt" FloatTest;
    Ole "ole" FloatTest;
    Uno "uno" FloatTest;
    AtMost "at-most" FloatTest;
    IsClass "is-class" ClassTest;

    Trunc "trunc" Narrow;
    ZExt "zext" Widen;
    SExt "sext" Widen;
    AnyExt "anyext" Widen;
    High "high" Half;
    Concat "concat" Concat;

    FAdd "fadd" Float(2);
    FSub "fsub" Float(2);
    FMul "fmul" Float(2);
    FDiv "fdiv" Float(2);
    FRem "frem" Float(2);
    Fma "fma" Float(3);
    FMulAdd "fmuladd" Float(3);
    Sqrt "sqrt" Float(1);
    FNeg "fneg" Float(1);
    FAbs "fabs" Float(1);
    Copysign "copysign" Float(2);
    Canonicalize "canonicalize" Float(1);
    Flush "flush" Float(1);
    AssumeNumber "assume-number" Float(1);
    Floor "floor" Float(1);
    Ceil "ceil" Float(1);
    FTrunc "ftrunc" Float(1);
    RoundEven "roundeven" Float(1);
    Round "round" Float(1);
    Minnum "minnum" Float(2);
    Maxnum "maxnum" Float(2);
    Minimum "minimum" Float(2);
    Maximum "maximum" Float(2);
    Minimumnum "minimumnum" Float(2);
    Maximumnum "maximumnum" Float(2);
    MinnumIeee "minnum-ieee" Float(2);
    MaxnumIeee "maxnum-ieee" Float(2);
    FMin "fmin" Float(2);
    FMax "fmax" Float(2);

    FpExt "fpext" FloatToFloat;
    FpTrunc "fptrunc" FloatToFloat;
    FpTruncStochastic "fptrunc-stochastic" Stochastic;
    FpToSi "fptosi" FloatToInt;
    FpToUi "fptoui" FloatToInt;
    FpToSiSat "fptosi-sat" FloatToInt;
    FpToUiSat "fptoui-sat" FloatToInt;
    SiToFp "sitofp" IntToFloat;
    UiToFp "uitofp" IntToFloat;

    Load "load" Load;
    LoadU8 "load-u8" Load;
    LoadS8 "load-s8" Load;
    LoadU16 "load-u16" Load;
    LoadS16 "load-s16" Load;
    Store "store" Store;
    CastAddress "cast-address" CastAddress;

    AtomicLoad "atomic-load" AtomicLoad;
    AtomicStore "atomic-store" AtomicStore;
    Atomic "atomic" AtomicUpdate;
    AtomicVoid "atomic-void" AtomicUpdate;
    CompareSwap "compare-swap" CompareSwap;
    Fence "fence" Fence;

    Ballot "ballot" Ballot;
    ReadFirst "read-first" Wave;
    ReadLane "read-lane" ReadLane;
    LaneId "lane-id" Wave;
    Barrier "barrier" Wave;
}

impl Op {
    /// Whether the first two operands may trade places.
    pub fn commutes(self) -> bool {
        use Op::*;
        self.is_float_extremum()
            || matches!(
                self,
                Add | Mul | UMulHigh | SMulHigh | SMin | SMax | UMin | UMax
            )
            || matches!(
                self,
                SAddSat | UAddSat | And | Or | Xor | Either | Eq | EqMask | Oeq | One | Uno
            )
            || matches!(self, FAdd | FMul | Fma | FMulAdd)
    }

    pub fn is_float_extremum(self) -> bool {
        (Op::Minnum..=Op::FMax).contains(&self)
    }

    pub fn is_float_min(self) -> bool {
        matches!(
            self,
            Op::Minnum | Op::Minimum | Op::Minimumnum | Op::MinnumIeee | Op::FMin
        )
    }

    /// The operations on floats that keep every bit of a NaN, and that no mode touches.
    pub fn is_float_move(self) -> bool {
        matches!(
            self,
            Op::FNeg
                | Op::FAbs
                | Op::Copysign
                | Op::Flush
                | Op::AssumeNumber
                | Op::IsClass
                | Op::AtMost
        )
    }

    pub fn is_test(self) -> bool {
        matches!(
            self.shape(),
            Shape::IntTest | Shape::FloatTest | Shape::ClassTest
        )
    }

    pub fn touches_memory(self) -> bool {
        matches!(self.shape(), Shape::Load | Shape::Store)
            || (Op::AtomicLoad..=Op::Fence).contains(&self)
    }

    /// Whether the operation keeps its place in the skeleton: it concerns memory or other lanes.
    pub fn is_effect(self) -> bool {
        self.touches_memory()
            || matches!(self.shape(), Shape::Ballot | Shape::Wave | Shape::ReadLane)
    }

    /// Whether the result follows from the operands' bits alone.
    pub fn is_computable(self) -> bool {
        !self.is_effect() && self != Op::CastAddress
    }

    /// Whether the operation is written with two types: the result's, then the source's.
    pub fn converts(self) -> bool {
        use Shape::*;
        !matches!(
            self.shape(),
            Int(_)
                | Float(_)
                | Bits(_)
                | Select
                | IntTest
                | FloatTest
                | ClassTest
                | Half
                | Concat
                | Fence
                | Wave
                | ReadLane
        )
    }
}

/// An operation at a type. `from` is the type of a conversion's source or of an address, else `ty`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Operator {
    pub op: Op,
    pub ty: Ty,
    pub from: Ty,
}

impl Operator {
    pub fn new(op: Op, ty: Ty) -> Self {
        match op.shape() {
            Shape::Half => Self::convert(op, ty, Ty::int(ty.bits() * 2)),
            Shape::Concat => Self::convert(op, ty, Ty::int(ty.bits() / 2)),
            _ => Self::convert(op, ty, ty),
        }
    }

    /// Forgets what the operation does not read, so that `select.f32` is `select.i32`.
    pub fn convert(op: Op, ty: Ty, from: Ty) -> Self {
        use Shape::*;
        let lanes = |ty: Ty| Ty {
            lane: Lane::Int(ty.lane.bits() as u8),
            ..ty
        };
        let whole = |ty: Ty| Ty::int(ty.bits());
        let (ty, from) = match op.shape() {
            Int(_) | IntTest => (lanes(ty), lanes(from)),
            Float(_) | FloatTest | ClassTest | FloatToFloat | Stochastic => (ty, from),
            FloatToInt => (lanes(ty), from),
            IntToFloat => (ty, lanes(from)),
            // The lanes of a wide access are the parts of its register.
            Load | Store if ty.bits() > 64 => (lanes(ty), whole(from)),
            _ => (whole(ty), whole(from)),
        };
        Self { op, ty, from }
    }

    /// Whether the types are ones that the operation has a meaning at.
    pub fn is_well_typed(self) -> bool {
        let Self { op, ty, from } = self;
        let computes = |ty: Ty| ty.format().is_some_and(|format| format.bits() > 8);
        let scalars = ty.lanes == 1 && from.lanes == 1;
        match op.shape() {
            Shape::Float(_) | Shape::FloatTest | Shape::ClassTest => computes(ty),
            Shape::Narrow => ty.bits() < from.bits(),
            Shape::Widen => ty.bits() > from.bits(),
            Shape::Half => from.bits() <= 64,
            Shape::Concat => ty.bits() % 2 == 0,
            Shape::FloatToFloat | Shape::Stochastic => {
                let (narrow, wide) = if op == Op::FpExt {
                    (from, ty)
                } else {
                    (ty, from)
                };
                scalars
                    && narrow.format().is_some()
                    && computes(wide)
                    && narrow.bits() < wide.bits()
                    // The 8-bit formats are reached through f32, which would round an f64 twice.
                    && (ty.bits(), from.bits()) != (8, 64)
            }
            Shape::FloatToInt => scalars && computes(from),
            Shape::IntToFloat => scalars && computes(ty),
            _ => op != Op::Bswap || ty.lane.bits() % 16 == 0,
        }
    }

    /// The width of the result. A store has none.
    pub fn width(self) -> u32 {
        match self.op {
            Op::Store | Op::AtomicStore | Op::AtomicVoid | Op::Fence | Op::Barrier => 0,
            op if op.is_test() => 1,
            _ => self.ty.bits(),
        }
    }

    pub fn involves(self, format: Format) -> bool {
        [self.ty, self.from].map(Ty::format).contains(&Some(format))
    }

    pub fn operands(self) -> SmallVec<[Ty; 4]> {
        operand_types(self.op, self.ty, self.from)
    }

    /// Whether the freedom in the meaning is hardware behaviour that no document settles.
    /// The compiler may not pick a result for such an operator.
    pub fn is_open(self) -> bool {
        let narrows_to_fp8 = self.op == Op::FpTrunc && self.ty.bits() == 8;
        narrows_to_fp8 || matches!(self.op, Op::FpTruncStochastic | Op::Either)
    }
}

/// The types of the operands of `op`, when it is written with these types.
pub fn operand_types(op: Op, ty: Ty, from: Ty) -> SmallVec<[Ty; 4]> {
    match op.shape() {
        Shape::Int(count) | Shape::Float(count) | Shape::Bits(count) => smallvec![ty; count.into()],
        Shape::Select => smallvec![Ty::BOOL, ty, ty],
        Shape::IntTest | Shape::FloatTest => smallvec![ty, ty],
        Shape::ClassTest => smallvec![ty, Ty::I32],
        Shape::Concat => smallvec![from, from],
        Shape::Stochastic => smallvec![from, Ty::I32],
        Shape::Load => smallvec![Ty::I32, Ty::BOOL, from],
        Shape::Store => smallvec![Ty::I32, Ty::BOOL, from, ty],
        Shape::CastAddress => smallvec![Ty::I32, Ty::I32, from],
        Shape::AtomicLoad => smallvec![Ty::I32, Ty::I32, Ty::I32, from],
        Shape::AtomicStore => smallvec![Ty::I32, Ty::I32, Ty::I32, from, ty],
        Shape::AtomicUpdate => smallvec![Ty::I32, Ty::I32, Ty::I32, from, Ty::I32, ty],
        Shape::CompareSwap => smallvec![Ty::I32, Ty::I32, Ty::I32, from, ty, ty],
        Shape::Fence => smallvec![Ty::I32, Ty::I32],
        Shape::ReadLane => smallvec![ty, Ty::I32],
        _ => smallvec![from],
    }
}

impl fmt::Display for Operator {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}.{}", self.op.name(), self.ty)?;
        if self.op.converts() {
            write!(out, ".{}", self.from)?;
        }
        Ok(())
    }
}
