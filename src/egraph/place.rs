//! Gives each extracted value a block: as late as its users allow, and then out of loops.

use cranelift_entity::SecondaryMap;

use super::candidates::{Candidates, State, Way};
use super::extract::Extraction;
use crate::ir::cfg::{Dominators, Loops};
use crate::prepare::{Program, ValueId};

/// No value leaves a loop of more blocks. It would be live in all of them, and run in few.
const LARGEST_LOOP: usize = 512;

pub struct Placement {
    /// The pure values of each block, each after those that it needs.
    pub states: Vec<Vec<State>>,
    pub loop_depths: Vec<u32>,
}

/// Visits what `roots` need and then the roots, but for the states that `seen` already has.
pub fn in_postorder(extraction: &Extraction, roots: &[State], seen: &mut [bool]) -> Vec<State> {
    let mut stack: Vec<(State, bool)> = roots.iter().rev().map(|&root| (root, false)).collect();
    let mut order = Vec::new();
    while let Some((state, needs_are_done)) = stack.pop() {
        if needs_are_done {
            order.push(state);
        } else if !std::mem::replace(&mut seen[state], true) {
            stack.push((state, true));
            stack.extend(
                extraction
                    .chosen(state)
                    .needs
                    .iter()
                    .copied()
                    .rev()
                    .map(|need| (need, false)),
            );
        }
    }
    order
}

/// For each state, whether it needs an input that nothing else does, directly or through values that
/// nothing else needs. To compute it early then frees a register for the one that it takes.
fn frees_an_input(
    extraction: &Extraction,
    roots: &[State],
    order: &[State],
    count: usize,
) -> Vec<bool> {
    let mut users = vec![0u32; count];
    let needs = order
        .iter()
        .flat_map(|&state| &extraction.chosen(state).needs);
    needs.chain(roots).for_each(|&state| users[state] += 1);
    let mut frees = vec![false; count];
    for &state in order {
        let chosen = extraction.chosen(state);
        frees[state] = matches!(chosen.way, Way::Input(_))
            || (chosen.needs.iter()).any(|&need| users[need] == 1 && frees[need]);
    }
    frees
}

/// Without `free_hoisting`, a value leaves a loop only if that keeps no more registers alive.
pub fn place(
    program: &Program,
    candidates: &Candidates,
    extraction: &Extraction,
    free_hoisting: bool,
) -> Placement {
    let successors = program.successors();
    let dominators = Dominators::new(&successors, 0);
    let loops = Loops::new(&successors, &dominators);
    let is_in_small_loop = |block: usize| {
        loops
            .innermost(block)
            .is_some_and(|header| loops.sizes[header] <= LARGEST_LOOP)
    };
    let mut defined_in: SecondaryMap<ValueId, usize> = SecondaryMap::new();
    let mut uses: Vec<(State, usize)> = Vec::new();
    for (index, (block, demands)) in program.blocks.iter().zip(&candidates.demands).enumerate() {
        let results = block
            .effects
            .iter()
            .flat_map(|effect| effect.results.iter().copied());
        block
            .params
            .iter()
            .copied()
            .chain(results)
            .for_each(|input| defined_in[input] = index);
        let operands = block
            .effects
            .iter()
            .zip(&demands.effects)
            .flat_map(|(effect, states)| match effect.head() {
                Some(_) => extraction.chosen(states[0]).needs.as_slice(),
                None => states,
            })
            .copied();
        uses.extend(
            operands
                .chain(demands.edges.iter().flatten().chain(&demands.exit).copied())
                .map(|state| (state, index)),
        );
    }

    let count = candidates.of.len();
    let roots: Vec<State> = uses.iter().map(|&(state, _)| state).collect();
    let order = in_postorder(extraction, &roots, &mut vec![false; count]);
    // Blocks are in reverse postorder, so of several dominators the highest number is the latest.
    let mut earliest = vec![0; count];
    for &state in &order {
        let chosen = extraction.chosen(state);
        earliest[state] = match chosen.way {
            Way::Input(input) => defined_in[input],
            _ => chosen
                .needs
                .iter()
                .map(|&need| earliest[need])
                .max()
                .unwrap_or(0),
        };
    }

    let may_leave = (!free_hoisting).then(|| frees_an_input(extraction, &roots, &order, count));
    let mut latest: Vec<Option<u32>> = vec![None; count];
    let note_use = |latest: &mut Option<u32>, block: usize| {
        *latest =
            Some(latest.map_or(block, |known| dominators.common(known as usize, block)) as u32)
    };
    uses.into_iter()
        .for_each(|(state, block)| note_use(&mut latest[state], block));
    let mut states = vec![Vec::new(); program.blocks.len()];
    for &state in order.iter().rev() {
        let mut best = latest[state].expect("users come before what they need") as usize;
        let mut above = best;
        let may_leave = may_leave.as_ref().is_none_or(|frees| frees[state]);
        while may_leave && is_in_small_loop(best) && above > earliest[state] {
            above = dominators
                .parent(above)
                .expect("only the entry has no dominator");
            best = if loops.depths[above] < loops.depths[best] {
                above
            } else {
                best
            };
        }
        states[best].push(state);
        extraction
            .chosen(state)
            .needs
            .iter()
            .for_each(|&need| note_use(&mut latest[need], best));
    }
    states.iter_mut().for_each(|block| block.reverse());
    Placement {
        states,
        loop_depths: loops.depths,
    }
}
