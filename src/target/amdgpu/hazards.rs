//! Separates the instructions whose dependences the hardware does not interlock, on every path.

mod forwarding;
mod table;
#[cfg(test)]
mod tests;

use smallvec::{SmallVec, smallvec};

use super::cpu::Generation;
use super::line::{Line, Tracker, Unit, Units, track};
use crate::isa::Features;
use forwarding::Forwarding;

/// The most slots that one `s_nop` fills.
const LONGEST_NOP: usize = 8;

/// A line that leaves some registers at risk, and a later one that touches them too soon.
struct Hazard {
    name: &'static str,
    pattern: Pattern,
    fix: Fix,
}

enum Pattern {
    Pair(Pair),
    /// A run of these accesses is replayed as a whole after a page fault, so none may overwrite what
    /// one of them reads, and no store may follow a load.
    Clause(fn(&Line) -> bool),
    PartialForwarding,
}

struct Pair {
    /// Only the registers that it has marked come to be at risk.
    primer: Option<Primer>,
    cause: fn(&Line) -> Units,
    victim: fn(&Line) -> Units,
    window: Window,
    /// The registers that a line makes safe, given those that are primed.
    ends: fn(&Line, Units) -> Units,
}

struct Primer {
    marks: fn(&Line) -> Units,
    clears: fn(&Line) -> Units,
    /// Other functions may have marked any register.
    crosses_calls: bool,
}

/// What must issue between the two lines.
#[derive(Clone, Copy)]
enum Window {
    Slots(usize),
    /// So many vector instructions, or two transcendental ones.
    Vectors(usize),
    /// No distance is enough.
    Open,
}

#[derive(Clone, Copy)]
enum Fix {
    Nops,
    /// Waits until this counter of the arithmetic units is zero.
    Counter(&'static str),
    Line(&'static str),
}

#[derive(Clone, Default, PartialEq)]
struct State {
    /// The registers at risk, by how much of the window has passed. For a clause, what it reads.
    risks: SmallVec<[Units; 1]>,
    /// For a clause, what it writes.
    primed: Units,
    /// The registers at risk since before the last transcendental instruction.
    fading: Units,
    forwarding: Forwarding,
}

impl State {
    fn new(hazard: &Hazard, is_callable: bool) -> Self {
        let (length, is_primed) = match &hazard.pattern {
            Pattern::Pair(pair) => (
                match pair.window {
                    Window::Slots(length) | Window::Vectors(length) => length,
                    Window::Open => 1,
                },
                (pair.primer.as_ref()).is_none_or(|primer| primer.crosses_calls && is_callable),
            ),
            Pattern::Clause(_) | Pattern::PartialForwarding => (1, false),
        };
        Self {
            risks: smallvec![Units::default(); length],
            primed: Units::all().when(is_primed),
            ..Self::default()
        }
    }

    /// How much of the window is missing before the line.
    fn shortfall(&self, hazard: &Hazard, line: &Line) -> usize {
        match &hazard.pattern {
            Pattern::Pair(_) if self.is_calm() => 0,
            Pattern::Pair(pair) => {
                let touched = (pair.victim)(line);
                let passed = self.risks.iter().position(|risk| risk.meets(touched));
                passed.map_or(0, |passed| self.risks.len() - passed)
            }
            Pattern::Clause(is_member) => {
                let (reads, writes) = (self.risks[0] | line.reads, self.primed | line.writes);
                let is_store = line.contains(&["_store", "_atomic"]);
                let has_loads = is_member(line) && !self.primed.is_empty();
                usize::from(has_loads && (is_store || reads.meets(writes)))
            }
            Pattern::PartialForwarding => self.forwarding.endangers(line).into(),
        }
    }

    fn is_calm(&self) -> bool {
        self.risks.iter().all(|risk| risk.is_empty())
    }

    fn pass(&mut self, hazard: &Hazard, line: &Line) {
        match &hazard.pattern {
            Pattern::Pair(pair) => {
                if !self.is_calm() {
                    self.age(pair, hazard.fix, line);
                }
                let Some(primer) = &pair.primer else {
                    self.risks[0] |= (pair.cause)(line);
                    return;
                };
                let after_call = Units::all().when(primer.crosses_calls && line.is_call());
                self.primed |= (primer.marks)(line) | after_call;
                self.risks[0] |= (pair.cause)(line) & self.primed;
                self.primed = self
                    .primed
                    .without((primer.clears)(line).without((primer.marks)(line)));
            }
            Pattern::Clause(is_member) => {
                self.risks[0] = (self.risks[0] | line.reads).when(is_member(line));
                self.primed = (self.primed | line.writes).when(is_member(line));
            }
            Pattern::PartialForwarding => self.forwarding.pass(line),
        }
    }

    fn age(&mut self, pair: &Pair, fix: Fix, line: &Line) {
        let mut safe = (pair.ends)(line, self.primed);
        if matches!(fix, Fix::Counter(counter) if awaits(line, counter)) {
            safe = Units::all();
        }
        let steps = match pair.window {
            Window::Slots(_) => slots(line),
            Window::Vectors(_) => usize::from(line.unit == Unit::Vector),
            Window::Open => 0,
        };
        for _ in 0..steps.min(self.risks.len()) {
            self.risks.pop();
            self.risks.insert(0, Units::default());
        }
        if matches!(pair.window, Window::Vectors(_)) && line.is_transcendental() {
            safe |= self.fading;
            self.fading = self.at_risk().without(safe).without(line.writes);
        }
        (self.risks.iter_mut()).for_each(|risk| *risk = risk.without(safe));
        self.fading = self.fading & self.at_risk();
    }

    fn at_risk(&self) -> Units {
        (self.risks.iter()).fold(Units::default(), |all, &risk| all | risk)
    }

    fn join(&mut self, other: &Self) {
        let is_fresh = |state: &Self| state.at_risk().without(state.fading);
        self.fading = (self.fading | other.fading).without(is_fresh(self) | is_fresh(other));
        for (risk, &theirs) in self.risks.iter_mut().zip(&other.risks) {
            *risk |= theirs;
        }
        self.primed |= other.primed;
        self.forwarding.join(&other.forwarding);
    }
}

fn slots(line: &Line) -> usize {
    match line.unit {
        Unit::Unknown => 0,
        Unit::Wait if line.mnemonic == "s_nop" => line.operands[0].parse().unwrap_or(0) + 1,
        _ => 1,
    }
}

/// Whether the line waits until a counter of the arithmetic units is zero.
fn awaits(line: &Line, counter: &str) -> bool {
    let is_zero = |word: &str| {
        let name = word.strip_prefix("depctr_");
        name.and_then(|name| name.strip_suffix("(0)")) == Some(counter)
    };
    line.unit == Unit::Wait && line.words().any(is_zero)
}

#[derive(Clone)]
struct Separator<'a> {
    generation: Generation,
    hazards: &'a [&'static Hazard],
    states: Vec<State>,
}

