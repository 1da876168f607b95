use std::sync::OnceLock;

use super::{Backend, Family, Job, Target, source};
use crate::error::Result;
use crate::ir;
use crate::isa::abi::Signature;
use crate::machine::{self, RegisterFile};

pub static FAMILY: Family = Family {
    name: "amdgpu",
    architecture: "amdgcn",
    default_triple: "amdgcn-amd-amdhsa",
    default_cpu: "gfx1100",
    cpu_prefix: "gfx",
    data_layout: "e",
    intrinsic_prefix: "llvm.amdgcn.",
    rules: &[],
    costs: source!("amdgpu/costs.toml"),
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
