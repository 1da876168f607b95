//! Why a fold did not fire. A change that makes the function cheaper comes in, and the rules and
//! instructions that it let in are searched for the flag, the guard or the condition that had stopped them.

use std::cell::Cell;
use std::cmp::Reverse;

use rustc_hash::{FxHashMap, FxHashSet};

use super::account::{Account, Setting, Step};
use super::code::Line;
use super::guards::{self, Miss};
use super::names::{Name, Names};
use super::settings::{self, OtherTarget};
use super::words::{distinct, join, join_some};
use super::{promises, saturate};
use crate::error::Result;
use crate::isa::Isa;
use crate::rules::{Provenance, Rule};

/// A smaller saving only breaks a tie.
pub const LEAST_SAVING: f64 = 0.3;

pub const NEEDS: &str = "it needs the feature";

/// The trials of each kind of change search about this many nodes in all.
const ALLOWANCE: usize = 25_000;
const FEWEST_TRIALS: usize = 2;
const MOST_TRIALS: usize = 400;

/// Of the folds that have no remedy, only the best are told.
const MOST_WITHOUT_REMEDY: usize = 5;

pub struct Advice {
    /// What the code lacks or keeps, as `no v_med3_f32`.
    pub difference: String,
    /// Whether the fold brings an instruction, and does not only drop some.
    pub brings_instruction: bool,
    pub value: Option<Name>,
    pub reasons: Vec<String>,
    /// What would allow it. With none, nothing that eopt tried does.
    pub remedy: Option<String>,
    pub saving: f64,
    /// The rules and instructions that were stopped, each with its place.
    pub stopped: Vec<String>,
}

impl Advice {
    /// As `no v_med3_f32 for %r`.
    pub fn fold(&self) -> String {
        match &self.value {
            Some(value) => format!("{} for {}", self.difference, value.text),
            None => self.difference.clone(),
        }
    }
}

pub struct Findings {
    pub advice: Vec<Advice>,
    /// The function is too large for all the trials.
    pub is_partial: bool,
}

pub struct Adviser<'a> {
    pub base: Setting<'a>,
    pub account: &'a Account,
    misses: Vec<Miss>,
    trials_left: Cell<usize>,
    is_partial: Cell<bool>,
}

pub fn advise<'a>(
    base: Setting<'a>,
    account: &'a Account,
    others: &[OtherTarget],
) -> Result<Findings> {
    let misses = saturate(base, false, |job, task, imported| {
        let names = Names::new(job, &imported);
        Ok(task.budget.map_or(Vec::new(), |_| guards::misses(&names)))
    })?;
    let adviser = Adviser {
        base,
        account,
        misses,
        trials_left: Cell::new(0),
        is_partial: Cell::new(false),
    };
    let mut advice = promises::flags(adviser.renewed());
    advice.extend(promises::parameters(adviser.renewed()));
    advice.extend(settings::modes(adviser.renewed()));
    advice.extend(adviser.renewed().unknown_facts(&advice));
    advice.extend(settings::targets(adviser.renewed(), others));
    Ok(Findings {
        advice,
        is_partial: adviser.is_partial.get(),
    })
}

