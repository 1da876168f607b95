//! The hazards of gfx1010 to gfx1012, which gfx1030 no longer has.

use super::super::{Fix, Hazard, Pair, Pattern, Primer, Window};
use super::{all_if, open, vector_writes};
use crate::target::amdgpu::line::{Line, Unit, Units};

fn waits_for(line: &Line, counts: &[&str]) -> bool {
    line.unit == Unit::Wait && (counts.iter()).all(|&count| line.words().any(|word| word == count))
}

/// Local memory has one unit of the set, and global and private memory another.
fn kind_of_memory(line: &Line, is_opposite: bool) -> Units {
    let (local, global) = (Units::of(0..1), Units::of(1..2));
    match (line.unit, is_opposite) {
        (Unit::Local, false) | (Unit::Memory, true) => local,
        (Unit::Local, true) | (Unit::Memory, false) => global,
        (unit, _) => (local | global).when(unit == Unit::Unknown),
    }
}

fn settles_memory(line: &Line) -> Units {
    all_if(matches!(line.unit, Unit::Local | Unit::Memory) || line.mnemonic == "s_waitcnt_vscnt")
}

/// These have no operands in registers, and are not run by the scalar unit proper.
fn is_program_control(line: &Line) -> bool {
    (line.reads | line.writes).scalars().is_empty() && !line.words().any(|word| word == "null")
        || line.target().is_some()
}

pub const GFX10_1: &[Hazard] = &[
    // fixVMEMtoScalarWriteHazards
    open(
        "a scalar is overwritten while an access reads it",
        None,
        [
            |line| {
                let reads = line.reads.scalars() | Units::exec();
                reads.when(line.is_masked() && line.unit != Unit::Vector)
            },
            |line| match line.unit {
                Unit::Scalar | Unit::ScalarMemory => line.writes & line.operand(0),
                unit => line.writes.when(unit == Unit::Unknown),
            },
        ],
        |line, _| {
            let counts = ["vmcnt(0)", "expcnt(0)", "lgkmcnt(0)"];
            all_if(line.unit == Unit::Vector || waits_for(line, &counts))
        },
        Fix::Counter("vm_vsrc"),
    ),
    // fixSMEMtoVectorWriteHazards
    open(
        "the vector unit overwrites what a scalar load reads",
        None,
        [
            |line| line.reads.when(line.unit == Unit::ScalarMemory),
            vector_writes,
        ],
        |line, _| {
            let is_arithmetic = line.unit == Unit::Scalar && !is_program_control(line);
            all_if(is_arithmetic || waits_for(line, &["lgkmcnt(0)"]))
        },
        Fix::Line("s_mov_b32 null, 0"),
    ),
    // fixVcmpxExecWARHazard
    open(
        "v_cmpx overwrites exec while another unit reads it",
        None,
        [
            |line| {
                let reads = line.reads | Units::exec().when(line.is_masked());
                (reads & Units::exec()).when(line.unit != Unit::Vector)
            },
            vector_writes,
        ],
        |line, _| all_if(line.unit == Unit::Vector && !line.writes.scalars().is_empty()),
        Fix::Counter("sa_sdst"),
    ),
    // fixLdsBranchVmemWARHazard
    open(
        "a branch stands between accesses of local and of global memory",
        Some(Primer {
            marks: |line| kind_of_memory(line, false),
            clears: settles_memory,
            crosses_calls: false,
        }),
        [
            |line| all_if(line.target().is_some()),
            |line| kind_of_memory(line, true),
        ],
        |line, _| settles_memory(line),
        Fix::Line("s_waitcnt_vscnt null, 0x0"),
    ),
    // checkFPAtomicToDenormModeHazard
    Hazard {
        name: "the subnormal mode changes under a float atomic",
        pattern: Pattern::Pair(Pair {
            primer: None,
            cause: |line| {
                all_if(line.is_vector_memory() && line.contains(&["_atomic_f", "_f32", "_f64"]))
            },
            victim: |line| all_if(line.starts_with(&["s_denorm_mode"])),
            window: Window::Slots(3),
            ends: |line, _| all_if(line.unit == Unit::Vector || line.starts_with(&["s_waitcnt"])),
        }),
        fix: Fix::Nops,
    },
];
