//! Gives each group physical units: the pinned ones first, and then the rest as they come to life.
//! Where none are free, the groups that are used least for their length give way.

use std::cmp::Reverse;

use cranelift_entity::{EntityRef, SecondaryMap};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::coalesce::{Group, Groups, any_conflict};
use super::preference::Preferences;
use super::recipe::Recipes;
use super::timeline::{Segment, Timeline};
use super::{RegisterFile, VReg};
use crate::isa::Bank;

/// With more spills than this, registers are lacking, and no other tactic would help much.
const MOST_SPILLS_TO_RETRY: usize = 24;

/// Among how many free places a group's preferences choose.
const CHOICES: usize = 4;

pub struct Assignment {
    /// The first unit of each group that has one.
    pub places: SecondaryMap<VReg, Option<u16>>,
    /// The groups that got none.
    pub spilled: Vec<VReg>,
    /// The work stopped because this bank's ceiling is too low.
    pub cramped: Option<Bank>,
}

pub struct Problem<'a> {
    pub file: &'a RegisterFile,
    pub groups: &'a Groups,
    /// The values that the code itself keeps in physical units.
    pub fixed: &'a [Timeline],
    /// The cost of spilling each group, for each point that this frees. Infinite forbids it.
    pub weights: &'a SecondaryMap<VReg, f32>,
    pub recipes: &'a Recipes,
    pub preferences: &'a Preferences,
    /// For each bank, a unit from which on only pinned groups may lie.
    pub ceilings: &'a [Option<u16>],
}

/// For a bank and a size, the first units of the places that it offers.
type Places = FxHashMap<(Bank, usize), Vec<u16>>;

impl Problem<'_> {
    pub fn solve(&self) -> Assignment {
        let mut places = Places::default();
        for group in self.groups.0.values().filter(|own| !own.lines.is_empty()) {
            let (bank, size) = (group.bank, group.lines.len());
            places
                .entry((bank, size))
                .or_insert_with(|| self.places(bank, size));
        }
        let mut best = Assigner::new(self, &places, Tactic::Spread).run();
        // Spreading breaks up pairs, and is not worth a spill or a register that must be saved.
        let spreads =
            self.file.banks.iter().any(|layout| layout.spread > 0) || !self.preferences.is_empty();
        let has_tuples = places.keys().any(|&(_, size)| size > 1);
        for (tactic, differs) in [(Tactic::Packed, spreads), (Tactic::WidestFirst, has_tuples)] {
            if differs && best.overflow().may_be_mended() {
                let other = Assigner::new(self, &places, tactic).run();
                if other.overflow() < best.overflow() {
                    best = other;
                }
            }
        }
        best.assignment
    }

    fn places(&self, bank: Bank, size: usize) -> Vec<u16> {
        let order = &self.file.layout(bank).order;
        let ceiling = self.ceilings[bank.index()].unwrap_or(u16::MAX);
        let mut is_usable = vec![false; usize::from(self.file.unit_count) + size];
        for &unit in order {
            is_usable[usize::from(unit)] = unit < ceiling;
        }
        let fits = |&first: &u16| {
            first.is_multiple_of(self.file.alignment(bank, size))
                && !is_usable[first.into()..][..size].contains(&false)
        };
        order.iter().copied().filter(fits).collect()
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Tactic {
    /// Among a bank's leading units, take those furthest from any other value. Elsewhere, heed preferences.
    Spread,
    /// Among them, take the unit whose neighbour is taken, to keep pairs free.
    Packed,
    /// The same, after placing all the wider groups.
    WidestFirst,
}

/// What is wrong with an assignment, the worst first.
#[derive(Default, PartialEq, Eq, PartialOrd, Ord)]
struct Overflow {
    is_cramped: bool,
    /// The groups without a place that cannot be spilled, that must be stored, and that can be made again.
    stuck: usize,
    stored: usize,
    remade: usize,
    /// In the banks that spread, the units used besides the leading ones.
    trailing: usize,
}

impl Overflow {
    fn may_be_mended(&self) -> bool {
        *self != Self::default() && (self.stuck > 0 || self.stored <= MOST_SPILLS_TO_RETRY)
    }
}

struct Assigner<'a> {
    problem: &'a Problem<'a>,
    places: &'a Places,
    tactic: Tactic,
    /// For each physical unit, the groups that it holds.
    owners: Vec<Timeline>,
    assignment: Assignment,
}

