//! Integers of any width, so that an expansion is written once for i5, i64 and i256.

use smallvec::{SmallVec, smallvec};

use crate::error::Result;
use crate::ir::{Flags, Operand, Type};
use crate::isa::abi::leaf_widths;
use crate::meaning::{Op, Operator, Ty};
use crate::prepare::ValueId;
use crate::prepare::bits::container;
use crate::prepare::translate::{Scalars, Translator};

/// One lane of an IR value.
#[derive(Clone, Debug)]
pub struct Number {
    pub bits: u32,
    /// The lowest first, as [`leaf_widths`] cuts them.
    pub leaves: SmallVec<[ValueId; 2]>,
}

impl Number {
    pub fn new(bits: u32, value: ValueId) -> Self {
        Self {
            bits,
            leaves: smallvec![value],
        }
    }

    pub fn is_wide(&self) -> bool {
        self.bits > 64
    }

    pub fn low(&self) -> ValueId {
        self.leaves[0]
    }
}

pub fn scalars_of(lanes: impl IntoIterator<Item = Number>) -> Scalars {
    lanes.into_iter().flat_map(|lane| lane.leaves).collect()
}

/// What fills the new bits of a number that is read as signed, or as unsigned.
pub fn extension(signed: bool) -> Op {
    if signed { Op::SExt } else { Op::ZExt }
}

impl Translator<'_> {
    pub fn lane_bits(&self, ty: &Type) -> u32 {
        self.context.layout.scalar_bits(ty)
    }

    /// The lanes of a scalar or a vector.
    pub fn numbers(&mut self, operand: &Operand) -> Result<Vec<Number>> {
        let bits = self.lane_bits(&operand.ty);
        if bits == 0 {
            return Err(self.unsupported(format!("an operand of type {} here", operand.ty)));
        }
        let number = |leaves: &[ValueId]| Number {
            bits,
            leaves: leaves.into(),
        };
        let scalars = self.operand(operand)?;
        Ok(scalars
            .chunks(bits.div_ceil(64) as usize)
            .map(number)
            .collect())
    }

    /// `value` is extended by its sign.
    pub fn number(&mut self, bits: u32, value: i64) -> Number {
        let leaves = leaf_widths(bits).enumerate().map(|(index, width)| {
            let limb = if index == 0 { value } else { value >> 63 };
            let limb = limb as u64 & crate::meaning::mask(width);
            self.builder.constant(container(width), limb)
        });
        Number {
            bits,
            leaves: leaves.collect(),
        }
    }

    /// The least and the greatest number of this width.
    pub fn bounds(&mut self, bits: u32, signed: bool) -> [Number; 2] {
        let mut bounds = [0, -1].map(|value| self.number(bits, value));
        let top_bits = (bits - 1) % 64 + 1;
        let sign = 1 << (top_bits - 1);
        for (bound, top) in bounds.iter_mut().zip([sign, sign - 1]).filter(|_| signed) {
            bound.leaves.pop();
            bound
                .leaves
                .push(self.builder.constant(container(top_bits), top));
        }
        bounds
    }

    pub fn resized(&mut self, number: &Number, bits: u32, signed: bool) -> Number {
        if !number.is_wide() && bits <= 64 {
            let cast = self
                .builder
                .cast(number.low(), number.bits, bits, extension(signed));
            return Number::new(bits, cast);
        }
        let mut limbs = self.builder.limbs(number, signed);
        let fill = self.builder.fill(&limbs, signed);
        limbs.resize(bits.div_ceil(64) as usize, fill);
        self.builder.of_limbs(bits, &limbs)
    }

    /// An operation on integers of one width. A test gives one bit.
    pub fn integer(&mut self, op: Op, args: &[&Number]) -> Number {
        if args[0].is_wide() {
            return self.wide_integer(op, args);
        }
        let operator = Operator::new(op, Ty::int(args[0].bits));
        let values: SmallVec<[ValueId; 3]> = args.iter().map(|arg| arg.low()).collect();
        Number::new(
            operator.width(),
            self.compute(operator, &values, Flags::empty()),
        )
    }

    pub fn with_number(&mut self, op: Op, number: &Number, value: i64) -> Number {
        let constant = self.number(number.bits, value);
        self.integer(op, &[number, &constant])
    }

    pub fn holds(&mut self, test: Op, a: &Number, b: &Number) -> ValueId {
        self.integer(test, &[a, b]).low()
    }

    pub fn differ(&mut self, a: &Number, b: &Number) -> ValueId {
        let equal = self.equal(&a.leaves, &b.leaves);
        self.builder.integer(Op::Not, &[equal])
    }

    pub fn is_negative(&mut self, number: &Number) -> ValueId {
        let top = Number::new(
            (number.bits - 1) % 64 + 1,
            number.leaves[number.leaves.len() - 1],
        );
        self.with_number(Op::Slt, &top, 0).low()
    }

    /// Whether two integers, given as their leaves, are the same.
    pub fn equal(&mut self, a: &[ValueId], b: &[ValueId]) -> ValueId {
        let mut all = self.builder.integer(Op::Eq, &[a[0], b[0]]);
        for (&a, &b) in a.iter().zip(b).skip(1) {
            let same = self.builder.integer(Op::Eq, &[a, b]);
            all = self.builder.integer(Op::And, &[all, same]);
        }
        all
    }

    pub fn pick(&mut self, test: ValueId, yes: &Number, no: &Number) -> Number {
        Number {
            bits: yes.bits,
            leaves: self
                .builder
                .select_each(test, &yes.leaves, &no.leaves)
                .into(),
        }
    }

    pub fn negated_if(&mut self, test: ValueId, number: &Number) -> Number {
        let zero = self.number(number.bits, 0);
        let negated = self.integer(Op::Sub, &[&zero, number]);
        self.pick(test, &negated, number)
    }

    /// The nearest number of `bits`, which are no more than it has.
    pub fn saturated(&mut self, number: &Number, bits: u32, signed: bool) -> Number {
        let [least, most] = self
            .bounds(bits, signed)
            .map(|bound| self.resized(&bound, number.bits, signed));
        let clamped = if signed {
            let raised = self.integer(Op::SMax, &[number, &least]);
            self.integer(Op::SMin, &[&raised, &most])
        } else {
            self.integer(Op::UMin, &[number, &most])
        };
        self.resized(&clamped, bits, false)
    }
}
