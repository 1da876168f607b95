//! Reshapes loops for the hardware.
//!
//! In an innermost loop, the accesses that move at a fixed stride get a pointer to move with. A loop
//! whose length is known on entry gets a count, and goes round again while that is above 1.

mod affine;
mod count;

use std::ops::Range;

use affine::{Analysis, Sum};
use cranelift_entity::SecondaryMap;

use crate::error::Span;
use crate::facts::Facts;
use crate::ir::Flags;
use crate::ir::cfg::{Dominators, Loops, predecessors};
use crate::meaning::{Op, Operator, Shape, Ty};
use crate::prepare::{
    Action, Application, Block, Edge, Exit, Program, Value, ValueId, drop_dead_inputs, order_blocks,
};
use crate::rules::Head;

/// Each takes a register throughout the loop.
const MOST_POINTERS: usize = 8;
/// The operand of a load or a store that is its address.
const ADDRESS: usize = 2;
/// The hardware has two levels of loops.
const LEVELS: Range<u32> = 0..2;

/// A loop with one way back.
struct Loop {
    header: usize,
    latch: usize,
    /// The blocks that enter it.
    entries: Vec<usize>,
    /// Its blocks, but for those of the loops within it.
    own: Vec<usize>,
    /// How deeply other loops nest within it.
    height: u32,
    calls: bool,
    /// It has another way out than the latch, or a loop within it.
    may_stop_early: bool,
}

/// A load or a store whose address changes by a constant in each round.
struct Stream {
    block: usize,
    effect: usize,
    address: Sum,
}

pub fn unknown_word() -> Value {
    Value::Input {
        facts: Box::new(Facts::unknown(32)),
        uniform: false,
    }
}

pub fn reshape(program: &mut Program) {
    let goes_back =
        |(index, block): (usize, &Block)| (block.exit.edges().iter()).any(|edge| edge.to <= index);
    if !program.blocks.iter().enumerate().any(goes_back) {
        return;
    }
    let births = births(program);
    for own in find_loops(program, &births) {
        let analysis = Analysis::new(program, &births, &own);
        let streams = analysis.streams(&own);
        let count = count::find(&analysis, &own, &streams).filter(|_| !own.calls);
        let streams = if own.height == 0 { streams } else { Vec::new() };
        if count.is_none() && streams.is_empty() {
            continue;
        }
        let steps = analysis.into_steps();
        let mut editor = Editor::new(program, &own, steps);
        editor.add_pointers(&streams);
        if let Some(count) = count {
            count.install(&mut editor);
        }
    }
    order_blocks(program);
    drop_dead_inputs(program);
}

/// For each value, the last block that gives one of its inputs.
fn births(program: &Program) -> SecondaryMap<ValueId, usize> {
    let mut births = SecondaryMap::new();
    for (index, block) in program.blocks.iter().enumerate() {
        let results = block.effects.iter().flat_map(|effect| &effect.results);
        (block.params.iter().chain(results)).for_each(|&input| births[input] = index);
    }
    for value in program.values_in_order() {
        let operands = program.operands(value).iter();
        births[value] = operands.fold(births[value], |last, &own| last.max(births[own]));
    }
    births
}

/// Whether the value is expected to come from a runtime function, which overwrites the counters.
fn is_called_for(program: &Program, value: &Value) -> bool {
    let Value::Apply(Application { head, args, .. }) = value else {
        return false;
    };
    head.operator().is_some_and(|operator| match operator.op {
        Op::UDiv | Op::SDiv | Op::URem | Op::SRem => !matches!(
            program.values[program.resolve(args[1])],
            Value::Const { .. }
        ),
        Op::FDiv | Op::Fma => operator.width() == 64,
        op => matches!(op, Op::FRem | Op::Sqrt),
    })
}

/// The loops that the hardware could run, the outer ones first.
fn find_loops(program: &Program, births: &SecondaryMap<ValueId, usize>) -> Vec<Loop> {
    let successors = program.successors();
    let (dominators, sources) = (Dominators::new(&successors, 0), predecessors(&successors));
    let nest = Loops::new(&successors, &dominators);
    let count = successors.len();
    let is_machine = |action: &Action| matches!(action, Action::Machine(_));
    let calls = |block: &Block| block.effects.iter().any(|own| is_machine(&own.action));
    let mut calls: Vec<bool> = program.blocks.iter().map(calls).collect();
    for (value, _) in (program.values.iter()).filter(|(_, own)| is_called_for(program, own)) {
        calls[births[value]] = true;
    }
    let mut members = vec![Vec::new(); count];
    for block in 0..count {
        nest.innermost(block)
            .inspect(|&own| members[own].push(block));
    }
    let (mut heights, mut loops) = (vec![0; count], Vec::new());
    for header in (0..count).rev() {
        let own = std::mem::take(&mut members[header]);
        let is_latch = |&source: &usize| dominators.dominates(header, source);
        let (latches, entries): (Vec<_>, Vec<_>) =
            sources[header].iter().copied().partition(is_latch);
        calls[header] = calls[header] || own.iter().any(|&block| calls[block]);
        if let Some(outer) = nest.around(header).filter(|_| !own.is_empty()) {
            heights[outer] = heights[outer].max(heights[header] + 1);
            calls[outer] |= calls[header];
        }
        let is_own = |block: usize| nest.innermost(block) == Some(header);
        if let [latch] = latches[..]
            && is_own(latch)
            && LEVELS.contains(&heights[header])
        {
            let stays =
                |&block: &usize| block == latch || successors[block].iter().all(|&to| is_own(to));
            loops.push(Loop {
                header,
                latch,
                entries,
                height: heights[header],
                calls: calls[header],
                may_stop_early: !own.iter().all(stays),
                own,
            });
        }
    }
    loops.reverse();
    loops
}

