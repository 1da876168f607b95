//! Checks one test file, on one target or in the interpreter.

mod assembly;
mod directives;
mod gpu;
mod programs;
mod qemu;
mod target;
mod tools;
mod values;

use std::fs;
use std::process::Command;

pub use directives::TestFile;
use directives::{Check, Directive};
pub use programs::Build;
use target::{Family, Target};
use values::Call;

type Result<T> = std::result::Result<T, String>;

fn eopt() -> Command {
    Command::new(env!("CARGO_BIN_EXE_eopt"))
}

/// Every complaint, so that one run shows all that is wrong with a file.
fn all(outcomes: impl Iterator<Item = Result<()>>) -> Result<()> {
    let complaints: Vec<String> = outcomes.filter_map(Result::err).collect();
    if complaints.is_empty() {
        Ok(())
    } else {
        Err(complaints.join("\n"))
    }
}

pub fn check_target(file: &TestFile, target: &Target) -> Result<()> {
    let mut command = eopt();
    command.args(target.flags()).arg(&file.path);
    let directives = || file.directives.iter().filter(|own| own.applies_to(target));
    let errors = directives().filter_map(|own| match &own.check {
        Check::Error(text) => Some(text.as_str()),
        _ => None,
    });
    let errors: Vec<&str> = errors.collect();
    if !errors.is_empty() {
        return check_refusal(&mut command, &errors);
    }

    let assembly = tools::text(&mut command)?;
    let folder = tempfile::tempdir().map_err(|error| error.to_string())?;
    let source = folder.path().join("test.s");
    fs::write(&source, &assembly).map_err(|error| error.to_string())?;
    let object = target.assemble(&source, &assembly)?;
    let texts = directives().map(|own| {
        check_text(own, target.family, &assembly).map_err(|why| format!("line {}: {why}", own.line))
    });
    let calls = file.runs(Some(target)).collect::<Result<Vec<Call>>>()?;
    let is_runnable = target.family == Family::Hexagon && !calls.is_empty();
    all(texts.chain(is_runnable.then(|| qemu::check(target, &object, &calls))))
}

/// Whether the target has `run` lines, and a GPU is present that can run them.
pub fn has_gpu_runs(file: &TestFile, target: &Target) -> bool {
    let is_refused = (file.directives.iter())
        .any(|own| own.applies_to(target) && matches!(own.check, Check::Error(_)));
    !is_refused && file.runs(Some(target)).next().is_some() && gpu::runs(target)
}

pub fn check_gpu(file: &TestFile, target: &Target) -> Result<()> {
    let calls = file.runs(Some(target)).collect::<Result<Vec<Call>>>()?;
    gpu::check(target, &file.path, &calls)
}

fn check_refusal(command: &mut Command, messages: &[&str]) -> Result<()> {
    let output = command.output().map_err(|error| error.to_string())?;
    let report = String::from_utf8_lossy(&output.stderr);
    if !matches!(output.status.code(), Some(1..=3)) || !output.stdout.is_empty() {
        return Err(format!("no refusal, but {}\n{report}", output.status));
    }
    // The report quotes the source, which holds the directive.
    let lines = report.lines().filter(|line| !line.contains("; error"));
    let report = lines.collect::<Vec<_>>().join("\n");
    match messages.iter().find(|message| !report.contains(*message)) {
        Some(missing) => Err(format!("`{missing}` is not in\n{report}")),
        None => Ok(()),
    }
}

fn check_text(directive: &Directive, family: Family, assembly: &str) -> Result<()> {
    let code = match &directive.function {
        Some(function) => assembly::function(assembly, &function.name)?,
        None => assembly.to_owned(),
    };
    let complaint = match &directive.check {
        Check::Expect(text) if !assembly::contains(&code, text) => format!("`{text}` is not in"),
        Check::Reject(text) if assembly::contains(&code, text) => format!("`{text}` is in"),
        Check::AtMost(most) => match assembly::length(&code, family) {
            length if length > *most => format!("{length} is more than {most} in"),
            _ => return Ok(()),
        },
        _ => return Ok(()),
    };
    Err(format!("{complaint}\n{code}"))
}

pub fn check_interpreter(file: &TestFile) -> Result<()> {
    all(file.runs(None).map(|call| {
        let call = call?;
        let mut command = eopt();
        command.arg("run").arg(&file.path).arg(&call.function.name);
        let printed = tools::text(command.args(&call.arguments))?;
        call.check(&call.function.result.bits(printed.trim())?)
    }))
}
