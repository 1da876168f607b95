//! The figures of a printed function. Its cycles are those of one wave that has its SIMD to itself.

mod size;

use rustc_hash::FxHashMap;

use super::cpu::{Cpu, Generation};
use super::line::{Line, Unit, Units};
use super::registers::UNIT_COUNT;
use super::survey::Survey;
use crate::target::Job;
use crate::target::figures::{Figures, Mark, elf_body, expected_cycles};

pub fn measure(job: Job, text: &str) -> Figures {
    let cpu = Cpu::new(&job.isa.features);
    let lines: Vec<Line> = elf_body(text).filter_map(parse).collect();
    let is_work = |line: &&Line| !matches!(line.unit, Unit::Wait | Unit::Label);
    let report = Survey::of(job.target).report(job.id);
    Figures {
        instructions: lines.iter().filter(is_work).count(),
        cycles: expected_cycles(&marks(&lines, cpu)),
        registers: report.expect("it was printed").usage.vectors.into(),
        size: lines.iter().map(|line| size::bytes(line, cpu)).sum(),
    }
}

/// Inline assembly may hold comments and directives.
fn parse(text: &str) -> Option<Line> {
    let text = match text.contains('"') {
        true => text,
        false => text.split(';').next()?.split("//").next()?.trim(),
    };
    if text.is_empty() || (text.starts_with('.') && !text.ends_with(':')) {
        return None;
    }
    let Some((first, second)) = text.split_once(" :: ") else {
        return Some(Line::parse(text));
    };
    let (first, second) = (Line::parse(first), Line::parse(second));
    Some(Line {
        reads: first.reads | second.reads,
        writes: first.writes | second.writes,
        partner: Some(Box::new(second)),
        ..first
    })
}

/// The cycles until a line's results can be read, as LLVM's `SISchedule.td` has them for CDNA and for RDNA.
fn latency(line: &Line, generation: Generation) -> u32 {
    let double = if generation == Generation::Gfx10 {
        22
    } else {
        38
    };
    let (cdna, rdna) = match line.unit {
        Unit::Vector if line.contains(&["_f64"]) && line.is_transcendental() => (4, double + 2),
        Unit::Vector if line.contains(&["_f64"]) => (1, double),
        Unit::Vector if line.is_transcendental() => (4, 10),
        Unit::Vector
            if line.contains(&["mul_lo_u32", "mul_hi_u32", "mul_hi_i32", "64_u32", "64_i32"]) =>
        {
            (1, 8)
        }
        Unit::Vector if line.contains(&["_b64", "_i64", "_u64"]) => (1, 6),
        Unit::Vector if line.starts_with(&["v_cvt_"]) => (4, 5),
        Unit::Vector => (1, 5),
        Unit::ScalarMemory | Unit::Local => (5, 20),
        Unit::Memory | Unit::Flat => (80, 320),
        _ => (1, 2),
    };
    if generation == Generation::Gfx9 {
        cdna
    } else {
        rdna
    }
}

/// One line issues in each cycle, once the registers that it names are ready.
fn marks(lines: &[Line], cpu: Cpu) -> Vec<Mark<'_>> {
    let (mut marks, mut ready, mut now) = (Vec::new(), [0u32; UNIT_COUNT as usize], 0);
    let mut written = Units::default();
    let targets = lines.iter().map(Line::target).zip(0..);
    let last_jumps: FxHashMap<&str, usize> =
        targets.filter_map(|(name, at)| Some((name?, at))).collect();
    for (index, line) in lines.iter().enumerate() {
        if let Some(name) = line.name() {
            // What is on its way when a loop starts is awaited once, and not in every round.
            if last_jumps.get(name).is_some_and(|&jump| jump > index) {
                let start = ready.into_iter().fold(now, u32::max);
                marks.push(Mark::Cycles((start - now).into()));
                now = start;
            }
            marks.push(Mark::Label(name));
            continue;
        }
        // Several lines may be on their way to `vcc` or `scc`, but a load must land before its register is reused.
        let awaited = line.reads | line.writes.vectors() | written.when(line.leaves_function());
        let start = awaited
            .iter()
            .map(|unit| ready[usize::from(unit)])
            .fold(now, u32::max);
        let issue = match line.mnemonic.as_str() {
            "s_delay_alu" => 0,
            "s_nop" => {
                1 + line
                    .words()
                    .find_map(|count| count.parse::<u8>().ok())
                    .map_or(0, u32::from)
            }
            _ => 1,
        };
        for unit in line.writes.iter() {
            ready[usize::from(unit)] = start + latency(line, cpu.generation);
        }
        written |= line.writes;
        marks.push(Mark::Cycles((start + issue - now).into()));
        now = start + issue;
        let taken = match line.mnemonic.as_str() {
            _ if !line.falls_through() => 1.0,
            // Some lane of a wave takes each arm.
            "s_cbranch_execz" => continue,
            _ if line.target().is_some() => 0.5,
            _ => continue,
        };
        marks.push(Mark::Jump(line.target(), taken));
    }
    marks
}
