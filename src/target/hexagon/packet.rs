//! One packet, and which steps may join it.
//!
//! The words of a packet all read before any writes. A step that needs what the packet writes can
//! still join it: under a `.new` predicate, as a `.new` store or jump, as the user of a `.cur` load,
//! or by reading the source of a copy.
//!
//! No load follows a store through `:mem_noshuf`, which qemu 7.2 ignores after a cancelled word.

use std::fmt;

use smallvec::SmallVec;

use super::registers::{COUNTERS, Register, SCRATCH, Units, bits_of};
use super::step::{Effect, Step};
use super::unit::{self, Unit, Vector};
use super::word::{Condition, Piece, Source, Word};

/// Instructions and extenders alike.
const MOST_WORDS: usize = 4;
const CURRENT: &str = ".cur";

type Words = SmallVec<[Word; 2]>;

#[derive(Default)]
pub struct Packet {
    pub words: Vec<Word>,
    pub writes: Units,
    /// It has an access that no load may join.
    pub is_ordered: bool,
    /// It calls, or has a word that runs alone. What joined it would not run after that.
    pub is_closed: bool,
    /// The level and the first label of the hardware loop that it ends.
    pub ends_loop: Option<(u16, String)>,
}

impl Packet {
    /// The step's words as they stand.
    pub fn alone(step: &Step) -> Self {
        Self {
            words: step.words.to_vec(),
            writes: step.writes(),
            is_closed: true,
            ..Self::default()
        }
    }

    pub fn size(&self) -> usize {
        self.words.iter().map(Word::size).sum()
    }

    pub fn is_full(&self) -> bool {
        self.is_closed || self.size() == MOST_WORDS
    }

    pub fn reads(&self) -> Units {
        self.words.iter().fold(0, |all, word| all | word.reads)
    }

    /// Adds a step whose predecessors all lie in this packet or before it, if the step fits.
    /// With `make_floats`, a float constant takes a scarce slot in place of an extender.
    pub fn join(&mut self, step: &Step, make_floats: bool) -> bool {
        if self.is_full() || step.keeps & self.writes != 0 || !self.keeps_order(step) {
            return false;
        }
        let mut current = None;
        let words = step.words.iter();
        let words = words.map(|word| self.adapted(word, step.words.len() == 1, &mut current));
        let Some(words) = words.collect::<Option<Words>>() else {
            return false;
        };
        let shorter = match words.as_slice() {
            [word] => word.as_made_float(),
            [first, second] => first.as_mux(second),
            _ => None,
        };
        let shorter = shorter.map(|word| Words::from_iter([word]));
        let choices = match make_floats || words.len() > 1 {
            true => [shorter, Some(words)],
            false => [Some(words), shorter],
        };
        let fits = |words: &Words| self.has_room(words);
        let Some(words) = choices.into_iter().flatten().find(fits) else {
            return false;
        };
        if let Some(load) = current.map(|index: usize| &mut self.words[index])
            && !is_current(load)
        {
            load.pieces.insert(1, Piece::Text(CURRENT.into()));
            load.address.iter_mut().for_each(|own| own.piece += 1);
        }
        self.writes |= step.writes();
        self.is_ordered |= step.effect == Effect::Ordered;
        self.is_closed = step.effect == Effect::Call || words[0].unit == Unit::Solo;
        self.words.extend(words);
        true
    }

    /// Whether the step would find memory as it is after the packet's other words.
    fn keeps_order(&self, step: &Step) -> bool {
        let word = &step.words[0];
        let mut stores = self.words.iter().filter(|own| own.unit.stores());
        match step.effect {
            Effect::Ordered if !step.stores() => !self.is_ordered && stores.next().is_none(),
            Effect::Load if self.is_ordered => false,
            _ if !word.unit.loads() => true,
            _ => stores.all(|store| store.unit == Unit::OpenFrame || !store.may_overlap(word)),
        }
    }

