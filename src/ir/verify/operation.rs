//! One operation comes in, and the first fault in the number or the types of its operands goes out.

use rustc_hash::FxHashSet;

use super::{Check, alignment, require, same_type, sized};
use crate::ir::{Access, Cast, Opcode, Operand, Operation, Ordering, Type, Value};

pub fn is_int(ty: &Type) -> bool {
    matches!(ty.scalar(), Type::Int(_))
}

pub fn is_float(ty: &Type) -> bool {
    matches!(ty.scalar(), Type::Float(_))
}

pub fn is_vector(ty: &Type) -> bool {
    matches!(ty, Type::Vector { .. })
}

/// Whether both are scalars, or both are vectors of one length.
pub fn same_shape(left: &Type, right: &Type) -> bool {
    is_vector(left) == is_vector(right)
        && left.lanes() == right.lanes()
        && is_scalable(left) == is_scalable(right)
}

fn is_scalable(ty: &Type) -> bool {
    matches!(ty, Type::Vector { scalable: true, .. })
}

fn is_pointer(ty: &Type) -> bool {
    matches!(ty.scalar(), Type::Ptr(_))
}

/// The width of an integer or a float lane.
fn lane_bits(ty: &Type) -> Option<u64> {
    match ty.scalar() {
        Type::Int(bits) => Some((*bits).into()),
        Type::Float(kind) => Some(kind.bits().into()),
        _ => None,
    }
}

