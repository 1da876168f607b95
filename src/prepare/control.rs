//! Blocks: phis become parameters, and all returns become one.

use cranelift_entity::EntityRef;

use super::spaces::GENERIC;
use super::translate::{Scalars, Translator};
use super::{Block, Edge, Exit, Value, ValueId};
use crate::error::Result;
use crate::ir::{self, BlockId, Instruction, Opcode, Type};
use crate::meaning::Op;

/// A phi with more sources gets a table of them.
const LONGEST_SEARCH: usize = 16;

fn phis(block: &ir::Block) -> impl Iterator<Item = (&Instruction, &[BlockId])> {
    block
        .instructions
        .iter()
        .map_while(|instruction| match &instruction.operation.opcode {
            Opcode::Phi(sources) => Some((instruction, sources.as_slice())),
            _ => None,
        })
}

impl<'a> Translator<'a> {
    pub fn blocks(&mut self) -> Result<()> {
        let blocks = &self.context.function.blocks;
        self.builder.program.blocks = vec![Block::default(); blocks.len()];
        let returns = blocks
            .values()
            .filter(|block| matches!(block.terminator().operation.opcode, Opcode::Ret));
        let shared_return = if returns.count() > 1 {
            Some(self.return_block()?)
        } else {
            None
        };
        for index in self.state.survey.dominators.preorder() {
            (self.block, self.state.source_block) = (index, index);
            self.enter_variables(index);
            let block = &blocks[BlockId::new(index)];
            self.body(block)?;
            self.leave(block.terminator(), shared_return)?;
        }
        self.close_inductions();
        Ok(())
    }

    pub fn new_block(&mut self) -> usize {
        self.builder.program.blocks.push(Block::default());
        self.builder.program.blocks.len() - 1
    }

    pub fn end_block(&mut self, exit: Exit) {
        self.state.exact_sums.clear();
        self.state.exact_scalings.clear();
        let block = &mut self.builder.program.blocks[self.block];
        (block.exit, block.span) = (exit, self.builder.span);
    }

    /// Goes on in `block`, which gets a parameter like each of the values.
    fn enter(&mut self, block: usize, values: &[ValueId]) -> Vec<ValueId> {
        let param = |&value: &ValueId| self.unknown(self.builder.width(value));
        let params: Vec<ValueId> = values.iter().map(param).collect();
        self.builder.program.blocks[block]
            .params
            .clone_from(&params);
        self.block = block;
        params
    }

    /// The values of `body` if the test holds, and else `otherwise`.
    pub fn when(
        &mut self,
        test: ValueId,
        otherwise: &[ValueId],
        body: impl FnOnce(&mut Self) -> Result<Vec<ValueId>>,
    ) -> Result<Vec<ValueId>> {
        match self.builder.as_constant(test) {
            Some(0) => return Ok(otherwise.to_vec()),
            Some(_) => return body(self),
            None => {}
        }
        let (inside, to) = (self.new_block(), self.new_block());
        let args = otherwise.to_vec();
        self.end_block(Exit::Branch(test, [Edge::to(inside), Edge { to, args }]));
        self.block = inside;
        let first_value = self.builder.program.values.len();
        let args = body(self)?;
        self.count_work(first_value);
        self.end_block(Exit::Jump(Edge { to, args }));
        Ok(self.enter(to, otherwise))
    }

    /// Runs `body` at least once. It gives the test to go on and the next values, the last of which are the result.
    pub fn repeat(
        &mut self,
        initial: &[ValueId],
        body: impl FnOnce(&mut Self, &[ValueId]) -> Result<(ValueId, Vec<ValueId>)>,
    ) -> Result<Vec<ValueId>> {
        let (to, after) = (self.new_block(), self.new_block());
        let args = initial.to_vec();
        self.end_block(Exit::Jump(Edge { to, args }));
        let carried = self.enter(to, initial);
        let (again, next) = body(self, &carried)?;
        let args = next.clone();
        self.end_block(self.branch(again, [Edge { to, args }, Edge::to(after)]));
        self.block = after;
        Ok(next)
    }

    fn count_work(&mut self, first_value: usize) {
        let program = &mut self.builder.program;
        let values = &program.values.values().as_slice()[first_value..];
        program.blocks[self.block].work += values.iter().map(work).sum::<usize>();
    }

    /// Gives the current block the parameters for one value.
    fn parameter(&mut self, ty: &Type) -> Result<Scalars> {
        let leaves = self.leaves(ty)?;
        let params = self.group_inputs(&leaves);
        self.builder.program.blocks[self.block]
            .params
            .extend(&params);
        Ok(self.unpack(&leaves, &params))
    }

