//! The allocated code of a module's functions. A callee is compiled when it is first called.

use std::sync::OnceLock;

use rustc_hash::FxHashMap;

use super::globals::Globals;
use crate::Stage;
use crate::error::Result;
use crate::ir::{Convention, GlobalId};
use crate::isa::abi::Signature;
use crate::machine::{self, RegisterFile};
use crate::pipeline::{self, Search};
use crate::target::Job;

/// What it takes to run one function.
#[derive(Clone, Copy)]
pub struct Routine<'a> {
    pub job: Job<'a>,
    pub signature: &'a Signature,
    pub code: &'a machine::Function,
    pub file: Option<&'a RegisterFile>,
}

impl Routine<'_> {
    /// Whether the hardware starts it as a wave.
    pub fn is_kernel(self) -> bool {
        self.job.function.convention == Convention::AmdgpuKernel
    }
}

#[derive(Clone)]
pub struct Compiled {
    pub signature: Signature,
    /// Scheduled and allocated, on a target that has a register file.
    pub code: machine::Function,
    pub file: Option<RegisterFile>,
}

pub struct Routines<'a> {
    pub globals: Globals,
    search: Search,
    functions: FxHashMap<GlobalId, (Job<'a>, OnceLock<Result<Compiled>>)>,
}

impl<'a> Routines<'a> {
    /// There is at least one job.
    pub fn new(jobs: &[Job<'a>], search: Search) -> Result<Self> {
        let functions = jobs.iter().map(|&job| (job.id, (job, OnceLock::new())));
        Ok(Self {
            globals: Globals::new(jobs[0])?,
            search,
            functions: functions.collect(),
        })
    }

    /// None for a function that the module does not define.
    pub fn compiled(&self, id: GlobalId) -> Option<Result<(Job<'a>, &Compiled)>> {
        let &(job, ref slot) = self.functions.get(&id)?;
        let compiled = slot.get_or_init(|| {
            let backend = job.target.family.backend;
            let signature = backend.signature(job)?;
            let program = pipeline::prepared(job, &signature)?;
            Ok(Compiled {
                code: pipeline::machine_code(job, &program, self.search, Stage::Allocated)?,
                file: backend.registers(job),
                signature,
            })
        });
        Some(
            compiled
                .as_ref()
                .map(|own| (job, own))
                .map_err(Clone::clone),
        )
    }

    pub fn at_address(&self, address: u64) -> Option<GlobalId> {
        let mut ids = self.functions.keys().copied();
        ids.find(|&id| self.globals.address_of(id) == address)
    }
}
