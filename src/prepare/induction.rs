//! An address that moves with its loop's counter becomes a parameter of the loop, and takes one addition a round.

use rustc_hash::FxHashMap;

use super::ValueId;
use super::address::{Step, index_bits};
use super::index::{DEEPEST_INDEX, Reading, Term};
use super::translate::Translator;
use crate::error::Result;
use crate::facts::Facts;
use crate::ir::{Binary, BlockId, LocalId, Opcode, Operand};
use crate::meaning::Op;
use cranelift_entity::EntityRef;

/// Each takes a register throughout its loop.
const MOST_PER_LOOP: usize = 8;

/// A phi that grows by a constant on each way back to its block.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Counter {
    value: ValueId,
    bits: u32,
    extension: Op,
    next: LocalId,
    step: u64,
}

/// `start + counter * stride`.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Line {
    start: ValueId,
    counter: Counter,
    stride: ValueId,
}

/// For each loop's header, the lines and their parameters.
#[derive(Default)]
pub struct Inductions(FxHashMap<usize, Vec<(Line, ValueId)>>);

/// An address in a loop, as far as it has been taken apart.
struct Parts {
    header: usize,
    start: ValueId,
    moving: Option<(Counter, ValueId)>,
    constant: u64,
    /// How many more instructions may be looked through.
    fuel: usize,
}

