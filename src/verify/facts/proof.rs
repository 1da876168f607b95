//! Puts one step of the facts to the solver: for any facts, and any values that meet them.

use std::cell::RefCell;
use std::time::Duration;

use super::{Step, multiplies};
use crate::facts::{CLASS_COUNT, Floats, Ints, Known, Range, Word, transfer_known};
use crate::meaning::{Format, Mode, Op, Operator, Ty, class};
use crate::verify::smt::order::{in_bounds, in_order};
use crate::verify::smt::{Answer, Call, Formula, Solver, Term, Value};

/// Whether a proof was found in time. An error holds the operands and the result at fault.
pub type Outcome = Result<bool, Vec<u64>>;

/// The parts of what is known of a value, each proved on its own.
const VIEWS: usize = 4;
const RANGE_VIEWS: [usize; 2] = [1, 2];

struct Statement<'a> {
    values: Vec<Term<'a>>,
    premises: Vec<Term<'a>>,
    conclusions: Vec<Term<'a>>,
    /// Whether the ranges come from arithmetic that the solver does better on integers than on bits.
    is_arithmetic: bool,
}

pub fn prove(step: Step, modes: &[Mode], solver: &mut Solver, time: Duration) -> Outcome {
    let formula = &RefCell::new(Formula::default());
    let statement = match step {
        Step::Transfer(operator) => state_transfer(formula, modes, operator, operator, None),
        Step::Move(operator, format) => {
            state_transfer(formula, modes, operator, operator, Some(format))
        }
        Step::Tidy(ty) | Step::Read(ty) | Step::Meet(ty) => state_upkeep(formula, step, ty),
    };
    statement.prove(formula, solver, time)
}

impl<'a> Statement<'a> {
    fn prove(&self, formula: &'a RefCell<Formula>, solver: &mut Solver, time: Duration) -> Outcome {
        for (view, &conclusion) in self.conclusions.iter().enumerate() {
            let goal = self.denial(formula, conclusion);
            let formula = &mut *formula.borrow_mut();
            solver.allow(time);
            if self.is_arithmetic
                && RANGE_VIEWS.contains(&view)
                && solver.rules_out_as_integers(formula, goal)
            {
                continue;
            }
            match solver.solve(formula, goal) {
                Answer::Impossible => {}
                Answer::Unknown => return Ok(false),
                Answer::Found(model) => {
                    let bits = |term: &Term| formula.evaluate(term.value, &model);
                    return Err(self.values.iter().map(bits).collect());
                }
            }
        }
        Ok(true)
    }

    /// That the conclusion fails. Premises about facts that it never reads would only slow the solver.
    fn denial(&self, formula: &'a RefCell<Formula>, conclusion: Term<'a>) -> Value {
        let variables = |term: Term| formula.borrow().variables(term.value);
        let mut read = variables(conclusion);
        read.retain(|&variable| self.values.iter().all(|term| term.value != variable));
        let matters = |premise: &&Term| {
            variables(**premise)
                .iter()
                .any(|variable| read.contains(variable))
        };
        let goal = self
            .premises
            .iter()
            .filter(matters)
            .fold(!conclusion, |all, &premise| all & premise);
        axioms(formula, goal, &self.values)
            .into_iter()
            .fold(goal, |all, axiom| all & axiom)
            .value
    }
}

/// That the value meets the known bits, the unsigned range, the signed range and the float facts.
fn views<'a>(known: Known<Term<'a>>, value: Term<'a>) -> [Term<'a>; VIEWS] {
    let Ints {
        zeros,
        ones,
        unsigned,
        signed,
    } = known.ints;
    let as_floats = |floats| Known::of_floats(value.width(), floats).contains(value);
    [
        Ints::of_bits(zeros, ones).contains(value),
        unsigned.contains(value, false),
        signed.contains(value, true),
        known.floats.map_or(value.truth(true), as_floats),
    ]
}

/// What holds of the float operations in `goal`. Those on `values` are ordered against those on the ends of ranges.
fn axioms<'a>(formula: &'a RefCell<Formula>, goal: Term<'a>, values: &[Term]) -> Vec<Term<'a>> {
    let is_on_values = |call: &Call<Term>| {
        let read = formula.borrow().variables(call.result.value);
        values.iter().any(|term| read.contains(&term.value))
    };
    let (actual, ends): (Vec<_>, Vec<_>) = goal.calls().into_iter().partition(is_on_values);
    let mut axioms: Vec<Term> = actual.iter().chain(&ends).filter_map(in_bounds).collect();
    for call in &actual {
        for end in &ends {
            axioms.extend(in_order(call, end).into_iter().chain(in_order(end, call)));
        }
    }
    axioms
}

/// Any facts at all about a value of this type.
fn any_facts(formula: &RefCell<Formula>, width: u32, format: Option<Format>) -> Known<Term<'_>> {
    let word = |width: u32| Term::variable(formula, width);
    let range = |width: u32| Range::new(word(width), word(width));
    Known {
        ints: Ints {
            zeros: word(width),
            ones: word(width),
            unsigned: range(width),
            signed: range(width),
        },
        floats: format.map(|format| Floats {
            format,
            classes: word(CLASS_COUNT),
            ranks: range(format.bits()),
        }),
    }
}

