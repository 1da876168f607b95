//! Plays the caller of machine code: puts arguments where the signature says, and collects the result.

use super::state::{Machine, RESULT_AREA};
use super::subject::Subject;
use crate::isa::Bank;
use crate::isa::abi::{Content, Extension, Location, Slot};
use crate::machine::Reg;
use crate::meaning::Domain;
use crate::meaning::interpret::{Settle, Stop};

impl<D: Settle> Machine<'_, D> {
    /// Gives each scalar of the result. One that the convention extends comes with its extension.
    pub fn run(&mut self, arguments: &[Vec<D::Value>]) -> Result<Vec<D::Value>, Stop> {
        let Subject { job, signature, .. } = self.subject;
        if job
            .function
            .params
            .iter()
            .any(|param| param.attributes.has("byval"))
        {
            return Err(self
                .subject
                .unsupported("running code with a `byval` parameter")
                .into());
        }
        for (slots, scalars) in signature.params.iter().zip(arguments) {
            for slot in slots {
                let value = self.fill(slot, scalars);
                self.put(slot.bank, slot.location, value);
            }
        }
        if let Some((bank, location)) = signature.result_pointer {
            let space = job.isa.setting("stack-space").unwrap_or(0);
            let address = self
                .d
                .constant(job.target.layout.pointer_bits(space), RESULT_AREA);
            self.put(bank, location, address);
        }
        self.run_blocks()?;
        Ok(match signature.result_pointer {
            Some(_) => self.result_in_memory(),
            None => self.result_in_slots(),
        })
    }

    fn fill(&mut self, slot: &Slot, scalars: &[D::Value]) -> D::Value {
        let (held, stride) = match &slot.content {
            Content::Lanes { leaves, stride } => (&scalars[leaves.clone()], *stride),
            &Content::Half { leaf, high } => {
                let whole = self.widen(scalars[leaf], 64, slot.extension);
                return self.d.extract(whole, 32 * u32::from(high), 32);
            }
        };
        let lanes: Vec<_> = held
            .iter()
            .map(|&scalar| self.widen(scalar, stride, slot.extension))
            .collect();
        let lanes = self.join(lanes);
        self.padded(lanes, slot.width)
    }

    fn widen(&mut self, scalar: D::Value, width: u32, extension: Extension) -> D::Value {
        match extension {
            Extension::Undefined => self.padded(scalar, width),
            _ => self.d.extend(scalar, width, extension == Extension::Sign),
        }
    }

    fn put(&mut self, bank: Bank, location: Location, value: D::Value) {
        match location {
            Location::Register(unit) => {
                self.write(Reg::physical(unit, bank, self.d.width(value)), value)
            }
            Location::Memory(place) => self.write_place(place, value),
        }
    }

    fn result_in_slots(&mut self) -> Vec<D::Value> {
        let Subject {
            signature, result, ..
        } = self.subject;
        let mut parts = vec![Vec::new(); result.len()];
        for slot in &signature.result {
            let value = match slot.location {
                Location::Register(unit) => self.read(Reg::physical(unit, slot.bank, slot.width)),
                Location::Memory(place) => self.read_place(place, slot.width),
            };
            match &slot.content {
                &Content::Half { leaf, high: true } => parts[leaf].push(value),
                &Content::Half { leaf, high: false } => parts[leaf].insert(0, value),
                Content::Lanes { leaves, stride } => {
                    for (lane, leaf) in (0..).zip(leaves.clone()) {
                        parts[leaf].push(self.d.extract(value, lane * stride, *stride));
                    }
                }
            }
        }
        let is_extended = self.subject.result_extension() != Extension::Undefined;
        let scalars = parts.into_iter().zip(result).map(|(parts, leaf)| {
            let whole = self.join(parts);
            match is_extended {
                true => whole,
                false => self.d.extract(whole, 0, leaf.ty.bits()),
            }
        });
        scalars.collect()
    }

    fn result_in_memory(&mut self) -> Vec<D::Value> {
        let scalars = self.subject.result.iter().map(|leaf| {
            let (skipped, width) = ((leaf.offset % 8) as u32, leaf.ty.bits());
            let bytes = self.load(RESULT_AREA + leaf.offset / 8, (skipped + width).div_ceil(8));
            self.d.extract(bytes, skipped, width)
        });
        scalars.collect()
    }
}

impl Subject<'_> {
    fn result_extension(&self) -> Extension {
        let first = self.signature.result.first();
        first.map_or(Extension::Undefined, |slot| slot.extension)
    }

    /// A scalar of the IR's result, as [`Machine::run`] should give it in `width` bits.
    pub fn as_returned<D: Domain>(&self, d: &mut D, scalar: D::Value, width: u32) -> D::Value {
        d.extend(scalar, width, self.result_extension() == Extension::Sign)
    }
}