impl<'a> Separator<'a> {
    fn new(generation: Generation, hazards: &'a [&'static Hazard], is_callable: bool) -> Self {
        let states = hazards.iter().map(|hazard| State::new(hazard, is_callable));
        Self {
            generation,
            hazards,
            states: states.collect(),
        }
    }

    fn pass(&mut self, line: &Line) {
        for (hazard, state) in self.hazards.iter().zip(&mut self.states) {
            state.pass(hazard, line);
        }
    }
}

impl Tracker for Separator<'_> {
    fn join(&mut self, other: &Self) -> bool {
        let earlier = self.states.clone();
        let pairs = self.states.iter_mut().zip(&other.states);
        pairs.for_each(|(state, other)| state.join(other));
        self.states != earlier
    }

    fn step(&mut self, line: &Line, before: &mut Vec<Line>) {
        let (mut nops, mut counters) = (0, String::new());
        for (hazard, state) in self.hazards.iter().zip(&self.states) {
            let shortfall = state.shortfall(hazard, line);
            if shortfall == 0 {
                continue;
            }
            tracing::trace!(hazard = hazard.name, line = line.mnemonic);
            match hazard.fix {
                Fix::Nops => nops = nops.max(shortfall.min(LONGEST_NOP)),
                Fix::Counter(name) if counters.contains(name) => {}
                Fix::Counter(name) => counters += &format!(" depctr_{name}(0)"),
                Fix::Line(text) if before.iter().any(|own| text.starts_with(&own.mnemonic)) => {}
                Fix::Line(text) => before.push(Line::parse(text)),
            }
        }
        if !counters.is_empty() {
            let is_new = self.generation >= Generation::Gfx12;
            let mnemonic = if is_new {
                "s_wait_alu"
            } else {
                "s_waitcnt_depctr"
            };
            before.push(Line::parse(&format!("{mnemonic}{counters}")));
        }
        if nops > 0 {
            before.push(Line::parse(&format!("s_nop {}", nops - 1)));
        }
        before.iter().chain([line]).for_each(|line| self.pass(line));
    }
}

pub fn separate(lines: Vec<Line>, features: &Features, is_callable: bool) -> Vec<Line> {
    let (generation, hazards) = table::of(features);
    track(&lines, &Separator::new(generation, &hazards, is_callable)).apply(lines)
}
