//! The note from which the HSA runtime learns each kernel's arguments and needs. It is written in YAML.

use super::{Entry, hidden};
use crate::ir::{Metadata, Module, Param, Type};
use crate::target::amdgpu::budget::{GroupSize, attachment, dimensions, metadata_number, numbers};
use crate::target::amdgpu::cpu::Generation;
use crate::target::amdgpu::segment::{Segment, code_object_version, named_tuples, stored_type};
use crate::target::amdgpu::survey::LOCAL_SPACE;
use crate::target::elf::symbol;

const SPACE_NAMES: [&str; 6] = [
    "generic", "global", "region", "local", "constant", "private",
];

/// The keys of a map, without their dots, and their values as YAML.
#[derive(Default)]
struct Fields(Vec<(String, String)>);

impl Fields {
    fn add(&mut self, key: &str, value: impl ToString) {
        self.0.push((key.into(), value.to_string()));
    }

    fn add_any(&mut self, key: &str, value: Option<impl ToString>) {
        value.into_iter().for_each(|value| self.add(key, value));
    }

    /// As a member of a list. A value that starts a new line is a list itself.
    fn member(&self, indent: usize) -> String {
        let line = |(index, (key, value)): (usize, &(String, String))| {
            let mark = if index == 0 { "- " } else { "  " };
            let gap = if value.starts_with('\n') { "" } else { " " };
            format!("\n{:indent$}{mark}.{key}:{gap}{value}", "")
        };
        self.0.iter().enumerate().map(line).collect()
    }
}

/// A user's text as a string, whatever it looks like to YAML or to the assembler.
pub fn quoted(text: &str) -> String {
    let escaped = text.chars().map(|c| match c {
        _ if c.is_ascii_alphanumeric() || " _.,:*%<>()".contains(c) => c.to_string(),
        _ => format!("\\U{:08x}", u32::from(c)),
    });
    format!("!str \"{}\"", escaped.collect::<String>())
}

fn list(numbers: &[impl ToString]) -> String {
    let texts: Vec<String> = numbers.iter().map(ToString::to_string).collect();
    format!("[{}]", texts.join(", "))
}

fn text<'a>(module: &'a Module, node: Option<&'a Metadata>) -> &'a str {
    match node.map(|node| module.resolve(node)) {
        Some(Metadata::Text(text)) => text,
        _ => "",
    }
}

fn value_kind(ty: &Type, base_type: &str, qualifiers: &str) -> &'static str {
    match (base_type, ty) {
        _ if qualifiers.contains("pipe") => "pipe",
        ("sampler_t", _) => "sampler",
        ("queue_t", _) => "queue",
        _ if base_type.starts_with("image")
            && base_type.ends_with("_t")
            && base_type[5..].starts_with(['1', '2', '3']) =>
        {
            "image"
        }
        (_, Type::Ptr(LOCAL_SPACE)) => "dynamic_shared_pointer",
        (_, Type::Ptr(_)) => "global_buffer",
        _ => "by_value",
    }
}

fn argument(entry: &Entry, index: usize, param: &Param, offset: u64) -> Fields {
    let said = |key: &str| {
        let fields = attachment(entry.module, entry.function, &format!("kernel_arg_{key}"));
        text(entry.module, fields.get(index))
    };
    let (ty, mut fields) = (stored_type(param), Fields::default());
    let own_name = entry.function.locals[param.local].name.as_str();
    let is_name = |name: &&str| !name.bytes().all(|byte| byte.is_ascii_digit());
    fields.add_any(
        "name",
        [said("name"), own_name]
            .into_iter()
            .find(is_name)
            .map(quoted),
    );
    fields.add_any(
        "type_name",
        Some(said("type"))
            .filter(|name| !name.is_empty())
            .map(quoted),
    );
    fields.add("offset", offset);
    fields.add("size", entry.target.layout.alloc_size(ty));
    let kind = value_kind(ty, said("base_type"), said("type_qual"));
    fields.add("value_kind", kind);
    let has = |name: &str| param.attributes.has(name);
    if let Type::Ptr(space) = *ty {
        let is_buffer = matches!(kind, "global_buffer" | "dynamic_shared_pointer");
        fields.add_any(
            "address_space",
            SPACE_NAMES.get(space as usize).filter(|_| is_buffer),
        );
        let align = param.attributes.number("align").unwrap_or(1);
        fields.add_any("pointee_align", (space == LOCAL_SPACE).then_some(align));
    }
    let accesses = ["read_only", "write_only", "read_write"];
    fields.add_any(
        "access",
        accesses
            .into_iter()
            .find(|&access| access == said("access_qual")),
    );
    if has("noalias") {
        let actual = [has("readonly") || has("readnone"), has("writeonly")]
            .into_iter()
            .position(|holds| holds);
        fields.add_any("actual_access", actual.map(|index| accesses[index]));
    }
    for qualifier in ["const", "restrict", "volatile", "pipe"] {
        let is_said = said("type_qual").split(' ').any(|word| word == qualifier);
        fields.add_any(&format!("is_{qualifier}"), is_said.then_some(true));
    }
    fields
}

