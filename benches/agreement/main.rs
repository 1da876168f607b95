//! Whether eopt ranks different code for one function as llvm-mca, qemu's packet counter and ptxas do.
//!
//! `cargo bench --bench agreement` needs what `tests/install` installs, and `nvdisasm`. After `--`, a cpu's
//! name picks that cpu, `--print-ir` prints the functions, and `--worst` shows the widest disagreements.
//! With a file that ends in `.toml`, it only shows what the other tool makes of that cost model.

mod programs;
mod references;

use std::process::ExitCode;

use eopt::{CostFile, Level, Measured, Meter, Objective, Options};
use programs::{Dice, Shape};
use references::Outcome;

const CPUS: [&str; 5] = ["gfx942", "gfx1100", "gfx1200", "hexagonv75", "sm_90"];
const SCRAMBLED_MODELS: u64 = 6;
/// Places in [`alternatives`].
const USUAL: usize = 0;
const OBJECTIVES: [(&str, usize); 2] = [("size", 1), ("registers", 2)];

type Estimate = (&'static str, fn(&Measured) -> f64);
const ESTIMATES: [Estimate; 3] = [
    ("cost", |code| code.cost),
    ("cycles", |code| code.cycles),
    ("instructions", |code| code.instructions as f64),
];

/// One function under one set of options, and the two figures that the other tool gives it.
struct Code {
    own: Measured,
    theirs: [f64; 2],
}

/// A model with each class's cost times a number from 1/8 to 8, so that extraction picks other members.
fn scrambled(usual: &Options, seed: u64) -> Outcome<CostFile> {
    let mut dice = Dice(seed);
    let mut text = format!(
        "version = 1\nspeculation_limit = {}\n[classes]\n",
        dice.below(3) * 20
    );
    for line in eopt::costs(usual)?.lines() {
        if let Some((class, rest)) = line.split_once(" = { cost = ") {
            let cost: f64 = rest.split(',').next().unwrap_or_default().parse()?;
            let factor = 2f64.powf(dice.below(61) as f64 / 10.0 - 3.0);
            text += &format!("{class} = {{ cost = {:?} }}\n", cost.max(0.1) * factor);
        }
    }
    let name = format!("scrambled-{seed}.toml");
    Ok(CostFile { name, text })
}

fn alternatives(cpu: &str, model: Option<&String>) -> Outcome<Vec<Options>> {
    let mut usual = Options::default();
    usual.target = Some(cpu.into());
    if let Some(name) = model.cloned() {
        let (mut own, text) = (usual.clone(), std::fs::read_to_string(&name)?);
        own.cost_model = Some(CostFile { name, text });
        return Ok(vec![usual, own]);
    }
    let mut all = vec![usual.clone(); 6];
    (all[1].objective, all[2].objective) = (Objective::Size, Objective::Registers);
    (all[3].level, all[4].level, all[5].level) = (Level::O0, Level::O1, Level::O3);
    for seed in 1..=SCRAMBLED_MODELS {
        let mut options = usual.clone();
        options.cost_model = Some(scrambled(&usual, seed)?);
        all.push(options);
    }
    Ok(all)
}

/// For each function, its code under each alternative.
fn compile(cpu: &str, alternatives: Vec<Options>) -> Outcome<Vec<Vec<Code>>> {
    let (source, folder) = (programs::module("function"), tempfile::tempdir()?);
    let mut functions: Vec<Vec<Code>> = (0..programs::COUNT).map(|_| Vec::new()).collect();
    for options in alternatives {
        let own = Meter::new(options.clone()).measure("programs.ll", &source)?;
        let module = || eopt::compile("programs.ll", &source, &options);
        let theirs = match cpu {
            _ if cpu.starts_with("gfx") => references::llvm_mca(cpu, &own, folder.path())?,
            _ if cpu.starts_with("sm_") => references::sass(cpu, &module()?, &own, folder.path())?,
            _ => references::qemu(cpu, &module()?, &own, folder.path())?,
        };
        assert_eq!(own.len(), theirs.len(), "the other tool saw each function");
        for (codes, (own, theirs)) in functions.iter_mut().zip(own.into_iter().zip(theirs)) {
            codes.push(Code { own, theirs });
        }
    }
    Ok(functions)
}

/// Each pair of different listings of one function that the other tool tells apart, its better one first.
fn pairs<'a>(functions: &[&'a [Code]], figure: usize) -> Vec<[&'a Code; 2]> {
    let mut pairs = Vec::new();
    for codes in functions {
        let mut distinct: Vec<&Code> = codes.iter().collect();
        distinct.sort_by_key(|code| &code.own.assembly);
        distinct.dedup_by_key(|code| &code.own.assembly);
        let all = distinct
            .iter()
            .flat_map(|&a| distinct.iter().map(move |&b| [a, b]));
        pairs.extend(all.filter(|[better, worse]| better.theirs[figure] < worse.theirs[figure]));
    }
    pairs
}

