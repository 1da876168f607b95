//! The solver's reading of the meanings.
//!
//! A [`Formula`] is a [`Domain`](crate::meaning::Domain) whose values are terms over variables. A
//! [`Solver`] finds values for them, and [`Inclusion`] asks whether one term allows another's results.
//!
//! A goal becomes a query (`encode`), loses its idle columns (`columns`), and is then answered (`search`)
//! by a decision diagram or by z3.

mod arithmetic;
mod axioms;
mod columns;
mod conversions;
mod diagram;
mod double_rounding;
mod encode;
mod formula;
mod inclusion;
mod integers;
mod magnitudes;
pub mod order;
mod print;
mod products;
mod query;
mod search;
mod solver;
mod term;
mod witness;
mod z3;

pub use axioms::Call;
pub use formula::{Formula, Model, Value};
pub use inclusion::Inclusion;
pub use solver::{Answer, Solver};
pub use term::Term;

#[cfg(test)]
mod tests;
