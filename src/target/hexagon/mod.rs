use std::sync::OnceLock;

use super::{Backend, Family, Job, Target, source};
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
    data_layout: "e-p:32:32",
    intrinsic_prefix: "llvm.hexagon.",
    rules: &[],
    costs: source!("hexagon/costs.toml"),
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