impl<'a> Assigner<'a> {
    fn new(problem: &'a Problem, places: &'a Places, tactic: Tactic) -> Self {
        Self {
            problem,
            places,
            tactic,
            owners: vec![Timeline::default(); problem.fixed.len()],
            assignment: Assignment {
                places: SecondaryMap::new(),
                spilled: Vec::new(),
                cramped: None,
            },
        }
    }

    fn run(mut self) -> Self {
        let groups = &self.problem.groups.0;
        let turn = |(id, group): (VReg, &Group)| {
            let size = group.lines.len() * usize::from(self.tactic == Tactic::WidestFirst);
            Some((group.pin.is_none(), Reverse(size), group.hull()?.0, id))
        };
        let mut queue: Vec<_> = groups.iter().filter_map(turn).collect();
        queue.sort_unstable();
        let mut homeless = Vec::new();
        for (.., id) in queue {
            homeless.push((id, true));
            while let Some((id, may_evict)) = homeless.pop() {
                if self.place_if_free(id) {
                    continue;
                }
                let eviction = may_evict.then(|| self.cheapest_eviction(id)).flatten();
                let Some((first, losers)) = eviction else {
                    self.assignment.spilled.push(id);
                    if self.breaks_ceiling(id) {
                        self.assignment.cramped = Some(groups[id].bank);
                        return self;
                    }
                    continue;
                };
                losers.iter().for_each(|&loser| self.remove(loser));
                self.place(id, first);
                // Under a ceiling, a loser may in turn put out what can be made again.
                let losers = losers.into_iter().rev();
                homeless.extend(losers.map(|id| (id, self.breaks_ceiling(id))));
            }
        }
        self
    }

    /// Whether a higher ceiling is better than to spill the group.
    fn breaks_ceiling(&self, id: VReg) -> bool {
        let problem = self.problem;
        problem.ceilings[problem.groups.0[id].bank.index()].is_some()
            && (problem.weights[id].is_infinite() || !problem.recipes.contains_key(&id))
    }

    fn overflow(&self) -> Overflow {
        let mut overflow = Overflow {
            is_cramped: self.assignment.cramped.is_some(),
            ..Overflow::default()
        };
        for id in &self.assignment.spilled {
            *match self.problem.recipes.contains_key(id) {
                _ if self.problem.weights[*id].is_infinite() => &mut overflow.stuck,
                false => &mut overflow.stored,
                true => &mut overflow.remade,
            } += 1;
        }
        let banks = self.problem.file.banks.iter().filter(|own| own.spread > 0);
        let trailing = banks.flat_map(|layout| layout.order.iter().skip(layout.spread));
        let used =
            trailing.filter(|&&unit| self.owners[usize::from(unit)].segments().next().is_some());
        overflow.trailing = used.count();
        overflow
    }

