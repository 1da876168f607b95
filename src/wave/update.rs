//! Finds the atomics whose operands may be combined.

use std::cell::RefCell;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::isa::{Isa, Reduction};
use crate::meaning::Op;
use crate::meaning::atomic::{Kind, Order};
use crate::prepare::{Effect, Program, Value, ValueId};
use crate::rules::Head;

/// The bit of a buffer's cache policy that makes an access volatile.
const VOLATILE_POLICY: u64 = 1 << 31;

#[derive(Clone)]
pub struct Update {
    pub kind: Kind,
    pub reduction: Rc<Reduction>,
    /// Which of the effect's arguments is the operand. The others name the cell.
    pub operand: usize,
    pub is_relaxed: bool,
}

impl Update {
    pub fn cell<'a>(&self, effect: &'a Effect) -> impl Iterator<Item = ValueId> + use<'a> {
        let (before, after) = effect.args.split_at(self.operand);
        before.iter().chain(&after[1..]).copied()
    }
}

type Reductions = FxHashMap<(u64, u32), Option<Rc<Reduction>>>;

pub struct Updates<'a> {
    isa: &'a Isa,
    may_regroup: bool,
    /// By the number of the kind, and the width.
    reductions: RefCell<Reductions>,
}

pub fn constant(program: &Program, value: ValueId) -> Option<u64> {
    match program.values[program.resolve(value)] {
        Value::Const { bits, .. } => Some(bits),
        _ => None,
    }
}

impl<'a> Updates<'a> {
    pub fn new(isa: &'a Isa, may_regroup: bool) -> Self {
        Self {
            isa,
            may_regroup,
            reductions: RefCell::default(),
        }
    }

    pub fn of(&self, program: &Program, effect: &Effect) -> Option<Update> {
        let argument = |index: usize| constant(program, effect.args[index]);
        let (kind, operand, is_relaxed) = match effect.head().filter(|_| !effect.volatile)? {
            Head::Op(operator) if matches!(operator.op, Op::Atomic | Op::AtomicVoid) => (
                argument(4)?,
                5,
                Order::numbered(argument(1)?) == Order::Relaxed,
            ),
            Head::Op(_) => return None,
            // An update through a descriptor is an instruction with these operands.
            Head::Inst { id, .. } => {
                let operands = &self.isa.selectable(id).instruction.operands;
                let position =
                    |name: &str| operands.iter().position(|operand| &*operand.name == name);
                argument(position("policy")?).filter(|policy| policy & VOLATILE_POLICY == 0)?;
                (argument(position("kind")?)?, position("value")?, true)
            }
        };
        let reduction = self.reduction(kind, program.width(effect.args[operand]))?;
        let kind = Kind::numbered(kind);
        (self.may_regroup || !reduction.regroups).then_some(Update {
            kind,
            reduction,
            operand,
            is_relaxed,
        })
    }

    fn reduction(&self, kind: u64, width: u32) -> Option<Rc<Reduction>> {
        let compile = || {
            let library = &self.isa.library;
            let mut entries = self
                .isa
                .wave_entries("reduction", Kind::ALL[kind as usize].1)
                .into_iter();
            let entry =
                entries.find(|entry| entry.default_type().is_some_and(|ty| ty.bits() == width))?;
            Some(
                library
                    .built_in(Reduction::compile(entry, &**library))
                    .into(),
            )
        };
        self.reductions
            .borrow_mut()
            .entry((kind, width))
            .or_insert_with(compile)
            .clone()
    }
}
