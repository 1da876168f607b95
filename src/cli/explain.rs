//! `eopt explain`: why each function got the code that it did.

use std::path::{Path, PathBuf};

use clap::Args;

use super::compile::Settings;
use super::{Failure, files};

#[derive(Args)]
#[group(id = "explain")]
pub struct Arguments {
    /// LLVM IR as text, or - for standard input
    file: PathBuf,
    /// Only this function
    #[arg(long, value_name = "NAME")]
    function: Option<String>,
    #[command(flatten)]
    settings: Settings,
}

pub fn run(arguments: Arguments) -> Result<(), Failure> {
    let options = arguments.settings.into_options()?;
    let input = files::read(&arguments.file)?;
    let function = arguments.function.as_deref();
    let text = eopt::explain(&input.name, &input.text, function, &options)?;
    files::write(Path::new("-"), &text)
}
