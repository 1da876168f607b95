//! Answers one query, within a limit of cpu time: by chance, by a decision diagram, or with z3.

use std::cell::LazyCell;
use std::collections::BTreeSet;
use std::time::Duration;

use super::diagram::Diagram;
use super::encode::Detail;
use super::formula::{Kind, Value};
use super::query::Query;
use super::solver::Answer;
use super::z3::Z3;
use super::{integers, print};
use crate::meaning::BitOp;

/// What a step of a diagram is charged, on any machine.
const STEP: Duration = Duration::from_nanos(700);
/// About what z3 takes for the least of questions.
const FEW_STEPS: u64 = 25_000;
const SOME_STEPS: u64 = 260_000;
const MOST_STEPS: u64 = 1_300_000;
/// A diagram must remember how each input compares with each other, so it only suits a few.
const MOST_INPUTS: usize = 3;
const SHORT: Duration = Duration::from_millis(200);
const LONG: Duration = Duration::MAX;
/// A diagram that has built less of its circuit after [`SOME_STEPS`] is taken to explode.
const LEAST_PROGRESS: f64 = 0.1;

#[derive(Clone, Copy)]
pub enum Attempt {
    /// Random inputs.
    Sample,
    /// Until the diagram has taken this many steps in all.
    Diagram(u64),
    /// z3 on bit vectors, with this tactic, for at most this long.
    Bits(&'static str, Duration),
    /// z3 on integers.
    Integers(&'static str, Duration),
}

/// Products of sums are kept, or else multiplied out. Neither serves every query, so both get a short try first.
pub fn plan_for_integers(allowance: Duration) -> [Attempt; 4] {
    let kept = "(then simplify (using-params smt :arith.nl.grobner false))";
    let spread = "(then simplify blast-term-ite solve-eqs (using-params simplify :som true) smt)";
    let (short, long) = (SHORT.min(allowance / 32), allowance / 10);
    [(kept, short), (spread, short), (kept, long), (spread, long)]
        .map(|(tactic, time)| Attempt::Integers(tactic, time))
}

/// What to try, in turn. z3 seldom sees through a multiplier, so that gets a part of the `allowance` only.
pub fn plan(query: &Query, detail: Detail, allowance: Duration) -> Vec<Attempt> {
    use {Attempt::*, BitOp::*};
    let has = |ops: &[BitOp]| query.has(|kind| matches!(kind, Kind::Bits(op) if ops.contains(&op)));
    let (multiplies, bits) = (has(&[Mul, UDiv, URem]), |time| Bits("qfbv", time));
    let longest = if detail == Detail::Arithmetic {
        allowance / 4
    } else {
        LONG
    };
    if query.has(|kind| matches!(kind, Kind::Float(..))) {
        return vec![Bits("qffpbv", longest)];
    }
    let mut plan = vec![Sample, Diagram(FEW_STEPS)];
    if !multiplies && !has(&[Add, Sub, Shl, LShr, AShr]) {
        plan.push(Bits("(then simplify bit-blast aig sat)", LONG));
        return plan;
    }
    let suits_diagram = inputs(query) <= MOST_INPUTS;
    if suits_diagram {
        plan.push(Diagram(SOME_STEPS));
    }
    let suits_integers = multiplies && detail < Detail::Arithmetic;
    if suits_diagram || suits_integers {
        plan.push(bits(SHORT));
    }
    if suits_integers {
        plan.extend(plan_for_integers(allowance));
    }
    plan.extend(suits_diagram.then_some(Diagram(MOST_STEPS)));
    plan.push(bits(longest));
    plan
}

/// How many variables of several bits it computes with. One that stands for poison or for a NaN is only picked.
fn inputs(query: &Query) -> usize {
    let (nodes, mut inputs) = (&query.formula.nodes, BTreeSet::<Value>::new());
    for node in query.parts().into_iter().map(|part| &nodes[part]) {
        if !matches!(node.kind, Kind::Select | Kind::Bits(BitOp::Or)) {
            let is_input =
                |&&arg: &&Value| nodes[arg].kind == Kind::Variable && nodes[arg].width > 1;
            inputs.extend(node.args.iter().filter(is_input));
        }
    }
    inputs.len()
}

#[derive(Default)]
pub struct Search {
    /// None before the first question, and after a timeout.
    z3: Option<Z3>,
    pub time_left: Duration,
}

impl Search {
    pub fn start() -> std::io::Result<Self> {
        Ok(Self {
            z3: Some(Z3::start()?),
            time_left: Duration::ZERO,
        })
    }

    pub fn decide(&mut self, query: &Query, plan: &[Attempt]) -> Answer {
        let mut diagram = LazyCell::new(|| Diagram::new(query));
        for &attempt in plan {
            let answer = match attempt {
                _ if self.time_left.is_zero() => break,
                Attempt::Sample => diagram
                    .as_ref()
                    .and_then(Diagram::sample)
                    .map(Answer::Found),
                Attempt::Diagram(steps) => diagram.as_mut().map(|it| self.extend(it, steps)),
                Attempt::Bits(tactic, time) => {
                    let variables = query.formula.variables(query.goal);
                    self.ask(&print::script(query), tactic, &variables, time)
                }
                Attempt::Integers(tactic, time) => self
                    .ask(&integers::script(query), tactic, &[], time)
                    .filter(|answer| matches!(answer, Answer::Impossible)),
            };
            if let Some(answer @ (Answer::Impossible | Answer::Found(_))) = answer {
                return answer;
            }
        }
        Answer::Unknown
    }

    fn extend(&mut self, diagram: &mut Diagram, most_steps: u64) -> Answer {
        let before = diagram.steps();
        if before >= SOME_STEPS && diagram.progress() < LEAST_PROGRESS {
            return Answer::Unknown;
        }
        let affordable = self.time_left.div_duration_f64(STEP) as u64;
        let answer = diagram.decide(most_steps.min(before.saturating_add(affordable)));
        let taken = STEP * (diagram.steps() - before) as u32;
        self.time_left = self.time_left.saturating_sub(taken);
        answer
    }

    fn ask(
        &mut self,
        commands: &str,
        tactic: &str,
        variables: &[Value],
        time: Duration,
    ) -> Option<Answer> {
        let mut z3 = self.z3.take().or_else(|| Z3::start().ok())?;
        let start = z3.clock();
        let limit = start.saturating_add(time.min(self.time_left));
        let answer = z3.decide(commands, tactic, variables, limit);
        self.time_left = self
            .time_left
            .saturating_sub(z3.clock().saturating_sub(start));
        self.z3 = answer.is_some().then_some(z3);
        answer
    }
}
