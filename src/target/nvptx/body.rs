//! Prints a function's registers, frame and blocks.

mod by_value;
mod call;
mod registers;

use std::borrow::Cow;
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::fmt::Write;

use registers::{Registers, type_of};
use rustc_hash::FxHashMap;

use super::abi::{Interface, Shape};
use super::names::{self, FRAME, LABEL_PREFIX};
use super::{space, version, wide};
use crate::error::Result;
use crate::ir::{GlobalId, Type};
use crate::isa::abi::Place;
use crate::machine::{
    self, Assembly, AssemblyPiece, Block, Callee, Inst, Kind, Name, Reg, Value, render,
};
use crate::meaning::sign_extend;
use crate::target::Job;

/// The register that holds the frame's address in local memory.
const FRAME_BASE: &str = "%frame";

struct Printer<'a> {
    job: Job<'a>,
    interface: &'a Interface,
    /// The code without its blocks: its registers and its frame, both of which printing adds to.
    code: machine::Function,
    registers: RefCell<Registers>,
    symbols: BTreeMap<GlobalId, String>,
    /// The registers that stand for the name of a `byval` parameter.
    in_place: FxHashMap<Name, String>,
    prototype_count: u32,
    text: String,
}

fn symbols_of(inst: &Inst) -> impl Iterator<Item = GlobalId> {
    let (callee, pieces) = match &inst.kind {
        Kind::Call(site) => (Some(&site.callee), &[][..]),
        Kind::Asm(assembly) => (None, &assembly.pieces[..]),
        _ => (None, &[][..]),
    };
    let callee = callee.and_then(|callee| match callee {
        Callee::Global(id) => Some(Value::Symbol(*id)),
        _ => None,
    });
    let immediates = pieces.iter().filter_map(|piece| match piece {
        AssemblyPiece::Immediate(value, _) => Some(*value),
        _ => None,
    });
    let operands = inst.operands.iter().map(|operand| operand.value);
    let values = operands.chain(callee).chain(immediates);
    values.filter_map(|value| match value {
        Value::Symbol(id) => Some(id),
        _ => None,
    })
}

pub fn print(job: Job, interface: &Interface, mut code: machine::Function) -> Result<String> {
    let named = |id| Ok((id, names::symbol(job.module, id)?));
    let symbols = code.insts().flat_map(symbols_of).map(named);
    let symbols = symbols.collect::<Result<_>>()?;
    let in_place = by_value::read_in_place(&code, interface);
    let blocks = std::mem::take(&mut code.blocks);
    let count: usize = blocks.iter().map(|block| block.insts.len()).sum();
    let mut printer = Printer {
        job,
        interface,
        code,
        registers: RefCell::new(Registers::with_capacity(count)),
        symbols,
        in_place,
        prototype_count: 0,
        text: String::with_capacity(32 * count),
    };
    printer.blocks(&blocks)?;
    Ok(format!("{{\n{}{}}}\n", printer.prologue(), printer.text))
}

