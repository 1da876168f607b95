//! Finds, among many outlines, those that admit a node, without trying each.

use std::ops::Deref;

use super::outline::{KIND_COUNT, Kinds, Operands, Outline};
use crate::meaning::set_bits;

/// A bit for each item of a group.
type Mask = u128;

/// Items in order, each known by an outline.
#[derive(Debug)]
pub struct Sieve<T> {
    items: Vec<T>,
    /// For each group of items, a column for each leading operand.
    groups: Vec<[Column; 3]>,
}

#[derive(Debug)]
struct Column {
    /// The first is of the items that take any operand.
    masks: Vec<Mask>,
    /// By kind, which mask has the items that ask for it.
    places: [u8; KIND_COUNT],
}

impl Column {
    fn new(demands: impl Iterator<Item = Option<u8>>) -> Self {
        let (mut masks, mut places) = (vec![0], [0; KIND_COUNT]);
        for (index, demand) in demands.enumerate() {
            let place = demand.map_or(0, |kind| {
                let place = &mut places[usize::from(kind)];
                if *place == 0 {
                    *place = masks.len() as u8;
                    masks.push(0);
                }
                *place
            });
            masks[usize::from(place)] |= 1 << index;
        }
        Self { masks, places }
    }

    fn admitted(&self, kinds: Kinds) -> Mask {
        let of = |kind: usize| self.masks[usize::from(self.places[kind])];
        kinds
            .members()
            .fold(self.masks[0], |mask, kind| mask | of(kind))
    }
}

impl<T> Sieve<T> {
    pub fn new(entries: impl IntoIterator<Item = (Outline, T)>) -> Self {
        let (outlines, items): (Vec<Outline>, Vec<T>) = entries.into_iter().unzip();
        let columns = |group: &[Outline]| {
            [0, 1, 2].map(|index| Column::new(group.iter().map(|own| own.demands[index])))
        };
        Self {
            groups: outlines.chunks(Mask::BITS as usize).map(columns).collect(),
            items,
        }
    }

    /// In their order.
    pub fn admitted(&self, operands: &Operands) -> impl Iterator<Item = &T> {
        let groups = self
            .groups
            .iter()
            .zip(self.items.chunks(Mask::BITS as usize));
        groups.flat_map(|([first, second, third], items)| {
            let [a, b, c] = operands.kinds;
            let mut mask = first.admitted(a) & second.admitted(b);
            if operands.commute {
                mask |= first.admitted(b) & second.admitted(a);
            }
            set_bits(mask & third.admitted(c)).map(|index| &items[index])
        })
    }
}

impl<T> Default for Sieve<T> {
    fn default() -> Self {
        Self::new(Vec::new())
    }
}

impl<T> Deref for Sieve<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.items
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::meaning::Op;

    #[test]
    fn admits_what_each_outline_does_alone() {
        let ops = [Op::Add, Op::Select, Op::Trunc];
        let asked = [Op::Add, Op::Select, Op::Trunc, Op::Xor].map(Kinds::of);
        let asked = [&asked[..], &[Kinds::CONSTANT, Kinds::NONE]].concat();
        let demand = |n: usize| asked[n % 6].members().next().map(|kind| kind as u8);
        let outline = |n: usize| Outline {
            demands: [n, n / 6, n / 36].map(demand),
        };
        let sieve = Sieve::new((0..300).map(|n| (outline(n), n)));
        let mut held = vec![
            Kinds::OTHER,
            Kinds::CONSTANT,
            Kinds::of(Op::Add) | Kinds::of(Op::Xor),
        ];
        held.extend(ops.map(Kinds::of));
        for n in 0..2 * 216 {
            let (kinds, commute) = ([n, n / 6, n / 36].map(|n| held[n % 6]), n >= 216);
            let fits = |demands: [Option<u8>; 3], order: [usize; 3]| {
                let holds =
                    |at: usize, kind: u8| kinds[order[at]].members().any(|own| own == kind.into());
                (0..3).all(|at| demands[at].is_none_or(|kind| holds(at, kind)))
            };
            let admits = |&n: &usize| {
                fits(outline(n).demands, [0, 1, 2])
                    || commute && fits(outline(n).demands, [1, 0, 2])
            };
            let found: Vec<usize> = sieve
                .admitted(&Operands { kinds, commute })
                .copied()
                .collect();
            assert_eq!(found, Vec::from_iter((0..300).filter(admits)));
        }
    }
}
