//! What a driver must know to run a pixel shader: pairs of a hardware register and its value.

use super::cpu::{Cpu, Generation};
use super::line::Line;
use super::registers::{FIRST_VECTOR, VCC};
use crate::error::{Fault, Result};
use crate::ir::Convention;
use crate::isa::abi::{Location, Signature};
use crate::target::Job;

const PROGRAM_RESOURCES_1: u32 = 0xb028;
const PROGRAM_RESOURCES_2: u32 = 0xb02c;
const SCRATCH_RING_SIZE: u32 = 0x286e8;
const INPUTS_ENABLED: u32 = 0x286cc;
const INPUTS_ADDRESSED: u32 = 0x286d0;
const INPUT_COUNT: usize = 16;
/// gfx9 allocates `vcc`, the XNACK mask and the scratch base along with a program's scalar registers.
const HIDDEN_SCALARS: u32 = 6;

pub fn is_shader(job: Job) -> bool {
    job.function.convention == Convention::AmdgpuPs
}

pub fn check_system(job: Job) -> Result<()> {
    match super::system(job.target) {
        system @ ("amdhsa" | "amdpal") => {
            let fault = Fault::unsupported(job.global.span, format!("a shader for {system}"));
            Err(fault.with_help("use the triple amdgcn-amd-mesa3d"))
        }
        _ => Ok(()),
    }
}

/// Every input is enabled, so each argument arrives where its position puts it.
pub fn configuration(job: Job, cpu: Cpu, signature: &Signature, lines: &[Line]) -> String {
    let slots = signature.params.iter().flatten().chain(&signature.result);
    let passed = slots.filter_map(|slot| match slot.location {
        Location::Register(unit) => Some(unit),
        Location::Memory(_) => None,
    });
    let named = lines
        .iter()
        .flat_map(|line| (line.reads | line.writes).iter());
    let units: Vec<u16> = passed.chain(named).collect();
    let count = |first: u16, end: u16| {
        let within = units.iter().filter(|unit| (first..end).contains(unit));
        within.max().map_or(0, |last| u32::from(last - first) + 1)
    };
    let granule = match cpu.generation {
        Generation::Gfx9 => 8,
        Generation::Gfx1250 => 16,
        _ => 256 / cpu.lanes,
    };
    let vector_blocks = count(FIRST_VECTOR, u16::MAX).saturating_sub(1) / granule;
    let scalar_blocks = match cpu.generation {
        Generation::Gfx9 => (count(0, VCC) + HIDDEN_SCALARS - 1) / 8,
        _ => 0,
    };
    // The hardware hangs unless one kind of interpolation is on, and the first input is one.
    let params = job.function.params.iter();
    let inputs = params
        .filter(|param| !param.attributes.has("inreg"))
        .count();
    let enabled = (1 << inputs.clamp(1, INPUT_COUNT)) - 1;
    let settings = [
        (PROGRAM_RESOURCES_1, vector_blocks | scalar_blocks << 6),
        (SCRATCH_RING_SIZE, 0),
        (PROGRAM_RESOURCES_2, 0),
        (INPUTS_ENABLED, enabled),
        (INPUTS_ADDRESSED, enabled),
    ];
    let settings = settings.map(|(register, value)| format!("\t.long {register:#x}, {value}\n"));
    format!(
        "\t.section .AMDGPU.config,\"\",@progbits\n{}",
        settings.concat()
    )
}
