//! From gfx11 on, `s_delay_alu` lets other waves issue while an instruction waits for its operands.
//! It is a hint: without it the result is the same.

use std::collections::VecDeque;

use super::super::line::{Line, Unit, Units};

/// The cycles until a result is ready.
const VECTOR_LATENCY: usize = 5;
const TRANSCENDENTAL_LATENCY: usize = 10;
const SCALAR_LATENCY: usize = 2;
/// How far back a hint can name a producer, and how far ahead a second consumer.
const FARTHEST_VECTOR: usize = 4;
const FARTHEST_TRANSCENDENTAL: usize = 3;
const FARTHEST_CONSUMER: usize = 5;

/// The last results of one pipeline, the newest first, each with the cycle when it is ready.
#[derive(Default)]
struct Results(VecDeque<(Units, usize)>);

impl Results {
    fn add(&mut self, writes: Units, ready: usize, most: usize) {
        self.0.push_front((writes, ready));
        self.0.truncate(most);
    }

    /// How many results back the newest lies that is read too soon. The older ones are then ready too.
    fn wait(&mut self, reads: Units, now: usize) -> Option<usize> {
        let is_late = |&(writes, ready): &(Units, usize)| ready > now && writes.meets(reads);
        let place = self.0.iter().position(is_late)?;
        self.0.truncate(place);
        Some(place + 1)
    }
}

#[derive(Default)]
struct Pipelines {
    vector: Results,
    transcendental: Results,
    scalar: Results,
    now: usize,
}

impl Pipelines {
    fn issue(&mut self, line: &Line) -> Vec<String> {
        let is_vector = line.unit == Unit::Vector;
        let reads = match line.unit {
            Unit::Vector => line.reads | Units::exec(),
            // The scalar unit has its own results in time, and waits for the vector unit by itself.
            _ => Units::default(),
        };
        let waits = [
            ("TRANS32_DEP", self.transcendental.wait(reads, self.now)),
            ("VALU_DEP", self.vector.wait(reads, self.now)),
            ("SALU_CYCLE", self.scalar.wait(reads, self.now)),
        ];
        if line.is_transcendental() {
            let ready = self.now + TRANSCENDENTAL_LATENCY;
            (self.transcendental).add(line.writes, ready, FARTHEST_TRANSCENDENTAL);
        } else if is_vector {
            let writes = line.writes.without(Units::exec());
            (self.vector).add(writes, self.now + VECTOR_LATENCY, FARTHEST_VECTOR);
        } else if line.unit == Unit::Scalar {
            self.scalar.add(line.writes, self.now + SCALAR_LATENCY, 1);
        } else if line.is_masked() || line.words().any(|word| word == "depctr_va_vdst(0)") {
            // An access waits for all of the vector unit's results.
            (self.vector, self.transcendental) = Default::default();
        }
        self.now += 1;
        let waits = waits.into_iter();
        let waits = waits.filter_map(|(name, count)| Some(format!("{name}_{}", count?)));
        waits.take(2).collect()
    }
}

pub fn insert(given: Vec<Line>) -> Vec<Line> {
    let mut lines: Vec<Line> = Vec::with_capacity(given.len());
    let mut pipelines = Pipelines::default();
    // The last hint, while it has room for a second consumer.
    let mut open: Option<usize> = None;
    for line in given {
        let is_straight = !matches!(line.unit, Unit::Label | Unit::Unknown)
            && line.target().is_none()
            && !line.is_call();
        open = open.filter(|&hint| is_straight && lines.len() - hint - 1 <= FARTHEST_CONSUMER);
        match (pipelines.issue(&line).as_slice(), open) {
            ([], _) => {}
            ([wait], Some(hint)) => {
                let skip = match lines.len() - hint - 2 {
                    0 => "NEXT".into(),
                    between => format!("SKIP_{between}"),
                };
                lines[hint].operands[0] += &format!(" | instskip({skip}) | instid1({wait})");
                open = None;
            }
            (waits, _) => {
                let named = waits.iter().enumerate();
                let named: Vec<String> = named
                    .map(|(id, wait)| format!("instid{id}({wait})"))
                    .collect();
                open = (waits.len() == 1).then_some(lines.len());
                lines.push(Line::new(
                    "s_delay_alu",
                    vec![named.join(" | ")],
                    Vec::new(),
                ));
            }
        }
        lines.push(line);
    }
    lines
}
