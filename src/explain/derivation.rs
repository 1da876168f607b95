//! Follows the chosen code back to the source, and so finds which of the rules that fired led to it.
//!
//! An `Id` here is one node as it was added, and its operands are the nodes that it named then. The
//! firings link nodes. Where the code uses another node than its user named, the links between the
//! two are the reason, and so in turn is whatever their patterns matched.

use std::collections::{BTreeSet, VecDeque};

use egg::{Id, Language};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Solution;
use crate::egraph::{Firing, Graph, Imported, Label, Node, Source, State, Way};
use crate::machine;
use crate::rules::{Expr, Head};

#[derive(Default)]
pub struct Derivation {
    /// Positions in the journal.
    pub firings: BTreeSet<usize>,
    /// The nodes that the chosen instructions compute, each in its canonical form.
    pub covered: FxHashSet<Node>,
    /// Each class in whose place the code computes one that is offered for it, and that one.
    pub taken_offers: FxHashSet<(Id, Id)>,
    /// The classes that became constants by their facts alone.
    pub folded: BTreeSet<Id>,
}

/// A part of an expression, found where its user named the node `at`.
#[derive(Clone, Copy)]
enum Found {
    Node { at: Id, node: Id },
    Variable { at: Id, index: usize },
}

struct Tracer<'s, 'a> {
    graph: &'s Graph<'a>,
    journal: &'s [Firing<'a>],
    /// By class, oldest first.
    members: FxHashMap<Id, Vec<Id>>,
    /// From a node to another, by a firing or else by congruence.
    links: FxHashMap<Id, Vec<(Id, Option<usize>)>>,
    /// The firings whose patterns are still to be followed.
    pending: Vec<usize>,
    touched: FxHashSet<Id>,
    found: Derivation,
}

pub fn trace(solution: &Solution) -> Derivation {
    let mut tracer = Tracer::new(&solution.imported.graph);
    let mut goals = roots(solution);
    let mut seen: FxHashSet<(Id, State)> = FxHashSet::default();
    while let Some((at, state)) = goals.pop() {
        if seen.insert((at, state)) {
            tracer.follow_code(solution, at, state, &mut goals);
        }
    }
    while let Some(index) = tracer.pending.pop() {
        tracer.follow_pattern(index);
    }
    for (index, firing) in tracer.journal.iter().enumerate() {
        if firing.round == 0 && tracer.touched.contains(&tracer.graph.find(firing.result)) {
            tracer.found.firings.insert(index);
        }
    }
    tracer.found
}

/// Each state that the skeleton asks for, with the node that the skeleton names.
fn roots(solution: &Solution) -> Vec<(Id, State)> {
    let Imported {
        graph,
        program,
        classes,
        effects,
        ..
    } = solution.imported;
    let mut named: Vec<Id> = effects.iter().flatten().copied().collect();
    for block in &program.blocks {
        let requests = block.effects.iter().filter(|it| it.head().is_none());
        let passed = block.exit.edges().iter().flat_map(|edge| &edge.args);
        let values = requests.flat_map(|it| &it.args).chain(passed).copied();
        named.extend(values.chain(block.exit.operands()).map(|it| classes[it]));
    }
    let asked: FxHashSet<State> = solution.candidates.roots().collect();
    let states = |at: Id| {
        let states = solution.candidates.states_of(graph.find(at));
        states.map(move |state| (at, state))
    };
    let pairs = named.into_iter().flat_map(states);
    pairs.filter(|(_, state)| asked.contains(state)).collect()
}

impl<'s, 'a> Tracer<'s, 'a> {
    fn new(graph: &'s Graph<'a>) -> Self {
        let mut tracer = Self {
            graph,
            journal: graph.journal.as_deref().unwrap_or_default(),
            members: FxHashMap::default(),
            links: FxHashMap::default(),
            pending: Vec::new(),
            touched: FxHashSet::default(),
            found: Derivation::default(),
        };
        let mut oldest: FxHashMap<Node, Id> = FxHashMap::default();
        for id in (0..graph.size()).map(Id::from) {
            tracer.members.entry(graph.find(id)).or_default().push(id);
            let twin = *oldest.entry(tracer.canonical(id)).or_insert(id);
            tracer.link(id, twin, None);
        }
        for (index, firing) in tracer.journal.iter().enumerate() {
            if let Some((from, to)) = tracer.ends(firing) {
                tracer.link(from, to, Some(index));
            }
        }
        tracer
    }

