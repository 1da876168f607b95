//! The language of the e-graph.

use std::cmp::Ordering;
use std::hash::{Hash, Hasher};

use egg::{Id, Language};
use smallvec::SmallVec;

use crate::ir::GlobalId;
use crate::prepare::ValueId;
use crate::rules::{Head, Kinds};

/// A round of saturation. Import is round 0.
pub type Round = u16;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Label {
    Const { width: u32, bits: u64 },
    Input(ValueId),
    Symbol { id: GlobalId, width: u32 },
    Frame { offset: u32, width: u32 },
    Apply(Head),
    Tuple,
}

#[derive(Debug)]
pub struct Node {
    pub label: Label,
    pub args: SmallVec<[Id; 4]>,
    /// When the node was added. It is no part of the node's identity.
    pub born: Round,
}

impl Node {
    pub fn head(&self) -> Option<Head> {
        if let Label::Apply(head) = self.label {
            Some(head)
        } else {
            None
        }
    }

    pub fn kind(&self) -> Kinds {
        match self.label {
            Label::Const { .. } => Kinds::CONSTANT,
            Label::Apply(Head::Op(operator)) => Kinds::of(operator.op),
            _ => Kinds::OTHER,
        }
    }

    fn identity(&self) -> (Label, &[Id]) {
        (self.label, &self.args)
    }
}

/// egg clones each node twice, and the derived way goes operand by operand.
impl Clone for Node {
    fn clone(&self) -> Self {
        Self {
            args: SmallVec::from_slice(&self.args),
            ..*self
        }
    }
}

impl PartialEq for Node {
    fn eq(&self, other: &Self) -> bool {
        self.identity() == other.identity()
    }
}

impl Eq for Node {}

impl PartialOrd for Node {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Node {
    fn cmp(&self, other: &Self) -> Ordering {
        self.identity().cmp(&other.identity())
    }
}

impl Hash for Node {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.identity().hash(state);
    }
}

impl Language for Node {
    /// egg's index of classes by operator goes unused, so one key keeps it cheap.
    type Discriminant = ();

    fn discriminant(&self) {}

    fn matches(&self, other: &Self) -> bool {
        self.label == other.label
    }

    fn children(&self) -> &[Id] {
        &self.args
    }

    fn children_mut(&mut self) -> &mut [Id] {
        &mut self.args
    }

    /// egg makes a node canonical through this, so `a + b` and `b + a` are one node.
    fn update_children<F: FnMut(Id) -> Id>(&mut self, mut canonical: F) {
        self.args.iter_mut().for_each(|arg| *arg = canonical(*arg));
        if self.head().is_some_and(Head::commutes) && self.args[0] > self.args[1] {
            self.args.swap(0, 1);
        }
    }
}
