//! Pairs independent vector instructions, which from gfx11 on issue together in a wave of 32.

use super::cpu::{Cpu, Generation};
use super::line::{Line, Unit, has_sign_modifier, is_vector, units};
use super::registers::VCC;
use super::shorten::mirrored;

/// How many lines apart the two may be.
const REACH: usize = 8;
const SOURCE_BANKS: u16 = 4;
const SCALAR_LIMIT: usize = 2;

const EITHER_HALF: [&str; 9] = [
    "v_mov_b32",
    "v_cndmask_b32",
    "v_add_f32",
    "v_sub_f32",
    "v_subrev_f32",
    "v_mul_f32",
    "v_fmac_f32",
    "v_min_f32",
    "v_max_f32",
];

fn fits_first_half(line: &Line) -> bool {
    EITHER_HALF.contains(&line.mnemonic.as_str())
}

fn fits_second_half(line: &Line, cpu: Cpu) -> bool {
    let is_newest = cpu.generation == Generation::Gfx1250;
    match line.mnemonic.as_str() {
        "v_add_nc_u32" | "v_lshlrev_b32" => true,
        "v_and_b32" => !is_newest,
        "v_sub_nc_u32" | "v_lshrrev_b32" | "v_ashrrev_i32" | "v_min_i32" | "v_max_i32" => is_newest,
        _ => fits_first_half(line),
    }
}

fn has_short_encoding(line: &Line) -> bool {
    let operands = &line.operands;
    line.modifiers.is_empty()
        && !operands.iter().any(|text| has_sign_modifier(text))
        && operands.get(2).is_none_or(|second| is_vector(second))
        && operands.get(3).is_none_or(|mask| mask == "vcc")
}

/// The two halves need different ports for each operand, and share the constant bus.
fn ports_differ(x: &Line, y: &Line, cpu: Cpu) -> bool {
    let bank = |line: &Line, index: usize, banks: u16| {
        let operand = line.operands.get(index).filter(|text| is_vector(text))?;
        Some(units(operand)?.start % banks)
    };
    let differ = |index: usize, banks: u16| {
        let first = bank(x, index, banks);
        first.is_none() || first != bank(y, index, banks)
    };
    // From gfx12 on, the second of two moves reads through the port of a third source.
    let are_moves = [x, y].iter().all(|line| line.mnemonic == "v_mov_b32");
    let has_spare_port = are_moves && cpu.generation >= Generation::Gfx12;
    let mut literals: Vec<&String> = [x, y].map(|line| &line.operands[1]).to_vec();
    literals.retain(|text| text.starts_with("0x"));
    literals.dedup();
    let scalars = (x.reads | y.reads).scalars().iter();
    differ(0, 2)
        && (has_spare_port || differ(1, SOURCE_BANKS))
        && differ(2, SOURCE_BANKS)
        && literals.len() <= 1
        && literals.len() + scalars.filter(|&unit| unit != VCC + 1).count() <= SCALAR_LIMIT
}

fn join(x: &Line, y: &Line) -> Line {
    let operands = |line: &Line| line.operands[..line.operands.len().min(3)].to_vec();
    let dual = |line: &Line| line.mnemonic.replacen("v_", "v_dual_", 1);
    let second = Line::new(&dual(y), operands(y), Vec::new());
    Line {
        reads: x.reads | y.reads,
        writes: x.writes | y.writes,
        partner: Some(Box::new(second)),
        ..Line::new(&dual(x), operands(x), Vec::new())
    }
}

/// The one line that does `earlier` and then `later`.
fn pair(earlier: &Line, later: &Line, cpu: Cpu) -> Option<Line> {
    if earlier.writes.meets(later.reads | later.writes) {
        return None;
    }
    let (x, y) = match fits_first_half(earlier) {
        true => (earlier, later),
        false if fits_first_half(later) && !earlier.conflicts_with(later) => (later, earlier),
        false => return None,
    };
    let swapped = mirrored(y).filter(|y| has_short_encoding(y) && fits_second_half(y, cpu));
    let mut spellings = std::iter::once(y).chain(&swapped);
    spellings
        .find(|y| ports_differ(x, y, cpu))
        .map(|y| join(x, y))
}

pub fn pair_up(lines: Vec<Line>, cpu: Cpu) -> Vec<Line> {
    if cpu.generation < Generation::Gfx11 || cpu.lanes != 32 {
        return lines;
    }
    let is_candidate = |line: &Line| fits_second_half(line, cpu) && has_short_encoding(line);
    let mut done: Vec<Line> = Vec::with_capacity(lines.len());
    for line in lines {
        // Only vector instructions are passed: a scalar one may set a mode, and a load would stall the pair.
        let passable = done.iter().rev().take(REACH);
        let reach = passable
            .take_while(|other| other.unit == Unit::Vector)
            .count();
        let place = |at: usize| {
            let (earlier, between) = (&done[at], &done[at + 1..]);
            let can_cross = |mover: &Line| !between.iter().any(|other| other.conflicts_with(mover));
            let both = is_candidate(earlier).then(|| pair(earlier, &line, cpu))??;
            match can_cross(&line) {
                true => Some((at, at, both)),
                false => can_cross(earlier).then(|| (at, done.len() - 1, both)),
            }
        };
        let mut nearby = (done.len() - reach..done.len()).filter(|_| is_candidate(&line));
        match nearby.find_map(place) {
            Some((from, to, both)) => {
                done.remove(from);
                done.insert(to, both);
            }
            None => done.push(line),
        }
    }
    done
}
