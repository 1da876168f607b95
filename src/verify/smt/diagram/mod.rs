//! Decides a query for all inputs at once, by building the decision diagram of its goal.
//!
//! Diagrams stay small for comparisons, sums, shifts and conversions, where z3 can take seconds.
//! They explode on products.

mod gates;
mod sample;
mod table;

use std::cmp::Reverse;

use cranelift_entity::SecondaryMap;

use self::gates::{Circuit, Gate};
use self::table::{Edge, Table};
use super::formula::{Kind, Model, Value};
use super::query::Query;
use super::solver::Answer;
use crate::meaning::{BitOp, Domain, Word};

/// Bounds the depth of recursion.
const MOST_LEVELS: usize = 2048;
const MOST_GATES: usize = 100_000;

/// A diagram in the making, which can be left and taken up again.
pub struct Diagram {
    /// The variable and the column that each level tests.
    levels: Vec<(Value, u32)>,
    gates: Vec<Gate>,
    goal: Edge,
    table: Table,
    /// The diagram of each gate, once it is known.
    built: Vec<Option<Edge>>,
    /// The gates that wait for their operands.
    pending: Vec<usize>,
}

impl Diagram {
    /// `None` if the query is too large, or computes with floats.
    pub fn new(query: &Query) -> Option<Self> {
        let (formula, parts) = (&query.formula, query.parts());
        let levels = levels(query, &parts);
        if levels.len() > MOST_LEVELS || query.has(|kind| matches!(kind, Kind::Float(..))) {
            return None;
        }
        let mut circuit = Circuit::new();
        let mut words: SecondaryMap<Value, Vec<Edge>> = SecondaryMap::new();
        for (level, &(variable, _)) in levels.iter().enumerate().rev() {
            words[variable].push(circuit.input(level as u32));
        }
        for part in parts {
            let node = &formula.nodes[part];
            let args: Vec<&[Edge]> = node.args.iter().map(|&arg| &words[arg][..]).collect();
            if let Some(bits) = circuit.apply(node, &args) {
                words[part] = bits;
            }
            if circuit.gates.len() > MOST_GATES {
                return None;
            }
        }
        let (plain, differences) = conjuncts(query);
        let mut goal = Edge::TRUE;
        for test in plain {
            goal = circuit.and(goal, words[test][0]);
        }
        for [a, b] in differences {
            goal = circuit.differ_given(goal, &words[a], &words[b]);
        }
        Some(Self {
            levels,
            built: vec![None; circuit.gates.len()],
            gates: circuit.gates,
            goal,
            table: Table::new(),
            pending: vec![goal.node()],
        })
    }

    pub fn steps(&self) -> u64 {
        self.table.steps
    }

    /// The share of the gates that are built.
    pub fn progress(&self) -> f64 {
        self.built.iter().flatten().count() as f64 / self.built.len() as f64
    }

    /// A model that turns up by chance.
    pub fn sample(&self) -> Option<Model> {
        sample::sample(&self.levels, &self.gates, self.goal).map(|set| self.model(set))
    }

    /// Goes on until the answer is known, or this many steps have been taken in all.
    pub fn decide(&mut self, most_steps: u64) -> Answer {
        self.table.most_steps = most_steps;
        match self.build() {
            None => Answer::Unknown,
            Some(Edge::FALSE) => Answer::Impossible,
            Some(goal) => Answer::Found(self.model(self.table.example(goal))),
        }
    }

    fn model(&self, set: Vec<u32>) -> Model {
        let mut model = Model::default();
        for level in set {
            let (variable, column) = self.levels[level as usize];
            *model.entry(variable).or_default() |= 1u64.unbounded_shl(column);
        }
        model
    }

    fn build(&mut self) -> Option<Edge> {
        while let Some(&gate) = self.pending.last() {
            let diagram = match self.gates[gate] {
                Gate::False => Edge::FALSE,
                Gate::Input { level } => self.table.variable(level),
                Gate::Choice(edges) => match self.operands(edges) {
                    Ok([test, yes, no]) => self.table.choose(test, yes, no)?,
                    Err(missing) => {
                        self.pending.push(missing);
                        continue;
                    }
                },
            };
            self.built[gate] = Some(diagram);
            self.pending.pop();
        }
        self.diagram_of(self.goal).ok()
    }

    /// Or a gate to build first. An arm that the test never picks is not built.
    fn operands(&self, [test, yes, no]: [Edge; 3]) -> Result<[Edge; 3], usize> {
        let test = self.diagram_of(test)?;
        let arm = |arm: Edge, is_dead: bool| match is_dead {
            true => Ok(Edge::FALSE),
            false => self.diagram_of(arm),
        };
        Ok([
            test,
            arm(yes, test == Edge::FALSE)?,
            arm(no, test == Edge::TRUE)?,
        ])
    }

    fn diagram_of(&self, edge: Edge) -> Result<Edge, usize> {
        let diagram = self.built[edge.node()].ok_or(edge.node())?;
        Ok(diagram.negated_if(edge.is_negated()))
    }
}

/// The tests that the goal asks for all of, and apart from them the pairs of words that must differ.
fn conjuncts(query: &Query) -> (Vec<Value>, Vec<[Value; 2]>) {
    let nodes = &query.formula.nodes;
    let (mut plain, mut differences) = (Vec::new(), Vec::new());
    for test in query.conjuncts() {
        match (nodes[test].kind, &nodes[test].args[..]) {
            (Kind::Bits(BitOp::Xor), &[equal, flip])
                if nodes[equal].kind == Kind::Bits(BitOp::Eq)
                    && query.formula.as_constant(flip) == Some(Word::new(1, 1))
                    && query.formula.as_constant(nodes[equal].args[1]).is_none() =>
            {
                differences.push([nodes[equal].args[0], nodes[equal].args[1]]);
            }
            _ => plain.push(test),
        }
    }
    (plain, differences)
}

/// Single bits and shift counts come first. Then all words go down together, column by column.
fn levels(query: &Query, parts: &[Value]) -> Vec<(Value, u32)> {
    let formula = &query.formula;
    let mut steers: SecondaryMap<Value, bool> = SecondaryMap::new();
    for &part in parts.iter().rev() {
        let node = &formula.nodes[part];
        match node.kind {
            Kind::Bits(BitOp::Shl | BitOp::LShr | BitOp::AShr) => steers[node.args[1]] = true,
            // An exponent is at the top of its word already.
            Kind::Extract { low: 1.. } => {}
            _ if steers[part] && node.width > 1 => {
                node.args.iter().for_each(|&arg| steers[arg] = true)
            }
            _ => {}
        }
    }
    let mut levels = Vec::new();
    for variable in formula.variables(query.goal) {
        levels.extend((0..formula.width(variable)).map(|column| (variable, column)));
    }
    levels.sort_by_key(|&(variable, column)| {
        (
            formula.width(variable) > 1,
            !steers[variable],
            Reverse(column),
        )
    });
    levels
}
