//! What one search made of a function, as data that outlives the e-graph.

use rustc_hash::FxHashMap;

use super::code::{self, Line};
use super::guards::{self, Miss};
use super::names::{Name, Names, spell_constant};
use super::{Solution, derivation, solve};
use crate::error::Result;
use crate::ir::LocalId;
use crate::meaning::{Ty, class, value_type};
use crate::pipeline::Search;
use crate::rules::{Relation, Rule};
use crate::target::Job;

/// One way to compile a function.
#[derive(Clone, Copy)]
pub struct Setting<'a> {
    pub job: Job<'a>,
    pub search: Search,
    /// A rule to fire in spite of its guards.
    pub supposed: Option<&'a Miss>,
}

pub struct Account {
    pub cost: f64,
    /// The size of the saturated graph.
    pub nodes: usize,
    pub lines: Vec<Line>,
    /// In the order that they fired.
    pub steps: Vec<Step>,
    /// The values that turned out to be constants, each with its value.
    pub constants: Vec<(Name, String)>,
    /// The classes of `llvm.is.fpclass` that each float may be in.
    pub float_classes: FxHashMap<LocalId, u16>,
}

/// A firing that led to the code.
pub struct Step {
    pub rule: Rule,
    pub pattern: String,
    pub result: String,
}

impl Step {
    pub fn arrow(&self) -> &'static str {
        match self.rule.relation {
            Relation::Equality => "=",
            Relation::Refinement => "=>",
        }
    }
}

impl Setting<'_> {
    pub fn cost(self) -> Result<f64> {
        solve(self, false, &|_, solution| solution.extraction.total())
    }

    pub fn account(self) -> Result<Account> {
        solve(self, true, &|names, solution| Account::new(names, solution))
    }
}

impl Account {
    fn new<'a>(names: &Names<'_, 'a>, solution: &mut Solution<'_, 'a>) -> Self {
        let graph = &solution.imported.graph;
        let derivation = derivation::trace(solution);
        let journal = graph.journal.as_deref().unwrap_or_default();
        let step = |&index: &usize| {
            let (rule, bound) = (journal[index].rule, &journal[index].bound);
            Step {
                rule: rule.clone(),
                pattern: names.instance(&rule.left, rule.ty, bound),
                result: names.instance(&rule.right, rule.ty, bound),
            }
        };
        let floats = floats(names);
        let float_types: FxHashMap<_, _> = floats.iter().map(|it| (it.1, it.2)).collect();
        let constant = |&class| {
            let plain = Ty::int(graph.data(class).facts.width());
            let ty = float_types.get(&Some(class)).copied().unwrap_or(plain);
            let value = spell_constant(graph.constant(class)?.0, ty);
            Some((names.of(class)?.clone(), value))
        };
        let mut float_classes: FxHashMap<LocalId, u16> = FxHashMap::default();
        for &(local, class, ty) in &floats {
            let possible = class.map(|class| guards::possible_classes(names, class, ty));
            *float_classes.entry(local).or_default() |= possible.unwrap_or(class::ALL);
        }
        Self {
            cost: solution.extraction.total(),
            nodes: graph.size(),
            steps: derivation.firings.iter().map(step).collect(),
            constants: derivation.folded.iter().filter_map(constant).collect(),
            lines: code::lines(solution, names),
            float_classes,
        }
    }
}

/// Each scalar of each float of the source, with its class if it has one, and its type.
fn floats(names: &Names) -> Vec<(LocalId, Option<egg::Id>, Ty)> {
    let mut floats = Vec::new();
    for (local, info) in &names.job.function.locals {
        let ty = value_type(&names.job.target.layout, info.ty.scalar());
        if let Some(ty) = ty.filter(|ty| ty.format().is_some()) {
            let scalars = names.imported.program.locals[local].iter();
            floats.extend(scalars.map(|&scalar| (local, names.class_of(scalar), ty)));
        }
    }
    floats
}
