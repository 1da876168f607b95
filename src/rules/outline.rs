//! What a pattern asks of its root's operands, read without compiling it.
//!
//! Most patterns fail at that first step, so most are never compiled and never searched for.

use std::ops::BitOr;

use super::brief;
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

#[derive(Clone, Copy, Debug)]
pub struct Outline {
    /// For each leading operand, the kinds of which its class must hold one.
    pub(super) demands: [Kinds; 3],
}

impl Outline {
    /// From the demands of a brief.
    pub fn new<'a>(mut demands: impl Iterator<Item = &'a str>) -> Self {
        let kinds = |demand: &str| {
            let name = demand.trim_end_matches(brief::CONSTANT);
            let named = match name {
                "" => Kinds::CONSTANT,
                "low" => Kinds::of(Op::Trunc),
                _ => Op::named(name).map_or(Kinds::ANY, Kinds::of),
            };
            if name == demand {
                named
            } else {
                named | Kinds::CONSTANT
            }
        };
        Self {
            demands: std::array::from_fn(|_| demands.next().map_or(Kinds::ANY, kinds)),
        }
    }

    pub fn takes_any(&self) -> bool {
        self.demands == [Kinds::ANY; 3]
    }
}
