//! Finds how often a loop runs, and has it count that down in place of its own test.
//!
//! The hardware takes a count of 0 for 1, so a loop that could run 2^32 times keeps its test.

use super::affine::{Analysis, Sum};
use super::{Editor, Loop, Stream};
use crate::ir::Flags;
use crate::meaning::Op;
use crate::prepare::{Exit, ValueId};

/// A stride up to this one cannot stay within an object for 2^32 rounds.
const LONGEST_STRIDE: u32 = 1 << 24;

pub struct Count {
    /// What is left to go after the first round, where `limit` is above `from`.
    limit: Sum,
    from: Sum,
    /// Gives the higher of the two, if the loop also ends once `from` is past `limit`.
    higher: Option<Op>,
    /// The two come closer by 2 to this power in each round.
    shift: u32,
    /// The counter never goes through all its values.
    stays_short: bool,
}

pub fn find(analysis: &Analysis, own: &Loop, streams: &[Stream]) -> Option<Count> {
    let program = analysis.program;
    let Exit::Branch(test, [yes, _]) = &program.blocks[own.latch].exit else {
        return None;
    };
    let negation = program.applying(Op::Not, *test);
    let repeats_if_set = (yes.to == own.header) != negation.is_some();
    let (op, test) = analysis.operation(negation.map_or(*test, |not| not.args[0]))?;
    let &[left, right] = &test.args[..] else {
        return None;
    };
    let (from, limit) = (analysis.sum(left)?, analysis.sum(right)?);
    let (rise, fall) = (from.step(&analysis.steps), limit.step(&analysis.steps));
    let closing = rise.wrapping_sub(fall);
    let stride = (closing as i32).unsigned_abs();
    if !stride.is_power_of_two() || stride > LONGEST_STRIDE || (rise != 0 && fall != 0) {
        return None;
    }
    let counter = if rise != 0 { left } else { right };
    let never_wraps = |flags: Flags| has_flag(analysis, counter, flags);
    let (is_promised, sweep) = (
        never_wraps(Flags::NUW | Flags::NSW),
        sweep(analysis, own, streams),
    );
    let is_bounded = is_promised || sweep > 0;
    let (shift, is_rising) = (stride.ilog2(), closing == stride);
    let higher = match op {
        Op::Eq if !repeats_if_set => {
            let gap = limit.clone().plus(&from, u32::MAX);
            let meets = shift > 0 && analysis.first_zeros(&gap, own) >= shift;
            (meets || is_bounded).then_some(None)?
        }
        Op::Slt | Op::Ult if repeats_if_set && is_rising => {
            let (flag, max) = match op {
                Op::Slt => (Flags::NSW, Op::SMax),
                _ if rise != 0 => (Flags::NUW, Op::UMax),
                _ => (Flags::empty(), Op::UMax),
            };
            (never_wraps(flag) || (stride == 1 && is_bounded)).then_some(Some(max))?
        }
        _ => return None,
    };
    let (limit, from) = if is_rising {
        (limit, from)
    } else {
        (from, limit)
    };
    Some(Count {
        limit,
        from,
        higher,
        shift,
        stays_short: is_promised || sweep >= stride,
    })
}

/// Whether `value` is a counter plus its step, and poison if that sum wraps in one of these ways.
fn has_flag(analysis: &Analysis, value: ValueId, flags: Flags) -> bool {
    let Some((Op::Add, sum)) = analysis.operation(value) else {
        return false;
    };
    let is_next = |operand: &ValueId| {
        let counter = analysis.steps.get(&analysis.program.resolve(*operand));
        let whole = analysis.sum(value);
        let whole = whole.filter(|own| matches!(own.terms[..], [(_, 1)]));
        counter
            .zip(whole)
            .is_some_and(|(own, whole)| own.1 == whole.constant)
    };
    sum.flags.intersects(flags) && sum.args.iter().any(is_next)
}

/// How many bytes further through an object each round is sure to go, until the latch ends the loop.
fn sweep(analysis: &Analysis, own: &Loop, streams: &[Stream]) -> u32 {
    let runs_always = |stream: &&Stream| {
        [own.header, own.latch].contains(&stream.block) && !own.may_stop_early && !own.calls
    };
    let stride = |stream: &Stream| (stream.address.step(&analysis.steps) as i32).unsigned_abs();
    let strides = streams.iter().filter(runs_always).map(stride);
    strides
        .filter(|&own| own <= LONGEST_STRIDE)
        .max()
        .unwrap_or(0)
}

impl Count {
    pub fn install(&self, editor: &mut Editor) {
        let stride = 1 << self.shift;
        let rounds = match self.higher {
            None => {
                let mut gap = self.limit.clone().plus(&self.from, u32::MAX);
                // The first round is counted before the shift, unless that could make the gap 2^32.
                let (before, after) = if self.stays_short {
                    (stride, 0)
                } else {
                    (0, 1)
                };
                gap.constant = gap.constant.wrapping_add(before);
                let gap = editor.first(&gap);
                let rounds = editor.with_constant(Op::LShr, gap, self.shift);
                editor.with_constant(Op::Add, rounds, after)
            }
            Some(higher) => {
                let (limit, from) = (editor.first(&self.limit), editor.first(&self.from));
                let end = editor.apply(higher, [limit, from]);
                let gap = editor.apply(Op::Sub, [end, from]);
                let padded = editor.with_constant(Op::Add, gap, stride - 1);
                let later = editor.with_constant(Op::LShr, padded, self.shift);
                editor.with_constant(Op::Add, later, 1)
            }
        };
        let (counter, one) = (editor.add_counter(rounds, u32::MAX), editor.constant(1));
        let repeats = editor.apply(Op::Ult, [one, counter]);
        if let Exit::Branch(test, edges) = &mut editor.program.blocks[editor.latch].exit {
            *test = repeats;
            edges.sort_by_key(|edge| edge.to != editor.header);
        }
    }
}
