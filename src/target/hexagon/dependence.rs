//! The order that the steps of a block must keep.

use rustc_hash::FxHashMap;

use super::registers::{VECTORS, each};
use super::step::{Effect, Step};
use super::unit::{Unit, Vector};
use super::word::{Address, Source};

/// How many accesses another may pass, which keeps a huge block's time linear.
const MOST_PASSED: usize = 16;

pub struct Graph {
    /// For each step, the later ones that depend on it.
    pub users: Vec<Vec<usize>>,
    /// For each step, how many edges lead to it.
    pub needs: Vec<usize>,
    /// The packets that must follow each step's.
    pub heights: Vec<u32>,
}

#[derive(Clone, Copy)]
enum Hazard {
    ReadAfterWrite,
    WriteAfterRead,
    WriteAfterWrite,
    Order,
}

/// The last write of a register or of a cell of the frame, and the reads since.
#[derive(Clone, Default)]
struct History {
    write: Option<usize>,
    reads: Vec<usize>,
}

#[derive(Clone, Copy)]
struct Access {
    step: usize,
    /// The base register and its last writer, if the address is a fixed distance from one.
    place: Option<((u16, Option<usize>), Address)>,
}

impl Access {
    fn misses(self, other: Self) -> bool {
        let places = self.place.zip(other.place);
        places.is_some_and(|(own, theirs)| own.0 == theirs.0 && own.1.misses(theirs.1))
    }
}

#[derive(Default)]
struct Builder {
    registers: Vec<History>,
    cells: FxHashMap<u32, History>,
    /// The steps that are more than plain loads. Each follows the one before it.
    stores: Vec<Access>,
    /// The loads that no store follows yet.
    loads: Vec<Access>,
    /// The earlier step, the later one, and why.
    edges: Vec<(usize, usize, Hazard)>,
}

impl History {
    fn read(&mut self, index: usize, edges: &mut Vec<(usize, usize, Hazard)>) {
        edges.extend(self.write.map(|on| (on, index, Hazard::ReadAfterWrite)));
        self.reads.push(index);
    }

    fn write(&mut self, index: usize, edges: &mut Vec<(usize, usize, Hazard)>) {
        let earlier = self.write.replace(index);
        edges.extend(earlier.map(|on| (on, index, Hazard::WriteAfterWrite)));
        let readers = self.reads.drain(..).filter(|&on| on != index);
        edges.extend(readers.map(|on| (on, index, Hazard::WriteAfterRead)));
    }
}

impl Builder {
    fn add(&mut self, index: usize, step: &Step) {
        self.order_memory(index, step);
        for unit in each(step.reads()) {
            self.registers[usize::from(unit)].read(index, &mut self.edges);
        }
        for unit in each(step.writes()) {
            self.registers[usize::from(unit)].write(index, &mut self.edges);
        }
        let slots = step.words.iter().filter_map(|word| word.slot);
        for cell in slots.flat_map(|slot| slot.cells()) {
            let history = self.cells.entry(cell).or_default();
            match step.stores() {
                true => history.write(index, &mut self.edges),
                false => history.read(index, &mut self.edges),
            }
        }
    }

    fn order_memory(&mut self, index: usize, step: &Step) {
        let word = &step.words[0];
        let is_plain = matches!(step.effect, Effect::Load | Effect::Store);
        let base = word.base().filter(|_| is_plain);
        let base = base.map(|base| (base.first, self.registers[usize::from(base.first)].write));
        let own = Access {
            step: index,
            place: base.zip(word.address),
        };
        let mut follow = |other: &Access| self.edges.push((other.step, index, Hazard::Order));
        match step.effect {
            Effect::None => {}
            Effect::Load => {
                let mut earlier = self.stores.iter().rev().enumerate();
                let found = earlier.find(|&(at, &store)| at == MOST_PASSED || !own.misses(store));
                found.inspect(|(_, store)| follow(store));
                self.loads.push(own);
            }
            Effect::Exit => {
                let all = (0..index).map(|on| (on, index, Hazard::WriteAfterRead));
                self.edges.extend(all);
            }
            _ => {
                self.stores.last().inspect(|store| follow(store));
                let is_crowded = self.loads.len() > MOST_PASSED;
                let passed = |load: &mut Access| is_crowded || !own.misses(*load);
                self.loads
                    .extract_if(.., passed)
                    .for_each(|load| follow(&load));
                self.stores.push(own);
            }
        }
    }
}

/// Whether the later step is expected to need a later packet.
fn separates(earlier: &Step, later: &Step, hazard: Hazard) -> bool {
    let (first, second) = (&earlier.words[0], &later.words[0]);
    let is_forwarded = || {
        let is_copy = matches!(first.as_transfer(), Some((_, Source::Register(_))));
        let predicate = second.condition.map(|own| own.predicate.bits());
        (is_copy && first.condition.is_none())
            || (predicate == Some(earlier.writes()) && !second.unit.is_vector())
            || (first.unit == Unit::Vector(Vector::Load) && second.unit.is_vector())
    };
    match hazard {
        _ if earlier.effect == Effect::Call => true,
        _ if matches!(later.effect, Effect::Call | Effect::Exit) => {
            second.reads & earlier.writes() != 0 && !is_forwarded()
        }
        Hazard::WriteAfterRead => false,
        Hazard::WriteAfterWrite => true,
        Hazard::ReadAfterWrite => !is_forwarded(),
        Hazard::Order => later.effect == Effect::Load,
    }
}

impl Graph {
    pub fn new(steps: &[Step]) -> Self {
        let mut builder = Builder {
            registers: vec![History::default(); VECTORS.end.into()],
            ..Builder::default()
        };
        for (index, step) in steps.iter().enumerate() {
            builder.add(index, step);
        }
        let mut graph = Self {
            users: vec![Vec::new(); steps.len()],
            needs: vec![0; steps.len()],
            heights: vec![0; steps.len()],
        };
        for &(on, user, hazard) in builder.edges.iter().rev() {
            let gap = u32::from(separates(&steps[on], &steps[user], hazard));
            graph.heights[on] = graph.heights[on].max(graph.heights[user] + gap);
            graph.users[on].push(user);
            graph.needs[user] += 1;
        }
        graph
    }
}
