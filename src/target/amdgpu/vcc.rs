//! Moves lane masks into `vcc` wherever it is free, since the short encodings name no other.

use super::registers::VCC;
use crate::isa::{Bank, Encoding};
use crate::machine::{Inst, Name, Reg};

/// A mask, from the instruction that writes it to the last that reads it.
struct Life {
    unit: u16,
    start: usize,
    end: usize,
}

fn names_vcc(inst: &Inst) -> bool {
    let encoding = inst.instruction().map(|instruction| &instruction.encoding);
    matches!(encoding, Some(Encoding::Text(lines)) if lines.iter().any(|line| line.contains("vcc")))
}

fn lives(insts: &[Inst], masks: Bank) -> Vec<Life> {
    let mut lives: Vec<Life> = Vec::new();
    let mut current = [None::<usize>; VCC as usize];
    for (index, inst) in insts.iter().enumerate() {
        for reg in inst.uses().filter(|reg| reg.bank == masks) {
            if let Some(life) = current[usize::from(reg.unit())] {
                lives[life].end = index;
            }
        }
        for reg in inst.defs.iter().filter(|reg| reg.bank == masks) {
            current[usize::from(reg.unit())] = Some(lives.len());
            lives.push(Life {
                unit: reg.unit(),
                start: index,
                end: index,
            });
        }
    }
    lives
}

/// `insts` is a whole function, so no mask outlives it. Taking lives by their ends fits in the most.
pub fn promote(insts: &mut [Inst], masks: Bank) {
    let mut lives = lives(insts, masks);
    lives.sort_by_key(|life| life.end);
    let mut free_from = 0;
    for Life { unit, start, end } in lives {
        // One line may read a mask and then write `vcc`.
        let is_taken = |at: usize| names_vcc(&insts[at]) && (at != end || !is_one_line(&insts[at]));
        if start < free_from || (start..=end).any(is_taken) {
            continue;
        }
        let rename = |reg: &mut Reg| {
            if reg.bank == masks && reg.name == Name::Physical(unit) {
                reg.name = Name::Physical(VCC);
            }
        };
        insts[start].defs.iter_mut().for_each(rename);
        let readers = insts[start + 1..=end].iter_mut();
        readers.flat_map(Inst::uses_mut).for_each(rename);
        free_from = end;
    }
}

fn is_one_line(inst: &Inst) -> bool {
    let encoding = inst.instruction().map(|instruction| &instruction.encoding);
    matches!(encoding, Some(Encoding::Text(lines)) if lines.len() == 1)
}
