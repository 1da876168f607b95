//! Splits a goal on the magnitude of a divisor that its shift counts are computed from.
//!
//! Between two powers of two, the counts are constants, and what is left is plain arithmetic.

use cranelift_entity::SecondaryMap;

use super::formula::{Formula, Kind, Model, Substitution, Value};
use crate::meaning::{BitOp, Domain, mask};

/// The goal for some values of the divisor.
pub struct Case {
    pub goal: Value,
    /// Is set where a term that `goal` takes for a constant is not, so it must be shown impossible too.
    pub exception: Value,
}

pub struct Magnitudes {
    goal: Value,
    divisor: Value,
    /// The largest terms that follow from the divisor alone, by no product or quotient.
    derived: Vec<Value>,
}

impl Magnitudes {
    pub fn new(formula: &Formula, goal: Value) -> Option<Self> {
        let parts = formula.parts(goal, &Substitution::default());
        let second_operands = |ops: [BitOp; 2]| {
            let nodes = parts.iter().map(|&part| &formula.nodes[part]);
            let nodes = nodes.filter(move |node| ops.iter().any(|&op| node.kind == Kind::Bits(op)));
            nodes.map(|node| formula.variables(node.args[1]))
        };
        let mut counts = second_operands([BitOp::LShr, BitOp::AShr]);
        let mut divisors = second_operands([BitOp::UDiv, BitOp::URem]);
        let read = counts.find(|read| read.len() == 1)?;
        let divisor = divisors.find(|it| *it == read)?[0];

        let mut is_derived: SecondaryMap<Value, bool> = SecondaryMap::new();
        let mut derived = Vec::new();
        for &part in &parts {
            let node = &formula.nodes[part];
            is_derived[part] = match node.kind {
                Kind::Variable => part == divisor,
                Kind::Float(..) | Kind::Bits(BitOp::Mul | BitOp::UDiv | BitOp::URem) => false,
                _ => node.args.iter().all(|&arg| is_derived[arg]),
            };
            if !is_derived[part] {
                let is_open =
                    |&&arg: &&Value| formula.as_constant(arg).is_none() && formula.width(arg) <= 64;
                derived.extend(
                    node.args
                        .iter()
                        .filter(is_open)
                        .filter(|&&arg| is_derived[arg]),
                );
            }
        }
        derived.sort_unstable();
        derived.dedup();
        Some(Self {
            goal,
            divisor,
            derived,
        })
    }

    /// Zero, each power of two, and each stretch above one. Both ends are included.
    pub fn ranges(&self, formula: &Formula) -> impl Iterator<Item = (u64, u64)> + use<> {
        let width = formula.width(self.divisor);
        let points = (0..width).map(|place| 1 << place).chain([0]);
        let stretches = (1..width).map(|place| ((1 << place) + 1, mask(place + 1)));
        points.map(|point| (point, point)).chain(stretches)
    }

    pub fn case(&self, formula: &mut Formula, (low, high): (u64, u64)) -> Case {
        let mut exception = formula.constant(1, 0);
        if low == high {
            let only = Substitution::from_iter([(self.divisor, formula.like(self.divisor, low))]);
            let goal = formula.substitute(self.goal, &only);
            return Case { goal, exception };
        }
        let mut constants = Substitution::default();
        for &term in &self.derived {
            let at = |bits| formula.evaluate(term, &Model::from_iter([(self.divisor, bits)]));
            let bits = at(low);
            if at(high) == bits {
                constants.insert(term, formula.like(term, bits));
                let stays = formula.with(BitOp::Eq, term, bits);
                let moves = formula.not(stays);
                exception = formula.or(exception, moves);
            }
        }
        let (floor, width) = (
            formula.like(self.divisor, low - 1),
            formula.width(self.divisor),
        );
        let mut is_inside = formula.bits(BitOp::Ult, floor, self.divisor);
        if high < mask(width) {
            let is_under = formula.with(BitOp::Ult, self.divisor, high + 1);
            is_inside = formula.and(is_inside, is_under);
        }
        let goal = formula.substitute(self.goal, &constants);
        let exception = formula.and(is_inside, exception);
        // Spelling out the high bits spares the solver every other magnitude.
        let place = high.ilog2();
        let (top, rest) = (formula.constant(width - place, 1), formula.variable(place));
        let spelled = Substitution::from_iter([(self.divisor, formula.concat(top, rest))]);
        Case {
            goal: formula.and(is_inside, goal),
            exception: formula.substitute(exception, &spelled),
        }
    }
}
