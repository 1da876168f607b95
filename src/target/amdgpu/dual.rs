//! Pairs independent vector instructions, which from gfx11 on issue together in a wave of 32.

pub mod plan;

use super::cpu::{Cpu, Generation};
use super::line::{Line, Unit, is_vector, units};
use super::registers::VCC;
use super::shorten::{has_short_encoding, mirrored};

/// How many lines apart the two may be.
const REACH: usize = 16;
const SOURCE_BANKS: u16 = 4;
const SCALAR_LIMIT: usize = 2;

const EITHER_HALF: [&str; 10] = [
    "v_mov_b32",
    "v_cndmask_b32",
    "v_add_f32",
    "v_sub_f32",
    "v_subrev_f32",
    "v_mul_f32",
    "v_fmac_f32",
    "v_fmaak_f32",
    "v_min_f32",
    "v_max_f32",
];

/// What only the second half can do, on every cpu.
const SECOND_HALF: [&str; 2] = ["v_add_nc_u32", "v_lshlrev_b32"];

pub fn issues_pairs(cpu: Cpu) -> bool {
    cpu.generation >= Generation::Gfx11 && cpu.lanes == 32
}

fn fits_first_half(line: &Line) -> bool {
    EITHER_HALF.contains(&line.mnemonic.as_str())
}

fn fits_second_half(line: &Line, cpu: Cpu) -> bool {
    let is_newest = cpu.generation == Generation::Gfx1250;
    match line.mnemonic.as_str() {
        name if SECOND_HALF.contains(&name) => true,
        "v_and_b32" => !is_newest,
        "v_sub_nc_u32" | "v_lshrrev_b32" | "v_ashrrev_i32" | "v_min_i32" | "v_max_i32" => is_newest,
        _ => fits_first_half(line),
    }
}

/// The two halves need different ports for each operand, and share the constant bus.
fn ports_differ(x: &Line, y: &Line, cpu: Cpu) -> bool {
    let is_newest = cpu.generation == Generation::Gfx1250;
    let vectors = |index: usize| {
        let [x, y] = [x, y].map(|line| line.operands.get(index).filter(|text| is_vector(text)));
        Some((units(x?)?.start, units(y?)?.start))
    };
    let sources_differ = |index: usize| {
        vectors(index)
            .is_none_or(|(x, y)| x % SOURCE_BANKS != y % SOURCE_BANKS || (is_newest && x == y))
    };
    let are_named = |name: &str| [x, y].map(|line| line.mnemonic == name);
    // From gfx12 on, the second of two moves reads through the port of a third source.
    let has_spare_port = are_named("v_mov_b32") == [true; 2] && cpu.generation >= Generation::Gfx12;
    let mut literals: Vec<&String> = x.operands.iter().chain(&y.operands).collect();
    literals.retain(|text| text.starts_with("0x"));
    literals.dedup();
    // gfx1250 has a longer encoding, without a literal, whose results may share a bank.
    let has_long_form = is_newest
        && literals.is_empty()
        && are_named("v_cndmask_b32") == [false; 2]
        && are_named("v_fmac_f32") != [true; 2];
    let scalars = (x.reads | y.reads).scalars().iter();
    (has_long_form || vectors(0).is_some_and(|(x, y)| x % 2 != y % 2))
        && (has_spare_port || sources_differ(1))
        && sources_differ(2)
        && literals.len() <= 1
        && literals.len() + scalars.filter(|&unit| unit != VCC + 1).count() <= SCALAR_LIMIT
}

fn join(x: &Line, y: &Line) -> Line {
    let half = |line: &Line| {
        // A select's `vcc` goes without saying.
        let operands = line.operands.iter().filter(|text| *text != "vcc");
        let mnemonic = line.mnemonic.replacen("v_", "v_dual_", 1);
        Line::new(&mnemonic, operands.cloned().collect(), Vec::new())
    };
    Line {
        reads: x.reads | y.reads,
        writes: x.writes | y.writes,
        partner: Some(Box::new(half(y))),
        ..half(x)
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
        .or_else(|| {
            let x = mirrored(x).filter(|x| has_short_encoding(x) && fits_first_half(x))?;
            ports_differ(&x, y, cpu).then(|| join(&x, y))
        })
}

/// A load would stall the pair. Of the scalar instructions, only those with a result are sure to set no mode.
fn is_passable(line: &Line) -> bool {
    let is_arithmetic = !line.writes.scalars().is_empty() && !line.is_call();
    line.unit == Unit::Vector || (line.unit == Unit::Scalar && is_arithmetic)
}

pub fn pair_up(lines: Vec<Line>, cpu: Cpu) -> Vec<Line> {
    if !issues_pairs(cpu) {
        return lines;
    }
    let is_candidate = |line: &Line| {
        line.unit == Unit::Vector && fits_second_half(line, cpu) && has_short_encoding(line)
    };
    let mut done: Vec<Line> = Vec::with_capacity(lines.len());
    for line in lines {
        let passable = done.iter().rev().take(REACH);
        let reach = passable.take_while(|other| is_passable(other)).count();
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
