//! A kernel's argument segment: its own arguments, and then the hidden ones that the runtime fills in.

use super::budget::{metadata_number, numbers};
use super::role::System;
use crate::error::{Fault, Result};
use crate::ir::{Function, Metadata, Module, Param, Type};
use crate::isa::abi::{Content, Extension, Leaf, Location, Place, Slot, leaves};
use crate::target::{Job, Target};

const DEFAULT_CODE_OBJECT_VERSION: u64 = 6;
/// Without a system, the sizes of the grid and of the group come first.
const BARE_HEADER_BYTES: u64 = 36;
const LARGEST_SEGMENT: u64 = 1 << 19;

/// The members of named metadata such as `!llvm.module.flags`, each as its fields.
pub fn named_tuples<'a>(module: &'a Module, name: &'a str) -> impl Iterator<Item = &'a [Metadata]> {
    let lists = module
        .named_metadata
        .iter()
        .filter(move |(key, _)| key == name);
    lists
        .flat_map(|(_, list)| list)
        .filter_map(|node| match module.resolve(node) {
            Metadata::Tuple(fields) => Some(fields.as_slice()),
            _ => None,
        })
}

/// Objects link only with those of the same version. The module's flag holds a hundred times it.
pub fn code_object_version(module: &Module) -> u64 {
    let flagged = named_tuples(module, "llvm.module.flags").find_map(|fields| match fields {
        [_, Metadata::Text(name), value] if name == "amdhsa_code_object_version" => {
            metadata_number(module, value)
        }
        _ => None,
    });
    let version = flagged
        .map(|flag| flag / 100)
        .filter(|version| (4..=6).contains(version));
    version.unwrap_or(DEFAULT_CODE_OBJECT_VERSION)
}

/// The type that lies in the segment. A `byref` parameter is the address of its value there.
pub fn stored_type(param: &Param) -> &Type {
    param.attributes.ty("byref").unwrap_or(&param.ty)
}

pub struct Segment {
    /// Of each parameter.
    pub offsets: Vec<u64>,
    pub hidden_offset: u64,
    pub hidden_bytes: u64,
    pub size: u64,
    pub align: u64,
}

impl Segment {
    pub fn new(target: &Target, module: &Module, function: &Function, has_hidden: bool) -> Self {
        let system = System::of(target);
        let start = if system == System::Bare {
            BARE_HEADER_BYTES
        } else {
            0
        };
        let (mut offsets, mut end, mut greatest) = (Vec::new(), 0u64, 4);
        for param in &function.params {
            let ty = stored_type(param);
            let stated = param
                .attributes
                .number("align")
                .filter(|_| param.attributes.has("byref"));
            let align = stated.unwrap_or_else(|| target.layout.align(ty));
            let offset = end.next_multiple_of(align);
            offsets.push(start + offset);
            end = offset + target.layout.alloc_size(ty).min(2 * LARGEST_SEGMENT);
            greatest = greatest.max(align);
        }
        let stated = numbers(function, "amdgpu-implicitarg-num-bytes")
            .first()
            .copied();
        let hidden_bytes = match system {
            _ if !has_hidden => 0,
            System::Mesa => 16,
            _ if code_object_version(module) == 4 => stated.unwrap_or(56),
            _ => stated.unwrap_or(256),
        };
        let hidden_align = if system == System::Hsa { 8 } else { 4 };
        let hidden_offset = start + end.next_multiple_of(hidden_align);
        let (size, align) = match hidden_bytes {
            0 => (start + end, greatest),
            _ => (
                hidden_offset + u64::from(hidden_bytes),
                greatest.max(hidden_align),
            ),
        };
        Self {
            offsets,
            hidden_offset,
            hidden_bytes: hidden_bytes.into(),
            size: size.next_multiple_of(4),
            align,
        }
    }

    /// The slots of each parameter. [`Place::Argument`] is an offset in the segment.
    pub fn slots(&self, job: Job) -> Result<Vec<Vec<Slot>>> {
        if self.size > LARGEST_SEGMENT {
            return Err(Fault::limit(
                job.global.span,
                "a kernel's arguments take over 512 KiB",
            ));
        }
        let params = job.function.params.iter().zip(&self.offsets);
        params
            .map(|(param, &offset)| param_slots(job, param, offset as u32))
            .collect()
    }
}

fn param_slots(job: Job, param: &Param, start: u32) -> Result<Vec<Slot>> {
    let leaves = leaves(&job.target.layout, &param.ty, job.global.span)?;
    if param.attributes.has("byref") && job.target.layout.scalar_bits(&param.ty) != 64 {
        let construct = format!("a `byref` argument of type {}", param.ty);
        return Err(Fault::unsupported(job.global.span, construct));
    }
    // Narrow lanes that share a word arrive together.
    let shares_word = |low: &Leaf, high: &Leaf| {
        let word = |leaf: &Leaf| (8 * u64::from(start) + leaf.offset) / 32;
        let bits = low.ty.bits();
        low.ty == high.ty
            && bits.is_power_of_two()
            && low.offset + u64::from(bits) == high.offset
            && word(low) == word(high)
    };
    let (mut slots, mut first) = (Vec::new(), 0);
    for run in leaves.chunk_by(shares_word) {
        if !run[0].offset.is_multiple_of(8) {
            return Err(Fault::unsupported(
                job.global.span,
                format!("a kernel argument of type {}", param.ty),
            ));
        }
        let offset = start + (run[0].offset / 8) as u32;
        let width = (run[0].ty.bits() * run.len() as u32)
            .next_power_of_two()
            .max(8);
        let stride = if run.len() == 1 {
            width
        } else {
            run[0].ty.bits()
        };
        slots.push(Slot {
            width,
            content: Content::Lanes {
                leaves: first..first + run.len(),
                stride,
            },
            extension: Extension::Undefined,
            bank: job.isa.bank("s"),
            location: Location::Memory(match param.attributes.has("byref") {
                true => Place::ArgumentAddress { offset },
                false => Place::Argument { offset },
            }),
            uniform: true,
        });
        first += run.len();
    }
    Ok(slots)
}
