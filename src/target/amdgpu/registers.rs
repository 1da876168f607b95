//! The register file. Units are numbered as the hardware numbers source operands.

use super::budget::Budget;
use super::cpu::{Cpu, Generation};
use super::role::Role;
use super::stack::{BUILT_DESCRIPTOR, Stack};
use super::survey::Survey;
use crate::machine::{BankLayout, RegisterFile, RuntimeCalls};
use crate::target::Job;

/// Arguments take the scalar registers below this pair.
pub const RETURN_ADDRESS: u16 = 30;
pub const STACK_POINTER: u16 = 32;
pub const FRAME_POINTER: u16 = 33;
/// The incoming stack pointer, in a function that aligns its frame further.
pub const BASE_POINTER: u16 = 34;
pub const VCC: u16 = 106;
pub const FIRST_TRAP: u16 = 108;
pub const M0: u16 = 124;
pub const EXEC: u16 = 126;
pub const FIRST_VECTOR: u16 = 256;
pub const UNIT_COUNT: u16 = 512;

/// A callable function keeps its caller's scalar registers in the lanes of this one, and if need be of the next.
pub const SAVED_SCALARS: u16 = FIRST_VECTOR + 40;
/// With more than this, and the six that the hardware adds, a SIMD of gfx9 holds a wave less.
const GFX9_SCALARS: u16 = 94;

/// Past the arguments, runs of eight belong to the caller and the callee in turn.
pub fn is_callee_saved(unit: u16) -> bool {
    match unit {
        STACK_POINTER => false,
        RETURN_ADDRESS..40 | 96..VCC => true,
        40..96 => unit % 16 < 8,
        SAVED_SCALARS.. => unit % 16 >= 8,
        _ => false,
    }
}

fn scalars(job: Job, cpu: Cpu, makes_calls: bool) -> Vec<u16> {
    let is_callable = Role::of(job.function) == Role::Callable;
    let descriptor = Stack::new(job, cpu).descriptor;
    let is_reserved = |unit: u16| match unit {
        0..4 => descriptor == Some(0),
        RETURN_ADDRESS..STACK_POINTER => is_callable || makes_calls,
        STACK_POINTER | FRAME_POINTER => true,
        BASE_POINTER => is_callable,
        _ => descriptor == Some(BUILT_DESCRIPTOR) && unit >= BUILT_DESCRIPTOR,
    };
    let end = if cpu.generation == Generation::Gfx9 {
        GFX9_SCALARS
    } else {
        VCC
    };
    (0..end).filter(|&unit| !is_reserved(unit)).collect()
}

/// A callable function takes the callee-saved registers last. `vcc` is handed out after allocation.
pub fn file(job: Job) -> RegisterFile {
    let cpu = Cpu::new(&job.isa.features);
    let budget = Budget::new(job, cpu);
    let makes_calls = Survey::of(job.target).makes_calls(job.id);
    let mut scalars = scalars(job, cpu, makes_calls);
    let mut vectors: Vec<u16> = (FIRST_VECTOR..FIRST_VECTOR + budget.vectors).collect();
    let mut steps = budget.steps;
    let mut scalar_limit = scalars.len() * 3 / 4;
    if Role::of(job.function) == Role::Callable {
        vectors.retain(|unit| !(SAVED_SCALARS..SAVED_SCALARS + 2).contains(unit));
        scalars.sort_by_key(|&unit| is_callee_saved(unit));
        vectors.sort_by_key(|&unit| is_callee_saved(unit));
        scalar_limit = RETURN_ADDRESS.into();
        steps = vec![usize::from(SAVED_SCALARS - FIRST_VECTOR)];
    }
    let vector = BankLayout {
        order: vectors,
        least_units: 1,
        pair_alignment: if cpu.aligned_pairs { 2 } else { 1 },
        pressure_limit: steps[0],
        pressure_steps: steps,
        ..BankLayout::default()
    };
    let scalar = |least_units: u16| BankLayout {
        order: scalars.clone(),
        least_units: least_units as u8,
        pair_alignment: 2,
        tuple_alignment: 4,
        spill_lanes: cpu.lanes as u8,
        pressure_limit: scalar_limit,
        spill_bank: Some(job.isa.bank("v")),
        ..BankLayout::default()
    };
    let is_lost = |&unit: &u16| !is_callee_saved(unit) && unit != STACK_POINTER;
    let calls = makes_calls.then(|| RuntimeCalls {
        first_unit: FIRST_VECTOR,
        clobbered: (0..VCC)
            .chain(FIRST_VECTOR..UNIT_COUNT)
            .filter(is_lost)
            .collect(),
    });
    RegisterFile {
        unit_count: UNIT_COUNT,
        banks: vec![
            vector,
            BankLayout {
                uniform: true,
                ..scalar(1)
            },
            scalar(cpu.mask_units()),
        ],
        runtime_calls: calls,
        execution_mask: Some(EXEC),
    }
}

/// The name of `count` registers from `unit` on.
pub fn name(unit: u16, count: u16) -> String {
    let (prefix, index) = match unit {
        VCC => return "vcc".into(),
        M0 => return "m0".into(),
        EXEC => return "exec".into(),
        FIRST_VECTOR.. => ("v", unit - FIRST_VECTOR),
        FIRST_TRAP.. => ("ttmp", unit - FIRST_TRAP),
        _ => ("s", unit),
    };
    match count {
        1 => [prefix, itoa::Buffer::new().format(index)].concat(),
        _ => format!("{prefix}[{index}:{}]", index + count - 1),
    }
}
