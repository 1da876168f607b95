//! Turns allocated instructions into steps.

use smallvec::SmallVec;

use super::asm;
use super::frame::Layout;
use super::registers::{self, Register, SCRATCH, STACK_POINTER, Units, VECTOR_BYTES, union};
use super::spell::{self, Speller, immediate};
use super::step::{Effect, Step};
use super::unit::{Unit, Vector};
use super::word::{Piece, Slot, Word};
use crate::ir::Module;
use crate::isa::abi::Place;
use crate::machine::{self, CallSite, Callee, Inst, Kind, Operand, Value};
use crate::target::elf::symbol;

pub struct Translator<'a> {
    pub module: &'a Module,
    pub layout: &'a Layout,
    /// What comes before the target of a call: `##` if it may be far away.
    pub call_marks: &'static str,
    /// What a call overwrites.
    pub clobbered: Units,
}

impl Translator<'_> {
    /// Terminators are left to the caller.
    pub fn add(&self, inst: &Inst, steps: &mut Vec<Step>) {
        let source = || Register::of(inst.uses().next().expect("it reads a register"));
        let result = || Register::of(inst.defs[0]);
        match &inst.kind {
            Kind::Isa(_) => steps.extend(self.selected(inst)),
            Kind::Copy => copy(result(), source(), steps),
            Kind::Read(place @ (Place::ArgumentAddress { .. } | Place::OutgoingAddress { .. })) => {
                let (base, offset) = self.layout.address(*place);
                let line = format!("{} = add({base},{})", result(), immediate(offset, 16));
                steps.push(Step::line(&line, Unit::Alu));
            }
            Kind::Read(place) => self.access(*place, result(), false, steps),
            Kind::Write(place) => self.access(*place, source(), true, steps),
            Kind::Call(site) => steps.push(Step {
                clobbers: self.clobbered,
                ..self.transfer(site, inst, "call", Effect::Call)
            }),
            Kind::Asm(assembly) => {
                let text = asm::text(assembly, inst, self.module);
                steps.push(verbatim(text, inst, &assembly.clobbered));
            }
            _ => {}
        }
    }

    /// The `call` or the `jump` that enters a callee.
    pub fn transfer(&self, site: &CallSite, inst: &Inst, verb: &str, effect: Effect) -> Step {
        let mut passed: SmallVec<[_; 8]> = inst.uses().collect();
        let direct = |name: &str| {
            let text = format!("{verb} {}{name}", self.call_marks);
            Word::plain(text, Unit::Jump)
        };
        let mut word = match &site.callee {
            Callee::Runtime(name) => direct(name),
            Callee::Global(id) => direct(&symbol::name(&self.module.globals[*id])),
            Callee::Indirect => {
                let target = passed.pop().expect("the address is the last operand");
                let line = format!("{verb}r {}", Register::of(target));
                Word::new(&line, Unit::JumpToRegister)
            }
        };
        word.passes = union(passed);
        Step {
            hands_on: word.passes | STACK_POINTER.bits(),
            ..Step::new([word], effect)
        }
    }

    /// Every place holds a whole register or pair.
    fn access(&self, place: Place, register: Register, stores: bool, steps: &mut Vec<Step>) {
        let (base, offset) = self.layout.address(place);
        let step = |memory: String, register: Register, unit: Unit, size: u32, start: u32| {
            let mut step = match stores {
                true => Step::line(&format!("{memory} = {register}"), unit),
                false => Step::line(&format!("{register} = {memory}"), unit),
            };
            step.words[0].slot = match place {
                Place::Frame { offset } => Some(Slot::Spill {
                    offset: offset + start,
                    size,
                }),
                Place::Argument { .. } => Some(Slot::Constant),
                _ => return step,
            };
            Step {
                effect: Effect::None,
                ..step
            }
        };
        if register.letter() != 'v' {
            let size = 4 * u32::from(register.count);
            let name = if size == 8 { "memd" } else { "memw" };
            let memory = format!("{name}({base}+{})", spell::memory_offset(offset, size));
            let unit = if stores { Unit::Store } else { Unit::Load };
            return steps.push(step(memory, register, unit, size, 0));
        }
        let (mut base, mut index) = (base, offset / VECTOR_BYTES as i32);
        if offset % VECTOR_BYTES as i32 != 0
            || !(0..=8 - i32::from(register.count)).contains(&index)
        {
            let line = format!("{SCRATCH} = add({base},{})", immediate(offset, 16));
            steps.push(Step::line(&line, Unit::Alu));
            (base, index) = (SCRATCH, 0);
        }
        let unit = Unit::Vector(if stores { Vector::Store } else { Vector::Load });
        for (part, own) in (0..).zip(register.units()) {
            let memory = format!("vmem({base}+#{})", index as u32 + part);
            let start = part * VECTOR_BYTES;
            steps.push(step(memory, Register::one(own), unit, VECTOR_BYTES, start));
        }
    }

    fn selected(&self, inst: &Inst) -> SmallVec<[Step; 1]> {
        let instruction = inst.instruction().expect("it was selected");
        let traits = instruction.traits.iter();
        let units: SmallVec<[Unit; 4]> = traits.filter_map(|name| Unit::named(name)).collect();
        let speller = Speller {
            module: self.module,
            layout: self.layout,
        };
        let spell = |value: Value, part: &str| speller.operand(value, part);
        let lines = match with_offset_in_frame_address(inst) {
            Some(folded) => machine::render(&folded, &spell),
            None => machine::render(inst, &spell),
        };
        let mut steps: SmallVec<[Step; 1]> = SmallVec::new();
        if units[0] == Unit::Verbatim {
            steps.push(verbatim(lines.join("\n\t"), inst, &[]));
            return steps;
        }
        for (index, line) in lines.iter().enumerate() {
            let mut word = Word::new(line, units[index.min(units.len() - 1)]);
            word.slot = (word.unit.loads() && !instruction.effect).then_some(Slot::Constant);
            // The syntax may name a tied operand again on its right side.
            if let Some(&Piece::Write(own)) = word.pieces.first()
                && inst.tied().is_some()
                && word.reads & own.bits() != 0
            {
                word.pieces[0] = Piece::Update(own);
            }
            let effect = match word.unit {
                _ if inst.is_plain_load() && word.unit.loads() => Effect::Load,
                _ if !inst.is_ordered() => Effect::None,
                unit if unit.stores() && !instruction.has("atomic") => Effect::Store,
                _ => Effect::Ordered,
            };
            match steps.last_mut() {
                Some(last) if instruction.has("together") => last.words.push(word),
                // The two arms of a select.
                Some(last) if word.condition.is_some() && last.words[0].condition.is_some() => {
                    last.words.push(word)
                }
                _ => steps.push(Step::new([word], effect)),
            }
        }
        for step in &mut steps {
            step.words.retain(|word| !word.is_idle());
            // What is written under one condition and not under the other may keep its value.
            let written = |holds: bool| {
                let runs = |word: &&Word| word.condition.is_none_or(|own| own.holds == holds);
                let words = step.words.iter().filter(runs);
                words.fold(0, |all, word| all | word.writes)
            };
            step.keeps = written(true) ^ written(false);
        }
        steps.retain(|step| !step.words.is_empty());
        steps
    }
}

