//! What the threads of a warp have in common, although they need not run together.

use cranelift_entity::EntitySet;

use super::abi::is_kernel;
use crate::machine::Region;
use crate::meaning::Op;
use crate::meaning::atomic::Kind;
use crate::prepare::{Effect, Program, Value, ValueId};
use crate::rules::Head;
use crate::target::Job;
use crate::wave::Waves;

/// The special registers that are the same for a whole block, by the start of their names.
const OF_THE_BLOCK: [&str; 3] = ["sreg.ctaid.", "sreg.nctaid.", "sreg.ntid."];

pub fn waves(job: Job, program: &Program) -> Waves {
    let is_kernel = is_kernel(job.module, job.id, job.function);
    Waves {
        divergent: divergent_values(job, program, is_kernel),
        run_in_step: false,
        live_lanes: None,
        merges_itself: if is_kernel {
            ptxas_merges
        } else {
            |_, _, _, _| false
        },
    }
}

fn ptxas_merges(kind: Kind, width: u32, is_used: bool, is_uniform: bool) -> bool {
    use Kind::*;
    match kind {
        Add | Sub => width == 32 || is_uniform,
        And | Or | Xor | SMin | SMax | UMin | UMax => width == 32 && !is_used,
        _ => false,
    }
}

/// Threads that meet may be in different rounds of a loop, so only what never changes is uniform.
fn divergent_values(job: Job, program: &Program, is_kernel: bool) -> EntitySet<ValueId> {
    let mut uniform: EntitySet<ValueId> = EntitySet::new();
    uniform.extend(
        program
            .arguments
            .iter()
            .map(|argument| argument.value)
            .filter(|_| is_kernel),
    );
    let effects = program.blocks.iter().flat_map(|block| &block.effects);
    let mut loads: cranelift_entity::SecondaryMap<ValueId, Option<&Effect>> = Default::default();
    for load in effects.filter(|effect| effect.only_reads && effect.region == Region::ReadOnly) {
        load.results
            .iter()
            .for_each(|&result| loads[result] = Some(load));
    }
    let mut divergent = EntitySet::new();
    for value in program.values_in_order() {
        let agree =
            |operands: &[ValueId]| operands.iter().all(|&operand| !divergent.contains(operand));
        let is_uniform = match &program.values[value] {
            Value::Input { .. } => {
                uniform.contains(value) || loads[value].is_some_and(|load| agree(&load.args))
            }
            Value::Frame { .. } => false,
            Value::Apply(applied) => match applied.head {
                Head::Op(operator) => operator.op != Op::Freeze && agree(&applied.args),
                Head::Inst { id, .. } => {
                    let name = &job.isa.selectable(id).instruction.name;
                    OF_THE_BLOCK.iter().any(|start| name.starts_with(start))
                }
            },
            _ => agree(program.operands(value)),
        };
        if !is_uniform {
            divergent.insert(value);
        }
    }
    divergent
}
