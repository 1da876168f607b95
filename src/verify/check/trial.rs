//! Runs the machine code on samples, and asks the interpreter whether the IR allows what it did.

use std::collections::{BTreeMap, BTreeSet};

use super::caller::Entrant;
use super::dice::Dice;
use super::sample::{Memory, Sample};
use super::state::Machine;
use super::subject::Subject;
use crate::error::{ErrorKind, Fault, Result};
use crate::meaning::Word;
use crate::meaning::interpret::{Interpreter, Outside, STACK, Scalar, Stop};
use crate::verify::partial::{Partial, Pattern};

/// The interpreter's steps: for one run, for all the paths through one sample's choices, and for all samples.
pub const MOST_STEPS: u64 = 20_000;
const MOST_STEPS_OF_A_SAMPLE: u64 = 60_000;
const MOST_STEPS_OF_A_TEST: u64 = 1_000_000;
/// No step of the interpreter stands for more machine instructions than this.
pub const FUEL_PER_STEP: u64 = 1000;
const MOST_LANES_COUNTED: usize = 6;
/// Two places for the IR's stack objects.
pub const IR_STACK: u64 = STACK.start.midpoint(STACK.end);
pub const OTHER_IR_STACK: u64 = IR_STACK + 0x0123_4560;

/// Whether a lane sees what the others write.
#[derive(Clone, Copy)]
pub enum Memories {
    Apart,
    Shared,
}

/// What the machine code did.
#[derive(Clone)]
pub enum Behaviour {
    Returned {
        result: Vec<Word>,
        written: BTreeMap<u64, u8>,
    },
    /// It went wrong in this way.
    Astray(String),
}

/// What the IR does, on one path through its choices.
#[derive(PartialEq)]
pub struct Expectation {
    pub result: Vec<Scalar<Pattern>>,
    pub written: BTreeMap<u64, Scalar<Pattern>>,
    /// The bytes that it read.
    pub seen: BTreeSet<u64>,
    pub has_other_results: bool,
}

/// A sample on which the machine code does what the IR does not allow.
pub struct Mismatch {
    pub sample: Sample,
    pub behaviour: Behaviour,
    pub expectation: Expectation,
    /// All the lanes that ran together.
    pub wave: Vec<Sample>,
}

/// How many samples agreed, unless one did not.
pub type Verdict = std::result::Result<usize, Box<Mismatch>>;

pub enum Judgement {
    Allowed,
    /// The IR's behaviour is undefined, its run is too long, or its results cannot be listed.
    Unsure,
    Refused(Box<Mismatch>),
}

