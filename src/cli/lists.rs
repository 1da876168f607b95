//! `eopt rules` and `eopt targets`: what is built in.

use std::path::{Path, PathBuf};

use clap::Args;
use eopt::{Listing, Options};

use super::target::TargetArguments;
use super::{Failure, Status, files};

#[derive(Args)]
#[group(id = "listing")]
pub struct RuleArguments {
    /// Only the entries whose place or text contains this
    text: Option<String>,
    /// List the machine instructions in place of the rules
    #[arg(long)]
    instructions: bool,
    /// A file of rules to list beside the built-in ones; may be repeated
    #[arg(long, value_name = "FILE")]
    rules: Vec<PathBuf>,
    #[command(flatten)]
    target: TargetArguments,
}

pub fn rules(arguments: RuleArguments) -> Result<(), Failure> {
    let mut options = arguments.target.into_options();
    options.rules = files::read_rules(&arguments.rules)?;
    let (listing, what) = match arguments.instructions {
        true => (Listing::Instructions, "instruction"),
        false => (Listing::Rules, "rule"),
    };
    let all = eopt::list(listing, &options)?;
    let wanted = arguments.text.unwrap_or_default();
    let lines = all.split_inclusive('\n');
    let text: String = lines.filter(|line| line.contains(&wanted)).collect();
    if text.is_empty() {
        let message = format!("no {what} mentions {wanted:?}");
        return Err(Failure::new(Status::Usage, message));
    }
    files::write(Path::new("-"), &text)
}

pub fn targets() -> Result<(), Failure> {
    let text = eopt::list(Listing::Targets, &Options::default())?;
    files::write(Path::new("-"), &text)
}
