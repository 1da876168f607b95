//! The rules that fired, for `eopt explain`. A plain compilation keeps no journal.

use egg::Id;

use super::graph::Graph;
use super::node::Round;
use super::saturate::{Budget, saturate};
use crate::rules::Rule;

/// The rounds in which other rules may build on one that is supposed to hold.
const FURTHER_ROUNDS: Round = 4;

pub struct Firing<'a> {
    pub rule: &'a Rule,
    pub bound: Vec<Id>,
    /// The class that matched. None if the rule replaced a node before it was added.
    pub class: Option<Id>,
    pub result: Id,
    pub round: Round,
}

impl<'a> Graph<'a> {
    #[inline]
    pub fn note(&mut self, rule: &'a Rule, bound: &[Id], class: Option<Id>, result: Id) {
        if let Some(journal) = &mut self.journal {
            journal.push(Firing {
                rule,
                bound: bound.to_vec(),
                class,
                result,
                round: self.egraph.analysis.round,
            });
        }
    }

    /// Fires a rule whose guards failed. Its result is only offered, so the facts stay true.
    pub fn suppose(&mut self, rule: &'a Rule, bound: &[Id], class: Id) {
        self.egraph.analysis.round += 1;
        let result = self.instantiate(&rule.right, bound, true).class;
        self.note(rule, bound, Some(class), result);
        self.offer(class, result, rule.reduces());
        self.rebuild();
        let budget = Budget {
            rounds: self.round().saturating_add(FURTHER_ROUNDS),
            base_nodes: 200,
            growth: 1,
            later_growth: 1,
        };
        saturate(self, Some(budget));
    }
}
