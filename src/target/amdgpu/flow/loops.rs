//! Gives every cycle one header, one block that leads into it and one latch, and orders the blocks.
//!
//! Afterwards each loop's blocks stand together, from right after the block that enters it to its latch.
//! What a block dominates within its loop follows it directly, and the return is last.

use std::mem::take;

use rustc_hash::FxHashSet;
use smallvec::smallvec;

use crate::error::{Fault, Result};
use crate::facts::Facts;
use crate::ir::Flags;
use crate::ir::cfg::{Dominators, Loops, predecessors};
use crate::meaning::{Op, Operator, Ty};
use crate::prepare::{Application, Block, Edge, Exit, Program, Value, ValueId, order_blocks};
use crate::rules::Head;

/// Where a cycle has several entries, each loop is searched for the loops in it. This bounds the blocks searched.
const MOST_SEARCHED: usize = 1 << 23;

/// A block, and the index of one of its edges.
type EdgeId = (usize, usize);

struct Loop {
    preheader: usize,
    parent: Option<usize>,
    depth: usize,
}

struct Arranger<'a> {
    program: &'a mut Program,
    loops: Vec<Loop>,
    /// The innermost loop of each block, as far as loops have been found.
    loop_of: Vec<Option<usize>>,
    /// The edges into each block. Those into a header are no longer needed, and are dropped.
    incoming: Vec<Vec<EdgeId>>,
}

pub fn arrange(program: &mut Program) -> Result<()> {
    let successors = program.successors();
    let dominators = Dominators::new(&successors, 0);
    let count = program.blocks.len();
    let mut incoming = vec![Vec::new(); count];
    for (from, block) in program.blocks.iter().enumerate() {
        for (index, edge) in block.exit.edges().iter().enumerate() {
            incoming[edge.to].push((from, index));
        }
    }
    let mut arranger = Arranger {
        program,
        loops: Vec::new(),
        loop_of: vec![None; count],
        incoming,
    };
    let outcome = match dominators.is_reducible(&successors) {
        true => {
            arranger.close_natural_loops(&successors, &dominators);
            Ok(())
        }
        false => arranger.search_for_loops(),
    };
    match outcome {
        Ok(()) => {
            let order = arranger.order();
            reorder(program, &order)
        }
        Err(_) => order_blocks(program),
    }
    outcome
}

