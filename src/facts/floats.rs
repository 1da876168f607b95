//! What is known of a value as a float.

use super::ints::Half;
use super::{Ints, Range, Word};
use crate::meaning::{Format, Op, class};

/// The classes of `llvm.is.fpclass` that may occur, and the range of the numbers.
///
/// The range is of [`rank`]s, in the signed order. It says nothing of NaNs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Floats<W> {
    pub format: Format,
    pub classes: W,
    pub ranks: Range<W>,
}

pub const CLASS_COUNT: u32 = 10;

/// Turns a float's bits into its place among the numbers, and back. -0 is just below +0, and
/// flipping every bit of a rank negates the number.
#[inline]
pub fn rank<W: Word>(bits: W) -> W {
    bits.is_negative().select(bits ^ !bits.sign(), bits)
}

/// Each class of numbers with its least and greatest rank, from the lowest up.
#[inline]
fn number_classes(format: Format) -> [(u16, u64, u64); 8] {
    let (normal, infinity) = (format.least_normal(), format.infinity());
    [
        (class::NEGATIVE_INFINITY, !infinity, !infinity),
        (class::NEGATIVE_NORMAL, !(infinity - 1), !normal),
        (class::NEGATIVE_SUBNORMAL, !(normal - 1), !1),
        (class::NEGATIVE_ZERO, !0, !0),
        (class::POSITIVE_ZERO, 0, 0),
        (class::POSITIVE_SUBNORMAL, 1, normal - 1),
        (class::POSITIVE_NORMAL, normal, infinity - 1),
        (class::POSITIVE_INFINITY, infinity, infinity),
    ]
}

impl<W: Copy> Floats<W> {
    #[inline]
    pub fn map<V: Copy>(self, classes: impl Fn(W) -> V, rank: impl Fn(W) -> V) -> Floats<V> {
        Floats {
            format: self.format,
            classes: classes(self.classes),
            ranks: self.ranks.map(rank),
        }
    }
}

impl<W: Word> Floats<W> {
    /// Every float of these classes. `kind` is any word.
    #[inline]
    pub fn of_classes(kind: W, format: Format, classes: u16) -> Self {
        let infinity = kind.constant(format.bits(), format.infinity());
        Self {
            format,
            classes: kind.constant(CLASS_COUNT, classes.into()),
            ranks: Range::new(!infinity, infinity),
        }
    }

    /// The numbers in a range of ranks.
    #[inline]
    pub fn of_ranks(format: Format, ranks: Range<W>) -> Self {
        Self {
            ranks,
            ..Self::of_classes(ranks.low, format, class::NUMBER)
        }
    }

    /// The floats whose bits meet these facts. They are tidy.
    pub fn of_ints(format: Format, ints: Ints<W>) -> Self {
        let constant = |bits: u64| ints.ones.like(bits);
        let (infinity, nan) = (constant(format.infinity()), constant(format.nan()));
        let quiet_bit = constant(format.least_normal() >> 1);
        let of_half = |half: Half<W>| {
            let Range { low, high } = half.range.map(|end| end & !end.sign());
            let signals = infinity.below(high, false)
                & low.below(nan, false)
                & (ints.ones & quiet_bit).is_zero();
            let quiet = nan.at_most(high, false) & (ints.zeros & quiet_bit).is_zero();
            Self::of_ranks(format, Range::new(low, high))
                .cut_classes()
                .with(class::SIGNALLING, signals)
                .with(class::QUIET, quiet)
                .without(class::ALL, !half.occurs)
        };
        let [positive, negative] = ints.halves();
        of_half(positive).join(of_half(negative).negate())
    }

    /// The bits of these floats. A NaN's sign and payload are unknown.
    pub fn to_ints(self) -> Ints<W> {
        let Range { low, high } = self.ranks;
        let (zero, minus_zero) = (low.like(0), low.like(u64::MAX));
        let positive = Range::new(low.max(zero, true), high);
        let negative = Range::new(high.min(minus_zero, true), low).map(rank);
        let nan_bits = self.may_be(class::SIGNALLING).select(
            low.like(self.format.infinity()),
            low.like(self.format.nan()),
        );
        let numbers = Ints::join_cases(
            (!high.is_negative(), Ints::of_arc(positive)),
            (low.is_negative(), Ints::of_arc(negative)),
        );
        let nans = Ints::of_bits(zero, nan_bits);
        Ints::join_cases(
            (self.may_be(class::NUMBER), numbers),
            (self.may_be(class::NAN), nans),
        )
    }

