//! AMDGPU's control flow, run as a wave whose lanes have different arguments, and its long branches.

use std::fmt::Write;
use std::fs;
use std::path::Path;
use std::process::Command;

fn succeeds(command: &mut Command) -> String {
    let output = command.output().unwrap();
    let report = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{command:?}: {report}");
    String::from_utf8(output.stdout).unwrap()
}

fn eopt() -> Command {
    Command::new(env!("CARGO_BIN_EXE_eopt"))
}

#[test]
fn each_lane_of_a_wave_gets_its_own_result() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/files/amdgpu-flow");
    for file in ["uniform.ll", "divergent.ll", "loops.ll"] {
        for cpu in ["gfx942", "gfx1100"] {
            let check = ["check", "--timeout", "0", "--target", cpu];
            succeeds(eopt().args(check).arg(folder.join(file)));
        }
    }
}

/// A guarded loop whose body is longer than a branch reaches.
fn long_loop() -> String {
    let filler = "v_add_f32_e64 $0, 0x12345, $0\\0A".repeat(100);
    let mut body = String::new();
    for step in 1..=130 {
        let call = format!("call i32 asm sideeffect \"{filler}\", \"=v,0\"");
        writeln!(body, "  %x{step} = {call}(i32 %x{})", step - 1).unwrap();
    }
    format!(
        "define i32 @long(i32 %a) {{
entry:
  %enters = icmp ne i32 %a, 0
  br i1 %enters, label %loop, label %end
loop:
  %x0 = phi i32 [ %a, %entry ], [ %x130, %loop ]
{body}  %again = icmp ugt i32 %x130, 9
  br i1 %again, label %loop, label %end
end:
  %result = phi i32 [ 0, %entry ], [ %x130, %loop ]
  ret i32 %result
}}
"
    )
}

/// Where the one branch of this kind ends, after all its hops.
fn destination(lines: &[&str], mnemonic: &str) -> usize {
    let mut place = lines
        .iter()
        .position(|line| line.starts_with(mnemonic))
        .unwrap();
    loop {
        let (_, label) = lines[place].split_once(' ').unwrap();
        let is_label = |line: &&str| line.strip_suffix(':') == Some(label);
        place = lines.iter().position(is_label).unwrap() + 1;
        if !lines[place].starts_with("s_branch") {
            return place;
        }
    }
}

#[test]
fn long_branches_hop_to_their_labels() {
    let folder = tempfile::tempdir().unwrap();
    let [source, assembly, object] = ["f.ll", "f.s", "f.o"].map(|name| folder.path().join(name));
    fs::write(&source, long_loop()).unwrap();
    succeeds(
        eopt()
            .args(["--target", "gfx1030", "-o"])
            .arg(&assembly)
            .arg(&source),
    );
    let flags = [
        "-triple=amdgcn-amd-amdhsa",
        "-mcpu=gfx1030",
        "-filetype=obj",
        "-o",
    ];
    succeeds(
        Command::new("llvm-mc-22")
            .args(flags)
            .arg(&object)
            .arg(&assembly),
    );
    assert!(fs::metadata(&object).unwrap().len() > 1 << 17);

    let text = fs::read_to_string(&assembly).unwrap();
    let lines: Vec<&str> = text.lines().map(str::trim).collect();
    let is_filler = |line: &&str| line.starts_with("v_add_f32");
    let first = lines.iter().position(is_filler).unwrap();
    let last = lines.iter().rposition(is_filler).unwrap();
    assert!(destination(&lines, "s_cbranch_execz") > last);
    assert!(destination(&lines, "s_cbranch_execnz") <= first);
}
