//! The order that the instructions of a block must keep.

use rustc_hash::FxHashMap;

use super::{Inst, Kind, Name, RegisterFile};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hazard {
    ReadAfterWrite,
    WriteAfterRead,
    WriteAfterWrite,
    /// Both touch memory or have another effect.
    Order,
}

#[derive(Clone, Copy, Debug)]
pub struct Dependence {
    /// The index of the earlier instruction.
    pub on: usize,
    pub hazard: Hazard,
}

/// The last write of one unit, or of memory, and the reads since.
#[derive(Default)]
struct History {
    write: Option<usize>,
    reads: Vec<usize>,
}

/// For each instruction, the earlier ones that it depends on. Terminators get no extra edges.
pub fn dependences(insts: &[Inst], file: &RegisterFile) -> Vec<Vec<Dependence>> {
    let mut units: FxHashMap<Name, History> = FxHashMap::default();
    let mut memory = History::default();
    let edge = |hazard: Hazard| move |on: usize| Dependence { on, hazard };
    let edges_of = |(index, inst): (usize, &Inst)| {
        let mut edges: Vec<Dependence> = Vec::new();
        for unit in inst.uses().flat_map(|reg| file.units(reg)) {
            let history = units.entry(unit).or_default();
            edges.extend(history.write.map(edge(Hazard::ReadAfterWrite)));
            history.reads.push(index);
        }
        let calls = file
            .runtime_calls
            .iter()
            .filter(|_| matches!(inst.kind, Kind::Call(_)));
        let clobbered = calls
            .flat_map(|calls| &calls.clobbered)
            .map(|&unit| Name::Physical(unit));
        for unit in inst
            .defs
            .iter()
            .flat_map(|&reg| file.units(reg))
            .chain(clobbered)
        {
            let history = units.entry(unit).or_default();
            edges.extend(
                history
                    .write
                    .replace(index)
                    .map(edge(Hazard::WriteAfterWrite)),
            );
            edges.extend(history.reads.drain(..).map(edge(Hazard::WriteAfterRead)));
        }
        if inst.is_ordered() {
            let earlier = memory
                .write
                .replace(index)
                .into_iter()
                .chain(memory.reads.drain(..));
            edges.extend(earlier.map(edge(Hazard::Order)));
        } else if inst.is_plain_load() {
            edges.extend(memory.write.map(edge(Hazard::Order)));
            memory.reads.push(index);
        }
        edges.retain(|edge| edge.on != index);
        edges
    };
    insts.iter().enumerate().map(edges_of).collect()
}
