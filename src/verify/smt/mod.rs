//! The solver's reading of the meanings.
//!
//! A [`Formula`] is a [`Domain`](crate::meaning::Domain) whose values are terms over variables. A
//! [`Solver`] finds values for them, and [`Inclusion`] asks whether one term allows another's results.

mod axioms;
mod conversions;
mod encode;
mod formula;
mod inclusion;
mod print;
mod products;
mod solver;
mod witness;

pub use axioms::Call;
pub use formula::{Formula, Model, Value};
pub use inclusion::Inclusion;
pub use solver::{Answer, Solver};

#[cfg(test)]
mod tests;
