//! Rewrites as plain IR the atomic intrinsics of earlier LLVMs, and accesses through 32-bit constant addresses.

use std::borrow::Cow;

use crate::ir::{
    Access, Atomicity, Binary, Cast, Function, GlobalKind, Instruction, Local, Metadata, Module,
    Opcode, Operand, Operation, Ordering, Type, Value,
};
use crate::target::edit::{define, local, rewrite};

const CONSTANT: Type = Type::Ptr(4);
/// The low half of a constant address. An attribute of the function gives the high half.
const SHORT_CONSTANT: Type = Type::Ptr(6);

pub fn module(module: &mut Cow<Module>) {
    for id in module.globals.keys() {
        let Some(function) = module.globals[id].definition() else {
            continue;
        };
        let mut instructions = function.blocks.values().flat_map(|own| &own.instructions);
        if instructions.any(|own| {
            old_update(module, &own.operation).is_some() || has_short_address(&own.operation)
        }) {
            let mut function = function.clone();
            rewrite(&mut function, |function, mut instruction, written| {
                if let Some(update) = old_update(module, &instruction.operation) {
                    make_atomic(&mut instruction, update);
                } else if has_short_address(&instruction.operation) {
                    widen_address(function, &mut instruction, written);
                }
                written.push(instruction);
            });
            module.to_mut().globals[id].kind = GlobalKind::Function(Box::new(function));
        }
    }
}

/// The `atomicrmw` that LLVM reads such a call as. Any other signature is refused later.
fn old_update(module: &Module, call: &Operation) -> Option<&'static str> {
    let name = call.intrinsic(module)?.strip_prefix("amdgcn.")?;
    let spaces = ["ds.", "global.atomic.", "flat.atomic.", "atomic."];
    let name = spaces.iter().find_map(|space| name.strip_prefix(space))?;
    let update = match (name, call.ty.scalar()) {
        ("fadd", Type::Float(_)) => "fadd",
        ("fmin" | "fmin.num", Type::Float(_)) => "fmin",
        ("fmax" | "fmax.num", Type::Float(_)) => "fmax",
        ("inc", Type::Int(32 | 64)) => "uinc_wrap",
        ("dec", Type::Int(32 | 64)) => "udec_wrap",
        ("csub", Type::Int(32)) => "usub_sat",
        ("cond.sub.u32", Type::Int(32)) => "usub_cond",
        _ => return None,
    };
    let [address, value, ..] = call.operands.as_slice() else {
        return None;
    };
    let is_number = call.ty.scalar() == &call.ty || update.starts_with('f');
    (matches!(address.ty, Type::Ptr(_)) && value.ty == call.ty && is_number).then_some(update)
}

/// Some calls go on with an ordering, a scope that never worked, and `volatile`.
fn make_atomic(instruction: &mut Instruction, update: &str) {
    let call = &mut instruction.operation;
    let ordering = match call.operands.get(2).and_then(Operand::literal) {
        Some(2) => Ordering::Monotonic,
        Some(4) => Ordering::Acquire,
        Some(5) => Ordering::Release,
        Some(6) => Ordering::AcqRel,
        _ => Ordering::SeqCst,
    };
    let scope = "agent".into();
    let access = Access {
        volatile: (call.operands.get(4)).is_some_and(|flag| flag.literal() != Some(0)),
        align: None,
        atomic: Some(Atomicity { ordering, scope }),
    };
    let operation = update.into();
    call.opcode = Opcode::AtomicRmw { operation, access };
    call.operands.truncate(2);
    let promises = [
        "amdgpu.no.fine.grained.memory",
        "amdgpu.ignore.denormal.mode",
    ];
    let promises = promises.map(|name| (name.into(), Metadata::Tuple(Vec::new())));
    instruction.metadata.extend(promises);
}

fn has_short_address(operation: &Operation) -> bool {
    let is_wide = |ty: &Type| matches!(ty, Type::Ptr(0 | 1 | 4));
    match (&operation.opcode, operation.operands.as_slice()) {
        (Opcode::Load(_), [address]) => address.ty == SHORT_CONSTANT,
        (Opcode::Cast(Cast::AddrSpace), [Operand { ty, .. }]) => {
            (*ty == SHORT_CONSTANT && is_wide(&operation.ty))
                || (is_wide(ty) && operation.ty == SHORT_CONSTANT)
        }
        _ => false,
    }
}

fn widen_address(
    function: &mut Function,
    instruction: &mut Instruction,
    written: &mut Vec<Instruction>,
) {
    let high = high_half(function);
    let span = instruction.span;
    let mut add = |opcode: Opcode, ty: Type, operands: Vec<Operand>| {
        let name = format!("address.{}", function.locals.len());
        let result = function.locals.push(Local { name, ty });
        written.push(define(function, result, opcode, operands, span));
        local(function, result)
    };
    let operation = &mut instruction.operation;
    let mut address = add(
        Opcode::Cast(Cast::PtrToInt),
        Type::Int(64),
        operation.operands.clone(),
    );
    if operation.operands[0].ty == SHORT_CONSTANT {
        let (ty, value) = (Type::Int(64), Value::Bits(u128::from(high) << 32));
        address = add(
            Opcode::Binary(Binary::Or),
            ty.clone(),
            vec![address, Operand { ty, value }],
        );
    }
    match operation.opcode {
        Opcode::Load(_) => address = add(Opcode::Cast(Cast::IntToPtr), CONSTANT, vec![address]),
        _ => operation.opcode = Opcode::Cast(Cast::IntToPtr),
    }
    operation.operands = vec![address];
}

fn high_half(function: &Function) -> u32 {
    let text = function.attributes.text("amdgpu-32bit-address-high-bits");
    let number = text.and_then(|text| match text.strip_prefix("0x") {
        Some(digits) => u32::from_str_radix(digits, 16).ok(),
        None => text.parse().ok(),
    });
    number.unwrap_or(0)
}
