//! Makes the values of a [`Program`]. Equal operations become one value, with the flags that all carry.

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use super::{Application, Program, Value, ValueId};
use crate::error::Span;
use crate::facts::Facts;
use crate::ir::Flags;
use crate::meaning::{Mode, Op, Operator, Ty, evaluate, mask};
use crate::rules::Head;

#[derive(Default)]
pub struct Builder {
    pub program: Program,
    /// The instruction that new values come from.
    pub span: Span,
    constants: FxHashMap<(u32, u64), ValueId>,
    applications: IndexMap<(Head, SmallVec<[ValueId; 4]>), ValueId, FxBuildHasher>,
}

impl Builder {
    /// With room for about this many operations.
    pub fn with_capacity(count: usize) -> Self {
        let mut builder = Self::default();
        builder.program.values.reserve(count + count / 4);
        builder.applications.reserve(count);
        builder
    }

    pub fn push(&mut self, value: Value) -> ValueId {
        self.program.values.push(value)
    }

    pub fn input(&mut self, facts: Facts, uniform: bool) -> ValueId {
        self.push(Value::Input {
            facts: Box::new(facts),
            uniform,
        })
    }

    pub fn constant(&mut self, width: u32, bits: u64) -> ValueId {
        let bits = bits & mask(width);
        let values = &mut self.program.values;
        *self
            .constants
            .entry((width, bits))
            .or_insert_with(|| values.push(Value::Const { width, bits }))
    }

    pub fn width(&self, value: ValueId) -> u32 {
        self.program.width(value)
    }

    pub fn as_constant(&self, value: ValueId) -> Option<u64> {
        if let Value::Const { bits, .. } = self.program.values[value] {
            Some(bits)
        } else {
            None
        }
    }

    pub fn is_undefined(&self, value: ValueId) -> bool {
        matches!(self.program.values[value], Value::Undefined { .. })
    }

    pub fn application(&self, head: Head, args: &[ValueId], flags: Flags) -> Application {
        Application {
            head,
            args: SmallVec::from_slice(args),
            flags,
            span: self.span,
        }
    }

    pub fn apply(&mut self, head: Head, args: &[ValueId], flags: Flags) -> ValueId {
        if let Some(simpler) = head
            .operator()
            .and_then(|operator| self.simplify(operator, args, flags))
        {
            return simpler;
        }
        let mut application = self.application(head, args, flags);
        if head.commutes() {
            application.args[..2].sort_unstable();
        }
        let values = &mut self.program.values;
        let key = (head, SmallVec::from_slice(&application.args));
        let value = *self
            .applications
            .entry(key)
            .or_insert_with(|| values.push(Value::Apply(application)));
        if let Value::Apply(known) = &mut values[value] {
            known.flags &= flags;
        }
        value
    }

    /// An operation on integers as wide as its last operand.
    pub fn integer(&mut self, op: Op, args: &[ValueId]) -> ValueId {
        let ty = Ty::int(self.width(args[args.len() - 1]));
        self.apply(Head::Op(Operator::new(op, ty)), args, Flags::empty())
    }

    pub fn with_constant(&mut self, op: Op, value: ValueId, bits: u64) -> ValueId {
        let constant = self.constant(self.width(value), bits);
        self.integer(op, &[value, constant])
    }

    /// An operation whose result has another width than its operands.
    pub fn convert(&mut self, op: Op, width: u32, args: &[ValueId]) -> ValueId {
        let operator = Operator::convert(op, Ty::int(width), Ty::int(self.width(args[0])));
        self.apply(Head::Op(operator), args, Flags::empty())
    }

    /// Truncates, or extends by `extension`.
    pub fn resize(&mut self, value: ValueId, width: u32, extension: Op) -> ValueId {
        match width.cmp(&self.width(value)) {
            std::cmp::Ordering::Less => self.convert(Op::Trunc, width, &[value]),
            std::cmp::Ordering::Equal => value,
            std::cmp::Ordering::Greater => self.convert(extension, width, &[value]),
        }
    }

    /// Undoes the splitting and joining that translation itself does, folds integer constants, and
    /// spells `not` one way.
    fn simplify(&mut self, operator: Operator, args: &[ValueId], flags: Flags) -> Option<ValueId> {
        let (op, width) = (operator.op, operator.width());
        let is_plumbing = matches!(op, Op::Trunc | Op::High | Op::Concat | Op::AnyExt);
        if is_plumbing && args.iter().all(|&arg| self.is_undefined(arg)) {
            return Some(self.push(Value::Undefined { width }));
        }
        let constants: Option<SmallVec<[u64; 4]>> =
            args.iter().map(|&arg| self.as_constant(arg)).collect();
        let on_integers = operator.ty.format().or(operator.from.format()).is_none();
        if let Some(constants) =
            constants.filter(|_| on_integers && op.is_computable() && width <= 64)
            && let (bits, is_exact) = evaluate(Mode::default(), operator, &constants)
            && (is_exact || is_plumbing)
        {
            return Some(self.constant(width, bits));
        }
        let inner = match &self.program.values[*args.first()?] {
            Value::Apply(inner) => inner
                .op()
                .map(|op| (op, SmallVec::<[ValueId; 4]>::from_slice(&inner.args))),
            _ => None,
        };
        let all_ones = |arg: usize| self.as_constant(args[arg]) == Some(mask(width));
        match (op, inner) {
            (Op::Concat, _) if self.is_undefined(args[0]) => {
                Some(self.resize(args[1], width, Op::AnyExt))
            }
            (Op::High, Some((Op::Concat, halves))) => Some(halves[0]),
            (Op::Trunc, Some((Op::Concat, halves))) => {
                Some(self.resize(halves[1], width, Op::AnyExt))
            }
            (Op::Trunc, Some((Op::Trunc | Op::AnyExt, whole))) => {
                Some(self.resize(whole[0], width, Op::AnyExt))
            }
            (Op::Concat, Some((Op::High, whole))) => {
                (self.resize(whole[0], width / 2, Op::AnyExt) == args[1]).then_some(whole[0])
            }
            (Op::Xor, _) if all_ones(1) => Some(self.integer(Op::Not, &args[..1])),
            (Op::Xor, _) if all_ones(0) => Some(self.integer(Op::Not, &args[1..])),
            (Op::Select, _) if let Some(test) = self.as_constant(args[0]) => {
                Some(args[2 - test as usize])
            }
            (Op::Select, _) if self.is_undefined(args[1]) => Some(args[2]),
            (Op::Select, _) if self.is_undefined(args[2]) => Some(args[1]),
            (Op::Select, Some((Op::Not, test))) => {
                Some(self.apply(Head::Op(operator), &[test[0], args[2], args[1]], flags))
            }
            _ => None,
        }
    }
}
