//! Prints a function's registers, frame and blocks.

use std::collections::BTreeMap;
use std::fmt::Write;

use cranelift_entity::SecondaryMap;

use super::abi::{Interface, Shape};
use super::names::{self, FRAME, LABEL_PREFIX};
use crate::error::Result;
use crate::ir::GlobalId;
use crate::isa::abi::Place;
use crate::machine::{self, Block, Inst, Kind, Name, Reg, VReg, Value, render};
use crate::target::Job;

/// Each class of register, by its type and its prefix.
const CLASSES: [(&str, &str); 4] = [
    ("pred", "%p"),
    ("b16", "%rs"),
    ("b32", "%r"),
    ("b64", "%rd"),
];
/// The register that holds the frame's address in local memory.
const FRAME_BASE: &str = "%frame";

fn class(width: u32) -> usize {
    match width {
        1 => 0,
        16 => 1,
        64 => 3,
        _ => 2,
    }
}

struct Printer<'a> {
    job: Job<'a>,
    interface: &'a Interface,
    /// The code without its blocks: its registers and its frame, both of which printing adds to.
    code: machine::Function,
    /// Each register's number in its class, from 1 in the order of the text.
    numbers: SecondaryMap<VReg, u32>,
    counts: [u32; CLASSES.len()],
    symbols: BTreeMap<GlobalId, String>,
    text: String,
}

pub fn print(job: Job, interface: &Interface, mut code: machine::Function) -> Result<String> {
    let mut symbols = BTreeMap::new();
    for operand in code.insts().flat_map(|inst| &inst.operands) {
        if let Value::Symbol(id) = operand.value {
            symbols.insert(id, names::symbol(job.module, id)?);
        }
    }
    let blocks = std::mem::take(&mut code.blocks);
    let mut printer = Printer {
        job,
        interface,
        code,
        numbers: SecondaryMap::new(),
        counts: [0; CLASSES.len()],
        symbols,
        text: String::new(),
    };
    printer.blocks(blocks);
    Ok(format!("{{\n{}{}}}\n", printer.prologue(), printer.text))
}

