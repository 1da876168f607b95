//! Turns branches into selects, where the blocks between a branch and its join have no effects.
//!
//! Pure values already float, so only the parameters of blocks need work.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use smallvec::smallvec;

use super::{Application, Edge, Exit, Program, Value, ValueId};
use crate::error::Span;
use crate::ir::Flags;
use crate::ir::cfg::Dominators;
use crate::meaning::{Op, Operator, Ty};
use crate::rules::Head;

const BLOCKS_PER_OPERATION: usize = 4;

/// A branch, the blocks that only it leads to, and the block where all their paths meet.
struct Region {
    /// In reverse postorder, so the branch's own block is first.
    blocks: Vec<usize>,
    join: usize,
    work: usize,
}

struct Flattener<'a> {
    program: &'a mut Program,
    /// Each block's place in reverse postorder.
    rank: Vec<usize>,
    edges_into: Vec<usize>,
    limit: usize,
}

/// `limit` bounds the work that one region may do needlessly.
pub fn flatten(program: &mut Program, limit: Option<usize>) {
    let successors = program.successors();
    let dominators = Dominators::new(&successors, 0);
    let (mut rank, mut edges_into) = (vec![0; successors.len()], vec![0; successors.len()]);
    for (place, &block) in dominators.reverse_postorder().iter().enumerate() {
        rank[block] = place;
        successors[block].iter().for_each(|&to| edges_into[to] += 1);
    }
    let mut flattener = Flattener {
        program,
        rank,
        edges_into,
        limit: limit.unwrap_or(usize::MAX),
    };
    for &head in dominators.reverse_postorder().iter().rev() {
        flattener.drop_dead_ends(head);
        if let Some(region) = flattener.region(head) {
            flattener.convert(&region);
        }
    }
}

impl Flattener<'_> {
    /// An edge to a block that only says `unreachable` is never taken.
    fn drop_dead_ends(&mut self, index: usize) {
        let blocks = &mut self.program.blocks;
        let is_dead_end = |edge: &Edge| {
            blocks[edge.to].effects.is_empty() && matches!(blocks[edge.to].exit, Exit::Unreachable)
        };
        let edges = blocks[index].exit.edges();
        if edges.iter().any(is_dead_end) {
            let live = edges.iter().find(|edge| !is_dead_end(edge)).cloned();
            blocks[index].exit = live.map_or(Exit::Unreachable, Exit::Jump);
        }
    }

    fn region(&self, head: usize) -> Option<Region> {
        let Exit::Branch(..) = self.program.blocks[head].exit else {
            return None;
        };
        let (mut blocks, mut work) = (vec![head], 0);
        // The blocks that the region leads to and its edges to each, by rank. Loop headers come last.
        let mut frontier: BTreeMap<(bool, usize), (usize, usize)> = BTreeMap::new();
        loop {
            for edge in self.program.blocks[blocks[blocks.len() - 1]].exit.edges() {
                let rank = self.rank[edge.to];
                frontier
                    .entry((rank <= self.rank[head], rank))
                    .or_insert((edge.to, 0))
                    .1 += 1;
            }
            let ((goes_back, _), (next, edges)) = frontier.pop_first()?;
            let block = &self.program.blocks[next];
            if frontier.is_empty() {
                return Some(Region {
                    blocks,
                    join: next,
                    work,
                });
            }
            work += block.work + block.params.len();
            // Blocks without work would otherwise be walked once for each branch above them.
            let least_work = blocks.len() / BLOCKS_PER_OPERATION;
            let is_inside = !goes_back && edges == self.edges_into[next];
            if !is_inside
                || !block.effects.is_empty()
                || matches!(block.exit, Exit::Return(_))
                || work.max(least_work) > self.limit
            {
                return None;
            }
            blocks.push(next);
        }
    }

    fn convert(&mut self, region: &Region) {
        for (index, &block) in region.blocks.iter().enumerate().skip(1) {
            let params = std::mem::take(&mut self.program.blocks[block].params);
            if !params.is_empty() {
                for (param, value) in params
                    .into_iter()
                    .zip(self.arguments(&region.blocks[..index], block))
                {
                    self.program.values[param] = Value::Same(value);
                }
            }
        }
        let args = self.arguments(&region.blocks, region.join);
        for &block in &region.blocks {
            for edge in std::mem::take(&mut self.program.blocks[block].exit).edges() {
                self.edges_into[edge.to] -= 1;
            }
        }
        self.edges_into[region.join] += 1;
        let head = &mut self.program.blocks[region.blocks[0]];
        head.work += region.work;
        head.exit = Exit::Jump(Edge {
            to: region.join,
            args,
        });
    }

    /// What `target` receives on the paths through `blocks` that reach it.
    fn arguments(&mut self, blocks: &[usize], target: usize) -> Vec<ValueId> {
        let mut passed: FxHashMap<usize, Vec<ValueId>> = FxHashMap::default();
        for &block in blocks.iter().rev() {
            let (exit, span) = (
                &self.program.blocks[block].exit,
                self.program.blocks[block].span,
            );
            let along = |edge: &Edge| {
                if edge.to == target {
                    Some(edge.args.clone())
                } else {
                    passed.get(&edge.to).cloned()
                }
            };
            let mut ways: Vec<Vec<ValueId>> = exit.edges().iter().filter_map(along).collect();
            let args = match (exit, ways.as_slice()) {
                (&Exit::Branch(test, _), [yes, no]) => Some(
                    yes.iter()
                        .zip(no)
                        .map(|(&yes, &no)| self.select(test, yes, no, span))
                        .collect(),
                ),
                _ => ways.pop(),
            };
            passed.extend(args.map(|args| (block, args)));
        }
        passed
            .remove(&blocks[0])
            .expect("the region's first block reaches all the others")
    }

    fn select(&mut self, test: ValueId, yes: ValueId, no: ValueId, span: Span) -> ValueId {
        if let Some(negation) = self.program.applying(Op::Not, test) {
            return self.select(negation.args[0], no, yes, span);
        }
        match (&self.program.values[yes], &self.program.values[no]) {
            _ if yes == no => yes,
            (Value::Undefined { .. }, _) => no,
            (_, Value::Undefined { .. }) => yes,
            _ => {
                let head = Head::Op(Operator::new(Op::Select, Ty::int(self.program.width(yes))));
                let select = Application {
                    head,
                    args: smallvec![test, yes, no],
                    flags: Flags::empty(),
                    span,
                };
                self.program.values.push(Value::Apply(select))
            }
        }
    }
}
