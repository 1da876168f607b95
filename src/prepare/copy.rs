//! `memcpy`, `memmove` and `memset`: a few accesses, else a call of the C library, else loops.

use super::ValueId;
use super::bits::Piece;
use super::memory::{Place, WORD, align_at};
use super::slots::LONGEST_COPY;
use super::spaces::GENERIC;
use super::translate::Translator;
use crate::error::Result;
use crate::ir::{Call, Operation, Type};
use crate::meaning::Op;

/// The most stores that are written out: where a call could do the work, and where only a loop could.
const MOST_BEFORE_CALL: u64 = 8;
const MOST_BEFORE_LOOP: u64 = 16;
/// How many bytes of a copy are in registers at a time.
const BATCH: u64 = 64;

#[derive(Clone, Copy)]
enum Source {
    Memory { from: Place, may_overlap: bool },
    Byte(ValueId),
}

#[derive(Clone, Copy)]
struct Job {
    to: Place,
    source: Source,
}

impl Job {
    fn places(&self) -> impl Iterator<Item = Place> {
        let from = match self.source {
            Source::Memory { from, .. } => Some(from),
            Source::Byte(_) => None,
        };
        std::iter::once(self.to).chain(from)
    }

    fn moved(mut self, mut change: impl FnMut(Place) -> Place) -> Self {
        self.to = change(self.to);
        if let Source::Memory { from, .. } = &mut self.source {
            *from = change(*from);
        }
        self
    }
}

