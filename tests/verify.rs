//! A user's rule files, verified and compiled with.

use std::fs;
use std::process::Command;

const SUM_BY_CARRIES: &str = "\
define i32 @f(i32 %a, i32 %b) {
  %both = and i32 %a, %b
  %twice = shl i32 %both, 1
  %odd = xor i32 %a, %b
  %r = add i32 %odd, %twice
  ret i32 %r
}
";

struct Outcome {
    code: Option<i32>,
    output: String,
    errors: String,
}

/// Runs the command in a folder that holds `my.rules` and `f.ll`.
fn eopt(arguments: &str, rules: &str) -> Outcome {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("my.rules"), rules).unwrap();
    fs::write(folder.path().join("f.ll"), SUM_BY_CARRIES).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_eopt"));
    command.current_dir(&folder).args(arguments.split(' '));
    let output = command.output().unwrap();
    Outcome {
        code: output.status.code(),
        output: String::from_utf8(output.stdout).unwrap(),
        errors: String::from_utf8(output.stderr).unwrap(),
    }
}

fn at_i32(entries: &str) -> String {
    format!("(version 1)\n(for T (i32) {entries})")
}

fn verify(rules: &str) -> Outcome {
    eopt("verify --timeout 600 my.rules", rules)
}

#[track_caller]
fn assert_refused(outcome: &Outcome, code: i32, parts: &[&str]) {
    assert_eq!(outcome.code, Some(code), "{}", outcome.errors);
    for part in parts {
        assert!(outcome.errors.contains(part), "{}", outcome.errors);
    }
}

#[test]
fn every_trap_is_refuted() {
    let outcome = verify(include_str!("rules/traps.rules"));
    let summary = "16 instances: 0 proved (0.0%), 0 tested only, 0 trusted, 16 wrong\n";
    assert!(
        outcome.output.ends_with(summary),
        "{}{}",
        outcome.output,
        outcome.errors
    );
    assert_refused(&outcome, 1, &["my.rules:10:", "?x = -0.0 (0x80000000)"]);
}

#[test]
fn the_solver_finds_what_no_trial_would() {
    let needles = [
        (
            "(rule r (eq (mul ?x 0x9e3779b1) 0x12345678) = false)",
            "?x = ",
        ),
        (
            "(rule r (shl ?x (sub ?n ?n)) => ?n (if (eq (mul ?n 0x9e3779b1) 0x12345678)))",
            "is wrong",
        ),
        // Wrong for one power of two, which a proof by cases must not pass over.
        (
            "(rule r (eq (mul ?x ?c) 0x12345678) = false (if (power-of-two ?c) (ult 4 ?c)))",
            "?c = 8 ",
        ),
        // The left side is free, but only ever even.
        (
            "(rule r (add (mul (shl 1 (or ?n 32)) 2) 0) => (or ?n 1))",
            "is wrong",
        ),
    ];
    for (rule, expected) in needles {
        assert_refused(&verify(&at_i32(rule)), 1, &["my.rules:2:", expected]);
    }
}

#[test]
fn a_lane_stands_for_the_vector_only_if_all_lanes_are_alike() {
    let wrong = [
        "(rule r (add.v2i16 ?x (concat.i32 1 0)) = ?x)",
        "(rule r (umin.v2i16 ?x 0) = ?x (if (not.i1 (ult.v2i16 0 ?x))))",
    ];
    for rule in wrong {
        assert_refused(&verify(&at_i32(rule)), 1, &["is wrong"]);
    }
}

#[test]
fn sound_rules_are_proved() {
    let rules = at_i32(
        "(rule carries (add (xor ?a ?b) (shl (and ?a ?b) 1)) = (add ?a ?b))
         (rule rare-guard (eq ?x 0) = false (if (eq (mul ?x 0x9e3779b1) 0x12345678)))
         (rule by-cases (udiv ?x ?d) = (lshr ?x (cttz ?d)) (if (power-of-two ?d)))
         (rule signs (fneg.f64 (fmul.f64 ?a ?b)) = (fmul.f64 ?b (fneg.f64 ?a)))
         (rule spread (mul ?a (add ?b ?c)) = (add (mul ?a ?b) (mul ?a ?c)))
         (rule keeps-order
           (minimum.f64 (sitofp.f64.i64 ?a) (sitofp.f64.i64 ?b)) = (sitofp.f64.i64 (smin.i64 ?a ?b)))
         (rule rounds-once
           (fptrunc.f16.f32 (fmul.f32 (fpext.f32.f16 ?a) (fpext.f32.f16 ?b))) = (fmul.f16 ?a ?b) (when quiets))
         (rule free-count (add (shl ?x ?n) ?y) => (add ?y (shl ?x (and ?n 31))))",
    );
    let outcome = eopt("verify --timeout 600 --require 100 my.rules", &rules);
    assert_eq!(
        outcome.code,
        Some(0),
        "{}{}",
        outcome.output,
        outcome.errors
    );
    assert!(outcome.output.starts_with("8 instances: 8 proved"));
}

