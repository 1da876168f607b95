//! NVPTX. Machine code keeps its virtual registers and goes out as PTX, which ptxas schedules and allocates.

mod abi;
mod body;
mod copies;
mod header;
mod names;
mod variables;
mod version;

use std::sync::OnceLock;

use super::{Backend, Family, Job, Target, source};
use crate::error::{Fault, Result};
use crate::ir;
use crate::isa::Features;
use crate::isa::abi::Signature;
use crate::machine::{self, RegisterFile};

pub static FAMILY: Family = Family {
    name: "nvptx",
    architecture: "nvptx64",
    default_triple: "nvptx64-nvidia-cuda",
    default_cpu: "sm_75",
    cpu_prefix: "sm_",
    data_layout: "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64",
    intrinsic_prefix: "llvm.nvvm.",
    rules: &[
        source!("nvptx/cpus.rules"),
        source!("nvptx/operands.rules"),
        source!("nvptx/moves.rules"),
        source!("nvptx/memory.rules"),
        source!("nvptx/integer.rules"),
        source!("nvptx/float.rules"),
        source!("nvptx/minmax.rules"),
        source!("nvptx/intrinsics.rules"),
    ],
    costs: source!("nvptx/costs.toml"),
    backend: &Emitter,
    library: OnceLock::new(),
};

struct Emitter;

impl Backend for Emitter {
    fn set_modes(&self, _: &ir::Function, features: &mut Features) {
        version::hide_newer_instructions(features);
    }

    fn signature(&self, job: Job) -> Result<Signature> {
        abi::Interface::new(job.target, job.module, job.id, job.function)?.signature(job)
    }

    fn registers(&self, _: Job) -> Option<RegisterFile> {
        None
    }

    fn print_function(
        &self,
        job: Job,
        _: &Signature,
        mut code: machine::Function,
    ) -> Result<String> {
        copies::remove(&mut code, job.isa);
        let interface = abi::Interface::new(job.target, job.module, job.id, job.function)?;
        let header = header::definition(job, &interface)?;
        Ok(header + &body::print(job, &interface, code)?)
    }

    fn print_module(
        &self,
        target: &Target,
        module: &ir::Module,
        functions: &[String],
    ) -> Result<String> {
        if let Some((_, span)) = module.assembly.first() {
            return Err(Fault::unsupported(*span, "`module asm`"));
        }
        let version = version::of(&target.features);
        let mut text = format!(
            ".version {}.{}\n.target {}\n.address_size 64\n",
            version / 10,
            version % 10,
            target.cpu
        );
        let declarations = [
            header::prototypes(target, module)?,
            variables::print(target, module)?,
        ];
        for part in declarations.iter().chain(functions) {
            if !part.is_empty() {
                text.push('\n');
                text.push_str(part);
            }
        }
        Ok(text)
    }
}
