//! Arguments come in, and files, reports and an exit code go out. Each subcommand has a file.

mod arguments;
mod check;
mod compare;
mod compile;
mod completions;
mod costs;
mod explain;
mod files;
mod lists;
mod llc;
mod run;
mod stats;
mod target;
mod times;
mod tuning;
mod verify;

use std::io::Write;

use clap::{Parser, Subcommand};
use eopt::ErrorKind;

/// Compiles LLVM IR to AMDGPU, Hexagon or NVPTX assembly
#[derive(Parser)]
#[command(
    name = "eopt",
    version,
    after_help = EXIT_CODES,
    args_override_self = true,
    args_conflicts_with_subcommands = true,
    arg_required_else_help = true,
    disable_help_subcommand = true
)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    compile: compile::Arguments,
}

#[derive(Subcommand)]
enum Command {
    /// Check each function's machine code against its IR, by proof where it can
    Check(check::Arguments),
    /// Compile a corpus under several models, objectives, rule sets or budgets, and compare the code
    Compare(compare::Arguments),
    /// Print a script that lets a shell complete this command
    Completions(completions::Arguments),
    /// Print a target's cost model
    Costs(costs::Arguments),
    /// Show the rules that led to the code, the forms that lost, and why a fold did not fire
    Explain(explain::Arguments),
    /// List the rewrite rules, or the machine instructions
    Rules(lists::RuleArguments),
    /// Run one function as IR, or as machine code if a target is named, and print its result
    Run(run::Arguments),
    /// List the targets, with their cpus and features
    Targets,
    /// Prove rewrite rules with the z3 program
    Verify(verify::Arguments),
}

const EXIT_CODES: &str = "\
Exit codes:
  0  success
  1  the input is malformed, or a check of it failed
  2  the options are wrong
  3  the input is valid, but unsupported or over a limit
  4  a file could not be read or written";

#[derive(Clone, Copy)]
enum Status {
    Wrong = 1,
    Usage = 2,
    Unsupported = 3,
    Files = 4,
}

/// Why a command stopped: what goes to standard error, and the exit code.
#[derive(Clone)]
struct Failure {
    status: Status,
    report: String,
}

impl Failure {
    fn new(status: Status, message: impl std::fmt::Display) -> Self {
        Self {
            status,
            report: format!("error: {message}"),
        }
    }

    fn with_help(mut self, help: impl std::fmt::Display) -> Self {
        self.report += &format!("\n  = help: {help}");
        self
    }
}

impl From<eopt::Error> for Failure {
    fn from(error: eopt::Error) -> Self {
        let status = match error.kind() {
            ErrorKind::Malformed => Status::Wrong,
            ErrorKind::Usage => Status::Usage,
            _ => Status::Unsupported,
        };
        Self {
            status,
            report: error.to_string(),
        }
    }
}

/// Gives the exit code.
pub fn main() -> u8 {
    let outcome = arguments::parse().and_then(|cli| match cli.command {
        None => compile::run(cli.compile),
        Some(Command::Check(arguments)) => check::run(arguments),
        Some(Command::Compare(arguments)) => compare::run(arguments),
        Some(Command::Completions(arguments)) => completions::run(arguments),
        Some(Command::Costs(arguments)) => costs::run(arguments),
        Some(Command::Explain(arguments)) => explain::run(arguments),
        Some(Command::Rules(arguments)) => lists::rules(arguments),
        Some(Command::Targets) => lists::targets(),
        Some(Command::Run(arguments)) => run::run(arguments),
        Some(Command::Verify(arguments)) => verify::run(arguments),
    });
    match outcome {
        Ok(()) => 0,
        Err(failure) => {
            // With standard error closed, the exit code is all that is left to say it.
            _ = writeln!(std::io::stderr(), "{}", failure.report);
            failure.status as u8
        }
    }
}
