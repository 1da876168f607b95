//! The command as a user meets it: options, streams, files and exit codes.
#![cfg(unix)]

mod command;

use std::fs::{self, Permissions};
use std::io::Write;
use std::os::unix::fs::{FileTypeExt, PermissionsExt, symlink};
use std::process::Stdio;

use command::{Folder, stdout};

const LEAST: &str = "\
define i32 @least(i32 %a, i32 %b) {
  %r = call i32 @llvm.smin.i32(i32 %a, i32 %b)
  ret i32 %r
}
";

/// Functions that differ from each other, and in how long they take to compile.
fn many_functions(count: usize) -> String {
    let function = |index: usize| {
        let step = |n: usize| {
            let operation = ["add", "xor", "mul"][(n + index) % 3];
            format!("  %v{} = {operation} i32 %v{n}, %a\n", n + 1)
        };
        let length = 1 + index * 7 % 23;
        let body: String = (0..length).map(step).collect();
        format!("define i32 @f{index}(i32 %v0, i32 %a) {{\n{body}  ret i32 %v{length}\n}}\n")
    };
    (0..count).map(function).collect()
}

#[test]
fn each_family_compiles() {
    let folder = Folder::with(LEAST);
    for (target, instruction) in [
        ("hexagon", "min(r"),
        ("amdgpu", "v_min_i32"),
        ("nvptx", "min.s32"),
    ] {
        let assembly = folder.succeed(&format!("--target {target} f.ll"));
        assert!(assembly.contains(instruction), "{assembly}");
    }
}

#[test]
fn llcs_spellings_name_the_same_target() {
    let folder = Folder::with(LEAST);
    let expected = folder.succeed("--target sm_86 f.ll");
    assert!(expected.contains(".target sm_86"));
    for spelling in [
        "-mcpu=sm_86",
        "--mcpu sm_86 -march nvptx64",
        "-mtriple=nvptx64-nvidia-cuda -mcpu sm_86",
        "--target=nvptx -mcpu=sm_75 --mcpu=sm_86",
        "--target sm_86 -mcpu= -mattr= -o -",
    ] {
        assert_eq!(folder.succeed(&format!("f.ll {spelling}")), expected);
    }
}

#[test]
fn features_add_up_and_the_last_word_counts() {
    let compare = "define i32 @f(i32 %a, i32 %b, i32 %c) {
  %less = icmp slt i32 %a, %b
  %r = select i1 %less, i32 %c, i32 %a
  ret i32 %r
}";
    let folder = Folder::with(compare);
    let with = |features: &str| folder.succeed(&format!("-mcpu=gfx1100 {features} f.ll"));
    let (narrow, wide) = (with(""), with("-mattr=+wavefrontsize64"));
    assert_ne!(narrow, wide);
    assert_eq!(with("-mattr -wavefrontsize64,+wavefrontsize64"), wide);
    assert_eq!(with("-mattr=+wavefrontsize64 --mattr="), wide);
    assert_eq!(
        with("-mattr=+wavefrontsize64 -mattr=-wavefrontsize64"),
        narrow
    );
}

#[test]
fn the_file_names_the_target_when_no_option_does() {
    let folder = Folder::with(format!("target triple = \"nvptx64-nvidia-cuda\"\n{LEAST}"));
    assert!(folder.succeed("f.ll").contains("min.s32"));
    assert!(folder.succeed("f.ll --target hexagon").contains("min(r"));
}

#[test]
fn every_level_compiles() {
    let folder = Folder::with(LEAST);
    for level in ["-O0", "-O1", "-O2", "-O3", "-O=2"] {
        let assembly = folder.succeed(&format!("{level} --target nvptx f.ll"));
        assert!(assembly.contains("min.s32"), "{assembly}");
    }
}

#[test]
fn each_stage_prints_a_text_of_its_own() {
    let folder = Folder::with(LEAST);
    let stages = "ir prepared saturated selected allocated assembly".split(' ');
    let emit = |stage| folder.succeed(&format!("--target hexagon --emit {stage} f.ll"));
    let texts: Vec<String> = stages.map(emit).collect();
    for (index, text) in texts.iter().enumerate() {
        assert!(
            text.contains("min") && !texts[..index].contains(text),
            "{text}"
        );
    }
}

