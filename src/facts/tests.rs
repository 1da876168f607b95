//! How sharp the facts are, by example. `verify::facts` shows that they are sound.

use super::*;
use crate::error::{Result, Span};
use crate::rules::{Compiler, Definition, Names, read};

struct NoNames;

impl Names for NoNames {
    fn definition(&self, _: &str, _: Span) -> Option<&Definition> {
        None
    }

    fn instruction(&self, _: &str) -> Option<Result<(Head, Vec<Ty>)>> {
        None
    }
}

const IEEE: Mode = Mode {
    quiets: false,
    flush_f32: false,
    flush_f16_f64: false,
};
const QUIETS: Mode = Mode {
    quiets: true,
    ..IEEE
};
const FLUSHES: Mode = Mode {
    flush_f32: true,
    ..IEEE
};

/// The facts of an expression over unknown variables, where a bare operator has type `ty`.
fn facts(mode: Mode, ty: &str, text: &str) -> Facts {
    let mut compiler = Compiler::new(&NoNames, Ty::parse(ty));
    let (expr, _) = compiler.pattern(&read(text, 0).unwrap()[0]).unwrap();
    evaluate(mode, &expr, &|index| {
        Facts::unknown(compiler.variables[index].ty.bits())
    })
}

#[track_caller]
fn assert_range(ty: &str, text: &str, low: i64, high: i64) {
    let facts = facts(IEEE, ty, text);
    let range = facts
        .known
        .ints
        .signed
        .map(|end| sign_extend(end, facts.width));
    assert_eq!(range, Range::new(low, high), "{text} is {facts}");
}

#[track_caller]
fn assert_floats(mode: Mode, ty: &str, text: &str, nans: u16, low: f64, high: f64) {
    let (facts, format) = (
        facts(mode, ty, text),
        Ty::parse(ty).unwrap().format().unwrap(),
    );
    let floats = facts.load().as_floats(format);
    let found = (
        floats.classes.bits as u16 & class::NAN,
        floats.ranks.map(|end| rank(end).bits),
    );
    let expected = (nans, Range::new(low, high).map(|end| format.encode(end)));
    assert_eq!(found, expected, "{text} is {facts}");
}

#[track_caller]
fn assert_decides(mode: Mode, ty: &str, text: &str, expected: Option<bool>) {
    assert_eq!(
        facts(mode, ty, text).as_constant(),
        expected.map(u64::from),
        "{text}"
    );
}

const BYTE: &str = "(zext.i32.i8 ?a)";
const SIGNED_BYTE: &str = "(sext.i32.i8 ?b)";
const UNIT: &str = "(minimumnum (maximumnum ?x 0.0) 1.0)";
const INFINITY: f64 = f64::INFINITY;

#[test]
fn integer_arithmetic_keeps_ranges() {
    for (text, low, high) in [
        (format!("(add {BYTE} {SIGNED_BYTE})"), -128, 382),
        (format!("(add {BYTE} -1)"), -1, 254),
        (format!("(sub 7 {BYTE})"), -248, 7),
        (format!("(mul {BYTE} {SIGNED_BYTE})"), -32640, 32385),
        (format!("(shl {SIGNED_BYTE} 4)"), -2048, 2032),
        (format!("(abs {SIGNED_BYTE})"), 0, 128),
        (format!("(sdiv {SIGNED_BYTE} 4)"), -32, 32),
        (format!("(xor {SIGNED_BYTE} (ashr ?x 28))"), -128, 127),
        (format!("(usub-sat {BYTE} 5)"), 0, 250),
        (
            format!("(sadd-sat {BYTE} 0x7ffffff0)"),
            0x7ffffff0,
            0x7fffffff,
        ),
        (format!("(ctlz {BYTE})"), 24, 32),
        (format!("(ctpop {BYTE})"), 0, 8),
        ("(cttz (umax ?x 1))".into(), 0, 31),
        ("(urem ?x 10)".into(), 0, 9),
        ("(srem ?x 10)".into(), -9, 9),
        ("(umulh ?x 100)".into(), 0, 99),
        ("(smin (smax ?x -5) 100)".into(), -5, 100),
        ("(lshr (umin ?x 1000) (and ?n 31))".into(), 0, 1000),
        ("(trunc.i16.i32 (smin (smax ?x -5) 100))".into(), -5, 100),
        ("(high.i32 (sext.i64.i32 ?x))".into(), -1, 0),
        ("(select ?c 3 -4)".into(), -4, 3),
        ("(load-s8.i32.i64 0 false ?p)".into(), -128, 127),
        ("(load-u16.i32.i64 0 false ?p)".into(), 0, 65535),
    ] {
        assert_range("i32", &text, low, high);
    }
}

