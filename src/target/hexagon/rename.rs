//! Moves each value that lives within one block to the free register that is furthest from its other
//! uses, so that sharing a register ties fewer steps together.

use std::ops::Range;

use super::exit::jump_word;
use super::flow::{Exit, Flow};
use super::registers::{Register, Units, VECTORS, each};
use super::step::Step;
use super::word::{Piece, Word};

/// How many steps a value may live for and still be moved.
const LONGEST_LIFE: usize = 48;
/// Steps that are this far apart seldom compete for a packet.
const FAR: usize = 16;

/// For each unit, how many steps before the start of a block it was last named.
type Ages = [u8; VECTORS.end as usize];

struct Renamer<'a> {
    steps: &'a mut [Step],
    /// For each step, the units that it names, and those that are live after it.
    named: Vec<Units>,
    live: Vec<Units>,
    /// For each unit, the last step that named it. The block's first is number [`FAR`].
    last: [usize; VECTORS.end as usize],
    usable: Units,
}

/// Only the `usable` registers are taken or given up.
pub fn spread(flow: &mut Flow, usable: Units) {
    let mut inherited: Vec<Ages> = vec![[FAR as u8; _]; flow.blocks.len()];
    for position in 0..flow.order.len() {
        let index = flow.order[position];
        let targets = flow.blocks[index].exit.targets().iter();
        let live_out = targets.fold(0, |all, &to| all | flow.blocks[to].live_in);
        let block = &mut flow.blocks[index];
        let count = block.steps.len();
        block.steps.extend(match &block.exit {
            Exit::Branch(test, _) => Some(Step::of(jump_word(Some(test.condition(true)), "", ""))),
            Exit::Leave(step) => Some(step.clone()),
            _ => None,
        });
        let mut ages = Renamer::new(&mut block.steps, live_out, &inherited[index], usable).run();
        if let (Exit::Branch(test, _), Some(jump)) = (&mut block.exit, block.steps.get(count)) {
            let condition = jump.words[0].condition.expect("it was made with one");
            test.predicate = condition.predicate;
        }
        block.steps.truncate(count);
        // A step that spares what either side needs can move up without a condition.
        each(live_out).for_each(|unit| ages[usize::from(unit)] = 0);
        (block.exit.targets().iter()).for_each(|&to| inherited[to] = ages);
    }
}

impl<'a> Renamer<'a> {
    fn new(steps: &'a mut [Step], mut live_now: Units, ages: &Ages, usable: Units) -> Self {
        let mut live = vec![0; steps.len()];
        for (index, step) in steps.iter().enumerate().rev() {
            live[index] = live_now;
            live_now = live_now & !step.writes() | step.reads();
        }
        Self {
            named: steps.iter().map(|own| own.reads() | own.writes()).collect(),
            last: ages.map(|age| FAR - usize::from(age)),
            steps,
            live,
            usable,
        }
    }

    fn run(mut self) -> Ages {
        for index in 0..self.steps.len() {
            each(self.steps[index].reads()).for_each(|unit| self.touch(unit, index));
            self.improve(index);
            each(self.steps[index].writes()).for_each(|unit| self.touch(unit, index));
        }
        let end = self.steps.len() + FAR;
        self.last.map(|last| (end - last).min(FAR) as u8)
    }

    fn touch(&mut self, unit: u16, index: usize) {
        self.last[usize::from(unit)] = index + FAR;
    }

