//! Adds values to a prepared function.

use cranelift_entity::EntitySet;

use crate::facts::Facts;
use crate::ir::Flags;
use crate::isa::abi::Location;
use crate::meaning::{Op, Operator, Ty, mask};
use crate::prepare::{Application, Program, Transfer, Value, ValueId};
use crate::rules::Head;
use crate::target::Job;
use crate::target::amdgpu::registers::FIRST_VECTOR;

pub struct Editor<'a> {
    pub job: Job<'a>,
    pub program: &'a mut Program,
}

impl Editor<'_> {
    pub fn constant(&mut self, width: u32, bits: u64) -> ValueId {
        self.program.values.push(Value::Const {
            width,
            bits: bits & mask(width),
        })
    }

    pub fn as_constant(&self, value: ValueId) -> Option<u64> {
        match self.program.values[self.program.resolve(value)] {
            Value::Const { bits, .. } => Some(bits),
            _ => None,
        }
    }

    pub fn input(&mut self, facts: Facts, uniform: bool) -> ValueId {
        self.program.values.push(Value::Input {
            facts: Box::new(facts),
            uniform,
        })
    }

    fn apply(&mut self, head: Head, args: &[ValueId]) -> ValueId {
        self.program.values.push(Value::Apply(Application {
            head,
            args: args.into(),
            flags: Flags::empty(),
            span: self.job.global.span,
        }))
    }

    /// The result of an instruction that has no operand.
    pub fn instruction(&mut self, name: &str) -> ValueId {
        let isa = self.job.isa;
        let id = isa
            .library
            .instruction_id(name)
            .expect("the target names its own instructions");
        self.apply(
            Head::Inst {
                id,
                width: isa.selectable(id).instruction.width,
            },
            &[],
        )
    }

    /// An operation on integers as wide as its last operand.
    pub fn integer(&mut self, op: Op, args: &[ValueId]) -> ValueId {
        let ty = Ty::int(self.program.width(args[args.len() - 1]));
        self.apply(Head::Op(Operator::new(op, ty)), args)
    }

    pub fn with_constant(&mut self, op: Op, value: ValueId, bits: u64) -> ValueId {
        if bits == 0 && matches!(op, Op::Add | Op::Shl | Op::LShr) {
            return value;
        }
        let constant = self.constant(self.program.width(value), bits);
        self.integer(op, &[value, constant])
    }

    pub fn convert(&mut self, op: Op, width: u32, args: &[ValueId]) -> ValueId {
        let from = Ty::int(self.program.width(args[0]));
        self.apply(Head::Op(Operator::convert(op, Ty::int(width), from)), args)
    }

    /// The `width` bits of `whole` from `shift` on.
    pub fn field(&mut self, whole: ValueId, shift: u32, width: u32) -> ValueId {
        let whole_width = self.program.width(whole);
        if shift == width && 2 * width == whole_width {
            return self.convert(Op::High, width, &[whole]);
        }
        let shifted = self.with_constant(Op::LShr, whole, shift.into());
        match width == whole_width {
            true => shifted,
            false => self.convert(Op::Trunc, width, &[shifted]),
        }
    }

    /// Makes the users of `old` use `new`.
    pub fn replace(&mut self, old: ValueId, new: ValueId) {
        self.program.values[old] = match &self.program.values[new] {
            Value::Input { .. } => Value::Same(new),
            computed => computed.clone(),
        };
    }

    /// What a register holds as the function starts.
    pub fn register(&mut self, unit: u16, facts: Facts) -> ValueId {
        let location = Location::Register(unit);
        let mut arguments = self.program.arguments.iter();
        if let Some(known) = arguments.find(|argument| argument.location == location) {
            return known.value;
        }
        let uniform = unit < FIRST_VECTOR;
        let value = self.input(facts, uniform);
        let bank = self.job.isa.bank(if uniform { "s" } else { "v" });
        self.program.arguments.push(Transfer {
            value,
            bank,
            location,
        });
        value
    }

    pub fn drop_unused_arguments(&mut self) {
        let mut arguments = std::mem::take(&mut self.program.arguments);
        let mut used = EntitySet::new();
        used.extend(self.program.values_in_order());
        arguments.retain(|argument| used.contains(argument.value));
        self.program.arguments = arguments;
    }
}
