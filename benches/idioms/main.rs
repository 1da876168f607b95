//! Counts the instructions of each straight-line function, from eopt and from llc at its best setting.
//!
//! `cargo bench --bench idioms` takes the functions of `idioms.c`, or those of the `.ll` files after `--`.
//! It needs what `tests/install` installs, and `nvdisasm`. `--all` lists every function.

#[allow(dead_code, reason = "the other benchmarks use the rest")]
#[path = "../stages/process.rs"]
mod process;
#[allow(dead_code, reason = "the other benchmarks use the rest")]
#[path = "../agreement/references.rs"]
mod references;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use process::{EOPT, LLC, Outcome, TARGETS, Target, compiler};
use references::run;

/// The length of each function that has no branch and no call.
type Lengths = BTreeMap<String, usize>;

/// `idioms.c` as IR that names no target.
fn own_idioms(folder: &Path) -> Outcome<PathBuf> {
    let mut clang = Command::new("clang-22");
    clang.args(["--target=amdgcn-amd-amdhsa", "-mcpu=gfx1200", "-nogpulib"]);
    clang.args("-O2 -ffp-contract=off -fno-slp-vectorize -S -emit-llvm -o -".split(' '));
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("benches/idioms/idioms.c");
    let ir = String::from_utf8(run(clang.arg(source))?)?;
    let names_target = |line: &str| {
        ["target ", "attributes ", "@"]
            .iter()
            .any(|own| line.starts_with(own))
    };
    let lines: Vec<&str> = ir.lines().filter(|line| !names_target(line)).collect();
    let path = folder.join("idioms.ll");
    fs::write(&path, lines.join("\n"))?;
    Ok(path)
}

/// Each function's name and lines, from llvm-objdump or nvdisasm.
fn disassembly(target: Target, assembly: &Path) -> Outcome<Vec<(String, Vec<String>)>> {
    let Target { triple, cpu } = target;
    let (listing, heading) = if cpu.starts_with("sm_") {
        let folder = assembly.parent().expect("it is in a folder");
        let listing = references::sass_listing(cpu, &fs::read_to_string(assembly)?, folder)?;
        (listing, "\n.text.")
    } else {
        let (object, cpu) = (assembly.with_extension("o"), format!("--mcpu={cpu}"));
        let mut assembler = Command::new("llvm-mc-22");
        assembler.args(["-filetype=obj", &format!("-triple={triple}"), &cpu]);
        run(assembler.arg(assembly).arg("-o").arg(&object))?;
        let mut objdump = Command::new("llvm-objdump-22");
        objdump.args(["-d", "--no-leading-addr", "--no-show-raw-insn", &cpu]);
        (String::from_utf8(run(objdump.arg(object))?)?, "\n<")
    };
    let function = |text: &str| {
        let name = text.split([':', '>']).next().unwrap_or_default().to_owned();
        let lines = text.lines().skip(1).map(|line| line.trim().to_owned());
        (name, lines.collect())
    };
    Ok(listing.split(heading).skip(1).map(function).collect())
}

/// How a family's listings spell things.
struct Dialect {
    returns: &'static [&'static str],
    jumps: &'static [&'static str],
    /// Whether a line starts an instruction or a packet, other than a wait.
    counts: fn(&str) -> bool,
}

fn dialect(cpu: &str) -> Dialect {
    const WAITS: [&str; 4] = ["s_wait", "s_nop", "s_delay_alu", "s_clause"];
    match cpu {
        _ if cpu.starts_with("gfx") => Dialect {
            returns: &["s_setpc"],
            jumps: &["branch", "s_swappc"],
            counts: |line| !WAITS.iter().any(|wait| line.starts_with(wait)),
        },
        _ if cpu.starts_with("sm_") => Dialect {
            returns: &["RET"],
            jumps: &["BRA", "CALL"],
            counts: |line| line.starts_with("/*") && !line.contains("NOP"),
        },
        _ => Dialect {
            returns: &["jumpr", "dealloc_return"],
            jumps: &["jump ", "jump:", "jump\t", "call", "loop"],
            counts: |line| line.starts_with('{'),
        },
    }
}

/// Instructions or packets up to the return and with it. None if it may jump before that.
fn length(cpu: &str, lines: &[String]) -> Option<usize> {
    let Dialect {
        returns,
        jumps,
        counts,
    } = dialect(cpu);
    let has = |line: &str, words: &[&str]| words.iter().any(|word| line.contains(word));
    let end = lines.iter().position(|line| has(line, returns))?;
    let is_conditional = lines[end].contains("if (") || lines[end].contains('@');
    let body = &lines[..=end];
    (!is_conditional && !body.iter().any(|line| has(line, jumps)))
        .then(|| body.iter().filter(|line| counts(line)).count())
}

fn lengths(program: &str, flags: &[&str], target: Target, input: &Path) -> Outcome<Lengths> {
    let folder = tempfile::tempdir()?;
    let output = folder.path().join("out.s");
    run(compiler(program, target, input, &output).args(flags))?;
    let functions = disassembly(target, &output)?.into_iter();
    Ok(functions
        .filter_map(|(name, lines)| Some((name, length(target.cpu, &lines)?)))
        .collect())
}

/// On AMDGPU each function takes the shorter of llc's two selectors, where the second compiles the file.
fn by_llc(target: Target, input: &Path) -> Outcome<Lengths> {
    let mut best = lengths(LLC, &[], target, input)?;
    if target.cpu.starts_with("gfx") {
        for (name, length) in lengths(LLC, &["-global-isel"], target, input).unwrap_or_default() {
            let known = best.entry(name).or_insert(length);
            *known = length.min(*known);
        }
    }
    Ok(best)
}

fn main() -> Outcome<()> {
    let folder = tempfile::tempdir()?;
    let mut inputs: Vec<PathBuf> = process::words().into_iter().map(PathBuf::from).collect();
    if inputs.is_empty() {
        inputs.push(own_idioms(folder.path())?);
    }
    let lists_all = std::env::args().any(|word| word == "--all");
    for target in TARGETS {
        let mut ratios: Vec<f64> = Vec::new();
        for input in &inputs {
            let own = lengths(EOPT, &[], target, input)?;
            for (name, theirs) in by_llc(target, input)? {
                let Some(&own) = own.get(&name) else { continue };
                if lists_all || own > theirs {
                    println!("{} {name}: {own}, llc {theirs}", target.cpu);
                }
                ratios.push(own as f64 / theirs as f64);
            }
        }
        let mean = ratios.iter().map(|ratio| ratio.ln()).sum::<f64>() / ratios.len() as f64;
        let count = |holds: fn(&&f64) -> bool| ratios.iter().filter(holds).count();
        println!(
            "{}: {:.3} over {} functions, {} shorter and {} longer",
            target.cpu,
            mean.exp(),
            ratios.len(),
            count(|ratio| **ratio < 1.0),
            count(|ratio| **ratio > 1.0)
        );
    }
    Ok(())
}
