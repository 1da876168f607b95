//! Runs eopt or llc as a build script would, and reads what the run took.

use std::error::Error;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use wait4::Wait4;

pub type Outcome<T> = Result<T, Box<dyn Error>>;

pub const EOPT: &str = env!("CARGO_BIN_EXE_eopt");
pub const LLC: &str = "llc-22";

#[derive(Clone, Copy)]
pub struct Target {
    pub triple: &'static str,
    pub cpu: &'static str,
}

pub const TARGETS: [Target; 4] = [
    Target {
        triple: "amdgcn-amd-amdhsa",
        cpu: "gfx1100",
    },
    Target {
        triple: "amdgcn-amd-amdhsa",
        cpu: "gfx1200",
    },
    Target {
        triple: "hexagon-unknown-linux-musl",
        cpu: "hexagonv75",
    },
    Target {
        triple: "nvptx64-nvidia-cuda",
        cpu: "sm_90",
    },
];

/// The times are in seconds.
#[derive(Clone, Copy)]
pub struct Usage {
    pub elapsed: f64,
    pub cpu: f64,
    pub peak_bytes: f64,
}

/// The words after `--`, without the flag that cargo adds.
pub fn words() -> Vec<String> {
    let words = std::env::args().skip(1);
    words.filter(|word| !word.starts_with('-')).collect()
}

pub fn compiler(program: &str, target: Target, input: &Path, output: &Path) -> Command {
    let mut command = Command::new(program);
    command.arg(format!("-mtriple={}", target.triple));
    command.arg(format!("-mcpu={}", target.cpu));
    command.args(["-O2", "-o"]).args([output, input]);
    command
}

fn once(command: &mut Command) -> Outcome<Usage> {
    let start = Instant::now();
    let ended = command.stderr(Stdio::null()).spawn()?.wait4()?;
    let elapsed = start.elapsed().as_secs_f64();
    if !ended.status.success() {
        return Err(format!("{command:?} failed").into());
    }
    Ok(Usage {
        elapsed,
        cpu: (ended.rusage.utime + ended.rusage.stime).as_secs_f64(),
        peak_bytes: ended.rusage.maxrss as f64,
    })
}

/// The fastest of several runs, which is the one that other processes disturbed least.
pub fn fastest(runs: usize, command: &mut Command) -> Outcome<Usage> {
    let mut best = once(command)?;
    for _ in 1..runs {
        best = std::cmp::min_by(best, once(command)?, |a, b| a.elapsed.total_cmp(&b.elapsed));
    }
    Ok(best)
}
