//! The wave may skip a block that a lane would have run. This starts the life of each scalar register
//! and mask in a block that the wave cannot skip on its way to the register's uses.

use cranelift_entity::{EntitySet, SecondaryMap};
use rustc_hash::FxHashMap;

use super::draft::Drafter;
use super::graph::Graph;
use crate::ir::cfg::Dominators;
use crate::machine::{self, Inst, Name, Reg, VReg};

pub struct Starts<'a> {
    pub graph: &'a Graph,
    pub drafter: &'a Drafter<'a>,
    /// For each block of the code, the block of the graph that it belongs to.
    pub owners: &'a [usize],
    /// The masks that collect lanes, and so start empty.
    pub collectors: &'a EntitySet<VReg>,
    /// The masks that keep the bits of other lanes.
    pub merged: &'a EntitySet<VReg>,
}

/// Where a register is named.
#[derive(Clone, Copy)]
struct Mentions {
    /// The block, and the place in it.
    first: (usize, usize),
    last: usize,
    dominator: usize,
}

impl Starts<'_> {
    pub fn add(&self, code: &mut machine::Function) {
        let successors = code.blocks.iter().map(|block| block.successors().to_vec());
        let dominators = Dominators::new(&successors.collect::<Vec<_>>(), 0);
        let mut added: FxHashMap<usize, Vec<Inst>> = FxHashMap::default();
        for (id, mentions) in mentions(code, &dominators).iter() {
            let Some(mentions) = *mentions else { continue };
            let is_collector = self.collectors.contains(id);
            let mut start = mentions.dominator;
            while (is_collector || self.merged.contains(id)) && self.is_too_deep(start, mentions) {
                start = dominators.parent(start).expect("the entry is in no loop");
            }
            let (bank, width) = code.registers[id];
            let name = Name::Virtual(id, 0);
            let reg = Reg { name, bank, width };
            let (block, place) = mentions.first;
            let first = &mut code.blocks[block].insts[place];
            match (start == block, is_collector) {
                (true, true) => {
                    let lanes = first.uses().last();
                    *first = Inst::copy(reg, lanes.expect("a collector is first added to"));
                }
                (true, false) => {}
                (false, true) => added
                    .entry(start)
                    .or_default()
                    .push(self.drafter.clear(reg)),
                (false, false) => {
                    (added.entry(start).or_default()).push(self.drafter.undefined(reg));
                }
            }
        }
        for (index, block) in code.blocks.iter_mut().enumerate() {
            // The first place keeps a compare beside its branch.
            let place = if index == 0 { block.insts.len() - 1 } else { 0 };
            let insts = added.remove(&index).unwrap_or_default();
            block.insts.splice(place..place, insts);
        }
    }

    /// Whether the block is in a loop that some mention is not in.
    fn is_too_deep(&self, block: usize, mentions: Mentions) -> bool {
        let own = self.graph.loop_of[self.owners[block]];
        own.is_some_and(|own| !self.graph.loops[own].holds(self.owners[mentions.last]))
    }
}

fn mentions(
    code: &machine::Function,
    dominators: &Dominators,
) -> SecondaryMap<VReg, Option<Mentions>> {
    let mut all = SecondaryMap::<VReg, Option<Mentions>>::new();
    for (index, block) in code.blocks.iter().enumerate() {
        for (place, inst) in block.insts.iter().enumerate() {
            let shared = inst
                .registers()
                .filter(|reg| Some(reg.bank) != code.lane_bank);
            for id in shared.filter_map(Reg::virtual_id) {
                let mentions = all[id].get_or_insert(Mentions {
                    first: (index, place),
                    last: index,
                    dominator: index,
                });
                mentions.last = index;
                mentions.dominator = dominators.common(mentions.dominator, index);
            }
        }
    }
    all
}
