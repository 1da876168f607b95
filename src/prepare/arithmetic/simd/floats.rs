//! The operations on floats that the integer unit can do: moves, tests, min and max.

use super::word_type;
use crate::meaning::{Format, Op, Ty, mask};
use crate::prepare::ValueId;
use crate::prepare::translate::{Scalars, Translator};

/// How a min or a max becomes one of integers.
#[derive(Clone, Copy)]
struct Keys {
    extremum: Op,
    /// Sorted as integers, the NaNs lie at both ends. Adding this turns them all to one.
    turn: u64,
}

impl Keys {
    fn of(op: Op, format: Format) -> Self {
        let to_bottom = op.is_float_min() == matches!(op, Op::Minimum | Op::Maximum);
        let nans = mask(format.fraction_bits());
        Self {
            extremum: if op.is_float_min() {
                Op::SMin
            } else {
                Op::SMax
            },
            turn: if to_bottom { nans } else { nans.wrapping_neg() },
        }
    }
}

impl Translator<'_> {
    /// Whether a float's bits are all there is to it: nothing flushes it, and a NaN may pass as it is.
    pub(super) fn reads_bits_alone(&self, format: Format) -> bool {
        let isa = self.context.isa;
        !self.flushes_softly(format) && !isa.mode.flushes(format) && !isa.mode.quiets
    }

    /// A test gives a mask.
    pub(super) fn float_words(&mut self, op: Op, format: Format, args: &[ValueId]) -> ValueId {
        let (ty, sign) = (word_type(format.bits()), format.sign());
        match op {
            Op::FNeg => self.with_lanes(Op::Xor, ty, args[0], sign),
            Op::FAbs => self.with_lanes(Op::And, ty, args[0], !sign),
            Op::Copysign => {
                let signs = self.builder.constant(32, ty.splat(sign));
                self.blend(signs, args[1], args[0])
            }
            _ if op.is_test() => self.float_mask(op, format, [args[0], args[1]]),
            _ => {
                let keys = Keys::of(op, format);
                let args = [args[0], args[1]].map(|arg| self.key(keys, ty, arg));
                let chosen = self.on_words(keys.extremum, ty, &args);
                self.unkeyed(keys, ty, chosen)
            }
        }
    }

    fn float_mask(&mut self, test: Op, format: Format, args: [ValueId; 2]) -> ValueId {
        let ty = word_type(format.bits());
        let magnitudes = args.map(|arg| self.float_words(Op::FAbs, format, &[arg]));
        let (largest, infinity) = (
            self.on_words(Op::SMax, ty, &magnitudes),
            self.builder.constant(32, ty.splat(format.infinity())),
        );
        let unordered = self.on_words(Op::SltMask, ty, &[infinity, largest]);
        // In two's complement the zeros are equal.
        let [a, b] = [0, 1].map(|side| {
            let fill = self.with_lanes(Op::AShr, ty, args[side], (format.bits() - 1).into());
            let flipped = self.on_words(Op::Xor, ty, &[magnitudes[side], fill]);
            self.on_words(Op::Sub, ty, &[flipped, fill])
        });
        let mut holds = match test {
            Op::Uno => return unordered,
            Op::Oeq | Op::One => self.on_words(Op::EqMask, ty, &[a, b]),
            Op::Olt => self.on_words(Op::SltMask, ty, &[a, b]),
            _ => self.on_words(Op::SltMask, ty, &[b, a]),
        };
        if matches!(test, Op::One | Op::Ole) {
            holds = self.builder.integer(Op::Not, &[holds]);
        }
        let ordered = self.builder.integer(Op::Not, &[unordered]);
        self.builder.integer(Op::And, &[holds, ordered])
    }

    /// Sorts the numbers as signed integers, -0 below +0. It is its own inverse.
    fn in_order(&mut self, ty: Ty, value: ValueId) -> ValueId {
        let rest = ty.lane.bits() - 1;
        let fill = self.with_lanes(Op::AShr, ty, value, rest.into());
        let flips = self.with_lanes(Op::And, ty, fill, mask(rest));
        self.on_words(Op::Xor, ty, &[value, flips])
    }

    fn key(&mut self, keys: Keys, ty: Ty, value: ValueId) -> ValueId {
        let ordered = self.in_order(ty, value);
        self.with_lanes(Op::Add, ty, ordered, keys.turn)
    }

    fn unkeyed(&mut self, keys: Keys, ty: Ty, key: ValueId) -> ValueId {
        let ordered = self.with_lanes(Op::Sub, ty, key, keys.turn);
        self.in_order(ty, ordered)
    }

    /// The min or the max of all lanes.
    pub(super) fn extreme_float(&mut self, op: Op, format: Format, lanes: &[ValueId]) -> ValueId {
        let (keys, bits) = (Keys::of(op, format), format.bits());
        let registers = self.registers_of(lanes).into_iter();
        let registers: Vec<_> = registers
            .map(|own| self.key(keys, word_type(bits), own))
            .collect();
        let lanes: Scalars = self.lanes_of(&registers, bits, lanes.len());
        let key = self.fold_lanes(keys.extremum, bits, lanes);
        self.unkeyed(keys, Ty::int(bits), key)
    }
}
