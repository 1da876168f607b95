//! The hazards of each generation, bar those of matrix, image and interpolation instructions.
//!
//! Above each entry stands its source: a function of LLVM's `GCNHazardRecognizer.cpp`, another file of
//! LLVM's, or what llc 22 was seen to pad.

use super::super::cpu::{Cpu, Generation};
use super::super::line::{Line, Unit, Units};
use super::super::registers::M0;
use super::{Fix, Hazard, Pair, Pattern, Primer, Window, awaits};
use crate::isa::Features;

pub(super) fn of(features: &Features) -> (Generation, Vec<&'static Hazard>) {
    let cpu = Cpu::new(features);
    let is_first_rdna = ["gfx1010", "gfx1011", "gfx1012"].map(|name| features.has(name));
    let tables: &[&[Hazard]] = match cpu.generation {
        Generation::Gfx9 => &[GFX9, REPLAY],
        Generation::Gfx10 if is_first_rdna.contains(&true) => &[GFX10_1, REPLAY, PERMUTE],
        Generation::Gfx10 => &[],
        Generation::Gfx11 if cpu.lanes == 64 => &[GFX11, GFX11_WAVE64, PERMUTE],
        Generation::Gfx11 => &[GFX11, PERMUTE],
        Generation::Gfx12 => &[GFX12, PERMUTE],
        Generation::Gfx1250 => &[GFX1250, PERMUTE],
    };
    (cpu.generation, tables.iter().copied().flatten().collect())
}

// Inline assembly may hold any instruction, so it causes and suffers every hazard and ends none.

fn is_vector(line: &Line) -> bool {
    matches!(line.unit, Unit::Vector | Unit::Unknown)
}

fn is_scalar(line: &Line) -> bool {
    matches!(line.unit, Unit::Scalar | Unit::Unknown)
}

fn is_access(line: &Line) -> bool {
    line.is_vector_memory() || line.unit == Unit::Unknown
}

fn is_named(line: &Line, parts: &[&str]) -> bool {
    line.unit == Unit::Unknown || line.contains(parts)
}

fn vector_writes(line: &Line) -> Units {
    line.writes.when(is_vector(line))
}

fn vector_reads(line: &Line) -> Units {
    line.reads.when(is_vector(line))
}

fn transcendental_result(line: &Line) -> Units {
    (line.writes.vectors()).when(line.is_transcendental() || line.unit == Unit::Unknown)
}

fn plain_vector(line: &Line) -> bool {
    is_vector(line) && !line.is_transcendental()
}

/// The scalar registers and `vcc`.
fn ordinary(units: Units) -> Units {
    units & Units::of(0..M0)
}

fn all_if(condition: bool) -> Units {
    Units::all().when(condition)
}

pub fn drains_vector_results(line: &Line) -> bool {
    line.is_vector_memory() || line.unit == Unit::Local || awaits(line, "va_vdst")
}

const fn slots(
    name: &'static str,
    count: usize,
    cause: fn(&Line) -> Units,
    victim: fn(&Line) -> Units,
) -> Hazard {
    let pair = Pair {
        primer: None,
        cause,
        victim,
        window: Window::Slots(count),
        ends: |_, _| Units::default(),
    };
    Hazard {
        name,
        pattern: Pattern::Pair(pair),
        fix: Fix::Nops,
    }
}

const fn open(
    name: &'static str,
    primer: Option<Primer>,
    [cause, victim]: [fn(&Line) -> Units; 2],
    ends: fn(&Line, Units) -> Units,
    fix: Fix,
) -> Hazard {
    let pair = Pair {
        primer,
        cause,
        victim,
        window: Window::Open,
        ends,
    };
    Hazard {
        name,
        pattern: Pattern::Pair(pair),
        fix,
    }
}

fn written_in_part(line: &Line) -> Units {
    let is_partial = |word: &String| match word.split_once(':') {
        Some(("dst_sel", part)) => part != "DWORD",
        // The last bit picks the half of the result, and two pick the byte of a stochastic one.
        Some(("op_sel", bits)) if line.contains(&["cvt_sr"]) => bits.contains('1'),
        Some(("op_sel", bits)) => bits.ends_with("1]") && !line.contains(&["v_pk_", "_mix"]),
        _ => false,
    };
    vector_writes(line).when(line.modifiers.iter().any(is_partial) || is_named(line, &["mixhi"]))
}

