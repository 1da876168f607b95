//! Rewrites the code so that the given groups hold a register only around each instruction that
//! names them. In between, a value is in its bank's spill bank or the frame, or is made again.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::mem::take;
use std::ops::Range;

use cranelift_entity::EntitySet;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::allocate::Recipes;
use super::coalesce::Groups;
use super::{Function, Inst, Kind, Name, Reg, RegisterFile, VReg};
use crate::isa::abi::Place;

#[derive(Clone, Copy)]
enum Home<'a> {
    Register(Reg),
    Frame(u32),
    Remade(&'a Inst),
}

/// Some units of a spilled group.
#[derive(Clone, PartialEq)]
struct Piece {
    group: VReg,
    units: Range<u8>,
}

/// Adds the registers that it makes for single instructions to `carriers`.
pub fn spill(
    function: &mut Function,
    file: &RegisterFile,
    groups: &Groups,
    spilled: &[VReg],
    recipes: &Recipes,
    carriers: &mut EntitySet<VReg>,
) {
    let homes = homes(function, file, groups, spilled, recipes);
    let mut blocks = take(&mut function.blocks);
    let mut spiller = Spiller {
        function,
        file,
        groups,
        homes,
        carriers,
        code: Vec::new(),
        just_written: None,
    };
    for block in &mut blocks {
        take(&mut block.insts)
            .into_iter()
            .for_each(|inst| spiller.rewrite(inst));
        block.insts = take(&mut spiller.code);
    }
    function.blocks = blocks;
}

fn homes<'a>(
    function: &mut Function,
    file: &RegisterFile,
    groups: &Groups,
    spilled: &[VReg],
    recipes: &'a Recipes,
) -> FxHashMap<VReg, Home<'a>> {
    let lives = spilled.iter();
    let mut lives: Vec<_> = lives
        .filter_map(|&id| Some((groups.0[id].hull()?, id)))
        .collect();
    lives.sort_unstable();
    // For each size, the offsets of the slots by the point from which they are free.
    let mut slots: FxHashMap<u32, BinaryHeap<Reverse<(u32, u32)>>> = FxHashMap::default();
    let mut homes = FxHashMap::default();
    for ((start, end), id) in lives {
        let group = &groups.0[id];
        let home = match (recipes.get(&id), file.layout(group.bank).spill_bank) {
            (Some(recipe), _) => Home::Remade(recipe),
            (None, Some(bank)) => Home::Register(function.new_register(bank, group.width)),
            (None, None) => {
                let bytes = 4 * group.lines.len() as u32;
                let slots = slots.entry(bytes).or_default();
                let offset = match slots.peek() {
                    Some(&Reverse((free, offset))) if free < start => {
                        slots.pop();
                        offset
                    }
                    _ => function.frame.reserve(bytes, bytes.next_power_of_two()),
                };
                slots.push(Reverse((end, offset)));
                Home::Frame(offset)
            }
        };
        homes.insert(id, home);
    }
    homes
}

struct Spiller<'a> {
    function: &'a mut Function,
    file: &'a RegisterFile,
    groups: &'a Groups,
    homes: FxHashMap<VReg, Home<'a>>,
    carriers: &'a mut EntitySet<VReg>,
    code: Vec<Inst>,
    /// What the instruction before wrote and did not read, and the carrier that still has it.
    just_written: Option<(Piece, Reg)>,
}

