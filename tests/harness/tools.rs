//! Runs other programs. One that is missing fails the test.

use std::env::var_os;
use std::io::ErrorKind;
use std::path::PathBuf;
use std::process::Command;

use super::Result;

/// `$PTXAS`, or else the one that `tests/run` installs, or else the one on the path.
pub fn ptxas() -> PathBuf {
    let cache = var_os("XDG_CACHE_HOME").map(PathBuf::from);
    let cache = cache.or_else(|| Some(std::env::home_dir()?.join(".cache")));
    let installed = cache.map(|cache| cache.join("eopt/ptxas"));
    (var_os("PTXAS").map(PathBuf::from))
        .or(installed.filter(|path| path.exists()))
        .unwrap_or("ptxas".into())
}

/// The standard output of a command that must succeed.
pub fn run(command: &mut Command) -> Result<Vec<u8>> {
    let program = command.get_program().display().to_string();
    let output = command.output().map_err(|error| match error.kind() {
        ErrorKind::NotFound => format!("{program} is missing: `tests/run` installs it"),
        _ => format!("{program}: {error}"),
    })?;
    if !output.status.success() {
        let report = String::from_utf8_lossy(&output.stderr);
        return Err(format!(
            "{command:?} ended with {}\n{report}",
            output.status
        ));
    }
    Ok(output.stdout)
}

pub fn text(command: &mut Command) -> Result<String> {
    String::from_utf8(run(command)?).map_err(|error| error.to_string())
}
