//! What a pattern asks of its root's operands, read without compiling it.
//!
//! Most patterns fail at that first step, so most are never compiled and never searched for.

use std::ops::BitOr;

use super::{Entry, Names, Sexp};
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
    /// `clauses` are those of the entry, where `(if (constant ?x))` may narrow an operand.
    pub fn new(entry: &Entry, pattern: &Sexp, clauses: &[Sexp], names: &dyn Names) -> Self {
        let mut outline = Self([Kinds::ANY; 3]);
        let Some((name, operands)) = applied(entry, pattern) else {
            return outline;
        };
        if let Some(definition) = names.definition(&name, pattern.span) {
            // A constant argument may fold any part of the body.
            return Self(
                Self::new(entry, &definition.body, &[], names)
                    .0
                    .map(|kinds| kinds | Kinds::CONSTANT),
            );
        }
        let guards = clauses
            .iter()
            .filter_map(|clause| clause.clause("if"))
            .flatten();
        let constants =
            guards.filter_map(|guard| entry.resolve(guard.clause("constant")?.first()?).as_atom());
        for (kinds, operand) in outline.0.iter_mut().zip(operands) {
            *kinds = match entry.resolve(operand).as_atom() {
                Some(atom) if constants.clone().any(|constant| constant == atom) => Kinds::CONSTANT,
                _ if !has_variable(entry, operand) => Kinds::CONSTANT,
                _ => root(entry, operand, names).map_or(Kinds::ANY, Kinds::of),
            };
        }
        outline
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

/// The name at the head of a list, without its types, and the operands.
fn applied<'a>(entry: &'a Entry, sexp: &'a Sexp) -> Option<(String, &'a [Sexp])> {
    let (head, operands) = entry.resolve(sexp).as_list()?.split_first()?;
    let name = entry.fill_text(head.as_atom()?, head).ok()?;
    Some((name.split('.').next()?.to_owned(), operands))
}

fn root(entry: &Entry, sexp: &Sexp, names: &dyn Names) -> Option<Op> {
    let (name, _) = applied(entry, sexp)?;
    match names.definition(&name, sexp.span) {
        Some(definition) => root(entry, &definition.body, names),
        None if name == "low" => Some(Op::Trunc),
        None => Op::named(&name),
    }
}

/// A pattern without one folds to a constant.
fn has_variable(entry: &Entry, sexp: &Sexp) -> bool {
    let sexp = entry.resolve(sexp);
    match sexp.as_list() {
        Some(items) => items.iter().skip(1).any(|item| has_variable(entry, item)),
        None => sexp
            .as_atom()
            .is_some_and(|atom| atom.starts_with(['?', '_', '$'])),
    }
}
