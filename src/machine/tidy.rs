//! Removes the copies that change nothing or that nothing reads.

use std::mem::take;
use std::ops::Range;

use smallvec::SmallVec;

use super::liveness::Numbering;
use super::{Function, Inst, Kind, Name, Reg, RegisterFile};

/// Removes the copies and pure instructions whose results are never read.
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
            let mut is_needed =
                !matches!(inst.kind, Kind::Copy) && !inst.is_constant() && !inst.is_pure();
            for unit in units.writes(inst) {
                is_needed |= live_in_block[unit].take() == Some(index) || units.is_reserved(unit);
            }
            for unit in units.reads(inst).filter(|_| is_needed) {
                live_in_block[unit] = Some(index);
            }
            is_needed
        });
        block.insts.reverse();
    }
}

/// Before allocation: a bit for each register operand that could as well be in any other register.
pub fn free_operands(inst: &Inst) -> u32 {
    let is_free = |reg: Reg| match reg.name {
        Name::Virtual(id, _) => {
            let is_same = |def: &Reg| matches!(def.name, Name::Virtual(own, _) if own == id);
            !inst.defs.iter().any(is_same) && !matches!(inst.kind, Kind::Asm(_))
        }
        Name::Physical(_) => false,
    };
    let operands = (0..u32::BITS).zip(inst.uses());
    operands
        .map(|(bit, reg)| u32::from(is_free(reg)) << bit)
        .sum()
}

/// After allocation: reads each value from its oldest holder, so that fewer instructions wait for
/// a copy, and keeps only the copies that are still needed. `free` has [`free_operands`] of each
/// instruction.
pub fn simplify_copies(function: &mut Function, file: &RegisterFile, free: &[u32]) {
    let mut free = free.iter().copied();
    let units = Numbering::new(function, file);
    let mut contents = Contents {
        units: &units,
        held: vec![Content::default(); file.unit_count.into()],
        values: 0,
        forgotten: 0,
    };
    for block in &mut function.blocks {
        contents.forget();
        for (mut inst, free) in take(&mut block.insts).into_iter().zip(&mut free) {
            if file.changes_lanes(&inst) {
                contents.forget();
            }
            // A reserved unit may change without a definition.
            let is_plain = |reg: Reg| !units.is_reserved(reg.unit().into());
            let copy = inst.as_copy().filter(|&(to, from)| {
                to.bank == from.bank && (to.name == from.name || is_plain(to) && is_plain(from))
            });
            match copy {
                Some((to, from)) => contents.copy(to, from, &mut block.insts),
                None => {
                    contents.redirect_operands(&mut inst, free);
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
    /// Nothing is known of the units that hold a value up to this one.
    forgotten: u32,
}

impl Contents<'_> {
    fn forget(&mut self) {
        self.forgotten = self.values;
    }

    fn is_known(&self, unit: usize) -> bool {
        self.held[unit].value > self.forgotten
    }

    fn overwrite(&mut self, unit: usize) {
        self.values += 1;
        self.held[unit] = Content {
            value: self.values,
            source: unit,
        };
    }

    fn are_equal(&self, this: Reg, that: Reg) -> bool {
        let mut pairs = self.units.of(this).zip(self.units.of(that));
        pairs.all(|(this, that)| {
            this == that || self.is_known(this) && self.held[this].value == self.held[that].value
        })
    }

    fn oldest_holder(&self, reg: Reg) -> Reg {
        let units = self.units.of(reg);
        let source = self.held[units.start].source as u16;
        let older = Reg {
            name: Name::Physical(source),
            ..reg
        };
        let is_usable = older != reg
            && self.is_known(units.start)
            && self.units.file.offers(reg.bank, source, units.len())
            && self.are_equal(reg, older);
        if is_usable { older } else { reg }
    }

    fn redirect_operands(&self, inst: &mut Inst, free: u32) {
        let early: SmallVec<[Reg; 4]> = inst.early_defs().into();
        let operands = (0..u32::BITS).zip(inst.uses_mut());
        for (_, reg) in operands.filter(|(bit, _)| free >> bit & 1 == 1) {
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
            if !self.is_known(source) {
                self.overwrite(source);
            }
            let value = self.held[source].value;
            self.held[target] = Content { value, source };
        }
        code.push(Inst::copy(to, from));
    }
}

fn overlap(this: Range<usize>, that: Range<usize>) -> bool {
    this.start < that.end && that.start < this.end
}
