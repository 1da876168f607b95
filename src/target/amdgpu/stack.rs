//! Fits each access of private memory to the cpu: its range of offsets, and its way to reach the stack.

use super::cpu::{Cpu, Generation};
use super::line::Line;

pub fn is_access(line: &Line) -> bool {
    line.mnemonic.starts_with("scratch_")
}

/// The offset may be written as a sum.
fn take_offset(line: &mut Line) -> u32 {
    let is_offset = |word: &mut String| word.starts_with("offset:");
    let written: String = line.modifiers.extract_if(.., is_offset).collect();
    let terms = written.trim_start_matches("offset:").split('+');
    terms.filter_map(|term| term.parse::<u32>().ok()).sum()
}

fn through_descriptor(line: &Line) -> Line {
    let [first, second, base] = line.operands.as_slice() else {
        unreachable!("a private access has three operands");
    };
    let is_store = line.writes.is_empty();
    let (data, address) = if is_store {
        (second, first)
    } else {
        (first, second)
    };
    let base = if base == "off" { "0" } else { base };
    let mut modifiers = line.modifiers.clone();
    if address != "off" {
        modifiers.insert(0, "offen".into());
    }
    let operands = [data, address, "s[0:3]", base].map(String::from).to_vec();
    Line {
        volatile: line.volatile,
        ..Line::new(
            &line.mnemonic.replace("scratch", "buffer"),
            operands,
            modifiers,
        )
    }
}

/// The descriptor interleaves the lanes word by word, so two words are two accesses.
fn by_words(line: Line, offset: u32) -> Vec<(Line, u32)> {
    let data = usize::from(line.writes.is_empty());
    let Some(pair) = super::line::units(&line.operands[data]).filter(|units| units.len() == 2)
    else {
        return vec![(line, offset)];
    };
    let word = |index: u16| {
        let mut operands = line.operands.clone();
        operands[data] = super::registers::name(pair.start + index, 1);
        let mnemonic = line.mnemonic.replace("b64", "b32");
        let access = Line {
            volatile: line.volatile,
            ..Line::new(&mnemonic, operands, line.modifiers.clone())
        };
        (access, offset + 4 * u32::from(index))
    };
    // A load that overwrites its own address goes last.
    let mut words = vec![word(0), word(1)];
    words.sort_by_key(|(access, _)| access.writes.meets(access.reads));
    words
}

/// An offset that is out of range is added to the stack pointer for the one access.
fn reach(mut line: Line, offset: u32, cpu: Cpu, lines: &mut Vec<Line>) {
    let range = if cpu.generation >= Generation::Gfx12 {
        1 << 23
    } else {
        1 << 12
    };
    let (near, far) = (offset % range, offset - offset % range);
    if near != 0 {
        line.modifiers.insert(0, format!("offset:{near}"));
    }
    let (line, far) = match cpu.buffer_stack {
        true => (through_descriptor(&line), far * cpu.lanes),
        false => (line, far),
    };
    let adjust =
        |op: &str| (far != 0).then(|| Line::parse(&format!("s_{op}_i32 s32, s32, {far:#x}")));
    lines.extend(adjust("add").into_iter().chain([line]).chain(adjust("sub")));
}

pub fn legalize(given: Vec<Line>, cpu: Cpu) -> Vec<Line> {
    let mut lines = Vec::with_capacity(given.len());
    for mut line in given {
        if !is_access(&line) {
            lines.push(line);
            continue;
        }
        let offset = take_offset(&mut line);
        let accesses = match cpu.buffer_stack {
            true => by_words(line, offset),
            false => vec![(line, offset)],
        };
        for (access, offset) in accesses {
            reach(access, offset, cpu, &mut lines);
        }
    }
    lines
}
