//! Addresses: of variables, of elements, and across address spaces.
//!
//! An address keeps one constant outermost, where an addressing mode can take it.

use super::spaces::{GENERIC, address_space};
use super::translate::{Scalars, Translator};
use super::{Program, Value, ValueId};
use crate::error::Result;
use crate::ir::{
    self, Cast, DataLayout, Flags, GlobalId, GlobalKind, Opcode, Operand, Operation, Type,
};
use crate::meaning::{Op, Operator, Ty, mask, sign_extend};
use crate::rules::Head;

/// How many instructions an access looks through for the pointer that its own is derived from.
const LONGEST_CHAIN: usize = 6;
/// How deep in an index it looks for scalings.
const SCALING_DEPTH: usize = 4;

/// An index that is no scalar literal, and the bytes that each of its units stands for.
#[derive(Clone, Copy)]
pub struct Step<'a> {
    pub index: &'a Operand,
    pub stride: u64,
}

/// The variable and the constant part of what a `getelementptr` adds.
pub fn element_steps<'a>(
    layout: &DataLayout,
    element: &Type,
    operation: &'a Operation,
) -> (Vec<Step<'a>>, u64) {
    let (mut steps, mut offset, mut outer): (_, u64, Option<&Type>) = (Vec::new(), 0, None);
    for index in &operation.operands[1..] {
        let inner = match outer {
            None => element,
            Some(Type::Array { element, .. } | Type::Vector { element, .. }) => element,
            Some(Type::Struct { packed, fields }) => {
                let field = field_number(index);
                offset = offset.wrapping_add(layout.field_offset(*packed, fields, field));
                outer = Some(&fields[field]);
                continue;
            }
            Some(_) => unreachable!("the verifier checks indices"),
        };
        outer = Some(inner);
        let stride = layout.alloc_size(inner);
        match index.literal() {
            Some(count) => {
                let count = sign_extend(count, index_bits(layout, index)) as u64;
                offset = offset.wrapping_add(count.wrapping_mul(stride));
            }
            None => steps.push(Step { index, stride }),
        }
    }
    (steps, offset)
}

fn field_number(index: &Operand) -> usize {
    match &index.value {
        ir::Value::Splat(lane) => field_number(lane),
        ir::Value::Aggregate(lanes) => field_number(&lanes[0]),
        _ => index.literal().unwrap_or(0) as usize,
    }
}

/// The bits of an index that any address can depend on.
pub fn index_bits(layout: &DataLayout, index: &Operand) -> u32 {
    layout.scalar_bits(&index.ty).min(64)
}

/// An address as a base and a constant.
pub fn base_and_offset(program: &Program, address: ValueId) -> (ValueId, u64) {
    let sum = program.applying(Op::Add, address);
    let mut orders = sum
        .iter()
        .flat_map(|sum| [[0, 1], [1, 0]].map(|order| order.map(|side| sum.args[side])));
    let known = orders.find_map(|[base, other]| match program.values[other] {
        Value::Const { width, bits } => Some((base, sign_extend(bits, width) as u64)),
        _ => None,
    });
    known.unwrap_or((address, 0))
}

impl super::builder::Builder {
    pub fn displaced(&mut self, address: ValueId, offset: u64) -> ValueId {
        let (base, earlier) = base_and_offset(&self.program, address);
        match earlier.wrapping_add(offset) & mask(self.width(address)) {
            0 => base,
            sum => self.with_constant(Op::Add, base, sum),
        }
    }

    pub fn advanced(&mut self, address: ValueId, distance: ValueId) -> ValueId {
        if let Some(offset) = self.as_constant(distance) {
            return self.displaced(address, offset);
        }
        let (base, offset) = base_and_offset(&self.program, address);
        match (self.integer(Op::Add, &[base, distance]), offset) {
            (sum, 0) => sum,
            (sum, _) => self.with_constant(Op::Add, sum, offset),
        }
    }

    pub fn scaled(&mut self, count: ValueId, stride: u64) -> ValueId {
        let width = self.width(count);
        match (self.as_constant(count), stride & mask(width)) {
            (Some(count), _) => self.constant(width, count.wrapping_mul(stride)),
            (None, 1) => count,
            (None, stride) if stride.is_power_of_two() => {
                self.with_constant(Op::Shl, count, stride.ilog2().into())
            }
            (None, stride) => self.with_constant(Op::Mul, count, stride),
        }
    }
}

