//! What a pattern asks of its root's operands, read without compiling it.
//!
//! Most patterns fail at that first step, so most are never compiled and never searched for.

use std::ops::BitOr;

use super::brief;
use crate::meaning::Op;

/// A set of operations, with one more member for constants and one for all other leaves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Kinds(u128);

impl Kinds {
    pub const CONSTANT: Self = Self(1 << 127);
    pub const OTHER: Self = Self(1 << 126);
    const ANY: Self = Self(u128::MAX);

    pub fn of(op: Op) -> Self {
        Self(1 << op as u32)
    }

    pub fn meets(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

impl BitOr for Kinds {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// For each leading operand, the kinds of which its class must hold one.
#[derive(Clone, Copy, Debug)]
pub struct Outline([Kinds; 3]);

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
        Self(std::array::from_fn(|_| {
            demands.next().map_or(Kinds::ANY, kinds)
        }))
    }

    /// Whether operands that hold these kinds might match.
    pub fn admits(&self, operands: &[Kinds; 3], commutes: bool) -> bool {
        let [first, second, third] = self.0;
        let in_order = |a: Kinds, b: Kinds| first.meets(a) && second.meets(b);
        third.meets(operands[2])
            && (in_order(operands[0], operands[1])
                || commutes && in_order(operands[1], operands[0]))
    }
}
