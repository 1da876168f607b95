//! Looks for a model by running the circuit on random inputs, 64 at a time.

use quickcheck::Gen;
use rustc_hash::FxHashMap;

use super::gates::Gate;
use super::table::Edge;
use crate::verify::inputs::uniform;
use crate::verify::smt::formula::Value;

/// Gates run in all, so that a large circuit gets fewer rounds.
const MOST_WORK: usize = 60_000;
const MOST_ROUNDS: usize = 24;

/// The levels to set, if some input meets the goal.
pub fn sample(levels: &[(Value, u32)], gates: &[Gate], goal: Edge) -> Option<Vec<u32>> {
    let mut random = Gen::from_size_and_seed(1, 1);
    let mut outputs = vec![0; gates.len()];
    for round in 0..(MOST_WORK / gates.len()).min(MOST_ROUNDS) {
        let inputs = draw(&mut random, levels, 1 + round % 4);
        let outputs = &mut outputs[..];
        for (index, gate) in gates.iter().enumerate() {
            outputs[index] = match *gate {
                Gate::False => 0,
                Gate::Input { level } => inputs[level as usize],
                Gate::Choice([test, yes, no]) => {
                    let test = read(outputs, test);
                    test & read(outputs, yes) | !test & read(outputs, no)
                }
            };
        }
        let met = read(outputs, goal);
        if met != 0 {
            let is_set = |&level: &u32| inputs[level as usize] >> met.trailing_zeros() & 1 == 1;
            return Some((0..levels.len() as u32).filter(is_set).collect());
        }
    }
    None
}

#[inline(always)]
fn read(outputs: &[u64], edge: Edge) -> u64 {
    match edge.is_negated() {
        true => !outputs[edge.node()],
        false => outputs[edge.node()],
    }
}

/// Edge values have long runs, so a bit differs from the one above it once in `2^calm` times.
fn draw(random: &mut Gen, levels: &[(Value, u32)], calm: usize) -> Vec<u64> {
    let mut above: FxHashMap<Value, u64> = FxHashMap::default();
    let bit = |&(variable, _): &(Value, u32)| {
        let noise = uniform(random);
        let rare = (1..calm).fold(noise, |rare, turn| {
            rare & noise.rotate_left(13 * turn as u32)
        });
        *above
            .entry(variable)
            .and_modify(|bits| *bits ^= rare)
            .or_insert(noise)
    };
    levels.iter().map(bit).collect()
}
