//! Computes the implicit inputs that have no register of their own.

use super::edit::Editor;
use crate::facts::Facts;
use crate::meaning::Op;
use crate::prepare::{Transfer, ValueId};
use crate::target::amdgpu::budget::GroupSize;
use crate::target::amdgpu::cpu::{Cpu, Generation};
use crate::target::amdgpu::inputs::{Derived, Launch, PASSED_ITEMS};
use crate::target::amdgpu::registers::FIRST_VECTOR;
use crate::target::amdgpu::segment::Segment;

const ID_BITS: u32 = 10;

pub fn derive(editor: &mut Editor, launch: Option<Launch>) {
    let is_derived = |argument: &mut Transfer| Derived::at(argument.location).is_some();
    let derived: Vec<Transfer> = editor
        .program
        .arguments
        .extract_if(.., is_derived)
        .collect();
    for Transfer {
        value, location, ..
    } in derived
    {
        let new = match (Derived::at(location), launch) {
            (Some(Derived::Item(axis)), _) => item(editor, launch, axis),
            (Some(Derived::Items), Some(launch)) => packed_items(editor, launch),
            (Some(Derived::Hidden), Some(launch)) => {
                let job = editor.job;
                let segment = Segment::new(job.target, job.module, job.function, true);
                let start = super::arguments::start(editor, launch);
                editor.with_constant(Op::Add, start, segment.hidden_offset)
            }
            _ => editor.constant(editor.program.width(value), 0),
        };
        editor.replace(value, new);
    }
}

/// gfx10 starts a kernel with a register for each id. The others pack them as a call does.
fn are_apart(editor: &Editor, launch: Launch) -> bool {
    launch.dimensions == 1 || Cpu::new(&editor.job.isa.features).generation == Generation::Gfx10
}

fn item(editor: &mut Editor, launch: Option<Launch>, axis: usize) -> ValueId {
    let extent = GroupSize::of(editor.job.module, editor.job.function).extents[axis];
    let unit = match launch {
        Some(launch) if axis >= launch.dimensions || extent == 1 => return editor.constant(32, 0),
        Some(launch) if are_apart(editor, launch) => {
            let facts = Facts::in_range(32, 0, extent.into());
            return editor.register(FIRST_VECTOR + axis as u16, facts);
        }
        Some(_) => FIRST_VECTOR,
        None => PASSED_ITEMS,
    };
    let packed = editor.register(unit, Facts::unknown(32));
    let shifted = editor.with_constant(Op::LShr, packed, u64::from(ID_BITS) * axis as u64);
    editor.with_constant(Op::And, shifted, u64::from(extent.next_power_of_two()) - 1)
}

fn packed_items(editor: &mut Editor, launch: Launch) -> ValueId {
    if !are_apart(editor, launch) {
        return editor.register(FIRST_VECTOR, Facts::unknown(32));
    }
    let mut packed = item(editor, Some(launch), 0);
    for axis in 1..launch.dimensions {
        let id = item(editor, Some(launch), axis);
        let shifted = editor.with_constant(Op::Shl, id, u64::from(ID_BITS) * axis as u64);
        packed = editor.integer(Op::Or, &[packed, shifted]);
    }
    packed
}
