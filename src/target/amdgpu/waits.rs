//! Waits for each load before its registers are touched, and for what the convention wants at either end.
//!
//! A counter holds the number of accesses in flight. Those of one kind finish in order, so waiting
//! until at most `n` are left finishes all but the last `n`.

use std::collections::VecDeque;

use super::cpu::{Cpu, Generation};
use super::line::{Line, Unit, Units};

/// The highest count that every generation can wait for on every counter.
const HIGHEST_COUNT: usize = 14;

#[derive(Default)]
struct Counter {
    /// What each access in flight writes, the oldest first.
    pending: VecDeque<Units>,
    written: Units,
    /// One of them may overtake the others, so only a count of zero says anything.
    unordered: bool,
}

impl Counter {
    fn issue(&mut self, writes: Units, unordered: bool) {
        self.pending.push_back(writes);
        self.written |= writes;
        self.unordered |= unordered;
        // No wait can tell the oldest apart.
        if self.pending.len() > HIGHEST_COUNT + 1 {
            let oldest = self.pending.pop_front().unwrap_or_default();
            self.pending[0] |= oldest;
        }
    }

    /// The count to wait for before `touched` is used. With none, everything must finish.
    fn wait(&mut self, touched: Option<Units>) -> Option<usize> {
        if touched.is_some_and(|touched| !touched.meets(self.written)) {
            return None;
        }
        let is_needed = |writes: &Units| touched.is_none_or(|touched| touched.meets(*writes));
        let later = self.pending.iter().rev().position(is_needed)?;
        let left = if self.unordered { 0 } else { later };
        self.pending.drain(..self.pending.len() - left);
        self.written = self
            .pending
            .iter()
            .fold(Units::default(), |all, &one| all | one);
        self.unordered = false;
        Some(left)
    }
}

struct Waits {
    generation: Generation,
    memory: Counter,
    /// Before gfx12 this counts scalar loads too.
    local: Counter,
    scalar: Counter,
    /// From gfx10 on, stores have a counter of their own.
    has_stores: bool,
    /// gfx1250 replays an access whose translation fails, and so reads these again.
    untranslated: Units,
    lines: Vec<Line>,
}

impl Waits {
    fn push(&mut self, text: &str) {
        self.lines.push(Line::parse(text));
    }

    fn wait(&mut self, touched: Option<Units>) {
        let (memory, local) = (self.memory.wait(touched), self.local.wait(touched));
        if self.generation < Generation::Gfx12 {
            let counts = [("vmcnt", memory), ("lgkmcnt", local)].into_iter();
            let counts: String = counts
                .filter_map(|(name, count)| Some(format!(" {name}({})", count?)))
                .collect();
            if !counts.is_empty() {
                self.push(&format!("s_waitcnt{counts}"));
            }
            return;
        }
        match (memory, local) {
            (Some(memory), Some(local)) => {
                self.push(&format!("s_wait_loadcnt_dscnt {:#x}", memory << 8 | local));
            }
            (Some(memory), None) => self.push(&format!("s_wait_loadcnt {memory:#x}")),
            (None, Some(local)) => self.push(&format!("s_wait_dscnt {local:#x}")),
            (None, None) => {}
        }
        if self.scalar.wait(touched).is_some() {
            self.push("s_wait_kmcnt 0x0");
        }
        if memory == Some(0) && !self.has_stores && self.scalar.pending.is_empty() {
            self.untranslated = Units::default();
        }
    }

    fn wait_for_stores(&mut self) {
        if std::mem::take(&mut self.has_stores) {
            self.push(match self.generation {
                Generation::Gfx10 | Generation::Gfx11 => "s_waitcnt_vscnt null, 0x0",
                _ => "s_wait_storecnt 0x0",
            });
        }
    }

    fn wait_for_translation(&mut self) {
        if !std::mem::take(&mut self.untranslated).is_empty() {
            self.push("s_wait_xcnt 0x0");
        }
    }

    fn issue(&mut self, line: &Line) {
        let is_flat = line.unit == Unit::Flat;
        if line.is_vector_memory() {
            match line.writes.is_empty() && self.generation > Generation::Gfx9 {
                true => self.has_stores = true,
                false => self.memory.issue(line.writes, is_flat),
            }
        }
        match line.unit {
            Unit::Flat | Unit::Local => self.local.issue(line.writes, is_flat),
            Unit::ScalarMemory if self.generation >= Generation::Gfx12 => {
                self.scalar.issue(line.writes, true);
            }
            Unit::ScalarMemory => self.local.issue(line.writes, true),
            _ => {}
        }
        if self.generation == Generation::Gfx1250 && line.is_vector_memory() {
            self.untranslated |= line.reads;
        }
    }

    fn add(&mut self, line: Line) {
        let is_volatile = line.volatile && line.is_vector_memory();
        // gfx12 orders a store to the system's scope after nothing.
        if is_volatile && self.generation >= Generation::Gfx12 {
            self.wait(None);
            self.wait_for_stores();
            self.wait_for_translation();
        }
        self.wait(Some(line.reads | line.writes).filter(|_| !line.leaves_function()));
        if line.writes.meets(self.untranslated) {
            self.wait_for_translation();
        }
        self.issue(&line);
        self.lines.push(line);
        if is_volatile {
            self.wait(None);
            self.wait_for_stores();
        }
    }
}

/// A caller may still be loading any register.
pub fn on_entry(cpu: Cpu) -> &'static [&'static str] {
    match cpu.generation {
        Generation::Gfx1250 => &["s_wait_loadcnt_dscnt 0x0", "s_wait_kmcnt 0x0"],
        Generation::Gfx12 => &[
            "s_wait_loadcnt_dscnt 0x0",
            "s_wait_expcnt 0x0",
            "s_wait_samplecnt 0x0",
            "s_wait_bvhcnt 0x0",
            "s_wait_kmcnt 0x0",
        ],
        _ => &["s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)"],
    }
}

/// With `falls_through`, other code follows the last line and expects nothing in flight.
pub fn insert(lines: Vec<Line>, cpu: Cpu, falls_through: bool) -> Vec<Line> {
    let mut waits = Waits {
        generation: cpu.generation,
        memory: Counter::default(),
        local: Counter::default(),
        scalar: Counter::default(),
        // A caller's may still be in flight.
        has_stores: cpu.generation == Generation::Gfx12,
        untranslated: Units::default(),
        lines: Vec::with_capacity(lines.len()),
    };
    lines.into_iter().for_each(|line| waits.add(line));
    if falls_through {
        waits.wait(None);
        waits.wait_for_translation();
    }
    waits.lines
}
