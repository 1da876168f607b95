//! Runs each PTX instruction on the GPU, if there is one, and compares it with its meaning.

use std::env::var_os;
use std::io::Write;
use std::path::PathBuf;
use std::process::Command;
use std::sync::Arc;

use cudarc::driver::{CudaContext, DriverError, LaunchConfig, PushKernelArg, sys};
use cudarc::nvrtc::Ptx;

use super::cases::{Case, cases};
use super::options;
use crate::isa::abi::Place;
use crate::isa::library::Cost;
use crate::isa::{Bank, Encoding, Instruction, OperandSpec};
use crate::machine::{Block, Function, Inst, Kind, Reg, Value};
use crate::meaning::Ty;
use crate::pipeline::{self, Compilation};
use crate::target::Job;

const CASES_OF_EACH: usize = 4;
const CASES_IN_A_KERNEL: usize = 200;
/// Each thread runs one row of every case.
const ROWS: usize = 256;
const MODES: [&str; 2] = [
    "",
    r#""denormal-fp-math-f32"="preserve-sign,preserve-sign""#,
];

/// A kernel that takes its input and its output, which are columns of [`ROWS`] words of 64 bits.
struct Kernel {
    text: String,
    input: Vec<u64>,
    output_length: usize,
}

/// Lines of PTX that define `{d}` or nothing, and use `{a}` and `{b}`.
fn lines(text: &str, defs: &[Reg], uses: &[Reg]) -> Inst {
    let operand = |name: &&str| OperandSpec {
        name: (*name).into(),
        ty: Ty::I32,
    };
    let instruction = Instruction {
        name: "plumbing".into(),
        bank: defs.first().map(|reg| reg.bank),
        width: defs.first().map_or(0, |reg| reg.width),
        operands: ["a", "b"][..uses.len()].iter().map(operand).collect(),
        meaning: None,
        encoding: Encoding::Text(text.lines().map(String::from).collect()),
        cost: Cost::default(),
        tied: None,
        temps: Vec::new(),
        writes_early: false,
        effect: true,
        below: None,
        limits: Default::default(),
        traits: Vec::new(),
    };
    Inst::new(Kind::Isa(Arc::new(instruction)), defs, uses)
}

/// The PTX type that moves a whole register of this width, with whatever lies above a byte.
fn access(width: u32) -> &'static str {
    match width {
        16 => "b16",
        64 => "b64",
        _ => "b32",
    }
}

fn kernel(job: Job, cases: &[Case]) -> Kernel {
    let (bank, mut code): (Bank, _) = (job.isa.home(32), Function::default());
    let [thread, input_at, output_at] = [32, 64, 64].map(|width| code.new_register(bank, width));
    let mut insts = vec![lines("mov.u32 {d}, %tid.x", &[thread], &[])];
    for (index, at) in [(0, input_at), (1, output_at)] {
        insts.push(Inst::new(
            Kind::Read(Place::Param { index, offset: 0 }),
            &[at],
            &[],
        ));
        insts.push(lines("mad.wide.u32 {d}, {a}, 8, {d}", &[at], &[thread]));
    }
    let mut input = Vec::new();
    for (column, case) in cases.iter().enumerate() {
        let inst = case.inst(|bank, width| code.new_register(bank, width));
        let word = code.new_register(bank, 32);
        for (index, operand) in inst.operands.iter().enumerate() {
            let Value::Reg(reg) = operand.value else {
                continue;
            };
            let to = if reg.width == 1 { word } else { reg };
            let load = format!("ld.{} {{d}}, [{{a}}+{}]", access(to.width), 8 * input.len());
            insts.push(lines(&load, &[to], &[input_at]));
            if reg.width == 1 {
                insts.push(lines("setp.ne.b32 {d}, {a}, 0", &[reg], &[word]));
            }
            let above = if reg.width == 8 { 0xa5c3_9600 } else { 0 };
            input.extend(case.rows.iter().map(|row| row[index] | above));
        }
        let mut result = inst.defs[0];
        insts.push(inst);
        if result.width == 1 {
            insts.push(lines("selp.b32 {d}, 1, 0, {a}", &[word], &[result]));
            result = word;
        }
        let store = format!(
            "st.{} [{{a}}+{}], {{b}}",
            access(result.width),
            8 * ROWS * column
        );
        insts.push(lines(&store, &[], &[output_at, result]));
    }
    insts.push(Inst::new(Kind::Return, &[], &[]));
    code.blocks.push(Block {
        insts,
        ..Block::default()
    });

    let backend = job.target.family.backend;
    let function = backend
        .signature(job)
        .and_then(|signature| backend.print_function(job, &signature, code));
    let text =
        function.and_then(|function| backend.print_module(job.target, job.module, &[function]));
    Kernel {
        text: text.expect("the kernel prints"),
        input,
        output_length: ROWS * cases.len(),
    }
}

