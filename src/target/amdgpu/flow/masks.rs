//! Writes the plan as instructions on `exec`.
//!
//! Each block becomes up to five: its entrance, its own code, its exit, and what each edge of a uniform
//! branch needs. Only the second holds vector code.

use std::mem::take;

use cranelift_entity::{EntitySet, SecondaryMap};

use super::draft::{Drafter, Logic};
use super::graph::Graph;
use super::merge::Masks;
use super::plan::{Entrance, Plan};
use super::skip::{self, Skips};
use super::start::Starts;
use crate::ir::Convention;
use crate::machine::{self, Block, Inst, Kind, Reg, VReg};
use crate::target::Job;

const PARTS: usize = 5;
const ENTRANCE: usize = 0;
const BODY: usize = 1;
const EXIT: usize = 2;
const EDGES: usize = 3;

struct Lowering<'a> {
    code: &'a mut machine::Function,
    plan: &'a Plan<'a>,
    drafter: &'a Drafter<'a>,
    masks: &'a Masks,
    skips: Skips,
    /// For each block, the first that is known to have the same lanes.
    sources: &'a [usize],
    /// The lanes that each block runs with, where a later one needs them.
    saved: Vec<Option<Reg>>,
    /// The lanes that wait at each block that collects them.
    waiting: Vec<Option<Reg>>,
    /// A block that ends the wave, whichever lanes are active.
    end: Option<usize>,
    parts: Vec<Vec<Inst>>,
}

pub fn lower(job: Job, code: &mut machine::Function) {
    let last = code.blocks.len() - 1;
    let returns = matches!(terminator(&code.blocks[last]).kind, Kind::Return);
    let successors = code.blocks.iter().map(|block| block.successors().to_vec());
    let graph = Graph::new(successors.collect(), returns);
    let mut plan = Plan::new(&graph);
    let mut sources: Vec<usize> = (0..=last).collect();
    (0..=last).for_each(|index| plan.visit(index, code.blocks[index].is_divergent));
    for index in (0..=last).filter(|&index| plan.keeps_lanes(index)) {
        sources[index] = sources[graph.anchors[index]];
    }
    let drafter = Drafter::new(job.isa);
    let masks = Masks::merge(code, &plan, &drafter, &sources);
    let is_kernel = job.function.convention == Convention::AmdgpuKernel;
    let mut lowering = Lowering {
        plan: &plan,
        drafter: &drafter,
        masks: &masks,
        skips: skip::choose(code, &plan),
        sources: &sources,
        saved: vec![None; last + 1],
        waiting: vec![None; last + 1],
        end: (is_kernel && returns && code.blocks[last].insts.len() == 1).then_some(last),
        parts: vec![Vec::new(); PARTS * (last + 1)],
        code,
    };
    let compares = take_compares(lowering.code);
    (0..=last).for_each(|index| lowering.entrance(index));
    for (index, compare) in compares.into_iter().enumerate() {
        lowering.exit(index, compare);
    }
    let mut collectors = EntitySet::new();
    for id in lowering
        .waiting
        .iter()
        .flatten()
        .copied()
        .filter_map(Reg::virtual_id)
    {
        collectors.insert(id);
    }
    let parts = lowering.parts;
    let owners = assemble(code, &graph, parts);
    code.lane_bank = Some(job.isa.bank("v"));
    let starts = Starts {
        graph: &graph,
        drafter: &drafter,
        owners: &owners,
        collectors: &collectors,
        merged: &masks.merged,
    };
    starts.add(code);
}

fn terminator(block: &Block) -> &Inst {
    block.insts.last().expect("a block has a terminator")
}

fn jump(part: usize) -> Inst {
    Inst::new(Kind::Jump(part), &[], &[])
}

fn branch(test: Reg, yes: usize, no: usize) -> Inst {
    Inst::new(Kind::Branch(yes, no), &[], &[test])
}

