//! The values that carry a vector from one block to another.

use super::HALF;
use super::plan::LENGTH;
use crate::facts::Facts;
use crate::isa::abi::Leaf;
use crate::meaning::{Lane, Ty};
use crate::prepare::ValueId;
use crate::prepare::bits::container;
use crate::prepare::translate::{Scalars, Translator};

impl Translator<'_> {
    /// Whether a phi of these leaves lives in registers.
    fn is_long_vector(&self, leaves: &[Leaf]) -> bool {
        let Some(Leaf { ty, .. }) = leaves.first().filter(|_| self.simd.is_some()) else {
            return false;
        };
        matches!(ty.lane, Lane::Int(8 | 16 | 32))
            && leaves.len() * ty.bits() as usize >= 8 * HALF
            && leaves.iter().all(|leaf| leaf.ty == *ty)
    }

    /// New inputs for what [`Self::pack`] makes of these leaves.
    pub fn group_inputs(&mut self, leaves: &[Leaf]) -> Vec<ValueId> {
        if !self.is_long_vector(leaves) {
            let input = |group: Ty| Facts::unknown(container(group.bits()));
            let groups = self.groups_of(leaves).into_iter();
            return groups
                .map(|group| self.builder.input(input(group), false))
                .collect();
        }
        let count = (leaves.len() * leaves[0].ty.bits() as usize).div_ceil(8 * LENGTH);
        let input = |_| {
            let register = self.builder.input(Facts::unknown(32), false);
            self.builder.program.banks[register] = Some(self.simd().bank);
            register
        };
        (0..count).map(input).collect()
    }

    pub fn pack(&mut self, leaves: &[Leaf], scalars: &[ValueId]) -> Vec<ValueId> {
        match self.is_long_vector(leaves) {
            true => self.registers_of(scalars),
            false => self.join_groups(leaves, scalars),
        }
    }

    pub fn unpack(&mut self, leaves: &[Leaf], packed: &[ValueId]) -> Scalars {
        match self.is_long_vector(leaves) {
            true => self.lanes_of(packed, leaves[0].ty.bits(), leaves.len()),
            false => self.split_groups(leaves, packed),
        }
    }
}
