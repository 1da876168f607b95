//! Removes the stores to spill slots that no load reads, since registers served every use.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Spills;
use crate::isa::abi::Place;
use crate::machine::liveness::Accesses;
use crate::machine::{Function, Inst, Kind, Name, Path, RegisterFile};

/// The room for one spilled unit.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Cell {
    Frame(u32),
    Lane(Name, u8),
}

impl Spills {
    pub fn remove_unread_stores(&self, function: &mut Function, file: &RegisterFile) {
        if function.frame.size == self.first_slot && self.holders.is_empty() {
            return;
        }
        let (mut numbers, mut paths) = (FxHashMap::default(), Vec::new());
        for cell in function.insts().flat_map(|inst| self.cells(inst, file)) {
            numbers.entry(cell).or_insert_with(|| {
                paths.push(match cell {
                    Cell::Frame(_) => Path::Lane,
                    Cell::Lane(..) => Path::Wave,
                });
                paths.len() - 1
            });
        }
        let touched = |inst: &Inst| self.cells(inst, file).into_iter().map(|at| numbers[&at]);
        let stores = |inst: &Inst| matches!(inst.kind, Kind::Write(_) | Kind::WriteLane(_));
        let mut accesses = Accesses::new(paths.len());
        for (index, block) in function.blocks.iter().enumerate() {
            for inst in &block.insts {
                touched(inst).for_each(|cell| match stores(inst) {
                    true => accesses.write(cell, index),
                    false => accesses.read(cell, index),
                });
            }
        }
        let liveness = accesses.solve(function, &paths);
        let mut live_in_block = vec![None; paths.len()];
        for (index, block) in function.blocks.iter_mut().enumerate() {
            for &cell in &liveness.live_out[index] {
                live_in_block[cell] = Some(index);
            }
            block.insts.reverse();
            block.insts.retain(|inst| {
                let mut is_needed = !stores(inst) || touched(inst).next().is_none();
                for cell in touched(inst) {
                    is_needed |= live_in_block[cell] == Some(index);
                    live_in_block[cell] = Some(index).filter(|_| !stores(inst));
                }
                is_needed
            });
            block.insts.reverse();
        }
    }

    fn cells(&self, inst: &Inst, file: &RegisterFile) -> SmallVec<[Cell; 4]> {
        let mut cells = SmallVec::new();
        match inst.kind {
            Kind::Read(Place::Frame { offset }) | Kind::Write(Place::Frame { offset })
                if offset >= self.first_slot =>
            {
                let units = inst.registers().flat_map(|reg| file.units(reg));
                let offsets = (offset..).step_by(4).zip(units);
                cells.extend(offsets.map(|(at, _)| Cell::Frame(at)));
            }
            Kind::WriteLane(lane) => cells.push(Cell::Lane(inst.defs[0].name, lane)),
            Kind::ReadLane(lane) => cells.extend(inst.uses().map(|reg| Cell::Lane(reg.name, lane))),
            _ => {}
        }
        cells
    }
}
