//! Makes one atomic of neighbouring relaxed ones of one kind on one cell.

use rustc_hash::FxHashSet;

use super::editor::Editor;
use super::update::Updates;
use crate::machine::Region;
use crate::prepare::{Effect, Program, Value, ValueId};

/// The most effects that may stand between two neighbours, and the most values that one search visits.
const FURTHEST: usize = 16;
const MOST_VISITS: usize = 256;

pub fn merge(editor: &mut Editor, updates: &Updates) {
    for index in 0..editor.program().blocks.len() {
        let mut kept: Vec<Effect> = Vec::new();
        for effect in std::mem::take(&mut editor.program().blocks[index].effects) {
            if absorb(editor, updates, &mut kept, &effect).is_none() {
                kept.push(effect);
            }
        }
        editor.program().blocks[index].effects = kept;
    }
}

/// Moves `later` up into an earlier atomic, past the plain loads of other memory.
fn absorb(
    editor: &mut Editor,
    updates: &Updates,
    earlier: &mut [Effect],
    later: &Effect,
) -> Option<()> {
    let program = &editor.builder.program;
    let update = updates
        .of(program, later)
        .filter(|update| update.is_relaxed)?;
    let is_passed = |effect: &&Effect| effect.only_reads && are_apart(effect.region, later.region);
    let passed = earlier
        .iter()
        .rev()
        .take(FURTHEST)
        .take_while(is_passed)
        .count();
    let place = earlier.len().checked_sub(passed + 1)?;
    let first = &earlier[place];
    let cell = |effect| update.cell(effect).map(|value| program.resolve(value));
    if first.head() != later.head()
        || first.is_emulated != later.is_emulated
        || updates.of(program, first).is_none()
        || !cell(first).eq(cell(later))
    {
        return None;
    }

    // The merged atomic stands where the later one's operand is known, and where the first one's result is not yet needed.
    let (a, b) = (first.args[update.operand], later.args[update.operand]);
    let results = |effects: &[Effect]| {
        effects
            .iter()
            .flat_map(|effect| effect.results.clone())
            .collect::<Vec<ValueId>>()
    };
    let between = &earlier[place + 1..];
    let mut waiting = between
        .iter()
        .flat_map(|effect| effect.args.iter().copied())
        .chain([b]);
    if waiting.any(|value| may_need(program, value, &results(&earlier[place..=place]))) {
        return None;
    }
    earlier[place..].rotate_left(1);
    let merged = earlier.last_mut().expect("it was just moved here");

    let reduction = &update.reduction;
    editor.builder.span = later.span;
    let entered = [a, b].map(|operand| editor.fill(&reduction.enter, &[operand]));
    merged.args[update.operand] = editor.fill(&reduction.combine, &entered);
    if let ([old], [second]) = (merged.results.as_slice(), later.results.as_slice()) {
        let value = editor.fill(&reduction.update, &[*old, a]);
        editor.program().values[*second] = Value::Same(value);
    }
    Some(())
}

pub fn are_apart(access: Region, atomic: Region) -> bool {
    match (access, atomic) {
        (Region::ReadOnly, _) => true,
        (Region::Object(a), Region::Object(b)) => a != b,
        _ => false,
    }
}

/// Whether `value` is computed from one of `inputs`, or too far from its own to tell.
fn may_need(program: &Program, value: ValueId, inputs: &[ValueId]) -> bool {
    let (mut pending, mut seen) = (vec![value], FxHashSet::default());
    for _ in 0..MOST_VISITS {
        match pending.pop() {
            None => return false,
            Some(value) if inputs.contains(&value) => return true,
            Some(value) if seen.insert(value) => pending.extend(program.operands(value)),
            Some(_) => {}
        }
    }
    true
}
