//! What a call or a piece of inline assembly carries besides its registers.

use std::sync::Arc;

use super::Value;
use crate::ir::GlobalId;
use crate::isa::call::Prototype;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Callee {
    /// A function that the module need not declare.
    Runtime(Arc<str>),
    Global(GlobalId),
    /// Its address is the call's last operand.
    Indirect,
}

#[derive(Clone, Debug)]
pub struct CallSite {
    pub callee: Callee,
    /// None for the call of an instruction's `(call ...)`, which is pure.
    pub prototype: Option<Prototype>,
    pub stack_bytes: u32,
    /// The callee never sees the caller's frame, so a jump may replace a call and its return.
    pub is_tail: bool,
}

impl CallSite {
    pub fn of_runtime(name: Arc<str>) -> Self {
        Self {
            callee: Callee::Runtime(name),
            prototype: None,
            stack_bytes: 0,
            is_tail: true,
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Assembly {
    pub pieces: Vec<AssemblyPiece>,
    /// The units that it overwrites besides its results.
    pub clobbered: Vec<u16>,
    /// The operands that share their register with a result.
    pub tied: Vec<usize>,
    /// No result shares a register with any other operand.
    pub writes_early: bool,
}

/// The strings are modifiers, as the `h` of `${0:h}`.
#[derive(Clone, Debug)]
pub enum AssemblyPiece {
    Text(String),
    /// By its index in the instruction's `defs`.
    Result(usize, String),
    /// By its index in the instruction's `operands`.
    Operand(usize, String),
    /// A constant or a symbol.
    Immediate(Value, String),
}
