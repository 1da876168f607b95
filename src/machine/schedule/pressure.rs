//! Counts the live units of each bank while the nodes of a block are placed.

use cranelift_entity::EntityRef;
use smallvec::SmallVec;

use super::graph::{Graph, Role};
use super::values::Values;
use crate::machine::{BankLayout, RegisterFile};

const MOST_BANKS: usize = 8;
/// Of the units of a pressure step, one in this many is left for the gaps between tuples.
const SLACK_SHARE: usize = 10;

/// A number of units for each bank.
#[derive(Clone, Copy, Default)]
pub struct Pressure(pub [i32; MOST_BANKS]);

impl Pressure {
    pub fn combine(self, other: Self, with: impl Fn(i32, i32) -> i32) -> Self {
        Self(std::array::from_fn(|bank| {
            with(self.0[bank], other.0[bank])
        }))
    }

    pub fn plus(self, other: Self) -> Self {
        self.combine(other, |a, b| a + b)
    }

    pub fn total(self) -> i32 {
        self.0.iter().sum()
    }

    /// What each bank may have live in a function that cannot do with less than this.
    pub fn limits(self, file: &RegisterFile) -> Self {
        let limit = |layout: &BankLayout, needed: i32| {
            let lowest = layout.order.iter().min().copied().unwrap_or(0);
            let usable = layout.pressure_steps.iter().map(|&step| {
                let units = layout.order.iter();
                let count = units
                    .filter(|&&unit| usize::from(unit - lowest) < step)
                    .count();
                (count, count - count / SLACK_SHARE)
            });
            let mut limit = layout.pressure_limit.min(layout.order.len());
            for (count, with_slack) in usable {
                limit = with_slack;
                if count as i32 >= needed {
                    break;
                }
            }
            limit as i32
        };
        let mut limits = Self::default();
        for (bank, layout) in file.banks.iter().enumerate() {
            limits.0[bank] = limit(layout, self.0[bank]);
        }
        limits
    }
}

pub struct Tracker<'a> {
    values: &'a Values,
    pub limit: Pressure,
    pub live: Pressure,
    /// For each node, how it changes the pressure if the nodes that are left keep their order.
    pub in_order: Vec<Pressure>,
    /// For each node, how it changes the pressure if it is placed now.
    pub at_once: Vec<Pressure>,
    /// For each value, its readers in order. The last has not been placed.
    readers: Vec<SmallVec<[usize; 2]>>,
    unplaced_readers: Vec<usize>,
    is_placed: Vec<bool>,
}

impl<'a> Tracker<'a> {
    pub fn new(values: &'a Values, limit: Pressure, order: &[usize]) -> Self {
        let mut ranks = vec![0; order.len()];
        for (rank, &id) in order.iter().enumerate() {
            ranks[id] = rank;
        }
        let mut tracker = Self {
            values,
            limit,
            live: Pressure::default(),
            in_order: vec![Pressure::default(); order.len()],
            at_once: vec![Pressure::default(); order.len()],
            readers: Vec::with_capacity(values.all.len()),
            unplaced_readers: values.all.iter().map(|own| own.readers.len()).collect(),
            is_placed: vec![false; order.len()],
        };
        for value in &values.all {
            let bank = value.bank.index();
            let mut readers = value.readers.clone();
            readers.sort_unstable_by_key(|&id| ranks[id]);
            let is_needed = i32::from(value.is_live_out || !readers.is_empty());
            match value.writer {
                Some(id) => {
                    tracker.in_order[id].0[bank] += is_needed;
                    tracker.at_once[id].0[bank] += is_needed;
                }
                None => tracker.live.0[bank] += is_needed,
            }
            if let Some(&last) = readers.last().filter(|_| !value.is_live_out) {
                tracker.in_order[last].0[bank] -= 1;
                tracker.at_once[last].0[bank] -= i32::from(readers.len() == 1);
            }
            tracker.readers.push(readers);
        }
        tracker
    }

    pub fn peak(&self, order: &[usize]) -> Pressure {
        let (mut live, mut peak) = (self.live, self.live);
        for &id in order {
            live = live.plus(self.in_order[id]);
            peak = peak.combine(live, i32::max);
        }
        peak
    }

    /// How hard an order is on the allocator: the most units over the limits, the units that
    /// live through calls, and the units over the limits summed along the block.
    pub fn strain(mut self, graph: &Graph, order: &[usize]) -> (i32, i64) {
        let (mut worst, mut worst_at_call, mut sum) = (0, 0, 0);
        for &id in order {
            self.live = self.live.plus(self.in_order[id]);
            let excess = self
                .live
                .combine(self.limit, |live, limit| (live - limit).max(0));
            worst = worst.max(excess.total());
            sum += i64::from(excess.total());
            if graph.nodes[id].role == Role::Call {
                worst_at_call = worst_at_call.max(self.live.total());
            }
        }
        (worst + worst_at_call, sum)
    }

    pub fn place(&mut self, id: usize) {
        self.live = self.live.plus(self.at_once[id]);
        self.is_placed[id] = true;
        for &index in &self.values.read_by[id] {
            let (value, readers) = (&self.values.all[index], &mut self.readers[index]);
            self.unplaced_readers[index] -= 1;
            let was_last = readers.last() == Some(&id);
            while readers.last().is_some_and(|&last| self.is_placed[last]) {
                readers.pop();
            }
            if let Some(&last) = readers.last().filter(|_| !value.is_live_out) {
                let bank = value.bank.index();
                self.in_order[last].0[bank] -= i32::from(was_last);
                self.at_once[last].0[bank] -= i32::from(self.unplaced_readers[index] == 1);
            }
        }
    }
}
