//! Matches patterns against classes: in both orders where an operator commutes, and through offers.

use egg::Id;
use smallvec::SmallVec;

use super::graph::Graph;
use super::node::{Label, Node, Round};
use crate::ir::Flags;
use crate::isa::Item;
use crate::rules::{Expr, Head, Kinds, MOST_VARIABLES, Operands, Rule, Sieve};

/// Bounds the search from one node, which is exponential in the depth of the pattern.
const MOST_STEPS: u32 = 1000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// Variables take a class's redirect in its place.
    Rewriting,
    Selection,
}

#[derive(Clone, Copy)]
pub struct Path {
    /// No offer was looked through.
    pub exact: bool,
    /// When the last of what the match rests on appeared.
    pub latest: Round,
}

impl Path {
    const START: Self = Self {
        exact: true,
        latest: 0,
    };
}

pub struct Match {
    pub bound: SmallVec<[Id; 6]>,
    pub exact: bool,
}

/// Takes each match, and says whether to look for more.
type Visitor<'v> = &'v mut dyn FnMut(&[Id], Path) -> bool;

/// An application that is still to be found in a class.
#[derive(Clone, Copy)]
struct Goal<'s> {
    head: &'s Head,
    patterns: &'s [Expr],
    class: Id,
}

struct Search<'s, 'a> {
    graph: &'s Graph<'a>,
    purpose: Purpose,
    variables: usize,
    bound: [Id; MOST_VARIABLES],
    /// A bit for each variable.
    is_bound: u32,
    goals: SmallVec<[Goal<'s>; 6]>,
    steps_left: u32,
    visit: Visitor<'s>,
}

impl<'a> Graph<'a> {
    fn search<'s>(
        &'s self,
        variables: usize,
        purpose: Purpose,
        visit: Visitor<'s>,
    ) -> Search<'s, 'a> {
        Search {
            graph: self,
            purpose,
            variables,
            bound: [Id::from(0); MOST_VARIABLES],
            is_bound: 0,
            goals: SmallVec::new(),
            steps_left: MOST_STEPS,
            visit,
        }
    }

    /// The matches of a pattern whose root is `node`'s operator.
    pub fn match_node(
        &self,
        pattern: &Expr,
        variables: usize,
        node: &Node,
        purpose: Purpose,
        visit: Visitor,
    ) {
        if let Expr::Apply(_, patterns) = pattern {
            self.search(variables, purpose, visit)
                .operands(patterns, node, Path::START);
        }
    }

    /// The matches of a pattern with one variable.
    pub fn match_class(&self, pattern: &Expr, class: Id, visit: Visitor) {
        let mut search = self.search(1, Purpose::Selection, visit);
        search.in_order(std::slice::from_ref(pattern), &[class], false, Path::START);
    }

    pub fn operands(&self, node: &Node) -> Operands {
        let mut kinds = [Kinds::OTHER; 3];
        for (kinds, &arg) in kinds.iter_mut().zip(&node.args) {
            *kinds = self.data(arg).kinds;
        }
        let commute = node.head().is_some_and(Head::commutes);
        Operands { kinds, commute }
    }

    /// The first of the rules that asks for no more than `flags`, matches, and has its guards met.
    pub fn first_match(
        &self,
        rules: &'a Sieve<Item>,
        node: &Node,
        flags: Flags,
    ) -> Option<(&'a Rule, Match)> {
        let operands = self.operands(node);
        let admitted = rules.admitted(&operands).map(|item| self.isa.rule_of(item));
        admitted
            .filter(|rule| flags.contains(rule.flags))
            .find_map(|rule| {
                let mut found = None;
                self.match_node(
                    &rule.left,
                    rule.variables.len(),
                    node,
                    Purpose::Rewriting,
                    &mut |bound, path| {
                        found = self.guards_hold(&rule.guards, bound).then(|| Match {
                            bound: SmallVec::from_slice(bound),
                            exact: path.exact,
                        });
                        found.is_none()
                    },
                );
                Some((rule, found?))
            })
    }
}

impl<'s> Search<'s, '_> {
    fn next_goal(&mut self, path: Path) {
        if self.steps_left == 0 {
            return;
        }
        self.steps_left -= 1;
        match self.goals.pop() {
            Some(goal) => {
                self.goal(goal, path);
                self.goals.push(goal);
            }
            None if (self.visit)(&self.bound[..self.variables], path) => {}
            None => self.steps_left = 0,
        }
    }

    fn goal(
        &mut self,
        Goal {
            head,
            patterns,
            class,
        }: Goal<'s>,
        path: Path,
    ) {
        let (graph, data) = (self.graph, self.graph.data(class));
        let offered = data.offers.iter().map(|&offer| (offer, false));
        for (source, is_own) in std::iter::once((class, true)).chain(offered) {
            let path = Path {
                exact: path.exact && is_own,
                latest: path.latest.max(graph.data(source).changed),
            };
            for node in graph.members(source) {
                if node.label == Label::Apply(*head) && !graph.is_late(node, data.ready) {
                    self.operands(patterns, node, path);
                }
            }
        }
    }

    fn operands(&mut self, patterns: &'s [Expr], node: &Node, path: Path) {
        let path = Path {
            latest: path.latest.max(node.born),
            ..path
        };
        self.in_order(patterns, &node.args, false, path);
        if node.head().is_some_and(Head::commutes) && node.args[0] != node.args[1] {
            self.in_order(patterns, &node.args, true, path);
        }
    }

    /// If `swapped`, the first two operands change places.
    fn in_order(&mut self, patterns: &'s [Expr], args: &[Id], swapped: bool, mut path: Path) {
        let (depth, was_bound) = (self.goals.len(), self.is_bound);
        let arg = |index: usize| {
            args[if swapped && index < 2 {
                1 - index
            } else {
                index
            }]
        };
        let mut patterns = patterns.iter().enumerate().take(args.len()).rev();
        if patterns.all(|(index, pattern)| self.admits(pattern, arg(index), &mut path)) {
            self.next_goal(path);
        }
        self.goals.truncate(depth);
        self.is_bound = was_bound;
    }

    /// Settles a leaf at once, since most searches fail at one. An application becomes a goal.
    fn admits(&mut self, pattern: &'s Expr, class: Id, path: &mut Path) -> bool {
        let (graph, class) = (self.graph, self.graph.find(class));
        if let (Expr::Var(index), Purpose::Selection) = (pattern, self.purpose) {
            return self.bind(*index, class);
        }
        let data = graph.data(class);
        path.latest = path.latest.max(data.changed);
        match (pattern, data.redirect) {
            (Expr::Any, _) => true,
            (Expr::Const { bits, .. }, _) => graph.constant(class).is_some_and(|(own, is_own)| {
                path.exact &= is_own;
                own == *bits
            }),
            (Expr::Var(index), None) => self.bind(*index, class),
            (Expr::Var(index), Some(redirect)) => {
                path.latest = path.latest.max(graph.data(redirect).changed);
                path.exact = false;
                self.bind(*index, graph.find(redirect))
            }
            (Expr::Apply(Head::Op(operator), _), _)
                if !data.kinds.meets(Kinds::of(operator.op)) =>
            {
                false
            }
            (Expr::Apply(head, patterns), _) => {
                self.goals.push(Goal {
                    head,
                    patterns,
                    class,
                });
                true
            }
        }
    }

    fn bind(&mut self, index: usize, class: Id) -> bool {
        if self.is_bound & 1 << index == 0 {
            self.is_bound |= 1 << index;
            self.bound[index] = class;
        }
        self.bound[index] == class
    }
}