fn arguments(entry: &Entry, segment: &Segment) -> String {
    let params = entry
        .function
        .params
        .iter()
        .zip(&segment.offsets)
        .enumerate();
    let own = params.map(|(index, (param, &offset))| argument(entry, index, param, offset));
    let hidden = hidden::arguments(entry, segment.hidden_bytes)
        .into_iter()
        .map(|(kind, offset, size)| {
            let mut fields = Fields::default();
            fields.add("offset", segment.hidden_offset + offset);
            fields.add("size", size);
            fields.add("value_kind", format!("hidden_{kind}"));
            fields
        });
    let members: String = own.chain(hidden).map(|fields| fields.member(6)).collect();
    if members.is_empty() {
        "[]".into()
    } else {
        members
    }
}

/// The name of a type in OpenCL C.
fn type_name(ty: &Type, is_signed: bool) -> String {
    let sign = if is_signed { "" } else { "u" };
    match ty {
        Type::Int(8) => format!("{sign}char"),
        Type::Int(16) => format!("{sign}short"),
        Type::Int(32) => format!("{sign}int"),
        Type::Int(64) => format!("{sign}long"),
        Type::Int(bits) => format!("{sign}i{bits}"),
        Type::Float(kind) => kind.name().into(),
        Type::Vector { lanes, element, .. } => format!("{}{lanes}", type_name(element, is_signed)),
        _ => "unknown".into(),
    }
}

/// What the source said about the kernel.
fn add_source_facts(entry: &Entry, fields: &mut Fields) {
    let (module, function) = (entry.module, entry.function);
    if let Some([major, minor, ..]) = named_tuples(module, "opencl.ocl.version").next() {
        fields.add("language", "OpenCL C");
        fields.add(
            "language_version",
            list(&[major, minor].map(|part| metadata_number(module, part).unwrap_or(0))),
        );
    }
    for (key, name) in [
        ("reqd_workgroup_size", "reqd_work_group_size"),
        ("workgroup_size_hint", "work_group_size_hint"),
    ] {
        fields.add_any(
            key,
            dimensions(module, function, name).map(|extents| list(&extents)),
        );
    }
    if let [Metadata::Value(sample), sign] = attachment(module, function, "vec_type_hint") {
        fields.add(
            "vec_type_hint",
            type_name(&sample.ty, metadata_number(module, sign) == Some(1)),
        );
    }
    let is_marked = |kind: &&str| {
        function
            .attributes
            .text(&format!("device-{kind}"))
            .is_some()
    };
    fields.add_any("kind", ["init", "fini"].into_iter().find(is_marked));
    for (axis, most) in ["x", "y", "z"]
        .into_iter()
        .zip(numbers(function, "amdgpu-max-num-workgroups"))
    {
        fields.add_any(
            &format!("max_num_workgroups_{axis}"),
            Some(most).filter(|most| (1..u32::MAX).contains(most)),
        );
    }
    if code_object_version(module) >= 5 {
        let is_uniform = matches!(
            function.attributes.text("uniform-work-group-size"),
            Some("true" | "")
        );
        fields.add_any("uniform_work_group_size", is_uniform.then_some(1));
    }
    let cluster = numbers(function, "amdgpu-cluster-dims");
    let is_fixed = cluster.len() == 3 && cluster.iter().all(|extent| (1..1024).contains(extent));
    if is_fixed && code_object_version(module) >= 6 {
        fields.add("cluster_dims", list(&cluster));
    }
}

fn kernel(entry: &Entry) -> Fields {
    let (segment, usage, generation) = (entry.segment(), entry.usage, entry.cpu.generation);
    let mut fields = Fields::default();
    let name = symbol::bare_name(entry.global);
    fields.add("name", quoted(&entry.global.name));
    fields.add("symbol", quoted(&format!("{name}.kd")));
    add_source_facts(entry, &mut fields);
    fields.add("kernarg_segment_size", segment.size);
    fields.add("kernarg_segment_align", segment.align);
    fields.add("group_segment_fixed_size", entry.local_bytes());
    fields.add("private_segment_fixed_size", usage.stack_bytes);
    if code_object_version(entry.module) >= 5 {
        fields.add("uses_dynamic_stack", usage.has_dynamic_stack);
        let is_rdna = !matches!(generation, Generation::Gfx9 | Generation::Gfx1250);
        fields.add_any("workgroup_processor_mode", is_rdna.then_some(1));
    }
    fields.add(
        "max_flat_workgroup_size",
        GroupSize::of(entry.module, entry.function).total,
    );
    fields.add("wavefront_size", entry.cpu.lanes);
    fields.add("sgpr_count", entry.scalar_count());
    fields.add("vgpr_count", usage.vectors);
    fields.add_any("agpr_count", (generation == Generation::Gfx9).then_some(0));
    fields.add("args", arguments(entry, &segment));
    fields
}

pub fn print(module: &Module, target: &str, entries: &[Entry]) -> String {
    let kernels: String = entries
        .iter()
        .map(|entry| kernel(entry).member(2))
        .collect();
    let kernels = if kernels.is_empty() {
        " []".into()
    } else {
        kernels
    };
    let formats = named_tuples(module, "llvm.printf.fmts");
    let formats: String = formats
        .map(|fields| format!("\n  - {}", quoted(text(module, fields.first()))))
        .collect();
    let formats = if formats.is_empty() {
        formats
    } else {
        format!("amdhsa.printf:{formats}\n")
    };
    let minor = if code_object_version(module) == 4 {
        1
    } else {
        2
    };
    format!(
        "\t.amdgpu_metadata\n---\namdhsa.kernels:{kernels}\n{formats}amdhsa.target: {target}\n\
         amdhsa.version: [1, {minor}]\n...\n\t.end_amdgpu_metadata\n"
    )
}
