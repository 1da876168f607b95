//! Runs a C program under qemu, with each of its two halves compiled by eopt and the other by llc.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::target::{HEXAGON_TRIPLE, Target};
use super::{Result, all, eopt, qemu, tools};

/// One `// build: TARGET FLAG...` line of a file.
pub struct Build {
    pub line: String,
    path: PathBuf,
}

impl Build {
    pub fn all_in(path: &Path) -> Result<Vec<Self>> {
        let text = fs::read_to_string(path).map_err(|error| error.to_string())?;
        let lines = text
            .lines()
            .filter_map(|own| own.strip_prefix("// build: "));
        let build = |line: &str| Self {
            line: line.into(),
            path: path.into(),
        };
        let builds: Vec<Self> = lines.map(build).collect();
        match builds.is_empty() {
            true => Err("the file has no `build` line".into()),
            false => Ok(builds),
        }
    }

    /// Whatever the program reports must be what it reports when llc compiles all of it.
    pub fn check(&self) -> Result<()> {
        let (name, flags) = self.line.split_once(' ').unwrap_or((&self.line, ""));
        let target = Target::parse(name)?;
        let folder = tempfile::tempdir().map_err(|error| error.to_string())?;
        let [caller, callee] = ["CALLER", "CALLEE"].map(|half| {
            let ir = folder.path().join(half).with_extension("ll");
            self.lower(&target, flags, half, &ir)?;
            Ok::<_, String>([qemu::compile_by_llc(&target, &ir)?, compile(&target, &ir)?])
        });
        let ([their_caller, our_caller], [their_callee, our_callee]) = (caller?, callee?);
        let expected = qemu::reports(&[&their_caller, &their_callee])?;
        if expected.is_empty() {
            return Err("the program reports nothing".into());
        }
        let mixes = [
            ("caller", [&our_caller, &their_callee]),
            ("callee", [&their_caller, &our_callee]),
        ];
        all(mixes.into_iter().map(|(half, objects)| {
            let found = qemu::reports(&objects.map(PathBuf::as_path))?;
            let mut places = 0..expected.len().max(found.len());
            places
                .find(|&at| expected.get(at) != found.get(at))
                .map_or(Ok(()), |at| {
                    let (found, expected) = (found.get(at), expected.get(at));
                    Err(format!(
                        "with eopt's {half}, report {at} is {found:x?}, not {expected:x?}"
                    ))
                })
        }))
    }

    fn lower(&self, target: &Target, flags: &str, half: &str, ir: &Path) -> Result<()> {
        let mut clang = Command::new("clang-22");
        clang.args([
            format!("--target={HEXAGON_TRIPLE}"),
            format!("-mcpu={}", target.cpu()),
        ]);
        clang.args([
            "-G0",
            "-fno-pic",
            "-ffreestanding",
            "-S",
            "-emit-llvm",
            "-D",
            half,
        ]);
        clang.args(flags.split_whitespace());
        tools::run(clang.arg(&self.path).arg("-o").arg(ir)).map(drop)
    }
}

fn compile(target: &Target, ir: &Path) -> Result<PathBuf> {
    let assembly = tools::text(eopt().args(target.flags()).arg(ir))?;
    let source = ir.with_extension("eopt.s");
    fs::write(&source, &assembly).map_err(|error| error.to_string())?;
    target.assemble(&source, &assembly)
}
