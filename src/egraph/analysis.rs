//! What the e-graph knows about each class.

use std::rc::Rc;

use cranelift_entity::SecondaryMap;
use egg::{Analysis, DidMerge, Id};
use smallvec::SmallVec;

use super::node::{Label, Node, Round};
use crate::facts::{self, Facts};
use crate::isa::Isa;
use crate::meaning::Op;
use crate::prepare::{Program, Value, ValueId};
use crate::rules::{Head, Kinds};

pub type EGraph<'a> = egg::EGraph<Node, Knowledge<'a>>;

/// A place in the skeleton. A place has a lower number than those that it dominates.
pub type Point = u32;

/// Around a cycle of classes, a range could shrink by one for a very long time.
const MOST_NARROWINGS: u8 = 16;

/// It fills one line of the cache, as a long function's time is mostly misses.
#[derive(Clone, Debug)]
pub struct Data {
    pub facts: Rc<Facts>,
    /// The value is the same in every lane of a wave.
    pub uniform: bool,
    /// The earliest place where some member can be computed.
    pub ready: Point,
    /// The classes that refine this one, and so may stand in for it. No fact flows back from them.
    pub offers: Box<[Id]>,
    /// An offer that is never worse. Rules take it in place of this class.
    pub redirect: Option<Id>,
    /// What its members and those of its offers apply.
    pub kinds: Kinds,
    pub born: Round,
    /// When a pattern could last have begun to match through this class, new nodes aside.
    pub changed: Round,
    narrowings: u8,
    /// Where the class was last seen in egg's list of them.
    pub position: u32,
}

impl Data {
    pub fn add_offers(&mut self, offers: &[Id]) {
        if !offers.is_empty() {
            self.offers = [&self.offers, offers].concat().into();
        }
    }
}

pub struct Knowledge<'a> {
    pub isa: &'a Isa,
    pub program: &'a Program,
    /// Where each input is defined.
    pub points: SecondaryMap<ValueId, Point>,
    pub round: Round,
    pub has_contradiction: bool,
    /// By canonical class. Most questions need no more, and egg finds its own classes by hashing.
    pub classes: Vec<Data>,
    /// The classes that took in another, or learnt something, since the last rebuild.
    pub merged: Vec<Id>,
    /// What a node says anew of its class, from `remake` until `merge`.
    remade: Option<Data>,
}

impl<'a> Knowledge<'a> {
    pub fn new(isa: &'a Isa, program: &'a Program, points: SecondaryMap<ValueId, Point>) -> Self {
        Self {
            isa,
            program,
            points,
            round: 0,
            has_contradiction: false,
            classes: Vec::with_capacity(5 * program.values.len()),
            merged: Vec::new(),
            remade: None,
        }
    }

    fn of_application(&self, head: Head, args: &[&Data]) -> (Facts, bool) {
        let all_uniform = args.iter().all(|arg| arg.uniform);
        match head {
            // Nothing uses an effect's own class, and the skeleton says which bank its result takes.
            _ if self.isa.is_effect(head) => (Facts::unknown(head.width()), true),
            _ if head.width() > 64 || args.iter().any(|arg| arg.facts.width() > 64) => {
                (Facts::unknown(head.width()), false)
            }
            Head::Op(operator) => {
                let is_by_lane = operator.op == Op::CastAddress
                    && self.isa.casts_by_lane(args[0].facts.as_constant());
                let args: SmallVec<[&Facts; 4]> = args.iter().map(|arg| &*arg.facts).collect();
                let facts = facts::transfer(self.isa.mode, operator, &args);
                (facts, all_uniform && !is_by_lane)
            }
            Head::Inst { id, width } => {
                let instruction = &self.isa.selectable(id).instruction;
                let is_scalar = instruction
                    .bank
                    .is_some_and(|bank| self.isa.library.banks[bank].uniform);
                match &instruction.meaning {
                    Some(meaning) => (
                        facts::evaluate(self.isa.mode, meaning, &|index| *args[index].facts),
                        all_uniform,
                    ),
                    None => (
                        Facts::in_range(width, 0, instruction.below.unwrap_or(0).into()),
                        is_scalar,
                    ),
                }
            }
        }
    }
}

