//! The report as one HTML file. It holds the JSON report and the listings, and its script draws them.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use rayon::prelude::*;
use serde_json::{Value, json};
use similar::{Algorithm, DiffTag, capture_diff_slices_deadline};

use super::data;
use super::results::{Comparison, Metric, Row};

/// After this, the rest of two long listings is shown without being lined up.
const PATIENCE: Duration = Duration::from_secs(1);

/// A line without the numbers of its registers, which differ in most lines of two listings.
fn outline(line: &str) -> String {
    // A first word with an underscore is no register, and its digits name a type.
    let split = line
        .split_once(' ')
        .filter(|(first, _)| first.contains('_'));
    let (opcode, rest) = split.unwrap_or(("", line));
    opcode
        .chars()
        .chain(rest.chars().filter(|c| !c.is_ascii_digit()))
        .collect()
}

/// Runs of lines: whether they correspond, and how many each side has.
fn line_up(before: &str, after: &str) -> Vec<(bool, usize, usize)> {
    let [old, new] = [before, after].map(|text| text.lines().map(outline).collect::<Vec<String>>());
    let (old_lines, new_lines, deadline) = (&old[..], &new[..], Some(Instant::now() + PATIENCE));
    let runs = capture_diff_slices_deadline(Algorithm::Myers, old_lines, new_lines, deadline);
    let runs = runs.iter().map(|run| run.as_tag_tuple());
    runs.map(|(tag, old, new)| (tag == DiffTag::Equal, old.len(), new.len()))
        .collect()
}

fn listing(row: &Row, variant: usize) -> Option<&str> {
    Some(row.runs[variant].as_ref()?.assembly.trim_end())
}

pub fn page(comparison: &Comparison, top: usize) -> String {
    let variants = 0..comparison.variants.len();
    let alignments = comparison.rows.par_iter().map(|row| {
        let against_baseline = |variant| Some(line_up(listing(row, 0)?, listing(row, variant)?));
        variants.clone().map(against_baseline).collect()
    });
    let alignments: Vec<Vec<_>> = alignments.collect();
    // Most variants leave most functions alone, so each text is kept once.
    let (mut texts, mut numbers) = (Vec::new(), HashMap::new());
    let mut number = |text| {
        *numbers.entry(text).or_insert_with(|| {
            texts.push(text);
            texts.len() - 1
        })
    };
    let listings = comparison.rows.iter().map(|row| {
        Value::from_iter(
            variants
                .clone()
                .map(|variant| listing(row, variant).map(&mut number)),
        )
    });
    let listings = Value::from_iter(listings);
    let contents = json!({
        "report": data::json(comparison, top),
        "metrics": Metric::ALL.map(|metric| [metric.key(), metric.label()]),
        "texts": texts,
        "listings": listings,
        "alignments": alignments,
    });
    format!(
        include_str!("page/page.html"),
        style = include_str!("page/page.css"),
        // Only `<` can end a script element or open a comment in it, and JSON has it only in strings.
        contents = contents.to_string().replace('<', "\\u003c"),
        plots = include_str!("page/plots.js"),
        script = include_str!("page/page.js"),
    )
}
