//! `eopt check`, and `eopt run` on machine code.

use std::fs;
use std::process::Command;

const TARGETS: [&str; 4] = ["gfx1100", "gfx1200", "hexagonv75", "sm_90"];

const CLAMP: &str = "define float @clamp(float %x) {
  %low = call float @llvm.maxnum.f32(float %x, float 0.0)
  %r = call float @llvm.minnum.f32(float %low, float 6.0)
  ret float %r
}
";

const SUM: &str = "define i32 @sum(ptr %values, i8 %last) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %so_far = phi i32 [ 0, %entry ], [ %more, %loop ]
  %wide = zext i8 %i to i32
  %at = getelementptr i32, ptr %values, i32 %wide
  %value = load i32, ptr %at
  %more = add i32 %so_far, %value
  %next = add i8 %i, 1
  %again = icmp ult i8 %i, %last
  br i1 %again, label %loop, label %end
end:
  ret i32 %more
}
";

/// It is wrong for one input, which the trial of a user's rules does not meet.
const WRONG_RULE: &str = "(version 1)
(for T (i32) (rule never-met (eq (bswap ?x) 0x12345678) => false))
";

struct Outcome {
    code: i32,
    output: String,
    report: String,
}

/// Runs the command in a folder that holds `f.ll` and `wrong.rules`.
fn eopt_with(source: &str, arguments: &str, adjust: impl FnOnce(&mut Command)) -> Outcome {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("f.ll"), source).unwrap();
    fs::write(folder.path().join("wrong.rules"), WRONG_RULE).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_eopt"));
    command.current_dir(&folder).args(arguments.split(' '));
    adjust(&mut command);
    let output = command.output().unwrap();
    Outcome {
        code: output.status.code().unwrap(),
        output: String::from_utf8(output.stdout).unwrap(),
        report: String::from_utf8(output.stderr).unwrap(),
    }
}

fn eopt(source: &str, arguments: &str) -> Outcome {
    eopt_with(source, arguments, |_| {})
}

impl Outcome {
    #[track_caller]
    fn says(&self, code: i32, parts: &[&str]) {
        let all = format!("{}{}", self.output, self.report);
        assert_eq!(self.code, code, "{all}");
        for part in parts {
            assert!(all.contains(part), "`{part}` is not in:\n{all}");
        }
    }
}

#[test]
fn proves_values_branches_and_memory() {
    let source = CLAMP.to_owned()
        + "@counter = global i32 0
        define signext i8 @either(i1 %which, i8 %a, i8 %b) {
          br i1 %which, label %first, label %second
        first:
          %sum = add nsw i8 %a, %b
          ret i8 %sum
        second:
          ret i8 %b
        }
        define { i64, <4 x i16> } @wide(i64 %a, <4 x i16> %b) {
          %least = call <4 x i16> @llvm.smin.v4i16(<4 x i16> %b, <4 x i16> splat (i16 9))
          %part = insertvalue { i64, <4 x i16> } poison, i64 %a, 0
          %r = insertvalue { i64, <4 x i16> } %part, <4 x i16> %least, 1
          ret { i64, <4 x i16> } %r
        }
        define void @swap(ptr %p, ptr %q) {
          %a = load i16, ptr %p
          %b = load i16, ptr %q
          store i16 %b, ptr %p
          store i16 %a, ptr %q
          ret void
        }
        define i32 @count() {
          %old = load i32, ptr @counter
          %new = add i32 %old, 1
          store i32 %new, ptr @counter
          ret i32 %old
        }";
    for target in TARGETS {
        let outcome = eopt(
            &source,
            &format!("check --timeout 600 --target {target} f.ll"),
        );
        outcome.says(0, &["proved     clamp\n", "of 5: 5 proved, 0 tested only"]);
    }
}

#[test]
fn tests_a_loop_and_says_so() {
    for target in TARGETS {
        let outcome = eopt(SUM, &format!("check --target {target} f.ll"));
        outcome.says(
            0,
            &[
                "tested     sum: ",
                "inputs agree; it has a loop",
                "0 proved, 1 tested only",
            ],
        );
    }
}

#[test]
fn a_timeout_is_no_proof() {
    let outcome = eopt(CLAMP, "check --timeout 0.000001 --target hexagonv75 f.ll");
    outcome.says(0, &["tested     clamp", "the solver ran out of time"]);
}

#[test]
fn needs_z3_only_for_proofs() {
    let without_z3 = |arguments| eopt_with(CLAMP, arguments, |command| _ = command.env("PATH", ""));
    without_z3("check --target sm_90 f.ll").says(2, &["cannot run z3", "--timeout 0"]);
    without_z3("check --timeout 0 --target sm_90 f.ll").says(0, &["tested     clamp"]);
}

#[test]
fn shows_what_a_wrong_rule_does() {
    let source = "define i1 @magic(i32 %x) {
      %swapped = call i32 @llvm.bswap.i32(i32 %x)
      %r = icmp eq i32 %swapped, 305419896
      ret i1 %r
    }";
    for target in TARGETS {
        let outcome = eopt(
            source,
            &format!("check --timeout 600 --rules wrong.rules --target {target} f.ll"),
        );
        outcome.says(
            1,
            &[
                "wrong      magic",
                "f.ll:1:",
                "%x = 2018915346 (0x78563412)",
                "the machine code may give false",
                "the IR gives true",
            ],
        );
    }
}

