//! A function comes in, and the first fault in its blocks, phis or dominance goes out.

use cranelift_entity::{EntityRef, SecondaryMap};

use super::{Check, require};
use crate::error::{Fault, Result, Span};
use crate::ir::cfg::{Dominators, predecessors};
use crate::ir::{Block, BlockId, Function, LocalId, Opcode, Operand, Operation, Value};

/// A place in a function. The parameters are at step 0 of the entry, before its instructions.
#[derive(Clone, Copy)]
struct Place {
    block: usize,
    step: usize,
}

struct Flow<'a> {
    function: &'a Function,
    predecessors: Vec<Vec<usize>>,
    dominators: Dominators,
    definitions: SecondaryMap<LocalId, Option<Place>>,
}

pub fn verify(function: &Function, span: Span) -> Result<()> {
    let successors = function
        .blocks
        .values()
        .map(|block| successors(function, block, span))
        .collect::<Result<Vec<_>>>()?;
    let steps = || {
        function
            .blocks
            .values()
            .enumerate()
            .flat_map(|(block, body)| {
                (1..)
                    .zip(&body.instructions)
                    .map(move |(step, instruction)| (Place { block, step }, instruction))
            })
    };
    let mut definitions = SecondaryMap::with_capacity(function.locals.len());
    for param in &function.params {
        definitions[param.local] = Some(Place { block: 0, step: 0 });
    }
    for (place, instruction) in steps() {
        if instruction
            .result
            .is_some_and(|local| definitions[local].replace(place).is_some())
        {
            return Err(Fault::malformed(
                instruction.span,
                "this value is defined twice",
            ));
        }
    }
    let flow = Flow {
        function,
        predecessors: predecessors(&successors),
        dominators: Dominators::new(&successors, 0),
        definitions,
    };
    steps().try_for_each(|(place, instruction)| {
        flow.operation(&instruction.operation, place)
            .map_err(|cause| Fault::malformed(instruction.span, cause))
    })
}

/// Checks the order of a block's instructions, and gives where it goes.
fn successors(function: &Function, block: &Block, function_span: Span) -> Result<Vec<usize>> {
    let unfinished = |span| {
        Fault::malformed(
            span,
            format!("the block `%{}` does not end with a terminator", block.name),
        )
    };
    let last = block
        .instructions
        .last()
        .ok_or_else(|| unfinished(function_span))?;
    for pair in block.instructions.windows(2) {
        let (before, after) = (&pair[0].operation.opcode, &pair[1].operation.opcode);
        if before.successors().is_some() {
            return Err(Fault::malformed(
                pair[1].span,
                "this instruction follows its block's terminator",
            ));
        }
        if matches!(after, Opcode::Phi(_)) && !matches!(before, Opcode::Phi(_)) {
            return Err(Fault::malformed(
                pair[1].span,
                "a phi must come before its block's other instructions",
            ));
        }
    }
    let targets = last
        .operation
        .opcode
        .successors()
        .ok_or_else(|| unfinished(last.span))?;
    let index = |target: BlockId| match target.index() {
        0 => Err(Fault::malformed(
            last.span,
            "nothing may branch to the entry block",
        )),
        index if index < function.blocks.len() => Ok(index),
        _ => Err(Fault::malformed(
            last.span,
            "this branches to a block of another function",
        )),
    };
    targets.into_iter().map(index).collect()
}

impl Flow<'_> {
    fn operation(&self, operation: &Operation, place: Place) -> Check {
        match &operation.opcode {
            Opcode::Phi(sources) => self.phi(sources, &operation.operands, place.block),
            _ => operation
                .inputs()
                .try_for_each(|operand| self.available(operand, place)),
        }
    }

    fn phi(&self, sources: &[BlockId], operands: &[Operand], block: usize) -> Check {
        let name = |block| {
            self.function
                .blocks
                .get(BlockId::new(block))
                .map_or("", |block| &block.name)
        };
        let predecessors = &self.predecessors[block];
        let mut entries: Vec<_> = sources
            .iter()
            .map(|source| source.index())
            .zip(operands)
            .collect();
        entries.sort_by_key(|(source, _)| *source);
        for &(source, operand) in &entries {
            require!(
                predecessors.binary_search(&source).is_ok(),
                "the phi names `%{}`, which does not branch here",
                name(source)
            );
            self.available(
                operand,
                Place {
                    block: source,
                    step: usize::MAX,
                },
            )?;
        }
        for &source in predecessors {
            require!(
                entries
                    .binary_search_by_key(&source, |(source, _)| *source)
                    .is_ok(),
                "the phi has no value for `%{}`",
                name(source)
            );
        }
        require!(
            entries.iter().map(|(source, _)| source).eq(predecessors),
            "the phi needs one entry for each edge into its block"
        );
        for pair in entries.windows(2) {
            let agree =
                pair[0].0 != pair[1].0 || !surely_differ(&pair[0].1.value, &pair[1].1.value);
            require!(
                agree,
                "the phi has two different values for `%{}`",
                name(pair[0].0)
            );
        }
        Ok(())
    }

    fn available(&self, operand: &Operand, at: Place) -> Check {
        let Value::Local(local) = operand.value else {
            return Ok(());
        };
        let name = &self.function.locals[local].name;
        let definition =
            self.definitions[local].ok_or_else(|| format!("`%{name}` is not defined"))?;
        let dominates = if definition.block == at.block {
            definition.step < at.step
        } else {
            self.dominators.dominates(definition.block, at.block)
        };
        require!(
            dominates || !self.dominators.is_reachable(at.block),
            "the definition of `%{name}` does not dominate this use"
        );
        Ok(())
    }
}

/// A compound constant has many spellings, so only simple values are told apart.
fn surely_differ(left: &Value, right: &Value) -> bool {
    match (left, right) {
        (Value::Local(left), Value::Local(right)) => left != right,
        (Value::Global(left), Value::Global(right)) => left != right,
        (Value::Bits(left), Value::Bits(right)) => left != right,
        (Value::Local(_), _) | (_, Value::Local(_)) => true,
        _ => false,
    }
}
