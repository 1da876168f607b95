//! Loads and stores, cut into aligned accesses of at most eight bytes. Wider ones are merged later.

use super::bits::{Piece, overlapping};
use super::pointers::Object;
use super::spaces::address_space;
use super::translate::{Scalars, Translator};
use super::{Action, ValueId};
use crate::error::{Fault, Result};
use crate::ir::{Access, AliasType, Opcode, Operand, Type};
use crate::isa::abi::Leaf;
use crate::machine::Region;
use crate::meaning::{Op, Operator, Ty};
use crate::rules::Head;

const WIDEST_SCALAR: u64 = 8;
pub const WORD: u64 = 4;
const LARGEST_VALUE: u64 = 1 << 16;

/// Where a load or a store goes.
#[derive(Clone, Copy)]
pub struct Place {
    pub address: ValueId,
    pub space: u32,
    pub align: u64,
    pub volatile: bool,
    pub object: Object,
    /// Its position among the slots, if it needs no memory.
    pub position: Option<u64>,
}

impl Place {
    pub fn new(address: ValueId, space: u32, align: u64) -> Self {
        Self {
            address,
            space,
            align,
            volatile: false,
            object: Object::Unknown,
            position: None,
        }
    }
}

/// What is left of an alignment this far on.
pub fn align_at(align: u64, offset: u64) -> u64 {
    1 << (align | offset).trailing_zeros().min(32)
}

/// The operation that loads this many bytes, and the width of its result.
pub fn load_of(bytes: u64) -> (Op, u32) {
    match bytes {
        1 => (Op::LoadU8, 32),
        2 => (Op::LoadU16, 32),
        _ => (Op::Load, 8 * bytes as u32),
    }
}

/// The offset and the size of each access that covers `size` bytes.
fn cut(size: u64, widest: u64) -> impl Iterator<Item = (u64, u64)> {
    let at = move |offset: u64| Some((offset, 1 << (size - offset).min(widest).checked_ilog2()?));
    std::iter::successors(at(0), move |&(offset, bytes)| at(offset + bytes))
}

