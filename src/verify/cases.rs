//! Splits a claim on a variable that its guards leave only a few values, such as a power of two.
//!
//! A product or a shift by a variable is hard for the solver, and by each of those constants easy.

use super::claim::Claim;
use super::term::Node;
use crate::meaning::{Op, Operator, mask};

/// An input, and the values that it might be limited to.
pub struct Split {
    pub input: usize,
    pub values: Vec<u64>,
}

/// Guesses. The solver has yet to show that the guards allow no other value.
pub fn splits(claim: &Claim) -> Vec<Split> {
    use Op::*;
    let is_hard = |operator: &Operator| match operator.op {
        Mul | UDiv | SDiv | URem | SRem => operator.ty.bits() >= 32,
        _ => false,
    };
    let is_wide_shift = |it: &Operator| matches!(it.op, Shl | LShr | AShr) && it.ty.bits() == 64;
    let left: Vec<Operator> = claim.left.operators().collect();
    let mut splits = Vec::new();
    if !left.iter().any(is_hard) && left.iter().filter(|it| is_wide_shift(it)).count() < 2 {
        return splits;
    }
    for (input, ty) in claim.inputs.iter().enumerate() {
        let mut guards = claim.guards.iter();
        if !guards.any(|guard| guard.nodes.contains(&Node::Input(input))) {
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
            splits.push(Split { input, values });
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
