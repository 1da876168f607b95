//! Loads and stores of whole and partial vector registers, and the registers of a calling convention.

use super::plan::LENGTH;
use super::{HALF, word_type};
use crate::facts::Facts;
use crate::ir::Type;
use crate::isa::Bank;
use crate::isa::abi::{self, Location};
use crate::meaning::Op;
use crate::prepare::memory::Place;
use crate::prepare::translate::{Scalars, Translator};
use crate::prepare::{Transfer, Value, ValueId};

/// A shorter vector is never worth a register.
const SHORTEST: usize = LENGTH / 4;

impl Translator<'_> {
    /// The bytes of a vector that registers could hold.
    fn size_in_registers(&self, ty: &Type) -> Option<usize> {
        let bits = self.lane_bits(ty);
        let fits =
            self.simd.is_some() && matches!(ty, Type::Vector { .. }) && matches!(bits, 8 | 16 | 32);
        Some((bits / 8 * ty.lanes()) as usize).filter(|&size| fits && size >= SHORTEST)
    }

    /// Loads into registers what was just loaded as `lanes`. Whichever load has no user is dropped.
    pub fn also_load_vectors(&mut self, place: Place, ty: &Type, lanes: &[ValueId]) {
        let Some(size) = self
            .size_in_registers(ty)
            .filter(|_| !place.volatile && place.position.is_none())
        else {
            return;
        };
        let registers = self.load_registers("load", place.address, place.align, size);
        let own = self.lane_bits(ty);
        // A bitcast joins lanes into the very values that the scalar loads gave.
        for bits in [8, 16, 32, 64].into_iter().filter(|&bits| bits >= own) {
            let each = bits as usize / 8;
            let values = self.builder.regroup(lanes, own, bits, size / each);
            let home = |at: usize| (registers[at / LENGTH], (at % LENGTH) as u8);
            let homes = values.into_iter().zip((0..).step_by(each).map(home));
            self.simd_mut().loaded.extend(homes);
        }
    }

    /// `load` names an instruction that ignores the low bits of its address.
    fn load_registers(
        &mut self,
        load: &str,
        address: ValueId,
        align: u64,
        size: usize,
    ) -> Vec<ValueId> {
        let register = |start: usize| {
            let (address, size) = (
                self.displaced(address, start as u64),
                LENGTH.min(size - start),
            );
            if align >= LENGTH as u64 {
                return self.load_register(load, address);
            }
            if size == LENGTH && load == "load" {
                return self.load_register("load-unaligned", address);
            }
            // Only blocks that hold one of the bytes are read, so no further page is touched.
            let first = self.load_register(load, address);
            if align >= size as u64 {
                return self.vector_instruction("rotate", &[first, address]);
            }
            let end = self.displaced(address, size as u64 - 1);
            let last = self.load_register(load, end);
            self.vector_instruction("window", &[first, last, address])
        };
        (0..size).step_by(LENGTH).map(register).collect()
    }

    fn load_register(&mut self, name: &str, address: ValueId) -> ValueId {
        let (head, args) = (self.vector_head(name), self.base_and_offset(address));
        match self.context.isa.is_effect(head) {
            true => self.effect(head, &args, true).expect("a load has a result"),
            false => self.vector_instruction(name, &args),
        }
    }

    /// The offset is a small number of whole registers.
    fn base_and_offset(&mut self, address: ValueId) -> [ValueId; 2] {
        let sum = self.builder.program.applying(Op::Add, address);
        let mut orders = sum
            .into_iter()
            .flat_map(|sum| [[sum.args[0], sum.args[1]], [sum.args[1], sum.args[0]]]);
        let reach = self.context.isa.setting("vector-reach").unwrap_or(0) as usize * LENGTH;
        let is_near = |offset: u64| {
            let offset = offset as u32 as i32 as isize;
            offset % LENGTH as isize == 0 && (-(reach as isize)..reach as isize).contains(&offset)
        };
        let found =
            orders.find(|[_, offset]| self.builder.as_constant(*offset).is_some_and(is_near));
        found.unwrap_or_else(|| [address, self.builder.constant(32, 0)])
    }

    /// Gives false, and does nothing, where scalar stores serve better.
    pub fn store_vectors(&mut self, place: Place, ty: &Type, lanes: &[ValueId]) -> bool {
        let Some(size) = self
            .size_in_registers(ty)
            .filter(|_| place.position.is_none())
        else {
            return false;
        };
        let is_long_splat = size >= LENGTH && lanes.iter().all(|&lane| lane == lanes[0]);
        if !is_long_splat && !self.suit_registers(lanes) {
            return false;
        }
        for (start, register) in (0..).step_by(LENGTH).zip(self.registers_of(lanes)) {
            let (address, size) = (
                self.displaced(place.address, start as u64),
                LENGTH.min(size - start),
            );
            if size == LENGTH {
                let name = if place.align >= LENGTH as u64 {
                    "store"
                } else {
                    "store-unaligned"
                };
                self.store_register(name, address, &[register]);
            } else {
                let count = self.builder.constant(32, size as u64);
                let mask = self.vector_instruction("first-bytes", &[count]);
                self.store_where(mask, register, address, place.align, size);
            }
        }
        true
    }

    /// The same for `llvm.masked.store`.
    pub fn store_masked_vectors(
        &mut self,
        place: Place,
        ty: &Type,
        lanes: &[ValueId],
        tests: &[ValueId],
    ) -> bool {
        let Some(size) = self.size_in_registers(ty).filter(|&size| size >= HALF) else {
            return false;
        };
        let (bits, mut tests) = (self.lane_bits(ty), tests.to_vec());
        tests.resize(
            size.next_multiple_of(LENGTH) * 8 / bits as usize,
            self.builder.constant(1, 0),
        );
        let registers = self
            .registers_of(lanes)
            .into_iter()
            .zip(self.masks_of(&tests, bits));
        for (start, (register, mask)) in (0..).step_by(LENGTH).zip(registers) {
            let address = self.displaced(place.address, start as u64);
            self.store_where(
                mask,
                register,
                address,
                place.align,
                LENGTH.min(size - start),
            );
        }
        true
    }

    /// Stores the bytes that the mask has, which are among the first `size`.
    fn store_where(
        &mut self,
        mask: ValueId,
        mut register: ValueId,
        address: ValueId,
        align: u64,
        size: usize,
    ) {
        let (zero, mut masks) = (self.builder.constant(32, 0), vec![mask]);
        if align < LENGTH as u64 {
            let mut raised =
                |low, high| self.vector_instruction("window-back", &[low, high, address]);
            register = raised(register, register);
            masks = vec![raised(zero, mask), raised(mask, zero)];
            masks.truncate(if align >= size as u64 { 1 } else { 2 });
        }
        for (start, mask) in (0..).step_by(LENGTH).zip(masks) {
            let skipped = self.on_words(Op::EqMask, word_type(8), &[mask, zero]);
            let address = self.displaced(address, start);
            self.store_register("store-unless", address, &[register, skipped]);
        }
    }

    fn store_register(&mut self, name: &str, address: ValueId, rest: &[ValueId]) {
        let args = [&self.base_and_offset(address), rest].concat();
        self.effect(self.vector_head(name), &args, false);
    }

    /// The same lanes, but with those that arrived on the stack loaded as vectors.
    pub(super) fn reload_arguments(&mut self, lanes: &mut [ValueId]) {
        let program = &self.builder.program;
        let offset_of = |&lane: &ValueId| {
            let word = program
                .applying(Op::Trunc, lane)
                .map_or(lane, |part| part.args[0]);
            let is_input = matches!(program.values[word], Value::Input { .. });
            let found = program
                .arguments
                .iter()
                .find(|own| is_input && own.value == word)?;
            match found.location {
                Location::Memory(abi::Place::Argument { offset })
                    if !self.is_vector_bank(found.bank) =>
                {
                    Some(offset)
                }
                _ => None,
            }
        };
        // Each lane has a word, and they follow one another.
        let Some((first, offset)) = lanes
            .iter()
            .enumerate()
            .find_map(|(at, lane)| Some((at, offset_of(lane)?)))
        else {
            return;
        };
        let lanes = &mut lanes[first..];
        let follows = |(lane, offset): (&ValueId, u32)| offset_of(lane) == Some(offset);
        if 4 * lanes.len() < HALF || !lanes.iter().zip((offset..).step_by(4)).all(follows) {
            return;
        }
        let address = self.builder.input(Facts::unknown(32), false);
        self.builder.program.arguments.push(Transfer {
            value: address,
            bank: self.context.isa.home(32),
            location: Location::Memory(abi::Place::ArgumentAddress { offset }),
        });
        let registers = self.load_registers("load-constant", address, 4, 4 * lanes.len());
        for (word, lane) in self
            .lanes_of(&registers, 32, lanes.len())
            .into_iter()
            .zip(lanes)
        {
            *lane = self
                .builder
                .resize(word, self.builder.width(*lane), Op::ZExt);
        }
    }

    pub fn is_vector_bank(&self, bank: Bank) -> bool {
        self.context.isa.library.banks[bank].words > 1
    }

    /// The register or the pair that passes these leaves of `bits`, each in a lane of `stride`.
    pub fn vector_of_slot(&mut self, leaves: &[ValueId], bits: u32, stride: u32) -> ValueId {
        let registers = if bits == 1 {
            let masks = self.masks_of(leaves, stride).into_iter();
            masks
                .map(|mask| self.with_lanes(Op::And, word_type(stride), mask, 1))
                .collect()
        } else {
            let widen = |&leaf| self.builder.resize(leaf, stride, Op::AnyExt);
            let lanes: Scalars = leaves.iter().map(widen).collect();
            self.registers_of(&lanes)
        };
        match registers[..] {
            [low, high] => self.builder.convert(Op::Concat, 64, &[high, low]),
            _ => registers[0],
        }
    }

    /// The inverse of [`Self::vector_of_slot`].
    pub fn lanes_of_slot(
        &mut self,
        value: ValueId,
        count: usize,
        bits: u32,
        stride: u32,
    ) -> Scalars {
        let width = self.builder.width(value);
        let mut registers = self
            .builder
            .regroup(&[value], width, 32, width as usize / 32);
        if bits == 1 {
            for register in &mut registers {
                let lowest = self.with_lanes(Op::And, word_type(stride), *register, 1);
                *register = self.with_lanes(Op::EqMask, word_type(stride), lowest, 1);
            }
            return self.tests_of(&registers, stride, count);
        }
        let lanes = self.lanes_of(&registers, stride, count).into_iter();
        lanes
            .map(|lane| self.builder.cast(lane, stride, bits, Op::ZExt))
            .collect()
    }
}
