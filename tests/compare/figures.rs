//! The figures of a function, against other tools and against counts made from the listing.

use std::fmt::Write;
use std::fs;
use std::process::Command;

use eopt::{CostFile, Measured, Meter};

use super::{corpus, options};

fn run(command: &mut Command) -> String {
    let output = command.output().expect("`tests/run` installs LLVM's tools");
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    String::from_utf8(output.stdout).unwrap()
}

/// Each function gets a section, so that the assembler pads none for the next one's sake.
fn assembled_sizes(triple: &str, cpu: &str, functions: &[Measured]) -> Vec<usize> {
    let mut text = String::new();
    for (index, function) in functions.iter().enumerate() {
        let body = function
            .assembly
            .lines()
            .skip_while(|line| line.starts_with('\t'))
            .skip(1);
        let body: Vec<&str> = body.filter(|line| !line.starts_with("\t.size")).collect();
        let body = body
            .join("\n")
            .replace(".LBB", &format!(".LBB{index}_"))
            .replace(".L.", "private.");
        _ = writeln!(text, ".section .text.{index},\"ax\",@progbits\n{body}");
    }
    let folder = tempfile::tempdir().unwrap();
    let [source, object] = ["all.s", "all.o"].map(|name| folder.path().join(name));
    fs::write(&source, text).unwrap();
    let target = [format!("-triple={triple}"), format!("-mcpu={cpu}")];
    run(Command::new("llvm-mc-22")
        .args(target)
        .args(["-filetype=obj", "-o"])
        .args([&object, &source]));
    let table = run(Command::new("llvm-size-22").arg("-A").arg(&object));
    let rows = table.lines().filter(|row| row.starts_with(".text."));
    rows.map(|row| row.split_whitespace().nth(1).unwrap().parse().unwrap())
        .collect()
}

#[test]
fn sizes_are_those_of_the_assembler() {
    let amdgpu = ("amdgcn-amd-amdhsa", ["amdgpu", "amdgpu-flow"]);
    let hexagon = ("hexagon-unknown-linux-musl", ["hexagon", "effects"]);
    let gpus = ["gfx942", "gfx1030", "gfx1100", "gfx1200", "gfx1250"].map(|cpu| (cpu, amdgpu));
    for (cpu, (triple, folders)) in gpus.into_iter().chain([("hexagonv75", hexagon)]) {
        let mut functions = corpus(&folders, options(cpu));
        // The data that inline assembly lays down is not counted.
        functions.retain(|function| !function.assembly.contains(".space"));
        let real = assembled_sizes(triple, cpu, &functions);
        assert!(
            functions.len() > 100 && real.len() == functions.len(),
            "{cpu}"
        );
        let pairs = functions.iter().zip(&real);
        let wrong = pairs.filter(|(own, real)| own.size != **real);
        let wrong: Vec<_> = wrong
            .map(|(own, &real)| (&own.name, own.size, real))
            .collect();
        let error: usize = wrong.iter().map(|(_, own, real)| own.abs_diff(*real)).sum();
        println!(
            "{cpu}: {} of {} differ, by {error} bytes",
            wrong.len(),
            real.len()
        );
        assert!(wrong.len() * 50 <= real.len(), "{cpu}: {wrong:?}");
        assert!(error * 200 <= real.iter().sum(), "{cpu}: {wrong:?}");
    }
}

const CHAIN: &str = "define float @chain(float %a, float %b) {
  %c = fmul float %a, %b
  %d = fsub float %c, %b
  ret float %d
}";

#[test]
fn a_small_function_has_the_figures_of_its_listing() {
    // gfx1100 waits on entry, and five cycles for each result. Hexagon returns in its second packet.
    let expected = [
        ("gfx1100", 3, 12.0, 2),
        ("hexagonv75", 3, 2.0, 2),
        ("sm_90", 6, 3.0, 2),
    ];
    for (cpu, instructions, cycles, registers) in expected {
        let mut options = options(cpu);
        options.objective = eopt::Objective::Registers;
        let own = &Meter::new(options).measure("chain.ll", CHAIN).unwrap()[0];
        let figures = (own.instructions, own.cycles, own.registers);
        assert_eq!(
            figures,
            (instructions, cycles, registers),
            "{}",
            own.assembly
        );
    }
}

#[test]
fn a_model_does_not_change_the_yardstick() {
    for (cpu, class) in [
        ("gfx1100", "valu"),
        ("hexagonv75", "xtype"),
        ("sm_90", "alu"),
    ] {
        let mut dear = options(cpu);
        let text = format!("version = 1\nclasses.{class} = {{ cost = 1.01, latency = 9 }}");
        dear.cost_model = Some(CostFile {
            name: "dear.toml".into(),
            text,
        });
        let [usual, dear] =
            [options(cpu), dear].map(|own| Meter::new(own).measure("", CHAIN).unwrap().remove(0));
        assert_eq!(usual.assembly, dear.assembly);
        assert_eq!((usual.cost, usual.cycles), (dear.cost, dear.cycles));
    }
}
