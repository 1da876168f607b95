//! What a target's settings and instructions say of its address spaces.

use rustc_hash::FxHashMap;

use crate::ir::{DataLayout, Type};
use crate::isa::Isa;
use crate::meaning::{Op, Operator, Ty};

/// The address space that reaches all the others.
pub const GENERIC: u32 = 0;
/// In bytes.
pub const WIDEST_ACCESS: u64 = 16;

pub fn address_space(pointer: &Type) -> u32 {
    match pointer.scalar() {
        Type::Ptr(space) => *space,
        _ => unreachable!("the verifier checks pointers"),
    }
}

/// Memories that share no byte.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Memory {
    Global,
    Shared,
    Stack,
}

#[derive(Clone, Copy)]
pub struct Abilities {
    /// No access needs more alignment than this.
    pub most_alignment: u64,
    pub has_wide_accesses: bool,
}

impl Abilities {
    /// The size of the widest access that this alignment allows.
    pub fn widest_at(self, align: u64) -> u64 {
        match align < self.most_alignment {
            true => align,
            false => WIDEST_ACCESS,
        }
    }
}

pub struct Spaces<'a> {
    isa: &'a Isa,
    pub global: Option<u32>,
    pub read_only: Option<u32>,
    pub stack: Option<u32>,
    shared: Option<u32>,
    abilities: FxHashMap<u32, Abilities>,
}

impl<'a> Spaces<'a> {
    pub fn new(isa: &'a Isa) -> Self {
        Self {
            isa,
            global: isa.setting("global-space"),
            read_only: isa.setting("read-only-space"),
            stack: isa.setting("stack-space"),
            shared: isa.setting("shared-space"),
            abilities: FxHashMap::default(),
        }
    }

    /// The one memory that a space lies in.
    pub fn memory(&self, space: u32) -> Option<Memory> {
        let known = [
            (self.global, Memory::Global),
            (self.shared, Memory::Shared),
            (self.stack, Memory::Stack),
        ];
        let found = known.into_iter().find(|(own, _)| *own == Some(space));
        found.map(|(_, memory)| memory)
    }

    pub fn abilities(&mut self, layout: &DataLayout, space: u32) -> Abilities {
        let isa = self.isa;
        // The read-only space may be made up, and then only has addresses like the global one's.
        let like = self.global.filter(|_| self.read_only == Some(space));
        *self.abilities.entry(space).or_insert_with(|| {
            let address = Ty::int(layout.pointer_bits(like.unwrap_or(space)).min(64));
            let widest = Operator::convert(Op::Load, Ty::int(8 * WIDEST_ACCESS as u32), address);
            let setting = isa.setting(&format!("alignment-{space}"));
            Abilities {
                most_alignment: setting.map_or(WIDEST_ACCESS, u64::from),
                has_wide_accesses: isa.accesses(widest, space),
            }
        })
    }
}
