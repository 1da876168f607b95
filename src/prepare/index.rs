//! Takes the constants out of an index, so that neighbouring accesses share one base.
//!
//! An extension passes through a sum only where a flag makes its overflow poison. The address is then
//! poison too, and any other will do.

use super::ValueId;
use super::address::{Step, index_bits};
use super::translate::Translator;
use crate::error::Result;
use crate::ir::{Binary, Cast, DataLayout, Flags, LocalId, Opcode, Operand, Operation};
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
    fn through(
        self,
        layout: &DataLayout,
        operation: &Operation,
        flags: Flags,
        width: u32,
    ) -> Option<Self> {
        let has = |any: Flags| flags.intersects(any);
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
                Self::NonNegative if keeps_sign(layout, operation, flags) => Self::NonNegative,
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

/// Whether a result that is not negative shows that no operand is. A product of 0 needs none to be.
fn keeps_sign(layout: &DataLayout, operation: &Operation, flags: Flags) -> bool {
    let factor = || Reading::Signed.literal(layout, &operation.operands[1]);
    match operation.opcode {
        Opcode::Binary(Binary::Add | Binary::Or) => flags.intersects(Flags::NUW | Flags::DISJOINT),
        Opcode::Binary(Binary::Shl) => flags.intersects(Flags::NUW | Flags::NSW),
        Opcode::Binary(Binary::Mul) => {
            flags.contains(Flags::NUW)
                || flags.contains(Flags::NSW) && factor().is_some_and(|bits| bits.cast_signed() > 0)
        }
        _ => false,
    }
}

/// A `mul` or a `shl` of a local by a literal.
pub type Scaling = (bool, LocalId, u64);

fn scaling(operation: &Operation) -> Option<Scaling> {
    let (Opcode::Binary(binary @ (Binary::Mul | Binary::Shl)), [scaled, by]) =
        (&operation.opcode, &operation.operands[..])
    else {
        return None;
    };
    Some((*binary == Binary::Shl, scaled.local()?, by.literal()?))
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
    /// How to read the operands of an operation that is read so.
    pub fn reading_through(
        &self,
        reading: Reading,
        operation: &Operation,
        width: u32,
    ) -> Option<Reading> {
        let mut flags = operation.flags;
        if scaling(operation).is_some_and(|own| self.state.exact_scalings.contains(&own)) {
            flags |= Flags::NSW;
        }
        reading.through(self.context.layout, operation, flags, width)
    }

    /// Notes what an access with this index shows. LLVM often drops `nsw` from the copies that it unrolls.
    pub fn note_exact_scalings(&mut self, index: &Operand, depth: usize) {
        let Some(operation) = self.state.survey.definition(index).filter(|_| depth > 0) else {
            return;
        };
        match operation.opcode {
            Opcode::Cast(Cast::ZExt | Cast::SExt) => {}
            Opcode::Binary(binary) if is_linear(binary) => {}
            _ => return,
        }
        let exact = scaling(operation).filter(|_| operation.flags.contains(Flags::NSW));
        self.state.exact_scalings.extend(exact);
        for operand in &operation.operands {
            self.note_exact_scalings(operand, depth - 1);
        }
    }

    /// The same term, over the operand of a cast or of an operation with a literal.
    pub fn inner_term(&self, term: Term, width: u32) -> Option<Term<'a>> {
        let (layout, operation) = (
            self.context.layout,
            self.state.survey.definition(term.operand)?,
        );
        let reading = self.reading_through(term.reading, operation, width)?;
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
        let read = sum.and_then(|sum| Some((sum, self.reading_through(term.reading, sum, width)?)));
        let Some((sum, reading)) = read else {
            return Ok(None);
        };
        // A side that is not negative may be a negative number plus a constant.
        let reading = match reading {
            Reading::NonNegative => Reading::Unsigned,
            reading => reading,
        };
        let (mut rests, mut added) = (Vec::new(), 0u64);
        for operand in &sum.operands {
            let side = Term {
                operand,
                reading,
                scale: 1,
                constant: 0,
            };
            // An unsigned sum may overflow once a side is larger.
            let is_offset = |inner: &Term| {
                (inner.scale == 1 && inner.operand.ty == operand.ty)
                    && (reading != Reading::Unsigned || inner.constant.cast_signed() >= 0)
            };
            let side = self
                .inner_term(side, width)
                .filter(is_offset)
                .unwrap_or(side);
            rests.push(self.operand(side.operand)?[0]);
            added = added.wrapping_add(side.constant);
        }
        let sides = [rests[0].min(rests[1]), rests[0].max(rests[1])];
        if added == 0 && reading == Reading::Signed {
            self.state.exact_sums.insert(sides);
        }
        if added == 0 || reading == Reading::Signed && !self.state.exact_sums.contains(&sides) {
            return Ok(None);
        }
        let rest = self.builder.integer(Op::Add, &sides);
        let count = self.builder.resize(rest, width, reading.extension());
        let constant = term.constant.wrapping_add(added.wrapping_mul(term.scale));
        Ok(Some((self.builder.scaled(count, term.scale), constant)))
    }
}