fn wide_store_data(line: &Line) -> Units {
    if !line.is_vector_memory() || !line.contains(&["_store", "_atomic"]) {
        return line.reads.vectors().when(line.unit == Unit::Unknown);
    }
    let has_scalar_offset = line.starts_with(&["buffer"]) && !line.operand(3).is_empty();
    let operands = (0..line.operands.len()).map(|index| line.operand(index).vectors());
    let mut wide = operands.filter(|units| units.iter().count() > 2);
    wide.next_back()
        .unwrap_or_default()
        .when(!has_scalar_offset)
}

/// Stands for the hardware registers that `s_setreg` writes.
fn hardware_register(line: &Line, mnemonics: &[&str]) -> Units {
    all_if(line.unit == Unit::Scalar && line.starts_with(mnemonics))
}

const GFX9: &[Hazard] = &[
    // checkVMEMHazards
    slots(
        "an access reads a scalar that the vector unit wrote",
        5,
        |line| vector_writes(line).scalars(),
        |line| (line.reads | Units::exec()).when(is_access(line)),
    ),
    // checkVALUHazards
    slots(
        "the vector unit reads a scalar that it wrote",
        2,
        |line| vector_writes(line).scalars(),
        vector_reads,
    ),
    // checkDivFMasHazards
    slots("v_div_fmas reads vcc", 4, vcc_write, |line| {
        Units::vcc().when(is_named(line, &["v_div_fmas"]))
    }),
    // checkRWLaneHazards, and checkVALUHazards for `exec`
    slots(
        "the choice of a lane comes from the vector unit",
        4,
        |line| vector_writes(line).scalars(),
        |line| (line.operand(2) | Units::exec()).when(is_named(line, &["lane"])),
    ),
    // checkVALUHazards
    slots(
        "a lane is read from a fresh result",
        1,
        |line| vector_writes(line).vectors(),
        |line| line.reads.when(is_named(line, &["v_read"])),
    ),
    // checkVALUHazards
    slots(
        "a transcendental result is used",
        1,
        transcendental_result,
        |line| line.reads.when(plain_vector(line)),
    ),
    // checkVALUHazards
    slots(
        "a register was written in part",
        1,
        written_in_part,
        |line| vector_reads(line) | vector_writes(line),
    ),
    // createsVALUHazard
    slots(
        "the data of a wide store is overwritten",
        2,
        wide_store_data,
        vector_writes,
    ),
    // checkDPPHazards
    slots(
        "other lanes are read from a fresh result",
        2,
        |line| line.writes.vectors(),
        |line| line.reads.when(is_named(line, &["_dpp", "v_permlane"])),
    ),
    // checkDPPHazards
    slots(
        "other lanes are read after the vector unit wrote exec",
        5,
        |line| vector_writes(line) & Units::exec(),
        |line| Units::exec().when(is_named(line, &["_dpp"])),
    ),
    // checkGetRegHazards, checkSetRegHazards
    slots(
        "a hardware register is used after it was set",
        2,
        |line| hardware_register(line, &["s_setreg"]),
        |line| hardware_register(line, &["s_setreg", "s_getreg"]),
    ),
    // checkReadM0Hazards
    slots(
        "a message or an access reads m0",
        1,
        |line| (line.writes & Units::of(M0..M0 + 1)).when(is_scalar(line)),
        |line| {
            line.reads
                .when(!matches!(line.unit, Unit::Scalar | Unit::Vector))
        },
    ),
    // checkSoftClauseHazards
    Hazard {
        name: "a run of accesses is replayed",
        pattern: Pattern::Clause(|line| line.is_vector_memory()),
        fix: Fix::Nops,
    },
];

const REPLAY: &[Hazard] = &[
    // checkSoftClauseHazards
    Hazard {
        name: "a run of scalar loads is replayed",
        pattern: Pattern::Clause(|line| line.unit == Unit::ScalarMemory),
        fix: Fix::Nops,
    },
];

const PERMUTE: &[Hazard] = &[
    // fixVcmpxPermlaneHazards. `v_nop` is dropped before it issues.
    open(
        "lanes are permuted right after v_cmpx",
        None,
        [
            |line| vector_writes(line) & Units::exec(),
            |line| Units::exec().when(is_named(line, &["v_permlane"])),
        ],
        |line, _| all_if(line.unit == Unit::Vector && line.mnemonic != "v_nop"),
        Fix::Line("v_mov_b32 v0, v0"),
    ),
];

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

