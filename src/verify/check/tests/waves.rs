//! Faults that only a whole wave, a call or an atomic shows are caught.

use super::with_subject;
use crate::Level;
use crate::machine::{Inst, Kind};
use crate::pipeline::Search;
use crate::verify::check::Subject;

const WAVES: [&str; 3] = ["gfx1100", "gfx1030+wavefrontsize64", "gfx942"];
const SAMPLES: usize = 40;

fn compiled<T>(source: &str, target: &str, then: impl FnOnce(Subject) -> T) -> T {
    let outcome = with_subject(source, target, Search::at(Level::O2), then);
    outcome.unwrap_or_else(|fault| panic!("{}", fault.locate("test.ll", source)))
}

/// The report on the function once `plant` has spoilt it. Before that, every sample must agree.
fn report(source: &str, target: &str, plant: impl FnOnce(&mut Subject)) -> String {
    compiled(source, target, |mut subject| {
        let verdict = |subject: &Subject| {
            let verdict = subject.test(SAMPLES).expect("both sides run");
            verdict.map_err(|found| subject.report(&found).locate("test.ll", source).to_string())
        };
        assert_eq!(verdict(&subject), Ok(SAMPLES), "{target}");
        plant(&mut subject);
        verdict(&subject).expect_err(target)
    })
}

/// Gives the function the code that it would have with `to` in place of `from`.
fn confuse(source: &str, target: &str, from: &str, to: &str) -> String {
    assert!(source.contains(from));
    let code = compiled(&source.replacen(from, to, 1), target, |other| other.code);
    report(source, target, |subject| subject.code = code)
}

fn remove(subject: &mut Subject, is_unwanted: impl Fn(&Inst) -> bool) {
    let mut blocks = subject.code.blocks.iter_mut().rev();
    let found = blocks.find_map(|own| Some((own.insts.iter().rposition(&is_unwanted)?, own)));
    let (index, block) = found.expect("there is such an instruction");
    block.insts.remove(index);
}

const STEPS: &str = "define i32 @f(i32 %x) {
entry:
    br label %loop
loop:
    %step = phi i32 [ 0, %entry ], [ %next, %loop ]
    %rest = phi i32 [ %x, %entry ], [ %less, %loop ]
    %next = add i32 %step, 1
    %less = lshr i32 %rest, 5
    %again = icmp ne i32 %less, 0
    br i1 %again, label %loop, label %end
end:
    ret i32 %next
}";

#[test]
fn lanes_that_never_come_back() {
    for target in WAVES {
        let report = report(STEPS, target, |subject| {
            let file = subject.file.clone().unwrap();
            remove(subject, |inst| file.changes_lanes(inst));
        });
        assert!(report.contains("returns with other lanes"), "{report}");
    }
}

/// One lane alone would give the right result.
#[test]
fn a_loop_that_ends_with_its_first_lane() {
    let to = "%first = call i32 @llvm.amdgcn.readfirstlane.i32(i32 %less)
        %again = icmp ne i32 %first, 0";
    for target in WAVES {
        let report = confuse(STEPS, target, "%again = icmp ne i32 %less, 0", to);
        assert!(report.contains("this is lane "), "{report}");
    }
}

const NEIGHBOURS: &str = "@words = internal addrspace(3) global [64 x i32] poison
define amdgpu_kernel void @f(ptr addrspace(1) %out, i32 %scale) {
    %item = call i32 @llvm.amdgcn.workitem.id.x()
    %group = call i32 @llvm.amdgcn.workgroup.id.x()
    %scaled = mul i32 %item, %scale
    %value = add i32 %scaled, %group
    %own = getelementptr i32, ptr addrspace(3) @words, i32 %item
    store i32 %value, ptr addrspace(3) %own
    call void @llvm.amdgcn.s.barrier()
    %index = lshr i32 %item, 1
    %other = getelementptr i32, ptr addrspace(3) @words, i32 %index
    %read = load i32, ptr addrspace(3) %other
    %at = getelementptr i32, ptr addrspace(1) %out, i32 %item
    store i32 %read, ptr addrspace(1) %at
    ret void
}";

#[test]
fn a_kernel_that_reads_the_wrong_neighbour_or_group() {
    for target in ["gfx1010", "gfx942", "gfx1200"] {
        let report = confuse(NEIGHBOURS, target, "lshr i32 %item, 1", "lshr i32 %item, 2");
        assert!(report.contains("this is work-item "), "{report}");
        confuse(NEIGHBOURS, target, "%scaled, %group", "%scaled, 0");
    }
}

#[test]
fn a_ballot_of_lanes_that_are_not_there() {
    let source = "define i64 @f(i32 %x) {
        %odd = trunc i32 %x to i1
        %even = xor i1 %odd, true
        %r = call i64 @llvm.amdgcn.ballot.i64(i1 %even)
        ret i64 %r
    }";
    let from = "%r = call i64 @llvm.amdgcn.ballot.i64(i1 %even)";
    let to = "%others = call i64 @llvm.amdgcn.ballot.i64(i1 %odd)  %r = xor i64 %others, -1";
    for target in WAVES {
        confuse(source, target, from, to);
    }
}

/// Only the lanes together show what reaches memory.
#[test]
fn an_atomic_that_only_one_lane_adds() {
    let source = "define void @f(ptr addrspace(1) inreg %p, i32 inreg %x) {
        %old = atomicrmw add ptr addrspace(1) %p, i32 %x monotonic
        ret void
    }";
    let from = "%old = atomicrmw add ptr addrspace(1) %p, i32 %x monotonic";
    let to = "%old = load i32, ptr addrspace(1) %p
        %new = add i32 %old, %x
        store i32 %new, ptr addrspace(1) %p";
    for target in WAVES {
        confuse(source, target, from, to);
        confuse(&source.replace("inreg %x", "%x"), target, from, to);
    }
}

#[test]
fn a_call_that_lacks_an_argument_on_the_stack() {
    let source = "define i32 @f(i32 %x, <40 x i32> %many) {
        %changed = insertelement <40 x i32> %many, i32 %x, i32 39
        %r = call i32 @sum(<40 x i32> %changed)
        ret i32 %r
    }
    define i32 @sum(<40 x i32> %many) {
        %r = call i32 @llvm.vector.reduce.xor.v40i32(<40 x i32> %many)
        ret i32 %r
    }";
    for target in ["gfx1100", "hexagonv75", "sm_90"] {
        report(source, target, |subject| {
            remove(subject, |inst| matches!(inst.kind, Kind::Write(_)));
        });
    }
}

#[test]
fn a_wide_store_with_its_words_exchanged() {
    let source = "define void @f(ptr addrspace(1) %p, ptr addrspace(1) %q) {
        %all = load <4 x i32>, ptr addrspace(1) %p
        %r = shufflevector <4 x i32> %all, <4 x i32> poison, <4 x i32> <i32 1, i32 0, i32 2, i32 3>
        store <4 x i32> %r, ptr addrspace(1) %q
        ret void
    }";
    for target in ["gfx942", "sm_90"] {
        confuse(source, target, "i32 2, i32 3>", "i32 3, i32 2>");
    }
}
