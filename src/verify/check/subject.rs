//! One function in both its forms: the IR, and the machine code that was made of it.

use std::cell::OnceCell;
use std::sync::Arc;

use super::globals::Globals;
use super::routine::{Compiled, Routine, Routines};
use super::state::WaveShape;
use crate::error::{Fault, Result};
use crate::ir::{self, GlobalId, Opcode};
use crate::isa::abi::{Leaf, Signature, leaves};
use crate::isa::{Encoding, Instruction};
use crate::machine::{self, Inst, Kind, Reg, RegisterFile};
use crate::meaning::interpret::Call;
use crate::target::Job;

const ALIAS_METADATA: [&str; 3] = ["tbaa", "noalias", "invariant.load"];

pub struct Subject<'a> {
    pub job: Job<'a>,
    pub routines: &'a Routines<'a>,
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
    runtime_functions: OnceCell<Vec<Arc<Instruction>>>,
}

impl<'a> Subject<'a> {
    pub fn compile(id: GlobalId, routines: &'a Routines<'a>) -> Result<Self> {
        let (job, compiled) = routines.compiled(id).expect("the function is defined")?;
        let Compiled {
            signature,
            code,
            file,
        } = compiled.clone();
        let backend = job.target.family.backend;
        let scalars = |ty| leaves(&job.target.layout, ty, job.global.span);
        let params = job.function.params.iter().map(|param| scalars(&param.ty));
        Ok(Self {
            params: params.collect::<Result<_>>()?,
            result: scalars(&job.function.result)?,
            runtime_functions: OnceCell::new(),
            assembly: backend.print_function(job, &signature, code.clone())?,
            in_order: backend
                .print_in_order(job, &signature, code.clone())
                .transpose()?,
            globals: &routines.globals,
            routines,
            job,
            file,
            signature,
            code,
        })
    }

    pub fn routine(&self) -> Routine<'_> {
        Routine {
            job: self.job,
            signature: &self.signature,
            code: &self.code,
            file: self.file.as_ref(),
        }
    }

    /// None on a target whose threads run alone.
    pub fn wave_shape(&self) -> Option<WaveShape> {
        let (file, masks) = (self.file.as_ref()?, self.job.isa.home(1));
        Some(WaveShape {
            size: 32 * file.size(masks, 1),
            active: Reg::physical(file.execution_mask?, masks, 1),
        })
    }

    /// Refuses code whose registers hold more than their meanings speak of.
    pub fn can_run(&self, routine: Routine) -> Result<()> {
        let banks = &routine.job.isa.library.banks;
        let is_wide = |reg: Reg| banks[reg.bank].words > 1;
        let has_wide_banks = banks.values().any(|bank| bank.words > 1);
        match has_wide_banks && routine.code.insts().flat_map(Inst::registers).any(is_wide) {
            true => Err(self.unsupported("running code on registers of many words")),
            false => Ok(()),
        }
    }

    /// The instructions that say what the runtime functions compute.
    pub fn runtime_functions(&self) -> &[Arc<Instruction>] {
        let isa = self.job.isa;
        self.runtime_functions.get_or_init(|| {
            let all = isa.instructions().into_iter();
            all.map(|id| isa.selectable(id).instruction.clone())
                .filter(|instruction| matches!(instruction.encoding, Encoding::Call(_)))
                .collect()
        })
    }

    /// Besides those that stand for pure instructions.
    pub fn makes_calls(&self) -> bool {
        let is_call =
            |inst: &Inst| matches!(&inst.kind, Kind::Call(site) if site.prototype.is_some());
        self.code.insts().any(is_call)
    }

    /// Whether the IR promises that some accesses never overlap, other than by the function's own
    /// parameters. The interpreter holds it to no such promise.
    pub fn has_hidden_alias_promises(&self) -> bool {
        let is_promise = |(name, _): &(String, _)| ALIAS_METADATA.contains(&name.as_str());
        let has_metadata = |function: &ir::Function| {
            let mut all = function.blocks.values().flat_map(|own| &own.instructions);
            all.any(|instruction| instruction.metadata.iter().any(is_promise))
        };
        let mut functions = (self.job.module.globals.values()).filter_map(|own| own.definition());
        has_metadata(self.job.function)
            || (self.makes_calls() && functions.any(|own| has_metadata(own) || has_noalias(own)))
    }

    pub fn has_alias_promises(&self) -> bool {
        has_noalias(self.job.function) || self.has_hidden_alias_promises()
    }

    /// Why one lane's run through the function's own blocks says too little for a proof.
    pub fn obstacle_to_proof(&self) -> Option<&'static str> {
        let changes_lanes = |inst| self.file.iter().any(|file| file.changes_lanes(inst));
        let is_wave = self.wave_shape().is_some();
        if self.has_loop() {
            Some("it has a loop")
        } else if self.makes_calls() {
            Some("it makes a call")
        } else if self.code.insts().any(changes_lanes) {
            Some("its lanes may take different ways")
        } else if self.has_meetings() {
            Some("its lanes work together")
        } else if is_wave && (self.routine().is_kernel() || !self.signature.implicit.is_empty()) {
            Some("it depends on its place in the grid")
        } else if self.globals.has_local_variables() {
            Some("the module has variables in local memory")
        } else if (self.job.function.params.iter()).any(|param| param.attributes.has("byval")) {
            Some("it has a `byval` parameter")
        } else {
            None
        }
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

fn has_noalias(function: &ir::Function) -> bool {
    (function.params.iter()).any(|param| param.attributes.has("noalias"))
}
