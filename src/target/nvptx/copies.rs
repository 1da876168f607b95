//! Removes the copies that phis leave behind, by giving both ends one register where their values allow.

use std::ops::RangeInclusive;
use std::sync::Arc;

use cranelift_entity::EntitySet;
use rustc_hash::FxHashMap;

use crate::isa::Isa;
use crate::machine::{
    BankLayout, Function, Inst, Kind, Numbering, Reg, RegisterFile, VReg, coalesce, timelines,
};

/// Computes a phi's next value after the last use of its present one, so that they can share.
fn delay_next_values(insts: &mut Vec<Inst>) {
    let mut reads: FxHashMap<Option<VReg>, RangeInclusive<usize>> = FxHashMap::default();
    let mut last_write: FxHashMap<Option<VReg>, usize> = FxHashMap::default();
    for (index, inst) in insts.iter().enumerate() {
        for reg in inst.uses() {
            let range = reads.entry(reg.virtual_id()).or_insert(index..=index);
            *range = *range.start()..=index;
        }
        last_write.extend(inst.defs.iter().map(|&reg| (reg.virtual_id(), index)));
    }
    let mut places: Vec<(usize, bool)> = (0..insts.len()).map(|index| (index, false)).collect();
    for (phi, next) in insts.iter().filter_map(Inst::as_copy) {
        let place_of_step = || {
            let (present, _) = insts[*reads.get(&phi.virtual_id())?.start()].as_copy()?;
            let last_use = *reads.get(&present.virtual_id())?.end();
            let step = *last_write.get(&next.virtual_id())?;
            let stays = |reg: Reg| {
                last_write
                    .get(&reg.virtual_id())
                    .is_none_or(|&own| own < step)
            };
            let may_move = insts[step].is_pure()
                && insts[step].defs.len() == 1
                && insts[step].uses().all(stays);
            (may_move && step < last_use && last_use < *reads[&next.virtual_id()].start())
                .then_some((step, last_use))
        };
        if let Some((step, last_use)) = place_of_step() {
            places[step] = (last_use, true);
        }
    }
    let mut placed: Vec<((usize, bool), Inst)> = places.into_iter().zip(insts.drain(..)).collect();
    placed.sort_by_key(|&(place, _)| place);
    insts.extend(placed.into_iter().map(|(_, inst)| inst));
}

pub fn remove(function: &mut Function, isa: &Isa) {
    if function.insts().all(|inst| inst.as_copy().is_none()) {
        return;
    }
    for block in function.blocks.iter_mut().filter(|own| own.loop_depth > 0) {
        delay_next_values(&mut block.insts);
    }
    // Under llc a result never has an operand's register, so inline PTX seldom bothers to say `&`.
    for inst in function
        .blocks
        .iter_mut()
        .flat_map(|block| &mut block.insts)
    {
        if let Kind::Asm(assembly) = &mut inst.kind {
            Arc::make_mut(assembly).writes_early = true;
        }
    }
    let unbounded = BankLayout {
        order: Vec::new(),
        least_units: 1,
        pair_alignment: 1,
        spread: 0,
        pressure_limit: usize::MAX,
        spill_bank: None,
        ..Default::default()
    };
    let file = RegisterFile {
        unit_count: 0,
        banks: vec![unbounded; isa.library.banks.len()],
        runtime_calls: None,
        ..Default::default()
    };
    // ptxas removes copies too.
    if Numbering::check_size(function, &file).is_err() {
        return;
    }
    let units = Numbering::new(function, &file);
    let lines = timelines(function, &units);
    let groups = coalesce(function, &units, &lines, &EntitySet::new());
    for block in &mut function.blocks {
        block.insts.retain(|inst| !groups.absorbs(inst));
        for reg in block.insts.iter_mut().flat_map(|inst| inst.registers_mut()) {
            reg.name = groups.resolve(reg.name);
        }
    }
}
