//! Gives each instruction that names a spilled group a register of a shorter span instead.

use std::mem::take;
use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::home::{Direction, Home};
use super::{Span, Spills, id_of};
use crate::machine::coalesce::Groups;
use crate::machine::loops::{Loop, innermost_loops};
use crate::machine::{Block, Function, Inst, Name, Path, Reg, RegisterFile, VReg};

/// A run ends when this many instructions in a row do not name its value.
const RUN_GAP: usize = 24;

pub struct Plan {
    pub home: Home,
    /// The longest span that the group's new registers may have.
    pub longest: Span,
}

/// Some units of a spilled group.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Piece {
    group: VReg,
    units: Range<u8>,
}

impl Piece {
    fn bits(&self) -> u128 {
        self.units.clone().map(|unit| 1 << unit).sum()
    }

    fn overlaps(&self, other: &Self) -> bool {
        self.group == other.group && self.bits() & other.bits() != 0
    }
}

/// A register that has room for a piece.
#[derive(Clone)]
struct Cache {
    register: Reg,
    room: Piece,
    /// A bit for each unit of the group that it holds now.
    held: u128,
    /// The last instruction that may use it.
    until: usize,
}

impl Cache {
    fn at(&self, piece: &Piece) -> Reg {
        self.register
            .part(piece.units.start - self.room.units.start, 32)
    }

    fn holds(&self, piece: &Piece) -> bool {
        piece.bits() & !self.held == 0
    }
}

struct Rewriter<'a> {
    function: &'a mut Function,
    file: &'a RegisterFile,
    reserved: Vec<bool>,
    groups: &'a Groups,
    plans: &'a FxHashMap<VReg, Plan>,
    spills: &'a mut Spills,
    code: Vec<Inst>,
    position: usize,
    runs: FxHashMap<VReg, Cache>,
    /// For each loop, the caches that are filled on the way in.
    loop_caches: Vec<FxHashMap<VReg, Cache>>,
    /// The loops that hold the present block: at most one on each path.
    loops: SmallVec<[usize; 2]>,
}

pub fn rewrite(
    function: &mut Function,
    file: &RegisterFile,
    groups: &Groups,
    plans: &FxHashMap<VReg, Plan>,
    spills: &mut Spills,
) {
    let paths = [Path::Wave, Path::Lane].into_iter();
    let paths = paths.take(1 + usize::from(function.lane_bank.is_some()));
    let loops: Vec<(Path, Vec<Loop>)> = paths
        .map(|path| (path, innermost_loops(function, path)))
        .collect();
    let mut blocks = take(&mut function.blocks);
    let mut rewriter = Rewriter {
        function,
        file,
        reserved: file.reserved(),
        groups,
        plans,
        spills,
        code: Vec::new(),
        position: 0,
        runs: FxHashMap::default(),
        loop_caches: Vec::new(),
        loops: SmallVec::new(),
    };
    let mut holding_loops = vec![SmallVec::new(); blocks.len()];
    let mut fills = vec![Vec::new(); blocks.len()];
    for (path, loops) in &loops {
        for own in loops {
            for &block in &own.blocks {
                holding_loops[block].push(rewriter.loop_caches.len());
            }
            let caches = rewriter.cache_for_loop(&blocks, own, *path);
            rewriter.loop_caches.push(caches);
            fills[own.entrance].append(&mut rewriter.code);
        }
    }
    for ((block, loops), fill) in blocks.iter_mut().zip(holding_loops).zip(fills) {
        rewriter.loops = loops;
        rewriter.runs = FxHashMap::default();
        for inst in take(&mut block.insts) {
            rewriter.step(inst);
        }
        block.insts = take(&mut rewriter.code);
        let terminator = block.insts.len() - 1;
        block.insts.splice(terminator..terminator, fill);
    }
    function.blocks = blocks;
}

