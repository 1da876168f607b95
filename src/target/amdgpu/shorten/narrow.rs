//! Joins the lines that narrow `exec` to the lanes which pass a test.

use super::super::cpu::{Cpu, Generation};
use super::super::line::{Line, Unit, Units};
use super::opposite;

/// How many lines may stand between a compare and the narrowing.
const REACH: usize = 12;

/// The test, and whether the lanes that fail it stay.
fn narrowing(line: &Line) -> Option<(&str, bool)> {
    match line.operands.as_slice() {
        [to, from, test] if to == "exec" && from == "exec" => {
            let is_negated = line.starts_with(&["s_and_not1_b"]);
            (is_negated || line.starts_with(&["s_and_b"])).then_some((test, is_negated))
        }
        _ => None,
    }
}

fn saves_exec(line: &Line) -> bool {
    line.starts_with(&["s_mov_b"]) && line.operands[1] == "exec"
}

/// `vcc` is dead at a label.
fn is_vcc_dead(later: &[Line]) -> bool {
    let mut later = later.iter().take_while(|line| line.unit != Unit::Label);
    let next =
        later.find(|line| Units::vcc().meets(line.reads | line.writes) || line.target().is_some());
    next.is_none_or(|line| !line.reads.meets(Units::vcc()))
}

/// Takes the compare that sets `vcc` out of `done`, if it may run after the rest, and makes it write `exec`.
fn take_compare(done: &mut Vec<Line>, is_negated: bool, cpu: Cpu) -> Option<Line> {
    let stops = |line: &Line| {
        Units::vcc().meets(line.reads | line.writes)
            || matches!(line.unit, Unit::Label | Unit::Unknown)
            || line.target().is_some()
            || line.starts_with(&["s_setreg", "s_denorm_mode"])
    };
    let place = done.len() - 1 - done.iter().rev().take(REACH).position(stops)?;
    let (compare, between) = (&done[place], &done[place + 1..]);
    let is_plain = compare.starts_with(&["v_cmp_"]) && compare.modifiers.is_empty();
    if !is_plain
        || compare.operands[0] != "vcc"
        || between.iter().any(|line| line.conflicts_with(compare))
    {
        return None;
    }
    let mnemonic = match is_negated {
        true => opposite(&compare.mnemonic)?,
        false => compare.mnemonic.clone(),
    };
    let first = usize::from(cpu.generation > Generation::Gfx9);
    let operands = done.remove(place).operands.split_off(first);
    Some(Line::new(
        &mnemonic.replacen("v_cmp", "v_cmpx", 1),
        operands,
        Vec::new(),
    ))
}

/// `v_cmpx` frees the wave from waiting for the scalar unit. Where it has hazards, it must save a line.
pub fn join(lines: Vec<Line>, cpu: Cpu) -> Vec<Line> {
    let mut done: Vec<Line> = Vec::with_capacity(lines.len());
    let mut rest = lines.into_iter();
    while let Some(line) = rest.next() {
        let Some((test, is_negated)) = narrowing(&line) else {
            done.push(line);
            continue;
        };
        let is_saved = done.last().is_some_and(saves_exec);
        let pays = !is_saved || cpu.generation >= Generation::Gfx11;
        if pays
            && test == "vcc"
            && is_vcc_dead(rest.as_slice())
            && let Some(compare) = take_compare(&mut done, is_negated, cpu)
        {
            done.push(compare);
        } else if let Some(save) = done.pop_if(|save| is_saved && save.operands[0] != test) {
            let logic = if is_negated { "and_not0" } else { "and" };
            let (lanes, saved) = (cpu.lanes, &save.operands[0]);
            done.push(Line::parse(&format!(
                "s_{logic}_saveexec_b{lanes} {saved}, {test}"
            )));
        } else {
            done.push(line);
        }
    }
    done
}
