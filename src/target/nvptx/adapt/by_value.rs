//! Leaves a kernel's `byval` parameters where they arrive, if the kernel only reads them.

use std::borrow::Cow;

use cranelift_entity::{EntitySet, SecondaryMap};

use crate::ir::{Function, Instruction, LocalId, Module, Opcode, Param, Type, Value};
use crate::target::edit::{cast, companion, local, rewrite};
use crate::target::nvptx::space;

/// For each local, the instructions that use it, and as which operand.
type Uses<'a> = SecondaryMap<LocalId, Vec<(&'a Instruction, usize)>>;

fn uses(function: &Function) -> Uses<'_> {
    let mut uses = Uses::new();
    let blocks = function.blocks.values();
    for instruction in blocks.flat_map(|block| &block.instructions) {
        for (index, operand) in instruction.operation.operands.iter().enumerate() {
            if let Value::Local(id) = operand.value {
                uses[id].push((instruction, index));
            }
        }
    }
    uses
}

/// The results of the loads from a parameter, unless it may be written or its address escapes.
fn loads_from(module: &Module, uses: &Uses, param: &Param) -> Option<Vec<LocalId>> {
    let is_constant = param.attributes.text("nvvm.grid_constant").is_some();
    let (mut addresses, mut loads) = (vec![param.local], Vec::new());
    while let Some(address) = addresses.pop() {
        for &(user, index) in &uses[address] {
            let copies = matches!(user.operation.intrinsic(module), Some("memcpy" | "memmove"));
            match &user.operation.opcode {
                Opcode::GetElementPtr(_) => addresses.extend(user.result),
                Opcode::Load(access) if access.atomic.is_none() => loads.extend(user.result),
                _ if is_constant || (copies && index == 1) => {}
                _ => return None,
            }
        }
    }
    Some(loads)
}

pub fn leave_in_place(module: &Module, function: &mut Cow<Function>) {
    let generic = Type::Ptr(space::GENERIC);
    let is_by_value = |param: &Param| param.attributes.has("byval") && param.ty == generic;
    if !function.params.iter().any(is_by_value) {
        return;
    }
    let (uses, mut in_place, mut loaded) = (uses(function), Vec::new(), EntitySet::new());
    for (index, param) in function.params.iter().enumerate() {
        if is_by_value(param)
            && let Some(loads) = loads_from(module, &uses, param)
        {
            in_place.push(index);
            loads.into_iter().for_each(|load| _ = loaded.insert(load));
        }
    }
    let function = function.to_mut();
    let entry = function.blocks.keys().next().expect("it is a definition");
    let span = function.blocks[entry].instructions[0].span;
    let mut casts = Vec::new();
    for index in in_place {
        let (address, ty) = (function.params[index].local, Type::Ptr(space::PARAMETER));
        let own = companion(function, address, ty.clone());
        (function.params[index].local, function.params[index].ty) = (own, ty);
        casts.push(cast(function, address, local(function, own), span));
    }
    function.blocks[entry].instructions.splice(..0, casts);

    // The host can only pass addresses in global memory.
    rewrite(function, |function, mut instruction, written| {
        let (span, is_pointer) = (instruction.span, instruction.operation.ty == generic);
        let Some(pointer) = instruction
            .result
            .filter(|&id| is_pointer && loaded.contains(id))
        else {
            return written.push(instruction);
        };
        let raw = companion(function, pointer, generic.clone());
        let global = companion(function, pointer, Type::Ptr(space::GLOBAL));
        instruction.result = Some(raw);
        written.push(instruction);
        written.push(cast(function, global, local(function, raw), span));
        written.push(cast(function, pointer, local(function, global), span));
    });
}
