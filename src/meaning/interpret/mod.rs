//! Runs a function of a verified module, with each operation read from [`super::apply`].
//!
//! A value is a flat list of [`Scalar`]s, each with its own poison. What an operation computes is
//! written over any [`Domain`]. Branches and addresses need one that can [`Settle`] a value.
//!
//! `undef` counts as poison, and a pointer is only its address.

mod alias_types;
mod atomics;
mod calls;
mod evaluator;
mod execute;
mod intrinsics;
mod memory;
pub mod notation;
mod scalars;
mod shape;
mod values;
mod variadic;
mod wide;

use super::{Concrete, Domain, Word};
use crate::error::Fault;

pub use atomics::plain_update;
pub use execute::{Call, Interpreter};
pub use memory::{Outside, STACK};

/// A lane of a vector, a member of an aggregate, or a whole scalar.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Scalar<V> {
    pub bits: V,
    /// One bit. Where it is set, any bits are right.
    pub poison: V,
    /// The operands of a product that `contract` lets a sum take unrounded.
    factors: Option<[V; 2]>,
}

impl<V> Scalar<V> {
    pub fn new(bits: V, poison: V) -> Self {
        Self {
            bits,
            poison,
            factors: None,
        }
    }
}

/// Why a run gave no result.
#[derive(Debug)]
pub enum Stop {
    /// The behaviour is undefined, so any outcome is right.
    Undefined(Fault),
    /// The interpreter cannot go on.
    Refused(Fault),
}

impl From<Fault> for Stop {
    fn from(fault: Fault) -> Self {
        Self::Refused(fault)
    }
}

/// A domain whose values can steer a run.
pub trait Settle: Domain {
    /// Bits that the value may have. If there are several, this is one of the domain's choices.
    fn settle(&mut self, value: Self::Value) -> u64;
}

impl Settle for Concrete {
    fn settle(&mut self, value: Word) -> u64 {
        value.bits()
    }
}

#[cfg(test)]
mod tests;
