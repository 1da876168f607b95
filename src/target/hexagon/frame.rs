//! The stack frame: where things lie in it, and the steps that open and close it.
//!
//! From the stack pointer up, a frame holds the function's objects, the saved register pairs and,
//! if it is linked, the caller's frame pointer and the return address. The stack arguments follow.

use super::registers::{CALLEE_SAVED, FRAME_POINTER, LINK, Register, STACK_POINTER};
use super::spell::{immediate, memory_offset};
use super::step::{Effect, Step};
use super::word::{Unit, Word};
use crate::error::{Fault, Result, Span};
use crate::isa::abi::Place;
use crate::machine::Function;

const STACK_ALIGNMENT: u32 = 8;
const PAIR_SIZE: i32 = 8;
/// The most that `allocframe` takes.
const LARGEST_ALLOCFRAME: i32 = 16376;
const LARGEST_FRAME: u32 = 1 << 30;

pub struct Layout {
    /// The bytes of objects and saved pairs.
    size: i32,
    align: u32,
    saved: Vec<Register>,
    /// `allocframe` saves the return address and sets the frame pointer.
    linked: bool,
}

impl Layout {
    pub fn new(code: &Function, calls: bool, span: Span) -> Result<Self> {
        if code.frame.size.max(code.frame.align) > LARGEST_FRAME {
            return Err(Fault::limit(span, "this function's frame is over 1 GiB"));
        }
        let defs = code.insts().flat_map(|inst| &inst.defs);
        let written = defs.fold(0, |all, &reg| all | Register::of(reg).bits());
        let pairs = CALLEE_SAVED.step_by(2).map(Register::pair);
        let saved: Vec<Register> = pairs.filter(|pair| pair.bits() & written != 0).collect();
        let objects = code.frame.size.next_multiple_of(STACK_ALIGNMENT) as i32;
        Ok(Self {
            size: objects + PAIR_SIZE * saved.len() as i32,
            align: code.frame.align,
            saved,
            linked: calls || code.frame.align > STACK_ALIGNMENT,
        })
    }

    /// The base register and the offset.
    pub fn address(&self, place: Place) -> (Register, i32) {
        match place {
            Place::Frame { offset } => (STACK_POINTER, offset as i32),
            Place::Argument { offset } | Place::ArgumentAddress { offset } => match self.linked {
                true => (FRAME_POINTER, PAIR_SIZE + offset as i32),
                false => (STACK_POINTER, self.size + offset as i32),
            },
            _ => {
                unreachable!("Hexagon's convention names no parameter")
            }
        }
    }

    /// Where the saved pair of this index lies once the frame is open.
    fn save_slot(&self, index: usize) -> String {
        let below_top = -PAIR_SIZE * (index as i32 + 1);
        let (base, offset) = match self.linked {
            true => (FRAME_POINTER, below_top),
            false => (STACK_POINTER, self.size + below_top),
        };
        format!("memd({base}+{})", memory_offset(offset, 8))
    }

    pub fn prologue(&self) -> Vec<Step> {
        let lower = |bytes: i32| format!("r29 = add(r29,{})", immediate(-bytes, 16));
        let at_once = if self.size <= LARGEST_ALLOCFRAME {
            self.size
        } else {
            0
        };
        let (open, link_size) = if self.linked {
            let touched = [STACK_POINTER, FRAME_POINTER, LINK];
            let open = Word::new(&format!("allocframe(#{at_once})"), Unit::OpenFrame);
            (open.implying(&touched, &touched[..2]), PAIR_SIZE)
        } else if self.size > 0 {
            (Word::new(&lower(self.size), Unit::Alu), 0)
        } else {
            return Vec::new();
        };
        let mut steps = vec![Step::new([open], Effect::Ordered)];
        if self.linked && at_once < self.size {
            steps.push(Step::line(&lower(self.size), Unit::Alu));
        }
        let opens_at_once = steps.len() == 1;
        if self.align > STACK_ALIGNMENT {
            let mask = immediate(-(self.align as i32), 10);
            steps.push(Step::line(&format!("r29 = and(r29,{mask})"), Unit::Alu));
        }
        for (index, pair) in self.saved.iter().enumerate() {
            if index == 0 && opens_at_once {
                // The first save shares the opening packet, where the stack pointer is still the caller's.
                let save = format!("memd(r29+#{}) = {pair}", -link_size - PAIR_SIZE);
                steps[0].words.push(Word::new(&save, Unit::Store));
            } else {
                // Until the stack pointer is below it, a signal's handler may overwrite the slot.
                let mut save =
                    Step::line(&format!("{} = {pair}", self.save_slot(index)), Unit::Store);
                save.keeps = STACK_POINTER.bits();
                steps.push(save);
            }
        }
        steps
    }

    /// Restores the registers and leaves, by `jump` if that is given and else by returning.
    pub fn epilogue(&self, jump: Option<Word>) -> Vec<Step> {
        let restore = |(index, pair): (usize, &Register)| {
            Step::line(&format!("{pair} = {}", self.save_slot(index)), Unit::Load)
        };
        let mut steps: Vec<Step> = self.saved.iter().enumerate().map(restore).collect();
        let close = |name: &str| {
            Word::new(name, Unit::CloseFrame)
                .implying(&[FRAME_POINTER], &[STACK_POINTER, FRAME_POINTER, LINK])
        };
        let raise = format!("r29 = add(r29,{})", immediate(self.size, 16));
        let raise = (self.size > 0).then(|| Word::new(&raise, Unit::Alu));
        let words: Vec<Word> = match (self.linked, jump) {
            (true, None) => vec![close("dealloc_return")],
            (true, Some(jump)) => vec![close("deallocframe"), jump],
            (false, jump) => {
                let leave = jump.unwrap_or_else(|| Word::new("jumpr r31", Unit::JumpToRegister));
                raise.into_iter().chain([leave]).collect()
            }
        };
        steps.push(Step::new(words, Effect::Exit));
        steps
    }
}
