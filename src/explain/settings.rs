//! Finds the modes, levels, features and cpus that would make a function cheaper.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use super::account::Setting;
use super::advice::{Advice, Adviser, LEAST_SAVING, NEEDS};
use super::words::join;
use crate::ir::{self, Attribute};
use crate::isa::{Features, Isa};
use crate::options::{Level, Options};
use crate::pipeline::{Compilation, Search};
use crate::rules::Condition;
use crate::target::Job;

/// About what `-O3` may take, in searches of the usual size.
const TRIALS_IN_A_LARGER_SEARCH: usize = 10;

/// Another cpu is told of only if it saves about a whole instruction.
const LEAST_FOR_A_CPU: f64 = 1.0;

const KEEPING_SUBNORMALS: [(&str, &str); 2] = [
    ("denormal-fp-math-f32", "ieee,ieee"),
    ("denormal-fp-math", "ieee,ieee"),
];

pub struct OtherTarget<'a> {
    /// What asks for it.
    option: String,
    compilation: Compilation<'a>,
}

/// The module for each other cpu that the rules tell apart, the likest first, and with each feature switched.
pub fn other_targets<'a>(
    module: &'a ir::Module,
    job: Job,
    options: &Options,
) -> Vec<OtherTarget<'a>> {
    let library = &job.isa.library;
    let lines = library.menus.iter().flatten();
    let lines = lines.chain(library.user_lines.iter().map(|&(_, line)| line));
    let of_instructions = library
        .instruction_ids
        .iter()
        .map(|(condition, _)| condition);
    let used: FxHashSet<_> = lines
        .map(|it| it.condition)
        .chain(of_instructions)
        .collect();
    let conditions = Vec::from_iter(used.into_iter().map(|id| library.condition(id)));
    let read: BTreeSet<&str> = conditions.iter().flat_map(Condition::features).collect();
    let outline = |features: &Features| Vec::from_iter(read.iter().map(|it| features.has(it)));

    let options = Options {
        target: None,
        triple: Some(job.target.triple.clone()),
        cpu: Some(job.target.cpu.clone()),
        ..options.clone()
    };
    let mut changes: Vec<(String, Options)> = Vec::new();
    for feature in library.options.iter().filter(|it| read.contains(&***it)) {
        let word = format!("{}{feature}", if job.isa.has(feature) { '-' } else { '+' });
        let mut options = options.clone();
        options.features.push(word.clone());
        changes.push((format!("-mattr={word}"), options));
    }
    let mut seen = Vec::from_iter(library.cpu(&job.target.cpu).as_ref().map(outline));
    let mut cpus = Vec::from_iter(library.cpu_names.iter().zip(library.cpu_features.iter()));
    cpus.sort_by_key(|(_, cpu)| {
        read.iter()
            .filter(|it| cpu.has(it) != job.target.features.has(it))
            .count()
    });
    for (name, cpu) in &cpus {
        if !seen.contains(&outline(cpu)) {
            seen.push(outline(cpu));
            let mut options = options.clone();
            options.cpu = Some(name.to_string());
            changes.push((format!("-mcpu={name}"), options));
        }
    }
    let compile = |(option, options): (String, Options)| {
        Some(OtherTarget {
            option,
            compilation: Compilation::new(module, &options).ok()?,
        })
    };
    changes.into_iter().filter_map(compile).collect()
}

/// Only an instruction or a rule that needs a feature which this target lacks is told.
pub fn targets(adviser: &Adviser, others: &[OtherTarget]) -> Vec<Advice> {
    let mut found: Vec<(Advice, Vec<String>)> = Vec::new();
    let is_lacking = |advice: &Advice| {
        let first = advice.reasons.first().filter(|_| advice.brings_instruction);
        first.is_some_and(|reason| reason.starts_with(NEEDS))
    };
    for other in others {
        let jobs = other.compilation.jobs();
        let Some(&job) = jobs.iter().find(|job| job.id == adviser.base.job.id) else {
            continue;
        };
        let changed = Setting {
            job,
            ..adviser.base
        };
        let advice = (adviser.saving(changed)).and_then(|_| adviser.compare(changed));
        let Some(advice) = advice.filter(is_lacking) else {
            continue;
        };
        match found
            .iter_mut()
            .find(|(known, _)| known.fold() == advice.fold())
        {
            Some((known, options)) => {
                known.saving = known.saving.min(advice.saving);
                options.push(other.option.clone());
            }
            None => found.push((advice, vec![other.option.clone()])),
        }
    }
    let with_remedy = |(advice, options): (Advice, Vec<String>)| Advice {
        remedy: Some(join(&options[..options.len().min(3)], "or")),
        ..advice
    };
    // Of the cpus, only the best is told.
    let is_cpu = |(_, options): &(Advice, Vec<String>)| options[0].starts_with("-mcpu");
    let (cpus, features): (Vec<_>, Vec<_>) = found.into_iter().partition(is_cpu);
    let most = cpus.iter().map(|it| it.0.saving).fold(0.0, f64::max);
    let best = cpus
        .into_iter()
        .find(|it| it.0.saving + LEAST_SAVING > most.max(LEAST_FOR_A_CPU));
    let told = features.into_iter().chain(best);
    told.map(with_remedy).collect()
}

pub fn modes(adviser: &Adviser) -> Vec<Advice> {
    let Setting { job, search, .. } = adviser.base;
    let mut found = Vec::new();
    let mut try_change = |changed: Setting, reason: &str, remedy: String| {
        let advice = (adviser.saving(changed)).and_then(|_| adviser.compare(changed));
        found.extend(advice.map(|mut advice| {
            if advice.reasons.is_empty() {
                advice.reasons.push(reason.to_owned());
            }
            advice.remedy = Some(remedy);
            advice
        }));
    };

    let (level, reason, remedy) = match search.budget {
        Some(_) => (Level::O3, "the search ran out of its budget", "-O3"),
        None => (Level::O2, "-O0 uses no identities", "-O2"),
    };
    let changed = Setting {
        search: Search::at(level),
        ..adviser.base
    };
    if adviser.can_try(TRIALS_IN_A_LARGER_SEARCH) {
        try_change(changed, reason, remedy.to_owned());
    }

    let own_modes = job.target.family.backend.mode_attributes().iter();
    let own_modes = own_modes.flat_map(|&key| [(key, "true"), (key, "false")]);
    let pairs = KEEPING_SUBNORMALS.into_iter().chain(own_modes);
    let mut tried = vec![job.isa.features.clone()];
    for pair in pairs.map(Some).chain([None]) {
        let mut function = job.function.clone();
        let attributes = &mut function.attributes.0;
        let (reason, remedy) = match pair {
            Some((key, value)) => {
                attributes.insert(0, Attribute::Pair(key.to_owned(), value.to_owned()));
                let remedy = format!("`\"{key}\"=\"{value}\"` on the function");
                ("the function's float mode rules it out", remedy)
            }
            None if job.function.attributes.has("strictfp") => {
                attributes.retain(|it| *it != Attribute::Word("strictfp".to_owned()));
                let remedy = "dropping `strictfp`".to_owned();
                ("`strictfp` code is left as written", remedy)
            }
            None => continue,
        };
        let features = job.target.features_for(&function, job.global.span).ok();
        let Some(features) = features.filter(|it| pair.is_none() || !tried.contains(it)) else {
            continue;
        };
        tried.push(features.clone());
        let job = Job {
            function: &function,
            isa: &Isa::new(job.isa.library.clone(), features),
            ..job
        };
        let changed = Setting {
            job,
            ..adviser.base
        };
        try_change(changed, reason, remedy);
    }
    found
}