/// Adds values and parameters to one loop.
struct Editor<'a> {
    program: &'a mut Program,
    header: usize,
    latch: usize,
    /// The one block that enters the loop. It leads nowhere else.
    preheader: usize,
    steps: affine::Steps,
    span: Span,
}

impl<'a> Editor<'a> {
    fn new(program: &'a mut Program, own: &Loop, steps: affine::Steps) -> Self {
        let preheader = match own.entries[..] {
            [entry] if matches!(program.blocks[entry].exit, Exit::Jump(_)) => entry,
            _ => add_preheader(program, own),
        };
        Self {
            span: program.blocks[own.latch].span,
            program,
            header: own.header,
            latch: own.latch,
            preheader,
            steps,
        }
    }

    fn constant(&mut self, bits: u32) -> ValueId {
        let (width, bits) = (32, bits.into());
        self.program.values.push(Value::Const { width, bits })
    }

    fn apply(&mut self, op: Op, args: [ValueId; 2]) -> ValueId {
        self.program.values.push(Value::Apply(Application {
            head: Head::Op(Operator::new(op, Ty::I32)),
            args: args[..].into(),
            flags: Flags::empty(),
            span: self.span,
        }))
    }

    fn with_constant(&mut self, op: Op, value: ValueId, bits: u32) -> ValueId {
        if bits == u32::from(op == Op::Mul) {
            return value;
        }
        let constant = self.constant(bits);
        self.apply(op, [value, constant])
    }

    fn edge(&mut self, from: usize) -> &mut Edge {
        let mut edges = self.program.blocks[from].exit.edges_mut().iter_mut();
        let edge = edges.find(|edge| edge.to == self.header);
        edge.expect("the block leads to the header")
    }

    /// What the sum is in the first round.
    fn first(&mut self, sum: &Sum) -> ValueId {
        let mut total = None;
        for &(term, factor) in &sum.terms {
            let term = match self.steps.get(&term) {
                Some(&(index, _)) => self.edge(self.preheader).args[index],
                None => term,
            };
            total = Some(match (total, factor) {
                (Some(total), u32::MAX) => self.apply(Op::Sub, [total, term]),
                _ => {
                    let scaled = self.with_constant(Op::Mul, term, factor);
                    total.map_or(scaled, |total| self.apply(Op::Add, [total, scaled]))
                }
            });
        }
        match total {
            Some(total) => self.with_constant(Op::Add, total, sum.constant),
            None => self.constant(sum.constant),
        }
    }

    /// A parameter that starts as `first` and gains `step` in each round.
    fn add_counter(&mut self, first: ValueId, step: u32) -> ValueId {
        let param = self.program.values.push(unknown_word());
        let next = self.with_constant(Op::Add, param, step);
        self.program.blocks[self.header].params.push(param);
        self.edge(self.preheader).args.push(first);
        self.edge(self.latch).args.push(next);
        param
    }

    /// Streams at a fixed distance share a pointer. It points at the last, which can then move it on.
    fn add_pointers(&mut self, streams: &[Stream]) {
        let mut pointers: Vec<(&Sum, ValueId, u32)> = Vec::new();
        for Stream {
            block,
            effect,
            address,
        } in streams.iter().rev()
        {
            let known = pointers.iter().find(|(own, ..)| own.terms == address.terms);
            let (_, pointer, origin) = match (known, &address.terms[..]) {
                (Some(&known), _) => known,
                (None, &[(param, 1)]) => (address, param, 0),
                _ if pointers.len() == MOST_POINTERS => continue,
                _ => {
                    let first = self.first(address);
                    let pointer = self.add_counter(first, address.step(&self.steps));
                    pointers.push((address, pointer, address.constant));
                    (address, pointer, address.constant)
                }
            };
            let moved = self.with_constant(Op::Add, pointer, address.constant.wrapping_sub(origin));
            self.program.blocks[*block].effects[*effect].args[ADDRESS] = moved;
        }
    }
}

fn add_preheader(program: &mut Program, own: &Loop) -> usize {
    let (index, header) = (program.blocks.len(), &program.blocks[own.header]);
    let (span, mut params, mut args) = (header.span, Vec::new(), Vec::new());
    if own.entries.len() > 1 {
        for &param in &header.params {
            let twin = program.values.push(program.values[param].clone());
            program.banks[twin] = program.banks[param];
            params.push(twin);
        }
        args.clone_from(&params);
    }
    for &entry in &own.entries {
        let edges = program.blocks[entry].exit.edges_mut().iter_mut();
        for edge in edges.filter(|edge| edge.to == own.header) {
            edge.to = index;
            if own.entries.len() == 1 {
                args = std::mem::take(&mut edge.args);
            }
        }
    }
    let to = own.header;
    program.blocks.push(Block {
        params,
        exit: Exit::Jump(Edge { to, args }),
        span,
        ..Block::default()
    });
    index
}

impl Analysis<'_> {
    fn streams(&self, own: &Loop) -> Vec<Stream> {
        let mut streams = Vec::new();
        for &block in &own.own {
            for (effect, access) in self.program.blocks[block].effects.iter().enumerate() {
                let shape = access.op().map(Op::shape);
                if matches!(shape, Some(Shape::Load | Shape::Store))
                    && let Some(address) = self.moving(access.args[ADDRESS])
                {
                    streams.push(Stream {
                        block,
                        effect,
                        address,
                    });
                }
            }
        }
        streams
    }
}
