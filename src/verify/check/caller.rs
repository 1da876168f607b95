//! Plays the caller of machine code: puts arguments where the signature says, and collects the result.

use super::launch::{FIRST_ITEM_UNIT, Launch, SEGMENT};
use super::memory::RESULT_AREA;
use super::state::{Machine, bits_of};
use super::subject::Subject;
use crate::isa::Bank;
use crate::isa::abi::{Content, Extension, Location, Place, Slot};
use crate::machine::Reg;
use crate::meaning::Domain;
use crate::meaning::interpret::{Settle, Stop};

/// What one lane is called with.
pub struct Entrant<V> {
    /// The scalars of each parameter.
    pub arguments: Vec<Vec<V>>,
    pub launch: Option<Launch>,
}

impl<D: Settle> Machine<'_, D> {
    /// Gives each scalar of each lane's result. One that the convention extends comes with its extension.
    pub fn run(&mut self, entrants: &[Entrant<D::Value>]) -> Result<Vec<Vec<D::Value>>, Stop> {
        let (subject, lanes) = (self.subject, self.present.clone());
        subject.can_run(self.routine)?;
        match (self.wave, subject.wave_shape()) {
            (Some(wave), _) => self.write_mask(wave.active, bits_of(&lanes)),
            (None, Some(shape)) => {
                let is_active = self.d.constant(1, 1);
                self.write(shape.active, is_active);
            }
            (None, None) => {}
        }
        if subject.wave_shape().is_some() && self.routine.is_kernel() {
            self.stack.arguments = SEGMENT.start;
        }
        for (&lane, entrant) in lanes.iter().zip(entrants) {
            self.lane = lane;
            self.pass_arguments(&entrant.arguments)?;
            entrant.launch.inspect(|&launch| self.pass_implicit(launch));
        }
        self.run_blocks(&lanes)?;
        let result = |&lane: &u8| {
            self.lane = lane;
            match subject.signature.result_pointer {
                Some(_) => self.result_in_memory(),
                None => self.result_in_slots(),
            }
        };
        Ok(lanes.iter().map(result).collect())
    }

    fn pass_arguments(&mut self, arguments: &[Vec<D::Value>]) -> Result<(), Stop> {
        let Subject { job, signature, .. } = self.subject;
        let params = signature.params.iter().zip(&job.function.params);
        for ((slots, param), scalars) in params.zip(arguments) {
            let object = param.attributes.ty("byval");
            for slot in slots {
                match (slot.location, object) {
                    (Location::Memory(place @ Place::ArgumentAddress { .. }), Some(ty)) => {
                        let (source, size) = (scalars[0], job.target.layout.alloc_size(ty));
                        self.spend(size)?;
                        let source = self.d.settle(source);
                        for offset in 0..size {
                            let byte = self.load(source.wrapping_add(offset), 1);
                            self.write_place(place, offset as u32, byte);
                        }
                    }
                    (Location::Memory(Place::ArgumentAddress { .. }), _) | (_, Some(_)) => {
                        return Err(self.unsupported("running code with an object as a parameter"));
                    }
                    (location, None) => {
                        let value = self.fill(slot, scalars);
                        self.put(slot.bank, location, value);
                    }
                }
            }
        }
        if let Some((bank, location)) = signature.result_pointer {
            let space = job.isa.setting("stack-space").unwrap_or(0);
            let width = job.target.layout.pointer_bits(space);
            let address = self.d.constant(width, RESULT_AREA);
            self.put(bank, location, address);
        }
        Ok(())
    }

    fn pass_implicit(&mut self, launch: Launch) {
        let Subject { job, signature, .. } = self.subject;
        for input in &signature.implicit {
            if let Some(bits) = launch.implicit(input.name) {
                let value = self.d.constant(input.width, bits);
                self.put(input.bank, input.location, value);
            }
        }
        if self.routine.is_kernel() {
            for (unit, id) in (FIRST_ITEM_UNIT..).zip([launch.lane, 0, 0]) {
                let id = self.d.constant(32, id.into());
                self.put(job.isa.home(32), Location::Register(unit), id);
            }
        }
    }

    fn fill(&mut self, slot: &Slot, scalars: &[D::Value]) -> D::Value {
        let (held, stride) = match &slot.content {
            Content::Lanes { leaves, stride } => (&scalars[leaves.clone()], *stride),
            &Content::Part { leaf, offset } => {
                let whole = self.padded(scalars[leaf], 64);
                return self.d.extract(whole, offset, slot.width);
            }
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
            Location::Memory(place) => self.write_place(place, 0, value),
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
                Location::Memory(place) => self.read_place(place, 0, slot.width),
            };
            match &slot.content {
                &Content::Part { leaf, .. } => parts[leaf].push(value),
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
