//! What is known of a value without running the code: bits, ranges and float classes.
//!
//! [`transfer`] covers every result that an operator's meaning allows, and [`evaluate`] decides
//! guards with it. The transfer functions are written over any [`Word`] and never branch on one, so
//! the code that the compiler runs on plain bits is the code that a solver checks on terms.

mod convert;
mod float_ops;
mod floats;
mod int_ops;
mod ints;
mod known;
mod memo;
mod range;
mod word;

use std::fmt;

use smallvec::SmallVec;

use crate::meaning::{self, Format, Mode, Op, Operator, Ty, class, mask, sign_extend};
use crate::rules::{Expr, Head};
pub use floats::{CLASS_COUNT, Floats, rank};
pub use ints::Ints;
pub use known::{Known, transfer as transfer_known};
pub use memo::shared;
pub use range::Range;
pub(crate) use word::word_operators;
pub use word::{Plain, Word};

/// What is known of one value of up to 64 bits.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Facts {
    width: u32,
    known: Known<u64>,
}

impl Facts {
    pub fn unknown(width: u32) -> Self {
        // Nothing is ever learnt of a wider value.
        if width > 64 {
            return Self {
                width,
                ..Self::unknown(64)
            };
        }
        Self::of_ints(Ints::unknown(Plain::new(width, 0)))
    }

    pub fn constant(width: u32, bits: u64) -> Self {
        Self::of_ints(Ints::constant(Plain::new(width, bits)))
    }

    /// From `low` up to but not including `high`, wrapping if need be. Equal ends allow everything.
    pub fn in_range(width: u32, low: u64, high: u64) -> Self {
        let arc = Range::new(low, high.wrapping_sub(1)).map(|end| Plain::new(width, end));
        Self::of_ints(Ints::of_arc(arc).tidy())
    }

    /// Every lane is of one of the `allowed` classes of `llvm.is.fpclass`. No class at all says nothing.
    pub fn of_classes(ty: Ty, allowed: u16) -> Self {
        match ty.format() {
            Some(format @ (Format::F16 | Format::F32 | Format::F64))
                if allowed & class::ALL != 0 =>
            {
                let floats = Floats::of_classes(Plain::new(1, 0), format, allowed);
                Self::store(Known::of_floats(ty.bits(), floats).tidy())
            }
            _ => Self::unknown(ty.bits()),
        }
    }

    pub fn width(&self) -> u32 {
        self.width
    }

    /// The one bit pattern that the value can have.
    pub fn as_constant(&self) -> Option<u64> {
        let Range { low, high } = self.known.ints.unsigned;
        (low == high && self.width > 0).then_some(low)
    }

    /// Whether the value may have these bits.
    pub fn allows(&self, bits: u64) -> bool {
        self.load().contains(Plain::new(self.width, bits)).holds()
    }

    /// What holds when both do. If they contradict each other, this is `self`.
    pub fn meet(&self, other: &Facts) -> Facts {
        self.consistent_meet(other).unwrap_or(*self)
    }

    /// Whether it is plain that no value meets both.
    pub fn contradicts(&self, other: &Facts) -> bool {
        self.consistent_meet(other).is_none()
    }

    fn consistent_meet(&self, other: &Facts) -> Option<Facts> {
        if self == other {
            return Some(*self);
        }
        if self.width != other.width {
            return None;
        }
        let (a, b) = (self.load(), other.load());
        let both = a.meet(b);
        // Tidying twice may sharpen further, so tidy only what is news to both: repeats change nothing.
        if both == a || both == b {
            return Some(Self::store(both));
        }
        let tidy = both.heed_bits().tidy();
        (!tidy.is_empty().holds()).then(|| Self::store(tidy))
    }

    fn is_unknown(&self) -> bool {
        *self == Self::unknown(self.width)
    }

    #[inline]
    fn of_ints(ints: Ints<Plain>) -> Self {
        Self::store(Known::of_ints(ints))
    }

    #[inline]
    fn store(known: Known<Plain>) -> Self {
        let bits = |word: Plain| word.bits;
        let ints = known.ints.map(bits);
        let says_something = |floats: &Floats<Plain>| {
            let is_constant = ints.unsigned.low == ints.unsigned.high;
            !is_constant && *floats != Floats::of_classes(floats.classes, floats.format, class::ALL)
        };
        let floats = known
            .floats
            .filter(says_something)
            .map(|floats| floats.map(bits, bits));
        Self {
            width: known.ints.width(),
            known: Known { ints, floats },
        }
    }