pub fn check(operation: &Operation) -> Check {
    let ty = &operation.ty;
    let gives = |wanted: &Type| same_type("the result", ty, wanted);
    match (&operation.opcode, &operation.operands[..]) {
        (Opcode::Binary(binary), [left, right]) => {
            let fits = if binary.is_float() {
                is_float(ty)
            } else {
                is_int(ty)
            };
            require!(fits, "`{}` does not apply to {ty}", binary.name());
            same_type("the second operand", &right.ty, &left.ty)?;
            gives(&left.ty)
        }
        (Opcode::FNeg, [operand]) => {
            require!(is_float(ty), "`fneg` does not apply to {ty}");
            gives(&operand.ty)
        }
        (Opcode::Freeze, [operand]) => gives(&operand.ty),
        (Opcode::Cast(cast), [Operand { ty: from, .. }]) => {
            require!(
                can_cast(*cast, from, ty),
                "`{}` cannot turn {from} into {ty}",
                cast.name()
            );
            Ok(())
        }
        (opcode @ (Opcode::ICmp(_) | Opcode::FCmp(_)), [Operand { ty: left, .. }, right]) => {
            match opcode {
                Opcode::FCmp(_) => require!(is_float(left), "`fcmp` does not apply to {left}"),
                _ => require!(
                    is_int(left) || is_pointer(left),
                    "`icmp` does not apply to {left}"
                ),
            }
            same_type("the second operand", &right.ty, left)?;
            gives(&left.with_scalar(Type::Int(1)))
        }
        (Opcode::Select, [Operand { ty: condition, .. }, yes, no]) => {
            let fits = *condition.scalar() == Type::Int(1)
                && (!is_vector(condition) || same_shape(condition, ty));
            require!(fits, "a condition of type {condition} cannot select {ty}");
            same_type("the second choice", &no.ty, &yes.ty)?;
            gives(&yes.ty)
        }
        (Opcode::ExtractElement, [vector, index]) => {
            lane_access(&vector.ty, &index.ty)?;
            gives(vector.ty.scalar())
        }
        (Opcode::InsertElement, [vector, lane, index]) => {
            lane_access(&vector.ty, &index.ty)?;
            same_type("the new lane", &lane.ty, vector.ty.scalar())?;
            gives(&vector.ty)
        }
        (Opcode::ShuffleVector(mask), [Operand { ty: left, .. }, right]) => {
            require!(is_vector(left), "`shufflevector` does not apply to {left}");
            same_type("the second operand", &right.ty, left)?;
            let count = u64::from(left.lanes()) * 2;
            require!(
                mask.iter().flatten().all(|&lane| u64::from(lane) < count),
                "the mask names a lane beyond the {count} of its operands"
            );
            let fits = is_vector(ty)
                && ty.lanes() as usize == mask.len()
                && is_scalable(ty) == is_scalable(left);
            require!(
                fits && ty.scalar() == left.scalar(),
                "this shuffle of {left} cannot give {ty}"
            );
            Ok(())
        }
        (Opcode::ExtractValue(indices), [aggregate]) => gives(member(&aggregate.ty, indices)?),
        (Opcode::InsertValue(indices), [aggregate, value]) => {
            same_type("the new member", &value.ty, member(&aggregate.ty, indices)?)?;
            gives(&aggregate.ty)
        }
        (Opcode::GetElementPtr(element), [base, indices @ ..]) => {
            element_pointer(element, &base.ty, indices, ty)
        }
        (Opcode::Alloca { element, align }, [count]) => {
            require!(
                matches!(count.ty, Type::Int(_)),
                "an alloca's count must be an integer"
            );
            require!(matches!(ty, Type::Ptr(_)), "an alloca must give a pointer");
            sized(element)?;
            alignment(*align)
        }
        (Opcode::Load(access), [address]) => {
            memory(access, address, ty, &[Ordering::Release, Ordering::AcqRel])
        }
        (Opcode::Store(access), [value, address]) => memory(
            access,
            address,
            &value.ty,
            &[Ordering::Acquire, Ordering::AcqRel],
        ),
        (Opcode::AtomicRmw { operation, access }, [address, value]) => {
            let fits = operation == "xchg"
                || if operation.starts_with('f') {
                    is_float(ty)
                } else {
                    is_int(ty)
                };
            require!(fits, "`atomicrmw {operation}` does not apply to {ty}");
            memory(access, address, ty, &[Ordering::Unordered])?;
            gives(&value.ty)
        }
        (
            Opcode::CmpXchg {
                access, failure, ..
            },
            [address, Operand { ty: old, .. }, new],
        ) => {
            require!(
                matches!(old, Type::Int(_) | Type::Ptr(_)),
                "`cmpxchg` does not apply to {old}"
            );
            require!(
                matches!(
                    failure,
                    Ordering::Monotonic | Ordering::Acquire | Ordering::SeqCst
                ),
                "a failed `cmpxchg` cannot be {}",
                failure.name()
            );
            same_type("the new value", &new.ty, old)?;
            memory(access, address, old, &[Ordering::Unordered])?;
            gives(&Type::Struct {
                packed: false,
                fields: [old.clone(), Type::Int(1)].into(),
            })
        }
        (Opcode::Fence(atomicity), []) => {
            require!(
                atomicity.ordering > Ordering::Monotonic,
                "a fence cannot be {}",
                atomicity.ordering.name()
            );
            Ok(())
        }
        (Opcode::Call(call), arguments) if call.argument_attributes.len() == arguments.len() => {
            require!(
                matches!(call.callee.ty, Type::Ptr(_)),
                "the callee must be a pointer"
            );
            Ok(())
        }
        (Opcode::VaArg, [list]) => {
            require!(
                matches!(list.ty, Type::Ptr(_)),
                "the list must be a pointer"
            );
            sized(ty)
        }
        (Opcode::Phi(sources), operands) if sources.len() == operands.len() => {
            operands.iter().try_for_each(|operand| gives(&operand.ty))
        }
        (Opcode::CondBr { .. }, [condition]) => {
            same_type("the condition", &condition.ty, &Type::Int(1))
        }
        (Opcode::Switch { cases, .. }, [tested, constants @ ..])
            if cases.len() == constants.len() =>
        {
            switch(&tested.ty, constants)
        }
        (Opcode::Ret, [] | [_])
        | (Opcode::Br(_) | Opcode::Unreachable, [])
        | (Opcode::Other { .. }, _) => Ok(()),
        _ => Err("this operation has the wrong number of operands".into()),
    }
}

