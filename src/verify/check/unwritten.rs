//! AMDGPU's instructions whose meanings the rule language cannot state, since they read `exec`, combine
//! lanes or make two accesses, and those of any target that change no value.

use super::state::{Machine, Sharing, bits_of};
use crate::isa::{Instruction, Reduction};
use crate::machine::Inst;
use crate::meaning::interpret::{Settle, Stop};
use crate::meaning::mask;

const WITHOUT_EFFECT: [&str; 4] = [
    "keep_order",
    "keep_all_in_order",
    "wait_for_all",
    "prefetch",
];

/// One lane's result, from its number, the mask of the active lanes and its operands.
fn of_lane(name: &str, lane: u8, active: u64, args: &[u64]) -> Option<u64> {
    let below = (1u64 << lane) - 1;
    let count = |bits: u64| u64::from(bits.count_ones());
    let stem = name.trim_end_matches("_32").trim_end_matches("_64");
    Some(match (stem, args) {
        ("active_lanes", []) => active,
        ("count_of_lanes", []) => count(active),
        ("rank_of_lane", []) => count(active & below),
        ("first_of_lanes", []) => active.wrapping_neg() >> lane & 1,
        ("low_lanes_below", []) => count(below & mask(32)),
        ("v_mbcnt_lo", &[bits, sum]) => count(bits & below) + sum,
        ("v_mbcnt_hi", &[bits, sum]) => count(bits & below >> 32) + sum,
        // The grid has no clusters.
        ("cluster_number", []) => 0,
        _ => return None,
    })
}

impl<D: Settle> Machine<'_, D> {
    /// Says whether it knows the instruction.
    pub(super) fn run_unwritten(
        &mut self,
        instruction: &Instruction,
        inst: &Inst,
        active: &[u8],
    ) -> Result<bool, Stop> {
        if instruction.has("undefined") {
            self.destroy_registers(&inst.defs, active);
        } else if instruction.has("two-addresses") {
            for &lane in active {
                self.lane = lane;
                self.access_twice(instruction, inst)?;
            }
        } else if instruction.has("whole-wave") {
            return self.combine_lanes(instruction, inst, active);
        } else if !WITHOUT_EFFECT.contains(&&*instruction.name) {
            return self.count_lanes(instruction, inst, active);
        }
        Ok(true)
    }

    /// The operands are an address, two indices, the bytes that an index counts, and any values.
    fn access_twice(&mut self, instruction: &Instruction, inst: &Inst) -> Result<(), Stop> {
        let args = self.arguments(instruction, inst, None)?;
        for half in 0..2 {
            let [base, index, unit] = [0, 1 + half, 3].map(|at| args[at]);
            let (index, unit) = (self.d.settle(index), self.d.settle(unit));
            let address = self.d.settle(base).wrapping_add(index * unit);
            match inst.defs.first() {
                Some(result) => {
                    let width = result.width / 2;
                    let value = self.load(address, width / 8);
                    self.write(result.part(half as u8 * (width / 32) as u8, width), value);
                }
                None => self.store(address, args[4 + half])?,
            }
        }
        Ok(())
    }

    fn reduction(&self, instruction: &Instruction) -> Option<Reduction> {
        let (isa, name) = (
            self.routine.job.isa,
            instruction.name.strip_prefix("wave_")?,
        );
        let mut all = isa.reductions(name).iter();
        all.find(|reduction| reduction.ty == instruction.operands[0].ty)
            .cloned()
    }

    /// The result is a prefix, and the temps named `total` hold the words of the total's parts.
    /// `eopt verify` proves that the instruction's lines compute these.
    fn combine_lanes(
        &mut self,
        instruction: &Instruction,
        inst: &Inst,
        active: &[u8],
    ) -> Result<bool, Stop> {
        let (results, temps) = inst.defs.split_at(instruction.bank.is_some().into());
        let includes_own = instruction.has("through");
        let is_described = results.is_empty() || includes_own || instruction.has("before");
        let (Some(reduction), Some(operand), true) = (
            self.reduction(instruction),
            inst.uses().next(),
            is_described,
        ) else {
            return Ok(false);
        };
        let width = reduction.ty.bits();
        let identity = self.d.constant(width, reduction.identity);
        let mut total = identity;
        for &lane in active {
            self.lane = lane;
            let (before, own) = (total, self.read(operand));
            total = self.evaluate(&reduction.combine, width, &[before, own])?;
            let prefix = if includes_own { total } else { before };
            results.iter().for_each(|&reg| self.write(reg, prefix));
        }
        self.destroy_registers(temps, &self.present.clone());
        let named = temps.iter().zip(&instruction.temps);
        let words = named.filter(|(_, (name, ..))| name.starts_with("total"));
        for (low, (&reg, _)) in (0..).step_by(32).zip(words) {
            let part = if low < width { total } else { identity };
            let word = self.d.extract(part, low % width, 32);
            self.write(reg, word);
        }
        Ok(true)
    }

    fn count_lanes(
        &mut self,
        instruction: &Instruction,
        inst: &Inst,
        active: &[u8],
    ) -> Result<bool, Stop> {
        let (Some(wave), Some((&result, temps))) = (self.wave, inst.defs.split_first()) else {
            return Ok(false);
        };
        let (name, lanes) = (&instruction.name, bits_of(active));
        if of_lane(name, 0, lanes, &vec![0; instruction.operands.len()]).is_none() {
            return Ok(false);
        }
        self.destroy_registers(temps, active);
        if self.sharing(result.bank) == Sharing::Mask {
            let bit = |lane: u8| Some(of_lane(name, lane, lanes, &[])? << lane);
            self.write_mask(result, (0..wave.size).filter_map(bit).sum());
            return Ok(true);
        }
        for lane in self.runners(result, active) {
            self.lane = lane;
            let args = self.arguments(instruction, inst, None)?.into_iter();
            let args: Vec<u64> = args.map(|arg| self.d.settle(arg)).collect();
            let bits = of_lane(name, lane, lanes, &args).expect("the name is known");
            let value = self.d.constant(result.width, bits & mask(result.width));
            self.write(result, value);
        }
        Ok(true)
    }
}
