//! An IR function comes in, and a [`Program`] goes out.
//!
//! Afterwards every value is a scalar or a packed vector of 1, 8, 16, 32 or 64 bits, the calling
//! convention is spelled out, cheap branches are selects, and nothing is dead.

mod access;
mod address;
mod arithmetic;
mod assembly;
mod atomic;
mod bits;
mod builder;
mod call;
mod cleanup;
mod control;
mod convention;
mod copy;
mod counters;
mod decide;
mod early;
mod effect;
mod entry;
mod flatten;
mod index;
mod induction;
mod intrinsic;
mod memory;
mod merge;
mod odd_width;
mod pointers;
mod program;
mod regions;
mod reuse;
mod slots;
mod spaces;
mod stack;
mod state;
mod survey;
mod switch;
mod tidy;
mod translate;
mod users;
mod variables;

pub use program::{
    Action, Application, Block, Edge, Effect, Exit, Port, Program, Request, Transfer, Value,
    ValueId,
};

pub use builder::Builder;
pub use cleanup::{drop_dead_inputs, order_blocks};

use crate::error::{Fault, Result, Span};
use crate::ir::{DataLayout, Function, Module};
use crate::isa::Isa;
use crate::isa::abi::Signature;
use crate::isa::call::{Atomic, Constraint, Prototype};
use crate::meaning::Op;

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
    /// May change the atomic updates of a clean program, each of which is still one effect.
    /// Gives whether it may have changed the program, whose first arguments are implicit.
    fn regroup_atomics(&self, program: &mut Program, implicit_count: usize) -> bool;
}

pub fn prepare(context: Context) -> Result<Program> {
    if let Some(span) = context.function.leading_data {
        return Err(Fault::unsupported(span, "`prefix` or `prologue` data"));
    }
    let program = translate::translate(context)?;
    if !context.isa.has("branches") && program.blocks.len() > 1 {
        let construct = "a loop, or a branch around a memory access, on this target";
        return Err(Fault::unsupported(program.blocks[0].span, construct));
    }
    Ok(program)
}

impl translate::Translator<'_> {
    /// Runs the passes over what has been translated.
    pub fn finish(mut self) -> Program {
        let (context, builder) = (self.context, &mut self.builder);
        cleanup::clean_up(&mut builder.program);
        if counters::merge_counters(builder) {
            cleanup::clean_up(&mut builder.program);
        }
        decide::decide_branches(&mut builder.program, context.isa.mode);
        if builder.program.blocks.len() > 1 {
            let limit = context.isa.library.costs.speculation_limit;
            flatten::flatten(
                &mut builder.program,
                context.isa.has("branches").then_some(limit),
            );
            cleanup::clean_up(&mut builder.program);
        }
        if let Some(objects) = self.state.objects.take().filter(|all| !all.is_empty()) {
            regions::settle(context, builder, &objects, &self.state.spaces);
            reuse::reuse_loads(builder);
            if pointers::is_kernel(context.function)
                && context.isa.setting("early-loads") == Some(1)
            {
                early::mark_early_loads(builder, &self.state.spaces);
            }
            merge::merge_accesses(context, builder, &mut self.state.spaces);
            cleanup::clean_up(&mut builder.program);
        }
        let implicit_count = context.signature.implicit.len();
        let is_regrouped = context
            .target
            .regroup_atomics(&mut builder.program, implicit_count);
        let mut effects = builder
            .program
            .blocks
            .iter()
            .flat_map(|block| &block.effects);
        if is_regrouped || effects.any(|effect| effect.op() == Some(Op::Atomic)) {
            self.emulate_atomics();
            cleanup::clean_up(&mut self.builder.program);
        }
        tidy::tidy(&mut self.builder.program, context.isa);
        self.builder.program.locals = self.locals;
        self.builder.program
    }
}
