use crate::{ErrorKind, Options, allows, run};

/// A function `@f` of these parameters, named `%a`, `%b` and `%c`, that returns `%r`.
fn function(result: &str, params: &str, body: &str) -> String {
    let named = params
        .split(';')
        .zip(["%a", "%b", "%c"])
        .map(|(ty, name)| format!("{ty} {name}"));
    let params = named.collect::<Vec<_>>().join(", ");
    format!("define {result} @f({params}) {{\n{body}\nret {result} %r\n}}\n")
}

/// Each case is `ARGUMENT; ARGUMENT -> RESULT`, where the result may be part of an error's message.
#[track_caller]
fn assert_runs(source: &str, cases: &[&str]) {
    for case in cases {
        let (arguments, expected) = case.split_once(" -> ").unwrap();
        let arguments: Vec<&str> = arguments.split("; ").collect();
        match run("test.ll", source, "f", &arguments, &Options::default()) {
            Ok(result) => {
                assert_eq!(result, expected, "{case} in\n{source}");
                assert!(
                    is_allowed(source, &arguments, expected),
                    "{case} in\n{source}"
                );
            }
            Err(error) => assert!(
                expected.len() > 8 && error.message().contains(expected),
                "{case}: {error}"
            ),
        }
    }
}

fn is_allowed(source: &str, arguments: &[&str], result: &str) -> bool {
    allows(
        "test.ll",
        source,
        "f",
        arguments,
        result,
        &Options::default(),
    )
    .unwrap()
}

#[track_caller]
fn assert_allows(source: &str, arguments: &[&str], allowed: &[&str], forbidden: &[&str]) {
    for result in allowed.iter().chain(forbidden) {
        assert_eq!(
            is_allowed(source, arguments, result),
            allowed.contains(result),
            "{result} of\n{source}"
        );
    }
}

#[test]
fn flags_make_poison_only_when_broken() {
    for (instruction, cases) in [
        ("add nsw i8 %a, %b", ["127; 1 -> poison", "-1; 1 -> 0"]),
        ("add nuw i8 %a, %b", ["127; 1 -> -128", "-1; 1 -> poison"]),
        ("sub nuw i8 %a, %b", ["1; 2 -> poison", "2; 1 -> 1"]),
        ("mul nsw i8 %a, %b", ["16; 8 -> poison", "16; -8 -> -128"]),
        ("shl nsw i8 %a, %b", ["64; 1 -> poison", "-64; 1 -> -128"]),
        ("lshr i8 %a, %b", ["1; 8 -> poison", "-1; 7 -> 1"]),
        ("ashr exact i8 %a, %b", ["-3; 1 -> poison", "-4; 1 -> -2"]),
        ("sdiv exact i8 %a, %b", ["-7; 2 -> poison", "-8; 2 -> -4"]),
        (
            "srem i8 %a, %b",
            ["-128; -1 -> undefined behaviour", "poison; 2 -> poison"],
        ),
        (
            "udiv i8 %a, %b",
            [
                "1; 0 -> undefined behaviour",
                "1; poison -> undefined behaviour",
            ],
        ),
        ("or disjoint i8 %a, %b", ["3; 1 -> poison", "2; 1 -> 3"]),
        (
            "call i8 @llvm.abs.i8(i8 %a, i1 true)",
            ["-128; 0 -> poison", "-5; 0 -> 5"],
        ),
        (
            "call i8 @llvm.cttz.i8(i8 %a, i1 false)",
            ["0; 0 -> 8", "12; 0 -> 2"],
        ),
        (
            "call range(i8 -1, 1) i8 @llvm.scmp.i8.i8(i8 %a, i8 %b)",
            ["-3; 2 -> -1", "3; 2 -> poison"],
        ),
        (
            "select i1 true, i8 %a, i8 %b",
            ["1; poison -> 1", "poison; 1 -> poison"],
        ),
    ] {
        assert_runs(
            &function("i8", "i8;i8", &format!("%r = {instruction}")),
            &cases,
        );
    }
    let narrow = function("i5", "i33", "%r = trunc nuw i33 %a to i5");
    assert_runs(&narrow, &["31 -> -1", "32 -> poison"]);
    let convert = function("i8", "float", "%r = fptoui float %a to i8");
    assert_runs(&convert, &["-0.5 -> 0", "256.0 -> poison", "nan -> poison"]);
    let compare = function(
        "i1",
        "half nofpclass(inf);half",
        "%r = fcmp nnan uge half %a, %b",
    );
    assert_runs(
        &compare,
        &[
            "-0.0; 0.0 -> true",
            "1.0; nan -> poison",
            "inf; 1.0 -> poison",
        ],
    );
}

