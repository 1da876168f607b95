//! Times each stage of the command on each target, beside llc where that is installed.
//!
//! `cargo bench` runs everything, and `cargo bench -- WORD` the workloads or cpus that contain the word.

mod workloads;

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

const TARGETS: [(&str, &str); 3] = [
    ("amdgcn-amd-amdhsa", "gfx1200"),
    ("hexagon-unknown-linux-musl", "hexagonv75"),
    ("nvptx64-nvidia-cuda", "sm_90"),
];

/// The milliseconds of a whole run, and what it wrote to standard error.
fn timed(command: &mut Command) -> std::io::Result<(f64, String)> {
    let start = Instant::now();
    let output = command
        .env("RAYON_NUM_THREADS", "1")
        .stdout(Stdio::null())
        .output()?;
    let report = String::from_utf8_lossy(&output.stderr).into_owned();
    assert!(output.status.success(), "{command:?} failed:\n{report}");
    Ok((start.elapsed().as_secs_f64() * 1e3, report))
}

/// The fastest of several runs, which is the one that other processes disturbed least.
fn fastest(runs: usize, mut command: Command) -> std::io::Result<(f64, String)> {
    let results = (0..runs)
        .map(|_| timed(&mut command))
        .collect::<Result<Vec<(f64, String)>, _>>()?;
    Ok(results
        .into_iter()
        .min_by(|a, b| a.0.total_cmp(&b.0))
        .expect("there is a run"))
}

fn compiler(program: &str, (triple, cpu): (&str, &str), file: &Path) -> Command {
    let mut command = Command::new(program);
    command
        .args([
            &format!("-mtriple={triple}"),
            &format!("-mcpu={cpu}"),
            "-O2",
            "-o",
            "-",
        ])
        .arg(file);
    command
}

fn main() -> std::io::Result<()> {
    let filters: Vec<String> = std::env::args()
        .skip(1)
        .filter(|word| !word.starts_with('-'))
        .collect();
    let folder = tempfile::tempdir()?;
    for workload in workloads::ALL {
        let file = folder.path().join("input.ll");
        std::fs::write(&file, workload.text())?;
        for target in TARGETS {
            let title = format!("{} on {}", workload.name, target.1);
            if !filters.iter().all(|word| title.contains(word)) {
                continue;
            }
            let eopt = || compiler(env!("CARGO_BIN_EXE_eopt"), target, &file);
            let mut by_stage = eopt();
            by_stage.arg("--time-passes");
            let (own, stages) = (
                fastest(workload.runs, eopt())?.0,
                fastest(workload.runs, by_stage)?.1,
            );
            let beside = match fastest(workload.runs, compiler("llc-22", target, &file)) {
                Ok((llc, _)) => format!("llc-22 {llc:.1} ms, ratio {:.2}", own / llc),
                Err(cause) => format!("llc-22 did not run: {cause}"),
            };
            println!("== {title}: eopt {own:.1} ms, {beside}\n{stages}");
        }
    }
    Ok(())
}
