//! The hazards of each generation, bar those of MFMA, image and interpolation instructions.
//!
//! Above each entry stands its source: a function of LLVM's `GCNHazardRecognizer.cpp`, another file of
//! LLVM's, or what llc 22 was seen to pad.

mod gfx10;
mod gfx11;
mod gfx9;

use super::super::cpu::{Cpu, Generation};
use super::super::line::{Line, Unit, Units};
use super::super::registers::M0;
use super::{Fix, Hazard, Pair, Pattern, Primer, Window, awaits};
use crate::isa::Features;
use gfx9::GFX9;
use gfx10::GFX10_1;
use gfx11::{GFX11, GFX11_WAVE64, GFX12, GFX1250};

pub(super) fn of(features: &Features) -> (Generation, Vec<&'static Hazard>) {
    let cpu = Cpu::new(features);
    let is_first_rdna = ["gfx1010", "gfx1011", "gfx1012"].map(|name| features.has(name));
    let tables: &[&[Hazard]] = match cpu.generation {
        Generation::Gfx9 => &[GFX9, REPLAY],
        Generation::Gfx10 if is_first_rdna.contains(&true) => &[GFX10_1, REPLAY, PERMUTE],
        Generation::Gfx10 => &[],
        Generation::Gfx11 if cpu.lanes == 64 => &[GFX11, GFX11_WAVE64, PERMUTE, MATRIX],
        Generation::Gfx11 => &[GFX11, PERMUTE, MATRIX],
        Generation::Gfx12 => &[GFX12, PERMUTE, MATRIX],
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

fn vcc_write(line: &Line) -> Units {
    vector_writes(line) & Units::vcc()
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

const MATRIX: &[Hazard] = &[
    // fixWMMAHazards
    open(
        "a matrix product is a factor of the next",
        None,
        [
            |line| line.writes.when(line.starts_with(&["v_wmma"])),
            |line| match line.unit {
                Unit::Unknown => line.reads,
                _ => (line.operand(1) | line.operand(2)).when(line.starts_with(&["v_wmma"])),
            },
        ],
        |line, _| all_if(line.unit == Unit::Vector),
        Fix::Line("v_nop"),
    ),
];