#[test]
fn integer_guards_are_decided() {
    for (ty, text, expected) in [
        ("i32", "(eq (and (shl ?x 8) (lshr ?y 24)) 0)", Some(true)),
        ("i32", "(eq (and (mul ?x 12) 3) 0)", Some(true)),
        ("i32", "(eq (and (add (shl ?x 2) 5) 3) 1)", Some(true)),
        ("i32", "(eq (or ?x 4) 0)", Some(false)),
        ("i32", "(eq (and (bswap (and ?x 255)) 255) 0)", Some(true)),
        ("i32", "(ult (and ?n 31) bits)", Some(true)),
        ("i32", "(ult (and ?n 32) bits)", None),
        ("v2i16", "(ult (and ?n 15) bits)", Some(true)),
        ("v2i16", "(ult (lshr ?x 8) 256)", Some(true)),
        // A shift that may go too far gives any value.
        ("i32", "(ult (lshr 1 ?n) 2)", None),
        ("i32", "(ult (udiv 1 ?n) 2)", None),
        ("i32", "(ult (anyext.i32.i8 7) 256)", None),
    ] {
        assert_decides(IEEE, ty, text, expected);
    }
}

#[test]
fn each_family_of_minimum_has_its_own_nans() {
    for (op, nans) in [
        ("minimumnum", 0),
        ("minimum", class::QUIET),
        ("minnum", class::QUIET),
        ("minnum-ieee", class::QUIET),
        ("fmin", class::QUIET),
    ] {
        assert_floats(
            QUIETS,
            "f32",
            &format!("({op} ?x 2.0)"),
            nans,
            -INFINITY,
            2.0,
        );
    }
    assert_floats(IEEE, "f32", "(maximum ?x -0.0)", class::NAN, -0.0, INFINITY);
    assert_floats(
        QUIETS,
        "f32",
        "(maxnum-ieee (fadd ?x ?y) 0.0)",
        0,
        0.0,
        INFINITY,
    );
}

#[test]
fn float_arithmetic_keeps_ranges() {
    for ty in ["f16", "f32", "f64", "v2f16"] {
        for (text, nans, low, high) in [
            (UNIT.into(), 0, 0.0, 1.0),
            (format!("(fneg {UNIT})"), 0, -1.0, -0.0),
            (format!("(fsub {UNIT} 0.5)"), 0, -0.5, 0.5),
            (format!("(fabs (fsub {UNIT} 0.75))"), 0, 0.0, 0.75),
            (format!("(fmul {UNIT} -3.0)"), 0, -3.0, -0.0),
            (format!("(fmul {UNIT} inf)"), class::QUIET, 0.0, INFINITY),
            (format!("(fma {UNIT} 2.0 -1.0)"), 0, -1.0, 1.0),
            (format!("(fdiv 1.0 (fadd {UNIT} 1.0))"), 0, 0.5, 1.0),
            (format!("(sqrt (fmul {UNIT} 4.0))"), 0, 0.0, 2.0),
            (format!("(floor (fmul {UNIT} 2.5))"), 0, 0.0, 2.0),
            (format!("(copysign {UNIT} ?y)"), 0, -1.0, 1.0),
            (format!("(select ?c {UNIT} -2.0)"), 0, -2.0, 1.0),
            ("(copysign 1.0 (fabs ?y))".into(), 0, 1.0, 1.0),
        ] {
            assert_floats(IEEE, ty, &text, nans, low, high);
        }
    }
}