const GFX10_1: &[Hazard] = &[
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

const GFX11: &[Hazard] = &[
    // fixVALUTransUseHazard
    Hazard {
        name: "a transcendental result is used",
        pattern: Pattern::Pair(Pair {
            primer: None,
            cause: transcendental_result,
            victim: vector_reads,
            window: Window::Vectors(6),
            ends: |line, _| all_if(drains_vector_results(line)),
        }),
        fix: Fix::Counter("va_vdst"),
    },
];

fn read_as_mask(line: &Line) -> Units {
    match line.operands.len().checked_sub(1) {
        _ if line.contains(&["v_div_fmas"]) => Units::vcc(),
        Some(last) if line.unit == Unit::Vector && line.contains(&["v_cndmask", "_co_ci_"]) => {
            ordinary(line.operand(last))
        }
        _ => ordinary(line.reads).when(line.unit == Unit::Unknown),
    }
}

/// The first write after a read as a lane mask is the one that may be seen late.
const MASK: Option<Primer> = Some(Primer {
    marks: read_as_mask,
    clears: |line| line.writes.when(is_vector(line) || is_scalar(line)),
    crosses_calls: false,
});

/// A write is seen late if the vector unit has ever read the register's pair.
const PAIR: Option<Primer> = Some(Primer {
    marks: |line| ordinary(vector_reads(line)).pairs(),
    clears: |_| Units::default(),
    crosses_calls: true,
});

fn scalar_write(line: &Line) -> Units {
    ordinary(line.writes).when(is_scalar(line))
}

fn mask_write(line: &Line) -> Units {
    ordinary(vector_writes(line)).without(Units::vcc())
}

fn vcc_write(line: &Line) -> Units {
    vector_writes(line) & Units::vcc()
}

/// Another function sees none of the writes that are pending, so leaving reads them all.
fn vector_read(line: &Line) -> Units {
    vector_reads(line) | all_if(line.leaves_function() || line.is_call())
}

fn any_read(line: &Line) -> Units {
    vector_read(line) | line.reads.when(line.unit == Unit::Scalar)
}

const GFX11_WAVE64: &[Hazard] = &[
    // fixVALUPartialForwardingHazard
    Hazard {
        name: "two operands were written under different masks",
        pattern: Pattern::PartialForwarding,
        fix: Fix::Counter("va_vdst"),
    },
    // fixVALUMaskWriteHazard
    open(
        "the scalar unit overwrote a lane mask",
        MASK,
        [scalar_write, any_read],
        |_, _| Units::default(),
        Fix::Counter("sa_sdst"),
    ),
    // llc 22
    open(
        "the vector unit overwrote a lane mask",
        MASK,
        [mask_write, any_read],
        |_, _| Units::default(),
        Fix::Counter("va_sdst"),
    ),
    // llc 22
    open(
        "the vector unit overwrote the mask in vcc",
        MASK,
        [vcc_write, any_read],
        |_, _| Units::default(),
        Fix::Counter("va_vcc"),
    ),
];

fn drains_scalar_results(line: &Line) -> Units {
    all_if(line.starts_with(&["s_load", "s_buffer", "buffer"]))
}

// The source of all three is `AMDGPUWaitSGPRHazards.cpp`. The scalar unit waits for the vector unit's
// writes by itself.
const GFX12: &[Hazard] = &[
    open(
        "a scalar is read after the scalar unit wrote it",
        PAIR,
        [scalar_write, any_read],
        |line, _| drains_scalar_results(line) | (line.writes & Units::vcc()),
        Fix::Counter("sa_sdst"),
    ),
    open(
        "a scalar is read after the vector unit wrote it",
        PAIR,
        [mask_write, vector_read],
        |line, primed| {
            let reads = (line.reads & primed).without(Units::vcc());
            let is_reader = line.unit == Unit::Scalar && !ordinary(reads).is_empty();
            drains_scalar_results(line) | all_if(is_reader)
        },
        Fix::Counter("va_sdst"),
    ),
    open(
        "vcc is read after the vector unit wrote it",
        PAIR,
        [vcc_write, vector_read],
        |line, _| {
            let is_user = line.unit == Unit::Scalar && Units::vcc().meets(line.reads | line.writes);
            drains_scalar_results(line) | all_if(is_user)
        },
        Fix::Counter("va_vcc"),
    ),
];

fn ends_at_vector(line: &Line, _: Units) -> Units {
    all_if(line.unit == Unit::Vector)
}

// The source of both is llc 22.
const GFX1250: &[Hazard] = &[
    open(
        "the instruction beside a transcendental reads its result",
        None,
        [transcendental_result, |line| {
            line.reads.when(plain_vector(line))
        }],
        ends_at_vector,
        Fix::Line("v_nop"),
    ),
    open(
        "the instruction beside a transcendental overwrites its operand",
        None,
        [
            |line| {
                line.reads
                    .when(line.is_transcendental() || line.unit == Unit::Unknown)
            },
            |line| line.writes.when(plain_vector(line)),
        ],
        ends_at_vector,
        Fix::Line("v_nop"),
    ),
];
