//! The hazards from gfx11 on.

use super::super::{Fix, Hazard, Pair, Pattern, Primer, Window};
use super::{
    all_if, drains_vector_results, is_scalar, is_vector, open, ordinary, plain_vector,
    transcendental_result, vcc_write, vector_reads, vector_writes,
};
use crate::target::amdgpu::line::{Line, Unit, Units};

pub const GFX11: &[Hazard] = &[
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

/// Another function sees none of the writes that are pending, so leaving reads them all.
fn vector_read(line: &Line) -> Units {
    vector_reads(line) | all_if(line.leaves_function() || line.is_call())
}

fn any_read(line: &Line) -> Units {
    vector_read(line) | line.reads.when(line.unit == Unit::Scalar)
}

pub const GFX11_WAVE64: &[Hazard] = &[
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
pub const GFX12: &[Hazard] = &[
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
pub const GFX1250: &[Hazard] = &[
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