impl Translator<'_> {
    pub fn pointer_width(&self, space: u32) -> Result<u32> {
        Ok(self.lane_type(&Type::Ptr(space))?.bits())
    }

    pub fn require_fixed_size(&self, ty: &Type) -> Result<()> {
        match ty.is_scalable() {
            true => Err(self.unsupported(format!("the size of the scalable type {ty}"))),
            false => Ok(()),
        }
    }

    pub fn displaced(&mut self, address: ValueId, offset: u64) -> ValueId {
        self.builder.displaced(address, offset)
    }

    /// The address that this generic one was cast from, if that is in `space`.
    fn before_cast(&self, address: ValueId, space: u32) -> Option<ValueId> {
        let cast = self.builder.program.applying(Op::CastAddress, address)?;
        let spaces = [0, 1].map(|index| self.builder.as_constant(cast.args[index]));
        (spaces == [space, GENERIC].map(|space| Some(space.into()))).then(|| cast.args[2])
    }

    pub fn cast_address(&mut self, address: ValueId, from: u32, to: u32) -> ValueId {
        if from == to {
            return address;
        }
        if let Some(original) = self.before_cast(address, to).filter(|_| from == GENERIC) {
            return original;
        }
        let widths = [to, from].map(|space| Ty::int(self.context.layout.pointer_bits(space)));
        let [from, to] = [from, to].map(|space| self.builder.constant(32, space.into()));
        let head = Head::Op(Operator::convert(Op::CastAddress, widths[0], widths[1]));
        self.builder
            .apply(head, &[from, to, address], Flags::empty())
    }

    pub fn global_address(&mut self, id: GlobalId) -> Result<ValueId> {
        let global = &self.context.module.globals[id];
        let variable = match &global.kind {
            GlobalKind::Variable(variable) => Some(variable),
            _ => None,
        };
        let is_moved = variable.is_some() && global.address_space == GENERIC;
        let home = self.state.spaces.global.filter(|_| is_moved);
        let home = home.unwrap_or(global.address_space);
        let width = self.pointer_width(home)?;
        if variable.is_some_and(|own| own.thread_local) && !self.context.isa.has("thread-local") {
            return Err(self.unsupported("a thread-local variable"));
        }
        let symbol = self.state.symbols.entry(id);
        let address = *symbol.or_insert_with(|| self.builder.push(Value::Symbol { id, width }));
        Ok(self.cast_address(address, home, global.address_space))
    }

    pub fn element_address(&mut self, element: &Type, operation: &Operation) -> Result<Scalars> {
        self.require_fixed_size(element)?;
        let (layout, base) = (self.context.layout, &operation.operands[0]);
        let (steps, offset) = element_steps(layout, element, operation);
        let space = address_space(&operation.ty);
        let known = self.state.pointers.of(self.context, base).space;
        let is_as_wide = self.pointer_width(space)? == layout.pointer_bits(known);
        let bases = self.operand(base)?;
        let mut addresses: Scalars = (0..operation.ty.lanes() as usize)
            .map(|lane| bases[lane % bases.len()])
            .collect();
        // An address that stays within its object stays within its space.
        let stays = operation.flags.contains(Flags::INBOUNDS)
            && self.before_cast(bases[0], known).is_some();
        let home = if is_as_wide || stays { known } else { space };
        let width = self.pointer_width(home)?;
        for address in &mut addresses {
            *address = self.cast_address(*address, space, home);
        }
        for Step { index, stride } in steps {
            let counts = self.operand(index)?;
            let (lanes, bits) = (index.ty.lanes() as usize, index_bits(layout, index));
            for (lane, address) in addresses.iter_mut().enumerate() {
                let count = counts[lane % lanes * (counts.len() / lanes)];
                let count = self.builder.cast(count, bits, width, Op::SExt);
                let distance = self.builder.scaled(count, stride);
                *address = self.builder.advanced(*address, distance);
            }
        }
        for address in &mut addresses {
            let moved = self.displaced(*address, offset);
            *address = self.cast_address(moved, home, space);
        }
        Ok(addresses)
    }

    /// The pointer as an address in `space`, which it is known to lie in.
    pub fn address_in(&mut self, pointer: &Operand, space: u32) -> Result<ValueId> {
        let value = self.operand(pointer)?[0];
        Ok(self.cast_address(value, address_space(&pointer.ty), space))
    }

    /// The same for a pointer that is about to be accessed, which may be put together anew.
    pub fn accessed_address(&mut self, pointer: &Operand, space: u32) -> Result<ValueId> {
        let (mut root, mut steps, mut offset) = (pointer, Vec::new(), 0u64);
        for _ in 0..LONGEST_CHAIN {
            let Some(operation) = self.state.survey.definition(root) else {
                break;
            };
            match &operation.opcode {
                Opcode::GetElementPtr(element) => {
                    let (own, further) = element_steps(self.context.layout, element, operation);
                    steps.splice(..0, own);
                    offset = offset.wrapping_add(further);
                }
                Opcode::Cast(Cast::AddrSpace) if operation.operands[0].ty == Type::Ptr(space) => {}
                _ => break,
            }
            root = &operation.operands[0];
        }
        for step in &steps {
            self.note_exact_scalings(step.index, SCALING_DEPTH);
        }
        let mut address = self.address_in(root, space)?;
        if let Some(moving) = self.address_by_induction(root, address, &steps)? {
            return Ok(self.displaced(moving, offset));
        }
        for step in steps {
            let (distance, further) = self.distance(step, self.builder.width(address))?;
            address = self.builder.advanced(address, distance);
            offset = offset.wrapping_add(further);
        }
        Ok(self.displaced(address, offset))
    }
}
