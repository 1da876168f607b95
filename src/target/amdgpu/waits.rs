//! Waits for each load right before its registers are touched, on every path.
//!
//! A counter holds the number of accesses in flight. Those of one kind finish in order, so waiting
//! until at most `n` are left finishes all but the last `n`.

use super::cpu::{Cpu, Generation};
use super::line::{Line, Tracker, Unit, Units, track};

/// The highest counts that every generation can wait for.
const MOST_LOADS: u8 = 62;
const MOST_OTHERS: u8 = 14;

#[derive(Clone, Default, PartialEq)]
struct Counter {
    /// The registers that are being loaded, by the fewest accesses that have been issued since.
    pending: Vec<(u8, Units)>,
    written: Units,
    is_busy: bool,
    /// One access may overtake the others, so only a count of zero says anything.
    is_unordered: bool,
}

impl Counter {
    fn issue(&mut self, writes: Units, is_unordered: bool, most: u8) {
        for (later, units) in &mut self.pending {
            *later = most.min(*later + 1);
            *units = units.without(writes);
        }
        self.pending.insert(0, (0, writes));
        self.is_busy = true;
        self.is_unordered |= is_unordered;
        self.tidy();
    }

    /// Leaves each register at its lowest count only, and each count once.
    fn tidy(&mut self) {
        self.written = Units::default();
        for (_, units) in &mut self.pending {
            *units = units.without(self.written);
            self.written |= *units;
        }
        self.pending.dedup_by(|next, kept| {
            kept.1 |= next.1.when(next.0 == kept.0);
            next.0 == kept.0
        });
        self.pending.retain(|(_, units)| !units.is_empty());
    }

    fn join(&mut self, other: &Self) {
        self.pending.extend(&other.pending);
        self.pending.sort_by_key(|&(later, _)| later);
        self.is_busy |= other.is_busy;
        self.is_unordered |= other.is_unordered;
        self.tidy();
    }

    fn finish(&mut self) -> Option<u8> {
        std::mem::take(self).is_busy.then_some(0)
    }

    /// The count to wait for before `touched` is used.
    fn wait(&mut self, touched: Units) -> Option<u8> {
        if !touched.meets(self.written) {
            return None;
        }
        let mut pending = self.pending.iter();
        let place = pending.position(|&(_, units)| units.meets(touched))?;
        let left = self.pending[place].0;
        if left == 0 || self.is_unordered {
            return self.finish();
        }
        self.pending.truncate(place);
        self.tidy();
        Some(left)
    }
}

/// What a line needs to be finished, besides the loads of its registers.
#[derive(Clone, Copy, Default)]
struct Wanted {
    loads: bool,
    stores: bool,
    local: bool,
    scalar: bool,
}

impl Wanted {
    const ALL: Self = Self {
        loads: true,
        stores: true,
        local: true,
        scalar: true,
    };
}

#[derive(Clone, PartialEq)]
struct Waits {
    generation: Generation,
    /// On gfx9 this counts stores too.
    memory: Counter,
    /// Before gfx12 this counts scalar loads too.
    local: Counter,
    scalar: Counter,
    has_stores: bool,
    has_scalar_loads: bool,
    /// gfx1250 replays an access whose translation fails, and so reads these again.
    untranslated: Units,
    untranslated_scalars: Units,
}

impl Waits {
    fn wait(&mut self, touched: [Units; 2], mut wanted: Wanted, before: &mut Vec<Line>) {
        let is_split = self.generation >= Generation::Gfx12;
        wanted.loads |= wanted.stores && self.generation == Generation::Gfx9;
        wanted.local |= wanted.scalar && !is_split;
        let count = |counter: &mut Counter, touched: Units, is_wanted: bool| match is_wanted {
            true => counter.finish(),
            false => counter.wait(touched),
        };
        let memory = count(&mut self.memory, touched[0], wanted.loads);
        let local = count(&mut self.local, touched[1], wanted.local);
        let scalar = count(&mut self.scalar, touched[1], wanted.scalar);
        let stores = wanted.stores && std::mem::take(&mut self.has_stores);
        let mut add = |text: &str| before.push(Line::parse(text));
        match (memory, local) {
            (None, None) => {}
            _ if !is_split => {
                let counts = [("vmcnt", memory), ("lgkmcnt", local)].into_iter();
                let counts =
                    counts.filter_map(|(name, count)| Some(format!(" {name}({})", count?)));
                add(&format!("s_waitcnt{}", counts.collect::<String>()));
            }
            (Some(memory), Some(local)) => {
                let counts = u16::from_be_bytes([memory, local]);
                add(&format!("s_wait_loadcnt_dscnt {counts:#x}"));
            }
            (Some(memory), None) => add(&format!("s_wait_loadcnt {memory:#x}")),
            (None, Some(local)) => add(&format!("s_wait_dscnt {local:#x}")),
        }
        self.has_scalar_loads &= self.scalar.is_busy || (self.local.is_busy && !is_split);
        if scalar.is_some() {
            add("s_wait_kmcnt 0x0");
            self.untranslated_scalars = Units::default();
        }
        match (stores, is_split) {
            (true, true) => add("s_wait_storecnt 0x0"),
            (true, false) => add("s_waitcnt_vscnt null, 0x0"),
            (false, _) => {}
        }
        if !self.memory.is_busy && !self.has_stores {
            self.untranslated = Units::default();
        }
    }

