//! Where atomics end up, and that the cell still ends as the IR says.

use crate::ir::cfg::{Dominators, Loops};
use crate::meaning::Op;
use crate::pipeline::{self, Compilation};
use crate::{CostFile, FloatAtomics, Options};

fn options(cpu: &str) -> Options {
    Options {
        target: Some(cpu.into()),
        ..Options::default()
    }
}

/// How many loops lie around each atomic of the first function.
fn depths(source: &str, options: &Options) -> Vec<u32> {
    let module = pipeline::read(source).unwrap();
    let compilation = Compilation::new(&module, options).unwrap();
    let job = compilation.jobs()[0];
    let signature = job.target.family.backend.signature(job).unwrap();
    let program = pipeline::prepared(job, &signature).unwrap();
    let successors = program.successors();
    let depths = Loops::new(&successors, &Dominators::new(&successors, 0)).depths;
    let blocks = program.blocks.iter().zip(depths);
    let effects =
        blocks.flat_map(|(block, depth)| block.effects.iter().map(move |it| (it.op(), depth)));
    let atomics = effects.filter(|(op, _)| matches!(op, Some(Op::Atomic | Op::AtomicVoid)));
    atomics.map(|(_, depth)| depth).collect()
}

/// The cell is an argument of a function, so it is never uniform and only the loop matters.
fn looped(body: &str, next: &str, test: &str) -> String {
    format!(
        "declare void @elsewhere()
        define void @f(ptr noalias %cell, ptr noalias %in, ptr %unknown, i32 %n, i32 %stride) {{
        entry:
          br label %round
        round:
          %i = phi i32 [ 0, %entry ], [ %next, %round ]
          %at = getelementptr i32, ptr %in, i32 %i
          %x = load i32, ptr %at
          {body}
          %next = {next}
          %more = {test}
          br i1 %more, label %round, label %done
        done:
          ret void
        }}"
    )
}

#[test]
fn only_a_harmless_finite_loop_accumulates() {
    let add = "atomicrmw add ptr %cell, i32 %x monotonic";
    let (step, below) = ("add i32 %i, 1", "icmp ult i32 %next, %n");
    let with = |more: &str| format!("{add}\n{more}");
    let cases = [
        (looped(add, step, below), 0),
        (
            looped(add, "add nsw i32 %i, 2", "icmp slt i32 %next, %n"),
            0,
        ),
        (looped(add, "add i32 %i, -3", "icmp ne i32 %next, %n"), 0),
        (looped(&with("store i32 0, ptr %at"), step, below), 0),
        // These loops may never end.
        (looped(add, "add i32 %i, 2", "icmp ne i32 %next, %n"), 1),
        (looped(add, "add nsw i32 %i, %stride", below), 1),
        (looped(add, step, "icmp ule i32 %next, %n"), 1),
        (looped(add, step, "icmp ult i32 %next, %x"), 1),
        // Something could tell.
        (looped(&with("call void @elsewhere()"), step, below), 1),
        (
            looped(&with("store volatile i32 0, ptr %at"), step, below),
            1,
        ),
        (looped(&with("fence seq_cst"), step, below), 1),
        (
            looped(
                &with("%seen = load i32, ptr %cell\nstore i32 %seen, ptr %at"),
                step,
                below,
            ),
            1,
        ),
        (
            looped("atomicrmw add ptr %cell, i32 %x release", step, below),
            1,
        ),
        (
            looped(
                "atomicrmw volatile add ptr %cell, i32 %x monotonic",
                step,
                below,
            ),
            1,
        ),
        (
            looped(
                "%old = atomicrmw add ptr %cell, i32 %x monotonic\nstore i32 %old, ptr %at",
                step,
                below,
            ),
            1,
        ),
        (
            looped("atomicrmw add ptr %at, i32 %x monotonic", step, below),
            1,
        ),
        (
            looped(
                "%y = sitofp i32 %x to double\natomicrmw fadd ptr %cell, double %y monotonic",
                step,
                below,
            ),
            1,
        ),
    ];
    let options = Options {
        float_atomics: Some(FloatAtomics::Regroup),
        ..options("sm_90")
    };
    for (source, depth) in cases {
        assert_eq!(depths(&source, &options), [depth], "{source}");
    }
}

#[test]
fn only_like_neighbours_merge() {
    let count = |second: &str| {
        let source = format!(
            "define i32 @f(ptr %p, ptr %q, i32 %a, i32 %b) {{
              %first = atomicrmw umax ptr %p, i32 %a monotonic
              {second}
              ret i32 %second
            }}"
        );
        depths(&source, &options("sm_90")).len()
    };
    assert_eq!(
        count("%second = atomicrmw umax ptr %p, i32 %b monotonic"),
        1
    );
    for second in [
        "%second = atomicrmw umax ptr %q, i32 %b monotonic",
        "%second = atomicrmw umin ptr %p, i32 %b monotonic",
        "%second = atomicrmw umax ptr %p, i32 %b acquire",
        "%second = atomicrmw volatile umax ptr %p, i32 %b monotonic",
        "%second = atomicrmw umax ptr %p, i32 %b syncscope(\"block\") monotonic",
        "%more = add i32 %first, 1\n%second = atomicrmw umax ptr %p, i32 %more monotonic",
        "store i32 0, ptr %q\n%second = atomicrmw umax ptr %p, i32 %b monotonic",
    ] {
        assert_eq!(count(second), 2, "{second}");
    }
}

#[test]
fn the_cost_model_picks_the_form() {
    let source = "define amdgpu_kernel void @f(ptr addrspace(3) %cell) {
        %id = call i32 @llvm.amdgcn.workitem.id.x()
        %x = uitofp i32 %id to float
        atomicrmw fadd ptr addrspace(3) %cell, float %x monotonic
        ret void
    }";
    let forms = |atomics: &str, float_atomics| {
        let text = format!("version = 1\natomics = {{ {atomics} }}");
        let cost_model = Some(CostFile {
            name: "costs.toml".into(),
            text,
        });
        let options = Options {
            cost_model,
            float_atomics,
            ..options("gfx1100")
        };
        let assembly = crate::compile("f.ll", source, &options).unwrap();
        ["_dpp", "s_ctz_i32"].map(|mark| assembly.contains(mark))
    };
    assert_eq!(forms("", None), [true, false]);
    assert_eq!(
        forms("active_lanes = 1.2, lane = 1000", None),
        [false, true]
    );
    assert_eq!(forms("lane = 0", None), [false, false]);
    assert_eq!(forms("", Some(FloatAtomics::Exact)), [false, false]);
}
