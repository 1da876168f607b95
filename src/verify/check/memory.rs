//! The memory that machine code runs on. As in the interpreter, all address spaces share one range
//! of addresses.

use std::ops::Range;

use super::globals::FIRST_ADDRESS;
use super::launch::SEGMENT;
use super::routine::Routine;
use super::state::{Machine, SHARED, astray};
use crate::isa::abi::Place;
use crate::meaning::atomic::Kind;
use crate::meaning::interpret::{Outside, STACK, Scalar, Settle, Stop};
use crate::meaning::{BitOp, Format, Lane, Op, Operator, Shape, Ty, apply};

/// Where a result in memory lies.
pub const RESULT_AREA: u64 = STACK.start;
/// The room for the stack arguments of one call.
const ARGUMENT_ROOM: u64 = 0x2_0000;

/// The memory that is the code's own.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Area {
    /// What has an address: each lane's stack, and a wave's local memory and argument segment.
    Addressed,
    /// Of the function that is this many calls deep.
    Param(u32, u32),
    Result(u32),
}

/// Where one running function finds its parts of the stack.
#[derive(Clone, Copy)]
pub struct Stack {
    pub depth: u32,
    pub arguments: u64,
    pub frame: u64,
    outgoing: u64,
}

impl Stack {
    pub fn outermost(routine: Routine) -> Self {
        Self::new(0, STACK.start + 0x0400_0000, routine)
    }

    pub fn for_callee(self, callee: Routine) -> Self {
        Self::new(self.depth + 1, self.outgoing, callee)
    }

    /// The gaps let no small overrun reach another part.
    fn new(depth: u32, arguments: u64, routine: Routine) -> Self {
        let frame = arguments + 2 * ARGUMENT_ROOM;
        let size = u64::from(routine.code.frame.size);
        Self {
            depth,
            arguments,
            frame,
            outgoing: frame + size.next_multiple_of(ARGUMENT_ROOM) + ARGUMENT_ROOM,
        }
    }

    /// What the function may write besides what its caller may.
    pub fn ranges(self, routine: Routine) -> [Range<u64>; 2] {
        [
            self.frame..self.frame + u64::from(routine.code.frame.size),
            self.outgoing..self.outgoing + ARGUMENT_ROOM,
        ]
    }

    pub fn outermost_ranges(self, routine: Routine) -> Vec<Range<u64>> {
        let Routine { job, signature, .. } = routine;
        let result_size = signature
            .result_pointer
            .map_or(0, |_| job.target.layout.alloc_size(&job.function.result));
        let result = RESULT_AREA..RESULT_AREA + result_size;
        let arguments = self.arguments..self.arguments + u64::from(signature.stack_bytes);
        [[result, arguments], self.ranges(routine)].concat()
    }
}