impl Adviser<'_> {
    fn renewed(&self) -> &Self {
        let trials = (ALLOWANCE / self.account.nodes.max(1)).clamp(FEWEST_TRIALS, MOST_TRIALS);
        self.trials_left.set(trials);
        self
    }

    /// Whether this many trials are left. If not, the findings are partial.
    pub fn can_try(&self, trials: usize) -> bool {
        let can = self.trials_left.get() >= trials;
        self.is_partial.set(self.is_partial.get() || !can);
        can
    }

    /// None if it saves nothing, does not compile, or no trial is left.
    pub fn saving(&self, changed: Setting) -> Option<f64> {
        self.can_try(1)
            .then(|| self.trials_left.update(|left| left - 1))?;
        Some(self.account.cost - changed.cost().ok()?).filter(|&saving| saving >= LEAST_SAVING)
    }

    /// What the change lets in, and what the rule data says had stopped it.
    pub fn compare(&self, changed: Setting) -> Option<Advice> {
        let after = changed.account().ok()?;
        let (before, isa) = (self.base.job.isa, changed.job.isa);
        let conditions = |line: &Line| {
            let entries = isa.library.provenances(&line.instruction).into_iter();
            entries.filter(|entry| !before.allows(entry.condition))
        };
        let mut gained = surplus(&self.account.lines, &after.lines);
        gained.sort_by_key(|line| conditions(line).next().is_none());
        let (difference, value) = difference(&gained, &surplus(&after.lines, &self.account.lines));
        let mut advice = Advice {
            difference,
            brings_instruction: !gained.is_empty(),
            value,
            reasons: Vec::new(),
            remedy: None,
            saving: self.account.cost - after.cost,
            stopped: Vec::new(),
        };
        for line in &gained {
            for entry in conditions(line) {
                advice
                    .stopped
                    .push(cite(&line.instruction.name, entry, isa));
                advice.reasons.extend(unmet_conditions(entry, before, isa));
            }
        }
        let key = |step: &Step| (step.rule.provenance.span.start, step.pattern.clone());
        let old: FxHashSet<_> = self.account.steps.iter().map(key).collect();
        for step in after.steps.iter().filter(|step| !old.contains(&key(step))) {
            let mut reasons = unmet_conditions(step.rule.provenance, before, isa);
            let is_same = |miss: &&Miss| {
                miss.pattern == step.pattern && before.rule(miss.rule).name == step.rule.name
            };
            let miss = self.misses.iter().find(is_same);
            reasons.extend(miss.into_iter().flat_map(|miss| miss.doubts.words.clone()));
            let rule = cite_rule(&step.rule, isa);
            // Further firings of one rule mostly doubt what follows from the first doubt.
            if (!reasons.is_empty() || !step.rule.flags.is_empty())
                && !advice.stopped.contains(&rule)
            {
                advice.stopped.push(rule);
                advice.reasons.extend(reasons);
            }
        }
        Some(advice)
    }

    /// The rules that would save something if their guards held, where no remedy was found.
    ///
    /// Any operation is needless for some numbers, as a maximum is where one operand is the greater.
    /// So a doubt about ordinary numbers counts only if the rule fuses a nest of operations.
    fn unknown_facts(&self, remedied: &[Advice]) -> Vec<Advice> {
        let isa = self.base.job.isa;
        let is_telling = |miss: &&Miss| {
            let rule = isa.rule(miss.rule);
            !miss.doubts.is_about_numbers || rule.depth > 1 && is_fusion(rule)
        };
        let mut misses: Vec<&Miss> = self.misses.iter().filter(is_telling).collect();
        misses.sort_by_key(|miss| (miss.doubts.words.len(), Reverse(isa.rule(miss.rule).depth)));
        let mut found: Vec<Advice> = Vec::new();
        let mut settled = FxHashSet::default();
        for miss in misses {
            let changed = Setting {
                supposed: Some(miss),
                ..self.base
            };
            if settled.contains(&miss.class) || self.saving(changed).is_none() {
                continue;
            }
            let is_fold = |it: &Advice| it.brings_instruction || !miss.doubts.is_about_numbers;
            let Some(mut advice) = self.compare(changed).filter(is_fold) else {
                continue;
            };
            settled.insert(miss.class);
            advice.reasons = miss.doubts.words.clone();
            advice.stopped = vec![cite_rule(isa.rule(miss.rule), isa)];
            let covers = |known: &Advice| {
                let is_as_good = known.saving + LEAST_SAVING > advice.saving;
                known.fold() == advice.fold()
                    || is_as_good
                        && (known.value == advice.value || known.difference == advice.difference)
            };
            if !remedied.iter().chain(&found).any(covers) {
                found.push(advice);
            }
        }
        found.sort_by(|a, b| b.saving.total_cmp(&a.saving));
        found.truncate(MOST_WITHOUT_REMEDY);
        found
    }
}

/// Whether the result still reads every operand, so that the rule drops nothing that the source asks for.
fn is_fusion(rule: &Rule) -> bool {
    (0..rule.variables.len()).all(|variable| rule.right.mentions(variable))
}

fn cite(name: &str, entry: Provenance, isa: &Isa) -> String {
    format!("{name} ({})", isa.library.files.place(entry.span))
}

fn cite_rule(rule: &Rule, isa: &Isa) -> String {
    cite(rule.written_name(), rule.provenance, isa)
}

/// The features that an entry's conditions read, and that differ in a way that keeps it out.
fn unmet_conditions(entry: Provenance, before: &Isa, after: &Isa) -> Vec<String> {
    if before.allows(entry.condition) {
        return Vec::new();
    }
    let condition = before.library.condition(entry.condition);
    let features = condition.features().into_iter();
    let reason = |feature: &str| match (before.has(feature), after.has(feature)) {
        (false, true) => Some(format!("{NEEDS} {feature}")),
        (true, false) => Some(format!("the feature {feature} rules it out")),
        _ => None,
    };
    features.filter_map(reason).collect()
}

/// The lines of the instructions that `new` has more of: the last first, and changed ones before the rest.
fn surplus<'l>(old: &[Line], new: &'l [Line]) -> Vec<&'l Line> {
    let mut counts: FxHashMap<&str, isize> = FxHashMap::default();
    for (lines, change) in [(old, -1), (new, 1)] {
        for line in lines {
            *counts.entry(&line.instruction.name).or_default() += change;
        }
    }
    let key = |line: &Line| {
        let served = line.serves.as_ref().map(|name| name.text.clone());
        (line.instruction.name.clone(), served)
    };
    let unchanged: FxHashSet<_> = old.iter().map(key).collect();
    let is_more = |line: &&Line| line.cost > 0.0 && counts[&*line.instruction.name] > 0;
    let mut more: Vec<&Line> = new.iter().rev().filter(is_more).collect();
    more.sort_by_cached_key(|line| unchanged.contains(&key(line)));
    more
}

/// The fold in words, and the value that it concerns.
fn difference(gained: &[&Line], dropped: &[&Line]) -> (String, Option<Name>) {
    let names = |lines: &[&Line]| distinct(lines.iter().map(|line| line.instruction.name.clone()));
    let (fold, first) = match (gained.first(), dropped.first()) {
        (Some(first), _) => {
            let names = Vec::from_iter(names(gained).into_iter().take(2));
            (format!("no {}", join(&names, "or")), first)
        }
        (None, Some(first)) => (format!("an extra {}", join_some(&names(dropped), 3)), first),
        (None, None) => return ("dearer operands".to_owned(), None),
    };
    (fold, first.serves.clone())
}