    /// Whether the float with these bits is one of those described.
    pub fn contains(self, bits: W) -> W {
        let (size, place) = (bits & !bits.sign(), rank(bits));
        let quiet = bits.like(self.format.nan()).at_most(size, false);
        let as_nan = quiet.select(self.may_be(class::QUIET), self.may_be(class::SIGNALLING));
        let as_number = |so_far: W, (class, low, high): (u16, u64, u64)| {
            let in_class = Range::new(bits.like(low), bits.like(high)).contains(place, true);
            in_class.select(
                self.may_be(class) & self.ranks.contains(place, true),
                so_far,
            )
        };
        number_classes(self.format)
            .into_iter()
            .fold(as_nan, as_number)
    }

    #[inline]
    pub fn may_be(self, classes: u16) -> W {
        !(self.classes & self.classes.like(classes.into())).is_zero()
    }

    #[inline]
    fn classes_if(self, classes: u16, test: W) -> W {
        test.select(self.classes.like(classes.into()), self.classes.like(0))
    }

    /// Adds classes where `test` holds. The range stays as it is.
    #[inline]
    pub fn with(self, classes: u16, test: W) -> Self {
        Self {
            classes: self.classes | self.classes_if(classes, test),
            ..self
        }
    }

    /// Removes classes where `test` holds.
    #[inline]
    pub fn without(self, classes: u16, test: W) -> Self {
        Self {
            classes: self.classes & !self.classes_if(classes, test),
            ..self
        }
    }

    #[inline]
    pub fn only(self, classes: u16) -> Self {
        Self {
            classes: self.classes & self.classes.like(classes.into()),
            ..self
        }
    }

    #[inline]
    pub fn meet(self, other: Self) -> Self {
        Self {
            classes: self.classes & other.classes,
            ranks: self.ranks.meet(other.ranks, true),
            ..self
        }
    }

    #[inline]
    pub fn join(self, other: Self) -> Self {
        let ours = Range::choose(self.may_be(class::NUMBER), self.ranks, other.ranks);
        let theirs = Range::choose(other.may_be(class::NUMBER), other.ranks, self.ranks);
        Self {
            classes: self.classes | other.classes,
            ranks: ours.join(theirs, true),
            ..self
        }
    }

    #[inline]
    pub fn negate(self) -> Self {
        let numbers = self.classes.extract(2, 8).unary(Op::Bitreverse);
        Self {
            classes: numbers.concat(self.classes.extract(0, 2)),
            ranks: self.ranks.complement(),
            ..self
        }
    }

    /// Drops the classes of numbers that lie outside the range.
    #[inline(always)]
    fn cut_classes(self) -> Self {
        let infinity = self.ranks.low.like(self.format.infinity());
        let ranks = self.ranks.meet(Range::new(!infinity, infinity), true);
        let (first, last) = (self.class_of(ranks.low), self.class_of(ranks.high));
        let spanned = ranks
            .is_empty(true)
            .select(first.like(0), last + last - first);
        Self {
            classes: self.classes & (spanned | first.like(class::NAN.into())),
            ranks,
            ..self
        }
    }

    /// The class of the number of this rank.
    #[inline(always)]
    fn class_of(self, rank: W) -> W {
        let negative = rank.is_negative();
        let size = negative.select(!rank, rank);
        let reaches = |least: u64| {
            rank.like(least)
                .at_most(size, false)
                .extend(CLASS_COUNT, false)
        };
        let steps =
            reaches(1) + reaches(self.format.least_normal()) + reaches(self.format.infinity());
        negative.select(
            steps.like(class::NEGATIVE_ZERO.into()) >> steps,
            steps.like(class::POSITIVE_ZERO.into()) << steps,
        )
    }

    /// The least rank of any class that may occur.
    #[inline(always)]
    fn least_of_classes(self) -> W {
        let mut least = self.ranks.low.like(self.format.infinity());
        for (class, low, _) in number_classes(self.format).into_iter().rev() {
            least = self.may_be(class).select(least.like(low), least);
        }
        least
    }

    /// The same floats, with the classes and the range cut down to each other.
    pub fn tidy(self) -> Self {
        let cut = self.cut_classes();
        let of_classes = Range::new(cut.least_of_classes(), !cut.negate().least_of_classes());
        let ranks = cut.ranks.meet(of_classes, true);
        Self {
            ranks: Range::choose(cut.may_be(class::NUMBER), ranks, of_classes),
            ..cut
        }
    }
}