    fn node(&self, id: Id) -> &'s Node {
        self.graph.egraph.id_to_node(id)
    }

    fn canonical(&self, id: Id) -> Node {
        let mut node = self.node(id).clone();
        node.update_children(|arg| self.graph.find(arg));
        node
    }

    /// An offer leads one way.
    fn link(&mut self, from: Id, to: Id, firing: Option<usize>) {
        if from != to {
            self.links.entry(from).or_default().push((to, firing));
            if self.graph.find(from) == self.graph.find(to) {
                self.links.entry(to).or_default().push((from, firing));
            }
        }
    }

    /// The nodes that the two sides of a firing stand for.
    fn ends(&self, firing: &Firing) -> Option<(Id, Id)> {
        let Firing { rule, bound, .. } = firing;
        let left = self.locate(&rule.left, bound, firing.class?)?;
        let right = self.locate(&rule.right, bound, firing.result);
        let to = right.and_then(|right| match *right.first()? {
            Found::Node { node, .. } => Some(node),
            Found::Variable { index: wanted, .. } => left.iter().find_map(|found| match *found {
                Found::Variable { at, index } if index == wanted => Some(at),
                _ => None,
            }),
        });
        match *left.first()? {
            Found::Node { node, .. } => Some((node, to.unwrap_or(firing.result))),
            Found::Variable { .. } => None,
        }
    }

    /// The class of `at`, and then those that are offered for it.
    fn reach(&self, at: Id) -> impl Iterator<Item = Id> {
        let offers = self.graph.data(at).offers.iter().copied();
        let classes = std::iter::once(at).chain(offers);
        classes.map(|class| self.graph.find(class))
    }

    /// The nodes that may stand for `at`, the oldest of its own class first.
    fn stand_ins(&self, at: Id) -> impl Iterator<Item = Id> {
        let members = self.reach(at).flat_map(|class| &self.members[&class]);
        members.copied()
    }

    /// The parts of an expression whose variables are known, its root first.
    fn locate(&self, expr: &Expr, bound: &[Id], at: Id) -> Option<Vec<Found>> {
        let (head, patterns) = match *expr {
            Expr::Any => return Some(Vec::new()),
            Expr::Var(index) => {
                let wanted = self.graph.find(bound[index]);
                let is_reached = self.reach(at).any(|class| class == wanted);
                return is_reached.then(|| vec![Found::Variable { at, index }]);
            }
            Expr::Const { width, bits } => {
                let is_it = |id: &Id| self.node(*id).label == Label::Const { width, bits };
                let node = self.stand_ins(at).find(is_it)?;
                return Some(vec![Found::Node { at, node }]);
            }
            Expr::Apply(head, ref patterns) => (head, patterns),
        };
        let mut nodes = self.stand_ins(at);
        nodes.find_map(|node| {
            let args = &Some(self.node(node))
                .filter(|it| it.head() == Some(head))?
                .args;
            let in_order = |is_swapped: bool| {
                let mut found = vec![Found::Node { at, node }];
                for (index, pattern) in patterns.iter().enumerate() {
                    let index = index ^ usize::from(is_swapped && index < 2);
                    found.extend(self.locate(pattern, bound, args[index])?);
                }
                Some(found)
            };
            in_order(false).or_else(|| head.commutes().then(|| in_order(true))?)
        })
    }

    /// Counts the fewest firings that lead from `at` to `node`, of those before `limit`.
    fn connect(&mut self, at: Id, node: Id, limit: usize) {
        self.touched
            .extend([at, node].map(|id| self.graph.find(id)));
        let mut ways: FxHashMap<Id, (Id, Option<usize>)> = FxHashMap::default();
        let mut queue = VecDeque::from([at]);
        while let Some(from) = queue.pop_front().filter(|&from| from != node) {
            for &(to, firing) in self.links.get(&from).into_iter().flatten() {
                if to != at && firing < Some(limit) && !ways.contains_key(&to) {
                    ways.insert(to, (from, firing));
                    queue.push_back(to);
                }
            }
        }
        let is_constant = matches!(self.node(node).label, Label::Const { .. });
        if is_constant && at != node && !ways.contains_key(&node) {
            self.found.folded.insert(self.graph.find(at));
        }
        let mut end = node;
        while let Some(&(from, firing)) = ways.get(&end) {
            let is_new = |firing: &usize| self.found.firings.insert(*firing);
            self.pending.extend(firing.filter(is_new));
            end = from;
        }
    }

    fn follow_pattern(&mut self, index: usize) {
        let Firing {
            rule, bound, class, ..
        } = &self.journal[index];
        let left = class.and_then(|class| self.locate(&rule.left, bound, class));
        for found in left.into_iter().flatten().skip(1) {
            match found {
                Found::Node { at, node } => self.connect(at, node, index),
                Found::Variable { at, .. } => _ = self.touched.insert(self.graph.find(at)),
            }
        }
        // These simplified its result while it was being built.
        let is_inner = |&earlier: &usize| {
            let Firing { class, round, .. } = self.journal[earlier];
            class.is_none() && round > 0
        };
        let inner = (0..index).rev().take_while(is_inner);
        self.found.firings.extend(inner);
    }

    fn follow_code(
        &mut self,
        solution: &Solution,
        at: Id,
        state: State,
        goals: &mut Vec<(Id, State)>,
    ) {
        let chosen = solution.extraction.chosen(state);
        let class_of = |state: State| solution.classes[state];
        let labelled = |is_wanted: &dyn Fn(&Node) -> bool| {
            let node = self.stand_ins(at).find(|&id| is_wanted(self.node(id)));
            node.map(|node| vec![Found::Node { at, node }])
        };
        let mut states: Vec<State> = Vec::new();
        let found = match &chosen.way {
            Way::Input(value) => labelled(&|node| node.label == Label::Input(*value)),
            Way::Alias if self.reach(at).any(|it| it == class_of(chosen.needs[0])) => {
                return goals.push((at, chosen.needs[0]));
            }
            Way::Alias | Way::Tuple(_) => None,
            Way::Instruction(instruction, operands) => {
                let mut terms: Vec<Expr> = Vec::new();
                for operand in &solution.candidates.operands[operands.clone()] {
                    terms.push(operand.form.pattern.around(&match operand.source {
                        Source::Register(state) => {
                            states.push(state);
                            Expr::Var(states.len() - 1)
                        }
                        Source::Immediate(machine::Value::Constant { width, bits }) => {
                            Expr::Const { width, bits }
                        }
                        Source::Immediate(_) => Expr::Any,
                    }));
                }
                let bound: Vec<Id> = states.iter().copied().map(class_of).collect();
                let meaning = instruction.meaning.as_ref();
                let meaning = meaning.map(|meaning| meaning.with(&Vec::from_iter(&terms)));
                let id = self.graph.isa.library.instruction_id(&instruction.name);
                let width = instruction.width;
                let named = id.map(|id| Expr::Apply(Head::Inst { id, width }, terms));
                let mut forms = meaning.into_iter().chain(named);
                forms.find_map(|expr| self.locate(&expr, &bound, at))
            }
        };
        let Some(found) = found else {
            return goals.extend(chosen.needs.iter().map(|&need| (class_of(need), need)));
        };
        for part in found {
            match part {
                Found::Variable { at, index } => goals.push((at, states[index])),
                Found::Node { at, node } => {
                    self.connect(at, node, usize::MAX);
                    self.found.covered.insert(self.canonical(node));
                    let classes = (self.graph.find(at), self.graph.find(node));
                    self.found.taken_offers.insert(classes);
                }
            }
        }
    }
}
