//! Turns each IR value into its scalars, and each instruction into operations on them.

use cranelift_entity::SecondaryMap;

use super::bits::container;
use super::builder::Builder;
use super::{Context, Program, Value, ValueId};
use crate::error::{Fault, Result};
use crate::ir::{self, Cast, Flags, Instruction, LocalId, Opcode, Operand, Operation, Type};
use crate::isa::abi::{self, Leaf};
use crate::meaning::{Op, Ty, comparison, lanewise, value_type};

/// The scalars of one IR value, in the order of [`abi::leaves`].
pub type Scalars = Vec<ValueId>;

pub struct Translator<'a> {
    pub context: Context<'a>,
    pub builder: Builder,
    pub locals: SecondaryMap<LocalId, Scalars>,
    /// The block that effects are added to.
    pub block: usize,
    /// The vector types that operations are kept at, widest first.
    pub packed: Vec<Ty>,
    /// The flags that the function's attributes give to every float operation.
    pub function_flags: Flags,
    /// Where the result goes, if the caller takes it in memory.
    pub result_address: Option<ValueId>,
}

pub fn translate(context: Context) -> Result<Program> {
    let mut packed = context.isa.packed_types();
    packed.sort_by_key(|ty| std::cmp::Reverse(ty.bits()));
    let promises = [
        ("no-nans-fp-math", Flags::NNAN),
        ("no-signed-zeros-fp-math", Flags::NSZ),
    ];
    let made = promises
        .into_iter()
        .filter(|(key, _)| context.function.attributes.text(key) == Some("true"));
    let mut translator = Translator {
        context,
        builder: Builder::default(),
        locals: SecondaryMap::new(),
        block: 0,
        packed,
        function_flags: made.map(|(_, flag)| flag).collect(),
        result_address: None,
    };
    translator.builder.span = context.span;
    translator.receive_arguments()?;
    translator.blocks()?;
    Ok(translator.builder.program)
}

