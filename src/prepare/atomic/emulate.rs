//! Updates that the hardware lacks, as compare-and-swap loops.

use super::Cell;
use crate::ir::Flags;
use crate::meaning::atomic::{Kind, Order, Scope};
use crate::meaning::interpret::plain_update;
use crate::meaning::{Format, Op, Operator, Ty};
use crate::prepare::bits::Piece;
use crate::prepare::memory::Place;
use crate::prepare::regions::constant_argument;
use crate::prepare::translate::Translator;
use crate::prepare::{Block, Effect, Value, ValueId};

/// The type of the lanes that an update of this kind and width works on.
fn lane_of(kind: Kind, width: u32) -> Ty {
    let is_float = plain_update(kind)
        .is_some_and(|op| matches!(op, Op::FAdd | Op::FSub) || op.is_float_extremum());
    match (kind, width) {
        (Kind::FAddBfloat | Kind::FAddBfloats, _) => Ty::BF16,
        _ if !is_float => Ty::int(width),
        (Kind::FAddHalves, _) | (_, 16) => Ty::float(Format::F16),
        (_, 32) => Ty::float(Format::F32),
        _ => Ty::float(Format::F64),
    }
}

impl Translator<'_> {
    /// Replaces each effect that is marked as emulated. The blocks are then out of order.
    pub fn emulate_atomics(&mut self) {
        for index in 0..self.builder.program.blocks.len() {
            let block = &mut self.builder.program.blocks[index];
            let params = std::mem::take(&mut block.params);
            let start = Block {
                params,
                ..Block::default()
            };
            let Block {
                effects,
                exit,
                span,
                test_bank,
                is_divergent,
                ..
            } = std::mem::replace(block, start);
            self.block = index;
            for effect in effects {
                match effect.is_emulated {
                    true => self.emulate(&effect),
                    false => self.builder.program.blocks[self.block].effects.push(effect),
                }
            }
            let last = &mut self.builder.program.blocks[self.block];
            (last.exit, last.span) = (exit, span);
            (last.test_bank, last.is_divergent) = (test_bank, is_divergent);
        }
    }

    fn emulate(&mut self, effect: &Effect) {
        self.builder.span = effect.span;
        let [space, order, scope, kind] = [0, 1, 2, 4].map(|index| {
            constant_argument(&self.builder.program, effect, index).expect("these are constants")
        });
        let (address, operand) = (effect.args[3], effect.args[5]);
        let (kind, width) = (Kind::numbered(kind), self.builder.width(operand));
        let cell = Cell {
            place: Place::new(address, space as u32, (width / 8).into()),
            width,
            order: Order::numbered(order),
            scope: Scope::numbered(scope),
        };
        let lane = lane_of(kind, width);
        let old =
            self.swap_until_unchanged(cell, |own, old| own.updated_lanes(kind, lane, old, operand));
        for &result in &effect.results {
            self.builder.program.values[result] = Value::Same(old);
        }
    }

    pub(super) fn updated_lanes(
        &mut self,
        kind: Kind,
        lane: Ty,
        old: ValueId,
        by: ValueId,
    ) -> ValueId {
        let (width, bits) = (self.builder.width(old), lane.bits());
        let [olds, bys] = [old, by].map(|whole| Piece::row(&[whole], width));
        let new = |start: u64| {
            let [old, by] = [&olds, &bys].map(|pieces| self.builder.gather(pieces, start, bits));
            self.updated(kind, lane, old, by)
        };
        let news: Vec<ValueId> = (0..width.into()).step_by(bits as usize).map(new).collect();
        self.builder.gather(&Piece::row(&news, bits), 0, width)
    }

    fn updated(&mut self, kind: Kind, lane: Ty, old: ValueId, by: ValueId) -> ValueId {
        let width = self.builder.width(old);
        let [zero, one] = [0, 1].map(|bits| self.builder.constant(width, bits));
        let mut apply = |op: Op, ty: Ty, args: &[ValueId]| {
            self.compute(Operator::new(op, ty), args, Flags::empty())
        };
        let (test, yes, no) = match kind {
            Kind::Exchange => return by,
            Kind::Nand => {
                let both = apply(Op::And, lane, &[old, by]);
                return apply(Op::Not, lane, &[both]);
            }
            Kind::Increment => {
                let next = apply(Op::Add, lane, &[old, one]);
                (apply(Op::Ult, lane, &[old, by]), next, zero)
            }
            // Zero wraps to the greatest number, which is below no operand.
            Kind::Decrement => {
                let next = apply(Op::Sub, lane, &[old, one]);
                return apply(Op::UMin, lane, &[next, by]);
            }
            Kind::SubIfEnough => {
                let difference = apply(Op::Sub, lane, &[old, by]);
                (apply(Op::Ult, lane, &[old, by]), old, difference)
            }
            _ => {
                let op = plain_update(kind);
                return apply(
                    op.expect("the other kinds are one operation"),
                    lane,
                    &[old, by],
                );
            }
        };
        apply(Op::Select, lane, &[test, yes, no])
    }

    /// Gives the value that the successful swap replaced.
    pub(super) fn swap_until_unchanged(
        &mut self,
        cell: Cell,
        update: impl FnOnce(&mut Self, ValueId) -> ValueId,
    ) -> ValueId {
        let guess = self.plain_load(cell);
        let seen = self.repeat(&[guess], |own, carried| {
            let new = update(own, carried[0]);
            let seen = own.atomically(Op::CompareSwap, cell, &[carried[0], new]);
            Ok((own.are_unequal(seen, carried[0]), vec![seen]))
        });
        seen.expect("the body refuses nothing")[0]
    }

    pub(super) fn are_unequal(&mut self, a: ValueId, b: ValueId) -> ValueId {
        let same = self.builder.integer(Op::Eq, &[a, b]);
        self.builder.integer(Op::Not, &[same])
    }
}
