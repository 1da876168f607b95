//! Runs the machine code on samples, and asks the interpreter whether the IR allows what it did.

use std::collections::{BTreeMap, BTreeSet};

use super::dice::Dice;
use super::sample::{Memory, Sample};
use super::state::Machine;
use super::subject::Subject;
use crate::error::{ErrorKind, Fault, Result};
use crate::meaning::Word;
use crate::meaning::interpret::{Interpreter, STACK, Scalar, Stop};
use crate::verify::partial::{Partial, Pattern};

/// The interpreter's steps: for one run, for all the paths through one sample's choices, and for all samples.
const MOST_STEPS: u64 = 20_000;
const MOST_STEPS_OF_A_SAMPLE: u64 = 60_000;
const MOST_STEPS_OF_A_TEST: u64 = 1_000_000;
/// No step of the interpreter stands for more machine instructions than this.
const FUEL_PER_STEP: u64 = 1000;
/// Two places for the IR's stack objects.
pub const IR_STACK: u64 = STACK.start.midpoint(STACK.end);
const OTHER_IR_STACK: u64 = IR_STACK + 0x0123_4560;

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
    has_other_results: bool,
}

/// A sample on which the machine code does what the IR does not allow.
pub struct Mismatch {
    pub sample: Sample,
    pub behaviour: Behaviour,
    pub expectation: Expectation,
}

pub enum Judgement {
    Allowed,
    /// The IR's behaviour is undefined, its run is too long, or its results cannot be listed.
    Unsure,
    Refused(Box<Mismatch>),
}

impl Subject<'_> {
    /// Tries samples until `wanted` of them count or one fails, and gives the number that counted.
    pub fn test(&self, wanted: usize) -> Result<std::result::Result<usize, Box<Mismatch>>> {
        let (mut agreed, mut steps) = (0, 0);
        for sample in Sample::draw(self).take(4 * wanted) {
            if agreed == wanted || steps > MOST_STEPS_OF_A_TEST {
                break;
            }
            let before = steps;
            let Some(first) =
                self.expect(&mut Partial::default(), &sample, IR_STACK, &mut steps)?
            else {
                continue;
            };
            let fuel = (steps - before) * FUEL_PER_STEP;
            let behaviour = self.behave(&sample, fuel)?;
            let judgement = match self.meets(&sample, &first, &behaviour) {
                true => Judgement::Allowed,
                false => self.judge(&sample, &behaviour, &mut steps)?,
            };
            match judgement {
                Judgement::Allowed => agreed += 1,
                Judgement::Unsure => {}
                Judgement::Refused(mismatch) => return Ok(Err(mismatch)),
            }
        }
        Ok(Ok(agreed))
    }

    /// Whether what the IR does depends on where its stack objects lie. The machine code has them
    /// elsewhere, so the two cannot agree then. An access far outside an object shows in the same way.
    fn shows_stack(&self, sample: &Sample, steps: &mut u64) -> Result<bool> {
        let mut with = |stack| self.expect(&mut Partial::default(), sample, stack, steps);
        Ok(with(IR_STACK)? != with(OTHER_IR_STACK)?)
    }

    pub fn behave(&self, sample: &Sample, fuel: u64) -> Result<Behaviour> {
        let (mut dice, mut memory) = (Dice::new(sample.seed), Memory::new(sample, self.globals));
        let arguments = sample.values(&mut dice, self);
        let mut machine = Machine::new(&mut dice, self, &mut memory);
        machine.fuel = fuel;
        match machine.run(&arguments) {
            Ok(result) => {
                let bytes = memory.written.into_iter();
                let written = bytes
                    .map(|(at, byte)| (at, byte.bits.bits() as u8))
                    .collect();
                Ok(Behaviour::Returned { result, written })
            }
            Err(Stop::Undefined(Fault { message, .. })) => Ok(Behaviour::Astray(message)),
            Err(Stop::Refused(fault)) => Err(fault),
        }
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
        let defined = |bits| Scalar::new(bits, Pattern::exact(1, 0));
        let arguments = sample.values(domain, self).into_iter();
        let arguments = arguments
            .map(|scalars| scalars.into_iter().map(defined).collect())
            .collect();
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
        Ok(Some(Expectation {
            has_other_results: interpreter.has_other_results(),
            result,
            written: memory.written,
            seen: memory.seen,
        }))
    }

    fn meets(&self, sample: &Sample, expectation: &Expectation, behaviour: &Behaviour) -> bool {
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
        touched.copied().find_map(|at| {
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
