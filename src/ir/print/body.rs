//! A function's blocks come in, and their text goes out.

use std::fmt;

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;

use super::{Printer, attribute_text};
use crate::ir::spelling::{FLAGS, Identifier, Quoted};
use crate::ir::{
    Access, Atomicity, BlockId, Call, Function, LocalId, Opcode, Operand, Operation, Tail, Type,
    Value,
};

/// How each value and block is spelled. A name that is numeric, empty or taken gets the next number.
#[derive(Default)]
pub struct Names {
    pub locals: SecondaryMap<LocalId, String>,
    blocks: SecondaryMap<BlockId, String>,
}

impl Names {
    pub fn new(function: &Function) -> Self {
        let (mut names, mut taken, mut numbers_used) =
            (Self::default(), FxHashSet::default(), 0_usize);
        let mut spell = |name| {
            if str::bytes(name).any(|byte| !byte.is_ascii_digit()) && taken.insert(name) {
                return Identifier(name).to_string();
            }
            numbers_used += 1;
            (numbers_used - 1).to_string()
        };
        for param in &function.params {
            names.locals[param.local] = spell(&function.locals[param.local].name);
        }
        for (id, block) in &function.blocks {
            names.blocks[id] = spell(&block.name);
            for local in block
                .instructions
                .iter()
                .filter_map(|instruction| instruction.result)
            {
                names.locals[local] = spell(&function.locals[local].name);
            }
        }
        names
    }
}

fn mnemonic(opcode: &Opcode) -> &'static str {
    match opcode {
        Opcode::Binary(binary) => binary.name(),
        Opcode::Cast(cast) => cast.name(),
        Opcode::FNeg => "fneg",
        Opcode::ICmp(_) => "icmp",
        Opcode::FCmp(_) => "fcmp",
        Opcode::Select => "select",
        Opcode::Freeze => "freeze",
        Opcode::ExtractElement => "extractelement",
        Opcode::InsertElement => "insertelement",
        Opcode::ShuffleVector(_) => "shufflevector",
        Opcode::ExtractValue(_) => "extractvalue",
        Opcode::InsertValue(_) => "insertvalue",
        Opcode::GetElementPtr(_) => "getelementptr",
        Opcode::Alloca { .. } => "alloca",
        Opcode::Load(_) => "load",
        Opcode::Store(_) => "store",
        Opcode::AtomicRmw { .. } => "atomicrmw",
        Opcode::CmpXchg { .. } => "cmpxchg",
        Opcode::Fence(_) => "fence",
        Opcode::Call(call) => match call.tail {
            Tail::No => "call",
            Tail::May => "tail call",
            Tail::Must => "musttail call",
        },
        Opcode::VaArg => "va_arg",
        Opcode::Phi(_) => "phi",
        Opcode::Ret => "ret",
        Opcode::Br(_) | Opcode::CondBr { .. } => "br",
        Opcode::Switch { .. } => "switch",
        Opcode::Unreachable => "unreachable",
        Opcode::Other { name, .. } => name,
    }
}

impl Printer<'_, '_> {
    pub fn body(&mut self, function: &Function) -> fmt::Result {
        self.out.write_str(" {")?;
        for (id, block) in &function.blocks {
            writeln!(self.out, "\n{}:", self.names.blocks[id])?;
            for instruction in &block.instructions {
                self.out.write_str("  ")?;
                if let Some(local) = instruction.result {
                    write!(self.out, "%{} = ", self.names.locals[local])?;
                }
                self.operation(&instruction.operation, false)?;
                self.attachments(&instruction.metadata, ", ")?;
                writeln!(self.out)?;
            }
        }
        self.out.write_str("}")
    }

