//! The IR's meanings, from text to result, against what LLVM's `lli` computes on this machine.

use std::fmt::Write;
use std::process::Command;

use quickcheck::Gen;

use super::ty;
use crate::meaning::{Format, Ty};
use crate::verify::inputs::value;
use crate::{Options, allows, run};

const CASES: usize = 40;
const INTEGERS: [&str; 5] = ["i5", "i8", "i16", "i32", "i64"];
const FLOATS: [&str; 3] = ["f16", "f32", "f64"];

/// One instruction on `%a`, `%b` and `%c`.
struct Probe {
    text: String,
    operand: Ty,
    result: Ty,
}

fn spell(ty: Ty) -> String {
    match (ty.format(), ty.bits()) {
        (None, _) => ty.to_string(),
        (_, 16) => "half".into(),
        (_, 32) => "float".into(),
        _ => "double".into(),
    }
}

fn probes() -> Vec<Probe> {
    let mut probes = Vec::new();
    // In a shape, OP is each of the words, T the operands' type and R the result's.
    let mut add = |operand: &str, result: &str, shape: &str, words: &str| {
        let (operand_name, result_name) = (operand, result);
        let (operand, result) = (ty(operand), ty(result));
        for word in words.split_whitespace() {
            let text = (shape.replace("OP", word))
                .replace(".R", &format!(".{result_name}"))
                .replace(".T", &format!(".{operand_name}"))
                .replace('R', &spell(result))
                .replace('T', &spell(operand));
            probes.push(Probe {
                text,
                operand,
                result,
            });
        }
    };
    let (unary, binary) = ("call T @llvm.OP.T(T %a)", "call T @llvm.OP.T(T %a, T %b)");
    let (ternary, cast) = ("call T @llvm.OP.T(T %a, T %b, T %c)", "OP T %a to R");
    for int in INTEGERS {
        add(
            int,
            int,
            "OP T %a, %b",
            "add sub mul udiv sdiv urem srem shl lshr ashr and or xor",
        );
        add(
            int,
            "i1",
            "icmp OP T %a, %b",
            "eq ne ult ule ugt uge slt sle sgt sge",
        );
        add(
            int,
            int,
            binary,
            "smin smax umin umax sadd.sat uadd.sat ssub.sat usub.sat",
        );
        add(int, int, unary, "ctpop bitreverse");
        add(
            int,
            int,
            "call T @llvm.OP.T(T %a, i1 false)",
            "abs ctlz cttz",
        );
        add(int, int, ternary, "fshl fshr");
        for float in FLOATS {
            add(int, float, cast, "sitofp uitofp");
            add(float, int, cast, "fptosi fptoui");
            add(float, int, "call R @llvm.OP.sat.R.T(T %a)", "fptosi fptoui");
        }
    }
    add("i64", "i64", unary, "bswap");
    add("i64", "i5", cast, "trunc");
    add("i5", "i64", cast, "zext sext");
    for (index, float) in FLOATS.into_iter().enumerate() {
        add(float, float, "OP T %a, %b", "fadd fsub fmul fdiv frem");
        add(float, float, "OP T %a", "fneg");
        add(
            float,
            "i1",
            "fcmp OP T %a, %b",
            "oeq one olt ole ogt oge ord ueq une ult ule ugt uge uno",
        );
        add(
            float,
            float,
            unary,
            "sqrt fabs canonicalize floor ceil trunc rint roundeven round",
        );
        add(
            float,
            float,
            binary,
            "copysign minnum maxnum minimum maximum minimumnum maximumnum",
        );
        add(float, float, ternary, "fma fmuladd");
        add(
            float,
            "i1",
            "call i1 @llvm.is.fpclass.T(T %a, i32 OP)",
            "1 2 60 144 516 771",
        );
        for wider in &FLOATS[index + 1..] {
            add(float, wider, cast, "fpext");
            add(wider, float, cast, "fptrunc");
        }
    }
    probes
}

impl Probe {
    /// A function on plain bits.
    fn function(&self, name: &str) -> String {
        let (from, to) = (self.operand.bits(), self.result.bits());
        let mut text = format!("define i64 @{name}(i{from} %xa, i{from} %xb, i{from} %xc) {{\n");
        for operand in ["a", "b", "c"] {
            _ = writeln!(
                text,
                "%{operand} = bitcast i{from} %x{operand} to {}",
                spell(self.operand)
            );
        }
        let widen = if to < 64 { "zext" } else { "bitcast" };
        _ = writeln!(
            text,
            "%r = {}\n%bits = bitcast {} %r to i{to}",
            self.text,
            spell(self.result)
        );
        text + &format!("%wide = {widen} i{to} %bits to i64\nret i64 %wide\n}}\n")
    }

    /// LLVM's x86 back end does not put -0 below +0 in these.
    fn is_miscompiled(&self, [a, b, _]: [u64; 3]) -> bool {
        let is_zero = |format: Format| (a | b) & !format.sign() == 0;
        self.text.contains("num.") && self.operand.format().is_some_and(is_zero)
    }
}

#[test]
fn lli_gives_only_results_that_the_meanings_allow() {
    let (options, mut random) = (Options::default(), Gen::from_size_and_seed(1, 7));
    let (mut module, mut main, mut calls) = (String::new(), String::new(), Vec::new());
    for (index, probe) in probes().iter().enumerate() {
        module += &probe.function(&format!("f{index}"));
        let source = probe.function("f");
        for _ in 0..CASES {
            let bits = [(); 3].map(|()| value(&mut random, probe.operand));
            let args = bits.map(|bits| format!("{bits:#x}"));
            // What is undefined might trap.
            let outcome = run(
                "f.ll",
                &source,
                "f",
                &args.each_ref().map(|arg| &**arg),
                &options,
            );
            if outcome.is_err() && probe.text.contains("div ") | probe.text.contains("rem ")
                || probe.is_miscompiled(bits)
            {
                continue;
            }
            let typed = bits.map(|bits| format!("i{} {bits}", probe.operand.bits()));
            let name = calls.len();
            _ = writeln!(main, "%r{name} = call i64 @f{index}({})", typed.join(", "));
            _ = writeln!(main, "call void @show(i64 %r{name})");
            calls.push((source.clone(), args));
        }
    }
    module += r#"
@format = constant [8 x i8] c"0x%llx\0A\00"
declare i32 @printf(ptr, ...)
define void @show(i64 %x) { call i32 (ptr, ...) @printf(ptr @format, i64 %x)  ret void }
"#;
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(
        &file,
        format!("{module}define i32 @main() {{\n{main}ret i32 0\n}}\n"),
    )
    .unwrap();
    let output = Command::new("lli-22").arg("-O0").arg(file.path()).output();
    let output = output.expect("`tests/install` installs lli-22");
    let results = String::from_utf8_lossy(&output.stdout);
    assert_eq!(
        results.lines().count(),
        calls.len(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );

    let mut disagreements = String::new();
    for ((source, args), result) in calls.iter().zip(results.lines()) {
        if !allows(
            "f.ll",
            source,
            "f",
            &args.each_ref().map(|arg| &**arg),
            result,
            &options,
        )
        .unwrap()
        {
            let instruction = source.lines().find(|line| line.starts_with("%r ="));
            _ = writeln!(disagreements, "{instruction:?} on {args:?} gave {result}");
        }
    }
    assert!(disagreements.is_empty(), "{disagreements}");
}
