//! Times the command and its stages on generated modules, beside llc where that is installed.
//!
//! `cargo bench --bench stages -- WORD...` keeps the workloads and cpus that contain every word.

mod process;
mod workloads;

use std::path::Path;
use std::process::Command;

use process::{EOPT, LLC, Outcome, TARGETS, Target, compiler, fastest};
use workloads::Workload;

fn report(workload: &Workload, target: Target, folder: &Path) -> Outcome<()> {
    let [input, tenth, output] = ["whole.ll", "tenth.ll", "out.s"].map(|name| folder.join(name));
    std::fs::write(&input, workload.text())?;
    let eopt = |input: &Path, threads: &str| -> Command {
        let mut command = compiler(EOPT, target, input, &output);
        command.env("RAYON_NUM_THREADS", threads);
        command
    };
    let runs = workload.runs;
    let own = fastest(runs, &mut eopt(&input, "1"))?;
    println!(
        "one thread: {:.1} ms of cpu, {:.0} MB",
        own.cpu * 1e3,
        own.peak_bytes / 1e6
    );
    if workload.functions > 1 {
        let two = fastest(runs, &mut eopt(&input, "2"))?;
        println!(
            "two threads: {:.2} times as fast",
            own.elapsed / two.elapsed
        );
    }
    if let Some(smaller) = workload.tenth() {
        std::fs::write(&tenth, smaller.text())?;
        let smaller = fastest(runs, &mut eopt(&tenth, "1"))?;
        println!(
            "against a tenth of the input: {:.1} times as long",
            own.elapsed / smaller.elapsed
        );
    }
    // llc takes minutes to pack one long block for Hexagon.
    if workload.steps > 5_000 && target.cpu.starts_with("hexagon") {
        println!("{LLC} is left out");
    } else {
        match fastest(runs, &mut compiler(LLC, target, &input, &output)) {
            Ok(llc) => println!(
                "against {LLC}: {:.2} of the cpu time, {:.2} of the memory",
                own.cpu / llc.cpu,
                own.peak_bytes / llc.peak_bytes
            ),
            Err(cause) => println!("{LLC} did not run: {cause}"),
        }
    }
    let stages = eopt(&input, "1").arg("--time-passes").output()?.stderr;
    println!("{}", String::from_utf8_lossy(&stages));
    Ok(())
}

fn main() -> Outcome<()> {
    let (words, folder) = (process::words(), tempfile::tempdir()?);
    for workload in workloads::ALL {
        for target in TARGETS {
            let title = format!("{} on {}", workload.name, target.cpu);
            if words.iter().all(|word| title.contains(word)) {
                println!("== {title}");
                report(&workload, target, folder.path())?;
            }
        }
    }
    Ok(())
}
