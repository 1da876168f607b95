//! Drops a load whose value an earlier load or store already has.
//!
//! What is known flows down to the blocks that have one way in.

use super::access::Access;
use super::builder::Builder;
use super::{Effect, Value, ValueId};
use crate::ir::cfg::predecessors;
use crate::machine::Region;
use crate::meaning::Op;

/// More would keep too many registers alive.
const MOST_KNOWN: usize = 24;

/// What some bytes hold, the oldest first.
type Known = Vec<(Access, ValueId)>;

/// The blocks are in reverse postorder.
pub fn reuse_loads(builder: &mut Builder) {
    let sources = predecessors(&builder.program.successors());
    let mut at_end: Vec<Known> = Vec::with_capacity(sources.len());
    for (index, sources) in sources.iter().enumerate() {
        let mut known = match sources.as_slice() {
            &[only] if only < index => at_end[only].clone(),
            _ => Known::new(),
        };
        let mut effects = std::mem::take(&mut builder.program.blocks[index].effects);
        effects.retain(|effect| is_needed(builder, effect, &mut known));
        builder.program.blocks[index].effects = effects;
        at_end.push(known);
    }
}

fn is_needed(builder: &mut Builder, effect: &Effect, known: &mut Known) -> bool {
    let access = Access::of(&builder.program, effect);
    let Some(access) = access.filter(|own| !own.is_volatile && own.bytes <= 8) else {
        if !effect.only_reads {
            // Keeping a value across a call costs more than loading it again.
            known.retain(|(own, _)| own.region == Region::ReadOnly && effect.head().is_some());
        }
        return true;
    };
    let value = if access.is_store {
        known.retain(|(own, _)| !own.may_overlap(&access));
        effect.args[3]
    } else {
        let bytes = |own: &Access| (own.base, own.offset, own.bytes, own.space);
        let result = effect.results[0];
        // What is known in another region has outlived stores that this load would see.
        let serves = |own: &Access| {
            bytes(own) == bytes(&access) && [access.region, Region::Any].contains(&own.region)
        };
        if let Some(&(_, value)) = known.iter().find(|(own, _)| serves(own)) {
            let value = builder.resize(value, builder.width(result), Op::ZExt);
            builder.program.values[result] = Value::Same(value);
            return false;
        }
        result
    };
    if known.len() == MOST_KNOWN {
        known.remove(0);
    }
    known.push((access, value));
    true
}
