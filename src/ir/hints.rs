//! The intrinsics that only tell an optimiser something. Names have neither `llvm.` nor type suffixes.

use super::{Operation, Value};

pub fn is_hint(name: &str) -> bool {
    name.starts_with("dbg.")
        || matches!(
            name,
            "lifetime.start"
                | "lifetime.end"
                | "invariant.end"
                | "assume"
                | "donothing"
                | "sideeffect"
                | "fake.use"
                | "var.annotation"
                | "codeview.annotation"
                | "pseudoprobe"
                | "pcmarker"
                | "experimental.noalias.scope.decl"
        )
}

pub fn gives_first_operand(name: &str) -> bool {
    matches!(
        name,
        "expect"
            | "expect.with.probability"
            | "annotation"
            | "ptr.annotation"
            | "launder.invariant.group"
            | "strip.invariant.group"
            | "threadlocal.address"
            | "ssa.copy"
    )
}

/// The constant that a question to the optimiser gets, where nothing more is known.
pub fn answer(name: &str, operation: &Operation) -> Option<u64> {
    Some(match (name, operation.operands.as_slice()) {
        ("is.constant", [asked]) => {
            let is_computed = matches!(
                asked.value,
                Value::Local(_) | Value::Global(_) | Value::Expression(_)
            );
            (!is_computed).into()
        }
        ("objectsize", [_, wants_least, ..]) if wants_least.literal() == Some(1) => 0,
        ("objectsize", _) => u64::MAX,
        ("invariant.start", _) => 0,
        ("allow.runtime.check" | "allow.ubsan.check" | "experimental.widenable.condition", _) => 1,
        _ => return None,
    })
}