    /// Moves the value that the step starts, if there is a better place for it.
    fn improve(&mut self, start: usize) -> Option<()> {
        let step = &self.steps[start];
        let &Piece::Write(old) = step.words[0].pieces.first()? else {
            return None;
        };
        let is_fresh = step.is_plain() && step.keeps == 0 && old.bits() & !self.usable == 0;
        let end = is_fresh.then(|| self.last_use(start, old))??;
        let own_room = self.room(old, start..end);
        (own_room < FAR).then_some(())?;

        // The last use may write the new register, since it reads first.
        let named = self.named[start + 1..end].iter();
        let busy = named.fold(self.live[start], |all, own| all | own)
            | self.steps[start].writes()
            | self.steps[end].reads();
        let free = self.usable & !busy & old.file_bits();
        let places = each(free).map(|first| Register { first, ..old });
        let places = places.filter(|new| new.first % new.count == 0 && new.bits() & !free == 0);
        let rooms = places.map(|new| (self.room(new, start..end), new));
        let (_, new) = rooms
            .filter(|own| own.0 > own_room)
            .max_by_key(|own| own.0)?;
        self.rename(start..end, old, new);
        Some(())
    }

    /// The step that last reads the value, if all that use it name it outright.
    fn last_use(&self, start: usize, register: Register) -> Option<usize> {
        let bits = register.bits();
        for index in (start + 1..self.steps.len()).take(LONGEST_LIFE) {
            let step = &self.steps[index];
            if self.named[index] & bits == 0 {
                continue;
            }
            let survivors = bits & self.live[index] & !step.writes();
            let is_last = survivors == 0 && updated(step) & bits == 0;
            let straddles = |piece: &Piece| match piece {
                Piece::Write(_) if is_last => false,
                _ => (piece.register())
                    .is_some_and(|own| own.bits() & bits != 0 && own.bits() & !bits != 0),
            };
            let mut pieces = step.words.iter().flat_map(|word| &word.pieces);
            if !step.is_plain() || step.reads() & bits == 0 || pieces.any(straddles) {
                return None;
            }
            if is_last {
                return Some(index);
            }
        }
        None
    }

    /// How many steps lie between this life and the register's nearest other use.
    fn room(&self, register: Register, life: Range<usize>) -> usize {
        let last = register.units().map(|unit| self.last[usize::from(unit)]);
        let before = (life.start + FAR - last.max().unwrap_or(0)).min(FAR);
        let is_rewritten = self.steps[life.end].writes() & register.bits() != 0;
        let later = self.named[life.end + 1..].iter().take(before);
        let after = later.take_while(|&&own| own & register.bits() == 0).count();
        // What the last use writes waits for the value anyway.
        match is_rewritten || life.end + 1 + after == self.named.len() {
            true => before,
            false => before.min(after + 1),
        }
    }

    fn rename(&mut self, life: Range<usize>, old: Register, new: Register) {
        let moved =
            |units: Units| units & !old.bits() | (units & old.bits()) >> old.first << new.first;
        for index in life.start..=life.end {
            let step = &mut self.steps[index];
            let (reads, writes) = (index > life.start, index < life.end);
            for word in &mut step.words {
                rename_in(word, old, new, reads, writes);
                word.reads = if reads { moved(word.reads) } else { word.reads };
                word.writes = if writes {
                    moved(word.writes)
                } else {
                    word.writes
                };
            }
            step.keeps = moved(step.keeps);
            self.named[index] = step.reads() | step.writes();
            if writes {
                self.live[index] = moved(self.live[index]);
            }
        }
    }
}

/// The units that the step changes in place.
fn updated(step: &Step) -> Units {
    let pieces = step.words.iter().flat_map(|word| &word.pieces);
    pieces.fold(step.keeps, |all, piece| match piece {
        Piece::Update(register) => all | register.bits(),
        _ => all,
    })
}

fn rename_in(word: &mut Word, old: Register, new: Register, reads: bool, writes: bool) {
    let registers = word.pieces.iter_mut().filter_map(|piece| match piece {
        Piece::Read(register) if reads => Some(register),
        Piece::Write(register) | Piece::Update(register) if writes => Some(register),
        _ => None,
    });
    let predicate = word.condition.as_mut().filter(|_| reads);
    for register in registers.chain(predicate.map(|own| &mut own.predicate)) {
        if register.bits() & old.bits() != 0 {
            register.first = new.first + register.first - old.first;
        }
    }
}
