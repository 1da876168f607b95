//! Guesses how a term should make its choices so as to give a wanted value.
//!
//! Any guess is a lawful way to choose, so a bad one costs time and never soundness.

use cranelift_entity::SecondaryMap;
use quickcheck::Gen;

use super::formula::{Choice, Formula, Kind, Model, Node, Substitution, Value};
use crate::meaning::{BitOp, Domain};

const MOST_WISHES: usize = 4;
const RANDOM_GUESSES: usize = 400;

pub struct Witnesses {
    pub term: Value,
    /// Each choice's variable, and the terms that it might be, the likeliest first.
    options: Vec<(Value, Vec<Value>)>,
}

impl Witnesses {
    /// Neither `wanted` nor the `hints` depend on the `choices`.
    pub fn new(
        formula: &mut Formula,
        term: Value,
        choices: &[Choice],
        wanted: Value,
        hints: &[Value],
    ) -> Self {
        let wishes = wishes(formula, term, choices, wanted);
        let mut options = Vec::new();
        for &Choice {
            variable, between, ..
        } in choices
        {
            let width = formula.width(variable);
            let mut terms = match between {
                None => wishes[variable].clone(),
                Some([result, first, second]) => {
                    let is_second = |&wish: &Value| match wish == first {
                        true => formula.constant(1, 0),
                        false => formula.bits(BitOp::Eq, second, wish),
                    };
                    wishes[result].iter().map(is_second).collect()
                }
            };
            terms.extend([0, u64::MAX].map(|bits| formula.constant(width, bits)));
            if between.is_none() {
                terms.push(formula.with(BitOp::Xor, terms[0], 1 << (width - 1)));
                for &hint in hints {
                    let spare = formula.width(hint).checked_sub(width);
                    let lows = spare.into_iter().flat_map(|spare| [0, spare]);
                    terms.extend(lows.map(|low| formula.extract(hint, low, width)));
                }
            }
            options.push((variable, terms));
        }
        Self { term, options }
    }

    pub fn variables(&self) -> impl Iterator<Item = Value> {
        self.options.iter().map(|(variable, _)| *variable)
    }

    pub fn likeliest(&self) -> Substitution {
        let firsts = self.options.iter();
        firsts
            .map(|(variable, terms)| (*variable, terms[0]))
            .collect()
    }

    /// A way to choose under which the term gives `bits` in this model.
    pub fn search(&self, formula: &Formula, model: &Model, bits: u64) -> Option<Substitution> {
        let works = |guess: &Substitution| formula.evaluate_with(self.term, model, guess) == bits;
        let with_one_change = self.options.iter().flat_map(|(variable, terms)| {
            terms.iter().map(|&term| {
                let mut guess = self.likeliest();
                guess.insert(*variable, term);
                guess
            })
        });
        let mut random = Gen::from_size_and_seed(1, 1);
        let at_random = (0..RANDOM_GUESSES).map(|_| {
            let picks = self.options.iter().map(|(variable, terms)| {
                (
                    *variable,
                    *random.choose(terms).expect("a choice has options"),
                )
            });
            picks.collect()
        });
        let mut guess = with_one_change.chain(at_random).find(works)?;
        // A guess with fewer changes is likelier to serve other inputs too.
        for (variable, terms) in &self.options {
            let changed = guess.insert(*variable, terms[0]);
            if !works(&guess) {
                guess.extend(changed.map(|term| (*variable, term)));
            }
        }
        Some(guess)
    }
}

/// What each part of `term` would have to be, found by undoing operations from the root down.
fn wishes(
    formula: &mut Formula,
    term: Value,
    choices: &[Choice],
    wanted: Value,
) -> SecondaryMap<Value, Vec<Value>> {
    let parts = formula.parts(term, &Substitution::default());
    let mut is_free: SecondaryMap<Value, bool> = SecondaryMap::new();
    choices
        .iter()
        .for_each(|choice| is_free[choice.variable] = true);
    for &part in &parts {
        is_free[part] |= formula.nodes[part].args.iter().any(|&arg| is_free[arg]);
    }
    let mut wishes: SecondaryMap<Value, Vec<Value>> = SecondaryMap::new();
    wishes[term].push(wanted);
    for &part in parts.iter().rev() {
        let node = formula.nodes[part].clone();
        for wish in wishes[part].clone() {
            for (at, &arg) in node
                .args
                .iter()
                .enumerate()
                .filter(|(_, arg)| is_free[**arg])
            {
                let other = node.args.get(1 - at.min(1)).copied();
                let fixed = other.filter(|&other| !is_free[other]);
                if let Some(inner) = undo(formula, &node, at, fixed, wish)
                    && wishes[arg].len() < MOST_WISHES
                    && !wishes[arg].contains(&inner)
                {
                    wishes[arg].push(inner);
                }
            }
        }
    }
    wishes
}

/// The operand `at` that gives `wish`. `fixed` is the other operand, if no choice moves it.
fn undo(
    d: &mut Formula,
    node: &Node,
    at: usize,
    fixed: Option<Value>,
    wish: Value,
) -> Option<Value> {
    let width = d.width(node.args[at]);
    Some(match (node.kind, at, fixed) {
        (Kind::Select, 1 | 2, _) => wish,
        (Kind::Concat, 0, _) => d.extract(wish, node.width - width, width),
        (Kind::Concat | Kind::Extend { .. }, ..) => d.extract(wish, 0, width),
        (Kind::Extract { low }, ..) => {
            let wide = d.extend(wish, width, false);
            d.with(BitOp::Shl, wide, low.into())
        }
        (Kind::Bits(BitOp::Xor), _, Some(other)) => d.bits(BitOp::Xor, wish, other),
        (Kind::Bits(BitOp::Add), _, Some(other)) => d.bits(BitOp::Sub, wish, other),
        (Kind::Bits(BitOp::Sub), 0, Some(other)) => d.bits(BitOp::Add, wish, other),
        (Kind::Bits(BitOp::Sub), 1, Some(other)) => d.bits(BitOp::Sub, other, wish),
        (Kind::Bits(BitOp::Shl), 0, Some(count)) => d.bits(BitOp::LShr, wish, count),
        (Kind::Bits(BitOp::LShr | BitOp::AShr), 0, Some(count)) => d.bits(BitOp::Shl, wish, count),
        (Kind::Bits(BitOp::And | BitOp::Or | BitOp::Xor | BitOp::Add), ..) => wish,
        _ => return None,
    })
}
