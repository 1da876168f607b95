//! Packs each block, and fills its free slots with work from the blocks that only it leads to.
//!
//! No block gets longer by that. A step that comes from one side of a branch runs under that side's
//! condition, unless it is harmless on the other side.

use std::cmp::Reverse;
use std::mem::take;

use super::exit::{jump_word, new_value_jump};
use super::flow::{Block, Exit, Flow, Test};
use super::pack::pack;
use super::packet::Packet;
use super::registers::{COUNTERS, FRAME_POINTER, STACK_POINTER, Units, bits_of};
use super::rename;
use super::step::{Effect, Step, merge_increments};
use super::unit::Unit;
use super::word::Condition;
use crate::isa::CostModel;

/// How many steps of a block are tried, and how many packets up they may go.
const WINDOW: usize = 24;
const REACH: usize = 6;
/// This bounds the paths that `eopt check` follows from one unchanged label.
const MOST_MOVES: u32 = 12;
const MOVES_OF_A_JOIN: u32 = 3;
/// A block that leaves the function is copied to the jumps that lead to it, up to this many words.
const MOST_COPIED_WORDS: usize = 6;
/// A new-value jump reaches 1 KiB, which is seldom more blocks than this.
const BLOCKS_IN_REACH: usize = 24;

/// What a step must respect to run before a branch.
#[derive(Clone, Copy, Default)]
struct Guard {
    /// Under which it runs, if the branch leaves a predicate.
    condition: Option<Condition>,
    /// What the other side reads.
    needed: Units,
    /// What the branch itself reads.
    tested: Units,
    is_conditional: bool,
}

/// What the steps that stay behind do.
#[derive(Default)]
struct Passed {
    reads: Units,
    writes: Units,
    loads: bool,
    stores: bool,
}

impl Passed {
    fn blocks(&self, step: &Step) -> bool {
        step.reads() & self.writes != 0
            || step.writes() & (self.reads | self.writes) != 0
            || (step.loads() && self.stores)
            || (step.stores() && (self.loads || self.stores))
    }

    fn of(packet: &Packet) -> Self {
        let has = |test: fn(Unit) -> bool| packet.words.iter().any(|word| test(word.unit));
        Self {
            reads: packet.reads(),
            writes: packet.writes,
            loads: has(Unit::loads),
            stores: has(Unit::stores) || packet.is_ordered,
        }
    }

    fn add(&mut self, step: &Step) {
        self.reads |= step.reads();
        self.writes |= step.writes();
        self.loads |= step.loads();
        self.stores |= step.stores();
    }
}

/// Values may move to the `usable` registers. With `keeps_float_flags`, no float operation runs that the program would skip.
pub fn pack_all(flow: &mut Flow, usable: Units, costs: &CostModel, keeps_float_flags: bool) {
    for block in &mut flow.blocks {
        merge_increments(&mut block.steps);
    }
    // A return alone is no longer than the jump to it.
    copy_endings(flow, MOST_COPIED_WORDS * usize::from(costs.spare_bytes));
    flow.find_liveness();
    if costs.spare_registers {
        rename::spread(flow, usable);
    }
    let mut positions = vec![0; flow.blocks.len()];
    (flow.order.iter().enumerate()).for_each(|(at, &index)| positions[index] = at);
    for position in 0..flow.order.len() {
        let index = flow.order[position];
        if flow.blocks[index].sources > 0 {
            let mut packer = Packer {
                flow,
                positions: &positions,
                index,
                keeps_float_flags,
            };
            packer.run();
        }
    }
}

fn copy_endings(flow: &mut Flow, most_words: usize) {
    for position in (0..flow.order.len()).rev() {
        let index = flow.order[position];
        let Exit::Jump(to) = flow.blocks[index].exit else {
            continue;
        };
        let ending = &flow.blocks[to];
        let is_short = ending.steps.len() <= most_words
            && ending.steps.iter().map(Step::size).sum::<usize>() <= most_words
            && ending.steps.iter().all(|own| own.effect != Effect::Barrier);
        if is_short && matches!(ending.exit, Exit::Leave(_)) && !flow.blocks[index].steps.is_empty()
        {
            let (steps, exit) = (ending.steps.clone(), ending.exit.clone());
            flow.blocks[index].steps.extend(steps);
            flow.blocks[index].exit = exit;
            flow.blocks[to].moves = 1;
            flow.release(to);
        }
    }
}

struct Packer<'a> {
    flow: &'a mut Flow,
    positions: &'a [usize],
    index: usize,
    keeps_float_flags: bool,
}