fn verbatim(text: String, inst: &Inst, clobbered: &[u16]) -> Step {
    let clobbered = clobbered
        .iter()
        .map(|&unit| registers::bits_of(unit..unit + 1));
    let mut word = Word::plain(text, Unit::Verbatim);
    word.reads = union(inst.uses()) | STACK_POINTER.bits();
    word.writes = clobbered.fold(union(inst.defs.iter().copied()), |all, own| all | own);
    Step::new([word], Effect::Barrier)
}

fn copy(to: Register, from: Register, steps: &mut Vec<Step>) {
    let (source, unit) = match (to.letter(), from.letter()) {
        ('r', 'r') => (from.to_string(), Unit::Alu),
        ('r', _) => (from.to_string(), Unit::Xtype),
        ('p', 'r') => (format!("tstbit({from},#0)"), Unit::Xtype),
        ('p', _) => (format!("or({from},{from})"), Unit::Xtype),
        ('v', 'v') if to.count == 1 => (from.to_string(), Unit::Vector(Vector::Alu)),
        ('v', 'v') => {
            let [low, high] = [from.first, from.first + 1].map(Register::one);
            let source = format!("vcombine({high},{low})");
            (source, Unit::Vector(Vector::DoubleAlu))
        }
        ('q', 'q') => (
            format!("or({from},{from})"),
            Unit::Vector(Vector::DoubleAlu),
        ),
        // A mask is spilled as one byte for each of its bits.
        _ => {
            steps.push(Step::line(&format!("{SCRATCH} = #-1"), Unit::Alu));
            let source = format!("vand({from},{SCRATCH})");
            (source, Unit::Vector(Vector::Multiply))
        }
    };
    steps.push(Step::line(&format!("{to} = {source}"), unit));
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
