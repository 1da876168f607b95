//! The edges that a lane follows, once the blocks are in order, and the loops that they form.

use crate::ir::cfg::{Dominators, predecessors};

/// The blocks from the header to the latch. The one before the header is the only way in.
#[derive(Clone, Copy)]
pub struct Loop {
    pub header: usize,
    pub latch: usize,
    pub parent: Option<usize>,
}

impl Loop {
    pub fn holds(self, block: usize) -> bool {
        (self.header..=self.latch).contains(&block)
    }
}

pub struct Graph {
    pub successors: Vec<Vec<usize>>,
    pub predecessors: Vec<Vec<usize>>,
    pub loops: Vec<Loop>,
    /// The innermost loop of each block.
    pub loop_of: Vec<Option<usize>>,
    /// For each block, the nearest dominator in no other loops than its own. For the return, the entry.
    pub anchors: Vec<usize>,
}

impl Graph {
    pub fn new(successors: Vec<Vec<usize>>, last_returns: bool) -> Self {
        let predecessors = predecessors(&successors);
        let dominators = Dominators::new(&successors, 0);
        let (mut loops, mut loop_of) = (Vec::<Loop>::new(), Vec::<Option<usize>>::new());
        let (mut anchors, mut open) = (Vec::new(), None);
        for (block, sources) in predecessors.iter().enumerate() {
            if let Some(&latch) = sources.last().filter(|&&latch| latch >= block) {
                loops.push(Loop {
                    header: block,
                    latch,
                    parent: open,
                });
                open = Some(loops.len() - 1);
            }
            loop_of.push(open);
            let mut anchor = dominators.parent(block).unwrap_or(0);
            while let Some(own) = loop_of[anchor].filter(|&own| !loops[own].holds(block)) {
                anchor = loops[own].header - 1;
            }
            anchors.push(anchor);
            if let Some(own) = open.filter(|&own| loops[own].latch == block) {
                open = loops[own].parent;
            }
        }
        if let Some(anchor) = anchors.last_mut().filter(|_| last_returns) {
            *anchor = 0;
        }
        Self {
            successors,
            predecessors,
            loops,
            loop_of,
            anchors,
        }
    }

    pub fn count(&self) -> usize {
        self.successors.len()
    }

    pub fn headed_by(&self, block: usize) -> Option<usize> {
        let own = self.loop_of.get(block).copied().flatten();
        own.filter(|&own| self.loops[own].header == block)
    }

    pub fn closed_by(&self, block: usize) -> Option<usize> {
        self.loop_of[block].filter(|&own| self.loops[own].latch == block)
    }

    /// The loops around a block, from the inside out.
    pub fn loops_around(&self, block: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(self.loop_of[block], |&own| self.loops[own].parent)
    }
}
