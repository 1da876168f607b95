//! The e-graph, and the ways to add to it: nodes, equalities and offers.

use std::mem;

use egg::{EClass, Id};
use smallvec::SmallVec;

use super::analysis::{Data, EGraph, Knowledge, Point};
use super::journal::Firing;
use super::node::{Label, Node, Round};
use crate::facts;
use crate::ir::Flags;
use crate::isa::Isa;
use crate::meaning::{Op, Operator, evaluate};
use crate::rules::{Expr, Guard, Head, Kinds, Relation};

/// Past this, the offers of offers are not followed.
const MOST_OFFERS: usize = 12;

thread_local! {
    /// egg times each rebuild for its log, and a real clock of its kind takes milliseconds to calibrate.
    static STOPPED_CLOCK: quanta::Clock = quanta::Clock::mock().0;
}

pub struct Graph<'a> {
    pub egraph: EGraph<'a>,
    pub isa: &'a Isa,
    pub journal: Option<Vec<Firing<'a>>>,
    /// Whether rules that only remove work are applied before a node is added.
    reduces: bool,
    /// Whether any input is defined after the entry.
    has_points: bool,
    /// The classes with offers. Between rebuilds some may be merged, or listed twice.
    offering: Vec<Id>,
}

/// A class that stands for an expression.
#[derive(Clone, Copy)]
pub struct Built {
    pub class: Id,
    /// It allows all that the expression does. Otherwise it is a refinement.
    pub exact: bool,
}

impl<'a> Graph<'a> {
    pub fn new(knowledge: Knowledge<'a>, reduces: bool) -> Self {
        let has_points = knowledge.points.values().any(|&point| point > 0);
        Self {
            isa: knowledge.isa,
            egraph: EGraph::new(knowledge),
            journal: None,
            reduces,
            has_points,
            offering: Vec::new(),
        }
    }

    pub fn find(&self, class: Id) -> Id {
        self.egraph.find(class)
    }

    pub fn data(&self, class: Id) -> &Data {
        &self.egraph.analysis.classes[usize::from(self.find(class))]
    }

    fn data_mut(&mut self, class: Id) -> &mut Data {
        let class = self.find(class);
        &mut self.egraph.analysis.classes[usize::from(class)]
    }

    pub fn members(&self, class: Id) -> &[Node] {
        &self.class(class).nodes
    }

    pub fn parents(&self, class: Id) -> impl Iterator<Item = Id> {
        self.class(class).parents()
    }

    /// egg finds a class by hashing, which misses the cache. Only a merge moves one in its list.
    fn class(&self, class: Id) -> &EClass<Node, Option<Id>> {
        let class = self.find(class);
        let listed = self
            .egraph
            .classes()
            .nth(self.data(class).position as usize);
        listed
            .filter(|own| own.id == class)
            .unwrap_or_else(|| &self.egraph[class])
    }

    fn note_positions(&mut self) {
        let mut data = mem::take(&mut self.egraph.analysis.classes);
        for (position, class) in (0..).zip(self.egraph.classes()) {
            data[usize::from(class.id)].position = position;
        }
        self.egraph.analysis.classes = data;
    }

    pub fn offering(&self) -> &[Id] {
        &self.offering
    }

    pub fn round(&self) -> Round {
        self.egraph.analysis.round
    }

    /// How many nodes were ever added. Every class has a lower number.
    pub fn size(&self) -> usize {
        self.egraph.nodes().len()
    }

    pub fn has_contradiction(&self) -> bool {
        self.egraph.analysis.has_contradiction
    }

    /// The classes, oldest first.
    pub fn classes(&self) -> impl Iterator<Item = Id> {
        (0..self.size())
            .map(Id::from)
            .filter(|&id| self.find(id) == id)
    }

    /// Whether the node mentions a value that is not yet defined at `ready`.
    pub fn is_late(&self, node: &Node, ready: Point) -> bool {
        self.has_points && node.args.iter().any(|&arg| self.data(arg).ready > ready)
    }

