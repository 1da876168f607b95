//! Marks the loops that ptxas must not unroll.

use rustc_hash::FxHashSet;

use crate::ir::{Instruction, Metadata, Module, Value};
use crate::prepare::Program;
use crate::target::Job;

fn items<'a>(module: &'a Module, node: &'a Metadata) -> &'a [Metadata] {
    match module.resolve(node) {
        Metadata::Tuple(items) => items,
        _ => &[],
    }
}

fn forbids_unrolling(module: &Module, branch: &Instruction) -> bool {
    let attached = branch.metadata.iter();
    let loops = attached.filter(|(name, _)| name == "llvm.loop");
    let mut hints = loops.flat_map(|(_, node)| items(module, node));
    hints.any(|hint| match items(module, hint) {
        [Metadata::Text(key)] => key == "llvm.loop.unroll.disable",
        [Metadata::Text(key), Metadata::Value(count)] => {
            key == "llvm.loop.unroll.count" && matches!(count.value, Value::Bits(1))
        }
        _ => false,
    })
}

pub fn mark_rolled(job: Job, program: &mut Program) {
    let blocks = job.function.blocks.values();
    let rolled: FxHashSet<u32> = blocks
        .filter_map(|block| block.instructions.last())
        .filter(|branch| forbids_unrolling(job.module, branch))
        .map(|branch| branch.span.start)
        .collect();
    for latch in 0..program.blocks.len() {
        let block = &program.blocks[latch];
        let earliest = block.exit.edges().iter().map(|edge| edge.to).min();
        if let Some(header) = earliest.filter(|&header| header <= latch)
            && (!job.isa.library.costs.spare_bytes || rolled.contains(&block.span.start))
        {
            program.blocks[header].stays_rolled = true;
        }
    }
}
