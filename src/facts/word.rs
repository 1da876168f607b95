//! The numbers that transfer functions compute with: machine words in the compiler, terms in a proof.

use std::ops::{Add, BitAnd, BitOr, BitXor, Mul, Not, Shl, Shr, Sub};

use smallvec::SmallVec;

use crate::meaning::{self, BitOp, Concrete, Domain, FloatOp, Format, Op, mask};

/// A bit vector, with the primitives of a [`Domain`] as operators. A test is a word of one bit.
///
/// Arithmetic wraps, `>>` is logical, and a shift by the width or more gives zero.
pub trait Word:
    Copy
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + BitAnd<Output = Self>
    + BitOr<Output = Self>
    + BitXor<Output = Self>
    + Shl<Output = Self>
    + Shr<Output = Self>
    + Not<Output = Self>
{
    fn width(self) -> u32;
    /// A constant of the same kind as `self`. Bits beyond the width are dropped.
    fn constant(self, width: u32, bits: u64) -> Self;
    fn binary(self, op: BitOp, other: Self) -> Self;
    fn select(self, yes: Self, no: Self) -> Self;
    fn extract(self, low: u32, width: u32) -> Self;
    fn concat(self, low: Self) -> Self;
    fn extend(self, width: u32, signed: bool) -> Self;
    fn float(op: FloatOp, format: Format, args: &[Self]) -> Self;
    /// `ctpop`, `ctlz`, `cttz`, `bswap` or `bitreverse`.
    fn unary(self, op: Op) -> Self;
    /// The high half of the product.
    fn mul_high(self, other: Self, signed: bool) -> Self;

    #[inline]
    fn like(self, bits: u64) -> Self {
        self.constant(self.width(), bits)
    }

    #[inline]
    fn truth(self, holds: bool) -> Self {
        self.constant(1, holds.into())
    }

    /// The top bit alone.
    #[inline]
    fn sign(self) -> Self {
        self.like(!(mask(self.width()) >> 1))
    }

    #[inline]
    fn equals(self, other: Self) -> Self {
        self.binary(BitOp::Eq, other)
    }

    #[inline]
    fn is_zero(self) -> Self {
        self.equals(self.like(0))
    }

    #[inline]
    fn is_negative(self) -> Self {
        !(self & self.sign()).is_zero()
    }

    #[inline]
    fn below(self, other: Self, signed: bool) -> Self {
        self.binary(if signed { BitOp::Slt } else { BitOp::Ult }, other)
    }

    #[inline]
    fn at_most(self, other: Self, signed: bool) -> Self {
        !other.below(self, signed)
    }

    #[inline]
    fn min(self, other: Self, signed: bool) -> Self {
        self.below(other, signed).select(self, other)
    }

    #[inline]
    fn max(self, other: Self, signed: bool) -> Self {
        self.below(other, signed).select(other, self)
    }

    #[inline]
    fn shift_right(self, count: Self, signed: bool) -> Self {
        self.binary(if signed { BitOp::AShr } else { BitOp::LShr }, count)
    }

    /// Ones from the highest set bit down.
    #[inline]
    fn smear(self) -> Self {
        self.like(u64::MAX) >> self.unary(Op::Ctlz)
    }

    /// Only the run of ones that starts at the lowest bit.
    #[inline]
    fn low_ones(self) -> Self {
        self & !(self + self.like(1))
    }
}

/// Gives a [`Word`] its operators.
macro_rules! word_operators {
    ($word:ty) => {
        $crate::facts::word_operators!($word: Add add Add, Sub sub Sub, Mul mul Mul,
            BitAnd bitand And, BitOr bitor Or, BitXor bitxor Xor, Shl shl Shl, Shr shr LShr);

        impl std::ops::Not for $word {
            type Output = Self;

            #[inline]
            fn not(self) -> Self {
                self ^ self.like(u64::MAX)
            }
        }
    };
    ($word:ty: $($name:ident $method:ident $op:ident),*) => {$(
        impl std::ops::$name for $word {
            type Output = Self;

            #[inline]
            fn $method(self, other: Self) -> Self {
                self.binary($crate::meaning::BitOp::$op, other)
            }
        }
    )*};
}
pub(crate) use word_operators;

/// A word whose bits are at hand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Plain {
    pub bits: u64,
    width: u32,
}

word_operators!(Plain);

impl Plain {
    #[inline]
    pub fn new(width: u32, bits: u64) -> Self {
        let bits = bits & mask(width);
        Self { bits, width }
    }

    #[inline]
    pub fn holds(self) -> bool {
        self.bits != 0
    }

    #[inline]
    fn spare_bits(self) -> u32 {
        64 - self.width
    }

