//! Schedules the steps of one block into as few packets as it can.
//!
//! Each packet takes the ready steps that head the longest chains. The dependences between them hold
//! afterwards, and the exit is in the last packet.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use super::dependence::Graph;
use super::packet::Packet;
use super::step::{Effect, Step};

/// How many ready steps are tried for a packet, which keeps a huge block's time linear.
const WINDOW: usize = 24;

pub fn pack(steps: &[Step]) -> Vec<Packet> {
    let is_barrier = |step: &Step| step.effect == Effect::Barrier;
    let mut packets = Vec::new();
    for run in steps.chunk_by(|step, next| !is_barrier(step) && !is_barrier(next)) {
        match run {
            [step] if is_barrier(step) => packets.push(Packet::alone(step)),
            _ => packets.extend(best_schedule(run)),
        }
    }
    packets
}

fn best_schedule(steps: &[Step]) -> Vec<Packet> {
    let graph = Graph::new(steps);
    let measure = |packets: &Vec<Packet>| {
        let words: usize = packets.iter().map(Packet::size).sum();
        (packets.len(), words)
    };
    let has_floats = (steps.iter()).any(|step| step.words[0].as_made_float().is_some());
    let choices = [false].into_iter().chain(has_floats.then_some(true));
    let schedules = choices.map(|make_floats| schedule(steps, &graph, make_floats));
    schedules.min_by_key(measure).unwrap_or_default()
}

fn schedule(steps: &[Step], graph: &Graph, make_floats: bool) -> Vec<Packet> {
    let rank = |index: usize| (Reverse(graph.heights[index]), index);
    let mut needs = graph.needs.clone();
    let roots = (0..steps.len()).filter(|&index| needs[index] == 0);
    let mut ready: BTreeSet<_> = roots.map(rank).collect();
    let mut packets = Vec::new();
    while !ready.is_empty() {
        let mut packet = Packet::default();
        let mut waiting = Vec::new();
        while !packet.is_full()
            && waiting.len() < WINDOW
            && let Some(first @ (_, index)) = ready.pop_first()
        {
            if !packet.join(&steps[index], make_floats) {
                assert!(packet.size() > 0, "every step fits an empty packet");
                waiting.push(first);
                continue;
            }
            for &user in &graph.users[index] {
                needs[user] -= 1;
                if needs[user] == 0 {
                    ready.insert(rank(user));
                }
            }
        }
        ready.extend(waiting);
        packets.push(packet);
    }
    packets
}
