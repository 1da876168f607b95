//! Random functions agree with the interpreter, however the e-graph is searched and extracted.

use std::ops::Range;
use std::panic::catch_unwind;

use super::random::Abilities;
use super::{function, with_subject};
use crate::egraph::Strategy;
use crate::error::Fault;
use crate::machine::{Function, allocate, schedule};
use crate::pipeline::{self, Search};
use crate::verify::check::Subject;
use crate::{Level, Stage};

const FUNCTIONS: u64 = 60;
const SAMPLES: usize = 12;
/// For each bank, besides half as many that calls keep.
const FEW_REGISTERS: [usize; 3] = [4, 8, 16];

/// `EOPT_SEEDS=100..200` tries other functions.
fn seeds() -> Range<u64> {
    let Ok(text) = std::env::var("EOPT_SEEDS") else {
        return 0..FUNCTIONS;
    };
    let range = text
        .split_once("..")
        .and_then(|(start, end)| Some(start.parse().ok()?..end.parse().ok()?));
    range.expect("EOPT_SEEDS is written as 100..200")
}

fn searches(seed: u64) -> [Search; 4] {
    let with = |strategy| Search {
        strategy,
        ..Search::at(Level::O2)
    };
    [
        Search::at(Level::O0),
        with(Strategy::Best),
        with(Strategy::Worst),
        with(Strategy::Random(seed)),
    ]
}

/// The function's code, with as few registers as will do.
fn crowded(subject: &Subject, search: Search) -> Option<Function> {
    let (job, file) = (subject.job, subject.file.as_ref()?);
    let program = pipeline::prepared(job, &subject.signature).ok()?;
    let selected = pipeline::machine_code(job, &program, search, Stage::Selected).ok()?;
    let clobbered = &file.runtime_calls.as_ref()?.clobbered;
    FEW_REGISTERS.into_iter().find_map(|count| {
        let (mut file, mut code) = (file.clone(), selected.clone());
        for layout in &mut file.banks {
            let units = layout.order.iter().copied();
            let (lost, kept): (Vec<u16>, Vec<u16>) = units.partition(|at| clobbered.contains(at));
            let kept = kept.into_iter().take(count / 2);
            layout.order = lost.into_iter().take(count).chain(kept).collect();
        }
        schedule(&mut code, &file);
        allocate(&mut code, &file).ok().map(|()| code)
    })
}

/// How many samples agreed, or a report. One search is also tried with spills.
fn trial(source: &str, target: &str, search: Search) -> Result<usize, String> {
    let test = |subject: &Subject| {
        let verdict = subject.test(SAMPLES)?;
        verdict.map_err(|mismatch| subject.report(&mismatch))
    };
    let agreed = catch_unwind(|| {
        with_subject(source, target, search, |mut subject| {
            let agreed = test(&subject)?;
            subject.check_packing()?;
            if search.budget.is_none()
                && let Some(code) = crowded(&subject, search)
            {
                subject.code = code;
                test(&subject).map_err(|mut fault: Fault| {
                    fault.message += ", with few registers";
                    fault
                })?;
            }
            Ok(agreed)
        })
    });
    let agreed = agreed.map_err(|_| "a panic".to_owned())?;
    agreed
        .flatten()
        .map_err(|fault| fault.locate("random.ll", source).to_string())
}

/// The functions take turns among the `targets`. Each family has functions of its own.
fn agree(family: u64, targets: &[&str], abilities: Abilities) {
    let (mut agreed, mut failures) = (0, Vec::new());
    for seed in seeds() {
        let target = targets[seed as usize % targets.len()];
        let source = function::module(family << 32 | seed, abilities);
        for search in searches(seed) {
            match trial(&source, target, search) {
                Ok(count) => agreed += count,
                Err(report) => {
                    println!("seed {seed} on {target} with {search:?}:\n{source}{report}\n");
                    failures.push(seed);
                    break;
                }
            }
        }
    }
    assert!(failures.is_empty(), "these seeds fail: {failures:?}");
    let wanted = seeds().count() * searches(0).len() * SAMPLES;
    assert!(
        4 * agreed >= 3 * wanted,
        "only {agreed} of {wanted} samples gave a result to compare"
    );
}

const THREADS: Abilities = Abilities {
    waves: false,
    stack_space: 0,
};

#[test]
fn amdgpu() {
    let targets = [
        "gfx1100",
        "gfx1200",
        "gfx942",
        "gfx1030+wavefrontsize64",
        "gfx1250",
        "gfx1010",
        "gfx1100+real-true16",
    ];
    agree(
        1,
        &targets,
        Abilities {
            waves: true,
            stack_space: 5,
        },
    );
}

#[test]
fn hexagon() {
    agree(2, &["hexagonv75", "hexagonv67"], THREADS);
}

#[test]
fn nvptx() {
    agree(3, &["sm_90", "sm_75", "sm_100", "sm_86"], THREADS);
}
