//! IR comes in, and an account of how its functions are compiled goes out, as text or as a picture.
//!
//! Each runs the search that a compilation runs, with a journal. Advice is never guessed: the
//! function is searched again with the change made, and only a change that lowers the cost is told.

mod account;
mod advice;
mod catalog;
mod code;
mod derivation;
mod guards;
mod names;
mod picture;
mod promises;
mod report;
mod settings;
mod svg;
mod words;

use egg::Id;
use rayon::prelude::*;

pub use catalog::{Listing, list};
pub use picture::Picture;

use crate::egraph::{self, Candidates, Extraction, Imported, Task};
use crate::error::{Error, Fault, Result};
use crate::options::Options;
use crate::pipeline::{self, Compilation, Search};
use crate::suggest;
use crate::target::Job;
use account::Setting;
use names::{Names, spell_name};

/// Says which rules led to the code of each function, or of the one named, what the forms that lost
/// would have cost, and which folds did not fire. The text is for people, and its form may change.
pub fn explain(
    file: &str,
    source: &str,
    function: Option<&str>,
    options: &Options,
) -> std::result::Result<String, Error> {
    let explain = || {
        let module = pipeline::read_with(source, options)?;
        let compilation = Compilation::new(&module, options)?;
        let jobs = chosen(&compilation, function)?;
        let others = settings::other_targets(&module, jobs[0], options);
        let places = report::Places::new(file, source);
        let explain_one = |&job: &Job| {
            let setting = plain(job, options);
            let account = setting.account()?;
            let advice = advice::advise(setting, &account, &others)?;
            Ok(report::function(job, &account, &advice, &places))
        };
        let reports: Vec<Result<String>> = jobs.par_iter().map(explain_one).collect();
        Ok(reports.into_iter().collect::<Result<Vec<_>>>()?.join("\n"))
    };
    explain().map_err(|fault: Fault| fault.locate(file, source))
}

/// Draws the e-graph of the function named, or of the only one, with the chosen nodes marked.
pub fn draw(
    file: &str,
    source: &str,
    function: Option<&str>,
    picture: Picture,
    options: &Options,
) -> std::result::Result<String, Error> {
    let draw = || {
        let module = pipeline::read_with(source, options)?;
        let compilation = Compilation::new(&module, options)?;
        match chosen(&compilation, function)?.as_slice() {
            &[job] => solve(plain(job, options), true, &|names, solution| {
                picture::draw(names, solution, picture)
            }),
            jobs => Err(Fault::usage("a picture shows one function").with_help(choices(jobs))),
        }
    };
    draw().map_err(|fault| fault.locate(file, source))
}

fn plain<'a>(job: Job<'a>, options: &Options) -> Setting<'a> {
    Setting {
        job,
        search: Search::of(options),
        supposed: None,
    }
}

/// At least one.
fn chosen<'a>(compilation: &'a Compilation, function: Option<&str>) -> Result<Vec<Job<'a>>> {
    let jobs = compilation.jobs();
    if jobs.is_empty() {
        return Err(Fault::usage("the file defines no function"));
    }
    let Some(name) = function else {
        return Ok(jobs);
    };
    let is_named =
        |job: &&Job| job.global.name == name || spell_name('@', &job.global.name) == name;
    match jobs.iter().find(is_named) {
        Some(&job) => Ok(vec![job]),
        None => Err(suggest::unknown_function(name, jobs[0].module)),
    }
}

fn choices(jobs: &[Job]) -> String {
    let names = jobs.iter().map(|job| spell_name('@', &job.global.name));
    let names = words::join_some(&Vec::from_iter(names), 8);
    format!("name one with --function: the file has {names}")
}

/// A finished search.
struct Solution<'s, 'a> {
    imported: &'s Imported<'a>,
    candidates: &'s Candidates<'s>,
    extraction: Extraction<'s>,
    /// The class of each state.
    classes: Vec<Id>,
}

/// Hands the saturated graph to `read`.
fn saturate<T>(
    Setting { job, search, .. }: Setting,
    records: bool,
    read: impl for<'a> FnOnce(Job<'a>, Task<'a>, Imported<'a>) -> Result<T>,
) -> Result<T> {
    let signature = job.target.family.backend.signature(job)?;
    let program = pipeline::prepared(job, &signature)?;
    let task = Task {
        records,
        ..pipeline::task(job, &program, search)
    };
    read(job, task, egraph::saturated(task)?)
}

fn solve<T>(
    setting: Setting,
    records: bool,
    read: &dyn for<'a> Fn(&Names<'_, 'a>, &mut Solution<'_, 'a>) -> T,
) -> Result<T> {
    saturate(setting, records, |job, task, mut imported| {
        if let Some(miss) = setting.supposed {
            (imported.graph).suppose(job.isa.rule(miss.rule), &miss.bound, miss.class);
        }
        egraph::extract(task, imported, &|imported, candidates, extraction| {
            let mut classes = vec![Id::from(0); candidates.of.len()];
            for class in imported.graph.classes() {
                classes[candidates.states_of(class)].fill(class);
            }
            let mut solution = Solution {
                imported: &imported,
                candidates,
                extraction,
                classes,
            };
            read(&Names::new(job, &imported), &mut solution)
        })
    })
}
