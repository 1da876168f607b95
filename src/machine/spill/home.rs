//! Where a spilled value is kept, and the instructions that move it from and to there.

use std::ops::Range;

use cranelift_entity::EntityRef;
use smallvec::SmallVec;

use crate::isa::Bank;
use crate::isa::abi::Place;
use crate::machine::{Inst, Kind, Reg, RegisterFile};

/// One access moves at most this many words.
const MOST_UNITS_AT_ONCE: u8 = 4;

#[derive(Clone)]
pub enum Home {
    Frame(u32),
    /// A register and its lane, for each unit.
    Lanes(SmallVec<[(Reg, u8); 2]>),
    /// In another bank.
    Register(Reg),
    Remade(Box<Inst>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    Load,
    Store,
}

impl Home {
    /// Adds the code that moves these units of the value. The first of them is where `reg` starts.
    pub fn transfer(
        &self,
        file: &RegisterFile,
        direction: Direction,
        (units, reg): (Range<u8>, Reg),
        code: &mut Vec<Inst>,
    ) {
        let size = units.len() as u8;
        match self {
            Self::Frame(slot) => {
                let words = file.layout(reg.bank).words.max(1);
                let mut done = 0;
                while done < size {
                    let count = (size - done).min(MOST_UNITS_AT_ONCE);
                    let mut part = reg.part(done, 32 * u32::from(count));
                    let first = u16::from(units.start + done);
                    let is_aligned = first.is_multiple_of(file.alignment(reg.bank, count.into()));
                    if words > 1 || !is_aligned || !file.is_aligned(part) {
                        part.width = 32;
                    }
                    let offset = slot + 4 * words * u32::from(first);
                    let place = Place::Frame { offset };
                    code.push(match direction {
                        Direction::Load => Inst::new(Kind::Read(place), &[part], &[]),
                        Direction::Store => Inst::new(Kind::Write(place), &[], &[part]),
                    });
                    done += (part.width / 32) as u8;
                }
            }
            Self::Lanes(lanes) => {
                let bank = bank_of_single_units(file, reg.bank);
                for (index, unit) in (0..).zip(units) {
                    let (holder, lane) = lanes[usize::from(unit)];
                    let word = Reg {
                        bank,
                        ..reg.part(index, 32)
                    };
                    code.push(match direction {
                        Direction::Load => Inst::new(Kind::ReadLane(lane), &[word], &[holder]),
                        Direction::Store => Inst::new(Kind::WriteLane(lane), &[holder], &[word]),
                    });
                }
            }
            Self::Register(home) => {
                // Another bank may hold one bit in another way than it holds a word.
                let width = match home.width {
                    1 => 1,
                    _ => 32 * u32::from(size),
                };
                let (home, reg) = (home.part(units.start, width), reg.part(0, width));
                code.push(match direction {
                    Direction::Load => Inst::copy(reg, home),
                    Direction::Store => Inst::copy(home, reg),
                });
            }
            Self::Remade(recipe) => {
                assert!(direction == Direction::Load, "only its recipe writes it");
                code.push_mut((**recipe).clone()).defs[0].name = reg.name;
            }
        }
    }

    /// Whether `inst` moves the value, from this unit on, between its register and this home.
    pub fn is_transfer(&self, file: &RegisterFile, inst: &Inst, reg: Reg, unit: u8) -> bool {
        match (self, &inst.kind) {
            (Self::Frame(slot), Kind::Read(place) | Kind::Write(place)) => {
                let offset = slot + 4 * file.layout(reg.bank).words.max(1) * u32::from(unit);
                *place == Place::Frame { offset }
            }
            (Self::Lanes(lanes), Kind::ReadLane(lane) | Kind::WriteLane(lane)) => {
                let (holder, own) = lanes[usize::from(unit)];
                own == *lane && inst.registers().any(|named| named == holder)
            }
            _ => false,
        }
    }
}

/// A bank that can name each unit of this one alone, as the scalars can the halves of a mask.
fn bank_of_single_units(file: &RegisterFile, bank: Bank) -> Bank {
    let own = file.layout(bank);
    let mut banks = file.banks.iter();
    let found =
        banks.position(|other| other.least_units <= 1 && other.order.contains(&own.order[0]));
    found.map_or(bank, Bank::new)
}
