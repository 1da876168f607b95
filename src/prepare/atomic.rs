//! Atomic accesses and fences. What the target lacks becomes a compare-and-swap loop, on the whole word if need be.

mod emulate;
mod field;

use super::bits::Piece;
use super::memory::{Place, pieces_of};
use super::translate::{Scalars, Translator};
use super::{Action, ValueId};
use crate::error::Result;
use crate::ir::{Access, Atomicity, Flags, Operand, Operation, Ordering, Type};
use crate::isa::call::Atomic;
use crate::meaning::atomic::{Kind, Order, Scope};
use crate::meaning::{Format, Op, Operator, Ty};
use crate::rules::Head;

/// What one atomic instruction accesses, and how.
#[derive(Clone, Copy)]
struct Cell {
    place: Place,
    width: u32,
    order: Order,
    scope: Scope,
}

fn order_of(ordering: Ordering) -> Order {
    match ordering {
        Ordering::Unordered | Ordering::Monotonic => Order::Relaxed,
        Ordering::Acquire => Order::Acquire,
        Ordering::Release => Order::Release,
        Ordering::AcqRel => Order::AcquireRelease,
        Ordering::SeqCst => Order::Sequential,
    }
}

/// The kind that hardware knows an update of these lanes by, if any.
fn hardware_kind(kind: Kind, lane: Ty, lanes: usize) -> Option<Kind> {
    match (kind, lane.format(), lanes) {
        (Kind::Exchange, ..) => Some(kind),
        (Kind::FAdd, Some(Format::F16), 2) => Some(Kind::FAddHalves),
        (Kind::FAdd, Some(Format::BF16), 1) => Some(Kind::FAddBfloat),
        (Kind::FAdd, Some(Format::BF16), 2) => Some(Kind::FAddBfloats),
        (_, Some(Format::BF16), _) | (_, _, 2..) => None,
        _ => Some(kind),
    }
}

