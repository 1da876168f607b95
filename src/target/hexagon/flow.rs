//! A function as blocks of steps, with the registers that each needs on entry.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use cranelift_entity::EntityRef;
use smallvec::SmallVec;

use super::frame::survives_epilogue;
use super::packet::Packet;
use super::registers::{COUNTERS, LOOP_TEST, Register, Units, bits_of, union};
use super::step::{Effect, Step};
use super::translate::Translator;
use super::unit::Unit;
use super::word::Word;
use crate::ir::GlobalId;
use crate::ir::cfg::predecessors;
use crate::machine::{self, CallSite, Callee, Function, Inst, Kind};
use crate::target::elf::symbol;

/// `loop0` reaches 256 bytes, so it needs an extender unless its block is this short.
const MOST_WORDS_BEFORE_LOOP: usize = 24;

#[derive(Clone)]
pub struct Test {
    pub predicate: Register,
    /// The compare that sets the predicate, if the jump has taken it over.
    pub compare: Option<Word>,
}

#[derive(Clone)]
pub enum Exit {
    Jump(usize),
    Branch(Test, [usize; 2]),
    /// Ends the hardware loop of this level. The blocks are its first and the one after it.
    Repeat(u16, [usize; 2]),
    /// A return or a tail call.
    Leave(Step),
    Never,
}

impl Exit {
    pub fn targets(&self) -> &[usize] {
        match self {
            Self::Jump(to) => std::slice::from_ref(to),
            Self::Branch(_, targets) | Self::Repeat(_, targets) => targets,
            Self::Leave(_) | Self::Never => &[],
        }
    }
}

pub struct Block {
    /// What is not yet in `packets`.
    pub steps: Vec<Step>,
    pub packets: Vec<Packet>,
    pub exit: Exit,
    pub loop_depth: u32,
    pub starts_loop: bool,
    /// How many edges lead here. A block with none is not printed.
    pub sources: usize,
    pub live_in: Units,
    /// Through how many blocks in a row work has moved up, on the way to this one.
    pub moves: u32,
}

pub struct Flow {
    pub blocks: Vec<Block>,
    /// The order to print them in.
    pub order: Vec<usize>,
    label_prefix: String,
}

/// The call, if the block ends by returning what that gave and a jump can take its place.
pub fn tail_call<'a>(
    code: &'a Function,
    block: &'a machine::Block,
) -> Option<(&'a CallSite, &'a Inst)> {
    let [.., call, last] = block.insts.as_slice() else {
        return None;
    };
    let last = match last.kind {
        Kind::Jump(to) => &code.blocks[to].insts[0],
        _ => last,
    };
    let (Kind::Call(site), Kind::Return) = (&call.kind, &last.kind) else {
        return None;
    };
    let target = call
        .uses()
        .last()
        .filter(|_| site.callee == Callee::Indirect);
    let keeps_target = target.is_none_or(|reg| survives_epilogue(Register::of(reg)));
    (site.is_tail && site.stack_bytes == 0 && keeps_target).then_some((site, call))
}

/// The instructions before the block's exit.
pub fn body<'a>(code: &Function, block: &'a machine::Block) -> &'a [Inst] {
    &block.insts[..block.insts.len() - 1 - usize::from(tail_call(code, block).is_some())]
}

fn level(reg: machine::Reg) -> Option<u16> {
    let unit = reg.unit();
    COUNTERS.contains(&unit).then(|| unit - COUNTERS.start)
}

fn exit(code: &Function, block: &machine::Block, translator: &Translator) -> Exit {
    if let Some((site, call)) = tail_call(code, block) {
        let jump = translator.transfer(site, call, "jump", Effect::Exit);
        return Exit::Leave(translator.layout.jumping(jump));
    }
    let last = block.insts.last().expect("a block has a terminator");
    match last.kind {
        Kind::Return => Exit::Leave(translator.layout.returning(union(last.uses()))),
        Kind::Jump(to) => Exit::Jump(to),
        Kind::Branch(yes, no) => {
            let predicate = Register::of(last.uses().next().expect("a branch has a test"));
            if predicate.first == LOOP_TEST {
                let counter = block.insts.iter().flat_map(Inst::uses).find_map(level);
                return Exit::Repeat(counter.expect("a loop's end counts down"), [yes, no]);
            }
            let compare = None;
            Exit::Branch(Test { predicate, compare }, [yes, no])
        }
        _ => Exit::Never,
    }
}

impl Flow {
    pub fn new(id: GlobalId, code: &Function, translator: &Translator) -> Self {
        let block = |own: &machine::Block| Block {
            steps: Vec::new(),
            packets: Vec::new(),
            exit: exit(code, own, translator),
            loop_depth: own.loop_depth,
            starts_loop: false,
            sources: 0,
            live_in: 0,
            moves: 0,
        };
        let mut flow = Self {
            blocks: code.blocks.iter().map(block).collect(),
            order: Vec::new(),
            label_prefix: format!("{}{}_", symbol::LABEL_PREFIX, id.index()),
        };
        flow.blocks[0].sources = 1;
        flow.blocks[0].steps = translator.layout.prologue();
        flow.arrange();
        for position in 0..flow.order.len() {
            let index = flow.order[position];
            flow.fill(position, body(code, &code.blocks[index]), translator);
            for to in SmallVec::<[usize; 2]>::from_slice(flow.blocks[index].exit.targets()) {
                flow.blocks[to].sources += 1;
            }
            if let Exit::Repeat(_, [start, _]) = flow.blocks[index].exit {
                flow.blocks[start].starts_loop = true;
            }
        }
        flow
    }