/// For each branch on a scalar compare, that compare with a result of its own. Right before its branch,
/// it leaves the result in `scc`. The original goes if nothing else needs it.
fn take_compares(code: &mut machine::Function) -> Vec<Option<Inst>> {
    let is_compare = |inst: &Inst| inst.instruction().is_some_and(|own| own.has("sets-scc"));
    let mut compares = SecondaryMap::<VReg, Option<Inst>>::new();
    let mut uses = SecondaryMap::<VReg, usize>::new();
    for inst in code.insts() {
        inst.uses()
            .filter_map(Reg::virtual_id)
            .for_each(|id| uses[id] += 1);
        if is_compare(inst)
            && let Some(id) = inst.defs[0].virtual_id()
        {
            compares[id] = Some(inst.clone());
        }
    }
    let count = code.blocks.len();
    let take_compare = |index: usize| {
        let branch = code.blocks[index].insts.last()?;
        let test = branch.uses().next();
        let test = test.filter(|_| matches!(branch.kind, Kind::Branch(..)))?;
        let id = test.virtual_id()?;
        let mut compare = compares[id].clone()?;
        uses[id] -= 1;
        compare.defs[0] = code.new_register(test.bank, 1);
        Some(compare)
    };
    let taken: Vec<Option<Inst>> = (0..count).map(take_compare).collect();
    for block in &mut code.blocks {
        let is_unused = |inst: &Inst| inst.defs[0].virtual_id().is_some_and(|id| uses[id] == 0);
        block
            .insts
            .retain(|inst| !is_compare(inst) || !is_unused(inst));
    }
    taken
}

impl Lowering<'_> {
    fn saved(&mut self, block: usize) -> Reg {
        let source = self.sources[block];
        match self.plan.entrance(source) {
            Entrance::Collect => self.waiting(source),
            _ => *self.saved[source].get_or_insert_with(|| self.drafter.new_mask(self.code)),
        }
    }

    fn waiting(&mut self, block: usize) -> Reg {
        *self.waiting[block].get_or_insert_with(|| self.drafter.new_mask(self.code))
    }

    fn entrance(&mut self, block: usize) {
        let (drafter, exec) = (self.drafter, self.drafter.exec);
        let setting = match self.plan.entrance(block) {
            _ if self.end == Some(block) => None,
            Entrance::Plain => None,
            Entrance::Restore | Entrance::Collect => Some(Inst::copy(exec, self.saved(block))),
            Entrance::Complement => {
                let both_sides = self.saved(self.plan.graph.anchors[block]);
                Some(drafter.logic(Logic::AndNot, exec, both_sides, exec))
            }
            Entrance::Join => Some(drafter.logic(Logic::Or, exec, exec, self.waiting(block))),
        };
        let body = PARTS * block + BODY;
        let onward = match self.skips.targets[block] {
            Some(target) => branch(exec, body, PARTS * target),
            None => jump(body),
        };
        self.parts[PARTS * block + ENTRANCE] = setting.into_iter().chain([onward]).collect();
    }

    fn exit(&mut self, block: usize, compare: Option<Inst>) {
        let first = PARTS * block;
        let mut body = take(&mut self.code.blocks[block].insts);
        let ending = body.pop().expect("a block has a terminator");
        let save = self.saved[block].map(|saved| Inst::copy(saved, self.drafter.exec));
        let mut exit = Vec::new();
        match (&ending.kind, ending.uses().next()) {
            (Kind::Branch(..), Some(test)) if self.plan.is_divergent(block) => {
                self.part_lanes(block, test, save, &mut exit);
            }
            (Kind::Branch(..), Some(test)) => {
                // Nothing may come between the compare and the branch.
                body.extend(save);
                let test = match compare {
                    Some(compare) => {
                        exit.push(compare);
                        exit[exit.len() - 1].defs[0]
                    }
                    None if test.bank == self.drafter.bank => self.active(block, test, &mut exit),
                    None => test,
                };
                exit.push(branch(test, first + EDGES, first + EDGES + 1));
                for edge in 0..2 {
                    self.parts[first + EDGES + edge] = self.follow(block, edge, false);
                }
            }
            (Kind::Jump(_), _) => {
                exit.extend(save);
                exit.extend(self.follow(block, 0, self.skips.may_be_empty[block]));
            }
            (Kind::Unreachable, _) if self.plan.after(block).is_some() => {
                exit.push(self.resume(block));
            }
            _ => {}
        }
        body.push(if exit.is_empty() {
            ending
        } else {
            jump(first + EXIT)
        });
        (self.parts[first + BODY], self.parts[first + EXIT]) = (body, exit);
    }

    /// The active lanes that have the bit set.
    fn active(&mut self, block: usize, test: Reg, insts: &mut Vec<Inst>) -> Reg {
        if self.masks.is_within(test, self.sources[block]) {
            return test;
        }
        let lanes = self.drafter.new_mask(self.code);
        insts.push(
            self.drafter
                .logic(Logic::And, lanes, test, self.drafter.exec),
        );
        lanes
    }

    /// Parks the lanes of the longer edge, and goes on with the others.
    fn part_lanes(&mut self, block: usize, test: Reg, save: Option<Inst>, insts: &mut Vec<Inst>) {
        let (drafter, exec) = (self.drafter, self.drafter.exec);
        let targets = &self.plan.graph.successors[block];
        let near = usize::from(targets[1] < targets[0]);
        let far = targets[1 - near];
        if self.plan.collects(far) {
            let lanes = if near == 1 {
                self.active(block, test, insts)
            } else {
                let lanes = drafter.new_mask(self.code);
                insts.push(drafter.logic(Logic::AndNot, lanes, exec, test));
                lanes
            };
            insts.push(self.park(far, lanes));
        }
        insts.extend(save);
        let logic = [Logic::And, Logic::AndNot][near];
        if self.plan.entrance(targets[near]) != Entrance::Restore {
            insts.push(drafter.logic(logic, exec, exec, test));
        }
        insts.extend(self.follow(block, near, true));
    }

    fn park(&mut self, at: usize, lanes: Reg) -> Inst {
        let waiting = self.waiting(at);
        self.drafter.logic(Logic::Or, waiting, waiting, lanes)
    }

    fn resume(&self, block: usize) -> Inst {
        let target = self.plan.after(block);
        jump(PARTS * target.expect("the lanes that were parked wait somewhere"))
    }

    /// Sends all the active lanes along an edge.
    fn follow(&mut self, block: usize, edge: usize, may_be_empty: bool) -> Vec<Inst> {
        let (to, exec) = (self.plan.graph.successors[block][edge], self.drafter.exec);
        if to <= block {
            return vec![match self.plan.after(block).filter(|_| may_be_empty) {
                Some(after) => branch(exec, PARTS * to, PARTS * after),
                None => jump(PARTS * to),
            }];
        }
        let parks = self.plan.parks(block, edge);
        let is_collected = match self.plan.entrance(to) {
            Entrance::Collect => true,
            entrance => parks && entrance == Entrance::Join,
        };
        let parking = is_collected.then(|| self.park(to, exec));
        let onward = if parks {
            self.resume(block)
        } else {
            jump(PARTS * to)
        };
        parking.into_iter().chain([onward]).collect()
    }
}

