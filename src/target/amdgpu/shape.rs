//! Rewrites a prepared function so that it reads only what the hardware provides.

mod arguments;
mod blocks;
mod edit;
mod effects;
mod ids;
pub mod private;
mod scalars;

use super::inputs::{self, Launch};
use super::role::Role;
use super::survey::{LOCAL_SPACE, Survey};
use crate::error::{Fault, Result};
use crate::machine::{Callee, Kind};
use crate::prepare::{Action, Port, Program, Transfer, Value, ValueId};
use crate::target::Job;
use edit::Editor;

pub fn spell_out_inputs(job: Job, program: &mut Program) -> Result<()> {
    let launch = (Role::of(job.function) == Role::Kernel).then(|| Launch::of(job));
    let mut editor = Editor { job, program };
    editor.drop_unused_arguments();
    place_local_variables(&mut editor)?;
    address_callees(&mut editor)?;
    let records = launch_records(&editor);
    effects::refine(&mut editor, &records);
    ids::derive(&mut editor, launch);
    if let Some(launch) = launch {
        arguments::load(&mut editor, launch);
    }
    private::guard(&mut editor);
    scalars::make_uniform(&mut editor);
    Ok(())
}

/// The addresses of the dispatch packet, the queue and the arguments.
fn launch_records(editor: &Editor) -> Vec<ValueId> {
    let mut inputs = inputs::received(editor.job);
    inputs.retain(|input| input.width == 64 && input.name != "dispatch-id");
    let is_record = |argument: &&Transfer| {
        inputs
            .iter()
            .any(|input| input.location == argument.location)
    };
    editor
        .program
        .arguments
        .iter()
        .filter(is_record)
        .map(|argument| argument.value)
        .collect()
}

fn place_local_variables(Editor { job, program }: &mut Editor) -> Result<()> {
    let memory = &Survey::of(job.target).local;
    for value in program.values.values_mut() {
        if let Value::Symbol {
            id,
            width: width @ 32,
        } = *value
        {
            let global = &job.module.globals[id];
            if global.address_space != LOCAL_SPACE {
                let construct = format!("a variable in address space {}", global.address_space);
                return Err(Fault::unsupported(global.span, construct));
            }
            // Without an address, the function traps as it starts.
            let bits = memory.address(job.id, id).unwrap_or(0);
            *value = Value::Const { width, bits };
        }
    }
    Ok(())
}

/// Every call jumps to the address in its last operand.
fn address_callees(Editor { job, program }: &mut Editor) -> Result<()> {
    for effect in program
        .blocks
        .iter_mut()
        .flat_map(|block| &mut block.effects)
    {
        let Action::Machine(request) = &mut effect.action else {
            continue;
        };
        let Kind::Call(site) = &request.kind else {
            continue;
        };
        let port = Port::Free(job.isa.bank("s"));
        match &site.callee {
            Callee::Runtime(name) => {
                return Err(Fault::unsupported(
                    effect.span,
                    format!("an operation that needs the library's `{name}`"),
                ));
            }
            &Callee::Global(id) => {
                effect
                    .args
                    .push(program.values.push(Value::Symbol { id, width: 64 }));
                request.args.push(port);
            }
            Callee::Indirect => *request.args.last_mut().expect("the address is last") = port,
        }
    }
    Ok(())
}
