//! Seeded functions with any control flow, for register files that are too small for them.

use super::build::{Builder, Shape, file, flags, masks, scalars, words};
use crate::isa::Bank;
use crate::machine::{Function, Inst, Kind, Reg, RegisterFile};

struct Generator {
    state: u64,
    code: Builder,
    /// Written in the first block, and rewritten anywhere as phis are.
    variables: Vec<Reg>,
    /// The values that may be read here.
    pool: Vec<Reg>,
}

pub fn function(seed: u64, blocks: usize, length: usize) -> (Function, RegisterFile) {
    let (code, arguments) = Builder::with_arguments::<5>();
    let mut generator = Generator {
        state: seed,
        code,
        variables: Vec::new(),
        pool: arguments.to_vec(),
    };
    for (bank, width) in classes() {
        let value = generator.code.op(bank, width, &arguments[..1]);
        let variable = generator.code.copy_of(value);
        generator.variables.push(variable);
        generator.pool.extend([value, variable]);
    }
    for (bank, width) in TUPLES.map(|(bank, units)| (bank(), 32 * units)) {
        let value = generator.code.op(bank, width, &arguments[..1]);
        generator.pool.push(value);
    }
    let mut file = file([20, 24, 32, 48][generator.below(4)]);
    if generator.one_in(2) {
        file.banks[0].pressure_steps = vec![12, 16, 28];
    }
    // A long function would need more registers for its lanes than calls keep.
    let spill_lanes = 128 * u8::from(blocks * length < 1000 && generator.one_in(2));
    for layout in &mut file.banks[2..] {
        (layout.tuple_alignment, layout.spill_lanes) = (4, spill_lanes);
    }
    file.banks[0].pair_alignment = 1 + generator.below(2) as u16;
    file.banks[0].spread = 8 * generator.below(2);

    // The values of the first block reach all the others, and those of a block reach the next
    // while no branch has been able to pass it.
    let mut furthest_target = 0;
    for block in 0..blocks {
        let inherited = generator.pool.len();
        generator.code.function.blocks[block].loop_depth = generator.below(3) as u32;
        (0..length).for_each(|_| generator.step());
        if block + 1 == blocks {
            break;
        }
        let test = generator.pick(flags(), 1);
        if furthest_target > block {
            generator.pool.truncate(inherited);
        }
        let other = (block + generator.below(7)).saturating_sub(3);
        let other = other.clamp(1, blocks - 1);
        furthest_target = furthest_target.max(other);
        let terminator = Kind::Branch(block + 1, other);
        generator.code.end_block(terminator, &[test]);
    }
    let results = [32, 64, 32, 32].map(|width| generator.pick(words(), width));
    (generator.code.ret(&results), file)
}

/// Each bank and size.
const TUPLES: [(fn() -> Bank, u32); 4] = [(words, 3), (words, 4), (words, 8), (scalars, 4)];

fn classes() -> [(Bank, u32); 8] {
    [
        (words(), 32),
        (words(), 32),
        (words(), 64),
        (words(), 64),
        (flags(), 1),
        (scalars(), 32),
        (scalars(), 64),
        (masks(), 1),
    ]
}

impl Generator {
    fn below(&mut self, bound: usize) -> usize {
        // Knuth's linear congruential generator, whose high bits are the good ones.
        self.state = self.state.wrapping_mul(6364136223846793005);
        self.state = self.state.wrapping_add(1442695040888963407);
        (self.state >> 33) as usize % bound
    }

    fn one_in(&mut self, count: usize) -> bool {
        self.below(count) == 0
    }

    /// A value or an aligned part of one, most often a recent one.
    fn pick(&mut self, bank: Bank, width: u32) -> Reg {
        loop {
            let reach = if self.one_in(4) { usize::MAX } else { 12 };
            let back = self.below(reach.min(self.pool.len()));
            let reg = self.pool[self.pool.len() - 1 - back];
            if reg.bank == bank && reg.width >= width {
                let unit = self.below(1 + (reg.width - width) as usize / 32);
                let size = width.div_ceil(32).next_power_of_two() as usize;
                return reg.part((unit - unit % size) as u8, width);
            }
        }
    }

    fn step(&mut self) {
        let (bank, width) = classes()[self.below(8)];
        let source = self.pick(bank, width);
        let value = match self.below(15) {
            0 => self.code.copy_of(source),
            1 | 2 => return self.assign(),
            3 => {
                let [high, low] = [(); 2].map(|()| self.pick(words(), 32));
                self.code.pair(high, low)
            }
            4 if self.one_in(2) => {
                let arguments = [width.max(32), 32].map(|width| self.pick(words(), width));
                self.code.call(&arguments)
            }
            4 => {
                let index = self.below(8) as u32;
                self.code.stack_argument(index)
            }
            5 => self.code.op(bank, width, &[]),
            6 | 7 => self.tuple(),
            8 if self.one_in(2) => self.code.assembly(source),
            _ => self.compute(source),
        };
        self.pool.push(value);
    }

    /// Makes a tuple at once or from parts, or uses one whole.
    fn tuple(&mut self) -> Reg {
        let (bank, units) = TUPLES[self.below(TUPLES.len())];
        let (bank, mut left) = (bank(), 32 * units);
        if self.one_in(3) {
            let whole = self.pick(bank, left);
            let shape = [Shape::PLAIN, Shape::TIED][self.below(2)];
            return self.code.shaped(shape, bank, left, &[whole]);
        }
        let mut parts = Vec::new();
        while left > 0 {
            let width = left.min(32 << self.below(2));
            parts.push(self.pick(bank, width));
            left -= width;
        }
        let whole = self.code.tuple(&parts);
        self.code.op(words(), 32, &[whole])
    }

    fn assign(&mut self) {
        let index = self.below(self.variables.len());
        let mut target = self.variables[index];
        if target.width == 64 && self.one_in(2) {
            target = target.part(self.below(2) as u8, 32);
        }
        let source = self.pick(target.bank, target.width);
        self.code.push(Inst::copy(target, source));
    }

    fn compute(&mut self, first: Reg) -> Reg {
        let mut operands = vec![first];
        let (bank, width) = classes()[self.below(8)];
        operands.push(self.pick(bank, width));
        if self.one_in(2) {
            operands.push(self.pick(words(), 32));
        }
        let stores = self.one_in(4);
        let shape = Shape {
            tied: self.one_in(3),
            writes_early: self.one_in(4),
            reuses: self.one_in(3),
            temps: self.below(7) / 5,
            loads: !stores && self.one_in(6),
            stores,
        };
        let (bank, width) = match shape.tied {
            true => (first.bank, first.width),
            false => classes()[self.below(8)],
        };
        self.code.shaped(shape, bank, width, &operands)
    }
}
