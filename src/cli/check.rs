//! `eopt check`: compiles a file, and checks each function's machine code against its IR.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::Args;
use eopt::Checked;

use super::compile::Settings;
use super::verify::seconds;
use super::{Failure, Status, files};

#[derive(Args)]
#[group(id = "check")]
pub struct Arguments {
    /// LLVM IR as text, or - for standard input
    file: PathBuf,
    /// How long the solver may work on one function; with 0, functions are only tested
    #[arg(long, value_name = "SECONDS", default_value = "20", value_parser = seconds)]
    timeout: Duration,
    #[command(flatten)]
    settings: Settings,
}

pub fn run(arguments: Arguments) -> Result<(), Failure> {
    let input = files::read(&arguments.file)?;
    let options = arguments.settings.into_options()?;
    let functions = eopt::check(&input.name, &input.text, &options, arguments.timeout)?;

    let mut text = String::new();
    let (mut proved, mut tested, mut unchecked, mut errors) = (0, 0, 0, Vec::new());
    for (name, checked) in &functions {
        let name = name.escape_debug();
        _ = match checked {
            Checked::Proved => {
                proved += 1;
                writeln!(text, "proved     {name}")
            }
            Checked::Tested { inputs, reason } => {
                tested += 1;
                writeln!(text, "tested     {name}: {inputs} inputs agree; {reason}")
            }
            Checked::Unchecked(reason) => {
                unchecked += 1;
                writeln!(text, "unchecked  {name}: {reason}")
            }
            Checked::Wrong(error) => {
                errors.push(error.to_string());
                writeln!(text, "wrong      {name}")
            }
        };
    }
    let (total, wrong) = (functions.len(), errors.len());
    _ = writeln!(
        text,
        "of {total}: {proved} proved, {tested} tested only, {unchecked} unchecked, {wrong} wrong"
    );
    files::write(Path::new("-"), &text)?;
    match (wrong, unchecked) {
        (0, 0) => Ok(()),
        (0, _) => Err(Failure::new(
            Status::Unsupported,
            "some functions could not be checked",
        )),
        _ => Err(Failure {
            status: Status::Wrong,
            report: errors.join("\n\n"),
        }),
    }
}
