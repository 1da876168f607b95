//! Plants a fault in each stage's output, and shows that the check finds it.

use std::time::Duration;

use super::with_subject;
use crate::Level;
use crate::isa::Instruction;
use crate::machine::{Inst, Kind, Value};
use crate::pipeline::Search;
use crate::verify::check::prove::Proof;
use crate::verify::check::{Checked, Subject};
use crate::verify::smt::Solver;

const TARGETS: [&str; 3] = ["gfx1200", "hexagonv75", "sm_90"];
const TIMEOUT: Duration = Duration::from_secs(300);

fn compiled<T>(source: &str, target: &str, then: impl FnOnce(Subject) -> T) -> T {
    let outcome = with_subject(source, target, Search::at(Level::O2), then);
    outcome.unwrap_or_else(|fault| panic!("{}", fault.locate("test.ll", source)))
}

/// The report on the function once `plant` has spoilt it. Before that, it must be proved.
fn report(source: &str, target: &str, plant: impl FnOnce(&mut Subject)) -> String {
    compiled(source, target, |mut subject| {
        let check = |subject: &Subject| {
            let locate = |fault: crate::error::Fault| fault.locate("test.ll", source);
            subject
                .check(&mut Solver::default(), TIMEOUT, &locate)
                .expect("both sides run")
        };
        let before = check(&subject);
        assert!(matches!(before, Checked::Proved), "{target}: {before:?}");
        plant(&mut subject);
        match check(&subject) {
            Checked::Wrong(error) => error.to_string(),
            other => panic!("{target}: the fault was missed: {other:?}"),
        }
    })
}

fn selected<'a>(
    subject: &'a mut Subject,
    is_wanted: impl Fn(&Instruction) -> bool,
) -> &'a mut Inst {
    let mut insts = subject
        .code
        .blocks
        .iter_mut()
        .flat_map(|block| &mut block.insts);
    insts
        .find(|inst| inst.instruction().is_some_and(&is_wanted))
        .expect("the instruction was selected")
}

fn binary(ty: &str, intrinsic: &str) -> String {
    format!(
        "define {ty} @f({ty} %a, {ty} %b) {{ %r = call {ty} @llvm.{intrinsic}({ty} %a, {ty} %b) ret {ty} %r }}"
    )
}

/// Gives the first function the code of the second, as if selection had mistaken one for the other.
fn confuse(meant: &str, selected: &str, target: &str) -> String {
    let code = compiled(selected, target, |other| other.code);
    report(meant, target, |subject| subject.code = code)
}

#[test]
fn selection_of_another_family_of_minimum() {
    for target in TARGETS {
        let report = confuse(
            &binary("float", "minimum.f32"),
            &binary("float", "minimumnum.f32"),
            target,
        );
        assert!(report.contains("NaN (0x"), "{report}");
    }
}

/// No sample would meet this, so only the solver can.
#[test]
fn selection_that_is_wrong_on_one_input() {
    let source = |fallback: &str| {
        format!(
            "define i32 @f(i32 %a, i32 %b) {{
               %mixed = xor i32 %a, 305419896
               %sum = add i32 %mixed, 1111111
               %rare = icmp eq i32 %sum, 987654321
               %r = select i1 %rare, i32 {fallback}, i32 %b
               ret i32 %r
             }}"
        )
    };
    let input = (987_654_321 - 1_111_111) ^ 305_419_896;
    for target in TARGETS {
        let report = confuse(&source("%b"), &source("7"), target);
        assert!(
            report.contains(&format!("%a = {input} ({input:#010x})")),
            "{report}"
        );
        assert!(report.contains("may give 7 (0x00000007)"), "{report}");
    }
}

#[test]
fn selection_that_drops_an_extension() {
    let source = |extension: &str| format!("define {extension} i8 @f(i8 %a) {{ ret i8 %a }}");
    for target in TARGETS {
        confuse(&source("signext"), &source(""), target);
    }
}

#[test]
fn selection_of_a_constant_that_its_form_cannot_hold() {
    let source = |constant: i32| {
        format!("define i32 @f(i32 %a) {{ %r = add i32 %a, {constant} ret i32 %r }}")
    };
    let mut code = compiled(&source(3), "gfx1200", |small| small.code);
    for operand in code.blocks[0]
        .insts
        .iter_mut()
        .flat_map(|inst| &mut inst.operands)
    {
        if let Value::Constant { bits, .. } = &mut operand.value {
            *bits = 3000;
        }
    }
    report(&source(3000), "gfx1200", |subject| subject.code = code);
}

#[test]
fn allocation_of_one_register_to_two_values() {
    let source = "define i32 @f(i32 %a, i32 %b) {
        %least = call i32 @llvm.smin.i32(i32 %a, i32 %b)
        %r = mul i32 %least, %a
        ret i32 %r
    }";
    for target in ["gfx1200", "hexagonv75"] {
        let report = report(source, target, |subject| {
            let first_argument = subject.code.blocks[0].insts[0].defs[0].name;
            let least = selected(subject, |own| own.name.contains("min")).defs[0].name;
            let registers = subject.code.blocks[0]
                .insts
                .iter_mut()
                .skip_while(|inst| inst.instruction().is_none());
            for (index, inst) in registers.enumerate() {
                let renamed: Vec<_> = if index == 0 {
                    inst.defs.iter_mut().collect()
                } else {
                    inst.uses_mut().collect()
                };
                renamed
                    .into_iter()
                    .filter(|reg| reg.name == least)
                    .for_each(|reg| reg.name = first_argument);
            }
        });
        assert!(report.contains("the machine code may give"), "{report}");
    }
}

