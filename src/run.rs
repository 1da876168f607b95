//! Source text, a function's name and arguments come in, and what the interpreter makes of them goes out.

use crate::Options;
use crate::error::{Fault, Result};
use crate::ir::{self, DataLayout, Module};
use crate::meaning::interpret::notation::{Literal, Notation};
use crate::meaning::interpret::{Call, Interpreter, Scalar, Stop};
use crate::meaning::{Concrete, Word};
use crate::target::{Request, Target};

/// One result that the call may give.
pub fn run(source: &str, function: &str, arguments: &[&str], options: &Options) -> Result<String> {
    with_call(source, function, arguments, options, |call, notation| {
        if names_target(options) {
            let scalars = crate::verify::check::run_compiled(call, options)?;
            return notation.write(&mut scalars.into_iter().map(Some), &call.function.result);
        }
        let outcome = Interpreter::new(&mut Concrete::default(), call).run();
        let scalars = outcome.map_err(|(Stop::Undefined(fault) | Stop::Refused(fault))| fault)?;
        let bits = |scalar: &Scalar<Word>| scalar.poison.is_zero().then(|| scalar.bits.bits());
        notation.write(&mut scalars.iter().map(bits), &call.function.result)
    })
}

pub fn allows(
    source: &str,
    function: &str,
    arguments: &[&str],
    result: &str,
    options: &Options,
) -> Result<bool> {
    with_call(source, function, arguments, options, |call, notation| {
        let result = notation.read(result, &call.function.result)?;
        if result
            .iter()
            .any(|literal| matches!(literal, Literal::Address(_)))
        {
            return Err(Fault::usage("write a pointer in a result as a number"));
        }
        crate::verify::allows(call, &result)
    })
}

fn with_call<T>(
    source: &str,
    name: &str,
    arguments: &[&str],
    options: &Options,
    then: impl FnOnce(&Call, &Notation) -> Result<T>,
) -> Result<T> {
    let module = &ir::parse(source)?;
    ir::verify(module)?;
    let layout = &layout(module, options)?;

    let name = name.strip_prefix('@').unwrap_or(name);
    let global = module.globals.values().find(|global| global.name == name);
    let Some((span, function)) =
        global.and_then(|global| Some((global.span, global.definition()?)))
    else {
        return Err(Fault::usage(format!(
            "the file defines no function `{name}`"
        )));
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
    let arguments = (arguments.iter().zip(&function.params))
        .map(|(text, param)| notation.read(text, &param.ty))
        .collect::<Result<_>>()?;
    then(
        &Call {
            module,
            layout,
            function,
            span,
            arguments,
        },
        &notation,
    )
}

fn names_target(options: &Options) -> bool {
    options.target.is_some() || options.triple.is_some() || options.cpu.is_some()
}

/// The layout of the target that the compiler would choose, and without one the file's.
fn layout(module: &Module, options: &Options) -> Result<DataLayout> {
    let request = Request {
        position_independent: options.position_independent,
        name: options.target.clone(),
        triple: options.triple.clone(),
        cpu: options.cpu.clone(),
        features: options.features.clone(),
    };
    match (Target::new(&request, module), &module.data_layout) {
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
