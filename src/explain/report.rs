//! The text of `eopt explain`.

use std::fmt::Write;

use super::account::{Account, Step};
use super::advice::{Advice, Findings};
use super::names::spell_name;
use super::words::{distinct, join_some, shortened};
use crate::error::Span;
use crate::target::Job;

const WIDEST_CODE: usize = 64;
const LONGEST_FORM: usize = 110;
const MOST_FIRINGS: usize = 3;
const MOST_REASONS: usize = 4;

/// Where the lines of the source start.
pub struct Places<'a> {
    file: &'a str,
    starts: Vec<usize>,
}

impl<'a> Places<'a> {
    pub fn new(file: &'a str, source: &str) -> Self {
        let later = source.match_indices('\n').map(|(end, _)| end + 1);
        let starts = std::iter::once(0).chain(later).collect();
        Self { file, starts }
    }

    fn of(&self, span: Span) -> String {
        let line = (self.starts).partition_point(|&start| start <= span.start as usize);
        format!("{}:{line}", self.file)
    }
}

pub fn function(job: Job, account: &Account, findings: &Findings, places: &Places) -> String {
    let mut text = format!(
        "{} ({}) costs {:.2} on {}\n",
        spell_name('@', &job.global.name),
        places.of(job.global.span),
        account.cost,
        job.target.cpu,
    );
    for (title, body) in [
        ("Code", code(job, account)),
        ("Rules that led to it", rules(job, account)),
        ("Folds that did not fire", folds(findings, places)),
    ] {
        let body = if body.is_empty() { "  none\n" } else { &body };
        _ = write!(text, "\n{title}\n{body}");
    }
    text
}

fn code(job: Job, account: &Account) -> String {
    let library = &job.isa.library;
    let mut rows: Vec<[String; 3]> = Vec::new();
    for line in &account.lines {
        let entry = library.provenances(&line.instruction).into_iter().next();
        let place = entry.map(|entry| library.files.place(entry.span));
        let cost = format!("{:.2}", line.cost);
        rows.push([line.text.clone(), cost, place.unwrap_or_default()]);
        rows.extend(line.losers.iter().map(|(form, extra)| {
            let form = format!("    lost: {}", shortened(form, LONGEST_FORM));
            // Adding zero drops the sign of a difference that rounds to nothing.
            let extra = format!("{:+.2}", (extra * 100.0).round() / 100.0 + 0.0);
            [form, extra, String::new()]
        }));
    }
    let widths = rows.iter().map(|row| row[0].len());
    let width = widths.max().unwrap_or(0).min(WIDEST_CODE);
    let row = |[form, cost, place]: &[String; 3]| {
        format!("  {form:<width$} {cost:>6}  {place}")
            .trim_end()
            .to_owned()
            + "\n"
    };
    rows.iter().map(row).collect()
}

fn rules(job: Job, account: &Account) -> String {
    let mut text = String::new();
    let start = |step: &Step| step.rule.provenance.span.start;
    for wanted in distinct(account.steps.iter().map(start)) {
        let steps = Vec::from_iter(account.steps.iter().filter(|step| start(step) == wanted));
        let rule = &steps[0].rule;
        let place = job.isa.library.files.place(rule.provenance.span);
        _ = writeln!(text, "  {} ({place})", rule.written_name());
        let firings = distinct(steps.iter().map(|step| {
            let [left, right] = [&step.pattern, &step.result].map(|it| shortened(it, LONGEST_FORM));
            format!("{left} {} {right}", step.arrow())
        }));
        for firing in firings.iter().take(MOST_FIRINGS) {
            _ = writeln!(text, "      {firing}");
        }
        if firings.len() > MOST_FIRINGS {
            _ = writeln!(text, "      and {} more", firings.len() - MOST_FIRINGS);
        }
    }
    for (name, value) in &account.constants {
        _ = writeln!(
            text,
            "  {} is always {value}, by what is known of its operands",
            name.text
        );
    }
    text
}

fn folds(findings: &Findings, places: &Places) -> String {
    let headline = |advice: &Advice| {
        let place = advice.value.as_ref().map(|value| places.of(value.span));
        let place = place.map_or(String::new(), |place| format!(" ({place})"));
        let mut reasons = distinct(advice.reasons.iter().cloned());
        reasons.truncate(MOST_REASONS);
        format!("{}{place}: {}", advice.fold(), reasons.join("; "))
    };
    let headlines: Vec<String> = findings.advice.iter().map(headline).collect();
    let mut text = String::new();
    for wanted in distinct(&headlines) {
        _ = writeln!(text, "  {wanted}");
        let all = findings.advice.iter().zip(&headlines);
        for (advice, _) in all.filter(|(_, own)| *own == wanted) {
            let saving = advice.saving;
            _ = match &advice.remedy {
                Some(remedy) => {
                    writeln!(text, "      {remedy} would allow it, and save {saving:.2}")
                }
                None => writeln!(text, "      it would save {saving:.2}"),
            };
            if !advice.stopped.is_empty() {
                _ = writeln!(text, "      see {}", join_some(&advice.stopped, 3));
            }
        }
    }
    if findings.is_partial {
        text += "  the function is large, so not every change was tried\n";
    }
    text
}
