//! A target's registers, as 32-bit units in one numbering across all banks.

use cranelift_entity::EntityRef;

use super::{Function, Inst, Kind, Name, Preference, Reg};
use crate::isa::Bank;

#[derive(Clone, Debug, Default)]
pub struct RegisterFile {
    /// One more than the highest unit.
    pub unit_count: u16,
    /// In the order of the banks. Two banks may share units.
    pub banks: Vec<BankLayout>,
    pub runtime_calls: Option<RuntimeCalls>,
    /// The first unit of the mask of active lanes. No effect crosses a write to it, and neither
    /// does an instruction that names a bank which is not uniform.
    pub execution_mask: Option<u16>,
}

#[derive(Clone, Debug, Default)]
pub struct BankLayout {
    /// The units that values may take, the most wanted first. Code may name units that are in no
    /// bank's order. Those are reserved: they need no definition, and a write to one is never dead.
    pub order: Vec<u16>,
    /// The units that even the narrowest value takes.
    pub least_units: u8,
    /// A value of two units or more starts at a multiple of this.
    pub pair_alignment: u16,
    /// A value of three units or more also starts at a multiple of this, unless it is zero.
    pub tuple_alignment: u16,
    /// How many words of memory one unit fills, if that is more than one.
    pub words: u32,
    /// The bank holds one value for a whole wave.
    pub uniform: bool,
    /// Among this many leading units, take the one that has been free longest, so that
    /// reuse ties fewer instructions together. Zero takes the first that is free.
    pub spread: usize,
    /// The scheduler keeps at most this many units live, where it can.
    pub pressure_limit: usize,
    /// The rising counts of units above which fewer waves fit on a processor. With any, the lowest
    /// that a function can meet takes the place of `pressure_limit`.
    pub pressure_steps: Vec<usize>,
    /// A value that gets no register is copied to this bank. With none, it goes to the frame.
    pub spill_bank: Option<Bank>,
    /// Unless this is zero, a register of the spill bank holds this many spilled units, one a lane.
    pub spill_lanes: u8,
    /// Where its registers in scheduled code had better lie.
    pub preferences: Option<fn(&Function) -> Vec<Preference>>,
}

/// The convention for the functions that `(call ...)` instructions name.
#[derive(Clone, Debug)]
pub struct RuntimeCalls {
    /// Arguments take the units from this one on, pairs aligned. The result comes back here.
    pub first_unit: u16,
    /// What any call overwrites.
    pub clobbered: Vec<u16>,
}

impl RegisterFile {
    pub fn layout(&self, bank: Bank) -> &BankLayout {
        &self.banks[bank.index()]
    }

    /// Makes each further register of the first bank a step, and hands out the lowest that is free.
    pub fn use_sparingly(&mut self) {
        let layout = &mut self.banks[0];
        let ends = layout.order.iter().max().zip(layout.order.iter().min());
        let span = ends.map_or(0, |(highest, lowest)| usize::from(highest - lowest) + 1);
        layout.pressure_steps = (1..=span).collect();
        layout.preferences = None;
        self.banks.iter_mut().for_each(|layout| layout.spread = 0);
    }

    pub fn size(&self, bank: Bank, width: u32) -> u8 {
        (width.div_ceil(32) as u8).max(self.layout(bank).least_units)
    }

    pub fn alignment(&self, bank: Bank, size: usize) -> u16 {
        let layout = self.layout(bank);
        match size {
            0 | 1 => 1,
            2 => layout.pair_alignment.max(1),
            _ => layout.tuple_alignment.max(layout.pair_alignment).max(1),
        }
    }

    /// Whether an instruction may name `reg` whole. A part of a tuple may lie anywhere.
    pub fn is_aligned(&self, reg: Reg) -> bool {
        let first = match reg.name {
            Name::Virtual(_, unit) => unit.into(),
            Name::Physical(unit) => unit,
        };
        first.is_multiple_of(self.alignment(reg.bank, self.size(reg.bank, reg.width).into()))
    }

    /// Whether a value of the bank may take `size` units from `first` on.
    pub fn offers(&self, bank: Bank, first: u16, size: usize) -> bool {
        let order = &self.layout(bank).order;
        first.is_multiple_of(self.alignment(bank, size))
            && (first..).take(size).all(|unit| order.contains(&unit))
    }

    /// For each unit, whether it is in no bank's order.
    pub fn reserved(&self) -> Vec<bool> {
        let mut reserved = vec![true; self.unit_count.into()];
        for &unit in self.banks.iter().flat_map(|layout| &layout.order) {
            reserved[usize::from(unit)] = false;
        }
        reserved
    }

    /// The name of each unit of `reg`.
    pub fn units(&self, reg: Reg) -> impl Iterator<Item = Name> + use<> {
        (0..self.size(reg.bank, reg.width)).map(move |unit| reg.part(unit, 32).name)
    }

    /// The units that the instruction overwrites besides its results.
    pub fn clobbers<'a>(&'a self, inst: &'a Inst) -> &'a [u16] {
        match (&inst.kind, &self.runtime_calls) {
            (Kind::Call(_), Some(calls)) => &calls.clobbered,
            (Kind::Asm(assembly), _) => &assembly.clobbered,
            _ => &[],
        }
    }

    pub fn is_execution_mask(&self, reg: Reg) -> bool {
        self.execution_mask.map(Name::Physical) == Some(reg.name)
    }

    /// Whether other lanes may be active after the instruction than before it.
    pub fn changes_lanes(&self, inst: &Inst) -> bool {
        self.execution_mask.is_some_and(|mask| {
            inst.defs.iter().any(|&def| self.is_execution_mask(def))
                || matches!(&inst.kind, Kind::Asm(own) if own.clobbered.contains(&mask))
        })
    }
}
