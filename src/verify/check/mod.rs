//! Checks that the machine code of a function refines its IR, and runs machine code.
//!
//! The code is [`execute`]d from its instructions' meanings. It is tried on samples, and then proved
//! where it can be. The final text is shown to compute what that code does, by [`packing`].
//! Nothing here asks `prepare` or the e-graph what a function means.

mod caller;
mod calls;
mod compute;
mod dice;
mod execute;
mod globals;
mod launch;
mod memory;
mod packing;
mod paths;
mod prove;
mod report;
mod routine;
mod sample;
mod state;
mod subject;
mod team;
#[cfg(test)]
mod tests;
mod trial;
mod unwritten;
mod wave;

use std::time::Duration;

use rayon::prelude::*;

use super::smt::Solver;
use crate::Options;
use crate::error::{Error, Fault, Result};
use crate::meaning::interpret::Call;
use crate::meaning::interpret::notation::Literal;
use crate::pipeline::{self, Compilation, Search};
use prove::Proof;
use routine::Routines;
use sample::Sample;
use subject::Subject;
use trial::{Behaviour, Judgement, Memories};

/// How many samples are tried before a proof, and how many without one.
const FIRST_SAMPLES: usize = 100;
const SAMPLES: usize = 2000;
/// The instructions that `eopt run` executes before it gives up.
const MOST_INSTRUCTIONS: u64 = 10_000_000;

/// The operations of a domain that leaves all but its choices to one of its fields.
macro_rules! forward_operations {
    ($field:ident) => {
        fn width(&self, value: Self::Value) -> u32 {
            self.$field.width(value)
        }

        forward_operations!($field: constant(width: u32, bits: u64));
        forward_operations!($field: bits(op: crate::meaning::BitOp, a: Self::Value, b: Self::Value));
        forward_operations!($field: select(test: Self::Value, yes: Self::Value, no: Self::Value));
        forward_operations!($field: extract(value: Self::Value, low: u32, width: u32));
        forward_operations!($field: concat(high: Self::Value, low: Self::Value));
        forward_operations!($field: extend(value: Self::Value, width: u32, signed: bool));
        forward_operations!($field: float(op: crate::meaning::FloatOp, format: Format, args: &[Self::Value]));
    };
    ($field:ident: $method:ident($($name:ident: $ty:ty),*)) => {
        fn $method(&mut self, $($name: $ty),*) -> Self::Value {
            self.$field.$method($($name),*)
        }
    };
}
use forward_operations;

/// What [`check`] found for one function.
#[derive(Clone, Debug)]
pub enum Checked {
    /// The machine code refines the IR on every input.
    Proved,
    /// The two agreed on this many inputs.
    Tested {
        inputs: usize,
        /// Why there is no proof.
        reason: String,
    },
    /// The two could not be compared, for this reason.
    Unchecked(String),
    /// The machine code does what the IR does not allow. The report has a counterexample.
    Wrong(Error),
}

/// Compiles the LLVM IR in `source`, and checks each function's machine code against it.
///
/// The z3 program gets `timeout` for each function. With a timeout of zero, z3 is not needed and
/// functions are only tested. Gives the functions' names and results, in source order.
pub fn check(
    file: &str,
    source: &str,
    options: &Options,
    timeout: Duration,
) -> std::result::Result<Vec<(String, Checked)>, Error> {
    let locate = |fault: Fault| fault.locate(file, source);
    let module = pipeline::read_with(source, options).map_err(locate)?;
    let compilation = Compilation::new(&module, options).map_err(locate)?;
    let jobs = compilation.jobs();
    if jobs.is_empty() {
        return Ok(Vec::new());
    }
    let routines = Routines::new(&jobs, Search::of(options)).map_err(locate)?;
    if !timeout.is_zero() {
        Solver::start()
            .map_err(|fault| locate(fault.with_help("without z3, `--timeout 0` only tests")))?;
    }
    let each = jobs.par_iter().map_init(Solver::default, |solver, &job| {
        let subject = Subject::compile(job.id, &routines)?;
        let checked = subject.check(solver, timeout, &locate);
        let checked = checked.unwrap_or_else(|fault| Checked::Unchecked(fault.message));
        Ok((job.global.name.clone(), checked))
    });
    let each: Vec<Result<_>> = each.collect();
    each.into_iter().collect::<Result<_>>().map_err(locate)
}

