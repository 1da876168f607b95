//! Picks one candidate for each state, so that the whole is cheap and a shared value counts once.
//!
//! A first choice goes by area flow: a state's cost is split among its likely users. Each chosen
//! state then tries its other candidates at their exact effect on the total, until none helps.

mod alternatives;

use std::hash::BuildHasher;

use ordered_float::OrderedFloat;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use super::candidates::{Candidate, Candidates, State};
use super::components::Components;
use super::depth::Timing;
use crate::isa::DepthCosts;

const IMPROVEMENT_PASSES: usize = 4;
const RELAXATION_PASSES: usize = 3;

/// The cycles that one pass tries to take off the longest chain.
const HASTE: u32 = 2;

/// The most states that one trial, or one search for a cycle, may visit. It keeps the time linear.
const MOST_VISITS: usize = 96;

/// A change must save this much, so that rounding decides nothing.
const LEAST_GAIN: f64 = 1e-4;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Strategy {
    #[default]
    Best,
    /// Any member of a class must be right, so tests also ask for bad and for arbitrary ones.
    #[cfg_attr(not(test), expect(dead_code))]
    Worst,
    #[cfg_attr(not(test), expect(dead_code))]
    Random(u64),
}

pub struct Extraction<'a> {
    candidates: &'a Candidates<'a>,
    components: Components,
    strategy: Strategy,
    /// No state needs itself through these.
    choices: Vec<Option<u32>>,
    /// What one more user of each state is thought to cost.
    estimates: Vec<f64>,
    /// How many roots and chosen candidates need each state.
    users: Vec<u32>,
    timing: Option<Timing>,
}

impl<'a> Extraction<'a> {
    pub fn new(
        candidates: &'a Candidates<'a>,
        strategy: Strategy,
        depth: Option<DepthCosts>,
    ) -> Self {
        let count = candidates.of.len();
        let mut extraction = Self {
            candidates,
            components: Components::new(candidates),
            strategy,
            choices: vec![None; count],
            estimates: vec![0.0; count],
            users: vec![0; count],
            timing: None,
        };
        extraction.estimate(&candidates.users);
        if extraction.is_complete() && strategy == Strategy::Best {
            extraction.count(candidates.roots(), Change::Add, usize::MAX, &mut Vec::new());
            let unshared = vec![1; count];
            let is_unsettled = (0..IMPROVEMENT_PASSES).all(|_| {
                extraction.estimate(&unshared);
                extraction.improve()
            });
            if is_unsettled {
                tracing::debug!(spent = "extraction");
            }
            if let Some(costs) = depth {
                extraction.shorten(Timing::new(costs, count), &unshared);
            }
        }
        extraction
    }

    /// Trades cost for a shorter longest chain, and then takes back what bought nothing.
    fn shorten(&mut self, timing: Timing, unshared: &[u32]) {
        self.timing = Some(timing);
        let mut pass = |haste: u32| {
            if let Some(timing) = &mut self.timing {
                timing.plan(self.candidates, &self.choices, haste);
            }
            self.estimate(unshared);
            self.improve()
        };
        if (0..IMPROVEMENT_PASSES).take_while(|_| pass(HASTE)).count() > 0 {
            pass(0);
        }
    }

    fn lateness(&self, state: State, candidate: &Candidate) -> f64 {
        let timing = self.timing.as_ref();
        timing.map_or(0.0, |timing| timing.penalty(state, candidate))
    }

    fn choose(&mut self, state: State, index: usize) {
        self.choices[state] = Some(index as u32);
        if let Some(timing) = &mut self.timing {
            timing.choose(state, &self.candidates.of[state][index]);
        }
    }

    fn choice(&self, state: State) -> Option<usize> {
        self.choices[state].map(|index| index as usize)
    }

    pub fn is_feasible(&self, state: State) -> bool {
        self.choices[state].is_some()
    }

    pub fn is_complete(&self) -> bool {
        self.candidates.roots().all(|root| self.is_feasible(root))
    }

    pub fn chosen(&self, state: State) -> &'a Candidate<'a> {
        &self.candidates.of[state][self.choice(state).expect("only feasible states are needed")]
    }

    /// Chooses, from the leaves up, for each state that nothing uses yet.
    fn estimate(&mut self, likely_users: &[u32]) {
        let components = std::mem::take(&mut self.components.order);
        let mut rest = components.as_slice();
        while let Some(&first) = rest.first() {
            let size = rest
                .iter()
                .take_while(|&&state| self.components.start[state] == self.components.start[first])
                .count();
            let (component, later) = rest.split_at(size);
            for pass in 1.. {
                let progress = component
                    .iter()
                    .map(|&state| self.relax(state, likely_users[state]))
                    .max();
                match progress {
                    Some(Progress::BecameFeasible) if size > 1 => {}
                    Some(Progress::Changed) if size > 1 && pass < RELAXATION_PASSES => {}
                    _ => break,
                }
            }
            rest = later;
        }
        self.components.order = components;
    }

