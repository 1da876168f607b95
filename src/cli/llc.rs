//! llc takes a long option after one dash, where clap would see a row of short ones.

use std::ffi::OsString;

const LONG_OPTIONS: [&str; 9] = [
    "relocation-model",
    "filetype",
    "mtriple",
    "march",
    "mcpu",
    "mattr",
    "time-passes",
    "help",
    "version",
];

/// The arguments, with `-mcpu=x` and the like respelled as `--mcpu=x`.
pub fn with_two_dashes(arguments: impl Iterator<Item = OsString>) -> Vec<OsString> {
    let mut options_ended = false;
    let respell = |argument: OsString| {
        options_ended |= argument == "--";
        match argument.to_str() {
            Some(text) if !options_ended && is_long_option(text) => format!("-{text}").into(),
            _ => argument,
        }
    };
    arguments.map(respell).collect()
}

fn is_long_option(argument: &str) -> bool {
    let name = argument.split_once('=').map_or(argument, |(name, _)| name);
    name.strip_prefix('-')
        .is_some_and(|name| LONG_OPTIONS.contains(&name))
}