    pub fn operation(&mut self, operation: &Operation, is_constant: bool) -> fmt::Result {
        self.out.write_str(mnemonic(&operation.opcode))?;
        let mut flags = operation.flags;
        for (word, flag) in FLAGS {
            if flags.contains(flag) {
                write!(self.out, " {word}")?;
                flags -= flag;
            }
        }
        match operation.opcode {
            Opcode::ICmp(predicate) => write!(self.out, " {}", predicate.name())?,
            Opcode::FCmp(predicate) => write!(self.out, " {}", predicate.name())?,
            Opcode::Unreachable => return Ok(()),
            Opcode::Fence(ref atomicity) => return self.atomicity(atomicity),
            _ => {}
        }
        self.out.write_str(if is_constant { " (" } else { " " })?;
        self.operands(operation, is_constant)?;
        self.out.write_str(if is_constant { ")" } else { "" })
    }

    fn operands(&mut self, operation: &Operation, is_constant: bool) -> fmt::Result {
        let ty = &operation.ty;
        match (&operation.opcode, &operation.operands[..]) {
            (Opcode::Binary(_) | Opcode::ICmp(_) | Opcode::FCmp(_), [left, right])
                if !is_constant =>
            {
                self.operand(left)?;
                self.out.write_str(", ")?;
                self.value(right)
            }
            (Opcode::Call(call), _) => self.call(call, operation),
            (Opcode::Ret, []) => self.out.write_str("void"),
            (Opcode::Br(to), _) => self.label("", *to),
            (Opcode::Phi(sources), operands) => {
                write!(self.out, "{ty} ")?;
                self.separated(
                    operands.iter().zip(sources),
                    |printer, (operand, source)| {
                        printer.out.write_str("[ ")?;
                        printer.value(operand)?;
                        write!(printer.out, ", %{} ]", printer.names.blocks[*source])
                    },
                )
            }
            (Opcode::Switch { default, cases }, [tested, constants @ ..]) => {
                self.operand(tested)?;
                self.label(", ", *default)?;
                self.out.write_str(" [")?;
                for (constant, case) in constants.iter().zip(cases) {
                    self.out.write_str("\n    ")?;
                    self.operand(constant)?;
                    self.label(", ", *case)?;
                }
                self.out.write_str("\n  ]")
            }
            (Opcode::Alloca { element, align }, [count]) => {
                write!(self.out, "{element}")?;
                if !matches!(
                    count,
                    Operand {
                        ty: Type::Int(32),
                        value: Value::Bits(1)
                    }
                ) {
                    self.out.write_str(", ")?;
                    self.operand(count)?;
                }
                self.alignment(*align)?;
                match ty {
                    Type::Ptr(space @ 1..) => write!(self.out, ", addrspace({space})"),
                    _ => Ok(()),
                }
            }
            (opcode, operands) => {
                self.before_operands(opcode, ty)?;
                self.separated(operands, Self::operand)?;
                self.after_operands(opcode, ty)
            }
        }
    }

    fn before_operands(&mut self, opcode: &Opcode, ty: &Type) -> fmt::Result {
        match opcode {
            Opcode::GetElementPtr(element) => write!(self.out, "{element}, "),
            Opcode::Load(access) | Opcode::Store(access) => {
                self.word(access.atomic.is_some(), "atomic")?;
                self.word(access.volatile, "volatile")?;
                if *ty == Type::Void {
                    Ok(())
                } else {
                    write!(self.out, "{ty}, ")
                }
            }
            Opcode::AtomicRmw { operation, access } => {
                self.word(access.volatile, "volatile")?;
                self.word(true, operation)
            }
            Opcode::CmpXchg { weak, access, .. } => {
                self.word(*weak, "weak")?;
                self.word(access.volatile, "volatile")
            }
            _ => Ok(()),
        }
    }

