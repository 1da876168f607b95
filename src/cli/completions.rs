//! `eopt completions`: a script that lets a shell complete the command.

use std::path::Path;

use clap::builder::PossibleValuesParser;
use clap::{Arg, Args, Command, CommandFactory};
use clap_complete::Shell;
use eopt::{Listing, Options};

use super::{Cli, Failure, files};

#[derive(Args)]
pub struct Arguments {
    shell: Shell,
}

pub fn run(Arguments { shell }: Arguments) -> Result<(), Failure> {
    let names = eopt::list(Listing::TargetNames, &Options::default())?;
    let names: Vec<&str> = names.leak().lines().collect();
    // Only here: a compilation would have to load every target to check its cpu against these.
    let with_names = |command: Command| {
        command.mut_args(|arg: Arg| match arg.get_id().as_str() {
            "target" | "mcpu" => arg.value_parser(PossibleValuesParser::new(names.clone())),
            _ => arg,
        })
    };
    let with_own_names = |command: Command| match command.get_name() {
        "verify" => command,
        _ => with_names(command),
    };
    let mut command = with_names(Cli::command()).mut_subcommands(with_own_names);
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command, "eopt", &mut script);
    files::write(Path::new("-"), &String::from_utf8_lossy(&script))
}
