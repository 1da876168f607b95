//! A load or a store of a [`Program`], seen as some bytes from a base.

use super::address::base_and_offset;
use super::regions::constant_argument;
use super::{Effect, Program, ValueId};
use crate::machine::Region;
use crate::meaning::Op;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Access {
    pub is_store: bool,
    pub is_volatile: bool,
    pub space: u32,
    pub base: ValueId,
    pub offset: i64,
    pub bytes: u64,
    pub region: Region,
}

impl Access {
    pub fn of(program: &Program, effect: &Effect) -> Option<Self> {
        let operator = effect.head()?.operator()?;
        let bytes = match operator.op {
            Op::LoadU8 => 1,
            Op::LoadU16 => 2,
            Op::Load | Op::Store => u64::from(operator.ty.bits() / 8),
            _ => return None,
        };
        let (base, offset) = base_and_offset(program, effect.args[2]);
        Some(Self {
            is_store: operator.op == Op::Store,
            is_volatile: constant_argument(program, effect, 1)? == 1,
            space: constant_argument(program, effect, 0)? as u32,
            base: program.resolve(base),
            // Far from the ends of the range, no sum of an offset and a size wraps.
            offset: Some(offset.cast_signed()).filter(|offset| offset.unsigned_abs() < 1 << 30)?,
            bytes,
            region: effect.region,
        })
    }

    pub fn end(&self) -> i64 {
        self.offset + self.bytes.cast_signed()
    }

    pub fn may_overlap(&self, other: &Self) -> bool {
        match (self.region, other.region) {
            (Region::ReadOnly, _) | (_, Region::ReadOnly) => false,
            _ if (self.base, self.space) == (other.base, other.space) => {
                self.offset < other.end() && other.offset < self.end()
            }
            (Region::Object(one), Region::Object(another)) => one == another,
            _ => true,
        }
    }
}
