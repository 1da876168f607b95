//! `eopt compare`: compiles a corpus under several sets of options, and reports how their code differs.

mod corpus;
mod data;
mod page;
mod results;
mod table;
mod variants;

use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};

use super::target::TargetArguments;
use super::{Failure, Status, files};
use results::{Comparison, Metric};
use variants::Choices;

const EXAMPLES: &str = "\
Examples:
  eopt compare corpus --target gfx1100 --objective size,registers
  eopt compare corpus --cost-model a.toml --cost-model b.toml -o report.html
  eopt compare a.ll b.ll --base=-O3 --variant 'small: --objective size --rules mine.rules'";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
#[group(id = "compare")]
pub struct Arguments {
    /// Files of LLVM IR as text, or folders to search for .ll files
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Where to write the report, or - for standard output
    #[arg(short, long, value_name = "OUT", default_value = "-")]
    output: PathBuf,
    /// [default: by OUT's extension, or else table]
    #[arg(long)]
    format: Option<Format>,
    /// The figure that ranks the functions [default: that of each variant's objective]
    #[arg(long, value_name = "FIGURE")]
    by: Option<Metric>,
    /// How many of the functions helped and hurt most are named
    #[arg(long, value_name = "N", default_value = "5")]
    top: usize,
    #[command(flatten)]
    choices: Choices,
    #[command(flatten)]
    target: TargetArguments,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Format {
    Table,
    Csv,
    Json,
    #[value(alias = "htm")]
    Html,
}

impl Format {
    fn of(path: &Path) -> Self {
        let extension = path.extension().unwrap_or_default().to_string_lossy();
        Self::from_str(&extension, true).unwrap_or(Self::Table)
    }
}

pub fn run(arguments: Arguments) -> Result<(), Failure> {
    let output = &arguments.output;
    let format = arguments.format.unwrap_or(Format::of(output));
    let variants = arguments
        .choices
        .into_variants(arguments.target.into_options(), arguments.by)?;
    // A long run should not end in this error.
    let folder = output.parent().filter(|folder| *folder != "");
    if output.is_dir() || folder.is_some_and(|folder| !folder.is_dir()) {
        let cause = if output.is_dir() {
            "it is a folder"
        } else {
            "its folder does not exist"
        };
        return Err(Failure::new(
            Status::Files,
            format!("cannot write {}: {cause}", output.display()),
        ));
    }
    let paths = corpus::find(&arguments.paths)?;
    let written = output.canonicalize().ok();
    if written.is_some() && paths.iter().any(|path| path.canonicalize().ok() == written) {
        let message = format!("cannot write {}: it is an input", output.display());
        return Err(Failure::new(Status::Files, message));
    }
    let comparison = corpus::compile(&paths, variants, format == Format::Html);
    if comparison.rows.is_empty() && !comparison.refusals.is_empty() {
        return verdict(&comparison);
    }
    let report = match format {
        Format::Table => table::table(&comparison, arguments.top),
        Format::Csv => data::csv(&comparison),
        Format::Json => format!("{:#}\n", data::json(&comparison, arguments.top)),
        Format::Html => page::page(&comparison, arguments.top),
    };
    files::write(output, &report)?;
    verdict(&comparison)
}

/// The first file that did not compile, if any, gives the message and the exit code.
fn verdict(comparison: &Comparison) -> Result<(), Failure> {
    let Some(first) = comparison.refusals.first() else {
        return Ok(());
    };
    let (failed, all) = (comparison.refused_files().count(), comparison.file_count);
    Err(Failure {
        status: first.failure.status,
        report: format!(
            "{}\n\n{failed} of {all} files failed; that was the first error",
            first.failure.report
        ),
    })
}
