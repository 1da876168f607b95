//! Splits a claim on a variable that its guards leave only a few values, such as a power of two.
//!
//! A product or a quotient by a variable is hard for the solver, and by each of those constants easy.

use super::claim::Claim;
use super::term::{Node, Term};
use crate::meaning::{Op, Operator, mask};

/// An input, and the values that it might be limited to.
pub struct Split {
    pub input: usize,
    pub values: Vec<u64>,
    /// The guards that read only this input.
    pub guards: Vec<Term>,
}

/// Guesses. The solver has yet to show that the guards allow no other value.
pub fn splits(claim: &Claim) -> Vec<Split> {
    use Op::*;
    let is_hard = |operator: &Operator| match operator.op {
        Mul | UDiv | SDiv | URem | SRem => operator.ty.bits() >= 16,
        _ => false,
    };
    let left: Vec<Operator> = claim.left.operators().collect();
    let mut splits = Vec::new();
    if !left.iter().any(is_hard) {
        return splits;
    }
    for (input, ty) in claim.inputs.iter().enumerate() {
        let is_other = |node: &Node| matches!(node, Node::Input(other) if *other != input);
        let mut guards = claim.guards.clone();
        guards.retain(|guard| {
            guard.nodes.contains(&Node::Input(input))
                && !guard.nodes.iter().any(is_other)
                && !guard.operators().any(|it| is_hard(&it))
        });
        if guards.is_empty() {
            continue;
        }
        let shapes: [fn(u64) -> u64; 5] = [
            |count| count,
            |count| 1 << count,
            |count| (1 << count) + 1,
            |count| (1 << count) - 1,
            |count| u64::MAX << count,
        ];
        for shape in shapes {
            let values = (0..ty.bits().into()).map(|count| shape(count) & mask(ty.bits()));
            let values = values.collect();
            splits.push(Split {
                input,
                values,
                guards: guards.clone(),
            });
        }
    }
    splits
}

/// The claim with a constant in place of one input.
pub fn case(claim: &Claim, input: usize, bits: u64) -> Claim {
    let (mut case, width) = (claim.clone(), claim.inputs[input].bits());
    let terms = [&mut case.left, &mut case.right]
        .into_iter()
        .chain(&mut case.guards);
    for node in terms.flat_map(|term| &mut term.nodes) {
        if *node == Node::Input(input) {
            *node = Node::Const { width, bits };
        }
    }
    case
}
