//! Has one lane send an atomic for its whole wave, where the cost model says that this pays.

use super::Waves;
use super::editor::{Editor, used_values};
use super::elected::elected_blocks;
use super::forms::{self, Form, Scan};
use super::update::{Update, Updates};
use crate::isa::AtomicCosts;
use crate::meaning::Op;
use crate::prepare::{Effect, Value, ValueId, order_blocks};
use crate::rules::Head;

/// The instructions that pick a lane, keep the others out, and hand the result round.
const ELECTION: f32 = 6.0;

pub fn elect(
    editor: &mut Editor,
    updates: &Updates,
    waves: &Waves,
    costs: AtomicCosts,
    identities: &[ValueId],
) {
    let program = &editor.builder.program;
    let mut effects = program.blocks.iter().flat_map(|block| &block.effects);
    // A fence pairs with its own thread's atomic, which another thread cannot send for it.
    let may_fence = |effect: &Effect| match effect.head() {
        Some(Head::Op(operator)) => operator.op == Op::Fence,
        Some(Head::Inst { id, .. }) => editor.isa.selectable(id).instruction.has("fence"),
        None => true,
    };
    if !waves.run_in_step && effects.any(may_fence) {
        return;
    }
    let (used, is_elected) = (
        used_values(program),
        elected_blocks(program, identities, &waves.divergent),
    );
    for block in (0..is_elected.len()).filter(|&block| !is_elected[block]) {
        let own = &mut editor.program().blocks[block];
        let (effects, exit, span) = (
            std::mem::take(&mut own.effects),
            std::mem::take(&mut own.exit),
            own.span,
        );
        editor.block = block;
        for effect in effects {
            let result = effect
                .results
                .first()
                .copied()
                .filter(|&result| used.contains(result));
            let plan = updates
                .of(&editor.builder.program, &effect)
                .and_then(|update| {
                    Some((
                        choose(editor, waves, costs, &effect, &update, result.is_some())?,
                        update,
                    ))
                });
            let Some((form, update)) = plan else {
                editor.add(effect);
                continue;
            };
            (editor.builder.span, editor.active) = (effect.span, None);
            let for_the_wave =
                |editor: &mut Editor| send_once(editor, effect, &update, form, result.is_some());
            let value = match waves.live_lanes.map(|name| editor.entry(name, &[])) {
                Some(is_live) => editor.only_if(is_live, for_the_wave),
                None => for_the_wave(editor),
            };
            if let Some((result, value)) = result.zip(value) {
                editor.program().values[result] = Value::Same(value);
            }
        }
        let last = &mut editor.builder.program.blocks[editor.block];
        (last.exit, last.span) = (exit, span);
    }
    order_blocks(editor.program());
}

fn choose(
    editor: &Editor,
    waves: &Waves,
    costs: AtomicCosts,
    effect: &Effect,
    update: &Update,
    is_used: bool,
) -> Option<Form> {
    if update
        .cell(effect)
        .any(|value| waves.divergent.contains(value))
        || !(update.is_relaxed || waves.run_in_step)
    {
        return None;
    }
    let is_uniform = !waves.divergent.contains(effect.args[update.operand]);
    let reduction = &update.reduction;
    if !effect.is_emulated
        && (waves.merges_itself)(update.kind, reduction.ty.bits(), is_used, is_uniform)
    {
        return None;
    }
    let (form, cost) = match is_uniform {
        true => (Form::Closed, 0.0),
        false => forms::cheapest(editor.isa, reduction, is_used, costs.active_lanes),
    };
    // In a loop of compare-and-swap, each round lets one lane through and all the others try again.
    let attempts = if effect.is_emulated {
        costs.active_lanes / 2.0
    } else {
        1.0
    };
    (ELECTION + cost < (costs.active_lanes - 1.0) * attempts.max(1.0) * costs.lane).then_some(form)
}

/// Gives each lane's result, if that is used.
fn send_once(
    editor: &mut Editor,
    mut atomic: Effect,
    update: &Update,
    form: Form,
    is_used: bool,
) -> Option<ValueId> {
    let reduction = &update.reduction;
    let is_closed = matches!(form, Form::Closed);
    let rank = (is_closed && is_used && reduction.repeat.is_some())
        .then(|| editor.entry("wave.rank", &[]));
    let Scan { total, prefix } = form.apply(editor, reduction, atomic.args[update.operand], rank);
    let is_first = match rank {
        Some(rank) => editor.builder.with_constant(Op::Eq, rank, 0),
        None => editor.entry("wave.first", &[]),
    };
    atomic.args[update.operand] = total;
    for result in &mut atomic.results {
        *result = editor.unknown(reduction.ty.bits());
    }
    let found = editor.only_if(is_first, |editor| {
        let result = atomic.results.first().copied();
        editor.add(atomic);
        result.filter(|_| is_used)
    })?;
    let old = editor.across_lanes("wave.broadcast", found, None);
    let mut prefix = prefix.expect("a form gives a prefix where the result is used");
    if is_closed && reduction.repeat.is_none() && !reduction.lane.mentions(0) {
        let identity = editor
            .builder
            .constant(reduction.ty.bits(), reduction.identity);
        prefix = editor
            .builder
            .integer(Op::Select, &[is_first, identity, prefix]);
    }
    Some(editor.fill(&reduction.lane, &[is_first, old, prefix]))
}
