//! Fits each access of private memory to the cpu: its range of offsets, and its way to reach the stack.

use super::cpu::{Cpu, Generation};
use super::line::{self, Line};
use super::registers;
use super::role::{Role, System};
use crate::target::Job;

/// Where an entry point builds the descriptor of its stack, unless it receives one.
pub const BUILT_DESCRIPTOR: u16 = 96;

#[derive(Clone, Copy)]
pub struct Stack {
    pub cpu: Cpu,
    /// Its first register, where the stack is a buffer.
    pub descriptor: Option<u16>,
}

impl Stack {
    pub fn new(job: Job, cpu: Cpu) -> Self {
        let first = match (Role::of(job.function), System::of(job.target)) {
            (Role::Callable, _) | (Role::Kernel, System::Hsa | System::Mesa) => 0,
            _ => BUILT_DESCRIPTOR,
        };
        Self {
            cpu,
            descriptor: cpu.buffer_stack.then_some(first),
        }
    }

    /// A pointer into a buffer counts the bytes of a whole wave.
    pub fn scale(self) -> u32 {
        if self.cpu.buffer_stack {
            self.cpu.lanes
        } else {
            1
        }
    }
}

/// One private access. Either part of its address may be `off`.
#[derive(Clone)]
struct Access {
    mnemonic: String,
    data: String,
    lane_address: String,
    base: String,
    offset: u32,
    modifiers: Vec<String>,
    volatile: bool,
}

impl Access {
    /// The offset may be written as a sum.
    fn new(mut line: Line) -> Self {
        let is_offset = |word: &mut String| word.starts_with("offset:");
        let written: String = line.modifiers.extract_if(.., is_offset).collect();
        let terms = written.trim_start_matches("offset:").split('+');
        let Ok([mut data, mut lane_address, base]) = <[String; 3]>::try_from(line.operands) else {
            unreachable!("a private access has three operands");
        };
        if line.mnemonic.contains("_store_") {
            std::mem::swap(&mut data, &mut lane_address);
        }
        Self {
            mnemonic: line.mnemonic,
            data,
            lane_address,
            base,
            offset: terms.filter_map(|term| term.parse::<u32>().ok()).sum(),
            modifiers: line.modifiers,
            volatile: line.volatile,
        }
    }

    /// The descriptor interleaves the lanes word by word, so each word is an access.
    fn by_words(self) -> Vec<Self> {
        let Some(units) = line::units(&self.data).filter(|units| units.len() > 1) else {
            return vec![self];
        };
        let (stem, _) = self
            .mnemonic
            .rsplit_once('_')
            .expect("a size ends the name");
        let word = |unit: u16| Self {
            mnemonic: format!("{stem}_b32"),
            data: registers::name(unit, 1),
            offset: self.offset + 4 * u32::from(unit - units.start),
            ..self.clone()
        };
        let mut words: Vec<Self> = units.clone().map(word).collect();
        // A load that overwrites its own address goes last.
        words.sort_by_key(|word| word.data == word.lane_address);
        words
    }

    fn line(mut self, stack: Stack) -> Line {
        if self.offset != 0 {
            self.modifiers.insert(0, format!("offset:{}", self.offset));
        }
        let operands = match stack.descriptor {
            Some(first) => {
                if self.lane_address != "off" {
                    self.modifiers.insert(0, "offen".into());
                }
                self.mnemonic = self.mnemonic.replace("scratch", "buffer");
                let base = if self.base == "off" {
                    "0".into()
                } else {
                    self.base
                };
                vec![
                    self.data,
                    self.lane_address,
                    registers::name(first, 4),
                    base,
                ]
            }
            None if self.mnemonic.contains("_store_") => {
                vec![self.lane_address, self.data, self.base]
            }
            None => vec![self.data, self.lane_address, self.base],
        };
        let mut line = Line::new(&self.mnemonic, operands, self.modifiers);
        line.volatile = self.volatile;
        line
    }

    /// An offset that is out of range is added to the base for the one access. An entry point has no base,
    /// and no other use for the frame pointer.
    fn reach(mut self, stack: Stack, lines: &mut Vec<Line>) {
        let range = if stack.cpu.generation >= Generation::Gfx12 {
            1 << 23
        } else {
            1 << 12
        };
        let far = (self.offset - self.offset % range) * stack.scale();
        self.offset %= range;
        let base = self.base.clone();
        let adjust = |op: &str| Line::parse(&format!("s_{op}_i32 {base}, {base}, {far:#x}"));
        match base.as_str() {
            _ if far == 0 => lines.push(self.line(stack)),
            "off" => {
                self.base = "s33".into();
                lines.extend([
                    Line::parse(&format!("s_mov_b32 s33, {far:#x}")),
                    self.line(stack),
                ]);
            }
            _ => lines.extend([adjust("add"), self.line(stack), adjust("sub")]),
        }
    }
}

pub fn legalize(given: Vec<Line>, stack: Stack) -> Vec<Line> {
    let mut lines = Vec::with_capacity(given.len());
    for line in given {
        if !line.mnemonic.starts_with("scratch_") {
            lines.push(line);
            continue;
        }
        let accesses = match stack.descriptor {
            Some(_) => Access::new(line).by_words(),
            None => vec![Access::new(line)],
        };
        accesses
            .into_iter()
            .for_each(|access| access.reach(stack, &mut lines));
    }
    lines
}
