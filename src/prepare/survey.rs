//! An IR function comes in, and its control flow and the definition of each value go out.

use cranelift_entity::{EntityRef, SecondaryMap};

use crate::ir::cfg::{Dominators, Loops, predecessors};
use crate::ir::{self, BlockId, Function, Instruction, LocalId, Operand, Operation};

pub struct Survey<'a> {
    function: &'a Function,
    pub predecessors: Vec<Vec<usize>>,
    pub dominators: Dominators,
    pub loops: Loops,
    /// Every cycle is a natural loop.
    is_reducible: bool,
    definitions: SecondaryMap<LocalId, Option<(&'a Operation, usize)>>,
}

impl<'a> Survey<'a> {
    pub fn new(function: &'a Function) -> Self {
        let targets = |block: &ir::Block| {
            let targets = block.terminator().operation.opcode.successors();
            targets.iter().flatten().map(|to| to.index()).collect()
        };
        let successors: Vec<Vec<usize>> = function.blocks.values().map(targets).collect();
        let dominators = Dominators::new(&successors, 0);
        let mut survey = Self {
            function,
            predecessors: predecessors(&successors),
            loops: Loops::new(&successors, &dominators),
            is_reducible: dominators.is_reducible(&successors),
            dominators,
            definitions: SecondaryMap::with_capacity(function.locals.len()),
        };
        for (id, block) in &function.blocks {
            for instruction in &block.instructions {
                if let Some(result) = instruction.result {
                    survey.definitions[result] = Some((&instruction.operation, id.index()));
                }
            }
        }
        survey
    }

    /// The instructions that can run, each with its block. Only a phi comes before an operand's definition.
    pub fn instructions(&self) -> impl Iterator<Item = (usize, &'a Instruction)> {
        let blocks = &self.function.blocks;
        let order = self.dominators.reverse_postorder().iter();
        order.flat_map(move |&block| {
            let instructions = blocks[BlockId::new(block)].instructions.iter();
            instructions.map(move |instruction| (block, instruction))
        })
    }

    pub fn definition(&self, operand: &Operand) -> Option<&'a Operation> {
        Some(self.definitions[operand.local()?]?.0)
    }

    /// The block that defines the operand. Constants and parameters have none.
    pub fn block_of(&self, operand: &Operand) -> Option<usize> {
        Some(self.definitions[operand.local()?]?.1)
    }

    pub fn runs_at_most_once(&self, block: usize) -> bool {
        block == 0 || self.is_reducible && self.loops.innermost(block).is_none()
    }
}
