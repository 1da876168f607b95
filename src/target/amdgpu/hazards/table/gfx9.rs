//! The hazards of gfx942 and gfx950.

use super::super::{Fix, Hazard, Pattern};
use super::{
    all_if, is_access, is_named, is_scalar, plain_vector, slots, transcendental_result, vcc_write,
    vector_reads, vector_writes,
};
use crate::target::amdgpu::line::{Line, Unit, Units};
use crate::target::amdgpu::registers::M0;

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

pub const GFX9: &[Hazard] = &[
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
    // checkMAIVALUHazards, which spares a sum that the same kind of product goes on with
    slots(
        "a dot product is used or overwritten",
        3,
        |line| {
            vector_writes(line)
                .vectors()
                .when(line.starts_with(&["v_dot"]))
        },
        |line| line.reads | line.writes,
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
