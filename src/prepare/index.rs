//! Takes the constants out of an index, so that neighbouring accesses share one base.
//!
//! An extension passes through a sum only where a flag makes its overflow poison. The address is then
//! poison too, and any other will do.

use super::ValueId;
use super::address::{Step, index_bits};
use super::translate::Translator;
use crate::error::Result;
use crate::ir::{Binary, Cast, DataLayout, Flags, Opcode, Operand, Operation};
use crate::meaning::{Op, sign_extend};

/// How many instructions of one index are looked through.
pub const DEEPEST_INDEX: usize = 8;

/// How an integer becomes as wide as an address.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Reading {
    /// It is wide enough already.
    Wrapping,
    Signed,
    Unsigned,
    /// Both of those give the same.
    NonNegative,
}

impl Reading {
    pub fn of_index(layout: &DataLayout, index: &Operand, width: u32) -> Self {
        match index_bits(layout, index) < width {
            true => Self::Signed,
            false => Self::Wrapping,
        }
    }

    pub fn extension(self) -> Op {
        match self {
            Self::Signed => Op::SExt,
            _ => Op::ZExt,
        }
    }

    pub fn literal(self, layout: &DataLayout, operand: &Operand) -> Option<u64> {
        let bits = operand.literal()?;
        Some(match self {
            Self::Signed => sign_extend(bits, index_bits(layout, operand)) as u64,
            _ => bits,
        })
    }

    /// The reading of the operands that gives this reading of the result, with the same arithmetic.
    pub fn through(self, layout: &DataLayout, operation: &Operation, width: u32) -> Option<Self> {
        let has = |flags: Flags| operation.flags.intersects(flags);
        let is_narrow = || index_bits(layout, &operation.operands[0]) < width;
        Some(match (&operation.opcode, self) {
            (Opcode::Cast(Cast::ZExt | Cast::SExt | Cast::Trunc), Self::Wrapping)
                if !is_narrow() =>
            {
                Self::Wrapping
            }
            (Opcode::Cast(Cast::ZExt), _) if has(Flags::NNEG) => Self::NonNegative,
            (Opcode::Cast(Cast::ZExt), _) => Self::Unsigned,
            (Opcode::Cast(Cast::SExt), Self::Unsigned) => return None,
            (Opcode::Cast(Cast::SExt), _) => Self::Signed,
            (Opcode::Binary(Binary::Or), _) if !has(Flags::DISJOINT) => return None,
            (Opcode::Binary(binary), _) if is_linear(*binary) => match self {
                Self::Wrapping => Self::Wrapping,
                Self::Unsigned | Self::NonNegative if has(Flags::NUW | Flags::DISJOINT) => {
                    Self::Unsigned
                }
                Self::Signed | Self::NonNegative if has(Flags::NSW | Flags::DISJOINT) => {
                    Self::Signed
                }
                // What is not negative stays above the least integer when a positive number is taken off.
                Self::NonNegative if *binary == Binary::Add => {
                    let added = Self::Signed.literal(layout, &operation.operands[1])?;
                    (added.cast_signed() >= 0).then_some(Self::Signed)?
                }
                _ => return None,
            },
            _ => return None,
        })
    }
}

fn is_linear(binary: Binary) -> bool {
    use Binary::*;
    matches!(binary, Add | Or | Sub | Mul | Shl)
}

/// `operand * scale + constant`.
#[derive(Clone, Copy)]
pub struct Term<'a> {
    pub operand: &'a Operand,
    pub reading: Reading,
    pub scale: u64,
    pub constant: u64,
}

impl<'a> Translator<'a> {
    /// The same term, over the operand of a cast or of an operation with a literal.
    pub fn inner_term(&self, term: Term, width: u32) -> Option<Term<'a>> {
        let (layout, operation) = (
            self.context.layout,
            self.state.survey.definition(term.operand)?,
        );
        let reading = term.reading.through(layout, operation, width)?;
        let mut inner = Term {
            operand: &operation.operands[0],
            reading,
            scale: term.scale,
            constant: term.constant,
        };
        if let Opcode::Binary(binary) = operation.opcode {
            let literal = reading.literal(layout, &operation.operands[1])?;
            let product = literal.wrapping_mul(term.scale);
            match binary {
                Binary::Mul => inner.scale = product,
                Binary::Shl => inner.scale = term.scale.checked_shl(literal.try_into().ok()?)?,
                Binary::Sub => inner.constant = term.constant.wrapping_sub(product),
                _ => inner.constant = term.constant.wrapping_add(product),
            }
        }
        Some(inner)
    }

    /// The term's operand at the width of an address.
    pub fn widened(&mut self, term: Term, width: u32) -> Result<ValueId> {
        let bits = index_bits(self.context.layout, term.operand);
        let value = self.operand(term.operand)?[0];
        Ok(self
            .builder
            .cast(value, bits, width, term.reading.extension()))
    }

    /// What a step adds to an address: a value and a constant.
    pub fn distance(&mut self, step: Step, width: u32) -> Result<(ValueId, u64)> {
        let mut term = Term {
            operand: step.index,
            reading: Reading::of_index(self.context.layout, step.index, width),
            scale: step.stride,
            constant: 0,
        };
        let mut deeper = term;
        for _ in 0..DEEPEST_INDEX {
            if let Some(found) = self.distance_of_sum(deeper, width)? {
                return Ok(found);
            }
            let Some(inner) = self.inner_term(deeper, width) else {
                break;
            };
            deeper = inner;
            // Scaling after an extension is dearer than before it, so it must gain something.
            if deeper.constant != term.constant || deeper.scale == term.scale {
                term = deeper;
            }
        }
        let count = self.widened(term, width)?;
        Ok((self.builder.scaled(count, term.scale), term.constant))
    }

    /// Reads `a + (b + 1)` as `(a + b) + 1`, if `a + b` cannot overflow.
    fn distance_of_sum(&mut self, term: Term, width: u32) -> Result<Option<(ValueId, u64)>> {
        let layout = self.context.layout;
        let sum = self.state.survey.definition(term.operand).filter(|sum| {
            matches!(sum.opcode, Opcode::Binary(Binary::Add))
                && sum.operands[1].literal().is_none()
                && matches!(layout.scalar_bits(&sum.ty), 32 | 64)
        });
        let read = sum.and_then(|sum| Some((sum, term.reading.through(layout, sum, width)?)));
        let Some((sum, reading)) = read else {
            return Ok(None);
        };
        let (mut rests, mut added) = (Vec::new(), 0u64);
        for operand in &sum.operands {
            let side = Term {
                operand,
                reading,
                scale: 1,
                constant: 0,
            };
            let is_offset = |inner: &Term| inner.scale == 1 && inner.operand.ty == operand.ty;
            let side = self
                .inner_term(side, width)
                .filter(is_offset)
                .unwrap_or(side);
            rests.push(self.operand(side.operand)?[0]);
            added = added.wrapping_add(side.constant);
        }
        let rest = self.builder.integer(Op::Add, &rests);
        if added == 0 && reading == Reading::Signed {
            self.state.exact_sums.insert(rest);
        }
        if added == 0 || reading == Reading::Signed && !self.state.exact_sums.contains(&rest) {
            return Ok(None);
        }
        let count = self.builder.resize(rest, width, reading.extension());
        let constant = term.constant.wrapping_add(added.wrapping_mul(term.scale));
        Ok(Some((self.builder.scaled(count, term.scale), constant)))
    }
}
