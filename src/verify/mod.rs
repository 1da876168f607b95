//! Shows that rules are sound.
//!
//! Each rule at each type becomes a [`claim::Claim`] under each mode where it can fire. Every claim
//! is tried on edge and random inputs.

mod allowed;
mod claim;
mod counterexample;
mod facts;
pub mod inputs;
mod modes;
mod partial;
pub mod smt;
mod term;
mod trial;

pub use allowed::allows;

#[cfg(test)]
mod soundness;
