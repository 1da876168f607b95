//! Binary decision diagrams. A function has only one, so a goal that nothing meets comes out as `FALSE`.
//!
//! Proofs also run in builds that hardly optimise, hence the forced inlining and the plain slices.

use std::ops::Not;

/// A node's number, and in the lowest bit whether it is negated.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Edge(u32);

impl Edge {
    pub const FALSE: Self = Self(0);
    pub const TRUE: Self = Self(1);

    #[inline(always)]
    pub fn to(node: usize) -> Self {
        Self((node as u32) << 1)
    }

    #[inline(always)]
    pub fn node(self) -> usize {
        (self.0 >> 1) as usize
    }

    #[inline(always)]
    pub fn is_negated(self) -> bool {
        self.0 & 1 == 1
    }

    #[inline(always)]
    pub fn negated_if(self, negate: bool) -> Self {
        Self(self.0 ^ negate as u32)
    }

    #[inline(always)]
    fn is(self, other: Self) -> bool {
        self.0 == other.0
    }

    #[inline(always)]
    pub fn is_constant(self) -> bool {
        self.0 < 2
    }
}

impl Not for Edge {
    type Output = Self;

    #[inline(always)]
    fn not(self) -> Self {
        Self(self.0 ^ 1)
    }
}

/// A choice between two edges by a third, in the form that all its equivalents share.
pub enum Choice {
    Plain(Edge),
    /// The test, the edge if it holds and the edge if not; and whether the whole is negated.
    Open([Edge; 3], bool),
}

impl Choice {
    #[inline(always)]
    pub fn new(mut test: Edge, mut yes: Edge, mut no: Edge) -> Self {
        if test.is_constant() {
            return Self::Plain(if test.is_negated() { yes } else { no });
        }
        if yes.node() == test.node() {
            yes = Edge::FALSE.negated_if(yes.is(test));
        }
        if no.node() == test.node() {
            no = Edge::FALSE.negated_if(!no.is(test));
        }
        if yes.is(no) {
            return Self::Plain(yes);
        }
        if yes.is_constant() && no.is_constant() {
            return Self::Plain(test.negated_if(no.is_negated()));
        }
        // `and`, `or` and `xor` commute, so the older operand becomes the test.
        if no.is_constant() && yes.0 < test.0 {
            (test, yes) = (
                yes.negated_if(no.is_negated()),
                test.negated_if(no.is_negated()),
            );
        } else if yes.is_constant() && no.0 < test.0 {
            (test, no) = (
                no.negated_if(!yes.is_negated()),
                test.negated_if(!yes.is_negated()),
            );
        } else if yes.is(!no) && yes.0 < test.0 {
            (test, yes, no) = (yes, test, !test);
        }
        if test.is_negated() {
            (test, yes, no) = (!test, no, yes);
        }
        let negate = no.is_negated();
        Self::Open(
            [test, yes.negated_if(negate), no.negated_if(negate)],
            negate,
        )
    }
}

#[derive(Clone, Copy)]
struct Node {
    /// The variable that it tests. Those further down have higher levels.
    level: u32,
    yes: Edge,
    /// Never negated.
    no: Edge,
    /// Another node in the same bucket, or the terminal.
    next: u32,
}

#[derive(Clone, Copy, Default)]
struct Computed {
    test: Edge,
    yes: Edge,
    no: Edge,
    result: Edge,
}

pub struct Table {
    /// As long as `buckets` and `computed`, and in use up to `count`.
    nodes: Box<[Node]>,
    count: usize,
    buckets: Box<[u32]>,
    /// Recent choices.
    computed: Box<[Computed]>,
    /// How many choices have been worked out.
    pub steps: u64,
    pub most_steps: u64,
}

const FIRST_SIZE: usize = 1 << 10;

impl Table {
    pub fn new() -> Self {
        let terminal = Node {
            level: u32::MAX,
            yes: Edge::FALSE,
            no: Edge::FALSE,
            next: 0,
        };
        Self {
            nodes: vec![terminal; FIRST_SIZE].into(),
            count: 1,
            buckets: vec![0; FIRST_SIZE].into(),
            computed: vec![Computed::default(); FIRST_SIZE].into(),
            steps: 0,
            most_steps: 0,
        }
    }

