//! Steps: the words that must share a packet, and how they are ordered.

use smallvec::SmallVec;

use super::registers::{STACK_POINTER, Units};
use super::unit::Unit;
use super::word::Word;

/// How far back an increment looks for its access.
const INCREMENT_REACH: usize = 32;

/// What a step must keep its order with, besides its registers and its slot of the frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    None,
    /// It may pass other loads, and the stores that it misses.
    Load,
    /// It keeps its order with the other stores.
    Store,
    /// It keeps its order with all accesses: it is volatile, atomic, or moves the stack.
    Ordered,
    /// The callee runs after the whole packet, and sees what that wrote.
    Call,
    /// Nothing crosses it.
    Barrier,
    /// It ends the block, in the last packet.
    Exit,
}

#[derive(Clone, Debug)]
pub struct Step {
    pub words: SmallVec<[Word; 1]>,
    pub effect: Effect,
    /// The units that it needs from an earlier packet, though no word reads them.
    pub keeps: Units,
    /// The units that are read after its packet, by a callee or the caller.
    pub hands_on: Units,
    /// The units that a callee overwrites.
    pub clobbers: Units,
}

impl Step {
    pub fn new(words: impl IntoIterator<Item = Word>, effect: Effect) -> Self {
        Self {
            words: words.into_iter().collect(),
            effect,
            keeps: 0,
            hands_on: 0,
            clobbers: 0,
        }
    }

    /// A word that touches no memory but its own slot.
    pub fn of(word: Word) -> Self {
        Self::new([word], Effect::None)
    }

    pub fn line(line: &str, unit: Unit) -> Self {
        let effect = match unit {
            _ if unit.loads() => Effect::Load,
            _ if unit.stores() => Effect::Store,
            _ => Effect::None,
        };
        Self::new([Word::new(line, unit)], effect)
    }

    pub fn loads(&self) -> bool {
        self.words.iter().any(|word| word.unit.loads())
    }

    pub fn stores(&self) -> bool {
        self.words.iter().any(|word| word.unit.stores())
    }

    /// Whether other steps may cross it, as far as their registers and addresses allow.
    pub fn is_plain(&self) -> bool {
        matches!(self.effect, Effect::None | Effect::Load | Effect::Store)
    }

    pub fn size(&self) -> usize {
        self.words.iter().map(Word::size).sum()
    }

    pub fn reads(&self) -> Units {
        let words = self.words.iter();
        words.fold(self.keeps | self.hands_on, |all, word| all | word.reads)
    }

    pub fn writes(&self) -> Units {
        let words = self.words.iter();
        words.fold(self.clobbers, |all, word| all | word.writes)
    }
}

/// Merges each `r = add(r,#n)` into the last access before it, if that is at `r`.
pub fn merge_increments(steps: &mut Vec<Step>) {
    let mut merged: Vec<Step> = Vec::with_capacity(steps.len());
    for step in steps.drain(..) {
        if absorb(&mut merged, &step).is_none() {
            merged.push(step);
        }
    }
    *steps = merged;
}

fn absorb(earlier: &mut [Step], increment: &Step) -> Option<()> {
    let [word] = increment.words.as_slice() else {
        return None;
    };
    let (base, amount) = word.as_increment()?;
    let mut nearest = earlier.iter_mut().rev().take(INCREMENT_REACH);
    let user = nearest.find(|step| (step.reads() | step.writes()) & base.bits() != 0)?;
    match user.words.as_mut_slice() {
        [access] if access.base() == Some(base) && base != STACK_POINTER => {
            *access = access.incrementing(amount)?;
            Some(())
        }
        _ => None,
    }
}
