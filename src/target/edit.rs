//! The steps of rewriting a function's IR, which `Backend::adapt` is made of.

use crate::error::Span;
use crate::ir::{
    Cast, Flags, Function, Instruction, Local, LocalId, Opcode, Operand, Operation, Type, Value,
};

pub fn local(function: &Function, id: LocalId) -> Operand {
    Operand {
        ty: function.locals[id].ty.clone(),
        value: Value::Local(id),
    }
}

/// A new local, named after another.
pub fn companion(function: &mut Function, of: LocalId, ty: Type) -> LocalId {
    let name = format!("{}.{}", function.locals[of].name, function.locals.len());
    function.locals.push(Local { name, ty })
}

pub fn define(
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
pub fn cast(function: &Function, result: LocalId, address: Operand, span: Span) -> Instruction {
    let opcode = Opcode::Cast(Cast::AddrSpace);
    define(function, result, opcode, vec![address], span)
}

/// Replaces each instruction by those that `expand` adds to its last argument.
pub fn rewrite(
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