fn geometric_mean(ratios: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = ratios.len() as f64;
    (ratios.map(f64::ln).sum::<f64>() / count).exp()
}

fn report(title: &str, functions: &[&[Code]], figure: usize, shows_worst: bool) {
    let mut pairs = pairs(functions, figure);
    print!("{title:<32}{:>6}", pairs.len());
    for (_, estimate) in ESTIMATES {
        let gaps = || {
            pairs
                .iter()
                .map(|[better, worse]| estimate(&worse.own) - estimate(&better.own))
        };
        let share = |count: usize| 100.0 * count as f64 / pairs.len() as f64;
        let (agree, differ) = (
            gaps().filter(|gap| *gap > 1e-4).count(),
            gaps().filter(|gap| *gap < -1e-4).count(),
        );
        print!("{:>9.1}{:>6.1}", share(agree), share(differ));
    }
    let regret = functions.iter().map(|codes| {
        let best = codes
            .iter()
            .map(|code| code.theirs[figure])
            .fold(f64::INFINITY, f64::min);
        codes[USUAL].theirs[figure] / best
    });
    println!("{:>14.3}", geometric_mean(regret));
    pairs.retain(|[better, worse]| shows_worst && better.own.cost > worse.own.cost);
    let width = |[better, worse]: &[&Code; 2]| worse.theirs[figure] / better.theirs[figure];
    pairs.sort_by(|a, b| width(b).total_cmp(&width(a)));
    for Code { own, theirs } in pairs.iter().take(3).flatten() {
        println!(
            "cost {:.2}, against {}:\n{}",
            own.cost, theirs[figure], own.assembly
        );
    }
}

/// ptxas decides these, so eopt's own figures would only estimate them.
fn report_objectives_in_sass(functions: &[Vec<Code>]) {
    for (name, place) in OBJECTIVES {
        let [size, registers] = [0, 1].map(|figure| {
            geometric_mean(
                functions
                    .iter()
                    .map(|codes| codes[place].theirs[figure] / codes[USUAL].theirs[figure]),
            )
        });
        println!("  --objective {name}: {size:.3} of the SASS, in {registers:.3} of the registers");
    }
    let errors = functions.iter().map(|codes| {
        let ratio = codes[USUAL].own.size as f64 / 16.0 / codes[USUAL].theirs[0];
        ratio.max(1.0 / ratio)
    });
    println!(
        "  the estimate of size is off by a factor of {:.3}",
        geometric_mean(errors)
    );
}

fn main() -> ExitCode {
    let outcome = run().inspect_err(|error| eprintln!("error: {error}"));
    outcome.map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn run() -> Outcome<()> {
    let words: Vec<String> = std::env::args().skip(1).collect();
    let has = |word: &str| words.iter().any(|own| own == word);
    if has("--print-ir") {
        print!("{}", programs::module("function"));
        return Ok(());
    }
    let model = words.iter().find(|word| word.ends_with(".toml"));
    if model.is_none() {
        println!(
            "Of the pairs, the percent that each figure puts in the same order, and in the opposite order."
        );
        let headings = ESTIMATES.map(|(name, _)| format!("{name:>15}")).concat();
        println!("{:<32}{:>6}{headings}{:>14}", "", "pairs", "default/best");
    }
    for cpu in CPUS
        .into_iter()
        .filter(|cpu| has(cpu) || !CPUS.into_iter().any(has))
    {
        let all = compile(cpu, alternatives(cpu, model)?)?;
        let table = |tool: &str, shapes: &[Shape], figure: usize| {
            let chosen = (0..all.len()).filter(|&index| shapes.contains(&programs::shape(index)));
            let chosen: Vec<&[Code]> = chosen.map(|index| &all[index][..]).collect();
            let ratio = |codes: &&[Code]| codes[1].theirs[figure] / codes[USUAL].theirs[figure];
            match model {
                Some(_) => println!(
                    "{cpu}, {tool}: {:.3} of the default's",
                    geometric_mean(chosen.iter().map(ratio))
                ),
                None => report(&format!("{cpu}, {tool}"), &chosen, figure, has("--worst")),
            }
        };
        if cpu.starts_with("gfx") {
            table("llvm-mca throughput", &[Shape::Straight], 1);
            table("llvm-mca latency", &[Shape::Straight], 0);
        } else if cpu.starts_with("sm_") {
            table("SASS", &[Shape::Straight, Shape::Branch], 0);
            if model.is_none() {
                report_objectives_in_sass(&all);
            }
        } else {
            table("qemu, straight", &[Shape::Straight], 0);
            table("qemu, with jumps", &[Shape::Branch, Shape::Loop], 0);
        }
    }
    Ok(())
}