impl Translator<'_> {
    /// A scope that orders only one address space is read as the one that orders all.
    fn scope(&self, atomicity: &Atomicity) -> Result<Scope> {
        let name = &atomicity.scope;
        let stem = name.strip_suffix("one-as").unwrap_or(name);
        Ok(match stem.trim_end_matches('-') {
            "" => Scope::System,
            "agent" | "device" => Scope::Device,
            "cluster" => Scope::Cluster,
            "workgroup" | "block" => Scope::Group,
            "wavefront" => Scope::Wave,
            "singlethread" => Scope::Thread,
            _ => return Err(self.unsupported(format!("the scope {name:?}"))),
        })
    }

    fn cell(&mut self, pointer: &Operand, ty: &Type, access: &Access) -> Result<Cell> {
        let atomicity = access.atomic.as_ref().expect("the access is atomic");
        let size = self.context.layout.store_size(ty);
        if size > 8 || !size.is_power_of_two() || access.align.is_some_and(|align| align < size) {
            return Err(self.unsupported("an atomic access that is misaligned or over 64 bits"));
        }
        Ok(Cell {
            place: Place {
                align: access.align.unwrap_or(size),
                ..self.place(pointer, ty, access)?
            },
            width: 8 * size as u32,
            order: order_of(atomicity.ordering),
            scope: self.scope(atomicity)?,
        })
    }

    /// No other thread can reach the stack where it is a space of its own.
    fn is_private(&self, cell: Cell) -> bool {
        self.state.spaces.stack == Some(cell.place.space)
    }

    fn operator(&self, op: Op, cell: Cell) -> Operator {
        let address = Ty::int(self.builder.width(cell.place.address));
        Operator::convert(op, Ty::int(cell.width), address)
    }

    fn has_access(&self, op: Op, cell: Cell) -> bool {
        let operator = self.operator(op, cell);
        self.context.isa.accesses(operator, cell.place.space)
    }

    fn has_update(&self, cell: Cell, kind: Option<Kind>) -> bool {
        self.context.target.has_atomic(Atomic {
            kind,
            width: cell.width,
            space: cell.place.space,
            scope: cell.scope,
            metadata: &self.state.instruction.metadata,
        })
    }

    /// Gives the old value, or an undefined one if the operation has no result.
    fn atomically(&mut self, op: Op, cell: Cell, rest: &[ValueId]) -> ValueId {
        let how = [cell.place.space, cell.order as u32, cell.scope as u32];
        let how = how.map(|number| self.builder.constant(32, number.into()));
        let args = [&how[..], &[cell.place.address], rest].concat();
        let head = Head::Op(self.operator(op, cell));
        let result = (head.width() > 0).then(|| self.unknown(cell.width));
        let region = self.provisional_region(cell.place);
        let effect = self.add_effect(Action::Apply(head), &args, result.as_slice());
        (effect.region, effect.align) = (region, cell.place.align);
        effect.volatile = cell.place.volatile;
        result.unwrap_or_else(|| self.builder.gather(&[], 0, cell.width))
    }

    fn plain_load(&mut self, cell: Cell) -> ValueId {
        let pieces = self.read(cell.place, (cell.width / 8).into(), cell.width);
        self.builder.gather(&pieces, 0, cell.width)
    }

    fn plain_store(&mut self, cell: Cell, value: ValueId) {
        let pieces = Piece::row(&[value], cell.width);
        self.write(cell.place, (cell.width / 8).into(), &pieces);
    }

    fn bits_of(&mut self, operand: &Operand, width: u32) -> Result<ValueId> {
        let pieces = pieces_of(&self.leaves(&operand.ty)?, &self.operand(operand)?);
        Ok(self.builder.gather(&pieces, 0, width))
    }

    fn value_of_bits(&mut self, bits: ValueId, ty: &Type) -> Result<Scalars> {
        let pieces = Piece::row(&[bits], self.builder.width(bits));
        Ok(self.scalars_from(&pieces, &self.leaves(ty)?))
    }

    pub fn fence(&mut self, atomicity: &Atomicity) -> Result<()> {
        let scope = self.scope(atomicity)?;
        self.add_fence(order_of(atomicity.ordering), scope);
        Ok(())
    }

    fn add_fence(&mut self, order: Order, scope: Scope) {
        let args = [order as u64, scope as u64].map(|number| self.builder.constant(32, number));
        self.effect(Head::Op(Operator::new(Op::Fence, Ty::I32)), &args, false);
    }

    /// Makes a volatile access stand in for an atomic one.
    fn between_fences<T>(
        &mut self,
        mut cell: Cell,
        access: impl FnOnce(&mut Self, Cell) -> T,
    ) -> T {
        if self.is_private(cell) {
            return access(self, cell);
        }
        cell.place.volatile = true;
        if cell.order.releases() {
            self.add_fence(cell.order, cell.scope);
        }
        let result = access(self, cell);
        if cell.order.acquires() {
            self.add_fence(cell.order, cell.scope);
        }
        result
    }

    pub fn atomic_load(&mut self, access: &Access, operation: &Operation) -> Result<Scalars> {
        let cell = self.cell(&operation.operands[0], &operation.ty, access)?;
        let bits = match !self.is_private(cell) && self.has_access(Op::AtomicLoad, cell) {
            true => self.atomically(Op::AtomicLoad, cell, &[]),
            false => self.between_fences(cell, Self::plain_load),
        };
        self.value_of_bits(bits, &operation.ty)
    }

    pub fn atomic_store(&mut self, access: &Access, operation: &Operation) -> Result<()> {
        let (value, pointer) = (&operation.operands[0], &operation.operands[1]);
        let cell = self.cell(pointer, &value.ty, access)?;
        let bits = self.bits_of(value, cell.width)?;
        match !self.is_private(cell) && self.has_access(Op::AtomicStore, cell) {
            true => _ = self.atomically(Op::AtomicStore, cell, &[bits]),
            false => self.between_fences(cell, |own, cell| own.plain_store(cell, bits)),
        }
        Ok(())
    }

    pub fn atomic_update(
        &mut self,
        word: &str,
        access: &Access,
        operation: &Operation,
    ) -> Result<Scalars> {
        let (ty, value) = (&operation.ty, &operation.operands[1]);
        let cell = self.cell(&operation.operands[0], ty, access)?;
        let kind = Kind::named(word).expect("the parser knows the same words");
        let (lane, lanes) = (self.lane_type(ty)?, self.operand(value)?);
        let bits = self.bits_of(value, cell.width)?;
        let update = |own: &mut Self, old: ValueId| own.updated_lanes(kind, lane, old, bits);
        let old = if self.is_private(cell) {
            let old = self.plain_load(cell);
            let new = update(self, old);
            self.plain_store(cell, new);
            old
        } else if let Some(old) = self.by_hardware(cell, kind, lane, &lanes) {
            old
        } else if self.has_update(cell, None) {
            match hardware_kind(kind, lane, lanes.len()) {
                // Only a sum regroups: -0 - (1 + -1) is not -0 - 1 - -1.
                Some(Kind::FSub) => {
                    let negated =
                        self.compute(Operator::new(Op::FNeg, lane), &[bits], Flags::empty());
                    self.update_by(cell, Kind::FAdd, negated, true)
                }
                Some(kind) => self.update_by(cell, kind, bits, true),
                None => self.swap_until_unchanged(cell, update),
            }
        } else {
            let field = self.field_of(cell)?;
            let word = match self.bitwise_in_word(field, kind, bits) {
                Some(word) => word,
                None => self.swap_until_unchanged(field.word, |own, word| {
                    let old = own.extract_field(field, word);
                    let new = update(own, old);
                    own.insert_field(field, word, new)
                }),
            };
            self.extract_field(field, word)
        };
        self.value_of_bits(old, ty)
    }

    fn update_by(&mut self, cell: Cell, kind: Kind, value: ValueId, is_emulated: bool) -> ValueId {
        let kind = self.builder.constant(32, kind as u64);
        let old = self.atomically(Op::Atomic, cell, &[kind, value]);
        let added = self.builder.program.blocks[self.block].effects.last_mut();
        added.expect("it is the last").is_emulated = is_emulated;
        old
    }

    /// A difference may be the sum with the negated operand.
    fn by_hardware(
        &mut self,
        cell: Cell,
        kind: Kind,
        lane: Ty,
        lanes: &[ValueId],
    ) -> Option<ValueId> {
        let mut attempt = |kind: Kind, negates: bool| {
            let kind = hardware_kind(kind, lane, lanes.len())?;
            self.has_update(cell, Some(kind)).then_some(())?;
            let signed = |&value: &ValueId| match lane.format() {
                _ if !negates => value,
                Some(_) => self.compute(Operator::new(Op::FNeg, lane), &[value], Flags::empty()),
                None => {
                    let zero = self.builder.constant(cell.width, 0);
                    self.builder.integer(Op::Sub, &[zero, value])
                }
            };
            let lanes: Scalars = lanes.iter().map(signed).collect();
            let value = self
                .builder
                .gather(&Piece::row(&lanes, lane.bits()), 0, cell.width);
            Some(self.update_by(cell, kind, value, false))
        };
        attempt(kind, false).or_else(|| match kind {
            Kind::Sub => attempt(Kind::Add, true),
            Kind::FSub => attempt(Kind::FAdd, true),
            _ => None,
        })
    }

    pub fn compare_exchange(
        &mut self,
        access: &Access,
        failure: Ordering,
        operation: &Operation,
    ) -> Result<Scalars> {
        let operands = &operation.operands;
        let mut cell = self.cell(&operands[0], &operands[1].ty, access)?;
        cell.order = match (cell.order, order_of(failure)) {
            (Order::Release, Order::Acquire) => Order::AcquireRelease,
            (Order::Relaxed, stronger) | (_, stronger @ Order::Sequential) => stronger,
            (order, _) => order,
        };
        let (expected, new) = (
            self.operand(&operands[1])?[0],
            self.operand(&operands[2])?[0],
        );
        let old = if self.is_private(cell) {
            let old = self.plain_load(cell);
            let differs = self.are_unequal(old, expected);
            let stored = self.builder.integer(Op::Select, &[differs, old, new]);
            self.plain_store(cell, stored);
            old
        } else if self.has_update(cell, None) {
            self.atomically(Op::CompareSwap, cell, &[expected, new])
        } else {
            let field = self.field_of(cell)?;
            self.swap_field(field, expected, new)?
        };
        Ok(vec![old, self.builder.integer(Op::Eq, &[old, expected])])
    }
}
