//! Reductions, which fold a register onto itself.

use super::word_type;
use crate::meaning::{Op, Shape, Ty};
use crate::prepare::ValueId;
use crate::prepare::translate::{Scalars, Translator};

impl Translator<'_> {
    pub fn simd_reduce(&mut self, op: Op, lane: Ty, lanes: &[ValueId]) -> Option<ValueId> {
        self.simd.as_ref()?;
        let mut lanes = lanes.to_vec();
        if let Some(format) = lane.format() {
            (op.is_float_extremum() && lane.bits() <= 32 && self.reads_bits_alone(format))
                .then_some(())?;
            self.reload_arguments(&mut lanes);
            return self
                .suit_registers(&lanes)
                .then(|| self.extreme_float(op, format, &lanes));
        }
        if lane == Ty::BOOL && op.shape() == Shape::Bits(2) {
            let bits = self.mask_width(&lanes)?;
            let wide = self.simd_extend_tests(Op::SExt, bits, &lanes)?;
            let folded = self.fold_lanes(op, bits, wide);
            return Some(self.builder.resize(folded, 1, Op::ZExt));
        }
        let fits =
            self.fits_registers(lane, &[lanes.clone()]) && self.has_on_words(op, lane.bits());
        fits.then(|| self.fold_lanes(op, lane.bits(), lanes))
    }

    /// Combines the two halves until one lane is left. Lanes beyond a power of two go first.
    pub(super) fn fold_lanes(&mut self, op: Op, bits: u32, mut lanes: Scalars) -> ValueId {
        while lanes.len() > 1 {
            let moved = lanes.split_off(lanes.len().next_power_of_two() / 2);
            let operands = [
                self.registers_of(&lanes[..moved.len()]),
                self.registers_of(&moved),
            ];
            let results = self.by_registers(&operands, |this, words| {
                this.on_words(op, word_type(bits), words)
            });
            lanes.splice(..moved.len(), self.lanes_of(&results, bits, moved.len()));
        }
        lanes[0]
    }
}