impl Translator<'_> {
    pub fn unsupported(&self, construct: impl std::fmt::Display) -> Fault {
        Fault::unsupported(self.builder.span, construct)
    }

    pub fn leaves(&self, ty: &Type) -> Result<Vec<Leaf>> {
        abi::leaves(self.context.layout, ty, self.builder.span)
    }

    pub fn lane_type(&self, ty: &Type) -> Result<Ty> {
        value_type(self.context.layout, ty)
            .ok_or_else(|| self.unsupported(format!("a value of type {ty}")))
    }

    pub fn operand(&mut self, operand: &Operand) -> Result<Scalars> {
        if let ir::Value::Local(local) = operand.value {
            return Ok(self.locals[local].clone());
        }
        let leaves = self.leaves(&operand.ty)?;
        let widths = leaves.iter().map(|leaf| container(leaf.ty.bits()));
        Ok(match &operand.value {
            ir::Value::Local(_) | ir::Value::Metadata(_) => Vec::new(),
            ir::Value::Global(id) => vec![self.global_address(*id)?],
            ir::Value::Bits(bits) => widths
                .map(|width| self.builder.constant(width, *bits as u64))
                .collect(),
            ir::Value::Zero => widths
                .map(|width| self.builder.constant(width, 0))
                .collect(),
            ir::Value::Undefined => widths
                .map(|width| self.builder.push(Value::Undefined { width }))
                .collect(),
            ir::Value::Splat(lane) => self.operand(lane)?.repeat(leaves.len()),
            ir::Value::Bytes(bytes) => bytes
                .iter()
                .map(|&byte| self.builder.constant(8, byte.into()))
                .collect(),
            ir::Value::Expression(operation) => self.operation(operation)?,
            ir::Value::Other(what) => return Err(self.unsupported(what)),
            ir::Value::Aggregate(members) => {
                let mut scalars = self.operands(members)?.concat();
                // Undefined lanes copy a defined one, so that a splat with holes is a splat.
                let defined = scalars
                    .iter()
                    .copied()
                    .find(|&lane| !self.builder.is_undefined(lane));
                if let (Type::Vector { .. }, Some(defined)) = (&operand.ty, defined) {
                    scalars
                        .iter_mut()
                        .filter(|lane| self.builder.is_undefined(**lane))
                        .for_each(|lane| *lane = defined);
                }
                scalars
            }
        })
    }

    pub fn operands(&mut self, operands: &[Operand]) -> Result<Vec<Scalars>> {
        operands
            .iter()
            .map(|operand| self.operand(operand))
            .collect()
    }

    /// Any instruction but a phi or a terminator.
    pub fn instruction(&mut self, instruction: &Instruction) -> Result<()> {
        let scalars = self.operation(&instruction.operation)?;
        if let Some(result) = instruction.result {
            self.locals[result] = scalars;
        }
        Ok(())
    }

    fn operation(&mut self, operation: &Operation) -> Result<Scalars> {
        let Operation {
            opcode,
            ty,
            operands,
            ..
        } = operation;
        let leaves = self.leaves(ty)?;
        if let Some(op) = lanewise(self.context.module, operation) {
            return self.arithmetic(op, operation);
        }
        if let Some(comparison) = comparison(opcode) {
            return self.compare(comparison, operation);
        }
        match opcode {
            Opcode::Call(_) => self.call(operation),
            Opcode::Select => self.select(operation),
            Opcode::Cast(cast) => self.reinterpret(*cast, &operands[0], ty),
            Opcode::Freeze => {
                let scalars = self.operand(&operands[0])?;
                let groups = self.pack(&leaves, &scalars);
                let frozen: Vec<ValueId> = groups
                    .iter()
                    .map(|&group| self.builder.integer(Op::Freeze, &[group]))
                    .collect();
                Ok(self.unpack(&leaves, &frozen))
            }
            Opcode::ExtractElement | Opcode::InsertElement => self.element(operation),
            Opcode::ShuffleVector(picks) => {
                let (lanes, width) = (
                    self.operands(operands)?.concat(),
                    container(leaves[0].ty.bits()),
                );
                let undefined = self.builder.push(Value::Undefined { width });
                Ok(picks
                    .iter()
                    .map(|pick| pick.map_or(undefined, |lane| lanes[lane as usize]))
                    .collect())
            }
            Opcode::ExtractValue(indices) => {
                let first = self.first_leaf(&operands[0].ty, indices)?;
                Ok(self.operand(&operands[0])?[first..first + leaves.len()].to_vec())
            }
            Opcode::InsertValue(indices) => {
                let first = self.first_leaf(ty, indices)?;
                let (mut whole, member) =
                    (self.operand(&operands[0])?, self.operand(&operands[1])?);
                whole[first..first + member.len()].copy_from_slice(&member);
                Ok(whole)
            }
            Opcode::GetElementPtr(element) => self.element_address(element, operation),
            Opcode::Alloca { element, align } => Ok(vec![self.alloca(element, *align, operation)?]),
            Opcode::Load(access) => {
                let place = self.place(&operands[0], ty, access)?;
                self.load(place, ty)
            }
            Opcode::Store(access) => {
                let (scalars, ty) = (self.operand(&operands[0])?, &operands[0].ty);
                let place = self.place(&operands[1], ty, access)?;
                self.store(place, ty, &scalars).map(|()| Vec::new())
            }
            Opcode::AtomicRmw { .. } => Err(self.unsupported("`atomicrmw`")),
            Opcode::CmpXchg { .. } => Err(self.unsupported("`cmpxchg`")),
            Opcode::Fence(_) => Err(self.unsupported("`fence`")),
            Opcode::Other { name, .. } => Err(self.unsupported(format!("`{name}`"))),
            _ => unreachable!("phis and terminators belong to the blocks"),
        }
    }

    /// The casts that compute nothing, or nothing that is the same on all targets.
    fn reinterpret(&mut self, cast: Cast, operand: &Operand, ty: &Type) -> Result<Scalars> {
        let scalars = self.operand(operand)?;
        let (from, to) = (
            self.lane_type(&operand.ty)?.bits(),
            self.lane_type(ty)?.bits(),
        );
        Ok(match (cast, operand.ty.scalar(), ty.scalar()) {
            (Cast::Bitcast, ..) => self
                .builder
                .regroup(&scalars, from, to, ty.lanes() as usize),
            (Cast::AddrSpace, &Type::Ptr(from), &Type::Ptr(to)) => scalars
                .iter()
                .map(|&address| self.cast_address(address, from, to))
                .collect(),
            _ => scalars
                .iter()
                .map(|&lane| self.builder.cast(lane, from, to, Op::ZExt))
                .collect(),
        })
    }

    fn element(&mut self, operation: &Operation) -> Result<Scalars> {
        let args = self.operands(&operation.operands)?;
        let (lanes, index) = (&args[0], args[args.len() - 1][0]);
        let known = self.builder.as_constant(index);
        let index = self.builder.resize(index, 32, Op::ZExt);
        let mut pick = |lane: usize, chosen: ValueId, other: ValueId| match known {
            Some(known) if known == lane as u64 => chosen,
            Some(_) => other,
            None => {
                let is_chosen = self.builder.with_constant(Op::Eq, index, lane as u64);
                self.builder
                    .integer(Op::Select, &[is_chosen, chosen, other])
            }
        };
        let numbered = lanes.iter().copied().enumerate();
        Ok(match operation.opcode {
            Opcode::InsertElement => numbered
                .map(|(lane, old)| pick(lane, args[1][0], old))
                .collect(),
            _ => vec![
                numbered
                    .skip(1)
                    .fold(lanes[0], |so_far, (lane, value)| pick(lane, value, so_far)),
            ],
        })
    }

    /// How many scalars of an aggregate come before the member at `indices`.
    fn first_leaf(&self, mut ty: &Type, indices: &[u32]) -> Result<usize> {
        let mut first = 0;
        for &index in indices {
            let member = ty.member(&[index]).expect("the verifier checks indices");
            match ty {
                Type::Struct { fields, .. } => {
                    for field in &fields[..index as usize] {
                        first += self.leaves(field)?.len();
                    }
                }
                _ => first += index as usize * self.leaves(member)?.len(),
            }
            ty = member;
        }
        Ok(first)
    }
}
