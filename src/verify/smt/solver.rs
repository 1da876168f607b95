//! Decides goals. Each is posed with as little of its arithmetic as will settle it.

use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use rustc_hash::FxHashMap;

use super::columns::narrow;
use super::double_rounding::{self, Lemma};
use super::encode::{Detail, details, pose};
use super::formula::{Formula, Model, Value};
use super::magnitudes::Magnitudes;
use super::query::Query;
use super::search::{Attempt, Search, plan, plan_for_integers};
use crate::error::{Fault, Result};
use crate::meaning::Domain;

#[derive(Clone, Debug)]
pub enum Answer {
    Impossible,
    /// The goal holds for these values, by the concrete meanings too.
    Found(Model),
    Unknown,
}

/// What the solvers of one run have worked out.
#[derive(Default)]
struct Shared {
    /// By the key of each query, with the time that it took.
    answers: Mutex<FxHashMap<Vec<u8>, (Answer, Duration)>>,
    lemmas: Mutex<FxHashMap<Lemma, Arc<OnceLock<bool>>>>,
}

#[derive(Default)]
pub struct Solver {
    search: Search,
    allowance: Duration,
    shared: Arc<Shared>,
}

impl Solver {
    pub fn start() -> Result<Self> {
        let search = Search::start().map_err(|error| {
            Fault::usage(format!("cannot run z3: {error}"))
                .with_help("proofs need the z3 program on the PATH")
        })?;
        Ok(Self {
            search,
            ..Self::default()
        })
    }

    #[cfg(test)]
    pub fn for_test() -> Self {
        let mut solver = Self::start().expect("`tests/run` installs z3 and puts it on the PATH");
        solver.allow(Duration::from_secs(3600));
        solver
    }

    /// A solver for another thread. Neither works out what the other already has.
    pub fn partner(&self) -> Self {
        Self {
            shared: self.shared.clone(),
            ..Self::default()
        }
    }

    /// Sets the cpu time that the goals from now on may take between them. A lemma gets as much again.
    pub fn allow(&mut self, time: Duration) {
        self.allowance = time;
        self.search.time_left = time;
    }

    /// Looks for values of the variables that set the one bit of `goal`.
    pub fn solve(&mut self, formula: &mut Formula, goal: Value) -> Answer {
        let informed = self.with_lemmas(formula, goal);
        for detail in details(formula, informed) {
            if detail == Detail::Arithmetic && self.rules_out_by_algebra(formula, goal) {
                return Answer::Impossible;
            }
            let posed = if detail < Detail::Conversions {
                informed
            } else {
                goal
            };
            match self.solve_in(detail, formula, posed) {
                Answer::Found(model) if formula.evaluate(goal, &model) == 0 => {}
                answer => return answer,
            }
        }
        Answer::Unknown
    }

    pub fn rules_out(&mut self, formula: &mut Formula, goal: Value) -> bool {
        matches!(self.solve(formula, goal), Answer::Impossible)
    }

    /// Whether `goal` is impossible whatever its arithmetic gives.
    pub fn plainly_rules_out(&mut self, formula: &mut Formula, goal: Value) -> bool {
        matches!(
            self.solve_in(Detail::Logic, formula, goal),
            Answer::Impossible
        )
    }

    /// Whether `goal` is impossible with words read as integers, which suits orders of sums and products.
    pub fn rules_out_as_integers(&mut self, formula: &Formula, goal: Value) -> bool {
        let (query, _) = Query::new(formula, goal, |_| true);
        matches!(
            self.answer(&query, &plan_for_integers(self.allowance)),
            Answer::Impossible
        )
    }

    /// A model may owe itself to arithmetic that was left out.
    fn solve_in(&mut self, detail: Detail, formula: &mut Formula, goal: Value) -> Answer {
        let (query, renaming) = pose(formula, goal, detail);
        let (query, widening) = narrow(&query);
        match self.answer(&query, &plan(&query, detail, self.allowance)) {
            Answer::Found(model) => Answer::Found(renaming.restore(&widening.restore(&model))),
            answer => answer,
        }
    }

    fn rules_out_by_algebra(&mut self, formula: &mut Formula, goal: Value) -> bool {
        if !formula.calls(goal).is_empty() {
            return false;
        }
        let Some(magnitudes) = Magnitudes::new(formula, goal) else {
            return self.rules_out_as_integers(formula, goal);
        };
        magnitudes.ranges(formula).all(|range| {
            let case = magnitudes.case(formula, range);
            self.plainly_rules_out(formula, case.exception)
                && self.rules_out_as_integers(formula, case.goal)
        })
    }

    fn with_lemmas(&mut self, formula: &mut Formula, mut goal: Value) -> Value {
        for (lemma, call) in double_rounding::uses(formula, goal) {
            let mut lemmas = self.shared.lemmas.lock().expect("no thread panics here");
            let proof = lemmas.entry(lemma).or_default().clone();
            drop(lemmas);
            let time_left = std::mem::replace(&mut self.search.time_left, self.allowance);
            if *proof.get_or_init(|| lemma.prove(self)) {
                let instance = lemma.instance(formula, &call.args);
                goal = formula.and(goal, instance);
            }
            self.search.time_left = time_left;
        }
        goal
    }

    /// A known answer is charged what it first took, so that no verdict depends on the order of the work.
    fn answer(&mut self, query: &Query, plan: &[Attempt]) -> Answer {
        match query.truth() {
            Some(true) => return Answer::Found(Model::default()),
            Some(false) => return Answer::Impossible,
            None => {}
        }
        let (key, before) = (query.key(), self.search.time_left);
        let answers = || self.shared.answers.lock().expect("no thread panics here");
        if let Some((answer, time)) = answers().get(&key) {
            self.search.time_left = before.saturating_sub(*time);
            return if *time <= before {
                answer.clone()
            } else {
                Answer::Unknown
            };
        }
        let answer = self.search.decide(query, plan);
        if !matches!(answer, Answer::Unknown) {
            answers().insert(key, (answer.clone(), before - self.search.time_left));
        }
        answer
    }
}
