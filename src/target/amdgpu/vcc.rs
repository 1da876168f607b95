//! Moves lane masks into `vcc` wherever it is free, since the short encodings name no other.

use super::line::Units;
use super::registers::VCC;
use crate::isa::{Bank, Encoding};
use crate::machine::{self, Inst, Kind, Name, Reg};

/// The scalar registers that are still needed at the end of each block.
pub struct Live(Vec<Units>);

impl Live {
    pub fn new(code: &machine::Function, size: impl Fn(Reg) -> u16) -> Self {
        let count = code.blocks.len();
        let mut live_out = vec![Units::default(); count];
        if count == 1 {
            return Self(live_out);
        }
        let units = |reg: Reg| Units::of(reg.unit()..reg.unit() + size(reg)).scalars();
        let (mut live_in, mut written) = (live_out.clone(), live_out.clone());
        for (index, block) in code.blocks.iter().enumerate() {
            for inst in block.insts.iter().filter(|inst| has_code(inst)) {
                (inst.uses()).for_each(|reg| live_in[index] |= units(reg).without(written[index]));
                (inst.defs.iter()).for_each(|&reg| written[index] |= units(reg));
            }
        }
        let mut has_changed = true;
        while std::mem::take(&mut has_changed) {
            for (index, block) in code.blocks.iter().enumerate().rev() {
                let later = block.successors().into_iter().map(|to| live_in[to]);
                let out = later.fold(Units::default(), |all, one| all | one);
                has_changed |= std::mem::replace(&mut live_out[index], out) != out;
                live_in[index] |= out.without(written[index]);
            }
        }
        Self(live_out)
    }

    pub fn out_of(&self, block: usize) -> Units {
        self.0[block]
    }
}

/// A mask, from the instruction that writes it to the last that reads it.
struct Life {
    unit: u16,
    start: usize,
    end: usize,
    /// The vector unit or a branch names it.
    gains: bool,
    is_fixed: bool,
}

fn lines(inst: &Inst) -> &[String] {
    match inst.instruction().map(|instruction| &instruction.encoding) {
        Some(Encoding::Text(lines)) => lines,
        _ => &[],
    }
}

/// An undefined register keeps what it held, so that `eopt check` finds the same bits there either way.
fn has_code(inst: &Inst) -> bool {
    !inst.has_trait("undefined")
}

fn names_vcc(inst: &Inst) -> bool {
    matches!(inst.kind, Kind::Call(_) | Kind::Asm(_))
        || lines(inst).iter().any(|line| line.contains("vcc"))
}

fn lives(insts: &[&mut Inst], masks: Bank, mask_units: u16, live_out: Units) -> Vec<Life> {
    let mut lives: Vec<Life> = Vec::new();
    let mut current = [None::<usize>; VCC as usize];
    for (index, inst) in insts.iter().enumerate().filter(|(_, inst)| has_code(inst)) {
        let is_whole = |reg: Reg| reg.bank == masks && reg.width == 1;
        let units = |reg: Reg| {
            let size = if is_whole(reg) {
                mask_units
            } else {
                reg.width.div_ceil(32) as u16
            };
            usize::from(reg.unit().min(VCC))..usize::from(VCC.min(reg.unit() + size))
        };
        let is_free = matches!(inst.kind, Kind::Isa(_) | Kind::Copy | Kind::Branch(..));
        let gains = matches!(inst.kind, Kind::Branch(..))
            || lines(inst).iter().any(|line| line.starts_with("v_"));
        for reg in inst.uses() {
            for &life in current[units(reg)].iter().flatten() {
                let life = &mut lives[life];
                (life.end, life.gains) = (index, life.gains || gains);
                life.is_fixed |= !is_free || !is_whole(reg) || reg.unit() != life.unit;
            }
        }
        for &reg in inst.defs.iter().filter(|reg| reg.unit() < VCC) {
            current[units(reg)].fill(Some(lives.len()));
            lives.push(Life {
                unit: reg.unit(),
                start: index,
                end: index,
                gains,
                is_fixed: !is_free || !is_whole(reg),
            });
        }
    }
    for life in live_out
        .iter()
        .filter_map(|unit| *current.get(usize::from(unit))?)
    {
        lives[life].is_fixed = true;
    }
    lives.retain(|life| life.gains && !life.is_fixed);
    lives
}

/// No mask stays in `vcc` past a branch or a label.
pub fn promote(code: &mut machine::Function, live: &Live, masks: Bank, mask_units: u16) {
    let mut sources = vec![0; code.blocks.len() + 1];
    for to in code.blocks.iter().flat_map(|block| block.successors()) {
        sources[to] += 1;
    }
    let mut run: Vec<&mut Inst> = Vec::new();
    for (index, block) in code.blocks.iter_mut().enumerate() {
        let runs_on = block.successors()[..] == [index + 1] && sources[index + 1] == 1;
        run.extend(&mut block.insts);
        if !runs_on {
            let lives = lives(&run, masks, mask_units, live.out_of(index));
            promote_within(&mut run, lives, masks);
            run.clear();
        }
    }
}

/// Taking lives by their ends fits in the most.
fn promote_within(insts: &mut [&mut Inst], mut lives: Vec<Life>, masks: Bank) {
    lives.sort_by_key(|life| life.end);
    let mut free_from = 0;
    for Life {
        unit, start, end, ..
    } in lives
    {
        // One line may read a mask and then write `vcc`.
        let is_taken =
            |at: usize| names_vcc(insts[at]) && (at != end || lines(insts[at]).len() != 1);
        let is_shared = start == free_from && start > 0 && lines(insts[start]).len() > 1;
        if start < free_from || is_shared || (start..=end).any(is_taken) {
            continue;
        }
        let rename = |reg: &mut Reg| {
            if reg.bank == masks && reg.name == Name::Physical(unit) {
                reg.name = Name::Physical(VCC);
            }
        };
        insts[start].defs.iter_mut().for_each(rename);
        let readers = insts[start + 1..=end].iter_mut();
        readers.flat_map(|inst| inst.uses_mut()).for_each(rename);
        free_from = end;
    }
}
