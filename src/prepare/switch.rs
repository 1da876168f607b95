//! A switch becomes a balanced tree of branches over ranges of its cases.

use rustc_hash::FxHashMap;

use super::translate::Translator;
use super::{Edge, Exit, ValueId};
use crate::error::Result;
use crate::ir::{BlockId, Operand};
use crate::meaning::{Op, mask};

/// This many ranges are tested one after another.
const LONGEST_CHAIN: usize = 3;
/// From this many ranges with one target on, a test of one bit in a word is shorter.
const FEWEST_FOR_BITS: usize = 3;

/// Both ends are included.
#[derive(Clone, Copy)]
struct Cases {
    low: u64,
    high: u64,
    to: BlockId,
}

/// A block that is reached with a value between these bounds, and the cases that it must tell apart.
struct Node<'a> {
    block: usize,
    bounds: (u64, u64),
    cases: &'a [Cases],
}

impl Translator<'_> {
    /// Ends the current block, and those that it adds.
    pub fn switch(
        &mut self,
        operands: &[Operand],
        targets: &[BlockId],
        default: BlockId,
    ) -> Result<()> {
        let mut edges: FxHashMap<BlockId, Edge> = FxHashMap::default();
        for &to in targets.iter().chain([&default]) {
            if let std::collections::hash_map::Entry::Vacant(slot) = edges.entry(to) {
                slot.insert(self.edge(to)?);
            }
        }
        let value = self.operand(&operands[0])?;
        let cases = operands[1..].iter().zip(targets.iter().copied());
        let cases = cases.filter(|&(_, to)| to != default);
        let &[value] = value.as_slice() else {
            for (case, to) in cases {
                let case = self.operand(case)?;
                let test = self.equal(&value, &case);
                self.leave_if(test, &edges[&to]);
            }
            self.end_block(Exit::Jump(edges[&default].clone()));
            return Ok(());
        };
        let ranges = ranges(
            cases
                .filter_map(|(case, to)| Some((case.literal()?, to)))
                .collect(),
        );
        let mut pending = vec![Node {
            block: self.block,
            bounds: (0, mask(self.context.layout.scalar_bits(&operands[0].ty))),
            cases: &ranges,
        }];
        while let Some(node) = pending.pop() {
            self.block = node.block;
            let last = match node.cases {
                cases if suits_bits(cases) => {
                    let test = self.is_among(value, cases);
                    self.leave_if(test, &edges[&cases[0].to]);
                    default
                }
                cases if cases.len() <= LONGEST_CHAIN => {
                    self.chain(value, &node, &edges).unwrap_or(default)
                }
                _ => {
                    pending.extend(self.halve(value, &node));
                    continue;
                }
            };
            self.end_block(Exit::Jump(edges[&last].clone()));
        }
        Ok(())
    }

    /// Goes on in a new block unless the test holds.
    fn leave_if(&mut self, test: ValueId, edge: &Edge) {
        let next = self.new_block();
        self.builder.program.blocks[self.block].work += 1;
        self.end_block(Exit::Branch(test, [edge.clone(), Edge::to(next)]));
        self.block = next;
    }

    /// Gives the target of a range that needs no test, since no other value is left.
    fn chain(
        &mut self,
        value: ValueId,
        node: &Node,
        edges: &FxHashMap<BlockId, Edge>,
    ) -> Option<BlockId> {
        let (mut least, most) = node.bounds;
        for &Cases { low, high, to } in node.cases {
            let test = match (low == least, high == most) {
                (true, true) => return Some(to),
                _ if low == high => self.builder.with_constant(Op::Eq, value, low),
                (true, _) => self.builder.with_constant(Op::Ult, value, high + 1),
                _ => {
                    let distance = self
                        .builder
                        .with_constant(Op::Add, value, low.wrapping_neg());
                    self.builder
                        .with_constant(Op::Ult, distance, high - low + 1)
                }
            };
            self.leave_if(test, &edges[&to]);
            if low == least {
                least = high + 1;
            }
        }
        None
    }

    fn halve<'a>(&mut self, value: ValueId, node: &Node<'a>) -> [Node<'a>; 2] {
        let (below, above) = node.cases.split_at(node.cases.len() / 2);
        let pivot = above[0].low;
        let halves = [
            (below, (node.bounds.0, pivot - 1)),
            (above, (pivot, node.bounds.1)),
        ];
        let halves = halves.map(|(cases, bounds)| Node {
            block: self.new_block(),
            bounds,
            cases,
        });
        let test = self.builder.with_constant(Op::Ult, value, pivot);
        self.builder.program.blocks[self.block].work += 1;
        self.end_block(Exit::Branch(
            test,
            [0, 1].map(|side| Edge::to(halves[side].block)),
        ));
        halves
    }

    fn is_among(&mut self, value: ValueId, cases: &[Cases]) -> ValueId {
        let first = if cases[cases.len() - 1].high < 32 {
            0
        } else {
            cases[0].low
        };
        let members = cases.iter().flat_map(|own| own.low..=own.high);
        let set = members.fold(0, |set, case| set | 1 << (case - first));
        let distance = self
            .builder
            .with_constant(Op::Add, value, first.wrapping_neg());
        let is_near = self.builder.with_constant(Op::Ult, distance, 32);
        let count = self.builder.resize(distance, 32, Op::ZExt);
        let set = self.builder.constant(32, set);
        let lowered = self.builder.integer(Op::LShr, &[set, count]);
        let bit = self.builder.with_constant(Op::And, lowered, 1);
        let is_clear = self.builder.with_constant(Op::Eq, bit, 0);
        let is_set = self.builder.integer(Op::Not, &[is_clear]);
        self.builder.program.blocks[self.block].work += 4;
        self.builder.integer(Op::And, &[is_near, is_set])
    }
}

fn suits_bits(cases: &[Cases]) -> bool {
    cases.len() >= FEWEST_FOR_BITS
        && cases[cases.len() - 1].high - cases[0].low < 32
        && cases.iter().all(|own| own.to == cases[0].to)
}

fn ranges(mut cases: Vec<(u64, BlockId)>) -> Vec<Cases> {
    cases.sort_unstable();
    let mut ranges: Vec<Cases> = Vec::new();
    for (case, to) in cases {
        match ranges.last_mut() {
            Some(last) if last.to == to && last.high + 1 == case => last.high = case,
            _ => ranges.push(Cases {
                low: case,
                high: case,
                to,
            }),
        }
    }
    ranges
}
