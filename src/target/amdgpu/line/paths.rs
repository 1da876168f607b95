//! Carries a state along every path through a function's lines.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;

use super::Line;

pub trait Tracker: Clone {
    /// Adds what may hold on another path. Returns whether that changed anything.
    fn join(&mut self, other: &Self) -> bool;

    /// Goes over a line, and gives the lines that must come before it.
    fn step(&mut self, line: &Line, before: &mut Vec<Line>);
}

/// The lines to add, each with the index of the line that it goes before.
pub struct Additions(pub Vec<(usize, Line)>);

impl Additions {
    pub fn apply(self, lines: Vec<Line>) -> Vec<Line> {
        if self.0.is_empty() {
            return lines;
        }
        let mut all = Vec::with_capacity(lines.len() + self.0.len());
        let mut added = self.0.into_iter().peekable();
        for (index, line) in lines.into_iter().enumerate() {
            while let Some((_, before)) = added.next_if(|(place, _)| *place == index) {
                all.push(before);
            }
            all.push(line);
        }
        all
    }
}

/// Goes over the lines in rounds. A later one takes only those after a label where a jump has brought anything new.
pub fn track<T: Tracker>(lines: &[Line], start: &T) -> Additions {
    let labels = lines.iter().enumerate();
    let labels = labels.filter_map(|(index, line)| Some((line.name()?, index)));
    let labels: FxHashMap<&str, usize> = labels.collect();
    // Both are by the first line after a label, or after the start.
    let mut states: FxHashMap<usize, T> = FxHashMap::from_iter([(0, start.clone())]);
    let mut added: BTreeMap<usize, Vec<(usize, Line)>> = BTreeMap::new();
    let (mut pending, mut before, mut next) = (BTreeSet::from([0]), Vec::new(), 0);
    while let Some(&first) = pending.range(next..).next().or(pending.first()) {
        pending.remove(&first);
        next = first + 1;
        let (mut state, mut own) = (states[&first].clone(), Vec::new());
        for (index, line) in (first..).zip(&lines[first..]) {
            let is_label = line.name().is_some();
            if !is_label {
                state.step(line, &mut before);
                own.extend(before.drain(..).map(|line| (index, line)));
            }
            let target = line.target().and_then(|name| labels.get(name).copied());
            if let Some(label) = target.or(is_label.then_some(index))
                && reach(&mut states, label + 1, &state)
            {
                pending.insert(label + 1);
            }
            if is_label || !line.falls_through() {
                break;
            }
        }
        added.insert(first, own);
    }
    Additions(added.into_values().flatten().collect())
}

/// Returns whether the label's state changed.
fn reach<T: Tracker>(states: &mut FxHashMap<usize, T>, label: usize, state: &T) -> bool {
    match states.get_mut(&label) {
        Some(known) => known.join(state),
        None => states.insert(label, state.clone()).is_none(),
    }
}
