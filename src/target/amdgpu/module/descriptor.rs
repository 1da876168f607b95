//! A kernel's descriptor: the directives from which the assembler makes HSA's, and Mesa's header.

use super::{Entry, settings};
use crate::error::{Fault, Result};
use crate::meaning::mask;
use crate::target::amdgpu::cpu::Generation::{Gfx9, Gfx10, Gfx11, Gfx12, Gfx1250};
use crate::target::amdgpu::segment::code_object_version;
use crate::target::elf::symbol;

/// A launch fetches up to this many lines of code ahead. Each holds at most 32 instructions.
const MOST_PREFETCHED_LINES: u64 = 63;

/// Mesa's header holds the two resource registers. These are their fields: name, register, shift and width.
const RESOURCE_FIELDS: [(&str, usize, u32, u32); 15] = [
    ("granulated_workitem_vgpr_count", 0, 0, 6),
    ("granulated_wavefront_sgpr_count", 0, 6, 4),
    ("float_mode", 0, 12, 8),
    ("enable_dx10_clamp", 0, 21, 1),
    ("enable_ieee_mode", 0, 23, 1),
    ("enable_wgp_mode", 0, 29, 1),
    ("enable_mem_ordered", 0, 30, 1),
    ("enable_fwd_progress", 0, 31, 1),
    ("enable_sgpr_private_segment_wave_byte_offset", 1, 0, 1),
    ("user_sgpr_count", 1, 1, 5),
    ("enable_sgpr_workgroup_id_x", 1, 7, 1),
    ("enable_sgpr_workgroup_id_y", 1, 8, 1),
    ("enable_sgpr_workgroup_id_z", 1, 9, 1),
    ("enable_vgpr_workitem_id", 1, 11, 2),
    ("granulated_lds_size", 1, 15, 9),
];

pub fn directives(entry: &Entry) -> String {
    let (launch, usage, generation) = (entry.launch(), entry.usage, entry.cpu.generation);
    let has = |feature: &str| u64::from(entry.report.features.has(feature));
    let given = |unit: Option<u16>| u64::from(unit.is_some());
    let (on_gfx10, has_modes) = (generation == Gfx10, generation < Gfx12);
    let prefetched = (entry.text.lines().count() as u64)
        .div_ceil(32)
        .min(MOST_PREFETCHED_LINES);
    let fields: &[(&str, u64, bool)] = &[
        ("group_segment_fixed_size", entry.local_bytes().into(), true),
        ("private_segment_fixed_size", usage.stack_bytes.into(), true),
        ("kernarg_size", entry.segment().size, true),
        ("user_sgpr_count", launch.user_scalars.into(), true),
        (
            "user_sgpr_private_segment_buffer",
            given(launch.stack_descriptor),
            on_gfx10,
        ),
        ("user_sgpr_dispatch_ptr", given(launch.dispatch), true),
        ("user_sgpr_queue_ptr", given(launch.queue), true),
        (
            "user_sgpr_kernarg_segment_ptr",
            given(launch.arguments),
            true,
        ),
        ("user_sgpr_dispatch_id", given(launch.dispatch_id), true),
        (
            "user_sgpr_flat_scratch_init",
            given(launch.flat_stack),
            on_gfx10,
        ),
        (
            "wavefront_size32",
            (entry.cpu.lanes == 32).into(),
            generation != Gfx9,
        ),
        (
            "uses_dynamic_stack",
            usage.has_dynamic_stack.into(),
            code_object_version(entry.module) >= 5,
        ),
        (
            "system_sgpr_private_segment_wavefront_offset",
            entry.has_stack().into(),
            on_gfx10,
        ),
        (
            "enable_private_segment",
            entry.has_stack().into(),
            !on_gfx10,
        ),
        ("system_sgpr_workgroup_id_x", launch.groups[0].into(), true),
        ("system_sgpr_workgroup_id_y", launch.groups[1].into(), true),
        ("system_sgpr_workgroup_id_z", launch.groups[2].into(), true),
        (
            "system_vgpr_workitem_id",
            launch.dimensions as u64 - 1,
            true,
        ),
        ("next_free_vgpr", usage.vectors.into(), true),
        ("next_free_sgpr", usage.scalars.into(), true),
        (
            "accum_offset",
            usage.vectors.next_multiple_of(4).into(),
            generation == Gfx9,
        ),
        ("reserve_vcc", usage.uses_vcc.into(), true),
        (
            "float_denorm_mode_32",
            entry.subnormal_mode("f32").into(),
            true,
        ),
        (
            "float_denorm_mode_16_64",
            entry.subnormal_mode("f16-f64").into(),
            true,
        ),
        ("dx10_clamp", has("dx10-clamp"), has_modes),
        ("ieee_mode", has("quiets"), has_modes),
        (
            "workgroup_processor_mode",
            1,
            !matches!(generation, Gfx9 | Gfx1250),
        ),
        ("memory_ordered", 1, generation != Gfx9),
        ("forward_progress", 1, generation != Gfx9),
        ("inst_pref_size", prefetched, generation >= Gfx11),
    ];
    let present = fields.iter().filter(|(.., is_present)| *is_present);
    let lines: String = present
        .map(|(name, value, _)| format!("\t\t.amdhsa_{name} {value}\n"))
        .collect();
    let name = symbol::name(entry.global);
    format!(
        "\t.section .rodata,\"a\",@progbits\n\t.p2align 6\n\t.amdhsa_kernel {name}\n{lines}\t.end_amdhsa_kernel\n\n"
    )
}