    /// The word as it must read to give the same result inside this packet. If it uses a vector
    /// that the packet loads, `current` gets the index of that load.
    fn adapted(&self, word: &Word, is_alone: bool, current: &mut Option<usize>) -> Option<Word> {
        let mut condition = word.condition;
        if let Some(condition) = &mut condition
            && let Some(test) = self.writer(condition.predicate)
        {
            condition.new = true;
            (test.unit != Unit::Late && !word.unit.is_vector()).then_some(())?;
        }
        // Of two words under opposite conditions, only one runs.
        let opposite = condition.filter(|_| is_alone).map(|own| Condition {
            holds: !own.holds,
            ..own
        });
        let others = self.words.iter();
        let others = others.filter(|other| opposite.is_none() || other.condition != opposite);
        let written = others.fold(0, |all, other| all | other.writes);
        let predicate = condition.map_or(0, |own| own.predicate.bits());
        if word.writes & written != 0 {
            return None;
        }
        let mut stale = word.reads & written & !predicate;
        let mut changes: SmallVec<[(usize, Piece); 2]> = SmallVec::new();
        for (index, piece) in word.pieces.iter().enumerate() {
            let &Piece::Read(register) = piece else {
                continue;
            };
            if register.bits() & written == 0 {
                continue;
            }
            stale &= !register.bits();
            let is_stored =
                index == word.pieces.len() - 1 && word.unit.stores() && !word.is_masked();
            // Some vector instructions reach no register above this one.
            let is_in_reach = |source: &Register| {
                register != SCRATCH || !word.unit.is_vector() || source.first <= SCRATCH.first
            };
            if let Some(source) = self.copied_from(register).filter(is_in_reach) {
                changes.push((index, Piece::Read(source)));
            } else if is_stored && self.offers_new(register, word.unit) {
                changes.push((index, Piece::ReadNew(register)));
            } else {
                *current = Some(self.current_load(register, word)?);
            }
        }
        (stale == 0).then_some(())?;
        let mut word = Word {
            condition,
            ..word.clone()
        };
        for (index, piece) in changes {
            if let Piece::Read(source) = piece {
                word.reads |= source.bits();
            }
            word.pieces[index] = piece;
        }
        Some(word)
    }

    pub fn writer(&self, register: Register) -> Option<&Word> {
        let writes = |word: &&Word| word.writes & register.bits() != 0;
        self.words.iter().find(writes)
    }

    /// The register that holds now what `register` will hold after the packet.
    fn copied_from(&self, register: Register) -> Option<Register> {
        let source_of = |unit: u16| match self.writer(Register::one(unit)) {
            None => Some(unit),
            Some(word) => match (word.condition, word.as_transfer()?) {
                (None, (to, Source::Register(from))) => Some(from.first + unit - to.first),
                _ => None,
            },
        };
        let first = source_of(register.first)?;
        let source = Register { first, ..register };
        let is_whole = register.units().map(source_of).eq(source.units().map(Some));
        (is_whole && first.is_multiple_of(register.count)).then_some(source)
    }

    /// Whether a store of this unit may take the register from the word that writes it.
    fn offers_new(&self, register: Register, store: Unit) -> bool {
        let writer = self.writer(register);
        let writer = writer.filter(|word| word.result() == Some(register));
        writer.is_some_and(|word| match store {
            Unit::Store => true,
            Unit::Vector(Vector::Store) => {
                !word.unit.loads() && matches!(word.pieces[0], Piece::Write(_))
            }
            _ => false,
        })
    }

    /// The load that can hand `register` to `user` at once. All the packet then sees the new value.
    fn current_load(&self, register: Register, user: &Word) -> Option<usize> {
        let index = self.words.iter().position(|word| {
            word.unit == Unit::Vector(Vector::Load) && word.result() == Some(register)
        })?;
        let is_unread = is_current(&self.words[index]) || self.reads() & register.bits() == 0;
        (is_unread && user.unit.is_vector() && !user.unit.stores()).then_some(index)
    }

    fn has_room(&self, added: &[Word]) -> bool {
        let all = || self.words.iter().chain(added);
        if all().map(Word::size).sum::<usize>() > MOST_WORDS {
            return false;
        }
        let units: SmallVec<[Unit; MOST_WORDS]> = all().map(|word| word.unit).collect();
        let stores = units.iter().filter(|unit| unit.stores()).count();
        let starts_loop = all().any(|word| word.writes & bits_of(COUNTERS) != 0);
        let jumps_late = |unit: &Unit| {
            matches!(
                unit,
                Unit::NewValueJump | Unit::JumpToRegister | Unit::CloseFrame
            )
        };
        unit::fit_together(&units)
            && (stores == 1 || !all().any(stores_new))
            && !(starts_loop && units.iter().any(jumps_late))
    }
}

fn stores_new(word: &Word) -> bool {
    matches!(word.pieces.last(), Some(Piece::ReadNew(_)))
}

fn is_current(load: &Word) -> bool {
    matches!(&load.pieces[1], Piece::Text(text) if text == CURRENT)
}

impl fmt::Display for Packet {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let [word] = self.words.as_slice()
            && word.unit == Unit::Verbatim
        {
            return writeln!(out, "\t{word}");
        }
        writeln!(out, "\t{{")?;
        for word in &self.words {
            writeln!(out, "\t\t{word}")?;
        }
        write!(out, "\t}}")?;
        if let Some((level, start)) = &self.ends_loop {
            write!(out, ":endloop{level} // {start}")?;
        }
        writeln!(out)
    }
}