impl Arranger<'_> {
    fn close_natural_loops(&mut self, successors: &[Vec<usize>], dominators: &Dominators) {
        let loops = Loops::new(successors, dominators);
        let (mut inner, mut pending) = (vec![Vec::new(); successors.len()], Vec::new());
        let blocks = dominators.reverse_postorder().iter().copied();
        for header in blocks
            .clone()
            .filter(|&own| loops.innermost(own) == Some(own))
        {
            loops
                .around(header)
                .map_or(&mut pending, |outer| &mut inner[outer])
                .push(header);
        }
        // In this order, the loops within a loop follow it directly.
        let (mut headers, mut numbers) = (Vec::new(), vec![0; successors.len()]);
        while let Some(header) = pending.pop() {
            numbers[header] = headers.len();
            headers.push(header);
            pending.append(&mut inner[header]);
        }
        let parent = |header: usize| loops.around(header).map(|outer| numbers[outer]);
        let mut ends: Vec<usize> = (1..=headers.len()).collect();
        for (own, &header) in headers.iter().enumerate().rev() {
            if let Some(outer) = parent(header) {
                ends[outer] = ends[outer].max(ends[own]);
            }
        }
        for block in blocks {
            self.loop_of[block] = loops.innermost(block).map(|header| numbers[header]);
        }
        for (&header, end) in headers.iter().zip(ends) {
            self.close_loop(header, parent(header), end);
        }
    }

    fn search_for_loops(&mut self) -> Result<()> {
        let mut regions = vec![(0..self.loop_of.len()).collect::<Vec<usize>>()];
        let mut searched = 0;
        while let Some(region) = regions.pop() {
            searched += region.len();
            if searched > MOST_SEARCHED {
                let message =
                    "loops nest too deep in this function, whose control flow is irreducible";
                return Err(Fault::limit(self.program.blocks[region[0]].span, message));
            }
            for cycle in self.cycles(&region) {
                regions.push(self.make_loop(cycle));
            }
        }
        Ok(())
    }

    fn edge(&mut self, (from, index): EdgeId) -> &mut Edge {
        &mut self.program.blocks[from].exit.edges_mut()[index]
    }

    /// The strongly connected parts of a region, but for the edges into its header.
    fn cycles(&self, region: &[usize]) -> Vec<Vec<usize>> {
        let mut unseen: FxHashSet<usize> = region.iter().copied().collect();
        unseen.retain(|&block| !self.incoming[block].is_empty());
        let mut unclaimed = unseen.clone();
        let (mut postorder, mut path) = (Vec::new(), Vec::new());
        let edges = |block: usize| self.program.blocks[block].exit.edges().iter();
        for &root in region {
            path.extend(unseen.take(&root).map(|root| (root, edges(root))));
            while let Some((block, rest)) = path.last_mut() {
                match rest.find_map(|edge| unseen.take(&edge.to)) {
                    Some(next) => path.push((next, edges(next))),
                    None => {
                        postorder.push(*block);
                        path.pop();
                    }
                }
            }
        }
        let mut cycles = Vec::new();
        for &root in postorder.iter().rev() {
            let mut part: Vec<usize> = unclaimed.take(&root).into_iter().collect();
            let mut next = 0;
            while let Some(&block) = part.get(next) {
                let sources = self.incoming[block].iter();
                part.extend(sources.filter_map(|(from, _)| unclaimed.take(from)));
                next += 1;
            }
            if part.len() > 1 || (part.len() == 1 && edges(root).any(|edge| edge.to == root)) {
                cycles.push(part);
            }
        }
        cycles
    }

    /// Gives back the blocks of the loop, with those that it gained.
    fn make_loop(&mut self, mut blocks: Vec<usize>) -> Vec<usize> {
        let (own, parent) = (Some(self.loops.len()), self.loop_of[blocks[0]]);
        blocks.iter().for_each(|&block| self.loop_of[block] = own);
        let first_new = self.program.blocks.len();
        let is_entry = |block: &usize| {
            let mut sources = self.incoming[*block].iter();
            sources.any(|&(from, _)| self.loop_of[from] != own)
        };
        let entries: Vec<usize> = blocks.iter().copied().filter(is_entry).collect();
        let header = match entries[..] {
            [header] => header,
            _ => self.dispatch(&entries),
        };
        self.close_loop(header, parent, self.loops.len() + 1);
        let gained = first_new..self.program.blocks.len();
        blocks.extend(gained.filter(|&block| self.loop_of[block] == own));
        blocks
    }

    /// Adds the next loop, with its preheader and its latch. The loops within it have the numbers up to `end`.
    fn close_loop(&mut self, header: usize, parent: Option<usize>, end: usize) {
        let own = self.loops.len();
        let holds =
            |block: usize| self.loop_of[block].is_some_and(|inner| (own..end).contains(&inner));
        let (back, entering): (Vec<EdgeId>, _) = take(&mut self.incoming[header])
            .into_iter()
            .partition(|&(from, _)| holds(from));
        let edges = |from: usize| self.program.blocks[from].exit.edges();
        let stays = |edge: &&Edge| holds(edge.to);
        let has_latch = back.len() == 1 && edges(back[0].0).iter().filter(stays).count() == 1;
        let preheader = match entering[..] {
            [(from, _)] if edges(from).len() == 1 => from,
            _ => self.funnel(entering, parent),
        };
        if !has_latch {
            self.funnel(back, Some(own));
        }
        self.loops.push(Loop {
            preheader,
            parent,
            depth: self.depth(parent) + 1,
        });
    }

    fn depth(&self, own: Option<usize>) -> usize {
        own.map_or(0, |own| self.loops[own].depth)
    }

    fn add_block(&mut self, params: Vec<ValueId>, exit: Exit, own: Option<usize>) -> usize {
        let span = self.program.blocks[0].span;
        self.program.blocks.push(Block {
            params,
            exit,
            span,
            ..Block::default()
        });
        self.loop_of.push(own);
        self.incoming.push(Vec::new());
        self.program.blocks.len() - 1
    }

    fn add_param(&mut self, width: u32) -> ValueId {
        self.program.values.push(Value::Input {
            facts: Box::new(Facts::unknown(width)),
            uniform: false,
        })
    }

    /// Sends edges that share a target through one new block. What they agree on needs no parameter.
    fn funnel(&mut self, edges: Vec<EdgeId>, own: Option<usize>) -> usize {
        let mut onward = self.edge(edges[0]).clone();
        let (block, mut params) = (self.program.blocks.len(), Vec::new());
        let passed: Vec<Vec<ValueId>> = edges
            .iter()
            .map(|&edge| take(&mut self.edge(edge).args))
            .collect();
        for (index, arg) in onward.args.iter_mut().enumerate() {
            if passed.iter().all(|args| args[index] == *arg) {
                continue;
            }
            *arg = self.add_param(self.program.width(*arg));
            params.push(*arg);
            for (&edge, args) in edges.iter().zip(&passed) {
                self.edge(edge).args.push(args[index]);
            }
        }
        edges.iter().for_each(|&edge| self.edge(edge).to = block);
        self.add_block(params, Exit::Jump(onward), own);
        self.incoming[block] = edges;
        block
    }

    /// Makes one header for a cycle with several entries. Its first parameter says which one is meant.
    fn dispatch(&mut self, entries: &[usize]) -> usize {
        let own = self.loop_of[entries[0]];
        let params_of = |entry: &usize| &self.program.blocks[*entry].params;
        let passed = entries.iter().flat_map(params_of);
        let widths = passed.map(|&param| self.program.width(param));
        let widths: Vec<u32> = [32].into_iter().chain(widths).collect();
        let params: Vec<ValueId> = widths.iter().map(|&width| self.add_param(width)).collect();
        let undefined = |&width: &u32| self.program.values.push(Value::Undefined { width });
        let undefined: Vec<ValueId> = widths.iter().map(undefined).collect();
        let header = self.add_block(params.clone(), Exit::Unreachable, own);

        let (mut asking, mut first) = (header, 1);
        let mut rerouted = FxHashSet::default();
        for (number, &entry) in entries.iter().enumerate() {
            let places = first..first + self.program.blocks[entry].params.len();
            let number = self.program.values.push(Value::Const {
                width: 32,
                bits: number as u64,
            });
            for mut edge in take(&mut self.incoming[entry]) {
                // The two edges of a branch must lead to different blocks.
                if !rerouted.insert(edge.0) {
                    edge = (self.funnel(vec![edge], self.loop_of[edge.0]), 0);
                }
                let mut args = undefined.clone();
                args[0] = number;
                args[places.clone()].copy_from_slice(&self.edge(edge).args);
                *self.edge(edge) = Edge { to: header, args };
                self.incoming[header].push(edge);
            }
            let onward = Edge {
                to: entry,
                args: params[places.clone()].to_vec(),
            };
            self.incoming[entry].push((asking, 0));
            first = places.end;
            if entries.last() == Some(&entry) {
                self.program.blocks[asking].exit = Exit::Jump(onward);
            } else {
                asking = self.ask(asking, [params[0], number], onward);
            }
        }
        header
    }

    /// Ends the block with a branch that takes `onward` if the two are equal. Gives the other way.
    fn ask(&mut self, block: usize, [a, b]: [ValueId; 2], onward: Edge) -> usize {
        let to = self.add_block(Vec::new(), Exit::Unreachable, self.loop_of[block]);
        self.incoming[to].push((block, 1));
        let test = self.program.values.push(Value::Apply(Application {
            head: Head::Op(Operator::new(Op::Eq, Ty::int(32))),
            args: smallvec![a, b],
            flags: Flags::empty(),
            span: self.program.blocks[block].span,
        }));
        let args = Vec::new();
        self.program.blocks[block].exit = Exit::Branch(test, [onward, Edge { to, args }]);
        to
    }

    /// The nearest dominator that is in no loop which the block is not in.
    fn anchor(&self, block: usize, mut above: usize) -> usize {
        let mut own = self.loop_of[block];
        while let Some(theirs) = self.loop_of[above].filter(|&theirs| Some(theirs) != own) {
            match own.filter(|_| self.depth(own) > self.loops[theirs].depth) {
                Some(inner) => own = self.loops[inner].parent,
                None => above = self.loops[theirs].preheader,
            }
        }
        above
    }

    /// The preorder of the tree of anchors.
    fn order(&self) -> Vec<usize> {
        let successors = self.program.successors();
        let sources = predecessors(&successors);
        let dominators = Dominators::new(&successors, 0);
        let mut children = vec![Vec::new(); successors.len()];
        for &block in dominators.reverse_postorder() {
            if let Some(above) = dominators.parent(block) {
                let anchor = self.anchor(block, above);
                // Lanes that end here are then no gap in the masks of the other side.
                let is_dead_end = successors[block].is_empty() && sources[block] == [anchor];
                let place = if is_dead_end {
                    0
                } else {
                    children[anchor].len()
                };
                children[anchor].insert(place, block);
            }
        }
        let (mut order, mut pending) = (Vec::new(), vec![0]);
        while let Some(block) = pending.pop() {
            order.push(block);
            pending.extend(children[block].iter().rev());
        }
        order.sort_by_key(|&block| matches!(self.program.blocks[block].exit, Exit::Return(_)));
        order
    }
}

fn reorder(program: &mut Program, order: &[usize]) {
    let mut places = vec![0; program.blocks.len()];
    for (place, &block) in order.iter().enumerate() {
        places[block] = place;
    }
    let blocks = order.iter().map(|&old| take(&mut program.blocks[old]));
    program.blocks = blocks.collect();
    for block in &mut program.blocks {
        for edge in block.exit.edges_mut() {
            edge.to = places[edge.to];
        }
    }
}
