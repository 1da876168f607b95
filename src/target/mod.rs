//! What only a target knows: its calling convention, its registers, and how its assembly is written.

mod amdgpu;
mod elf;
mod hexagon;
pub mod image;
mod nvptx;
mod select;

use std::sync::{Arc, OnceLock};

pub use select::{Request, Target};

use crate::error::Result;
use crate::ir::{self, GlobalId};
use crate::isa::abi::Signature;
use crate::isa::{Features, Isa, Library, Source};
use crate::machine::{self, RegisterFile};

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

pub const SHARED_RULES: &[Source] = &[
    source!("prelude.rules"),
    source!("import.rules"),
    source!("bits.rules"),
    source!("integer.rules"),
    source!("division.rules"),
    source!("float.rules"),
    source!("minmax.rules"),
    source!("minmax-float.rules"),
    source!("lower.rules"),
    source!("lower-float.rules"),
];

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
    pub costs: Source,
    pub backend: &'static dyn Backend,
    pub library: OnceLock<Arc<Library>>,
}

impl Family {
    pub fn library(&self) -> &Arc<Library> {
        self.library.get_or_init(|| {
            let _span = tracing::info_span!("load_rules").entered();
            let loaded = Library::load(SHARED_RULES, self.rules, self.costs);
            Arc::new(loaded.unwrap_or_else(|error| panic!("a built-in file is wrong:\n{error}")))
        })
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

/// Whether a printer runs the passes that [`Backend::print_in_order`] leaves out.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Order {
    AsAllocated,
    Final,
}

pub trait Backend: Sync {
    /// Sets the features that follow from a function's convention and attributes.
    /// The subnormal modes are already set.
    fn set_modes(&self, _function: &ir::Function, _features: &mut Features) {}

    /// Refuses a convention or a parameter that the target lacks.
    fn signature(&self, job: Job) -> Result<Signature>;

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

    /// The whole file: its header, the module's variables, and the printed functions in order.
    fn print_module(
        &self,
        target: &Target,
        module: &ir::Module,
        functions: &[String],
    ) -> Result<String>;
}
