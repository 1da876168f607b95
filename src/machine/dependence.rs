//! The order that the instructions of a block must keep.

use rustc_hash::FxHashMap;

use super::{Inst, Name, Region, RegisterFile};

/// Objects share this many histories, which bounds the edges of an access that may touch any.
const OBJECT_CLASSES: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hazard {
    ReadAfterWrite,
    WriteAfterRead,
    WriteAfterWrite,
    /// Both touch memory or have another effect, or one is a fence for the other.
    Order,
}

#[derive(Clone, Copy, Debug)]
pub struct Dependence {
    /// The index of the earlier instruction.
    pub on: usize,
    pub hazard: Hazard,
}

/// The last write of one unit, or of some other state, and the reads since.
#[derive(Default)]
struct History {
    write: Option<usize>,
    reads: Vec<usize>,
}

impl History {
    /// Adds the edges that keep this access after those that it conflicts with.
    fn order(&mut self, index: usize, writes: bool, edges: &mut Vec<Dependence>) {
        let mut add = |on: usize| {
            let hazard = Hazard::Order;
            let is_known = |edge: &Dependence| (edge.on, edge.hazard) == (on, hazard);
            if !edges.last().is_some_and(is_known) {
                edges.push(Dependence { on, hazard });
            }
        };
        self.write.into_iter().for_each(&mut add);
        if writes {
            self.write = Some(index);
            self.reads.drain(..).for_each(add);
        } else {
            self.reads.push(index);
        }
    }
}

/// For each instruction, the earlier ones that it depends on. Terminators get no extra edges.
/// Accesses whose regions cannot overlap may pass each other.
pub fn dependences(insts: &[Inst], file: &RegisterFile) -> Vec<Vec<Dependence>> {
    let has_objects = insts
        .iter()
        .any(|inst| matches!(inst.region, Region::Object(_)));
    let classes = |inst: &Inst| match inst.region {
        Region::ReadOnly if inst.is_plain_load() => 0..0,
        Region::Object(number) => {
            let class = number as usize % OBJECT_CLASSES;
            class..class + 1
        }
        _ if has_objects => 0..OBJECT_CLASSES,
        _ => 0..1,
    };
    let mut units: FxHashMap<Name, History> = FxHashMap::default();
    let mut memory: [History; OBJECT_CLASSES] = Default::default();
    let (mut lanes, mut fences) = (History::default(), History::default());
    let has_fence = insts.iter().any(is_fence);
    let changes_lanes = insts.iter().any(|inst| file.changes_lanes(inst));
    let edge = |hazard: Hazard| move |on: usize| Dependence { on, hazard };
    let edges_of = |(index, inst): (usize, &Inst)| {
        let mut edges: Vec<Dependence> = Vec::new();
        for unit in inst.uses().flat_map(|reg| file.units(reg)) {
            let history = units.entry(unit).or_default();
            edges.extend(history.write.map(edge(Hazard::ReadAfterWrite)));
            history.reads.push(index);
        }
        let clobbered = file.clobbers(inst).iter().map(|&unit| Name::Physical(unit));
        let defined = inst.defs.iter().flat_map(|&reg| file.units(reg));
        for unit in defined.chain(clobbered) {
            let history = units.entry(unit).or_default();
            let overwritten = history.write.replace(index);
            let is_known = |&on: &usize| {
                let last = edges.last();
                last.is_some_and(|last| (last.on, last.hazard) == (on, Hazard::WriteAfterWrite))
            };
            let overwritten = overwritten.filter(|on| !is_known(on));
            edges.extend(overwritten.map(edge(Hazard::WriteAfterWrite)));
            edges.extend(history.reads.drain(..).map(edge(Hazard::WriteAfterRead)));
        }
        let is_effect = inst.is_ordered() || inst.is_plain_load();
        if is_effect {
            for history in &mut memory[classes(inst)] {
                history.order(index, inst.is_ordered(), &mut edges);
            }
        }
        if changes_lanes {
            let writes = file.changes_lanes(inst);
            if writes || is_effect || inst.registers().any(|reg| !file.layout(reg.bank).uniform) {
                lanes.order(index, writes, &mut edges);
            }
        }
        if has_fence {
            fences.order(index, is_fence(inst), &mut edges);
        }
        edges.retain(|edge| edge.on != index);
        edges
    };
    insts.iter().enumerate().map(edges_of).collect()
}

fn is_fence(inst: &Inst) -> bool {
    inst.has_trait("fence")
}
