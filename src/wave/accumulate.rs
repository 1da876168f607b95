//! Keeps the operands of a loop's atomic in a register, and sends them to memory once, after the loop.

use cranelift_entity::EntitySet;
use rustc_hash::FxHashMap;

use super::counted::{Flow, Loop};
use super::editor::{Editor, edge, used_values};
use super::neighbours::are_apart;
use super::update::{Update, Updates};
use crate::meaning::Shape;
use crate::prepare::{Effect, Exit, Program, ValueId, order_blocks};

/// Loops of more blocks are left alone, which keeps the time linear.
const MOST_BLOCKS: usize = 256;

/// A loop, and the block and place of its only atomic.
struct Candidate<'a> {
    around: Loop,
    block: usize,
    place: usize,
    update: Update<'a>,
}

pub fn accumulate(editor: &mut Editor, updates: &Updates) {
    let program = &editor.builder.program;
    if program.blocks.len() == 1 {
        return;
    }
    let (flow, used) = (Flow::new(program), used_values(program));
    let mut candidates = Vec::new();
    for (block, own) in program.blocks.iter().enumerate() {
        for place in 0..own.effects.len() {
            candidates.extend(candidate(program, &flow, &used, updates, (block, place)));
        }
    }
    if candidates.is_empty() {
        return;
    }
    for candidate in candidates {
        hoist(editor, &flow, candidate);
    }
    order_blocks(editor.program());
}

/// Takes the outermost loop that the atomic may leave.
fn candidate<'a>(
    program: &Program,
    flow: &Flow,
    used: &EntitySet<ValueId>,
    updates: &Updates<'a>,
    (block, place): (usize, usize),
) -> Option<Candidate<'a>> {
    let innermost = flow.loops.innermost(block)?;
    let effect = &program.blocks[block].effects[place];
    let update = updates.of(program, effect)?;
    if !update.is_relaxed
        || update.reduction.regroups
        || effect.results.iter().any(|&result| used.contains(result))
    {
        return None;
    }
    let allows = |around: &Loop| {
        let mut others = around
            .blocks
            .iter()
            .flat_map(|&block| &program.blocks[block].effects);
        around.blocks.len() <= MOST_BLOCKS
            && update
                .cell(effect)
                .all(|value| flow.ready[value] < around.blocks[0])
            && others.all(|other| std::ptr::eq(other, effect) || is_harmless(other, effect))
            && flow.ends(program, around)
    };
    let headers = std::iter::successors(Some(innermost), |&header| flow.loops.around(header));
    let around = headers
        .map(|header| flow.loop_at(header))
        .take_while(allows)
        .last()?;
    Some(Candidate {
        around,
        block,
        place,
        update,
    })
}

/// Whether this is a plain access that cannot reach the atomic's cell.
fn is_harmless(effect: &Effect, atomic: &Effect) -> bool {
    let is_access = effect
        .op()
        .is_some_and(|op| matches!(op.shape(), Shape::Load | Shape::Store));
    is_access && !effect.volatile && are_apart(effect.region, atomic.region)
}

/// Each block of the loop gets two parameters: the operands so far, and whether there were any.
fn hoist(
    editor: &mut Editor,
    flow: &Flow,
    Candidate {
        around,
        block,
        place,
        update,
    }: Candidate,
) {
    let atomic = editor.program().blocks[block].effects.remove(place);
    let (reduction, header) = (&update.reduction, around.blocks[0]);
    editor.builder.span = atomic.span;
    let identity = editor
        .builder
        .constant(reduction.ty.bits(), reduction.identity);
    let [no, yes] = [0, 1].map(|bit| editor.builder.constant(1, bit));

    let mut leaving: FxHashMap<usize, [ValueId; 2]> = FxHashMap::default();
    for &index in &around.blocks {
        let mut state = match flow.sources[index][..] {
            [only] if index != header => leaving[&only],
            _ => {
                let params = [reduction.ty.bits(), 1].map(|width| editor.unknown(width));
                editor.program().blocks[index].params.extend(params);
                params
            }
        };
        if index == block {
            let operand = editor.fill(&reduction.enter, &[atomic.args[update.operand]]);
            state = [editor.fill(&reduction.combine, &[state[0], operand]), yes];
        }
        if flow.dominators.dominates(block, index) {
            state[1] = yes;
        }
        leaving.insert(index, state);
    }

    // An earlier loop's exit may have become a way into this one.
    let earlier = flow.sources[header]
        .iter()
        .copied()
        .filter(|&source| !around.holds(source));
    let added = flow.sources.len()..editor.program().blocks.len();
    for index in earlier.chain(around.blocks.iter().copied()).chain(added) {
        let mut exit = std::mem::take(&mut editor.program().blocks[index].exit);
        for way in exit.edges_mut() {
            match leaving.get(&index) {
                None if way.to == header => way.args.extend([identity, no]),
                None => {}
                Some(state)
                    if way.to == header
                        || around.holds(way.to) && flow.sources[way.to].len() > 1 =>
                {
                    way.args.extend(state);
                }
                Some(_) if around.holds(way.to) => {}
                Some(&[total, is_touched]) => {
                    let after = editor.new_block(&[]);
                    editor.block = after;
                    send(editor, &atomic, &update, total, is_touched);
                    let onward = std::mem::replace(way, edge(after, &[]));
                    editor.leave(Exit::Jump(onward), after);
                }
            }
        }
        editor.program().blocks[index].exit = exit;
    }
}

fn send(
    editor: &mut Editor,
    atomic: &Effect,
    update: &Update,
    total: ValueId,
    is_touched: ValueId,
) {
    let mut sent = atomic.clone();
    sent.args[update.operand] = total;
    for result in &mut sent.results {
        *result = editor.unknown(update.reduction.ty.bits());
    }
    editor.only_if(is_touched, |editor| {
        editor.add(sent);
        None
    });
}
