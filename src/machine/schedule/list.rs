//! The list scheduler. It issues one instruction a cycle, the one on the longest path first.

use std::cmp::Reverse;
use std::collections::VecDeque;

use super::graph::{Graph, Role};
use super::pressure::Tracker;

/// How far up a node may move. This bounds the time for each node.
const WINDOW: usize = 128;

/// The `base` order, with nodes moved up.
pub fn hoist(graph: &Graph, tracker: Tracker, base: &[usize]) -> Vec<usize> {
    let mut heights = vec![0; base.len()];
    for &id in base.iter().rev() {
        let paths = graph.nodes[id].after.iter();
        let paths = paths.map(|&(later, cycles)| heights[later] + cycles);
        heights[id] = paths.max().unwrap_or(0);
    }
    let mut list = List {
        graph,
        tracker,
        heights,
        pending: base.iter().copied().collect(),
        waits_for: (0..base.len()).map(|id| graph.waits_for(id)).collect(),
        ready_at: vec![0; base.len()],
        now: 0,
    };
    // The first node may be `Entry`.
    let mut order = vec![list.issue(0)];
    while !list.pending.is_empty() {
        order.push(list.issue(list.choose()));
    }
    order
}

struct List<'a> {
    graph: &'a Graph,
    tracker: Tracker<'a>,
    /// For each node, the cycles from it to the end of the block.
    heights: Vec<u32>,
    pending: VecDeque<usize>,
    waits_for: Vec<usize>,
    ready_at: Vec<u32>,
    now: u32,
}

impl List<'_> {
    /// The place among the pending nodes of the one to issue. The first is always allowed.
    fn choose(&self) -> usize {
        let tracker = &self.tracker;
        let (mut live, mut peak) = (tracker.live, tracker.live);
        let mut is_past_call = false;
        let mut best = None;
        for (place, &id) in self.pending.iter().take(WINDOW).enumerate() {
            let role = self.graph.nodes[id].role;
            if self.waits_for[id] == 0 && role != Role::Call {
                let growth = tracker.at_once[id];
                let room = tracker
                    .limit
                    .combine(peak, |limit, peak| match is_past_call {
                        // What lives through a call needs a register that must be saved.
                        true => 0,
                        false => (limit - peak).max(0),
                    });
                let fits = (growth.0.iter().zip(room.0)).all(|(&units, room)| units <= room);
                if role == Role::Copy && fits {
                    return place;
                }
                if place == 0 || fits {
                    let stall = self.ready_at[id].saturating_sub(self.now);
                    let rank = (stall, Reverse(self.heights[id]), place);
                    best = Some(best.map_or(rank, |best| rank.min(best)));
                }
            }
            is_past_call |= role == Role::Call;
            live = live.plus(tracker.in_order[id]);
            peak = peak.combine(live, i32::max);
        }
        best.map_or(0, |(.., place)| place)
    }

    fn issue(&mut self, place: usize) -> usize {
        let id = self.pending.remove(place).expect("the node is pending");
        let node = &self.graph.nodes[id];
        let start = if node.role == Role::Copy {
            self.ready_at[id]
        } else {
            let start = self.now.max(self.ready_at[id]);
            self.now = start + 1;
            start
        };
        for &(later, cycles) in &node.after {
            self.waits_for[later] -= 1;
            self.ready_at[later] = self.ready_at[later].max(start + cycles);
        }
        self.tracker.place(id);
        id
    }
}
