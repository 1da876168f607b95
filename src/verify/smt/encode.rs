//! Turns a goal into a query, with more or less of its arithmetic spelled out.

use super::axioms::{self, Call};
use super::conversions::{circuit, has_circuit, is_conversion};
use super::formula::{Formula, Kind, Substitution, Value};
use super::order::in_order;
use super::products::{self, Product};
use super::query::{Query, Renaming};
use super::term::Term;
use crate::meaning::{BitOp, Domain, FloatOp};

/// Beyond this many float operations, the axioms about their order are too many to help.
const MOST_ORDERED: usize = 6;

/// Which operations get their circuits. The rest are variables, of which only axioms are known.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Detail {
    Logic,
    /// No circuits yet, but rounding is known to keep the order.
    Order,
    Conversions,
    Arithmetic,
}

/// The least detail that spells the term out. SMT-LIB has no remainder like C's.
fn detail_of(formula: &Formula, value: Value) -> Option<Detail> {
    let node = &formula.nodes[value];
    Some(match node.kind {
        Kind::Float(FloatOp::Rem, _) => return None,
        Kind::Float(op, _) if is_conversion(op) => Detail::Conversions,
        Kind::Float(..) => Detail::Arithmetic,
        Kind::Bits(BitOp::Mul | BitOp::UDiv) if formula.as_constant(node.args[1]).is_none() => {
            Detail::Arithmetic
        }
        _ => Detail::Logic,
    })
}

/// The details that make a difference to the goal, the cheapest first.
pub fn details(formula: &Formula, goal: Value) -> Vec<Detail> {
    let parts = formula.parts(goal, &Substitution::default());
    let mut details: Vec<Detail> = parts
        .iter()
        .filter_map(|&it| detail_of(formula, it))
        .collect();
    details.push(Detail::Logic);
    let calls = formula.calls(goal);
    let has_twin = |call: &Call<Value>| {
        let mut others = calls.iter().filter(|other| other.result != call.result);
        others.any(|other| (other.op, other.format) == (call.op, call.format))
    };
    if calls.len() <= MOST_ORDERED && calls.iter().any(has_twin) {
        details.push(Detail::Order);
    }
    details.sort_unstable();
    details.dedup();
    details
}

/// The goal and the axioms. Beside circuits, they spare the solver from matching two copies of one.
fn with_axioms(formula: &mut Formula, goal: Value) -> Value {
    let (calls, mut products) = (formula.calls(goal), Vec::new());
    for result in formula.parts(goal, &Substitution::default()) {
        let node = &formula.nodes[result];
        match node.kind {
            Kind::Bits(op) if detail_of(formula, result) != Some(Detail::Logic) => {
                let args = [node.args[0], node.args[1]];
                products.push(Product { op, args, result });
            }
            _ => {}
        }
    }
    let known = [
        axioms::axioms(formula, &calls),
        products::axioms(formula, &products),
    ];
    known
        .into_iter()
        .fold(goal, |goal, axioms| formula.and(goal, axioms))
}

fn with_order(formula: &mut Formula, goal: Value) -> Value {
    Term::within(formula, |shared| {
        let mut all = Term::new(shared, goal);
        let calls = all.calls();
        for first in &calls {
            let others = calls
                .iter()
                .filter(|it| it.result.value != first.result.value);
            let axioms = others.filter_map(|second| in_order(first, second));
            all = axioms.fold(all, |all, axiom| all & axiom);
        }
        all.value
    })
}

/// A query that has a model if the goal has one.
pub fn pose(formula: &mut Formula, goal: Value, detail: Detail) -> (Query, Renaming) {
    let mut goal = with_axioms(formula, goal);
    if detail == Detail::Order {
        goal = with_order(formula, goal);
    }
    spell_out(formula, goal, detail)
}

/// The goal alone, with no axioms.
pub fn spell_out(formula: &mut Formula, goal: Value, detail: Detail) -> (Query, Renaming) {
    let mut circuits = Substitution::default();
    for value in formula.parts(goal, &circuits) {
        let node = &formula.nodes[value];
        if let Kind::Float(op, format) = node.kind
            && has_circuit(op)
            && detail_of(formula, value) <= Some(detail)
        {
            let args = node.args.clone();
            circuits.insert(value, circuit(formula, op, format, &args));
        }
    }
    let goal = formula.substitute(goal, &circuits);
    let is_exact = |value| detail_of(formula, value).is_some_and(|needed| needed <= detail);
    Query::new(formula, goal, is_exact)
}
