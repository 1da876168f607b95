//! `eopt verify`: proves the built-in rules, or those of the given files.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::Args;
use eopt::{Finding, Verdict, VerifyOptions};
use indicatif::{ProgressBar, ProgressStyle};

use super::{Failure, Status, files};

#[derive(Args)]
pub struct Arguments {
    /// Rule files to verify on top of the built-in rules; without any, the built-in rules
    #[arg(value_name = "RULES")]
    files: Vec<PathBuf>,
    /// Only the rules of this target, or of none: amdgpu, hexagon, nvptx or shared; or only the facts
    #[arg(long, value_name = "TARGET")]
    target: Option<String>,
    /// Only the instances whose names contain this, or whose files' names end in it
    #[arg(long, value_name = "TEXT")]
    only: Option<String>,
    /// How much cpu time the solver may spend on one instance under one mode
    #[arg(long, value_name = "SECONDS", default_value = "10", value_parser = seconds)]
    timeout: Duration,
    /// Fail if a smaller share of the instances is proved
    #[arg(long, value_name = "PERCENT", default_value = "0", value_parser = clap::value_parser!(u8).range(..=100))]
    require: u8,
    /// Print each instance and its time on standard error, as it is done
    #[arg(short, long)]
    verbose: bool,
}

pub fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text
        .parse()
        .ok()
        .filter(|seconds| (0.0..=1e6).contains(seconds));
    seconds
        .map(Duration::from_secs_f64)
        .ok_or("expected 0 to 1000000 seconds")
}

pub fn run(arguments: Arguments) -> Result<(), Failure> {
    let mut options = VerifyOptions::default();
    options.rules = files::read_rules(&arguments.files)?;
    options.target = arguments.target;
    options.filter = arguments.only.unwrap_or_default();
    options.timeout = arguments.timeout;

    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} instances, {elapsed}");
    let bar = ProgressBar::new(0).with_style(style.expect("the template is well formed"));
    let findings = eopt::verify(&options, |finding, total| {
        if arguments.verbose {
            let seconds = finding.time.as_secs_f64();
            bar.suspend(|| _ = write!(std::io::stderr(), "{seconds:8.3} s  {}", line(finding)));
        }
        bar.set_length(total as u64);
        bar.inc(1);
    });
    bar.finish_and_clear();
    let findings = findings?;
    if findings.is_empty() {
        return Err(Failure::new(Status::Usage, "there is no rule to verify"));
    }

    let count = |word| {
        findings
            .iter()
            .filter(|it| label(&it.verdict) == word)
            .count()
    };
    let (proved, wrong, total) = (count(PROVED), count(WRONG), findings.len());
    let share = (proved * 1000 / total) as f64 / 10.0;
    let summary = format!(
        "{total} instances: {proved} proved ({share:.1}%), {} tested only, {} trusted, {wrong} wrong\n",
        count(TESTED),
        count(TRUSTED),
    );
    let unproved = findings.iter().filter(|it| label(&it.verdict) != PROVED);
    files::write(
        Path::new("-"),
        &(unproved.map(line).collect::<String>() + &summary),
    )?;
    if wrong > 0 {
        return Err(Failure {
            status: Status::Wrong,
            report: errors(&findings),
        });
    }
    if share < arguments.require.into() {
        let message = format!("under {}% of the instances are proved", arguments.require);
        return Err(Failure::new(Status::Wrong, message).with_help("try a longer --timeout"));
    }
    Ok(())
}

const PROVED: &str = "proved";
const TESTED: &str = "tested only";
const TRUSTED: &str = "trusted";
const WRONG: &str = "wrong";

fn label(verdict: &Verdict) -> &'static str {
    match verdict {
        Verdict::Proved => PROVED,
        Verdict::Tested => TESTED,
        Verdict::Trusted => TRUSTED,
        Verdict::Wrong(_) => WRONG,
    }
}

fn line(finding: &Finding) -> String {
    let Finding { rule, place, .. } = finding;
    format!("{:<11}  {place}  {rule}\n", label(&finding.verdict))
}

/// The first wrong instance of each written rule.
fn errors(findings: &[Finding]) -> String {
    let mut shown: Vec<(&str, String)> = Vec::new();
    for finding in findings {
        if let Verdict::Wrong(error) = &finding.verdict
            && shown.iter().all(|(place, _)| *place != finding.place)
        {
            shown.push((&finding.place, error.to_string()));
        }
    }
    let reports: Vec<String> = shown.into_iter().map(|(_, report)| report).collect();
    reports.join("\n\n")
}
