//! The calling convention: r0 to r5, v0 to v15 and then the stack for arguments, and r1:0, v1:0 or
//! memory for the result.

mod parts;

use std::ops::Range;

use parts::{Part, is_short_mask, parts};

use super::registers::{ARGUMENTS, VECTOR_ARGUMENTS, VECTOR_BYTES};
use crate::error::{Fault, Result, Span};
use crate::ir::{Attributes, Convention, Type};
use crate::isa::abi::{Content, Extension, Location, Place, Signature, Slot};
use crate::isa::call::Prototype;
use crate::target::Job;

/// A `byval` object takes at least this many bytes.
const SMALLEST_OBJECT: u64 = 8;
const LARGEST_ARGUMENT_AREA: u64 = 1 << 29;

/// The first register and the first stack byte that a variadic function's named arguments leave.
#[derive(Clone, Copy, Default)]
pub struct Unnamed {
    pub unit: u16,
    pub offset: u32,
}

/// Hands out registers and stack bytes to the values of one signature.
struct Places<'a> {
    job: Job<'a>,
    span: Span,
    scalars: Range<u16>,
    /// A bit for each vector register that is taken. A single one may fill the gap before a pair.
    vectors: u32,
    offset: u64,
    signature: Signature,
}

impl<'a> Places<'a> {
    fn new(job: Job<'a>, convention: &Convention, span: Span) -> Result<Self> {
        if *convention != Convention::C {
            let construct = "this calling convention on Hexagon";
            return Err(Fault::unsupported(span, construct));
        }
        Ok(Self {
            job,
            span,
            scalars: ARGUMENTS,
            vectors: 0,
            offset: 0,
            signature: Signature::default(),
        })
    }

    fn take_register(&mut self, part: &Part) -> Option<u16> {
        let units = part.width as u16 / 32;
        if part.is_vector {
            let bits = |first: u16| ((1 << units) - 1) << (first - VECTOR_ARGUMENTS.start);
            let mut starts = VECTOR_ARGUMENTS.step_by(units.into());
            let first = starts.find(|&first| self.vectors & bits(first) == 0)?;
            self.vectors |= bits(first);
            return Some(first);
        }
        // A register that is skipped stays empty.
        if units == 2 || part.starts_several {
            self.scalars.start = self.scalars.start.next_multiple_of(2);
        }
        let last = self.scalars.nth(usize::from(units - 1))?;
        Some(last + 1 - units)
    }

    fn take_stack(&mut self, size: u64, align: u64) -> Result<u32> {
        let start = self.offset.next_multiple_of(align.max(1));
        self.offset = start.saturating_add(size);
        match self.offset <= LARGEST_ARGUMENT_AREA {
            true => Ok(start as u32),
            false => Err(Fault::limit(
                self.span,
                "the stack arguments are over 512 MiB",
            )),
        }
    }

    fn slots(&mut self, parts: Vec<Part>, attributes: &Attributes) -> Result<Vec<Slot>> {
        let slot = |part: Part| {
            let (name, size, align) = match part.is_vector {
                true => ("v", part.width / 32 * VECTOR_BYTES, VECTOR_BYTES),
                false => ("r", part.width / 8, part.width / 8),
            };
            let location = match self.take_register(&part) {
                Some(unit) => Location::Register(unit),
                None => Location::Memory(Place::Argument {
                    offset: self.take_stack(size.into(), align.into())?,
                }),
            };
            Ok(Slot {
                width: part.width,
                location,
                content: part.content,
                extension: Extension::of(attributes),
                bank: self.job.isa.bank(name),
                uniform: false,
            })
        };
        parts.into_iter().map(slot).collect()
    }

    fn result(&mut self, ty: &Type, attributes: &Attributes) -> Result<()> {
        let parts = parts(self.job, ty, self.span)?;
        let fits = |is_vector: bool| {
            let own = parts.iter().filter(|part| part.is_vector == is_vector);
            own.clone().map(|part| part.width).sum::<u32>() <= 64 && (!is_vector || own.count() < 2)
        };
        if fits(false) && fits(true) && !is_short_mask(ty) {
            self.signature.result = self.slots(parts, attributes)?;
            (self.scalars, self.vectors) = (ARGUMENTS, 0);
        } else {
            let location = Location::Register(ARGUMENTS.start);
            self.signature.result_pointer = Some((self.job.isa.bank("r"), location));
            self.scalars.start += 1;
        }
        Ok(())
    }

    fn param(&mut self, ty: &Type, attributes: &Attributes) -> Result<()> {
        let slots = match attributes.ty("byval") {
            Some(object) => vec![self.object(ty, attributes, object)?],
            None => self.slots(parts(self.job, ty, self.span)?, attributes)?,
        };
        self.signature.params.push(slots);
        Ok(())
    }

    /// A `byval` object lies among the stack arguments, even while registers are free.
    fn object(&mut self, ty: &Type, attributes: &Attributes, object: &Type) -> Result<Slot> {
        if !matches!(ty, Type::Ptr(_)) || object.is_scalable() {
            let construct = format!("a `byval({object})` {ty}");
            return Err(Fault::unsupported(self.span, construct));
        }
        let layout = &self.job.target.layout;
        let align = attributes.number("align").unwrap_or(layout.align(object));
        let offset = self.take_stack(layout.alloc_size(object).max(SMALLEST_OBJECT), align)?;
        Ok(Slot {
            width: 32,
            location: Location::Memory(Place::ArgumentAddress { offset }),
            content: Content::Lanes {
                leaves: 0..1,
                stride: 32,
            },
            extension: Extension::Undefined,
            bank: self.job.isa.bank("r"),
            uniform: false,
        })
    }

    /// Only musl passes variadic arguments in the scalar registers.
    fn end_named(&mut self) {
        if !self.job.isa.has("musl") {
            self.scalars.start = ARGUMENTS.end;
        }
    }

    fn of_function(job: Job<'a>) -> Result<Self> {
        let function = job.function;
        let mut places = Self::new(job, &function.convention, job.global.span)?;
        places.result(&function.result, &function.result_attributes)?;
        for param in &function.params {
            places.param(&param.ty, &param.attributes)?;
        }
        Ok(places)
    }

    fn finish(self) -> Signature {
        Signature {
            stack_bytes: self.offset as u32,
            ..self.signature
        }
    }
}

pub fn signature(job: Job) -> Result<Signature> {
    Ok(Places::of_function(job)?.finish())
}

pub fn call_signature(job: Job, prototype: &Prototype) -> Result<Signature> {
    let call = &prototype.call;
    let mut places = Places::new(job, &call.convention, prototype.span)?;
    places.result(&prototype.result, &call.result_attributes)?;
    let none = Attributes::default();
    for (index, ty) in prototype.arguments.iter().enumerate() {
        if call.fixed_arguments == Some(index) {
            places.end_named();
        }
        places.param(ty, call.argument_attributes.get(index).unwrap_or(&none))?;
    }
    Ok(places.finish())
}

/// Where the variadic arguments start, if the function takes any.
pub fn unnamed(job: Job) -> Result<Option<Unnamed>> {
    if !job.function.variadic {
        return Ok(None);
    }
    let mut places = Places::of_function(job)?;
    places.end_named();
    Ok(Some(Unnamed {
        unit: places.scalars.start,
        offset: places.offset.next_multiple_of(4) as u32,
    }))
}
