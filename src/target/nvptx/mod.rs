use std::sync::OnceLock;

use super::{Backend, Family, Job, Target, source};
use crate::error::Result;
use crate::ir;
use crate::isa::abi::Signature;
use crate::machine::{self, RegisterFile};

pub static FAMILY: Family = Family {
    name: "nvptx",
    architecture: "nvptx64",
    default_triple: "nvptx64-nvidia-cuda",
    default_cpu: "sm_75",
    cpu_prefix: "sm_",
    data_layout: "e",
    intrinsic_prefix: "llvm.nvvm.",
    rules: &[],
    costs: source!("nvptx/costs.toml"),
    backend: &Emitter,
    library: OnceLock::new(),
};

struct Emitter;

impl Backend for Emitter {
    fn signature(&self, _: Job) -> Result<Signature> {
        todo!()
    }
    fn registers(&self, _: Job) -> Option<RegisterFile> {
        todo!()
    }
    fn print_function(&self, _: Job, _: &Signature, _: machine::Function) -> Result<String> {
        todo!()
    }
    fn print_module(&self, _: &Target, _: &ir::Module, _: &[String]) -> Result<String> {
        todo!()
    }
}
