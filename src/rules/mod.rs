//! The language of `rewrites/`. Text comes in, and typed [`Rule`]s and [`Expr`]s go out.
//!
//! `rewrites/README.md` has the grammar.

pub mod brief;
mod expr;
pub mod index;
mod outline;
mod rule;
mod sexp;
mod template;

pub use expr::{
    Compiler, Definition, Expr, Head, InstId, MOST_VARIABLES, Names, Variable, root_operator,
};
pub use outline::{Kinds, Outline};
pub use rule::{Guard, Phase, Relation, Rule};
pub use sexp::{Clauses, Sexp, read, read_lazily};
pub use template::{Entry, Expander};