fn can_cast(cast: Cast, from: &Type, to: &Type) -> bool {
    let (ints, floats) = (is_int(from) && is_int(to), is_float(from) && is_float(to));
    let (pointers, lanewise) = (is_pointer(from) && is_pointer(to), same_shape(from, to));
    let total_bits = |ty: &Type| Some((lane_bits(ty)? * u64::from(ty.lanes()), is_scalable(ty)));
    match cast {
        Cast::Bitcast if pointers => from.scalar() == to.scalar() && from.lanes() == to.lanes(),
        Cast::Bitcast => {
            from == to || (total_bits(from).is_some() && total_bits(from) == total_bits(to))
        }
        _ if !lanewise => false,
        Cast::Trunc => ints && lane_bits(from) > lane_bits(to),
        Cast::ZExt | Cast::SExt => ints && lane_bits(from) < lane_bits(to),
        Cast::FpTrunc => floats && lane_bits(from) > lane_bits(to),
        Cast::FpExt => floats && lane_bits(from) < lane_bits(to),
        Cast::FpToUi | Cast::FpToSi => is_float(from) && is_int(to),
        Cast::UiToFp | Cast::SiToFp => is_int(from) && is_float(to),
        Cast::PtrToInt | Cast::PtrToAddr => is_pointer(from) && is_int(to),
        Cast::IntToPtr => is_int(from) && is_pointer(to),
        Cast::AddrSpace => pointers && from != to,
    }
}

fn lane_access(vector: &Type, index: &Type) -> Check {
    require!(is_vector(vector), "{vector} has no lanes");
    require!(
        matches!(index, Type::Int(_)),
        "a lane's index must be an integer, not {index}"
    );
    Ok(())
}

fn member<'a>(aggregate: &'a Type, indices: &[u32]) -> Result<&'a Type, String> {
    aggregate
        .member(indices)
        .ok_or_else(|| format!("{aggregate} has no member at these indices"))
}

fn element_pointer(mut element: &Type, base: &Type, indices: &[Operand], result: &Type) -> Check {
    require!(is_pointer(base), "`getelementptr` does not apply to {base}");
    let follows = |ty: &Type| !is_vector(ty) || same_shape(ty, result);
    require!(
        follows(base) && base.scalar() == result.scalar(),
        "an offset from {base} cannot give {result}"
    );
    for (position, index) in indices.iter().enumerate() {
        require!(
            is_int(&index.ty) && follows(&index.ty),
            "an index of type {} does not fit here",
            index.ty
        );
        match element {
            _ if position == 0 => sized(element)?,
            Type::Array { element: inner, .. } | Type::Vector { element: inner, .. } => {
                element = inner
            }
            Type::Struct { .. } => {
                let field = field_index(index).ok_or("a struct's index must be a constant i32")?;
                element = member(element, &[field])?;
            }
            _ => return Err(format!("an index cannot reach into {element}")),
        }
    }
    Ok(())
}

/// A vector index picks the same field in every lane.
fn field_index(index: &Operand) -> Option<u32> {
    match &index.value {
        _ if *index.ty.scalar() != Type::Int(32) => None,
        Value::Bits(bits) => u32::try_from(*bits).ok(),
        Value::Zero => Some(0),
        Value::Splat(lane) => field_index(lane),
        Value::Aggregate(lanes) => field_index(lanes.first()?)
            .filter(|&first| lanes.iter().all(|lane| field_index(lane) == Some(first))),
        _ => None,
    }
}

fn memory(access: &Access, address: &Operand, ty: &Type, forbidden: &[Ordering]) -> Check {
    require!(
        matches!(address.ty, Type::Ptr(_)),
        "the address has type {}, but must be a pointer",
        address.ty
    );
    sized(ty)?;
    if let Some(atomic) = &access.atomic {
        require!(
            !forbidden.contains(&atomic.ordering),
            "this operation cannot be {}",
            atomic.ordering.name()
        );
        let bits = lane_bits(ty).map(|bits| bits * u64::from(ty.lanes()));
        require!(
            is_pointer(ty) || bits.is_some_and(|bits| bits >= 8 && bits.is_power_of_two()),
            "an access to {ty} cannot be atomic"
        );
    }
    alignment(access.align)
}

fn switch(tested: &Type, constants: &[Operand]) -> Check {
    require!(
        matches!(tested, Type::Int(_)),
        "`switch` does not apply to {tested}"
    );
    let mut seen = FxHashSet::default();
    for constant in constants {
        same_type("a case", &constant.ty, tested)?;
        match constant.value {
            Value::Bits(bits) => require!(seen.insert(bits), "the case {bits} appears twice"),
            Value::Bytes(_) | Value::Other(_) => {}
            _ => return Err("a case must be an integer literal".into()),
        }
    }
    Ok(())
}
