//! The command in llc's place: its flags, its inputs and outputs, and several files in one call.
#![cfg(unix)]

mod command;

use std::fs::{self, File};
use std::process::Command;

use command::{Folder, stdout};

const LEAST: &str = "\
define float @least(float %a, float %b) {
  %less = fcmp olt float %a, %b
  %r = select i1 %less, float %a, float %b
  ret float %r
}
";

const KERNEL: &str = "\
define amdgpu_kernel void @sum(ptr addrspace(1) %p) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %x = uitofp i32 %id to float
  atomicrmw fadd ptr addrspace(1) %p, float %x syncscope(\"agent\") monotonic
  ret void
}
";

#[test]
fn flags_that_only_concern_llc_change_nothing() {
    let folder = Folder::with(LEAST);
    for (target, flags) in [
        (
            "gfx942",
            "-amdgpu-early-inline-all=true -amdgpu-function-calls=false --amdgpu-spill-vgpr-to-agpr=0",
        ),
        (
            "gfx942",
            "-mattr=+sramecc,-xnack -amdhsa-code-object-version=6 -global-isel -global-isel-abort 2",
        ),
        (
            "gfx942",
            "-debugger-tune=gdb -dwarf-version 5 -verify-machineinstrs -asm-verbose=false",
        ),
        (
            "gfx942",
            "-optimize-regalloc -opaque-pointers -output-asm-variant=0 -objective=speed",
        ),
        (
            "sm_90",
            "-fp-contract=fast -nvptx-prec-divf32=1 -nvptx-fma-level 2 -nvptx-short-ptr=0",
        ),
        (
            "sm_90",
            "-x ir -filetype asm -enable-no-nans-fp-math=false -emulated-tls=0",
        ),
        (
            "hexagon",
            "-function-sections -data-sections -code-model=small -hexagon-small-data-threshold=0",
        ),
    ] {
        let plain = folder.succeed(&format!("--target {target} f.ll"));
        assert_eq!(
            folder.succeed(&format!("--target {target} {flags} f.ll")),
            plain,
            "{flags}"
        );
    }
    assert_eq!(fs::read_dir(&folder.0).unwrap().count(), 1);
}

#[test]
fn a_flag_that_would_change_the_meaning_is_refused_by_name() {
    let folder = Folder::with(LEAST);
    for flag in [
        "-fp-contract=off",
        "-nvptx-fma-level=0",
        "-code-model=large",
        "-frame-pointer=all",
        "-denormal-fp-math=positive-zero",
        "-amdhsa-code-object-version=3",
        "-emulated-tls",
        "-stop-after=finalize-isel",
        "-nvptx-short-ptr",
        "-unheard-of",
    ] {
        folder.fail(&format!("--target sm_90 f.ll {flag}"), 2, flag);
    }
    folder.fail(
        "f.ll --emit egraph -filetype=obj",
        2,
        "--emit asks for text",
    );
    folder.fail("f.ll -dwarf-version", 2, "needs a value");

    let short = Folder::with(format!(
        "target datalayout = \"e-p3:32:32-i64:64\"\n{LEAST}"
    ));
    assert!(
        short
            .succeed("--target sm_90 -nvptx-short-ptr f.ll")
            .contains("least")
    );
}

#[test]
fn a_flag_sets_an_attribute_only_where_the_function_has_none() {
    let with = |attributes: &str, flags: &str| {
        let source = LEAST.replace(") {", &format!(") {attributes} {{"));
        Folder::with(source).succeed(&format!("--target sm_90 f.ll {flags}"))
    };
    for (attributes, flags, opposed) in [
        (
            r#""no-nans-fp-math"="true" "no-signed-zeros-fp-math"="true""#,
            "-enable-no-nans-fp-math --enable-no-signed-zeros-fp-math=1",
            r#""no-nans-fp-math"="false" "no-signed-zeros-fp-math"="false""#,
        ),
        (
            r#""denormal-fp-math-f32"="preserve-sign,preserve-sign""#,
            "-denormal-fp-math-f32=ieee -denormal-fp-math-f32 preserve-sign",
            r#""denormal-fp-math-f32"="ieee,ieee""#,
        ),
    ] {
        assert_ne!(with("", flags), with("", ""));
        assert_eq!(with("", flags), with(attributes, ""));
        assert_eq!(with(opposed, flags), with("", ""));
    }
}

#[test]
fn amdgpus_flags_act() {
    let folder = Folder::with(KERNEL);
    let with = |flags: &str| folder.succeed(&format!("-mcpu=gfx1100 f.ll {flags}"));
    assert!(with("--amdhsa-code-object-version 4").contains("code_object_version 4"));
    assert_ne!(with("-amdgpu-atomic-optimizer-strategy=None"), with(""));
    assert_eq!(
        with("-amdgpu-atomic-optimizer-strategy=None"),
        with("--float-atomics=exact")
    );

    let flag =
        "!llvm.module.flags = !{!0}\n!0 = !{i32 1, !\"amdhsa_code_object_version\", i32 500}";
    let named = Folder::with(format!("{KERNEL}{flag}"));
    let assembly = named.succeed("-mcpu=gfx1100 f.ll -amdhsa-code-object-version=4");
    assert!(assembly.contains("code_object_version 5"));
}

