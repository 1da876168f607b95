//! Turns a goal into a script, with more or less of its arithmetic spelled out.

use super::axioms;
use super::conversions::{circuit, has_circuit};
use super::formula::{Formula, Kind, Substitution, Value};
use super::print::definitions;
use super::products::{self, Product};
use crate::meaning::{BitOp, Domain, FloatOp};

/// Which operations get their circuits. The rest are variables, of which only axioms are known.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Detail {
    Logic,
    Conversions,
    Arithmetic,
}

/// The least detail that spells the term out. SMT-LIB has no remainder like C's.
fn detail_of(formula: &Formula, value: Value) -> Option<Detail> {
    let node = &formula.nodes[value];
    Some(match node.kind {
        Kind::Float(FloatOp::Rem, _) => return None,
        Kind::Float(op, _) if has_circuit(op) => Detail::Conversions,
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
    details.sort_unstable();
    details.dedup();
    details
}

/// The goal and the axioms. Beside circuits, they spare the solver from matching two copies of one.
pub fn with_axioms(formula: &mut Formula, goal: Value) -> Value {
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

pub struct Script {
    /// Declares the terms and asserts the goal.
    pub commands: String,
    pub tactic: &'static str,
    pub variables: Vec<Value>,
}

pub fn script(formula: &mut Formula, goal: Value, detail: Detail) -> Script {
    let mut circuits = Substitution::default();
    for value in formula.parts(goal, &circuits) {
        let node = &formula.nodes[value];
        if let Kind::Float(op, format) = node.kind
            && has_circuit(op)
            && detail >= Detail::Conversions
        {
            let operand = node.args[0];
            circuits.insert(value, circuit(formula, op, format, operand));
        }
    }
    let goal = formula.substitute(goal, &circuits);
    let parts = formula.parts(goal, &Substitution::default());
    let is_exact = |value| detail_of(formula, value).is_some_and(|needed| needed <= detail);
    let has_floats =
        |&value: &Value| matches!(formula.nodes[value].kind, Kind::Float(..)) && is_exact(value);
    let tactic = if parts.iter().any(has_floats) {
        "qffpbv"
    } else {
        "qfbv"
    };
    Script {
        commands: format!(
            "{}(assert {goal})\n",
            definitions(formula, &parts, is_exact)
        ),
        tactic,
        variables: formula.variables(goal),
    }
}
