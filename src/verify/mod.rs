//! Shows that rules are sound.
//!
//! Each rule at each type becomes a [`claim::Claim`] under each mode where it can fire. Every claim
//! is tried on edge and random inputs.

mod claim;
mod counterexample;
mod facts;
pub mod inputs;
mod modes;
mod partial;
pub mod smt;
mod term;
mod trial;

#[cfg(test)]
mod soundness;
