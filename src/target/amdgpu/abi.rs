//! Where arguments and results lie, as LLVM lays them out for callable functions and pixel shaders.

use std::ops::Range;

use super::cpu::Cpu;
use super::registers::{FIRST_VECTOR, FREE_SCALARS};
use super::shader;
use crate::error::{Fault, Result};
use crate::ir::{Attributes, Convention, Type};
use crate::isa::Bank;
use crate::isa::abi::{Content, Extension, Location, Place, Signature, Slot, leaves};
use crate::target::Job;

/// v31 carries the work-item ids.
const ARGUMENT_VECTORS: u16 = 31;
const RESULT_VECTORS: usize = 32;
const SHADER_VECTORS: u16 = 136;
const SHADER_SCALARS: u16 = 44;

/// The scalar registers that a caller fills, unless the function has all the attributes that decline them.
const IMPLICIT_INPUTS: [(Range<u16>, &[&str]); 8] = [
    (4..6, &["dispatch-ptr"]),
    (6..8, &["queue-ptr"]),
    (8..10, &["implicitarg-ptr"]),
    (10..12, &["dispatch-id"]),
    (12..13, &["workgroup-id-x", "cluster-id-x"]),
    (13..14, &["workgroup-id-y", "cluster-id-y"]),
    (14..15, &["workgroup-id-z", "cluster-id-z"]),
    (15..16, &["lds-kernel-id"]),
];

/// One register's worth of a value.
struct Part {
    content: Content,
    is_float: bool,
    /// A scalar with fewer bits than this leaves the rest to its `signext` or `zeroext`.
    width: u32,
}

/// The places that are still free.
struct Places {
    banks: (Bank, Bank),
    scalars: std::vec::IntoIter<u16>,
    vectors: Range<u16>,
    /// A shader has no stack.
    stack: Option<u32>,
}

impl Places {
    fn new(job: Job, scalars: Vec<u16>, vectors: u16, stack: Option<u32>) -> Self {
        Self {
            banks: (job.isa.bank("s"), job.isa.bank("v")),
            scalars: scalars.into_iter(),
            vectors: FIRST_VECTOR..FIRST_VECTOR + vectors,
            stack,
        }
    }

    /// A callable function's `inreg` arguments overflow into vector registers, and those onto the stack.
    fn next(&mut self, wants_scalar: bool) -> Option<(Bank, Location)> {
        let (scalar, vector) = self.banks;
        if wants_scalar {
            let unit = self.scalars.next();
            if unit.is_some() || self.stack.is_none() {
                return Some((scalar, Location::Register(unit?)));
            }
        }
        if let Some(unit) = self.vectors.next() {
            return Some((vector, Location::Register(unit)));
        }
        let offset = self.stack?;
        self.stack = Some(offset + 4);
        Some((vector, Location::Memory(Place::Argument { offset })))
    }

    fn slot(&mut self, part: Part, attributes: &Attributes, wants_scalar: bool) -> Option<Slot> {
        let (bank, location) = self.next(wants_scalar)?;
        let extension = match location {
            Location::Register(_) => Extension::of(attributes),
            Location::Memory(_) => Extension::Undefined,
        };
        let width = match (extension, location) {
            (Extension::Undefined, Location::Register(_)) => part.width,
            _ => 32,
        };
        let content = match part.content {
            Content::Lanes { leaves, .. } if leaves.len() == 1 => Content::Lanes {
                leaves,
                stride: width,
            },
            other => other,
        };
        Some(Slot {
            width,
            content,
            extension,
            bank,
            location,
            uniform: bank == self.banks.0,
        })
    }
}

/// Vectors of 16-bit lanes go two to a register. Every other scalar has its own, or two.
fn parts(job: Job, ty: &Type) -> Result<Vec<Part>> {
    let leaves = leaves(&job.target.layout, ty, job.global.span)?;
    let mut runs = Vec::new();
    if !leaves.is_empty() {
        collect_runs(ty, &mut runs);
    }
    let (mut parts, mut start) = (Vec::new(), 0);
    for length in runs {
        let (ty, end) = (leaves[start].ty, start + length);
        let part = |content: Content, width: u32| Part {
            content,
            is_float: ty.format().is_some(),
            width,
        };
        let stride = ty.bits().next_power_of_two();
        let together = if ty.bits() == 16 { 2 } else { 1 };
        for leaf in (start..end).step_by(together) {
            if stride == 64 {
                parts.extend([false, true].map(|high| part(Content::Half { leaf, high }, 32)));
                continue;
            }
            let leaves = leaf..end.min(leaf + together);
            let is_short = ty.bits() == 16 && leaves.len() == 1;
            let width = if is_short { 16 } else { 32 };
            parts.push(part(Content::Lanes { leaves, stride }, width));
        }
        start = end;
    }
    Ok(parts)
}

