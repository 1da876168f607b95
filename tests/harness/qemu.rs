//! Runs Hexagon code under qemu. llc compiles the caller, so the convention is tested as well.

use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use super::target::{HEXAGON_TRIPLE, Target};
use super::values::{Call, Scalar, Type};
use super::{Result, all, tools};

/// The object code of `runtime.c`.
static RUNTIME: LazyLock<Result<Vec<u8>>> = LazyLock::new(|| {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/harness/runtime.c");
    let mut clang = Command::new("clang-22");
    clang.arg(format!("--target={HEXAGON_TRIPLE}"));
    clang.args(["-mv67", "-O1", "-G0", "-fno-pic", "-ffreestanding"]);
    tools::run(clang.arg("-c").arg(source).args(["-o", "-"]))
});

/// Gives the object file, beside the IR.
pub fn compile_by_llc(target: &Target, ir: &Path) -> Result<PathBuf> {
    let mut llc = Command::new("llc-22");
    llc.args(target.flags());
    // qemu 7.2 can run such packets wrongly.
    llc.arg("-mattr=-mem_noshuf");
    // lld cannot link small data.
    llc.args(["-O1", "-hexagon-small-data-threshold=0", "-filetype=obj"]);
    tools::run(llc.arg(ir))?;
    Ok(ir.with_extension("o"))
}

/// Links the objects with the runtime, and gives what the program reports.
pub fn reports(objects: &[&Path]) -> Result<Vec<u64>> {
    let [runtime, program] = ["runtime.o", "program"].map(|name| objects[0].with_file_name(name));
    fs::write(&runtime, RUNTIME.as_ref()?).map_err(|error| error.to_string())?;
    let mut lld = Command::new("ld.lld-22");
    tools::run(
        lld.args(objects)
            .arg(runtime)
            .args(["-static", "-o"])
            .arg(&program),
    )?;
    let mut qemu = Command::new("qemu-hexagon");
    let output = tools::run(qemu.args(["-cpu", "v67"]).arg(program))?;
    let words = output.as_chunks().0.iter();
    Ok(words.map(|&bytes| u64::from_le_bytes(bytes)).collect())
}

pub fn check(target: &Target, object: &Path, calls: &[Call]) -> Result<()> {
    let ir = object.with_file_name("caller.ll");
    fs::write(&ir, caller(calls)?).map_err(|error| error.to_string())?;
    let words = reports(&[&compile_by_llc(target, &ir)?, object])?;
    let mut rest = words.as_slice();
    all(calls.iter().map(|call| {
        let own = rest.split_off(..call.result_count());
        call.check(own.ok_or("the program stopped early")?)
    }))
}

/// IR that makes each call, and hands each scalar of its result to the runtime's `report`.
fn caller(calls: &[Call]) -> Result<String> {
    let mut declarations = vec!["declare void @harness_report(i64)".to_owned()];
    let mut body = String::new();
    for (index, call) in calls.iter().enumerate() {
        let function = call.function;
        let callee = format!("{} @\"{}\"", function.result, function.name);
        let (mut parameters, mut arguments) = (Vec::new(), Vec::new());
        for ((ty, extension), text) in function.parameters.iter().zip(&call.arguments) {
            let value = constant(ty, &mut ty.bits(text)?.into_iter())?;
            parameters.push(format!("{ty} {extension}"));
            arguments.push(format!("{ty} {extension} {value}"));
        }
        declarations.push(format!("declare {callee}({})", parameters.join(", ")));
        _ = writeln!(body, "%r{index} = call {callee}({})", arguments.join(", "));
        for wide in (function.result).widen_scalars(&format!("%r{index}"), &mut body)? {
            _ = writeln!(body, "call void @harness_report(i64 {wide})");
        }
    }
    declarations.dedup();
    let declarations = declarations.join("\n");
    Ok(format!(
        "target triple = \"{HEXAGON_TRIPLE}\"\n{declarations}\n\
         define void @harness_main() nounwind {{\n{body}ret void\n}}\n"
    ))
}

fn constant(ty: &Type, bits: &mut impl Iterator<Item = u64>) -> Result<String> {
    let [open, close] = match ty {
        Type::Scalar(name) => {
            let width = Scalar::named(name)?.width;
            let bits = bits.next().expect("each scalar has its bits");
            return Ok(format!("bitcast (i{width} u0x{bits:x} to {name})"));
        }
        Type::Vector(..) => ['<', '>'],
        Type::Array(..) => ['[', ']'],
        Type::Struct(_) => ['{', '}'],
    };
    let parts = ty.parts().into_iter();
    let parts = parts.map(|part| Ok(format!("{part} {}", constant(part, bits)?)));
    let parts = parts.collect::<Result<Vec<_>>>()?.join(", ");
    Ok(format!("{open} {parts} {close}"))
}
