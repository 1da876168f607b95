//! Applies rules in rounds, until nothing changes or the budget is spent.
//!
//! Budgets count nodes and rounds, never time, so the result is the same on every machine.

use egg::Id;
use smallvec::SmallVec;
use tracing::{debug, trace};

use super::graph::{Built, Graph};
use super::matcher::{Match, Path, Purpose};
use super::node::{Label, Node, Round};
use crate::isa::Item;
use crate::rules::{Relation, Rule, Sieve};

/// The rounds of lowering alone that follow saturation, and each later request for more.
const LOWERING_ROUNDS: Round = 4;

/// No lowering fires once the graph is this many times the size of the function.
const GREATEST_GROWTH: usize = 500;
/// Past this many nodes, it is the lesser factor that counts.
const LARGE_GRAPH: usize = 1 << 21;
const GREATEST_LARGE_GROWTH: usize = 50;

const FIRST_NODES: usize = 2000;

/// How far above a change a pattern is tried again.
const DEEPEST_PATTERN: u8 = 5;

#[derive(Clone, Copy, Debug)]
pub struct Budget {
    pub rounds: Round,
    /// The nodes that any function may have.
    pub base_nodes: usize,
    /// The further nodes for each one that was imported, up to [`FIRST_NODES`].
    pub growth: usize,
    /// The same for the rest. Memory bounds a long function before its time does.
    pub later_growth: usize,
}

enum Finding<'a> {
    Rule(&'a Rule, Match),
    Constant(Label, bool),
}

pub fn saturate(graph: &mut Graph, budget: Option<Budget>) {
    if let Some(Budget {
        rounds,
        base_nodes,
        growth,
        later_growth,
    }) = budget
    {
        let first = graph.size().min(FIRST_NODES);
        let most_nodes = base_nodes + growth * first + later_growth * (graph.size() - first);
        while graph.round() < rounds && graph.size() < most_nodes {
            if !round(graph, most_nodes) {
                return;
            }
        }
        let has_room = graph.size() < most_nodes;
        debug!(spent = if has_room { "rounds" } else { "nodes" });
    }
    lower(graph);
}

fn has_room_to_lower(graph: &Graph) -> bool {
    let values = graph.egraph.analysis.program.values.len();
    let most_nodes = (GREATEST_GROWTH * values).min(LARGE_GRAPH);
    graph.size() < most_nodes.max(GREATEST_LARGE_GROWTH * values)
}

/// Runs the `lower` rules alone. False if they add nothing.
pub fn lower(graph: &mut Graph) -> bool {
    (0..LOWERING_ROUNDS)
        .take_while(|_| has_room_to_lower(graph) && round(graph, 0))
        .count()
        > 0
}

/// Identities apply while the graph has fewer than `most_nodes`. True if anything changed.
fn round(graph: &mut Graph, most_nodes: usize) -> bool {
    let findings = search(graph, graph.size() < most_nodes);
    graph.egraph.analysis.round += 1;
    let mut changed = false;
    for (class, finding) in findings {
        let (
            Built {
                class: result,
                exact,
            },
            is_never_worse,
        ) = match finding {
            Finding::Constant(label, exact) => (
                Built {
                    class: graph.add(label, &[]),
                    exact,
                },
                true,
            ),
            Finding::Rule(rule, _)
                if !rule.lowers() && !rule.reduces() && graph.size() >= most_nodes =>
            {
                continue;
            }
            Finding::Rule(rule, _) if rule.lowers() && !has_room_to_lower(graph) => continue,
            Finding::Rule(rule, found) => {
                // Reducing the root of a lowering could lead straight back to what is being lowered.
                let before = graph.size();
                let built = graph.instantiate(&rule.right, &found.bound, !rule.lowers());
                trace!(rule = rule.name, added = graph.size() - before);
                graph.note(rule, &found.bound, Some(class), built.class);
                let exact = built.exact && found.exact && rule.relation == Relation::Equality;
                (Built { exact, ..built }, rule.reduces())
            }
        };
        changed |= if exact {
            graph.egraph.union(class, result)
        } else {
            graph.offer(class, result, is_never_worse)
        };
    }
    graph.rebuild();
    changed
}

/// The matches that rest on something from the last round.
fn search<'a>(graph: &Graph<'a>, with_identities: bool) -> Vec<(Id, Finding<'a>)> {
    let (round, distances) = (graph.round(), distances_to_change(graph));
    let is_near = |&class: &Id| distances[usize::from(class)] <= DEEPEST_PATTERN;
    let mut findings = Vec::new();
    for class in graph.classes().filter(is_near) {
        for node in graph.members(class) {
            let Some(head) = node.head() else { continue };
            let below = node
                .args
                .iter()
                .map(|&arg| distances[usize::from(arg)])
                .min()
                .unwrap_or(u8::MAX);
            let distance = if node.born == round {
                0
            } else {
                below.saturating_add(1)
            };
            let Some(operator) = head.operator().filter(|_| distance <= DEEPEST_PATTERN) else {
                continue;
            };
            if graph.is_late(node, graph.data(class).ready) {
                continue;
            }
            if let Some((constant, exact)) = graph.fold(head, &node.args) {
                findings.push((class, Finding::Constant(constant, exact)));
                continue;
            }
            let menu = graph.isa.menu(operator);
            let lists: &[&Sieve<Item>] = match with_identities {
                true => &[&menu.reductions, &menu.rules, &menu.lowerings],
                false => &[&menu.lowerings],
            };
            let operands = graph.operands(node);
            for list in lists {
                for item in list.admitted(&operands).filter(|it| distance <= it.depth) {
                    let rule = graph.isa.rule_of(item);
                    let found = |found: Match| findings.push((class, Finding::Rule(rule, found)));
                    fresh_matches(graph, rule, node, found);
                }
            }
        }
    }
    findings
}

fn fresh_matches(graph: &Graph, rule: &Rule, node: &Node, mut take: impl FnMut(Match)) {
    let visit = &mut |bound: &[Id], path: Path| {
        if path.latest == graph.round() && graph.guards_hold(&rule.guards, bound) {
            take(Match {
                bound: SmallVec::from_slice(bound),
                exact: path.exact,
            });
        }
        true
    };
    graph.match_node(
        &rule.left,
        rule.variables.len(),
        node,
        Purpose::Rewriting,
        visit,
    );
}

/// For each class, how many operators lie between it and the nearest class that the last round changed.
fn distances_to_change(graph: &Graph) -> Vec<u8> {
    let round = graph.round();
    let mut distances = vec![u8::MAX; graph.size()];
    let nodes = graph.egraph.nodes().iter().enumerate().rev();
    let born = nodes.take_while(|(_, node)| node.born == round);
    let changed = graph
        .classes()
        .filter(|&class| graph.data(class).changed == round);
    let mut reached: Vec<Id> = born.map(|(id, _)| Id::from(id)).chain(changed).collect();
    for distance in 0..=DEEPEST_PATTERN {
        let mut level: Vec<Id> = Vec::new();
        let mut reach = |distances: &mut [u8], class: Id| {
            if distances[usize::from(class)] == u8::MAX {
                distances[usize::from(class)] = distance;
                level.push(class);
            }
        };
        for class in reached.drain(..) {
            reach(&mut distances, graph.find(class));
        }
        for &class in graph.offering() {
            let mut offers = graph.data(class).offers.iter();
            if offers.any(|&offer| distances[usize::from(offer)] == distance) {
                reach(&mut distances, class);
            }
        }
        if distance < DEEPEST_PATTERN {
            reached.extend(level.iter().flat_map(|&class| graph.parents(class)));
        }
    }
    distances
}
