//! Hexagon, with HVX.
//!
//! Before selection, [`symbols`] spells out the addresses that the linker cannot give, and [`loops`]
//! gives loops pointers and a count. [`counters`] moves those counts into the hardware.
//!
//! Allocated code becomes [`word`]s of assembly, grouped in [`step`]s that cannot be parted, in the
//! blocks of a [`flow`] and inside the function's [`frame`]. [`pack`] puts the steps of each block
//! into [`packet`]s, [`hoist`] fills those from later blocks, and [`exit`] adds the jumps.

mod abi;
mod asm;
mod counters;
mod dependence;
mod exit;
mod flow;
mod frame;
mod function;
mod hoist;
mod loops;
mod measure;
mod pack;
mod packet;
mod registers;
mod rename;
mod spell;
mod step;
mod symbols;
mod translate;
mod unit;
mod word;

use std::sync::OnceLock;

use super::elf::data;
use super::{Backend, Family, Figures, Job, Order, Survey, Target, compiled, source};
use crate::error::Result;
use crate::ir;
use crate::isa::abi::Signature;
use crate::isa::call::{Atomic, Constraint, Prototype};
use crate::machine::{self, RegisterFile};
use crate::meaning::atomic::Kind;
use crate::prepare::Program;

pub static FAMILY: Family = Family {
    name: "hexagon",
    architecture: "hexagon",
    default_triple: "hexagon-unknown-linux-musl",
    default_cpu: "hexagonv68",
    cpu_prefix: "hexagonv",
    data_layout: "e-m:e-p:32:32:32-a:0-n16:32-i64:64:64-i32:32:32-i16:16:16-i1:8:8-f32:32:32-f64:64:64\
                  -v32:32:32-v64:64:64-v512:512:512-v1024:1024:1024-v2048:2048:2048",
    intrinsic_prefix: "llvm.hexagon.",
    rules: include!(concat!(env!("OUT_DIR"), "/rewrites/hexagon/files.rs")),
    compiled: compiled!("hexagon"),
    size_costs: source!("hexagon/size.toml"),
    register_costs: source!("hexagon/registers.toml"),
    backend: &Emitter,
    library: OnceLock::new(),
};

struct Emitter;

impl Backend for Emitter {
    fn signature(&self, job: Job) -> Result<Signature> {
        abi::signature(job)
    }

    fn survey(&self, target: &Target, module: &ir::Module) -> Result<Survey> {
        Ok(Box::new(symbols::Addressing::of(target, module)))
    }

    fn call_signature(&self, job: Job, prototype: &Prototype) -> Result<Signature> {
        abi::call_signature(job, prototype)
    }

    fn has_atomic(&self, _: Job, Atomic { kind, width, .. }: Atomic) -> bool {
        use Kind::*;
        let has_loop = |kind: Kind| {
            let is_integer = matches!(kind, Exchange | Add | Sub | And | Nand | Or | Xor);
            is_integer || matches!(kind, SMax | SMin | UMax | UMin | FAdd | FSub | FMax | FMin)
        };
        matches!(width, 32 | 64) && kind.is_none_or(has_loop)
    }

    fn constraint(&self, job: Job, code: &str, width: u32) -> Option<Constraint> {
        asm::constraint(job.isa, code, width)
    }

    fn clobbered(&self, job: Job, register: &str) -> Vec<u16> {
        asm::clobbered(job.isa, register)
    }

    fn shape(&self, job: Job, program: &mut Program) -> Result<()> {
        loops::reshape(program);
        symbols::spell_out(job, program);
        Ok(())
    }

    fn lower(&self, _: Job, code: &mut machine::Function) -> Result<()> {
        counters::assign(code);
        Ok(())
    }

    fn registers(&self, job: Job) -> Option<RegisterFile> {
        let goes_back = |(id, block): (ir::BlockId, &ir::Block)| {
            let successors = block.terminator().operation.opcode.successors();
            successors.into_iter().flatten().any(|to| to <= id)
        };
        let has_loops = job.function.blocks.iter().any(goes_back);
        Some(registers::file(
            job.isa,
            frame::may_move_stack(job),
            has_loops,
        ))
    }

    fn print_function(&self, job: Job, _: &Signature, code: machine::Function) -> Result<String> {
        function::print(job, code, Order::Final)
    }

    fn print_in_order(
        &self,
        job: Job,
        _: &Signature,
        code: machine::Function,
    ) -> Option<Result<String>> {
        Some(function::print(job, code, Order::AsAllocated))
    }

    fn measure(&self, _: Job, _: &machine::Function, text: &str) -> Figures {
        measure::measure(text)
    }

    fn print_module(
        &self,
        target: &Target,
        module: &ir::Module,
        functions: &[String],
    ) -> Result<String> {
        let mut text = functions.concat();
        text += &data::print(&target.layout, module)?;
        text += "\t.section \".note.GNU-stack\",\"\",@progbits\n";
        Ok(text)
    }
}

#[cfg(test)]
mod tests;