#[test]
fn vectors_and_aggregates_keep_poison_by_lane() {
    let shuffle =
        "%r = shufflevector <2 x i8> %a, <2 x i8> %b, <3 x i32> <i32 3, i32 poison, i32 0>";
    assert_runs(
        &function("<3 x i8>", "<2 x i8>;<2 x i8>", shuffle),
        &["<1,2>; <3, 4> -> <4, poison, 1>"],
    );
    let cast = function(
        "<2 x i6>",
        "<3 x i4>",
        "%r = bitcast <3 x i4> %a to <2 x i6>",
    );
    assert_runs(
        &cast,
        &["<1, 6, 2> -> <-31, 9>", "<1, 6, poison> -> <-31, poison>"],
    );
    let insert = function(
        "<2 x i8>",
        "<2 x i8>;i1",
        "%r = insertelement <2 x i8> %a, i8 9, i1 %b",
    );
    assert_runs(&insert, &["poison; true -> <poison, 9>"]);
    let extract = function(
        "i8",
        "<2 x i8>;i32",
        "%r = extractelement <2 x i8> %a, i32 %b",
    );
    assert_runs(&extract, &["<poison, 2>; 1 -> 2", "<1, 2>; 2 -> poison"]);
    let nested = "{i8, [2 x <2 x half>]}";
    let replace = function(
        nested,
        nested,
        &format!("%r = insertvalue {nested} %a, <2 x half> splat (half 2.0), 1, 1"),
    );
    assert_runs(
        &replace,
        &["{1, [<0.1, -inf>, <0, 0>]} -> {1, [<0.1, -inf>, <2.0, 2.0>]}"],
    );
    let checked = function(
        "{i8, i1}",
        "i8;i8",
        "%r = call {i8, i1} @llvm.umul.with.overflow.i8(i8 %a, i8 %b)",
    );
    assert_runs(&checked, &["16; 17 -> {16, true}", "15; 17 -> {-1, false}"]);
    let reduce = function(
        "i8",
        "<3 x i8>",
        "%r = call i8 @llvm.vector.reduce.smin.v3i8(<3 x i8> %a)",
    );
    assert_runs(&reduce, &["<1, -2, 3> -> -2"]);
}

#[test]
fn loops_switches_and_calls_run() {
    let source = "
        define i32 @f(i32 %n) {
        entry:
          switch i32 %n, label %loop [ i32 0, label %never  i32 -2, label %endless ]
        loop:
          %a = phi i32 [ 0, %entry ], [ %b, %loop ]
          %b = phi i32 [ 1, %entry ], [ %sum, %loop ]
          %i = phi i32 [ 0, %entry ], [ %next, %loop ]
          %sum = call i32 @add(i32 %a, i32 %b)
          %next = add i32 %i, 1
          %again = icmp ult i32 %i, %n
          br i1 %again, label %loop, label %done
        done:
          ret i32 %a
        never:
          unreachable
        endless:
          %r = call i32 @f(i32 %n)
          ret i32 %r
        }
        define i32 @add(i32 %a, i32 %b) { %r = add i32 %a, %b  ret i32 %r }";
    let cases = [
        "10 -> 55",
        "0 -> `unreachable`",
        "poison -> a branch on poison",
        "-2 -> calls nest",
    ];
    assert_runs(source, &cases);

    // Each scalar is a step, so a long vector reaches the limit soon.
    let endless = "define void @f(i1 %a) {
        entry:
          br label %loop
        loop:
          %v = phi <60000 x i8> [ poison, %entry ], [ %v, %loop ]
          br label %loop
        }";
    assert_runs(endless, &["true -> takes over"]);
}