impl Subject<'_> {
    /// Tries samples until `wanted` of them count or one fails, and gives the number that counted.
    pub fn test(&self, wanted: usize) -> Result<Verdict> {
        let (mut agreed, mut tried, mut steps) = (0, 0, 0);
        let has_meetings = self.has_meetings();
        for call in self.draw_calls() {
            if agreed >= wanted || tried >= 4 * wanted || steps > MOST_STEPS_OF_A_TEST {
                break;
            }
            // A full wave counts for no more than a small one, so that others follow it.
            let weight = |lanes: usize| lanes.min(MOST_LANES_COUNTED);
            tried += weight(call.len());
            let verdict = match has_meetings {
                true => self.try_lanes_together(call, &mut steps)?,
                false => self.try_lanes_apart(call, &mut steps)?,
            };
            match verdict {
                Ok(lanes) => agreed += weight(lanes),
                Err(mismatch) => return Ok(Err(mismatch)),
            }
        }
        Ok(Ok(agreed.min(wanted)))
    }

    /// Gives each lane a memory of its own and judges it alone. Counts the lanes that agree.
    fn try_lanes_apart(&self, mut call: Vec<Sample>, steps: &mut u64) -> Result<Verdict> {
        let (before, mut firsts) = (*steps, Vec::new());
        while let Some(sample) = call.get(firsts.len()) {
            match self.expect(&mut Partial::default(), sample, IR_STACK, steps)? {
                Some(first) => firsts.push(first),
                None if self.routine().is_kernel() => call.truncate(firsts.len()),
                None => _ = call.remove(firsts.len()),
            }
        }
        if call.is_empty() {
            return Ok(Ok(0));
        }
        if have_a_race(&firsts) {
            // Only then does it show whether atomics add up.
            let verdict = self.try_lanes_together(call.clone(), steps)?;
            if !matches!(verdict, Ok(0)) {
                return Ok(verdict);
            }
        }
        let behaviours = self.behave(&call, (*steps - before) * FUEL_PER_STEP, Memories::Apart)?;
        let (mut agreed, mut is_sure, mut refusal) = (0, true, None);
        for ((sample, first), behaviour) in call.iter().zip(&firsts).zip(&behaviours) {
            if self.meets(sample, first, behaviour) {
                agreed += 1;
                continue;
            }
            match self.judge(sample, behaviour, steps)? {
                Judgement::Allowed => agreed += 1,
                Judgement::Unsure => is_sure = false,
                Judgement::Refused(mismatch) => refusal = refusal.or(Some(mismatch)),
            }
        }
        // A lane that may be undefined, or a race, can spoil what the lanes share.
        Ok(match refusal {
            None => Ok(agreed),
            Some(_) if !is_sure || have_a_race(&firsts) => Ok(0),
            Some(mismatch) => Err(Box::new(Mismatch {
                wave: call,
                ..*mismatch
            })),
        })
    }

    /// Whether what the IR does depends on where its stack objects lie. The machine code has them
    /// elsewhere, so the two cannot agree then. An access far outside an object shows in the same way.
    fn shows_stack(&self, sample: &Sample, steps: &mut u64) -> Result<bool> {
        let mut with = |stack| self.expect(&mut Partial::default(), sample, stack, steps);
        Ok(with(IR_STACK)? != with(OTHER_IR_STACK)?)
    }

    /// What each lane does. With one memory, each is said to have written all that was.
    pub fn behave(&self, call: &[Sample], fuel: u64, memories: Memories) -> Result<Vec<Behaviour>> {
        let mut dice = Dice::new(call[0].seed);
        let owners = match memories {
            Memories::Apart => call,
            Memories::Shared => &call[..1],
        };
        let memories = owners.iter().map(|own| Memory::new(own, self.globals));
        let mut memories: Vec<Memory<Word>> = memories.collect();
        let entrant = |sample: &Sample| Entrant {
            arguments: sample.values(&mut dice, self),
            launch: sample.launch,
        };
        let entrants: Vec<Entrant<Word>> = call.iter().map(entrant).collect();
        let lanes = call.iter().map(|sample| Some(sample.launch?.lane));
        let lanes = self.wave_shape().zip(lanes.collect());
        let outsides = memories.iter_mut().map(|own| own as &mut dyn Outside<Dice>);
        let mut machine = Machine::with_lanes(&mut dice, self, outsides.collect(), lanes);
        machine.fuel = fuel;
        let results = match machine.run(&entrants) {
            Ok(results) => results,
            Err(Stop::Undefined(Fault { message, .. })) => {
                return Ok(vec![Behaviour::Astray(message); call.len()]);
            }
            Err(Stop::Refused(fault)) => return Err(fault),
        };
        let behaviour = |(result, memory): (Vec<Word>, &Memory<Word>)| {
            let bytes = memory.written.iter();
            let written = bytes.map(|(&at, byte)| (at, byte.bits.bits() as u8));
            let written = written.collect();
            Behaviour::Returned { result, written }
        };
        let lanes = results.into_iter().zip(memories.iter().cycle());
        Ok(lanes.map(behaviour).collect())
    }

    /// Follows every choice that the IR leaves, so a refusal is certain.
    pub fn judge(
        &self,
        sample: &Sample,
        behaviour: &Behaviour,
        steps: &mut u64,
    ) -> Result<Judgement> {
        let mut domain = Partial::default();
        let (most_steps, mut first) = (*steps + MOST_STEPS_OF_A_SAMPLE, None);
        while let Some(expectation) = self.expect(&mut domain, sample, IR_STACK, steps)? {
            if self.meets(sample, &expectation, behaviour) {
                return Ok(Judgement::Allowed);
            }
            if expectation.has_other_results || *steps > most_steps {
                break;
            }
            let expectation = first.take().unwrap_or(expectation);
            if !domain.choices.advance() {
                if self.shows_stack(sample, steps)? {
                    break;
                }
                return Ok(Judgement::Refused(Box::new(Mismatch {
                    sample: sample.clone(),
                    behaviour: behaviour.clone(),
                    expectation,
                    wave: Vec::new(),
                })));
            }
            first = Some(expectation);
        }
        Ok(Judgement::Unsure)
    }

    /// `None` if the behaviour is undefined, or the run too long. Adds to `steps`.
    fn expect(
        &self,
        domain: &mut Partial,
        sample: &Sample,
        stack: u64,
        steps: &mut u64,
    ) -> Result<Option<Expectation>> {
        let arguments = sample.defined_values(self);
        let (call, mut memory) = (self.call(), Memory::new(sample, self.globals));
        let mut interpreter = Interpreter::new(domain, &call).with_outside(&mut memory, stack);
        interpreter.steps.most = MOST_STEPS;
        let outcome = interpreter.run_on(arguments);
        *steps += interpreter.steps.spent.min(MOST_STEPS);
        let result = match outcome {
            Ok(result) => result,
            Err(Stop::Refused(fault)) if fault.kind != ErrorKind::Limit => return Err(fault),
            Err(_) => return Ok(None),
        };
        let has_other_results = interpreter.has_other_results();
        Ok((!memory.has_strayed).then_some(Expectation {
            has_other_results,
            result,
            written: memory.written,
            seen: memory.seen,
        }))
    }

    pub fn meets(&self, sample: &Sample, expectation: &Expectation, behaviour: &Behaviour) -> bool {
        let Behaviour::Returned { result, written } = behaviour else {
            return false;
        };
        let mut scalars = expectation.result.iter().zip(result);
        scalars.all(|(expected, given)| self.allows_scalar(expected, *given))
            && self
                .first_wrong_byte(sample, expectation, written)
                .is_none()
    }

    fn allows_scalar(&self, expected: &Scalar<Pattern>, given: Word) -> bool {
        let returned = self.as_returned(&mut Partial::default(), expected.bits, given.width());
        expected.poison.covers(1) || returned.covers(given.bits())
    }

    /// Its address, what the IR leaves there, and what the machine code does.
    pub fn first_wrong_byte(
        &self,
        sample: &Sample,
        expectation: &Expectation,
        written: &BTreeMap<u64, u8>,
    ) -> Option<(u64, Pattern, u8)> {
        let touched = expectation.written.keys().chain(written.keys());
        let mut lasting = touched.copied().filter(|&at| !self.globals.is_local(at));
        lasting.find_map(|at| {
            let before = || sample.byte(self.globals, at);
            let given = written.get(&at).copied().unwrap_or_else(before);
            let expected = match expectation.written.get(&at) {
                Some(byte) if byte.poison.covers(1) => return None,
                Some(byte) => byte.bits,
                None => Pattern::exact(8, before().into()),
            };
            (!expected.covers(given.into())).then_some((at, expected, given))
        })
    }
}

/// Whether one lane writes a byte that another touches.
fn have_a_race(lanes: &[Expectation]) -> bool {
    let mut writers: BTreeMap<u64, usize> = BTreeMap::new();
    for (lane, own) in lanes.iter().enumerate() {
        writers.extend(own.written.keys().map(|&at| (at, lane)));
    }
    lanes.iter().enumerate().any(|(lane, own)| {
        let mut touched = own.written.keys().chain(&own.seen);
        touched.any(|at| writers.get(at).is_some_and(|&writer| writer != lane))
    })
}
