//! Puts the blocks' lines in a row, with the labels and branches that they need.

use super::super::emit::Emitter;
use super::super::line::{Line, Unit, Units};
use super::super::vcc::Live;
use crate::error::Result;
use crate::machine::{self, Inst, Kind};

enum Ending {
    Jump(usize),
    /// The conditions for the first block and for the second, as `s_cbranch` spells them.
    Branch([(&'static str, usize); 2]),
    None,
}

/// The code ends where the function returns, without the return itself.
pub fn lines(
    emitter: &Emitter,
    code: &machine::Function,
    live: &Live,
    prefix: &str,
) -> Result<Vec<Line>> {
    let mut blocks = Vec::with_capacity(code.blocks.len());
    for (index, block) in code.blocks.iter().enumerate() {
        let mut lines = Vec::with_capacity(block.insts.len());
        for inst in &block.insts {
            lines.extend(emitter.lines(inst)?);
        }
        let ending = match block.insts.last() {
            Some(&Inst {
                kind: Kind::Jump(to),
                ..
            }) => Ending::Jump(to),
            Some(inst) => branch(emitter, inst, &mut lines, live.out_of(index)),
            None => Ending::None,
        };
        blocks.push((lines, ending));
    }
    let places = places(&blocks);
    let kept: Vec<usize> = (0..blocks.len())
        .filter(|&i| i == 0 || places[i] == i)
        .collect();
    let mut is_named = vec![false; blocks.len()];
    for (place, &index) in kept.iter().enumerate() {
        let next = kept.get(place + 1).copied();
        let (lines, ending) = &mut blocks[index];
        let jumps = match *ending {
            Ending::Branch([yes, no]) if places[yes.1] == places[no.1] => vec![(None, yes.1)],
            Ending::Branch([yes, no]) if Some(places[yes.1]) == next => vec![(Some(no.0), no.1)],
            Ending::Branch([yes, no]) => vec![(Some(yes.0), yes.1), (None, no.1)],
            Ending::Jump(to) => vec![(None, to)],
            Ending::None => Vec::new(),
        };
        for (condition, to) in jumps
            .into_iter()
            .filter(|jump| Some(places[jump.1]) != next)
        {
            let mnemonic = condition.map_or("s_branch".into(), |test| format!("s_cbranch_{test}"));
            lines.push(Line::parse(&format!("{mnemonic} {prefix}{}", places[to])));
            is_named[places[to]] = true;
        }
    }
    let mut lines = Vec::new();
    for index in kept {
        lines.extend(is_named[index].then(|| Line::label(&format!("{prefix}{index}"))));
        lines.append(&mut blocks[index].0);
    }
    Ok(without_unused_masks(lines))
}

/// Where joins follow each other, only the last one's lanes matter.
fn without_unused_masks(lines: Vec<Line>) -> Vec<Line> {
    let mut is_replaced = false;
    let is_used = |line: &Line| {
        let sets_exec = line.unit == Unit::Scalar && line.writes.scalars() == Units::exec();
        if line.unit == Unit::Label || (sets_exec && is_replaced) {
            return !sets_exec;
        }
        is_replaced = sets_exec && !line.reads.meets(Units::exec());
        true
    };
    let mut lines: Vec<Line> = lines.into_iter().rev().filter(is_used).collect();
    lines.reverse();
    lines
}

/// For each block, the one to go to instead, since it has no lines of its own.
fn places(blocks: &[(Vec<Line>, Ending)]) -> Vec<usize> {
    let onward = |index: usize| match &blocks[index] {
        (lines, Ending::Jump(to)) if lines.is_empty() => Some(*to),
        _ => None,
    };
    let mut places: Vec<usize> = (0..blocks.len()).collect();
    for index in (0..blocks.len()).rev() {
        places[index] = match onward(index) {
            Some(to) if to > index => places[to],
            Some(to) if onward(to).is_none() => to,
            _ => index,
        };
    }
    places
}

/// Adds the lines that test a branch's operand. A mask has no bits in the lanes that are not active.
fn branch(emitter: &Emitter, inst: &Inst, lines: &mut Vec<Line>, live: Units) -> Ending {
    let (&Kind::Branch(yes, no), Some(test)) = (&inst.kind, inst.uses().next()) else {
        return Ending::None;
    };
    let name = emitter.register(test);
    let last = lines.last().filter(|line| line.unit == Unit::Scalar);
    let last = last.filter(|line| line.operands.first() == Some(&name));
    let selects = |arms: [&str; 2]| {
        last.is_some_and(|line| line.mnemonic == "s_cselect_b32" && line.operands[1..] == arms)
    };
    let [set, clear] = match name.as_str() {
        "exec" => ["execnz", "execz"],
        "vcc" => ["vccnz", "vccz"],
        _ if emitter.is_mask(test) => {
            if !last.is_some_and(|line| line.starts_with(&["s_and_", "s_or_", "s_xor_"])) {
                lines.push(Line::parse(&format!(
                    "s_cmp_lg_u{} {name}, 0",
                    emitter.cpu.lanes
                )));
            }
            ["scc1", "scc0"]
        }
        _ => {
            let is_inverted = selects(["0", "1"]);
            if !is_inverted && !selects(["1", "0"]) {
                lines.push(Line::parse(&format!("s_bitcmp1_b32 {name}, 0")));
            } else if !live.contains(test.unit()) {
                lines.pop();
            }
            if is_inverted {
                ["scc0", "scc1"]
            } else {
                ["scc1", "scc0"]
            }
        }
    };
    Ending::Branch([(set, yes), (clear, no)])
}
