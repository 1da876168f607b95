//! In a kernel, a load that nothing can come before may use the read-only space too.
//!
//! It keeps its region, and the target must finish it before a later store.

use super::builder::Builder;
use super::regions::constant_argument;
use super::spaces::{Memory, Spaces};
use super::{Effect, Program};
use crate::meaning::{Op, Shape};

pub fn mark_early_loads(builder: &mut Builder, spaces: &Spaces) {
    let Some(read_only) = spaces.read_only else {
        return;
    };
    let read_only = builder.constant(32, read_only.into());
    let program = &mut builder.program;
    let is_late = late_blocks(program, spaces);
    for block in (0..is_late.len()).filter(|&block| !is_late[block]) {
        for index in 0..program.blocks[block].effects.len() {
            let effect = &program.blocks[block].effects[index];
            if disturbs(program, effect, spaces) {
                break;
            }
            if effect.only_reads && memory(program, effect, spaces) == Some(Memory::Global) {
                program.blocks[block].effects[index].args[0] = read_only;
            }
        }
    }
}

/// For each block, whether it may start after global memory has changed.
fn late_blocks(program: &Program, spaces: &Spaces) -> Vec<bool> {
    let blocks = &program.blocks;
    let has_disturbance = |&block: &usize| {
        let mut effects = blocks[block].effects.iter();
        effects.any(|effect| disturbs(program, effect, spaces))
    };
    let mut pending: Vec<usize> = (0..blocks.len()).filter(has_disturbance).collect();
    let mut is_late = vec![false; blocks.len()];
    while let Some(block) = pending.pop() {
        for edge in blocks[block].exit.edges() {
            if !std::mem::replace(&mut is_late[edge.to], true) {
                pending.push(edge.to);
            }
        }
    }
    is_late
}

/// The memory of a load or a store.
fn memory(program: &Program, effect: &Effect, spaces: &Spaces) -> Option<Memory> {
    effect
        .op()
        .filter(|op| matches!(op.shape(), Shape::Load | Shape::Store))?;
    spaces.memory(constant_argument(program, effect, 0)? as u32)
}

/// After a barrier or a fence, the stores of other threads count too.
fn disturbs(program: &Program, effect: &Effect, spaces: &Spaces) -> bool {
    let only_crosses_lanes = |op: Op| !op.touches_memory() && op != Op::Barrier;
    !effect.only_reads
        && !effect.op().is_some_and(only_crosses_lanes)
        && memory(program, effect, spaces).is_none_or(|own| own == Memory::Global)
}