#[test]
fn allocation_of_a_temp_over_an_operand() {
    let source = "define float @f(float %a, float %b) { %r = fdiv float %a, %b ret float %r }";
    report(source, "gfx1100", |subject| {
        let division = selected(subject, |own| !own.temps.is_empty());
        let operand = division.uses().last().expect("it has operands");
        division.defs[1].name = operand.name;
    });
}

#[test]
fn allocation_of_a_clobbered_register_across_a_call() {
    let source =
        "define i32 @f(i32 %a, i32 %b) { %q = udiv i32 %a, %b  %r = xor i32 %q, %b  ret i32 %r }";
    report(source, "hexagonv75", |subject| {
        let registers = subject.code.blocks[0]
            .insts
            .iter_mut()
            .flat_map(Inst::registers_mut);
        for reg in registers.filter(|reg| reg.unit() >= 16) {
            reg.name = crate::machine::Name::Physical(12);
        }
    });
}

/// The pointers are seldom exactly one byte apart.
#[test]
fn scheduling_of_a_load_above_a_store_that_it_may_overlap() {
    let source = |first: &str, second: &str| {
        format!(
            "define i8 @f(ptr %p, ptr %q, i8 %x) {{ %next = getelementptr i8, ptr %q, i32 1\n{first}\n{second}\nret i8 %r }}"
        )
    };
    let (store, load) = ("store i8 %x, ptr %p", "%r = load i8, ptr %next");
    for target in TARGETS {
        let report = confuse(&source(store, load), &source(load, store), target);
        assert!(report.contains("the machine code may give"), "{report}");
    }
}

#[test]
fn a_store_too_many() {
    let source =
        |ty: &str| format!("define void @f(ptr %p) {{ store {ty} 0, ptr %p, align 4 ret void }}");
    for target in TARGETS {
        let report = confuse(&source("i16"), &source("i32"), target);
        assert!(report.contains("leaves 0 (0x00) at"), "{report}");
    }
}

#[test]
fn a_wrong_branch_in_a_loop() {
    let source = "define i32 @f(i8 %n) {
    entry:
        br label %loop
    loop:
        %i = phi i8 [ 0, %entry ], [ %next, %loop ]
        %sum = phi i32 [ 1, %entry ], [ %more, %loop ]
        %more = mul i32 %sum, 3
        %next = add i8 %i, 1
        %again = icmp ult i8 %i, %n
        br i1 %again, label %loop, label %end
    end:
        ret i32 %more
    }";
    for target in ["hexagonv75", "sm_90"] {
        compiled(source, target, |mut subject| {
            let proof = subject.prove(&mut Solver::default(), TIMEOUT);
            assert!(matches!(proof, Proof::Missing("it has a loop")));
            assert!(matches!(subject.test(20), Ok(Ok(20))));
            for inst in subject
                .code
                .blocks
                .iter_mut()
                .flat_map(|block| &mut block.insts)
            {
                if let Kind::Branch(yes, no) = inst.kind {
                    inst.kind = Kind::Branch(no, yes);
                }
            }
            assert!(matches!(subject.test(20), Ok(Err(_))));
        });
    }
}

/// The report once the final assembly has `to` in place of the first `from`.
fn respelt(source: &str, target: &str, from: &str, to: &str) -> String {
    report(source, target, |subject| {
        assert!(subject.assembly.contains(from), "{}", subject.assembly);
        subject.assembly = subject.assembly.replacen(from, to, 1);
    })
}

const SELECTS: &str = "define i64 @f(i64 %a, i64 %b, i32 %c) {
    %t = icmp eq i32 %c, 5
    %r = select i1 %t, i64 %a, i64 %b
    ret i64 %r
}";

#[test]
fn packing_that_reads_a_stale_predicate() {
    let report = respelt(SELECTS, "hexagonv75", ".new", "");
    assert!(report.contains("holds another value"), "{report}");
}

#[test]
fn packing_of_a_word_with_its_user() {
    let source = "define float @f(float %a, float %b) { %s = fadd float %a, %b  %r = fmul float %s, %b  ret float %r }";
    let report = respelt(source, "hexagonv75", "\t}\n\t{\n", "");
    assert!(report.contains("r0 holds another value"), "{report}");
}

#[test]
fn a_mask_that_only_its_readers_take_for_vcc() {
    let report = respelt(SELECTS, "gfx1100", "vcc_lo", "s0");
    assert!(report.contains("v0 holds another value"), "{report}");
}

#[test]
fn dual_issue_of_a_line_with_its_user() {
    let source = "define float @f(float %a, float %b) { %s = fadd float %a, %b  %r = fmul float %s, %b  ret float %r }";
    let report = report(source, "gfx1100", |subject| {
        subject.assembly = (subject.assembly.replace("v_add", "v_dual_add"))
            .replace("\n\tv_mul", " :: v_dual_mul");
    });
    assert!(report.contains("v0 holds another value"), "{report}");
}
