//! Gives each of a module's globals an address, and knows what its initialiser puts there.

use std::collections::BTreeMap;

use cranelift_entity::SecondaryMap;

use crate::error::{Fault, Result};
use crate::ir::{DataLayout, GlobalId, GlobalKind, Module};
use crate::target::image::Image;

const FIRST_ADDRESS: u64 = 0x1000_0000;
/// Pointer arguments point past this.
pub const END: u64 = 0x6000_0000;
/// Space between variables, so that a small overrun meets none.
const GAP: u64 = 64;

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
}

impl Globals {
    pub fn new(module: &Module, layout: &DataLayout) -> Result<Self> {
        let mut globals = Self {
            addresses: SecondaryMap::new(),
            initialised: BTreeMap::new(),
            pointer_size: u64::from(layout.pointer_bits(0) / 8),
        };
        let mut next = FIRST_ADDRESS;
        for (id, global) in module.globals.iter() {
            let variable = match &global.kind {
                GlobalKind::Variable(variable) => Some(variable),
                _ => None,
            };
            let size = variable.map_or(0, |variable| layout.alloc_size(&variable.ty));
            let natural = variable.map_or(1, |variable| layout.align(&variable.ty));
            let align = global.align.unwrap_or(1).max(natural).clamp(GAP, END);
            let address = next.next_multiple_of(align);
            next = address.saturating_add(size).saturating_add(GAP);
            if next > END {
                let message = "the variables are too large to run machine code with";
                return Err(Fault::limit(global.span, message));
            }
            globals.addresses[id] = address;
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
