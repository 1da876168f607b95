//! Which edges the wave takes, where lanes wait for it, and how each block finds its lanes.
//!
//! The wave never passes a block at which lanes may wait. The lanes on an edge that leads past one, or
//! on the longer edge of a divergent branch, are parked. When none are left the wave resumes at the
//! first block that has some.

use std::collections::BTreeSet;
use std::mem::take;

use super::graph::Graph;

/// How a block comes by its lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Entrance {
    /// No lane waits here.
    Plain,
    /// All the lanes of its anchor come here.
    Restore,
    /// The lanes of its anchor, less those that ran the block before.
    Complement,
    /// Each edge adds its lanes to a mask.
    Collect,
    /// The same, but the lanes that the wave brings along are already active.
    Join,
}

/// Where the wave goes when it has no lanes.
#[derive(Clone, Copy)]
enum Resume {
    At(usize),
    After(usize),
    Never,
}

#[derive(Clone, Copy)]
struct Parking {
    from: usize,
    at: usize,
}

#[derive(Clone)]
struct BlockPlan {
    is_divergent: bool,
    is_awaited: bool,
    /// It has the lanes that its anchor had.
    keeps_lanes: bool,
    is_complement: bool,
    /// For each edge, whether its lanes wait.
    parks: [bool; 2],
    before: Resume,
    after: Resume,
}

#[derive(Clone)]
struct LoopPlan {
    is_divergent: bool,
    /// The edges that leave it, until its latch is visited.
    exits: Vec<(usize, usize)>,
    after: Resume,
}

pub struct Plan<'a> {
    pub graph: &'a Graph,
    blocks: Vec<BlockPlan>,
    loops: Vec<LoopPlan>,
    awaited: BTreeSet<usize>,
    /// In the order of their sources. Those that have been collected go once they are on top.
    parkings: Vec<Parking>,
    entrances: Vec<Entrance>,
}

impl<'a> Plan<'a> {
    /// To be followed by a [`Self::visit`] of each block in turn.
    pub fn new(graph: &'a Graph) -> Self {
        let block = BlockPlan {
            is_divergent: false,
            is_awaited: false,
            keeps_lanes: false,
            is_complement: false,
            parks: [false; 2],
            before: Resume::Never,
            after: Resume::Never,
        };
        let own = LoopPlan {
            is_divergent: false,
            exits: Vec::new(),
            after: Resume::Never,
        };
        Self {
            graph,
            blocks: vec![block; graph.count()],
            loops: vec![own; graph.loops.len()],
            awaited: BTreeSet::new(),
            parkings: Vec::new(),
            entrances: Vec::new(),
        }
    }

    pub fn visit(&mut self, block: usize, is_divergent: bool) {
        let (graph, level) = (self.graph, self.graph.loop_of[block]);
        self.awaited.remove(&block);
        self.blocks[block].is_divergent = is_divergent;
        self.blocks[block].before = self.resume(level);
        self.compare_with_anchor(block);
        let targets = &graph.successors[block];
        for (index, &to) in targets.iter().enumerate().filter(|(_, to)| **to > block) {
            let is_longer = targets.iter().any(|&other| other < to);
            self.route((block, index), block, level, is_divergent && is_longer);
        }
        self.blocks[block].after = self.resume(level);
        if let Some(own) = graph.closed_by(block) {
            let (level, is_divergent) = (graph.loops[own].parent, self.loops[own].is_divergent);
            for edge in take(&mut self.loops[own].exits) {
                self.route(edge, block, level, is_divergent);
            }
            self.loops[own].after = self.resume(level);
            self.blocks[graph.loops[own].header].keeps_lanes = !is_divergent;
        }
        if block + 1 == graph.count() {
            self.choose_entrances();
        }
    }

    /// Follows an edge out of the blocks up to `from`, within the loop `level`.
    fn route(&mut self, edge: (usize, usize), from: usize, level: Option<usize>, must_park: bool) {
        let at = self.graph.successors[edge.0][edge.1];
        let parks = must_park || matches!(self.resume(level), Resume::At(first) if first < at);
        if parks {
            self.blocks[edge.0].parks[edge.1] = true;
            self.parkings.push(Parking { from, at });
        }
        match level.filter(|&own| !self.graph.loops[own].holds(at)) {
            Some(own) => {
                self.loops[own].is_divergent |= parks;
                self.loops[own].exits.push(edge);
            }
            None if parks => {
                self.blocks[at].is_awaited = true;
                self.awaited.insert(at);
            }
            None => {}
        }
    }

