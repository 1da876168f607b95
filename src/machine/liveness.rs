//! Which 32-bit units hold a value that is still needed, at the edges of each block.

use std::mem::replace;
use std::ops::Range;

use cranelift_entity::EntityRef;
use smallvec::SmallVec;

use super::{Function, Inst, Name, Path, Reg, RegisterFile, VReg};

/// Liveness takes time and memory for each pair of a block and a unit that is live in it.
const MOST_LIVE_PAIRS: usize = 1 << 26;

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

    /// The cause, if the function's liveness would be too large. Finding that out takes no memory.
    pub fn check_size(function: &Function, file: &RegisterFile) -> Result<(), String> {
        let most_units =
            usize::from(file.unit_count) + function.registers.len() * usize::from(u8::MAX);
        if function.blocks.len() * most_units <= MOST_LIVE_PAIRS {
            return Ok(());
        }
        let units = Numbering::new(function, file);
        let predecessors = [Path::Wave, Path::Lane].map(|path| function.predecessors(path));
        let mut pairs = 0;
        let count = |_, _, edge| {
            pairs += usize::from(edge == Edge::In);
            pairs <= MOST_LIVE_PAIRS
        };
        match units
            .accesses(function)
            .walk(&predecessors, &units.paths, count)
        {
            true => Ok(()),
            false => Err(format!(
                "this function has over {MOST_LIVE_PAIRS} pairs of a block and a value that is live in it"
            )),
        }
    }

    pub fn liveness(&self, function: &Function) -> Liveness {
        self.accesses(function).solve(function, &self.paths)
    }

    fn accesses(&self, function: &Function) -> Accesses {
        let mut accesses = Accesses::new(self.count());
        for (index, block) in function.blocks.iter().enumerate() {
            for inst in &block.insts {
                self.reads(inst).for_each(|unit| accesses.read(unit, index));
                self.writes(inst)
                    .for_each(|unit| accesses.write(unit, index));
            }
        }
        accesses
    }
}

/// For each path and each block, the blocks that lead to it.
type Predecessors = [Vec<SmallVec<[usize; 2]>>; 2];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Edge {
    In,
    Out,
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

    /// Walks back from each read to the writes that reach it, in time linear in the result. Gives `found`
    /// each unit, in rising order, with each block and edge where it is live. False if `found` ever is.
    fn walk(
        &mut self,
        predecessors: &Predecessors,
        paths: &[Path],
        mut found: impl FnMut(usize, usize, Edge) -> bool,
    ) -> bool {
        self.exposed.sort_unstable();
        self.writes.sort_unstable();
        // For each block, the last unit so far that it writes, that enters it and that leaves it.
        let [mut written, mut entering, mut leaving] =
            [(); 3].map(|()| vec![usize::MAX; predecessors[0].len()]);
        let (mut writes, mut work) = (self.writes.iter().peekable(), Vec::new());
        for &(unit, block) in &self.exposed {
            while let Some(&(own, block)) = writes.next_if(|(own, _)| *own <= unit) {
                written[block] = own;
            }
            work.push(block);
            while let Some(block) = work.pop() {
                if replace(&mut entering[block], unit) == unit {
                    continue;
                }
                if !found(unit, block, Edge::In) {
                    return false;
                }
                for &earlier in &predecessors[paths[unit] as usize][block] {
                    if replace(&mut leaving[earlier], unit) != unit {
                        found(unit, earlier, Edge::Out);
                        work.extend((written[earlier] != unit).then_some(earlier));
                    }
                }
            }
        }
        true
    }

    pub fn solve(mut self, function: &Function, paths: &[Path]) -> Liveness {
        let count = function.blocks.len();
        let predecessors = [Path::Wave, Path::Lane].map(|path| function.predecessors(path));
        let (mut live_in, mut live_out) = (vec![Vec::new(); count], vec![Vec::new(); count]);
        self.walk(&predecessors, paths, |unit, block, edge| {
            match edge {
                Edge::In => live_in[block].push(unit),
                Edge::Out => live_out[block].push(unit),
            }
            true
        });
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
    predecessors: Predecessors,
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
