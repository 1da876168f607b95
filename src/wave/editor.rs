//! Adds effects and blocks to a prepared function, and fills in expressions of the rule files.

use cranelift_entity::EntitySet;
use smallvec::SmallVec;

use crate::facts::Facts;
use crate::ir::Flags;
use crate::isa::Isa;
use crate::meaning::Op;
use crate::prepare::{Action, Block, Builder, Edge, Effect, Exit, Program, Value, ValueId};
use crate::rules::Expr;

pub struct Editor<'a> {
    pub isa: &'a Isa,
    pub builder: Builder,
    /// The block that effects are added to.
    pub block: usize,
    /// The mask of the lanes that take part in the atomic in hand, once something has asked for it.
    pub active: Option<ValueId>,
}

/// The values that something reads.
pub fn used_values(program: &Program) -> EntitySet<ValueId> {
    let mut used = EntitySet::new();
    for value in program.values_in_order() {
        used.extend(program.operands(value).iter().copied());
    }
    for block in &program.blocks {
        used.extend(
            block
                .effects
                .iter()
                .flat_map(|effect| effect.args.iter().copied()),
        );
        used.extend(
            block
                .exit
                .edges()
                .iter()
                .flat_map(|edge| edge.args.iter().copied()),
        );
        used.extend(block.exit.operands());
    }
    used
}

pub fn edge(to: usize, args: &[ValueId]) -> Edge {
    Edge {
        to,
        args: args.to_vec(),
    }
}

impl Editor<'_> {
    pub fn program(&mut self) -> &mut Program {
        &mut self.builder.program
    }

    pub fn unknown(&mut self, width: u32) -> ValueId {
        self.builder.input(Facts::unknown(width), false)
    }

    pub fn new_block(&mut self, params: &[ValueId]) -> usize {
        let block = Block {
            params: params.to_vec(),
            span: self.builder.span,
            ..Block::default()
        };
        self.program().blocks.push(block);
        self.program().blocks.len() - 1
    }

    pub fn add(&mut self, effect: Effect) {
        self.builder.program.blocks[self.block].effects.push(effect);
    }

    /// Ends the current block, and goes on in `next`.
    pub fn leave(&mut self, exit: Exit, next: usize) {
        self.builder.program.blocks[self.block].exit = exit;
        self.block = next;
    }

    /// Runs `body` where `test` holds. Its result, if it has one, is undefined elsewhere.
    pub fn only_if(
        &mut self,
        test: ValueId,
        body: impl FnOnce(&mut Self) -> Option<ValueId>,
    ) -> Option<ValueId> {
        if self.builder.as_constant(test) == Some(1) {
            return body(self);
        }
        let (from, inside) = (self.block, self.new_block(&[]));
        self.block = inside;
        let result = body(self);
        let width = result.map(|result| self.builder.width(result));
        let merged = width.map(|width| self.unknown(width));
        let undefined = width.map(|width| self.builder.push(Value::Undefined { width }));
        let join = self.new_block(merged.as_slice());
        self.leave(Exit::Jump(edge(join, result.as_slice())), from);
        self.leave(
            Exit::Branch(test, [edge(inside, &[]), edge(join, undefined.as_slice())]),
            join,
        );
        merged
    }

    pub fn fill(&mut self, expr: &Expr, bound: &[ValueId]) -> ValueId {
        let (head, args) = match expr {
            Expr::Var(index) => return bound[*index],
            Expr::Const { width, bits } => return self.builder.constant(*width, *bits),
            Expr::Any => unreachable!("`_` is refused outside patterns"),
            Expr::Apply(head, args) => (*head, args),
        };
        let args: SmallVec<[ValueId; 4]> = args.iter().map(|arg| self.fill(arg, bound)).collect();
        if !self.isa.is_effect(head) {
            return self.builder.apply(head, &args, Flags::empty());
        }
        let below = match head {
            crate::rules::Head::Inst { id, .. } => self.isa.selectable(id).instruction.below,
            crate::rules::Head::Op(_) => None,
        };
        let facts = Facts::in_range(head.width(), 0, below.unwrap_or(0).into());
        let result = self.builder.input(facts, false);
        self.add(Effect::new(
            Action::Apply(head),
            &args,
            &[result],
            self.builder.span,
        ));
        result
    }

    /// Applies the target's entry of this name, if it has one for these operands.
    pub fn try_entry(&mut self, name: &str, args: &[ValueId]) -> Option<ValueId> {
        let widths = || args.iter().map(|&arg| self.builder.width(arg));
        let mut entries = self.isa.intrinsics(name).iter();
        let entry =
            entries.find(|entry| entry.params.iter().map(|(_, ty)| ty.bits()).eq(widths()))?;
        let mut bound = args.to_vec();
        if !entry.implicit.is_empty() {
            bound.push(self.active());
        }
        Some(self.fill(&entry.results[0], &bound))
    }

    pub fn entry(&mut self, name: &str, args: &[ValueId]) -> ValueId {
        let result = self.try_entry(name, args);
        result.expect("a target with waves has all their entries")
    }

    pub fn active(&mut self) -> ValueId {
        let active = self
            .active
            .unwrap_or_else(|| self.entry("wave.active", &[]));
        *self.active.insert(active)
    }

    /// Applies an entry that moves one word between lanes to each word of `value`.
    pub fn across_lanes(&mut self, name: &str, value: ValueId, lane: Option<ValueId>) -> ValueId {
        if self.builder.width(value) == 32 {
            let args: Vec<ValueId> = [value].into_iter().chain(lane).collect();
            return self.entry(name, &args);
        }
        let [low, high] = [Op::Trunc, Op::High].map(|half| {
            let word = self.builder.convert(half, 32, &[value]);
            self.across_lanes(name, word, lane)
        });
        self.builder.convert(Op::Concat, 64, &[high, low])
    }
}
