//! Sends fewer atomics to memory: one for neighbours, one for a loop, and one for a wave.
//!
//! A prepared function comes in and goes out. The algebra is in `rewrites/atomics.rules`, and the ways
//! across lanes are in each target's `wave.rules`. `notes/atomics.md` says what a program can observe.

mod accumulate;
mod counted;
mod editor;
mod elect;
mod elected;
mod forms;
mod neighbours;
mod proof;
#[cfg(test)]
mod tests;
mod update;
mod whole_wave;

pub use proof::prove;

use cranelift_entity::EntitySet;

use crate::isa::Isa;
use crate::meaning::atomic::Kind;
use crate::prepare::{Builder, Program, ValueId};
use editor::Editor;
use update::Updates;

/// What a target knows of the waves that run one function.
pub struct Waves {
    /// The values that may differ between the lanes that reach an instruction together.
    pub divergent: EntitySet<ValueId>,
    /// What orders memory for one lane orders it for all.
    pub run_in_step: bool,
    /// The entry that tells the lanes which may write memory from those which only help.
    pub live_lanes: Option<&'static str>,
    /// Whether a later tool does this by itself: from the kind, the width, whether the result is used
    /// and whether the operand is uniform.
    pub merges_itself: fn(Kind, u32, bool, bool) -> bool,
}

pub struct Task<'a> {
    pub isa: &'a Isa,
    pub may_regroup: bool,
    /// How many of the function's first arguments are implicit.
    pub implicit_count: usize,
    /// It may add and reorder blocks.
    pub waves: &'a dyn Fn(&mut Program) -> Option<Waves>,
}

/// Gives whether the function has an atomic that could be combined.
pub fn reduce_atomics(task: Task, program: &mut Program) -> bool {
    let updates = Updates::new(task.isa, task.may_regroup);
    let mut effects = program.blocks.iter().flat_map(|block| &block.effects);
    if !effects.any(|effect| updates.of(program, effect).is_some()) {
        return false;
    }
    let identities: Vec<ValueId> = program
        .arguments
        .iter()
        .take(task.implicit_count)
        .map(|it| it.value)
        .collect();
    let mut editor = Editor {
        isa: task.isa,
        builder: Builder::default(),
        block: 0,
        active: None,
    };
    std::mem::swap(editor.program(), program);
    neighbours::merge(&mut editor, &updates);
    accumulate::accumulate(&mut editor, &updates);
    if let Some(costs) = task.isa.library.costs.atomics
        && let Some(waves) = (task.waves)(editor.program())
    {
        elect::elect(&mut editor, &updates, &waves, costs, &identities);
    }
    std::mem::swap(editor.program(), program);
    true
}
