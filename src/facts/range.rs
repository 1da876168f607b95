//! Closed ranges of words, in the signed or the unsigned order.

use super::Word;

/// Empty when `high` is below `low`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Range<W> {
    pub low: W,
    pub high: W,
}

impl<W: Copy> Range<W> {
    #[inline]
    pub fn new(low: W, high: W) -> Self {
        Self { low, high }
    }

    #[inline]
    pub fn point(value: W) -> Self {
        Self::new(value, value)
    }

    #[inline]
    pub fn map<V: Copy>(self, change: impl Fn(W) -> V) -> Range<V> {
        Range::new(change(self.low), change(self.high))
    }
}

impl<W: Word> Range<W> {
    /// Every word as wide as `like`.
    #[inline]
    pub fn full(like: W, signed: bool) -> Self {
        let low = if signed { like.sign() } else { like.like(0) };
        Self::new(low, !low)
    }

    /// The least range that holds all of `values`.
    #[inline]
    pub fn around<const COUNT: usize>(values: [W; COUNT], signed: bool) -> Self {
        let include = |so_far: Self, &value: &W| so_far.join(Self::point(value), signed);
        values[1..].iter().fold(Self::point(values[0]), include)
    }

    #[inline]
    pub fn choose(test: W, yes: Self, no: Self) -> Self {
        Self::new(test.select(yes.low, no.low), test.select(yes.high, no.high))
    }

    /// This range where `test` holds, and else every word.
    #[inline]
    pub fn only_if(self, test: W, signed: bool) -> Self {
        Self::choose(test, self, Self::full(self.low, signed))
    }

    #[inline]
    pub fn contains(self, value: W, signed: bool) -> W {
        self.low.at_most(value, signed) & value.at_most(self.high, signed)
    }

    #[inline]
    pub fn is_empty(self, signed: bool) -> W {
        self.high.below(self.low, signed)
    }

    #[inline]
    pub fn is_point(self) -> W {
        self.low.equals(self.high)
    }

    #[inline]
    pub fn span(self) -> W {
        self.high - self.low
    }

    #[inline]
    pub fn meet(self, other: Self, signed: bool) -> Self {
        Self::new(
            self.low.max(other.low, signed),
            self.high.min(other.high, signed),
        )
    }

    #[inline]
    pub fn join(self, other: Self, signed: bool) -> Self {
        Self::new(
            self.low.min(other.low, signed),
            self.high.max(other.high, signed),
        )
    }

    /// The range of the words with every bit flipped.
    #[inline]
    pub fn complement(self) -> Self {
        Self::new(!self.high, !self.low)
    }

    /// `combine` of each end of this range with each end of the other.
    #[inline]
    pub fn corners<V>(self, other: Self, combine: impl Fn(W, W) -> V) -> [V; 4] {
        [
            combine(self.low, other.low),
            combine(self.low, other.high),
            combine(self.high, other.low),
            combine(self.high, other.high),
        ]
    }
}
