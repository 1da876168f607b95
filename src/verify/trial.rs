//! Tries a claim as a quickcheck property. A failure is a true counterexample; a pass is no proof.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use quickcheck::{Gen, QuickCheck, TestResult, Testable};

use super::claim::Claim;
use super::counterexample::Counterexample;
use super::inputs::{Inputs, uniform};
use super::partial::{Partial, Pattern};
use super::term::Term;
use crate::meaning::{Choices, Concrete};

const SEED: u64 = 1;
const REPAIRS: usize = 40;
const MOST_RESULTS_TRIED: usize = 24;
const MOST_PATHS: usize = 512;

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
        let typed = self.inputs.iter().zip(inputs);
        let inputs = typed.map(|(ty, &bits)| Pattern::exact(ty.bits(), bits));
        let inputs: Vec<Pattern> = inputs.collect();
        let (mut domain, mut results) = (Partial::default(), Vec::new());
        for _ in 0..MOST_PATHS {
            let result = term.evaluate(&mut domain, self.mode, &inputs);
            if !results.contains(&result) {
                results.push(result);
            }
            if !domain.choices.advance() {
                return Some(results);
            }
        }
        None
    }

    /// Where any value will do, `noise` is among those tried.
    fn counterexample(&self, inputs: &[u64], noise: u64) -> Option<Counterexample> {
        let words = self.words(inputs);
        for &direction in self.directions() {
            let (giver, allower) = self.sides(direction);
            let Some(allowed) = self.allowed(allower, inputs) else {
                continue;
            };
            let choices = Choices::with_hints(vec![noise]);
            let mut domain = Concrete { choices };
            for _ in 0..MOST_RESULTS_TRIED {
                let result = giver.evaluate(&mut domain, self.mode, &words).bits();
                if !allowed.iter().any(|pattern| pattern.covers(result)) {
                    return Some(Counterexample {
                        inputs: inputs.to_vec(),
                        direction,
                        result,
                    });
                }
                if !domain.choices.advance() {
                    break;
                }
            }
        }
        None
    }
}