#[test]
fn no_file_means_standard_input_and_a_null_file_type_no_output() {
    let folder = Folder::with(LEAST);
    let mut piped = folder.command("-mcpu=sm_90");
    piped.stdin(File::open(folder.path("f.ll")).unwrap());
    assert_eq!(
        stdout(piped.output().unwrap()),
        folder.succeed("-mcpu=sm_90 f.ll")
    );
    folder.fail("-mcpu=sm_90", 2, "no FILE");
    assert_eq!(folder.succeed("-mcpu=sm_90 f.ll -filetype=null"), "");
    for arguments in ["-mcpu=help", "-mcpu help", "-mattr help"] {
        assert_eq!(folder.succeed(arguments), folder.succeed("targets"));
    }
    folder.fail("help", 2, "did you mean `eopt --help`?");
}

/// Runs the command that the refusal of these arguments suggests.
fn follow_help(folder: &Folder, arguments: &[&str]) {
    let refusal = folder.command("").args(arguments).output().unwrap();
    let report = String::from_utf8(refusal.stderr).unwrap();
    let (_, help) = report.split_once("help: ").expect(&report);
    let tools = r#"set -o pipefail; PATH=$PATH:${XDG_CACHE_HOME:-$HOME/.cache}/eopt
        eopt() { "$EOPT" "$@"; }; llvm-mc() { llvm-mc-22 "$@"; }; llvm-dis() { llvm-dis-22 "$@"; }
        ptxas() { command "${PTXAS:-ptxas}" "$@"; }"#;
    let mut shell = Command::new("bash");
    shell
        .args(["-c", &format!("{tools}\n{help}")])
        .current_dir(&folder.0);
    stdout(
        shell
            .env("EOPT", env!("CARGO_BIN_EXE_eopt"))
            .output()
            .unwrap(),
    );
}

#[test]
fn the_command_that_is_suggested_for_an_object_makes_it() {
    let wide =
        "attributes #0 = { \"target-cpu\"=\"gfx1100\" \"target-features\"=\"+wavefrontsize64\" }";
    let kernel = format!(
        "target triple = \"amdgcn-amd-amdhsa\"\n{}{wide}",
        KERNEL.replace(") {", ") #0 {")
    );
    for (source, flags, object) in [
        (
            &*kernel,
            &["-filetype=obj", "-o", "it's $here.o"][..],
            "it's $here.o",
        ),
        (
            KERNEL,
            &[
                "-mtriple=amdgcn--amdhsa",
                "-mcpu=gfx942",
                "-mattr=-xnack",
                "-filetype=obj",
            ],
            "f.o",
        ),
        (
            LEAST,
            &["-mcpu=hexagonv73", "--filetype", "obj", "-o=out.o"],
            "out.o",
        ),
        (LEAST, &["-mcpu=sm_90", "-filetype=obj", "-oout.o"], "out.o"),
    ] {
        let folder = Folder::with(source);
        follow_help(&folder, &[&["f.ll"], flags].concat());
        assert!(
            fs::read(folder.path(object))
                .unwrap()
                .starts_with(b"\x7fELF")
        );
    }
}

#[test]
fn the_command_that_is_suggested_for_bitcode_compiles_it() {
    let folder = Folder::with(LEAST);
    let mut assemble = Command::new("llvm-as-22");
    assemble
        .args(["f.ll", "-o", "my f.bc"])
        .current_dir(&folder.0);
    stdout(assemble.output().unwrap());
    follow_help(&folder, &["-mcpu=sm_90", "my f.bc", "-o", "f.s"]);
    assert_eq!(folder.read("f.s"), folder.succeed("-mcpu=sm_90 f.ll"));
}

#[test]
fn several_files_compile_as_each_does_alone() {
    let folder = Folder::with(LEAST);
    fs::create_dir(folder.path("sub")).unwrap();
    fs::create_dir(folder.path("out")).unwrap();
    fs::write(folder.path("sub/k.1.ll"), KERNEL).unwrap();
    let alone = |file: &str| folder.succeed(&format!("-mcpu=gfx1100 {file}"));

    assert_eq!(alone("f.ll sub/k.1.ll"), "");
    assert_eq!(folder.read("f.s"), alone("f.ll"));
    assert_eq!(folder.read("sub/k.1.s"), alone("sub/k.1.ll"));
    alone("f.ll sub/k.1.ll -o out");
    assert_eq!(folder.read("out/k.1.s"), alone("sub/k.1.ll"));
    alone("f.ll -o out --emit selected");
    assert_eq!(folder.read("out/f.selected"), alone("f.ll --emit selected"));
}

#[test]
fn of_several_files_each_failure_is_told_and_none_is_overwritten() {
    let folder = Folder::with(LEAST);
    fs::write(folder.path("bad.ll"), "nonsense").unwrap();
    for message in ["bad.ll:1", "cannot read absent.ll"] {
        folder.fail("-mcpu=sm_90 bad.ll f.ll absent.ll", 1, message);
    }
    assert!(folder.read("f.s").contains("least") && !folder.path("bad.s").exists());

    folder.fail("-mcpu=sm_90 f.ll bad.ll -o all.s", 2, "names a folder");
    folder.fail("-mcpu=sm_90 f.ll sub/f.ll -o .", 2, "would overwrite");
    folder.fail("-mcpu=sm_90 f.ll f.s", 2, "would overwrite");
    folder.fail("-mcpu=sm_90 f.ll -", 2, "no name");
}
