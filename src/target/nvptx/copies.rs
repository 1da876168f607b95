//! Removes the copies that phis leave behind, by giving both ends one register where their values allow.

use cranelift_entity::EntitySet;

use crate::isa::Isa;
use crate::machine::{BankLayout, Function, Numbering, RegisterFile, coalesce, timelines};

pub fn remove(function: &mut Function, isa: &Isa) {
    if function.insts().all(|inst| inst.as_copy().is_none()) {
        return;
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
