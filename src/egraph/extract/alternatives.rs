//! What the finished extraction costs, and what each candidate that lost would add.

use super::{Change, Extraction};
use crate::egraph::candidates::{Candidate, State};

/// A form that differs from the chosen one in more states than this is not priced.
const MOST_VISITS: usize = 2000;

impl<'a> Extraction<'a> {
    pub fn total(&self) -> f64 {
        let used = (0..self.users.len()).filter(|&state| self.users[state] > 0);
        used.fold(0.0, |sum, state| sum + f64::from(self.chosen(state).cost))
    }

    /// The other candidates of a state in use, each with its exact effect on the total.
    pub fn losers(&mut self, state: State) -> Vec<(&'a Candidate<'a>, f64)> {
        let (chosen, mut losers) = (self.chosen(state), Vec::new());
        for (index, other) in self.candidates.of[state].iter().enumerate() {
            if self.choice(state) == Some(index)
                || !self.has_feasible_needs(other)
                || self.may_close_cycle(state, index)
            {
                continue;
            }
            let mut journal = Vec::new();
            let mut count = |candidate: &Candidate, change| {
                let needs = candidate.needs.iter().copied();
                self.count(needs, change, MOST_VISITS, &mut journal)
            };
            if let Some(added) = count(other, Change::Add)
                && let Some(removed) = count(chosen, Change::Remove)
            {
                losers.push((other, f64::from(other.cost - chosen.cost) + added - removed));
            }
            for (changed, users) in journal.into_iter().rev() {
                self.users[changed] = users;
            }
        }
        losers
    }
}