impl Subject<'_> {
    /// A fault says that one side cannot be run.
    fn check(
        &self,
        solver: &mut Solver,
        timeout: Duration,
        locate: &dyn Fn(Fault) -> Error,
    ) -> Result<Checked> {
        let wrong = |mismatch: &trial::Mismatch| Ok(Checked::Wrong(locate(self.report(mismatch))));
        if let Err(fault) = self.check_packing() {
            return Ok(Checked::Wrong(locate(fault)));
        }
        if let Err(mismatch) = self.test(FIRST_SAMPLES)? {
            return wrong(&mismatch);
        }
        let reason = match (!timeout.is_zero()).then(|| self.prove(solver, timeout)) {
            None => "no proof was asked for",
            Some(Proof::Found) => return Ok(Checked::Proved),
            Some(Proof::Missing(reason)) => reason,
            Some(Proof::Doubted(..)) if self.has_alias_promises() => {
                "the solver's counterexample may break a promise about aliasing"
            }
            Some(Proof::Doubted(sample, behaviour)) => {
                match self.judge(&sample, &behaviour, &mut 0)? {
                    Judgement::Refused(mismatch) => {
                        return wrong(&mismatch);
                    }
                    _ => "the interpreter does not confirm the solver's counterexample",
                }
            }
        };
        match self.test(SAMPLES)? {
            Err(mismatch) => wrong(&mismatch),
            Ok(0) => Ok(Checked::Unchecked(format!(
                "{reason}, and no input that was tried gave a result to compare"
            ))),
            Ok(inputs) => Ok(Checked::Tested {
                inputs,
                reason: reason.into(),
            }),
        }
    }
}

/// Compiles a function and runs its machine code, with one call for each lane of a wave.
/// Gives the bits of each scalar of one result for each.
pub fn run_compiled(calls: &[Call], options: &Options) -> Result<Vec<Vec<u64>>> {
    let &Call { module, span, .. } = &calls[0];
    let compilation = Compilation::new(module, options)?;
    let jobs = compilation.jobs();
    let job = jobs.iter().find(|job| job.global.span == span);
    let job =
        job.ok_or_else(|| Fault::unsupported(span, "running a function that is not compiled"))?;
    let routines = Routines::new(&jobs, Search::of(options))?;
    let subject = Subject::compile(job.id, &routines)?;
    subject.check_packing()?;
    let bits = |literal: &Literal| match *literal {
        Literal::Bits(bits) => bits,
        Literal::Poison => 0,
        Literal::Address(global) => routines.globals.address_of(global),
    };
    let sample = |call: &Call| Sample {
        arguments: (call.arguments.iter())
            .map(|scalars| scalars.iter().map(bits).collect())
            .collect(),
        is_first_call: true,
        ..Sample::default()
    };
    let result = |behaviour: Behaviour| match behaviour {
        Behaviour::Astray(how) => Err(Fault::limit(span, how)),
        Behaviour::Returned { result, .. } => {
            let scalars = result.iter().zip(&subject.result);
            Ok(scalars
                .map(|(word, leaf)| word.bits() & crate::meaning::mask(leaf.ty.bits()))
                .collect())
        }
    };
    let mut results = Vec::new();
    for call in subject.given_calls(calls.iter().map(sample).collect())? {
        for behaviour in subject.behave(&call, MOST_INSTRUCTIONS, Memories::Shared)? {
            results.push(result(behaviour)?);
        }
    }
    Ok(results)
}
