//! Places that make for better code. The allocator heeds them where that costs no spill and no wave.

use cranelift_entity::SecondaryMap;

use super::coalesce::Groups;
use super::{Reg, VReg};

#[derive(Clone, Copy, Debug)]
pub enum Relation {
    Same,
    Different,
    /// The two units leave different remainders.
    Apart(u16),
}

/// How the units of two registers had better lie.
#[derive(Clone, Copy, Debug)]
pub struct Preference(pub Reg, pub Relation, pub Reg);

/// A preference, as one of its two groups sees it.
#[derive(Clone, Copy)]
struct Side {
    offset: u8,
    relation: Relation,
    other: (VReg, u8),
}

#[derive(Default)]
pub struct Preferences(SecondaryMap<VReg, Vec<Side>>);

type Places = SecondaryMap<VReg, Option<u16>>;

impl Preferences {
    pub fn new(all: &[Preference], groups: &Groups) -> Self {
        let mut sides: SecondaryMap<VReg, Vec<Side>> = SecondaryMap::new();
        for &Preference(first, relation, second) in all {
            if let (Some(first), Some(second)) = (groups.leader(first), groups.leader(second))
                && first.0 != second.0
            {
                for ((id, offset), other) in [(first, second), (second, first)] {
                    sides[id].push(Side {
                        offset,
                        relation,
                        other,
                    });
                }
            }
        }
        Self(sides)
    }

    pub fn is_empty(&self) -> bool {
        self.0.values().all(Vec::is_empty)
    }

    /// The preferences of the group whose other end has a place, with that unit.
    fn placed(&self, id: VReg, places: &Places) -> impl Iterator<Item = (Side, u16)> {
        let sides = self.0[id].iter();
        sides.filter_map(|&side| Some((side, places[side.other.0]? + u16::from(side.other.1))))
    }

    /// The first units that would put the group in another's register.
    pub fn shared(&self, id: VReg, places: &Places) -> impl Iterator<Item = u16> {
        let same =
            (self.placed(id, places)).filter(|(side, _)| matches!(side.relation, Relation::Same));
        same.filter_map(|(side, unit)| unit.checked_sub(side.offset.into()))
    }

    /// How many preferences fail if the group starts at `first`.
    pub fn misses(&self, id: VReg, first: u16, places: &Places) -> usize {
        let fails = |&(side, other): &(Side, u16)| {
            let own = first + u16::from(side.offset);
            match side.relation {
                Relation::Same => own != other,
                Relation::Different => own == other,
                Relation::Apart(modulus) => own % modulus == other % modulus,
            }
        };
        self.placed(id, places).filter(fails).count()
    }
}