    /// Keeps each loop together, and puts what leaves the function late. Only a loop jumps back.
    fn arrange(&mut self) {
        let forward = |(index, block): (usize, &Block)| {
            let targets = block.exit.targets().iter().copied();
            targets.filter(|&to| to > index).collect()
        };
        let successors: Vec<Vec<usize>> = self.blocks.iter().enumerate().map(forward).collect();
        let mut waiting: Vec<usize> = predecessors(&successors).iter().map(Vec::len).collect();
        let rank = |index: usize, found_at: usize| {
            let exit = &self.blocks[index].exit;
            let (runs, stays) = (!matches!(exit, Exit::Never), !exit.targets().is_empty());
            let depth = self.blocks[index].loop_depth;
            (runs, depth, found_at, stays, Reverse(index))
        };
        let mut ready = BinaryHeap::from([rank(0, 0)]);
        let mut order = Vec::new();
        while let Some((.., Reverse(index))) = ready.pop() {
            order.push(index);
            for &to in &successors[index] {
                waiting[to] -= 1;
                if waiting[to] == 0 {
                    ready.push(rank(to, order.len()));
                }
            }
        }
        self.order = order;
    }

    fn fill(&mut self, position: usize, insts: &[Inst], translator: &Translator) {
        let index = self.order[position];
        let mut steps = std::mem::take(&mut self.blocks[index].steps);
        let mut setup = None;
        for inst in insts {
            let is_counting = inst.uses().any(|reg| level(reg).is_some());
            match inst.defs.first().copied().and_then(level) {
                _ if is_counting => {}
                Some(level) => {
                    let count = Register::of(inst.uses().next().expect("it has the count"));
                    setup = Some((steps.len(), level, count));
                }
                None => translator.add(inst, &mut steps),
            }
        }
        if let (Some((at, level, count)), Exit::Jump(start)) = (setup, &self.blocks[index].exit) {
            let words = steps.iter().flat_map(|step| &step.words);
            let is_near = self.order.get(position + 1) == Some(start)
                && words.map(Word::most_bytes).sum::<usize>() < 4 * MOST_WORDS_BEFORE_LOOP;
            let (marks, label) = (if is_near { "" } else { "##" }, self.label(*start));
            let line = format!("loop{level}({marks}{label},{count})");
            let counter = Register::one(COUNTERS.start + level);
            let word = Word::new(&line, Unit::Control).implying(&[], &[counter]);
            steps.insert(at, Step::of(word));
        }
        if matches!(self.blocks[index].exit, Exit::Leave(_)) {
            steps.extend(translator.layout.restores());
        }
        self.blocks[index].steps = steps;
    }

    /// A block whose work has moved is no longer entered as it was, and so has another name.
    pub fn label(&self, index: usize) -> String {
        let has_moved = self.blocks.get(index).is_some_and(|own| own.moves > 0);
        let suffix = if has_moved { "_rest" } else { "" };
        format!("{}{index}{suffix}", self.label_prefix)
    }

    /// The registers that are read after the block's steps.
    fn live_out(&self, index: usize) -> Units {
        let exit = &self.blocks[index].exit;
        let own = match exit {
            Exit::Branch(test, _) => test.predicate.bits(),
            Exit::Repeat(level, _) => bits_of(COUNTERS.start + level..COUNTERS.start + level + 1),
            Exit::Leave(step) => step.reads(),
            Exit::Jump(_) | Exit::Never => 0,
        };
        let targets = exit.targets().iter();
        targets.fold(own, |all, &to| all | self.blocks[to].live_in)
    }

    /// The registers that the block's steps read before they write them, and those that they write.
    fn summary(&self, index: usize) -> (Units, Units) {
        let steps = self.blocks[index].steps.iter();
        steps.fold((0, 0), |(read, written), step| {
            (read | step.reads() & !written, written | step.writes())
        })
    }

    /// Finds what a block needs, after its steps have changed.
    pub fn refresh_liveness(&mut self, index: usize) {
        let (read, written) = self.summary(index);
        self.blocks[index].live_in = read | self.live_out(index) & !written;
    }

    pub fn find_liveness(&mut self) {
        let successors = self.blocks.iter().map(|own| own.exit.targets().to_vec());
        let sources = predecessors(&successors.collect::<Vec<_>>());
        let summaries: Vec<_> = (0..self.blocks.len()).map(|at| self.summary(at)).collect();
        let mut pending: Vec<usize> = (0..self.blocks.len()).collect();
        while let Some(index) = pending.pop() {
            let (read, written) = summaries[index];
            let live = read | self.live_out(index) & !written;
            if std::mem::replace(&mut self.blocks[index].live_in, live) != live {
                pending.extend(&sources[index]);
            }
        }
    }

    /// The block that is printed after the one at this position.
    pub fn next(&self, position: usize) -> Option<usize> {
        let mut later = self.order[position + 1..].iter().copied();
        later.find(|&index| self.blocks[index].sources > 0)
    }

    /// Takes away one edge to a block, and with the last its own edges.
    pub fn release(&mut self, index: usize) {
        let mut pending = vec![index];
        while let Some(index) = pending.pop() {
            self.blocks[index].sources -= 1;
            if self.blocks[index].sources == 0 {
                pending.extend(self.blocks[index].exit.targets());
            }
        }
    }
}
