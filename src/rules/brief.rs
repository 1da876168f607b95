//! What the index says of a pattern, so that an entry is read only when a node's operands fit it.
//!
//! A brief is a few words: the entry's part, whether it has conditions, and a demand on each leading operand.
//! The build script includes this file.

use super::index::Known;
use super::sexp::Sexp;
use super::template::Entry;
use crate::error::Result;

/// A demand is one of these, or the name of an operation, perhaps followed by [`CONSTANT`].
pub const ANY: &str = "*";
pub const CONSTANT: &str = "#";

/// The part of a `rule` whose result is a variable or a literal. Any other entry's is its keyword.
pub const REDUCTION: &str = "reduction";
pub const UNCONDITIONAL: &str = "always";

/// `pattern` belongs to `entry`, which is the variant where an instruction goes through one.
pub fn brief(owner: &Entry, entry: &Entry, pattern: &Sexp, known: &impl Known) -> Result<String> {
    let (keyword, items) = owner.source.call()?;
    let is_rule = keyword != "inst";
    let reduces = keyword == "rule"
        && items
            .get(3)
            .is_some_and(|right| entry.resolve(right).as_list().is_none());
    let is_conditional = !owner.conditions()?.is_empty() || !entry.conditions()?.is_empty();
    let clauses = if is_rule {
        items.get(4..).unwrap_or_default()
    } else {
        &[]
    };
    Ok(format!(
        "{} {} {}",
        if reduces { REDUCTION } else { keyword },
        if is_conditional {
            "when"
        } else {
            UNCONDITIONAL
        },
        demands(entry, pattern, clauses, known).join(" ")
    ))
}

/// In `clauses`, `(if (constant ?x))` may narrow an operand.
fn demands(entry: &Entry, pattern: &Sexp, clauses: &[Sexp], known: &impl Known) -> Vec<String> {
    let Some((name, operands)) = applied(entry, pattern) else {
        return Vec::new();
    };
    if let Some(body) = known.body(&name, pattern.span) {
        // A constant argument may fold any part of the body.
        let inner = demands(entry, &body, &[], known).into_iter();
        return inner.map(|demand| demand + CONSTANT).collect();
    }
    let guards = clauses
        .iter()
        .filter_map(|clause| clause.clause("if"))
        .flatten();
    let constants =
        guards.filter_map(|guard| entry.resolve(guard.clause("constant")?.first()?).as_atom());
    let demand = |operand: &Sexp| match entry.resolve(operand).as_atom() {
        Some(atom) if constants.clone().any(|constant| constant == atom) => CONSTANT.to_owned(),
        _ if !has_variable(entry, operand) => CONSTANT.to_owned(),
        _ => operation(entry, operand, known).unwrap_or(ANY.to_owned()),
    };
    operands.iter().take(3).map(demand).collect()
}

/// The name at the head of a list, without its types, and the operands.
fn applied<'a>(entry: &'a Entry, sexp: &'a Sexp) -> Option<(String, &'a [Sexp])> {
    let (head, operands) = entry.resolve(sexp).as_list()?.split_first()?;
    let name = entry.fill_text(head.as_atom()?, head).ok()?;
    Some((name.split('.').next()?.to_owned(), operands))
}

fn operation(entry: &Entry, sexp: &Sexp, known: &impl Known) -> Option<String> {
    let mut sexp = sexp.clone();
    for _ in 0..super::index::DEEPEST_DEFINITION {
        let (name, _) = applied(entry, &sexp)?;
        match known.body(&name, sexp.span) {
            Some(body) => sexp = body,
            None => return Some(name),
        }
    }
    None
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