#[test]
fn memory_follows_the_layout() {
    let globals = "
        @rows = constant [2 x {i8, i32}] [{i8, i32} {i8 1, i32 258}, {i8, i32} zeroinitializer]
        @first = global ptr getelementptr (i8, ptr @rows, i64 4)
        @text = global [4 x i8] c\"abc\\00\"\n";
    let with_globals = |result, params, body| globals.to_owned() + &function(result, params, body);
    let field = "%p = getelementptr [2 x {i8, i32}], ptr @rows, i32 0, i32 %a, i32 1  %r = load <2 x i8>, ptr %p";
    let cases = [
        "0 -> <2, 1>",
        "1 -> <0, 0>",
        "2 -> outside every object",
        "-1 -> outside every object",
    ];
    assert_runs(&with_globals("<2 x i8>", "i32", field), &cases);
    let chase = "%p = load ptr, ptr %a  %r = load i32, ptr %p";
    assert_runs(
        &with_globals("i32", "ptr", chase),
        &["@first -> 258", "null -> outside every object"],
    );
    let copy = "%s = alloca i32  store i32 -1, ptr %s  store i8 7, ptr %a
        call void @llvm.memcpy.p0.p0.i32(ptr %s, ptr %a, i32 2, i1 false)  %r = load [4 x i8], ptr %s";
    assert_runs(
        &with_globals("[4 x i8]", "ptr", copy),
        &["@text -> [7, 98, -1, -1]", "@rows -> write to a constant"],
    );
    assert_runs(
        &with_globals("[4 x i8]", "ptr byval(i16)", copy),
        &["@rows -> [7, 0, -1, -1]"],
    );
}

#[test]
fn every_result_that_llvm_allows_is_allowed() {
    let binary =
        |instruction: &str| function("float", "float;float", &format!("%r = {instruction}"));
    let sum = binary("fadd float %a, %b");
    assert_allows(
        &sum,
        &["inf", "-inf"],
        &["nan", "0xffffffff"],
        &["snan", "inf", "poison"],
    );
    assert_allows(&sum, &["snan", "1.0"], &["nan", "snan"], &["0x7f800001"]);
    assert_allows(&sum, &["-0.0", "-0.0"], &["-0.0"], &["0.0"]);
    assert_allows(
        &binary("fadd nsz float %a, %b"),
        &["-0.0", "-0.0"],
        &["-0.0", "0.0"],
        &["nan"],
    );
    assert_allows(
        &binary("fadd nnan float %a, %b"),
        &["nan", "1.0"],
        &["5.0"],
        &[],
    );
    assert_allows(
        &binary("fneg float %a"),
        &["nan", "0.0"],
        &["-nan"],
        &["nan"],
    );
    assert_allows(
        &binary("freeze float %a"),
        &["poison", "0.0"],
        &["5.0"],
        &["poison"],
    );
    let least = binary("call float @llvm.minnum.f32(float %a, float %b)");
    assert_allows(&least, &["snan", "1.0"], &["nan", "1.0"], &["2.0"]);
    assert_allows(&least, &["nan", "1.0"], &["1.0"], &["nan"]);

    // The product is 1 - 2^-26, which rounds to 1.
    let (factors, fused) = (["0x3f800400", "0x3f7ff800"], "0xb2800000");
    let product_less_one = |flag: &str| {
        let body = format!("%p = fmul {flag} float %a, %b  %r = fsub {flag} float %p, 1.0");
        function("float", "float;float", &body)
    };
    assert_allows(&product_less_one(""), &factors, &["0.0"], &[fused]);
    assert_allows(
        &product_less_one("contract"),
        &factors,
        &["0.0", fused],
        &["1.0"],
    );
    let either = binary("call float @llvm.fmuladd.f32(float %a, float %b, float -1.0)");
    assert_allows(&either, &factors, &["0.0", fused], &["1.0"]);

    let flushing =
        binary("fmul float %a, %b").replace(") {", ") \"denormal-fp-math\"=\"preserve-sign\" {");
    assert_allows(
        &flushing,
        &["0x80000001", "2.0"],
        &["-0.0"],
        &["0x80000002", "0.0"],
    );
    assert_allows(
        &flushing,
        &["0x00800000", "0.5"],
        &["0.0", "0x00400000"],
        &["-0.0"],
    );

    let regrouped = binary("fadd reassoc float %a, %b");
    let verdict = allows(
        "test.ll",
        &regrouped,
        "f",
        &["1.0", "1.0"],
        "3.0",
        &Options::default(),
    );
    assert_eq!(verdict.unwrap_err().kind(), ErrorKind::Unsupported);
}

