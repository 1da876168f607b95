//! What only a target knows: its calling convention, its registers, and how its assembly is written.

mod amdgpu;
mod edit;
mod elf;
mod figures;
mod hexagon;
pub mod image;
mod nvptx;
mod select;

use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

pub use select::{Request, Target};

use crate::error::{Fault, Result};
use crate::ir::{self, GlobalId};
use crate::isa::abi::Signature;
use crate::isa::call::{Atomic, Constraint, Prototype};
use crate::isa::{Features, Files, Isa, Library, Source};
use crate::machine::{self, RegisterFile};
use crate::options::FloatAtomics;
use crate::prepare::{Program, Questions};
use crate::wave::{self, Waves};
use figures::Figures;

/// A file of `rewrites/`, built into the binary.
macro_rules! source {
    ($path:literal) => {
        $crate::isa::Source {
            name: concat!("rewrites/", $path),
            text: include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/rewrites/", $path)),
        }
    };
}
use source;

pub const SHARED_RULES: &[Source] = include!(concat!(env!("OUT_DIR"), "/rewrites/files.rs"));

/// What the build script made of a folder of `rewrites/`.
macro_rules! compiled {
    ($folder:literal) => {
        include_bytes!(concat!(env!("OUT_DIR"), "/rewrites/", $folder, "/library"))
    };
}
use compiled;

/// The library of the files that all targets read, which has no cpu.
pub fn shared_library() -> Library {
    Library::load(compiled!("."), Files::new(SHARED_RULES, &[]))
}

pub static FAMILIES: [&Family; 3] = [&amdgpu::FAMILY, &hexagon::FAMILY, &nvptx::FAMILY];

pub struct Family {
    /// The name that `--target` takes.
    pub name: &'static str,
    /// The first word of its triples, which is also what `-march` takes.
    pub architecture: &'static str,
    pub default_triple: &'static str,
    pub default_cpu: &'static str,
    /// How the names of its cpus start.
    pub cpu_prefix: &'static str,
    pub data_layout: &'static str,
    /// How the names of its intrinsics start.
    pub intrinsic_prefix: &'static str,
    pub rules: &'static [Source],
    /// Those and the shared ones, with the costs for speed.
    pub compiled: &'static [u8],
    /// What the other objectives change in those costs.
    pub size_costs: Source,
    pub register_costs: Source,
    pub backend: &'static dyn Backend,
    pub library: OnceLock<Arc<Library>>,
}

impl Family {
    pub fn cpus(&self) -> impl Iterator<Item = &str> {
        self.library().cpu_names.iter().map(|name| &**name)
    }

    pub fn library(&self) -> &Arc<Library> {
        self.library.get_or_init(|| Arc::new(self.load()))
    }

    /// A library of its own, to add to.
    pub fn load(&self) -> Library {
        let _span = tracing::info_span!("load_rules").entered();
        Library::load(self.compiled, Files::new(SHARED_RULES, self.rules))
    }
}

/// One function that is being compiled.
#[derive(Clone, Copy)]
pub struct Job<'a> {
    pub target: &'a Target,
    pub module: &'a ir::Module,
    pub isa: &'a Isa,
    pub id: GlobalId,
    pub global: &'a ir::Global,
    pub function: &'a ir::Function,
}

impl Questions for Job<'_> {
    fn regroup_atomics(&self, program: &mut Program, implicit_count: usize) -> bool {
        let Some(floats) = self.target.atomics else {
            return false;
        };
        let task = wave::Task {
            isa: self.isa,
            may_regroup: floats == FloatAtomics::Regroup
                && !self.function.attributes.has("strictfp"),
            implicit_count,
            waves: &|program| self.target.family.backend.waves(*self, program),
        };
        wave::reduce_atomics(task, program)
    }

    fn owner_of(&self, intrinsic: &str) -> Option<&'static str> {
        let owner = FAMILIES
            .into_iter()
            .find(|family| intrinsic.starts_with(family.intrinsic_prefix));
        owner
            .map(|family| family.name)
            .filter(|name| *name != self.target.family.name)
    }

    fn call_signature(&self, prototype: &Prototype) -> Result<Signature> {
        self.target.family.backend.call_signature(*self, prototype)
    }

    fn has_atomic(&self, atomic: Atomic) -> bool {
        self.target.family.backend.has_atomic(*self, atomic)
    }

    fn constraint(&self, code: &str, width: u32) -> Option<Constraint> {
        self.target.family.backend.constraint(*self, code, width)
    }

    fn clobbered(&self, register: &str) -> Vec<u16> {
        self.target.family.backend.clobbered(*self, register)
    }
}

