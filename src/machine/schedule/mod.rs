//! Reorders each block before allocation, to hide latency without running out of registers.
//!
//! First comes a base order that needs few registers. A list scheduler then moves instructions up
//! from it, as long as that takes no bank over its limit anywhere. Where a bank has pressure steps,
//! its limit is the lowest that the base orders so far have met.

mod graph;
mod list;
mod pressure;
mod values;

use std::mem::take;

use super::liveness::Numbering;
use super::{Function, Inst, RegisterFile};
use graph::{Graph, Role};
use pressure::{Pressure, Tracker};
use values::Tracer;

/// The copies from and to physical registers stay beside their `Entry`, `Call` or `Return`.
pub fn schedule(function: &mut Function, file: &RegisterFile) {
    let units = Numbering::new(function, file);
    let liveness = units.liveness(function);
    let mut tracer = Tracer::new(function, &units);
    let mut needed = Pressure::default();
    let mut limits = needed.limits(file);
    for (index, block) in function.blocks.iter_mut().enumerate() {
        let mut graph = Graph::new(&block.insts, file);
        let edges = (&liveness.live_in[index][..], &liveness.live_out[index][..]);
        let values = tracer.trace(&mut block.insts, &graph, edges);
        for (readers, overwriter) in values.overwrites() {
            graph.put_before(readers, overwriter);
        }

        let given: Vec<usize> = (0..graph.nodes.len()).collect();
        let candidates = [
            graph.delay(&given, |node| node.role != Role::Effect),
            graph.delay(&given, |node| matches!(node.role, Role::Copy | Role::Leaf)),
        ];
        let strain =
            |order: &&Vec<usize>| Tracker::new(&values, limits, order).strain(&graph, order);
        let base = candidates.iter().min_by_key(strain);
        let base = base.expect("there are two candidates");
        let mut tracker = Tracker::new(&values, limits, base);
        let most = needed.combine(tracker.peak(base), i32::max);
        if most.0 != needed.0 {
            (needed, limits) = (most, most.limits(file));
            tracker.limit = limits;
        }
        let order = list::hoist(&graph, tracker, base);
        let order = graph.delay(&order, |node| node.role == Role::Copy);

        let mut insts: Vec<Option<Inst>> = take(&mut block.insts).into_iter().map(Some).collect();
        let places = order.iter().flat_map(|&id| graph.nodes[id].insts.clone());
        block.insts = places.filter_map(|place| insts[place].take()).collect();
    }
}
