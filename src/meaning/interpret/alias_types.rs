//! Catches a caller whose pointers overlap where the accesses' `!tbaa` types say that they cannot.

use rustc_hash::FxHashMap;

use super::{Interpreter, STACK, Settle, Stop};
use crate::ir::{AliasType, Type};

/// For each byte of the outside memory, the types that it was accessed at, and whether that was a write.
pub type AliasTypes<'a> = FxHashMap<u64, Vec<(AliasType<'a>, bool)>>;

impl<D: Settle> Interpreter<'_, D> {
    pub(super) fn note_alias_type(
        &mut self,
        address: u64,
        ty: &Type,
        writes: bool,
    ) -> Result<(), Stop> {
        if self.outside.is_none() || STACK.contains(&address) {
            return Ok(());
        }
        let Some(own) = AliasType::of(self.evaluator.module, self.next_instruction()) else {
            return Ok(());
        };
        let size = self.evaluator.layout.store_size(ty);
        self.steps.spend(size, self.evaluator.span)?;
        let conflicts = |&(other, wrote): &(AliasType, bool)| {
            (writes || wrote) && other.root == own.root && other.name != own.name
        };
        for offset in 0..size {
            let earlier = self
                .alias_types
                .entry(address.wrapping_add(offset))
                .or_default();
            if earlier.iter().any(conflicts) {
                return Err(self.undefined("accesses overlap whose `!tbaa` types cannot"));
            }
            if !earlier.contains(&(own, writes)) {
                earlier.push((own, writes));
            }
        }
        Ok(())
    }
}