#[test]
fn rules_that_are_nearly_right_are_not_proved() {
    let rules = at_i32(
        "(rule rounds-twice
           (fma.f16 ?a ?b ?c) => (fptrunc.f16.f32 (fma.f32 (fpext.f32.f16 ?a) (fpext.f32.f16 ?b) (fpext.f32.f16 ?c)))
           (when quiets))
         (rule inexact-constant
           (fptrunc.f16.f32 (fadd.f32 (fpext.f32.f16 ?x) ?c)) => (fadd.f16 ?x (fptrunc.f16.f32 ?c))
           (when quiets))
         (rule reciprocal-too-coarse
           (udiv ?x ?d) => (umulh ?x (add (udiv -1 ?d) 1)) (if (ult 1 ?d) (ult ?d 64) (ult ?x 0x10000000)))
         (rule one-magnitude
           (lshr (udiv ?x ?d) (ctlz (or ?d 1))) => (lshr (udiv ?x ?d) (ctlz (or (add ?d 1) 1)))
           (if (ult 0x12345678 ?d) (ult ?d 0x7fffffff)))",
    );
    let outcome = eopt("verify --timeout 2 my.rules", &rules);
    assert!(
        outcome.output.contains("4 instances: 0 proved"),
        "{}{}",
        outcome.output,
        outcome.errors
    );
}

#[test]
fn a_timeout_is_no_proof() {
    let rules = at_i32("(rule spread (mul ?a (add ?b ?c)) = (add (mul ?a ?b) (mul ?a ?c)))");
    let outcome = eopt("verify --timeout 0 my.rules", &rules);
    assert_eq!(outcome.code, Some(0));
    assert!(
        outcome
            .output
            .starts_with("tested only  my.rules:2  spread [i32]\n")
    );
    assert_refused(
        &eopt("verify --timeout 0 --require 98 my.rules", &rules),
        1,
        &["98%"],
    );
}

#[test]
fn bad_files_get_located_errors() {
    let doubling = format!("{}?x{}", "(twice ".repeat(60), ")".repeat(60));
    let loops = format!("{}{}", "(for a (1 2 3 4) ".repeat(60), ")".repeat(60));
    let cases = [
        (
            "(rule r (add ?x ?y) = ?x (if (ult ?y 0)))",
            1,
            "guards that nothing meets",
        ),
        ("(rule r (add ?x 0) = ?x (when quites))", 1, "`quites`"),
        ("(rule r (add ?x 0) => (%nothing ?x))", 1, "`%nothing`"),
        ("(rule r ?x = ?x)", 1, "starts with a pure operation"),
        ("(rule r (add ?x 0))", 1, "expected (rule NAME"),
        (
            "(define (own ?a) ?a) (define (own ?a) ?a)",
            1,
            "already defined",
        ),
        ("(cpu mine)", 1, "takes no `cpu`"),
        ("(version 2)", 3, "reads version 1"),
        (
            "(define (f ?x) (f ?x)) (rule r (f ?x) = ?x)",
            3,
            "uses itself",
        ),
        (
            &format!("(define (twice ?x) (add ?x ?x)) (rule r {doubling} = ?x)"),
            3,
            "too large",
        ),
        (&loops, 3, "rows"),
    ];
    for (entries, code, message) in cases {
        assert_refused(&verify(&at_i32(entries)), code, &["my.rules:2:", message]);
    }
    assert_refused(&verify("(rule r)"), 1, &["my.rules:1:", "(version 1)"]);
    assert_refused(&verify(""), 1, &["(version 1)"]);
}

#[test]
fn a_compilation_uses_the_rules_unless_a_trial_refutes_one() {
    let carries = at_i32("(rule carries (add (xor ?a ?b) (shl (and ?a ?b) 1)) = (add ?a ?b))");
    let plain = eopt("--target nvptx f.ll", "");
    let helped = eopt("--target nvptx --rules my.rules f.ll", &carries);
    assert!(plain.output.contains("xor.b32"), "{}", plain.errors);
    assert!(helped.output.contains("add.s32") && !helped.output.contains("xor.b32"));

    let wrong = eopt(
        "--target nvptx --rules my.rules f.ll",
        &carries.replace(" 1))", " 2))"),
    );
    assert_refused(&wrong, 1, &["my.rules:2:", "`carries [i32]` is wrong"]);
}

/// A release may add an operation or a definition whose name a stored file already uses.
#[test]
fn own_names_hide_built_in_ones() {
    let own = "(define (fence ?a ?b) (shl (and ?a ?b) 1))
        (define (sign-fill ?a ?b) (xor ?a ?b))
        (define (sub ?a ?b) (add ?a ?b))
        (rule r (sub (sign-fill ?a ?b) (fence ?a ?b)) = (add ?a ?b) (if (eq (negation 1) -1)))";
    let outcome = eopt("--target sm_90 --rules my.rules f.ll", &at_i32(own));
    assert!(outcome.output.contains("add."), "{}", outcome.errors);
    assert!(!outcome.output.contains("xor."), "{}", outcome.output);
}
