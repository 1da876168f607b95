//! What a load or a store reaches.

use super::{Piece, Word};
use crate::target::hexagon::registers::{Register, VECTOR_BYTES};

/// A register plus a constant.
#[derive(Clone, Copy, Debug)]
pub struct Address {
    /// The index of the register among the word's pieces.
    pub piece: usize,
    pub offset: i32,
    /// How many bytes are accessed.
    pub size: i32,
}

/// Memory that no pointer reaches.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slot {
    /// A spilled or saved register, at this offset among the frame's objects.
    Spill { offset: u32, size: u32 },
    /// An argument or an entry of the linker's table, which nothing writes.
    Constant,
}

impl Address {
    pub fn of(word: &Word) -> Option<Self> {
        let (index, size) = word.opening()?;
        let [Piece::Read(_), Piece::Text(rest), ..] = &word.pieces[index + 1..] else {
            return None;
        };
        let (number, _) = rest.strip_prefix("+#")?.split_once(')')?;
        let number: i32 = number.trim_start_matches('#').parse().ok()?;
        Some(Self {
            piece: index + 1,
            offset: number * if word.unit.is_vector() { size } else { 1 },
            size,
        })
    }

    /// Whether two accesses from the same base share no byte.
    pub fn misses(self, other: Self) -> bool {
        let distance = other.offset.wrapping_sub(self.offset);
        distance >= self.size || distance <= -other.size
    }
}

impl Slot {
    /// The four-byte cells of the frame that it covers.
    pub fn cells(self) -> std::ops::Range<u32> {
        match self {
            Self::Spill { offset, size } => offset / 4..(offset + size) / 4,
            Self::Constant => 0..0,
        }
    }
}

impl Word {
    /// The piece that ends in `memw(` or its like, and the size of that access.
    fn opening(&self) -> Option<(usize, i32)> {
        if !self.unit.loads() && !self.unit.stores() {
            return None;
        }
        self.pieces.iter().enumerate().find_map(|(index, piece)| {
            let Piece::Text(text) = piece else {
                return None;
            };
            let size = match text.strip_suffix('(')?.rsplit(' ').next()? {
                "memb" | "memub" => 1,
                "memh" | "memuh" => 2,
                "memw" => 4,
                "memd" => 8,
                "vmem" | "vmemu" => VECTOR_BYTES as i32,
                _ => return None,
            };
            Some((index, size))
        })
    }

    pub fn base(&self) -> Option<Register> {
        match self.pieces[self.address?.piece] {
            Piece::Read(base) | Piece::Update(base) => Some(base),
            _ => None,
        }
    }

    /// Whether two accesses that read their registers at the same time may share a byte.
    pub fn may_overlap(&self, other: &Self) -> bool {
        match (self.slot, other.slot, self.address, other.address) {
            (Some(own), Some(theirs), ..) => {
                let (own, theirs) = (own.cells(), theirs.cells());
                own.start < theirs.end && theirs.start < own.end
            }
            (None, None, Some(own), Some(theirs)) => {
                self.base() != other.base() || !own.misses(theirs)
            }
            (own, theirs, ..) => own.is_none() && theirs.is_none(),
        }
    }
}
