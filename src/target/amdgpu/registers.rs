//! The register file. Units are numbered as the hardware numbers source operands.

use super::cpu::Cpu;
use super::shader;
use crate::machine::{BankLayout, RegisterFile};
use crate::target::Job;

pub const VCC: u16 = 106;
pub const FIRST_VECTOR: u16 = 256;
pub const UNIT_COUNT: u16 = 512;

/// s30 and s31 hold the return address, and s32 the stack pointer.
pub const FREE_SCALARS: u16 = 30;
const SHADER_SCALARS: u16 = 96;

/// From v40 on, every other eight belong to the caller.
fn is_callee_saved(vector: u16) -> bool {
    vector >= 40 && vector % 16 >= 8
}

/// A callable function leaves the callee-saved registers alone. `vcc` is handed out after allocation.
pub fn file(job: Job) -> RegisterFile {
    let cpu = Cpu::new(&job.isa.features);
    let is_shader = shader::is_shader(job);
    let scalars = match is_shader {
        true => 0..SHADER_SCALARS,
        false if cpu.buffer_stack => 4..FREE_SCALARS,
        false => 0..FREE_SCALARS,
    };
    let vectors = (0..UNIT_COUNT - FIRST_VECTOR).filter(|&v| is_shader || !is_callee_saved(v));
    let vector = BankLayout {
        order: vectors.map(|index| FIRST_VECTOR + index).collect(),
        least_units: 1,
        pair_alignment: if cpu.aligned_pairs { 2 } else { 1 },
        spread: 0,
        pressure_limit: 40,
        spill_bank: None,
        ..Default::default()
    };
    let scalar = |least_units: u16| BankLayout {
        order: scalars.clone().collect(),
        least_units: least_units as u8,
        pair_alignment: 2,
        spread: 0,
        pressure_limit: scalars.len() / 2,
        spill_bank: Some(job.isa.bank("v")),
        ..Default::default()
    };
    RegisterFile {
        unit_count: UNIT_COUNT,
        banks: vec![vector, scalar(1), scalar(cpu.mask_units())],
        runtime_calls: None,
        ..Default::default()
    }
}

/// The name of `count` registers from `unit` on.
pub fn name(unit: u16, count: u16) -> String {
    let (letter, index) = match unit {
        VCC => return "vcc".into(),
        FIRST_VECTOR.. => ('v', unit - FIRST_VECTOR),
        _ => ('s', unit),
    };
    match count {
        1 => format!("{letter}{index}"),
        _ => format!("{letter}[{index}:{}]", index + count - 1),
    }
}
