//! The bytes that a vector register should hold come in, and a short way to put them there goes out.

use crate::prepare::ValueId;

/// The bytes of a register.
pub const LENGTH: usize = 128;

/// A plan is sought among this many steps from any source.
const DEEPEST: u32 = 2;
/// No deeper search beats a plan of this cost.
const GOOD_ENOUGH: u32 = 3;
/// What it costs to take a word out of a register.
const EXTRACTION: u32 = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Byte {
    Undefined,
    Const(u8),
    /// This byte of a vector register.
    In(ValueId, u8),
    /// Eight copies of that byte's top bit.
    SignOf(ValueId, u8),
    /// This byte of a scalar.
    Scalar(ValueId, u8),
}

impl Byte {
    /// What fills the bytes above this one when its sign is extended.
    pub fn sign(self) -> Option<Self> {
        match self {
            Self::In(register, index) | Self::SignOf(register, index) => {
                Some(Self::SignOf(register, index))
            }
            Self::Const(byte) => Some(Self::Const((byte as i8 >> 7) as u8)),
            Self::Undefined | Self::Scalar(..) => None,
        }
    }
}

pub type Row = [Byte; LENGTH];

#[derive(Clone, Copy, Debug)]
pub enum Source {
    /// A register's bytes from this one on, and around its end.
    Register(ValueId, usize),
    /// These bytes, over and over.
    Word([Byte; 4]),
}

#[derive(Clone, Copy, Debug)]
pub struct Run {
    pub source: Source,
    pub length: usize,
}

/// `width` is that of an element, in bytes.
#[derive(Clone, Copy, Debug)]
pub enum Step {
    /// Every other element of two registers.
    Pack { width: usize, odd: bool },
    /// The elements of one half of two registers, in turn.
    Interleave { width: usize, high: bool },
    /// The elements of one half of a register, each twice as wide.
    Unpack {
        width: usize,
        signed: bool,
        high: bool,
    },
    /// Each byte trades places with the one whose index differs in these bits.
    Exchange(u8),
}

#[derive(Debug)]
pub enum Plan {
    /// They end at the register's last byte. What lies before the first is undefined.
    Runs(Vec<Run>),
    Step(Step, Vec<Plan>),
}

pub fn plan(row: &Row) -> Plan {
    let (mut cost, mut best) = by_runs(row);
    if row.iter().any(|byte| matches!(byte, Byte::In(..))) {
        for depth in 1..=DEEPEST {
            if let Some(better) = (cost > GOOD_ENOUGH)
                .then(|| search(row, depth, cost))
                .flatten()
            {
                (cost, best) = better;
            }
        }
    }
    best
}

/// The cheapest plan that costs less than `limit`.
fn search(row: &Row, depth: u32, mut limit: u32) -> Option<(u32, Plan)> {
    let mut best = Some(by_runs(row)).filter(|(cost, _)| *cost < limit);
    for step in steps(row).filter(|_| depth > 0) {
        limit = best.as_ref().map_or(limit, |(cost, _)| *cost);
        if limit <= 1 {
            break;
        }
        let mut cost = 1;
        let plan_source = |source: &Row| {
            let (own, plan) = search(source, depth - 1, limit - cost)?;
            cost += own;
            Some(plan)
        };
        let plans = sources(step, row).and_then(|rows| rows.iter().map(plan_source).collect());
        best = plans.map(|plans| (cost, Plan::Step(step, plans))).or(best);
    }
    best
}

fn steps(row: &Row) -> impl Iterator<Item = Step> {
    let unpacks = [1, 2].into_iter().flat_map(|width| {
        let ways = [(false, false), (false, true), (true, false), (true, true)];
        ways.map(|(signed, high)| Step::Unpack {
            width,
            signed,
            high,
        })
    });
    let shuffles = [1, 2, 4].into_iter().flat_map(|width| {
        [false, true].into_iter().flat_map(move |side| {
            [
                Step::Pack { width, odd: side },
                Step::Interleave { width, high: side },
            ]
        })
    });
    let exchange = (0..).zip(row).find_map(|(at, byte): (u8, _)| match byte {
        Byte::In(_, index) => Some(Step::Exchange(at ^ index)),
        _ => None,
    });
    unpacks.chain(shuffles).chain(exchange)
}

