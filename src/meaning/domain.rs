//! The primitives that meanings are written in: those of SMT-LIB's bit vectors and floats.

use super::{Format, mask};

/// Both operands have one width. Comparisons give one bit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BitOp {
    Add,
    Sub,
    Mul,
    UDiv,
    URem,
    And,
    Or,
    Xor,
    Shl,
    LShr,
    AShr,
    Eq,
    Ult,
    Slt,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Rounding {
    NearestEven,
    NearestAway,
    Down,
    Up,
    TowardZero,
}

/// IEEE 754 operations. A result that is NaN may be any NaN.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FloatOp {
    Add,
    Mul,
    Div,
    /// The remainder of C's `fmod`.
    Rem,
    Fma,
    Sqrt,
    ToIntegral(Rounding),
    FromFloat(Format, Rounding),
    FromInt {
        signed: bool,
    },
    /// Truncates to an integer of this width. Out of range, the result does not matter.
    ToInt {
        signed: bool,
        width: u32,
    },
}

pub trait Domain {
    type Value: Copy;

    fn width(&self, value: Self::Value) -> u32;
    fn constant(&mut self, width: u32, bits: u64) -> Self::Value;
    fn bits(&mut self, op: BitOp, a: Self::Value, b: Self::Value) -> Self::Value;
    fn select(&mut self, test: Self::Value, yes: Self::Value, no: Self::Value) -> Self::Value;
    fn extract(&mut self, value: Self::Value, low: u32, width: u32) -> Self::Value;
    fn concat(&mut self, high: Self::Value, low: Self::Value) -> Self::Value;
    fn extend(&mut self, value: Self::Value, width: u32, signed: bool) -> Self::Value;
    fn float(&mut self, op: FloatOp, format: Format, args: &[Self::Value]) -> Self::Value;

    /// One of the two, freely.
    fn either(&mut self, a: Self::Value, b: Self::Value) -> Self::Value;
    /// Any bits at all where `test` holds, and else `value`.
    fn any_if(&mut self, test: Self::Value, value: Self::Value) -> Self::Value;
    /// Any quiet NaN where `test` holds, and else `value`.
    fn quiet_nan_if(
        &mut self,
        test: Self::Value,
        format: Format,
        value: Self::Value,
    ) -> Self::Value;

    /// A constant as wide as `like`.
    fn like(&mut self, like: Self::Value, bits: u64) -> Self::Value {
        let width = self.width(like);
        self.constant(width, bits & mask(width.min(64)))
    }

    fn with(&mut self, op: BitOp, a: Self::Value, bits: u64) -> Self::Value {
        let b = self.like(a, bits);
        self.bits(op, a, b)
    }

    fn and(&mut self, a: Self::Value, b: Self::Value) -> Self::Value {
        self.bits(BitOp::And, a, b)
    }

    fn or(&mut self, a: Self::Value, b: Self::Value) -> Self::Value {
        self.bits(BitOp::Or, a, b)
    }

    fn not(&mut self, a: Self::Value) -> Self::Value {
        self.with(BitOp::Xor, a, u64::MAX)
    }

    fn at_least(&mut self, a: Self::Value, bits: u64) -> Self::Value {
        let below = self.with(BitOp::Ult, a, bits);
        self.not(below)
    }

    fn top_bit(&mut self, a: Self::Value) -> Self::Value {
        self.extract(a, self.width(a) - 1, 1)
    }
}
