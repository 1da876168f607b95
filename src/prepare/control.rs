//! Blocks: phis become parameters, a switch becomes a chain of branches, and all returns become one.

use cranelift_entity::EntityRef;

use super::bits::container;
use super::translate::{Scalars, Translator};
use super::{Block, Edge, Exit, Value, ValueId};
use crate::error::Result;
use crate::facts::Facts;
use crate::ir::cfg::Dominators;
use crate::ir::{self, BlockId, Instruction, Opcode, Type};
use crate::meaning::Op;

fn phis(block: &ir::Block) -> impl Iterator<Item = (&Instruction, &[BlockId])> {
    block
        .instructions
        .iter()
        .map_while(|instruction| match &instruction.operation.opcode {
            Opcode::Phi(sources) => Some((instruction, sources.as_slice())),
            _ => None,
        })
}

fn terminator(block: &ir::Block) -> &Instruction {
    block
        .instructions
        .last()
        .expect("the verifier asks for a terminator")
}

impl Translator<'_> {
    pub fn blocks(&mut self) -> Result<()> {
        let blocks = &self.context.function.blocks;
        let targets = |block: &ir::Block| {
            terminator(block)
                .operation
                .opcode
                .successors()
                .unwrap_or_default()
        };
        let successors: Vec<Vec<usize>> = blocks
            .values()
            .map(|block| targets(block).iter().map(|to| to.index()).collect())
            .collect();
        self.builder.program.blocks = vec![Block::default(); blocks.len()];
        let returns = blocks
            .values()
            .filter(|block| matches!(terminator(block).operation.opcode, Opcode::Ret));
        let shared_return = if returns.count() > 1 {
            Some(self.return_block()?)
        } else {
            None
        };
        for &index in Dominators::new(&successors, 0).reverse_postorder() {
            self.block = index;
            self.body(BlockId::new(index), shared_return)?;
        }
        Ok(())
    }

    fn new_block(&mut self) -> usize {
        self.builder.program.blocks.push(Block::default());
        self.builder.program.blocks.len() - 1
    }

    fn end_block(&mut self, exit: Exit) {
        let block = &mut self.builder.program.blocks[self.block];
        (block.exit, block.span) = (exit, self.builder.span);
    }

    /// Gives the current block the parameters for one value.
    fn parameter(&mut self, ty: &Type) -> Result<Scalars> {
        let leaves = self.leaves(ty)?;
        let groups = self.groups_of(&leaves);
        let params: Vec<ValueId> = groups
            .iter()
            .map(|group| {
                self.builder
                    .input(Facts::unknown(container(group.bits())), false)
            })
            .collect();
        self.builder.program.blocks[self.block]
            .params
            .extend(&params);
        Ok(self.unpack(&leaves, &params))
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

    fn body(&mut self, id: BlockId, shared_return: Option<usize>) -> Result<()> {
        let block = &self.context.function.blocks[id];
        let first_value = self.builder.program.values.len();
        for instruction in &block.instructions[..block.instructions.len() - 1] {
            self.builder.span = instruction.span;
            match (&instruction.operation.opcode, instruction.result) {
                (Opcode::Phi(_), Some(result)) => {
                    self.locals[result] = self.parameter(&instruction.operation.ty)?
                }
                _ => self.instruction(instruction)?,
            }
        }
        let program = &mut self.builder.program;
        program.blocks[self.block].work = program.values.values().as_slice()[first_value..]
            .iter()
            .map(work)
            .sum();

        let Instruction {
            operation, span, ..
        } = terminator(block);
        self.builder.span = *span;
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
            (Opcode::Br(to), _) => Exit::Jump(self.edge(id, *to)?),
            (Opcode::CondBr { yes, no }, _) => {
                let test = self.operand(&operation.operands[0])?[0];
                let edges = [self.edge(id, *yes)?, self.edge(id, *no)?];
                self.branch(test, edges)
            }
            (Opcode::Switch { default, cases }, _) => {
                self.switch(id, &operation.operands, cases, *default)?
            }
            (Opcode::Other { name, .. }, _) => return Err(self.unsupported(format!("`{name}`"))),
            _ => Exit::Unreachable,
        };
        self.end_block(exit);
        Ok(())
    }

    fn edge(&mut self, from: BlockId, to: BlockId) -> Result<Edge> {
        let mut args = Vec::new();
        for (phi, sources) in phis(&self.context.function.blocks[to]) {
            let index = sources
                .iter()
                .position(|&source| source == from)
                .expect("the verifier checks phis");
            args.extend(self.argument(&phi.operation.operands[index])?);
        }
        Ok(Edge {
            to: to.index(),
            args,
        })
    }

    fn branch(&self, test: ValueId, [yes, no]: [Edge; 2]) -> Exit {
        match self.builder.as_constant(test) {
            Some(0) => Exit::Jump(no),
            None if yes.to != no.to => Exit::Branch(test, [yes, no]),
            _ => Exit::Jump(yes),
        }
    }

    fn switch(
        &mut self,
        from: BlockId,
        operands: &[ir::Operand],
        cases: &[BlockId],
        default: BlockId,
    ) -> Result<Exit> {
        let values = self.operands(operands)?.concat();
        for (&case, &to) in values[1..].iter().zip(cases) {
            let (test, next) = (
                self.builder.integer(Op::Eq, &[values[0], case]),
                self.new_block(),
            );
            let edges = [
                self.edge(from, to)?,
                Edge {
                    to: next,
                    args: Vec::new(),
                },
            ];
            self.end_block(Exit::Branch(test, edges));
            self.builder.program.blocks[self.block].work += 1;
            self.block = next;
        }
        Ok(Exit::Jump(self.edge(from, default)?))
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
