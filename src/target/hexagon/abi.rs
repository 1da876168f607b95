//! The calling convention: r0 to r5 and then the stack for arguments, r1:0 or memory for the result.

use super::registers::ARGUMENTS;
use crate::error::{Fault, Result};
use crate::ir::{Attributes, Convention, Param, Type};
use crate::isa::abi::{Content, Extension, Location, Place, Signature, Slot, leaves};
use crate::target::Job;

/// The widest vector that HVX leaves to the scalar registers.
const WIDEST_SCALAR_VECTOR: u32 = 128;

/// A `byval` object takes at least this many bytes.
const SMALLEST_OBJECT: u64 = 8;
const LARGEST_ARGUMENT_AREA: u64 = 1 << 29;

/// What one register or pair carries of a value.
struct Part {
    width: u32,
    content: Content,
    /// It begins a vector of several parts, which starts in an even register.
    starts_several: bool,
}

/// The next free register and stack byte.
#[derive(Default)]
struct Places {
    unit: u16,
    offset: u32,
}

impl Places {
    fn take(&mut self, part: &Part) -> Location {
        let (units, size) = (part.width as u16 / 32, part.width / 8);
        // A register that is skipped stays empty.
        if units == 2 || part.starts_several {
            self.unit = self.unit.next_multiple_of(2);
        }
        if self.unit + units <= ARGUMENTS.end {
            self.unit += units;
            return Location::Register(self.unit - units);
        }
        let offset = self.offset.next_multiple_of(size);
        self.offset = offset + size;
        Location::Memory(Place::Argument { offset })
    }

    /// A `byval` object lies among the stack arguments, even while registers are free.
    fn take_object(&mut self, job: Job, param: &Param, object: &Type) -> Result<Location> {
        let (layout, span) = (&job.target.layout, job.global.span);
        if !matches!(param.ty, Type::Ptr(_)) || object.is_scalable() {
            return Err(Fault::unsupported(
                span,
                format!("a `byval({object})` {}", param.ty),
            ));
        }
        let align = param
            .attributes
            .number("align")
            .unwrap_or_else(|| layout.align(object));
        let start = u64::from(self.offset).next_multiple_of(align.max(1));
        let end = start.saturating_add(layout.alloc_size(object).max(SMALLEST_OBJECT));
        if end > LARGEST_ARGUMENT_AREA {
            return Err(Fault::limit(span, "the stack arguments are over 512 MiB"));
        }
        self.offset = end as u32;
        Ok(Location::Memory(Place::ArgumentAddress {
            offset: start as u32,
        }))
    }
}

pub fn signature(job: Job) -> Result<Signature> {
    refuse_unsupported(job)?;
    let (function, bank) = (job.function, job.isa.bank("r"));
    let slots = |parts: Vec<Part>, attributes: &Attributes, places: &mut Places| -> Vec<Slot> {
        let slot = |part: Part| Slot {
            width: part.width,
            location: places.take(&part),
            content: part.content,
            extension: Extension::of(attributes),
            bank,
            uniform: false,
        };
        parts.into_iter().map(slot).collect()
    };

    let (mut signature, mut places) = (Signature::default(), Places::default());
    let result = parts(job, &function.result)?;
    if result.iter().map(|part| part.width).sum::<u32>() <= 64 && !is_short_mask(&function.result) {
        signature.result = slots(result, &function.result_attributes, &mut Places::default());
    } else {
        signature.result_pointer = Some((bank, Location::Register(ARGUMENTS.start)));
        places.unit += 1;
    }
    for param in &function.params {
        signature.params.push(match param.attributes.ty("byval") {
            Some(object) => vec![Slot {
                width: 32,
                location: places.take_object(job, param, object)?,
                content: Content::Lanes {
                    leaves: 0..1,
                    stride: 32,
                },
                extension: Extension::Undefined,
                bank,
                uniform: false,
            }],
            None => slots(parts(job, &param.ty)?, &param.attributes, &mut places),
        });
    }
    Ok(signature)
}

fn refuse_unsupported(job: Job) -> Result<()> {
    let function = job.function;
    let construct = if function.convention != Convention::C {
        "this calling convention on Hexagon"
    } else if function.variadic {
        "a variadic function"
    } else {
        return Ok(());
    };
    Err(Fault::unsupported(job.global.span, construct))
}

/// Two to seven booleans are passed in a pair, but returned in memory.
fn is_short_mask(ty: &Type) -> bool {
    match ty {
        Type::Struct { fields, .. } => fields.iter().any(is_short_mask),
        Type::Array { length, element } => *length > 0 && is_short_mask(element),
        _ => *ty.scalar() == Type::Int(1) && (2..8).contains(&ty.lanes()),
    }
}

fn has_hvx(job: Job) -> bool {
    let own = job.function.attributes.text("target-features");
    own.is_some_and(|list| list.split(',').any(|word| word.starts_with("+hvx")))
        || job.isa.features.names().any(|name| name.starts_with("hvx"))
}

fn parts(job: Job, ty: &Type) -> Result<Vec<Part>> {
    // This refuses the types that have no scalars or too many, so the walk below is short.
    leaves(&job.target.layout, ty, job.global.span)?;
    let mut parts = Vec::new();
    add_parts(job, ty, &mut 0, &mut parts)?;
    Ok(parts)
}

fn add_parts(job: Job, ty: &Type, next_leaf: &mut usize, parts: &mut Vec<Part>) -> Result<()> {
    match ty {
        _ if *ty == Type::Void || job.target.layout.alloc_size(ty) == 0 => Ok(()),
        Type::Struct { fields, .. } => fields
            .iter()
            .try_for_each(|field| add_parts(job, field, next_leaf, parts)),
        Type::Array { length, element } => {
            (0..*length).try_for_each(|_| add_parts(job, element, next_leaf, parts))
        }
        _ => {
            let (each, stride) = lanes_in_a_part(job, ty)?;
            let (first, end) = (*next_leaf, *next_leaf + ty.lanes() as usize);
            parts.extend((first..end).step_by(each as usize).map(|start| Part {
                width: each * stride,
                content: Content::Lanes {
                    leaves: start..end.min(start + each as usize),
                    stride,
                },
                starts_several: start == first && ty.lanes() > each,
            }));
            *next_leaf = end;
            Ok(())
        }
    }
}

/// How many lanes of a scalar or a vector share a part, and the bits that each gets.
fn lanes_in_a_part(job: Job, ty: &Type) -> Result<(u32, u32)> {
    let (lanes, bits) = (ty.lanes(), job.target.layout.scalar_bits(ty));
    let span = job.global.span;
    if (lanes * bits > WIDEST_SCALAR_VECTOR || (bits == 1 && lanes > 8)) && has_hvx(job) {
        let help = "without the hvx features, the vector is passed in scalar registers";
        return Err(
            Fault::unsupported(span, format!("passing {ty} in HVX registers")).with_help(help),
        );
    }
    let alone = (1, bits.next_multiple_of(32));
    if lanes == 1 || matches!(ty.scalar(), Type::Float(_)) {
        return Ok(alone);
    }
    let rounded = lanes.next_power_of_two();
    Ok(match (bits, rounded) {
        (1, ..=8) => (rounded, 64 / rounded),
        (8, 2) => alone,
        (8, 4 | 8) | (16, 2 | 4) => (rounded, bits),
        (1, _) if lanes == rounded => (8, 8),
        (8 | 16 | 32, _) if lanes == rounded => (64 / bits, bits),
        (1 | 8 | 16 | 32 | 64, _) => alone,
        _ => return Err(Fault::unsupported(span, format!("passing {ty} on Hexagon"))),
    })
}