impl Spiller<'_> {
    fn piece(&self, reg: Reg) -> Option<Piece> {
        let (group, first) = self.groups.leader(reg)?;
        let units = first..first + self.file.size(reg.bank, reg.width);
        self.homes
            .contains_key(&group)
            .then_some(Piece { group, units })
    }

    fn whole(&self, group: VReg) -> Range<u8> {
        0..self.groups.0[group].lines.len() as u8
    }

    /// Whether the group can only be fetched in one piece.
    fn is_indivisible(&self, group: VReg) -> bool {
        matches!(self.homes[&group], Home::Remade(_))
            || self.file.layout(self.groups.0[group].bank).least_units > 1
    }

    fn rewrite(&mut self, mut inst: Inst) {
        let just_written = self.just_written.take();
        if inst.registers().all(|reg| self.piece(reg).is_none()) {
            return self.code.push(inst);
        }
        let written = inst.defs.first().and_then(|&def| self.piece(def));
        let is_remade = |piece: Piece| matches!(self.homes[&piece.group], Home::Remade(_));
        if self.groups.absorbs(&inst) || written.is_some_and(is_remade) || self.fold_copy(&inst) {
            return;
        }
        let mut stores = Vec::new();
        for piece in self.carried_pieces(&inst) {
            let own = |reg: Reg| self.piece(reg).filter(|own| own.group == piece.group);
            let reads: SmallVec<[Piece; 3]> = inst.uses().filter_map(own).collect();
            let writes: SmallVec<[Piece; 3]> = inst.defs.iter().copied().filter_map(own).collect();
            let carrier = match &just_written {
                Some((ready, carrier)) if *ready == piece && !reads.is_empty() => *carrier,
                _ => {
                    let carrier = self.new_carrier(&piece);
                    if !reads.is_empty() {
                        self.code.push(self.load(&piece, carrier));
                    }
                    carrier
                }
            };
            if reads.is_empty() && writes[..] == [piece.clone()] {
                self.just_written = Some((piece.clone(), carrier));
            }
            let within = |own: &Piece| carrier.part(own.units.start - piece.units.start, 32);
            stores.extend(writes.iter().map(|own| self.store(own, within(own))));
            for reg in inst.registers_mut() {
                if let Some(own) = self.piece(*reg).filter(|own| own.group == piece.group) {
                    reg.name = within(&own).name;
                }
            }
        }
        self.code.push(inst);
        self.code.append(&mut stores);
    }

    /// For each spilled group that the instruction names, the units that a carrier must have.
    fn carried_pieces(&self, inst: &Inst) -> SmallVec<[Piece; 3]> {
        let mut pieces: SmallVec<[Piece; 3]> = SmallVec::new();
        for mut piece in inst.registers().filter_map(|reg| self.piece(reg)) {
            if self.is_indivisible(piece.group) {
                piece.units = self.whole(piece.group);
            }
            match pieces.iter_mut().find(|seen| seen.group == piece.group) {
                Some(seen) if *seen == piece => {}
                Some(seen) => seen.units = self.whole(piece.group),
                None => pieces.push(piece),
            }
        }
        pieces
    }

    /// Turns a copy with a spilled end into a load or a store.
    fn fold_copy(&mut self, inst: &Inst) -> bool {
        let Some((to, from)) = inst.as_copy().filter(|(to, from)| to.bank == from.bank) else {
            return false;
        };
        let source = match self.piece(from) {
            None => from,
            Some(mut piece) => {
                let first = piece.units.start;
                let is_partial = piece.units != self.whole(piece.group);
                if is_partial && self.is_indivisible(piece.group) {
                    piece.units = self.whole(piece.group);
                } else if self.piece(to).is_none() {
                    self.code.push(self.load(&piece, to));
                    return true;
                }
                let carrier = self.new_carrier(&piece);
                self.code.push(self.load(&piece, carrier));
                carrier.part(first - piece.units.start, from.width)
            }
        };
        self.code.push(match self.piece(to) {
            Some(piece) => self.store(&piece, source),
            None => Inst::copy(to, source),
        });
        true
    }

    fn new_carrier(&mut self, piece: &Piece) -> Reg {
        let bank = self.groups.0[piece.group].bank;
        let carrier = self.function.new_register(bank, self.width(piece));
        if let Name::Virtual(id, _) = carrier.name {
            self.carriers.insert(id);
        }
        carrier
    }

    /// The bits to move. Another bank may hold one bit in another way than it holds a word.
    fn width(&self, piece: &Piece) -> u32 {
        match self.homes[&piece.group] {
            Home::Register(home) if home.width == 1 => 1,
            _ => 32 * piece.units.len() as u32,
        }
    }

    fn load(&self, piece: &Piece, to: Reg) -> Inst {
        let (first, width) = (piece.units.start, self.width(piece));
        let to = to.part(0, width);
        match self.homes[&piece.group] {
            Home::Register(home) => Inst::copy(to, home.part(first, width)),
            Home::Frame(slot) => Inst::new(Kind::Read(place(slot, first)), &[to], &[]),
            Home::Remade(recipe) => {
                let mut inst = recipe.clone();
                inst.defs[0].name = to.name;
                inst
            }
        }
    }

    fn store(&self, piece: &Piece, from: Reg) -> Inst {
        let (first, width) = (piece.units.start, self.width(piece));
        let from = from.part(0, width);
        match self.homes[&piece.group] {
            Home::Register(home) => Inst::copy(home.part(first, width), from),
            Home::Frame(slot) => Inst::new(Kind::Write(place(slot, first)), &[], &[from]),
            Home::Remade(_) => unreachable!("only its recipe writes a value that is made again"),
        }
    }
}

fn place(slot: u32, unit: u8) -> Place {
    Place::Frame {
        offset: slot + 4 * u32::from(unit),
    }
}
