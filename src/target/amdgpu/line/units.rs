//! Sets of registers, and the names that stand for them.

use std::ops::{BitAnd, BitOr, BitOrAssign, Range};

use super::super::registers::{EXEC, FIRST_TRAP, FIRST_VECTOR, M0, UNIT_COUNT, VCC};
use crate::meaning::set_bits;

const SCC: u16 = 253;
const WORDS: usize = UNIT_COUNT as usize / 128;

/// A set of register units.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Units([u128; WORDS]);

impl Units {
    pub fn of(range: Range<u16>) -> Self {
        let mut set = Self::default();
        range.for_each(|unit| set.0[usize::from(unit / 128)] |= 1 << (unit % 128));
        set
    }

    pub fn vcc() -> Self {
        Self::of(VCC..VCC + 2)
    }

    pub fn exec() -> Self {
        Self::of(EXEC..EXEC + 2)
    }

    pub fn scc() -> Self {
        Self::of(SCC..SCC + 1)
    }

    pub fn all() -> Self {
        Self([u128::MAX; WORDS])
    }

    /// These if the condition holds, and else none.
    pub fn when(self, condition: bool) -> Self {
        if condition { self } else { Self::default() }
    }

    /// With the other half of each aligned pair.
    pub fn pairs(self) -> Self {
        const EVEN: u128 = u128::MAX / 3;
        Self(self.0.map(|word| ((word | word >> 1) & EVEN) * 3))
    }

    pub fn contains(self, unit: u16) -> bool {
        self.0[usize::from(unit / 128)] >> (unit % 128) & 1 == 1
    }

    pub fn meets(self, other: Self) -> bool {
        self.0.iter().zip(other.0).any(|(a, b)| a & b != 0)
    }

    pub fn without(self, other: Self) -> Self {
        Self(std::array::from_fn(|word| self.0[word] & !other.0[word]))
    }

    /// With `vcc`, `m0` and `exec`.
    pub fn scalars(self) -> Self {
        Self([self.0[0], 0, 0, 0])
    }

    pub fn vectors(self) -> Self {
        Self([0, 0, self.0[2], self.0[3]])
    }

    pub fn is_empty(self) -> bool {
        self == Self::default()
    }

    pub fn iter(self) -> impl Iterator<Item = u16> {
        (0..).zip(self.0).flat_map(|(word, bits): (u16, u128)| {
            set_bits(bits).map(move |bit| 128 * word + bit as u16)
        })
    }
}

impl BitOr for Units {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(std::array::from_fn(|word| self.0[word] | other.0[word]))
    }
}

impl BitOrAssign for Units {
    fn bitor_assign(&mut self, other: Self) {
        *self = *self | other;
    }
}

impl BitAnd for Units {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(std::array::from_fn(|word| self.0[word] & other.0[word]))
    }
}

/// The registers that an operand names, under whatever modifiers.
pub fn units(operand: &str) -> Option<Range<u16>> {
    let name = operand.strip_prefix("sext(").unwrap_or(operand);
    let name = name.trim_matches(['-', '|', ')']);
    let name = match name.as_bytes() {
        [.., b'.', b'l' | b'h'] => &name[..name.len() - 2],
        _ => name,
    };
    let (base, numbers) = match name {
        "vcc" => return Some(VCC..VCC + 2),
        "vcc_lo" => return Some(VCC..VCC + 1),
        "vcc_hi" => return Some(VCC + 1..VCC + 2),
        "exec" => return Some(EXEC..EXEC + 2),
        "exec_lo" => return Some(EXEC..EXEC + 1),
        "exec_hi" => return Some(EXEC + 1..EXEC + 2),
        "m0" => return Some(M0..M0 + 1),
        _ => match name.split_at_checked(1)? {
            ("v", numbers) => (FIRST_VECTOR, numbers),
            ("s", numbers) => (0, numbers),
            _ => (FIRST_TRAP, name.strip_prefix("ttmp")?),
        },
    };
    if let Ok(only) = numbers.parse::<u8>().map(u16::from) {
        return Some(base + only..base + only + 1);
    }
    let numbers = numbers.trim_matches(['[', ']']);
    let (first, last) = numbers.split_once(':').unwrap_or((numbers, numbers));
    let [first, last] = [first, last].map(|number| number.parse::<u8>().ok().map(u16::from));
    Some(base + first?..base + last? + 1)
}
