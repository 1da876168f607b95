//! The reports for other programs: CSV and JSON.

use eopt::Measured;
use serde_json::{Map, Value, json};

use super::results::{Comparison, Metric};

/// A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first.
fn text_cell(text: &str) -> String {
    let is_formula =
        text.starts_with(['\t', '\r', '\n']) || text.trim_start().starts_with(['=', '+', '-', '@']);
    format!("{}{text}", if is_formula { "'" } else { "" })
}

/// One record for each function under each variant, and then one for each failure.
pub fn csv(comparison: &Comparison) -> String {
    let mut writer = csv::Writer::from_writer(Vec::new());
    let mut record = |names: [&str; 3], figures: [String; Metric::ALL.len()], error: &str| {
        let cells = names
            .map(text_cell)
            .into_iter()
            .chain(figures)
            .chain([text_cell(error)]);
        writer.write_record(cells).expect("memory takes any record");
    };
    record(
        ["file", "function", "variant"],
        Metric::ALL.map(|metric| metric.key().into()),
        "error",
    );
    for row in &comparison.rows {
        for (run, variant) in row.runs.iter().zip(&comparison.variants) {
            let Some(run) = run else { continue };
            record(
                [&row.file, &row.name, &variant.name],
                Metric::ALL.map(|metric| metric.of(run).to_string()),
                "",
            );
        }
    }
    for refusal in &comparison.refusals {
        let variant = &comparison.variants[refusal.variant].name;
        record(
            [&refusal.file, "", variant],
            Default::default(),
            refusal.cause(),
        );
    }
    let bytes = writer.into_inner().expect("memory takes any record");
    String::from_utf8(bytes).expect("each cell is text")
}

fn by_metric(value: impl Fn(Metric) -> Value) -> Map<String, Value> {
    Metric::ALL
        .into_iter()
        .map(|metric| (metric.key().to_owned(), value(metric)))
        .collect()
}

fn figures(run: &Measured) -> Map<String, Value> {
    by_metric(|metric| match metric {
        Metric::Cycles | Metric::Cost | Metric::Time => metric.of(run).into(),
        _ => (metric.of(run) as u64).into(),
    })
}

pub fn json(comparison: &Comparison, top: usize) -> Value {
    let variants = comparison
        .variants
        .iter()
        .enumerate()
        .map(|(index, variant)| {
            let [helped, hurt] = comparison.extremes(index, top);
            json!({
                "name": variant.name,
                "options": variant.words,
                "compared": comparison.pairs(index).count(),
                "summary": by_metric(|metric| json!(comparison.summary(index, metric))),
                "ranked_by": variant.focus.key(),
                "helped_most": helped,
                "hurt_most": hurt,
            })
        });
    let functions = comparison.rows.iter().map(|row| {
        let figures: Vec<_> = row
            .runs
            .iter()
            .map(|run| run.as_ref().map(figures))
            .collect();
        json!({ "file": row.file, "function": row.name, "figures": figures })
    });
    let failures = comparison.refusals.iter().map(|refusal| {
        let variant = &comparison.variants[refusal.variant].name;
        json!({ "file": refusal.file, "variant": variant, "error": refusal.failure.report })
    });
    json!({
        "version": 1,
        "files": comparison.file_count,
        "variants": Value::from_iter(variants),
        "functions": Value::from_iter(functions),
        "failures": Value::from_iter(failures),
    })
}
