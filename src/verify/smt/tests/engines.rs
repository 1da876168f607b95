//! Each way of answering a query is checked against plain evaluation, on random terms.

use std::time::Duration;

use quickcheck::Gen;

use crate::meaning::{BitOp, Concrete, Domain, Ty, Word, mask};
use crate::verify::inputs::{below, uniform, value};
use crate::verify::smt::columns::narrow;
use crate::verify::smt::diagram::Diagram;
use crate::verify::smt::query::Query;
use crate::verify::smt::search::{Attempt, Search};
use crate::verify::smt::{Answer, Formula, Model, Value};

const TESTS: [BitOp; 3] = [BitOp::Eq, BitOp::Ult, BitOp::Slt];

fn generator(seed: u64) -> Gen {
    Gen::from_size_and_seed(1, seed)
}

/// The same few operations in any domain. The inputs and the result have one width.
fn any_term<D: Domain>(d: &mut D, seed: u64, inputs: &[D::Value], size: usize) -> D::Value {
    use BitOp::*;
    let (random, width) = (&mut generator(seed), d.width(inputs[0]));
    let mut terms = inputs.to_vec();
    for _ in 0..size {
        let (a, c) = (terms[terms.len() - 1], terms[below(random, terms.len())]);
        let b = match below(random, 2) {
            0 => d.constant(width, value(random, Ty::int(width))),
            _ => terms[below(random, terms.len())],
        };
        let cut = 1 + below(random, width as usize - 1) as u32;
        let ops = [Add, Sub, Mul, UDiv, URem, And, Or, Xor, Shl, LShr, AShr];
        terms.push(match below(random, 8) {
            0 => {
                let test = d.bits(TESTS[below(random, 3)], a, b);
                d.select(test, c, a)
            }
            1 => {
                let (high, low) = (d.extract(a, 0, cut), d.extract(b, cut, width - cut));
                d.concat(high, low)
            }
            2 => {
                let signed = below(random, 2) == 0;
                let [a, b] = [a, b].map(|it| d.extend(it, 2 * width, signed));
                let product = d.bits(Mul, a, b);
                d.extract(product, width, width)
            }
            _ => d.bits(ops[below(random, ops.len())], a, b),
        });
    }
    terms[terms.len() - 1]
}

fn concretely(seed: u64, width: u32, inputs: [u64; 2], size: usize) -> u64 {
    let words = inputs.map(|bits| Word::new(width, bits));
    any_term(&mut Concrete::default(), seed, &words, size).bits()
}

fn by_diagram(query: &Query) -> Option<Model> {
    match Diagram::new(query).unwrap().decide(u64::MAX) {
        Answer::Found(model) => Some(model),
        Answer::Impossible => None,
        Answer::Unknown => unreachable!("it has all the steps there are"),
    }
}

#[test]
fn a_formula_simplifies_without_changing_a_value() {
    let random = &mut generator(1);
    for (seed, width) in (0..3000).zip([5, 32, 64].into_iter().cycle()) {
        let mut formula = Formula::default();
        let variables = [width; 2].map(|width| formula.variable(width));
        let term = any_term(&mut formula, seed, &variables, 3);
        let inputs = [(); 2].map(|()| value(random, Ty::int(width)));
        let model = variables.into_iter().zip(inputs).collect();
        assert_eq!(
            formula.evaluate(term, &model),
            concretely(seed, width, inputs, 3),
            "{seed}"
        );
    }
}

#[test]
fn a_diagram_has_a_model_exactly_if_some_input_is_one() {
    for (seed, width) in (0..400).zip([3, 4, 5].into_iter().cycle()) {
        let mut formula = Formula::default();
        let variables = [width; 2].map(|width| formula.variable(width));
        let [one, other] = [seed, seed + 1].map(|seed| any_term(&mut formula, seed, &variables, 3));
        let wanted = value(&mut generator(seed), Ty::int(width));
        let (hits, same) = (
            formula.with(BitOp::Eq, one, wanted),
            formula.bits(BitOp::Eq, one, other),
        );
        let differs = formula.not(same);
        let goal = formula.and(hits, differs);
        let meets = |inputs| {
            let [one, other] = [seed, seed + 1].map(|seed| concretely(seed, width, inputs, 3));
            one == wanted && one != other
        };
        let (query, renaming) = Query::new(&formula, goal, |_| true);
        let sampled = Diagram::new(&query).unwrap().sample();
        let found = by_diagram(&query);
        let exists = (0..1 << (2 * width)).any(|bits| meets([bits >> width, bits & mask(width)]));
        assert_eq!(found.is_some(), exists, "{seed}");
        for model in found.iter().chain(&sampled).map(|it| renaming.restore(it)) {
            assert!(
                meets(variables.map(|it| formula.evaluate(it, &model))),
                "{seed}"
            );
        }
    }
}

