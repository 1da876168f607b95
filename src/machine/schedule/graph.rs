//! A block as a graph. A node is one instruction, or one that names physical registers together
//! with its copies. The first node of the entry block is `Entry`, and the last is the terminator.

use std::ops::Range;

use smallvec::SmallVec;

use crate::machine::dependence::{Hazard, dependences};
use crate::machine::{Inst, Kind, Name, Reg, RegisterFile};

/// No cost class describes the reading of an argument from memory.
const READ_LATENCY: u32 = 4;
/// How many nodes the search for a cycle visits before it assumes one.
const SEARCH_LIMIT: usize = 256;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// Likely to vanish in allocation.
    Copy,
    /// Reads no register.
    Leaf,
    Plain,
    /// `Entry`, a store or the like, or the terminator.
    Effect,
    Call,
}

pub struct Node {
    pub insts: Range<usize>,
    pub role: Role,
    latency: u32,
    before: SmallVec<[usize; 4]>,
    /// The nodes that must come later, and by how many cycles.
    pub after: SmallVec<[(usize, u32); 4]>,
}

pub struct Graph {
    pub nodes: Vec<Node>,
    has_entry: bool,
    /// For each node, the last search that met it.
    met: Vec<usize>,
    searches: usize,
}

impl Graph {
    pub fn new(insts: &[Inst], file: &RegisterFile) -> Self {
        let nodes = nodes(insts, file);
        let owners = nodes.iter().enumerate();
        let owners = owners.flat_map(|(id, node)| node.insts.clone().map(move |_| id));
        let owners: Vec<usize> = owners.collect();
        let mut graph = Self {
            met: vec![0; nodes.len()],
            nodes,
            has_entry: matches!(insts[0].kind, Kind::Entry),
            searches: 0,
        };
        for (&later, edges) in owners.iter().zip(dependences(insts, file)) {
            for edge in edges.iter().filter(|edge| owners[edge.on] != later) {
                let earlier = owners[edge.on];
                let cycles = match edge.hazard {
                    Hazard::ReadAfterWrite => graph.nodes[earlier].latency,
                    _ => 0,
                };
                graph.link(earlier, later, cycles);
            }
        }
        let last = graph.nodes.len() - 1;
        for id in 0..last {
            if graph.nodes[id].after.is_empty() {
                graph.link(id, last, 0);
            }
        }
        graph.sort_deepest_first();
        graph
    }

    fn link(&mut self, earlier: usize, later: usize, cycles: u32) {
        self.nodes[earlier].after.push((later, cycles));
        self.nodes[later].before.push(earlier);
    }

    /// To compute the deepest operand first keeps the fewest results waiting.
    fn sort_deepest_first(&mut self) {
        let mut depths: Vec<u32> = Vec::with_capacity(self.nodes.len());
        for node in &mut self.nodes {
            node.before.sort_by_key(|&id| std::cmp::Reverse(depths[id]));
            let deepest = node.before.first().map_or(0, |&id| depths[id]);
            depths.push(deepest + u32::from(node.role != Role::Copy));
        }
    }

    pub fn waits_for(&self, id: usize) -> usize {
        self.nodes[id].before.len()
    }

    /// Makes all the readers come before the overwriter, unless one of them needs its result.
    pub fn put_before(&mut self, readers: &[usize], overwriter: usize) {
        let readers = || readers.iter().copied().filter(|&id| id != overwriter);
        let is_first = self.has_entry && overwriter == 0;
        if is_first || readers().next().is_none() || !self.mark_descendants(overwriter) {
            return;
        }
        if readers().all(|id| self.met[id] != self.searches) {
            readers().for_each(|id| self.link(id, overwriter, 0));
        }
    }

    /// Returns whether it found them all.
    fn mark_descendants(&mut self, root: usize) -> bool {
        self.searches += 1;
        let mut work = vec![root];
        for _ in 0..SEARCH_LIMIT {
            let Some(id) = work.pop() else { return true };
            for &(later, _) in &self.nodes[id].after {
                if std::mem::replace(&mut self.met[later], self.searches) != self.searches {
                    work.push(later);
                }
            }
        }
        false
    }

    /// The nodes in the given order as far as the graph allows, but each lazy one only when another needs it.
    pub fn delay(&self, order: &[usize], is_lazy: impl Fn(&Node) -> bool) -> Vec<usize> {
        let mut placed = Vec::with_capacity(order.len());
        let mut is_met = vec![false; order.len()];
        let mut path = Vec::new();
        for &root in order {
            if is_lazy(&self.nodes[root]) || std::mem::replace(&mut is_met[root], true) {
                continue;
            }
            path.push((root, self.nodes[root].before.iter()));
            while let Some((id, needs)) = path.last_mut() {
                match needs.find(|&&need| !is_met[need]) {
                    Some(&need) => {
                        is_met[need] = true;
                        path.push((need, self.nodes[need].before.iter()));
                    }
                    None => {
                        placed.push(*id);
                        path.pop();
                    }
                }
            }
        }
        placed
    }
}

fn nodes(insts: &[Inst], file: &RegisterFile) -> Vec<Node> {
    let is_plain = |reg: Reg| !file.is_execution_mask(reg);
    let ends = |place: usize| {
        let (to, from) = insts[place].as_copy()?;
        (is_plain(to) && is_plain(from)).then_some((to.name, from.name))
    };
    let receives = |place| matches!(ends(place), Some((Name::Virtual(..), Name::Physical(_))));
    let passes = |place| matches!(ends(place), Some((Name::Physical(_), Name::Virtual(..))));
    let mut nodes: Vec<Node> = Vec::with_capacity(insts.len());
    let mut place = 0;
    while let Some(inst) = insts.get(place) {
        let mut range = place..place + 1;
        if matches!(inst.kind, Kind::Call(_) | Kind::Asm(_) | Kind::Return) {
            while range.start > 0 && passes(range.start - 1) {
                range.start -= 1;
                nodes.pop();
            }
        }
        if matches!(inst.kind, Kind::Call(_) | Kind::Asm(_) | Kind::Entry) {
            while receives(range.end) {
                range.end += 1;
            }
        }
        place = range.end;
        let (role, latency) = describe(inst);
        nodes.push(Node {
            insts: range,
            role,
            latency,
            before: SmallVec::new(),
            after: SmallVec::new(),
        });
    }
    nodes
}

fn describe(inst: &Inst) -> (Role, u32) {
    let latency = match &inst.kind {
        Kind::Isa(instruction) => instruction.cost.latency.max(1),
        Kind::Read(_) => READ_LATENCY,
        Kind::Call(_) | Kind::Asm(_) => 1,
        _ => 0,
    };
    let role = match inst.kind {
        Kind::Copy => Role::Copy,
        Kind::Call(_) => Role::Call,
        Kind::Entry => Role::Effect,
        _ if inst.is_ordered() || inst.is_terminator() => Role::Effect,
        _ if inst.uses().next().is_none() => Role::Leaf,
        _ => Role::Plain,
    };
    (role, latency)
}