    /// The space that a generic phi is kept in, if all its pointers lie in one that is as wide.
    fn narrower_space(&self, phi: &Instruction) -> Option<u32> {
        let (ty, layout) = (&phi.operation.ty, self.context.layout);
        let space = self.state.pointers.of_local(phi.result?, ty).space;
        let is_as_wide = layout.pointer_bits(space) == layout.pointer_bits(GENERIC);
        (*ty == Type::Ptr(GENERIC) && is_as_wide).then_some(space)
    }

    fn argument(&mut self, operand: &ir::Operand) -> Result<Vec<ValueId>> {
        let (leaves, scalars) = (self.leaves(&operand.ty)?, self.operand(operand)?);
        Ok(self.pack(&leaves, &scalars))
    }

    fn return_block(&mut self) -> Result<usize> {
        self.block = self.new_block();
        let result = self.parameter(&self.context.function.result)?;
        let exit = self.send_result(&result)?;
        self.end_block(exit);
        Ok(self.block)
    }

    fn body(&mut self, block: &'a ir::Block) -> Result<()> {
        let first_value = self.builder.program.values.len();
        for instruction in &block.instructions[..block.instructions.len() - 1] {
            (self.state.instruction, self.builder.span) = (instruction, instruction.span);
            match (&instruction.operation.opcode, instruction.result) {
                (Opcode::Phi(_), Some(result)) => {
                    let mut scalars = self.parameter(&instruction.operation.ty)?;
                    if let Some(space) = self.narrower_space(instruction) {
                        scalars[0] = self.cast_address(scalars[0], space, GENERIC);
                    }
                    self.locals[result] = scalars;
                }
                _ => self.instruction(instruction)?,
            }
        }
        self.count_work(first_value);
        Ok(())
    }

    fn leave(&mut self, terminator: &Instruction, shared_return: Option<usize>) -> Result<()> {
        let operation = &terminator.operation;
        self.builder.span = terminator.span;
        let exit = match (&operation.opcode, shared_return) {
            (Opcode::Ret, None) => {
                let result = self.operands(&operation.operands)?.concat();
                self.send_result(&result)?
            }
            (Opcode::Ret, Some(to)) => {
                let args = operation
                    .operands
                    .first()
                    .map(|result| self.argument(result))
                    .transpose()?;
                Exit::Jump(Edge {
                    to,
                    args: args.unwrap_or_default(),
                })
            }
            (Opcode::Br(to), _) => Exit::Jump(self.edge(*to)?),
            (Opcode::CondBr { yes, no }, _) => {
                let test = self.operand(&operation.operands[0])?[0];
                let edges = [self.edge(*yes)?, self.edge(*no)?];
                self.branch(test, edges)
            }
            (Opcode::Switch { default, cases }, _) => {
                return self.switch(&operation.operands, cases, *default);
            }
            (Opcode::Other { name, .. }, _) => return Err(self.unsupported(format!("`{name}`"))),
            _ => Exit::Unreachable,
        };
        self.end_block(exit);
        Ok(())
    }

    /// From the IR block in hand.
    pub fn edge(&mut self, to: BlockId) -> Result<Edge> {
        let mut args = self.variable_arguments(to.index());
        for (phi, sources) in phis(&self.context.function.blocks[to]) {
            let operand = &phi.operation.operands[self.own_source(phi, sources)];
            match self.narrower_space(phi) {
                Some(space) => args.push(self.address_in(operand, space)?),
                None => args.extend(self.argument(operand)?),
            }
        }
        Ok(Edge {
            to: to.index(),
            args,
        })
    }

    /// The index of the IR block in hand among a phi's sources.
    fn own_source(&mut self, phi: &Instruction, sources: &[BlockId]) -> usize {
        let from = BlockId::new(self.state.source_block);
        let index = match phi.result.filter(|_| sources.len() > LONGEST_SEARCH) {
            Some(result) => {
                let known = self.state.phi_operands.entry(result);
                let indices = known.or_insert_with(|| sources.iter().copied().zip(0..).collect());
                indices.get(&from).copied()
            }
            None => sources.iter().position(|&source| source == from),
        };
        index.expect("the verifier checks phis")
    }

    fn branch(&self, test: ValueId, [yes, no]: [Edge; 2]) -> Exit {
        match self.builder.as_constant(test) {
            Some(0) => Exit::Jump(no),
            None if yes.to != no.to => Exit::Branch(test, [yes, no]),
            _ => Exit::Jump(yes),
        }
    }
}

/// Roughly how many instructions a value takes.
fn work(value: &Value) -> usize {
    let Value::Apply(application) = value else {
        return 0;
    };
    match application.op() {
        Some(Op::Trunc | Op::High | Op::Concat | Op::AnyExt | Op::Freeze) => 0,
        Some(Op::UDiv | Op::SDiv | Op::URem | Op::SRem | Op::FDiv | Op::FRem | Op::Sqrt) => 20,
        _ => 1,
    }
}
