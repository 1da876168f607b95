//! Machine instructions as steps: the words that must share a packet, and how they are ordered.

use std::ops::Range;

use smallvec::{SmallVec, smallvec};

use super::frame::Layout;
use super::registers::{Register, STACK_POINTER};
use super::spell;
use super::word::{Unit, Word};
use crate::ir::Module;
use crate::isa::abi::Place;
use crate::machine::{self, Inst, Kind, Operand, Value};

/// What a step must keep its order with, besides its registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    None,
    /// It may pass other plain loads.
    PlainLoad,
    /// A store or a volatile load.
    Ordered,
    /// The callee runs after the whole packet, and sees what that wrote.
    Call,
    /// It ends the block, in the last packet.
    Exit,
}

#[derive(Clone, Debug)]
pub struct Step {
    pub words: SmallVec<[Word; 2]>,
    pub effect: Effect,
    /// The units that are read by no word: by a callee, or where no condition overwrites them.
    pub keeps: u64,
    /// The four-byte cells of the frame that a spill or a reload touches. Nothing else does.
    pub cells: Range<u32>,
}

impl Step {
    pub fn new(words: impl IntoIterator<Item = Word>, effect: Effect) -> Self {
        Self {
            words: words.into_iter().collect(),
            effect,
            keeps: 0,
            cells: 0..0,
        }
    }

    pub fn line(line: &str, unit: Unit) -> Self {
        let effect = match unit {
            Unit::Load => Effect::PlainLoad,
            Unit::Store => Effect::Ordered,
            _ => Effect::None,
        };
        Self::new([Word::new(line, unit)], effect)
    }

    pub fn stores(&self) -> bool {
        self.words.iter().all(|word| word.unit.stores())
    }

    pub fn reads(&self) -> u64 {
        self.words
            .iter()
            .fold(self.keeps, |all, word| all | word.reads)
    }

    pub fn writes(&self) -> u64 {
        self.words.iter().fold(0, |all, word| all | word.writes)
    }
}

/// Turns the instructions of one function into steps.
pub struct Translator<'a> {
    pub module: &'a Module,
    pub layout: &'a Layout,
    /// What comes before the target of a call: `##` if it may be far away.
    pub call_marks: &'static str,
}

impl Translator<'_> {
    /// Terminators are left to the caller.
    pub fn steps(&self, inst: &Inst) -> SmallVec<[Step; 1]> {
        let source = || Register::of(inst.uses().next().expect("it reads a register"));
        match &inst.kind {
            Kind::Isa(_) => self.selected(inst),
            Kind::Copy => smallvec![copy(Register::of(inst.defs[0]), source())],
            Kind::Read(place @ Place::ArgumentAddress { .. }) => {
                let (base, offset) = self.layout.address(*place);
                let (to, offset) = (Register::of(inst.defs[0]), spell::immediate(offset, 16));
                smallvec![Step::line(
                    &format!("{to} = add({base},{offset})"),
                    Unit::Alu
                )]
            }
            Kind::Read(place) => {
                smallvec![self.access(*place, Register::of(inst.defs[0]), Unit::Load)]
            }
            Kind::Write(place) => smallvec![self.access(*place, source(), Unit::Store)],
            Kind::Call(site) => {
                let callee = site.runtime_name().unwrap_or_default();
                let call = Word::new(&format!("call {}{callee}", self.call_marks), Unit::Jump);
                let mut step = Step::new([call], Effect::Call);
                step.keeps = inst.uses().fold(STACK_POINTER.bits(), |all, reg| {
                    all | Register::of(reg).bits()
                });
                smallvec![step]
            }
            _ => SmallVec::new(),
        }
    }

    /// Every place holds a whole register or pair.
    fn access(&self, place: Place, register: Register, unit: Unit) -> Step {
        let (base, offset) = self.layout.address(place);
        let (name, size) = if register.count == 2 {
            ("memd", 8)
        } else {
            ("memw", 4)
        };
        let memory = format!("{name}({base}+{})", spell::memory_offset(offset, size));
        let line = match unit {
            Unit::Store => format!("{memory} = {register}"),
            _ => format!("{register} = {memory}"),
        };
        let mut step = Step::new([Word::new(&line, unit)], Effect::None);
        if let Place::Frame { offset } = place {
            step.cells = offset / 4..(offset + size) / 4;
        }
        step
    }

    fn selected(&self, inst: &Inst) -> SmallVec<[Step; 1]> {
        let traits = &inst.instruction().expect("it was selected").traits;
        let units: SmallVec<[Unit; 4]> =
            traits.iter().filter_map(|name| Unit::named(name)).collect();
        let spell = |value: Value, part: &str| spell::operand(self.module, value, part);
        let lines = match with_offset_in_frame_address(inst) {
            Some(folded) => machine::render(&folded, &spell),
            None => machine::render(inst, &spell),
        };
        let effect = match inst {
            _ if inst.is_plain_load() => Effect::PlainLoad,
            _ if inst.is_ordered() => Effect::Ordered,
            _ => Effect::None,
        };
        let mut steps: SmallVec<[Step; 1]> = SmallVec::new();
        for (index, line) in lines.iter().enumerate() {
            let word = Word::new(line, units[index.min(units.len() - 1)]);
            match steps.last_mut() {
                // The two arms of a select.
                Some(last) if word.condition.is_some() && last.words[0].condition.is_some() => {
                    last.words.push(word)
                }
                _ => steps.push(Step::new([word], effect)),
            }
        }
        for step in &mut steps {
            let idle = step.words.iter().filter(|word| word.is_idle());
            step.keeps = idle.fold(0, |all, word| all | word.writes);
            step.words.retain(|word| !word.is_idle());
        }
        steps.retain(|step| !step.words.is_empty());
        steps
    }
}

fn copy(to: Register, from: Register) -> Step {
    match (to.is_predicate(), from.is_predicate()) {
        (false, false) => Step::line(&format!("{to} = {from}"), Unit::Alu),
        (true, false) => Step::line(&format!("{to} = tstbit({from},#0)"), Unit::Xtype),
        (true, true) => Step::line(&format!("{to} = or({from},{from})"), Unit::Xtype),
        (false, true) => Step::line(&format!("{to} = {from}"), Unit::Xtype),
    }
}

/// An access at a frame address plus a constant has one immediate, which holds their sum.
fn with_offset_in_frame_address(inst: &Inst) -> Option<Inst> {
    let specs = &inst.instruction()?.operands;
    let offset = specs.iter().position(|spec| &*spec.name == "offset")?;
    let value = |operand: &Operand| operand.value;
    let (Value::Frame(base), Value::Constant { bits, .. }) =
        (value(&inst.operands[0]), value(&inst.operands[offset]))
    else {
        return None;
    };
    let mut folded = inst.clone();
    folded.operands[0].value = Value::Frame(base.wrapping_add(bits as u32));
    Some(folded)
}
