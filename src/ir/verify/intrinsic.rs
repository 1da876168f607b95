//! A direct call comes in. If it calls an intrinsic, the first fault in its signature goes out.

use super::operation::{is_float, is_int, is_vector, same_shape};
use super::{Check, require};
use crate::ir::{Global, GlobalKind, Module, Operand, Operation, Type, Value};

pub fn check(callee: &Global, call: &Operation) -> Check {
    let (Some(name), GlobalKind::Function(declared)) =
        (callee.name.strip_prefix("llvm."), &callee.kind)
    else {
        return Ok(());
    };
    let count = if declared.variadic {
        declared.params.len()
    } else {
        usize::MAX
    };
    let arguments = call
        .operands
        .iter()
        .take(count)
        .map(|argument| &argument.ty);
    let as_declared =
        call.ty == declared.result && arguments.eq(declared.params.iter().map(|param| &param.ty));
    require!(
        as_declared,
        "this call does not match the declaration of `llvm.{name}`"
    );

    // These begin like `llvm.memcpy`, but take an element size in place of `volatile`.
    if name.starts_with("mem") && name.contains(".element.unordered.atomic") {
        return Ok(());
    }
    // Whatever follows a known name is its type suffix.
    let mut stems = name
        .match_indices('.')
        .map(|(end, _)| &name[..end])
        .chain([name]);
    match stems.find_map(|stem| signature(stem, &call.ty, &call.operands)) {
        Some((false, wanted)) => Err(format!("`llvm.{name}` must have the signature {wanted}")),
        _ => Ok(()),
    }
}

/// Whether the call has a signature that LLVM still reads, but no longer writes.
pub fn is_outdated(module: &Module, call: &Operation) -> bool {
    matches!(
        (call.intrinsic(module), call.operands.len()),
        (Some("memcpy" | "memmove" | "memset"), 5) | (Some("ctlz" | "cttz"), 1)
    )
}

fn is_literal(operand: &Operand, width: u32) -> bool {
    operand.ty == Type::Int(width) && matches!(operand.value, Value::Bits(_))
}

