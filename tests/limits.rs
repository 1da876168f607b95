//! Long input compiles on a small stack, and input past a limit is refused in a bounded memory.
#![cfg(target_os = "linux")]

use std::fs::{self, File};
use std::process::{Command, Output};

const TARGETS: [&str; 3] = ["hexagon", "gfx1100", "sm_90"];
const LENGTH: usize = 3000;

fn lines(count: usize, line: impl Fn(usize, usize) -> String) -> String {
    (0..count).map(|i| line(i, i + 1) + "\n").collect()
}

fn function(body: &str) -> String {
    format!("define i32 @f(i32 %x, i32 %y, ptr %p) {{\nentry:\n{body}\n}}\n")
}

fn test(i: usize) -> String {
    format!("%l{i} = load volatile i32, ptr %p  %c{i} = icmp eq i32 %l{i}, %x  br i1 %c{i}")
}

/// Blocks from `b0` on, with a last one that returns.
fn row(count: usize, block: impl Fn(usize, usize) -> String) -> String {
    let blocks = lines(count, |i, next| format!("b{i}: {}", block(i, next)));
    function(&format!("br label %b0\n{blocks} b{count}: ret i32 %x"))
}

fn nested_branches(depth: usize) -> String {
    let down = lines(depth, |i, next| {
        format!("b{i}: {}, label %b{next}, label %j{i}", test(i))
    });
    let up = lines(depth, |i, next| {
        format!("j{next}: store volatile i32 {i}, ptr %p  br label %j{i}")
    });
    function(&format!(
        "br label %b0\n{down} b{depth}: br label %j{depth}\n{up} j0: ret i32 %x"
    ))
}

fn nested_loops(depth: usize) -> String {
    let down = lines(depth, |i, next| {
        format!("b{i}: store volatile i32 {i}, ptr %p  br label %b{next}")
    });
    let up = lines(depth, |i, next| {
        format!("j{next}: {}, label %b{i}, label %j{i}", test(i))
    });
    function(&format!(
        "br label %b0\n{down} b{depth}: br label %j{depth}\n{up} j0: ret i32 %x"
    ))
}

/// Runs the command in 1 GiB of addresses, on a stack that holds no frame for each of `LENGTH` items.
fn eopt(files: &[(&str, &str)], arguments: &str) -> Output {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        fs::write(folder.path().join(name), text).unwrap();
    }
    File::create(folder.path().join("huge.ll"))
        .unwrap()
        .set_len(5 << 30)
        .unwrap();
    // A rule may nest to its limit, and each level has a frame.
    let stack = if arguments.contains("--rules") {
        2048
    } else {
        192
    };
    let script = format!("ulimit -v 1048576 && ulimit -s {stack} && exec \"$0\" {arguments}");
    let mut command = Command::new("sh");
    command.args(["-c", &script, env!("CARGO_BIN_EXE_eopt")]);
    command.env("RAYON_NUM_THREADS", "1").current_dir(&folder);
    command.output().unwrap()
}

#[track_caller]
fn succeeded(output: Output) -> String {
    let report = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{}: {report}", output.status);
    String::from_utf8(output.stdout).unwrap()
}

#[track_caller]
fn compile(source: &str, target: &str) -> String {
    succeeded(eopt(
        &[("f.ll", source)],
        &format!("--target {target} f.ll"),
    ))
}

#[track_caller]
fn assert_compiles_everywhere(source: &str) {
    for target in TARGETS {
        assert!(
            compile(source, target).lines().count() > LENGTH / 2,
            "{target}"
        );
    }
}

#[track_caller]
fn assert_over_a_limit(output: Output, cause: &str) {
    let report = String::from_utf8_lossy(&output.stderr);
    assert_eq!(output.status.code(), Some(3), "{cause}: {report}");
    assert!(
        report.contains(cause) && report.contains("help:"),
        "{report}"
    );
}

#[test]
fn a_chain_of_instructions() {
    let step = |i, next| format!("%v{next} = {} i32 %v{i}, %y", ["mul", "xor", "add"][i % 3]);
    let body = format!(
        "%v0 = add i32 %x, 1\n{} ret i32 %v{LENGTH}",
        lines(LENGTH, step)
    );
    assert_compiles_everywhere(&function(&body));
}

#[test]
fn a_chain_of_blocks_with_exits() {
    let block = |i, next| {
        format!(
            "{}, label %e{i}, label %b{next}  e{i}: ret i32 {i}",
            test(i)
        )
    };
    assert_compiles_everywhere(&row(LENGTH, block));
}

/// Every constant would be live in every block, if it left the loop.
#[test]
fn a_long_switch_in_a_loop() {
    let cases = lines(LENGTH, |i, _| format!("i32 {}, label %b{i}", 3 * i));
    let arms = lines(LENGTH, |i, _| {
        format!("b{i}: store volatile i32 {i}, ptr %p  br label %top")
    });
    assert_compiles_everywhere(&function(&format!(
        "br label %top  top: %k = load volatile i32, ptr %p
         switch i32 %k, label %out [{cases}] {arms} out: ret i32 %x"
    )));
}

#[test]
fn deep_branches_and_loops() {
    for nest in [nested_branches, nested_loops] {
        for (target, depth) in TARGETS.into_iter().zip([LENGTH, 500, LENGTH]) {
            assert!(compile(&nest(depth), target).lines().count() > depth);
        }
        let output = eopt(&[("f.ll", &nest(LENGTH))], "--target gfx1100 f.ll");
        assert_over_a_limit(output, "nest over 2500 deep");
    }
}