impl<D: Settle> Machine<'_, D> {
    pub fn locate(&self, place: Place) -> (Area, u64) {
        let stack = self.stack;
        let (area, start, offset) = match place {
            Place::Frame { offset } => (Area::Addressed, stack.frame, offset),
            Place::Argument { offset } | Place::ArgumentAddress { offset } => {
                (Area::Addressed, stack.arguments, offset)
            }
            Place::Outgoing { offset } | Place::OutgoingAddress { offset } => {
                (Area::Addressed, stack.outgoing, offset)
            }
            Place::Param { index, offset } => (Area::Param(stack.depth, index), 0, offset),
            Place::CallParam { index, offset } => (Area::Param(stack.depth + 1, index), 0, offset),
            Place::Result { offset } => (Area::Result(stack.depth), 0, offset),
            Place::CallResult { offset } => (Area::Result(stack.depth + 1), 0, offset),
        };
        (area, start + u64::from(offset))
    }

    fn key(&self, area: Area, address: u64) -> (Area, u8, u64) {
        match area == Area::Addressed && !STACK.contains(&address) {
            true => (area, SHARED, address),
            false => (area, self.lane, address),
        }
    }

    fn own_byte(&mut self, area: Area, address: u64) -> D::Value {
        let key = self.key(area, address);
        if let Some(&byte) = self.bytes.get(&key) {
            return byte;
        }
        let byte = self.anything(8);
        *self.bytes.entry(key).or_insert(byte)
    }

    /// `skipped` bytes further on.
    pub fn read_place(&mut self, place: Place, skipped: u32, width: u32) -> D::Value {
        let (area, start) = self.locate(place);
        if let Place::ArgumentAddress { .. } | Place::OutgoingAddress { .. } = place {
            return self.d.constant(width, start);
        }
        let addresses = (start + u64::from(skipped)..).take(width.div_ceil(8) as usize);
        let bytes: Vec<_> = addresses.map(|at| self.own_byte(area, at)).collect();
        let whole = self.join(bytes);
        self.d.extract(whole, 0, width)
    }

    pub fn write_place(&mut self, place: Place, skipped: u32, value: D::Value) {
        let (area, start) = self.locate(place);
        let size = self.d.width(value).div_ceil(8);
        let whole = self.padded(value, 8 * size);
        for index in 0..size {
            let byte = self.d.extract(whole, 8 * index, 8);
            let key = self.key(area, start + u64::from(skipped + index));
            self.bytes.insert(key, byte);
        }
    }

    pub fn outside(&mut self) -> (&mut dyn Outside<D>, &mut D) {
        let index = self.present.iter().position(|&lane| lane == self.lane);
        let index = index.unwrap_or(0).min(self.outsides.len() - 1);
        (&mut *self.outsides[index], self.d)
    }

    /// The compiler gives local variables small addresses of its own.
    fn is_local(&self, address: u64) -> bool {
        address < FIRST_ADDRESS && self.subject.globals.has_local_variables()
    }

    pub fn load(&mut self, address: u64, size: u32) -> D::Value {
        let is_own = STACK.contains(&address) || self.is_local(address);
        let byte = |offset: u64| {
            let at = address.wrapping_add(offset);
            let is_argument =
                SEGMENT.contains(&at) && (self.bytes).contains_key(&(Area::Addressed, SHARED, at));
            if is_own || is_argument {
                return self.own_byte(Area::Addressed, at);
            }
            let (outside, d) = self.outside();
            outside.read(d, at).bits
        };
        let bytes: Vec<_> = (0..u64::from(size)).map(byte).collect();
        self.join(bytes)
    }

    pub fn store(&mut self, address: u64, value: D::Value) -> Result<(), Stop> {
        for index in 0..self.d.width(value) / 8 {
            let at = address.wrapping_add(index.into());
            let byte = self.d.extract(value, 8 * index, 8);
            if self.is_local(address) || self.writable.iter().any(|range| range.contains(&at)) {
                self.bytes.insert(self.key(Area::Addressed, at), byte);
            } else if STACK.contains(&address) {
                return Err(astray("writes to the stack outside its frame"));
            } else {
                let (outside, d) = self.outside();
                let byte = Scalar::new(byte, d.constant(1, 0));
                if !outside.write(d, at, byte) {
                    return Err(astray("writes to a constant"));
                }
            }
        }
        Ok(())
    }

    /// An operation on memory of at most 64 bits. Lanes take turns, so orderings need nothing.
    pub fn access(&mut self, operator: Operator, args: &[D::Value]) -> Result<D::Value, Stop> {
        let (op, width) = (operator.op, operator.ty.bits());
        let (address, operands) = match op.shape() {
            Shape::Fence => return Ok(args[0]),
            Shape::CastAddress => {
                let wide = self.d.extend(args[2], 64, false);
                return Ok(self.d.extract(wide, 0, width));
            }
            Shape::Load | Shape::Store => (self.d.settle(args[2]), &args[3..]),
            _ => (self.d.settle(args[3]), &args[4..]),
        };
        let (size, signed) = match op {
            Op::Store | Op::AtomicStore => {
                return self.store(address, operands[0]).map(|()| operands[0]);
            }
            Op::LoadU8 | Op::LoadS8 => (1, op == Op::LoadS8),
            Op::LoadU16 | Op::LoadS16 => (2, op == Op::LoadS16),
            _ => (width / 8, false),
        };
        let old = self.load(address, size);
        let new = match op.shape() {
            Shape::CompareSwap => {
                let is_expected = self.d.bits(BitOp::Eq, old, operands[0]);
                self.d.select(is_expected, operands[1], old)
            }
            Shape::AtomicUpdate => {
                let kind = Kind::numbered(self.d.settle(operands[0]));
                self.updated(kind, old, operands[1])
            }
            _ => return Ok(self.d.extend(old, width, signed)),
        };
        self.store(address, new).map(|()| old)
    }

    fn updated(&mut self, kind: Kind, old: D::Value, given: D::Value) -> D::Value {
        let (mode, d) = (self.routine.job.isa.mode, &mut *self.d);
        let width = d.width(old);
        let floats = |format: Format| Ty {
            lane: Lane::Float(format),
            lanes: (width / format.bits()) as u8,
        };
        let (int, float) = match width {
            16 => (Ty::int(16), floats(Format::F16)),
            64 => (Ty::int(64), floats(Format::F64)),
            _ => (Ty::int(width), floats(Format::F32)),
        };
        let (op, ty) = match kind {
            Kind::Exchange => return given,
            Kind::Nand => {
                let both = d.and(old, given);
                return d.not(both);
            }
            Kind::Increment => {
                let (is_below, next) = (d.bits(BitOp::Ult, old, given), d.with(BitOp::Add, old, 1));
                let zero = d.like(old, 0);
                return d.select(is_below, next, zero);
            }
            Kind::Decrement => {
                let next = d.with(BitOp::Sub, old, 1);
                let is_in_range = d.bits(BitOp::Ult, next, given);
                return d.select(is_in_range, next, given);
            }
            Kind::SubIfEnough => {
                let (lacks, rest) = (
                    d.bits(BitOp::Ult, old, given),
                    d.bits(BitOp::Sub, old, given),
                );
                return d.select(lacks, old, rest);
            }
            Kind::Add => (Op::Add, int),
            Kind::Sub => (Op::Sub, int),
            Kind::And => (Op::And, int),
            Kind::Or => (Op::Or, int),
            Kind::Xor => (Op::Xor, int),
            Kind::SMax => (Op::SMax, int),
            Kind::SMin => (Op::SMin, int),
            Kind::UMax => (Op::UMax, int),
            Kind::UMin => (Op::UMin, int),
            Kind::SubSaturating => (Op::USubSat, int),
            Kind::FAdd => (Op::FAdd, float),
            Kind::FSub => (Op::FSub, float),
            Kind::FMax => (Op::Maxnum, float),
            Kind::FMin => (Op::Minnum, float),
            Kind::FMaximum => (Op::Maximum, float),
            Kind::FMinimum => (Op::Minimum, float),
            Kind::FMaximumNum => (Op::Maximumnum, float),
            Kind::FMinimumNum => (Op::Minimumnum, float),
            Kind::FAddHalves => (Op::FAdd, floats(Format::F16)),
            Kind::FAddBfloat | Kind::FAddBfloats => (Op::FAdd, floats(Format::BF16)),
        };
        apply(d, mode, Operator::new(op, ty), &[old, given])
    }
}
