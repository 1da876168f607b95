//! Carries a state along every path through a function's lines.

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

/// Goes over the lines again until no jump back brings anything new.
pub fn track<T: Tracker>(lines: &[Line], start: &T) -> Additions {
    let labels = lines.iter().enumerate();
    let labels = labels.filter_map(|(index, line)| Some((line.name()?, index)));
    let labels: FxHashMap<&str, usize> = labels.collect();
    let mut states: FxHashMap<usize, T> = FxHashMap::default();
    loop {
        let (mut added, mut before) = (Vec::new(), Vec::new());
        let (mut current, mut is_settled) = (Some(start.clone()), true);
        for (index, line) in lines.iter().enumerate() {
            if line.name().is_some() {
                if let Some(state) = &current {
                    reach(&mut states, index, state);
                }
                current = states.get(&index).cloned();
                continue;
            }
            let Some(state) = &mut current else { continue };
            state.step(line, &mut before);
            added.extend(before.drain(..).map(|line| (index, line)));
            if let Some(&label) = line.target().and_then(|name| labels.get(name)) {
                is_settled &= !reach(&mut states, label, state) || label > index;
            }
            current = current.filter(|_| line.falls_through());
        }
        if is_settled {
            return Additions(added);
        }
    }
}

/// Returns whether the label's state changed.
fn reach<T: Tracker>(states: &mut FxHashMap<usize, T>, label: usize, state: &T) -> bool {
    match states.get_mut(&label) {
        Some(known) => known.join(state),
        None => states.insert(label, state.clone()).is_none(),
    }
}