#[test]
fn values_read_back_as_they_are_written() {
    let identity = |ty: &str| function(ty, ty, &format!("%r = select i1 true, {ty} %a, {ty} %a"));
    let halves = [
        "0.1 -> 0.1",
        "65504 -> 65504.0",
        "1e9 -> inf",
        "0x1 -> 6e-8",
        "-snan -> -snan",
        "0x7e01 -> 0x7e01",
    ];
    assert_runs(&identity("half"), &halves);
    assert_runs(
        &identity("double"),
        &[
            "1e300 -> 1e300",
            "0.30000000000000004 -> 0.30000000000000004",
        ],
    );
    assert_runs(&identity("i64"), &["18446744073709551615 -> -1"]);
    assert_runs(
        &identity("i8"),
        &[
            "256 -> is no value",
            "1.0 -> is no value",
            "1; 2 -> takes (i8)",
        ],
    );
    assert_runs(
        &identity("<2 x i8>"),
        &["<1> -> is no value", "<1, 2> 3 -> is no value"],
    );
    assert_runs(&identity("bfloat"), &["3.0 -> 3.0", "0x3f81 -> 1.01"]);
    assert_runs(
        &identity("i65"),
        &[
            "0x1ffffffffffffffff -> -1",
            "36893488147419103232 -> is no value",
        ],
    );
    assert_runs(&identity("i129"), &["1 -> unsupported"]);
    assert_runs(
        &identity("[4000000000 x {}]"),
        &["poison -> a value has over"],
    );
}

#[test]
fn wide_integers_carry_across_their_halves() {
    let binary = |word: &str| function("i128", "i128;i128", &format!("%r = {word} i128 %a, %b"));
    assert_runs(
        &binary("add"),
        &["0xffffffffffffffff; 1 -> 18446744073709551616"],
    );
    assert_runs(
        &binary("mul"),
        &["0x10000000000000000; -3 -> -55340232221128654848"],
    );
    assert_runs(
        &binary("ashr"),
        &["-18446744073709551616; 64 -> -1", "1; 128 -> poison"],
    );
    assert_runs(&binary("srem"), &["-7; 2 -> -1", "7; -2 -> 1"]);
    assert_runs(
        &binary("sdiv"),
        &[
            "-55340232221128654848; 0x10000000000000000 -> -3",
            "1; 0 -> undefined behaviour",
            "0x80000000000000000000000000000000; -1 -> undefined behaviour",
        ],
    );
    let through_memory = "%p = alloca i128
        %wide = sext i8 %a to i128
        store i128 %wide, ptr %p
        %back = load i72, ptr %p
        %r = icmp sgt i72 %back, -2";
    assert_runs(
        &function("i1", "i8", through_memory),
        &["-1 -> true", "-2 -> false"],
    );
}

#[test]
fn an_object_ends_when_the_stack_is_restored() {
    let body = "%mark = call ptr @llvm.stacksave.p0()
        %p = alloca i32, i32 %a
        call void @llvm.stackrestore.p0(ptr %mark)
        %r = load i32, ptr %p";
    assert_runs(
        &function("i32", "i32", body),
        &["2 -> outside every object"],
    );
}
