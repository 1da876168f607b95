//! The operations on whole values that touch neither memory nor control flow.

use smallvec::SmallVec;

use super::evaluator::Evaluator;
use super::{Scalar, shape};
use crate::error::{Fault, Result};
use crate::ir::{Attributes, Cast, Flags, Metadata, Opcode, Operand, Operation, Type, Value};
use crate::meaning::{BitOp, Domain, Op, Operator, Ty, comparison, lanewise};

pub type Scalars<D> = Vec<Scalar<<D as Domain>::Value>>;

/// A scalar stands for itself in every lane.
pub fn lane<V: Copy>(value: &[Scalar<V>], index: usize) -> Scalar<V> {
    value[if value.len() == 1 { 0 } else { index }]
}

impl<D: Domain> Evaluator<'_, D> {
    pub fn lane_type(&self, ty: &Type) -> Result<Ty> {
        shape::lane_type(self.layout, ty, self.span)
    }

    /// The operation's own flags, and those that the function gives to operations on floats.
    pub fn flags(&self, operation: &Operation) -> Flags {
        let gives_floats = matches!(operation.ty.scalar(), Type::Float(_));
        match gives_floats || matches!(operation.opcode, Opcode::FCmp(_)) {
            true => operation.flags | self.environment.flags,
            false => operation.flags,
        }
    }

    /// `args` has the value of each operand.
    pub fn evaluate(&mut self, operation: &Operation, args: &[Scalars<D>]) -> Result<Scalars<D>> {
        if let Some(result) = self.on_wide_integers(operation, args)? {
            return Ok(result);
        }
        if let Some(op) = lanewise(self.module, operation) {
            return self.each_lane(op, operation, args);
        }
        let source = || &operation.operands[0].ty;
        Ok(match &operation.opcode {
            Opcode::ICmp(_) | Opcode::FCmp(_) => self.compare(operation, args)?,
            Opcode::Cast(Cast::Bitcast) => {
                let width = self.lane_type(&operation.ty)?.bits();
                self.repack(&args[0], width, operation.ty.lanes() as usize)
            }
            Opcode::Cast(_) => {
                let width = self.lane_type(&operation.ty)?.bits();
                let resize =
                    |arg: &Scalar<_>| Scalar::new(self.resize(arg.bits, width, false), arg.poison);
                args[0].iter().map(resize).collect()
            }
            Opcode::Select => {
                let choose =
                    |index| self.choose(lane(&args[0], index), args[1][index], args[2][index]);
                let chosen = (0..args[1].len()).map(choose).collect();
                self.moved(operation, chosen)
            }
            Opcode::Freeze => args[0].iter().map(|&arg| self.freeze(arg)).collect(),
            Opcode::ExtractElement => {
                let mut result = self.poison(self.width(args[0][0].bits));
                for (index, &element) in args[0].iter().enumerate() {
                    let here = self.is_index(args[1][0], index);
                    result = self.choose(here, element, result);
                }
                vec![result]
            }
            Opcode::InsertElement => {
                let position = self.resize(args[2][0].bits, 64, false);
                let outside = self.at_least(position, args[0].len() as u64);
                let insert = |(index, &old): (usize, &Scalar<_>)| {
                    let here = self.is_index(args[2][0], index);
                    let element = self.choose(here, args[1][0], old);
                    self.poison_if(outside, element)
                };
                args[0].iter().enumerate().map(insert).collect()
            }
            Opcode::ShuffleVector(mask) => {
                let (both, poison) = (args.concat(), self.poison(self.width(args[0][0].bits)));
                mask.iter()
                    .map(|index| index.map_or(poison, |index| both[index as usize]))
                    .collect()
            }
            Opcode::ExtractValue(indices) => {
                args[0][shape::member_scalars(source(), indices)].to_vec()
            }
            Opcode::InsertValue(indices) => {
                let mut result = args[0].clone();
                result[shape::member_scalars(source(), indices)].copy_from_slice(&args[1]);
                result
            }
            Opcode::GetElementPtr(element) => {
                let address = |index| self.element_address(operation, element, args, index);
                (0..operation.ty.lanes() as usize).map(address).collect()
            }
            Opcode::Call(_) => self.intrinsic(operation, args)?,
            Opcode::Other { name, .. } => {
                return Err(Fault::unsupported(self.span, format!("`{name}`")));
            }
            _ => return Err(Fault::unsupported(self.span, "running this instruction")),
        })
    }

    fn each_lane(
        &mut self,
        op: Op,
        operation: &Operation,
        args: &[Scalars<D>],
    ) -> Result<Scalars<D>> {
        let from = self.lane_type(&operation.operands[0].ty)?;
        let operator = match op.converts() {
            true => Operator::convert(op, self.lane_type(&operation.ty)?, from),
            false => Operator::new(op, from),
        };
        let (operands, rest) = args.split_at(operator.operands().len());
        let flags = self.flags(operation);
        let compute = |index: usize| {
            let lanes: SmallVec<[_; 3]> = operands.iter().map(|arg| lane(arg, index)).collect();
            let result = self.operate(operator, flags, &lanes);
            // The last operand of `abs`, `ctlz` and `cttz` says that one input gives poison.
            let Some(is_excluded) = rest.first() else {
                return result;
            };
            let input = if op == Op::Abs {
                1 << (from.bits() - 1)
            } else {
                0
            };
            let met = self.with(BitOp::Eq, lanes[0].bits, input);
            let broken = self.and(met, is_excluded[0].bits);
            self.poison_if(broken, result)
        };
        Ok((0..args[0].len()).map(compute).collect())
    }

    fn compare(&mut self, operation: &Operation, args: &[Scalars<D>]) -> Result<Scalars<D>> {
        let how = comparison(&operation.opcode).expect("the opcode compares");
        let (ty, flags) = (
            self.lane_type(&operation.operands[0].ty)?,
            self.flags(operation),
        );
        // Even a test that never holds has the poison of its operands.
        let operator = Operator::new(how.test.unwrap_or(Op::Uno), ty);
        let test = |(&a, &b): (&Scalar<_>, &Scalar<_>)| {
            let result = self.operate(operator, flags, &if how.swapped { [b, a] } else { [a, b] });
            let holds = self.with(BitOp::And, result.bits, how.test.is_some().into());
            Scalar::new(
                self.with(BitOp::Xor, holds, how.negated.into()),
                result.poison,
            )
        };
        Ok(args[0].iter().zip(&args[1]).map(test).collect())
    }

    pub fn choose(
        &mut self,
        test: Scalar<D::Value>,
        yes: Scalar<D::Value>,
        no: Scalar<D::Value>,
    ) -> Scalar<D::Value> {
        let bits = self.select(test.bits, yes.bits, no.bits);
        let poison = self.select(test.bits, yes.poison, no.poison);
        self.poison_if(test.poison, Scalar::new(bits, poison))
    }

    /// The result of a select, a phi or a call, under its flags.
    pub fn moved(&mut self, operation: &Operation, value: Scalars<D>) -> Scalars<D> {
        let Ok(ty) = self.lane_type(&operation.ty) else {
            return value;
        };
        let flags = self.flags(operation);
        value
            .into_iter()
            .map(|lane| self.under_flags(ty, flags, lane))
            .collect()
    }

    fn is_index(&mut self, position: Scalar<D::Value>, index: usize) -> Scalar<D::Value> {
        let wide = self.resize(position.bits, 64, false);
        Scalar::new(self.with(BitOp::Eq, wide, index as u64), position.poison)
    }

    /// The same bits as `count` scalars of another width, with zeros past the end.
    pub fn repack(&mut self, from: &[Scalar<D::Value>], width: u32, count: usize) -> Scalars<D> {
        let old = self.width(from[0].bits) as usize;
        let gather = |index: usize| {
            let (mut position, end) = (index * width as usize, (index + 1) * width as usize);
            let mut whole: Option<Scalar<D::Value>> = None;
            while position < end {
                let length = (old - position % old).min(end - position) as u32;
                let part = match from.get(position / old) {
                    Some(source) => {
                        let bits = self.extract(source.bits, (position % old) as u32, length);
                        Scalar::new(bits, source.poison)
                    }
                    None => self.number(length, 0),
                };
                whole = Some(whole.map_or(part, |low| {
                    Scalar::new(
                        self.concat(part.bits, low.bits),
                        self.or(part.poison, low.poison),
                    )
                }));
                position += length as usize;
            }
            whole.expect("a scalar has bits")
        };
        (0..count).map(gather).collect()
    }

    /// One lane of a `getelementptr`. Leaving the object is not seen as poison, but wrapping is.
    fn element_address(
        &mut self,
        operation: &Operation,
        element: &Type,
        args: &[Scalars<D>],
        index: usize,
    ) -> Scalar<D::Value> {
        let mut address = lane(&args[0], index);
        let width = self.width(address.bits);
        let operator = |op: Op| Operator::new(op, Ty::int(width));
        let unsigned = operation.flags & Flags::NUW;
        let mut scaling = unsigned;
        scaling.set(
            Flags::NSW,
            operation.flags.intersects(Flags::INBOUNDS | Flags::NUSW),
        );
        let mut within = element;
        for (depth, (operand, arg)) in operation.operands.iter().zip(args).enumerate().skip(1) {
            let offset = if let (Type::Struct { .. }, true) = (within, depth > 1) {
                let (offset, field) = shape::member(self.layout, within, literal(operand) as usize)
                    .expect("the verifier checks the field");
                within = field;
                self.number(width, offset)
            } else {
                if let (Type::Array { element, .. } | Type::Vector { element, .. }, true) =
                    (within, depth > 1)
                {
                    within = element;
                }
                let steps = lane(arg, index);
                let steps = Scalar::new(self.resize(steps.bits, width, true), steps.poison);
                let stride = self.number(width, self.layout.alloc_size(within));
                self.operate(operator(Op::Mul), scaling, &[steps, stride])
            };
            address = self.operate(operator(Op::Add), unsigned, &[address, offset]);
        }
        address
    }

    /// Applies the attributes of a parameter or a result.
    pub fn keep_promises(&mut self, attributes: &Attributes, ty: &Type, value: &mut Scalars<D>) {
        if let Some((low, high)) = attributes.range().filter(|_| !shape::is_wide(ty)) {
            self.keep_within(&[[low as u64, high as u64]], value);
        }
        if attributes.has("nonnull") {
            self.keep_within(&[[1, 0]], value);
        }
        if let Some(classes) = attributes.number("nofpclass") {
            let types = shape::scalar_types(self.layout, ty, self.span).unwrap_or_default();
            for (lane, ty) in value
                .iter_mut()
                .zip(types)
                .filter(|(_, ty)| ty.format().is_some())
            {
                let broken = self.is_class(ty, lane.bits, classes as u16);
                *lane = self.poison_if(broken, *lane);
            }
        }
        if attributes.has("noundef") {
            self.forbid_poison(value);
        }
    }

    /// Applies the metadata of a load or a call.
    pub fn keep_metadata(&mut self, metadata: &[(String, Metadata)], value: &mut Scalars<D>) {
        let named = |wanted: &str| metadata.iter().find(|(name, _)| name == wanted);
        if let Some(Metadata::Tuple(ends)) =
            named("range").map(|(_, node)| self.module.resolve(node))
        {
            let number = |end: &Metadata| match end {
                Metadata::Value(operand) => Some(literal(operand)),
                _ => None,
            };
            let ends: Vec<u64> = ends.iter().filter_map(number).collect();
            self.keep_within(ends.as_chunks().0, value);
        }
        if named("nonnull").is_some() {
            self.keep_within(&[[1, 0]], value);
        }
        if named("noundef").is_some() {
            self.forbid_poison(value);
        }
    }

    /// Poisons the lanes that are in none of these half-open ranges, which may wrap.
    fn keep_within(&mut self, ranges: &[[u64; 2]], value: &mut Scalars<D>) {
        for lane in value {
            let mut outside = self.constant(1, (!ranges.is_empty()).into());
            for &[low, high] in ranges {
                let distance = self.with(BitOp::Sub, lane.bits, low);
                let beyond = self.at_least(distance, high.wrapping_sub(low));
                outside = self.and(outside, beyond);
            }
            *lane = self.poison_if(outside, *lane);
        }
    }

    fn forbid_poison(&mut self, value: &Scalars<D>) {
        let cause = "a value that is `noundef` is poison";
        self.undefined
            .extend(value.iter().map(|lane| (lane.poison, cause)));
    }
}

/// The value of an integer constant, or of every lane of one.
fn literal(operand: &Operand) -> u64 {
    match &operand.value {
        Value::Bits(bits) => *bits as u64,
        Value::Splat(lane) => literal(lane),
        Value::Aggregate(lanes) => lanes.first().map_or(0, literal),
        _ => 0,
    }
}