    fn after_operands(&mut self, opcode: &Opcode, ty: &Type) -> fmt::Result {
        match opcode {
            Opcode::Cast(_) => write!(self.out, " to {ty}"),
            Opcode::VaArg => write!(self.out, ", {ty}"),
            Opcode::ExtractValue(indices) | Opcode::InsertValue(indices) => indices
                .iter()
                .try_for_each(|index| write!(self.out, ", {index}")),
            Opcode::ShuffleVector(mask) => {
                let lane = |lane: &Option<u32>| Operand {
                    ty: Type::Int(32),
                    value: lane.map_or(Value::Undefined, |lane| Value::Bits(lane.into())),
                };
                let value = match mask.iter().all(|lane| *lane == Some(0)) {
                    true => Value::Zero,
                    false => Value::Aggregate(mask.iter().map(lane).collect()),
                };
                self.out.write_str(", ")?;
                self.operand(&Operand {
                    ty: ty.with_scalar(Type::Int(32)),
                    value,
                })
            }
            Opcode::Load(access) | Opcode::Store(access) | Opcode::AtomicRmw { access, .. } => {
                self.access(access, "")
            }
            Opcode::CmpXchg {
                access, failure, ..
            } => self.access(access, &format!(" {}", failure.name())),
            Opcode::CondBr { yes, no } => {
                self.label(", ", *yes)?;
                self.label(", ", *no)
            }
            _ => Ok(()),
        }
    }

    fn call(&mut self, call: &Call, operation: &Operation) -> fmt::Result {
        self.result(&call.convention, &call.result_attributes, &operation.ty)?;
        if let Type::Ptr(space) = call.callee.ty {
            self.address_space(space)?;
        }
        write!(self.out, "{} ", operation.ty)?;
        if let Some(count) = call.fixed_arguments {
            self.out.write_str("(")?;
            self.separated(
                operation.operands.iter().take(count),
                |printer, argument| write!(printer.out, "{}", argument.ty),
            )?;
            self.close_parameters(count, true)?;
            self.out.write_str(" ")?;
        }
        match &call.assembly {
            Some(assembly) => {
                self.word(true, "asm")?;
                self.word(assembly.has_side_effects, "sideeffect")?;
                let [template, constraints] =
                    [&assembly.template, &assembly.constraints].map(|text| Quoted(text.as_bytes()));
                write!(self.out, "{template}, {constraints}")?;
            }
            None => self.value(&call.callee)?,
        }
        self.out.write_str("(")?;
        self.separated(
            operation.operands.iter().zip(&call.argument_attributes),
            |printer, (argument, attributes)| {
                write!(
                    printer.out,
                    "{}{} ",
                    argument.ty,
                    attribute_text(attributes, &argument.ty)
                )?;
                printer.value(argument)
            },
        )?;
        self.out.write_str(")")?;
        self.group(&call.attributes, None)?;
        if call.bundles.is_empty() {
            return Ok(());
        }
        self.out.write_str(" [ ")?;
        self.separated(&call.bundles, |printer, (tag, operands)| {
            write!(printer.out, "{}(", Quoted(tag.as_bytes()))?;
            printer.separated(operands, Self::operand)?;
            printer.out.write_str(")")
        })?;
        self.out.write_str(" ]")
    }

    fn label(&mut self, separator: &str, block: BlockId) -> fmt::Result {
        write!(self.out, "{separator}label %{}", self.names.blocks[block])
    }

    fn access(&mut self, access: &Access, failure: &str) -> fmt::Result {
        if let Some(atomicity) = &access.atomic {
            self.atomicity(atomicity)?;
        }
        self.out.write_str(failure)?;
        self.alignment(access.align)
    }

    fn atomicity(&mut self, atomicity: &Atomicity) -> fmt::Result {
        if !atomicity.scope.is_empty() {
            write!(
                self.out,
                " syncscope({})",
                Quoted(atomicity.scope.as_bytes())
            )?;
        }
        write!(self.out, " {}", atomicity.ordering.name())
    }

    fn alignment(&mut self, align: Option<u64>) -> fmt::Result {
        align.map_or(Ok(()), |align| write!(self.out, ", align {align}"))
    }
}