/// Whether a printer runs the passes that [`Backend::print_in_order`] leaves out.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Order {
    AsAllocated,
    Final,
}

/// Only the target that made it knows its type.
pub type Survey = Box<dyn std::any::Any + Send + Sync>;

pub trait Backend: Sync {
    /// Sets the features that follow from a function's convention and attributes.
    /// The subnormal modes are already set.
    fn set_modes(&self, _function: &ir::Function, _features: &mut Features) {}

    /// The function attributes, each `true` or `false`, that [`Backend::set_modes`] reads float modes from.
    fn mode_attributes(&self) -> &'static [&'static str] {
        &[]
    }

    /// The command that makes an object of the assembly, up to the names of its files.
    fn assembler(&self, target: &Target) -> Vec<String> {
        let Target { triple, cpu, .. } = target;
        let features = target.switched_features().join(",");
        let words = [
            "llvm-mc".to_owned(),
            format!("-triple={triple}"),
            format!("-mcpu={cpu}"),
        ];
        let features = (!features.is_empty()).then(|| format!("-mattr={features}"));
        let words = words.into_iter().chain(features);
        words.chain(["-filetype=obj".to_owned()]).collect()
    }

    /// The data layout, where the module may choose another than the family's.
    fn data_layout(&self, _module: &ir::Module) -> Option<&'static str> {
        None
    }

    /// Rewrites the IR before anything else reads it.
    fn adapt(&self, _target: &Target, _module: &mut Cow<ir::Module>) -> Result<()> {
        Ok(())
    }

    /// What all the functions need to know of the module. It is kept as [`Target::survey`].
    fn survey(&self, _target: &Target, _module: &ir::Module) -> Result<Survey> {
        Ok(Box::new(()))
    }

    /// Refuses a convention or a parameter that the target lacks.
    fn signature(&self, job: Job) -> Result<Signature>;

    /// The layout of a call, in its callee's terms.
    fn call_signature(&self, _job: Job, prototype: &Prototype) -> Result<Signature> {
        Err(Fault::unsupported(prototype.span, "a call on this target"))
    }

    /// Whether instructions make this access. Otherwise it becomes a loop, or works on a whole word.
    fn has_atomic(&self, _job: Job, _atomic: Atomic) -> bool {
        false
    }

    /// What a constraint of inline assembly, such as `r` or `{v0}`, asks for a value of this width.
    fn constraint(&self, _job: Job, _code: &str, _width: u32) -> Option<Constraint> {
        None
    }

    /// The units of a register that inline assembly says it overwrites, as in `~{r6}`.
    fn clobbered(&self, _job: Job, _register: &str) -> Vec<u16> {
        Vec::new()
    }

    /// Whether float sums that one cell receives are regrouped, where the options do not say.
    fn regroups_float_atomics(&self) -> bool {
        false
    }

    /// None if lanes never run together. This may add and reorder blocks.
    fn waves(&self, _job: Job, _program: &mut Program) -> Option<Waves> {
        None
    }

    /// Reshapes the prepared function. Its blocks stay in reverse postorder.
    fn shape(&self, _job: Job, _program: &mut Program) -> Result<()> {
        Ok(())
    }

    /// Changes the selected code before it is scheduled.
    fn lower(&self, _job: Job, _code: &mut machine::Function) -> Result<()> {
        Ok(())
    }

    /// With none, the code keeps its virtual registers and is not scheduled.
    fn registers(&self, job: Job) -> Option<RegisterFile>;

    /// Finishes the function, with its frame and its packets or waits, and prints it.
    fn print_function(
        &self,
        job: Job,
        signature: &Signature,
        code: machine::Function,
    ) -> Result<String>;

    /// The function without the passes that move, merge or rename its lines, if the target has any.
    /// `eopt check` shows that the two texts compute the same.
    fn print_in_order(
        &self,
        _job: Job,
        _signature: &Signature,
        _code: machine::Function,
    ) -> Option<Result<String>> {
        None
    }

    /// The figures of the `text` that [`Backend::print_function`] made of this code.
    fn measure(&self, job: Job, code: &machine::Function, text: &str) -> Figures;

    /// The whole file: its header, the module's variables, and the printed functions in order.
    fn print_module(
        &self,
        target: &Target,
        module: &ir::Module,
        functions: &[String],
    ) -> Result<String>;
}
