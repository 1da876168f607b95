//! One packet, and which steps may join it.
//!
//! The words of a packet all read before any writes. A step that needs what the packet writes can
//! still join it: under a `.new` predicate, as a `.new` store, or by reading the source of a copy.

use std::fmt;

use smallvec::SmallVec;

use super::registers::Register;
use super::spell::immediate;
use super::step::{Effect, Step};
use super::word::{Piece, Source, Unit, Word};

/// Instructions and extenders alike.
const MOST_WORDS: usize = 4;

type Words = SmallVec<[Word; 2]>;

#[derive(Default)]
pub struct Packet {
    words: Vec<Word>,
    writes: u64,
    /// It has a store or a volatile load, which no later load may join.
    ordered: bool,
    /// The cells that its spills write.
    spilled: SmallVec<[u32; 4]>,
}

impl Packet {
    /// The step's words as they stand, only to be printed.
    pub fn alone(step: &Step) -> Self {
        Self {
            words: step.words.to_vec(),
            ..Self::default()
        }
    }

    pub fn size(&self) -> usize {
        self.words.iter().map(Word::size).sum()
    }

    pub fn is_full(&self) -> bool {
        self.size() == MOST_WORDS
    }

    /// Adds a step whose predecessors all lie in this packet or before it, if the step fits.
    /// With `make_floats`, a float constant takes a scarce slot in place of an extender.
    pub fn join(&mut self, step: &Step, make_floats: bool) -> bool {
        let Some(words) = self.adapted(step) else {
            return false;
        };
        let words = as_mux(&words).map_or(words, |mux| Words::from_iter([mux]));
        let made = as_made_float(&words).map(|made| Words::from_iter([made]));
        let choices = match make_floats {
            true => [made, Some(words)],
            false => [Some(words), made],
        };
        let Some(words) = choices
            .into_iter()
            .flatten()
            .find(|words| self.has_room(words))
        else {
            return false;
        };
        self.writes |= step.writes();
        self.ordered |= step.effect == Effect::Ordered;
        if step.stores() {
            self.spilled.extend(step.cells.clone());
        }
        self.words.extend(words);
        true
    }

    /// The step's words as they must read to give the same result inside this packet.
    fn adapted(&self, step: &Step) -> Option<Words> {
        let keeps_order = match step.effect {
            Effect::None => !self.spilled.iter().any(|cell| step.cells.contains(cell)),
            Effect::Call | Effect::Exit => true,
            Effect::PlainLoad => !self.ordered,
            Effect::Ordered => !self.ordered || step.stores(),
        };
        let kept = if step.effect == Effect::Call {
            0
        } else {
            step.keeps
        };
        if !keeps_order || (step.writes() | kept) & self.writes != 0 {
            return None;
        }
        step.words
            .iter()
            .map(|word| self.adapted_word(word))
            .collect()
    }

    fn adapted_word(&self, word: &Word) -> Option<Word> {
        let mut stale = word.reads & self.writes;
        let mut word = word.clone();
        if let Some(condition) = &mut word.condition
            && stale & condition.predicate.bits() != 0
        {
            condition.new = true;
            stale &= !condition.predicate.bits();
            if self.writer(condition.predicate)?.unit == Unit::Late {
                return None;
            }
        }
        let (last, stores) = (word.pieces.len() - 1, word.unit == Unit::Store);
        for (index, piece) in word.pieces.iter_mut().enumerate() {
            let Piece::Read(register) = *piece else {
                continue;
            };
            if register.bits() & self.writes == 0 {
                continue;
            }
            stale &= !register.bits();
            *piece = match self.copied_from(register) {
                Some(source) => Piece::Read(source),
                None if stores && index == last && self.offers_new(register) => {
                    Piece::ReadNew(register)
                }
                None => return None,
            };
        }
        (stale == 0).then_some(word)
    }

    fn writer(&self, register: Register) -> Option<&Word> {
        self.words
            .iter()
            .find(|word| word.writes & register.bits() != 0)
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

    /// Whether a store may take the register from the word that writes it.
    fn offers_new(&self, register: Register) -> bool {
        register.count == 1
            && self
                .writer(register)
                .is_some_and(|word| word.condition.is_none() && word.writes == register.bits())
    }

    fn has_room(&self, added: &[Word]) -> bool {
        let all = || self.words.iter().chain(added);
        if all().map(Word::size).sum::<usize>() > MOST_WORDS {
            return false;
        }
        let stores = all().filter(|word| word.unit.stores()).count();
        let stores_new = all().any(|word| matches!(word.pieces.last(), Some(Piece::ReadNew(_))));
        // Slot 1 stores only beside a store in slot 0.
        let slots = |word: &Word| match word.unit.stores() && stores == 1 {
            true => 0b0001,
            false => word.unit.slots(),
        };
        let wanted: SmallVec<[u8; MOST_WORDS]> = all().map(slots).collect();
        (stores == 1 || !stores_new) && can_seat(&wanted, 0b1111)
    }
}

/// Whether each word can have one of its slots to itself.
fn can_seat(wanted: &[u8], free: u8) -> bool {
    let Some((first, rest)) = wanted.split_first() else {
        return true;
    };
    (0..MOST_WORDS)
        .map(|slot| 1 << slot)
        .any(|slot| first & free & slot != 0 && can_seat(rest, free & !slot))
}

/// One word for both arms of a select. It cannot read a `.new` predicate.
fn as_mux(words: &[Word]) -> Option<Word> {
    let [first, second] = words else {
        return None;
    };
    let condition = first.condition.filter(|condition| !condition.new)?;
    let (yes, no) = if condition.holds {
        (first, second)
    } else {
        (second, first)
    };
    let ((to, yes), (_, no)) = (yes.as_transfer()?, no.as_transfer()?);
    let [yes, no] = [yes, no].map(|source| match source {
        Source::Register(register) => register.to_string(),
        Source::Number(number) => immediate(number, 8),
    });
    // Of two immediates, only the first can be extended.
    let is_encodable = to.count == 1 && !(yes.starts_with('#') && no.starts_with("##"));
    is_encodable.then(|| {
        Word::new(
            &format!("{to} = mux({},{yes},{no})", condition.predicate),
            Unit::Alu,
        )
    })
}

/// `sfmake` gives the floats of seven significant bits from 2^-6 to just under 2^10.
fn as_made_float(words: &[Word]) -> Option<Word> {
    const LEAST: u32 = (127 - 6) << 23;
    const STEP: u32 = 1 << 17;
    let [
        word @ Word {
            condition: None,
            extended: true,
            ..
        },
    ] = words
    else {
        return None;
    };
    let (to, Source::Number(number)) = word.as_transfer()? else {
        return None;
    };
    let above = ((number & i32::MAX) as u32).checked_sub(LEAST)?;
    let sign = if number < 0 { "neg" } else { "pos" };
    (above.is_multiple_of(STEP) && above / STEP < 1024).then(|| {
        Word::new(
            &format!("{to} = sfmake(#{}):{sign}", above / STEP),
            Unit::Xtype,
        )
    })
}

impl fmt::Display for Packet {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(out, "\t{{")?;
        for word in &self.words {
            writeln!(out, "\t\t{word}")?;
        }
        writeln!(out, "\t}}")
    }
}
