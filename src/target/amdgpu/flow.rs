//! Control flow for a wave, whose lanes may take different ways.
//!
//! The blocks stand in one order, in which only a loop's latch leads back. The wave goes through them
//! in that order, and lanes that take an edge which the wave does not take wait at its end. So no
//! graph needs a structure beyond that of its loops.

mod draft;
mod graph;
mod loops;
mod masks;
mod merge;
mod plan;
mod skip;
mod start;
mod uniformity;

use cranelift_entity::EntitySet;
use smallvec::smallvec;

use crate::error::{Fault, Result};
use crate::ir::Flags;
use crate::ir::cfg::predecessors;
use crate::machine;
use crate::meaning::{Op, Operator, Shape, Ty};
use crate::prepare::{Application, Exit, Program, Value, ValueId};
use crate::rules::Head;
use crate::target::Job;
use graph::Graph;
use plan::Plan;

/// How many places the branches that pass over one block may lead to. Each takes a hop in every
/// island on its way, and a divergent one keeps a mask alive.
const DEEPEST_NESTING: usize = 2500;

/// Orders the blocks, and settles what is uniform and which bank holds it.
pub fn shape(job: Job, program: &mut Program) -> Result<()> {
    let graph = arrange(program)?;
    let plan = uniformity::settle(job.isa, program, &graph);
    turn_tests(program, &plan);
    Ok(())
}

/// The values that may differ between the lanes which use them. This adds and reorders blocks.
pub fn divergent_values(job: Job, program: &mut Program) -> EntitySet<ValueId> {
    match arrange(program) {
        Ok(graph) => uniformity::divergent_values(job.isa, program, &graph),
        // `shape` reports it.
        Err(_) => {
            let mut all = EntitySet::new();
            all.extend(program.values.keys());
            all
        }
    }
}

fn arrange(program: &mut Program) -> Result<Graph> {
    if program.blocks.len() > 1 {
        loops::arrange(program)?;
    }
    if program.blocks.len() > DEEPEST_NESTING {
        check_nesting(program)?;
    }
    let last = program.blocks.last();
    let returns = last.is_some_and(|block| matches!(block.exit, Exit::Return(_)));
    Ok(Graph::new(program.successors(), returns))
}

fn check_nesting(program: &Program) -> Result<()> {
    let mut changes = vec![0; program.blocks.len()];
    for (to, sources) in predecessors(&program.successors()).iter().enumerate() {
        if let (Some(&first), Some(&last)) = (sources.first(), sources.last()) {
            changes[first.min(to)] += 1;
            changes[last.max(to)] -= 1;
        }
    }
    let mut open: usize = 0;
    for (block, change) in program.blocks.iter().zip(changes) {
        open = open.saturating_add_signed(change);
        if open > DEEPEST_NESTING {
            let message = format!("branches and loops nest over {DEEPEST_NESTING} deep here");
            return Err(Fault::limit(block.span, message));
        }
    }
    Ok(())
}

/// Makes the terminators the path of the wave, and keeps the path of a lane beside them.
pub fn lower(job: Job, code: &mut machine::Function) -> Result<()> {
    if code.blocks.len() > 1 {
        masks::lower(job, code);
    }
    Ok(())
}

/// A compare gives the mask of one side of a branch for nothing, and either side costs the same.
fn turn_tests(program: &mut Program, plan: &Plan) {
    for index in 0..program.blocks.len() {
        let block = &program.blocks[index];
        let Exit::Branch(test, [yes, no]) = &block.exit else {
            continue;
        };
        let (near, far) = (yes.to.min(no.to), yes.to.max(no.to));
        let wanted = if plan.collects(far) { far } else { near };
        if !block.is_divergent || yes.to == wanted {
            continue;
        }
        let Some(opposite) = opposite(program, *test, index) else {
            continue;
        };
        if let Exit::Branch(test, edges) = &mut program.blocks[index].exit {
            *test = opposite;
            edges.swap(0, 1);
        }
    }
}

/// The negation of a test, where that takes no instruction more.
fn opposite(program: &mut Program, test: ValueId, block: usize) -> Option<ValueId> {
    if let Some(negation) = program.applying(Op::Not, test) {
        return Some(negation.args[0]);
    }
    let Value::Apply(compare) = &program.values[program.resolve(test)] else {
        return None;
    };
    if !matches!(compare.op()?.shape(), Shape::IntTest | Shape::FloatTest) {
        return None;
    }
    Some(program.values.push(Value::Apply(Application {
        head: Head::Op(Operator::new(Op::Not, Ty::int(1))),
        args: smallvec![test],
        flags: Flags::empty(),
        span: program.blocks[block].span,
    })))
}
