//! How the values of a type are cut into scalars, and where those lie in memory.

use crate::error::{Fault, Result, Span};
use crate::ir::{DataLayout, Type};
use crate::meaning::{Ty, value_type};

/// The most scalars, and the most members, in one value.
const MOST_SCALARS: u64 = 1 << 17;

/// A scalar or a vector within a value.
#[derive(Clone, Copy)]
pub struct Piece {
    /// In bytes.
    pub offset: u64,
    pub lane: Ty,
    pub lanes: usize,
}

/// The type of a scalar, or of a vector's lanes.
pub fn lane_type(layout: &DataLayout, ty: &Type, span: Span) -> Result<Ty> {
    value_type(layout, ty)
        .filter(|_| !matches!(ty, Type::Vector { scalable: true, .. }))
        .ok_or_else(|| Fault::unsupported(span, format!("values of type `{ty}`")))
}

/// Such an integer is two scalars: its low 64 bits, and the rest.
pub fn is_wide(ty: &Type) -> bool {
    matches!(ty, Type::Int(65..=128))
}

/// How many scalars a value has.
pub fn count(ty: &Type) -> u64 {
    weigh(ty, 0)
}

/// The number of scalars, plus `extra` for each aggregate.
fn weigh(ty: &Type, extra: u64) -> u64 {
    let members = match ty {
        Type::Void => return 0,
        Type::Array { length, element } => length.saturating_mul(weigh(element, extra)),
        Type::Struct { fields, .. } => fields
            .iter()
            .map(|field| weigh(field, extra))
            .fold(0, u64::saturating_add),
        _ if is_wide(ty) => return 2,
        _ => return ty.lanes().into(),
    };
    members.saturating_add(extra)
}

/// The byte offset and the type of an array's or a struct's member.
pub fn member<'a>(layout: &DataLayout, ty: &'a Type, index: usize) -> Option<(u64, &'a Type)> {
    match ty {
        Type::Array { length, element } if (index as u64) < *length => Some((
            layout.alloc_size(element).saturating_mul(index as u64),
            element,
        )),
        Type::Struct { packed, fields } => {
            let field = fields.get(index)?;
            Some((layout.field_offset(*packed, fields, index), field))
        }
        _ => None,
    }
}

pub fn pieces(layout: &DataLayout, ty: &Type, span: Span) -> Result<Vec<Piece>> {
    if weigh(ty, 1) > MOST_SCALARS {
        return Err(Fault::limit(
            span,
            format!("a value has over {MOST_SCALARS} parts"),
        ));
    }
    let mut pieces = Vec::new();
    collect(layout, ty, 0, span, &mut pieces)?;
    Ok(pieces)
}

fn collect(
    layout: &DataLayout,
    ty: &Type,
    offset: u64,
    span: Span,
    pieces: &mut Vec<Piece>,
) -> Result<()> {
    match ty {
        Type::Void => {}
        Type::Array { .. } | Type::Struct { .. } => {
            for (within, inner) in (0..).map_while(|index| member(layout, ty, index)) {
                collect(layout, inner, offset + within, span, pieces)?;
            }
        }
        &Type::Int(bits) if is_wide(ty) => {
            collect(layout, &Type::Int(64), offset, span, pieces)?;
            collect(layout, &Type::Int(bits - 64), offset + 8, span, pieces)?;
        }
        _ => pieces.push(Piece {
            offset,
            lane: lane_type(layout, ty, span)?,
            lanes: ty.lanes() as usize,
        }),
    }
    Ok(())
}

/// The type of each scalar of a value.
pub fn scalar_types(layout: &DataLayout, ty: &Type, span: Span) -> Result<Vec<Ty>> {
    let lanes = |piece: Piece| std::iter::repeat_n(piece.lane, piece.lanes);
    Ok(pieces(layout, ty, span)?
        .into_iter()
        .flat_map(lanes)
        .collect())
}

/// Which scalars make up the member that `extractvalue` reaches by these indices.
pub fn member_scalars(mut ty: &Type, indices: &[u32]) -> std::ops::Range<usize> {
    let mut start = 0;
    for &index in indices {
        let inner = ty
            .member(&[index])
            .expect("the verifier checks the indices");
        start += match ty {
            Type::Struct { fields, .. } => fields[..index as usize].iter().map(count).sum(),
            _ => u64::from(index) * count(inner),
        };
        ty = inner;
    }
    start as usize..(start + count(ty)) as usize
}