/// The number of lanes in each vector or scalar of the type.
fn collect_runs(ty: &Type, runs: &mut Vec<usize>) {
    match ty {
        Type::Struct { fields, .. } => fields.iter().for_each(|field| collect_runs(field, runs)),
        Type::Array { length: 0, .. } => {}
        Type::Array { length, element } => {
            let start = runs.len();
            collect_runs(element, runs);
            let one = start..runs.len();
            if !one.is_empty() {
                (1..*length).for_each(|_| runs.extend_from_within(one.clone()));
            }
        }
        _ => runs.push(ty.lanes() as usize),
    }
}

fn argument_scalars(job: Job) -> Vec<u16> {
    let declines = |input: &&str| {
        let attribute = format!("amdgpu-no-{input}");
        job.function.attributes.text(&attribute).is_some()
    };
    let is_implicit = |unit: &u16| {
        let mut inputs = IMPLICIT_INPUTS.iter();
        inputs.any(|(units, names)| units.contains(unit) && !names.iter().all(declines))
    };
    let has_descriptor = Cpu::new(&job.isa.features).buffer_stack;
    let first = if has_descriptor { 4 } else { 0 };
    (first..FREE_SCALARS)
        .filter(|unit| !is_implicit(unit))
        .collect()
}

fn check(job: Job) -> Result<()> {
    let function = job.function;
    let unsupported = |construct: String| Err(Fault::unsupported(job.global.span, construct));
    match &function.convention {
        Convention::C => {}
        Convention::AmdgpuPs => shader::check_system(job)?,
        other => return unsupported(format!("the calling convention {}", other.name())),
    }
    let has = |feature: &str| job.isa.has(feature);
    let lacks_wave = match has("wavefrontsize64") {
        true => has("gfx1250") || has("wavefrontsize32"),
        false => has("gfx9"),
    };
    if lacks_wave {
        return unsupported(format!("this wave size on {}", job.target.cpu));
    }
    if function.variadic {
        return unsupported("a variadic function".into());
    }
    let is_used = |name: &&str| function.params.iter().any(|p| p.attributes.has(name));
    match ["byval", "inalloca", "preallocated"]
        .into_iter()
        .find(is_used)
    {
        Some(name) => unsupported(format!("a `{name}` parameter")),
        None => Ok(()),
    }
}

pub fn signature(job: Job) -> Result<Signature> {
    check(job)?;
    let is_shader = shader::is_shader(job);
    let places = |scalars: Vec<u16>, vectors: u16| match is_shader {
        true => Places::new(job, (0..SHADER_SCALARS).collect(), SHADER_VECTORS, None),
        false => Places::new(job, scalars, vectors, Some(0)),
    };
    let overflow = || Fault::limit(job.global.span, "a shader's values must fit in registers");
    let mut arguments = places(argument_scalars(job), ARGUMENT_VECTORS);
    let mut signature = Signature::default();

    let result = parts(job, &job.function.result)?;
    if result.len() > RESULT_VECTORS && !is_shader {
        signature.result_pointer = arguments.next(false);
    } else {
        let mut results = places(Vec::new(), RESULT_VECTORS as u16);
        for part in result {
            // A shader returns its integers in scalar registers.
            let wants_scalar = is_shader && !part.is_float;
            let slot = results.slot(part, &job.function.result_attributes, wants_scalar);
            signature.result.push(slot.ok_or_else(overflow)?);
        }
    }
    for param in &job.function.params {
        let inreg = param.attributes.has("inreg");
        let parts = parts(job, &param.ty)?.into_iter();
        let slots = parts.map(|part| arguments.slot(part, &param.attributes, inreg));
        let slots = slots.collect::<Option<_>>().ok_or_else(overflow)?;
        signature.params.push(slots);
    }
    Ok(signature)
}

/// The bytes of each lane's stack that the arguments take.
pub fn stack_argument_bytes(signature: &Signature) -> u32 {
    let slots = signature.params.iter().flatten();
    let in_memory = slots.filter(|slot| matches!(slot.location, Location::Memory(_)));
    4 * in_memory.count() as u32
}