impl Packer<'_> {
    fn run(&mut self) {
        let sides = match self.flow.blocks[self.index].exit {
            Exit::Jump(_) => 1,
            Exit::Branch(..) => 2,
            _ => 0,
        };
        let block = &self.flow.blocks[self.index];
        // Its sources have gone past it, or it is the entry.
        if sides == 1 && block.steps.is_empty() {
            return;
        }
        (0..sides).for_each(|side| _ = self.pass_empty_blocks(side));
        self.join_sides();
        self.pack_own_steps();
        self.take_over_compare();
        if let Exit::Branch(_, targets) = self.flow.blocks[self.index].exit {
            let mut sides = [0, 1];
            sides.sort_by_key(|&side| {
                let block = &self.flow.blocks[targets[side]];
                (Reverse(block.loop_depth), block.steps.len())
            });
            sides.into_iter().for_each(|side| self.drain(side));
            self.join_sides();
            self.drain_join();
        }
        if matches!(self.flow.blocks[self.index].exit, Exit::Jump(_)) {
            self.drain(0);
        }
    }

    fn target(&self, side: usize) -> usize {
        self.flow.blocks[self.index].exit.targets()[side]
    }

    fn next(&self) -> Option<usize> {
        self.flow.next(self.positions[self.index])
    }

    /// Leads an edge past the blocks that only jump on, and tells whether there were any.
    fn pass_empty_blocks(&mut self, side: usize) -> bool {
        let first = self.target(side);
        for _ in 0..MOST_MOVES {
            let empty = self.target(side);
            let block = &mut self.flow.blocks[empty];
            let is_empty = block.steps.is_empty() && block.packets.is_empty();
            let (&Exit::Jump(to), true, false) = (&block.exit, is_empty, block.starts_loop) else {
                break;
            };
            if empty == self.index {
                break;
            }
            block.moves = block.moves.max(1);
            self.flow.blocks[to].sources += 1;
            self.flow.release(empty);
            match &mut self.flow.blocks[self.index].exit {
                Exit::Jump(own) => *own = to,
                Exit::Branch(_, targets) => targets[side] = to,
                _ => unreachable!("only jumps and branches are led on"),
            }
        }
        first != self.target(side)
    }

    /// A branch whose sides have come to meet is a jump.
    fn join_sides(&mut self) {
        if let Exit::Branch(_, [yes, no]) = self.flow.blocks[self.index].exit
            && yes == no
        {
            self.flow.blocks[self.index].exit = Exit::Jump(yes);
            self.flow.release(yes);
            if self.flow.blocks[yes].sources == 1 && !self.flow.blocks[yes].starts_loop {
                self.flow.blocks[yes].moves = self.depth() + MOVES_OF_A_JOIN;
                if self.depth() >= MOST_MOVES {
                    self.flow.blocks[yes].moves = 0;
                }
            }
        }
    }

    fn depth(&self) -> u32 {
        self.flow.blocks[self.index].moves
    }

    /// The last packet keeps room for the jumps, which get their text when all blocks are packed.
    fn pack_own_steps(&mut self) {
        let next = self.next();
        let block = &mut self.flow.blocks[self.index];
        let mut steps = take(&mut block.steps);
        let jump = || jump_word(None, "", "");
        let words = match &block.exit {
            Exit::Jump(to) if Some(*to) != next => vec![jump()],
            Exit::Branch(test, targets) => {
                let branch = jump().under(test.condition(true));
                let falls_through = targets.iter().any(|&to| Some(to) == next);
                let second = (!falls_through).then(jump);
                [branch].into_iter().chain(second).collect()
            }
            _ => Vec::new(),
        };
        match &block.exit {
            Exit::Leave(step) => steps.push(step.clone()),
            _ if words.is_empty() => {}
            _ => steps.push(Step::new(words, Effect::Exit)),
        }
        block.packets = pack(&steps);
    }

    /// Drops a last packet that only compares and jumps, if the one before can do both in one word.
    fn take_over_compare(&mut self) -> Option<()> {
        let Exit::Branch(test, targets) = &self.flow.blocks[self.index].exit else {
            return None;
        };
        let (predicate, position) = (test.predicate, self.positions[self.index]);
        let is_fit = |&to: &usize| {
            self.flow.blocks[to].live_in & predicate.bits() == 0
                && self.positions[to].abs_diff(position) <= BLOCKS_IN_REACH
        };
        targets.iter().all(is_fit).then_some(())?;
        let block = &mut self.flow.blocks[self.index];
        let [.., host, last] = block.packets.as_mut_slice() else {
            return None;
        };
        let [compare, _jump] = last.words.as_slice() else {
            return None;
        };
        (compare.writes == predicate.bits()).then_some(())?;
        let jump = new_value_jump(host, compare, true, "", "")?;
        host.join(&Step::of(jump), false).then_some(())?;
        let compare = Some(compare.clone());
        block.packets.pop();
        if let Exit::Branch(test, _) = &mut block.exit {
            *test = Test { predicate, compare };
        }
        Some(())
    }

    /// Takes what it can from one side, and from the blocks behind it if that empties it.
    fn drain(&mut self, side: usize) {
        loop {
            let (from, own) = (self.target(side), &self.flow.blocks[self.index]);
            let block = &self.flow.blocks[from];
            let is_cold = matches!(block.exit, Exit::Never) || block.loop_depth < own.loop_depth;
            let is_later = self.positions[from] > self.positions[self.index];
            if block.sources > 1 || !is_later || is_cold || self.depth() >= MOST_MOVES {
                return;
            }
            self.pull(from, self.guard(side), Passed::default());
            if !self.pass_empty_blocks(side) {
                return;
            }
        }
    }

    /// Takes work from the block where the two sides meet again, which runs whichever is taken.
    fn drain_join(&mut self) -> Option<()> {
        let blocks = &self.flow.blocks;
        let Exit::Branch(_, targets) = blocks[self.index].exit else {
            return None;
        };
        let is_arm = |&to: &usize| {
            let Block { steps, exit, .. } = &blocks[to];
            let is_simple = steps.len() <= WINDOW && steps.iter().all(Step::is_plain);
            blocks[to].sources == 1 && matches!(exit, Exit::Jump(_)) && is_simple
        };
        let end = |to: usize| {
            if is_arm(&to) {
                blocks[to].exit.targets()[0]
            } else {
                to
            }
        };
        let join = end(targets[0]);
        let is_own = end(targets[1]) == join && blocks[join].sources == 2;
        let is_later = self.positions[join] > self.positions[self.index];
        (is_own && is_later && self.depth() < MOST_MOVES).then_some(())?;

        let arms = targets.into_iter().filter(|&to| to != join);
        let mut passed = Passed::default();
        (arms.clone().flat_map(|arm| &blocks[arm].steps)).for_each(|step| passed.add(step));
        let guard = Guard {
            tested: self.guard(0).tested,
            ..Guard::default()
        };
        self.pull(join, guard, passed).then_some(())?;
        let moves = self.depth() + MOVES_OF_A_JOIN;
        for changed in arms.chain([join]) {
            self.flow.blocks[changed].moves = moves;
            self.flow.refresh_liveness(changed);
        }
        Some(())
    }

    fn guard(&self, side: usize) -> Guard {
        let Exit::Branch(test, targets) = &self.flow.blocks[self.index].exit else {
            return Guard::default();
        };
        let compared = test.compare.as_ref().map(|compare| compare.reads);
        Guard {
            condition: compared.is_none().then(|| test.condition(side == 0)),
            needed: self.flow.blocks[targets[1 - side]].live_in,
            tested: test.predicate.bits() | compared.unwrap_or(0),
            is_conditional: true,
        }
    }

    fn pull(&mut self, from: usize, guard: Guard, mut passed: Passed) -> bool {
        // The stack stays put, and the start of a loop must stay in reach of its setup.
        let mut fixed = guard.tested | STACK_POINTER.bits() | FRAME_POINTER.bits();
        if self.next() != Some(from) {
            fixed |= bits_of(COUNTERS);
        }
        let mut steps = take(&mut self.flow.blocks[from].steps);
        let count = steps.len();
        let movable = steps
            .iter()
            .take(WINDOW)
            .take_while(|own| own.is_plain())
            .count();
        let mut moves = |step: &mut Step| {
            let is_free = step.writes() & fixed == 0 && !passed.blocks(step);
            let has_moved = is_free && self.lift(step, guard);
            if !has_moved {
                passed.add(step);
            }
            has_moved
        };
        steps.extract_if(..movable, &mut moves).for_each(drop);
        let (has_changed, depth) = (steps.len() < count, self.depth());
        let block = &mut self.flow.blocks[from];
        block.steps = steps;
        if has_changed {
            block.moves = block.moves.max(depth + 1);
            self.flow.refresh_liveness(from);
        }
        has_changed
    }

    /// Puts the step in the earliest packet that takes it.
    fn lift(&mut self, step: &Step, guard: Guard) -> bool {
        let is_harmless = step.effect == Effect::None
            && !step.stores()
            && step.writes() & guard.needed == 0
            && !(self.keeps_float_flags && step.words.iter().any(|word| word.is_float()));
        let predicated;
        let step = match (step.words.as_slice(), guard.condition) {
            _ if is_harmless || !guard.is_conditional => step,
            ([word], Some(condition)) => match word.predicated(condition) {
                Some(word) => {
                    predicated = Step {
                        keeps: step.keeps,
                        ..Step::new([word], step.effect)
                    };
                    &predicated
                }
                None => return false,
            },
            _ => return false,
        };
        let packets = &mut self.flow.blocks[self.index].packets;
        let start = packets.len().saturating_sub(REACH);
        let stops = |packet: &Packet| packet.is_closed || Passed::of(packet).blocks(step);
        let earliest = start + packets[start..].iter().rposition(stops).unwrap_or(0);
        let mut candidates = packets[earliest..].iter_mut();
        candidates.any(|packet| packet.join(step, false))
    }
}
