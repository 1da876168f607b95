//! A flat atomic of 64 bits does not work on private memory. Unless the IR rules that memory out, lanes
//! whose address leads there make a plain load and a store instead.

use rustc_hash::FxHashSet;

use super::blocks::{Blocks, edge};
use super::edit::Editor;
use crate::facts::Facts;
use crate::ir::{Metadata, Module, Opcode, Type};
use crate::meaning::atomic::Kind;
use crate::meaning::{Op, Operator, Ty};
use crate::prepare::{Action, Effect, Exit, Program, Value, ValueId};
use crate::rules::Head;
use crate::target::Job;
use crate::target::amdgpu::budget::metadata_number;

const PRIVATE_SPACE: u64 = 5;
const ADDRESS: usize = 3;

/// The updates that are one operation on the old value and the operand.
const PLAIN_UPDATES: [(Kind, Op); 9] = [
    (Kind::Add, Op::Add),
    (Kind::Sub, Op::Sub),
    (Kind::And, Op::And),
    (Kind::Or, Op::Or),
    (Kind::Xor, Op::Xor),
    (Kind::SMax, Op::SMax),
    (Kind::SMin, Op::SMin),
    (Kind::UMax, Op::UMax),
    (Kind::UMin, Op::UMin),
];

fn plain_update(kind: Kind) -> Option<Op> {
    PLAIN_UPDATES
        .iter()
        .find(|(own, _)| *own == kind)
        .map(|&(_, op)| op)
}

/// `!noalias.addrspace` lists ranges of spaces, which may wrap.
fn avoids_private(module: &Module, metadata: &[(String, Metadata)]) -> bool {
    let found = metadata
        .iter()
        .find(|(name, _)| name == "noalias.addrspace");
    let Some(Metadata::Tuple(bounds)) = found.map(|(_, node)| module.resolve(node)) else {
        return false;
    };
    let bounds: Vec<u64> = bounds
        .iter()
        .filter_map(|bound| metadata_number(module, bound))
        .collect();
    bounds
        .chunks_exact(2)
        .any(|range| PRIVATE_SPACE.wrapping_sub(range[0]) < range[1].wrapping_sub(range[0]))
}

fn needs_guard(job: Job, metadata: &[(String, Metadata)]) -> bool {
    !job.isa.has("gfx1250") && !avoids_private(job.module, metadata)
}

/// Whether a flat update of 64 bits can stay whole. Any other becomes a loop around a compare-and-swap.
pub fn serves(job: Job, kind: Kind, metadata: &[(String, Metadata)]) -> bool {
    kind == Kind::Exchange || plain_update(kind).is_some() || !needs_guard(job, metadata)
}

fn is_flat_update(editor: &Editor, effect: &Effect) -> bool {
    let operator = effect.head().and_then(Head::operator);
    operator.is_some_and(|own| {
        matches!(own.op, Op::Atomic | Op::AtomicVoid | Op::CompareSwap) && own.ty.bits() == 64
    }) && editor.as_constant(effect.args[0]) == Some(0)
}

/// Where the flat atomics that `is_wanted` picks by their metadata start in the source.
fn flat_atomics(job: Job, is_wanted: impl Fn(&[(String, Metadata)]) -> bool) -> FxHashSet<u32> {
    let blocks = job.function.blocks.values();
    let found = blocks.flat_map(|block| &block.instructions).filter(|own| {
        matches!(
            own.operation.opcode,
            Opcode::AtomicRmw { .. } | Opcode::CmpXchg { .. }
        ) && own.operation.operands[0].ty == Type::Ptr(0)
            && is_wanted(&own.metadata)
    });
    found.map(|own| own.span.start).collect()
}

/// The addresses of the updates that may reach private memory, where one address is a cell for each lane.
pub fn doubtful_addresses(job: Job, program: &Program) -> Vec<ValueId> {
    let doubtful = flat_atomics(job, |metadata| !avoids_private(job.module, metadata));
    let is_doubtful = |effect: &&Effect| {
        matches!(effect.op(), Some(Op::Atomic | Op::AtomicVoid))
            && matches!(program.values[effect.args[0]], Value::Const { bits: 0, .. })
            && doubtful.contains(&effect.span.start)
    };
    let effects = program.blocks.iter().flat_map(|block| &block.effects);
    effects
        .filter(is_doubtful)
        .map(|effect| effect.args[ADDRESS])
        .collect()
}

pub fn guard(editor: &mut Editor) {
    let mut effects = editor
        .program
        .blocks
        .iter()
        .flat_map(|block| &block.effects);
    if !effects.any(|effect| is_flat_update(editor, effect)) {
        return;
    }
    let job = editor.job;
    let spans = flat_atomics(job, |metadata| needs_guard(job, metadata));
    let given = std::mem::take(&mut editor.program.blocks);
    editor.program.blocks = Blocks::rebuild(given, |blocks, effects, _| {
        for effect in effects {
            match spans.contains(&effect.span.start) && is_flat_update(editor, &effect) {
                true => branch(editor, blocks, effect),
                false => blocks.add(effect),
            }
        }
    });
}

fn new_value(editor: &mut Editor, effect: &Effect, old: ValueId) -> ValueId {
    let [first, second] = [effect.args[ADDRESS + 1], effect.args[ADDRESS + 2]];
    if effect.op() == Some(Op::CompareSwap) {
        let is_expected = editor.integer(Op::Eq, &[old, first]);
        return editor.integer(Op::Select, &[is_expected, second, old]);
    }
    let kind = editor.as_constant(first).map(Kind::numbered);
    kind.and_then(plain_update)
        .map_or(second, |op| editor.integer(op, &[old, second]))
}

fn branch(editor: &mut Editor, blocks: &mut Blocks, mut effect: Effect) {
    let address = effect.args[ADDRESS];
    let aperture = editor.instruction("private_aperture");
    let highs = [address, aperture].map(|whole| editor.field(whole, 32, 32));
    let is_private = editor.integer(Op::Eq, &highs);
    let (plain, atomic, rest) = (blocks.next(), blocks.next() + 1, blocks.next() + 2);
    blocks.close(
        Exit::Branch(
            is_private,
            [edge(plain, Vec::new()), edge(atomic, Vec::new())],
        ),
        Vec::new(),
    );

    let place = [
        editor.constant(32, PRIVATE_SPACE),
        editor.constant(1, 0),
        editor.field(address, 0, 32),
    ];
    let access = |op: Op| Action::Apply(Head::Op(Operator::convert(op, Ty::int(64), Ty::I32)));
    let old = editor.input(Facts::unknown(64), false);
    let new = new_value(editor, &effect, old);
    blocks.add(Effect::new(access(Op::Load), &place, &[old], effect.span));
    blocks.add(Effect::new(
        access(Op::Store),
        &[&place[..], &[new]].concat(),
        &[],
        effect.span,
    ));
    let results = effect.results.to_vec();
    blocks.close(Exit::Jump(edge(rest, vec![old; results.len()])), Vec::new());

    effect
        .results
        .iter_mut()
        .for_each(|result| *result = editor.input(Facts::unknown(64), false));
    let made = effect.results.to_vec();
    blocks.add(effect);
    blocks.close(Exit::Jump(edge(rest, made)), results);
}
