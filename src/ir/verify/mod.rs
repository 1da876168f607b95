//! A [`Module`] comes in, and the first rule of the IR that it breaks goes out.
//!
//! Afterwards the control flow is well formed, definitions dominate their uses in reachable code,
//! and every operation and common intrinsic has the operands and the types that it should.

mod flow;
mod intrinsic;
mod operation;

use rayon::prelude::*;

use super::parse::MAX_DEPTH;
use super::{
    Attribute, Attributes, Function, Global, GlobalId, GlobalKind, Linkage, Metadata, Module,
    Opcode, Operand, Operation, Type, Value,
};
use crate::error::{Fault, Result};

/// The cause of a fault that has yet to get its place.
type Check = std::result::Result<(), String>;

macro_rules! require {
    ($condition:expr, $($message:tt)+) => {{
        let holds: bool = $condition;
        if !holds {
            return Err(format!($($message)+));
        }
    }};
}
use require;

/// LLVM's own limit.
const MAX_ALIGN: u64 = 1 << 32;

/// A module with fewer globals is verified before the threads would have started.
const LEAST_FOR_THREADS: usize = 200;

pub fn verify(module: &Module) -> Result<()> {
    let globals = module.globals.values().as_slice();
    let fault = |global: &Global| verify_global(module, global).err();
    let first = match globals.len() < LEAST_FOR_THREADS {
        true => globals.iter().find_map(fault),
        false => globals.par_iter().find_map_first(fault),
    };
    first.map_or_else(|| aliases(module), Err)
}

fn verify_global(module: &Module, global: &Global) -> Result<()> {
    let function = match &global.kind {
        GlobalKind::Function(function) => Some(&**function),
        _ => None,
    };
    let context = Context { module, function };
    context
        .global(global)
        .map_err(|cause| Fault::malformed(global.span, cause))?;
    let Some(function) = global.definition() else {
        return Ok(());
    };
    for instruction in function
        .blocks
        .values()
        .flat_map(|block| &block.instructions)
    {
        let defined = instruction.result.map_or(Some(&Type::Void), |local| {
            function.locals.get(local).map(|local| &local.ty)
        });
        if defined != Some(&instruction.operation.ty) {
            return Err(Fault::malformed(
                instruction.span,
                "the result does not have the operation's type",
            ));
        }
        context
            .operation(&instruction.operation)
            .map_err(
                |cause| match intrinsic::is_outdated(module, &instruction.operation) {
                    true => Fault::unsupported(
                        instruction.span,
                        "this intrinsic's operands as LLVM 6 or earlier had them",
                    )
                    .with_help("convert the file with `opt -S`"),
                    false => Fault::malformed(instruction.span, cause),
                },
            )?;
    }
    flow::verify(function, global.span)
}

fn aliases(module: &Module) -> Result<()> {
    let behind = |&id: &GlobalId| match &module.globals[id].kind {
        GlobalKind::Alias(target) => base(target),
        _ => None,
    };
    for (id, global) in &module.globals {
        let chain = || std::iter::successors(behind(&id), behind);
        if chain().nth(MAX_DEPTH as usize).is_some() {
            return Err(
                match chain().take(MAX_DEPTH as usize).any(|other| other == id) {
                    true => Fault::malformed(global.span, "this alias leads back to itself"),
                    false => Fault::limit(
                        global.span,
                        format!("this alias leads through over {MAX_DEPTH} others"),
                    ),
                },
            );
        }
    }
    Ok(())
}

/// The global that a constant address is reckoned from.
fn base(address: &Operand) -> Option<GlobalId> {
    match &address.value {
        Value::Global(id) => Some(*id),
        Value::Expression(operation) => base(operation.operands.first()?),
        _ => None,
    }
}

struct Context<'a> {
    module: &'a Module,
    function: Option<&'a Function>,
}