impl Translator<'_> {
    /// `base` is the value of `root`, which the steps start from.
    pub fn address_by_induction(
        &mut self,
        root: &Operand,
        base: ValueId,
        steps: &[Step],
    ) -> Result<Option<ValueId>> {
        let header = self.state.survey.loops.innermost(self.state.source_block);
        let Some(header) = header.filter(|&header| self.is_known_before(root, header)) else {
            return Ok(None);
        };
        let mut parts = Parts {
            header,
            start: base,
            moving: None,
            constant: 0,
            fuel: 2 * DEEPEST_INDEX,
        };
        let width = self.builder.width(base);
        for step in steps {
            let term = Term {
                operand: step.index,
                reading: Reading::of_index(self.context.layout, step.index, width),
                scale: step.stride,
                constant: 0,
            };
            if !self.take_apart(term, None, &mut parts)? {
                return Ok(None);
            }
        }
        let Some((counter, stride)) = parts.moving else {
            return Ok(None);
        };
        let (start, offset) = super::address::base_and_offset(&self.builder.program, parts.start);
        let line = Line {
            start,
            counter,
            stride,
        };
        let lines = self.state.inductions.0.entry(header).or_default();
        if lines.len() < MOST_PER_LOOP && lines.iter().all(|(known, _)| *known != line) {
            lines.push((line, self.builder.input(Facts::unknown(width), false)));
        }
        let found = lines.iter().find(|(known, _)| *known == line).copied();
        Ok(found.map(|(_, param)| self.displaced(param, offset.wrapping_add(parts.constant))))
    }

    fn is_known_before(&self, operand: &Operand, header: usize) -> bool {
        let survey = &self.state.survey;
        survey
            .block_of(operand)
            .is_none_or(|block| block != header && survey.dominators.dominates(block, header))
    }

    /// Adds `term * factor` to the parts. False if it is no line.
    fn take_apart(
        &mut self,
        term: Term,
        factor: Option<ValueId>,
        parts: &mut Parts,
    ) -> Result<bool> {
        let width = self.builder.width(parts.start);
        let counter = self.counter(term, parts.header, width)?;
        if counter.is_some() || self.is_known_before(term.operand, parts.header) {
            self.add_leaf(term, counter, factor, parts)?;
            return Ok(counter.is_none() || parts.moving.map(|(first, _)| first) == counter);
        }
        if parts.fuel == 0 {
            return Ok(false);
        }
        parts.fuel -= 1;
        if let Some(inner) = self.inner_term(term, width) {
            return self.take_apart(inner, factor, parts);
        }
        let operation = self.state.survey.definition(term.operand);
        let read =
            operation.and_then(|own| Some((own, self.reading_through(term.reading, own, width)?)));
        let Some((operation, reading)) = read else {
            return Ok(false);
        };
        let side = |index: usize, scale: u64, constant: u64| Term {
            operand: &operation.operands[index],
            reading,
            scale,
            constant,
        };
        let scale = match operation.opcode {
            Opcode::Binary(Binary::Add | Binary::Or) => term.scale,
            Opcode::Binary(Binary::Sub) => term.scale.wrapping_neg(),
            Opcode::Binary(Binary::Mul) if factor.is_none() => {
                let is_fixed =
                    |&index: &usize| self.is_known_before(&operation.operands[index], parts.header);
                let Some(fixed) = (0..2).find(is_fixed) else {
                    return Ok(false);
                };
                parts.constant = parts.constant.wrapping_add(term.constant);
                let factor = self.widened(side(fixed, 1, 0), width)?;
                return self.take_apart(side(1 - fixed, term.scale, 0), Some(factor), parts);
            }
            _ => return Ok(false),
        };
        Ok(
            self.take_apart(side(0, term.scale, term.constant), factor, parts)?
                && self.take_apart(side(1, scale, 0), factor, parts)?,
        )
    }

    fn add_leaf(
        &mut self,
        term: Term,
        counter: Option<Counter>,
        factor: Option<ValueId>,
        parts: &mut Parts,
    ) -> Result<()> {
        let width = self.builder.width(parts.start);
        let unit = factor.unwrap_or_else(|| self.builder.constant(width, 1));
        if term.constant != 0 {
            let distance = self.builder.scaled(unit, term.constant);
            parts.start = self.builder.advanced(parts.start, distance);
        }
        let stride = self.builder.scaled(unit, term.scale);
        match (counter, &mut parts.moving) {
            (Some(_), Some((_, total))) => *total = self.builder.advanced(*total, stride),
            (Some(counter), None) => parts.moving = Some((counter, stride)),
            (None, _) => {
                let count = self.widened(term, width)?;
                let distance = self.product(count, stride);
                parts.start = self.builder.advanced(parts.start, distance);
            }
        }
        Ok(())
    }

    fn product(&mut self, a: ValueId, b: ValueId) -> ValueId {
        match [a, b].map(|factor| self.builder.as_constant(factor)) {
            [Some(0), _] => a,
            [_, Some(known)] => self.builder.scaled(a, known),
            [Some(known), _] => self.builder.scaled(b, known),
            _ => self.builder.integer(Op::Mul, &[a, b]),
        }
    }

    fn counter(&mut self, term: Term, header: usize, width: u32) -> Result<Option<Counter>> {
        let Some((next, reading, step)) = self.increment(term, header, width) else {
            return Ok(None);
        };
        Ok(Some(Counter {
            value: self.operand(term.operand)?[0],
            bits: index_bits(self.context.layout, term.operand),
            extension: reading.extension(),
            next,
            step,
        }))
    }

    /// If the term's operand counts the loop: its next value, how both are read, and their difference.
    fn increment(&self, term: Term, header: usize, width: u32) -> Option<(LocalId, Reading, u64)> {
        let survey = &self.state.survey;
        let phi = survey.definition(term.operand)?;
        let Opcode::Phi(sources) = &phi.opcode else {
            return None;
        };
        if survey.block_of(term.operand) != Some(header) || sources.len() > MOST_PER_LOOP {
            return None;
        }
        let goes_back = |source: &BlockId| survey.dominators.dominates(header, source.index());
        let incoming = phi.operands.iter().zip(sources);
        let mut nexts = incoming.filter(|(_, source)| goes_back(source));
        let (next, _) = nexts.next()?;
        if nexts.any(|(other, _)| other.local() != next.local()) {
            return None;
        }
        // Only the counter itself is known not to be negative, and only where it is used.
        let readings = match term.reading {
            Reading::NonNegative => [Reading::Unsigned, Reading::Signed],
            reading => [reading; 2],
        };
        readings.into_iter().find_map(|reading| {
            let whole = Term {
                operand: next,
                reading,
                scale: 1,
                constant: 0,
            };
            let inner = self.inner_term(whole, width)?;
            let counts = inner.scale == 1 && inner.operand.local() == term.operand.local();
            counts.then_some((next.local()?, reading, inner.constant))
        })
    }

    /// Adds the parameters to their loops, and their values to each edge that leads there.
    pub fn close_inductions(&mut self) {
        let Inductions(loops) = std::mem::take(&mut self.state.inductions);
        if loops.is_empty() {
            return;
        }
        let mut blocks = std::mem::take(&mut self.builder.program.blocks);
        for from in 0..blocks.len() {
            let mut exit = std::mem::take(&mut blocks[from].exit);
            for edge in exit.edges_mut() {
                for &(line, param) in loops.get(&edge.to).into_iter().flatten() {
                    let mut params = blocks[edge.to].params.iter();
                    let index = params.position(|&own| own == line.counter.value);
                    let count = edge.args[index.expect("a counter is a parameter")];
                    edge.args.push(self.point_of(line, param, count));
                }
            }
            blocks[from].exit = exit;
        }
        for (header, lines) in loops {
            let params = lines.into_iter().map(|(_, param)| param);
            blocks[header].params.extend(params);
        }
        self.builder.program.blocks = blocks;
    }

    /// The line's address where its counter becomes `count`.
    fn point_of(&mut self, line: Line, param: ValueId, count: ValueId) -> ValueId {
        let Line { counter, .. } = line;
        if self.locals[counter.next].first() == Some(&count) {
            let distance = self.builder.scaled(line.stride, counter.step);
            return self.builder.advanced(param, distance);
        }
        let width = self.builder.width(param);
        let count = self
            .builder
            .cast(count, counter.bits, width, counter.extension);
        let distance = self.product(count, line.stride);
        self.builder.advanced(line.start, distance)
    }
}