fn data_of(egraph: &EGraph, node: &Node) -> Data {
    let knowledge = &egraph.analysis;
    let of = |&arg: &Id| &knowledge.classes[usize::from(egraph.find(arg))];
    let args: SmallVec<[&Data; 4]> = node.args.iter().map(of).collect();
    let mut ready = args.iter().map(|arg| arg.ready).max().unwrap_or(0);
    let (facts, uniform) = match node.label {
        Label::Const { width, bits } => (Facts::constant(width, bits), true),
        Label::Symbol { width, .. } | Label::Frame { width, .. } => (Facts::unknown(width), true),
        Label::Apply(head) => knowledge.of_application(head, &args),
        Label::Tuple => (
            Facts::unknown(args.iter().map(|arg| arg.facts.width()).sum()),
            args.iter().all(|arg| arg.uniform),
        ),
        Label::Input(value) => {
            let Value::Input { facts, uniform } = &knowledge.program.values[value] else {
                unreachable!("an input's label names an input");
            };
            ready = knowledge.points[value];
            (**facts, *uniform)
        }
    };
    let round = knowledge.round;
    Data {
        facts: facts::shared(facts),
        uniform,
        ready,
        offers: Box::default(),
        redirect: None,
        kinds: node.kind(),
        born: round,
        changed: round,
        narrowings: 0,
        position: egraph.number_of_classes() as u32,
    }
}

impl Analysis<Node> for Knowledge<'_> {
    /// The place in [`Knowledge::classes`], which remade data lacks.
    type Data = Option<Id>;

    fn make(egraph: &mut egg::EGraph<Node, Self>, node: &Node, id: Id) -> Option<Id> {
        let data = data_of(egraph, node);
        egraph.analysis.classes.push(data);
        Some(id)
    }

    fn remake(egraph: &mut egg::EGraph<Node, Self>, node: &Node, _: Id) -> Option<Id> {
        egraph.analysis.remade = Some(data_of(egraph, node));
        None
    }

    fn merge(&mut self, kept: &mut Option<Id>, other: Option<Id>) -> DidMerge {
        let other = match other {
            Some(class) => self.classes[usize::from(class)].clone(),
            None => self.remade.take().expect("egg merges what it remakes"),
        };
        let kept = kept.expect("a class has a place");
        self.merged.push(kept);
        let kept = &mut self.classes[usize::from(kept)];
        self.has_contradiction |= kept.facts.contradicts(&other.facts);
        let facts = if kept.narrowings < MOST_NARROWINGS {
            kept.facts.meet(&other.facts)
        } else {
            *kept.facts
        };
        let (uniform, ready) = (kept.uniform || other.uniform, kept.ready.min(other.ready));
        let [kept_learns, other_learns] = [&*kept, &other]
            .map(|own| (*own.facts, own.uniform, own.ready) != (facts, uniform, ready));

        // Only a class from an earlier round has users that were already matched.
        let [kept_is_old, other_is_old] = [&*kept, &other].map(|own| own.born < self.round);
        kept.changed = match (kept_is_old, other_is_old) {
            (true, false) if !kept_learns && other.offers.is_empty() => kept.changed,
            (false, true) if !other_learns && kept.offers.is_empty() => other.changed,
            _ => self.round,
        };
        if *kept.facts != facts {
            (kept.facts, kept.narrowings) = (facts::shared(facts), kept.narrowings + 1);
        }
        (kept.uniform, kept.ready) = (uniform, ready);
        kept.kinds = kept.kinds | other.kinds;
        kept.born = kept.born.min(other.born);
        kept.redirect = kept.redirect.or(other.redirect);
        kept.add_offers(&other.offers);
        DidMerge(kept_learns, other_learns)
    }

    fn modify(egraph: &mut egg::EGraph<Node, Self>, id: Id) {
        let facts = &egraph.analysis.classes[usize::from(egraph.find(id))].facts;
        let width = facts.width();
        if let Some(bits) = facts.as_constant()
            && !egraph[id]
                .nodes
                .iter()
                .any(|node| matches!(node.label, Label::Const { .. }))
        {
            let born = egraph.analysis.round;
            let constant = egraph.add(Node {
                label: Label::Const { width, bits },
                args: SmallVec::new(),
                born,
            });
            egraph.union(id, constant);
        }
    }
}
