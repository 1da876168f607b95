//! What a pattern asks of its root's operands.
//!
//! Most patterns fail at that first step, so most are never read and never searched for.

use std::ops::BitOr;

use serde::{Deserialize, Serialize};

use super::{Expr, Guard, Head};
use crate::meaning::{Op, set_bits};

pub const KIND_COUNT: usize = u128::BITS as usize;

/// A set of operations, with one more member for constants and one for all other leaves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Kinds(u128);

impl Kinds {
    pub const CONSTANT: Self = Self(1 << 127);
    pub const OTHER: Self = Self(1 << 126);
    pub const NONE: Self = Self(0);
    pub const ANY: Self = Self(u128::MAX);

    pub fn of(op: Op) -> Self {
        Self(1 << op as u32)
    }

    pub fn meets(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    pub(super) fn members(self) -> impl Iterator<Item = usize> {
        set_bits(self.0)
    }
}

impl BitOr for Kinds {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// What the classes of a node's leading operands hold.
pub struct Operands {
    pub kinds: [Kinds; 3],
    pub commute: bool,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Outline {
    /// For each leading operand, the one of [`Kinds::members`] that its class must hold, if any.
    pub(super) demands: [Option<u8>; 3],
}

impl Outline {
    pub fn of(pattern: &Expr, guards: &[Guard]) -> Self {
        let is_constant = |variable: usize| {
            let mut guards = guards.iter();
            guards.any(|guard| matches!(guard, Guard::Constant(own) if *own == variable))
        };
        let demand = |index: usize| {
            let Expr::Apply(_, operands) = pattern else {
                return None;
            };
            let kind = match *operands.get(index)? {
                Expr::Apply(Head::Op(operator), _) => Kinds::of(operator.op),
                Expr::Const { .. } => Kinds::CONSTANT,
                Expr::Var(variable) if is_constant(variable) => Kinds::CONSTANT,
                _ => return None,
            };
            kind.members().next().map(|member| member as u8)
        };
        Self {
            demands: std::array::from_fn(demand),
        }
    }
}