    fn places_for(&self, id: VReg) -> &'a [u16] {
        let group = &self.problem.groups.0[id];
        &self.places[&(group.bank, group.lines.len())]
    }

    /// Each segment of the group, with the unit that it takes if the group starts at `first`.
    fn footprint(&self, id: VReg, first: u16) -> impl Iterator<Item = (usize, Segment)> + use<'a> {
        let lines = (usize::from(first)..).zip(&self.problem.groups.0[id].lines);
        lines.flat_map(|(unit, line)| line.segments().map(move |&own| (unit, own)))
    }

    fn rivals(&self, id: VReg, first: u16) -> impl Iterator<Item = VReg> {
        let footprint = self.footprint(id, first);
        let owners = footprint.flat_map(|(unit, own)| self.owners[unit].during(own.start, own.end));
        owners.map(|owner| VReg::new(owner.content as usize))
    }

    /// Whether the group could start at `first`, but for other groups.
    fn suits(&self, id: VReg, first: u16) -> bool {
        let lines = &self.problem.groups.0[id].lines;
        !any_conflict(&self.problem.fixed[first.into()..], lines)
    }

    fn place_if_free(&mut self, id: VReg) -> bool {
        let group = &self.problem.groups.0[id];
        let layout = self.problem.file.layout(group.bank);
        let is_free =
            |&first: &u16| self.rivals(id, first).next().is_none() && self.suits(id, first);
        let spread = &layout.order[..layout.spread.min(layout.order.len())];
        let places = self.places_for(id);
        let (leading, trailing) = places.split_at(places.partition_point(|at| spread.contains(at)));
        let best_leading = || {
            let mut free = leading.iter().copied().filter(is_free);
            match self.tactic {
                Tactic::Spread => free.min_by_key(|&first| Reverse(self.clearance(id, first))),
                _ if group.lines.len() > 1 => free.next(),
                _ => free.min_by_key(|&unit| leading.contains(&(unit ^ 1)) && is_free(&(unit ^ 1))),
            }
        };
        let found = (group.pin.filter(is_free))
            .or_else(best_leading)
            .or_else(|| self.preferred(id, trailing, is_free));
        found.inspect(|&first| self.place(id, first)).is_some()
    }

    /// The first free place, or one soon after it that meets more preferences.
    fn preferred(&self, id: VReg, places: &[u16], is_free: impl Fn(&u16) -> bool) -> Option<u16> {
        let (preferences, taken) = (self.problem.preferences, &self.assignment.places);
        let misses = |&first: &u16| preferences.misses(id, first, taken);
        let mut free = places.iter().copied().filter(&is_free);
        let first = free.next()?;
        if self.tactic != Tactic::Spread || misses(&first) == 0 {
            return Some(first);
        }
        let shared = preferences.shared(id, taken);
        let shared = shared.filter(|first| places.contains(first) && is_free(first));
        let others = free.take(CHOICES - 1).chain(shared);
        std::iter::once(first).chain(others).min_by_key(misses)
    }

    /// How far the group would be from the other values of these units.
    fn clearance(&self, id: VReg, first: u16) -> u32 {
        let gaps = self.footprint(id, first).flat_map(|(unit, own)| {
            let lines = [&self.owners[unit], &self.problem.fixed[unit]];
            lines.map(|line| line.clearance(own.start, own.end))
        });
        gaps.min().unwrap_or(u32::MAX)
    }

    /// The place whose groups weigh least, if they weigh less than this one.
    fn cheapest_eviction(&self, id: VReg) -> Option<(u16, SmallVec<[VReg; 4]>)> {
        let weights = self.problem.weights;
        let (mut least, mut best) = (weights[id], None);
        for &first in self.places_for(id) {
            let (mut total, mut losers) = (0.0, SmallVec::new());
            let is_cheaper = self.rivals(id, first).all(|rival| {
                if !losers.contains(&rival) {
                    losers.push(rival);
                    total += weights[rival];
                }
                total < least
            });
            if is_cheaper && self.suits(id, first) {
                (least, best) = (total, Some((first, losers)));
            }
        }
        best
    }

    fn place(&mut self, id: VReg, first: u16) {
        let content = id.as_u32();
        for (unit, own) in self.footprint(id, first) {
            self.owners[unit].add(Segment { content, ..own });
        }
        self.assignment.places[id] = Some(first);
    }

    fn remove(&mut self, id: VReg) {
        let first = self.assignment.places[id].take();
        for (unit, own) in self.footprint(id, first.expect("a rival has a place")) {
            self.owners[unit].clear(own.start, own.end);
        }
    }
}
