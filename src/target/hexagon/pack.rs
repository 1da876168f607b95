//! Schedules the steps of one block into as few packets as it can.
//!
//! Each packet takes the ready steps that head the longest chains. The dependences between them hold
//! afterwards, and the exit is in the last packet.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use cranelift_entity::EntityRef;

use super::packet::Packet;
use super::step::{Effect, Step};
use super::word::Source;
use crate::isa::Bank;
use crate::isa::abi::Place;
use crate::machine::{self, Dependence, Hazard, Inst, Kind, Name, Reg, RegisterFile, VReg};

/// How many ready steps are tried for a packet, which keeps a huge block's time linear.
const WINDOW: usize = 24;

struct Graph<'a> {
    steps: &'a [Step],
    /// For each step, the later ones that depend on it.
    users: Vec<Vec<usize>>,
    /// For each step, how many edges lead to it.
    needs: Vec<usize>,
    /// The packets that must follow each step's.
    heights: Vec<u32>,
}

pub fn pack(steps: &[Step], file: &RegisterFile) -> Vec<Packet> {
    let graph = Graph::new(steps, file);
    let measure = |packets: &Vec<Packet>| {
        (
            packets.len(),
            packets.iter().map(Packet::size).sum::<usize>(),
        )
    };
    [false, true]
        .map(|make_floats| graph.schedule(make_floats))
        .into_iter()
        .min_by_key(measure)
        .unwrap_or_default()
}

/// An instruction with the step's registers and order, for [`machine::dependences`].
fn stand_in(step: &Step) -> Inst {
    let registers = |units: u64| -> Vec<Reg> {
        (0..u64::BITS as u16)
            .filter(|unit| units >> unit & 1 != 0)
            .map(|unit| Reg::physical(unit, Bank::new(0), 32))
            .collect()
    };
    let anywhere = Place::Frame { offset: 0 };
    let kind = match step.effect {
        Effect::None | Effect::Exit => Kind::Copy,
        Effect::PlainLoad => Kind::Read(anywhere),
        Effect::Ordered => Kind::Write(anywhere),
        Effect::Call => Kind::Call(crate::machine::CallSite::of_runtime("".into()).into()),
    };
    let (mut writes, mut reads) = (registers(step.writes()), registers(step.reads()));
    // A cell of the frame orders its users as a register would.
    let cells = step.cells.clone().map(|cell| Reg {
        name: Name::Virtual(VReg::from_u32(cell), 0),
        bank: Bank::new(0),
        width: 32,
    });
    if step.stores() {
        &mut writes
    } else {
        &mut reads
    }
    .extend(cells);
    Inst::new(kind, &writes, &reads)
}

/// Whether the later step is expected to need a later packet.
fn separates(earlier: &Step, later: &Step, hazard: Hazard) -> bool {
    let is_copy = |step: &Step| {
        let word = &step.words[0];
        word.condition.is_none() && matches!(word.as_transfer(), Some((_, Source::Register(_))))
    };
    let predicate = later.words[0]
        .condition
        .map(|condition| condition.predicate.bits());
    match hazard {
        _ if earlier.effect == Effect::Call => true,
        _ if later.effect == Effect::Call => false,
        Hazard::WriteAfterRead => false,
        Hazard::WriteAfterWrite => true,
        Hazard::ReadAfterWrite => !is_copy(earlier) && predicate != Some(earlier.writes()),
        Hazard::Order => later.effect == Effect::PlainLoad,
    }
}

impl<'a> Graph<'a> {
    fn new(steps: &'a [Step], file: &RegisterFile) -> Self {
        let stand_ins: Vec<Inst> = steps.iter().map(stand_in).collect();
        let mut edges = machine::dependences(&stand_ins, file);
        if let Some((last, earlier)) = steps.split_last()
            && last.effect == Effect::Exit
        {
            let hazard = Hazard::WriteAfterRead;
            edges[earlier.len()].extend((0..earlier.len()).map(|on| Dependence { on, hazard }));
        }
        let mut graph = Self {
            steps,
            users: vec![Vec::new(); steps.len()],
            needs: edges.iter().map(Vec::len).collect(),
            heights: vec![0; steps.len()],
        };
        for (index, edges) in edges.iter().enumerate().rev() {
            for &Dependence { on, hazard } in edges {
                let gap = u32::from(separates(&steps[on], &steps[index], hazard));
                graph.heights[on] = graph.heights[on].max(graph.heights[index] + gap);
                graph.users[on].push(index);
            }
        }
        graph
    }

    fn schedule(&self, make_floats: bool) -> Vec<Packet> {
        let rank = |index: usize| (Reverse(self.heights[index]), index);
        let mut needs = self.needs.clone();
        let roots = (0..self.steps.len()).filter(|&index| needs[index] == 0);
        let mut ready: BTreeSet<_> = roots.map(rank).collect();
        let mut packets = Vec::new();
        while !ready.is_empty() {
            let mut packet = Packet::default();
            let mut waiting = Vec::new();
            while !packet.is_full()
                && waiting.len() < WINDOW
                && let Some(first @ (_, index)) = ready.pop_first()
            {
                let step = &self.steps[index];
                if !packet.join(step, make_floats) {
                    assert!(packet.size() > 0, "every step fits an empty packet");
                    waiting.push(first);
                    continue;
                }
                for &user in &self.users[index] {
                    needs[user] -= 1;
                    if needs[user] == 0 {
                        ready.insert(rank(user));
                    }
                }
                // What follows a call would run before the callee.
                if step.effect == Effect::Call {
                    break;
                }
            }
            ready.extend(waiting);
            packets.push(packet);
        }
        packets
    }
}