/// Visits kernels that hold `count` cases of every instruction of the cpu, under each mode.
fn for_each_kernel(cpu: &str, count: usize, mut visit: impl FnMut(&Kernel, &[Case])) {
    for mode in MODES {
        let source =
            format!("define ptx_kernel void @cases(ptr %input, ptr %output) {mode} {{ ret void }}");
        let module = pipeline::read(&source).expect("the source is valid");
        let compilation = Compilation::new(&module, &options(cpu)).expect("eopt knows the cpu");
        let job = compilation.jobs()[0];
        for cases in cases(job.isa, count, ROWS).chunks(CASES_IN_A_KERNEL) {
            visit(&kernel(job, cases), cases);
        }
    }
}

/// Has `launch` run every instruction, and fails on a result that is not meant.
fn compare(cpu: &str, mut launch: impl FnMut(&Kernel) -> Vec<u64>) {
    let mut wrong = Vec::new();
    for_each_kernel(cpu, CASES_OF_EACH, |kernel, cases| {
        let output = launch(kernel);
        assert_eq!(output.len(), ROWS * cases.len());
        for (case, results) in cases.iter().zip(output.chunks(ROWS)) {
            let mut rows = case.rows.iter().zip(results);
            wrong.extend(rows.find_map(|(row, &result)| case.judge(row, result)));
        }
    });
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

fn launch(context: &Arc<CudaContext>, kernel: &Kernel) -> Result<Vec<u64>, DriverError> {
    let function = context
        .load_module(Ptx::from_src(&kernel.text))?
        .load_function("cases")?;
    let stream = context.default_stream();
    let (input, mut output) = (
        stream.clone_htod(&kernel.input)?,
        stream.alloc_zeros::<u64>(kernel.output_length)?,
    );
    let one_block = LaunchConfig {
        grid_dim: (1, 1, 1),
        block_dim: (ROWS as u32, 1, 1),
        shared_mem_bytes: 0,
    };
    // SAFETY: the kernel takes two pointers, and each thread touches only its own row of their columns.
    unsafe {
        stream
            .launch_builder(&function)
            .arg(&input)
            .arg(&mut output)
            .launch(one_block)
    }?;
    stream.clone_dtoh(&output)
}

#[test]
fn ptx_instructions_do_what_they_mean() {
    // SAFETY: this only loads the driver's own library.
    let has_driver = unsafe { sys::is_culib_present() };
    if !has_driver || CudaContext::device_count().unwrap_or(0) == 0 {
        // Unlike `eprintln!`, this is not captured.
        _ = writeln!(
            std::io::stderr(),
            "skipped: there is no NVIDIA GPU, so the meanings of PTX were not checked"
        );
        return;
    }
    let context = CudaContext::new(0).expect("the GPU opens");
    let (major, minor) = context.compute_capability().expect("the GPU has a version");
    compare(&format!("sm_{major}{minor}"), |kernel| {
        launch(&context, kernel).expect("the kernel runs")
    });
}

/// `$PTXAS`, or else the one that `tests/run` installs, or else the one on the path.
fn ptxas() -> PathBuf {
    let cache = var_os("XDG_CACHE_HOME").map(PathBuf::from);
    let cache = cache.or_else(|| Some(std::env::home_dir()?.join(".cache")));
    let installed = cache.map(|cache| cache.join("eopt/ptxas"));
    (var_os("PTXAS").map(PathBuf::from))
        .or(installed.filter(|path| path.exists()))
        .unwrap_or("ptxas".into())
}

#[test]
fn ptxas_takes_every_instruction() {
    let folder = tempfile::tempdir().expect("there is a temporary folder");
    for cpu in ["sm_80", "sm_90"] {
        for_each_kernel(cpu, 1, |kernel, _| {
            std::fs::write(folder.path().join("cases.ptx"), &kernel.text).expect("it is writable");
            let mut command = Command::new(ptxas());
            command.current_dir(&folder);
            let output = command.args(["-O0", "-arch", cpu, "cases.ptx"]).output();
            let output = output.expect("ptxas runs: `tests/run` installs it");
            let report = String::from_utf8_lossy(&output.stderr);
            assert!(output.status.success(), "{cpu}: {report}");
        });
    }
}
