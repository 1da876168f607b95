//! Which 32-bit units hold a value that is still needed, at the edges of each block.

use std::ops::Range;

use cranelift_entity::EntityRef;
use smallvec::SmallVec;

use super::{Function, Inst, Name, Path, Reg, RegisterFile, VReg};

/// Numbers every unit of a function: the physical ones as they are, and then the virtual ones.
pub struct Numbering<'a> {
    pub file: &'a RegisterFile,
    /// Where each virtual register starts, and last the number of units.
    starts: Vec<usize>,
    written: Vec<bool>,
    paths: Vec<Path>,
    /// For the physical units.
    reserved: Vec<bool>,
}

impl<'a> Numbering<'a> {
    pub fn new(function: &Function, file: &'a RegisterFile) -> Self {
        let registers = function.registers.values();
        let mut sizes: Vec<u8> = registers.map(|&(bank, w)| file.size(bank, w)).collect();
        // A view may be wider than the register that it looks at.
        for reg in function.insts().flat_map(Inst::uses) {
            if let Name::Virtual(id, unit) = reg.name {
                let size = &mut sizes[id.index()];
                *size = (*size).max(unit + file.size(reg.bank, reg.width));
            }
        }
        let mut starts = vec![usize::from(file.unit_count)];
        for size in sizes {
            starts.push(starts[starts.len() - 1] + usize::from(size));
        }
        let mut numbering = Self {
            file,
            starts,
            written: Vec::new(),
            paths: Vec::new(),
            reserved: file.reserved(),
        };
        let mut written = vec![false; numbering.count()];
        for unit in function.insts().flat_map(|inst| numbering.writes(inst)) {
            written[unit] = true;
        }
        let mut paths = vec![Path::Wave; numbering.count()];
        if function.lane_bank.is_some() {
            for reg in function.insts().flat_map(Inst::registers) {
                paths[numbering.of(reg)].fill(function.path_of(reg.bank));
            }
        }
        (numbering.written, numbering.paths) = (written, paths);
        numbering
    }

    pub fn count(&self) -> usize {
        self.starts[self.starts.len() - 1]
    }

    pub fn path(&self, unit: usize) -> Path {
        self.paths[unit]
    }

    pub fn is_reserved(&self, unit: usize) -> bool {
        self.reserved.get(unit) == Some(&true)
    }

    pub fn whole(&self, id: VReg) -> Range<usize> {
        self.starts[id.index()]..self.starts[id.index() + 1]
    }

    pub fn of(&self, reg: Reg) -> Range<usize> {
        let first = match reg.name {
            Name::Virtual(id, unit) => self.starts[id.index()] + usize::from(unit),
            Name::Physical(unit) => usize::from(unit),
        };
        first..first + usize::from(self.file.size(reg.bank, reg.width))
    }

    /// Leaves out the units that nothing ever writes, since any bits will do for those.
    pub fn reads(&self, inst: &Inst) -> impl Iterator<Item = usize> {
        let units = inst.uses().flat_map(|reg| self.of(reg));
        units.filter(|&unit| self.written[unit])
    }

    /// Includes what a call or inline assembly overwrites.
    pub fn writes<'b>(&'b self, inst: &'b Inst) -> impl Iterator<Item = usize> {
        let clobbered = self.file.clobbers(inst);
        let defined = inst.defs.iter().flat_map(|&reg| self.of(reg));
        clobbered.iter().map(|&unit| unit.into()).chain(defined)
    }

    pub fn liveness(&self, function: &Function) -> Liveness {
        let mut accesses = Accesses::new(self.count());
        for (index, block) in function.blocks.iter().enumerate() {
            for inst in &block.insts {
                self.reads(inst).for_each(|unit| accesses.read(unit, index));
                self.writes(inst)
                    .for_each(|unit| accesses.write(unit, index));
            }
        }
        accesses.solve(function, &self.paths)
    }
}

/// The reads and writes of units, which must be given in the order of the code.
pub struct Accesses {
    /// For each unit, one more than the last block that wrote it.
    written_until: Vec<usize>,
    /// Each unit that a block writes, with that block.
    writes: Vec<(usize, usize)>,
    /// Each unit that a block reads before it writes it, with that block.
    exposed: Vec<(usize, usize)>,
}

impl Accesses {
    pub fn new(units: usize) -> Self {
        Self {
            written_until: vec![0; units],
            writes: Vec::new(),
            exposed: Vec::new(),
        }
    }

    pub fn read(&mut self, unit: usize, block: usize) {
        if self.written_until[unit] <= block {
            self.exposed.push((unit, block));
        }
    }

    pub fn write(&mut self, unit: usize, block: usize) {
        if self.written_until[unit] <= block {
            self.written_until[unit] = block + 1;
            self.writes.push((unit, block));
        }
    }

    /// Walks back from each read to the writes that reach it, in time linear in the result.
    pub fn solve(mut self, function: &Function, paths: &[Path]) -> Liveness {
        let count = function.blocks.len();
        let predecessors = [Path::Wave, Path::Lane].map(|path| function.predecessors(path));
        let (mut live_in, mut live_out) = (vec![Vec::new(); count], vec![Vec::new(); count]);
        let mut work = Vec::new();
        self.exposed.sort_unstable();
        self.writes.sort_unstable();
        // For each block, the last unit so far that it writes.
        let mut last_written = vec![None; count];
        let mut writes = self.writes.iter().peekable();
        for &(unit, block) in &self.exposed {
            while let Some(&(own, block)) = writes.next_if(|(own, _)| *own <= unit) {
                last_written[block] = Some(own);
            }
            let is_new = |set: &mut Vec<usize>| {
                let is_new = set.last() != Some(&unit);
                set.extend(is_new.then_some(unit));
                is_new
            };
            work.push(block);
            while let Some(block) = work.pop() {
                if !is_new(&mut live_in[block]) {
                    continue;
                }
                for &earlier in &predecessors[paths[unit] as usize][block] {
                    let passes = last_written[earlier] != Some(unit);
                    if is_new(&mut live_out[earlier]) && passes {
                        work.push(earlier);
                    }
                }
            }
        }
        Liveness {
            live_in,
            live_out,
            predecessors,
            paths: paths.to_vec(),
            writes: self.writes,
        }
    }
}

/// For each block, units in rising order.
pub struct Liveness {
    pub live_in: Vec<Vec<usize>>,
    pub live_out: Vec<Vec<usize>>,
    predecessors: [Vec<SmallVec<[usize; 2]>>; 2],
    paths: Vec<Path>,
    writes: Vec<(usize, usize)>,
}

impl Liveness {
    /// The blocks from which the unit's value may come to this one.
    pub fn sources(&self, unit: usize, block: usize) -> &[usize] {
        &self.predecessors[self.paths[unit] as usize][block]
    }

    /// Whether just one block writes the unit, and that block dominates wherever the unit is live.
    pub fn has_one_source(&self, unit: usize) -> bool {
        let writes_below = |unit: usize| self.writes.partition_point(|&(own, _)| own < unit);
        writes_below(unit + 1) - writes_below(unit) == 1
            && self.live_in[0].binary_search(&unit).is_err()
    }
}
