//! Rebuilds a function's blocks, so that a pass may put branches around single effects.

use crate::prepare::{Block, Edge, Effect, Exit, ValueId};

/// The blocks so far. The last is open.
#[derive(Default)]
pub struct Blocks(Vec<Block>);

pub fn edge(to: usize, args: Vec<ValueId>) -> Edge {
    Edge { to, args }
}

impl Blocks {
    /// `fill` gets the effects and the exit of each of the `given` blocks. It adds the former, and may change the latter.
    pub fn rebuild(
        given: Vec<Block>,
        mut fill: impl FnMut(&mut Self, Vec<Effect>, &mut Exit),
    ) -> Vec<Block> {
        let (mut blocks, mut firsts, mut lasts) = (Self::default(), Vec::new(), Vec::new());
        for mut block in given {
            let (effects, mut exit) = (
                std::mem::take(&mut block.effects),
                std::mem::take(&mut block.exit),
            );
            firsts.push(blocks.next());
            blocks.0.push(block);
            fill(&mut blocks, effects, &mut exit);
            blocks.open().exit = exit;
            lasts.push(blocks.next() - 1);
        }
        for last in lasts {
            blocks.0[last]
                .exit
                .edges_mut()
                .iter_mut()
                .for_each(|edge| edge.to = firsts[edge.to]);
        }
        blocks.0
    }

    pub fn open(&mut self) -> &mut Block {
        self.0.last_mut().expect("a block is open")
    }

    /// The index of the block that [`Self::close`] opens.
    pub fn next(&self) -> usize {
        self.0.len()
    }

    pub fn add(&mut self, effect: Effect) {
        self.open().effects.push(effect);
    }

    /// Ends the open block, and opens one with these parameters.
    pub fn close(&mut self, exit: Exit, params: Vec<ValueId>) {
        let block = self.open();
        block.exit = exit;
        let span = block.span;
        self.0.push(Block {
            params,
            span,
            ..Block::default()
        });
    }
}