impl Printer<'_> {
    fn frame_width(&self) -> u32 {
        self.job.target.layout.pointer_bits(space::LOCAL)
    }

    fn prologue(&self) -> String {
        let mut text = self.registers.borrow().declarations();
        let (frame, width) = (self.code.frame, self.frame_width());
        if frame.size > 0 || self.text.contains(FRAME_BASE) {
            let (size, align) = (frame.size.max(1), frame.align.max(1));
            _ = writeln!(text, "\t.reg .b{width} {FRAME_BASE};");
            _ = writeln!(text, "\t.local .align {align} .b8 {FRAME}[{size}];");
            _ = writeln!(text, "\tmov.u{width} {FRAME_BASE}, {FRAME};");
        }
        text
    }

    fn line(&mut self, line: String) {
        match line.ends_with(':') {
            true => self.text.extend([&line, "\n"]),
            false => self.text.extend(["\t", &line, ";\n"]),
        }
    }

    fn register(&self, reg: Reg) -> String {
        self.registers.borrow_mut().name(reg)
    }

    fn spell(&self, value: Value, part: &str) -> String {
        match (value, part) {
            (_, "ftz") if self.job.isa.has("flush-f32") => ".ftz".into(),
            (_, "ftz") => String::new(),
            // A temp belongs to one instruction, so its name makes a label unique.
            (Value::Reg(reg), "label") => self.register(reg).replace('%', LABEL_PREFIX),
            (Value::Reg(reg), _) => self.register(reg),
            (Value::Constant { width: 64, bits }, "float") => format!("0d{bits:016X}"),
            (Value::Constant { bits, .. }, "float") => format!("0f{bits:08X}"),
            (Value::Constant { width, bits }, _) => sign_extend(bits, width.max(2)).to_string(),
            (Value::Symbol(id), _) => self.symbols[&id].clone(),
            (Value::Frame(_), "base") => FRAME_BASE.into(),
            (Value::Frame(offset), _) => offset.to_string(),
        }
    }

    fn blocks(&mut self, blocks: &[Block]) -> Result<()> {
        let mut is_target = vec![false; blocks.len()];
        for (index, block) in blocks.iter().enumerate() {
            for successor in block.successors() {
                is_target[successor] |= successor != index + 1;
            }
        }
        for (index, block) in blocks.iter().enumerate() {
            if is_target[index] {
                self.line(format!("{LABEL_PREFIX}{index}:"));
            }
            if block.stays_rolled {
                self.line(".pragma \"nounroll\"".into());
            }
            for insts in block.insts.chunk_by(call::continues) {
                let site = insts.iter().find_map(|inst| match &inst.kind {
                    Kind::Call(site) => Some(site),
                    _ => None,
                });
                match site {
                    Some(site) => self.call(site, insts)?,
                    None => self.instruction(&insts[0], index + 1),
                }
            }
        }
        Ok(())
    }

    fn instruction(&mut self, inst: &Inst, next_block: usize) {
        let first_use = inst.uses().next();
        let used = || first_use.expect("this kind of instruction reads a register");
        match inst.kind {
            Kind::Isa(_) => self.selected(Cow::Borrowed(inst)),
            Kind::Asm(ref assembly) => self.assembly(assembly, inst),
            Kind::Entry => {}
            Kind::Copy => {
                let (from, to) = (self.register(used()), self.register(inst.defs[0]));
                self.line(format!("mov.{} {to}, {from}", type_of(used().width)));
            }
            Kind::Read(Place::Param { index, offset }) => self.read(inst.defs[0], index, offset),
            Kind::Write(Place::Result { offset }) => {
                self.store_parameter(names::RESULT, offset, used());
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
            _ => unreachable!("PTX has no stack arguments or spills"),
        }
    }

    fn jump(&mut self, to: usize, next_block: usize) {
        if to != next_block {
            self.line(format!("bra.uni {LABEL_PREFIX}{to}"));
        }
    }

    /// Prints an instruction of the rule files, after those that its operands pass through.
    fn selected(&mut self, mut inst: Cow<Inst>) {
        let traits = inst.instruction().into_iter().flat_map(|own| &own.traits);
        for needed in traits.filter_map(|word| word.strip_prefix("ptx")?.parse().ok()) {
            version::require(self.job.target, needed);
        }
        self.redirect_to_parameter(&mut inst);
        for index in 0..inst.operands.len() {
            let operand = &inst.operands[index];
            let through = operand.form.as_ref().and_then(|f| f.attribute("through"));
            let (Value::Reg(mut reg), Some(through)) = (operand.value, through) else {
                continue;
            };
            for opcode in through.split_whitespace() {
                let source = self.register(reg);
                reg = self.code.new_register(reg.bank, reg.width);
                self.line(format!("{opcode} {}, {source}", self.register(reg)));
            }
            inst.to_mut().operands[index].value = Value::Reg(reg);
        }
        let spell = |value, part: &str| match part {
            "parts" => self.registers.borrow_mut().list(&wide::listed(&inst)),
            _ => self.spell(value, part),
        };
        for line in render(&inst, &spell) {
            self.line(line);
        }
    }

    fn assembly(&mut self, assembly: &Assembly, inst: &Inst) {
        let spell = |piece: &AssemblyPiece| match piece {
            AssemblyPiece::Text(text) => text.clone(),
            AssemblyPiece::Result(index, _) => self.register(inst.defs[*index]),
            AssemblyPiece::Operand(index, _) => self.spell(inst.operands[*index].value, ""),
            AssemblyPiece::Immediate(value, _) => self.spell(*value, ""),
        };
        let text: String = assembly.pieces.iter().map(spell).collect();
        _ = writeln!(self.text, "\t{}", text.trim());
    }

    fn load_parameter(&mut self, to: Reg, param: &str, offset: u32) {
        let (name, at) = (self.register(to), address(param, offset));
        self.line(format!("ld.param.b{} {name}, {at}", to.width));
    }

    fn store_parameter(&mut self, param: &str, offset: u32, value: Reg) {
        let (at, name) = (address(param, offset), self.register(value));
        self.line(format!("st.param.b{} {at}, {name}", value.width));
    }

    fn read(&mut self, to: Reg, index: u32, offset: u32) {
        let param = &self.interface.params[index as usize];
        match param.shape {
            _ if self.in_place.contains_key(&to.name) => {}
            Shape::ByValue { .. } if param.ty == Type::Ptr(space::PARAMETER) => {
                self.line(format!("mov.u64 {}, {}", self.register(to), param.name));
            }
            Shape::ByValue { size, align } => self.copy_to_frame(to, &param.name, size, align),
            _ => self.load_parameter(to, &param.name, offset),
        }
    }
}

fn address(base: &str, offset: u32) -> String {
    match offset {
        0 => format!("[{base}]"),
        _ => format!("[{base}+{offset}]"),
    }
}
