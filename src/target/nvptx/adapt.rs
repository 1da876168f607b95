//! Rewrites what is peculiar to NVVM's IR as plain IR. A module that has none of it is not copied.

mod accesses;
mod by_value;
mod reflect;

use std::borrow::Cow;

use crate::error::{Result, Span};
use crate::ir::{
    Cast, Flags, Function, GlobalId, GlobalKind, Instruction, Local, LocalId, Module, Opcode,
    Operand, Operation, Type, Value,
};
use crate::target::Target;

pub fn module(target: &Target, module: &mut Cow<Module>) -> Result<()> {
    let declares = |is_wanted: fn(&str) -> bool| {
        let mut names = module.globals.values().map(|global| &*global.name);
        names.any(is_wanted)
    };
    let (reflects, accesses) = (declares(reflect::is_query), declares(accesses::is_builtin));
    for id in module.globals.keys().collect::<Vec<GlobalId>>() {
        let Some(function) = module.globals[id].definition() else {
            continue;
        };
        let mut function = Cow::Borrowed(function);
        if reflects {
            reflect::answer(target, module, function.to_mut())?;
        }
        if accesses {
            accesses::replace(module, function.to_mut());
        }
        if target.features.has("relaxed-atomics") {
            accesses::relax(function.to_mut());
        }
        if super::abi::is_kernel(module, id, &function) {
            by_value::leave_in_place(module, &mut function);
        }
        if let Cow::Owned(function) = function {
            module.to_mut().globals[id].kind = GlobalKind::Function(Box::new(function));
        }
    }
    Ok(())
}

fn local(function: &Function, id: LocalId) -> Operand {
    Operand {
        ty: function.locals[id].ty.clone(),
        value: Value::Local(id),
    }
}

/// A new local, named after another.
fn companion(function: &mut Function, of: LocalId, ty: Type) -> LocalId {
    let name = format!("{}.{}", function.locals[of].name, function.locals.len());
    function.locals.push(Local { name, ty })
}

fn define(
    function: &Function,
    result: LocalId,
    opcode: Opcode,
    operands: Vec<Operand>,
    span: Span,
) -> Instruction {
    Instruction {
        result: Some(result),
        operation: Operation {
            opcode,
            ty: function.locals[result].ty.clone(),
            flags: Flags::empty(),
            operands,
        },
        metadata: Vec::new(),
        span,
    }
}

/// Defines `result` as the same address in its own space.
fn cast(function: &Function, result: LocalId, address: Operand, span: Span) -> Instruction {
    let opcode = Opcode::Cast(Cast::AddrSpace);
    define(function, result, opcode, vec![address], span)
}

/// Replaces each instruction by those that `expand` adds to its last argument.
fn rewrite(
    function: &mut Function,
    mut expand: impl FnMut(&mut Function, Instruction, &mut Vec<Instruction>),
) {
    for block in function.blocks.keys() {
        let mut written = Vec::new();
        for instruction in std::mem::take(&mut function.blocks[block].instructions) {
            expand(function, instruction, &mut written);
        }
        function.blocks[block].instructions = written;
    }
}
