//! `eopt costs`: prints a target's cost model, as a file that `--cost-model` takes.

use std::path::Path;

use clap::Args;

use super::target::TargetArguments;
use super::tuning::ModelArguments;
use super::{Failure, files};

#[derive(Args)]
pub struct Arguments {
    #[command(flatten)]
    model: ModelArguments,
    #[command(flatten)]
    target: TargetArguments,
}

pub fn run(arguments: Arguments) -> Result<(), Failure> {
    let mut options = arguments.target.into_options();
    arguments.model.apply(&mut options)?;
    files::write(Path::new("-"), &eopt::costs(&options)?)
}
