//! The intrinsics that move or count lanes. Each gives `None` for a call that has the wrong types.

use super::number::{Number, scalars_of};
use crate::error::Result;
use crate::ir::{Operand, Operation, Type, Value};
use crate::meaning::{Op, sign_extend};
use crate::prepare::translate::{Scalars, Translator};

fn is_vector_of(ty: &Type, element: &Type) -> bool {
    matches!(ty, Type::Vector { .. }) && ty.scalar() == element
}

fn is_integer_vector(ty: &Type) -> bool {
    matches!((ty, ty.scalar()), (Type::Vector { .. }, Type::Int(_)))
}

/// An operand that must be a constant integer, read as signed.
pub fn immediate(operand: &Operand) -> Option<i64> {
    match (&operand.ty, &operand.value) {
        (&Type::Int(width @ ..=64), &Value::Bits(bits)) => Some(sign_extend(bits as u64, width)),
        _ => None,
    }
}

impl Translator<'_> {
    /// `name` is what follows `llvm.vector.`.
    pub fn move_lanes(&mut self, name: &str, operation: &Operation) -> Result<Option<Scalars>> {
        let Operation { ty, operands, .. } = operation;
        let Some(element) = operands.first().map(|first| first.ty.scalar()) else {
            return Ok(None);
        };
        let count = operands
            .iter()
            .take_while(|operand| is_vector_of(&operand.ty, element))
            .count();
        let (vectors, rest) = operands.split_at(count);
        let mut rows = Vec::new();
        for vector in vectors {
            rows.push(self.numbers(vector)?);
        }
        let position = match rest {
            [] => None,
            [position] => immediate(position),
            _ => return Ok(None),
        };
        let parts = match ty {
            Type::Struct { fields, .. } => &fields[..],
            _ => std::slice::from_ref(ty),
        };
        let lanes: usize = parts.iter().map(|part| part.lanes() as usize).sum();
        let fits = |moved: &Vec<Number>| {
            moved.len() == lanes && parts.iter().all(|part| is_vector_of(part, element))
        };
        Ok(moved(name, &rows, position, parts)
            .filter(fits)
            .map(scalars_of))
    }

    pub fn step_vector(&mut self, ty: &Type) -> Option<Scalars> {
        let (bits, lanes) = (self.lane_bits(ty), 0..ty.lanes().into());
        is_integer_vector(ty).then(|| scalars_of(lanes.map(|lane| self.number(bits, lane))))
    }

    /// `llvm.get.active.lane.mask`.
    pub fn lanes_below(&mut self, operation: &Operation) -> Result<Option<Scalars>> {
        let [base, end] = &operation.operands[..] else {
            return Ok(None);
        };
        let has_bounds = matches!(base.ty, Type::Int(16..)) && base.ty == end.ty;
        if !has_bounds || !is_vector_of(&operation.ty, &Type::Int(1)) {
            return Ok(None);
        }
        let (base, end) = self.pairs(&operation.operands)?.remove(0);
        let left = self.integer(Op::USubSat, &[&end, &base]);
        let is_active = |lane: u32| {
            let lane = self.number(left.bits, lane.into());
            self.holds(Op::Ult, &lane, &left)
        };
        Ok(Some((0..operation.ty.lanes()).map(is_active).collect()))
    }

    /// `llvm.experimental.cttz.elts`.
    pub fn leading_zero_lanes(&mut self, operation: &Operation) -> Result<Option<Scalars>> {
        let (&Type::Int(bits), [vector, _]) = (&operation.ty, &operation.operands[..]) else {
            return Ok(None);
        };
        let lanes = self.numbers(vector)?;
        let mut count = self.number(bits, lanes.len() as i64);
        for (index, lane) in lanes.iter().enumerate().rev() {
            let (is_zero, here) = (
                self.with_number(Op::Eq, lane, 0),
                self.number(bits, index as i64),
            );
            count = self.pick(is_zero.low(), &count, &here);
        }
        Ok(Some(scalars_of([count])))
    }

    /// `llvm.vector.partial.reduce.add`.
    pub fn partial_sums(&mut self, operation: &Operation) -> Result<Option<Scalars>> {
        let (ty, [start, terms]) = (&operation.ty, &operation.operands[..]) else {
            return Ok(None);
        };
        if !is_integer_vector(ty) || start.ty != *ty || !is_vector_of(&terms.ty, ty.scalar()) {
            return Ok(None);
        }
        let mut sums = self.numbers(start)?;
        for (term, lane) in self.numbers(terms)?.iter().zip((0..sums.len()).cycle()) {
            sums[lane] = self.integer(Op::Add, &[&sums[lane], term]);
        }
        Ok(Some(scalars_of(sums)))
    }
}

/// The lanes of all the `parts` of the result.
fn moved(
    name: &str,
    rows: &[Vec<Number>],
    position: Option<i64>,
    parts: &[Type],
) -> Option<Vec<Number>> {
    let (first, all) = (rows.first()?, rows.concat());
    let window = |start: i64, length: usize| {
        Some(
            all.get(usize::try_from(start).ok()?..)?
                .get(..length)?
                .to_vec(),
        )
    };
    let every = |step: usize| {
        let lanes = |start: usize| all.iter().skip(start).step_by(step);
        Some((0..step).flat_map(lanes).cloned().collect())
    };
    let length = first.len() as i64;
    match name.trim_end_matches(|c: char| c.is_ascii_digit()) {
        "reverse" => Some(first.iter().rev().cloned().collect()),
        "extract" => window(position?, parts.first()?.lanes() as usize),
        "splice" if position? < 0 => window(length + position?, first.len()),
        "splice" | "splice.left" => window(position?, first.len()),
        "splice.right" => window(length.checked_sub(position?)?, first.len()),
        "interleave" => every(first.len()),
        "deinterleave" => every(parts.len()),
        "insert" => {
            let (mut whole, part) = (first.clone(), rows.get(1)?);
            let start = usize::try_from(position?).ok()?;
            whole
                .get_mut(start..)?
                .get_mut(..part.len())?
                .clone_from_slice(part);
            Some(whole)
        }
        _ => None,
    }
}
