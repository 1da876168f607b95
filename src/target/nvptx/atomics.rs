//! Which atomic updates `rewrites/nvptx/atomics.rules` has instructions for.

use super::space;
use crate::isa::Isa;
use crate::isa::call::Atomic;
use crate::meaning::atomic::Kind;

pub fn is_native(isa: &Isa, atomic: Atomic) -> bool {
    use Kind::*;
    let exists = match (atomic.kind, atomic.width) {
        (None, 32 | 64) => true,
        (Some(Exchange | Add | And | Or | Xor), 32 | 64) => true,
        (Some(SMax | SMin | UMax | UMin | FAdd), 32 | 64) => true,
        (Some(Increment | Decrement | FAddHalves), 32) | (Some(FAdd), 16) => true,
        (Some(FAddBfloat), 16) | (Some(FAddBfloats), 32) => isa.has("sm_90"),
        _ => false,
    };
    exists && space::is_coherent(atomic.space)
}
