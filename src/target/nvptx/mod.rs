//! NVPTX. Machine code keeps its virtual registers and goes out as PTX, which ptxas schedules and allocates.

mod abi;
mod adapt;
mod atomics;
mod body;
mod copies;
mod header;
mod loops;
mod measure;
mod names;
mod selects;
mod space;
mod variables;
mod version;
mod wave;
mod wide;

use std::borrow::Cow;
use std::sync::OnceLock;

use super::{Backend, Family, Figures, Job, Survey, Target, compiled, source};
use crate::error::Result;
use crate::ir;
use crate::isa::Features;
use crate::isa::abi::Signature;
use crate::isa::call::{Atomic, Constraint, Prototype};
use crate::machine::{self, RegisterFile};
use crate::prepare::Program;
use crate::wave::Waves;

pub static FAMILY: Family = Family {
    name: "nvptx",
    architecture: "nvptx64",
    default_triple: "nvptx64-nvidia-cuda",
    default_cpu: "sm_75",
    cpu_prefix: "sm_",
    data_layout: "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64",
    intrinsic_prefix: "llvm.nvvm.",
    rules: include!(concat!(env!("OUT_DIR"), "/rewrites/nvptx/files.rs")),
    compiled: compiled!("nvptx"),
    size_costs: source!("nvptx/size.toml"),
    register_costs: source!("nvptx/registers.toml"),
    backend: &Emitter,
    library: OnceLock::new(),
};

/// The layout of a module whose own has 32-bit shared pointers, as Triton's does.
const SHORT_POINTERS: &str = "e-p3:32:32-p4:32:32-p5:32:32-p6:32:32-p7:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64";

struct Emitter;

impl Backend for Emitter {
    fn set_modes(&self, _: &ir::Function, features: &mut Features) {
        version::hide_newer_instructions(features);
    }

    fn assembler(&self, target: &Target) -> Vec<String> {
        vec![
            "ptxas".to_owned(),
            "-c".to_owned(),
            format!("-arch={}", target.cpu),
        ]
    }

    fn data_layout(&self, module: &ir::Module) -> Option<&'static str> {
        let (layout, _) = module.data_layout.as_ref()?;
        // AMDGPU's layouts have 32-bit shared pointers too, and name a stack space.
        let is_own = !layout.contains("-A5");
        (is_own && layout.contains("-p3:32:")).then_some(SHORT_POINTERS)
    }

    fn adapt(&self, target: &Target, module: &mut Cow<ir::Module>) -> Result<()> {
        adapt::module(target, module)
    }

    fn survey(&self, _: &Target, _: &ir::Module) -> Result<Survey> {
        Ok(Box::new(version::Needs::default()))
    }

    fn signature(&self, job: Job) -> Result<Signature> {
        abi::Interface::new(job.target, job.module, job.id, job.function)?.signature(job)
    }

    fn call_signature(&self, job: Job, prototype: &Prototype) -> Result<Signature> {
        abi::Outgoing::new(job, prototype)?.interface.signature(job)
    }

    fn has_atomic(&self, job: Job, atomic: Atomic) -> bool {
        atomics::is_native(job.isa, atomic)
    }

    fn waves(&self, job: Job, program: &mut Program) -> Option<Waves> {
        Some(wave::waves(job, program))
    }

    fn constraint(&self, job: Job, code: &str, _: u32) -> Option<Constraint> {
        let width = match code {
            "b" => 1,
            "c" | "h" => 16,
            "r" | "f" => 32,
            "l" | "d" | "N" => 64,
            _ => return None,
        };
        Some(Constraint {
            bank: job.isa.home(width),
            register: None,
            width,
        })
    }

    fn shape(&self, job: Job, program: &mut Program) -> Result<()> {
        loops::mark_rolled(job, program);
        Ok(())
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
        selects::keep_apart(&mut code, job.isa);
        wide::split(&mut code);
        copies::remove(&mut code, job.isa);
        let interface = abi::Interface::new(job.target, job.module, job.id, job.function)?;
        let header = header::definition(job, &interface)?;
        Ok(header + &body::print(job, &interface, code)?)
    }

    fn measure(&self, job: Job, code: &machine::Function, text: &str) -> Figures {
        measure::measure(job, code, text)
    }

    fn print_module(
        &self,
        target: &Target,
        module: &ir::Module,
        functions: &[String],
    ) -> Result<String> {
        let lines = module.assembly.iter().map(|(line, _)| format!("{line}\n"));
        let declarations = [
            lines.collect(),
            header::prototypes(target, module)?,
            variables::print(target, module)?,
        ];
        let aliases = [header::aliases(target, module)?];
        let version = version::declared(target);
        let mut text = format!(
            ".version {}.{}\n.target {}\n.address_size 64\n",
            version / 10,
            version % 10,
            target.cpu
        );
        for part in declarations.iter().chain(functions).chain(&aliases) {
            if !part.is_empty() {
                text.push('\n');
                text.push_str(part);
            }
        }
        Ok(text)
    }
}