impl Translator<'_> {
    /// The verifier has checked the operands.
    pub fn copy_or_fill(&mut self, name: &str, call: &Call, operation: &Operation) -> Result<()> {
        let operands = &operation.operands;
        let place = |own: &mut Self, index: usize| -> Result<Place> {
            let align = call.argument_attributes[index].number("align");
            Ok(Place {
                volatile: operands[3].literal() != Some(0),
                ..own.place_at(&operands[index], align_at(align.unwrap_or(1).max(1), 0))?
            })
        };
        let source = match name.starts_with("memset") {
            true => Source::Byte(self.operand(&operands[1])?[0]),
            false => Source::Memory {
                from: place(self, 1)?,
                may_overlap: name == "memmove",
            },
        };
        let (to, length) = (place(self, 0)?, self.operand(&operands[2])?[0]);
        self.transfer(Job { to, source }, length, !name.ends_with(".inline"))
    }

    /// A copy that makes no call.
    pub fn copy_object(&mut self, to: Place, from: Place, size: u64) -> Result<()> {
        let source = Source::Memory {
            from,
            may_overlap: false,
        };
        let length = self.builder.constant(64, size);
        self.transfer(Job { to, source }, length, false)
    }

    fn transfer(&mut self, job: Job, length: ValueId, may_call: bool) -> Result<()> {
        let widths = job.places().map(|place| self.builder.width(place.address));
        let width = widths.min().expect("there is a destination");
        let widest = self.widest_of(job);
        let calls = may_call
            && self.context.isa.has("libm")
            && job
                .places()
                .all(|place| !place.volatile && place.space == GENERIC);
        let longest = match calls {
            _ if job.places().any(|place| place.position.is_some()) => LONGEST_COPY,
            true => MOST_BEFORE_CALL * widest.min(8),
            false => MOST_BEFORE_LOOP * widest,
        };
        let known = self.builder.as_constant(length);
        let length = self.builder.resize(length, width, Op::ZExt);
        match known {
            Some(size) if size <= longest => self.written_out(job, size),
            _ if calls => self.by_library(job, length)?,
            _ => self.by_loops(job, length)?,
        }
        Ok(())
    }

    fn widest_of(&mut self, job: Job) -> u64 {
        let sizes = job.places().map(|place| self.widest_access(place));
        sizes.min().expect("there is a destination")
    }

    fn written_out(&mut self, job: Job, size: u64) {
        let has_cells = job.places().any(|place| place.position.is_some());
        let batch = match job.source {
            Source::Memory { may_overlap, .. } if !may_overlap && !has_cells => BATCH,
            _ => size.max(1),
        };
        for start in (0..size).step_by(batch as usize) {
            let here = job.moved(|place| self.place_further(place, start));
            let size = batch.min(size - start);
            let pieces = match here.source {
                Source::Memory { from, .. } => self.read(from, size, 32),
                Source::Byte(byte) => {
                    let wide = self.builder.resize(byte, 32, Op::ZExt);
                    let word = self.builder.scaled(wide, 0x0101_0101);
                    Piece::row(&vec![word; size.div_ceil(WORD) as usize], 32)
                }
            };
            self.write(here.to, size, &pieces);
        }
    }

    fn by_library(&mut self, job: Job, length: ValueId) -> Result<()> {
        let pointer = |place: Place| (Type::Ptr(GENERIC), vec![place.address]);
        let (name, source) = match job.source {
            Source::Memory { from, may_overlap } if may_overlap => ("memmove", pointer(from)),
            Source::Memory { from, .. } => ("memcpy", pointer(from)),
            Source::Byte(byte) => {
                let wide = self.builder.resize(byte, 32, Op::ZExt);
                ("memset", (Type::Int(32), vec![wide]))
            }
        };
        let length = (Type::Int(self.builder.width(length)), vec![length]);
        let args = [pointer(job.to), source, length];
        self.call_runtime(name, &args, &Type::Void).map(drop)
    }

    /// The widest accesses cover what they can, and single bytes the rest.
    fn by_loops(&mut self, job: Job, length: ValueId) -> Result<()> {
        let (step, width) = (self.widest_of(job), self.builder.width(length));
        let zero = self.builder.constant(width, 0);
        let middle = match self.builder.as_constant(length) {
            Some(size) => self.builder.constant(width, size & !(step - 1)),
            None if step == 1 => length,
            None => self.builder.with_constant(Op::And, length, !(step - 1)),
        };
        let (body, rest) = ([zero, middle], [middle, length]);
        let backwards = self.must_go_backwards(job);
        self.when(backwards, &[], |own| {
            own.sweep(job, rest, 1, true)?;
            own.sweep(job, body, step, true).map(|()| Vec::new())
        })?;
        let forwards = match self.builder.as_constant(backwards) {
            Some(_) => self.builder.constant(1, 1),
            None => self.builder.integer(Op::Not, &[backwards]),
        };
        self.when(forwards, &[], |own| {
            own.sweep(job, body, step, false)?;
            own.sweep(job, rest, 1, false).map(|()| Vec::new())
        })
        .map(drop)
    }

    fn must_go_backwards(&mut self, job: Job) -> ValueId {
        let Source::Memory {
            from,
            may_overlap: true,
        } = job.source
        else {
            return self.builder.constant(1, 0);
        };
        let space = match from.space == job.to.space {
            true => from.space,
            false => GENERIC,
        };
        let ends = [from, job.to].map(|place| self.cast_address(place.address, place.space, space));
        self.builder.integer(Op::Ult, &ends)
    }

    /// Moves the bytes from `start` up to `end`, `step` at a time.
    fn sweep(
        &mut self,
        job: Job,
        [start, end]: [ValueId; 2],
        step: u64,
        backwards: bool,
    ) -> Result<()> {
        let at = |own: &mut Self, offset: ValueId, multiple: u64| {
            job.moved(|place| {
                let width = own.builder.width(place.address);
                let distance = own.builder.resize(offset, width, Op::ZExt);
                Place {
                    address: own.builder.advanced(place.address, distance),
                    align: align_at(place.align, multiple),
                    ..place
                }
            })
        };
        let has_work = match [start, end].map(|value| self.builder.as_constant(value)) {
            _ if start == end => return Ok(()),
            [Some(first), Some(last)] if last - first < MOST_BEFORE_LOOP => {
                let here = at(self, start, first);
                self.written_out(here, last - first);
                return Ok(());
            }
            [Some(_), Some(_)] => self.builder.constant(1, 1),
            _ => self.builder.integer(Op::Ult, &[start, end]),
        };
        let (first, last) = if backwards {
            (end, start)
        } else {
            (start, end)
        };
        let round = |own: &mut Self, carried: &[ValueId]| {
            let change = if backwards { step.wrapping_neg() } else { step };
            let next = own.builder.with_constant(Op::Add, carried[0], change);
            let here = at(own, if backwards { next } else { carried[0] }, step);
            own.written_out(here, step);
            let is_done = own.builder.integer(Op::Eq, &[next, last]);
            Ok((own.builder.integer(Op::Not, &[is_done]), vec![next]))
        };
        self.when(has_work, &[], |own| {
            own.repeat(&[first], round).map(|_| Vec::new())
        })
        .map(drop)
    }
}
