//! In a wave of 64 on gfx11, an instruction gets a wrong operand if its two operands were written
//! shortly before and shortly after the scalar unit changed `exec`.

use super::super::line::{Line, Unit, Units};
use super::table::drains_vector_results;

/// The most vector instructions between the two writes, and between the second and the reader.
const BETWEEN_WRITES: u8 = 2;
const BEFORE_READER: u8 = 4;

/// The start of the pattern.
#[derive(Clone, Copy, PartialEq)]
struct Progress {
    first: Units,
    has_new_mask: bool,
    second: Units,
    /// The vector instructions since the last of the writes.
    distance: u8,
}

#[derive(Clone, Default, PartialEq)]
pub struct Forwarding(Vec<Progress>);

impl Forwarding {
    pub fn endangers(&self, line: &Line) -> bool {
        // Both halves of a wide operand count as one.
        let sources = || {
            let first = usize::from(!line.contains(&["v_cmpx", "v_fmac"]));
            (first..line.operands.len()).map(|index| line.operand(index))
        };
        let reads_both = |own: &Progress| {
            let has_first = |source: Units| source.meets(own.first) && !source.meets(own.second);
            (line.reads.meets(own.first) && line.reads.meets(own.second))
                && (line.unit == Unit::Unknown || sources().any(has_first))
        };
        matches!(line.unit, Unit::Vector | Unit::Unknown) && self.0.iter().any(reads_both)
    }

    pub fn pass(&mut self, line: &Line) {
        if drains_vector_results(line) {
            self.0.clear();
        } else if line.unit == Unit::Vector {
            self.write(line.writes.vectors());
        } else if line.writes.meets(Units::exec()) {
            self.0.iter_mut().for_each(|own| own.has_new_mask = true);
        }
    }

    fn write(&mut self, written: Units) {
        let mut started = vec![Progress {
            first: written,
            has_new_mask: false,
            second: Units::default(),
            distance: 0,
        }];
        self.0.retain_mut(|own| {
            own.first = own.first.without(written);
            own.distance += 1;
            if !own.second.is_empty() {
                own.second = own.second.without(written);
                return own.distance <= BEFORE_READER && !own.second.is_empty();
            }
            started.extend(
                (own.has_new_mask && !written.is_empty()).then_some(Progress {
                    second: written,
                    distance: 0,
                    ..*own
                }),
            );
            own.distance <= BETWEEN_WRITES
        });
        self.0.append(&mut started);
        self.0.retain(|own| !own.first.is_empty());
    }

    pub fn join(&mut self, other: &Self) {
        for own in &other.0 {
            if !self.0.contains(own) {
                self.0.push(*own);
            }
        }
    }
}
