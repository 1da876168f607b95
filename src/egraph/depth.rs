//! Charges candidates for lengthening the function's longest chain, on a target whose time is that chain.
//!
//! Each state has a time when it is ready and a deadline. A candidate pays for each cycle that it is late.

use super::candidates::{Candidate, Candidates, State, Way};
use crate::isa::DepthCosts;

pub struct Timing {
    costs: DepthCosts,
    ready: Vec<u32>,
    /// Zero for a state that nothing uses, which is thus wanted as early as can be.
    deadlines: Vec<u32>,
}

fn latency(candidate: &Candidate) -> u32 {
    match &candidate.way {
        Way::Instruction(instruction, _) => instruction.cost.latency,
        Way::Input(_) | Way::Alias | Way::Tuple(_) => 0,
    }
}

impl Timing {
    pub fn new(costs: DepthCosts, state_count: usize) -> Self {
        Self {
            costs,
            ready: vec![0; state_count],
            deadlines: vec![0; state_count],
        }
    }

    fn ready_by(&self, candidate: &Candidate) -> u32 {
        let needs = candidate.needs.iter().map(|&need| self.ready[need]);
        needs.max().unwrap_or(0) + latency(candidate)
    }

    pub fn choose(&mut self, state: State, candidate: &Candidate) {
        self.ready[state] = self.ready_by(candidate);
    }

    pub fn penalty(&self, state: State, candidate: &Candidate) -> f64 {
        let late = self
            .ready_by(candidate)
            .saturating_sub(self.deadlines[state]);
        f64::from(self.costs.cycle) * f64::from(late)
    }

    /// Sets the deadlines at which the chosen code would end `haste` cycles sooner than it does.
    pub fn plan<'a>(
        &mut self,
        candidates: &'a Candidates<'a>,
        choices: &[Option<u32>],
        haste: u32,
    ) {
        let chosen =
            |state: State| &candidates.of[state][choices[state].expect("it is needed") as usize];
        let order = needs_first(candidates, chosen);
        let mut total = 0.0;
        for &state in &order {
            self.choose(state, chosen(state));
            total += chosen(state).cost;
        }
        let longest = candidates.roots().map(|root| self.ready[root]).max();
        // A shorter chain gains nothing once the cycles are full.
        let least = (total / self.costs.width) as u32;
        let end = longest.unwrap_or(0).saturating_sub(haste).max(least);

        self.deadlines.fill(0);
        order.iter().for_each(|&state| self.deadlines[state] = end);
        for &state in order.iter().rev() {
            let start = self.deadlines[state].saturating_sub(latency(chosen(state)));
            for &need in &chosen(state).needs {
                self.deadlines[need] = self.deadlines[need].min(start);
            }
        }
    }
}

/// The states in use, each after all that it needs.
fn needs_first<'a>(
    candidates: &Candidates,
    chosen: impl Fn(State) -> &'a Candidate<'a>,
) -> Vec<State> {
    let (mut order, mut seen) = (Vec::new(), vec![false; candidates.of.len()]);
    let mut pending: Vec<(State, bool)> = candidates.roots().map(|root| (root, false)).collect();
    while let Some((state, is_expanded)) = pending.pop() {
        if is_expanded {
            order.push(state);
        } else if !std::mem::replace(&mut seen[state], true) {
            pending.push((state, true));
            pending.extend(chosen(state).needs.iter().map(|&need| (need, false)));
        }
    }
    order
}
