//! The state that machine code runs on, and its registers.
//!
//! A register is 32-bit units. A unit that was never written or was destroyed holds any bits, and so
//! does the part of a unit above a narrow value. In a wave, a vector unit has a value for each lane,
//! a scalar unit has one for all, and a mask has a bit of a scalar unit for each.

use std::ops::Range;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::memory::{Area, Stack};
use super::routine::Routine;
use super::subject::Subject;
use crate::error::Fault;
use crate::isa::Bank;
use crate::machine::{Name, Reg};
use crate::meaning::interpret::{Outside, Settle, Stop};
use crate::meaning::{Domain, mask};

/// In place of a lane, for what all lanes share.
pub const SHARED: u8 = u8::MAX;

pub type Lanes = SmallVec<[u8; 8]>;

/// How a target's lanes run together.
#[derive(Clone, Copy)]
pub struct WaveShape {
    pub size: u8,
    /// The mask of the active lanes.
    pub active: Reg,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sharing {
    EachLane,
    Uniform,
    Mask,
}

pub struct Machine<'a, D: Domain> {
    pub d: &'a mut D,
    pub subject: &'a Subject<'a>,
    /// The function that is running.
    pub routine: Routine<'a>,
    pub stack: Stack,
    /// The stack addresses that may be written.
    pub writable: Vec<Range<u64>>,
    /// The memory of each lane in `present`, or one that they share.
    pub outsides: Vec<&'a mut dyn Outside<D>>,
    /// Without one, a single lane runs, and a mask is its one bit.
    pub wave: Option<WaveShape>,
    /// The lanes that entered the function.
    pub present: Lanes,
    /// The lane that reads and writes now.
    pub lane: u8,
    pub units: FxHashMap<(Name, u8), D::Value>,
    pub bytes: FxHashMap<(Area, u8, u64), D::Value>,
    /// How many more instructions may run.
    pub fuel: u64,
    /// With some, each instruction's result is added.
    pub trace: Option<Vec<D::Value>>,
}

impl<'a, D: Settle> Machine<'a, D> {
    /// A machine of one lane.
    pub fn new(d: &'a mut D, subject: &'a Subject, outside: &'a mut dyn Outside<D>) -> Self {
        Self::with_lanes(d, subject, vec![outside], None)
    }

    pub fn with_lanes(
        d: &'a mut D,
        subject: &'a Subject,
        outsides: Vec<&'a mut dyn Outside<D>>,
        lanes: Option<(WaveShape, Lanes)>,
    ) -> Self {
        let routine = subject.routine();
        let stack = Stack::outermost(routine);
        let (wave, present) = lanes.unzip();
        let present = present.unwrap_or_else(|| Lanes::from_slice(&[0]));
        Self {
            d,
            subject,
            routine,
            writable: stack.outermost_ranges(routine),
            stack,
            outsides,
            wave,
            lane: present[0],
            present,
            units: FxHashMap::default(),
            bytes: FxHashMap::default(),
            fuel: u64::MAX,
            trace: None,
        }
    }

    pub fn unsupported(&self, construct: impl std::fmt::Display) -> Stop {
        self.subject.unsupported(construct).into()
    }

    pub fn spend(&mut self, fuel: u64) -> Result<(), Stop> {
        self.fuel = (self.fuel.checked_sub(fuel)).ok_or_else(|| astray("does not return"))?;
        Ok(())
    }

    pub fn anything(&mut self, width: u32) -> D::Value {
        let (always, zero) = (self.d.constant(1, 1), self.d.constant(width, 0));
        self.d.any_if(always, zero)
    }

    /// The value, with any bits above it.
    pub fn padded(&mut self, value: D::Value, width: u32) -> D::Value {
        match width.saturating_sub(self.d.width(value)) {
            0 => value,
            spare => {
                let rest = self.anything(spare);
                self.d.concat(rest, value)
            }
        }
    }

    /// The first part is the lowest.
    pub fn join(&mut self, parts: impl IntoIterator<Item = D::Value>) -> D::Value {
        let whole = parts
            .into_iter()
            .reduce(|low, high| self.d.concat(high, low));
        whole.expect("a value has a part")
    }

