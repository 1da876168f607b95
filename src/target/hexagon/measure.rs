//! The figures of a printed function. A packet counts as one cycle.

mod size;

use super::registers::{Register, STACK_POINTER, Units, VECTORS, bits_of};
use crate::target::figures::{Figures, Mark, elf_body, expected_cycles};

/// About what a division or a root of the runtime library takes.
const RUNTIME_PACKETS: f64 = 20.0;

#[derive(Default)]
struct Packet<'a> {
    labels: Vec<&'a str>,
    words: Vec<&'a str>,
    /// What follows the closing brace.
    ending: &'a str,
}

pub fn measure(text: &str) -> Figures {
    let packets = packets(text);
    let words = || packets.iter().flat_map(|packet| &packet.words);
    let is_separator = |c: char| !c.is_ascii_alphanumeric() && !"_:".contains(c);
    let names = words()
        .flat_map(|word| word.split('"').step_by(2))
        .flat_map(|part| part.split(is_separator));
    let named = names
        .filter_map(Register::parse)
        .fold(0, |all: Units, own| all | own.bits());
    let counted = bits_of(0..STACK_POINTER.first) | bits_of(VECTORS);
    Figures {
        instructions: words().count(),
        cycles: expected_cycles(&packets.iter().flat_map(marks).collect::<Vec<Mark>>()),
        registers: (named & counted).count_ones() as usize,
        size: size::bytes(&packets),
    }
}

/// Inline assembly may have several statements on a line, and words outside any braces.
fn packets(text: &str) -> Vec<Packet<'_>> {
    let (mut packets, mut packet, mut is_open) = (Vec::new(), Packet::default(), false);
    for line in elf_body(text) {
        let pieces: Vec<&str> = match line.contains('"') || line.starts_with("}:") {
            true => vec![line],
            false => line
                .split("//")
                .take(1)
                .flat_map(|code| code.split_inclusive(['{', ';']))
                .collect(),
        };
        for piece in pieces {
            let (statement, ending) = match piece.rsplit_once('}') {
                Some((statement, ending)) if !ending.contains('"') => (statement, Some(ending)),
                _ => (piece, None),
            };
            let statement = statement.trim_end_matches(['{', ';']).trim();
            match statement.strip_suffix(':') {
                Some(label) => packet.labels.push(label),
                None if statement.is_empty() || statement.starts_with('.') => {}
                None => packet.words.push(statement),
            }
            is_open = (is_open && ending.is_none()) || piece.ends_with('{');
            if !is_open && !packet.words.is_empty() {
                packet.ending = ending.unwrap_or_default();
                packets.push(std::mem::take(&mut packet));
            }
        }
    }
    packets.push(packet);
    packets
}

/// The label or the function that a word jumps to.
fn jump_target(word: &str) -> Option<&str> {
    let body = word.rsplit_once(") ").map_or(word, |(_, body)| body);
    let (_, target) = body
        .strip_prefix("jump")
        .filter(|rest| !rest.starts_with('r'))?
        .split_once(' ')?;
    target.trim_start_matches('#').split(' ').next()
}

fn marks<'a>(packet: &Packet<'a>) -> Vec<Mark<'a>> {
    let mut marks: Vec<Mark> = packet
        .labels
        .iter()
        .map(|label| Mark::Label(label))
        .collect();
    marks.extend(packet.words.first().map(|_| Mark::Cycles(1.0)));
    for word in &packet.words {
        if word.contains(" __hexagon_") || word.contains("##__hexagon_") {
            marks.push(Mark::Cycles(RUNTIME_PACKETS));
        }
    }
    for word in &packet.words {
        let is_conditional = word.starts_with("if (");
        let leaves = word.contains("jumpr") || word.contains("dealloc_return");
        // The loop of an atomic update, whose label is a number, seldom runs twice.
        let target =
            jump_target(word).filter(|label| !label.starts_with(|c: char| c.is_ascii_digit()));
        if leaves || target.is_some() {
            marks.push(Mark::Jump(target, if is_conditional { 0.5 } else { 1.0 }));
        }
    }
    let start = packet.ending.split_once("// ").map(|(_, label)| label);
    marks.extend(start.map(|label| Mark::Jump(Some(label), 0.5)));
    marks
}
