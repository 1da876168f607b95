//! AMDGPU: kernels, shaders and callable functions.

mod abi;
mod access;
mod adapt;
mod budget;
mod cpu;
mod dual;
mod emit;
mod flow;
mod function;
mod hazards;
mod inputs;
mod line;
mod measure;
mod module;
mod registers;
mod role;
mod segment;
mod shape;
mod shell;
mod shorten;
mod spell;
mod stack;
mod survey;
mod vcc;
mod waits;

use std::borrow::Cow;
use std::sync::OnceLock;

use super::{Backend, Family, Figures, Job, Order, Target, compiled, source};
use crate::error::Result;
use crate::ir;
use crate::isa::Features;
use crate::isa::abi::Signature;
use crate::isa::call::{Atomic, Constraint, Prototype};
use crate::machine::{self, RegisterFile};
use crate::prepare::Program;
use crate::wave::Waves;
use role::Role;

pub static FAMILY: Family = Family {
    name: "amdgpu",
    architecture: "amdgcn",
    default_triple: "amdgcn-amd-amdhsa",
    default_cpu: "gfx1100",
    cpu_prefix: "gfx",
    data_layout: "e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32\
        -p8:128:128:128:48-p9:192:256:256:32-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256\
        -v256:256-v512:512-v1024:1024-v2048:2048-n32:64-S32-A5-G1",
    intrinsic_prefix: "llvm.amdgcn.",
    rules: include!(concat!(env!("OUT_DIR"), "/rewrites/amdgpu/files.rs")),
    compiled: compiled!("amdgpu"),
    size_costs: source!("amdgpu/size.toml"),
    register_costs: source!("amdgpu/registers.toml"),
    backend: &Emitter,
    library: OnceLock::new(),
};

struct Emitter;

/// The triple's vendor, system and environment. As in LLVM, a known system may take the vendor's place.
fn triple_words(target: &Target) -> [&str; 3] {
    let mut words = target.triple.split('-').skip(1).peekable();
    let vendor = words.next_if(|word| !matches!(*word, "amdhsa" | "mesa3d" | "amdpal"));
    [vendor, words.next(), words.next()].map(Option::unwrap_or_default)
}

fn system(target: &Target) -> &str {
    triple_words(target)[1]
}

impl Backend for Emitter {
    fn set_modes(&self, function: &ir::Function, features: &mut Features) {
        if !features.has("gfx11-insts") {
            features.set("real-true16", false);
        }
        let has_no_clusters = function.attributes.text("amdgpu-cluster-dims") == Some("0,0,0");
        if has_no_clusters {
            features.set("clusters", false);
        }
        // gfx12 has neither mode bit.
        if features.has("gfx12-insts") {
            return;
        }
        let mode = |name: &str, default: bool| {
            let written = function.attributes.text(name);
            written.map_or(default, |value| value == "true")
        };
        let ieee = mode("amdgpu-ieee", !Role::of(function).is_shader());
        features.set("quiets", ieee);
        features.set("ieee-min", ieee);
        features.set("dx10-clamp", mode("amdgpu-dx10-clamp", true));
    }

    fn mode_attributes(&self) -> &'static [&'static str] {
        &["amdgpu-dx10-clamp", "amdgpu-ieee"]
    }

    fn adapt(&self, _target: &Target, module: &mut Cow<ir::Module>) -> Result<()> {
        // A callee's high half of an address is its own.
        adapt::module(module);
        ir::inline_always(module, self.mode_attributes());
        Ok(())
    }

    fn survey(&self, target: &Target, module: &ir::Module) -> Result<super::Survey> {
        Ok(Box::new(survey::Survey::new(target, module)?))
    }

    fn signature(&self, job: Job) -> Result<Signature> {
        abi::signature(job)
    }

    fn call_signature(&self, job: Job, prototype: &Prototype) -> Result<Signature> {
        abi::call_signature(job, prototype)
    }

    fn has_atomic(&self, job: Job, atomic: Atomic) -> bool {
        access::has_atomic(job, atomic)
    }

    fn constraint(&self, job: Job, code: &str, width: u32) -> Option<Constraint> {
        shell::constraint(job, code, width)
    }

    fn clobbered(&self, job: Job, register: &str) -> Vec<u16> {
        shell::clobbered(job, register)
    }

    fn regroups_float_atomics(&self) -> bool {
        true
    }

    fn waves(&self, job: Job, program: &mut Program) -> Option<Waves> {
        let has_helpers = Role::of(job.function) == Role::Shader(role::Stage::Pixel);
        let mut divergent = flow::divergent_values(job, program);
        divergent.extend(shape::private::doubtful_addresses(job, program));
        Some(Waves {
            divergent,
            run_in_step: true,
            live_lanes: has_helpers.then_some("llvm.amdgcn.ps.live"),
            merges_itself: |_, _, _, _| false,
        })
    }

    fn shape(&self, job: Job, program: &mut Program) -> Result<()> {
        shape::spell_out_inputs(job, program)?;
        flow::shape(job, program)
    }

    fn lower(&self, job: Job, code: &mut machine::Function) -> Result<()> {
        access::pairs::join(job, code);
        access::supply_zeros(job, code);
        flow::lower(job, code)
    }

    fn registers(&self, job: Job) -> Option<RegisterFile> {
        let mut file = registers::file(job);
        file.banks[0].preferences = match dual::issues_pairs(cpu::Cpu::new(&job.isa.features)) {
            true => Some(dual::plan::accumulators_and_pairs),
            false => Some(dual::plan::accumulators),
        };
        Some(file)
    }

    fn print_function(
        &self,
        job: Job,
        signature: &Signature,
        code: machine::Function,
    ) -> Result<String> {
        function::print(job, signature, code, Order::Final)
    }

    fn print_in_order(
        &self,
        job: Job,
        signature: &Signature,
        code: machine::Function,
    ) -> Option<Result<String>> {
        Some(function::print(job, signature, code, Order::AsAllocated))
    }

    fn measure(&self, job: Job, _: &machine::Function, text: &str) -> Figures {
        measure::measure(job, text)
    }

    fn print_module(
        &self,
        target: &Target,
        module: &ir::Module,
        functions: &[String],
    ) -> Result<String> {
        module::print(target, module, functions)
    }
}
