//! How a calling convention lays out arguments and results. Targets fill these in.

use std::ops::Range;

use super::Bank;
use crate::error::{Fault, Result, Span};
use crate::ir::{Attributes, DataLayout, Type};
use crate::meaning::{Ty, value_type};

/// The most scalars that one IR value may hold.
pub const MOST_LEAVES: usize = 4096;

/// One scalar of an IR value, or up to 64 bits of a wider integer or pointer.
#[derive(Clone, Copy, Debug)]
pub struct Leaf {
    pub ty: Ty,
    /// Where it lies when the value is in memory, in bits.
    pub offset: u64,
}

/// The widths of the leaves of an integer, the lowest first. The last has the bits that are left.
pub fn leaf_widths(bits: u32) -> impl Iterator<Item = u32> {
    (0..bits).step_by(64).map(move |low| (bits - low).min(64))
}

/// How many leaves a scalar has, or one lane of a vector.
pub fn leaves_per_lane(layout: &DataLayout, ty: &Type) -> usize {
    layout.scalar_bits(ty).div_ceil(64) as usize
}

/// The scalars of a value of type `ty`, in order.
pub fn leaves(layout: &DataLayout, ty: &Type, span: Span) -> Result<Vec<Leaf>> {
    let mut found = Vec::new();
    collect_leaves(layout, ty, 0, span, &mut found)?;
    Ok(found)
}

fn collect_leaves(
    layout: &DataLayout,
    ty: &Type,
    offset: u64,
    span: Span,
    found: &mut Vec<Leaf>,
) -> Result<()> {
    let (count, stride, element) = match ty {
        Type::Void => return Ok(()),
        Type::Struct { packed, fields } => {
            return fields.iter().enumerate().try_for_each(|(index, field)| {
                let start = layout
                    .field_offset(*packed, fields, index)
                    .saturating_mul(8);
                collect_leaves(layout, field, offset.saturating_add(start), span, found)
            });
        }
        Type::Array { length, element } => (
            *length,
            layout.alloc_size(element).saturating_mul(8),
            element,
        ),
        Type::Vector {
            lanes,
            scalable: false,
            element,
        } => (
            u64::from(*lanes),
            layout.scalar_bits(element).into(),
            element,
        ),
        Type::Int(_) | Type::Ptr(_) if leaves_per_lane(layout, ty) > 1 => {
            let mut widths = (0..).step_by(64).zip(leaf_widths(layout.scalar_bits(ty)));
            return widths.try_for_each(|(low, bits)| {
                collect_leaves(
                    layout,
                    &Type::Int(bits),
                    offset.saturating_add(low),
                    span,
                    found,
                )
            });
        }
        _ => {
            let scalar = value_type(layout, ty).filter(|_| ty.scalar() == ty);
            let ty =
                scalar.ok_or_else(|| Fault::unsupported(span, format!("a value of type {ty}")))?;
            if found.len() == MOST_LEAVES {
                return Err(Fault::limit(
                    span,
                    format!("a value holds over {MOST_LEAVES} scalars"),
                ));
            }
            found.push(Leaf { ty, offset });
            return Ok(());
        }
    };
    let count = if stride == 0 { 0 } else { count };
    (0..count).try_for_each(|index| {
        collect_leaves(
            layout,
            element,
            offset.saturating_add(index.saturating_mul(stride)),
            span,
            found,
        )
    })
}

#[derive(Clone, Debug, Default)]
pub struct Signature {
    /// The slots of each IR parameter.
    pub params: Vec<Vec<Slot>>,
    pub result: Vec<Slot>,
    /// Where the caller passes the address for the result, when it is returned in memory.
    /// `result` is then empty.
    pub result_pointer: Option<(Bank, Location)>,
    pub implicit: Vec<Implicit>,
    /// How much of the caller's stack the arguments take.
    pub stack_bytes: u32,
}

/// An input beyond the IR's arguments. Intrinsics read it, and calls pass it on, by its name.
#[derive(Clone, Copy, Debug)]
pub struct Implicit {
    pub name: &'static str,
    pub width: u32,
    pub bank: Bank,
    pub location: Location,
    pub uniform: bool,
}

/// One register, or one load's worth of memory, that carries part of a value.
#[derive(Clone, Debug)]
pub struct Slot {
    /// 1, 8, 16, 32 or 64. The rest of a wider register is undefined.
    pub width: u32,
    pub content: Content,
    /// What fills a lane that is wider than its leaf.
    pub extension: Extension,
    /// The bank that the value arrives in, is read into, or leaves from.
    pub bank: Bank,
    pub location: Location,
    /// Every lane of a wave gets the same value.
    pub uniform: bool,
}

#[derive(Clone, Debug)]
pub enum Content {
    /// These leaves, the first lowest, each in a lane of `stride` bits. Further lanes are undefined.
    Lanes { leaves: Range<usize>, stride: u32 },
    /// Half of a 64-bit leaf.
    Half { leaf: usize, high: bool },
    /// The bits of a leaf from this one on. Its parts come lowest first.
    Part { leaf: usize, offset: u32 },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extension {
    Undefined,
    Zero,
    Sign,
}

impl Extension {
    pub fn of(attributes: &Attributes) -> Self {
        match (attributes.has("signext"), attributes.has("zeroext")) {
            (true, _) => Self::Sign,
            (_, true) => Self::Zero,
            _ => Self::Undefined,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Location {
    /// The first 32-bit unit, in the target's numbering.
    Register(u16),
    Memory(Place),
}

/// Memory that only the target knows how to address. Offsets are in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    /// In the caller's area for stack arguments.
    Argument { offset: u32 },
    /// An object in that area, as `byval` passes it. Reading this gives its address.
    ArgumentAddress { offset: u32 },
    /// In the function's own frame.
    Frame { offset: u32 },
    /// In a named parameter.
    Param { index: u32, offset: u32 },
    /// In the named result.
    Result { offset: u32 },
    /// In the area for the stack arguments of the next call.
    Outgoing { offset: u32 },
    /// An object in that area. Reading this gives its address.
    OutgoingAddress { offset: u32 },
    /// In a named parameter of the next call.
    CallParam { index: u32, offset: u32 },
    /// In the named result of the last call.
    CallResult { offset: u32 },
}

impl Place {
    /// What a callee's place is to its caller.
    pub fn for_caller(self) -> Self {
        match self {
            Self::Argument { offset } => Self::Outgoing { offset },
            Self::ArgumentAddress { offset } => Self::OutgoingAddress { offset },
            Self::Param { index, offset } => Self::CallParam { index, offset },
            Self::Result { offset } => Self::CallResult { offset },
            own => own,
        }
    }
}
