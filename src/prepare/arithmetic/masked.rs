//! `llvm.masked.*`: one access for each lane, behind a branch unless its mask is a constant.

use super::number::scalars_of;
use crate::error::Result;
use crate::ir::{Opcode, Operand, Operation, Type};
use crate::meaning::Op;
use crate::prepare::ValueId;
use crate::prepare::memory::{Place, align_at};
use crate::prepare::translate::{Scalars, Translator};

/// Where the lanes lie.
#[derive(Clone, Copy, PartialEq)]
enum Spread {
    /// Each in its place in a vector.
    InPlace,
    /// The chosen ones side by side.
    Compressed,
    /// Each at its own address.
    Scattered,
}

struct Masked<'a> {
    spread: Spread,
    stores: bool,
    pointer: &'a Operand,
    space: u32,
    align: u64,
    mask: &'a Operand,
    /// What is stored, or what a load gives in the other lanes.
    data: &'a Operand,
}

impl<'a> Masked<'a> {
    fn read(name: &str, operation: &'a Operation) -> Option<Self> {
        let (spread, stores) = match name {
            "load" | "store" => (Spread::InPlace, name == "store"),
            "expandload" | "compressstore" => (Spread::Compressed, name == "compressstore"),
            "gather" | "scatter" => (Spread::Scattered, name == "scatter"),
            _ => return None,
        };
        let Opcode::Call(call) = &operation.opcode else {
            return None;
        };
        let (mut operands, at) = (
            operation.operands.iter().collect::<Vec<_>>(),
            usize::from(stores),
        );
        // Before LLVM 22, the alignment is an operand.
        let align = match operands.len() {
            4 => operands.remove(at + 1).literal()?,
            _ => call
                .argument_attributes
                .get(at)?
                .number("align")
                .unwrap_or(1),
        };
        let (pointer, mask, data) = match (stores, &operands[..]) {
            (true, &[data, pointer, mask]) | (false, &[pointer, mask, data]) => {
                (pointer, mask, data)
            }
            _ => return None,
        };
        let &Type::Ptr(space) = pointer.ty.scalar() else {
            return None;
        };
        let addresses = if spread == Spread::Scattered {
            data.ty.lanes()
        } else {
            1
        };
        let fits = matches!(data.ty, Type::Vector { .. })
            && mask.ty == data.ty.with_scalar(Type::Int(1))
            && pointer.ty.lanes() == addresses
            && operation.ty == *if stores { &Type::Void } else { &data.ty };
        fits.then_some(Self {
            spread,
            stores,
            pointer,
            space,
            align: align_at(align.max(1), 0),
            mask,
            data,
        })
    }
}

impl Translator<'_> {
    /// `name` is what follows `llvm.masked.`.
    pub fn masked(&mut self, name: &str, operation: &Operation) -> Result<Option<Scalars>> {
        let Some(access) = Masked::read(name, operation) else {
            return Ok(None);
        };
        let (ty, bits) = (&access.data.ty, self.lane_bits(&access.data.ty));
        if bits % 8 != 0 {
            return Err(self.unsupported(format!("a masked access of {ty}")));
        }
        self.lane_type(&access.pointer.ty)?;
        let (addresses, tests) = (self.operand(access.pointer)?, self.operand(access.mask)?);
        let lanes = self.numbers(access.data)?;
        if access.spread == Spread::InPlace {
            let (whole, scalars) = (
                Place::new(addresses[0], access.space, access.align),
                scalars_of(lanes.clone()),
            );
            let is_full = tests
                .iter()
                .all(|&test| self.builder.as_constant(test) == Some(1));
            if is_full {
                return self.move_lane(access.stores, whole, ty, &scalars).map(Some);
            }
            if access.stores && self.store_masked_vectors(whole, ty, &scalars, &tests) {
                return Ok(Some(Vec::new()));
            }
        }
        let size = u64::from(bits / 8);
        let (mut next, mut loaded) = (addresses[0], Vec::new());
        for (index, (lane, &test)) in lanes.iter().zip(&tests).enumerate() {
            let place = match access.spread {
                Spread::Scattered => Place::new(addresses[index], access.space, access.align),
                _ => Place::new(next, access.space, align_at(access.align, size)),
            };
            let otherwise = if access.stores { &[] } else { &lane.leaves[..] };
            let body =
                |this: &mut Self| this.move_lane(access.stores, place, ty.scalar(), &lane.leaves);
            loaded.extend(self.when(test, otherwise, body)?);
            let further = self.displaced(next, size);
            next = match access.spread {
                Spread::Compressed => self.builder.integer(Op::Select, &[test, further, next]),
                _ => further,
            };
        }
        Ok(Some(loaded))
    }

    fn move_lane(
        &mut self,
        stores: bool,
        place: Place,
        ty: &Type,
        stored: &[ValueId],
    ) -> Result<Scalars> {
        match stores {
            true => self.store(place, ty, stored).map(|()| Vec::new()),
            false => self.load(place, ty),
        }
    }
}
