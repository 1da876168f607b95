//! The values of a block, one for each unit that is written. A copy makes no new one, since
//! allocation is expected to remove it.

use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::graph::Graph;
use crate::isa::Bank;
use crate::machine::liveness::Numbering;
use crate::machine::{Function, Inst, Kind};

/// A value with more readers than this is not worth ordering them for one copy.
const MOST_READERS: usize = 32;

pub struct Value {
    pub bank: Bank,
    /// None for a value from another block.
    pub writer: Option<usize>,
    pub readers: SmallVec<[usize; 2]>,
    pub is_live_out: bool,
    /// The physical unit that it arrives in.
    arrives_in: Option<usize>,
    /// The node that first needs its register. That is its writer, or heads a chain of tied operands.
    claimant: Option<usize>,
}

#[derive(Default)]
pub struct Values {
    pub all: Vec<Value>,
    /// For each node.
    pub read_by: Vec<SmallVec<[usize; 4]>>,
    /// A value, and a node that would like to put its result in that value's register.
    successions: Vec<(usize, usize)>,
}

impl Values {
    /// The readers of a value, and a node that saves a copy by coming after all of them.
    pub fn overwrites(&self) -> impl Iterator<Item = (&[usize], usize)> {
        self.successions.iter().filter_map(|&(value, node)| {
            let value = &self.all[value];
            let can_die = !value.is_live_out && value.readers.len() <= MOST_READERS;
            can_die.then_some((&value.readers[..], node))
        })
    }
}

pub struct Tracer<'a> {
    units: &'a Numbering<'a>,
    banks: Vec<Bank>,
    /// For each unit that is only ever a copy of another, that other.
    origins: Vec<usize>,
    /// The value in each live unit.
    held: Vec<usize>,
    values: Values,
    /// The value that last arrived in each physical unit.
    arrivals: FxHashMap<usize, usize>,
}

fn origins(function: &Function, units: &Numbering) -> Vec<usize> {
    let mut origins: Vec<usize> = (0..units.count()).collect();
    let mut is_written = vec![false; units.count()];
    for inst in function.insts() {
        let source = inst.as_copy().map(|(_, from)| units.of(from));
        let mut sources = source.into_iter().flatten();
        for unit in inst.defs.iter().flat_map(|&def| units.of(def)) {
            let is_first = !std::mem::replace(&mut is_written[unit], true);
            origins[unit] = sources.next().filter(|_| is_first).unwrap_or(unit);
        }
    }
    origins
}

impl<'a> Tracer<'a> {
    pub fn new(function: &Function, units: &'a Numbering) -> Self {
        let mut banks = vec![Bank::new(0); units.count()];
        for &def in function.insts().flat_map(|inst| &inst.defs) {
            banks[units.of(def)].fill(def.bank);
        }
        Self {
            units,
            banks,
            origins: origins(function, units),
            held: vec![0; units.count()],
            values: Values::default(),
            arrivals: FxHashMap::default(),
        }
    }

    /// Also sorts the copies before each call or return.
    pub fn trace(
        &mut self,
        insts: &mut [Inst],
        graph: &Graph,
        (live_in, live_out): (&[usize], &[usize]),
    ) -> Values {
        self.arrivals.clear();
        self.values.read_by = vec![SmallVec::new(); graph.nodes.len()];
        // The values that came in, by the variable that they were read from.
        let mut variables: FxHashMap<usize, usize> = FxHashMap::default();
        for &unit in live_in {
            self.define(unit, None);
            variables.insert(self.origins[unit], self.held[unit]);
        }
        for (id, node) in graph.nodes.iter().enumerate() {
            let insts = &mut insts[node.insts.clone()];
            let passed = insts.iter().position(|inst| inst.as_copy().is_none());
            self.sort_parallel_copies(&mut insts[..passed.unwrap_or(0)]);
            insts.iter().for_each(|inst| self.step(inst, id));
        }
        for &unit in live_out {
            let new = &mut self.values.all[self.held[unit]];
            new.is_live_out = true;
            // A variable's next value would like the register of its last.
            if let (Some(&old), Some(claimant)) = (variables.get(&unit), new.claimant) {
                self.values.successions.push((old, claimant));
            }
        }
        std::mem::take(&mut self.values)
    }

    /// Puts each copy after those whose sources arrived in the register that it overwrites.
    fn sort_parallel_copies(&self, copies: &mut [Inst]) {
        let homes = |copy: &Inst| -> SmallVec<[usize; 2]> {
            let values = self.units.reads(copy).map(|unit| self.held[unit]);
            values
                .filter_map(|value| self.values.all[value].arrives_in)
                .collect()
        };
        let mut needed: Vec<usize> = copies.iter().flat_map(homes).collect();
        for done in 0..copies.len() {
            let is_harmless = |copy: &Inst| {
                let stays = |unit: &usize| homes(copy).contains(unit);
                let mut written = self.units.writes(copy);
                written.all(|unit| stays(&unit) || !needed.contains(&unit))
            };
            let next = copies[done..].iter().position(is_harmless).unwrap_or(0);
            copies[done..=done + next].rotate_right(1);
            for home in homes(&copies[done]) {
                let place = needed.iter().position(|&unit| unit == home);
                needed.swap_remove(place.expect("every home was listed"));
            }
        }
    }

    fn define(&mut self, unit: usize, writer: Option<usize>) -> &mut Value {
        self.held[unit] = self.values.all.len();
        self.values.all.push_mut(Value {
            bank: self.banks[unit],
            writer,
            readers: SmallVec::new(),
            is_live_out: false,
            arrives_in: None,
            claimant: writer,
        })
    }

    fn step(&mut self, inst: &Inst, node: usize) {
        let units = self.units;
        let read: SmallVec<[(usize, usize); 8]> = units
            .reads(inst)
            .map(|unit| (unit, self.held[unit]))
            .collect();
        if let Some((to, from)) = inst.as_copy()
            && to.bank == from.bank
            && read.len() == units.of(to).len()
        {
            let pairs = units.of(to).zip(read);
            return pairs.for_each(|(unit, (_, value))| self.held[unit] = value);
        }
        for &(unit, value) in &read {
            let own = &mut self.values.all[value];
            if own.readers.last() != Some(&node) {
                own.readers.push(node);
                self.values.read_by[node].push(value);
            }
            if let (Some(&old), Some(claimant)) = (self.arrivals.get(&unit), own.claimant) {
                self.values.successions.push((old, claimant));
            }
        }
        let is_arrival = matches!(inst.kind, Kind::Entry | Kind::Call(_));
        if is_arrival {
            self.arrivals.clear();
        }
        for unit in inst.defs.iter().flat_map(|&def| units.of(def)) {
            let overwritten = read.iter().find(|(own, _)| *own == unit);
            let overwritten = overwritten.filter(|_| inst.tied().is_some());
            let inherited = overwritten.and_then(|&(_, old)| {
                self.values.successions.push((old, node));
                self.values.all[old].claimant
            });
            let value = self.define(unit, Some(node));
            value.claimant = inherited.or(value.claimant);
            if is_arrival {
                (value.arrives_in, value.claimant) = (Some(unit), None);
                self.arrivals.insert(unit, self.held[unit]);
            }
        }
    }
}
