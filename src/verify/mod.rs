//! Shows that rules are sound.
//!
//! Each rule at each type becomes a [`claim::Claim`] under each mode where it can fire. Every claim
//! is tried on edge and random inputs, and then proved by exhaustion or by the solver.

mod allowed;
mod atomics;
mod cases;
pub mod check;
mod claim;
mod counterexample;
mod exhaust;
mod facts;
pub mod inputs;
mod lanes;
mod modes;
mod partial;
mod prove;
mod run;
pub mod smt;
mod term;
mod trial;
mod user;

pub use allowed::allows;
pub use run::{Finding, Verdict, VerifyOptions, verify};
pub use user::{library_with, own_library, with_rivals};

#[cfg(test)]
mod extension;
#[cfg(test)]
mod mutation;
#[cfg(test)]
mod soundness;
