//! The loops that provably end.

use cranelift_entity::SecondaryMap;

use super::update::constant;
use crate::ir::Flags;
use crate::ir::cfg::{Dominators, Loops, predecessors};
use crate::meaning::{Op, sign_extend};
use crate::prepare::{Exit, Program, ValueId};

pub struct Loop {
    /// In reverse postorder, so the header is first.
    pub blocks: Vec<usize>,
}

/// A function's control flow, whose blocks are in reverse postorder.
pub struct Flow {
    pub dominators: Dominators,
    pub sources: Vec<Vec<usize>>,
    pub loops: Loops,
    /// The last block that defines one of the value's inputs.
    pub ready: SecondaryMap<ValueId, usize>,
}

impl Loop {
    pub fn holds(&self, block: usize) -> bool {
        self.blocks.binary_search(&block).is_ok()
    }
}

impl Flow {
    pub fn new(program: &Program) -> Self {
        let successors = program.successors();
        let dominators = Dominators::new(&successors, 0);
        let mut ready = SecondaryMap::new();
        for (index, block) in program.blocks.iter().enumerate() {
            let results = block.effects.iter().flat_map(|effect| &effect.results);
            block
                .params
                .iter()
                .chain(results)
                .for_each(|&input| ready[input] = index);
        }
        for value in program.values_in_order() {
            let operands = program
                .operands(value)
                .iter()
                .map(|&operand| ready[operand]);
            ready[value] = operands.max().unwrap_or(ready[value]);
        }
        Self {
            sources: predecessors(&successors),
            loops: Loops::new(&successors, &dominators),
            dominators,
            ready,
        }
    }

    fn latches(&self, header: usize) -> impl Iterator<Item = usize> {
        let sources = self.sources[header].iter().copied();
        sources.filter(move |&from| self.dominators.dominates(header, from))
    }

    pub fn loop_at(&self, header: usize) -> Loop {
        let mut blocks = std::collections::BTreeSet::from([header]);
        let mut pending: Vec<usize> = self.latches(header).collect();
        while let Some(block) = pending.pop() {
            if blocks.insert(block) {
                pending.extend(&self.sources[block]);
            }
        }
        Loop {
            blocks: blocks.into_iter().collect(),
        }
    }

    /// Whether every cycle in the loop is a loop that counts to a bound.
    pub fn ends(&self, program: &Program, own: &Loop) -> bool {
        own.blocks.iter().all(|&block| {
            let mut back = self.sources[block]
                .iter()
                .filter(|&&from| from >= block)
                .peekable();
            back.peek().is_none()
                || back.all(|&from| self.dominators.dominates(block, from))
                    && self.counts(program, &self.loop_at(block))
        })
    }

    /// Whether each round passes a test of a counter that must fail in the end.
    fn counts(&self, program: &Program, own: &Loop) -> bool {
        let header = own.blocks[0];
        own.blocks.iter().any(|&block| {
            let Exit::Branch(test, [yes, no]) = &program.blocks[block].exit else {
                return false;
            };
            own.holds(yes.to) != own.holds(no.to)
                && self
                    .latches(header)
                    .all(|latch| self.dominators.dominates(block, latch))
                && self.must_fail(program, header, *test, own.holds(yes.to))
        })
    }

    /// Whether `test` cannot be `outcome` in every round.
    fn must_fail(&self, program: &Program, header: usize, test: ValueId, outcome: bool) -> bool {
        if let Some(negation) = program.applying(Op::Not, test) {
            return self.must_fail(program, header, negation.args[0], !outcome);
        }
        let compares = [Op::Eq, Op::Slt, Op::Ult].into_iter();
        let Some((op, compare)) = compares
            .filter_map(|op| Some((op, program.applying(op, test)?)))
            .next()
        else {
            return false;
        };
        (0..2).any(|side| {
            let counter = self.counter(program, header, compare.args[side]);
            let Some((step, flags)) =
                counter.filter(|_| self.ready[compare.args[1 - side]] < header)
            else {
                return false;
            };
            // An odd step reaches every number, the bound too. A counter that may not wrap cannot go on for ever.
            let fails_at_bound = outcome != (op == Op::Eq);
            step % 2 != 0 && fails_at_bound
                || step != 0 && flags.intersects(Flags::NSW | Flags::NUW)
        })
    }

    /// The step and its flags, if the value is a parameter that each round adds one constant to, or that sum.
    fn counter(&self, program: &Program, header: usize, value: ValueId) -> Option<(i64, Flags)> {
        let stepped = |value: ValueId| {
            let sum = program.applying(Op::Add, value)?;
            (0..2).find_map(|side| {
                Some((
                    program.resolve(sum.args[side]),
                    constant(program, sum.args[1 - side])?,
                    sum.flags,
                ))
            })
        };
        let param = stepped(value).map_or(program.resolve(value), |(param, ..)| param);
        let position = program.blocks[header]
            .params
            .iter()
            .position(|&own| own == param)?;
        let edges = self
            .latches(header)
            .flat_map(|latch| program.blocks[latch].exit.edges());
        let mut steps = edges
            .filter(|edge| edge.to == header)
            .map(|edge| stepped(edge.args[position]));
        let first = steps.next()??;
        let is_regular = first.0 == param && steps.all(|step| step == Some(first));
        is_regular.then(|| (sign_extend(first.1, program.width(param)), first.2))
    }
}
