//! Proves a claim by trying every input.

use super::claim::Claim;
use super::term::Term;
use crate::meaning::{Choices, Concrete, Ty, Word, mask};

const MOST_PATHS: usize = 64;

impl Claim {
    pub fn input_bits(&self) -> u32 {
        self.inputs.iter().map(|ty| ty.bits()).sum()
    }

    /// Every result, unless some choice is of any value or any NaN.
    fn results(&self, term: &Term, inputs: &[Word]) -> Option<Vec<u64>> {
        let choices = Choices::default();
        let (mut domain, mut results) = (Concrete { choices }, Vec::new());
        while results.len() < MOST_PATHS {
            results.push(term.evaluate(&mut domain, self.mode, inputs).bits());
            if !domain.choices.advance() {
                return domain.choices.are_all_listed().then_some(results);
            }
        }
        None
    }

    /// False if the claim fails, or if its results are too many to list.
    pub fn holds_by_exhaustion(&self) -> bool {
        (0..=mask(self.input_bits())).all(|mut bits| {
            let take = |ty: &Ty| {
                let word = Word::new(ty.bits(), bits);
                bits >>= ty.bits();
                word
            };
            let inputs: Vec<Word> = self.inputs.iter().map(take).collect();
            self.holds_at(&inputs).unwrap_or(false)
        })
    }

    fn holds_at(&self, inputs: &[Word]) -> Option<bool> {
        for guard in &self.guards {
            if self.results(guard, inputs)?.contains(&0) {
                return Some(true);
            }
        }
        let left = self.results(&self.left, inputs)?;
        let right = self.results(&self.right, inputs)?;
        let allows =
            |allowed: &[u64], given: &[u64]| given.iter().all(|bits| allowed.contains(bits));
        Some(allows(&left, &right) && (!self.is_equality || allows(&right, &left)))
    }
}
