//! Meanings over concrete bits, with each free choice made at random.

use quickcheck::Gen;

use super::forward_operations;
use crate::meaning::interpret::Settle;
use crate::meaning::{Concrete, Domain, Format, Word};
use crate::verify::inputs::uniform;

pub struct Dice {
    words: Concrete,
    random: Gen,
}

impl Dice {
    pub fn new(seed: u64) -> Self {
        Self {
            words: Concrete::default(),
            random: Gen::from_size_and_seed(1, seed),
        }
    }

    fn roll_if(&mut self, test: Word, fixed: u64, value: Word) -> Word {
        match test.is_zero() {
            true => value,
            false => Word::new(self.width(value), uniform(&mut self.random) | fixed),
        }
    }
}

impl Domain for Dice {
    type Value = Word;

    forward_operations!(words);

    fn either(&mut self, a: Word, b: Word) -> Word {
        if a == b || uniform(&mut self.random) & 1 == 0 {
            a
        } else {
            b
        }
    }

    fn any_if(&mut self, test: Word, value: Word) -> Word {
        self.roll_if(test, 0, value)
    }

    fn quiet_nan_if(&mut self, test: Word, format: Format, value: Word) -> Word {
        self.roll_if(test, format.nan(), value)
    }
}

impl Settle for Dice {
    fn settle(&mut self, value: Word) -> u64 {
        value.bits()
    }
}
