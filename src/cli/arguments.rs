//! Reads the command line, and writes it out again for the messages that suggest a command.

use std::ffi::OsString;
use std::path::Path;

use clap::error::{ContextKind, ErrorKind};
use clap::{Arg, CommandFactory, Parser, Subcommand};

use super::{Cli, Command, Failure, compile, llc};

/// The command without its subcommands, whose options a compilation should not spend time on.
#[derive(Parser)]
#[command(args_override_self = true, disable_help_flag = true)]
struct Plain {
    #[command(flatten)]
    compile: compile::Arguments,
}

/// A wrong command line ends the process here, with clap's report.
pub fn parse() -> Result<Cli, Failure> {
    let mut arguments = llc::with_two_dashes(std::env::args_os());
    let first = arguments.get(1).and_then(|first| first.to_str());
    let subcommand = first.filter(|name| Command::has_subcommand(name));
    let takes_llc_flags = matches!(subcommand, None | Some("explain" | "check"));
    let mut may_compile = subcommand.is_none();
    if takes_llc_flags {
        arguments = llc::translate(arguments)?;
    }
    if asks_for_targets(&arguments) {
        arguments = vec!["eopt".into(), "targets".into()];
        may_compile = false;
    }
    if may_compile
        && arguments.len() > 1
        && let Ok(Plain { compile }) = Plain::try_parse_from(&arguments)
    {
        let command = None;
        return Ok(Cli { command, compile });
    }
    Cli::try_parse_from(&arguments).or_else(|error| match error.kind() {
        ErrorKind::UnknownArgument => as_long_option(error, &arguments).exit(),
        _ => error.exit(),
    })
}

/// llc lists its cpus and features under `-mcpu=help`, and also with a space for the `=`.
fn asks_for_targets(arguments: &[OsString]) -> bool {
    let is_joined = |word: &OsString| word == "--mcpu=help" || word == "--mattr=help";
    let is_apart =
        |pair: &[OsString]| (pair[0] == "--mcpu" || pair[0] == "--mattr") && pair[1] == "help";
    arguments.iter().any(is_joined) || arguments.windows(2).any(is_apart)
}

/// clap reads `-mcup` as `-m` and more. With two dashes it names the whole, and suggests `--mcpu`.
fn as_long_option(error: clap::Error, arguments: &[OsString]) -> clap::Error {
    let Some(start) = error.get(ContextKind::InvalidArg).map(ToString::to_string) else {
        return error;
    };
    let respell = |argument: &OsString| match argument.to_str() {
        Some(text) if start.len() == 2 && text.len() > 2 && text.starts_with(&start) => {
            format!("-{text}").into()
        }
        _ => argument.clone(),
    };
    let of_llc = llc::names().map(|name| Arg::new(name).long(name).hide(true));
    let command = Cli::command().args(of_llc);
    let retried = command.try_get_matches_from(arguments.iter().map(respell));
    retried.err().unwrap_or(error)
}

/// The subcommand that a file which does not exist may have been meant as.
pub fn mistyped_subcommand(file: &Path) -> Option<String> {
    let typed = file.to_str().filter(|_| !file.exists())?;
    if typed == "help" {
        return Some("--help".to_owned());
    }
    let command = Cli::command();
    let names = command.get_subcommands().map(clap::Command::get_name);
    let distances = names.map(|name| (strsim::osa_distance(typed, name), name));
    let nearest = distances
        .min()
        .filter(|(edits, name)| *edits <= name.len() / 3);
    nearest.map(|(_, name)| name.to_owned())
}

/// The arguments as they were typed.
pub fn typed() -> Vec<String> {
    let words = std::env::args_os().skip(1);
    words
        .map(|word| word.to_string_lossy().into_owned())
        .collect()
}

/// The command that does what was asked of a file of bitcode.
pub fn through_llvm_dis(file: &Path) -> String {
    let (file, typed) = (file.to_string_lossy(), typed());
    let is_input = |word: &&String| word.ends_with(".bc") || word.ends_with(".ll");
    if typed.iter().filter(is_input).count() > 1 || !typed.iter().any(|word| *word == file) {
        return quoted(["llvm-dis", &file]);
    }
    let piped = typed
        .iter()
        .map(|word| if *word == file { "-" } else { word });
    format!(
        "{} | eopt {}",
        quoted(["llvm-dis", &file, "-o", "-"]),
        quoted(piped)
    )
}

/// For a POSIX shell.
pub fn quoted(words: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let quote = |word: &str| {
        // shlex would quote every `=`, which only matters in a command's first word.
        let is_plain =
            shlex::try_quote(&word.replace(['=', ','], "_")).is_ok_and(|it| it.len() == word.len());
        let quoted = shlex::try_quote(word).ok().filter(|_| !is_plain);
        quoted.map_or(word.to_owned(), Into::into)
    };
    Vec::from_iter(words.into_iter().map(|word| quote(word.as_ref()))).join(" ")
}