/// Makes the parts the blocks of the code, but for those that only jump. Gives the block of the graph
/// that each belongs to.
fn assemble(code: &mut machine::Function, graph: &Graph, parts: Vec<Vec<Inst>>) -> Vec<usize> {
    let onward = |part: usize| match parts[part].first().map(|inst| &inst.kind) {
        Some(&Kind::Jump(to)) if part % PARTS != BODY => Some(to),
        _ => None,
    };
    let is_kept = |part: &usize| !parts[*part].is_empty() && onward(*part).is_none();
    let kept: Vec<usize> = (0..parts.len()).filter(is_kept).collect();
    let mut places = vec![0; parts.len()];
    for (place, &part) in kept.iter().enumerate() {
        places[part] = place;
    }
    let end_of = |part: usize| std::iter::successors(Some(part), |&part| onward(part)).last();
    let places: Vec<usize> = (0..parts.len())
        .map(|part| places[end_of(part).unwrap_or(part)])
        .collect();

    let (old, mut parts) = (take(&mut code.blocks), parts);
    for &part in &kept {
        let mut insts = take(&mut parts[part]);
        if let Some(last) = insts.last_mut() {
            match last.kind {
                Kind::Jump(to) => *last = jump(places[to]),
                Kind::Branch(yes, no) if places[yes] == places[no] => *last = jump(places[yes]),
                Kind::Branch(yes, no) => last.kind = Kind::Branch(places[yes], places[no]),
                _ => {}
            }
        }
        let targets = graph.successors[part / PARTS].iter();
        let targets = targets.filter(|_| part % PARTS == BODY);
        code.blocks.push(Block {
            insts,
            loop_depth: old[part / PARTS].loop_depth,
            lane_successors: targets.map(|to| places[PARTS * to + BODY]).collect(),
            ..Block::default()
        });
    }
    kept.iter().map(|part| part / PARTS).collect()
}
