//! A mask has a bit for each lane, yet every write changes all of them. This keeps the bits of the
//! lanes that wait, and finds the masks whose bits are zero in the lanes that are not active.

use std::mem::take;

use cranelift_entity::{EntitySet, SecondaryMap};

use super::draft::{Drafter, Logic};
use super::plan::Plan;
use crate::isa::Encoding;
use crate::machine::{self, Inst, Kind, Reg, VReg, Value};

#[derive(Clone, Copy, Default)]
struct Life {
    writes: usize,
    last_use: usize,
    is_written_yet: bool,
    constant: Option<bool>,
    /// It is zero outside the lanes of this block.
    within: Option<usize>,
}

pub struct Masks {
    lives: SecondaryMap<VReg, Life>,
    /// Those that take their bits from several instructions, or from several rounds of a loop.
    pub merged: EntitySet<VReg>,
}

impl Masks {
    /// `sources` has for each block the first that is known to have the same lanes.
    pub fn merge(
        code: &mut machine::Function,
        plan: &Plan,
        drafter: &Drafter,
        sources: &[usize],
    ) -> Self {
        let mut masks = Self {
            lives: SecondaryMap::new(),
            merged: EntitySet::new(),
        };
        for (index, block) in code.blocks.iter().enumerate() {
            for inst in &block.insts {
                let uses = inst.uses().filter_map(Reg::virtual_id);
                uses.for_each(|id| masks.lives[id].last_use = index);
                let defs = inst.defs.iter().copied().filter_map(Reg::virtual_id);
                defs.for_each(|id| masks.lives[id].writes += 1);
            }
        }
        for (index, &source) in sources.iter().enumerate() {
            let mut insts = Vec::new();
            for inst in take(&mut code.blocks[index].insts) {
                let mask = inst.defs.first().filter(|def| def.bank == drafter.bank);
                match mask.copied().and_then(Reg::virtual_id) {
                    Some(id) if masks.must_merge(id, index, plan) => {
                        masks.merged.insert(id);
                        masks.write_active_bits(inst, source, code, drafter, &mut insts);
                    }
                    id => {
                        id.into_iter().for_each(|id| masks.note(id, &inst, source));
                        insts.push(inst);
                    }
                }
            }
            code.blocks[index].insts = insts;
        }
        masks
    }

    fn life(&self, reg: Reg) -> Life {
        reg.virtual_id()
            .map_or(Life::default(), |id| self.lives[id])
    }

    pub fn is_within(&self, mask: Reg, source: usize) -> bool {
        self.life(mask).within == Some(source)
    }

    fn must_merge(&mut self, id: VReg, block: usize, plan: &Plan) -> bool {
        let life = &mut self.lives[id];
        let is_first = !std::mem::replace(&mut life.is_written_yet, true);
        let is_joined = !is_first && life.last_use > block && plan.is_awaited(life.last_use);
        is_joined || plan.outlives_round(block, life.last_use)
    }

    fn note(&mut self, id: VReg, inst: &Inst, source: usize) {
        if self.lives[id].writes > 1 {
            return;
        }
        self.lives[id].within = self.stays_within(inst, source).then_some(source);
        if inst.is_constant()
            && let [operand] = &inst.operands[..]
            && let Value::Constant { bits, width: 1 } = operand.value
        {
            self.lives[id].constant = Some(bits != 0);
        }
    }

    /// The vector unit writes zeros for the lanes that are not active.
    fn stays_within(&self, inst: &Inst, source: usize) -> bool {
        let mut operands = inst.uses().map(|reg| self.is_within(reg, source));
        let text = match inst.instruction().map(|own| &own.encoding) {
            Some(Encoding::Text(lines)) => lines.last().map_or("", String::as_str),
            _ => return matches!(inst.kind, Kind::Copy) && operands.all(|is_within| is_within),
        };
        let starts = |prefix: &str| text.starts_with(prefix);
        match () {
            _ if starts("s_and_b") => operands.any(|is_within| is_within),
            _ if starts("s_and_not1_") => operands.next() == Some(true),
            _ if starts("s_or_b") || starts("s_xor_b") => operands.all(|is_within| is_within),
            _ => starts("v_cmp_"),
        }
    }

    fn write_active_bits(
        &self,
        mut inst: Inst,
        source: usize,
        code: &mut machine::Function,
        drafter: &Drafter,
        insts: &mut Vec<Inst>,
    ) {
        let (mask, exec) = (inst.defs[0], drafter.exec);
        let is_within = self.stays_within(&inst, source);
        let mut value = match inst.as_copy() {
            Some((_, from)) => from,
            None => {
                inst.defs[0] = drafter.new_mask(code);
                let result = inst.defs[0];
                insts.push(inst);
                result
            }
        };
        let constant = self.life(value).constant;
        if constant.is_none() && !is_within {
            let active = drafter.new_mask(code);
            insts.push(drafter.logic(Logic::And, active, value, exec));
            value = active;
        }
        if constant != Some(true) {
            insts.push(drafter.logic(Logic::AndNot, mask, mask, exec));
        }
        match constant {
            Some(false) => {}
            Some(true) => insts.push(drafter.logic(Logic::Or, mask, mask, exec)),
            None => insts.push(drafter.logic(Logic::Or, mask, mask, value)),
        }
    }
}