#[test]
fn times_go_to_standard_error() {
    let folder = Folder::with(LEAST);
    let timed = folder
        .command("--target hexagon -time-passes f.ll")
        .output();
    let timed = timed.unwrap();
    assert_eq!(
        timed.stdout,
        folder.succeed("--target hexagon f.ll").as_bytes()
    );
    let table = String::from_utf8(timed.stderr).unwrap();
    for row in ["parse", "allocate", "elapsed"] {
        assert!(table.lines().any(|line| line.starts_with(row)), "{table}");
    }
}

#[test]
fn standard_input_is_read() {
    let folder = Folder::with(LEAST);
    let mut command = folder.command("--target hexagon -");
    command.stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut child = command.spawn().unwrap();
    let stdin = child.stdin.as_mut().unwrap();
    stdin.write_all(LEAST.as_bytes()).unwrap();
    let piped = stdout(child.wait_with_output().unwrap());
    assert_eq!(piped, folder.succeed("--target hexagon f.ll"));
}

#[test]
fn line_endings_and_a_byte_order_mark_change_nothing() {
    let compile = |source: &str| Folder::with(source).succeed("--target hexagon f.ll");
    let windows = format!("\u{feff}; A comment\r\n{}", LEAST.replace('\n', "\r\n"));
    assert_eq!(compile(&windows), compile(LEAST));
}

#[test]
fn the_thread_count_changes_nothing() {
    let folder = Folder::with(many_functions(60));
    for target in ["hexagon", "amdgpu", "nvptx"] {
        let [one, four] = ["1", "4"].map(|threads| {
            let mut command = folder.command(&format!("--target {target} f.ll"));
            stdout(command.env("RAYON_NUM_THREADS", threads).output().unwrap())
        });
        assert!(one == four && one.contains("f59"), "{target}");
    }
}

#[test]
fn the_exit_code_tells_failures_apart() {
    let valid = Folder::with(LEAST);
    valid.fail("", 2, "Usage");
    valid.fail("f.ll", 2, "--target");
    valid.fail("f.ll -O4", 2, "0, 1, 2 and 3");
    valid.fail("f.ll --target x86", 2, "unknown target `x86`");
    valid.fail("f.ll -mcpu=gfx1200 -march=hexagon", 2, "both");
    valid.fail("f.ll -mcpu=gfx1200 -mattr=+avx", 2, "unknown feature");
    valid.fail("f.ll --emit object", 2, "assembly");
    valid.fail("f.ll --target nvptx -filetype=obj", 2, "llvm-mc");
    valid.fail("absent.ll --target nvptx", 4, "cannot read absent.ll");
    valid.fail("f.ll --target nvptx -o no/f.s", 4, "cannot write no/f.s");
    valid.fail("f.ll --target nvptx -o /dev/full", 4, "cannot write");

    let refuse = |source: &[u8], code, message| {
        Folder::with(source).fail("--target hexagon f.ll", code, message);
    };
    refuse(b"\ndefine i32 @f() { ret i32 %x }", 1, "f.ll:2:27");
    refuse(b"\n\n; \xff", 1, "f.ll:3:3: this is not UTF-8");
    refuse(
        b"define fp128 @f(fp128 %x) { ret fp128 %x }",
        3,
        "unsupported",
    );
    refuse(b"BC\xc0\xde\x35\x14", 3, "llvm-dis f.ll");
}

#[test]
fn a_failure_leaves_the_output_as_it_was() {
    let folder = Folder::with(format!("{LEAST}\nnonsense"));
    fs::write(folder.path("old.s"), "old").unwrap();
    folder.fail("--target hexagon f.ll -o old.s", 1, "nonsense");
    folder.fail("--target hexagon f.ll -o new.s", 1, "nonsense");
    assert_eq!(folder.read("old.s"), "old");
    assert_eq!(fs::read_dir(&folder.0).unwrap().count(), 2);
}

