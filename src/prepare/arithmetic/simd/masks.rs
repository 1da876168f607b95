//! Vectors of booleans, as registers whose lanes are all ones or all zeros.

use super::plan::Byte;
use crate::meaning::Op;
use crate::prepare::ValueId;
use crate::prepare::translate::{Scalars, Translator};

impl Translator<'_> {
    /// The booleans that registers of such lanes stand for.
    pub(super) fn tests_of(&mut self, masks: &[ValueId], bits: u32, count: usize) -> Scalars {
        self.simd_mut()
            .masks
            .extend(masks.iter().map(|&mask| (mask, bits)));
        let lanes = self.lanes_of(masks, bits, count).into_iter();
        lanes
            .map(|lane| self.builder.resize(lane, 1, Op::ZExt))
            .collect()
    }

    /// The mask that a boolean is from, the first byte of its lane, and the width of that lane.
    fn lane_in_mask(&self, test: ValueId) -> Option<(ValueId, u8, u32)> {
        let whole = self.builder.program.applying(Op::Trunc, test)?.args[0];
        let Byte::In(register, start) = self.bytes_of(whole)[0] else {
            return None;
        };
        let bits = *self.simd().masks.get(&register)?;
        Some((register, start & !(bits / 8 - 1) as u8, bits))
    }

    /// The width of the lanes that these booleans are from, if most are from masks.
    pub(super) fn mask_width(&self, tests: &[ValueId]) -> Option<u32> {
        let mut widths = tests
            .iter()
            .filter_map(|&test| Some(self.lane_in_mask(test)?.2));
        widths
            .next()
            .filter(|_| 2 * (1 + widths.count()) >= tests.len())
    }

    /// Masks with lanes of `bits`.
    pub(super) fn masks_of(&mut self, tests: &[ValueId], bits: u32) -> Vec<ValueId> {
        let mut bytes = Vec::new();
        for &test in tests {
            let Some((register, start, own)) = self.lane_in_mask(test) else {
                let lane = self.builder.resize(test, bits, Op::SExt);
                bytes.extend(self.bytes_of(lane));
                continue;
            };
            let last = start + (own / 8 - 1) as u8;
            bytes.extend(
                (start..start + (bits / 8) as u8).map(|index| match index <= last {
                    true => Byte::In(register, index),
                    false => Byte::SignOf(register, last),
                }),
            );
        }
        self.assemble(&bytes)
    }

    /// A select between booleans, which is how the IR writes an `and` that stops poison.
    pub(super) fn select_tests(&mut self, args: &[Scalars]) -> Option<Scalars> {
        let count = args[1].len();
        let args = [&args[0].repeat(count / args[0].len()), &args[1], &args[2]];
        let bits = args.iter().find_map(|arg| self.mask_width(arg))?;
        let masks = args.map(|arg| self.masks_of(arg, bits));
        let chosen = self.by_registers(&masks, |this, own| this.blend(own[0], own[1], own[2]));
        Some(self.tests_of(&chosen, bits, count))
    }

    pub(super) fn blend(&mut self, mask: ValueId, yes: ValueId, no: ValueId) -> ValueId {
        let builder = &mut self.builder;
        let inverse = builder.integer(Op::Not, &[mask]);
        let kept = [[mask, yes], [inverse, no]].map(|pair| builder.integer(Op::And, &pair));
        builder.integer(Op::Or, &kept)
    }
}
