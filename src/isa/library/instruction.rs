//! A machine instruction: its operands, meaning, syntax and cost, from its one entry.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Bank, Class, Cost, Library, Resources};
use crate::meaning::Ty;
use crate::rules::{Expr, Provenance};

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Instruction {
    pub name: Arc<str>,
    /// The bank of the result, if there is one.
    pub bank: Option<Bank>,
    pub width: u32,
    pub operands: Vec<OperandSpec>,
    /// Variable `i` is operand `i`. The instruction is selected wherever this matches.
    pub meaning: Option<Expr>,
    pub encoding: Encoding,
    #[serde(skip)]
    pub cost: Cost,
    /// The operand whose register the result overwrites.
    pub tied: Option<usize>,
    /// Scratch registers, by name, bank and width.
    pub temps: Vec<(Arc<str>, Bank, u32)>,
    /// The result and the temps are written before the last operand is read.
    pub writes_early: bool,
    /// The instruction keeps its place among the other effects.
    pub effect: bool,
    /// An opaque result is less than this.
    pub below: Option<u32>,
    pub limits: Resources,
    /// Words that only the target's own passes read, such as the slots of a packet.
    pub traits: Vec<Arc<str>>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct OperandSpec {
    /// Without the `?`.
    pub name: Arc<str>,
    pub ty: Ty,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Encoding {
    /// Lines of assembly, with a hole in braces for each operand.
    Text(Vec<String>),
    /// No code: the result is the operand's register, from this 32-bit unit on.
    View(u8),
    /// The second operand and then the first, in neighbouring registers.
    Pair,
    /// A call of this runtime function, which is pure.
    Call(Arc<str>),
}

impl Instruction {
    pub fn has(&self, word: &str) -> bool {
        self.traits.iter().any(|own| &**own == word)
    }
}

impl Default for Encoding {
    fn default() -> Self {
        Self::Text(Vec::new())
    }
}

/// An instruction apart from any cost model and any cpu.
#[derive(Serialize, Deserialize)]
pub struct InstructionRecord {
    /// Its cost is yet to be set.
    pub instruction: Instruction,
    pub classes: Vec<Class>,
    /// The classes of its variant, which add no latency.
    pub added_classes: Vec<Class>,
    /// For each operand, a place in [`super::Library::kinds`].
    pub kinds: Vec<usize>,
    /// Of its entry, and then of any variant.
    pub provenances: Vec<Provenance>,
}

impl InstructionRecord {
    pub fn priced(self, library: &Library) -> Instruction {
        let (costs, instruction) = (&library.costs, self.instruction);
        let (mut cost, added) = (costs.total(&self.classes), costs.total(&self.added_classes));
        cost.cost += added.cost;
        cost.usual.0 += added.usual.0;
        let result = instruction.bank.filter(|_| instruction.encoding.is_code());
        let result = result.map(|bank| (bank, instruction.width));
        let temps = instruction.temps.iter();
        for (bank, width) in temps.map(|&(_, bank, width)| (bank, width)).chain(result) {
            if width > 1 && !library.banks[bank].uniform {
                cost.cost += costs.register_cost * width.div_ceil(32) as f32;
            }
        }
        Instruction {
            cost,
            ..instruction
        }
    }
}

impl Encoding {
    pub fn is_code(&self) -> bool {
        matches!(self, Self::Text(lines) if !lines.is_empty())
    }
}