#[test]
fn float_guards_are_decided() {
    for (mode, text, expected) in [
        (QUIETS, "(is-class (fadd ?x ?y) 0x3fe)", Some(true)),
        (IEEE, "(is-class (fadd ?x ?y) 0x3fe)", None),
        (
            IEEE,
            "(is-class (fmul (canonicalize ?x) 2.0) 0x3fe)",
            Some(true),
        ),
        (IEEE, "(is-class (fadd ?x 0.0) 0x3df)", Some(true)),
        (FLUSHES, "(is-class (fadd ?x ?y) 0x36f)", Some(true)),
        (IEEE, "(is-class (fadd ?x nan) 0x003)", Some(true)),
        (IEEE, "(is-class (fpext.f32.f16 ?x) 0x36f)", Some(true)),
        (IEEE, "(is-class (sitofp.f32.i32 ?x) 0x148)", Some(true)),
        (IEEE, "(is-class (select ?c 1.0 -1.0) 0x108)", Some(true)),
        (IEEE, "(at-most (fneg (uitofp.f32.i8 ?x)) -0.0)", Some(true)),
        (IEEE, "(at-most (uitofp.f32.i8 ?x) -0.0)", Some(false)),
        (IEEE, "(ole -0.0 (uitofp.f32.i8 ?x))", Some(true)),
        (IEEE, "(olt (fabs ?x) 0.0)", Some(false)),
        (IEEE, "(ole 0.0 (fabs ?x))", None),
        (IEEE, "(one (select ?c 1.0 -1.0) 0.0)", Some(true)),
        (IEEE, "(uno (minimumnum ?x 1.0) 0.0)", Some(false)),
    ] {
        assert_decides(mode, "f32", text, expected);
    }
}

#[test]
fn facts_cross_between_integers_and_floats() {
    assert_range(
        "f32",
        &format!("(fptoui.i32.f32 (fmul {UNIT} 255.0))"),
        0,
        255,
    );
    assert_range(
        "f32",
        "(fptosi-sat.i32.f16 (minimum.f16 (maximum.f16 ?x 3.0) 9.5))",
        0,
        9,
    );
    assert_range("f32", "(lshr.i32 (fabs ?x) 31)", 0, 0);
    assert_floats(
        IEEE,
        "f32",
        "(or.i32 (lshr.i32 ?x 9) 0x3f800000)",
        0,
        1.0,
        1.9999999,
    );
    assert_floats(
        IEEE,
        "f16",
        "(sitofp.f16.i32 (sext.i32.i8 ?x))",
        0,
        -128.0,
        127.0,
    );
    assert_floats(
        IEEE,
        "v2f16",
        "(concat.i32 (minimumnum.f16 ?x 2.0) 0x4200)",
        0,
        -INFINITY,
        3.0,
    );
    assert_floats(
        QUIETS,
        "f16",
        "(low.i16 (maximum.v2f16 ?x 1.0))",
        class::QUIET,
        1.0,
        INFINITY,
    );
}

#[test]
fn promises_meet_and_contradict() {
    let wrapping = Facts::in_range(8, 250, 5);
    assert_eq!(wrapping.to_string(), "i8 signed -6..=4");
    assert_eq!(
        wrapping.meet(&Facts::in_range(8, 4, 100)).as_constant(),
        Some(4)
    );
    assert!(wrapping.contradicts(&Facts::in_range(8, 5, 250)));
    assert_eq!(wrapping.meet(&Facts::constant(8, 9)), wrapping);

    let single = Ty::parse("f32").unwrap();
    let number = Facts::of_classes(single, class::NUMBER);
    assert!(number.contradicts(&Facts::constant(32, 0x7fc0_0000)));
    assert_eq!(
        Facts::of_classes(single, class::NEGATIVE_ZERO).as_constant(),
        Some(1 << 31)
    );
    assert_eq!(Facts::of_classes(single, class::ALL), Facts::unknown(32));
}
