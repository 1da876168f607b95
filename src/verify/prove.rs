//! Proves or refutes claims, each once however many instances share it.

use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use rustc_hash::FxHashMap;

use super::cases::{Split, case, splits};
use super::claim::{Claim, Direction};
use super::counterexample::Counterexample;
use super::lanes::one_lane;
use super::smt::{Answer, Formula, Inclusion, Solver, Value};
use crate::error::Result;
use crate::meaning::{BitOp, Domain};

/// Up to this many input bits, trying them all is quicker than asking the solver.
const FEW_BITS: u32 = 10;
/// Up to this many, it is what is left when the solver gives up.
const BEARABLE_BITS: u32 = 18;

#[derive(Clone, Debug)]
pub enum Proof {
    Found,
    Refuted(Counterexample),
    TimedOut,
}

pub struct Prover {
    timeout: Duration,
    /// Never at work itself, but the partner of each solver that is.
    spare: Mutex<Solver>,
    idle: Mutex<Vec<Solver>>,
    proofs: Mutex<FxHashMap<Claim, Arc<OnceLock<Proof>>>>,
}

impl Prover {
    /// `timeout` is the solver's for one claim.
    pub fn new(timeout: Duration) -> Result<Self> {
        let solver = Solver::start()?;
        Ok(Self {
            timeout,
            spare: Mutex::new(solver.partner()),
            idle: Mutex::new(vec![solver]),
            proofs: Mutex::default(),
        })
    }

    pub fn prove(&self, claim: &Claim) -> Proof {
        let mut proofs = self.proofs.lock().expect("no thread panics here");
        let proof = proofs.entry(claim.clone()).or_default().clone();
        drop(proofs);
        proof.get_or_init(|| self.attempt(claim)).clone()
    }

    /// Whether the solver shows that no input meets the guards.
    pub fn is_vacuous(&self, claim: &Claim) -> bool {
        let (mut formula, _, guards) = pose(claim);
        let answer = self.with_solver(|solver| solver.solve(&mut formula, guards));
        matches!(answer, Answer::Impossible)
    }

    fn attempt(&self, claim: &Claim) -> Proof {
        match one_lane(claim).map(|lane| self.prove(&lane)) {
            None | Some(Proof::Refuted(_)) => {}
            Some(proof) => return proof,
        }
        let bits = claim.input_bits();
        if bits <= FEW_BITS && claim.holds_by_exhaustion() {
            return Proof::Found;
        }
        if let Some(proof) = self.by_cases(claim) {
            return proof;
        }
        match self.with_solver(|solver| solve(claim, solver)) {
            Proof::TimedOut if bits <= BEARABLE_BITS && claim.holds_by_exhaustion() => Proof::Found,
            proof => proof,
        }
    }

    fn by_cases(&self, claim: &Claim) -> Option<Proof> {
        self.with_solver(|solver| {
            let mut guesses = splits(claim).into_iter();
            let split = guesses.find(|split| is_complete(claim, split, solver))?;
            for &bits in &split.values {
                match solve(&case(claim, split.input, bits), solver) {
                    Proof::Found => {}
                    Proof::Refuted(mut found) => {
                        found.inputs[split.input] = bits;
                        return Some(Proof::Refuted(found));
                    }
                    Proof::TimedOut => return None,
                }
            }
            Some(Proof::Found)
        })
    }

    pub fn timeout(&self) -> Duration {
        self.timeout
    }

    pub fn with_solver<T>(&self, work: impl FnOnce(&mut Solver) -> T) -> T {
        let idle = || self.idle.lock().expect("no thread panics here");
        let mut solver = idle()
            .pop()
            .unwrap_or_else(|| self.spare.lock().expect("no thread panics here").partner());
        solver.allow(self.timeout);
        let outcome = work(&mut solver);
        idle().push(solver);
        outcome
    }
}

/// The inputs as variables, and the bit that says that they meet the guards.
fn pose(claim: &Claim) -> (Formula, Vec<Value>, Value) {
    let mut formula = Formula::default();
    let inputs = claim.inputs.iter().map(|ty| formula.variable(ty.bits()));
    let inputs: Vec<Value> = inputs.collect();
    let mut guards = formula.constant(1, 1);
    for guard in &claim.guards {
        let holds = guard.evaluate(&mut formula, claim.mode, &inputs);
        guards = formula.and(guards, holds);
    }
    (formula, inputs, guards)
}

/// Whether the guards leave the input no value outside the split.
fn is_complete(claim: &Claim, split: &Split, solver: &mut Solver) -> bool {
    let (mut formula, inputs, mut escapes) = pose(&Claim {
        guards: split.guards.clone(),
        ..claim.clone()
    });
    for &bits in &split.values {
        let is_listed = formula.with(BitOp::Eq, inputs[split.input], bits);
        let is_other = formula.not(is_listed);
        escapes = formula.and(escapes, is_other);
    }
    solver.plainly_rules_out(&mut formula, escapes)
}

fn solve(claim: &Claim, solver: &mut Solver) -> Proof {
    // If the left side has one result and allows the right side's, then that is the right side's one result.
    let attempts = match claim.is_equality && left_may_choose(claim, solver) {
        true => claim.directions().iter(),
        false => [Direction::Forward].iter(),
    };
    let mut proofs = attempts.map(|&direction| solve_one_way(claim, direction, solver));
    let failure = proofs.find(|proof| !matches!(proof, Proof::Found));
    failure.unwrap_or(Proof::Found)
}

fn left_may_choose(claim: &Claim, solver: &mut Solver) -> bool {
    let (mut formula, inputs, guards) = pose(claim);
    formula.take_choices();
    claim.left.evaluate(&mut formula, claim.mode, &inputs);
    let mut chooses = formula.constant(1, 0);
    for choice in formula.take_choices() {
        let Some(test) = choice.test else {
            return true;
        };
        chooses = formula.or(chooses, test);
    }
    let goal = formula.and(guards, chooses);
    !solver.plainly_rules_out(&mut formula, goal)
}

fn solve_one_way(claim: &Claim, direction: Direction, solver: &mut Solver) -> Proof {
    let (mut formula, inputs, assumption) = pose(claim);
    let (giver, allower) = claim.sides(direction);
    let parts = giver.trace(&mut formula, claim.mode, &inputs);
    let inclusion = Inclusion {
        assumption,
        given: parts[giver.root],
        hints: &[&parts[..], &inputs].concat(),
        allowed: &|formula| allower.evaluate(formula, claim.mode, &inputs),
    };
    let model = match inclusion.counterexample(&mut formula, solver) {
        Answer::Impossible => return Proof::Found,
        Answer::Unknown => return Proof::TimedOut,
        Answer::Found(model) => model,
    };
    let inputs: Vec<u64> = inputs
        .iter()
        .map(|&input| formula.evaluate(input, &model))
        .collect();
    // The solver may have met a guard by a lucky choice, which the facts would never count on.
    if claim.unmet_guard(&inputs).is_some() {
        return Proof::TimedOut;
    }
    Proof::Refuted(Counterexample {
        inputs,
        direction,
        result: formula.evaluate(inclusion.given, &model),
    })
}
