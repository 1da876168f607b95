//! Whether one term allows every result of another.
//!
//! The giving term's choices range over everything, like the inputs. The allowing term need only have
//! some way to choose. So the solver is asked for a result that none of the ways found so far gives,
//! and each answer yields a further way, or is a counterexample.

use super::formula::{Formula, Model, Substitution, Value};
use super::solver::{Answer, Solver};
use super::witness::Witnesses;
use crate::meaning::{BitOp, Domain};

const MOST_ROUNDS: usize = 64;

pub struct Inclusion<'a> {
    /// One bit that limits the inputs.
    pub assumption: Value,
    pub given: Value,
    /// Terms that the allowing term's choices may have to copy, such as the parts of `given`.
    pub hints: &'a [Value],
    /// Builds the allowing term.
    pub allowed: &'a dyn Fn(&mut Formula) -> Value,
}

impl Inclusion<'_> {
    /// Looks for inputs, and choices of the giving term, whose result is not allowed.
    pub fn counterexample(&self, formula: &mut Formula, solver: &mut Solver) -> Answer {
        // What both terms share is best chosen alike, which often makes them one term.
        formula.mirrors = true;
        let mirrored = self.witnesses(formula);
        formula.mirrors = false;
        let witnesses = self.witnesses(formula);

        let mut way = formula.substitute(mirrored.term, &mirrored.likeliest());
        let mut goal = self.assumption;
        for _ in 0..MOST_ROUNDS {
            let gives = formula.bits(BitOp::Eq, way, self.given);
            let misses = formula.not(gives);
            goal = formula.and(goal, misses);
            let model = match solver.solve(formula, goal) {
                Answer::Found(model) => model,
                answer => return answer,
            };
            let result = formula.evaluate(self.given, &model);
            let choices = match witnesses.search(formula, &model, result) {
                Some(choices) => choices,
                None => {
                    let gives = formula.with(BitOp::Eq, witnesses.term, result);
                    let gives = fix_all_but(formula, gives, &model, &witnesses);
                    match solver.solve(formula, gives) {
                        Answer::Found(found) => constants(formula, witnesses.variables(), &found),
                        Answer::Impossible => return Answer::Found(model),
                        Answer::Unknown => break,
                    }
                }
            };
            way = formula.substitute(witnesses.term, &choices);
        }
        Answer::Unknown
    }

    fn witnesses(&self, formula: &mut Formula) -> Witnesses {
        formula.take_choices();
        let term = (self.allowed)(formula);
        let choices = formula.take_choices();
        Witnesses::new(formula, term, &choices, self.given, self.hints)
    }
}

fn constants(
    d: &mut Formula,
    variables: impl Iterator<Item = Value>,
    model: &Model,
) -> Substitution {
    let constant = |variable| {
        let bits = d.evaluate(variable, model);
        (variable, d.like(variable, bits))
    };
    variables.map(constant).collect()
}

fn fix_all_but(formula: &mut Formula, term: Value, model: &Model, free: &Witnesses) -> Value {
    let mut fixed = formula.variables(term);
    fixed.retain(|variable| free.variables().all(|choice| choice != *variable));
    let fixed = constants(formula, fixed.into_iter(), model);
    formula.substitute(term, &fixed)
}