#[test]
fn an_output_file_keeps_its_permissions_and_its_links() {
    let folder = Folder::with(LEAST);
    let assembly = folder.succeed("--target hexagon f.ll");
    let write = |name: &str| folder.succeed(&format!("--target hexagon f.ll -o {name}"));
    let mode = |name: &str| {
        fs::metadata(folder.path(name))
            .unwrap()
            .permissions()
            .mode()
    };
    assert_eq!(write("new.s"), "");
    assert_eq!(folder.read("new.s"), assembly);
    assert_eq!(mode("new.s"), mode("f.ll"));

    let original = folder.path("old.s");
    fs::write(&original, assembly.repeat(2)).unwrap();
    fs::set_permissions(&original, Permissions::from_mode(0o640)).unwrap();
    write("old.s");
    assert_eq!(folder.read("old.s"), assembly);
    assert_eq!(mode("old.s") & 0o777, 0o640);

    symlink(&original, folder.path("soft.s")).unwrap();
    fs::hard_link(&original, folder.path("hard.s")).unwrap();
    for link in ["soft.s", "hard.s"] {
        fs::write(&original, "old").unwrap();
        write(link);
        assert_eq!(folder.read("old.s"), assembly, "{link}");
    }

    let reserved = fs::File::create(folder.path("empty.s")).unwrap();
    write("empty.s");
    assert_eq!(folder.read("empty.s"), assembly);
    assert_eq!(reserved.metadata().unwrap().len(), assembly.len() as u64);

    assert_eq!(write("/dev/stdout"), assembly);
    assert_eq!(write("/dev/null"), "");
    assert!(
        fs::metadata("/dev/null")
            .unwrap()
            .file_type()
            .is_char_device()
    );
}

#[test]
fn a_closed_pipe_is_no_failure() {
    let folder = Folder::with(LEAST);
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let output = folder
        .command("--target hexagon f.ll")
        .stdout(writer)
        .output();
    assert_eq!(stdout(output.unwrap()), "");
}

#[test]
fn a_printed_cost_model_reads_back() {
    let folder = Folder::with(LEAST);
    for target in ["amdgpu", "hexagon", "nvptx"] {
        let model = folder.succeed(&format!("costs --target {target}"));
        fs::write(
            folder.path("all.toml"),
            format!("\u{feff}{}", model.replace('\n', "\r\n")),
        )
        .unwrap();
        assert_eq!(
            folder.succeed(&format!("costs --target {target} --cost-model all.toml")),
            model
        );
    }
}

#[test]
fn a_cost_model_changes_the_code() {
    let folder = Folder::with(
        "define i32 @f(i1 %c, i32 %x) {
          br i1 %c, label %work, label %done
        work:
          %y = mul i32 %x, %x
          br label %done
        done:
          %r = phi i32 [ %y, %work ], [ 1, %0 ]
          ret i32 %r
        }",
    );
    fs::write(folder.path("my.toml"), "version = 1\nspeculation_limit = 0").unwrap();
    assert!(!folder.succeed("--target sm_90 f.ll").contains("bra"));
    assert!(
        folder
            .succeed("--target sm_90 --cost-model my.toml f.ll")
            .contains("bra")
    );
}

#[test]
fn a_wrong_cost_model_is_refused_at_its_line() {
    let folder = Folder::with(LEAST);
    for (text, code, message) in [
        ("version = 1\nspeculaton_limit = 3", 1, "my.toml:2:1"),
        (
            "version = 1\n[classes]\nslo = { cost = 1 }",
            1,
            "no class `slo`",
        ),
        (
            "version = 1\n[classes]\nslow = { price = 1 }",
            1,
            "my.toml:3:10",
        ),
        (
            "version = 1\n[classes]\nslow = { cost = -1 }",
            1,
            "a number from 0",
        ),
        (
            "version = 1\n[classes]\nslow = { cost = nan }",
            1,
            "a number from 0",
        ),
        ("[classes]", 1, "missing field `version`"),
        ("version = 2\nnewer = 1", 3, "reads version 1"),
    ] {
        fs::write(folder.path("my.toml"), text).unwrap();
        folder.fail("--target sm_90 --cost-model my.toml f.ll", code, message);
    }
}
