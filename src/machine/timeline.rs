//! When each unit is live, and with which value.
//!
//! Instruction `i` of the function reads at point `2i`, and its results are there from `2i + 1`.
//! Two units with the same value number at one point hold the same bits, so they may be one unit.

use smallvec::SmallVec;

use super::liveness::{Liveness, Numbering};
use super::{Function, Inst, Kind, Path};

#[derive(Clone, Copy, Debug)]
pub struct Segment {
    pub start: u32,
    /// The first point after the segment.
    pub end: u32,
    /// What is held: a value number, or during assignment a register.
    pub content: u32,
}

/// A change moves at most this many segments aside, before the timeline is parted there.
const LONGEST_SHIFT: usize = 128;

/// Segments in order, of which no two overlap. They are parted near the last change, since the
/// next one is seldom far from it.
#[derive(Clone, Debug, Default)]
pub struct Timeline {
    early: Vec<Segment>,
    /// The last first.
    late: Vec<Segment>,
}

impl Timeline {
    /// Shares its unit with nothing.
    pub fn always() -> Self {
        let mut line = Self::default();
        line.begin(0, u32::MAX, 0);
        line
    }

    pub fn segments(&self) -> impl DoubleEndedIterator<Item = &Segment> {
        self.early.iter().chain(self.late.iter().rev())
    }

    fn len(&self) -> usize {
        self.early.len() + self.late.len()
    }

    fn get(&self, index: usize) -> Option<&Segment> {
        let late = || self.late.get(self.len().checked_sub(index + 1)?);
        self.early.get(index).or_else(late)
    }

    fn count_over_by(&self, point: u32) -> usize {
        match (&self.early[..], self.late.last()) {
            (_, Some(next)) if next.end <= point => {
                self.len() - self.late.partition_point(|own| own.end > point)
            }
            // Most questions are about the latest segments.
            ([.., earlier, last], _) if earlier.end <= point => {
                self.early.len() - usize::from(last.end > point)
            }
            (early, _) => early.partition_point(|own| own.end <= point),
        }
    }

    /// Brings the first `count` segments into `early`, with few behind them.
    fn part_near(&mut self, count: usize) {
        if count > self.early.len() {
            let staying = self.len() - count;
            self.early.extend(self.late.drain(staying..).rev());
        } else if count + LONGEST_SHIFT < self.early.len() {
            self.late.extend(self.early.drain(count..).rev());
        }
    }

    fn span(&self, start: u32, end: u32) -> std::ops::Range<usize> {
        let first = self.count_over_by(start);
        first..first + self.during(start, end).count()
    }

    pub fn during(&self, start: u32, end: u32) -> impl Iterator<Item = &Segment> {
        let later = (self.count_over_by(start)..).map_while(|index| self.get(index));
        later.take_while(move |own| own.start < end)
    }

    fn at(&self, point: u32) -> Option<u32> {
        Some(self.during(point, point + 1).next()?.content)
    }

    /// The distance to the nearest segment that ends before `start` or starts after `end`.
    pub fn clearance(&self, start: u32, end: u32) -> u32 {
        let span = self.span(start, end);
        let before = span.start.checked_sub(1).and_then(|index| self.get(index));
        let before = before.map(|own| start - own.end);
        let after = self.get(span.end).map(|own| own.start - end);
        before.into_iter().chain(after).min().unwrap_or(u32::MAX)
    }

    /// Whether the two ever hold different contents at once.
    pub fn conflicts(&self, other: &Self) -> bool {
        if self.len() > other.len() {
            return other.conflicts(self);
        }
        self.segments().any(|own| {
            let mut others = other.during(own.start, own.end);
            others.any(|other| other.content != own.content)
        })
    }

    /// Adds a segment that overlaps only those of its own content.
    pub fn add(&mut self, mut new: Segment) {
        let span = self.span(new.start, new.end);
        self.part_near(span.end);
        for old in self.early.drain(span.clone()) {
            new.start = new.start.min(old.start);
            new.end = new.end.max(old.end);
        }
        self.early.insert(span.start, new);
    }

    pub fn absorb(&mut self, mut other: Self) {
        if self.len() < other.len() {
            std::mem::swap(self, &mut other);
        }
        other.segments().for_each(|&segment| self.add(segment));
    }

    pub fn clear(&mut self, start: u32, end: u32) {
        let span = self.span(start, end);
        self.part_near(span.end);
        self.early.drain(span);
    }

