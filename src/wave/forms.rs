//! The ways to combine the operands of a wave's lanes, and what each costs.

use super::editor::{Editor, edge};
use super::whole_wave::{self, Listing};
use crate::isa::{Isa, Move, REGISTERS, Reduction, Sequence, Step};
use crate::meaning::Op;
use crate::prepare::{Exit, ValueId};

/// The instructions of one round of the loop, and of one step between active lanes, besides those for each word.
const ROUND: f32 = 4.0;
const STEP: f32 = 4.0;
/// Those for each word: to fetch it, to combine it and to choose.
const WORD: f32 = 3.0;

pub struct Scan {
    pub total: ValueId,
    /// What the lanes before each one combine to.
    pub prefix: Option<ValueId>,
}

pub enum Form {
    /// Every lane has the same operand.
    Closed,
    /// The target's entry of this name gives the total.
    Entry(String),
    WholeWave(Listing),
    /// With the register that each lane gets, and whether that includes its own operand.
    AmongActive(Sequence, Option<usize>, bool),
    /// One round for each active lane.
    Loop,
}

/// The cheapest way for an operand that differs between lanes, and its cost.
pub fn cheapest(isa: &Isa, reduction: &Reduction, wants_prefix: bool, lanes: f32) -> (Form, f32) {
    let words = (reduction.ty.bits() / 32) as f32;
    let mut forms = vec![(Form::Loop, lanes * (ROUND + WORD * words))];
    if let Some(operator) = reduction.combine.root().filter(|_| !wants_prefix) {
        let name = format!("wave.total.{}", operator.op.name());
        if isa
            .intrinsics(&name)
            .iter()
            .any(|entry| entry.width == reduction.ty.bits())
        {
            forms.push((Form::Entry(name), words));
        }
    }
    for sequence in isa.sequences() {
        let through = sequence.through.filter(|_| reduction.undo.is_some());
        let prefix = sequence.before.or(through).filter(|_| wants_prefix);
        if wants_prefix && prefix.is_none() {
            continue;
        }
        let includes_own = wants_prefix && sequence.before.is_none();
        let afterwards = words * (sequence.total.len() + usize::from(includes_own)) as f32;
        if !sequence.is_whole_wave {
            let cost = sequence.steps.len() as f32 * (STEP + WORD * words) + afterwards;
            forms.push((
                Form::AmongActive(sequence.clone(), prefix, includes_own),
                cost,
            ));
        } else if let Some(listing) = whole_wave::write(isa, reduction, sequence, prefix) {
            let cost = listing.lines.len() as f32 + afterwards;
            forms.push((Form::WholeWave(listing), cost));
        }
    }
    forms
        .into_iter()
        .min_by(|a, b| a.1.total_cmp(&b.1))
        .expect("there is always the loop")
}

impl Form {
    /// In a closed form of an idempotent operation, the first lane's prefix is not the identity.
    pub fn apply(
        self,
        editor: &mut Editor,
        reduction: &Reduction,
        operand: ValueId,
        rank: Option<ValueId>,
    ) -> Scan {
        if let Self::Closed = self {
            return closed(editor, reduction, operand, rank);
        }
        let operand = editor.fill(&reduction.enter, &[operand]);
        let (mut scan, includes_own) = match self {
            Self::Entry(name) => (
                Scan {
                    total: editor.entry(&name, &[operand]),
                    prefix: None,
                },
                false,
            ),
            Self::WholeWave(listing) => {
                let includes_own = listing.includes_own;
                (listing.apply(editor, reduction, operand), includes_own)
            }
            Self::AmongActive(sequence, prefix, includes_own) => (
                among_active(editor, reduction, &sequence, prefix, operand),
                includes_own,
            ),
            Self::Loop | Self::Closed => (in_a_loop(editor, reduction, operand), false),
        };
        if let (true, Some(undo)) = (includes_own, &reduction.undo) {
            scan.prefix = scan
                .prefix
                .map(|through| editor.fill(undo, &[through, operand]));
        }
        scan
    }
}

