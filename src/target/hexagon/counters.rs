//! Moves the count of a loop into `lc0` or `lc1`, where selection left it as [`super::loops`] made it.
//!
//! The code stays ordinary: the latch tests and lowers the counter, and each way in sets it. The
//! printer spells the first as `:endloop` and the second as `loop`.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::registers::{COUNTERS, LOOP_TEST};
use crate::ir::cfg::predecessors;
use crate::machine::{Function, Inst, Kind, Name, Reg, VReg, Value};

/// A block, and an index among its instructions.
type Point = (usize, usize);

#[derive(Clone, Default)]
struct Mentions {
    defs: SmallVec<[Point; 1]>,
    uses: usize,
}

struct Finder<'a> {
    code: &'a Function,
    mentions: SecondaryMap<VReg, Mentions>,
    sources: Vec<Vec<usize>>,
    /// For each block, how many levels of hardware loops end there or within its loop.
    levels: Vec<u16>,
}

/// The instructions that keep one loop's count.
struct Counter {
    level: u16,
    latch: usize,
    test: Point,
    decrement: Point,
    /// The copies that enter the loop, and those that take the count round it.
    setups: Vec<Point>,
    copies: [Point; 2],
}

pub fn assign(code: &mut Function) {
    let ends_loop = |&index: &usize| {
        let last = code.blocks[index].insts.last().map(|inst| &inst.kind);
        matches!(last, Some(&Kind::Branch(start, _)) if start <= index)
    };
    let mut latches: Vec<usize> = (0..code.blocks.len()).filter(ends_loop).collect();
    if latches.is_empty() {
        return;
    }
    latches.sort_by_key(|&latch| std::cmp::Reverse(code.blocks[latch].successors()[0]));
    let mut finder = Finder::new(code);
    let counters: Vec<Counter> = latches
        .into_iter()
        .filter_map(|at| finder.find(at))
        .collect();
    let mut dropped = FxHashSet::default();
    for counter in counters {
        counter.install(code);
        dropped.extend(counter.copies);
    }
    for (index, block) in code.blocks.iter_mut().enumerate() {
        let mut places = 0..;
        (block.insts).retain(|_| {
            places
                .next()
                .is_some_and(|at| !dropped.contains(&(index, at)))
        });
    }
}

fn id(reg: Reg) -> Option<VReg> {
    match reg.name {
        Name::Virtual(id, 0) => Some(id),
        _ => None,
    }
}

impl<'a> Finder<'a> {
    fn new(code: &'a Function) -> Self {
        let mut mentions: SecondaryMap<VReg, Mentions> = SecondaryMap::new();
        for (index, block) in code.blocks.iter().enumerate() {
            for (at, inst) in block.insts.iter().enumerate() {
                (inst.uses().filter_map(id)).for_each(|own| mentions[own].uses += 1);
                let defs = inst.defs.iter().copied().filter_map(id);
                defs.for_each(|own| mentions[own].defs.push((index, at)));
            }
        }
        let successors = code.blocks.iter().map(|block| block.successors().to_vec());
        Self {
            code,
            mentions,
            sources: predecessors(&successors.collect::<Vec<_>>()),
            levels: vec![0; code.blocks.len()],
        }
    }

    fn inst(&self, (block, at): Point) -> &'a Inst {
        &self.code.blocks[block].insts[at]
    }

    /// The one definition of a register that has this many uses.
    fn definition(&self, reg: Reg, uses: usize) -> Option<Point> {
        let own = &self.mentions[id(reg)?];
        (own.defs.len() == 1 && own.uses == uses).then(|| own.defs[0])
    }

    /// The register that an instruction of this name combines with this constant.
    fn operand(&self, point: Point, name: &str, constant: u32) -> Option<Reg> {
        let inst = self.inst(point);
        let values: SmallVec<[Value; 2]> = inst.operands.iter().map(|own| own.value).collect();
        match values[..] {
            [Value::Reg(reg), Value::Constant { bits, .. }] if bits == constant.into() => {
                (&*inst.instruction()?.name == name).then_some(reg)
            }
            _ => None,
        }
    }

    fn find(&mut self, latch: usize) -> Option<Counter> {
        let branch = self.code.blocks[latch].insts.last()?;
        let header = self.code.blocks[latch].successors()[0];
        let test = self.definition(branch.uses().next()?, 1)?;
        let count = self.operand(test, "cmp-gtu", 1)?;
        let receipt = self.definition(count, 2)?;
        let (_, inbox) = self.inst(receipt).as_copy()?;
        let Mentions { defs, uses: 1 } = &self.mentions[id(inbox)?] else {
            return None;
        };
        let (back, setups): (Vec<Point>, Vec<Point>) = defs.iter().partition(|own| own.0 == latch);
        let (_, next) = self.inst(*back.first()?).as_copy()?;
        let decrement = self.definition(next, 1)?;
        let enters = |&point: &Point| {
            self.code.blocks[point.0].successors()[..] == [header]
                && self.inst(point).as_copy().is_some()
        };
        let is_counter = self.operand(decrement, "add-i32", u32::MAX) == Some(count)
            && (receipt.0, test.0, decrement.0) == (header, latch, latch)
            && setups.iter().all(enters);
        let level = is_counter.then(|| self.inner_levels(header, latch))??;
        self.levels[latch] = level + 1;
        (usize::from(level) < COUNTERS.len()).then_some(Counter {
            level,
            latch,
            test,
            decrement,
            setups,
            copies: [receipt, back[0]],
        })
    }

    /// How many levels the loops within this one take. None if it holds anything that may overwrite
    /// the counters, or more loops than they serve.
    fn inner_levels(&self, header: usize, latch: usize) -> Option<u16> {
        let deepest = self.code.blocks[header].loop_depth + 1;
        let (mut seen, mut pending) = (FxHashSet::from_iter([latch]), vec![latch]);
        let mut levels = 0;
        while let Some(index) = pending.pop() {
            let block = &self.code.blocks[index];
            let calls = |inst: &Inst| matches!(inst.kind, Kind::Call(_) | Kind::Asm(_));
            if index < header || block.loop_depth > deepest || block.insts.iter().any(calls) {
                return None;
            }
            levels = levels.max(self.levels[index]);
            let sources = self.sources[index].iter().filter(|_| index != header);
            pending.extend(sources.filter(|&&source| seen.insert(source)));
        }
        Some(levels)
    }
}

impl Counter {
    fn install(&self, code: &mut Function) {
        let insts = &mut code.blocks[self.latch].insts;
        // The test reads the count from before the decrement.
        let (test, decrement) = (
            self.test.1.min(self.decrement.1),
            self.test.1.max(self.decrement.1),
        );
        if test != self.test.1 {
            insts.swap(test, decrement);
        }
        let counter = Name::Physical(COUNTERS.start + self.level);
        for at in [test, decrement] {
            insts[at].registers_mut().for_each(|reg| reg.name = counter);
        }
        insts[test].defs[0].name = Name::Physical(LOOP_TEST);
        let branch = insts.last_mut().expect("a block has a terminator");
        (branch.uses_mut()).for_each(|reg| reg.name = Name::Physical(LOOP_TEST));

        let addition = insts[decrement].clone();
        for &(block, at) in &self.setups {
            let copy = &mut code.blocks[block].insts[at];
            let count = copy.operands[0].value;
            *copy = addition.clone();
            copy.operands[0].value = count;
            copy.operands[1].value = Value::Constant { width: 32, bits: 0 };
        }
    }
}
