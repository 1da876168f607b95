//! Gives each of a module's globals an address, and knows what its initialiser puts there.

use std::collections::BTreeMap;
use std::ops::Range;

use cranelift_entity::SecondaryMap;

use crate::error::{Fault, Result};
use crate::ir::{GlobalId, GlobalKind};
use crate::target::Job;
use crate::target::image::Image;

pub const FIRST_ADDRESS: u64 = 0x1000_0000;
/// Pointer arguments point past this.
pub const END: u64 = 0x6000_0000;
/// Space between variables, so that a small overrun meets none.
const GAP: u64 = 64;
/// The room for an array in local memory whose size the launch gives.
const DYNAMIC_LOCAL_SIZE: u64 = 0x1_0000;

struct Initialised {
    size: u64,
    is_constant: bool,
    image: Image,
}

pub struct Globals {
    addresses: SecondaryMap<GlobalId, u64>,
    /// By address.
    initialised: BTreeMap<u64, Initialised>,
    pointer_size: u64,
    /// The variables in a wave's local memory. They start undefined and end with the wave, and the
    /// machine code keeps them elsewhere.
    local: Vec<Range<u64>>,
    /// Of all variables, in order.
    extents: Vec<Range<u64>>,
}

impl Globals {
    /// For the job's whole module.
    pub fn new(job: Job) -> Result<Self> {
        let (module, layout) = (job.module, &job.target.layout);
        let has_waves = job.isa.library.banks.values().any(|bank| bank.uniform);
        let local_space = job.isa.setting("shared-space").filter(|_| has_waves);
        let mut globals = Self {
            addresses: SecondaryMap::new(),
            initialised: BTreeMap::new(),
            pointer_size: u64::from(layout.pointer_bits(0) / 8),
            local: Vec::new(),
            extents: Vec::new(),
        };
        let mut next = FIRST_ADDRESS;
        for (id, global) in module.globals.iter() {
            let variable = match &global.kind {
                GlobalKind::Variable(variable) => Some(variable),
                _ => None,
            };
            let is_local = variable.is_some() && local_space == Some(global.address_space);
            let size = match variable.map_or(0, |variable| layout.alloc_size(&variable.ty)) {
                0 if is_local => DYNAMIC_LOCAL_SIZE,
                size => size,
            };
            let natural = variable.map_or(1, |variable| layout.align(&variable.ty));
            let align = global.align.unwrap_or(1).max(natural).clamp(GAP, END);
            let address = next.next_multiple_of(align);
            next = address.saturating_add(size).saturating_add(GAP);
            if next > END {
                let message = "the variables are too large to run machine code with";
                return Err(Fault::limit(global.span, message));
            }
            globals.addresses[id] = address;
            globals.extents.push(address..address + size);
            globals
                .local
                .extend(is_local.then_some(address..address + size));
            if let Some(variable) = variable
                && let Some(initializer) = &variable.initializer
            {
                let initialised = Initialised {
                    size,
                    is_constant: variable.constant && !variable.externally_initialized,
                    image: Image::new(layout, initializer, global.span)?,
                };
                globals.initialised.insert(address, initialised);
            }
        }
        Ok(globals)
    }

    pub fn address_of(&self, global: GlobalId) -> u64 {
        self.addresses[global]
    }

    pub fn has_local_variables(&self) -> bool {
        !self.local.is_empty()
    }

    pub fn is_local(&self, address: u64) -> bool {
        let index = self.local.partition_point(|range| range.end <= address);
        (self.local.get(index)).is_some_and(|range| range.contains(&address))
    }

    /// Whether the address lies among the variables, and yet in none.
    pub fn is_stray(&self, address: u64) -> bool {
        let index = self.extents.partition_point(|range| range.end <= address);
        let is_in_one = (self.extents.get(index)).is_some_and(|range| range.contains(&address));
        address < END && !is_in_one
    }

    fn find(&self, address: u64) -> Option<(&Initialised, u64)> {
        let (start, variable) = self.initialised.range(..=address).next_back()?;
        Some((variable, address - start)).filter(|(_, offset)| *offset < variable.size)
    }

    /// The byte that an initialiser puts here.
    pub fn initial(&self, address: u64) -> Option<u8> {
        let (Initialised { image, .. }, offset) = self.find(address)?;
        Some(match image.addresses.range(..=offset).next_back() {
            Some((start, held)) if offset - start < self.pointer_size => {
                let pointer = self.addresses[held.global].wrapping_add_signed(held.offset);
                pointer.to_le_bytes()[(offset - start) as usize]
            }
            _ => image.number(offset, 1) as u8,
        })
    }

    /// The byte, if it is part of a constant.
    pub fn constant(&self, address: u64) -> Option<u8> {
        self.find(address)
            .filter(|(variable, _)| variable.is_constant)
            .and_then(|_| self.initial(address))
    }
}
