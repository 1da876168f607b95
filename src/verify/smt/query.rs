//! A goal on its own, numbered from its root, so that goals of one shape are equal.

use std::hash::{Hash, Hasher};

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use super::formula::{Formula, Kind, Model, Substitution, Value};
use crate::meaning::BitOp;

pub struct Query {
    pub formula: Formula,
    pub goal: Value,
}

/// For each variable of a goal, the one that stands for it in a query.
pub struct Renaming(Vec<(Value, Value)>);

impl Query {
    /// An operation that is not `exact` becomes a variable.
    pub fn new(source: &Formula, goal: Value, exact: impl Fn(Value) -> bool) -> (Self, Renaming) {
        let mut formula = Formula::default();
        let mut copies: SecondaryMap<Value, Option<Value>> = SecondaryMap::new();
        let mut renaming = Vec::new();
        for value in source.parts(goal, &Substitution::default()) {
            let node = &source.nodes[value];
            let copy = match node.kind {
                Kind::Variable => {
                    let copy = formula.variable(node.width);
                    renaming.push((value, copy));
                    copy
                }
                Kind::Const(word) => formula.word(word),
                _ if !exact(value) => formula.variable(node.width),
                _ => {
                    let args: SmallVec<[Value; 3]> =
                        node.args.iter().filter_map(|&arg| copies[arg]).collect();
                    node.apply(&mut formula, &args)
                }
            };
            copies[value] = Some(copy);
        }
        let goal = copies[goal].expect("a goal is one of its own parts");
        (Self { formula, goal }, Renaming(renaming))
    }

    /// The terms that the goal needs, each after its operands.
    pub fn parts(&self) -> Vec<Value> {
        self.formula.parts(self.goal, &Substitution::default())
    }

    /// The tests that the goal asks for all of.
    pub fn conjuncts(&self) -> Vec<Value> {
        let (mut tests, mut stack) = (Vec::new(), vec![self.goal]);
        let mut seen: SecondaryMap<Value, bool> = SecondaryMap::new();
        while let Some(test) = stack.pop() {
            let node = &self.formula.nodes[test];
            match node.kind {
                _ if std::mem::replace(&mut seen[test], true) => {}
                Kind::Bits(BitOp::And) => stack.extend(&node.args),
                _ => tests.push(test),
            }
        }
        tests
    }

    /// The answer, if it takes no search.
    pub fn truth(&self) -> Option<bool> {
        let word = self.formula.as_constant(self.goal)?;
        Some(!word.is_zero())
    }

    pub fn has(&self, test: impl Fn(Kind) -> bool) -> bool {
        let mut parts = self.parts().into_iter();
        parts.any(|part| test(self.formula.nodes[part].kind))
    }

    /// The whole query in few bytes. Only equal queries have equal keys.
    pub fn key(&self) -> Vec<u8> {
        let mut key = Transcript(Vec::new());
        for part in self.parts() {
            (part, &self.formula.nodes[part]).hash(&mut key);
        }
        key.0
    }
}

impl Renaming {
    pub fn restore(&self, model: &Model) -> Model {
        let pairs = self.0.iter();
        pairs
            .filter_map(|(original, copy)| Some((*original, *model.get(copy)?)))
            .collect()
    }
}

/// Keeps each number that it is given, less its high zero bytes.
struct Transcript(Vec<u8>);

impl Hasher for Transcript {
    fn write(&mut self, bytes: &[u8]) {
        let last = bytes.iter().rposition(|&byte| byte != 0);
        let kept = &bytes[..last.map_or(0, |last| last + 1)];
        self.0.push(kept.len() as u8);
        self.0.extend_from_slice(kept);
    }

    fn finish(&self) -> u64 {
        unreachable!("a transcript is read whole")
    }
}