impl Context<'_> {
    fn global(&self, global: &Global) -> Check {
        alignment(global.align)?;
        match &global.kind {
            GlobalKind::Variable(variable) => {
                let Some(initializer) = &variable.initializer else {
                    return Ok(());
                };
                sized(&variable.ty)?;
                same_type("the initializer", &initializer.ty, &variable.ty)?;
                self.operand(initializer)
            }
            GlobalKind::Alias(target) => {
                same_type(
                    "the alias's target",
                    &target.ty,
                    &Type::Ptr(global.address_space),
                )?;
                self.operand(target)
            }
            GlobalKind::Function(function) => {
                if function.blocks.is_empty() {
                    let is_external =
                        matches!(global.linkage, Linkage::External | Linkage::ExternWeak);
                    require!(
                        is_external,
                        "a declaration cannot have {} linkage",
                        global.linkage.name()
                    );
                } else {
                    require!(
                        !global.name.starts_with("llvm."),
                        "an intrinsic cannot have a body"
                    );
                }
                attributes(&function.result_attributes, &function.result)?;
                function
                    .params
                    .iter()
                    .try_for_each(|param| attributes(&param.attributes, &param.ty))
            }
        }
    }

    fn operation(&self, operation: &Operation) -> Check {
        operation
            .inputs()
            .try_for_each(|operand| self.operand(operand))?;
        operation::check(operation)?;
        match (&operation.opcode, self.function) {
            (Opcode::Ret, Some(function)) => {
                let returned = operation
                    .operands
                    .first()
                    .map_or(&Type::Void, |operand| &operand.ty);
                same_type("the returned value", returned, &function.result)
            }
            (Opcode::Call(call), _) => {
                attributes(&call.result_attributes, &operation.ty)?;
                for (list, argument) in call.argument_attributes.iter().zip(&operation.operands) {
                    attributes(list, &argument.ty)?;
                }
                match call.callee.value {
                    Value::Global(callee) => {
                        intrinsic::check(&self.module.globals[callee], operation)
                    }
                    _ => Ok(()),
                }
            }
            _ => Ok(()),
        }
    }

    fn operand(&self, operand: &Operand) -> Check {
        let ty = &operand.ty;
        let fits = match (&operand.value, ty) {
            (Value::Local(id), _) => {
                let local = self.function.and_then(|function| function.locals.get(*id));
                let local = local.ok_or("a value of another function is used")?;
                require!(
                    local.ty == *ty,
                    "`%{}` has type {}, but is used as {ty}",
                    local.name,
                    local.ty
                );
                true
            }
            (Value::Global(id), _) => {
                let global = self
                    .module
                    .globals
                    .get(*id)
                    .ok_or("a global of another module is used")?;
                let pointer = Type::Ptr(global.address_space);
                require!(
                    pointer == *ty,
                    "`@{}` has type {pointer}, but is used as {ty}",
                    global.name
                );
                true
            }
            (Value::Bits(bits), Type::Int(width)) => 128 - bits.leading_zeros() <= *width,
            (Value::Bits(bits), Type::Float(kind)) => 128 - bits.leading_zeros() <= kind.bits(),
            (Value::Zero | Value::Undefined, _) => *ty != Type::Void && !ty.is_opaque("label"),
            (Value::Other(_), _) => true,
            (Value::Aggregate(elements), _) => return self.aggregate(elements, ty),
            (Value::Splat(lane), Type::Vector { element, .. }) => {
                self.operand(lane)?;
                lane.ty == **element
            }
            (Value::Bytes(bytes), Type::Int(width)) => bytes.len() == width.div_ceil(8) as usize,
            (Value::Bytes(bytes), Type::Array { length, element }) => {
                require!(
                    bytes.len() as u64 == *length,
                    "a string of {} bytes does not have type {ty}",
                    bytes.len()
                );
                **element == Type::Int(8)
            }
            (Value::Expression(operation), _) => {
                self.operation(operation)?;
                operation.ty == *ty
            }
            (Value::Metadata(metadata), _) => {
                if let Metadata::Value(inner) = &**metadata {
                    self.operand(inner)?;
                }
                ty.is_opaque("metadata")
            }
            _ => false,
        };
        require!(fits, "a constant here does not have type {ty}");
        Ok(())
    }

    fn aggregate(&self, elements: &[Operand], ty: &Type) -> Check {
        let length = match ty {
            Type::Vector {
                lanes,
                scalable: false,
                ..
            } => u64::from(*lanes),
            Type::Array { length, .. } => *length,
            Type::Struct { fields, .. } => fields.len() as u64,
            _ => return Err(format!("a list of elements cannot have type {ty}")),
        };
        require!(
            elements.len() as u64 == length,
            "{ty} has {length} elements, but the constant has {}",
            elements.len()
        );
        for (index, element) in (0..).zip(elements) {
            same_type(
                "an element",
                &element.ty,
                ty.member(&[index]).unwrap_or(ty.scalar()),
            )?;
            self.operand(element)?;
        }
        Ok(())
    }
}

fn same_type(what: &str, found: &Type, wanted: &Type) -> Check {
    require!(
        found == wanted,
        "{what} has type {found}, but must have type {wanted}"
    );
    Ok(())
}

fn alignment(align: Option<u64>) -> Check {
    let align = align.unwrap_or(1);
    require!(
        align.is_power_of_two() && align <= MAX_ALIGN,
        "the alignment {align} is not a power of two up to 2^32"
    );
    Ok(())
}

fn sized(ty: &Type) -> Check {
    match ty {
        Type::Array { element, .. } => sized(element),
        Type::Struct { fields, .. } => fields.iter().try_for_each(sized),
        Type::Opaque(name) if name.starts_with("target(") || name.starts_with("x86_") => Ok(()),
        Type::Void | Type::Opaque(_) => Err(format!("{ty} has no size")),
        _ => Ok(()),
    }
}

fn attributes(attributes: &Attributes, ty: &Type) -> Check {
    for attribute in &attributes.0 {
        match (attribute, ty.scalar()) {
            (Attribute::Range(low, high), Type::Int(width)) => require!(
                128 - (low | high).leading_zeros() <= *width,
                "the range is wider than {ty}"
            ),
            (Attribute::Range(..), _) => return Err(format!("a range does not apply to {ty}")),
            (Attribute::Number(name, align), _) if name == "align" => alignment(Some(*align))?,
            (Attribute::Typed(name, pointee), _) if name != "elementtype" => {
                require!(
                    matches!(ty, Type::Ptr(_)),
                    "`{name}` does not apply to {ty}"
                );
                sized(pointee)?;
            }
            _ => {}
        }
    }
    Ok(())
}