impl Printer<'_> {
    fn prologue(&self) -> String {
        let mut text = String::new();
        for ((ty, prefix), count) in CLASSES.iter().zip(self.counts) {
            if count > 0 {
                _ = writeln!(text, "\t.reg .{ty} {prefix}<{}>;", count + 1);
            }
        }
        let frame = self.code.frame;
        if frame.size > 0 || self.text.contains(FRAME_BASE) {
            let (size, align) = (frame.size.max(1), frame.align.max(1));
            _ = writeln!(text, "\t.reg .b64 {FRAME_BASE};");
            _ = writeln!(text, "\t.local .align {align} .b8 {FRAME}[{size}];");
            _ = writeln!(text, "\tmov.u64 {FRAME_BASE}, {FRAME};");
        }
        text
    }

    fn line(&mut self, line: String) {
        _ = writeln!(self.text, "\t{line};");
    }

    /// The register's name. Its first mention gives it a number.
    fn register(&mut self, reg: Reg) -> String {
        if let Name::Virtual(id, _) = reg.name
            && self.numbers[id] == 0
        {
            self.counts[class(reg.width)] += 1;
            self.numbers[id] = self.counts[class(reg.width)];
        }
        self.spell(Value::Reg(reg), "")
    }

    fn spell(&self, value: Value, part: &str) -> String {
        match (value, part) {
            (_, "ftz") if self.job.isa.has("flush-f32") => ".ftz".into(),
            (_, "ftz") => String::new(),
            (Value::Reg(reg), _) => {
                let Name::Virtual(id, _) = reg.name else {
                    unreachable!("PTX has no physical registers");
                };
                format!("{}{}", CLASSES[class(reg.width)].1, self.numbers[id])
            }
            (Value::Constant { width: 64, bits }, "float") => format!("0d{bits:016X}"),
            (Value::Constant { bits, .. }, "float") => format!("0f{bits:08X}"),
            (Value::Constant { bits, .. }, _) => bits.to_string(),
            (Value::Symbol(id), _) => self.symbols[&id].clone(),
            (Value::Frame(_), "base") => FRAME_BASE.into(),
            (Value::Frame(offset), _) => offset.to_string(),
        }
    }

    fn blocks(&mut self, blocks: Vec<Block>) {
        let mut is_target = vec![false; blocks.len()];
        for (index, block) in blocks.iter().enumerate() {
            for successor in block.successors() {
                is_target[successor] |= successor != index + 1;
            }
        }
        for (index, block) in blocks.into_iter().enumerate() {
            if is_target[index] {
                _ = writeln!(self.text, "{LABEL_PREFIX}{index}:");
            }
            for inst in block.insts {
                self.instruction(inst, index + 1);
            }
        }
    }

    fn instruction(&mut self, inst: Inst, next_block: usize) {
        let first_use = inst.uses().next();
        let used = || first_use.expect("this kind of instruction reads a register");
        match inst.kind {
            Kind::Isa(_) => self.selected(inst),
            Kind::Entry => {}
            Kind::Copy => {
                let (from, to) = (self.register(used()), self.register(inst.defs[0]));
                let (ty, _) = CLASSES[class(used().width)];
                self.line(format!("mov.{ty} {to}, {from}"));
            }
            Kind::Read(Place::Param { index, offset }) => self.read(inst.defs[0], index, offset),
            Kind::Write(Place::Result { offset }) => {
                let (at, value) = (address(names::RESULT, offset), self.register(used()));
                self.line(format!("st.param.b{} {at}, {value}", used().width));
            }
            Kind::Jump(to) => self.jump(to, next_block),
            Kind::Branch(yes, no) => {
                let test = self.register(used());
                let (sense, taken, other) = match yes == next_block {
                    true => ("!", no, yes),
                    false => ("", yes, no),
                };
                if taken != other {
                    self.line(format!("@{sense}{test} bra {LABEL_PREFIX}{taken}"));
                }
                self.jump(other, next_block);
            }
            Kind::Return => self.line("ret".into()),
            // Without an end here, ptxas would see a path into the next block, and might misplace a barrier.
            Kind::Unreachable => self.line("exit".into()),
            Kind::Read(_)
            | Kind::Write(_)
            | Kind::Call(_)
            | Kind::Asm(_)
            | Kind::WriteLane(_)
            | Kind::ReadLane(_) => {
                unreachable!("PTX has no stack arguments, spills or runtime calls")
            }
        }
    }

    fn jump(&mut self, to: usize, next_block: usize) {
        if to != next_block {
            self.line(format!("bra.uni {LABEL_PREFIX}{to}"));
        }
    }

    /// Prints an instruction of the rule files, after those that its operands pass through.
    fn selected(&mut self, mut inst: Inst) {
        for operand in &mut inst.operands {
            let Value::Reg(reg) = &mut operand.value else {
                continue;
            };
            let mut name = self.register(*reg);
            let through = operand.form.as_ref().and_then(|f| f.attribute("through"));
            for opcode in through.unwrap_or_default().split_whitespace() {
                *reg = self.code.new_register(reg.bank, reg.width);
                let source = std::mem::replace(&mut name, self.register(*reg));
                self.line(format!("{opcode} {name}, {source}"));
            }
        }
        for &def in inst.defs.iter().rev() {
            self.register(def);
        }
        for line in render(&inst, &|value, part| self.spell(value, part)) {
            self.line(line);
        }
    }

    fn read(&mut self, to: Reg, index: u32, offset: u32) {
        let param = &self.interface.params[index as usize];
        if let Shape::ByValue { size, align } = param.shape {
            return self.copy_to_frame(to, &param.name, size as u32, align as u32);
        }
        let (name, at) = (self.register(to), address(&param.name, offset));
        self.line(format!("ld.param.b{} {name}, {at}", to.width));
    }

    /// A `byval` parameter may be written to, and a `.param` may not.
    fn copy_to_frame(&mut self, pointer: Reg, param: &str, size: u32, align: u32) {
        let start = self.code.frame.reserve(size, align);
        // The size is a multiple of the type's own alignment, and `align` may be larger.
        let step = align.min(8).min(1 << size.trailing_zeros());
        let width = 8 * step;
        for offset in (0..size).step_by(step as usize) {
            let piece = self.code.new_register(pointer.bank, width);
            let piece = self.register(piece);
            let (from, to) = (address(param, offset), address(FRAME_BASE, start + offset));
            self.line(format!("ld.param.b{width} {piece}, {from}"));
            self.line(format!("st.local.b{width} {to}, {piece}"));
        }
        let pointer = self.register(pointer);
        self.line(format!("add.u64 {pointer}, {FRAME_BASE}, {start}"));
        self.line(format!("cvta.local.u64 {pointer}, {pointer}"));
    }
}

fn address(base: &str, offset: u32) -> String {
    match offset {
        0 => format!("[{base}]"),
        _ => format!("[{base}+{offset}]"),
    }
}
