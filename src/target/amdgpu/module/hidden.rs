//! The hidden arguments that the runtime is asked to fill in.

use super::Entry;
use crate::ir::Type;
use crate::target::amdgpu::inputs::declines;
use crate::target::amdgpu::segment::{code_object_version, named_tuples};
use crate::target::amdgpu::survey::{LOCAL_SPACE, Survey};

/// The kind, the offset from the first hidden argument, and the size.
pub type Hidden = (String, u64, u64);

fn for_each_axis(name: &str, offset: u64, size: u64) -> impl Iterator<Item = Hidden> {
    let axes = (0..).zip(["x", "y", "z"]);
    axes.map(move |(index, axis)| (format!("{name}_{axis}"), offset + index * size, size))
}

pub fn arguments(entry: &Entry, bytes: u64) -> Vec<Hidden> {
    let accepts = |name: &str| !declines(&entry.function.attributes, name);
    let prints = named_tuples(entry.module, "llvm.printf.fmts")
        .next()
        .is_some();
    if code_object_version(entry.module) == 4 {
        let output = if prints {
            "printf_buffer"
        } else {
            "hostcall_buffer"
        };
        let pointers = [
            (output, prints || accepts("hostcall-ptr")),
            ("default_queue", accepts("default-queue")),
            ("completion_action", accepts("completion-action")),
            ("multigrid_sync_arg", accepts("multigrid-sync-arg")),
        ];
        let kinds = pointers.map(|(kind, is_wanted)| if is_wanted { kind } else { "none" });
        let pointers = (3..)
            .zip(kinds)
            .map(|(index, kind)| (kind.to_owned(), 8 * index, 8));
        let all = for_each_axis("global_offset", 0, 8).chain(pointers);
        return all
            .filter(|(_, offset, size)| offset + size <= bytes)
            .collect();
    }
    if bytes == 0 {
        return Vec::new();
    }
    let takes_local = entry
        .function
        .params
        .iter()
        .any(|param| param.ty == Type::Ptr(LOCAL_SPACE));
    let is_dynamic = takes_local || Survey::of(entry.target).local.is_dynamic(entry.id);
    let optional = [
        ("grid_dims", 64, 2, true),
        ("printf_buffer", 72, 8, prints),
        ("hostcall_buffer", 80, 8, accepts("hostcall-ptr")),
        ("multigrid_sync_arg", 88, 8, accepts("multigrid-sync-arg")),
        ("heap_v1", 96, 8, accepts("heap-ptr")),
        ("default_queue", 104, 8, accepts("default-queue")),
        ("completion_action", 112, 8, accepts("completion-action")),
        ("dynamic_lds_size", 120, 4, is_dynamic),
        ("queue_ptr", 200, 8, entry.launch().queue.is_some()),
    ];
    let by_axis = [
        ("block_count", 0, 4),
        ("group_size", 12, 2),
        ("remainder", 18, 2),
        ("global_offset", 40, 8),
    ];
    let always = by_axis
        .into_iter()
        .flat_map(|(name, offset, size)| for_each_axis(name, offset, size));
    let wanted = optional.into_iter().filter(|&(.., is_wanted)| is_wanted);
    always
        .chain(wanted.map(|(kind, offset, size, _)| (kind.to_owned(), offset, size)))
        .collect()
}
