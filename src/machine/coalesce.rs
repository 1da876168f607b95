//! Joins the registers at the two ends of a copy into one group, wherever their values allow.
//!
//! A narrow register may join a wide one at an offset. A group that is copied to or from a
//! physical register is pinned there.

use std::cmp::Reverse;
use std::mem::take;

use cranelift_entity::{EntitySet, PrimaryMap};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::liveness::Numbering;
use super::timeline::Timeline;
use super::{Function, Inst, Name, Reg, RegisterFile, VReg};
use crate::isa::Bank;

#[derive(Clone)]
pub struct Group {
    pub bank: Bank,
    pub width: u32,
    /// One for each unit. A group that has joined another has none.
    pub lines: SmallVec<[Timeline; 2]>,
    /// The first unit of the physical register that saves a copy.
    pub pin: Option<u16>,
    members: usize,
    /// The group that this one has joined, and from which of its units on.
    joined: Option<(VReg, u8)>,
}

/// Each group goes by the name of its leader, which is one of its widest members.
pub struct Groups(pub PrimaryMap<VReg, Group>);

impl Groups {
    /// The same units, named from the group's leader.
    pub fn resolve(&self, mut name: Name) -> Name {
        while let Name::Virtual(id, unit) = name
            && let Some((leader, offset)) = self.0.get(id).and_then(|group| group.joined)
        {
            name = Name::Virtual(leader, offset + unit);
        }
        name
    }

    pub fn leader(&self, reg: Reg) -> Option<(VReg, u8)> {
        match self.resolve(reg.name) {
            Name::Virtual(id, unit) => Some((id, unit)),
            Name::Physical(_) => None,
        }
    }

    /// Whether this is a copy whose two ends have become one.
    pub fn absorbs(&self, inst: &Inst) -> bool {
        inst.as_copy().is_some_and(|(to, from)| {
            to.bank == from.bank && self.resolve(to.name) == self.resolve(from.name)
        })
    }
}

struct Move {
    to: Name,
    from: Name,
    /// What it costs to leave it in.
    weight: f32,
    loop_depth: u32,
    /// The weight of all the moves that the same pin saves.
    support: f32,
}

impl Move {
    /// The register and the first unit that would save this move, if one end is physical.
    fn pin(&self) -> Option<(VReg, i32)> {
        match (self.to, self.from) {
            (Name::Virtual(id, offset), Name::Physical(unit))
            | (Name::Physical(unit), Name::Virtual(id, offset)) => {
                Some((id, i32::from(unit) - i32::from(offset)))
            }
            _ => None,
        }
    }
}

/// Which moves go first. Each choice may block others, and no order is always the best.
#[derive(Clone, Copy)]
enum Precedence {
    Results,
    Arguments,
    Virtual,
}

impl Precedence {
    fn rank(self, copy: &Move) -> u8 {
        match (self, copy.to, copy.from) {
            (Self::Virtual, Name::Virtual(..), Name::Virtual(..)) => 0,
            (Self::Arguments, _, Name::Physical(_)) => 1,
            (_, Name::Physical(_), _) => 2,
            (_, _, Name::Physical(_)) => 3,
            _ => 4,
        }
    }
}

/// The registers in `apart` join nothing.
pub fn coalesce(
    function: &Function,
    units: &Numbering,
    lines: &[Timeline],
    apart: &EntitySet<VReg>,
) -> Groups {
    let is_apart = |name: Name| matches!(name, Name::Virtual(id, _) if apart.contains(id));
    let mut moves = moves(function, units.file);
    moves.retain(|copy| !is_apart(copy.to) && !is_apart(copy.from));
    let mut best: Option<(f32, Joiner)> = None;
    for precedence in [
        Precedence::Results,
        Precedence::Arguments,
        Precedence::Virtual,
    ] {
        let mut ordered: Vec<&Move> = moves.iter().collect();
        ordered.sort_by_key(|copy| {
            let support = Reverse(copy.support as u64);
            (Reverse(copy.loop_depth), precedence.rank(copy), support)
        });
        let mut joiner = Joiner::new(function, units, lines);
        let left = ordered.iter().filter(|copy| !joiner.save(copy));
        let left: f32 = left.map(|copy| copy.weight).sum();
        if best.as_ref().is_none_or(|(least, _)| left < *least) {
            best = Some((left, joiner));
        }
        if left == 0.0 {
            break;
        }
    }
    let (_, mut joiner) = best.expect("one order has been tried");
    for inst in function.insts() {
        let mut wishes = wishes(inst).filter(|wish| !is_apart(wish.to) && !is_apart(wish.from));
        _ = wishes.any(|wish| joiner.save(&wish));
    }
    joiner.groups
}

/// An instruction with the trait `reuses` is shorter when its result is in an operand's register.
fn wishes(inst: &Inst) -> impl Iterator<Item = Move> {
    let reuses = inst.instruction().is_some_and(|own| own.has("reuses"));
    let result = inst.defs.first().filter(|_| reuses);
    inst.uses().filter_map(move |operand| {
        let result =
            result.filter(|result| (result.bank, result.width) == (operand.bank, operand.width))?;
        Some(Move {
            to: result.name,
            from: operand.name,
            weight: 0.0,
            loop_depth: 0,
            support: 0.0,
        })
    })
}

