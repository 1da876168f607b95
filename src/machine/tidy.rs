//! Removes the copies that change nothing or that nothing reads.

use std::mem::take;
use std::ops::Range;

use smallvec::SmallVec;

use super::liveness::Numbering;
use super::{Function, Inst, Kind, Name, Reg, RegisterFile};

/// Removes the copies and constants whose results are never read.
pub fn remove_dead(function: &mut Function, file: &RegisterFile) {
    let units = Numbering::new(function, file);
    let liveness = units.liveness(function);
    // The block in which each unit is live, at the point that the walk has reached.
    let mut live_in_block = vec![None; units.count()];
    for (index, block) in function.blocks.iter_mut().enumerate() {
        for &unit in &liveness.live_out[index] {
            live_in_block[unit] = Some(index);
        }
        block.insts.reverse();
        block.insts.retain(|inst| {
            let mut is_needed = !matches!(inst.kind, Kind::Copy) && !inst.is_constant();
            for unit in units.writes(inst) {
                is_needed |= live_in_block[unit].take() == Some(index);
            }
            for unit in units.reads(inst).filter(|_| is_needed) {
                live_in_block[unit] = Some(index);
            }
            is_needed
        });
        block.insts.reverse();
    }
}

/// After allocation: reads each value from its oldest holder, so that fewer instructions wait for
/// a copy, and keeps only the copies that are still needed.
pub fn simplify_copies(function: &mut Function, file: &RegisterFile) {
    let units = Numbering::new(function, file);
    let mut contents = Contents {
        units: &units,
        held: vec![Content::default(); file.unit_count.into()],
        values: 0,
    };
    for block in &mut function.blocks {
        (0..contents.held.len()).for_each(|unit| contents.overwrite(unit));
        for mut inst in take(&mut block.insts) {
            match inst.as_copy().filter(|(to, from)| to.bank == from.bank) {
                Some((to, from)) => contents.copy(to, from, &mut block.insts),
                None => {
                    contents.redirect_operands(&mut inst);
                    units
                        .writes(&inst)
                        .for_each(|unit| contents.overwrite(unit));
                    block.insts.push(inst);
                }
            }
        }
    }
    remove_dead(function, file);
}

#[derive(Clone, Copy, Default)]
struct Content {
    value: u32,
    /// The unit that the value was copied from, which may have lost it since.
    source: usize,
}

/// What each physical unit holds, within one block.
struct Contents<'a> {
    units: &'a Numbering<'a>,
    held: Vec<Content>,
    values: u32,
}

impl Contents<'_> {
    fn overwrite(&mut self, unit: usize) {
        self.values += 1;
        self.held[unit] = Content {
            value: self.values,
            source: unit,
        };
    }

    fn are_equal(&self, this: Reg, that: Reg) -> bool {
        let mut pairs = self.units.of(this).zip(self.units.of(that));
        pairs.all(|(this, that)| self.held[this].value == self.held[that].value)
    }

    fn oldest_holder(&self, reg: Reg) -> Reg {
        let units = self.units.of(reg);
        let source = self.held[units.start].source as u16;
        let older = Reg {
            name: Name::Physical(source),
            ..reg
        };
        let is_usable = older != reg
            && self.units.file.offers(reg.bank, source, units.len())
            && self.are_equal(reg, older);
        if is_usable { older } else { reg }
    }

    fn redirect_operands(&self, inst: &mut Inst) {
        // The convention fixes the operands of calls and returns.
        if matches!(inst.kind, Kind::Call(_) | Kind::Return) {
            return;
        }
        let tied = inst.tied();
        let early: SmallVec<[Reg; 4]> = inst.early_defs().into();
        for reg in inst.uses_mut().filter(|reg| Some(**reg) != tied) {
            let older = self.oldest_holder(*reg);
            let meets = |&def: &Reg| overlap(self.units.of(def), self.units.of(older));
            if !early.iter().any(meets) {
                *reg = older;
            }
        }
    }

    /// Adds the copies that make `to` hold what `from` does.
    fn copy(&mut self, to: Reg, from: Reg, code: &mut Vec<Inst>) {
        if self.are_equal(to, from) {
            return;
        }
        let width = match to.width {
            1 => 1,
            width => width.next_multiple_of(32),
        };
        let (to, from) = (to.part(0, width), self.oldest_holder(from.part(0, width)));
        let (targets, sources) = (self.units.of(to), self.units.of(from));
        if width > 32 && overlap(targets.clone(), sources.clone()) {
            let mut parts: Vec<u8> = (0..targets.len() as u8).collect();
            if targets.start > sources.start {
                parts.reverse();
            }
            for part in parts {
                self.copy(to.part(part, 32), from.part(part, 32), code);
            }
            return;
        }
        for (target, source) in targets.zip(sources) {
            let value = self.held[source].value;
            self.held[target] = Content { value, source };
        }
        code.push(Inst::copy(to, from));
    }
}

fn overlap(this: Range<usize>, that: Range<usize>) -> bool {
    this.start < that.end && that.start < this.end
}
