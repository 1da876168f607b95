//! Where arguments and results lie, as LLVM lays them out for callable functions and shaders.

mod places;

use super::cpu::Cpu;
use super::inputs::{self, Inputs, Launch};
use super::registers::RETURN_ADDRESS;
use super::role::{Role, System};
use super::segment::Segment;
use super::survey::{self, Survey};
use crate::error::{Fault, Result, Span};
use crate::ir::{Attributes, GlobalKind, Type};
use crate::isa::abi::{Implicit, Signature};
use crate::isa::call::Prototype;
use crate::target::Job;
use places::{Places, parts};

/// v31 carries the work-item ids.
const ARGUMENT_VECTORS: u16 = 31;
const RESULT_VECTORS: usize = 32;
const SHADER_VECTORS: u16 = 136;
const SHADER_SCALARS: u16 = 44;

/// What decides the layout, for a definition and for a call alike.
struct Header<'a> {
    is_shader: bool,
    /// The implicit inputs whose registers no argument may take.
    accepted: Inputs,
    params: Vec<(&'a Type, Attributes)>,
    result: (&'a Type, &'a Attributes),
    is_variadic: bool,
    span: Span,
}

fn lay_out(job: Job, header: Header) -> Result<Signature> {
    let Header {
        is_shader, span, ..
    } = header;
    let layout = &job.target.layout;
    let places = |scalars: Vec<u16>, vectors: u16| match is_shader {
        true => Places::new(job, (0..SHADER_SCALARS).collect(), SHADER_VECTORS, None),
        false => Places::new(job, scalars, vectors, Some(0)),
    };
    let overflow = || match is_shader {
        true => Fault::limit(span, "a shader's values must fit in registers"),
        false => Fault::limit(span, "the arguments take over 128 KiB of the stack"),
    };
    let first = if Cpu::new(&job.isa.features).buffer_stack {
        4
    } else {
        0
    };
    let scalars = (first..RETURN_ADDRESS).filter(|&unit| !header.accepted.occupy(unit));
    let mut arguments = places(scalars.collect(), ARGUMENT_VECTORS);
    let mut signature = Signature::default();

    let result = parts(layout, header.result.0, span)?;
    if result.len() > RESULT_VECTORS && !is_shader {
        signature.result_pointer = arguments.next(false);
    } else {
        let mut results = places(Vec::new(), RESULT_VECTORS as u16);
        for part in result {
            // A shader returns its integers in scalar registers.
            let wants_scalar = is_shader && !part.is_float;
            let slot = results.slot(part, header.result.1, wants_scalar);
            signature.result.push(slot.ok_or_else(overflow)?);
        }
    }
    for (ty, attributes) in &header.params {
        if let Some(name) = ["inalloca", "preallocated"]
            .into_iter()
            .find(|name| attributes.has(name))
        {
            return Err(Fault::unsupported(span, format!("a `{name}` parameter")));
        }
        let slots = match attributes.ty("byval") {
            Some(_) if layout.scalar_bits(ty) != 32 => {
                return Err(Fault::unsupported(
                    span,
                    "a `byval` parameter outside private memory",
                ));
            }
            Some(object) => {
                let align = attributes
                    .number("align")
                    .unwrap_or_else(|| layout.align(object));
                arguments
                    .by_value(layout.alloc_size(object), align)
                    .map(|slot| vec![slot])
            }
            None => {
                let parts = parts(layout, ty, span)?.into_iter();
                parts
                    .map(|part| arguments.slot(part, attributes, attributes.has("inreg")))
                    .collect()
            }
        };
        signature.params.push(slots.ok_or_else(overflow)?);
    }
    // The further arguments lie in the caller's frame, and their flat address is one more.
    if header.is_variadic {
        if arguments.vectors.len() == 1 {
            return Err(Fault::unsupported(
                span,
                "further arguments after exactly 30 registers of fixed ones",
            ));
        }
        let (bank, location) = arguments.next(false).ok_or_else(overflow)?;
        arguments.next(false);
        signature.implicit.push(Implicit {
            name: "va-buffer",
            width: 64,
            bank,
            location,
            uniform: false,
        });
    }
    signature.stack_bytes = arguments.stack.unwrap_or(0);
    Ok(signature)
}

