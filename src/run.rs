//! Source text, a function's name and arguments come in, and what the interpreter makes of them goes out.

use crate::Options;
use crate::error::{Fault, Result};
use crate::ir::{DataLayout, Module};
use crate::meaning::interpret::notation::{Literal, Notation};
use crate::meaning::interpret::{Call, Interpreter, Scalar, Stop};
use crate::meaning::{Concrete, Word};
use crate::target::Target;

/// Parts the values that the lanes of a wave have for one argument, and their results.
const LANE_SEPARATOR: &str = "|";

/// One result that the call may give, in each lane.
pub fn run(source: &str, function: &str, arguments: &[&str], options: &Options) -> Result<String> {
    with_calls(source, function, arguments, options, |calls, notation| {
        let results: Vec<Vec<Option<u64>>> = if names_target(options) {
            let lanes = crate::verify::check::run_compiled(calls, options)?.into_iter();
            (lanes.map(|scalars| scalars.into_iter().map(Some).collect())).collect()
        } else {
            calls.iter().map(interpret).collect::<Result<_>>()?
        };
        let ty = &calls[0].function.result;
        let texts = (results.into_iter()).map(|lane| notation.write(&mut lane.into_iter(), ty));
        Ok(texts.collect::<Result<Vec<_>>>()?.join(LANE_SEPARATOR))
    })
}

/// The scalars of the result. Poison has no bits.
fn interpret(call: &Call) -> Result<Vec<Option<u64>>> {
    let outcome = Interpreter::new(&mut Concrete::default(), call).run();
    let scalars = outcome.map_err(|(Stop::Undefined(fault) | Stop::Refused(fault))| fault)?;
    let bits = |scalar: &Scalar<Word>| scalar.poison.is_zero().then(|| scalar.bits.bits());
    Ok(scalars.iter().map(bits).collect())
}

/// The text for one of `count` lanes. A single value serves them all.
fn of_lane(text: &str, lane: usize, count: usize) -> Result<&str> {
    match text.split(LANE_SEPARATOR).collect::<Vec<_>>()[..] {
        [only] => Ok(only),
        ref values if values.len() == count => Ok(values[lane]),
        _ => Err(Fault::usage(format!(
            "`{text}` must have one value, or one for each of {count} lanes"
        ))),
    }
}

pub fn allows(
    source: &str,
    function: &str,
    arguments: &[&str],
    result: &str,
    options: &Options,
) -> Result<bool> {
    with_calls(source, function, arguments, options, |calls, notation| {
        let mut is_allowed = true;
        for (lane, call) in calls.iter().enumerate() {
            let result =
                notation.read(of_lane(result, lane, calls.len())?, &call.function.result)?;
            if result
                .iter()
                .any(|literal| matches!(literal, Literal::Address(_)))
            {
                return Err(Fault::usage("write a pointer in a result as a number"));
            }
            is_allowed &= crate::verify::allows(call, &result)?;
        }
        Ok(is_allowed)
    })
}

/// `then` gets one call for each lane.
fn with_calls<T>(
    source: &str,
    name: &str,
    arguments: &[&str],
    options: &Options,
    then: impl FnOnce(&[Call], &Notation) -> Result<T>,
) -> Result<T> {
    let module = &crate::pipeline::read_with(source, options)?;
    let layout = &layout(module, options)?;

    let name = name.strip_prefix('@').unwrap_or(name);
    let global = module.globals.values().find(|global| global.name == name);
    let Some((span, function)) =
        global.and_then(|global| Some((global.span, global.definition()?)))
    else {
        return Err(crate::suggest::unknown_function(name, module));
    };
    if arguments.len() != function.params.len() {
        let types: Vec<String> = function
            .params
            .iter()
            .map(|param| param.ty.to_string())
            .collect();
        let message = format!(
            "`{name}` takes ({}), and not {} values",
            types.join(", "),
            arguments.len()
        );
        return Err(Fault::usage(message));
    }
    let notation = Notation {
        module,
        layout,
        span,
    };
    let counts = arguments
        .iter()
        .map(|text| text.split(LANE_SEPARATOR).count());
    let count = counts.max().unwrap_or(1);
    let call = |lane: usize| {
        let arguments = (arguments.iter().zip(&function.params))
            .map(|(text, param)| notation.read(of_lane(text, lane, count)?, &param.ty))
            .collect::<Result<_>>()?;
        Ok(Call {
            module,
            layout,
            function,
            span,
            arguments,
        })
    };
    then(
        &(0..count).map(call).collect::<Result<Vec<_>>>()?,
        &notation,
    )
}

fn names_target(options: &Options) -> bool {
    options.target.is_some() || options.triple.is_some() || options.cpu.is_some()
}

/// The layout of the target that the compiler would choose, and without one the file's.
fn layout(module: &Module, options: &Options) -> Result<DataLayout> {
    match (Target::new(&options.into(), module), &module.data_layout) {
        (Ok(target), _) => Ok(target.layout),
        (Err(fault), _) if names_target(options) => Err(fault),
        (Err(_), Some((text, span))) if text.split('-').any(|entry| entry == "E") => {
            Err(Fault::unsupported(*span, "big-endian data"))
        }
        (Err(_), Some((text, span))) => {
            DataLayout::parse(text).map_err(|cause| Fault::malformed(*span, cause))
        }
        (Err(_), None) => Ok(DataLayout::default()),
    }
}
