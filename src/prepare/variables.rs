//! The value of each cell of the [`Slots`], as translation walks down the dominator tree.

use super::bits::Piece;
use super::slots::Slots;
use super::survey::Survey;
use super::translate::Translator;
use super::{Value, ValueId};
use crate::facts::Facts;

const WORK_PER_INSTRUCTION: usize = 64;

#[derive(Default)]
pub struct Variables {
    /// For each block, the cells that it takes as parameters.
    params: Vec<Vec<usize>>,
    values: Vec<Option<ValueId>>,
    /// The values that have been replaced, to be put back on the way up the tree.
    replaced: Vec<(usize, Option<ValueId>)>,
    /// The blocks from the entry down to the present one, each with the length of `replaced` at its start.
    path: Vec<(usize, usize)>,
}

impl Variables {
    /// A cell that some block reads before writing it is a parameter wherever two writes may meet.
    /// None if that takes more than linear work.
    pub fn new(survey: &Survey, slots: &Slots) -> Option<Self> {
        let count = slots.cells.len();
        if count == 0 {
            return Some(Self::default());
        }
        let mut writers: Vec<Vec<usize>> = vec![Vec::new(); count];
        let mut crosses_blocks = vec![false; count];
        for touch in &slots.touches {
            for cell in slots.cells_of(touch.bytes.clone()) {
                match touch.writes {
                    _ if writers[cell].last() == Some(&touch.block) => {}
                    true => writers[cell].push(touch.block),
                    false => crosses_blocks[cell] = true,
                }
            }
        }
        let mut budget = WORK_PER_INSTRUCTION * survey.instructions().count();
        let frontiers = survey.dominators.frontiers(&survey.predecessors, budget)?;
        let mut params: Vec<Vec<usize>> = vec![Vec::new(); frontiers.len()];
        for (cell, mut pending) in writers.into_iter().enumerate() {
            while let Some(block) = pending.pop().filter(|_| crosses_blocks[cell]) {
                budget = budget.checked_sub(frontiers[block].len())?;
                for &join in &frontiers[block] {
                    if params[join].last() != Some(&cell) {
                        budget = budget.checked_sub(survey.predecessors[join].len())?;
                        params[join].push(cell);
                        pending.push(join);
                    }
                }
            }
        }
        Some(Self {
            params,
            values: vec![None; count],
            ..Self::default()
        })
    }

    fn set(&mut self, cell: usize, value: ValueId) {
        self.replaced.push((cell, self.values[cell].replace(value)));
    }

    fn params(&self, block: usize) -> Vec<usize> {
        self.params.get(block).cloned().unwrap_or_default()
    }
}

impl Translator<'_> {
    /// Goes back to the values at the end of the block's dominator, and adds the block's parameters.
    pub fn enter_variables(&mut self, block: usize) {
        let (variables, parent) = (
            &mut self.state.variables,
            self.state.survey.dominators.parent(block),
        );
        while let Some((_, length)) = variables.path.pop_if(|(last, _)| Some(*last) != parent) {
            for (cell, earlier) in variables.replaced.drain(length..).rev() {
                variables.values[cell] = earlier;
            }
        }
        variables.path.push((block, variables.replaced.len()));
        for cell in variables.params(block) {
            let width = 8 * self.state.slots.cells[cell].bytes as u32;
            let param = self.builder.input(Facts::unknown(width), false);
            self.builder.program.blocks[block].params.push(param);
            variables.set(cell, param);
        }
    }

    /// What an edge passes for the parameters that [`Self::enter_variables`] adds.
    pub fn variable_arguments(&mut self, to: usize) -> Vec<ValueId> {
        let cells = self.state.variables.params(to);
        cells.into_iter().map(|cell| self.value_of(cell)).collect()
    }

    fn value_of(&mut self, cell: usize) -> ValueId {
        let width = 8 * self.state.slots.cells[cell].bytes as u32;
        self.state.variables.values[cell]
            .unwrap_or_else(|| self.builder.push(Value::Undefined { width }))
    }

    pub fn read_cells(&mut self, position: u64, size: u64) -> Vec<Piece> {
        let cells = self.state.slots.cells_of(position..position + size);
        let piece = |index: usize| {
            let cell = self.state.slots.cells[index];
            Piece {
                value: self.value_of(index),
                bits: 8 * cell.bytes as u32,
                offset: 8 * (cell.position - position),
            }
        };
        cells.map(piece).collect()
    }

    pub fn write_cells(&mut self, position: u64, size: u64, pieces: &[Piece]) {
        for index in self.state.slots.cells_of(position..position + size) {
            let cell = self.state.slots.cells[index];
            let (start, bits) = (8 * (cell.position - position), 8 * cell.bytes as u32);
            let value = self.builder.gather(pieces, start, bits);
            self.state.variables.set(index, value);
        }
    }
}