    /// The constant that the class is or is offered, and whether it is.
    pub fn constant(&self, class: Id) -> Option<(u64, bool)> {
        let data = Some(self.data(class)).filter(|data| data.kinds.meets(Kinds::CONSTANT))?;
        let offered = || Some((self.data(data.redirect?).facts.as_constant()?, false));
        data.facts
            .as_constant()
            .map(|bits| (bits, true))
            .or_else(offered)
    }

    pub fn guards_hold(&self, guards: &[Guard], bound: &[Id]) -> bool {
        let facts_of = |index: usize| *self.data(bound[index]).facts;
        guards.iter().all(|guard| match guard {
            Guard::Constant(index) => self.data(bound[*index]).facts.as_constant().is_some(),
            Guard::Holds(test) => {
                facts::evaluate(self.isa.mode, test, &facts_of).as_constant() == Some(1)
            }
        })
    }

    pub fn node(&self, label: Label, args: &[Id]) -> Node {
        Node {
            label,
            args: SmallVec::from_slice(args),
            born: self.round(),
        }
    }

    pub fn add(&mut self, label: Label, args: &[Id]) -> Id {
        self.egraph.add(self.node(label, args))
    }

    /// The result of an operation on constants. Where the meaning allows several, this picks one.
    pub fn fold(&self, head: Head, args: &[Id]) -> Option<(Label, bool)> {
        let mut operator = head
            .operator()
            .filter(|operator| operator.op.is_computable())?;
        let (mut constants, mut exact): (SmallVec<[u64; 4]>, bool) = (SmallVec::new(), true);
        for &arg in args {
            let (bits, is_own) = self.constant(arg)?;
            constants.push(bits);
            exact &= is_own;
        }
        if operator.op == Op::AnyExt {
            // Small negative numbers stay small.
            (operator, exact) = (
                Operator {
                    op: Op::SExt,
                    ..operator
                },
                false,
            );
        }
        let (bits, is_only) = evaluate(self.isa.mode, operator, &constants);
        (is_only || !operator.is_open()).then_some((
            Label::Const {
                width: head.width(),
                bits,
            },
            exact && is_only,
        ))
    }

    /// The class of an application, or of something simpler that refines it.
    pub fn build(&mut self, head: Head, args: &[Id], may_reduce: bool) -> Built {
        if let Some((constant, exact)) = self.fold(head, args) {
            return Built {
                class: self.add(constant, &[]),
                exact,
            };
        }
        let mut node = self.node(Label::Apply(head), args);
        if let Some(class) = self.egraph.lookup(&mut node) {
            return Built { class, exact: true };
        }
        let reduced = if may_reduce && self.reduces {
            self.reduce(&node)
        } else {
            None
        };
        reduced.unwrap_or_else(|| Built {
            class: self.egraph.add(node),
            exact: true,
        })
    }

    fn reduce(&mut self, node: &Node) -> Option<Built> {
        let reductions = &self.isa.menu(node.head()?.operator()?).reductions;
        let (rule, found) = self.first_match(reductions, node, Flags::empty())?;
        let Built { class, exact } = self.instantiate(&rule.right, &found.bound, true);
        self.note(rule, &found.bound, None, class);
        Some(Built {
            class,
            exact: exact && found.exact && rule.relation == Relation::Equality,
        })
    }

    pub fn instantiate(&mut self, expr: &Expr, bound: &[Id], may_reduce_root: bool) -> Built {
        match *expr {
            Expr::Var(index) => Built {
                class: self.find(bound[index]),
                exact: true,
            },
            Expr::Const { width, bits } => Built {
                class: self.add(Label::Const { width, bits }, &[]),
                exact: true,
            },
            Expr::Any => unreachable!("`_` is refused outside patterns"),
            Expr::Apply(head, ref args) => {
                let args: SmallVec<[Built; 4]> = args
                    .iter()
                    .map(|arg| self.instantiate(arg, bound, true))
                    .collect();
                let classes: SmallVec<[Id; 4]> = args.iter().map(|arg| arg.class).collect();
                let Built { class, exact } = self.build(head, &classes, may_reduce_root);
                Built {
                    class,
                    exact: exact && args.iter().all(|arg| arg.exact),
                }
            }
        }
    }