/// For a known intrinsic, whether the call fits, and the signature in words.
fn signature(name: &str, ty: &Type, arguments: &[Operand]) -> Option<(bool, &'static str)> {
    let uniform = |count: usize| {
        arguments.len() == count && arguments.iter().all(|argument| argument.ty == *ty)
    };
    let reduces = |vector: &Operand| is_vector(&vector.ty) && vector.ty.scalar() == ty;
    let is_mask_for = |mask: &Type, value: &Type| *mask == value.with_scalar(Type::Int(1));
    let writes_bytes = |is_source: fn(&Type) -> bool| match arguments {
        [to, source, length, volatile] => {
            matches!(
                (ty, &to.ty, &length.ty),
                (Type::Void, Type::Ptr(_), Type::Int(_))
            ) && is_source(&source.ty)
                && is_literal(volatile, 1)
        }
        _ => false,
    };
    Some(match name {
        "fabs" | "sqrt" | "canonicalize" | "floor" | "ceil" | "trunc" | "rint" | "nearbyint"
        | "round" | "roundeven" => (is_float(ty) && uniform(1), "(F) -> F, for a float type F"),
        "sin" | "cos" | "tan" | "exp" | "exp2" | "exp10" | "log" | "log2" | "log10" => {
            (is_float(ty) && uniform(1), "(F) -> F, for a float type F")
        }
        "minnum" | "maxnum" | "minimum" | "maximum" | "minimumnum" | "maximumnum" | "copysign"
        | "pow" => (
            is_float(ty) && uniform(2),
            "(F, F) -> F, for a float type F",
        ),
        "fma" | "fmuladd" => (
            is_float(ty) && uniform(3),
            "(F, F, F) -> F, for a float type F",
        ),
        "ldexp" => (
            matches!(arguments, [value, power] if is_float(ty) && value.ty == *ty && is_int(&power.ty) && same_shape(&power.ty, ty)),
            "(F, I) -> F, for a float type F and an integer type I",
        ),
        "is.fpclass" => (
            matches!(arguments, [value, mask] if is_float(&value.ty) && is_literal(mask, 32) && is_mask_for(ty, &value.ty)),
            "(F, constant i32) -> i1 for each lane, for a float type F",
        ),
        "fptosi.sat" | "fptoui.sat" | "lround" | "llround" | "lrint" | "llrint" => (
            matches!(arguments, [value] if is_float(&value.ty) && is_int(ty) && same_shape(&value.ty, ty)),
            "(F) -> I, for a float type F and an integer type I",
        ),
        "ctpop" | "bitreverse" => (is_int(ty) && uniform(1), "(I) -> I, for an integer type I"),
        "bswap" => (
            matches!(ty.scalar(), Type::Int(bits) if bits % 16 == 0) && uniform(1),
            "(I) -> I, for an integer type I of an even number of bytes",
        ),
        "smin" | "smax" | "umin" | "umax" | "sadd.sat" | "uadd.sat" | "ssub.sat" | "usub.sat"
        | "sshl.sat" | "ushl.sat" => (
            is_int(ty) && uniform(2),
            "(I, I) -> I, for an integer type I",
        ),
        "fshl" | "fshr" => (
            is_int(ty) && uniform(3),
            "(I, I, I) -> I, for an integer type I",
        ),
        "abs" | "ctlz" | "cttz" => (
            matches!(arguments, [value, flag] if is_int(ty) && value.ty == *ty && is_literal(flag, 1)),
            "(I, constant i1) -> I, for an integer type I",
        ),
        "scmp" | "ucmp" => (
            matches!(arguments, [left, right] if is_int(ty) && is_int(&left.ty) && left.ty == right.ty && same_shape(&left.ty, ty)),
            "(I, I) -> J, for integer types I and J",
        ),
        "sadd.with.overflow" | "uadd.with.overflow" | "ssub.with.overflow"
        | "usub.with.overflow" | "smul.with.overflow" | "umul.with.overflow" => {
            let fits = match (ty, arguments) {
                (
                    Type::Struct {
                        packed: false,
                        fields,
                    },
                    [left, right],
                ) => {
                    is_int(&left.ty)
                        && left.ty == right.ty
                        && fields[..] == [left.ty.clone(), left.ty.with_scalar(Type::Int(1))]
                }
                _ => false,
            };
            (fits, "(I, I) -> { I, i1 }, for an integer type I")
        }
        "assume" => (
            matches!(arguments, [condition] if condition.ty == Type::Int(1) && *ty == Type::Void),
            "(i1) -> void",
        ),
        "expect" => (
            is_int(ty)
                && matches!(arguments, [value, likely, ..] if value.ty == *ty && likely.ty == *ty),
            "(I, I, ...) -> I, for an integer type I",
        ),
        "memcpy" | "memmove" => (
            writes_bytes(|source| matches!(source, Type::Ptr(_))),
            "(ptr, ptr, I, constant i1) -> void, for an integer type I",
        ),
        "memset" => (
            writes_bytes(|byte| *byte == Type::Int(8)),
            "(ptr, i8, I, constant i1) -> void, for an integer type I",
        ),
        "lifetime.start"
        | "lifetime.end"
        | "donothing"
        | "dbg"
        | "experimental.noalias.scope.decl" => (*ty == Type::Void, "(...) -> void"),
        _ => match name.strip_prefix("vector.reduce.")? {
            "add" | "mul" | "and" | "or" | "xor" | "smin" | "smax" | "umin" | "umax" => (
                matches!(arguments, [vector] if is_int(ty) && reduces(vector)),
                "(<N x I>) -> I, for an integer type I",
            ),
            "fmin" | "fmax" | "fminimum" | "fmaximum" | "fminimumnum" | "fmaximumnum" => (
                matches!(arguments, [vector] if is_float(ty) && reduces(vector)),
                "(<N x F>) -> F, for a float type F",
            ),
            "fadd" | "fmul" => (
                matches!(arguments, [start, vector] if is_float(ty) && start.ty == *ty && reduces(vector)),
                "(F, <N x F>) -> F, for a float type F",
            ),
            _ => return None,
        },
    })
}
