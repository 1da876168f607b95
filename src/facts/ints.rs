//! What is known of a value as an integer.

use super::{Range, Word};

/// Each of the three views holds on its own. [`Ints::tidy`] lets them sharpen one another.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ints<W> {
    /// The bits that are known to be zero.
    pub zeros: W,
    pub ones: W,
    pub unsigned: Range<W>,
    pub signed: Range<W>,
}

/// The values of one sign, where the two orders agree.
#[derive(Clone, Copy)]
pub struct Half<W> {
    pub occurs: W,
    pub range: Range<W>,
}

impl<W: Copy> Ints<W> {
    #[inline]
    pub fn map<V: Copy>(self, change: impl Fn(W) -> V) -> Ints<V> {
        Ints {
            zeros: change(self.zeros),
            ones: change(self.ones),
            unsigned: self.unsigned.map(&change),
            signed: self.signed.map(&change),
        }
    }

    #[inline]
    pub fn range(self, signed: bool) -> Range<W> {
        if signed { self.signed } else { self.unsigned }
    }

    #[inline]
    pub fn with_range(self, range: Range<W>, signed: bool) -> Self {
        match signed {
            true => Self {
                signed: range,
                ..self
            },
            false => Self {
                unsigned: range,
                ..self
            },
        }
    }
}

impl<W: Word> Ints<W> {
    /// Any word as wide as `like`.
    #[inline]
    pub fn unknown(like: W) -> Self {
        Self::of_bits(like.like(0), like.like(0))
    }

    #[inline]
    pub fn constant(value: W) -> Self {
        Self {
            zeros: !value,
            ones: value,
            unsigned: Range::point(value),
            signed: Range::point(value),
        }
    }

    #[inline]
    pub fn of_bits(zeros: W, ones: W) -> Self {
        Self {
            zeros,
            ones,
            unsigned: Range::full(ones, false),
            signed: Range::full(ones, true),
        }
    }

    #[inline]
    pub fn of_range(range: Range<W>, signed: bool) -> Self {
        Self::unknown(range.low).with_range(range, signed)
    }

    /// The words met in counting up from `arc.low` to `arc.high`, wrapping if need be.
    #[inline]
    pub fn of_arc(arc: Range<W>) -> Self {
        Self {
            unsigned: arc.only_if(!arc.is_empty(false), false),
            signed: arc.only_if(!arc.is_empty(true), true),
            ..Self::unknown(arc.low)
        }
    }

    /// The result of a test.
    #[inline]
    pub fn of_test(may_hold: W, may_fail: W) -> Self {
        Self::of_bits(!may_hold, !may_fail)
    }

    #[inline]
    pub fn width(self) -> u32 {
        self.ones.width()
    }

    #[inline]
    pub fn contains(self, value: W) -> W {
        ((value & self.zeros) | (!value & self.ones)).is_zero()
            & self.unsigned.contains(value, false)
            & self.signed.contains(value, true)
    }

    /// Whether one of the views allows no value.
    #[inline]
    pub fn is_empty(self) -> W {
        !(self.zeros & self.ones).is_zero()
            | self.unsigned.is_empty(false)
            | self.signed.is_empty(true)
    }

    #[inline]
    pub fn choose(test: W, yes: Self, no: Self) -> Self {
        Self {
            zeros: test.select(yes.zeros, no.zeros),
            ones: test.select(yes.ones, no.ones),
            unsigned: Range::choose(test, yes.unsigned, no.unsigned),
            signed: Range::choose(test, yes.signed, no.signed),
        }
    }

    /// These facts where `test` holds, and else none.
    #[inline]
    pub fn only_if(self, test: W) -> Self {
        Self::choose(test, self, Self::unknown(self.ones))
    }

    #[inline]
    pub fn meet(self, other: Self) -> Self {
        Self {
            zeros: self.zeros | other.zeros,
            ones: self.ones | other.ones,
            unsigned: self.unsigned.meet(other.unsigned, false),
            signed: self.signed.meet(other.signed, true),
        }
    }

    #[inline]
    pub fn join(self, other: Self) -> Self {
        Self {
            zeros: self.zeros & other.zeros,
            ones: self.ones & other.ones,
            unsigned: self.unsigned.join(other.unsigned, false),
            signed: self.signed.join(other.signed, true),
        }
    }

    /// The join of those of the two that occur. At least one does.
    #[inline]
    pub fn join_cases((a_occurs, a): (W, Self), (b_occurs, b): (W, Self)) -> Self {
        Self::choose(a_occurs, a, b).join(Self::choose(b_occurs, b, a))
    }

    #[inline]
    pub fn complement(self) -> Self {
        Self {
            zeros: self.ones,
            ones: self.zeros,
            unsigned: self.unsigned.complement(),
            signed: self.signed.complement(),
        }
    }

    /// The bounds that all three views put on the values without the top bit, and on those with it.
    #[inline]
    pub fn halves(self) -> [Half<W>; 2] {
        let sign = self.ones.sign();
        let half = |top: W| {
            let of_bits = Range::new(self.ones | top, !self.zeros & (top | !sign));
            let unsigned = of_bits.meet(self.unsigned, false);
            let range = unsigned.meet(self.signed, true);
            let occurs = !unsigned.is_empty(false) & !range.is_empty(true);
            Half { occurs, range }
        };
        [half(sign.like(0)), half(sign)]
    }

    /// The same values, with each view sharpened by the others.
    #[inline]
    pub fn tidy(self) -> Self {
        let [positive, negative] = self.halves();
        let first = Range::choose(positive.occurs, positive.range, negative.range);
        let last = Range::choose(negative.occurs, negative.range, positive.range);
        let varying = (first.low ^ last.high).smear();
        // With no half left, stay visibly empty.
        let clash = (positive.occurs | negative.occurs).select(varying.like(0), varying.like(1));
        Self {
            zeros: self.zeros | (!first.low & !varying) | clash,
            ones: self.ones | (first.low & !varying) | clash,
            unsigned: Range::new(first.low, last.high),
            signed: Range::new(last.low, first.high),
        }
    }

    /// The `width` bits from bit `low` up.
    pub fn extract(self, low: u32, width: u32) -> Self {
        let of_range = |signed: bool| {
            let count = self.ones.like(low.into());
            let shifted = self.range(signed).map(|end| end.shift_right(count, signed));
            let fits = (shifted.span() >> count.like(width.into())).is_zero();
            Self::of_arc(shifted.map(|end| end.extract(0, width))).only_if(fits)
        };
        Self::of_bits(
            self.zeros.extract(low, width),
            self.ones.extract(low, width),
        )
        .meet(of_range(false))
        .meet(of_range(true))
    }

    pub fn concat(self, low: Self) -> Self {
        let above_low = |high: Range<W>| {
            let Range {
                low: least,
                high: most,
            } = low.unsigned;
            Range::new(high.low.concat(least), high.high.concat(most))
        };
        Self {
            zeros: self.zeros.concat(low.zeros),
            ones: self.ones.concat(low.ones),
            unsigned: above_low(self.unsigned),
            signed: above_low(self.signed),
        }
    }

    pub fn extend(self, width: u32, signed: bool) -> Self {
        let wide = |word: W| word.extend(width, signed);
        Self {
            zeros: !wide(!self.zeros),
            ones: wide(self.ones),
            unsigned: self.unsigned.map(wide),
            signed: self.range(signed).map(wide),
        }
    }
}
