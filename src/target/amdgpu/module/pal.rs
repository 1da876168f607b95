//! The metadata of a PAL pipeline: one entry point for each stage, and the registers that start it.

use std::collections::BTreeMap;

use super::metadata::quoted;
use super::{Entry, settings};
use crate::error::{Fault, Result};
use crate::ir::Module;
use crate::target::amdgpu::role::Stage;

fn stage_name(stage: Stage) -> &'static str {
    match stage {
        Stage::Pixel => "ps",
        Stage::Vertex => "vs",
        Stage::Geometry => "gs",
        Stage::Export => "es",
        Stage::Hull => "hs",
        Stage::Local => "ls",
        Stage::Compute => "cs",
    }
}

/// The register and the bit that make the stage's waves 32 wide.
fn narrow_wave_bit(stage: Stage) -> Option<(u32, u32)> {
    match stage {
        Stage::Compute => Some((0xb800, 15)),
        Stage::Pixel => Some((0x286d8, 15)),
        Stage::Hull => Some((0x28b54, 21)),
        Stage::Geometry => Some((0x28b54, 22)),
        Stage::Vertex => Some((0x28b54, 23)),
        Stage::Export | Stage::Local => None,
    }
}

fn registers(entry: &Entry) -> Vec<(u32, u32)> {
    let ([first, second], register) = (
        settings::resources(entry),
        settings::resources_register(entry.stage()),
    );
    let mut registers = vec![(register, first), (register + 4, second)];
    if entry.stage() == Stage::Pixel {
        registers.extend(
            [settings::INPUTS_ENABLED, settings::INPUTS_ADDRESSED]
                .map(|register| (register, entry.pixel_inputs())),
        );
    }
    let narrow = narrow_wave_bit(entry.stage()).filter(|_| entry.cpu.lanes == 32);
    registers.extend(narrow.map(|(register, bit)| (register, 1 << bit)));
    registers
}

/// As in llc, the last entry point of a stage is the pipeline's.
pub fn print(module: &Module, entries: &[Entry]) -> Result<String> {
    let Some(first) = entries.first() else {
        return Ok(String::new());
    };
    if module
        .named_metadata
        .iter()
        .any(|(name, _)| name.starts_with("amdgpu.pal.metadata"))
    {
        return Err(Fault::unsupported(
            first.global.span,
            "PAL metadata from the front end",
        ));
    }
    let stages: BTreeMap<&str, &Entry> = entries
        .iter()
        .map(|entry| (stage_name(entry.stage()), entry))
        .collect();
    let mut text =
        "\t.amdgpu_pal_metadata\n---\namdpal.pipelines:\n  - .hardware_stages:\n".to_owned();
    let mut values: BTreeMap<u32, u32> = BTreeMap::new();
    for (stage, entry) in stages {
        text += &format!(
            "      .{stage}:\n        .entry_point: _amdgpu_{stage}_main\n        .entry_point_symbol: {}\n        \
             .scratch_memory_size: {}\n        .sgpr_count: {}\n        .vgpr_count: {}\n",
            quoted(&entry.global.name),
            entry.usage.stack_bytes.next_multiple_of(16),
            entry.scalar_count().max(1),
            entry.usage.vectors.max(1),
        );
        for (register, value) in registers(entry) {
            *values.entry(register / 4).or_default() |= value;
        }
    }
    text += "    .registers:\n";
    text.extend(
        values
            .iter()
            .map(|(register, value)| format!("      {register:#x}: {value:#x}\n")),
    );
    Ok(text + "...\n\t.end_amdgpu_pal_metadata\n")
}
