//! Asks the solver whether the machine code, however it chooses, does only what the IR allows.
//!
//! For each path of the code, the IR becomes a term that is zero where it agrees with that path.
//! [`Inclusion`] then looks for inputs on which no choices of the IR make it zero.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::time::Duration;

use super::caller::Entrant;
use super::paths::{Log, Path, World, each_path};
use super::sample::Sample;
use super::state::Machine;
use super::subject::Subject;
use super::trial::{Behaviour, IR_STACK};
use crate::meaning::interpret::{Interpreter, Scalar, Stop};
use crate::meaning::{BitOp, Domain, Word};
use crate::verify::smt::{Answer, Formula, Inclusion, Model, Solver, Value};

/// Bounds one path of either side, so that building the terms takes little time.
const MOST_STEPS: u64 = 20_000;
const MOST_BYTES: usize = 512;

const TIMED_OUT: &str = "the solver ran out of time";
const TOO_LARGE: &str = "it is too large for a proof";
const TOO_MANY_PATHS: &str = "it has too many paths for a proof";

pub enum Proof {
    Found,
    /// What the solver takes for a counterexample.
    Doubted(Sample, Behaviour),
    /// Why there is no proof.
    Missing(&'static str),
}

/// How one path of the machine code ends.
enum Ending<'a> {
    Returned { result: Vec<Value>, memory: Log<'a> },
    Astray(String),
}

struct Attempt<'a> {
    subject: &'a Subject<'a>,
    arguments: Vec<Vec<Value>>,
    world: RefCell<World>,
    /// Why the terms do not say all that there is to say, if they do not.
    obstacle: Cell<Option<&'static str>>,
}

impl Subject<'_> {
    pub fn prove(&self, solver: &mut Solver, timeout: Duration) -> Proof {
        if let Some(obstacle) = self.obstacle_to_proof() {
            return Proof::Missing(obstacle);
        }
        let mut formula = Formula::default();
        let params = self.params.iter();
        let arguments = params.map(|leaves| {
            leaves
                .iter()
                .map(|leaf| formula.variable(leaf.ty.bits()))
                .collect()
        });
        let attempt = Attempt {
            subject: self,
            arguments: arguments.collect(),
            world: RefCell::default(),
            obstacle: Cell::new(None),
        };
        solver.allow(timeout);
        attempt.prove(&mut formula, solver)
    }
}

impl<'a> Attempt<'a> {
    fn prove(&self, formula: &mut Formula, solver: &mut Solver) -> Proof {
        let Some(paths) = each_path(formula, &self.world, |path| self.run_code(path)) else {
            return Proof::Missing(TOO_MANY_PATHS);
        };
        for (is_taken, (ending, trace)) in paths {
            let difference = |formula: &mut Formula| self.difference(formula, &ending);
            let inclusion = Inclusion {
                assumption: is_taken,
                given: formula.constant(64, 0),
                hints: &[trace, self.arguments.concat()].concat(),
                allowed: &difference,
            };
            let answer = match self.obstacle.get() {
                None => inclusion.counterexample(formula, solver),
                Some(_) => Answer::Unknown,
            };
            match (self.obstacle.get(), answer) {
                (Some(obstacle), _) => return Proof::Missing(obstacle),
                (_, Answer::Impossible) => {}
                (_, Answer::Unknown) => return Proof::Missing(TIMED_OUT),
                (_, Answer::Found(model)) => return self.doubt(formula, &model, &ending),
            }
        }
        Proof::Found
    }

    /// The ending, and every value on the way to it.
    fn run_code(&self, path: &mut Path) -> (Ending<'a>, Vec<Value>) {
        let mut memory = Log::new(self.subject.globals);
        let mut machine = Machine::new(path, self.subject, &mut memory);
        machine.trace = Some(Vec::new());
        let outcome = machine.run(&[Entrant {
            arguments: self.arguments.clone(),
            launch: None,
        }]);
        let trace = machine.trace.unwrap_or_default();
        let ending = match outcome {
            Ok(results) => Ending::Returned {
                result: results.concat(),
                memory,
            },
            Err(Stop::Undefined(fault)) => Ending::Astray(fault.message),
            Err(Stop::Refused(fault)) => {
                self.obstacle.set(Some("an instruction has no meaning"));
                Ending::Astray(fault.message)
            }
        };
        (ending, trace)
    }

