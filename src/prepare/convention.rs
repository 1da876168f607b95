//! Takes arguments out of the slots that the calling convention puts them in, and results into theirs.

use super::bits::Piece;
use super::memory::Place;
use super::translate::{Scalars, Translator};
use super::{Exit, Transfer, ValueId};
use crate::error::Result;
use crate::facts::Facts;
use crate::ir::Attributes;
use crate::isa::abi::{Content, Extension, Leaf, Slot};
use crate::meaning::{Op, class, mask};

/// What the attributes promise of a value. Without `noundef` a broken promise only makes poison,
/// which a select may discard, so the promise is no fact.
fn promised(attributes: &Attributes, leaf: Leaf, facts: Facts) -> Facts {
    let width = facts.width();
    if !attributes.has("noundef") || leaf.ty.bits() != width {
        return facts;
    }
    match (attributes.range(), attributes.number("nofpclass")) {
        (Some((low, high)), _) if low != high => Facts::in_range(width, low as u64, high as u64),
        (_, Some(excluded)) if leaf.ty.format().is_some() && excluded < class::ALL.into() => {
            Facts::of_classes(leaf.ty, class::ALL & !(excluded as u16))
        }
        _ => facts,
    }
}

fn slot_facts(slot: &Slot, leaves: &[Leaf], attributes: &Attributes) -> Facts {
    let unknown = Facts::unknown(slot.width);
    let leaf = match &slot.content {
        Content::Lanes {
            leaves: held,
            stride,
        } if held.len() == 1 && *stride == slot.width => leaves[held.start],
        _ => return unknown,
    };
    let bits = leaf.ty.bits();
    match slot.extension {
        _ if bits == slot.width => promised(attributes, leaf, unknown),
        Extension::Zero => Facts::in_range(slot.width, 0, 1 << bits),
        Extension::Sign => Facts::in_range(
            slot.width,
            !mask(bits - 1) & mask(slot.width),
            1 << (bits - 1),
        ),
        Extension::Undefined => unknown,
    }
}

impl Translator<'_> {
    pub fn receive_arguments(&mut self) -> Result<()> {
        let (function, signature) = (self.context.function, self.context.signature);
        // The implicit inputs come first, in the signature's order.
        for input in &signature.implicit {
            let value = self
                .builder
                .input(Facts::unknown(input.width), input.uniform);
            self.builder.program.arguments.push(Transfer {
                value,
                bank: input.bank,
                location: input.location,
            });
        }
        if let Some((bank, location)) = signature.result_pointer {
            let width = self.context.layout.pointer_bits(self.stack_space());
            let value = self.builder.input(Facts::unknown(width), false);
            self.builder.program.arguments.push(Transfer {
                value,
                bank,
                location,
            });
            self.result_address = Some(value);
        }
        for (param, slots) in function.params.iter().zip(&signature.params) {
            let leaves = self.leaves(&param.ty)?;
            let values = self.slot_inputs(slots, &leaves, &param.attributes);
            let transfers = slots.iter().zip(&values).map(|(slot, &value)| Transfer {
                value,
                bank: slot.bank,
                location: slot.location,
            });
            self.builder.program.arguments.extend(transfers);
            self.locals[param.local] = self.scalars_in_slots(slots, &values, &leaves);
        }
        Ok(())
    }

    /// A new input for each slot.
    pub fn slot_inputs(
        &mut self,
        slots: &[Slot],
        leaves: &[Leaf],
        attributes: &Attributes,
    ) -> Vec<ValueId> {
        let input = |slot: &Slot| {
            let facts = match self.is_vector_bank(slot.bank) {
                true => Facts::unknown(slot.width),
                false => slot_facts(slot, leaves, attributes),
            };
            self.builder.input(facts, slot.uniform)
        };
        slots.iter().map(input).collect()
    }

    pub fn scalars_in_slots(
        &mut self,
        slots: &[Slot],
        values: &[ValueId],
        leaves: &[Leaf],
    ) -> Scalars {
        let mut pieces: Vec<Vec<Piece>> = vec![Vec::new(); leaves.len()];
        for (slot, &value) in slots.iter().zip(values) {
            match &slot.content {
                Content::Half { leaf, high } => pieces[*leaf].push(Piece {
                    value,
                    bits: 32,
                    offset: 32 * u64::from(*high),
                }),
                &Content::Part { leaf, offset } => pieces[leaf].push(Piece {
                    value,
                    bits: slot.width,
                    offset: offset.into(),
                }),
                Content::Lanes {
                    leaves: held,
                    stride,
                } => {
                    let lanes = self.lanes_in_slot(slot, value, &leaves[held.clone()], *stride);
                    for (leaf, lane) in held.clone().zip(lanes) {
                        pieces[leaf] = Piece::row(&[lane], leaves[leaf].ty.bits());
                    }
                }
            }
        }
        let scalar =
            |(leaf, pieces): (&Leaf, &Vec<Piece>)| self.builder.gather(pieces, 0, leaf.ty.bits());
        leaves.iter().zip(&pieces).map(scalar).collect()
    }

    fn lanes_in_slot(
        &mut self,
        slot: &Slot,
        value: ValueId,
        held: &[Leaf],
        stride: u32,
    ) -> Scalars {
        if self.is_vector_bank(slot.bank) {
            return self.lanes_of_slot(value, held.len(), held[0].ty.bits(), stride);
        }
        let whole = Piece::row(&[value], slot.width);
        let lane = |(start, leaf): (u64, &Leaf)| self.builder.gather(&whole, start, leaf.ty.bits());
        (0..).step_by(stride as usize).zip(held).map(lane).collect()
    }

    pub fn send_result(&mut self, scalars: &[ValueId]) -> Result<Exit> {
        let ty = &self.context.function.result;
        if let Some(address) = self.result_address {
            let place = Place::new(address, self.stack_space(), self.context.layout.align(ty));
            self.store(place, ty, scalars)?;
        }
        let leaves = self.leaves(ty)?;
        let slots = &self.context.signature.result;
        let send = |slot: &Slot| Transfer {
            value: self.fill(slot, &leaves, scalars),
            bank: slot.bank,
            location: slot.location,
        };
        Ok(Exit::Return(slots.iter().map(send).collect()))
    }

    pub fn fill(&mut self, slot: &Slot, leaves: &[Leaf], scalars: &[ValueId]) -> ValueId {
        let extension = match slot.extension {
            Extension::Undefined => Op::AnyExt,
            Extension::Zero => Op::ZExt,
            Extension::Sign => Op::SExt,
        };
        let (held, stride) = match &slot.content {
            &Content::Half { leaf, high } => {
                let bits = leaves[leaf].ty.bits();
                let whole = self.builder.cast(scalars[leaf], bits, 64, extension);
                let side = if high { Op::High } else { Op::Trunc };
                return self.builder.convert(side, 32, &[whole]);
            }
            &Content::Part { leaf, offset } => {
                let whole = Piece::row(&[scalars[leaf]], leaves[leaf].ty.bits());
                return self.builder.gather(&whole, offset.into(), slot.width);
            }
            Content::Lanes { leaves, stride } => (leaves.clone(), *stride),
        };
        if self.is_vector_bank(slot.bank) {
            let bits = leaves[held.start].ty.bits();
            return self.vector_of_slot(&scalars[held], bits, stride);
        }
        let lanes: Vec<ValueId> = held
            .map(|leaf| {
                self.builder
                    .cast(scalars[leaf], leaves[leaf].ty.bits(), stride, extension)
            })
            .collect();
        self.builder
            .gather(&Piece::row(&lanes, stride), 0, slot.width)
    }
}