/// What the step's operands must hold for it to give `row`.
fn sources(step: Step, row: &Row) -> Option<Vec<Row>> {
    let mut sources = vec![[Byte::Undefined; LENGTH]; 2];
    for (at, &byte) in row
        .iter()
        .enumerate()
        .filter(|(_, byte)| **byte != Byte::Undefined)
    {
        let (source, index) = match step {
            Step::Pack { width, odd } => {
                let index = (at / width * 2 + usize::from(odd)) * width + at % width;
                (index / LENGTH, index % LENGTH)
            }
            Step::Unpack { width, signed, .. } if at / width % 2 == 1 => {
                let fill = if signed {
                    row[at - at % width - 1].sign()?
                } else {
                    Byte::Const(0)
                };
                if byte != fill {
                    return None;
                }
                continue;
            }
            Step::Interleave { width, high } | Step::Unpack { width, high, .. } => {
                let index = at / width / 2 * width + at % width;
                (at / width % 2, index + usize::from(high) * LENGTH / 2)
            }
            Step::Exchange(bits) => (0, at ^ usize::from(bits)),
        };
        sources[source][index] = byte;
    }
    if matches!(step, Step::Unpack { .. } | Step::Exchange(_)) {
        sources.pop();
    }
    Some(sources)
}

fn by_runs(row: &Row) -> (u32, Plan) {
    let undefined = row
        .iter()
        .take_while(|byte| **byte == Byte::Undefined)
        .count();
    let (mut rest, mut runs, mut cost) = (&row[undefined..], Vec::new(), 0);
    while !rest.is_empty() {
        let run = first_run(rest);
        cost += u32::from(!runs.is_empty());
        cost += match run.source {
            Source::Register(_, start) if runs.is_empty() => {
                (!(start + run.length).is_multiple_of(LENGTH)).into()
            }
            Source::Register(_, start) => (start != 0).into(),
            Source::Word(word) => word_cost(word),
        };
        rest = &rest[run.length..];
        runs.push(run);
    }
    (cost, Plan::Runs(runs))
}

fn word_cost(word: [Byte; 4]) -> u32 {
    let origin = |byte: Byte| match byte {
        Byte::In(register, index) | Byte::SignOf(register, index) => {
            Some((register, index / 4, EXTRACTION))
        }
        Byte::Scalar(value, _) => Some((value, 0, 1)),
        Byte::Undefined | Byte::Const(_) => None,
    };
    let origins = word.map(origin);
    let distinct = (0..4).filter(|&at| !origins[..at].contains(&origins[at]));
    distinct
        .filter_map(|at| origins[at])
        .map(|(.., cost)| cost)
        .sum::<u32>()
        .max(1)
}

fn first_run(bytes: &[Byte]) -> Run {
    let repeated = word_run(bytes);
    match register_run(bytes) {
        Some(run) if run.length >= repeated.length => run,
        _ if repeated.length > 4 => repeated,
        // A word stops short of bytes that a register supplies in bulk.
        _ => {
            let starts_bulk =
                |at: &usize| register_run(&bytes[*at..]).is_some_and(|run| run.length > 4);
            word_run(
                &bytes[..(1..repeated.length)
                    .find(starts_bulk)
                    .unwrap_or(repeated.length)],
            )
        }
    }
}

fn register_run(bytes: &[Byte]) -> Option<Run> {
    let Byte::In(register, start) = bytes[0] else {
        return None;
    };
    let follows = |&(index, byte): &(usize, &Byte)| {
        *byte == Byte::Undefined || *byte == Byte::In(register, (index % LENGTH) as u8)
    };
    Some(Run {
        source: Source::Register(register, start.into()),
        length: (start.into()..).zip(bytes).take_while(follows).count(),
    })
}

fn word_run(bytes: &[Byte]) -> Run {
    let mut word = [Byte::Undefined; 4];
    let repeats = |&(at, &byte): &(usize, &Byte)| {
        let own = &mut word[at % 4];
        if *own == Byte::Undefined {
            *own = byte;
        }
        byte == *own || byte == Byte::Undefined
    };
    let length = bytes.iter().enumerate().take_while(repeats).count();
    Run {
        source: Source::Word(word),
        length,
    }
}