    #[inline]
    fn load(&self) -> Known<Plain> {
        let word = |width: u32| move |bits: u64| Plain::new(width, bits);
        let floats =
            |floats: Floats<u64>| floats.map(word(CLASS_COUNT), word(floats.format.bits()));
        Known {
            ints: self.known.ints.map(word(self.width)),
            floats: self.known.floats.map(floats),
        }
    }
}

/// What holds of every result that the operator may give on such operands.
pub fn transfer(mode: Mode, operator: Operator, args: &[&Facts]) -> Facts {
    let (op, width) = (operator.op, operator.width());
    match op {
        Op::LoadU8 | Op::LoadU16 | Op::LoadS8 | Op::LoadS16 => return extending_load(op, width),
        _ if !op.is_computable() => return Facts::unknown(width),
        Op::Add | Op::Sub | Op::Xor if args.iter().any(|arg| arg.is_unknown()) => {
            return Facts::unknown(width);
        }
        Op::Select if let Some(test) = args[0].as_constant() => {
            return *args[if test == 1 { 1 } else { 2 }];
        }
        _ => {}
    }
    memo::remembered(mode, operator, args, || computed(mode, operator, args))
}

fn computed(mode: Mode, operator: Operator, args: &[&Facts]) -> Facts {
    let constants: Option<SmallVec<[u64; 3]>> = args.iter().map(|arg| arg.as_constant()).collect();
    if let Some(constants) = constants
        && let (bits, true) = meaning::evaluate(mode, operator, &constants)
    {
        return Facts::constant(operator.width(), bits);
    }
    let args: SmallVec<[_; 3]> = args.iter().map(|arg| arg.load()).collect();
    Facts::store(transfer_known(mode, operator, &args).tidy())
}

fn extending_load(op: Op, width: u32) -> Facts {
    let loaded = if matches!(op, Op::LoadU8 | Op::LoadS8) {
        8
    } else {
        16
    };
    if width <= loaded {
        return Facts::unknown(width);
    }
    let signed = matches!(op, Op::LoadS8 | Op::LoadS16);
    Facts::of_ints(
        Ints::unknown(Plain::new(loaded, 0))
            .extend(width, signed)
            .tidy(),
    )
}

/// What holds of an expression, given what holds of each variable. A guard holds if this is the constant 1.
pub fn evaluate(mode: Mode, expr: &Expr, variable: &dyn Fn(usize) -> Facts) -> Facts {
    match expr {
        Expr::Var(index) => variable(*index),
        Expr::Any => Facts::unknown(64),
        Expr::Const { width, bits } => Facts::constant(*width, *bits),
        Expr::Apply(Head::Inst { width, .. }, _) => Facts::unknown(*width),
        Expr::Apply(Head::Op(operator), args) => {
            let operand = |index: usize| match &args[index] {
                Expr::Var(index) => variable(*index),
                Expr::Any => Facts::unknown(operator.operands()[index].bits()),
                arg => evaluate(mode, arg, variable),
            };
            match args.len() {
                1 => transfer(mode, *operator, &[&operand(0)]),
                2 => transfer(mode, *operator, &[&operand(0), &operand(1)]),
                count => {
                    let facts: SmallVec<[Facts; 4]> = (0..count).map(operand).collect();
                    transfer(mode, *operator, &facts.iter().collect::<SmallVec<[_; 4]>>())
                }
            }
        }
    }
}

impl fmt::Display for Facts {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { width, known } = *self;
        let Ints {
            zeros,
            ones,
            unsigned,
            signed,
        } = known.ints;
        write!(out, "i{width}")?;
        if let Some(bits) = self.as_constant() {
            return write!(out, " {bits:#x}");
        }
        if zeros | ones != 0 {
            write!(out, " zeros {zeros:#x} ones {ones:#x}")?;
        }
        if unsigned != Range::new(0, mask(width)) {
            write!(out, " unsigned {}..={}", unsigned.low, unsigned.high)?;
        }
        if signed != Self::unknown(width).known.ints.signed {
            let Range { low, high } = signed.map(|end| sign_extend(end, width));
            write!(out, " signed {low}..={high}")?;
        }
        let Some(floats) = self.load().floats else {
            return Ok(());
        };
        write!(
            out,
            " {} classes {:#x}",
            Ty::float(floats.format),
            floats.classes.bits
        )?;
        if floats.may_be(class::NUMBER).holds() {
            let Range { low, high } = floats.ranks.map(|end| floats.format.decode(rank(end).bits));
            write!(out, " numbers {low:?}..={high:?}")?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests;