/// The kernel's text, with an `amd_kernel_code_t` between its label and its code.
pub fn with_header(entry: &Entry) -> Result<String> {
    let (launch, usage, segment) = (entry.launch(), entry.usage, entry.segment());
    let given = |unit: Option<u16>| u64::from(unit.is_some());
    let resources = settings::resources(entry);
    let fields: &[(&str, u64)] = &[
        (
            "enable_sgpr_private_segment_buffer",
            given(launch.stack_descriptor),
        ),
        ("enable_sgpr_dispatch_ptr", given(launch.dispatch)),
        ("enable_sgpr_queue_ptr", given(launch.queue)),
        ("enable_sgpr_kernarg_segment_ptr", given(launch.arguments)),
        ("enable_sgpr_dispatch_id", given(launch.dispatch_id)),
        ("enable_sgpr_flat_scratch_init", given(launch.flat_stack)),
        ("private_element_size", 1),
        ("is_ptr64", 1),
        ("is_dynamic_callstack", usage.has_dynamic_stack.into()),
        (
            "workitem_private_segment_byte_size",
            usage.stack_bytes.into(),
        ),
        (
            "workgroup_group_segment_byte_size",
            entry.local_bytes().into(),
        ),
        ("kernarg_segment_byte_size", segment.size),
        ("wavefront_sgpr_count", entry.scalar_count().into()),
        ("workitem_vgpr_count", usage.vectors.into()),
        (
            "kernarg_segment_alignment",
            segment.align.max(16).ilog2().into(),
        ),
    ];
    let in_resources = RESOURCE_FIELDS
        .iter()
        .map(|&(name, register, shift, width)| {
            (name, u64::from(resources[register]) >> shift & mask(width))
        });
    // The assembler refuses a field that the cpu lacks.
    let in_resources = in_resources.filter(|&(_, value)| value != 0);
    let all = in_resources.chain(fields.iter().copied());
    let lines: String = all
        .map(|(name, value)| format!("\t\t{name} = {value:#x}\n"))
        .collect();
    let (head, code) = entry
        .text
        .split_once(":\n")
        .expect("a function starts with its label");
    let name = symbol::name(entry.global);
    let (head, _) = head
        .rsplit_once('\n')
        .expect("directives come before the label");
    // This directive takes no quotes.
    let bare = symbol::bare_name(entry.global);
    let is_identifier = bare.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && bare
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "_.$".contains(c));
    if !is_identifier {
        let construct = format!("the name {bare:?} for a kernel of Mesa");
        return Err(Fault::unsupported(entry.global.span, construct)
            .with_help("rename it with letters, digits, `_`, `.` and `$`"));
    }
    Ok(format!(
        "{head}\n\t.amdgpu_hsa_kernel {bare}\n{name}:\n\t.amd_kernel_code_t\n{lines}\t.end_amd_kernel_code_t\n{code}"
    ))
}
