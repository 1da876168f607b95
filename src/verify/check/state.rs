//! The registers and the memory that machine code runs on.
//!
//! A register is 32-bit units. A unit that was never written or was destroyed holds any bits, and so
//! does the part of a unit above a narrow value.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::subject::Subject;
use crate::error::Fault;
use crate::isa::abi::Place;
use crate::machine::{Name, Reg};
use crate::meaning::Domain;
use crate::meaning::interpret::{Outside, STACK, Scalar, Stop};

/// Where the frame and a result in memory lie.
pub const FRAME: u64 = STACK.start + 0x0400_0000;
pub const RESULT_AREA: u64 = STACK.start;

/// The memory that is the function's own.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Area {
    Stack,
    Arguments,
    Param(u32),
    Result,
}

pub struct Machine<'a, D: Domain> {
    pub d: &'a mut D,
    pub subject: &'a Subject<'a>,
    pub outside: &'a mut dyn Outside<D>,
    units: FxHashMap<Name, D::Value>,
    bytes: FxHashMap<(Area, u64), D::Value>,
    /// How many more instructions may run.
    pub fuel: u64,
    /// With some, each instruction's result is added.
    pub trace: Option<Vec<D::Value>>,
}

impl<'a, D: Domain> Machine<'a, D> {
    pub fn new(d: &'a mut D, subject: &'a Subject, outside: &'a mut dyn Outside<D>) -> Self {
        Self {
            d,
            subject,
            outside,
            units: FxHashMap::default(),
            bytes: FxHashMap::default(),
            fuel: u64::MAX,
            trace: None,
        }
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

    fn names(&self, reg: Reg) -> SmallVec<[Name; 2]> {
        match &self.subject.file {
            Some(file) => file.units(reg).collect(),
            None => (0..reg.width.div_ceil(32))
                .map(|unit| reg.part(unit as u8, 32).name)
                .collect(),
        }
    }

    fn unit(&mut self, name: Name) -> D::Value {
        if let Some(&value) = self.units.get(&name) {
            return value;
        }
        let value = self.anything(32);
        *self.units.entry(name).or_insert(value)
    }

    pub fn read(&mut self, reg: Reg) -> D::Value {
        let names = self.names(reg);
        let units: SmallVec<[_; 2]> = names.into_iter().map(|name| self.unit(name)).collect();
        if let (&[low, high], 1) = (units.as_slice(), reg.width) {
            // A lane's bit of a wide mask may be in either unit.
            let [low, high] = [low, high].map(|unit| self.d.extract(unit, 0, 1));
            return self.d.either(low, high);
        }
        let whole = self.join(units);
        self.d.extract(whole, 0, reg.width)
    }

    pub fn write(&mut self, reg: Reg, value: D::Value) {
        let width = self.d.width(value);
        let whole = self.padded(value, reg.width.next_multiple_of(32));
        for (index, name) in (0..).zip(self.names(reg)) {
            let low = if width == 1 { 0 } else { 32 * index };
            let unit = self.d.extract(whole, low, 32);
            self.units.insert(name, unit);
        }
    }

    pub fn destroy(&mut self, regs: &[Reg]) {
        for name in regs
            .iter()
            .flat_map(|&reg| self.names(reg))
            .collect::<Vec<_>>()
        {
            self.units.remove(&name);
        }
    }

    fn locate(&self, place: Place) -> (Area, u64) {
        match place {
            Place::Frame { offset } => (Area::Stack, FRAME + u64::from(offset)),
            Place::Argument { offset } => (Area::Arguments, offset.into()),
            Place::ArgumentAddress { .. }
            | Place::Outgoing { .. }
            | Place::OutgoingAddress { .. }
            | Place::CallParam { .. }
            | Place::CallResult { .. } => unreachable!("code with `byval` is not run"),
            Place::Param { index, offset } => (Area::Param(index), offset.into()),
            Place::Result { offset } => (Area::Result, offset.into()),
        }
    }

    fn own_byte(&mut self, at: (Area, u64)) -> D::Value {
        if let Some(&byte) = self.bytes.get(&at) {
            return byte;
        }
        let byte = self.anything(8);
        *self.bytes.entry(at).or_insert(byte)
    }

    pub fn read_place(&mut self, place: Place, width: u32) -> D::Value {
        let (area, start) = self.locate(place);
        let offsets = 0..u64::from(width.div_ceil(8));
        let bytes: Vec<_> = offsets
            .map(|at| self.own_byte((area, start + at)))
            .collect();
        let whole = self.join(bytes);
        self.d.extract(whole, 0, width)
    }

    pub fn write_place(&mut self, place: Place, value: D::Value) {
        let (area, start) = self.locate(place);
        let size = self.d.width(value).div_ceil(8);
        let whole = self.padded(value, 8 * size);
        for index in 0..size {
            let byte = self.d.extract(whole, 8 * index, 8);
            self.bytes.insert((area, start + u64::from(index)), byte);
        }
    }

    pub fn load(&mut self, address: u64, size: u32) -> D::Value {
        let byte = |at: u64| match STACK.contains(&address) {
            true => self.own_byte((Area::Stack, address + at)),
            false => self.outside.read(self.d, address.wrapping_add(at)).bits,
        };
        let bytes: Vec<_> = (0..u64::from(size)).map(byte).collect();
        self.join(bytes)
    }

    pub fn store(&mut self, address: u64, value: D::Value) -> Result<(), Stop> {
        let Subject {
            job,
            code,
            signature,
            ..
        } = self.subject;
        let frame = FRAME..FRAME + u64::from(code.frame.size);
        let result_size = signature
            .result_pointer
            .map_or(0, |_| job.target.layout.alloc_size(&job.function.result));
        let result = RESULT_AREA..RESULT_AREA + result_size;
        for index in 0..self.d.width(value) / 8 {
            let (at, byte) = (
                address.wrapping_add(index.into()),
                self.d.extract(value, 8 * index, 8),
            );
            if frame.contains(&at) || result.contains(&at) {
                self.bytes.insert((Area::Stack, at), byte);
            } else if STACK.contains(&address) {
                return Err(astray("writes to the stack outside its frame"));
            } else {
                let byte = Scalar::new(byte, self.d.constant(1, 0));
                if !self.outside.write(self.d, at, byte) {
                    return Err(astray("writes to a constant"));
                }
            }
        }
        Ok(())
    }
}

pub fn astray(how: &str) -> Stop {
    Stop::Undefined(Fault::usage(format!("the machine code {how}")))
}
