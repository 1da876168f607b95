//! Addresses, and loads and stores cut into aligned accesses of at most eight bytes.

use super::bits::{Piece, overlapping};
use super::translate::{Scalars, Translator};
use super::{Value, ValueId};
use crate::error::{Fault, Result};
use crate::ir::{self, Access, GlobalId, GlobalKind, Operand, Operation, Type};
use crate::meaning::{Op, Operator, Ty};
use crate::rules::Head;

/// The address space that reaches all the others.
const GENERIC: u32 = 0;
const WIDEST_ACCESS: u64 = 8;
const LARGEST_VALUE: u64 = 1 << 16;
const LARGEST_FRAME: u64 = 1 << 30;

/// Where a load or a store goes.
#[derive(Clone, Copy)]
pub struct Place {
    pub address: ValueId,
    pub space: u32,
    pub align: u64,
    pub volatile: bool,
}

impl Place {
    /// The offset and the size of each access that covers `size` bytes.
    fn accesses(self, size: u64) -> impl Iterator<Item = (u64, u32)> {
        let at = move |offset: u64| {
            let bytes = 1
                << (size - offset)
                    .min(self.align)
                    .min(WIDEST_ACCESS)
                    .checked_ilog2()?;
            Some((offset, bytes))
        };
        std::iter::successors(at(0), move |&(offset, bytes)| at(offset + u64::from(bytes)))
    }
}

fn address_space(pointer: &Type) -> u32 {
    if let Type::Ptr(space) = pointer.scalar() {
        *space
    } else {
        unreachable!("the verifier checks pointers")
    }
}