    fn resume(&self, level: Option<usize>) -> Resume {
        let is_inside = |at: &&usize| level.is_none_or(|own| self.graph.loops[own].holds(**at));
        match (self.awaited.first().filter(is_inside), level) {
            (Some(&at), _) => Resume::At(at),
            (None, Some(own)) => Resume::After(own),
            (None, None) => Resume::Never,
        }
    }

    /// The last block that parked lanes beyond this one.
    fn last_to_pass(&mut self, block: usize) -> Option<usize> {
        while self.parkings.pop_if(|last| last.at <= block).is_some() {}
        self.parkings.last().map(|last| last.from)
    }

    fn compare_with_anchor(&mut self, block: usize) {
        let (graph, anchor) = (self.graph, self.graph.anchors[block]);
        let last = self.last_to_pass(block);
        self.blocks[block].keeps_lanes = block > 0 && last.is_none_or(|from| from < anchor);
        let is_other_side = graph.predecessors[block] == [anchor]
            && self.blocks[anchor].is_divergent
            && last.is_some_and(|from| from > anchor && from + 1 == block)
            && graph.successors[block - 1].len() == 1
            && graph.closed_by(block - 1).is_none();
        if is_other_side && let Some(parking) = self.parkings.pop() {
            let earlier = self.last_to_pass(block);
            self.blocks[block].is_complement = earlier.is_none_or(|from| from < anchor);
            self.parkings.push(parking);
        }
    }

    fn choose_entrances(&mut self) {
        // Whether the wave may come with the block's own lanes active, and whether with others.
        let mut brings = vec![(false, false); self.blocks.len()];
        for (from, targets) in self.graph.successors.iter().enumerate() {
            for (index, &to) in targets.iter().enumerate() {
                let is_left_behind =
                    self.blocks[from].is_divergent && targets.iter().any(|&other| other < to);
                match self.parks(from, index) {
                    false => brings[to].0 = true,
                    true if is_left_behind => {}
                    true => self
                        .after(from)
                        .into_iter()
                        .for_each(|at| brings[at].1 = true),
                }
            }
            if let Some(at) = self.after(from).filter(|_| targets.is_empty()) {
                brings[at].1 = true;
            }
        }
        let entrance = |(block, brings): (&BlockPlan, (bool, bool))| match brings {
            _ if !block.is_awaited => Entrance::Plain,
            _ if block.keeps_lanes => Entrance::Restore,
            _ if block.is_complement => Entrance::Complement,
            (true, false) => Entrance::Join,
            _ => Entrance::Collect,
        };
        self.entrances = self.blocks.iter().zip(brings).map(entrance).collect();
    }

    /// Whether lanes may wait at the block. This is known once the blocks before it are visited.
    pub fn is_awaited(&self, block: usize) -> bool {
        self.blocks[block].is_awaited
    }

    /// Whether lanes may leave the loop in different rounds. This is known once its latch is visited.
    pub fn is_divergent_loop(&self, own: usize) -> bool {
        self.loops[own].is_divergent
    }

    /// Whether a value of one block may be overwritten while some lane waits to use it in the other.
    pub fn outlives_round(&self, defined: usize, used: usize) -> bool {
        let around = self.graph.loops_around(defined);
        let mut left = around.take_while(|&own| self.graph.loops[own].latch < used);
        left.any(|own| self.is_divergent_loop(own))
    }

    pub fn entrance(&self, block: usize) -> Entrance {
        self.entrances[block]
    }

    /// Whether the block has a mask that its edges add their lanes to.
    pub fn collects(&self, block: usize) -> bool {
        matches!(self.entrances[block], Entrance::Collect | Entrance::Join)
    }

    pub fn keeps_lanes(&self, block: usize) -> bool {
        self.blocks[block].keeps_lanes
    }

    pub fn is_divergent(&self, block: usize) -> bool {
        self.blocks[block].is_divergent
    }

    pub fn parks(&self, block: usize, edge: usize) -> bool {
        self.blocks[block].parks[edge]
    }

    /// Where a wave that comes to the block without lanes may go at once.
    pub fn skip(&self, block: usize) -> Option<usize> {
        self.resolve(self.blocks[block].before)
    }

    /// Where the wave goes once the block has parked all its lanes.
    pub fn after(&self, block: usize) -> Option<usize> {
        self.resolve(self.blocks[block].after)
    }

    fn resolve(&self, mut resume: Resume) -> Option<usize> {
        loop {
            resume = match resume {
                Resume::At(block) => return Some(block),
                Resume::After(own) => self.loops[own].after,
                Resume::Never => return None,
            }
        }
    }
}
