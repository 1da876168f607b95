//! Tries a claim as a quickcheck property. A failure is a true counterexample; a pass is no proof.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use quickcheck::{Gen, QuickCheck, TestResult, Testable};

use super::claim::Claim;
use super::counterexample::Counterexample;
use super::inputs::{Inputs, uniform};
use super::lanes::one_lane;
use super::partial::{Partial, Pattern};
use super::term::Term;
use crate::meaning::{Choices, Concrete};

const SEED: u64 = 1;
const FEW_CASES: u64 = 16;
const REPAIRS: usize = 40;
const MOST_RESULTS_TRIED: usize = 6;
const MOST_PATHS: usize = 128;

pub enum Trial {
    Passed,
    GuardsUnmet,
    Failed(Counterexample),
}

pub fn try_claim(claim: &Arc<Claim>) -> Trial {
    let cases = match claim.inputs.len() {
        0 | 1 => 150,
        2 => 400,
        _ => 1000,
    };
    try_cases(claim, cases)
}

/// Enough to catch a plain mistake, before a proof settles the rest.
pub fn try_briefly(claim: &Arc<Claim>) -> Trial {
    try_cases(claim, FEW_CASES)
}

fn try_cases(claim: &Arc<Claim>, cases: u64) -> Trial {
    match one_lane(claim).map(|lane| try_whole(&Arc::new(lane), cases)) {
        Some(Trial::Passed) => Trial::Passed,
        _ => try_whole(claim, cases),
    }
}

fn try_whole(claim: &Arc<Claim>, cases: u64) -> Trial {
    let found = Rc::default();
    let property = Property {
        claim: claim.clone(),
        inputs: RefCell::new(Inputs::new(claim)),
        found: Rc::clone(&found),
    };
    let passes = QuickCheck::new()
        .rng(Gen::from_size_and_seed(1, SEED))
        .tests(cases)
        .max_tests(cases)
        .quicktest(property);
    match (found.take(), passes) {
        (Some(counterexample), _) => Trial::Failed(counterexample),
        (None, Ok(1..)) => Trial::Passed,
        (None, _) => Trial::GuardsUnmet,
    }
}

struct Property {
    claim: Arc<Claim>,
    inputs: RefCell<Inputs>,
    found: Rc<RefCell<Option<Counterexample>>>,
}

impl Property {
    fn inputs_meeting_guards(&self, random: &mut Gen) -> Option<Vec<u64>> {
        let mut source = self.inputs.borrow_mut();
        let mut inputs = source.fresh(random, &self.claim);
        for _ in 0..REPAIRS {
            let Some(unmet) = self.claim.unmet_guard(&inputs) else {
                source.last_met = Some(inputs.clone());
                return Some(inputs);
            };
            source.repair(random, &self.claim, unmet, &mut inputs);
        }
        None
    }
}

impl Testable for Property {
    fn result(&self, random: &mut Gen) -> TestResult {
        let Some(inputs) = self.inputs_meeting_guards(random) else {
            return TestResult::discard();
        };
        let found = self.claim.counterexample(&inputs, uniform(random));
        let holds = found.is_none();
        self.found.replace(found);
        TestResult::from_bool(holds)
    }
}

impl Claim {
    /// The first guard that is not sure to hold.
    pub fn unmet_guard(&self, inputs: &[u64]) -> Option<usize> {
        self.guards.iter().position(|guard| {
            let results = self.allowed(guard, inputs);
            results.is_none_or(|results| results.iter().any(|result| result.covers(0)))
        })
    }

    /// Patterns that cover every result of the term, unless it makes too many choices.
    pub fn allowed(&self, term: &Term, inputs: &[u64]) -> Option<Vec<Pattern>> {
        let mut results = Vec::new();
        let note = |result| {
            if !results.contains(&result) {
                results.push(result);
            }
            true
        };
        self.visit_all(term, inputs, note).then_some(results)
    }

    /// Shows the result of each path to `go_on`, and says whether the last was reached.
    fn visit_all(
        &self,
        term: &Term,
        inputs: &[u64],
        mut go_on: impl FnMut(Pattern) -> bool,
    ) -> bool {
        let typed = self.inputs.iter().zip(inputs);
        let inputs = typed.map(|(ty, &bits)| Pattern::exact(ty.bits(), bits));
        let inputs: Vec<Pattern> = inputs.collect();
        let mut domain = Partial::default();
        for _ in 0..MOST_PATHS {
            if !go_on(term.evaluate(&mut domain, self.mode, &inputs)) {
                break;
            }
            if !domain.choices.advance() {
                return true;
            }
        }
        false
    }

    /// Where any value will do, `noise` is among those tried.
    fn some_results(&self, term: &Term, inputs: &[u64], noise: u64) -> Vec<u64> {
        let (words, choices) = (self.words(inputs), Choices::with_hints(vec![noise]));
        let (mut domain, mut results) = (Concrete { choices }, Vec::new());
        loop {
            results.push(term.evaluate(&mut domain, self.mode, &words).bits());
            if results.len() == MOST_RESULTS_TRIED || !domain.choices.advance() {
                return results;
            }
        }
    }

    fn counterexample(&self, inputs: &[u64], noise: u64) -> Option<Counterexample> {
        self.directions().iter().find_map(|&direction| {
            let (giver, allower) = self.sides(direction);
            let mut uncovered = self.some_results(giver, inputs, noise);
            let is_refuted = self.visit_all(allower, inputs, |pattern| {
                uncovered.retain(|&result| !pattern.covers(result));
                !uncovered.is_empty()
            });
            is_refuted.then(|| Counterexample {
                inputs: inputs.to_vec(),
                direction,
                result: uncovered[0],
            })
        })
    }
}
