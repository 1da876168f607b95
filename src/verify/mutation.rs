//! Breaks the shared rules in small ways. The solver must settle each mutant, and agree with the trial.
//!
//! `EOPT_MUTANTS=N` tries about N mutants of each kind.

use std::sync::Arc;
use std::time::Duration;

use rayon::prelude::*;

use super::claim::{Catalog, Claim};
use super::prove::{Proof, Prover};
use super::term::Node;
use super::trial::{Trial, try_claim};
use crate::isa::Origin;
use crate::meaning::{Op, Shape, mask};
use crate::target::shared_library;

/// The claims that the solver settles quickly whatever is done to them.
fn claims() -> Vec<Arc<Claim>> {
    use Op::*;
    let library = shared_library();
    let mut catalog = Catalog::default();
    assert!(catalog.add_all(&library, Origin::Shared, "").is_empty());
    let is_quick = |claim: &Arc<Claim>| {
        claim.terms().flat_map(|term| term.operators()).all(|it| {
            let multiplies = matches!(
                it.op,
                Mul | UMulHigh | SMulHigh | UDiv | SDiv | URem | SRem | Ctpop
            );
            let computes = (FAdd..=Sqrt).contains(&it.op);
            !multiplies && !computes && it.ty.bits() <= 32
        })
    };
    catalog.claims.into_iter().filter(is_quick).collect()
}

fn on_the_right(claim: &Claim, change: impl Fn(&Node) -> Option<Node>) -> Vec<Claim> {
    let mutant = |(index, node)| {
        let mut mutant = claim.clone();
        mutant.right.nodes[index] = change(node)?;
        Some(mutant)
    };
    claim
        .right
        .nodes
        .iter()
        .enumerate()
        .filter_map(mutant)
        .collect()
}

fn check(mutate: impl Fn(&Claim) -> Vec<Claim>) {
    let wanted = std::env::var("EOPT_MUTANTS").map_or(30, |count| count.parse().unwrap());
    let all: Vec<Claim> = claims().iter().flat_map(|claim| mutate(claim)).collect();
    let stride = all.len().div_ceil(wanted);
    let prover = Prover::new(Duration::from_secs(600)).unwrap();
    let is_refuted = |mutant: Claim| {
        let mutant = Arc::new(mutant);
        match (prover.prove(&mutant), try_claim(&mutant)) {
            (Proof::Refuted(found), _) => {
                // Where the other side has one result, the concrete reading can confirm this.
                let allower = mutant.sides(found.direction).1;
                let allowed = mutant.allowed(allower, &found.inputs).unwrap_or_default();
                let is_allowed =
                    matches!(allowed[..], [only] if only.is_exact() && only.covers(found.result));
                assert!(
                    !is_allowed,
                    "a false counterexample {found:?} to {mutant:?}"
                );
                true
            }
            (Proof::Found, Trial::Failed(found)) => panic!("proved despite {found:?}: {mutant:?}"),
            (Proof::Found, _) => false,
            (Proof::TimedOut, _) => panic!("not settled: {mutant:?}"),
        }
    };
    let outcomes: Vec<bool> = all
        .into_par_iter()
        .step_by(stride)
        .map(is_refuted)
        .collect();
    let refuted = outcomes.iter().filter(|&&refuted| refuted).count();
    println!(
        "{refuted} of {} mutants refuted, and the rest proved",
        outcomes.len()
    );
    assert!(refuted * 4 > outcomes.len());
}

#[test]
fn dropping_a_guard() {
    check(|claim| {
        let without = |index| {
            let mut mutant = claim.clone();
            mutant.guards.remove(index);
            mutant
        };
        (0..claim.guards.len()).map(without).collect()
    });
}

#[test]
fn swapping_operands() {
    check(|claim| {
        on_the_right(claim, |node| match node {
            Node::Apply(operator, args) if args.len() > 1 && !operator.op.commutes() => {
                let mut args = args.clone();
                let last = args.len() - 1;
                args.swap(last - 1, last);
                let is_typed = !matches!(operator.op.shape(), Shape::ClassTest | Shape::Stochastic);
                is_typed.then_some(Node::Apply(*operator, args))
            }
            _ => None,
        })
    });
}

#[test]
fn swapping_the_family_of_a_min_or_max() {
    check(|claim| {
        on_the_right(claim, |node| {
            let Node::Apply(mut operator, args) = node.clone() else {
                return None;
            };
            operator.op = match operator.op {
                Op::Minimum | Op::MinnumIeee | Op::FMin => Op::Minimumnum,
                Op::Maximum | Op::MaxnumIeee | Op::FMax => Op::Maximumnum,
                Op::Minimumnum => Op::MinnumIeee,
                Op::Maximumnum => Op::Maximum,
                Op::SMin => Op::UMin,
                Op::UMax => Op::SMax,
                _ => return None,
            };
            Some(Node::Apply(operator, args))
        })
    });
}

#[test]
fn moving_a_constant() {
    check(|claim| {
        on_the_right(claim, |node| match *node {
            Node::Const { width, bits } => {
                let bits = bits.wrapping_add(1) & mask(width);
                Some(Node::Const { width, bits })
            }
            _ => None,
        })
    });
}
