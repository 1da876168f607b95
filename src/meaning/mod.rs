//! What each operation computes.
//!
//! [`apply()`] is the one written meaning. It is phrased over a [`Domain`] of bit vectors, so
//! constant folding, the interpreter and the rule tests all read the same definition.

mod apply;
pub mod atomic;
mod concrete;
mod decode;
mod domain;
mod float;
mod fp8;
mod integer;
pub mod interpret;
mod op;
mod ty;

pub use apply::{Mode, apply};
pub use concrete::{Choices, Concrete, Word, evaluate};
pub use decode::{Comparison, comparison, lanewise, lanewise_intrinsic, reduction, value_type};
pub use domain::{BitOp, Domain, FloatOp, Rounding};
pub use op::{Op, Operator, Shape, operand_types};
pub use ty::{Format, Lane, Ty, class, mask, set_bits, sign_extend};

#[cfg(test)]
mod tests;
