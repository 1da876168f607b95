//! The stack frame: where things lie in it, and the steps that open and close it.
//!
//! From the stack pointer up, a frame holds the arguments of its calls, the function's objects, the
//! variadic arguments that came in registers, the saved register pairs and, if it is linked, the
//! caller's frame pointer and the return address. The function's own stack arguments follow.

use super::abi::Unnamed;
use super::registers::{
    ARGUMENTS, CALLEE_SAVED, FRAME_BASE, FRAME_POINTER, LINK, PRESERVED, Register, STACK_POINTER,
    Units, VECTOR_BYTES, union,
};
use super::spell::{immediate, memory_offset};
use super::step::{Effect, Step};
use super::unit::Unit;
use super::word::{Slot, Word};
use crate::error::{Fault, Result, Span};
use crate::ir::{self, Opcode};
use crate::isa::abi::Place;
use crate::machine::{Function, Inst, Kind};
use crate::target::Job;

const STACK_ALIGNMENT: u32 = 8;
const PAIR_SIZE: i32 = 8;
const ARGUMENT_REGISTERS_SIZE: i32 = 4 * ARGUMENTS.end as i32;
/// The most that `allocframe` takes.
const LARGEST_ALLOCFRAME: i32 = 16376;
const LARGEST_FRAME: u64 = 1 << 30;

/// Whether the function may move the stack pointer after its prologue.
pub fn may_move_stack(job: Job) -> bool {
    let mut blocks = job.function.blocks.values().enumerate();
    blocks.any(|(index, block)| {
        let mut operations = block.instructions.iter().map(|own| &own.operation);
        operations.any(|operation| match operation.opcode {
            Opcode::Alloca { .. } => {
                index > 0 || !matches!(operation.operands[0].value, ir::Value::Bits(_))
            }
            _ => operation.intrinsic(job.module) == Some("stackrestore"),
        })
    })
}

pub struct Layout {
    /// The bytes below the link.
    size: i32,
    /// The bytes for the arguments of calls.
    pub outgoing: i32,
    pub align: u32,
    saved: Vec<Register>,
    unnamed: Option<Unnamed>,
    /// `allocframe` saves the return address and sets the frame pointer.
    linked: bool,
    /// The register that the objects lie above.
    base: Register,
}

/// What an instruction asks of the stack pointer's alignment, to pass an argument.
fn argument_alignment(inst: &Inst) -> u64 {
    match &inst.kind {
        Kind::Write(_) if inst.uses().any(|reg| Register::of(reg).letter() == 'v') => {
            VECTOR_BYTES.into()
        }
        Kind::Call(site) => {
            let calls = site.prototype.iter().map(|prototype| &prototype.call);
            let arguments = calls.flat_map(|call| &call.argument_attributes);
            let objects = arguments.filter(|attributes| attributes.has("byval"));
            let aligns = objects.filter_map(|attributes| attributes.number("align"));
            aligns.max().unwrap_or(1)
        }
        _ => 1,
    }
}

impl Layout {
    pub fn new(code: &Function, calls: bool, unnamed: Option<Unnamed>, span: Span) -> Result<Self> {
        let has = |name: &str| {
            let mut instructions = code.insts().filter_map(Inst::instruction);
            instructions.any(|own| own.has(name))
        };
        let moves_stack = has("moves-stack");
        let base = if moves_stack {
            FRAME_BASE
        } else {
            STACK_POINTER
        };
        let (mut written, mut outgoing) = (base.bits(), 0);
        let mut align = u64::from(code.frame.align.max(STACK_ALIGNMENT));
        for inst in code.insts() {
            written |= union(inst.defs.iter().copied());
            align = align.max(argument_alignment(inst));
            match &inst.kind {
                Kind::Call(site) => outgoing = outgoing.max(u64::from(site.stack_bytes)),
                Kind::Asm(own) => (own.clobbered.iter()).for_each(|&unit| written |= 1 << unit),
                _ => {}
            }
        }
        let outgoing = outgoing.next_multiple_of(align);
        let objects = u64::from(code.frame.size).next_multiple_of(STACK_ALIGNMENT.into());
        if (outgoing + objects).max(align) > LARGEST_FRAME {
            return Err(Fault::limit(span, "this function's frame is over 1 GiB"));
        }
        let pairs = CALLEE_SAVED.step_by(2).map(Register::pair);
        let saved: Vec<Register> = pairs.filter(|pair| pair.bits() & written != 0).collect();
        let unnamed = unnamed.filter(|_| has("variadic"));
        let variadic = unnamed.map_or(0, |_| ARGUMENT_REGISTERS_SIZE);
        let is_realigned = align > STACK_ALIGNMENT.into();
        let needs_link = has("linked") || written & (FRAME_POINTER.bits() | LINK.bits()) != 0;
        Ok(Self {
            size: (outgoing + objects) as i32 + variadic + PAIR_SIZE * saved.len() as i32,
            outgoing: outgoing as i32,
            align: align as u32,
            linked: calls || is_realigned || moves_stack || needs_link,
            saved,
            unnamed,
            base,
        })
    }

    /// The base register and the offset.
    pub fn address(&self, place: Place) -> (Register, i32) {
        match place {
            Place::Frame { offset } => (self.base, self.outgoing.wrapping_add(offset as i32)),
            Place::Outgoing { offset } | Place::OutgoingAddress { offset } => {
                (STACK_POINTER, offset as i32)
            }
            Place::Argument { offset } | Place::ArgumentAddress { offset } => {
                self.below_link(-self.link_size() - offset as i32)
            }
            _ => unreachable!("Hexagon's convention names no parameter"),
        }
    }

    /// The callee-saved registers that the function may overwrite, once it has saved them.
    pub fn spare(&self) -> Units {
        let saved = self.saved.iter().fold(0, |all, pair| all | pair.bits());
        saved & !self.base.bits()
    }