    pub fn variable(&mut self, level: u32) -> Edge {
        self.node(level, Edge::TRUE, Edge::FALSE)
    }

    /// `None` once the steps are used up. It recurses no deeper than there are levels.
    pub fn choose(&mut self, test: Edge, yes: Edge, no: Edge) -> Option<Edge> {
        let ([test, yes, no], negate) = match Choice::new(test, yes, no) {
            Choice::Plain(edge) => return Some(edge),
            Choice::Open(edges, negate) => (edges, negate),
        };
        let known = self.computed[self.slot(test.0, yes, no)];
        if known.test.is(test) && known.yes.is(yes) && known.no.is(no) {
            return Some(known.result.negated_if(negate));
        }
        if self.steps >= self.most_steps {
            return None;
        }
        self.steps += 1;
        let level = self.upper(test, self.upper(yes, self.level(no)));
        let (t, y, n) = (
            self.arms(test, level),
            self.arms(yes, level),
            self.arms(no, level),
        );
        let (if_set, if_clear) = (self.choose(t.0, y.0, n.0)?, self.choose(t.1, y.1, n.1)?);
        let result = self.node(level, if_set, if_clear);
        let slot = self.slot(test.0, yes, no);
        self.computed[slot] = Computed {
            test,
            yes,
            no,
            result,
        };
        Some(result.negated_if(negate))
    }

    /// The levels whose variables are set on some way to `TRUE`.
    pub fn example(&self, mut edge: Edge) -> Vec<u32> {
        let mut set = Vec::new();
        while !edge.is_constant() {
            let level = self.level(edge);
            edge = match self.arms(edge, level) {
                (if_set, Edge::FALSE) => {
                    set.push(level);
                    if_set
                }
                (_, if_clear) => if_clear,
            };
        }
        set
    }

    #[inline(always)]
    fn level(&self, edge: Edge) -> u32 {
        self.nodes[edge.node()].level
    }

    #[inline(always)]
    fn upper(&self, edge: Edge, level: u32) -> u32 {
        let own = self.level(edge);
        if own < level { own } else { level }
    }

    /// The function where the variable of this level is set, and where it is clear.
    #[inline(always)]
    fn arms(&self, edge: Edge, level: u32) -> (Edge, Edge) {
        let (node, negate) = (self.nodes[edge.node()], edge.is_negated());
        match node.level == level {
            true => (node.yes.negated_if(negate), node.no.negated_if(negate)),
            false => (edge, edge),
        }
    }

    #[inline(always)]
    fn slot(&self, first: u32, yes: Edge, no: Edge) -> usize {
        let arms = ((yes.0 as u64) << 32 | no.0 as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let mixed = (arms ^ arms >> 29 ^ first as u64).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        (mixed >> 32) as usize & (self.buckets.len() - 1)
    }

    #[inline(always)]
    fn node(&mut self, level: u32, yes: Edge, no: Edge) -> Edge {
        if yes.is(no) {
            return yes;
        }
        let negate = no.is_negated();
        let (yes, no) = (yes.negated_if(negate), no.negated_if(negate));
        let slot = self.slot(level, yes, no);
        let next = self.buckets[slot];
        let mut index = next as usize;
        while index != 0 {
            let node = self.nodes[index];
            if node.level == level && node.yes.is(yes) && node.no.is(no) {
                return Edge::to(index).negated_if(negate);
            }
            index = node.next as usize;
        }
        let index = self.count;
        self.buckets[slot] = index as u32;
        self.nodes[index] = Node {
            level,
            yes,
            no,
            next,
        };
        self.count += 1;
        if self.count == self.nodes.len() {
            self.grow();
        }
        Edge::to(index).negated_if(negate)
    }

    fn grow(&mut self) {
        self.nodes = self.nodes.repeat(2).into();
        self.buckets = vec![0; self.nodes.len()].into();
        // A choice's new slot is its old one, or that plus the old size.
        self.computed = self.computed.repeat(2).into();
        for index in 1..self.count {
            let Node { level, yes, no, .. } = self.nodes[index];
            let slot = self.slot(level, yes, no);
            self.nodes[index].next = std::mem::replace(&mut self.buckets[slot], index as u32);
        }
    }
}