#[test]
fn admits_what_it_cannot_run() {
    let source = "define i32 @id() { %r = call i32 @llvm.nvvm.read.ptx.sreg.tid.x() ret i32 %r }";
    eopt(source, "check --target sm_90 f.ll").says(3, &["unchecked  id: ", "1 unchecked"]);
    eopt(source, "run --target sm_90 f.ll id").says(3, &["has no written meaning"]);
    let source = "declare void @elsewhere()
        define void @external() { call void @elsewhere() ret void }
        define void @assembly() { call void asm sideeffect \"\", \"\"() ret void }";
    for target in TARGETS {
        let outcome = eopt(source, &format!("check --timeout 0 --target {target} f.ll"));
        outcome.says(3, &["0 tested only, 2 unchecked"]);
    }
}

#[test]
fn an_address_on_the_stack_is_no_counterexample() {
    let source =
        "define i32 @address() { %p = alloca i32  %r = ptrtoint ptr %p to i32  ret i32 %r }";
    eopt(source, "check --target hexagonv75 f.ll").says(3, &["unchecked  address", "0 wrong"]);
}

#[test]
fn an_index_outside_a_stack_object_is_no_counterexample() {
    let source = "define i32 @element(i32 %index, i32 %value) {
      %array = alloca [4 x i32]
      %at = getelementptr i32, ptr %array, i32 %index
      store volatile i32 %value, ptr %at
      %r = load volatile i32, ptr %at
      ret i32 %r
    }";
    for target in ["hexagonv75", "sm_90"] {
        let outcome = eopt(source, &format!("check --target {target} f.ll"));
        outcome.says(0, &["tested     element", "an address varies"]);
    }
}

#[test]
fn refuses_what_the_compiler_refuses() {
    eopt(
        "define void @f(x86_fp80 %x) { ret void }",
        "check --target sm_90 f.ll",
    )
    .says(3, &["x86_fp80"]);
    eopt("define nonsense", "check --target sm_90 f.ll").says(1, &["f.ll:1:"]);
    eopt(CLAMP, "check f.ll").says(2, &["target"]);
}

#[test]
fn runs_machine_code() {
    for target in TARGETS {
        for (argument, result) in [("7.5", "6.0\n"), ("nan", "0.0\n"), ("2.5", "2.5\n")] {
            let outcome = eopt(
                CLAMP,
                &format!("run --target {target} f.ll clamp {argument}"),
            );
            assert_eq!(
                (outcome.output.as_str(), outcome.report.as_str()),
                (result, "")
            );
        }
    }
    let table = format!("@table = global [3 x i32] [i32 1, i32 20, i32 300]\n{SUM}");
    for target in TARGETS {
        assert_eq!(
            eopt(&table, &format!("run --target {target} f.ll sum @table 2")).output,
            "321\n"
        );
    }
}

/// The IR gives poison here, and the machine wraps.
#[test]
fn a_target_runs_its_own_code() {
    let source = "define i8 @next(i8 %x) { %y = add nsw i8 %x, 1  ret i8 %y }";
    assert_eq!(eopt(source, "run f.ll next 127").output, "poison\n");
    assert_eq!(
        eopt(source, "run --target hexagon f.ll next 127").output,
        "-128\n"
    );
}

#[test]
fn runs_calls_atomics_and_wide_integers() {
    let source = "@total = global i32 100
        define i128 @factorial(i32 %n) {
          %ends = icmp eq i32 %n, 0
          br i1 %ends, label %one, label %more
        one:
          ret i128 1
        more:
          %less = sub i32 %n, 1
          %rest = call i128 @factorial(i32 %less)
          %wide = zext i32 %n to i128
          %r = mul i128 %rest, %wide
          ret i128 %r
        }
        define i32 @add(i32 %x) {
          %old = atomicrmw add ptr @total, i32 %x seq_cst
          fence seq_cst
          %new = load atomic i32, ptr @total acquire, align 4
          ret i32 %new
        }";
    for target in ["gfx1100", "sm_90"] {
        let run = |call: &str| eopt(source, &format!("run --target {target} f.ll {call}"));
        run("factorial 3|25").says(0, &["6|15511210043330985984000000\n"]);
        run("add 5").says(0, &["105\n"]);
    }
}

#[test]
fn runs_the_lanes_of_a_wave() {
    let source = "define i64 @odd_lanes(i32 %x, i32 inreg %bit) {
          %masked = and i32 %x, %bit
          %odd = icmp ne i32 %masked, 0
          br i1 %odd, label %vote, label %end
        vote:
          %lanes = call i64 @llvm.amdgcn.ballot.i64(i1 true)
          br label %end
        end:
          %r = phi i64 [ %lanes, %vote ], [ 0, %0 ]
          ret i64 %r
        }";
    for target in ["gfx942", "gfx1200"] {
        let run = |values: &str| {
            eopt(
                source,
                &format!("run --target {target} f.ll odd_lanes {values}"),
            )
        };
        run("1|2|3|5 1").says(0, &["13|0|13|13\n"]);
        run("1|2 1|2").says(2, &["argument 2 must be the same in every lane"]);
        run("1|2|3 1|1").says(2, &["one for each of 3 lanes"]);
        run(&format!("{}1 1", "1|".repeat(64))).says(2, &["a wave has only"]);
        let outcome = eopt(source, &format!("check --timeout 0 --target {target} f.ll"));
        outcome.says(0, &["tested     odd_lanes: 2000 inputs agree"]);
    }
}

#[test]
fn pointers_that_must_not_overlap_are_no_counterexample() {
    let source = "define i32 @f(ptr noalias %p, ptr noalias %q, i32 %x) {
          %square = mul i32 %x, %x
          store i32 %square, ptr %p
          %loaded = load i32, ptr %q
          %r = mul i32 %loaded, %loaded
          ret i32 %r
        }";
    for target in ["gfx1200", "hexagonv75"] {
        let outcome = eopt(source, &format!("check --target {target} f.ll"));
        outcome.says(0, &["tested     f", "a promise about aliasing"]);
    }
}
