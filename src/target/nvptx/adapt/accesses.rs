//! Turns the intrinsics that are loads or atomics into those instructions.

use crate::ir::{
    Access, Atomicity, Function, Instruction, LocalId, Metadata, Module, Opcode, Operand, Ordering,
    Type, Value,
};
use crate::target::edit::{cast, companion, define, local, rewrite};
use crate::target::nvptx::space;

enum Builtin {
    ReadOnlyLoad,
    Update {
        operation: &'static str,
        scope: &'static str,
    },
    CompareSwap {
        scope: &'static str,
    },
}

fn builtin(name: &str) -> Option<Builtin> {
    let words: Vec<&str> = name.strip_prefix("llvm.nvvm.")?.split('.').collect();
    let (operation, is_float, scope) = match words[..] {
        ["ldg" | "ldu", "global", ..] => return Some(Builtin::ReadOnlyLoad),
        ["atomic", "load", operation, ..] => (operation, true, "device"),
        ["atomic", operation, "gen", class, "cta", ..] => (operation, class == "f", "block"),
        ["atomic", operation, "gen", class, "sys", ..] => (operation, class == "f", ""),
        _ => return None,
    };
    let operation = match operation {
        "cas" => return Some(Builtin::CompareSwap { scope }),
        "add" if is_float => "fadd",
        "inc" => "uinc_wrap",
        "dec" => "udec_wrap",
        "exch" => "xchg",
        _ => *["add", "and", "or", "xor", "max", "min"]
            .iter()
            .find(|&&word| word == operation)?,
    };
    Some(Builtin::Update { operation, scope })
}

pub fn is_builtin(name: &str) -> bool {
    builtin(name).is_some()
}

fn relaxed(scope: &str) -> Access {
    let atomicity = Atomicity {
        ordering: Ordering::Monotonic,
        scope: scope.into(),
    };
    Access {
        volatile: false,
        align: None,
        atomic: Some(atomicity),
    }
}

impl Builtin {
    fn fits(&self, result: &Type, operands: &[Operand]) -> bool {
        let [address, rest @ ..] = operands else {
            return false;
        };
        let is_number = match self {
            Self::Update {
                operation: "fadd", ..
            } => matches!(result, Type::Float(_)),
            _ => matches!(result, Type::Int(16 | 32 | 64)),
        };
        let takes = |count| rest.len() == count && rest.iter().all(|value| value.ty == *result);
        matches!(address.ty, Type::Ptr(_))
            && match self {
                Self::ReadOnlyLoad => rest.len() == 1,
                Self::Update { .. } => is_number && takes(1),
                Self::CompareSwap { .. } => is_number && takes(2),
            }
    }
}

/// A call with another signature stays, and is refused later as an unknown intrinsic.
pub fn replace(module: &Module, function: &mut Function) {
    rewrite(function, |function, call, written| {
        let builtin = call.operation.callee(module).and_then(builtin);
        let builtin = builtin.filter(|own| own.fits(&call.operation.ty, &call.operation.operands));
        let (Some(builtin), Some(result)) = (builtin, call.result) else {
            return written.push(call);
        };
        let (operands, span) = (call.operation.operands.clone(), call.span);
        match builtin {
            Builtin::ReadOnlyLoad => read_only_load(function, result, &call, written),
            Builtin::Update { operation, scope } => {
                let (operation, access) = (operation.into(), relaxed(scope));
                let opcode = Opcode::AtomicRmw { operation, access };
                written.push(define(function, result, opcode, operands, span));
            }
            Builtin::CompareSwap { scope } => {
                let ty = Type::Struct {
                    packed: false,
                    fields: [call.operation.ty, Type::Int(1)].into(),
                };
                let opcode = Opcode::CmpXchg {
                    weak: false,
                    access: relaxed(scope),
                    failure: Ordering::Monotonic,
                };
                let pair = companion(function, result, ty);
                written.push(define(function, pair, opcode, operands, span));
                let (first, pair) = (Opcode::ExtractValue(vec![0]), local(function, pair));
                written.push(define(function, result, first, vec![pair], span));
            }
        }
    });
}

fn read_only_load(
    function: &mut Function,
    result: LocalId,
    call: &Instruction,
    written: &mut Vec<Instruction>,
) {
    let mut address = call.operation.operands[0].clone();
    if address.ty == Type::Ptr(space::GENERIC) {
        let global = companion(function, result, Type::Ptr(space::GLOBAL));
        written.push(cast(function, global, address, call.span));
        address = local(function, global);
    }
    let align = match call.operation.operands[1].value {
        Value::Bits(bits) => u64::try_from(bits).ok().filter(|n| n.is_power_of_two()),
        _ => None,
    };
    let opcode = Opcode::Load(Access {
        volatile: false,
        align,
        atomic: None,
    });
    written.push(Instruction {
        metadata: vec![("invariant.load".into(), Metadata::Tuple(Vec::new()))],
        ..define(function, result, opcode, vec![address], call.span)
    });
}

/// Makes the updates that have the default ordering and scope relaxed, and scopes them to the device.
pub fn relax(function: &mut Function) {
    let is_default = |own: &Atomicity| own.ordering == Ordering::SeqCst && own.scope.is_empty();
    let blocks = function.blocks.values_mut();
    for instruction in blocks.flat_map(|block| &mut block.instructions) {
        let (access, failure) = match &mut instruction.operation.opcode {
            Opcode::AtomicRmw { access, .. } => (access, None),
            Opcode::CmpXchg {
                access, failure, ..
            } => (access, Some(failure)),
            _ => continue,
        };
        if access.atomic.as_ref().is_some_and(is_default) {
            access.atomic = relaxed("device").atomic;
            if let Some(failure) = failure {
                *failure = Ordering::Monotonic;
            }
        }
    }
}
