//! The language of `rewrites/`. Text comes in, and typed [`Rule`]s and [`Expr`]s go out.
//!
//! `rewrites/README.md` has the grammar.

mod compiler;
mod condition;
mod expr;
mod outline;
mod rule;
mod sexp;
mod sieve;
mod spelling;
mod template;

pub use compiler::{Compiler, Definition, Names};
pub use condition::{Condition, ConditionId, Provenance};
pub use expr::{Expr, Head, InstId, MOST_VARIABLES, Variable};
pub use outline::{Kinds, Operands, Outline};
pub use rule::{Guard, Phase, Relation, Rule};
pub use sexp::{Clauses, Sexp, read};
pub use sieve::Sieve;
pub use template::{Entry, Expander};
