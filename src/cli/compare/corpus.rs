//! Finds the files of a corpus, and compiles each under every variant.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use eopt::Measured;
use indicatif::{ProgressBar, ProgressStyle};
use rayon::prelude::*;
use walkdir::WalkDir;

use super::super::{Failure, Status, files};
use super::results::{Comparison, Refusal, Row};
use super::variants::Variant;

/// Each file once, in the order given and by name within a folder.
pub fn find(paths: &[PathBuf]) -> Result<Vec<PathBuf>, Failure> {
    let mut found = Vec::new();
    for path in paths {
        let count = found.len();
        if path == "-" {
            found.push(path.clone());
            continue;
        }
        for entry in WalkDir::new(path).follow_links(true).sort_by_file_name() {
            let (own, is_folder) = match &entry {
                Ok(entry) => (entry.path(), entry.file_type().is_dir()),
                Err(error) if error.loop_ancestor().is_some() => continue,
                // Reading it will fail too, and the report then names it.
                Err(error) => (error.path().unwrap_or(path), false),
            };
            let is_wanted =
                own == path || own.is_dir() || own.extension().is_some_and(|it| it == "ll");
            found.extend((is_wanted && !is_folder).then(|| own.to_owned()));
        }
        if found.len() == count {
            return Err(Failure::new(
                Status::Usage,
                format!("{} holds no .ll file", path.display()),
            ));
        }
    }
    let mut seen = HashSet::new();
    found.retain(|path| seen.insert(path.canonicalize().unwrap_or(path.clone())));
    Ok(found)
}

pub fn compile(paths: &[PathBuf], variants: Vec<Variant>, keeps_listings: bool) -> Comparison {
    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} compiled, {eta} left");
    let bar = ProgressBar::new((paths.len() * variants.len()) as u64);
    bar.set_style(style.expect("the template is valid"));
    let compile = |path: &PathBuf| {
        let input = files::read(path);
        // One after another, so that their times are taken under the same load.
        let outcomes = variants.iter().map(|variant| {
            let outcome = (input.as_ref().map_err(Failure::clone))
                .and_then(|input| Ok(variant.meter.measure(&input.name, &input.text)?));
            bar.inc(1);
            outcome
        });
        let (mut rows, refusals) = align(&path.display().to_string(), outcomes.collect());
        let runs = rows.iter_mut().flat_map(|row| &mut row.runs).flatten();
        runs.filter(|_| !keeps_listings)
            .for_each(|run| run.assembly = String::new());
        (rows, refusals)
    };
    let (rows, refusals): (Vec<Vec<Row>>, Vec<Vec<Refusal>>) =
        paths.par_iter().with_max_len(1).map(compile).unzip();
    bar.finish_and_clear();
    Comparison {
        file_count: paths.len(),
        rows: rows.into_iter().flatten().collect(),
        refusals: refusals.into_iter().flatten().collect(),
        variants,
    }
}

/// Puts the variants of each function of a file side by side.
fn align(file: &str, outcomes: Vec<Result<Vec<Measured>, Failure>>) -> (Vec<Row>, Vec<Refusal>) {
    let (mut rows, mut refusals, count) = (Vec::new(), Vec::new(), outcomes.len());
    let mut places: HashMap<String, usize> = HashMap::new();
    for (variant, outcome) in outcomes.into_iter().enumerate() {
        let functions = outcome.unwrap_or_else(|failure| {
            refusals.push(Refusal {
                file: file.to_owned(),
                variant,
                failure,
            });
            Vec::new()
        });
        for function in functions {
            let place = *places.entry(function.name.clone()).or_insert_with(|| {
                rows.push(Row {
                    file: file.to_owned(),
                    name: function.name.clone(),
                    runs: vec![None; count],
                });
                rows.len() - 1
            });
            rows[place].runs[variant] = Some(function);
        }
    }
    (rows, refusals)
}
