//! The last operand of a buffer intrinsic, which holds the access's cache bits.

use crate::isa::Instruction;
use crate::target::amdgpu::cpu::Generation;

pub const VOLATILE: u64 = 1 << 31;

/// From gfx12 on, the low three bits are a hint on reuse, and the next two a scope.
const LOAD_HINTS: [&str; 8] = ["RT", "NT", "HT", "LU", "NT_RT", "RT_NT", "NT_HT", "RT"];
const STORE_HINTS: [&str; 8] = ["RT", "NT", "HT", "WB", "NT_RT", "RT_NT", "NT_HT", "NT_WB"];
const SCOPES: [&str; 4] = ["CU", "SE", "DEV", "SYS"];
const SYSTEM_SCOPE: usize = 3;
/// At the system's scope, this hint passes the caches by.
const BYPASS: usize = 3;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Access {
    Load,
    Store,
    Update { returns: bool },
}

fn flags(bits: u64, access: Access, generation: Generation) -> String {
    let names: &[(u64, &str)] = match generation {
        Generation::Gfx9 => &[(1, " sc0"), (2, " nt"), (16, " sc1")],
        _ => &[(1, " glc"), (2, " slc"), (4, " dlc")],
    };
    let bits = match (access, generation) {
        (Access::Update { returns }, _) => bits & 0b10010 | u64::from(returns),
        _ if bits & VOLATILE == 0 => bits,
        (_, Generation::Gfx9) => bits | 0b10001,
        (Access::Load, _) => bits | 0b101,
        (Access::Store, Generation::Gfx11) => bits | 0b100,
        (Access::Store, _) => bits,
    };
    let set = names.iter().filter(|(bit, _)| bits & bit != 0);
    set.map(|&(_, name)| name).collect()
}

fn hint_and_scope(bits: u64, access: Access) -> String {
    let scope = if bits & VOLATILE != 0 {
        SYSTEM_SCOPE
    } else {
        (bits >> 3 & 3) as usize
    };
    let number = (bits & 7) as usize;
    let (family, hint) = match (access, bits & 2 != 0) {
        (Access::Update { returns: true }, true) => ("ATOMIC", "NT_RETURN"),
        (Access::Update { returns: true }, false) => ("ATOMIC", "RETURN"),
        (Access::Update { .. }, streams) => ("ATOMIC", if streams { "NT" } else { "RT" }),
        (Access::Load, _) if number == BYPASS && scope == SYSTEM_SCOPE => ("LOAD", "BYPASS"),
        (Access::Store, _) if number == BYPASS && scope == SYSTEM_SCOPE => ("STORE", "BYPASS"),
        (Access::Load, _) => ("LOAD", LOAD_HINTS[number]),
        (Access::Store, _) => ("STORE", STORE_HINTS[number]),
    };
    let hint = (hint != "RT").then(|| format!(" th:TH_{family}_{hint}"));
    let scope = (scope > 0).then(|| format!(" scope:SCOPE_{}", SCOPES[scope]));
    hint.into_iter().chain(scope).collect()
}

/// Adds the modifiers to the instruction's access, and says whether it is volatile.
pub fn apply(
    bits: u64,
    instruction: &Instruction,
    generation: Generation,
    texts: &mut Vec<String>,
) -> bool {
    let Some(index) = texts.iter().position(|text| text.contains("buffer_")) else {
        return false;
    };
    let returns = instruction.bank.is_some();
    let access = match texts[index].starts_with("buffer_atomic") {
        true => Access::Update { returns },
        false if returns => Access::Load,
        false => Access::Store,
    };
    texts[index] += &match generation >= Generation::Gfx12 {
        true => hint_and_scope(bits, access),
        false => flags(bits, access, generation),
    };
    let is_update = matches!(access, Access::Update { .. });
    if is_update && generation == Generation::Gfx1250 {
        texts.insert(index, "s_wait_xcnt 0x0".into());
    }
    bits & VOLATILE != 0 && !is_update
}