fn closed(
    editor: &mut Editor,
    reduction: &Reduction,
    operand: ValueId,
    rank: Option<ValueId>,
) -> Scan {
    let Some(repeat) = &reduction.repeat else {
        return Scan {
            total: operand,
            prefix: Some(operand),
        };
    };
    let count = editor.entry("wave.count", &[]);
    Scan {
        total: editor.fill(repeat, &[operand, count]),
        prefix: rank.map(|rank| editor.fill(repeat, &[operand, rank])),
    }
}

fn last_lane(editor: &mut Editor, lanes: ValueId) -> ValueId {
    let above = editor.builder.integer(Op::Ctlz, &[lanes]);
    let top = editor.builder.constant(
        editor.builder.width(lanes),
        (editor.builder.width(lanes) - 1).into(),
    );
    let last = editor.builder.integer(Op::Sub, &[top, above]);
    editor.builder.resize(last, 32, Op::ZExt)
}

fn among_active(
    editor: &mut Editor,
    reduction: &Reduction,
    sequence: &Sequence,
    prefix: Option<usize>,
    operand: ValueId,
) -> Scan {
    let (active, lane) = (editor.active(), editor.entry("wave.lane", &[]));
    let lane = editor.builder.resize(lane, 64, Op::ZExt);
    let identity = editor
        .builder
        .constant(reduction.ty.bits(), reduction.identity);
    let mut registers = [identity; REGISTERS.len()];
    registers[0] = operand;
    for step in &sequence.steps {
        let Move {
            to,
            from,
            permutation,
        } = match step {
            Step::Clear(register) => {
                registers[*register] = identity;
                continue;
            }
            Step::Copy(own) | Step::CopyOrClear(own) | Step::Combine(own) => own,
        };
        let sources = permutation.as_ref().map(|own| {
            let sources = editor.fill(&own.sources, &[lane]);
            let sources = editor
                .builder
                .resize(sources, editor.builder.width(active), Op::ZExt);
            editor.builder.integer(Op::And, &[sources, active])
        });
        let mut value = sources.map_or(registers[*from], |sources| {
            let source = last_lane(editor, sources);
            editor.across_lanes("wave.read", registers[*from], Some(source))
        });
        if let Step::Combine(_) = step {
            value = editor.fill(&reduction.combine, &[value, registers[*to]]);
        }
        registers[*to] = sources.map_or(value, |sources| {
            let has_none = editor.builder.with_constant(Op::Eq, sources, 0);
            editor
                .builder
                .integer(Op::Select, &[has_none, registers[*to], value])
        });
    }
    let last = last_lane(editor, active);
    Scan {
        total: editor.across_lanes("wave.read", registers[sequence.total[0].0], Some(last)),
        prefix: prefix.map(|register| registers[register]),
    }
}

fn in_a_loop(editor: &mut Editor, reduction: &Reduction, operand: ValueId) -> Scan {
    let (active, own_lane) = (editor.active(), editor.entry("wave.lane", &[]));
    let width = reduction.ty.bits();
    let identity = editor.builder.constant(width, reduction.identity);
    let params = [editor.builder.width(active), width, width].map(|width| editor.unknown(width));
    let [left, total, prefix] = params;
    let round = editor.new_block(&params);
    editor.leave(
        Exit::Jump(edge(round, &[active, identity, identity])),
        round,
    );

    let lane = editor.builder.integer(Op::Cttz, &[left]);
    let lane = editor.builder.resize(lane, 32, Op::ZExt);
    let value = editor.across_lanes("wave.read", operand, Some(lane));
    let is_own = editor.builder.integer(Op::Eq, &[lane, own_lane]);
    let prefix = editor.builder.integer(Op::Select, &[is_own, total, prefix]);
    let total = editor.fill(&reduction.combine, &[total, value]);
    let lower = editor.builder.with_constant(Op::Add, left, u64::MAX);
    let left = editor.builder.integer(Op::And, &[left, lower]);
    let is_done = editor.builder.with_constant(Op::Eq, left, 0);

    let after = editor.new_block(&[]);
    editor.leave(
        Exit::Branch(
            is_done,
            [edge(after, &[]), edge(round, &[left, total, prefix])],
        ),
        after,
    );
    Scan {
        total,
        prefix: Some(prefix),
    }
}