    /// Accesses are translated in order, so one may overwrite what an earlier one reads.
    fn wait_for_translation(&mut self, line: &Line, before: &mut Vec<Line>) {
        let at_risk = self.untranslated.when(!line.is_vector_memory()) | self.untranslated_scalars;
        // A replay must not repeat an access that others can see.
        let is_seen = line.is_vector_memory() && (line.volatile || line.contains(&["_atomic"]));
        let needs_all = is_seen || line.leaves_function() || line.is_call();
        let all = self.untranslated | self.untranslated_scalars;
        if line.writes.meets(at_risk) || (needs_all && !all.is_empty()) {
            before.push(Line::parse("s_wait_xcnt 0x0"));
            (self.untranslated, self.untranslated_scalars) = Default::default();
        }
    }

    fn issue(&mut self, line: &Line) {
        let is_flat = line.unit == Unit::Flat;
        self.has_scalar_loads |= line.unit == Unit::ScalarMemory;
        // Before gfx12, no counter sees a cache being invalidated.
        let is_counted = !(line.starts_with(&["buffer"]) && line.contains(&["_inv"]));
        if line.is_vector_memory() && is_counted {
            let is_load = !line.writes.is_empty() || line.contains(&["_inv", "_load"]);
            // No source says that a cache operation keeps its turn, so no count relies on it.
            let keeps_turn = !line.contains(&["_inv", "_wb"]);
            match is_load || self.generation == Generation::Gfx9 {
                true if keeps_turn => self.memory.issue(line.writes, is_flat, MOST_LOADS),
                true => self.memory.is_busy = true,
                false => self.has_stores = true,
            }
        }
        match line.unit {
            Unit::Flat | Unit::Local => self.local.issue(line.writes, is_flat, MOST_OTHERS),
            Unit::ScalarMemory if self.generation >= Generation::Gfx12 => {
                self.scalar.issue(line.writes, true, 0);
            }
            Unit::ScalarMemory => self.local.issue(line.writes, true, 0),
            Unit::Unknown => {
                (self.memory.is_busy, self.local.is_busy) = (true, true);
                self.has_stores = self.generation > Generation::Gfx9;
            }
            // The callee waits for everything else.
            Unit::Scalar if line.is_call() => *self = Self::new(self.generation, true),
            _ => {}
        }
        if self.generation == Generation::Gfx1250 {
            self.untranslated |= (line.reads | Units::exec()).when(line.is_vector_memory());
            self.untranslated_scalars |= line.reads.when(line.unit == Unit::ScalarMemory);
        }
    }

    fn new(generation: Generation, may_have_stores: bool) -> Self {
        Self {
            generation,
            memory: Counter::default(),
            local: Counter::default(),
            scalar: Counter::default(),
            has_stores: may_have_stores && generation > Generation::Gfx9,
            has_scalar_loads: false,
            untranslated: Units::default(),
            untranslated_scalars: Units::default(),
        }
    }
}

impl Tracker for Waits {
    fn join(&mut self, other: &Self) -> bool {
        let earlier = self.clone();
        self.memory.join(&other.memory);
        self.local.join(&other.local);
        self.scalar.join(&other.scalar);
        self.has_stores |= other.has_stores;
        self.has_scalar_loads |= other.has_scalar_loads;
        self.untranslated |= other.untranslated;
        self.untranslated_scalars |= other.untranslated_scalars;
        *self != earlier
    }

    fn step(&mut self, line: &Line, before: &mut Vec<Line>) {
        let names = |word: &str| line.operands.iter().any(|own| own == word);
        let wanted = match line.unit {
            Unit::Wait if line.mnemonic == AWAIT => Wanted {
                loads: names("loads"),
                stores: names("stores"),
                local: names("local"),
                scalar: names("scalar"),
            },
            Unit::Scalar if line.leaves_function() => Wanted {
                stores: false,
                ..Wanted::ALL
            },
            // gfx12 orders a store to the system's scope after nothing.
            _ if is_volatile(line) && self.generation >= Generation::Gfx12 => Wanted::ALL,
            // A scalar load goes through another cache, and must not see a later store.
            _ => Wanted {
                scalar: self.has_scalar_loads && may_lead_to_a_store(line),
                ..Wanted::default()
            },
        };
        // Before gfx12, loads write their registers in order.
        let follows_in_order = line.unit == Unit::Memory
            && self.generation < Generation::Gfx12
            && !self.memory.is_unordered
            && !line.contains(&["_d16"]);
        let touched = line.reads | line.writes;
        let by_memory = if follows_in_order {
            line.reads
        } else {
            touched
        };
        self.wait([by_memory, touched], wanted, before);
        if self.generation == Generation::Gfx1250 {
            self.wait_for_translation(line, before);
        }
        self.issue(line);
    }
}

const AWAIT: &str = "await";

fn may_lead_to_a_store(line: &Line) -> bool {
    let is_shared = line.is_vector_memory() && !line.starts_with(&["scratch"]);
    (is_shared && line.contains(&["_store", "_atomic"]))
        || line.starts_with(&["s_barrier"])
        || line.unit == Unit::Unknown
}

fn is_volatile(line: &Line) -> bool {
    line.volatile && line.is_vector_memory()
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

/// A callable function may find its caller's stores in flight.
pub fn insert(given: Vec<Line>, cpu: Cpu, is_callable: bool) -> Vec<Line> {
    let mut lines = Vec::with_capacity(given.len() + 1);
    for line in given {
        let is_volatile = is_volatile(&line);
        lines.push(line);
        lines.extend(is_volatile.then(|| Line::parse("await loads, stores, local")));
    }
    // Other code may follow the last line. It expects nothing in flight, and may overwrite any register.
    if lines.last().is_none_or(Line::falls_through) {
        lines.push(Line {
            writes: Units::all(),
            ..Line::parse("await loads, local, scalar")
        });
    }
    let mut lines = track(&lines, &Waits::new(cpu.generation, is_callable)).apply(lines);
    lines.retain(|line| line.unit != Unit::Wait || line.mnemonic != AWAIT);
    lines
}
