//! Tests of the front end as a whole: text comes in, and values, text or a fault go out.

mod graphs;
mod refusals;

use super::*;
use crate::error::Result;

const TOUR: &str = include_str!("tour.ll");

fn read(text: &str) -> Result<Module> {
    let module = parse(text)?;
    verify(&module).map(|()| module)
}

/// A seeded source of numbers below a bound.
fn random(mut state: u64) -> impl FnMut(usize) -> usize {
    move |bound| {
        state = state
            .wrapping_mul(6364136223846793005)
            .wrapping_add(1442695040888963407);
        (state >> 33) as usize % bound
    }
}

fn variable(text: &str) -> Variable {
    match &read(text).unwrap().globals[GlobalId::from_u32(0)].kind {
        GlobalKind::Variable(variable) => variable.clone(),
        kind => panic!("not a variable: {kind:?}"),
    }
}

#[test]
fn literals_keep_their_bits_through_parsing_and_printing() {
    for (literal, wanted) in [
        ("i8 -1", 0xff),
        ("i16 s0x80", 0xff80),
        ("i128 -1", u128::MAX),
        ("float 0.01", 0x3c23_d70a),
        ("float f0x3C23D70A", 0x3c23_d70a),
        ("float 0xFFF0000020000000", 0xff80_0001),
        ("float -0x1.8p1", 0xc040_0000),
        ("float +snan(0x12)", 0x7f80_0012),
        ("float 0x36A0000000000000", 1),
        ("half -qnan", 0xfe00),
        ("half +nan(0x5)", 0x7e05),
        ("bfloat -inf", 0xff80),
        ("double -0.0", 1 << 63),
        (
            "fp128 0xL00000000000000013FFF000000000000",
            0x3fff << 112 | 1,
        ),
        ("x86_fp80 1.0", 0x3fff_8000 << 48),
    ] {
        let text = format!("@x = global {literal}");
        for text in [read(&text).unwrap().to_string(), text] {
            let value = variable(&text).initializer.unwrap().value;
            assert!(
                matches!(value, Value::Bits(bits) if bits == wanted),
                "{text}: {value:x?}"
            );
        }
    }
    assert!(matches!(
        variable("@x = global i196 -258").initializer.unwrap().value,
        Value::Bytes(bytes) if bytes[..3] == [0xfe, 0xfe, 0xff] && bytes[24..] == [0x0f]
    ));
}

#[test]
fn printed_text_parses_back_to_itself() {
    let printed = read(TOUR).unwrap().to_string();
    assert_eq!(read(&printed).unwrap().to_string(), printed);
    for wanted in [
        "global { i8, <{ [2 x i16], float }> } { i8 -1,",
        "%i = phi i32 [ 0, %1 ], [ %next, %loop ]",
        "%2 = call i32 (ptr, ...) @log(ptr @__unnamed_0, i32 %old) [ \"note\"(i32 1) ]",
        "declare half @llvm.minnum.f16.f16.f16(half, half)",
        "nofpclass(nan pinf)",
        "\"denormal-fp-math\"=\"dynamic,dynamic\" \"denormal-fp-math-f32\"=\"preserve-sign,ieee\"",
        "\"definition-omitted\"=\"invoke\"",
    ] {
        assert!(printed.contains(wanted), "no `{wanted}` in:\n{printed}");
    }
}

#[test]
fn an_editors_habits_change_nothing() {
    let untidy = format!("\u{FEFF}; größe\n{}", TOUR.trim_end())
        .replace('\n', "\r\n")
        .replace("  ", "\t");
    assert_eq!(
        read(&untidy).unwrap().to_string(),
        read(TOUR).unwrap().to_string()
    );
}

#[test]
fn debug_information_is_dropped() {
    let text = "define void @f(i32 %x) !dbg !0 {
        #dbg_value(!DIArgList(i32 %x, i32 1), !0, !DIExpression(DW_OP_plus_uconst, 4), !0)
        call void @llvm.dbg.value(metadata i32 %x, metadata !0, metadata !DIExpression())
        ret void, !dbg !0
        uselistorder i32 %x, { 1, 0 }
    }
    !0 = distinct !DISubprogram(name: \"f\", scope: null)";
    assert_eq!(
        read(text).unwrap().to_string(),
        "\ndefine void @f(i32 %x) {\n0:\n  ret void\n}\n!0 = distinct !{}\n"
    );
}