    pub fn sharing(&self, bank: Bank) -> Sharing {
        match self.wave {
            Some(wave) if bank == wave.active.bank => Sharing::Mask,
            Some(_) if self.routine.job.isa.library.banks[bank].uniform => Sharing::Uniform,
            _ => Sharing::EachLane,
        }
    }

    pub fn names(&self, reg: Reg) -> SmallVec<[Name; 2]> {
        match self.routine.file {
            Some(file) => file.units(reg).collect(),
            None => (0..reg.width.div_ceil(32))
                .map(|unit| reg.part(unit as u8, 32).name)
                .collect(),
        }
    }

    /// Whose value of the register the present lane sees.
    fn holder(&self, reg: Reg) -> u8 {
        match self.sharing(reg.bank) {
            Sharing::EachLane => self.lane,
            _ => SHARED,
        }
    }

    pub fn unit(&mut self, name: Name, holder: u8) -> D::Value {
        if let Some(&value) = self.units.get(&(name, holder)) {
            return value;
        }
        let value = self.anything(32);
        *self.units.entry((name, holder)).or_insert(value)
    }

    /// At most 64 bits.
    pub fn read(&mut self, reg: Reg) -> D::Value {
        if self.sharing(reg.bank) == Sharing::Mask {
            let bits = self.read_mask(reg);
            return self.d.constant(1, bits >> self.lane & 1);
        }
        let (names, holder) = (self.names(reg).into_iter(), self.holder(reg));
        let units: SmallVec<[_; 2]> = names.map(|name| self.unit(name, holder)).collect();
        if let (&[low, high], 1) = (units.as_slice(), reg.width) {
            // A lane's bit of a wide mask may be in either unit.
            let [low, high] = [low, high].map(|unit| self.d.extract(unit, 0, 1));
            return self.d.either(low, high);
        }
        let whole = self.join(units);
        self.d.extract(whole, 0, reg.width)
    }

    /// At most 64 bits, and not to a wave's mask.
    pub fn write(&mut self, reg: Reg, value: D::Value) {
        let (width, holder) = (self.d.width(value), self.holder(reg));
        let whole = self.padded(value, reg.width.next_multiple_of(32));
        for (index, name) in (0..).zip(self.names(reg)) {
            let low = if width == 1 { 0 } else { 32 * index };
            let unit = self.d.extract(whole, low, 32);
            self.units.insert((name, holder), unit);
        }
    }

    pub fn read_mask(&mut self, reg: Reg) -> u64 {
        let units = (0..).zip(self.names(reg)).map(|(index, name)| {
            let unit = self.unit(name, SHARED);
            self.d.settle(unit) << (32 * index)
        });
        units.sum()
    }

    pub fn write_mask(&mut self, reg: Reg, bits: u64) {
        for (index, name) in (0..).zip(self.names(reg)) {
            let unit = self.d.constant(32, bits >> (32 * index) & mask(32));
            self.units.insert((name, SHARED), unit);
        }
    }

    pub fn active_lanes(&mut self) -> Lanes {
        let Some(wave) = self.wave else {
            return self.present.clone();
        };
        let bits = self.read_mask(wave.active);
        let lanes = self.present.iter().copied();
        lanes.filter(|lane| bits >> lane & 1 == 1).collect()
    }

    /// Leaves the values of the other lanes.
    pub fn destroy(&mut self, names: impl IntoIterator<Item = Name>, lanes: &[u8]) {
        for name in names {
            for &holder in lanes.iter().chain(&[SHARED]) {
                self.units.remove(&(name, holder));
            }
        }
    }

    pub fn destroy_registers(&mut self, regs: &[Reg], lanes: &[u8]) {
        regs.iter()
            .for_each(|&reg| self.destroy(self.names(reg), lanes));
    }
}

/// The register in parts of at most 64 bits, each with its offset in bytes.
pub fn parts(reg: Reg) -> impl Iterator<Item = (u32, Reg)> {
    let width = if reg.width > 64 { 32 } else { reg.width };
    (0..reg.width.div_ceil(width)).map(move |unit| (4 * unit, reg.part(unit as u8, width)))
}

pub fn bits_of(lanes: &[u8]) -> u64 {
    lanes.iter().map(|lane| 1 << lane).sum()
}

pub fn astray(how: &str) -> Stop {
    Stop::Undefined(Fault::usage(format!("the machine code {how}")))
}
