//! Simplifies a program's skeleton: its order, its chains, its empty blocks, and what is dead.

use cranelift_entity::{EntitySet, SecondaryMap};

use super::{Block, Exit, Program, Value, ValueId};
use crate::ir::cfg::{Dominators, predecessors};

/// Each round looks through one more level of loops.
const ROUNDS: usize = 4;

/// Afterwards the blocks are in reverse postorder, and no value is read through a [`Value::Same`].
pub fn clean_up(program: &mut Program) {
    if program.blocks.len() > 1 {
        order_blocks(program);
        for _ in 0..ROUNDS {
            if !drop_trivial_params(program) {
                break;
            }
        }
        drop_dead_inputs(program);
        skip_empty_blocks(program);
        order_blocks(program);
        join_chains(program);
        order_blocks(program);
    }
    resolve_values(program);
    drop_dead_inputs(program);
}

/// Replaces each parameter that always receives one value. False if there is none.
fn drop_trivial_params(program: &mut Program) -> bool {
    let incoming = program.incoming();
    let mut is_changed = false;
    for &param in program.blocks.iter().flat_map(|block| &block.params) {
        let args = incoming[param].iter().map(|&arg| program.resolve(arg));
        let mut others = args.filter(|&arg| arg != param);
        if let Some(first) = others
            .next()
            .filter(|&first| others.all(|arg| arg == first))
        {
            program.values[param] = Value::Same(first);
            is_changed = true;
        }
    }
    let is_kept: Vec<bool> = (program.values.values())
        .map(|value| !matches!(value, Value::Same(_)))
        .collect();
    retain_params(program, |param| is_kept[param.as_u32() as usize]);
    is_changed
}

fn retain_params(program: &mut Program, is_kept: impl Fn(ValueId) -> bool) {
    for index in 0..program.blocks.len() {
        let mut exit = std::mem::take(&mut program.blocks[index].exit);
        for edge in exit.edges_mut() {
            let mut params = program.blocks[edge.to].params.iter();
            edge.args
                .retain(|_| params.next().is_some_and(|&param| is_kept(param)));
        }
        program.blocks[index].exit = exit;
    }
    for block in &mut program.blocks {
        block.params.retain(|&param| is_kept(param));
    }
}

/// Edges go past the blocks that only jump. A loop keeps those that lead to its header.
fn skip_empty_blocks(program: &mut Program) {
    let sources = predecessors(&program.successors());
    let is_header = |block: usize| sources[block].last().is_some_and(|&from| from >= block);
    for index in (0..program.blocks.len()).rev() {
        let mut exit = std::mem::take(&mut program.blocks[index].exit);
        // The arguments of a branch's edge are computed whichever way it goes.
        let takes_args = matches!(exit, Exit::Jump(_));
        for edge in exit.edges_mut() {
            let block = &program.blocks[edge.to];
            if let Exit::Jump(further) = &block.exit
                && (block.params.len(), block.effects.len(), block.work) == (0, 0, 0)
                && (takes_args || further.args.is_empty())
                && !is_header(further.to)
            {
                *edge = further.clone();
            }
        }
        program.blocks[index].exit = match exit {
            Exit::Branch(_, [yes, no]) if yes.to == no.to => Exit::Jump(yes),
            exit => exit,
        };
    }
}

fn resolve_values(program: &mut Program) {
    let mut roots: SecondaryMap<ValueId, Option<ValueId>> = SecondaryMap::new();
    let mut path = Vec::new();
    for mut value in program.values.keys() {
        while let Value::Same(other) = program.values[value] {
            path.push(value);
            value = other;
        }
        for passed in path.drain(..) {
            (program.values[passed], roots[passed]) = (Value::Same(value), Some(value));
        }
    }
    let resolve = |value: &mut ValueId| *value = roots[*value].unwrap_or(*value);
    for value in program.values.values_mut() {
        match value {
            Value::Apply(application) => application.args.iter_mut().for_each(resolve),
            Value::Tuple(parts) => parts.iter_mut().for_each(resolve),
            _ => {}
        }
    }
    for block in &mut program.blocks {
        let effects = block.effects.iter_mut();
        effects
            .flat_map(|effect| &mut effect.args)
            .for_each(resolve);
        let edges = block.exit.edges_mut().iter_mut();
        edges.flat_map(|edge| &mut edge.args).for_each(resolve);
        match &mut block.exit {
            Exit::Branch(test, _) => resolve(test),
            Exit::Return(results) => results.iter_mut().for_each(|own| resolve(&mut own.value)),
            Exit::Jump(_) | Exit::Unreachable => {}
        }
    }
}

/// Puts the blocks in reverse postorder, without those that nothing reaches.
pub fn order_blocks(program: &mut Program) {
    let dominators = Dominators::new(&program.successors(), 0);
    let order = dominators.reverse_postorder();
    let mut place = vec![0; program.blocks.len()];
    order
        .iter()
        .enumerate()
        .for_each(|(new, &old)| place[old] = new);
    program.blocks = order
        .iter()
        .map(|&old| std::mem::take(&mut program.blocks[old]))
        .collect();
    for edge in program
        .blocks
        .iter_mut()
        .flat_map(|block| block.exit.edges_mut())
    {
        edge.to = place[edge.to];
    }
}

fn join_chains(program: &mut Program) {
    let sources = predecessors(&program.successors());
    for index in 0..program.blocks.len() {
        while let Exit::Jump(edge) = &program.blocks[index].exit
            && sources[edge.to].len() == 1
        {
            let edge = edge.clone();
            let Block {
                params,
                effects,
                exit,
                span,
                ..
            } = std::mem::take(&mut program.blocks[edge.to]);
            for (param, arg) in params.into_iter().zip(edge.args) {
                program.values[param] = Value::Same(program.resolve(arg));
            }
            let block = &mut program.blocks[index];
            block.effects.extend(effects);
            (block.exit, block.span) = (exit, span);
        }
    }
}

/// Drops the parameters and the plain loads that nothing needs.
pub fn drop_dead_inputs(program: &mut Program) {
    let mut sources: SecondaryMap<ValueId, Vec<ValueId>> = SecondaryMap::new();
    let mut pending: Vec<ValueId> = Vec::new();
    for block in &program.blocks {
        for effect in &block.effects {
            if !effect.only_reads {
                pending.extend(&effect.args);
            }
            for &result in &effect.results {
                sources[result].extend(effect.args.iter().filter(|_| effect.only_reads));
            }
        }
        pending.extend(block.exit.operands());
        for edge in block.exit.edges() {
            program.blocks[edge.to]
                .params
                .iter()
                .zip(&edge.args)
                .for_each(|(&param, &arg)| sources[param].push(arg));
        }
    }
    let mut live = EntitySet::new();
    while let Some(value) = pending.pop() {
        if live.insert(value) {
            pending.extend(program.operands(value).iter().chain(&sources[value]));
        }
    }
    retain_params(program, |param| live.contains(param));
    for block in &mut program.blocks {
        block.effects.retain(|effect| {
            !effect.only_reads || effect.results.iter().any(|&result| live.contains(result))
        });
    }
}
