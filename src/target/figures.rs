//! What a target can tell of a function that it has printed, and how often each part of a text runs.

use rustc_hash::FxHashMap;

/// As in [`crate::machine::Block::frequency`].
const ROUNDS: f64 = 8.0;
const DEEPEST: i32 = 8;

/// See [`crate::Measured`].
pub struct Figures {
    pub instructions: usize,
    pub cycles: f64,
    pub registers: usize,
    pub size: usize,
}

/// A point in a function's text.
pub enum Mark<'a> {
    Label(&'a str),
    Cycles(f64),
    /// Without a label of this function, it leaves the function. It is taken with this chance.
    Jump(Option<&'a str>, f64),
}

/// The lines between the function's label and its `.size`, without their indentation.
pub fn elf_body(text: &str) -> impl Iterator<Item = &str> {
    let lines = text
        .lines()
        .skip_while(|line| line.starts_with('\t'))
        .skip(1);
    lines
        .map(str::trim)
        .take_while(|line| !line.starts_with(".size "))
}

/// The cycles of one call. A loop reaches from a label to the last jump back to it.
pub fn expected_cycles(marks: &[Mark]) -> f64 {
    let mut labels: FxHashMap<&str, usize> = FxHashMap::default();
    let mut loop_ends: FxHashMap<usize, usize> = FxHashMap::default();
    for (at, mark) in marks.iter().enumerate() {
        match mark {
            Mark::Label(name) => _ = labels.insert(name, at),
            Mark::Jump(Some(name), _) => {
                loop_ends.extend(labels.get(name).map(|&head| (head, at + 1)))
            }
            _ => {}
        }
    }
    let mut depths = vec![0; marks.len() + 1];
    for (&head, &end) in &loop_ends {
        depths[head..end].iter_mut().for_each(|depth| *depth += 1);
    }

    // The chance of getting to a point at all, by jumps and from the point before it.
    let (mut arrivals, mut chance, mut total) = (vec![0.0; marks.len() + 1], 1.0, 0.0);
    for (at, mark) in marks.iter().enumerate() {
        chance += arrivals[at];
        match *mark {
            Mark::Label(_) => {}
            Mark::Cycles(cycles) => total += cycles * chance * ROUNDS.powi(DEEPEST.min(depths[at])),
            Mark::Jump(name, taken) => {
                let to = name.and_then(|name| labels.get(name).copied());
                let to = to.unwrap_or(marks.len());
                let (to, taken) = match to {
                    // What goes round again comes out at the loop's end.
                    _ if to < at && taken < 1.0 => continue,
                    _ if to < at => (loop_ends.get(&to).copied().unwrap_or(at + 1), taken),
                    _ if depths[to] < depths[at] && taken < 1.0 => (to, taken.min(1.0 / ROUNDS)),
                    _ => (to, taken),
                };
                arrivals[to] += chance * taken;
                chance *= 1.0 - taken;
            }
        }
    }
    total
}

#[cfg(test)]
mod tests {
    use super::Mark::{Cycles, Jump, Label};
    use super::expected_cycles;

    #[test]
    fn arms_share_a_call_and_loops_repeat() {
        let (otherwise, join) = (Jump(Some("else"), 0.5), Jump(Some("join"), 1.0));
        let arms = [
            otherwise,
            Cycles(4.0),
            join,
            Label("else"),
            Cycles(2.0),
            Label("join"),
            Cycles(1.0),
        ];
        assert_eq!(expected_cycles(&arms), 4.0);
        let (inner, outer) = (Jump(Some("inner"), 0.5), Jump(Some("outer"), 0.5));
        let nest = [
            Label("outer"),
            Cycles(1.0),
            Label("inner"),
            Cycles(1.0),
            inner,
            outer,
            Cycles(1.0),
        ];
        assert_eq!(expected_cycles(&nest), 8.0 + 64.0 + 1.0);
        let (leave, again) = (Jump(Some("end"), 0.5), Jump(Some("top"), 1.0));
        let tested_first = [
            Label("top"),
            leave,
            Cycles(1.0),
            again,
            Label("end"),
            Cycles(1.0),
        ];
        assert_eq!(expected_cycles(&tested_first), 7.0 + 1.0);
    }
}