impl Translator<'_> {
    fn pointer_width(&self, space: u32) -> Result<u32> {
        Ok(self.lane_type(&Type::Ptr(space))?.bits())
    }

    fn require_fixed_size(&self, ty: &Type) -> Result<()> {
        match ty.is_scalable() {
            true => Err(self.unsupported(format!("the size of the scalable type {ty}"))),
            false => Ok(()),
        }
    }

    pub fn cast_address(&mut self, address: ValueId, from: u32, to: u32) -> ValueId {
        if from == to {
            return address;
        }
        let widths = [to, from].map(|space| Ty::int(self.context.layout.pointer_bits(space)));
        let [from, to] = [from, to].map(|space| self.builder.constant(32, space.into()));
        let head = Head::Op(Operator::convert(Op::CastAddress, widths[0], widths[1]));
        self.builder
            .apply(head, &[from, to, address], ir::Flags::empty())
    }

    /// The space and the address that a generic address was cast from. Others stay as they are.
    fn origin(&self, address: ValueId, space: u32) -> (ValueId, u32) {
        let cast = self.builder.program.applying(Op::CastAddress, address);
        let cast = cast.filter(|cast| {
            space == GENERIC && self.builder.width(cast.args[2]) == self.builder.width(address)
        });
        match cast.map(|cast| {
            (
                cast.args[2],
                self.builder.as_constant(cast.args[0]),
                self.builder.as_constant(cast.args[1]),
            )
        }) {
            Some((inner, Some(from), Some(to))) if to == GENERIC.into() => (inner, from as u32),
            _ => (address, space),
        }
    }

    pub fn global_address(&mut self, id: GlobalId) -> Result<ValueId> {
        let global = &self.context.module.globals[id];
        let home = match &global.kind {
            GlobalKind::Variable(variable) if variable.thread_local => {
                return Err(self.unsupported("a thread-local variable"));
            }
            GlobalKind::Variable(_) if global.address_space == 0 => {
                self.context.isa.setting("global-space")
            }
            _ => None,
        };
        let home = home.unwrap_or(global.address_space);
        let symbol = self.builder.push(Value::Symbol {
            id,
            width: self.pointer_width(home)?,
        });
        Ok(self.cast_address(symbol, home, global.address_space))
    }

    pub fn alloca(
        &mut self,
        element: &Type,
        align: Option<u64>,
        operation: &Operation,
    ) -> Result<ValueId> {
        let (ir::Value::Bits(count), 0) = (&operation.operands[0].value, self.block) else {
            return Err(
                self.unsupported("an `alloca` of a variable size, or outside the entry block")
            );
        };
        let layout = self.context.layout;
        self.require_fixed_size(element)?;
        let count = u64::try_from(*count).unwrap_or(u64::MAX);
        let size = layout.alloc_size(element).saturating_mul(count);
        let align = align.unwrap_or_else(|| layout.align(element));
        let frame = &mut self.builder.program.frame;
        if size.saturating_add(align + u64::from(frame.size)) > LARGEST_FRAME {
            return Err(Fault::limit(
                self.builder.span,
                "the stack frame is over 1 GiB",
            ));
        }
        // An empty object still has an address of its own.
        let offset = frame.reserve(size.max(1) as u32, align as u32);
        let space = address_space(&operation.ty);
        let home = self.context.isa.setting("stack-space").unwrap_or(space);
        let address = self.builder.push(Value::Frame {
            offset,
            width: self.pointer_width(home)?,
        });
        Ok(self.cast_address(address, home, space))
    }

    pub fn element_address(&mut self, element: &Type, operation: &Operation) -> Result<Scalars> {
        self.require_fixed_size(element)?;
        let args = self.operands(&operation.operands)?;
        let width = self.lane_type(&operation.ty)?.bits();
        let layout = self.context.layout;
        let space = address_space(&operation.ty);
        let mut addresses = Vec::new();
        for lane in 0..operation.ty.lanes() as usize {
            let mut lanes = args.iter().map(|arg| arg[lane % arg.len()]);
            let base = lanes.next().expect("there is a base");
            // An address that stays within its object stays within its space.
            let (mut address, home) = if operation.flags.contains(ir::Flags::INBOUNDS) {
                self.origin(base, space)
            } else {
                (base, space)
            };
            let (mut outer, mut offset): (Option<&Type>, u64) = (None, 0);
            for (index, operand) in lanes.zip(&operation.operands[1..]) {
                let inner = match outer {
                    None => element,
                    Some(Type::Array { element, .. } | Type::Vector { element, .. }) => element,
                    Some(Type::Struct { packed, fields }) => {
                        let field = self.builder.as_constant(index).unwrap_or(0) as usize;
                        offset = offset.wrapping_add(layout.field_offset(*packed, fields, field));
                        outer = Some(&fields[field]);
                        continue;
                    }
                    Some(_) => unreachable!("the verifier checks indices"),
                };
                outer = Some(inner);
                let stride = layout.alloc_size(inner);
                let index =
                    self.builder
                        .cast(index, self.lane_type(&operand.ty)?.bits(), width, Op::SExt);
                let scaled = match self.builder.as_constant(index) {
                    Some(index) => {
                        offset = offset.wrapping_add(index.wrapping_mul(stride));
                        continue;
                    }
                    None if stride == 1 => index,
                    None if stride.is_power_of_two() => {
                        self.builder
                            .with_constant(Op::Shl, index, stride.ilog2().into())
                    }
                    None => self.builder.with_constant(Op::Mul, index, stride),
                };
                address = self.builder.integer(Op::Add, &[address, scaled]);
            }
            let address = self.displaced(address, offset);
            addresses.push(self.cast_address(address, home, space));
        }
        Ok(addresses)
    }

    /// Keeps one constant outermost, where an addressing mode can take it.
    fn displaced(&mut self, address: ValueId, offset: u64) -> ValueId {
        if offset == 0 {
            return address;
        }
        let sum = self
            .builder
            .program
            .applying(Op::Add, address)
            .map(|sum| [sum.args[0], sum.args[1]]);
        let mut orders = sum.into_iter().flat_map(|[a, b]| [(a, b), (b, a)]);
        let known = orders.find_map(|(base, other)| Some((base, self.builder.as_constant(other)?)));
        let (base, earlier) = known.unwrap_or((address, 0));
        self.builder
            .with_constant(Op::Add, base, earlier.wrapping_add(offset))
    }

    pub fn place(&mut self, pointer: &Operand, ty: &Type, access: &Access) -> Result<Place> {
        if access.atomic.is_some() {
            return Err(self.unsupported("an atomic load or store"));
        }
        Ok(Place {
            address: self.operand(pointer)?[0],
            space: address_space(&pointer.ty),
            align: access
                .align
                .unwrap_or_else(|| self.context.layout.align(ty)),
            volatile: access.volatile,
        })
    }

    fn access(
        &mut self,
        op: Op,
        width: u32,
        place: Place,
        offset: u64,
        stored: Option<ValueId>,
    ) -> Option<ValueId> {
        let (base, space) = self.origin(place.address, place.space);
        let address = self.displaced(base, offset);
        let operator = Operator::convert(op, Ty::int(width), Ty::int(self.builder.width(address)));
        let (space, volatile) = (
            self.builder.constant(32, space.into()),
            self.builder.constant(1, place.volatile.into()),
        );
        let args: Vec<ValueId> = [space, volatile, address]
            .into_iter()
            .chain(stored)
            .collect();
        self.effect(
            Head::Op(operator),
            &args,
            stored.is_none() && !place.volatile,
        )
    }

    /// Padding can make a value with few scalars very large.
    fn size_to_move(&self, ty: &Type) -> Result<u64> {
        let size = Some(self.context.layout.store_size(ty)).filter(|&size| size <= LARGEST_VALUE);
        size.ok_or_else(|| Fault::limit(self.builder.span, "a load or store of over 64 KiB"))
    }

    pub fn load(&mut self, place: Place, ty: &Type) -> Result<Scalars> {
        let leaves = self.leaves(ty)?;
        let mut pieces = Vec::new();
        for (offset, bytes) in place.accesses(self.size_to_move(ty)?) {
            let (op, bits) = match bytes {
                1 => (Op::LoadU8, 8),
                2 => (Op::LoadU16, 16),
                _ => (Op::Load, 8 * bytes),
            };
            let loaded = self
                .access(op, bits.max(32), place, offset, None)
                .expect("a load has a result");
            pieces.push(Piece {
                value: self.builder.resize(loaded, bits, Op::ZExt),
                bits,
                offset: 8 * offset,
            });
        }
        Ok(leaves
            .iter()
            .map(|leaf| self.builder.gather(&pieces, leaf.offset, leaf.ty.bits()))
            .collect())
    }

    pub fn store(&mut self, place: Place, ty: &Type, scalars: &[ValueId]) -> Result<()> {
        let leaves = self.leaves(ty)?;
        let placed = leaves.iter().zip(scalars);
        let pieces: Vec<Piece> = placed
            .map(|(leaf, &value)| Piece {
                value,
                bits: leaf.ty.bits(),
                offset: leaf.offset,
            })
            .collect();
        for (offset, bytes) in place.accesses(self.size_to_move(ty)?) {
            if !overlapping(&pieces, 8 * offset, 8 * bytes).is_empty() {
                let value = self.builder.gather(&pieces, 8 * offset, 8 * bytes);
                self.access(Op::Store, 8 * bytes, place, offset, Some(value));
            }
        }
        Ok(())
    }
}
