//! Atomics on a byte or a half, made on the word around it.

use super::Cell;
use crate::error::Result;
use crate::meaning::atomic::Kind;
use crate::meaning::{Op, Ty, mask};
use crate::prepare::ValueId;
use crate::prepare::memory::WORD;
use crate::prepare::pointers::Object;
use crate::prepare::translate::Translator;

/// A narrow cell's word, and its place there.
#[derive(Clone, Copy)]
pub struct Field {
    pub word: Cell,
    width: u32,
    shift: ValueId,
}

impl Translator<'_> {
    pub(super) fn field_of(&mut self, cell: Cell) -> Result<Field> {
        let mut word = Cell { width: 32, ..cell };
        if cell.width >= 32 || !self.has_update(word, None) {
            let (width, space) = (cell.width, cell.place.space);
            return Err(self.unsupported(format!(
                "an atomic update of {width} bits in address space {space} on this cpu"
            )));
        }
        let (address, mut shift) = (cell.place.address, self.builder.constant(32, 0));
        if cell.place.align < WORD {
            word.place.address = self.builder.with_constant(Op::And, address, !(WORD - 1));
            word.place.align = WORD;
            let low = self.builder.resize(address, 32, Op::ZExt);
            let byte = self.builder.with_constant(Op::And, low, WORD - 1);
            shift = self.builder.scaled(byte, 8);
        }
        // The word may hold a part of another object.
        word.place.object = Object::Unknown;
        let width = cell.width;
        Ok(Field { word, width, shift })
    }

    pub(super) fn extract_field(&mut self, field: Field, word: ValueId) -> ValueId {
        let lowered = self.builder.integer(Op::LShr, &[word, field.shift]);
        self.builder.resize(lowered, field.width, Op::ZExt)
    }

    pub(super) fn insert_field(&mut self, field: Field, word: ValueId, value: ValueId) -> ValueId {
        let ones = self.builder.constant(field.width, mask(field.width));
        let [ones, value] = [ones, value].map(|narrow| {
            let wide = self.builder.resize(narrow, 32, Op::ZExt);
            self.builder.integer(Op::Shl, &[wide, field.shift])
        });
        let others = self.builder.integer(Op::Not, &[ones]);
        let kept = self.builder.integer(Op::And, &[word, others]);
        self.builder.integer(Op::Or, &[kept, value])
    }

    /// These updates can leave the rest of the word as it is.
    pub(super) fn bitwise_in_word(
        &mut self,
        field: Field,
        kind: Kind,
        value: ValueId,
    ) -> Option<ValueId> {
        let neutral = match kind {
            Kind::And => u64::MAX,
            Kind::Or | Kind::Xor => 0,
            _ => return None,
        };
        let neutral = self.builder.constant(32, neutral);
        let operand = self.insert_field(field, neutral, value);
        self.by_hardware(field.word, kind, Ty::I32, &[operand])
    }

    /// Tries again for as long as only the rest of the word differs.
    pub(super) fn swap_field(
        &mut self,
        field: Field,
        expected: ValueId,
        new: ValueId,
    ) -> Result<ValueId> {
        let guess = self.plain_load(field.word);
        let seen = self.repeat(&[guess], |own, carried| {
            let words = [expected, new].map(|value| own.insert_field(field, carried[0], value));
            let seen = own.atomically(Op::CompareSwap, field.word, &words);
            let (failed, old) = (
                own.are_unequal(seen, words[0]),
                own.extract_field(field, seen),
            );
            let matches = own.builder.integer(Op::Eq, &[old, expected]);
            Ok((own.builder.integer(Op::And, &[failed, matches]), vec![seen]))
        })?;
        Ok(self.extract_field(field, seen[0]))
    }
}
