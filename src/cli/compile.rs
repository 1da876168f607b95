//! The command without a subcommand: one file of IR to one file of assembly.

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use eopt::{FloatAtomics, Level, Stage};

use super::target::TargetArguments;
use super::times::Times;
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
    /// How hard to search: 0 to 3
    #[arg(short = 'O', value_name = "LEVEL", default_value = "2", value_parser = level)]
    level: Level,
    /// A file of rules to use beside the built-in ones; may be repeated
    #[arg(long, value_name = "FILE")]
    rules: Vec<PathBuf>,
    /// A file that changes part of the target's cost model
    #[arg(long, value_name = "FILE")]
    cost_model: Option<PathBuf>,
    /// Whether float sums may be regrouped on their way to one cell [default: regroup on AMDGPU, else exact]
    #[arg(long, value_name = "MODE", value_parser = ["regroup", "exact"])]
    float_atomics: Option<String>,
    /// The stage whose result is written
    #[arg(long, value_name = "STAGE", default_value = "assembly")]
    emit: Emit,
    /// As llc's -filetype, which must be asm
    #[arg(long, value_name = "TYPE", hide = true, value_parser = only_assembly)]
    filetype: Option<()>,
    /// Print the time of each stage on standard error
    #[arg(long)]
    time_passes: bool,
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

pub fn level(text: &str) -> Result<Level, &'static str> {
    match text {
        "0" => Ok(Level::O0),
        "1" => Ok(Level::O1),
        "2" => Ok(Level::O2),
        "3" => Ok(Level::O3),
        _ => Err("the levels are 0, 1, 2 and 3"),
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
    options.level = arguments.level;
    options.rules = files::read_rules(&arguments.rules)?;
    options.float_atomics = arguments.float_atomics.map(|mode| match mode.as_str() {
        "regroup" => FloatAtomics::Regroup,
        _ => FloatAtomics::Exact,
    });
    options.cost_model = arguments
        .cost_model
        .as_deref()
        .map(files::read_costs)
        .transpose()?;
    options.emit = arguments.emit.into();
    let input = files::read(&arguments.file.expect("clap asks for the file"))?;

    let times = arguments.time_passes.then(Times::start);
    let compiled = eopt::compile(&input.name, &input.text, &options);
    if let Some(times) = times {
        times.print();
    }
    files::write(&arguments.output, &compiled?)
}