    /// Lets `refinement` stand in for `class`. True if that is news.
    pub fn offer(&mut self, class: Id, refinement: Id, is_never_worse: bool) -> bool {
        let (class, refinement) = (self.find(class), self.find(refinement));
        let data = self.data(class);
        if class == refinement || data.facts.as_constant().is_some() {
            return false;
        }
        let is_constant = |class: Id| self.data(class).facts.as_constant().is_some();
        let redirects = match data.redirect {
            Some(known) => is_constant(refinement) && !is_constant(known),
            None => is_never_worse || is_constant(refinement),
        };
        let is_new = !data
            .offers
            .iter()
            .any(|&known| self.find(known) == refinement);
        let (round, kinds) = (self.round(), self.data(refinement).kinds);
        self.offering.extend(is_new.then_some(class));
        let data = self.data_mut(class);
        data.kinds = data.kinds | kinds;
        if is_new {
            data.add_offers(&[refinement]);
        }
        if redirects {
            data.redirect = Some(refinement);
        }
        if is_new || redirects {
            data.changed = round;
        }
        is_new || redirects
    }

    /// Restores congruence, drops the members that can never help, and adds the offers of offers.
    pub fn rebuild(&mut self) {
        // egg visits every class, which is wasted if the graph has only grown.
        if !self.egraph.analysis.merged.is_empty() {
            STOPPED_CLOCK.with(|clock| quanta::with_clock(clock, || self.egraph.rebuild()));
            self.note_positions();
        }
        let merged = mem::take(&mut self.egraph.analysis.merged);
        for class in self.distinct(merged) {
            self.prune(class);
        }
        let offering = mem::take(&mut self.offering);
        for class in self.distinct(offering) {
            if !self.data(class).offers.is_empty() {
                self.close_offers(class);
                self.offering.push(class);
            }
        }
    }

    /// Canonical, oldest first.
    fn distinct(&self, mut classes: Vec<Id>) -> Vec<Id> {
        classes
            .iter_mut()
            .for_each(|class| *class = self.find(*class));
        classes.sort_unstable();
        classes.dedup();
        classes
    }

    fn prune(&mut self, class: Id) {
        let is_constant = self.data(class).facts.as_constant().is_some();
        let nodes = &mut self.egraph[class].nodes;
        let settles = is_constant && nodes.len() > 1;
        nodes.retain(|node| match settles {
            true => matches!(node.label, Label::Const { .. }),
            false => !node.args.contains(&class),
        });
        if settles {
            let data = self.data_mut(class);
            (data.offers, data.redirect) = (Box::default(), None);
        }
    }

    fn close_offers(&mut self, class: Id) {
        let data = self.data(class);
        let mut closed: Vec<Id> = Vec::with_capacity(data.offers.len());
        let extend = |closed: &mut Vec<Id>, offers: &[Id], most: usize| {
            for offer in offers.iter().map(|&offer| self.find(offer)) {
                if offer != class
                    && closed.len() < most
                    && !closed.contains(&offer)
                    && self.data(offer).ready <= data.ready
                {
                    closed.push(offer);
                }
            }
        };
        extend(&mut closed, &data.offers, usize::MAX);
        let (known, mut next) = (closed.len(), 0);
        while let Some(&offer) = closed.get(next) {
            extend(&mut closed, &self.data(offer).offers, MOST_OFFERS);
            next += 1;
        }
        let constant = closed
            .iter()
            .copied()
            .find(|&offer| self.data(offer).facts.as_constant().is_some());
        let earlier = data.redirect.map(|redirect| self.find(redirect));
        let redirect = constant.or(earlier.filter(|redirect| closed.contains(redirect)));
        let kinds = closed
            .iter()
            .fold(data.kinds, |kinds, &offer| kinds | self.data(offer).kinds);
        let round = self.round();
        let data = self.data_mut(class);
        data.kinds = kinds;
        if closed.len() > known || redirect != earlier {
            data.changed = round;
        }
        (data.offers, data.redirect) = (closed.into(), redirect);
    }
}
