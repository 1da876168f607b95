//! A target's registers, as 32-bit units in one numbering across all banks.

use cranelift_entity::EntityRef;

use super::{Name, Reg};
use crate::isa::Bank;

#[derive(Clone, Debug, Default)]
pub struct RegisterFile {
    /// One more than the highest unit.
    pub unit_count: u16,
    /// In the order of the banks. Two banks may share units.
    pub banks: Vec<BankLayout>,
    pub runtime_calls: Option<RuntimeCalls>,
}

#[derive(Clone, Debug, Default)]
pub struct BankLayout {
    /// The units that values may take, the most wanted first.
    pub order: Vec<u16>,
    /// The units that even the narrowest value takes.
    pub least_units: u8,
    /// A value of two units starts at a multiple of this.
    pub pair_alignment: u16,
    /// Among this many leading units, take the one that has been free longest, so that
    /// reuse ties fewer instructions together. Zero takes the first that is free.
    pub spread: usize,
    /// The scheduler keeps at most this many units live, where it can.
    pub pressure_limit: usize,
    /// A value that gets no register is copied to this bank. With none, it goes to the frame.
    pub spill_bank: Option<Bank>,
}

/// The convention for the functions that `(call ...)` instructions name.
#[derive(Clone, Debug)]
pub struct RuntimeCalls {
    /// Arguments take the units from this one on, pairs aligned. The result comes back here.
    pub first_unit: u16,
    pub clobbered: Vec<u16>,
}

impl RegisterFile {
    pub fn layout(&self, bank: Bank) -> &BankLayout {
        &self.banks[bank.index()]
    }

    pub fn size(&self, bank: Bank, width: u32) -> u8 {
        (width.div_ceil(32) as u8).max(self.layout(bank).least_units)
    }

    pub fn alignment(&self, bank: Bank, size: usize) -> u16 {
        if size > 1 {
            self.layout(bank).pair_alignment.max(1)
        } else {
            1
        }
    }

    /// Whether a value of the bank may take `size` units from `first` on.
    pub fn offers(&self, bank: Bank, first: u16, size: usize) -> bool {
        let order = &self.layout(bank).order;
        first.is_multiple_of(self.alignment(bank, size))
            && (first..).take(size).all(|unit| order.contains(&unit))
    }

    /// The name of each unit of `reg`.
    pub fn units(&self, reg: Reg) -> impl Iterator<Item = Name> + use<> {
        (0..self.size(reg.bank, reg.width)).map(move |unit| reg.part(unit, 32).name)
    }
}
