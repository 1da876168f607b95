//! Loads a kernel's arguments as it starts, with few and wide scalar loads.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use super::edit::Editor;
use crate::facts::Facts;
use crate::isa::abi::{Location, Place};
use crate::machine::Region;
use crate::meaning::{Op, Operator, Ty};
use crate::prepare::{Action, Effect, Transfer, ValueId};
use crate::rules::Head;
use crate::target::amdgpu::inputs::Launch;
use crate::target::amdgpu::segment::Segment;

pub const CONSTANT_SPACE: u64 = 4;
/// In words.
const LOAD_SIZES: [u32; 5] = [16, 8, 4, 2, 1];
/// The segment starts at a multiple of this many words, so a load may run on to the next one.
const SEGMENT_ALIGNMENT: u32 = 4;

/// The address of the segment.
pub fn start(editor: &mut Editor, launch: Launch) -> ValueId {
    let unit = launch
        .arguments
        .expect("a kernel with a segment gets its address");
    editor.register(unit, Facts::unknown(64))
}

/// The words that each load reads. Over half of each is wanted.
fn windows(wanted: &BTreeSet<u32>, pairs: &BTreeSet<u32>, end: u32) -> Vec<Range<u32>> {
    let mut windows: Vec<Range<u32>> = Vec::new();
    let mut next = 0;
    while let Some(&first) = wanted.range(next..).next() {
        let is_worthwhile = |window: &Range<u32>| {
            let size = window.end - window.start;
            let keeps_pairs = pairs
                .range(window.clone())
                .all(|pair| (pair - first).is_multiple_of(2) && size > 1);
            window.end <= end
                && 2 * wanted.range(window.clone()).count() as u32 > size
                && keeps_pairs
        };
        let window = LOAD_SIZES
            .iter()
            .map(|size| first..first + size)
            .find(is_worthwhile);
        let window = window.expect("a word or a pair can be loaded alone");
        next = window.end;
        windows.push(window);
    }
    windows
}

pub fn load(editor: &mut Editor, launch: Launch) {
    let in_memory = |argument: &mut Transfer| matches!(argument.location, Location::Memory(_));
    let stored: Vec<Transfer> = editor.program.arguments.extract_if(.., in_memory).collect();
    // An argument that fills its words is a part of a load. The others are cut out of such parts.
    let mut parts: BTreeMap<u32, ValueId> = BTreeMap::new();
    for Transfer {
        value, location, ..
    } in stored
    {
        let width = editor.program.width(value);
        let new = match location {
            Location::Memory(Place::Argument { offset })
                if width >= 32
                    && offset.is_multiple_of(4)
                    && !parts.contains_key(&(offset / 4)) =>
            {
                parts.insert(offset / 4, value);
                continue;
            }
            Location::Memory(Place::Argument { offset }) => {
                cut_out(editor, &mut parts, offset, width)
            }
            Location::Memory(Place::ArgumentAddress { offset }) => {
                let start = start(editor, launch);
                editor.with_constant(Op::Add, start, offset.into())
            }
            _ => unreachable!("a kernel's arguments are in its segment"),
        };
        editor.replace(value, new);
    }
    let is_pair = |word: &&u32| editor.program.width(parts[word]) == 64;
    let pairs: BTreeSet<u32> = parts.keys().filter(is_pair).copied().collect();
    let wanted = parts
        .keys()
        .copied()
        .chain(pairs.iter().map(|pair| pair + 1))
        .collect();
    let job = editor.job;
    let size = Segment::new(job.target, job.module, job.function, launch.has_hidden).size;
    let end = (size as u32 / 4).next_multiple_of(SEGMENT_ALIGNMENT);
    let windows = windows(
        &wanted,
        &pairs,
        end.max(wanted.last().map_or(0, |last| last + 1)),
    );
    let loads: Vec<Effect> = windows
        .into_iter()
        .map(|window| load_window(editor, launch, &parts, window))
        .collect();
    editor.program.blocks[0].effects.splice(..0, loads);
}

fn word(editor: &mut Editor, parts: &mut BTreeMap<u32, ValueId>, index: u32) -> ValueId {
    match parts.range(..=index).next_back() {
        Some((&first, &part)) if 32 * (index - first) < editor.program.width(part) => {
            editor.field(part, 32 * (index - first), 32)
        }
        _ => *parts
            .entry(index)
            .or_insert(editor.input(Facts::unknown(32), true)),
    }
}

fn cut_out(
    editor: &mut Editor,
    parts: &mut BTreeMap<u32, ValueId>,
    offset: u32,
    width: u32,
) -> ValueId {
    if width == 64 {
        let halves = [offset + 4, offset].map(|offset| cut_out(editor, parts, offset, 32));
        return editor.convert(Op::Concat, 64, &halves);
    }
    let (mut whole, shift) = (word(editor, parts, offset / 4), 8 * (offset % 4));
    if shift + width > 32 {
        let high = word(editor, parts, offset / 4 + 1);
        whole = editor.convert(Op::Concat, 64, &[high, whole]);
    }
    editor.field(whole, shift, width)
}

fn load_window(
    editor: &mut Editor,
    launch: Launch,
    parts: &BTreeMap<u32, ValueId>,
    window: Range<u32>,
) -> Effect {
    let (mut results, mut index) = (Vec::new(), window.start);
    while index < window.end {
        let part = parts.get(&index).copied();
        let part = part.unwrap_or_else(|| editor.input(Facts::unknown(32), true));
        editor.program.banks[part] = Some(editor.job.isa.bank("s"));
        index += editor.program.width(part) / 32;
        results.push(part);
    }
    let start = start(editor, launch);
    let address = editor.with_constant(Op::Add, start, 4 * u64::from(window.start));
    let args = [
        editor.constant(32, CONSTANT_SPACE),
        editor.constant(1, 0),
        address,
    ];
    let operator = Operator::convert(Op::Load, Ty::int(32 * window.len() as u32), Ty::int(64));
    Effect {
        only_reads: true,
        region: Region::ReadOnly,
        align: 4,
        ..Effect::new(
            Action::Apply(Head::Op(operator)),
            &args,
            &results,
            editor.job.global.span,
        )
    }
}