/// The one part of being tidy that soundness needs: no end of a range of numbers is a NaN.
fn has_numbers_at_ends(known: Known<Term>) -> Term {
    let Some(floats) = known.floats else {
        return known.ints.ones.truth(true);
    };
    let all = Floats::of_classes(floats.classes, floats.format, class::ALL).ranks;
    let within = all.contains(floats.ranks.low, true) & all.contains(floats.ranks.high, true);
    within | !floats.may_be(class::NUMBER)
}

fn format_of(ty: Ty) -> Option<Format> {
    ty.format().filter(|format| format.bits() > 8)
}

/// That reading, tidying or meeting facts keeps the value, and gives what the transfer functions need.
fn state_upkeep(formula: &RefCell<Formula>, step: Step, ty: Ty) -> Statement<'_> {
    let value = Term::variable(formula, ty.bits());
    let known = any_facts(formula, ty.bits(), format_of(ty));
    let mut premises = views(known, value).to_vec();
    let of_floats = |floats| Known::of_floats(ty.bits(), floats);
    let mut conclusions = Vec::new();
    let result = match (step, known.floats) {
        (Step::Meet(_), _) => {
            let other = any_facts(formula, ty.bits(), format_of(ty));
            premises.extend(views(other, value));
            known.meet(other)
        }
        (Step::Read(_), Some(floats)) => {
            let read = of_floats(Known::of_ints(known.ints).as_floats(floats.format));
            conclusions.push(has_numbers_at_ends(read));
            read
        }
        (_, Some(floats)) => {
            let as_bits = views(Known::of_ints(floats.to_ints()), value);
            conclusions.extend(as_bits.map(|view| view | !has_numbers_at_ends(known)));
            let tidy = of_floats(floats.tidy());
            conclusions.push(has_numbers_at_ends(tidy));
            tidy
        }
        (_, None) => known.tidy(),
    };
    conclusions.extend(views(result, value));
    Statement {
        values: vec![value],
        premises,
        conclusions,
        is_arithmetic: false,
    }
}

/// That the transfer function of `operator` covers the results of `meaning`. `carried` is the format
/// of the floats that an operator on plain bits moves.
fn state_transfer<'a>(
    formula: &'a RefCell<Formula>,
    modes: &[Mode],
    operator: Operator,
    meaning: Operator,
    carried: Option<Format>,
) -> Statement<'a> {
    let (mut values, mut args, mut premises) = (Vec::new(), Vec::new(), Vec::new());
    for ty in operator.operands() {
        let format = format_of(ty).or(carried.filter(|_| ty != Ty::BOOL));
        let (value, known) = (
            Term::variable(formula, ty.bits()),
            any_facts(formula, ty.bits(), format),
        );
        premises.extend(views(known, value));
        premises.push(has_numbers_at_ends(known));
        values.push(value);
        args.push(known);
    }
    // Which of the modes holds is one more unknown.
    let in_mode = |&mode: &Mode| {
        let result = Term::meaning(mode, meaning, &values);
        (result, views(transfer_known(mode, operator, &args), result))
    };
    let (mut result, mut conclusions) = in_mode(&modes[0]);
    for (other_result, others) in modes[1..].iter().map(in_mode) {
        let is_other = Term::variable(formula, 1);
        result = is_other.select(other_result, result);
        conclusions = std::array::from_fn(|view| is_other.select(others[view], conclusions[view]));
    }
    values.push(result);
    let Operator { op, ty, .. } = operator;
    let width = ty.lane.bits();
    let is_arithmetic = match op {
        _ if ty.lanes > 1 => false,
        Op::SAddSat | Op::UAddSat | Op::SSubSat | Op::USubSat => width >= 8,
        _ => width >= 8 && (matches!(op, Op::Add | Op::Sub) || multiplies(op)),
    };
    Statement {
        values,
        premises,
        conclusions: conclusions.into(),
        is_arithmetic,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_operator_s_own_transfer_function_is_proved() {
        let mut solver = Solver::for_test();
        for (ty, right, wrong) in [
            ("i32", Op::UAddSat, Op::USubSat),
            ("i32", Op::UDiv, Op::URem),
            ("i32", Op::SMin, Op::UMin),
            ("f32", Op::Minnum, Op::Minimumnum),
            ("f16", Op::FAdd, Op::FSub),
        ] {
            let mut facts_of = |op: Op| {
                let formula = &RefCell::new(Formula::default());
                let [operator, meaning] =
                    [op, right].map(|op| Operator::new(op, Ty::parse(ty).unwrap()));
                let statement =
                    state_transfer(formula, &[Mode::default()], operator, meaning, None);
                statement.prove(formula, &mut solver, Duration::from_secs(300))
            };
            assert_eq!(facts_of(right), Ok(true), "{right:?}");
            assert!(facts_of(wrong).is_err(), "{wrong:?}");
        }
    }
}
