//! `eopt costs`: prints a target's cost model, as a file that `--cost-model` takes.

use std::path::{Path, PathBuf};

use clap::Args;

use super::target::TargetArguments;
use super::{Failure, files};

#[derive(Args)]
pub struct Arguments {
    /// A file that changes part of the model
    #[arg(long, value_name = "FILE")]
    cost_model: Option<PathBuf>,
    #[command(flatten)]
    target: TargetArguments,
}

pub fn run(arguments: Arguments) -> Result<(), Failure> {
    let mut options = arguments.target.into_options();
    options.cost_model = arguments
        .cost_model
        .as_deref()
        .map(files::read_costs)
        .transpose()?;
    files::write(Path::new("-"), &eopt::costs(&options)?)
}
