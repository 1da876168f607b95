//! The caller's side of the `.param` convention.

use super::{BUFFER, Interface, Parameter, is_kernel};
use crate::error::{Fault, Result};
use crate::ir::{Attributes, Type, Value};
use crate::isa::abi::Extension;
use crate::isa::call::Prototype;
use crate::target::Job;
use crate::target::nvptx::header::function_behind;
use crate::target::nvptx::names;

/// The interface that a call passes its arguments through.
pub struct Outgoing {
    pub interface: Interface,
    /// The callee's declaration has the same shapes. Any other call goes through an address.
    pub is_declared: bool,
}

impl Outgoing {
    pub fn new(job: Job, prototype: &Prototype) -> Result<Self> {
        let Prototype { call, span, .. } = prototype;
        let callee = match call.callee.value {
            Value::Global(id) => function_behind(job.module, id),
            _ => None,
        };
        if callee.is_some_and(|(id, function)| is_kernel(job.module, id, function)) {
            return Err(Fault::unsupported(*span, "a call of a kernel"));
        }
        let is_variadic = call.fixed_arguments.is_some();
        let fixed =
            &prototype.arguments[..call.fixed_arguments.unwrap_or(prototype.arguments.len())];
        let declared = callee.map(|(_, function)| function).filter(|function| {
            let params = function.params.iter().map(|param| &param.ty);
            function.result == prototype.result
                && function.variadic == is_variadic
                && params.eq(fixed)
        });
        // The declaration settles the shape, and either side may ask for an extension.
        let declare = |name, ty, own: &Attributes, callee: Option<&Attributes>| -> Result<_> {
            let attributes = callee.unwrap_or(own);
            let mut parameter = Parameter::new(job.target, name, ty, attributes, false, *span)?;
            if parameter.extension == Extension::Undefined {
                parameter.extension = Extension::of(own);
            }
            Ok(parameter)
        };
        let plain = Attributes::default();
        let arguments = fixed.iter().zip(&call.argument_attributes);
        let arguments = arguments.chain(is_variadic.then_some((&BUFFER, &plain)));
        let params = arguments.enumerate().map(|(index, (ty, own))| {
            let callee =
                declared.and_then(|function| Some(&function.params.get(index)?.attributes));
            declare(format!("{}{index}", names::CALL_ARGUMENT), ty, own, callee)
        });
        let result = (prototype.result != Type::Void).then(|| {
            let callee = declared.map(|function| &function.result_attributes);
            let name = names::CALL_RESULT.into();
            declare(name, &prototype.result, &call.result_attributes, callee)
        });
        Ok(Self {
            interface: Interface {
                name: "_".into(),
                is_kernel: false,
                is_variadic,
                params: params.collect::<Result<_>>()?,
                result: result.transpose()?,
            },
            is_declared: declared.is_some(),
        })
    }
}