    /// Zero where the IR agrees with the ending, or is undefined.
    fn difference(&self, formula: &mut Formula, ending: &Ending) -> Value {
        let paths = each_path(formula, &self.world, |path| self.run_ir(path, ending));
        if paths.is_none() {
            self.obstacle.set(Some(TOO_MANY_PATHS));
        }
        self.check_addresses(formula);
        // With an obstacle there will be no proof, and a zero spares the solver.
        let paths = paths.filter(|_| self.obstacle.get().is_none());
        let differences = paths.into_iter().flatten().rev();
        let merged = differences
            .reduce(|(_, rest), (is_taken, own)| (is_taken, formula.select(is_taken, own, rest)));
        merged.map_or_else(|| formula.constant(64, 0), |(_, difference)| difference)
    }

    fn run_ir(&self, path: &mut Path, ending: &Ending) -> Value {
        let (call, never) = (self.subject.call(), path.constant(1, 0));
        let defined = |scalars: &Vec<Value>| {
            scalars
                .iter()
                .map(|&bits| Scalar::new(bits, never))
                .collect()
        };
        let mut own_memory = Log::new(self.subject.globals);
        let mut interpreter = Interpreter::new(path, &call).with_outside(&mut own_memory, IR_STACK);
        interpreter.steps.most = MOST_STEPS;
        let outcome = interpreter.run_on(self.arguments.iter().map(defined).collect());
        let (expected, result, memory) = match (outcome, ending) {
            (Ok(expected), Ending::Returned { result, memory }) => (expected, result, memory),
            (Ok(_), Ending::Astray(_)) => return path.constant(64, 1),
            (Err(stop), _) => {
                if let Stop::Refused(_) = stop {
                    self.obstacle.set(Some(TOO_LARGE));
                }
                return path.constant(64, 0);
            }
        };
        let mut pairs: Vec<_> = expected.into_iter().zip(result.iter().copied()).collect();
        let writes = own_memory.writes.iter().chain(&memory.writes);
        let touched: BTreeSet<u64> = writes.map(|(at, _)| *at).collect();
        if touched.len() > MOST_BYTES {
            self.obstacle.set(Some(TOO_LARGE));
            return path.constant(64, 0);
        }
        for at in touched {
            pairs.push((own_memory.byte(path, at), memory.byte(path, at).bits));
        }
        let mut difference = path.constant(64, 0);
        for (expected, given) in pairs {
            let width = path.width(given);
            let returned = self.subject.as_returned(path, expected.bits, width);
            let allowed = path.select(expected.poison, given, returned);
            let wrong_bits = path.bits(BitOp::Xor, allowed, given);
            let wide = path.extend(wrong_bits, 64, false);
            difference = path.or(difference, wide);
        }
        difference
    }

    /// A varying address is taken to be outside the stack, and to name the same byte however the IR chooses.
    fn check_addresses(&self, formula: &Formula) {
        let World {
            addresses,
            unknown_bytes,
            ..
        } = &*self.world.borrow();
        let inputs: BTreeSet<&Value> = self
            .arguments
            .iter()
            .flatten()
            .chain(unknown_bytes)
            .collect();
        let follows_from_inputs = |&address: &Value| {
            formula
                .variables(address)
                .iter()
                .all(|it| inputs.contains(it))
        };
        if !addresses.is_empty() && self.subject.has_stack_objects() {
            self.obstacle
                .set(Some("an address varies, and may be of a stack object"));
        } else if !addresses.iter().all(follows_from_inputs) {
            self.obstacle
                .set(Some("an address depends on a free choice"));
        }
    }

    fn doubt(&self, formula: &mut Formula, model: &Model, ending: &Ending) -> Proof {
        let (world, mut writes) = (self.world.borrow(), Vec::new());
        if let Ending::Returned { memory, .. } = ending {
            writes.extend(
                memory
                    .writes
                    .iter()
                    .map(|&(at, byte)| (world.address(formula, at), byte.bits)),
            );
        }
        let number = |term: Value| formula.evaluate(term, model);
        let byte = |(address, byte): (Value, Value)| (number(address), number(byte) as u8);
        let sample = Sample {
            arguments: self
                .arguments
                .iter()
                .map(|scalars| scalars.iter().copied().map(number).collect())
                .collect(),
            bytes: world
                .contents
                .iter()
                .map(|&(_, at, held)| byte((at, held)))
                .collect(),
            ..Sample::default()
        };
        let behaviour = match ending {
            Ending::Astray(how) => Behaviour::Astray(how.clone()),
            Ending::Returned { result, .. } => Behaviour::Returned {
                result: result
                    .iter()
                    .map(|&term| Word::new(formula.width(term), number(term)))
                    .collect(),
                written: writes.into_iter().map(byte).collect(),
            },
        };
        Proof::Doubted(sample, behaviour)
    }
}
