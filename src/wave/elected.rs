//! Finds the blocks that the program already keeps to one lane, as `if (lane == 0)` does.
//!
//! A wrong guess costs speed alone, since such a block's atomics stay as they are written.

use cranelift_entity::EntitySet;

use crate::ir::cfg::{Dominators, predecessors};
use crate::meaning::{Op, Shape};
use crate::prepare::{Exit, Program, Value, ValueId};

/// How far a test is searched, through `not`, `and` and `or`.
const DEEPEST: u32 = 4;

/// `identities` are the arguments that number the lanes. `divergent` values differ between lanes.
pub fn elected_blocks(
    program: &Program,
    identities: &[ValueId],
    divergent: &EntitySet<ValueId>,
) -> Vec<bool> {
    let data = lane_data(program, identities, divergent);
    let is_identity = |value: ValueId| divergent.contains(value) && !data.contains(value);
    let successors = program.successors();
    let (dominators, sources) = (Dominators::new(&successors, 0), predecessors(&successors));
    let mut is_elected = vec![false; program.blocks.len()];
    for &block in dominators.reverse_postorder() {
        let is_inside = dominators
            .parent(block)
            .is_some_and(|parent| is_elected[parent]);
        is_elected[block] = is_inside
            || matches!(sources[block][..], [only]
                if matches!(&program.blocks[only].exit, Exit::Branch(test, [yes, _])
                    if picks_one(program, &is_identity, *test, yes.to == block, DEEPEST)));
    }
    is_elected
}

/// The divergent values that come from memory, a parameter or an argument, and not from a lane's number.
fn lane_data(
    program: &Program,
    identities: &[ValueId],
    divergent: &EntitySet<ValueId>,
) -> EntitySet<ValueId> {
    let mut numbers: EntitySet<ValueId> = EntitySet::new();
    numbers.extend(identities.iter().copied());
    for effect in program.blocks.iter().flat_map(|block| &block.effects) {
        let is_about_lanes = effect.head().is_some()
            && effect.op().is_none_or(|op| op.shape() == Shape::Wave)
            && effect.args.iter().all(|&arg| !divergent.contains(arg));
        numbers.extend(effect.results.iter().copied().filter(|_| is_about_lanes));
    }
    let mut data = EntitySet::new();
    for value in program.values_in_order() {
        let is_source = matches!(program.values[value], Value::Input { .. })
            && divergent.contains(value)
            && !numbers.contains(value);
        if is_source
            || program
                .operands(value)
                .iter()
                .any(|&operand| data.contains(operand))
        {
            data.insert(value);
        }
    }
    data
}

/// Whether `test` has this outcome in only one lane.
fn picks_one(
    program: &Program,
    is_identity: &dyn Fn(ValueId) -> bool,
    test: ValueId,
    outcome: bool,
    depth: u32,
) -> bool {
    let Value::Apply(applied) = &program.values[program.resolve(test)] else {
        return false;
    };
    let within = |test: &ValueId, outcome: bool| {
        depth > 0 && picks_one(program, is_identity, *test, outcome, depth - 1)
    };
    // A few low bits of its number leave many lanes alike.
    let is_coarse = |value: &ValueId| {
        let masked = program
            .applying(Op::And, *value)
            .map(|and| and.args.clone())
            .unwrap_or_default();
        masked
            .iter()
            .any(|&mask| super::update::constant(program, mask).is_some_and(|mask| mask & 31 != 31))
    };
    match applied.op() {
        Some(Op::Not) => within(&applied.args[0], !outcome),
        Some(Op::And) if outcome => applied.args.iter().any(|arg| within(arg, true)),
        Some(Op::Or) if !outcome => applied.args.iter().any(|arg| within(arg, false)),
        Some(Op::Eq) => outcome && is_identity(test) && !applied.args.iter().any(is_coarse),
        _ => false,
    }
}