fn moves(function: &Function, file: &RegisterFile) -> Vec<Move> {
    let mut moves = Vec::new();
    for block in &function.blocks {
        let copies = block.insts.iter().filter_map(|inst| inst.as_copy());
        for (to, from) in copies.filter(|(to, from)| to.bank == from.bank) {
            let weight = block.frequency() * f32::from(file.size(to.bank, to.width));
            moves.push(Move {
                to: to.name,
                from: from.name,
                weight,
                loop_depth: block.loop_depth,
                support: weight,
            });
        }
    }
    let mut support: FxHashMap<(VReg, i32), f32> = FxHashMap::default();
    for copy in &moves {
        if let Some(pin) = copy.pin() {
            *support.entry(pin).or_default() += copy.weight;
        }
    }
    for copy in &mut moves {
        copy.support = copy.pin().map_or(copy.weight, |pin| support[&pin]);
    }
    moves
}

struct Joiner<'a> {
    file: &'a RegisterFile,
    groups: Groups,
    /// For each physical unit, its own values and those of the groups pinned to it.
    physical: Vec<Timeline>,
}

impl<'a> Joiner<'a> {
    fn new(function: &Function, units: &Numbering<'a>, lines: &[Timeline]) -> Self {
        let groups = function.registers.iter().map(|(id, &(bank, width))| Group {
            bank,
            width,
            lines: lines[units.whole(id)].iter().cloned().collect(),
            pin: None,
            members: 1,
            joined: None,
        });
        Self {
            file: units.file,
            groups: Groups(groups.collect()),
            physical: lines[..units.file.unit_count.into()].to_vec(),
        }
    }

    /// Puts both ends of the move in one place, if that can be done.
    fn save(&mut self, copy: &Move) -> bool {
        match (self.groups.resolve(copy.to), self.groups.resolve(copy.from)) {
            (Name::Virtual(a, in_a), Name::Virtual(b, in_b)) if a != b => {
                let bulk = |id: VReg| (self.groups.0[id].lines.len(), self.groups.0[id].members);
                if bulk(a) >= bulk(b) {
                    in_a >= in_b && self.join(a, b, in_a - in_b)
                } else {
                    in_b >= in_a && self.join(b, a, in_b - in_a)
                }
            }
            (Name::Virtual(id, offset), Name::Physical(unit))
            | (Name::Physical(unit), Name::Virtual(id, offset)) => {
                let first = unit.checked_sub(offset.into());
                first.is_some_and(|first| self.pin(id, first))
            }
            (to, from) => to == from,
        }
    }

    fn pin(&mut self, id: VReg, first: u16) -> bool {
        let group = &mut self.groups.0[id];
        if let Some(pin) = group.pin {
            return pin == first;
        }
        if !self.file.offers(group.bank, first, group.lines.len()) {
            return false;
        }
        let physical = &mut self.physical[first.into()..];
        if any_conflict(physical, &group.lines) {
            return false;
        }
        for (taken, line) in physical.iter_mut().zip(&group.lines) {
            taken.absorb(line.clone());
        }
        group.pin = Some(first);
        true
    }

    fn join(&mut self, leader: VReg, follower: VReg, offset: u8) -> bool {
        let (outer, inner) = (&self.groups.0[leader], &self.groups.0[follower]);
        let shared = usize::from(offset)..usize::from(offset) + inner.lines.len();
        let alignment = self.file.alignment(inner.bank, inner.lines.len());
        if outer.bank != inner.bank
            || shared.end > outer.lines.len()
            || !u16::from(offset).is_multiple_of(alignment)
            || any_conflict(&outer.lines[shared.clone()], &inner.lines)
        {
            return false;
        }
        let pins_agree = match (outer.pin, inner.pin) {
            (Some(pin), _) => self.pin(follower, pin + u16::from(offset)),
            (None, Some(pin)) => pin >= offset.into() && self.pin(leader, pin - u16::from(offset)),
            (None, None) => true,
        };
        if !pins_agree {
            return false;
        }
        let inner = &mut self.groups.0[follower];
        inner.joined = Some((leader, offset));
        let (lines, members, width) = (take(&mut inner.lines), inner.members, inner.width);
        let outer = &mut self.groups.0[leader];
        outer.members += members;
        outer.width = outer.width.max(32 * u32::from(offset) + width);
        for (own, line) in outer.lines[shared].iter_mut().zip(lines) {
            own.absorb(line);
        }
        true
    }
}

/// Whether the two, laid side by side from their first units, ever hold different values.
pub fn any_conflict(these: &[Timeline], those: &[Timeline]) -> bool {
    let mut pairs = these.iter().zip(those);
    pairs.any(|(this, that)| this.conflicts(that))
}

impl Group {
    /// From the first point where the group is live to the last.
    pub fn hull(&self) -> Option<(u32, u32)> {
        let lines = || self.lines.iter().map(Timeline::segments);
        let start = lines()
            .filter_map(|mut line| Some(line.next()?.start))
            .min()?;
        let end = lines()
            .filter_map(|mut line| Some(line.next_back()?.end))
            .max()?;
        Some((start, end))
    }
}
