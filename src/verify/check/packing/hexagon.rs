//! Compares two texts of one Hexagon function, whose work may lie in different blocks.
//!
//! Both are run from each label that they share to the next, once for each way that the branches can
//! go. They must arrive at the same place, with equal terms in every cell that is read from there on.

mod packet;
mod terms;
mod text;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::machine::{Function, Kind};
use packet::{Cells, Halt, MEMORY, Machine, Outcomes};
use terms::{Term, Terms};
use text::Text;

const START: &str = "the start";
const RETURN: &str = "the return";

/// One way from a shared label to the next, and what each text leaves in the cells.
struct Way<'a> {
    from: &'a str,
    cells: [Cells; 2],
}

struct Comparison<'a> {
    texts: &'a [Text<'a>; 2],
    terms: Terms,
    /// By the place that they lead to.
    ways: FxHashMap<&'a str, Vec<Way<'a>>>,
    /// The terms that decide what the function does.
    tests: Vec<Term>,
}

/// The error says where the texts first differ.
pub fn compare(in_order: &str, assembly: &str, code: &Function) -> Result<(), String> {
    let texts = [in_order, assembly].map(Text::new);
    let mut comparison = Comparison {
        texts: &texts,
        terms: Terms::default(),
        ways: FxHashMap::default(),
        tests: Vec::new(),
    };
    let mut pending = vec![START];
    while let Some(from) = pending.pop() {
        pending.extend(comparison.explore(from)?);
    }
    comparison.compare_cells(seen_by_caller(code))
}

fn seen_by_caller(code: &Function) -> Vec<String> {
    let returns = code.insts().filter(|own| matches!(own.kind, Kind::Return));
    let results = returns.take(1).flat_map(|own| own.uses());
    let units = results.flat_map(|reg| (reg.unit()..).take(reg.width.div_ceil(32) as usize));
    let name = |unit: u16| format!("{}{}", if unit < 32 { 'r' } else { 'v' }, unit % 2);
    let preserved = (16..28).chain(29..32).map(|unit| format!("r{unit}"));
    units.map(name).chain(preserved).collect()
}

impl<'a> Comparison<'a> {
    /// Follows each way from a label, and gives the labels that no earlier way has reached.
    fn explore(&mut self, from: &'a str) -> Result<Vec<&'a str>, String> {
        let (mut cases, mut found) = (vec![Outcomes::default()], Vec::new());
        while let Some(outcomes) = cases.pop() {
            let mut run = |side: usize| {
                let mut machine = Machine::new(&mut self.terms, from, &outcomes);
                let place = machine.run(&self.texts[side], &self.texts[1 - side])?;
                Ok((place, machine.cells))
            };
            match run(0).and_then(|expected| Ok([expected, run(1)?])) {
                Err(Halt::Undecided(test)) => {
                    self.tests.push(test);
                    cases.extend([false, true].map(|holds| {
                        let known = outcomes.iter().map(|(&test, &holds)| (test, holds));
                        known.chain([(test, holds)]).collect()
                    }));
                }
                Err(Halt::Astray(why)) => return Err(format!("after `{from}`, the code {why}")),
                Ok([(to, expected), (other, cells)]) if to == other => {
                    if !self.ways.contains_key(to) && self.texts[0].labels.contains_key(to) {
                        found.push(to);
                    }
                    let cells = [expected, cells];
                    self.ways.entry(to).or_default().push(Way { from, cells });
                }
                Ok([(to, _), _]) => {
                    return Err(format!("`{to}` is not reached under the same condition"));
                }
            }
        }
        Ok(found)
    }

    /// Starts from what is seen outside, and works back to the cells that this depends on.
    fn compare_cells(&mut self, at_return: Vec<String>) -> Result<(), String> {
        let memory = self.ways.keys().map(|&place| (place.into(), MEMORY.into()));
        let mut needed: Vec<(String, String)> = memory.collect();
        needed.sort_unstable();
        needed.extend(at_return.into_iter().map(|cell| (RETURN.into(), cell)));
        let (mut visited, mut compared) = (FxHashSet::default(), FxHashSet::default());
        for &test in &self.tests {
            self.terms.inputs(test, &mut visited, &mut needed);
        }
        while let Some((place, cell)) = needed.pop() {
            if !compared.insert((place.clone(), cell.clone())) {
                continue;
            }
            for Way { from, cells } in self.ways.get(place.as_str()).into_iter().flatten() {
                let [expected, found] = cells.each_ref().map(|own| own.get(&cell).copied());
                let unchanged = self.terms.input(from, &cell);
                let expected = expected.unwrap_or(unchanged);
                if expected != found.unwrap_or(unchanged) {
                    return Err(format!("at `{place}`, {cell} holds another value"));
                }
                self.terms.inputs(expected, &mut visited, &mut needed);
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests;