fn checked_role(job: Job) -> Result<Role> {
    let unsupported = |construct: String| Fault::unsupported(job.global.span, construct);
    let convention = &job.function.convention;
    let role = Role::named(convention)
        .ok_or_else(|| unsupported(format!("the calling convention {}", convention.name())))?;
    if role.is_shader() && System::of(job.target) == System::Hsa {
        return Err(
            unsupported("a shader for amdhsa".into()).with_help("use the triple amdgcn-amd-mesa3d")
        );
    }
    let has = |feature: &str| job.isa.has(feature);
    let lacks_wave = match has("wavefrontsize64") {
        true => has("gfx1250") || has("wavefrontsize32"),
        false => has("gfx9"),
    };
    if lacks_wave {
        return Err(unsupported(format!("this wave size on {}", job.target.cpu)));
    }
    Survey::of(job.target)
        .local
        .check(job.isa, job.module, job.id, role)?;
    Ok(role)
}

pub fn signature(job: Job) -> Result<Signature> {
    let (role, function) = (checked_role(job)?, job.function);
    let mut signature = match role {
        Role::Kernel if function.result != Type::Void || function.variadic => {
            return Err(Fault::malformed(
                job.global.span,
                "a kernel has no result and no further arguments",
            ));
        }
        Role::Kernel
            if function
                .params
                .iter()
                .any(|param| param.attributes.has("byval")) =>
        {
            return Err(Fault::malformed(
                job.global.span,
                "a kernel takes `byref`, not `byval`",
            ));
        }
        Role::Kernel => Signature {
            params: Segment::new(job.target, job.module, function, Launch::of(job).has_hidden)
                .slots(job)?,
            ..Signature::default()
        },
        _ => lay_out(
            job,
            Header {
                is_shader: role.is_shader(),
                accepted: Inputs::accepted(&function.attributes),
                params: function
                    .params
                    .iter()
                    .map(|param| (&param.ty, param.attributes.clone()))
                    .collect(),
                result: (&function.result, &function.result_attributes),
                is_variadic: function.variadic,
                span: job.global.span,
            },
        )?,
    };
    signature.implicit.extend(inputs::received(job));
    Ok(signature)
}

pub fn call_signature(job: Job, prototype: &Prototype) -> Result<Signature> {
    let Prototype { call, span, .. } = prototype;
    let (accepted, named) = survey::accepted_by(job.module, call);
    let callee = named.and_then(|id| match &job.module.globals[id].kind {
        GlobalKind::Function(function) => Some(function),
        _ => None,
    });
    let mut conventions = callee
        .map(|callee| &callee.convention)
        .into_iter()
        .chain([&call.convention]);
    if let Some(other) =
        conventions.find(|convention| Role::named(convention) != Some(Role::Callable))
    {
        return Err(Fault::unsupported(
            *span,
            format!("a call with the convention {}", other.name()),
        ));
    }
    if Role::of(job.function).is_shader() {
        return Err(Fault::unsupported(*span, "a call from a shader"));
    }
    // An attribute counts whether the call or the callee carries it.
    let attributes = |index: usize| {
        let declared = callee
            .and_then(|callee| callee.params.get(index))
            .map(|param| &param.attributes);
        let lists = call
            .argument_attributes
            .get(index)
            .into_iter()
            .chain(declared);
        Attributes(lists.flat_map(|list| list.0.clone()).collect())
    };
    let fixed = prototype
        .arguments
        .iter()
        .take(call.fixed_arguments.unwrap_or(usize::MAX));
    let mut signature = lay_out(
        job,
        Header {
            is_shader: false,
            accepted,
            params: fixed
                .enumerate()
                .map(|(index, ty)| (ty, attributes(index)))
                .collect(),
            result: (&prototype.result, &call.result_attributes),
            is_variadic: call.fixed_arguments.is_some(),
            span: *span,
        },
    )?;
    signature.implicit.extend(inputs::for_callee(
        job,
        Survey::of(job.target).needed_by(job.module, call),
    ));
    Ok(signature)
}
