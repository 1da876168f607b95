//! Chooses the blocks that a wave without active lanes jumps over.

use super::plan::{Entrance, Plan};
use crate::isa::Encoding;
use crate::machine::{self, Inst, Kind};

/// A branch costs an instruction each time, and seldom is taken. Below this much work it does not pay.
const LEAST_WORK: usize = 16;
const WORK_OF_A_STORE: usize = 4;

pub struct Skips {
    /// Where each block that is skipped sends the wave.
    pub targets: Vec<Option<usize>>,
    /// The blocks that may still run without lanes.
    pub may_be_empty: Vec<bool>,
}

fn lines(inst: &Inst) -> &[String] {
    match inst.instruction().map(|own| &own.encoding) {
        Some(Encoding::Text(lines)) => lines,
        _ => &[],
    }
}

fn has_effect(inst: &Inst) -> bool {
    inst.instruction().is_some_and(|own| own.effect)
}

/// The scalar unit ignores `exec`, and without lanes its operands may be anything.
fn needs_lanes(inst: &Inst) -> bool {
    let is_scalar = |line: &String| line.starts_with("s_");
    matches!(inst.kind, Kind::Call(_) | Kind::Asm(_))
        || (has_effect(inst) && lines(inst).iter().any(is_scalar))
}

fn work(inst: &Inst) -> usize {
    match has_effect(inst) {
        // The wave would wait for a load, even one without lanes.
        true if !inst.defs.is_empty() => LEAST_WORK,
        true => WORK_OF_A_STORE,
        false => lines(inst).len(),
    }
}

pub fn choose(code: &machine::Function, plan: &Plan) -> Skips {
    let graph = plan.graph;
    let enters_loop = |block: usize| graph.headed_by(block + 1).is_some();
    // The work of all the blocks before each.
    let mut work_before = vec![0];
    for (index, block) in code.blocks.iter().enumerate() {
        let own = block.insts.iter().map(work).sum::<usize>() + 1;
        let of_loop = if enters_loop(index) { LEAST_WORK } else { 0 };
        work_before.push(work_before[index] + own + of_loop);
    }
    let mut skips = Skips {
        targets: Vec::new(),
        may_be_empty: Vec::new(),
    };
    for (index, block) in code.blocks.iter().enumerate() {
        let thins = |&from: &usize| plan.is_divergent(from) || skips.may_be_empty[from];
        let may_be_empty = match plan.entrance(index) {
            _ if graph.headed_by(index).is_some() => false,
            _ if plan.keeps_lanes(index) => skips.may_be_empty[graph.anchors[index]],
            Entrance::Plain => graph.predecessors[index].iter().any(thins),
            _ => true,
        };
        // Without lanes, a uniform test might never end its loop.
        let tests_rounds = graph.closed_by(index).is_some()
            && graph.successors[index].len() == 2
            && !plan.is_divergent(index);
        let is_wanted = |target: &usize| {
            work_before[*target] - work_before[index] >= LEAST_WORK
                || tests_rounds
                || block.insts.iter().any(needs_lanes)
        };
        let target = plan.skip(index).filter(|_| may_be_empty).filter(is_wanted);
        skips.targets.push(target);
        skips.may_be_empty.push(may_be_empty && target.is_none());
    }
    skips
}
