//! Finds the atomics whose operands may be combined.

use crate::isa::{Isa, Reduction};
use crate::meaning::Op;
use crate::meaning::atomic::{Kind, Order};
use crate::prepare::{Effect, Program, Value, ValueId};
use crate::rules::Head;

/// The bit of a buffer's cache policy that makes an access volatile.
const VOLATILE_POLICY: u64 = 1 << 31;

#[derive(Clone)]
pub struct Update<'a> {
    pub kind: Kind,
    pub reduction: &'a Reduction,
    /// Which of the effect's arguments is the operand. The others name the cell.
    pub operand: usize,
    pub is_relaxed: bool,
}

impl Update<'_> {
    pub fn cell<'a>(&self, effect: &'a Effect) -> impl Iterator<Item = ValueId> + use<'a> {
        let (before, after) = effect.args.split_at(self.operand);
        before.iter().chain(&after[1..]).copied()
    }
}

pub struct Updates<'a> {
    isa: &'a Isa,
    may_regroup: bool,
}

pub fn constant(program: &Program, value: ValueId) -> Option<u64> {
    match program.values[program.resolve(value)] {
        Value::Const { bits, .. } => Some(bits),
        _ => None,
    }
}

impl<'a> Updates<'a> {
    pub fn new(isa: &'a Isa, may_regroup: bool) -> Self {
        Self { isa, may_regroup }
    }

    pub fn of(&self, program: &Program, effect: &Effect) -> Option<Update<'a>> {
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
        let width = program.width(effect.args[operand]);
        let mut reductions = self.isa.reductions(Kind::ALL[kind as usize].1).iter();
        let reduction = reductions.find(|own| own.ty.bits() == width)?;
        let kind = Kind::numbered(kind);
        (self.may_regroup || !reduction.regroups).then_some(Update {
            kind,
            reduction,
            operand,
            is_relaxed,
        })
    }
}
