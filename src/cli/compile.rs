//! The command without a subcommand: one file of IR to one file of assembly.

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use eopt::Stage;

use super::target::TargetArguments;
use super::times::Times;
use super::tuning::Tuning;
use super::{Failure, files};

#[derive(Args)]
#[group(id = "compile")]
pub struct Arguments {
    /// LLVM IR as text, or - for standard input
    #[arg(required = true)]
    file: Option<PathBuf>,
    /// Where to write, or - for standard output
    #[arg(short, long, value_name = "OUT", default_value = "-")]
    output: PathBuf,
    #[command(flatten)]
    tuning: Tuning,
    /// The stage whose result is written
    #[arg(long, value_name = "STAGE", default_value = "assembly")]
    emit: Emit,
    /// As llc's -filetype, which must be asm
    #[arg(long, value_name = "TYPE", hide = true, value_parser = only_assembly)]
    filetype: Option<()>,
    /// Print the time of each stage on standard error
    #[arg(long)]
    time_passes: bool,
    /// Print that, where the e-graphs' nodes came from, and which budgets ran out
    #[arg(long)]
    stats: bool,
    #[command(flatten)]
    target: TargetArguments,
}

#[derive(Clone, Copy, ValueEnum)]
enum Emit {
    Ir,
    Prepared,
    Saturated,
    Selected,
    Allocated,
    Assembly,
}

impl From<Emit> for Stage {
    fn from(emit: Emit) -> Self {
        match emit {
            Emit::Ir => Self::Ir,
            Emit::Prepared => Self::Prepared,
            Emit::Saturated => Self::Saturated,
            Emit::Selected => Self::Selected,
            Emit::Allocated => Self::Allocated,
            Emit::Assembly => Self::Assembly,
        }
    }
}

fn only_assembly(text: &str) -> Result<(), &'static str> {
    match text {
        "asm" => Ok(()),
        _ => Err("eopt writes assembly; llvm-mc or ptxas makes an object of it"),
    }
}

pub fn run(arguments: Arguments) -> Result<(), Failure> {
    let mut options = arguments.target.into_options();
    arguments.tuning.apply(&mut options)?;
    options.emit = arguments.emit.into();
    let input = files::read(&arguments.file.expect("clap asks for the file"))?;

    let times = (arguments.time_passes || arguments.stats).then(|| Times::start(arguments.stats));
    let compiled = eopt::compile(&input.name, &input.text, &options);
    if let Some(times) = times {
        times.print();
    }
    files::write(&arguments.output, &compiled?)
}
