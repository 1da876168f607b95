//! Gives each group physical units: the pinned ones first, and then the rest as they come to life.
//! Where none are free, the groups that are used least for their length give way.

use std::cmp::Reverse;

use cranelift_entity::{EntityRef, SecondaryMap};
use smallvec::SmallVec;

use super::coalesce::{Group, Groups, any_conflict};
use super::timeline::{Segment, Timeline};
use super::{RegisterFile, VReg};

pub struct Assignment {
    /// The first unit of each group that has one.
    pub places: SecondaryMap<VReg, Option<u16>>,
    pub spilled: Vec<VReg>,
}

pub struct Problem<'a> {
    pub file: &'a RegisterFile,
    pub groups: &'a Groups,
    /// The values that the code itself keeps in physical units.
    pub fixed: &'a [Timeline],
    /// The cost of spilling each group, for each point that this frees. Infinite forbids it.
    pub weights: &'a SecondaryMap<VReg, f32>,
}

impl Problem<'_> {
    pub fn solve(&self) -> Result<Assignment, String> {
        let mut best = Assigner::new(self, Tactic::Spread).run()?;
        // Spreading breaks up pairs, and is not worth a spill or a register that must be saved.
        for tactic in [Tactic::Packed, Tactic::PairsFirst] {
            if best.overflow() == (0, 0) {
                break;
            }
            let other = Assigner::new(self, tactic).run()?;
            if other.overflow() < best.overflow() {
                best = other;
            }
        }
        Ok(best.assignment)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Tactic {
    /// Among a bank's leading units, take those furthest from any other value.
    Spread,
    /// Among them, take the unit whose neighbour is taken, to keep pairs free.
    Packed,
    /// The same, after placing all the pairs.
    PairsFirst,
}

struct Assigner<'a> {
    problem: &'a Problem<'a>,
    tactic: Tactic,
    /// For each physical unit, the groups that it holds.
    owners: Vec<Timeline>,
    assignment: Assignment,
}

impl<'a> Assigner<'a> {
    fn new(problem: &'a Problem, tactic: Tactic) -> Self {
        Self {
            problem,
            tactic,
            owners: vec![Timeline::default(); problem.fixed.len()],
            assignment: Assignment {
                places: SecondaryMap::new(),
                spilled: Vec::new(),
            },
        }
    }

    fn run(mut self) -> Result<Self, String> {
        let groups = &self.problem.groups.0;
        let turn = |(id, group): (VReg, &Group)| {
            let waits = self.tactic == Tactic::PairsFirst && group.lines.len() == 1;
            Some((group.pin.is_none(), waits, group.hull()?.0, id))
        };
        let mut queue: Vec<_> = groups.iter().filter_map(turn).collect();
        queue.sort_unstable();
        for (.., id) in queue {
            if self.place_if_free(id) {
                continue;
            }
            let Some((first, losers)) = self.cheapest_eviction(id) else {
                if self.problem.weights[id].is_infinite() {
                    return Err("an instruction that needs more registers than there are".into());
                }
                self.assignment.spilled.push(id);
                continue;
            };
            losers.iter().for_each(|&loser| self.remove(loser));
            self.place(id, first);
            for loser in losers {
                if !self.place_if_free(loser) {
                    self.assignment.spilled.push(loser);
                }
            }
        }
        Ok(self)
    }

    /// In the banks that spread: the groups spilled, and the units used besides the leading ones.
    fn overflow(&self) -> (usize, usize) {
        let Problem { file, groups, .. } = self.problem;
        let spilled = self.assignment.spilled.iter();
        let spilled = spilled.filter(|&&id| file.layout(groups.0[id].bank).spread > 0);
        let banks = file.banks.iter().filter(|layout| layout.spread > 0);
        let trailing = banks.flat_map(|layout| layout.order.iter().skip(layout.spread));
        let used = trailing.filter(|&&unit| !self.owners[usize::from(unit)].segments().is_empty());
        (spilled.count(), used.count())
    }

    /// Each segment of the group, with the unit that it takes if the group starts at `first`.
    fn footprint(&self, id: VReg, first: u16) -> impl Iterator<Item = (usize, Segment)> + use<'a> {
        let lines = (usize::from(first)..).zip(&self.problem.groups.0[id].lines);
        lines.flat_map(|(unit, line)| line.segments().iter().map(move |&own| (unit, own)))
    }

    fn rivals(&self, id: VReg, first: u16) -> impl Iterator<Item = VReg> {
        let footprint = self.footprint(id, first);
        let owners = footprint.flat_map(|(unit, own)| self.owners[unit].during(own.start, own.end));
        owners.map(|owner| VReg::new(owner.content as usize))
    }

    /// Whether the group could start at `first`, a unit of its bank, but for other groups.
    fn suits(&self, id: VReg, first: u16) -> bool {
        let group = &self.problem.groups.0[id];
        let size = group.lines.len();
        (size == 1 || self.problem.file.offers(group.bank, first, size))
            && !any_conflict(&self.problem.fixed[first.into()..], &group.lines)
    }

    fn place_if_free(&mut self, id: VReg) -> bool {
        let group = &self.problem.groups.0[id];
        let layout = self.problem.file.layout(group.bank);
        let is_free = |&first: &u16| {
            usize::from(first) + group.lines.len() <= self.owners.len()
                && self.rivals(id, first).next().is_none()
                && self.suits(id, first)
        };
        let (leading, trailing) = layout.order.split_at(layout.spread.min(layout.order.len()));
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
            .or_else(|| trailing.iter().copied().find(is_free));
        found.inspect(|&first| self.place(id, first)).is_some()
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
        let layout = self.problem.file.layout(self.problem.groups.0[id].bank);
        let (mut least, mut best) = (weights[id], None);
        for &first in layout.order.iter().filter(|&&first| self.suits(id, first)) {
            let (mut total, mut losers) = (0.0, SmallVec::new());
            let is_cheaper = self.rivals(id, first).all(|rival| {
                if !losers.contains(&rival) {
                    losers.push(rival);
                    total += weights[rival];
                }
                total < least
            });
            if is_cheaper {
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
