//! Foresees which instructions could pair, and asks the allocator for the registers that allow it.

use smallvec::SmallVec;

use super::{EITHER_HALF, SECOND_HALF, SOURCE_BANKS};
use crate::isa::{Encoding, Resources};
use crate::machine::{Function, Inst, Name, Preference, Reg, Relation, Value};

/// How many instructions apart the two may be. Further apart, a reused register mostly parts them.
const REACH: usize = 6;

/// An instruction that has a short encoding, and so may be half of a pair.
struct Half {
    result: Reg,
    /// The vector register in each port. Where they may trade places, the second is one.
    sources: [Option<Reg>; 2],
    commutes: bool,
    literal: Option<u64>,
    fits_first: bool,
}

/// The mnemonic of an instruction with one line and no modifier.
fn plain_mnemonic(inst: &Inst) -> Option<&str> {
    let Encoding::Text(lines) = &inst.instruction()?.encoding else {
        return None;
    };
    let is_modified = inst.operands.iter().any(|operand| {
        let text = operand.form.as_ref().map_or("", |form| &form.text);
        text.starts_with(['-', '|'])
    });
    match lines.as_slice() {
        [line] if !is_modified && !line.ends_with("clamp") => line.split(' ').next(),
        _ => None,
    }
}

/// The register that `v_fma_f32` must overwrite to be a `v_fmac_f32`.
fn accumulator(inst: &Inst) -> Option<Reg> {
    match (plain_mnemonic(inst)?, inst.operands.last()?.value) {
        ("v_fma_f32", Value::Reg(reg)) if reg.bank == inst.defs[0].bank => Some(reg),
        _ => None,
    }
}

impl Half {
    fn of(inst: &Inst) -> Option<Self> {
        let (name, result) = (plain_mnemonic(inst)?, *inst.defs.first()?);
        let fits_first = EITHER_HALF.contains(&name) || accumulator(inst).is_some();
        if !fits_first && !SECOND_HALF.contains(&name) && name != "v_and_b32" {
            return None;
        }
        let vector = |index: usize| match inst.operands.get(index)?.value {
            Value::Reg(reg) if reg.bank == result.bank => Some(reg),
            _ => None,
        };
        let commutes = !matches!(name, "v_mov_b32" | "v_cndmask_b32" | "v_lshlrev_b32");
        let sources = match name {
            "v_cndmask_b32" => [vector(2), vector(1)],
            _ => [vector(0), vector(1)],
        };
        let literal = inst
            .operands
            .iter()
            .find_map(|operand| match operand.value {
                Value::Constant { bits, .. }
                    if operand.form.as_ref()?.uses != Resources::default() =>
                {
                    Some(bits)
                }
                _ => None,
            });
        Some(Self {
            result,
            sources: match sources {
                [first, None] if name != "v_mov_b32" => [None, first],
                sources => sources,
            },
            commutes,
            literal,
            fits_first,
        })
    }

    /// The registers that meet in each port, if the two can pair at all.
    fn meetings(&self, other: &Self) -> Option<SmallVec<[(Reg, Reg); 2]>> {
        let literals = self.literal.zip(other.literal);
        if !(self.fits_first || other.fits_first) || literals.is_some_and(|(a, b)| a != b) {
            return None;
        }
        let turns = |half: &Self| half.commutes && half.sources[0].is_some();
        let [first, second] = other.sources;
        let orders = [[first, second], [second, first]];
        let orders = &orders[..1 + usize::from(turns(self) || turns(other))];
        orders.iter().find_map(|order| {
            let ports = self.sources.iter().zip(order);
            let met: SmallVec<[(Reg, Reg); 2]> = ports.filter_map(|(a, b)| a.zip(*b)).collect();
            met.iter().all(|(a, b)| a.name != b.name).then_some(met)
        })
    }
}

fn reads(inst: &Inst, reg: Reg) -> bool {
    inst.uses().any(|own| match (own.name, reg.name) {
        (Name::Virtual(own, _), Name::Virtual(id, _)) => own == id,
        (own, name) => own == name,
    })
}

/// A sum of a product is shorter in the register of its addend.
pub fn accumulators(function: &Function) -> Vec<Preference> {
    let same = |inst: &Inst| Some(Preference(accumulator(inst)?, Relation::Same, inst.defs[0]));
    function.insts().filter_map(same).collect()
}

pub fn accumulators_and_pairs(function: &Function) -> Vec<Preference> {
    let mut preferences = accumulators(function);
    for insts in function.blocks.iter().map(|block| &block.insts) {
        let mut unpaired: Vec<(usize, Half)> = Vec::new();
        for (index, inst) in insts.iter().enumerate() {
            if !inst.is_pure() && inst.as_copy().is_none() {
                unpaired.clear();
            }
            let Some(later) = Half::of(inst) else {
                continue;
            };
            unpaired.retain(|&(at, _)| index - at <= REACH);
            let partner = |(place, (at, earlier)): (usize, &(usize, Half))| {
                let between = &insts[at + 1..index];
                let rises =
                    !(between.iter().flat_map(|own| &own.defs)).any(|&def| reads(inst, def));
                let sinks = !between.iter().any(|own| reads(own, earlier.result));
                let is_free = !reads(inst, earlier.result) && (rises || sinks);
                Some((place, is_free.then(|| earlier.meetings(&later))??))
            };
            let Some((place, meetings)) = unpaired.iter().enumerate().find_map(partner) else {
                unpaired.push((index, later));
                continue;
            };
            let (at, earlier) = unpaired.remove(place);
            preferences.push(Preference(earlier.result, Relation::Apart(2), later.result));
            let apart = |(a, b)| Preference(a, Relation::Apart(SOURCE_BANKS), b);
            preferences.extend(meetings.into_iter().map(apart));
            // The later one overwrites nothing that it passes, and as a first half nothing that the second reads.
            let passed = &insts[at + usize::from(earlier.fits_first)..index];
            let passed = passed.iter().flat_map(Inst::registers);
            let vectors = passed.filter(|reg| reg.bank == later.result.bank);
            preferences
                .extend(vectors.map(|reg| Preference(reg, Relation::Different, later.result)));
        }
    }
    preferences
}
