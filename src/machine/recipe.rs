//! Finds the values that can be made again where they are needed, instead of being kept or spilled.

use cranelift_entity::{EntitySet, SecondaryMap};
use rustc_hash::FxHashMap;

use super::coalesce::Groups;
use super::liveness::Numbering;
use super::timeline::Timeline;
use super::{Function, Inst, Name, Reg, VReg};

/// An instruction that reads registers is repeated only if it costs no more than this.
const MOST_COST: f32 = 2.25;

/// The groups that hold just one value which can be made anywhere, with the instruction for it.
pub type Recipes = FxHashMap<VReg, Inst>;

pub fn constants(function: &Function, units: &Numbering, groups: &Groups) -> Recipes {
    find(function, units, groups, |_, inst| inst.is_constant())
}

/// The cheap values whose operands never change, and need not live longer for their sake.
/// The operands are none of `apart`, whose lives must not grow.
pub fn cheap_values(
    function: &Function,
    units: &Numbering,
    lines: &[Timeline],
    groups: &Groups,
    apart: &EntitySet<VReg>,
) -> Recipes {
    let mut writes = vec![0u32; units.count()];
    for unit in function.insts().flat_map(|inst| units.writes(inst)) {
        writes[unit] += 1;
    }
    let mut is_in_first_block = SecondaryMap::<VReg, bool>::new();
    for def in function.blocks[0].insts.iter().flat_map(|inst| &inst.defs) {
        if let Name::Virtual(id, _) = def.name {
            is_in_first_block[id] = true;
        }
    }
    let serves = |operand: Reg, result: Reg, end: u32| {
        let Name::Virtual(id, _) = operand.name else {
            return false;
        };
        let lives_on = |unit: usize| {
            let last = lines[unit].segments().next_back();
            last.is_some_and(|last| last.end >= end)
        };
        let is_at_hand = match function.lane_bank {
            // A scalar may change while a lane waits, unless it is written before any lane does.
            // To keep one is cheaper than to keep a register of every lane.
            Some(lanes) if operand.bank != result.bank => {
                result.bank == lanes && is_in_first_block[id]
            }
            Some(_) if result.width == 1 => false,
            _ => units.of(operand).all(lives_on),
        };
        is_at_hand && !apart.contains(id) && units.of(operand).all(|unit| writes[unit] == 1)
    };
    find(function, units, groups, |id, inst| {
        let (_, end) = groups.0[id].hull().unwrap_or_default();
        inst.is_pure()
            && inst.defs.len() == 1
            && !inst.is_constant()
            && cost(inst) <= MOST_COST
            && inst.uses().all(|reg| serves(reg, inst.defs[0], end))
    })
}

fn find(
    function: &Function,
    units: &Numbering,
    groups: &Groups,
    suits: impl Fn(VReg, &Inst) -> bool,
) -> Recipes {
    let (mut recipes, mut written) = (Recipes::default(), EntitySet::new());
    for inst in function.insts().filter(|inst| !groups.absorbs(inst)) {
        for &def in &inst.defs {
            let Some((id, _)) = groups.leader(def) else {
                continue;
            };
            let is_whole = units.of(def).len() == groups.0[id].lines.len();
            if written.insert(id) && is_whole && suits(id, inst) {
                recipes.insert(id, inst.clone());
            } else {
                recipes.remove(&id);
            }
        }
    }
    recipes
}

/// What the instruction and its operands' forms cost.
pub fn cost(inst: &Inst) -> f32 {
    let forms = inst.operands.iter().filter_map(|own| own.form.as_ref());
    let extra: f32 = forms.map(|form| form.cost).sum();
    inst.instruction()
        .map_or(f32::INFINITY, |own| own.cost.cost + extra)
}
