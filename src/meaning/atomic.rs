//! The constant operands of atomic operations. `rewrites/prelude.rules` names the same numbers.

/// What an update makes of the old value and its operand. Floats have the access's width.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Exchange,
    Add,
    Sub,
    And,
    Nand,
    Or,
    Xor,
    SMax,
    SMin,
    UMax,
    UMin,
    FAdd,
    FSub,
    FMax,
    FMin,
    FMaximum,
    FMinimum,
    Increment,
    Decrement,
    SubIfEnough,
    SubSaturating,
    FMaximumNum,
    FMinimumNum,
    /// The sums of floats whose width does not tell their type.
    FAddHalves,
    FAddBfloat,
    FAddBfloats,
}

impl Kind {
    /// In the order of their numbers, each with the word of `atomicrmw`.
    pub const ALL: &[(Kind, &str)] = &[
        (Self::Exchange, "xchg"),
        (Self::Add, "add"),
        (Self::Sub, "sub"),
        (Self::And, "and"),
        (Self::Nand, "nand"),
        (Self::Or, "or"),
        (Self::Xor, "xor"),
        (Self::SMax, "max"),
        (Self::SMin, "min"),
        (Self::UMax, "umax"),
        (Self::UMin, "umin"),
        (Self::FAdd, "fadd"),
        (Self::FSub, "fsub"),
        (Self::FMax, "fmax"),
        (Self::FMin, "fmin"),
        (Self::FMaximum, "fmaximum"),
        (Self::FMinimum, "fminimum"),
        (Self::Increment, "uinc_wrap"),
        (Self::Decrement, "udec_wrap"),
        (Self::SubIfEnough, "usub_cond"),
        (Self::SubSaturating, "usub_sat"),
        (Self::FMaximumNum, "fmaximumnum"),
        (Self::FMinimumNum, "fminimumnum"),
        (Self::FAddHalves, "fadd-v2f16"),
        (Self::FAddBfloat, "fadd-bf16"),
        (Self::FAddBfloats, "fadd-v2bf16"),
    ];

    pub fn named(word: &str) -> Option<Self> {
        let found = Self::ALL.iter().find(|(_, name)| *name == word);
        found.map(|&(kind, _)| kind)
    }

    pub fn numbered(number: u64) -> Self {
        Self::ALL[number as usize].0
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    Relaxed,
    Acquire,
    Release,
    AcquireRelease,
    Sequential,
}

impl Order {
    pub fn numbered(number: u64) -> Self {
        use Order::*;
        [Relaxed, Acquire, Release, AcquireRelease, Sequential][number as usize]
    }

    pub fn acquires(self) -> bool {
        !matches!(self, Self::Relaxed | Self::Release)
    }

    pub fn releases(self) -> bool {
        !matches!(self, Self::Relaxed | Self::Acquire)
    }
}

/// The threads that an atomic synchronises with, the fewest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Scope {
    Thread,
    Wave,
    Group,
    Cluster,
    Device,
    System,
}

impl Scope {
    pub fn numbered(number: u64) -> Self {
        use Scope::*;
        [Thread, Wave, Group, Cluster, Device, System][number as usize]
    }
}
