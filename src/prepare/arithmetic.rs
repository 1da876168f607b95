//! Operations that work lane by lane, and the packing of lanes into the target's vector types.

use smallvec::SmallVec;

use super::ValueId;
use super::bits::Piece;
use super::odd_width::is_odd;
use super::translate::{Scalars, Translator};
use crate::error::Result;
use crate::ir::{Flags, Operation};
use crate::isa::abi::Leaf;
use crate::meaning::{Comparison, Format, Op, Operator, Shape, Ty};
use crate::rules::Head;

/// The flags that the compiler uses.
const KEPT: Flags = Flags::NNAN.union(Flags::NSZ).union(Flags::CONTRACT);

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

    pub fn pack(&mut self, leaves: &[Leaf], mut scalars: &[ValueId]) -> Vec<ValueId> {
        let mut packed = Vec::new();
        for group in self.groups_of(leaves) {
            packed.push(self.join(group, scalars));
            scalars = &scalars[group.lanes.into()..];
        }
        packed
    }

    pub fn unpack(&mut self, leaves: &[Leaf], packed: &[ValueId]) -> Scalars {
        let mut scalars = Vec::new();
        for (group, &value) in self.groups_of(leaves).into_iter().zip(packed) {
            self.split(group, value, &mut scalars);
        }
        scalars
    }

    fn flags(&self, operation: &Operation, ty: Ty) -> Flags {
        if ty.format().is_some() {
            (operation.flags | self.function_flags) & KEPT
        } else {
            Flags::empty()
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
        if is_odd(operator) {
            return self.builder.apply_odd(operator, args);
        }
        let mut args: SmallVec<[ValueId; 4]> = args.into();
        let soft_flush = |format: Format| {
            if format == Format::F32 {
                "soft-flush-f32"
            } else {
                "soft-flush-f16-f64"
            }
        };
        if !op.is_float_move()
            && from
                .format()
                .is_some_and(|format| self.context.isa.has(soft_flush(format)))
        {
            for arg in &mut args {
                *arg = self.builder.apply(
                    Head::Op(Operator::new(Op::Flush, from)),
                    &[*arg],
                    Flags::empty(),
                );
            }
        }
        self.builder.apply(Head::Op(operator), &args, flags)
    }

    /// An operation whose operands and result all have lanes of type `lane`.
    fn in_groups(&mut self, op: Op, lane: Ty, args: &[Scalars], flags: Flags) -> Scalars {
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
        Ok(match op.shape() {
            Shape::Int(_) | Shape::Float(_) | Shape::Bits(_) => {
                self.in_groups(op, ty, &args, flags)
            }
            _ => self.by_lane(operator, &args, flags),
        })
    }

    pub fn compare(&mut self, comparison: Comparison, operation: &Operation) -> Result<Scalars> {
        let ty = self.lane_type(&operation.operands[0].ty)?;
        let mut args = self.operands(&operation.operands)?;
        if comparison.swapped {
            args.reverse();
        }
        let mut results = match comparison.test {
            Some(test) => self.by_lane(Operator::new(test, ty), &args, self.flags(operation, ty)),
            None => vec![self.builder.constant(1, 0); args[0].len()],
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
        let &[test] = args[0].as_slice() else {
            let flags = self.flags(operation, leaves[0].ty);
            return Ok(self.by_lane(Operator::new(Op::Select, leaves[0].ty), &args, flags));
        };
        let (yes, no) = (self.pack(&leaves, &args[1]), self.pack(&leaves, &args[2]));
        let mut chosen = Vec::new();
        for (group, (yes, no)) in self
            .groups_of(&leaves)
            .into_iter()
            .zip(yes.into_iter().zip(no))
        {
            let flags = self.flags(operation, group);
            chosen.push(self.compute(Operator::new(Op::Select, group), &[test, yes, no], flags));
        }
        Ok(self.unpack(&leaves, &chosen))
    }

    pub fn reduce(&mut self, op: Op, operation: &Operation) -> Result<Scalars> {
        let ty = self.lane_type(&operation.ty)?;
        let (mut args, flags) = (
            self.operands(&operation.operands)?,
            self.flags(operation, ty),
        );
        let mut lanes = args.pop().expect("a reduction has a vector");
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