impl Translator<'_> {
    /// The place that a pointer stands for, whether or not it is then accessed.
    pub fn place_at(&mut self, pointer: &Operand, align: u64) -> Result<Place> {
        let origin = self.state.pointers.of(self.context, pointer);
        for space in [address_space(&pointer.ty), origin.space] {
            self.pointer_width(space)?;
        }
        let slots = &self.state.slots;
        Ok(Place {
            object: origin.object,
            position: pointer.local().and_then(|local| slots.position(local)),
            ..Place::new(self.address_in(pointer, origin.space)?, origin.space, align)
        })
    }

    /// The place of an access that is sure to follow.
    pub fn place(&mut self, pointer: &Operand, ty: &Type, access: &Access) -> Result<Place> {
        let align = access.align.unwrap_or(self.context.layout.align(ty));
        let mut place = self.place_at(pointer, align)?;
        place.volatile = access.volatile;
        if place.position.is_none() {
            place.address = self.accessed_address(pointer, place.space)?;
        }
        let instruction = self.state.instruction;
        if matches!(instruction.operation.opcode, Opcode::Load(_))
            && (instruction.metadata.iter()).any(|(name, _)| name == "invariant.load")
        {
            place.object = Object::Constant;
        }
        Ok(place)
    }

    pub fn place_further(&mut self, place: Place, offset: u64) -> Place {
        Place {
            address: self.displaced(place.address, offset),
            align: align_at(place.align, offset),
            position: place.position.map(|position| position + offset),
            ..place
        }
    }

    /// A region that stands for the place's object until the regions are settled.
    pub fn provisional_region(&mut self, place: Place) -> Region {
        let Some(objects) = &mut self.state.objects else {
            return Region::Any;
        };
        // The attachment of a copy describes a whole struct.
        let instruction = self.state.instruction;
        let is_typed = matches!(
            instruction.operation.opcode,
            Opcode::Load(_) | Opcode::Store(_)
        );
        let ty = AliasType::of(self.context.module, instruction).filter(|_| is_typed);
        objects.push((place.object, ty));
        Region::Object(objects.len() as u32 - 1)
    }

    /// The size of the widest access that the place's alignment allows.
    pub fn widest_access(&mut self, place: Place) -> u64 {
        let spaces = &mut self.state.spaces;
        let abilities = spaces.abilities(self.context.layout, place.space);
        abilities.widest_at(place.align)
    }

    /// Where accesses are merged again, they start out no wider than the lanes, which then need no splitting.
    fn widest_piece(&mut self, place: Place, lane_bits: u32) -> u64 {
        let spaces = &mut self.state.spaces;
        let abilities = spaces.abilities(self.context.layout, place.space);
        let is_merged = abilities.has_wide_accesses && lane_bits <= 32;
        let widest = if is_merged { WORD } else { WIDEST_SCALAR };
        widest.min(abilities.widest_at(place.align))
    }

    fn access(
        &mut self,
        op: Op,
        width: u32,
        place: Place,
        stored: Option<ValueId>,
    ) -> Option<ValueId> {
        let address = Ty::int(self.builder.width(place.address));
        let head = Head::Op(Operator::convert(op, Ty::int(width), address));
        let mut args = vec![
            self.builder.constant(32, place.space.into()),
            self.builder.constant(1, place.volatile.into()),
            place.address,
        ];
        args.extend(stored);
        let result = stored.is_none().then(|| self.unknown(width));
        let region = self.provisional_region(place);
        let effect = self.add_effect(Action::Apply(head), &args, result.as_slice());
        effect.only_reads = stored.is_none() && !place.volatile;
        (effect.region, effect.align) = (region, place.align);
        result
    }

    /// `lane_bits` is the width of the widest scalar among the bytes.
    pub fn read(&mut self, place: Place, size: u64, lane_bits: u32) -> Vec<Piece> {
        if let Some(position) = place.position {
            return self.read_cells(position, size);
        }
        let widest = self.widest_piece(place, lane_bits);
        let piece = |(offset, bytes): (u64, u64)| {
            let ((op, width), bits) = (load_of(bytes), 8 * bytes as u32);
            let here = self.place_further(place, offset);
            let loaded = self.access(op, width, here, None);
            let loaded = loaded.expect("a load has a result");
            Piece {
                value: self.builder.resize(loaded, bits, Op::ZExt),
                bits,
                offset: 8 * offset,
            }
        };
        cut(size, widest).map(piece).collect()
    }

    /// Bytes that no piece covers may be left as they are.
    pub fn write(&mut self, place: Place, size: u64, pieces: &[Piece]) {
        if let Some(position) = place.position {
            return self.write_cells(position, size, pieces);
        }
        let lane_bits = pieces.iter().map(|piece| piece.bits).max().unwrap_or(0);
        for (offset, bytes) in cut(size, self.widest_piece(place, lane_bits)) {
            let (start, bits) = (8 * offset, 8 * bytes as u32);
            if !overlapping(pieces, start, bits).is_empty() {
                let value = self.builder.gather(pieces, start, bits);
                let here = self.place_further(place, offset);
                self.access(Op::Store, bits, here, Some(value));
            }
        }
    }

    /// Padding can make a value with few scalars very large.
    fn size_to_move(&self, ty: &Type) -> Result<u64> {
        let size = Some(self.context.layout.store_size(ty)).filter(|&size| size <= LARGEST_VALUE);
        size.ok_or_else(|| Fault::limit(self.builder.span, "a load or store of over 64 KiB"))
    }

    pub fn load(&mut self, place: Place, ty: &Type) -> Result<Scalars> {
        let leaves = self.leaves(ty)?;
        let lane_bits = leaves.iter().map(|leaf| leaf.ty.bits()).max().unwrap_or(0);
        let pieces = self.read(place, self.size_to_move(ty)?, lane_bits);
        let scalars = self.scalars_from(&pieces, &leaves);
        self.also_load_vectors(place, ty, &scalars);
        Ok(scalars)
    }

    pub fn store(&mut self, place: Place, ty: &Type, scalars: &[ValueId]) -> Result<()> {
        if !self.store_vectors(place, ty, scalars) {
            let pieces = pieces_of(&self.leaves(ty)?, scalars);
            self.write(place, self.size_to_move(ty)?, &pieces);
        }
        Ok(())
    }

    /// The scalars of the value whose image in memory these pieces are.
    pub fn scalars_from(&mut self, pieces: &[Piece], leaves: &[Leaf]) -> Scalars {
        let scalar = |leaf: &Leaf| self.builder.gather(pieces, leaf.offset, leaf.ty.bits());
        leaves.iter().map(scalar).collect()
    }
}

/// A value's image in memory.
pub fn pieces_of(leaves: &[Leaf], scalars: &[ValueId]) -> Vec<Piece> {
    let piece = |(leaf, &value): (&Leaf, &ValueId)| Piece {
        value,
        bits: leaf.ty.bits(),
        offset: leaf.offset,
    };
    leaves.iter().zip(scalars).map(piece).collect()
}