/// Many comparisons of words that are selected, masked and flipped, and at times mixed.
fn any_order(formula: &mut Formula, random: &mut Gen) -> Value {
    let mut words: Vec<Value> = (0..=below(random, 3))
        .map(|_| formula.variable(12))
        .collect();
    let mut goal = formula.constant(1, 1);
    let constants = [
        0,
        0xfff,
        [0xfff, 0x800, 0x7ff, 0xfc0, 0x001][below(random, 5)],
    ];
    for _ in 0..2 + below(random, 9) {
        let [a, b] = [(); 2].map(|()| words[below(random, words.len())]);
        let constant = formula.like(a, constants[below(random, 3)]);
        let op = [BitOp::And, BitOp::Or, BitOp::Xor, BitOp::Xor][below(random, 4)];
        let changed = formula.bits(op, a, if below(random, 20) == 0 { b } else { constant });
        let other = if below(random, 4) == 0 { constant } else { b };
        let test = match below(random, 8) {
            0 => formula.extract(a, below(random, 12) as u32, 1),
            _ => formula.bits(TESTS[below(random, 3)], changed, other),
        };
        words.extend([changed, formula.select(test, a, b)]);
        let test = formula.with(BitOp::Xor, test, uniform(random) & 1);
        goal = formula.and(goal, test);
    }
    goal
}

#[test]
fn dropping_columns_keeps_the_answer() {
    let (random, mut narrowed, mut met) = (&mut generator(2), 0, 0);
    for round in 0..2000 {
        let mut formula = Formula::default();
        let goal = any_order(&mut formula, random);
        let (wide, _) = Query::new(&formula, goal, |_| true);
        let (query, widening) = narrow(&wide);
        let found = by_diagram(&query).map(|model| widening.restore(&model));
        assert_eq!(found.is_some(), by_diagram(&wide).is_some(), "{round}");
        if let Some(model) = found {
            assert_eq!(wide.formula.evaluate(wide.goal, &model), 1, "{round}");
            met += 1;
        }
        let variables = query.formula.variables(query.goal);
        narrowed += usize::from(variables.iter().any(|&it| query.formula.width(it) < 12));
    }
    assert!(narrowed > 500 && met > 200, "{narrowed} {met}");
}

/// The hardest case: every value that a run can hold is a different one.
#[test]
fn the_columns_that_stay_hold_a_full_chain() {
    for count in 1..=8 {
        let mut formula = Formula::default();
        let mut chain = vec![formula.constant(16, 0)];
        chain.extend((0..count).map(|_| formula.variable(16)));
        let flipped: Vec<Value> = chain.iter().rev().map(|&it| formula.not(it)).collect();
        chain.extend(flipped);
        let mut goal = formula.constant(1, 1);
        for pair in chain.windows(2) {
            let rises = formula.bits(BitOp::Ult, pair[0], pair[1]);
            goal = formula.and(goal, rises);
        }
        let (query, _) = narrow(&Query::new(&formula, goal, |_| true).0);
        let mut search = Search::start().unwrap();
        search.time_left = Duration::MAX;
        let answer = search.decide(&query, &[Attempt::Bits("qfbv", Duration::MAX)]);
        assert!(matches!(answer, Answer::Found(_)), "{count}");
    }
}

#[test]
fn integers_rule_out_false_results_and_never_true_ones() {
    let (random, mut search, mut ruled_out) = (&mut generator(3), Search::start().unwrap(), 0);
    search.time_left = Duration::MAX;
    for (seed, width) in (0..240).zip([4, 32, 64].into_iter().cycle()) {
        let inputs = [(); 2].map(|()| value(random, Ty::int(width)));
        let mut is_ruled_out = |result: u64| {
            let mut formula = Formula::default();
            let variables = [width; 2].map(|width| formula.variable(width));
            let term = any_term(&mut formula, seed, &variables, 2);
            let mut goal = formula.with(BitOp::Eq, term, result);
            for (variable, bits) in variables.into_iter().zip(inputs) {
                let is_given = formula.with(BitOp::Eq, variable, bits);
                // Bounds of this kind are read into the variable.
                let limit = formula.like(variable, bits.saturating_add(seed % 5).min(mask(width)));
                let is_under = formula.bits(BitOp::Ult, variable, limit);
                goal = formula.and(goal, is_given);
                if formula.evaluate(limit, &Model::default()) > bits {
                    goal = formula.and(goal, is_under);
                }
            }
            let (query, _) = Query::new(&formula, goal, |_| true);
            let attempt = Attempt::Integers(
                "(then simplify propagate-values solve-eqs smt)",
                Duration::from_secs(1),
            );
            matches!(search.decide(&query, &[attempt]), Answer::Impossible)
        };
        let result = concretely(seed, width, inputs, 2);
        assert!(!is_ruled_out(result), "{seed}");
        ruled_out += usize::from(is_ruled_out(result ^ 1));
    }
    assert!(ruled_out > 150, "{ruled_out}");
}
