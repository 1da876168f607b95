//! Reads the words of a loop as sums of its counters and of what does not change in it.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::Loop;
use crate::ir::Flags;
use crate::meaning::{Op, Ty};
use crate::prepare::{Application, Program, Value, ValueId};

/// How many operations are read for one sum.
const FUEL: u32 = 48;

/// For each parameter that gains a constant in each round, its index and that constant.
pub type Steps = FxHashMap<ValueId, (usize, u32)>;

/// Values times factors, plus a constant, all modulo 2^32.
#[derive(Clone, Default)]
pub struct Sum {
    /// In the order of the values.
    pub terms: SmallVec<[(ValueId, u32); 3]>,
    pub constant: u32,
}

impl Sum {
    pub fn plus(mut self, other: &Self, factor: u32) -> Self {
        for &(term, own) in &other.terms {
            let added = own.wrapping_mul(factor);
            match self.terms.binary_search_by_key(&term, |&(known, _)| known) {
                Ok(at) => self.terms[at].1 = self.terms[at].1.wrapping_add(added),
                Err(at) => self.terms.insert(at, (term, added)),
            }
        }
        self.terms.retain(|(_, own)| *own != 0);
        self.constant = (self.constant).wrapping_add(other.constant.wrapping_mul(factor));
        self
    }

    /// What it gains in each round.
    pub fn step(&self, steps: &Steps) -> u32 {
        let gain =
            |&(term, factor): &(ValueId, u32)| Some(steps.get(&term)?.1.wrapping_mul(factor));
        self.terms
            .iter()
            .filter_map(gain)
            .fold(0, u32::wrapping_add)
    }
}

pub struct Analysis<'a> {
    pub program: &'a Program,
    births: &'a SecondaryMap<ValueId, usize>,
    header: usize,
    pub steps: Steps,
}

impl<'a> Analysis<'a> {
    pub fn new(program: &'a Program, births: &'a SecondaryMap<ValueId, usize>, own: &Loop) -> Self {
        let mut analysis = Self {
            program,
            births,
            header: own.header,
            steps: Steps::default(),
        };
        let mut edges = program.blocks[own.latch].exit.edges().iter();
        let back = edges.find(|edge| edge.to == own.header);
        let nexts = &back.expect("a latch leads to its header").args;
        let params = program.blocks[own.header].params.iter();
        for (index, (&param, &next)) in params.zip(nexts).enumerate() {
            // A parameter is tried as a counter, and stays one if its next value bears that out.
            analysis.steps.insert(param, (index, 0));
            let next = analysis
                .sum(next)
                .filter(|_| program.banks[param].is_none());
            match next.filter(|next| next.terms[..] == [(param, 1)]) {
                Some(next) => analysis.steps.insert(param, (index, next.constant)),
                None => analysis.steps.remove(&param),
            };
        }
        analysis
    }

    pub fn into_steps(self) -> Steps {
        self.steps
    }

    pub fn sum(&self, value: ValueId) -> Option<Sum> {
        let mut fuel = FUEL;
        (self.program.width(value) == 32).then(|| self.read(value, &mut fuel))?
    }

    /// The sum, if it changes from round to round.
    pub fn moving(&self, value: ValueId) -> Option<Sum> {
        self.sum(value).filter(|sum| sum.step(&self.steps) != 0)
    }

    /// The operation on plain words that gives the value.
    pub fn operation(&self, value: ValueId) -> Option<(Op, &'a Application)> {
        let Value::Apply(application) = &self.program.values[self.program.resolve(value)] else {
            return None;
        };
        let operator = application
            .head
            .operator()
            .filter(|own| own.ty == Ty::I32)?;
        Some((operator.op, application))
    }

    fn constant(&self, value: ValueId) -> Option<u32> {
        match self.program.values[self.program.resolve(value)] {
            Value::Const { bits, .. } => Some(bits as u32),
            _ => None,
        }
    }

    fn read(&self, value: ValueId, fuel: &mut u32) -> Option<Sum> {
        *fuel = fuel.checked_sub(1)?;
        let value = self.program.resolve(value);
        if let Some(constant) = self.constant(value) {
            let terms = SmallVec::new();
            return Some(Sum { terms, constant });
        }
        let is_fixed = self.births[value] < self.header;
        let whole = (is_fixed || self.steps.contains_key(&value)).then(|| Sum {
            terms: smallvec![(value, 1)],
            constant: 0,
        });
        let Some((op, Application { args, flags, .. })) = self.operation(value) else {
            return whole;
        };
        let &[first, second] = &args[..] else {
            return whole;
        };
        let factors = match (op, self.constant(first), self.constant(second)) {
            // What does not change is taken apart only to find a constant distance.
            (_, None, None) if is_fixed => return whole,
            (Op::Add, ..) => [1, 1],
            (Op::Or, ..) if flags.contains(Flags::DISJOINT) && !is_fixed => [1, 1],
            _ if is_fixed => return whole,
            (Op::Sub, ..) => [1, u32::MAX],
            (Op::Mul, _, Some(factor)) => [factor, 0],
            (Op::Mul, Some(factor), _) => [0, factor],
            (Op::Shl, _, Some(count @ ..32)) => [1 << count, 0],
            _ => return whole,
        };
        let sum = Sum::default().plus(&self.read(first, fuel)?, factors[0]);
        Some(sum.plus(&self.read(second, fuel)?, factors[1]))
    }

    /// How many low bits of the sum are sure to be zero in the first round.
    pub fn first_zeros(&self, sum: &Sum, own: &Loop) -> u32 {
        let zeros = |&(term, factor): &(ValueId, u32)| {
            let known = match self.steps.get(&term) {
                None => self.low_zeros(term),
                Some(&(index, _)) => {
                    let entries = own.entries.iter();
                    let edges = entries.flat_map(|&entry| self.program.blocks[entry].exit.edges());
                    let starts = edges.filter(|edge| edge.to == own.header);
                    let zeros = starts.map(|edge| self.low_zeros(edge.args[index]));
                    zeros.min().unwrap_or(0)
                }
            };
            known + factor.trailing_zeros()
        };
        let terms = sum.terms.iter().map(zeros);
        terms.fold(sum.constant.trailing_zeros(), u32::min)
    }

    fn low_zeros(&self, value: ValueId) -> u32 {
        let of_constant = |value: ValueId| self.constant(value).map_or(0, u32::trailing_zeros);
        match self.operation(value) {
            Some((Op::And | Op::Mul, own)) => {
                of_constant(own.args[0]).max(of_constant(own.args[1]))
            }
            Some((Op::Shl, own)) => self.constant(own.args[1]).map_or(0, |count| count % 32),
            _ => of_constant(value),
        }
    }
}
