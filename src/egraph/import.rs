//! Puts a program's values into a new e-graph. The `choose` rules settle every flag on the way in.

mod source;

use cranelift_entity::SecondaryMap;
use egg::Id;
use smallvec::SmallVec;

use super::Task;
use super::analysis::{Knowledge, Point};
use super::graph::Graph;
use super::node::Label;
use crate::ir::Flags;
use crate::prepare::{Program, Value, ValueId};
use crate::rules::{Expr, Head, Rule};
use source::Source;

/// How often the result of a choice may itself be replaced.
const DEEPEST_CHOICE: u32 = 4;
/// No result is replaced once the choices for one operation have built this many nodes.
const MOST_CHOSEN_NODES: u32 = 1000;

pub struct Imported<'a> {
    pub graph: Graph<'a>,
    pub program: &'a Program,
    /// [`Program::values_in_order`].
    pub order: Vec<ValueId>,
    pub classes: SecondaryMap<ValueId, Id>,
    /// For each effect, in the order of the blocks, the class where its instruction is chosen.
    /// Its results are inputs in classes of their own. One that needs no selection has none.
    pub effects: Vec<Option<Id>>,
}

fn points(program: &Program) -> SecondaryMap<ValueId, Point> {
    let mut points = SecondaryMap::new();
    let mut point: Point = 0;
    for block in &program.blocks {
        block.params.iter().for_each(|&param| points[param] = point);
        for effect in &block.effects {
            point += 1;
            effect
                .results
                .iter()
                .for_each(|&result| points[result] = point);
        }
        point += 1;
    }
    points
}

pub fn import(
    Task {
        program,
        isa,
        budget,
        records,
        ..
    }: Task,
) -> Imported {
    let knowledge = Knowledge::new(isa, program, points(program));
    let mut graph = Graph::new(knowledge, budget.is_some());
    graph.journal = records.then(Vec::new);
    let mut classes: SecondaryMap<ValueId, Id> = SecondaryMap::new();
    classes.resize(program.values.len());
    let of = |classes: &SecondaryMap<ValueId, Id>, args: &[ValueId]| -> SmallVec<[Id; 4]> {
        args.iter().map(|&arg| classes[arg]).collect()
    };
    let order = program.values_in_order();
    let source = Source::new(program, &order);
    for &value in &order {
        classes[value] = match program.values[value] {
            Value::Input { .. } => graph.add(Label::Input(value), &[]),
            Value::Const { width, bits } => graph.add(Label::Const { width, bits }, &[]),
            Value::Undefined { width } => graph.add(Label::Const { width, bits: 0 }, &[]),
            Value::Symbol { id, width } => graph.add(Label::Symbol { id, width }, &[]),
            Value::Frame { offset, width } => graph.add(Label::Frame { offset, width }, &[]),
            Value::Same(other) => classes[other],
            Value::Tuple(ref parts) => graph.add(Label::Tuple, &of(&classes, parts)),
            Value::Apply(ref applied) => match source.nested_choice(&graph, applied, &classes) {
                Some((rule, bound)) => graph.take(rule, &bound, 0, &mut 0),
                None => {
                    let flags = applied.flags | source.surroundings(value, applied);
                    graph.choose(applied.head, &of(&classes, &applied.args), flags, 0, &mut 0)
                }
            },
        };
    }
    let effects = program
        .blocks
        .iter()
        .flat_map(|block| &block.effects)
        .map(|effect| Some(graph.add(Label::Apply(effect.head()?), &of(&classes, &effect.args))))
        .collect();
    graph.rebuild();
    Imported {
        graph,
        program,
        order,
        classes,
        effects,
    }
}

impl<'a> Graph<'a> {
    /// All users get the one class that this gives, so it may be any refinement.
    fn choose(&mut self, head: Head, args: &[Id], flags: Flags, depth: u32, built: &mut u32) -> Id {
        *built += 1;
        let may_choose = depth < DEEPEST_CHOICE && *built <= MOST_CHOSEN_NODES;
        if let Some(operator) = head.operator().filter(|_| may_choose) {
            let node = self.node(Label::Apply(head), args);
            if let Some((rule, found)) =
                self.first_match(&self.isa.menu(operator).choices, &node, flags)
            {
                return self.take(rule, &found.bound, depth, built);
            }
        }
        self.build(head, args, true).class
    }

    fn take(&mut self, rule: &'a Rule, bound: &[Id], depth: u32, built: &mut u32) -> Id {
        let class = self.choose_within(&rule.right, bound, depth + 1, built);
        self.note(rule, bound, None, class);
        class
    }

    fn choose_within(&mut self, expr: &Expr, bound: &[Id], depth: u32, built: &mut u32) -> Id {
        let Expr::Apply(head, args) = expr else {
            return self.instantiate(expr, bound, true).class;
        };
        let args: SmallVec<[Id; 4]> = args
            .iter()
            .map(|arg| self.choose_within(arg, bound, depth, built))
            .collect();
        self.choose(*head, &args, Flags::empty(), depth, built)
    }
}