    fn relax(&mut self, state: State, likely_users: u32) -> Progress {
        let earlier = self.choice(state);
        if self.users[state] > 0 {
            // It is paid for, but a new user may keep it from being dropped. A little under an even
            // share lets half of a paid value win against computing that half anew.
            self.estimates[state] =
                f64::from(self.chosen(state).cost) / (f64::from(self.users[state]) + 1.25);
            return Progress::None;
        }
        let usable = self.candidates.of[state]
            .iter()
            .enumerate()
            .filter(|(_, candidate)| self.has_feasible_needs(candidate));
        let mut ranked: SmallVec<[(OrderedFloat<f64>, usize); 8]> = usable
            .map(|(index, candidate)| (OrderedFloat(self.flow(state, index, candidate)), index))
            .collect();
        ranked.sort_unstable();
        let is_allowed = |index: usize| {
            earlier.is_none_or(|own| own == index || !self.may_close_cycle(state, index))
        };
        let Some((flow, index)) = ranked.into_iter().find(|&(_, index)| is_allowed(index)) else {
            return Progress::None;
        };
        self.choose(state, index);
        let flow = flow.0 - self.lateness(state, self.chosen(state));
        self.estimates[state] = flow / f64::from(likely_users.max(1));
        match earlier {
            None => Progress::BecameFeasible,
            Some(own) if own != index => Progress::Changed,
            Some(_) => Progress::None,
        }
    }

    fn has_feasible_needs(&self, candidate: &Candidate) -> bool {
        candidate.needs.iter().all(|&need| self.is_feasible(need))
    }

    fn flow(&self, state: State, index: usize, candidate: &Candidate) -> f64 {
        let of_needs: f64 = candidate
            .needs
            .iter()
            .map(|&need| self.estimates[need])
            .sum();
        match self.strategy {
            Strategy::Best => {
                f64::from(candidate.cost) + of_needs + self.lateness(state, candidate)
            }
            Strategy::Worst => -f64::from(candidate.cost) + of_needs.max(-1e9),
            Strategy::Random(seed) => (FxBuildHasher.hash_one((seed, state, index)) % 1009) as f64,
        }
    }

    fn may_close_cycle(&self, state: State, index: usize) -> bool {
        let is_near = |other: &State| self.components.start[*other] == self.components.start[state];
        let mut seen: SmallVec<[State; 16]> = self.candidates.of[state][index]
            .needs
            .iter()
            .copied()
            .filter(is_near)
            .collect();
        let mut next = 0;
        while let Some(&other) = seen.get(next) {
            if other == state || next == MOST_VISITS {
                return true;
            }
            for need in self.chosen(other).needs.iter().copied().filter(is_near) {
                if !seen.contains(&need) {
                    seen.push(need);
                }
            }
            next += 1;
        }
        false
    }

    /// True if the total fell.
    fn improve(&mut self) -> bool {
        let (mut improved, mut journal) = (false, Vec::new());
        for position in 0..self.components.order.len() {
            let state = self.components.order[position];
            // What it needs may have become ready sooner or later.
            if let Some(index) = self.choice(state) {
                self.choose(state, index);
            }
            for (index, candidate) in self.candidates.of[state].iter().enumerate() {
                let is_other = self.users[state] > 0 && self.choice(state) != Some(index);
                if is_other
                    && self.has_feasible_needs(candidate)
                    && !self.may_close_cycle(state, index)
                {
                    improved |= self.try_switch(state, index, &mut journal);
                }
            }
        }
        improved
    }

    fn try_switch(&mut self, state: State, index: usize, journal: &mut Vec<(State, u32)>) -> bool {
        let (old, new) = (self.chosen(state), &self.candidates.of[state][index]);
        journal.clear();
        // Adding first keeps what both candidates need from being visited at all.
        let added = self.count(new.needs.iter().copied(), Change::Add, MOST_VISITS, journal);
        let removed = added.and_then(|_| {
            self.count(
                old.needs.iter().copied(),
                Change::Remove,
                MOST_VISITS,
                journal,
            )
        });
        let gain = added
            .zip(removed)
            .map(|(added, removed)| f64::from(old.cost - new.cost) + removed - added);
        let sooner = self.lateness(state, old) - self.lateness(state, new);
        if gain.is_some_and(|gain| gain + sooner > LEAST_GAIN) {
            self.choose(state, index);
            return true;
        }
        journal
            .iter()
            .rev()
            .for_each(|&(other, users)| self.users[other] = users);
        false
    }

    /// Adds or removes one user of each state. Gives the cost of all that starts or stops being
    /// needed, unless that takes too many visits. The journal gets the counts as they were.
    fn count(
        &mut self,
        states: impl Iterator<Item = State>,
        change: Change,
        most_visits: usize,
        journal: &mut Vec<(State, u32)>,
    ) -> Option<f64> {
        let (mut pending, mut cost): (SmallVec<[State; 16]>, f64) = (states.collect(), 0.0);
        while let Some(state) = pending.pop() {
            if journal.len() >= most_visits {
                return None;
            }
            let before = self.users[state];
            journal.push((state, before));
            self.users[state] = if change == Change::Add {
                before + 1
            } else {
                before - 1
            };
            if before.min(self.users[state]) == 0 {
                let candidate = self.chosen(state);
                cost += f64::from(candidate.cost);
                pending.extend_from_slice(&candidate.needs);
            }
        }
        Some(cost)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Change {
    Add,
    Remove,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Progress {
    None,
    Changed,
    BecameFeasible,
}
