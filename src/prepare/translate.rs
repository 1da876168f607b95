//! Turns each IR value into its scalars, and each instruction into operations on them.

use cranelift_entity::SecondaryMap;

use super::arithmetic::{Number, Simd, scalars_of};
use super::bits::{Piece, container};
use super::builder::Builder;
use super::state::State;
use super::{Context, Program, Value, ValueId};
use crate::error::{Fault, Result};
use crate::ir::{self, Cast, Flags, Instruction, LocalId, Opcode, Operand, Operation, Type};
use crate::isa::abi::{self, Leaf};
use crate::meaning::{Op, Ty, comparison, lanewise, mask, value_type};

/// Each takes some kilobytes in the later stages.
const MOST_VALUES: usize = 2_000_000;

/// The scalars of one IR value, in the order of [`abi::leaves`].
pub type Scalars = Vec<ValueId>;

pub struct Translator<'a> {
    pub context: Context<'a>,
    pub builder: Builder,
    pub state: State<'a>,
    pub locals: SecondaryMap<LocalId, Scalars>,
    /// The block that effects are added to.
    pub block: usize,
    /// The vector types that operations are kept at, widest first.
    pub packed: Vec<Ty>,
    /// Present on a cpu with long vector registers.
    pub simd: Option<Simd>,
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
        builder: Builder::with_capacity(context.function.locals.len()),
        state: State::new(context),
        locals: SecondaryMap::with_capacity(context.function.locals.len()),
        block: 0,
        packed,
        simd: Simd::new(context.isa),
        function_flags: made.map(|(_, flag)| flag).collect(),
        result_address: None,
    };
    translator.builder.span = context.span;
    translator.receive_arguments()?;
    translator.blocks()?;
    Ok(translator.finish())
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
            ir::Value::Bits(bits) => self.integer_constant(&leaves, &bits.to_le_bytes()),
            ir::Value::Bytes(bytes) if matches!(operand.ty, Type::Int(_)) => {
                self.integer_constant(&leaves, bytes)
            }
            ir::Value::Zero => widths
                .map(|width| self.builder.constant(width, 0))
                .collect(),
            ir::Value::Undefined => widths
                .map(|width| self.builder.push(Value::Undefined { width }))
                .collect(),
            ir::Value::Splat(lane) => self.operand(lane)?.repeat(operand.ty.lanes() as usize),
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
                if let (Type::Vector { .. }, Some(defined)) = (&operand.ty, defined)
                    && self.lane_bits(&operand.ty) <= 64
                {
                    scalars
                        .iter_mut()
                        .filter(|lane| self.builder.is_undefined(**lane))
                        .for_each(|lane| *lane = defined);
                }
                scalars
            }
        })
    }

    /// The lowest byte comes first, and zeros follow the last.
    fn integer_constant(&mut self, leaves: &[Leaf], bytes: &[u8]) -> Scalars {
        let constant = |leaf: &Leaf| {
            let own = bytes.iter().skip(leaf.offset as usize / 8).take(8);
            let bits = own.rev().fold(0, |high, &byte| high << 8 | u64::from(byte));
            self.builder
                .constant(container(leaf.ty.bits()), bits & mask(leaf.ty.bits()))
        };
        leaves.iter().map(constant).collect()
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
        self.limit_size()
    }

    pub fn limit_size(&self) -> Result<()> {
        let message = || format!("a function has over {MOST_VALUES} scalar operations");
        match self.builder.program.values.len() {
            ..=MOST_VALUES => Ok(()),
            _ => Err(Fault::limit(self.builder.span, message())),
        }
    }

    pub fn operation(&mut self, operation: &Operation) -> Result<Scalars> {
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
            Opcode::Call(_) => {
                if let Some(name) = operation.intrinsic(self.context.module)
                    && let Some(scalars) = self.generic_intrinsic(name, operation)?
                {
                    return Ok(scalars);
                }
                self.call(operation)
            }
            Opcode::Select => self.select(operation),
            Opcode::Cast(cast) => self.reinterpret(*cast, &operands[0], ty),
            Opcode::Freeze => self.freeze(&operands[0]),
            Opcode::ExtractElement | Opcode::InsertElement => self.element(operation),
            Opcode::ShuffleVector(picks) => {
                let lanes = [self.numbers(&operands[0])?, self.numbers(&operands[1])?].concat();
                let undefined = self.undefined_like(&lanes[0]);
                let picked =
                    |pick: &Option<u32>| pick.map_or(&undefined, |lane| &lanes[lane as usize]);
                Ok(scalars_of(picks.iter().map(picked).cloned()))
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
            _ => self.effectful(operation),
        }
    }

    /// The casts that compute nothing, or nothing that is the same on all targets.
    fn reinterpret(&mut self, cast: Cast, operand: &Operand, ty: &Type) -> Result<Scalars> {
        if cast == Cast::Bitcast {
            let (scalars, leaves) = (self.operand(operand)?, self.leaves(&operand.ty)?);
            let piece = |(leaf, value): (&Leaf, ValueId)| Piece {
                value,
                bits: leaf.ty.bits(),
                offset: leaf.offset,
            };
            let pieces: Vec<Piece> = leaves.iter().zip(scalars).map(piece).collect();
            let leaves = self.leaves(ty)?;
            let gather = |leaf: &Leaf| self.builder.gather(&pieces, leaf.offset, leaf.ty.bits());
            return Ok(leaves.iter().map(gather).collect());
        }
        let (lanes, bits) = (self.numbers(operand)?, self.lane_bits(ty));
        Ok(match (cast, operand.ty.scalar(), ty.scalar()) {
            (Cast::AddrSpace, &Type::Ptr(from), &Type::Ptr(to)) => {
                if bits.max(lanes[0].bits) > 64 {
                    return Err(self.unsupported(format!("a cast from {} to {ty}", operand.ty)));
                }
                let cast = |address: &Number| self.cast_address(address.low(), from, to);
                lanes.iter().map(cast).collect()
            }
            _ => scalars_of(lanes.iter().map(|lane| self.resized(lane, bits, false))),
        })
    }

    fn undefined_like(&mut self, number: &Number) -> Number {
        let mut undefined = number.clone();
        for leaf in &mut undefined.leaves {
            let width = self.builder.width(*leaf);
            *leaf = self.builder.push(Value::Undefined { width });
        }
        undefined
    }

    fn element(&mut self, operation: &Operation) -> Result<Scalars> {
        let operands = &operation.operands;
        let mut lanes = self.numbers(&operands[0])?;
        let index = self.operand(&operands[operands.len() - 1])?[0];
        let inserted = match operation.opcode {
            Opcode::InsertElement => self.numbers(&operands[1])?.pop(),
            _ => None,
        };
        if let Some(known) = self.builder.as_constant(index) {
            // An index beyond the vector gives poison.
            let known = known.min(lanes.len() as u64 - 1) as usize;
            let Some(inserted) = inserted else {
                return Ok(lanes[known].leaves.to_vec());
            };
            lanes[known] = inserted;
            return Ok(scalars_of(lanes));
        }
        let index = self.builder.resize(index, 32, Op::ZExt);
        let mut pick = |lane: u64, chosen: &Number, other: &Number| {
            let is_chosen = self.builder.with_constant(Op::Eq, index, lane);
            self.pick(is_chosen, chosen, other)
        };
        let numbered = (0..).zip(&lanes);
        Ok(match inserted {
            Some(inserted) => scalars_of(numbered.map(|(lane, old)| pick(lane, &inserted, old))),
            None => {
                let later = numbered.skip(1);
                scalars_of([later.fold(lanes[0].clone(), |so_far, (lane, value)| {
                    pick(lane, value, &so_far)
                })])
            }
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
