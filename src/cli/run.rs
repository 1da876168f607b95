//! `eopt run`: one function of a file, as IR or as the machine code of a target.

use std::path::{Path, PathBuf};

use clap::Args;

use super::target::TargetArguments;
use super::{Failure, Status, files};

#[derive(Args)]
#[group(id = "run")]
pub struct Arguments {
    /// LLVM IR as text, or - for standard input
    file: PathBuf,
    /// The function to call
    function: String,
    /// One for each parameter: -3 0x7f true 1.0 -0.0 inf nan snan poison @global '<1, 2>' '{1, [2, 3]}'.
    /// '1|2|3' gives each lane of a wave its own value. Options go before them
    #[arg(value_name = "ARGS", allow_hyphen_values = true)]
    values: Vec<String>,
    /// Print nothing, and fail unless LLVM allows this result
    #[arg(long, value_name = "RESULT", allow_hyphen_values = true)]
    expect: Option<String>,
    #[command(flatten)]
    target: TargetArguments,
}

pub fn run(arguments: Arguments) -> Result<(), Failure> {
    let Arguments {
        file,
        function,
        values,
        expect,
        target,
    } = arguments;
    let (input, options) = (files::read(&file)?, target.into_options());
    let values: Vec<&str> = values.iter().map(String::as_str).collect();
    let result = || eopt::run(&input.name, &input.text, &function, &values, &options);
    let Some(expected) = expect else {
        return files::write(Path::new("-"), &(result()? + "\n"));
    };
    if eopt::allows(
        &input.name,
        &input.text,
        &function,
        &values,
        &expected,
        &options,
    )? {
        return Ok(());
    }
    let message = format!("`{function}` may give {}, but never {expected}", result()?);
    Err(Failure::new(Status::Wrong, message))
}
