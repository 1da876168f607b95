//! One function in both its forms: the IR, and the machine code that was made of it.

use std::sync::Arc;

use super::globals::Globals;
use crate::Stage;
use crate::error::{Fault, Result};
use crate::ir::{self, Opcode};
use crate::isa::abi::{Leaf, Signature, leaves};
use crate::isa::{Encoding, Instruction};
use crate::machine::{self, Kind, RegisterFile};
use crate::meaning::interpret::Call;
use crate::pipeline::{self, Search};
use crate::target::Job;

pub struct Subject<'a> {
    pub job: Job<'a>,
    pub globals: &'a Globals,
    pub signature: Signature,
    /// Scheduled and allocated, on a target that has a register file.
    pub code: machine::Function,
    /// The final text, and the text of `code` in its own order if the two may differ.
    pub assembly: String,
    pub in_order: Option<String>,
    pub file: Option<RegisterFile>,
    /// The scalars of each parameter.
    pub params: Vec<Vec<Leaf>>,
    pub result: Vec<Leaf>,
    /// The instructions that say what the runtime functions compute, if the code calls any.
    pub callees: Vec<Arc<Instruction>>,
}

impl<'a> Subject<'a> {
    pub fn compile(job: Job<'a>, globals: &'a Globals, search: Search) -> Result<Self> {
        let backend = job.target.family.backend;
        let signature = backend.signature(job)?;
        let program = pipeline::prepared(job, &signature)?;
        let code = pipeline::machine_code(job, &program, search, Stage::Allocated)?;
        let scalars = |ty| leaves(&job.target.layout, ty, job.global.span);
        let params = job.function.params.iter().map(|param| scalars(&param.ty));
        let calls = code.insts().any(|inst| matches!(inst.kind, Kind::Call(_)));
        Ok(Self {
            params: params.collect::<Result<_>>()?,
            result: scalars(&job.function.result)?,
            callees: if calls { callees(job) } else { Vec::new() },
            assembly: backend.print_function(job, &signature, code.clone())?,
            in_order: backend
                .print_in_order(job, &signature, code.clone())
                .transpose()?,
            file: backend.registers(job),
            job,
            globals,
            signature,
            code,
        })
    }

    /// The call for the interpreter, which is given its arguments apart.
    pub fn call(&self) -> Call<'a> {
        Call {
            module: self.job.module,
            layout: &self.job.target.layout,
            function: self.job.function,
            span: self.job.global.span,
            arguments: Vec::new(),
        }
    }

    pub fn operations(&self) -> impl Iterator<Item = &'a ir::Operation> + use<'a> {
        let blocks = self.job.function.blocks.values();
        blocks.flat_map(|block| block.instructions.iter().map(|it| &it.operation))
    }

    pub fn has_stack_objects(&self) -> bool {
        self.operations()
            .any(|operation| matches!(operation.opcode, Opcode::Alloca { .. }))
    }

    /// Blocks are in reverse postorder, so only a loop jumps back.
    pub fn has_loop(&self) -> bool {
        let jumps_back = |(index, block): (usize, &machine::Block)| {
            block.successors().iter().any(|&to| to <= index)
        };
        self.code.blocks.iter().enumerate().any(jumps_back)
    }

    pub fn unsupported(&self, construct: impl std::fmt::Display) -> Fault {
        Fault::unsupported(self.job.global.span, construct)
    }
}

fn callees(job: Job) -> Vec<Arc<Instruction>> {
    job.isa
        .instructions()
        .into_iter()
        .map(|id| job.isa.selectable(id).instruction.clone())
        .filter(|instruction| matches!(instruction.encoding, Encoding::Call(_)))
        .collect()
}
