//! Operations that work lane by lane, and the packing of lanes into the target's vector types.

mod bfloat;
mod floats;
mod integers;
mod intrinsics;
mod library;
mod masked;
mod number;
mod remainder;
mod simd;
mod vectors;
mod wide;

use smallvec::SmallVec;

pub use number::{Number, scalars_of};
pub use simd::Simd;

use super::ValueId;
use super::bits::Piece;
use super::odd_width::is_odd;
use super::translate::{Scalars, Translator};
use crate::error::Result;
use crate::ir::{Binary, Flags, Opcode, Operand, Operation, Type};
use crate::isa::abi::Leaf;
use crate::meaning::{Comparison, Format, Op, Operator, Shape, Ty, value_type};
use crate::rules::{Expr, Head, InstId};

/// The flags that the compiler uses.
const KEPT: Flags = Flags::NNAN.union(Flags::NSZ).union(Flags::CONTRACT);
/// These tell a target that a loop's counter does not wrap.
const KEPT_FOR_COUNTERS: Flags = Flags::NUW.union(Flags::NSW).union(Flags::DISJOINT);

impl Translator<'_> {
    /// The types that scalars of these types are grouped into, in order.
    fn groups(&self, scalars: &[Ty]) -> Vec<Ty> {
        let (mut groups, mut rest) = (Vec::new(), scalars);
        while let Some(&first) = rest.first() {
            let fits = |packed: &Ty| {
                rest.get(..packed.lanes.into())
                    .is_some_and(|lanes| lanes.iter().all(|&lane| lane == packed.scalar()))
            };
            let group = self.packed.iter().copied().find(fits).unwrap_or(first);
            groups.push(group);
            rest = &rest[group.lanes.into()..];
        }
        groups
    }

    pub fn groups_of(&self, leaves: &[Leaf]) -> Vec<Ty> {
        self.groups(&leaves.iter().map(|leaf| leaf.ty).collect::<Vec<Ty>>())
    }

    fn join(&mut self, group: Ty, lanes: &[ValueId]) -> ValueId {
        match group.lanes {
            1 => lanes[0],
            count => self.builder.gather(
                &Piece::row(&lanes[..count.into()], group.lane.bits()),
                0,
                group.bits(),
            ),
        }
    }

    fn split(&mut self, group: Ty, value: ValueId, lanes: &mut Scalars) {
        match group.lanes {
            1 => lanes.push(value),
            count => lanes.extend(self.builder.regroup(
                &[value],
                group.bits(),
                group.lane.bits(),
                count.into(),
            )),
        }
    }

    fn join_groups(&mut self, leaves: &[Leaf], mut scalars: &[ValueId]) -> Vec<ValueId> {
        let mut packed = Vec::new();
        for group in self.groups_of(leaves) {
            packed.push(self.join(group, scalars));
            scalars = &scalars[group.lanes.into()..];
        }
        packed
    }

    fn split_groups(&mut self, leaves: &[Leaf], packed: &[ValueId]) -> Scalars {
        let mut scalars = Vec::new();
        for (group, &value) in self.groups_of(leaves).into_iter().zip(packed) {
            self.split(group, value, &mut scalars);
        }
        scalars
    }

    fn flags(&self, operation: &Operation, ty: Ty) -> Flags {
        match (ty.format(), &operation.opcode) {
            (Some(_), _) => (operation.flags | self.function_flags) & KEPT,
            (None, Opcode::Binary(Binary::Add | Binary::Or)) if operation.ty == Type::Int(32) => {
                operation.flags & KEPT_FOR_COUNTERS
            }
            _ => Flags::empty(),
        }
    }

    /// One operation on a scalar or a packed vector.
    pub fn compute(&mut self, operator: Operator, args: &[ValueId], flags: Flags) -> ValueId {
        let Operator { op, ty, from } = operator;
        if matches!(op.shape(), Shape::Narrow | Shape::Widen) {
            return self.builder.cast(
                args[0],
                from.bits(),
                ty.bits(),
                if op == Op::Trunc { Op::ZExt } else { op },
            );
        }
        if operator.involves(Format::BF16) {
            // `minnum` may skip a signalling NaN, so this is one of its readings.
            let skipping = match op {
                Op::Minnum => Some(Op::Minimumnum),
                Op::Maxnum => Some(Op::Maximumnum),
                _ => None,
            };
            let fused =
                (op == Op::FMulAdd && self.context.isa.has("fast-fma-bf16")).then_some(Op::Fma);
            if let Some(op) = skipping.or(fused) {
                return self.compute(Operator::new(op, ty), args, flags);
            }
            if !self.handles(operator) {
                return self.emulate_bfloat(operator, args, flags);
            }
        }
        if is_odd(operator) {
            return self.builder.apply_odd(operator, args);
        }
        let mut args: SmallVec<[ValueId; 4]> = args.into();
        if !op.is_float_move()
            && from
                .format()
                .is_some_and(|format| self.flushes_softly(format))
        {
            for arg in &mut args {
                *arg = self.float(Op::Flush, from, &[*arg]);
            }
        }
        self.builder.apply(Head::Op(operator), &args, flags)
    }

    /// Whether subnormal operands must be flushed by instructions.
    fn flushes_softly(&self, format: Format) -> bool {
        self.context.isa.has(match format {
            Format::F32 => "soft-flush-f32",
            _ => "soft-flush-f16-f64",
        })
    }

    pub fn float(&mut self, op: Op, ty: Ty, args: &[ValueId]) -> ValueId {
        self.compute(Operator::new(op, ty), args, Flags::empty())
    }

    pub fn float_constant(&mut self, ty: Ty, value: f64) -> ValueId {
        self.builder
            .constant(ty.bits(), ty.float_format().encode(value))
    }

    pub fn convert(&mut self, op: Op, ty: Ty, from: Ty, value: ValueId) -> ValueId {
        self.compute(Operator::convert(op, ty, from), &[value], Flags::empty())
    }

    /// Whether some instruction means the operator alone.
    fn selects(&self, operator: Operator) -> bool {
        let isa = self.context.isa;
        let is_flat = |&id: &InstId| {
            let meaning = &isa.selectable(id).instruction.meaning;
            meaning.as_ref().is_some_and(Expr::is_flat)
        };
        isa.menu(operator).instructions.iter().any(is_flat)
    }

    /// Whether the rule files say how to compute the operator on this cpu.
    fn handles(&self, operator: Operator) -> bool {
        let menu = self.context.isa.menu(operator);
        !menu.lowerings.is_empty() || !menu.choices.is_empty() || self.selects(operator)
    }

    fn is_wide(&self, ty: &Type) -> bool {
        self.lane_bits(ty) > 64
    }

    /// An operation whose operands and result all have lanes of type `lane`.
    fn in_groups(&mut self, op: Op, lane: Ty, args: &[Scalars], flags: Flags) -> Scalars {
        if let Some(results) = self.simd_lanewise(op, lane, args) {
            return results;
        }
        let mut results = Vec::new();
        for group in self.groups(&vec![lane; args[0].len()]) {
            let joined: SmallVec<[ValueId; 4]> = args
                .iter()
                .map(|arg| self.join(group, &arg[results.len()..]))
                .collect();
            let result = self.compute(Operator::new(op, group), &joined, flags);
            self.split(group, result, &mut results);
        }
        results
    }

    /// An operand with one scalar serves every lane.
    fn by_lane(&mut self, operator: Operator, args: &[Scalars], flags: Flags) -> Scalars {
        let lane = |index: usize| {
            let lanes: SmallVec<[ValueId; 4]> =
                args.iter().map(|arg| arg[index % arg.len()]).collect();
            self.compute(operator, &lanes, flags)
        };
        (0..args[0].len()).map(lane).collect()
    }

    pub fn arithmetic(&mut self, op: Op, operation: &Operation) -> Result<Scalars> {
        if self.is_wide(&operation.ty) || self.is_wide(&operation.operands[0].ty) {
            return self.wide_arithmetic(op, operation);
        }
        let (ty, from) = (
            self.lane_type(&operation.ty)?,
            self.lane_type(&operation.operands[0].ty)?,
        );
        let operator = if op.converts() {
            Operator::convert(op, ty, from)
        } else {
            Operator::new(op, from)
        };
        let args = self.operands(&operation.operands[..operator.operands().len()])?;
        let flags = self.flags(operation, from);
        if let Some(results) = self.approximate(op, ty, &args, operation.flags) {
            return Ok(results);
        }
        Ok(match op.shape() {
            _ if op == Op::FRem && self.lacks_remainder(ty) => {
                self.remainders(ty, &args, operation.flags)?
            }
            Shape::Widen
                if from == Ty::BOOL
                    && let Some(lanes) = self.simd_extend_tests(op, ty.bits(), &args[0]) =>
            {
                lanes
            }
            Shape::Int(_) | Shape::Float(_) | Shape::Bits(_) => {
                self.in_groups(op, ty, &args, flags)
            }
            _ => self.by_lane(operator, &args, flags),
        })
    }

    pub fn compare(&mut self, comparison: Comparison, operation: &Operation) -> Result<Scalars> {
        let mut operands = [&operation.operands[0], &operation.operands[1]];
        if comparison.swapped {
            operands.reverse();
        }
        let [a, b] = operands;
        let mut results = match comparison.test {
            Some(test) if self.is_wide(&a.ty) => {
                let lanes = self.numbers(a)?.into_iter().zip(self.numbers(b)?);
                lanes.map(|(a, b)| self.holds(test, &a, &b)).collect()
            }
            Some(test) => {
                let (ty, args) = (self.lane_type(&a.ty)?, [self.operand(a)?, self.operand(b)?]);
                if let Some(results) = self.simd_compare(comparison, ty, &args) {
                    return Ok(results);
                }
                self.by_lane(Operator::new(test, ty), &args, self.flags(operation, ty))
            }
            None => vec![self.builder.constant(1, 0); a.ty.lanes() as usize],
        };
        for result in results.iter_mut().filter(|_| comparison.negated) {
            *result = self.builder.integer(Op::Not, &[*result]);
        }
        Ok(results)
    }

    pub fn select(&mut self, operation: &Operation) -> Result<Scalars> {
        let (args, leaves) = (
            self.operands(&operation.operands)?,
            self.leaves(&operation.ty)?,
        );
        let lane = self.vector_lane(&operation.ty);
        if let Some(chosen) = lane.and_then(|lane| self.simd_select(lane, &args)) {
            return Ok(chosen);
        }
        let &[test] = args[0].as_slice() else {
            if self.is_wide(&operation.ty) {
                let each = leaves.len() / args[0].len();
                let lanes = args[0]
                    .iter()
                    .zip(args[1].chunks(each).zip(args[2].chunks(each)));
                let select = |(&test, (yes, no))| self.builder.select_each(test, yes, no);
                return Ok(lanes.flat_map(select).collect());
            }
            let flags = self.flags(operation, leaves[0].ty);
            return Ok(self.by_lane(Operator::new(Op::Select, leaves[0].ty), &args, flags));
        };
        let [yes, no] = [1, 2].map(|arm| self.join_groups(&leaves, &args[arm]));
        let mut chosen = Vec::new();
        for (group, (yes, no)) in self
            .groups_of(&leaves)
            .into_iter()
            .zip(yes.into_iter().zip(no))
        {
            let flags = self.flags(operation, group);
            chosen.push(self.compute(Operator::new(Op::Select, group), &[test, yes, no], flags));
        }
        Ok(self.split_groups(&leaves, &chosen))
    }

    pub fn freeze(&mut self, operand: &Operand) -> Result<Scalars> {
        let (scalars, leaves) = (self.operand(operand)?, self.leaves(&operand.ty)?);
        let lane = self.vector_lane(&operand.ty);
        if let Some(frozen) = lane.and_then(|lane| self.simd_freeze(lane, &scalars)) {
            return Ok(frozen);
        }
        let groups = self.join_groups(&leaves, &scalars).into_iter();
        let frozen: Scalars = groups
            .map(|group| self.builder.integer(Op::Freeze, &[group]))
            .collect();
        Ok(self.split_groups(&leaves, &frozen))
    }

    fn vector_lane(&self, ty: &Type) -> Option<Ty> {
        value_type(self.context.layout, ty).filter(|_| matches!(ty, Type::Vector { .. }))
    }

    pub fn reduce(&mut self, op: Op, operation: &Operation) -> Result<Scalars> {
        if self.is_wide(&operation.ty) {
            if op == Op::Mul {
                self.limit_product(self.lane_bits(&operation.ty))?;
            }
            let lanes = self.numbers(&operation.operands[0])?.into_iter();
            return Ok(scalars_of(lanes.reduce(|a, b| self.integer(op, &[&a, &b]))));
        }
        let ty = self.lane_type(&operation.ty)?;
        let (mut args, flags) = (
            self.operands(&operation.operands)?,
            self.flags(operation, ty),
        );
        let mut lanes = args.pop().expect("a reduction has a vector");
        if let Some(result) = self.simd_reduce(op, ty, &lanes) {
            return Ok(vec![result]);
        }
        let is_in_order =
            matches!(op, Op::FAdd | Op::FMul) && !operation.flags.contains(Flags::REASSOC);
        while lanes.len() > 1 && !is_in_order {
            // An even half keeps packed neighbours together.
            let half = if lanes.len() >= 4 {
                lanes.len() / 4 * 2
            } else {
                1
            };
            let halves = [lanes[..half].to_vec(), lanes[half..2 * half].to_vec()];
            lanes.splice(..2 * half, self.in_groups(op, ty, &halves, flags));
        }
        let all = args.into_iter().flatten().chain(lanes);
        Ok(all
            .reduce(|so_far, lane| self.compute(Operator::new(op, ty), &[so_far, lane], flags))
            .into_iter()
            .collect())
    }
}
