//! Compiles files with eopt and with llc, and compares the size of the code and the time.
//!
//! `cargo bench --bench corpus -- PATH...` takes `.ll` files and folders, by default `tests/files`. It needs llc, llvm-mc
//! and llvm-nm 22, and ptxas on the path. A file that either compiler or an assembler refuses is left out, and counted.

#[path = "stages/process.rs"]
mod process;

use std::path::{Path, PathBuf};
use std::process::Command;

use process::{EOPT, LLC, Outcome, TARGETS, Target, compiler, fastest};

const FIGURES: [&str; 4] = ["size", "time", "cpu", "memory"];

fn output_of(command: &mut Command) -> Outcome<String> {
    let output = command.output()?;
    match output.status.success() {
        true => Ok(String::from_utf8(output.stdout)?),
        false => Err(format!("{command:?} failed").into()),
    }
}

/// The bytes of machine code, which on NVPTX are ptxas's.
fn code_size(Target { triple, cpu }: Target, assembly: &Path) -> Outcome<f64> {
    let object = assembly.with_extension("o");
    let words = match cpu.starts_with("sm_") {
        true => format!("ptxas -c -arch={cpu}"),
        false => format!("llvm-mc-22 -filetype=obj -triple={triple} -mcpu={cpu}"),
    };
    let words: Vec<&str> = words.split(' ').collect();
    output_of(
        Command::new(words[0])
            .args(&words[1..])
            .arg(assembly)
            .arg("-o")
            .arg(&object),
    )?;
    let symbols = output_of(
        Command::new("llvm-nm-22")
            .args(["-S", "--radix=d"])
            .arg(object),
    )?;
    let sizes =
        symbols.lines().filter_map(
            |line| match line.split_whitespace().collect::<Vec<&str>>()[..] {
                [_, size, "T" | "t" | "W", ..] => size.parse::<f64>().ok(),
                _ => None,
            },
        );
    Some(sizes.sum())
        .filter(|&size| size > 0.0)
        .ok_or("there is no code".into())
}

fn figures(program: &str, target: Target, input: &Path, folder: &Path) -> Outcome<[f64; 4]> {
    let output = folder.join("out.s");
    let usage = fastest(3, &mut compiler(program, target, input, &output))?;
    Ok([
        code_size(target, &output)?,
        usage.elapsed,
        usage.cpu,
        usage.peak_bytes,
    ])
}

/// Whether the file names the target's architecture, or none.
fn suits(target: Target, file: &Path) -> bool {
    let text = std::fs::read_to_string(file).unwrap_or_default();
    let triple = text
        .lines()
        .find_map(|line| line.strip_prefix("target triple = \""));
    triple.is_none_or(|own| own.split('-').next() == target.triple.split('-').next())
}

fn main() -> Outcome<()> {
    let (mut roots, folder) = (process::words(), tempfile::tempdir()?);
    roots.extend(roots.is_empty().then(|| "tests/files".to_owned()));
    let mut files: Vec<PathBuf> = Vec::new();
    for entry in roots.iter().flat_map(walkdir::WalkDir::new) {
        let path = entry?.into_path();
        files.extend(
            path.extension()
                .is_some_and(|it| it == "ll")
                .then_some(path),
        );
    }
    for target in TARGETS {
        let suited: Vec<&PathBuf> = files.iter().filter(|file| suits(target, file)).collect();
        let of_both = |file: &&PathBuf| {
            let of = |program: &str| figures(program, target, file, folder.path()).ok();
            Some((of(EOPT)?, of(LLC)?))
        };
        let pairs: Vec<([f64; 4], [f64; 4])> = suited.iter().filter_map(of_both).collect();
        print!("{}: {} of {} files", target.cpu, pairs.len(), suited.len());
        for (index, name) in FIGURES.iter().enumerate().filter(|_| !pairs.is_empty()) {
            let logs = pairs
                .iter()
                .map(|(own, llc)| (own[index] / llc[index]).ln());
            print!(
                ", {name} {:.2}",
                (logs.sum::<f64>() / pairs.len() as f64).exp()
            );
        }
        println!();
    }
    Ok(())
}
