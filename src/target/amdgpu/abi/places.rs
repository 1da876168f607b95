//! Cuts values into registers' worth, and hands out registers and stack slots for them.

use std::ops::Range;

use crate::error::{Result, Span};
use crate::ir::{Attributes, DataLayout, Type};
use crate::isa::Bank;
use crate::isa::abi::{Content, Extension, Location, Place, Slot, leaves, leaves_per_lane};
use crate::target::Job;
use crate::target::amdgpu::registers::FIRST_VECTOR;

const LARGEST_COPY: u64 = 1 << 17;

/// One register's worth of a value.
pub struct Part {
    content: Content,
    pub is_float: bool,
    /// A scalar with fewer bits than this leaves the rest to its `signext` or `zeroext`.
    width: u32,
}

/// The places that are still free.
pub struct Places {
    banks: (Bank, Bank),
    scalars: std::vec::IntoIter<u16>,
    pub vectors: Range<u16>,
    /// A shader has no stack.
    pub stack: Option<u32>,
}

impl Places {
    pub fn new(job: Job, scalars: Vec<u16>, vectors: u16, stack: Option<u32>) -> Self {
        Self {
            banks: (job.isa.bank("s"), job.isa.bank("v")),
            scalars: scalars.into_iter(),
            vectors: FIRST_VECTOR..FIRST_VECTOR + vectors,
            stack,
        }
    }

    /// A callable function's `inreg` arguments overflow into vector registers, and those onto the stack.
    pub fn next(&mut self, wants_scalar: bool) -> Option<(Bank, Location)> {
        let (scalar, vector) = self.banks;
        if wants_scalar {
            let unit = self.scalars.next();
            if unit.is_some() || self.stack.is_none() {
                return Some((scalar, Location::Register(unit?)));
            }
        }
        if let Some(unit) = self.vectors.next() {
            return Some((vector, Location::Register(unit)));
        }
        let offset = self.stack?;
        self.stack = Some(offset + 4);
        Some((vector, Location::Memory(Place::Argument { offset })))
    }

    /// The address of a copy among the stack arguments.
    pub fn by_value(&mut self, size: u64, align: u64) -> Option<Slot> {
        let offset = u64::from(self.stack?).next_multiple_of(align.max(4));
        let end = Some(offset + size.clamp(1, LARGEST_COPY).next_multiple_of(4));
        self.stack = Some(end.filter(|&end| end < LARGEST_COPY)? as u32);
        Some(Slot {
            width: 32,
            content: Content::Lanes {
                leaves: 0..1,
                stride: 32,
            },
            extension: Extension::Undefined,
            bank: self.banks.1,
            location: Location::Memory(Place::ArgumentAddress {
                offset: offset as u32,
            }),
            uniform: false,
        })
    }

    pub fn slot(
        &mut self,
        part: Part,
        attributes: &Attributes,
        wants_scalar: bool,
    ) -> Option<Slot> {
        let (bank, location) = self.next(wants_scalar)?;
        let extension = match location {
            Location::Register(_) => Extension::of(attributes),
            Location::Memory(_) => Extension::Undefined,
        };
        let width = match (extension, location) {
            (Extension::Undefined, Location::Register(_)) => part.width,
            _ => 32,
        };
        let content = match part.content {
            Content::Lanes { leaves, .. } if leaves.len() == 1 => Content::Lanes {
                leaves,
                stride: width,
            },
            other => other,
        };
        Some(Slot {
            width,
            content,
            extension,
            bank,
            location,
            uniform: bank == self.banks.0,
        })
    }
}

/// Vectors of 16-bit lanes go two to a register. Every other scalar has its own, or several.
pub fn parts(layout: &DataLayout, ty: &Type, span: Span) -> Result<Vec<Part>> {
    let leaves = leaves(layout, ty, span)?;
    let mut runs = Vec::new();
    if !leaves.is_empty() {
        collect_runs(layout, ty, &mut runs);
    }
    let (mut parts, mut start) = (Vec::new(), 0);
    for length in runs {
        let end = start + length;
        let together = if leaves[start].ty.bits() == 16 { 2 } else { 1 };
        for leaf in (start..end).step_by(together) {
            let ty = leaves[leaf].ty;
            let part = |content: Content, width: u32| Part {
                content,
                is_float: ty.format().is_some(),
                width,
            };
            let stride = ty.bits().next_power_of_two();
            if stride == 64 {
                parts.extend([false, true].map(|high| part(Content::Half { leaf, high }, 32)));
                continue;
            }
            let leaves = leaf..end.min(leaf + together);
            let is_short = ty.bits() == 16 && leaves.len() == 1;
            let width = if is_short { 16 } else { 32 };
            parts.push(part(Content::Lanes { leaves, stride }, width));
        }
        start = end;
    }
    Ok(parts)
}

/// The number of leaves in each vector or scalar of the type.
fn collect_runs(layout: &DataLayout, ty: &Type, runs: &mut Vec<usize>) {
    match ty {
        Type::Struct { fields, .. } => fields
            .iter()
            .for_each(|field| collect_runs(layout, field, runs)),
        Type::Array { length: 0, .. } => {}
        Type::Array { length, element } => {
            let start = runs.len();
            collect_runs(layout, element, runs);
            let one = start..runs.len();
            if !one.is_empty() {
                (1..*length).for_each(|_| runs.extend_from_within(one.clone()));
            }
        }
        _ => runs.push(ty.lanes() as usize * leaves_per_lane(layout, ty)),
    }
}
