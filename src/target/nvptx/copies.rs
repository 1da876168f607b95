//! Removes the copies that phis leave behind, by giving both ends one register where their values allow.

use std::sync::Arc;

use cranelift_entity::EntitySet;

use crate::isa::Isa;
use crate::machine::{BankLayout, Function, Kind, Numbering, RegisterFile, coalesce, timelines};

pub fn remove(function: &mut Function, isa: &Isa) {
    if function.insts().all(|inst| inst.as_copy().is_none()) {
        return;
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
