//! Hexagon's scalar core.
//!
//! Allocated code becomes [`word`]s of assembly, grouped in [`step`]s that cannot be parted.
//! [`pack`] puts the steps of each block into [`packet`]s, inside the function's [`frame`].

mod abi;
mod frame;
mod function;
mod pack;
mod packet;
mod registers;
mod spell;
mod step;
mod word;

use std::sync::OnceLock;

use super::elf::data;
use super::{Backend, Family, Job, Order, Target, source};
use crate::error::Result;
use crate::ir;
use crate::isa::abi::Signature;
use crate::machine::{self, RegisterFile};

pub static FAMILY: Family = Family {
    name: "hexagon",
    architecture: "hexagon",
    default_triple: "hexagon-unknown-linux-musl",
    default_cpu: "hexagonv68",
    cpu_prefix: "hexagonv",
    data_layout: "e-m:e-p:32:32:32-a:0-n16:32-i64:64:64-i32:32:32-i16:16:16-i1:8:8-f32:32:32-f64:64:64\
                  -v32:32:32-v64:64:64-v512:512:512-v1024:1024:1024-v2048:2048:2048",
    intrinsic_prefix: "llvm.hexagon.",
    rules: &[
        source!("hexagon/operands.rules"),
        source!("hexagon/memory.rules"),
        source!("hexagon/integer.rules"),
        source!("hexagon/float.rules"),
        source!("hexagon/half.rules"),
        source!("hexagon/vector.rules"),
    ],
    costs: source!("hexagon/costs.toml"),
    backend: &Emitter,
    library: OnceLock::new(),
};

struct Emitter;

impl Backend for Emitter {
    fn signature(&self, job: Job) -> Result<Signature> {
        abi::signature(job)
    }

    fn registers(&self, job: Job) -> Option<RegisterFile> {
        Some(registers::file(job.isa))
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
