//! A branch reaches 128 KiB either way. A longer one hops from island to island, which needs no register.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::super::line::{Line, Unit};
use crate::error::{Fault, Result, Span};

const REACH: usize = 1 << 17;
/// The longest encoding, and the waits and hints that may yet come before it.
const MOST_LINE_BYTES: usize = 12 + 20;
/// A stretch of code has at most this size, so that a branch reaches across two and their islands.
const STRETCH: usize = REACH / 3;
/// An address counts its bytes from `s_getpc_b64` through so many lines, which no island may part.
const ADDRESS_LINES: usize = 3;
const HOP_BYTES: usize = 4;

fn most_bytes(line: &Line) -> usize {
    match line.unit {
        Unit::Label => 0,
        Unit::Unknown => MOST_LINE_BYTES * line.mnemonic.lines().count(),
        _ => MOST_LINE_BYTES,
    }
}

/// The stretch of each line. Island `n` lies after stretch `n`.
fn stretches(lines: &[Line]) -> Vec<usize> {
    let (mut stretch, mut bytes, mut since_counter) = (0, 0, ADDRESS_LINES);
    let number = |line: &Line| {
        if bytes > STRETCH && since_counter >= ADDRESS_LINES {
            (stretch, bytes) = (stretch + 1, 0);
        }
        since_counter = if line.starts_with(&["s_getpc"]) {
            0
        } else {
            since_counter + 1
        };
        bytes += most_bytes(line);
        stretch
    };
    lines.iter().map(number).collect()
}

/// Where a branch to the label goes from the given stretch, or from the island before or after it.
fn next_stop(label: &str, home: usize, from: usize) -> (String, Option<usize>) {
    let island = match home {
        _ if home > from + 1 => from + 1,
        _ if home + 1 < from => from - 2,
        _ => return (label.into(), None),
    };
    (format!("{label}_via{island}"), Some(island))
}

pub fn insert(mut lines: Vec<Line>, prefix: &str, span: Span) -> Result<Vec<Line>> {
    if lines.iter().map(most_bytes).sum::<usize>() < REACH {
        return Ok(lines);
    }
    let stretches = stretches(&lines);
    let labels = lines.iter().zip(&stretches);
    let labels = labels.filter_map(|(line, &stretch)| Some((line.name()?.to_owned(), stretch)));
    let homes: FxHashMap<String, usize> = labels.collect();
    // Each hop's own label, and where it leads.
    let mut islands = vec![BTreeSet::new(); stretches[stretches.len() - 1] + 1];
    for (line, &stretch) in lines.iter_mut().zip(&stretches) {
        let Some((label, &home)) = line.target().and_then(|name| homes.get_key_value(name)) else {
            continue;
        };
        let (mut name, mut stop) = next_stop(label, home, stretch);
        line.operands[0] = name.clone();
        while let Some(island) = stop {
            let from = if home > island { island } else { island + 1 };
            let (onward, next) = next_stop(label, home, from);
            let is_new = islands[island].insert((name, onward.clone()));
            (name, stop) = (onward, next.filter(|_| is_new));
        }
    }
    if islands
        .iter()
        .any(|hops| hops.len() * HOP_BYTES > STRETCH / 4)
    {
        return Err(Fault::limit(span, "too many long branches pass one place"));
    }
    let mut all = Vec::with_capacity(lines.len());
    for (index, line) in lines.into_iter().enumerate() {
        all.push(line);
        let stretch = stretches[index];
        if stretches.get(index + 1) == Some(&(stretch + 1)) && !islands[stretch].is_empty() {
            let jump = |to: &str| Line::new("s_branch", vec![to.into()], Vec::new());
            let shore = format!("{prefix}past{stretch}");
            all.push(jump(&shore));
            for (name, onward) in &islands[stretch] {
                all.extend([Line::label(name), jump(onward)]);
            }
            all.push(Line::label(&shore));
        }
    }
    Ok(all)
}
