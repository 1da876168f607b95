//! Runs machine code symbolically: each result is a hash of its instruction and its operands.

use std::hash::{BuildHasher, Hash};

use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::isa::abi::Place;
use crate::machine::{Function, Inst, Kind, Name, Reg, RegisterFile};

const MOST_BLOCKS: usize = 500;

fn hash(value: impl Hash) -> u64 {
    FxBuildHasher.hash_one(value)
}

/// The operands of each store, branch and return, on one path that the values choose.
pub fn execute(function: &Function, file: &RegisterFile) -> Vec<u64> {
    let mut machine = Machine {
        file,
        frame_size: function.frame.size,
        units: FxHashMap::default(),
        frame: FxHashMap::default(),
        lanes: FxHashMap::default(),
        memory: 0,
        trace: Vec::new(),
    };
    let mut block = 0;
    for step in 0..MOST_BLOCKS {
        let (terminator, body) = function.blocks[block].insts.split_last().unwrap();
        body.iter().for_each(|inst| machine.run(inst));
        let operands = machine.operands(terminator);
        machine.trace.push(operands);
        block = match terminator.kind {
            Kind::Jump(to) => to,
            Kind::Branch(yes, _) if hash((operands, step)).count_ones().is_multiple_of(2) => yes,
            Kind::Branch(_, no) => no,
            _ => break,
        };
    }
    machine.trace
}

/// None is garbage, which may be moved but not computed with.
type Bits = Vec<Option<u64>>;

struct Machine<'a> {
    file: &'a RegisterFile,
    frame_size: u32,
    units: FxHashMap<Name, Option<u64>>,
    frame: FxHashMap<u32, Option<u64>>,
    lanes: FxHashMap<Name, FxHashMap<u8, Option<u64>>>,
    /// A hash of the stores so far.
    memory: u64,
    trace: Vec<u64>,
}

impl Machine<'_> {
    /// A mask keeps its one value in both of its units.
    fn read(&self, reg: Reg) -> Bits {
        let held = |name| self.units.get(&name).copied().flatten();
        let mut bits: Bits = self.file.units(reg).map(held).collect();
        if reg.width == 1 {
            bits = vec![bits[0].filter(|_| bits.iter().all(|&own| own == bits[0]))];
        }
        bits
    }

    fn write(&mut self, reg: Reg, bits: &[Option<u64>]) {
        let bits = bits.iter().copied().cycle();
        (self.file.units(reg)).for_each(|unit| _ = self.lanes.remove(&unit));
        self.units.extend(self.file.units(reg).zip(bits));
    }

    fn define(&mut self, reg: Reg, seed: u64) {
        let parts = 0..reg.width.div_ceil(32);
        let bits: Bits = parts.map(|part| Some(hash((seed, part)))).collect();
        self.write(reg, &bits);
    }

    fn operands(&self, inst: &Inst) -> u64 {
        let bits: Bits = inst.uses().flat_map(|reg| self.read(reg)).collect();
        assert!(!bits.contains(&None), "{inst:?} reads garbage");
        hash(bits)
    }

    fn run(&mut self, inst: &Inst) {
        let source = || inst.uses().next().unwrap();
        match &inst.kind {
            Kind::Entry => inst.defs.iter().for_each(|&d| self.define(d, hash(d.name))),
            Kind::Copy => self.write(inst.defs[0], &self.read(source())),
            Kind::Read(Place::Argument { offset }) => self.define(inst.defs[0], hash(offset)),
            Kind::Read(Place::Frame { offset }) => {
                let offsets = (*offset..)
                    .step_by(4)
                    .take(inst.defs[0].width as usize / 32);
                let bits: Bits = offsets.map(|at| *self.frame.get(&at)?).collect();
                self.write(inst.defs[0], &bits);
            }
            Kind::Write(Place::Frame { offset }) => {
                let (bits, bytes) = (self.read(source()), source().width / 8);
                let align = self.file.alignment(source().bank, bits.len());
                assert!(offset.is_multiple_of(4 * u32::from(align)));
                assert!(offset + bytes <= self.frame_size);
                self.frame.extend((*offset..).step_by(4).zip(bits));
            }
            Kind::WriteLane(lane) => {
                let word = self.read(source())[0];
                self.units.remove(&inst.defs[0].name);
                let lanes = self.lanes.entry(inst.defs[0].name).or_default();
                lanes.insert(*lane, word);
            }
            Kind::ReadLane(lane) => {
                let lanes = self.lanes.get(&source().name);
                let word = lanes.and_then(|lanes| *lanes.get(lane)?);
                self.write(inst.defs[0], &[word]);
            }
            Kind::Call(_) | Kind::Asm(_) => {
                let mut result = self.operands(inst);
                for &unit in self.file.clobbers(inst) {
                    self.units.remove(&Name::Physical(unit));
                    self.lanes.remove(&Name::Physical(unit));
                }
                if matches!(inst.kind, Kind::Asm(_)) {
                    result = self.operands(inst);
                }
                self.define(inst.defs[0], result);
            }
            _ => self.compute(inst),
        }
    }

    fn compute(&mut self, inst: &Inst) {
        let instruction = inst.instruction().unwrap();
        let memory = instruction.effect.then_some(self.memory);
        let result = hash((&instruction.name, self.operands(inst), memory));
        let early = inst
            .defs
            .iter()
            .skip(usize::from(!instruction.writes_early));
        let written: Vec<Name> = early.flat_map(|&def| self.file.units(def)).collect();
        let untied = inst.uses().skip(instruction.tied.iter().count());
        let mut read = untied.flat_map(|reg| self.file.units(reg));
        assert!(!read.any(|unit| written.contains(&unit)), "{inst:?}");
        if inst.is_ordered() {
            self.memory = result;
            self.trace.push(result);
        }
        self.define(inst.defs[0], result);
        inst.defs[1..].iter().for_each(|&t| self.write(t, &[None]));
    }
}