    fn link_size(&self) -> i32 {
        if self.linked { PAIR_SIZE } else { 0 }
    }

    fn below_link(&self, bytes: i32) -> (Register, i32) {
        match self.linked {
            true => (FRAME_POINTER, -bytes),
            false => (STACK_POINTER, self.size - bytes),
        }
    }

    /// Where a variadic function keeps the argument register of this number.
    fn argument_register(&self, unit: u16) -> (Register, i32) {
        let above = PAIR_SIZE * self.saved.len() as i32;
        self.below_link(above + ARGUMENT_REGISTERS_SIZE - 4 * i32::from(unit))
    }

    /// The start (0) and the end (1) of the variadic arguments from registers, or the rest (2).
    pub fn variadic_address(&self, which: u64) -> (Register, i32) {
        let Unnamed { unit, offset } = self.unnamed.unwrap_or_default();
        match which {
            0 => self.argument_register(unit),
            1 => self.argument_register(ARGUMENTS.end),
            _ => self.address(Place::ArgumentAddress { offset }),
        }
    }

    /// The store or the load of the saved pair of this index.
    fn saving(&self, index: usize, (base, offset): (Register, i32), unit: Unit) -> Word {
        let memory = format!("memd({base}+{})", memory_offset(offset, 8));
        let line = match unit {
            Unit::Store => format!("{memory} = {}", self.saved[index]),
            _ => format!("{} = {memory}", self.saved[index]),
        };
        let offset = (self.size - self.outgoing - PAIR_SIZE * (index as i32 + 1)) as u32;
        Word {
            slot: Some(Slot::Spill { offset, size: 8 }),
            ..Word::new(&line, unit)
        }
    }

    fn save_slot(&self, index: usize) -> (Register, i32) {
        self.below_link(PAIR_SIZE * (index as i32 + 1))
    }

    pub fn prologue(&self) -> Vec<Step> {
        let lower = format!("r29 = add(r29,{})", immediate(-self.size, 16));
        let opens_at_once = !self.linked || self.size <= LARGEST_ALLOCFRAME;
        let open = if self.linked {
            let size = if opens_at_once { self.size } else { 0 };
            let touched = [STACK_POINTER, FRAME_POINTER, LINK];
            Word::new(&format!("allocframe(#{size})"), Unit::OpenFrame)
                .implying(&touched, &touched[..2])
        } else if self.size > 0 {
            Word::new(&lower, Unit::Alu)
        } else {
            return Vec::new();
        };
        let mut steps = vec![Step::new([open], Effect::None)];
        if !opens_at_once {
            steps.push(Step::line(&lower, Unit::Alu));
        }
        if self.align > STACK_ALIGNMENT {
            let mask = immediate(-(self.align as i32), 10);
            steps.push(Step::line(&format!("r29 = and(r29,{mask})"), Unit::Alu));
        }
        // Until the stack pointer is below it, a signal's handler may overwrite a slot.
        let guarded = |step: Step| Step {
            keeps: STACK_POINTER.bits(),
            ..step
        };
        for index in 0..self.saved.len() {
            if index == 0 && opens_at_once {
                // The first save shares the opening packet, where the stack pointer is still the caller's.
                let slot = (STACK_POINTER, -self.link_size() - PAIR_SIZE);
                steps[0].words.push(self.saving(0, slot, Unit::Store));
            } else {
                let save = self.saving(index, self.save_slot(index), Unit::Store);
                steps.push(guarded(Step::of(save)));
            }
        }
        let first_unnamed = self.unnamed.map_or(ARGUMENTS.end, |own| own.unit);
        for unit in (first_unnamed & !1..ARGUMENTS.end).step_by(2) {
            let ((base, offset), pair) = (self.argument_register(unit), Register::pair(unit));
            let line = format!("memd({base}+{}) = {pair}", memory_offset(offset, 8));
            steps.push(guarded(Step::line(&line, Unit::Store)));
        }
        if self.base != STACK_POINTER {
            steps.push(Step::line(&format!("{} = r29", self.base), Unit::Alu));
        }
        steps
    }

    /// The steps that restore the saved registers.
    pub fn restores(&self) -> impl Iterator<Item = Step> {
        let restore = |index| Step::of(self.saving(index, self.save_slot(index), Unit::Load));
        (0..self.saved.len()).map(restore)
    }

    /// Closes the frame and returns `results`.
    pub fn returning(&self, results: Units) -> Step {
        let words = match self.linked {
            true => vec![close("dealloc_return")],
            false => {
                let leave = Word::new("jumpr r31", Unit::JumpToRegister);
                self.raise().into_iter().chain([leave]).collect()
            }
        };
        Step {
            hands_on: results | PRESERVED,
            ..Step::new(words, Effect::Exit)
        }
    }

    /// Closes the frame in the packet of a jump to another function.
    pub fn jumping(&self, mut jump: Step) -> Step {
        let closing = self.linked.then(|| close("deallocframe"));
        jump.words.insert_many(0, closing.or_else(|| self.raise()));
        jump.hands_on |= PRESERVED;
        jump
    }

    fn raise(&self) -> Option<Word> {
        let line = || format!("r29 = add(r29,{})", immediate(self.size, 16));
        (self.size > 0).then(|| Word::new(&line(), Unit::Alu))
    }
}

/// Whether the epilogue leaves this register as it is.
pub fn survives_epilogue(register: Register) -> bool {
    register.bits() & PRESERVED == 0
}

fn close(name: &str) -> Word {
    Word::new(name, Unit::CloseFrame)
        .implying(&[FRAME_POINTER], &[STACK_POINTER, FRAME_POINTER, LINK])
}
