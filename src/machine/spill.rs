//! Splits the lives of the groups that got no register.
//!
//! A spilled value has a home, which every write reaches at once. Registers only cache it, each for
//! a span: a loop that only reads the value, a run of nearby instructions, or one instruction. When
//! such a register is spilled in its turn, it keeps the home and is split into shorter spans.

mod home;
mod rewrite;
mod unread;

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use cranelift_entity::{EntitySet, SecondaryMap};
use rustc_hash::{FxHashMap, FxHashSet};

use super::coalesce::{Group, Groups};
use super::recipe::Recipes;
use super::{Function, Name, Reg, RegisterFile, VReg};
use home::Home;

/// The stack of every target is aligned to this, for a register of four words.
const MOST_WORD_ALIGNMENT: u32 = 16;

/// How much of the code a register serves.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Span {
    /// It carries a value to or from one instruction, and cannot be spilled.
    Instruction,
    Run,
    Loop,
    #[default]
    Function,
}

/// What the rounds so far have spilled.
pub struct Spills {
    /// The registers that spilling made. They join no other.
    pub apart: EntitySet<VReg>,
    spans: SecondaryMap<VReg, Span>,
    /// The slots of the registers that cache one.
    homes: FxHashMap<VReg, Home>,
    /// The registers whose lanes hold spilled scalars, and how many of those lanes are taken.
    holders: Vec<Reg>,
    lanes_taken: u32,
    whole_wave_temps: Vec<Reg>,
    /// Where the frame's spill slots start.
    first_slot: u32,
}

impl Spills {
    /// After this many rounds, a value goes straight to the shortest spans.
    pub const PATIENT_ROUNDS: usize = 6;

    pub fn new(function: &Function) -> Self {
        Self {
            apart: EntitySet::new(),
            spans: SecondaryMap::new(),
            homes: FxHashMap::default(),
            holders: Vec::new(),
            lanes_taken: 0,
            whole_wave_temps: Vec::new(),
            first_slot: function.frame.size,
        }
    }

    /// Gives the vector temps of all `whole-wave` instructions the same few registers.
    pub fn share_whole_wave_temps(&mut self, function: &mut Function, file: &RegisterFile) {
        let mut shared: FxHashMap<(u32, usize), Name> = FxHashMap::default();
        let insts = function.blocks.iter_mut().flat_map(|own| &mut own.insts);
        for inst in insts.filter(|inst| inst.has_trait("whole-wave")) {
            let count = inst.instruction().map_or(0, |own| own.temps.len());
            let temps = inst.defs.iter_mut().rev().take(count);
            let is_vector = |temp: &&mut Reg| temp.width > 1 && !file.layout(temp.bank).uniform;
            let mut widths = Vec::new();
            for temp in temps.filter(is_vector) {
                widths.push(temp.width);
                let rank = widths.iter().filter(|&&own| own == temp.width).count();
                temp.name = *shared.entry((temp.width, rank)).or_insert_with(|| {
                    self.note(*temp, Span::Instruction);
                    self.whole_wave_temps.push(*temp);
                    temp.name
                });
            }
        }
    }

    /// These registers are written whichever lanes are active, so they share their units with nothing.
    pub fn whole_wave_registers(&self) -> impl Iterator<Item = VReg> {
        let all = self.holders.iter().chain(&self.whole_wave_temps);
        all.map(|&register| id_of(register))
    }

    /// Besides the carriers, what a terminator writes: no store could follow it.
    pub fn unspillable(&self, function: &Function, groups: &Groups) -> FxHashSet<VReg> {
        let terminators = function.blocks.iter().filter_map(|own| own.insts.last());
        let written = terminators.flat_map(|inst| &inst.defs);
        let written = written.filter_map(|&def| Some(groups.leader(def)?.0));
        let carriers = (self.apart.iter()).filter(|&id| self.spans[id] == Span::Instruction);
        carriers.chain(written).collect()
    }

    pub fn spill(
        &mut self,
        function: &mut Function,
        file: &RegisterFile,
        groups: &Groups,
        (spilled, recipes): (&[VReg], &Recipes),
        is_hasty: bool,
    ) {
        let lives = spilled.iter();
        let mut lives: Vec<_> = lives
            .filter_map(|&id| Some((groups.0[id].hull()?, id)))
            .collect();
        lives.sort_unstable();
        // For each kind of slot, those of this round by the point from which they are free.
        let mut free: FxHashMap<_, BinaryHeap<Reverse<(u32, usize)>>> = FxHashMap::default();
        let mut slots: Vec<Home> = Vec::new();
        let mut plans = FxHashMap::default();
        for ((start, end), id) in lives {
            let group = &groups.0[id];
            let layout = file.layout(group.bank);
            let home = match (self.homes.get(&id), recipes.get(&id), layout.spill_bank) {
                (Some(home), ..) => home.clone(),
                (_, Some(recipe), _) => Home::Remade(Box::new(recipe.clone())),
                (.., Some(bank)) if layout.spill_lanes == 0 => {
                    Home::Register(function.new_register(bank, group.width))
                }
                _ => {
                    let free = free.entry((group.bank, group.lines.len())).or_default();
                    let index = match free.peek() {
                        Some(&Reverse((since, index))) if since < start => {
                            free.pop();
                            index
                        }
                        _ => {
                            slots.push(self.new_slot(function, file, group));
                            slots.len() - 1
                        }
                    };
                    free.push(Reverse((end, index)));
                    slots[index].clone()
                }
            };
            let longest = match self.spans[id] {
                _ if is_hasty || matches!(home, Home::Register(_)) => Span::Instruction,
                Span::Function => Span::Loop,
                Span::Loop => Span::Run,
                Span::Run | Span::Instruction => Span::Instruction,
            };
            plans.insert(id, rewrite::Plan { home, longest });
        }
        rewrite::rewrite(function, file, groups, &plans, self);
    }

    fn new_slot(&mut self, function: &mut Function, file: &RegisterFile, group: &Group) -> Home {
        let (layout, size) = (file.layout(group.bank), group.lines.len() as u32);
        let Some(bank) = layout.spill_bank else {
            let (bytes, align) = match layout.words {
                0 | 1 => (4, (4 * size).next_power_of_two().min(MOST_WORD_ALIGNMENT)),
                words => (4 * words, 4 * words),
            };
            return Home::Frame(function.frame.reserve(bytes * size, align));
        };
        let lane = |_| {
            let lane = (self.lanes_taken % u32::from(layout.spill_lanes)) as u8;
            if lane == 0 {
                let holder = function.new_register(bank, 32);
                self.note(holder, Span::Instruction);
                self.holders.push(holder);
            }
            self.lanes_taken += 1;
            (self.holders[self.holders.len() - 1], lane)
        };
        Home::Lanes((0..size).map(lane).collect())
    }

    fn note(&mut self, register: Reg, span: Span) {
        self.apart.insert(id_of(register));
        self.spans[id_of(register)] = span;
    }
}

fn id_of(register: Reg) -> VReg {
    match register.name {
        Name::Virtual(id, _) => id,
        Name::Physical(_) => unreachable!("spilling makes only virtual registers"),
    }
}
