//! Meanings over bits that may be unknown.
//!
//! "Any value" and "any quiet NaN" are too many results to list, so they become unknown bits. The
//! results then cover all that a term allows and perhaps more: what they leave out is truly not allowed.

use smallvec::SmallVec;

use crate::meaning::{BitOp, Choices, Concrete, Domain, FloatOp, Format, Word};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pattern {
    /// Zero where unknown.
    known: Word,
    unknown: Word,
}

impl Pattern {
    pub fn exact(width: u32, bits: u64) -> Self {
        Self {
            known: Word::new(width, bits),
            unknown: Word::new(width, 0),
        }
    }

    pub fn covers(self, bits: u64) -> bool {
        bits & !self.unknown.bits() == self.known.bits()
    }

    /// The least value that the pattern covers, and its unknown bits.
    pub fn parts(self) -> (u64, u64) {
        (self.known.bits(), self.unknown.bits())
    }

    pub fn is_exact(self) -> bool {
        self.unknown.is_zero()
    }
}

#[derive(Default)]
pub struct Partial {
    pub choices: Choices,
    words: Concrete,
}

impl Partial {
    fn pattern(&mut self, bits: Word, unknown: Word) -> Pattern {
        let kept = self.words.invert(unknown);
        let known = self.words.and(bits, kept);
        Pattern { known, unknown }
    }

    fn anything(&mut self, like: Word) -> Pattern {
        let known = self.words.like(like, 0);
        let unknown = self.words.invert(known);
        Pattern { known, unknown }
    }

    fn greatest(&mut self, a: Pattern) -> Word {
        self.words.or(a.known, a.unknown)
    }

    /// Applies an operation that only moves bits.
    fn moved(&mut self, a: Pattern, mut how: impl FnMut(&mut Concrete, Word) -> Word) -> Pattern {
        Pattern {
            known: how(&mut self.words, a.known),
            unknown: how(&mut self.words, a.unknown),
        }
    }

    /// The bits on which the two extremes of a monotonic operation agree.
    fn between(&mut self, least: Word, most: Word) -> Pattern {
        let unknown = self.words.bits(BitOp::Xor, least, most);
        self.pattern(least, unknown)
    }

    /// An unknown test is a choice, so that both arms stay sharp.
    fn decide(&mut self, test: Pattern) -> bool {
        match test.is_exact() {
            true => !test.known.is_zero(),
            false => self.choices.pick(2) == 0,
        }
    }
}

impl Domain for Partial {
    type Value = Pattern;

    fn width(&self, value: Pattern) -> u32 {
        self.words.width(value.known)
    }

    fn constant(&mut self, width: u32, bits: u64) -> Pattern {
        Pattern::exact(width, bits)
    }

    fn bits(&mut self, op: BitOp, a: Pattern, b: Pattern) -> Pattern {
        let least = self.words.bits(op, a.known, b.known);
        if a.is_exact() && b.is_exact() {
            let unknown = self.words.like(least, 0);
            return Pattern {
                known: least,
                unknown,
            };
        }
        let (most_a, most_b) = (self.greatest(a), self.greatest(b));
        let unknown = self.words.or(a.unknown, b.unknown);
        match op {
            BitOp::And | BitOp::Or => {
                let most = self.words.bits(op, most_a, most_b);
                self.between(least, most)
            }
            BitOp::Xor => self.pattern(least, unknown),
            BitOp::Shl | BitOp::LShr | BitOp::AShr if b.is_exact() => {
                self.moved(a, |words, word| words.bits(op, word, b.known))
            }
            BitOp::Add | BitOp::Sub | BitOp::Mul => {
                // Carries reach from the lowest unknown bit upwards.
                let zero = self.words.like(unknown, 0);
                let negated = self.words.bits(BitOp::Sub, zero, unknown);
                let reached = self.words.or(unknown, negated);
                self.pattern(least, reached)
            }
            BitOp::Eq => {
                let differences = self.words.bits(BitOp::Xor, a.known, b.known);
                let may_be_equal = self.pattern(differences, unknown).known.is_zero();
                self.between(Word::new(1, 0), Word::new(1, may_be_equal.into()))
            }
            BitOp::Ult => {
                let surely = self.words.bits(op, most_a, b.known);
                let possibly = self.words.bits(op, a.known, most_b);
                self.between(surely, possibly)
            }
            BitOp::Slt if self.width(a) <= 64 => {
                let [a, b] = [a, b].map(|x| self.with(BitOp::Xor, x, 1 << (self.width(x) - 1)));
                self.bits(BitOp::Ult, a, b)
            }
            _ => self.anything(least),
        }
    }

    fn select(&mut self, test: Pattern, yes: Pattern, no: Pattern) -> Pattern {
        if test.is_exact() {
            return if self.decide(test) { yes } else { no };
        }
        let differences = self.words.bits(BitOp::Xor, yes.known, no.known);
        let unknown = self.words.or(yes.unknown, no.unknown);
        let unknown = self.words.or(unknown, differences);
        self.pattern(yes.known, unknown)
    }

    fn extract(&mut self, value: Pattern, low: u32, width: u32) -> Pattern {
        self.moved(value, |words, word| words.extract(word, low, width))
    }

    fn concat(&mut self, high: Pattern, low: Pattern) -> Pattern {
        Pattern {
            known: self.words.concat(high.known, low.known),
            unknown: self.words.concat(high.unknown, low.unknown),
        }
    }

    fn extend(&mut self, value: Pattern, width: u32, signed: bool) -> Pattern {
        self.moved(value, |words, word| words.extend(word, width, signed))
    }

    fn float(&mut self, op: FloatOp, format: Format, args: &[Pattern]) -> Pattern {
        let least: SmallVec<[Word; 3]> = args.iter().map(|arg| arg.known).collect();
        let result = self.words.float(op, format, &least);
        let is_nan = |format: Format, word: &Word| word.bits() & !format.sign() > format.infinity();
        let is_settled = match op {
            FloatOp::FromInt { .. } | FloatOp::ToInt { .. } => false,
            FloatOp::FromFloat(from, _) => is_nan(from, &least[0]),
            _ => least.iter().any(|word| is_nan(format, word)),
        };
        match is_settled || args.iter().all(|arg| arg.is_exact()) {
            true => Pattern::exact(self.words.width(result), result.bits()),
            false => self.anything(result),
        }
    }

    fn either(&mut self, a: Pattern, b: Pattern) -> Pattern {
        let ((known, unknown), (other, other_unknown)) = (a.parts(), b.parts());
        let a_covers_b = (other_unknown | known ^ other) & !unknown == 0;
        if a_covers_b || self.choices.pick(2) == 0 {
            a
        } else {
            b
        }
    }

    fn any_if(&mut self, test: Pattern, value: Pattern) -> Pattern {
        match test.covers(1) {
            true => self.anything(value.known),
            false => value,
        }
    }

    fn quiet_nan_if(&mut self, test: Pattern, format: Format, value: Pattern) -> Pattern {
        if !self.decide(test) {
            return value;
        }
        Pattern {
            known: Word::new(format.bits(), format.nan()),
            unknown: Word::new(format.bits(), !format.nan()),
        }
    }
}
