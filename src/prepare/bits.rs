//! Cuts and joins values by bit position, for bitcasts, memory and argument registers.
//!
//! An integer of an odd width lives in the next wider container, with zeros above it.

use super::builder::Builder;
use super::{Value, ValueId};
use crate::meaning::{Op, mask};

/// The width that holds an integer of `bits`.
pub fn container(bits: u32) -> u32 {
    if bits == 1 {
        1
    } else {
        bits.next_power_of_two().max(8)
    }
}

fn is_whole_bytes(bits: u32) -> bool {
    bits >= 8 && bits.is_power_of_two()
}

/// A value's place in a longer string of bits.
#[derive(Clone, Copy, Debug)]
pub struct Piece {
    pub value: ValueId,
    pub bits: u32,
    pub offset: u64,
}

impl Piece {
    /// The values side by side, the first lowest.
    pub fn row(values: &[ValueId], bits: u32) -> Vec<Piece> {
        let offsets = (0..).step_by(bits as usize);
        values
            .iter()
            .zip(offsets)
            .map(|(&value, offset)| Piece {
                value,
                bits,
                offset,
            })
            .collect()
    }

    fn end(&self) -> u64 {
        self.offset + u64::from(self.bits)
    }
}

/// The pieces that have a bit in the range. `pieces` are in order.
pub fn overlapping(pieces: &[Piece], start: u64, bits: u32) -> &[Piece] {
    let rest = &pieces[pieces.partition_point(|piece| piece.end() <= start)..];
    &rest[..rest.partition_point(|piece| piece.offset < start + u64::from(bits))]
}

impl Builder {
    /// The `bits` bits from `start` on. Those that no piece covers are undefined.
    pub fn gather(&mut self, pieces: &[Piece], start: u64, bits: u32) -> ValueId {
        let pieces = overlapping(pieces, start, bits);
        let is_aligned = |piece: &Piece| {
            let step = u64::from(piece.bits.min(bits));
            is_whole_bytes(piece.bits) && piece.offset.abs_diff(start).is_multiple_of(step)
        };
        let by_halves = is_whole_bytes(bits) && pieces.iter().all(is_aligned);
        match pieces {
            [] => self.push(Value::Undefined {
                width: container(bits),
            }),
            [piece] if piece.offset == start && piece.bits == bits => piece.value,
            [piece] if by_halves && piece.bits > bits => {
                self.part(piece.value, (start - piece.offset) as u32, bits)
            }
            _ if by_halves => {
                let low = self.gather(pieces, start, bits / 2);
                let high = self.gather(pieces, start + u64::from(bits / 2), bits / 2);
                self.convert(Op::Concat, bits, &[high, low])
            }
            _ => self.gather_by_shifts(pieces, start, bits),
        }
    }

    fn part(&mut self, value: ValueId, offset: u32, bits: u32) -> ValueId {
        if offset == 0 {
            return self.resize(value, bits, Op::ZExt);
        }
        let half = self.width(value) / 2;
        let side = self.convert(
            if offset < half { Op::Trunc } else { Op::High },
            half,
            &[value],
        );
        self.part(side, offset % half, bits)
    }

    fn gather_by_shifts(&mut self, pieces: &[Piece], start: u64, bits: u32) -> ValueId {
        let mut whole: Option<ValueId> = None;
        for piece in pieces {
            let mut value = piece.value;
            if piece.offset < start {
                value = self.with_constant(Op::LShr, value, start - piece.offset);
            }
            value = self.resize(value, container(bits), Op::ZExt);
            if piece.offset > start {
                value = self.with_constant(Op::Shl, value, piece.offset - start);
            }
            whole = Some(whole.map_or(value, |below| self.integer(Op::Or, &[below, value])));
        }
        self.keep_low(whole.expect("some piece overlaps"), bits)
    }

    /// Clears the bits above the low `bits`.
    pub fn keep_low(&mut self, value: ValueId, bits: u32) -> ValueId {
        if self.width(value) == bits {
            value
        } else {
            self.with_constant(Op::And, value, mask(bits))
        }
    }

    /// Fills the container above the low `bits` with their sign.
    pub fn spread_sign(&mut self, value: ValueId, bits: u32) -> ValueId {
        let padding = u64::from(self.width(value) - bits);
        if padding == 0 {
            return value;
        }
        let raised = self.with_constant(Op::Shl, value, padding);
        self.with_constant(Op::AShr, raised, padding)
    }

    /// An integer of `from` bits as one of `to` bits. `extension` says what fills new bits.
    pub fn cast(&mut self, value: ValueId, from: u32, to: u32, extension: Op) -> ValueId {
        let extends_sign = extension == Op::SExt && to > from;
        let value = if extends_sign {
            self.spread_sign(value, from)
        } else {
            value
        };
        let resized = self.resize(value, container(to), extension);
        if extends_sign || to < from {
            self.keep_low(resized, to)
        } else {
            resized
        }
    }

    /// Cuts the row of `from`-bit values into `count` values of `to` bits.
    pub fn regroup(
        &mut self,
        values: &[ValueId],
        from: u32,
        to: u32,
        count: usize,
    ) -> Vec<ValueId> {
        let pieces = Piece::row(values, from);
        (0..count as u64)
            .map(|index| self.gather(&pieces, index * u64::from(to), to))
            .collect()
    }
}