#[test]
fn layouts_give_sizes_and_alignments() {
    let layout = DataLayout::parse("e-p3:32:32-i64:64-v96:128-n32:64").unwrap();
    for (spelling, wanted) in [
        ("i24", (3, 4, 4)),
        ("i128", (16, 16, 8)),
        ("ptr addrspace(3)", (4, 4, 4)),
        ("<3 x float>", (12, 16, 16)),
        ("{ i8, i64, i8 }", (24, 24, 8)),
        ("<{ i8, i64 }>", (9, 9, 1)),
        ("[18446744073709551615 x i32]", (u64::MAX, u64::MAX, 4)),
    ] {
        let ty = variable(&format!("@x = external global {spelling}")).ty;
        assert_eq!(
            (
                layout.store_size(&ty),
                layout.alloc_size(&ty),
                layout.align(&ty)
            ),
            wanted,
            "{ty}"
        );
    }
    let fields = [Type::Int(8), Type::Int(64)];
    assert_eq!(
        [false, true].map(|packed| layout.field_offset(packed, &fields, 1)),
        [8, 1]
    );
    assert!(DataLayout::parse("e-i32:24").is_err());
}

#[test]
fn mutated_text_never_panics() {
    let pieces: Vec<&str> = TOUR.split_inclusive([' ', ',', '(', '\n']).collect();
    let mut below = random(1);
    let mut accepted = 0;
    for _ in 0..5000 {
        let mut mutant = pieces.clone();
        for _ in 0..=below(2) {
            let donor = pieces[below(pieces.len())];
            mutant[below(pieces.len())] = [donor, &donor[below(donor.len())..], "", "é"][below(4)];
        }
        let text = mutant.concat();
        match read(&text) {
            Ok(module) => accepted += usize::from(!module.to_string().is_empty()),
            Err(fault) => assert!(fault.locate("mutant.ll", &text).line().is_some()),
        }
    }
    assert!(
        accepted > 100,
        "only {accepted} mutants passed the verifier"
    );
}

#[test]
fn calls_keep_their_assembly_and_their_marks() {
    let body = [
        r#"%a = tail call i32 asm sideeffect "mov $0,\0A\22", "=r,~{memory}"()"#,
        "%b = va_arg ptr %list, i32",
        "%c = musttail call i32 @f(ptr %list)",
    ];
    let source = format!(
        "define i32 @f(ptr %list) {{\n{}\nret i32 %c\n}}",
        body.join("\n")
    );
    let printed = read(&source).unwrap().to_string();
    for line in body {
        assert!(printed.contains(line), "{line} is not in\n{printed}");
    }
}

#[test]
fn threads_change_neither_the_module_nor_its_first_fault() {
    let outcome = |text: &str, threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
        let read = pool.unwrap().install(|| read(text));
        read.map(|module| module.to_string())
            .map_err(|fault| fault.locate("f.ll", text).to_string())
    };
    let oddities = [
        ("", true),
        (
            "define i8 @late(i8 %x) {\n%y = call i8 @llvm.ctpop.i8(i8 %x)\nret i8 %y\n}",
            true,
        ),
        (
            "define void @jump() {\nindirectbr ptr blockaddress(@jump, %a), [label %a]\na:\nret void\n}",
            true,
        ),
        (
            "define void @takes(ptr elementtype(%hidden) %p) {\nret void\n}",
            true,
        ),
        ("target datalayout = \"P1\"", false),
        ("define void @f3() {\nret void\n}", false),
        ("define void @notes() {\nret void, !note !7\n}", false),
        ("define i8 @unknown() {\nret i8 %x\n}", false),
        ("define i8 @mistyped() {\nret i16 0\n}", false),
        ("define void @open() {\nret void\n", false),
    ];
    for (oddity, is_good) in oddities {
        let function = |n| {
            format!(
                "define i32 @f{n}(%pair %p) #0 {{\n%x = extractvalue %pair %p, 0\n%y = call i32 @llvm.smin.i32(i32 %x, i32 {n}), !note !0\nret i32 %y\n}}\n"
            )
        };
        let mut parts: Vec<String> = (0..300).map(function).collect();
        parts.insert(200, format!("{oddity}\n"));
        parts.insert(0, "%pair = type { i32, i8 }\n".into());
        let text =
            parts.concat() + "%hidden = type opaque\nattributes #0 = { nounwind }\n!0 = !{}\n";
        let alone = outcome(&text, 1);
        assert_eq!(alone.is_ok(), is_good, "{oddity}: {alone:?}");
        assert_eq!(outcome(&text, 3), alone, "{oddity}");
    }
}