#[test]
fn chains_of_metadata_and_of_variables() {
    let load = function("%r = load i32, ptr %p, !tbaa !{!0, !0, i64 0}  ret i32 %r");
    let types = lines(LENGTH, |i, next| {
        format!("!{i} = !{{!\"t{i}\", !{next}, i64 0}}")
    });
    let variables = lines(LENGTH, |i, next| {
        format!("@g{i} = addrspace(1) global ptr addrspace(1) @g{next}")
    });
    let ends = format!("!{LENGTH} = !{{!\"root\"}}\n@g{LENGTH} = addrspace(1) global i32 0");
    assert_compiles_everywhere(&[load, types, variables, ends].concat());
}

#[test]
fn zeros_take_no_room() {
    let zeros = "[3000000000 x i8]";
    let last =
        format!("@x = addrspace(1) global {{i8, {zeros}}} {{i8 1, {zeros} zeroinitializer}}");
    let first =
        format!("@x = addrspace(1) global {{{zeros}, i8}} {{{zeros} zeroinitializer, i8 1}}");
    for target in TARGETS {
        assert!(compile(&last, target).len() < 1000);
    }
    assert!(compile(&first, "hexagon").contains("\t.space 3000000000\n\t.byte 1\n"));
    let output = eopt(&[("f.ll", &first)], "--target sm_90 f.ll");
    assert_over_a_limit(output, "an initialiser holds over");
}

#[test]
fn ir_past_a_limit_is_refused() {
    let square = |ty: &str| {
        function(&format!(
            "%a = load {ty}, ptr %p  %b = load volatile {ty}, ptr %p  %c = udiv {ty} %a, %b
             store {ty} %c, ptr %p  ret i32 0"
        ))
    };
    let aliases = lines(LENGTH, |i, next| format!("@a{next} = alias i8, ptr @a{i}"));
    for (source, cause) in [
        (square("<1000000000 x i8>"), "at most 65536 lanes"),
        (square("<8192 x i8>"), "over 4096 scalars"),
        (square("i8192"), "over 4096 bits"),
        (square("<64 x i4096>"), "over 2000000 scalar operations"),
        (format!("@a0 = global i8 0\n{aliases}"), "over 100 others"),
    ] {
        assert_over_a_limit(eopt(&[("f.ll", &source)], "--target hexagon f.ll"), cause);
    }
    for endless in ["huge.ll", "/dev/zero", "- </dev/zero"] {
        assert_over_a_limit(eopt(&[], endless), "over 500 MB");
    }
}

#[test]
fn an_error_far_down_a_file_has_its_line() {
    let output = eopt(&[("f.ll", &("\n".repeat(12_000_000) + " ?"))], "f.ll");
    assert!(String::from_utf8_lossy(&output.stderr).contains("f.ll:12000001:2"));
}

/// `depth` additions that come to nothing.
fn padded(term: &str, depth: usize) -> String {
    (1..=depth).fold(term.into(), |inner, i| {
        format!("(sub (add {inner} {i}) {i})")
    })
}

fn with_rules(entries: &str) -> Output {
    let body = "%a = add i32 %x, %y  %b = call i32 @llvm.ctpop.i32(i32 %a)  %c = urem i32 %b, %y  ret i32 %c";
    let rules = format!("(version 1) (for T (i32) {entries})");
    eopt(
        &[("f.ll", &function(body)), ("own.rules", &rules)],
        "--target hexagon -O3 --rules own.rules f.ll",
    )
}

#[test]
fn a_rule_that_grows_for_ever_stops() {
    let (a, b) = (padded("?a", 20), padded("?b", 20));
    for keyword in ["rule", "lower", "choose"] {
        for entry in [
            format!("(add ?a ?b) = (add {a} {b})"),
            format!("(ctpop ?a) = (ctpop {a})"),
        ] {
            assert!(
                succeeded(with_rules(&format!("({keyword} grow {entry})"))).contains("popcount")
            );
        }
    }
}

#[test]
fn rules_that_unroll_too_far_are_refused() {
    let doubled = |first: &str, both: &str, inner: &str| {
        let levels = lines(40, |i, next| format!("(for a{next} (({both} $a{i} $a{i}))"));
        format!("(for a0 ({first}) {levels} {inner}{}", ")".repeat(41))
    };
    let rule = "(rule same (add ?a 0) = ?a)";
    let definitions = lines(40, |i, next| {
        format!("(define (d{next} ?a) (d{i} (d{i} ?a)))")
    });
    for (entries, cause) in [
        (
            format!("(define (d0 ?a) (not ?a)) {definitions} (rule same (add ?a 0) = (d40 ?a))"),
            "too large",
        ),
        (doubled("?a", "and", "(rule same $a40 = ?a)"), "too large"),
        (
            doubled("always", "and", &format!("(when $a40 {rule})")),
            "too large",
        ),
        (
            format!("{}{rule}{}", "(for k (1 2 3 4) ".repeat(30), ")".repeat(30)),
            "rows and entries",
        ),
        (
            format!("(for k ({}) {})", "1 ".repeat(LENGTH), rule.repeat(LENGTH)),
            "rows and entries",
        ),
        ("(".repeat(LENGTH), "nest over 100 deep"),
    ] {
        assert_over_a_limit(with_rules(&entries), cause);
    }
}