    #[inline]
    fn signed(self) -> i64 {
        (self.bits.wrapping_shl(self.spare_bits()) as i64).wrapping_shr(self.spare_bits())
    }
}

impl Word for Plain {
    #[inline]
    fn width(self) -> u32 {
        self.width
    }

    #[inline]
    fn constant(self, width: u32, bits: u64) -> Self {
        Self::new(width, bits)
    }

    #[inline(always)]
    fn binary(self, op: BitOp, other: Self) -> Self {
        let (a, b) = (self.bits, other.bits);
        let count = Ord::min(b, 64) as u32;
        match op {
            BitOp::Add => self.like(a.wrapping_add(b)),
            BitOp::Sub => self.like(a.wrapping_sub(b)),
            BitOp::Mul => self.like(a.wrapping_mul(b)),
            BitOp::UDiv => self.like(a.checked_div(b).unwrap_or(u64::MAX)),
            BitOp::URem => self.like(a.checked_rem(b).unwrap_or(a)),
            BitOp::And => Self {
                bits: a & b,
                ..self
            },
            BitOp::Or => Self {
                bits: a | b,
                ..self
            },
            BitOp::Xor => Self {
                bits: a ^ b,
                ..self
            },
            BitOp::Shl => self.like(a.unbounded_shl(count)),
            BitOp::LShr => self.like(a.unbounded_shr(count)),
            BitOp::AShr => self.like(self.signed().unbounded_shr(count) as u64),
            BitOp::Eq => self.truth(a == b),
            BitOp::Ult => self.truth(a < b),
            BitOp::Slt => self.truth(self.signed() < self.like(b).signed()),
        }
    }

    #[inline]
    fn select(self, yes: Self, no: Self) -> Self {
        let bits = if self.holds() { yes.bits } else { no.bits };
        Self { bits, ..yes }
    }

    #[inline]
    fn extract(self, low: u32, width: u32) -> Self {
        Self::new(width, self.bits >> low)
    }

    #[inline]
    fn concat(self, low: Self) -> Self {
        Self::new(self.width + low.width, self.bits << low.width | low.bits)
    }

    #[inline]
    fn extend(self, width: u32, signed: bool) -> Self {
        let bits = if signed {
            self.signed() as u64
        } else {
            self.bits
        };
        Self::new(width, bits)
    }

    fn float(op: FloatOp, format: Format, args: &[Self]) -> Self {
        let bits = natively(op, format, args).unwrap_or_else(|| {
            let words: SmallVec<[_; 3]> = args
                .iter()
                .map(|arg| meaning::Word::new(arg.width, arg.bits))
                .collect();
            Concrete::default().float(op, format, &words).bits()
        });
        match op {
            FloatOp::ToInt { width, .. } => Self::new(width, bits),
            _ => Self::new(format.bits(), bits),
        }
    }

    #[inline]
    fn unary(self, op: Op) -> Self {
        let Self { bits, width } = self;
        self.like(match op {
            Op::Ctpop => bits.count_ones().into(),
            Op::Ctlz => (bits.leading_zeros() - self.spare_bits()).into(),
            Op::Cttz => Ord::min(bits.trailing_zeros(), width).into(),
            Op::Bswap => bits.swap_bytes() >> self.spare_bits(),
            Op::Bitreverse => bits.reverse_bits() >> self.spare_bits(),
            _ => unreachable!("{} is no count or permutation", op.name()),
        })
    }

    #[inline]
    fn mul_high(self, other: Self, signed: bool) -> Self {
        let product = match signed {
            true => (i128::from(self.signed()) * i128::from(other.signed())) as u128,
            false => u128::from(self.bits) * u128::from(other.bits),
        };
        self.like((product >> self.width) as u64)
    }
}

/// The common operations on the host's floats, which is many times faster than in software.
fn natively(op: FloatOp, format: Format, args: &[Plain]) -> Option<u64> {
    let arg = |index: usize| format.decode(args[index].bits);
    let single = |index: usize| f32::from_bits(args[index].bits as u32);
    // Each format has over twice the digits of the next narrower, so rounding twice changes nothing.
    let double = match (op, format) {
        (FloatOp::Add, _) => arg(0) + arg(1),
        (FloatOp::Mul, _) => arg(0) * arg(1),
        (FloatOp::Div, _) => arg(0) / arg(1),
        (FloatOp::Fma, Format::F64) => arg(0).mul_add(arg(1), arg(2)),
        (FloatOp::Fma, Format::F32) => single(0).mul_add(single(1), single(2)).into(),
        _ => return None,
    };
    Some(match format {
        Format::F16 => half::f16::from_f32(double as f32).to_bits().into(),
        _ => format.encode(double),
    })
}
