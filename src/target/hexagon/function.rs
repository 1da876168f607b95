//! Prints one function: its blocks in packets, with the jumps between them.

use std::fmt::Write;

use cranelift_entity::EntityRef;

use super::frame::Layout;
use super::pack::pack;
use super::packet::Packet;
use super::registers::{self, Register};
use super::step::{Effect, Step, Translator};
use super::word::{Unit, Word};
use crate::error::Result;
use crate::machine::{Block, Function, Inst, Kind};
use crate::target::elf::symbol;
use crate::target::{Job, Order};

/// A conditional jump reaches 64 KiB. Each step is at most a packet of 16 bytes.
const STEPS_IN_REACH: usize = 4000;

pub fn print(job: Job, code: Function, packing: Order) -> Result<String> {
    let calls = |block: &Block| {
        body(block)
            .iter()
            .any(|inst| matches!(inst.kind, Kind::Call(_)))
    };
    let layout = Layout::new(&code, code.blocks.iter().any(calls), job.global.span)?;
    let translator = Translator {
        module: job.module,
        layout: &layout,
        call_marks: if job.isa.has("long-calls") { "##" } else { "" },
    };
    let translate = |block: &Block| {
        body(block)
            .iter()
            .flat_map(|inst| translator.steps(inst))
            .collect()
    };
    let mut blocks: Vec<Vec<Step>> = code.blocks.iter().map(translate).collect();
    blocks[0].splice(..0, layout.prologue());
    let flow = Flow::new(job, &code, &blocks, &translator);

    let file = registers::file(job.isa);
    let mut text = symbol::section(job.global, ".text", "ax", "progbits")?;
    text += &symbol::definition(
        job.global,
        "function",
        job.global.align.unwrap_or(1).max(16),
    )?;
    let order: Vec<usize> = (0..blocks.len())
        .filter(|&index| flow.destinations[index] == index)
        .collect();
    for (position, &index) in order.iter().enumerate() {
        if index > 0 {
            _ = writeln!(text, "{}:", flow.label(index));
        }
        let steps = &mut blocks[index];
        steps.extend(flow.exit(&code.blocks[index], order.get(position + 1).copied()));
        let packets = match packing {
            Order::AsAllocated => steps.iter().map(Packet::alone).collect(),
            Order::Final => pack(steps, &file),
        };
        for packet in packets {
            _ = write!(text, "{packet}");
        }
    }
    let (name, end) = (symbol::name(job.global), flow.label(blocks.len()));
    _ = writeln!(text, "{end}:\n\t.size {name}, {end}-{name}\n");
    Ok(text)
}

/// The callee, if the block ends by returning what a call gave.
fn tail_call(block: &Block) -> Option<&str> {
    let [.., call, last] = block.insts.as_slice() else {
        return None;
    };
    match (&call.kind, &last.kind) {
        (Kind::Call(callee), Kind::Return) => callee.runtime_name(),
        _ => None,
    }
}

/// The instructions before the block's exit.
fn body(block: &Block) -> &[Inst] {
    &block.insts[..block.insts.len() - 1 - usize::from(tail_call(block).is_some())]
}

/// How control passes between the blocks.
struct Flow<'a> {
    translator: &'a Translator<'a>,
    label_prefix: String,
    /// For each block, the one that runs for it: an empty block that jumps on is skipped.
    destinations: Vec<usize>,
    /// What comes before the target of a conditional jump: `##` if it may be far away.
    jump_marks: &'static str,
}

impl<'a> Flow<'a> {
    fn new(job: Job, code: &Function, steps: &[Vec<Step>], translator: &'a Translator<'a>) -> Self {
        let mut destinations: Vec<usize> = (0..steps.len()).collect();
        let passes_to = |index: usize| match code.blocks[index].insts.last()?.kind {
            Kind::Jump(to) if index > 0 && steps[index].is_empty() => Some(to),
            _ => None,
        };
        for index in (0..steps.len()).rev() {
            match passes_to(index) {
                Some(to) if to > index => destinations[index] = destinations[to],
                Some(to) if passes_to(to).is_none() => destinations[index] = to,
                _ => {}
            }
        }
        let count: usize = steps.iter().map(|block| block.len() + 2).sum();
        Self {
            translator,
            label_prefix: format!("{}{}_", symbol::LABEL_PREFIX, job.id.index()),
            destinations,
            jump_marks: if count > STEPS_IN_REACH { "##" } else { "" },
        }
    }

    fn label(&self, block: usize) -> String {
        format!("{}{block}", self.label_prefix)
    }

    /// The steps that end a block, when `next` is printed after it.
    fn exit(&self, block: &Block, next: Option<usize>) -> Vec<Step> {
        let last = block.insts.last().expect("a block has a terminator");
        let jump = |to: usize| {
            (Some(to) != next).then(|| Word::new(&format!("jump {}", self.label(to)), Unit::Jump))
        };
        let words: Vec<Word> = match last.kind {
            Kind::Return => {
                let marks = self.translator.call_marks;
                let to_callee =
                    |callee: &str| Word::new(&format!("jump {marks}{callee}"), Unit::Jump);
                return self
                    .translator
                    .layout
                    .epilogue(tail_call(block).map(to_callee));
            }
            Kind::Jump(to) => jump(self.destinations[to]).into_iter().collect(),
            Kind::Branch(yes, no) => {
                let predicate = Register::of(last.uses().next().expect("a branch has a test"));
                let (yes, no) = (self.destinations[yes], self.destinations[no]);
                let (not, taken, other) = if Some(yes) == next {
                    ("!", no, yes)
                } else {
                    ("", yes, no)
                };
                // Jumps back close loops, and are mostly taken.
                let hint = if next.is_none_or(|next| taken < next) {
                    "t"
                } else {
                    "nt"
                };
                let (marks, label) = (self.jump_marks, self.label(taken));
                let branch = Word::new(
                    &format!("if ({not}{predicate}) jump:{hint} {marks}{label}"),
                    Unit::Jump,
                );
                [branch].into_iter().chain(jump(other)).collect()
            }
            _ => Vec::new(),
        };
        let exit = (!words.is_empty()).then(|| Step::new(words, Effect::Exit));
        exit.into_iter().collect()
    }
}