impl Rewriter<'_> {
    fn piece(&self, reg: Reg) -> Option<Piece> {
        let (group, first) = self.groups.leader(reg)?;
        let units = first..first + self.file.size(reg.bank, reg.width);
        self.plans
            .contains_key(&group)
            .then_some(Piece { group, units })
    }

    fn whole(&self, group: VReg) -> Piece {
        let units = 0..self.groups.0[group].lines.len() as u8;
        Piece { group, units }
    }

    /// The piece, or all of a group that cannot be fetched in parts.
    fn fetchable(&self, piece: Piece) -> Piece {
        let layout = self.file.layout(self.groups.0[piece.group].bank);
        match matches!(self.plans[&piece.group].home, Home::Remade(_)) || layout.least_units > 1 {
            true => self.whole(piece.group),
            false => piece,
        }
    }

    fn ends_spans(&self, inst: &Inst) -> bool {
        !self.file.clobbers(inst).is_empty() || self.file.changes_lanes(inst)
    }

    /// Loads, into `code`, what the loop reads and does not write.
    fn cache_for_loop(
        &mut self,
        blocks: &[Block],
        own: &Loop,
        path: Path,
    ) -> FxHashMap<VReg, Cache> {
        let (file, groups) = (self.file, self.groups);
        let insts = || {
            let insts = own.blocks.iter().flat_map(|&block| &blocks[block].insts);
            insts.filter(|inst| !groups.absorbs(inst))
        };
        let mut caches = FxHashMap::default();
        let entrance = &blocks[own.entrance].insts;
        if insts().any(|inst| !file.clobbers(inst).is_empty())
            || entrance.iter().any(|inst| file.changes_lanes(inst))
        {
            return caches;
        }
        let written = insts().flat_map(|inst| &inst.defs);
        let written: FxHashSet<VReg> = written
            .filter_map(|&def| Some(self.piece(def)?.group))
            .collect();
        for reg in insts().flat_map(Inst::uses) {
            if let Some(piece) = self.piece(reg)
                && self.plans[&piece.group].longest == Span::Loop
                && self.function.path_of(groups.0[piece.group].bank) == path
                && !written.contains(&piece.group)
            {
                let whole = self.whole(piece.group);
                let entry = caches.entry(piece.group);
                let cache = entry.or_insert_with(|| self.new_cache(whole, Span::Loop));
                self.fill(cache, piece);
            }
        }
        caches
    }

    fn new_cache(&mut self, room: Piece, span: Span) -> Cache {
        let group = &self.groups.0[room.group];
        let width = match group.width {
            1 => 1,
            _ => 32 * room.units.len() as u32,
        };
        let register = self.function.new_register(group.bank, width);
        self.spills.note(register, span);
        let home = &self.plans[&room.group].home;
        if span > Span::Instruction && matches!(home, Home::Frame(_) | Home::Lanes(_)) {
            self.spills.homes.insert(id_of(register), home.clone());
        }
        Cache {
            register,
            room,
            held: 0,
            until: 0,
        }
    }

    fn transfer(&mut self, direction: Direction, piece: &Piece, reg: Reg) {
        let (home, units) = (&self.plans[&piece.group].home, piece.units.clone());
        home.transfer(self.file, direction, (units, reg), &mut self.code);
    }

    fn fill(&mut self, cache: &mut Cache, piece: Piece) {
        let piece = self.fetchable(piece);
        if !cache.holds(&piece) {
            self.transfer(Direction::Load, &piece, cache.at(&piece));
            cache.held |= piece.bits();
        }
    }

    /// The register that serves the group here already.
    fn cache_at_hand(&self, group: VReg) -> Option<&Cache> {
        let mut loops = self.loops.iter();
        let for_loop = loops.find_map(|&index| self.loop_caches[index].get(&group));
        for_loop.or_else(|| (self.runs.get(&group)).filter(|run| run.until >= self.position))
    }

    /// A register with room for the piece. A carrier serves again only to give what it was just given.
    fn cache_for(&mut self, piece: &Piece, is_read: bool) -> Cache {
        let has_carriers = self.plans[&piece.group].longest == Span::Instruction;
        match self.cache_at_hand(piece.group) {
            Some(cache) if !has_carriers || (is_read && cache.room == *piece) => cache.clone(),
            _ if has_carriers => self.new_cache(piece.clone(), Span::Instruction),
            _ => self.new_cache(self.whole(piece.group), Span::Run),
        }
    }

    fn keep(&mut self, mut cache: Cache, is_read: bool) {
        cache.until = match self.plans[&cache.room.group].longest {
            Span::Instruction if is_read => 0,
            Span::Instruction => self.position + 1,
            _ => self.position + RUN_GAP,
        };
        self.runs.insert(cache.room.group, cache);
    }

    fn step(&mut self, inst: Inst) {
        self.position += 1;
        let ends_spans = self.ends_spans(&inst);
        if inst.registers().all(|reg| self.piece(reg).is_none()) {
            self.code.push(inst);
        } else if !self.is_needless(&inst) && !self.fold_copy(&inst) {
            self.serve(inst);
        }
        if ends_spans {
            self.runs = FxHashMap::default();
        }
    }

    /// Whether the instruction, which names a spilled group, leaves its home as it is.
    fn is_needless(&self, inst: &Inst) -> bool {
        let home = |piece: &Piece| &self.plans[&piece.group].home;
        let is_transfer = |reg: Reg| {
            let piece = self.piece(reg);
            piece.is_some_and(|own| home(&own).is_transfer(self.file, inst, reg, own.units.start))
        };
        let written = inst.defs.first().and_then(|&def| self.piece(def));
        self.groups.absorbs(inst)
            || inst.registers().any(is_transfer)
            || written.is_some_and(|piece| match home(&piece) {
                Home::Remade(_) => true,
                Home::Register(_) => false,
                Home::Frame(_) | Home::Lanes(_) => inst.has_trait("undefined"),
            })
    }

    fn serve(&mut self, mut inst: Inst) {
        let mut stores = Vec::new();
        for room in self.rooms(&inst) {
            let within = |reg: Reg| self.piece(reg).filter(|own| own.overlaps(&room));
            let reads: SmallVec<[Piece; 3]> = inst.uses().filter_map(within).collect();
            let writes = inst.defs.iter().copied().filter_map(within);
            let writes: SmallVec<[Piece; 3]> = writes.collect();
            let is_read = !reads.is_empty();
            let mut cache = self.cache_for(&room, is_read);
            for piece in reads {
                self.fill(&mut cache, piece);
            }
            for piece in writes {
                cache.held |= piece.bits();
                stores.push((cache.at(&piece), piece));
            }
            for reg in inst.registers_mut() {
                if let Some(own) = self.piece(*reg).filter(|own| own.overlaps(&room)) {
                    reg.name = cache.at(&own).name;
                }
            }
            self.keep(cache, is_read);
        }
        self.code.push(inst);
        for (reg, piece) in stores {
            self.transfer(Direction::Store, &piece, reg);
        }
    }

    /// The pieces that the instruction names, of which no two overlap.
    fn rooms(&self, inst: &Inst) -> SmallVec<[Piece; 3]> {
        let mut rooms: SmallVec<[Piece; 3]> = SmallVec::new();
        for piece in inst.registers().filter_map(|reg| self.piece(reg)) {
            let mut piece = self.fetchable(piece);
            if rooms
                .iter()
                .any(|own| own.overlaps(&piece) && *own != piece)
            {
                piece = self.whole(piece.group);
            }
            rooms.retain(|own| !own.overlaps(&piece));
            rooms.push(piece);
        }
        rooms
    }

    /// Turns a copy with a spilled end into a load or a store.
    fn fold_copy(&mut self, inst: &Inst) -> bool {
        let Some((to, from)) = inst.as_copy().filter(|(to, from)| to.bank == from.bank) else {
            return false;
        };
        // Only a copy is sure to be able to name a reserved register.
        let is_reserved = |reg: Reg| match reg.name {
            Name::Physical(unit) => self.reserved[usize::from(unit)],
            Name::Virtual(..) => false,
        };
        if is_reserved(to) || is_reserved(from) {
            return false;
        }
        let mut source = from;
        if let Some(piece) = self.piece(from) {
            let room = self.fetchable(piece.clone());
            let at_hand = self.cache_at_hand(piece.group);
            if !at_hand.is_some_and(|cache| cache.holds(&piece))
                && room == piece
                && self.piece(to).is_none()
                && self.file.is_aligned(to)
            {
                self.transfer(Direction::Load, &piece, to);
                return true;
            }
            let mut cache = self.cache_for(&room, true);
            self.fill(&mut cache, room);
            source.name = cache.at(&piece).name;
            self.keep(cache, true);
        }
        match self.piece(to) {
            Some(piece) => {
                self.transfer(Direction::Store, &piece, source);
                self.runs.remove(&piece.group);
            }
            None => self.code.push(Inst::copy(to, source)),
        }
        true
    }
}
