//! Bad input, and the cause that each refusal names.

use super::read;
use crate::error::ErrorKind;

fn assert_refused(text: &str, cause: &str) {
    let fault = read(text).expect_err(text);
    assert!(fault.message.contains(cause), "{text}: {}", fault.message);
}

#[test]
fn bad_modules_name_their_cause() {
    for (text, cause) in [
        ("#include <math.h>\nint main() {}", "C or C++ source"),
        ("\t.text\n\t.globl f", "assembly"),
        ("declare void @f(i8 addrspace(1)* %p)", "typed pointers"),
        ("uint32_t f(void);", "C or C++ source"),
        ("f:\n\tv_mov_b32 v0, v1", "assembly"),
        ("@x =\u{a0}global i8 0", "U+00A0"),
        ("%t = type { %t }", "contains itself"),
        ("@x = global i8 0\n@x = global i8 0", "defined twice"),
        ("@x = global ptr @y", "not declared"),
        (
            "@x = global float 0x3FB999999999999A",
            "not a value of type float",
        ),
        ("@x = global [2 x i8] [i8 1]", "has 2 elements"),
        (
            "@a = alias i8, ptr @b\n@b = alias i8, ptr @a",
            "back to itself",
        ),
        ("!0 = !{!1}", "`!1` is not defined"),
    ] {
        assert_refused(text, cause);
    }
}

#[test]
fn bad_bodies_name_their_cause() {
    for (body, cause) in [
        ("%a = add i32 %missing, 1", "not defined"),
        ("%a = add i32 %a, 1", "does not dominate"),
        ("%a = add i64 %x, 1", "is used as i64"),
        ("%a = fadd i32 %x, %x", "does not apply"),
        ("%a = zext i32 %x to i8", "cannot turn"),
        ("%a = load i8, ptr null, align 3", "power of two"),
        (
            "%a = getelementptr { i8 }, ptr null, i32 0, i32 %x",
            "constant i32",
        ),
        ("%a = call i32 @llvm.smax.i32(i32 %x)", "signature"),
        ("%a = call i32 @llvm.ctlz.i32(i32 %x)", "LLVM 6 or earlier"),
        ("br label %0 next:", "entry block"),
        (
            "br label %next next: %a = phi i32 [ 0, %next ]",
            "does not branch here",
        ),
        ("ret i32 %x", "returned value"),
    ] {
        assert_refused(
            &format!("define void @f(i32 %x) {{ {body} ret void }}"),
            cause,
        );
    }
}

#[test]
fn deep_and_explosive_input_meets_a_limit() {
    let chain = |count: usize, body: &str| {
        let line = |index: usize| {
            format!(
                "%t{index} = type {{ {} }}\n",
                body.replace('T', &format!("%t{}", index + 1))
            )
        };
        (0..count)
            .map(line)
            .chain([format!("%t{count} = type {{}}\n")])
            .collect::<Vec<_>>()
    };
    for text in [
        format!("@x = global {}", "[1 x ".repeat(10_000)),
        format!("@x = global {}", "i8 add (".repeat(10_000)),
        format!("!0 = {}", "!{".repeat(10_000)),
        chain(5000, "T").concat(),
        chain(5000, "T").into_iter().rev().collect(),
        chain(40, "T, T").concat(),
    ] {
        assert_eq!(read(&text).unwrap_err().kind, ErrorKind::Limit);
    }
}
