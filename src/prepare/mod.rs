//! An IR function comes in, and a [`Program`] goes out.
//!
//! Afterwards every value is a scalar or a packed vector of 1, 8, 16, 32 or 64 bits, the calling
//! convention is spelled out, cheap branches are selects, and nothing is dead.

mod arithmetic;
mod bits;
mod builder;
mod call;
mod control;
mod convention;
mod expansion;
mod flatten;
mod memory;
mod odd_width;
mod program;
mod state;
mod tidy;
mod translate;

pub use program::{
    Action, Application, Block, Edge, Effect, Exit, Port, Program, Request, Transfer, Value,
    ValueId,
};

pub use tidy::{drop_dead_inputs, order_blocks};

use crate::error::{Fault, Result, Span};
use crate::ir::{DataLayout, Function, Module};
use crate::isa::Isa;
use crate::isa::abi::Signature;
use crate::isa::call::{Atomic, Constraint, Prototype};

#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub module: &'a Module,
    pub function: &'a Function,
    /// The function's name in the source.
    pub span: Span,
    pub layout: &'a DataLayout,
    pub isa: &'a Isa,
    pub signature: &'a Signature,
    pub target: &'a dyn Questions,
}

/// What prepare asks the target about the function in hand. `Backend` explains each.
pub trait Questions {
    /// The other target that an intrinsic of this name belongs to.
    fn owner_of(&self, intrinsic: &str) -> Option<&'static str>;
    fn call_signature(&self, prototype: &Prototype) -> Result<Signature>;
    fn has_atomic(&self, atomic: Atomic) -> bool;
    fn constraint(&self, code: &str, width: u32) -> Option<Constraint>;
    fn clobbered(&self, register: &str) -> Vec<u16>;
}

pub fn prepare(context: Context) -> Result<Program> {
    if let Some(span) = context.function.leading_data {
        return Err(Fault::unsupported(span, "`prefix` or `prologue` data"));
    }
    let mut program = translate::translate(context)?;
    let has_branches = context.isa.has("branches");
    let limit = has_branches.then_some(context.isa.library.costs.speculation_limit);
    flatten::flatten(&mut program, limit);
    tidy::tidy(&mut program, context.isa);
    if !has_branches && program.blocks.len() > 1 {
        let construct = "a loop, or a branch around a memory access, on this target";
        return Err(Fault::unsupported(program.blocks[0].span, construct));
    }
    Ok(program)
}