    fn extend_to(&mut self, end: u32) {
        let last = self
            .early
            .last_mut()
            .expect("a unit is live where it is read");
        last.end = end;
    }

    /// Keeps what is live at `from` until `to`. Across blocks that no lane enters, this costs no
    /// register and saves a segment.
    fn bridge(&mut self, from: u32, to: u32) {
        if let Some(last) = self.early.last_mut().filter(|last| last.end == from) {
            last.end = to;
        }
    }

    /// Starts a new content, which ends any other.
    fn begin(&mut self, start: u32, end: u32, content: u32) {
        match self.early.last_mut() {
            Some(last) if (last.end, last.content) == (start, content) => return last.end = end,
            Some(last) if last.start >= start => _ = self.early.pop(),
            Some(last) => last.end = last.end.min(start),
            None => {}
        }
        self.early.push(Segment {
            start,
            end,
            content,
        });
    }
}

/// The timeline of each unit of the numbering.
pub fn timelines(function: &Function, units: &Numbering) -> Vec<Timeline> {
    let liveness = units.liveness(function);
    let mut builder = Builder {
        units,
        lines: vec![Timeline::default(); units.count()],
        values: 0,
        block_ends: Vec::new(),
    };
    let lane_sources = function.predecessors(Path::Lane);
    let (mut point, mut end_of_lanes) = (0, 0);
    for (index, block) in function.blocks.iter().enumerate() {
        for &unit in &liveness.live_in[index] {
            let value = builder.incoming(&liveness, unit);
            let value = value.unwrap_or_else(|| builder.new_value());
            if units.path(unit) == Path::Lane {
                builder.lines[unit].bridge(end_of_lanes, point);
            }
            builder.lines[unit].begin(point, point + 1, value);
        }
        for inst in &block.insts {
            builder.step(inst, point);
            point += 2;
        }
        for &unit in &liveness.live_out[index] {
            builder.lines[unit].extend_to(point);
        }
        builder.block_ends.push(point);
        if index == 0 || !lane_sources[index].is_empty() {
            end_of_lanes = point;
        }
    }
    builder.lines
}

struct Builder<'a> {
    units: &'a Numbering<'a>,
    lines: Vec<Timeline>,
    values: u32,
    /// Of the blocks that are done.
    block_ends: Vec<u32>,
}

impl Builder<'_> {
    fn new_value(&mut self) -> u32 {
        self.values += 1;
        self.values
    }

    /// The value of a unit at the start of the next block, if it is the same on every way there.
    fn incoming(&self, liveness: &Liveness, unit: usize) -> Option<u32> {
        let mut agreed = None;
        for &predecessor in liveness.sources(unit, self.block_ends.len()) {
            match self.block_ends.get(predecessor) {
                Some(&end) => {
                    let value = self.lines[unit].at(end - 1)?;
                    if *agreed.get_or_insert(value) != value {
                        return None;
                    }
                }
                // The unit goes round this loop unchanged.
                None if liveness.has_one_source(unit) => {}
                None => return None,
            }
        }
        agreed
    }

    fn step(&mut self, inst: &Inst, point: u32) {
        let units = self.units;
        for unit in units.reads(inst) {
            self.lines[unit].extend_to(point + 1);
        }
        let sources = inst.as_copy().filter(|(to, from)| to.bank == from.bank);
        let sources = sources.into_iter().flat_map(|(_, from)| units.of(from));
        // A reserved unit may change without a definition.
        let value_in = |unit: usize| {
            self.lines[unit]
                .at(point)
                .filter(|_| !units.is_reserved(unit))
        };
        let copied: SmallVec<[Option<u32>; 4]> = sources.map(value_in).collect();
        // Inline assembly may overwrite what it lists before it reads its operands.
        let early_clobbers = match &inst.kind {
            Kind::Asm(assembly) => assembly.clobbered.len(),
            _ => 0,
        };
        for (index, unit) in units.writes(inst).enumerate() {
            let mut early_defs = inst.early_defs().iter();
            let is_early =
                index < early_clobbers || early_defs.any(|&def| units.of(def).contains(&unit));
            let start = if is_early { point } else { point + 1 };
            let value = copied.get(index).copied().flatten();
            let value = value.unwrap_or_else(|| self.new_value());
            self.lines[unit].begin(start, point + 2, value);
        }
    }
}
