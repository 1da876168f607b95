//! What a comparison found, and the sums and rankings that every format shows.

use clap::ValueEnum;
use eopt::Measured;
use serde::Serialize;

use super::super::Failure;
use super::variants::Variant;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Metric {
    Instructions,
    Cycles,
    Cost,
    Registers,
    #[value(alias = "size_bytes")]
    Size,
    #[value(alias = "time_ms")]
    Time,
}

impl Metric {
    pub const ALL: [Self; 6] = [
        Self::Instructions,
        Self::Cycles,
        Self::Cost,
        Self::Registers,
        Self::Size,
        Self::Time,
    ];

    /// With its unit, as a key of CSV and JSON.
    pub fn key(self) -> &'static str {
        match self {
            Self::Instructions => "instructions",
            Self::Cycles => "cycles",
            Self::Cost => "cost",
            Self::Registers => "registers",
            Self::Size => "size_bytes",
            Self::Time => "time_ms",
        }
    }

    pub fn label(self) -> &'static str {
        match self {
            Self::Size => "size (bytes)",
            Self::Time => "compile time (ms)",
            _ => self.key(),
        }
    }

    /// Rounded, so that a sum in another order is no change.
    pub fn of(self, function: &Measured) -> f64 {
        rounded(match self {
            Self::Instructions => function.instructions as f64,
            Self::Cycles => function.cycles,
            Self::Cost => function.cost,
            Self::Registers => function.registers as f64,
            Self::Size => function.size as f64,
            Self::Time => function.time.as_secs_f64() * 1e3,
        })
    }

    /// An empty function counts as having one of everything, or a microsecond.
    fn ratio(self, before: &Measured, after: &Measured) -> f64 {
        let least = if self == Self::Time { 1e-3 } else { 1.0 };
        self.of(after).max(least) / self.of(before).max(least)
    }
}

fn rounded(number: f64) -> f64 {
    (number * 1e3).round() / 1e3
}

/// One function, under each variant that compiled it.
pub struct Row {
    pub file: String,
    pub name: String,
    pub runs: Vec<Option<Measured>>,
}

/// A file that one variant did not compile.
pub struct Refusal {
    pub file: String,
    pub variant: usize,
    pub failure: Failure,
}

impl Refusal {
    pub fn cause(&self) -> &str {
        let first = self.failure.report.lines().next().unwrap_or_default();
        first.trim_start_matches("error: ")
    }
}

pub struct Comparison {
    pub variants: Vec<Variant>,
    pub file_count: usize,
    pub rows: Vec<Row>,
    /// Those of one file are neighbours.
    pub refusals: Vec<Refusal>,
}

/// One figure of one variant, over the functions that both it and the baseline compiled.
#[derive(Serialize)]
pub struct Summary {
    pub baseline_total: f64,
    pub total: f64,
    /// The geometric mean of the functions' ratios to the baseline.
    pub ratio: f64,
    pub helped: usize,
    pub hurt: usize,
}

/// A function whose figure under a variant is not the baseline's.
#[derive(Serialize)]
pub struct Change<'a> {
    pub file: &'a str,
    pub function: &'a str,
    pub baseline: f64,
    pub value: f64,
    pub ratio: f64,
}

impl Comparison {
    pub fn refused_files(&self) -> impl Iterator<Item = &[Refusal]> {
        self.refusals.chunk_by(|a, b| a.file == b.file)
    }

    /// Each function that both compiled, under the baseline and under the variant.
    pub fn pairs(&self, variant: usize) -> impl Iterator<Item = (&Row, &Measured, &Measured)> {
        self.rows
            .iter()
            .filter_map(move |row| Some((row, row.runs[0].as_ref()?, row.runs[variant].as_ref()?)))
    }

    pub fn summary(&self, variant: usize, metric: Metric) -> Summary {
        let (mut baseline_total, mut total, mut logarithms) = (0.0, 0.0, 0.0);
        let (mut count, mut helped, mut hurt) = (0, 0, 0);
        for (_, before, after) in self.pairs(variant) {
            baseline_total += metric.of(before);
            total += metric.of(after);
            logarithms += metric.ratio(before, after).ln();
            count += 1;
            helped += usize::from(metric.of(after) < metric.of(before));
            hurt += usize::from(metric.of(after) > metric.of(before));
        }
        Summary {
            baseline_total: rounded(baseline_total),
            total: rounded(total),
            ratio: (logarithms / f64::from(count.max(1))).exp(),
            helped,
            hurt,
        }
    }

    /// The functions that the variant helps most in its own figure, and those that it hurts most.
    pub fn extremes(&self, variant: usize, most: usize) -> [Vec<Change<'_>>; 2] {
        let metric = self.variants[variant].focus;
        [-1.0, 1.0].map(|direction: f64| {
            let changes = self.pairs(variant).map(|(row, before, after)| Change {
                file: &row.file,
                function: &row.name,
                baseline: metric.of(before),
                value: metric.of(after),
                ratio: metric.ratio(before, after),
            });
            let growth = |change: &Change| direction * (change.value - change.baseline);
            let mut changes: Vec<Change> = changes.filter(|change| growth(change) > 0.0).collect();
            changes.sort_by(|a, b| {
                let by_ratio = (direction * b.ratio).total_cmp(&(direction * a.ratio));
                by_ratio.then(growth(b).total_cmp(&growth(a)))
            });
            changes.truncate(most);
            changes
        })
    }
}
