//! Matches patterns against classes: in both orders where an operator commutes, and through offers.

use egg::Id;
use smallvec::SmallVec;

use super::graph::Graph;
use super::node::{Label, Node, Round};
use crate::ir::Flags;
use crate::isa::Item;
use crate::rules::{Expr, Head, Kinds, MOST_VARIABLES, Outline, Rule};

/// Bounds the search from one node, which is exponential in the depth of the pattern.
const MOST_STEPS: u32 = 2000;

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

pub struct Match {
    pub bound: SmallVec<[Id; 6]>,
    pub exact: bool,
}

/// Takes each match, and says whether to look for more.
type Visitor<'v> = &'v mut dyn FnMut(&[Id], Path) -> bool;

struct Search<'s, 'a> {
    graph: &'s Graph<'a>,
    purpose: Purpose,
    variables: usize,
    bound: [Id; MOST_VARIABLES],
    is_bound: [bool; MOST_VARIABLES],
    /// What is still to be matched.
    goals: SmallVec<[(&'s Expr, Id); 8]>,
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
            is_bound: [false; MOST_VARIABLES],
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
            self.search(variables, purpose, visit).operands(
                patterns,
                node,
                Path {
                    exact: true,
                    latest: 0,
                },
            );
        }
    }

    /// The matches of a pattern with one variable.
    pub fn match_class(&self, pattern: &Expr, class: Id, visit: Visitor) {
        let mut search = self.search(1, Purpose::Selection, visit);
        search.goals.push((pattern, class));
        search.next_goal(Path {
            exact: true,
            latest: 0,
        });
    }

    /// Tells which outlines admit the node.
    pub fn sieve(&self, node: &Node) -> impl Fn(&Outline) -> bool + use<> {
        let kinds = [0, 1, 2].map(|index| {
            node.args
                .get(index)
                .map_or(Kinds::OTHER, |&arg| self.data(arg).kinds)
        });
        let commutes = node.head().is_some_and(Head::commutes);
        move |outline| outline.admits(&kinds, commutes)
    }

    /// The first of the rules that asks for no more than `flags`, matches, and has its guards met.
    pub fn first_match(
        &self,
        rules: &[Item<usize>],
        node: &Node,
        flags: Flags,
    ) -> Option<(&'a Rule, Match)> {
        let admits = self.sieve(node);
        let admitted = rules
            .iter()
            .filter(|item| admits(&item.outline))
            .map(|item| self.isa.rule(item.id));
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
                            bound: bound.into(),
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
            Some((pattern, class)) => {
                self.goal(pattern, class, path);
                self.goals.push((pattern, class));
            }
            None if (self.visit)(&self.bound[..self.variables], path) => {}
            None => self.steps_left = 0,
        }
    }

    fn goal(&mut self, pattern: &'s Expr, class: Id, path: Path) {
        let graph = self.graph;
        if self.purpose == Purpose::Selection
            && let Expr::Var(index) = pattern
        {
            return self.bind(*index, graph.find(class), path);
        }
        let class = graph.find(class);
        let data = graph.data(class);
        let path = Path {
            latest: path.latest.max(data.changed),
            ..path
        };
        match pattern {
            Expr::Any => self.next_goal(path),
            Expr::Const { bits, .. } => {
                if let Some((_, is_own)) = graph.constant(class).filter(|(own, _)| own == bits) {
                    self.next_goal(Path {
                        exact: path.exact && is_own,
                        ..path
                    });
                }
            }
            Expr::Var(index) => match data.redirect {
                Some(redirect) => {
                    let latest = path.latest.max(graph.data(redirect).changed);
                    self.bind(
                        *index,
                        graph.find(redirect),
                        Path {
                            exact: false,
                            latest,
                        },
                    );
                }
                None => self.bind(*index, class, path),
            },
            Expr::Apply(Head::Op(operator), _) if !data.kinds.meets(Kinds::of(operator.op)) => {}
            Expr::Apply(head, patterns) => {
                let offered = data.offers.iter().map(|&offer| (offer, false));
                for (source, is_own) in std::iter::once((class, true)).chain(offered) {
                    let path = Path {
                        exact: path.exact && is_own,
                        latest: path.latest.max(graph.data(source).changed),
                    };
                    for node in graph
                        .members(source)
                        .iter()
                        .filter(|node| node.label == Label::Apply(*head))
                    {
                        if !graph.is_late(node, data.ready) {
                            self.operands(patterns, node, path);
                        }
                    }
                }
            }
        }
    }

    fn bind(&mut self, index: usize, class: Id, path: Path) {
        if !self.is_bound[index] {
            (self.bound[index], self.is_bound[index]) = (class, true);
            self.next_goal(path);
            self.is_bound[index] = false;
        } else if self.bound[index] == class {
            self.next_goal(path);
        }
    }

    fn operands(&mut self, patterns: &'s [Expr], node: &Node, path: Path) {
        let path = Path {
            latest: path.latest.max(node.born),
            ..path
        };
        let depth = self.goals.len();
        for (pattern, &arg) in patterns.iter().zip(&node.args).rev() {
            self.goals.push((pattern, arg));
        }
        self.next_goal(path);
        if node.head().is_some_and(|head| head.commutes()) && node.args[0] != node.args[1] {
            let top = self.goals.len() - 1;
            (self.goals[top].1, self.goals[top - 1].1) = (node.args[1], node.args[0]);
            self.next_goal(path);
        }
        self.goals.truncate(depth);
    }
}
