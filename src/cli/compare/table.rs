//! The report for a terminal. Names come last in their lines, so no name upsets a column.

use std::fmt::Write;

use super::results::{Comparison, Metric};

const MOST_REFUSALS: usize = 10;

/// Without the characters that would start a line or steer the terminal.
fn shown(name: &str) -> String {
    let spell = |c: char| match c.is_control() {
        true => c.escape_debug().to_string(),
        false => c.to_string(),
    };
    name.chars().map(spell).collect()
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

fn number(value: f64, metric: Metric) -> String {
    match metric {
        _ if value >= 1e10 => format!("{value:.3e}"),
        Metric::Cycles | Metric::Cost | Metric::Time => format!("{value:.1}"),
        _ => format!("{value:.0}"),
    }
}

pub fn table(comparison: &Comparison, top: usize) -> String {
    let (functions, files) = (
        counted(comparison.rows.len(), "function"),
        counted(comparison.file_count, "file"),
    );
    let mut text = format!("{functions} in {files}\n");
    if comparison.variants.len() == 1 {
        text += &totals(comparison);
    }
    for variant in 1..comparison.variants.len() {
        text += &against_baseline(comparison, variant, top);
    }
    text + &refusals(comparison)
}

fn totals(comparison: &Comparison) -> String {
    let row = |metric: Metric| {
        let total = number(comparison.summary(0, metric).total, metric);
        format!("  {:<18}{total:>13}\n", metric.label())
    };
    format!("\n{}", Metric::ALL.map(row).concat())
}

fn against_baseline(comparison: &Comparison, variant: usize, top: usize) -> String {
    let [baseline, own] = [0, variant].map(|at| &comparison.variants[at]);
    let mut text = format!("\n{} against {}", shown(&own.name), shown(&baseline.name));
    match comparison.pairs(variant).count() {
        count if count == comparison.rows.len() => text.push('\n'),
        0 => return text + ": no function compiled under both\n",
        count => {
            _ = writeln!(
                text,
                ", on the {} that both compiled",
                counted(count, "function")
            )
        }
    }
    _ = writeln!(
        text,
        "{:20}{:>13}{:>13}{:>9}{:>8}{:>8}",
        "", "before", "after", "geomean", "helped", "hurt"
    );
    for metric in Metric::ALL {
        let summary = comparison.summary(variant, metric);
        let [before, after] =
            [summary.baseline_total, summary.total].map(|total| number(total, metric));
        _ = write!(
            text,
            "  {:<18}{before:>13}{after:>13}{:>9.3}",
            metric.label(),
            summary.ratio
        );
        // One function's time is mostly noise.
        if metric != Metric::Time {
            _ = write!(text, "{:>8}{:>8}", summary.helped, summary.hurt);
        }
        text.push('\n');
    }
    for (verb, changes) in ["helped", "hurt"]
        .into_iter()
        .zip(comparison.extremes(variant, top))
    {
        if !changes.is_empty() {
            _ = writeln!(text, "  {verb} most in {}", own.focus.label());
        }
        for change in changes {
            let [before, after] =
                [change.baseline, change.value].map(|value| number(value, own.focus));
            let (function, file) = (shown(change.function), shown(change.file));
            _ = writeln!(
                text,
                "{before:>33}{after:>13}{:>9.3}  {function} in {file}",
                change.ratio
            );
        }
    }
    text
}

fn refusals(comparison: &Comparison) -> String {
    let count = comparison.refused_files().count();
    if count == 0 {
        return String::new();
    }
    let mut text = format!("\n{} failed\n", counted(count, "file"));
    for refusals in comparison.refused_files().take(MOST_REFUSALS) {
        let names: Vec<&str> = refusals
            .iter()
            .map(|own| &*comparison.variants[own.variant].name)
            .collect();
        let under = match names.len() == comparison.variants.len() {
            true => String::new(),
            false => format!(" under {}", names.join(", ")),
        };
        _ = writeln!(
            text,
            "  {}",
            shown(&format!(
                "{}{under}: {}",
                refusals[0].file,
                refusals[0].cause()
            ))
        );
    }
    if count > MOST_REFUSALS {
        _ = writeln!(
            text,
            "  and {} more, which the other formats list",
            count - MOST_REFUSALS
        );
    }
    text
}
