//! What one rule says at one type and under one mode.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::modes::modes;
use super::term::Term;
use crate::error::{Fault, Result, Span};
use crate::isa::{Features, Library, Origin};
use crate::meaning::{Format, Mode, Operator, Ty};
use crate::rules::{Condition, Guard, Phase, Relation, Rule, Variable};

/// For all inputs that meet the guards, the left side allows every result of the right side.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Claim {
    pub mode: Mode,
    pub inputs: Vec<Ty>,
    pub guards: Vec<Term>,
    pub left: Term,
    pub right: Term,
    /// The right side also allows every result of the left.
    pub is_equality: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// The left side allows the right side's results.
    Forward,
    Backward,
}

impl Claim {
    pub fn directions(&self) -> &'static [Direction] {
        match self.is_equality {
            true => &[Direction::Forward, Direction::Backward],
            false => &[Direction::Forward],
        }
    }

    /// The side that gives a result, and the side that must allow it.
    pub fn sides(&self, direction: Direction) -> (&Term, &Term) {
        match direction {
            Direction::Forward => (&self.right, &self.left),
            Direction::Backward => (&self.left, &self.right),
        }
    }

    pub fn terms(&self) -> impl Iterator<Item = &Term> {
        [&self.left, &self.right].into_iter().chain(&self.guards)
    }

    /// The same claim under `mode`, less the parts of it that no operator here reads.
    fn under(&self, mode: Mode) -> Self {
        let computed = |operator: Operator| [operator.ty.format(), operator.from.format()];
        let formats: Vec<Format> = (self.terms().flat_map(Term::operators))
            .filter(|operator| !operator.op.is_float_move())
            .flat_map(computed)
            .flatten()
            .collect();
        let is_other = |&format: &Format| format != Format::F32 && format.bits() > 8;
        let mode = Mode {
            quiets: mode.quiets && !formats.is_empty(),
            flush_f32: mode.flush_f32 && formats.contains(&Format::F32),
            flush_f16_f64: mode.flush_f16_f64 && formats.iter().any(is_other),
        };
        Self {
            mode,
            ..self.clone()
        }
    }
}

/// One rule at one type.
#[derive(Clone, Debug)]
pub struct Instance {
    pub name: String,
    pub span: Span,
    pub variables: Vec<Variable>,
    /// Indices into [`Catalog::claims`], one for each mode that matters. There are none if the rule
    /// mentions something without a meaning.
    pub claims: Vec<usize>,
}

impl Instance {
    pub fn fault(&self, problem: &str) -> Fault {
        Fault::malformed(self.span, format!("`{}` {problem}", self.name))
    }
}

/// Instances that say the same thing share their claims.
#[derive(Default)]
pub struct Catalog {
    pub instances: Vec<Instance>,
    pub claims: Vec<Arc<Claim>>,
    known: FxHashMap<Arc<Claim>, usize>,
}

impl Catalog {
    /// Adds the rules of one origin whose names contain `filter` or whose files' names end in it.
    /// Gives the faults of those that cannot be stated.
    pub fn add_all(&mut self, library: &Library, origin: Origin, filter: &str) -> Vec<Fault> {
        let files = &library.files;
        let cpus: Vec<Features> = library.cpu_features.iter().collect();
        let condition = |rule: Rule| (library.condition(rule.provenance.condition), rule);
        let rules = library.rules.iter().map(condition);
        let is_wanted = |(_, rule): &(Condition, Rule)| {
            let span = rule.provenance.span;
            files.origin(span) == origin
                && (rule.name.contains(filter) || files.name(span).ends_with(filter))
        };
        (rules.chain(super::atomics::laws(library)))
            .filter(is_wanted)
            .filter_map(|(condition, rule)| self.add(library, &cpus, &condition, &rule).err())
            .collect()
    }

    fn add(
        &mut self,
        library: &Library,
        cpus: &[Features],
        condition: &Condition,
        rule: &Rule,
    ) -> Result<()> {
        let mut instance = Instance {
            name: rule.name.trim_end_matches(" []").to_owned(),
            span: rule.name_span,
            variables: rule.variables.clone(),
            claims: Vec::new(),
        };
        if let Some(claim) = state(rule, library, &mut instance.variables) {
            for mode in modes(library, cpus, condition, rule.provenance.span)? {
                let index = self.intern(claim.under(mode));
                if !instance.claims.contains(&index) {
                    instance.claims.push(index);
                }
            }
            // A row of a table may well rule itself out, as `(when (not always))` does.
            if instance.claims.is_empty() {
                return Ok(());
            }
        }
        self.instances.push(instance);
        Ok(())
    }

    fn intern(&mut self, claim: Claim) -> usize {
        *self
            .known
            .entry(Arc::new(claim))
            .or_insert_with_key(|claim| {
                self.claims.push(claim.clone());
                self.claims.len() - 1
            })
    }
}

fn state(rule: &Rule, library: &Library, variables: &mut Vec<Variable>) -> Option<Claim> {
    let mut term = |expr, ty| Term::new(expr, ty, library, variables);
    let left = Term {
        flags: rule.flags,
        is_imported: rule.phase == Phase::Import,
        ..term(&rule.left, rule.ty)?
    };
    let right = term(&rule.right, rule.ty)?;
    let guards = rule.guards.iter().filter_map(|guard| match guard {
        Guard::Holds(test) => Some(term(test, Ty::BOOL)),
        Guard::Constant(_) => None,
    });
    let guards = guards.collect::<Option<_>>()?;
    Some(Claim {
        mode: Mode::default(),
        inputs: variables.iter().map(|variable| variable.ty).collect(),
        guards,
        left,
        right,
        is_equality: rule.relation == Relation::Equality,
    })
}
