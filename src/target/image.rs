//! A variable's initialiser comes in, and its bytes and the addresses among them go out.

use std::collections::BTreeMap;

use crate::error::{Fault, Result, Span};
use crate::ir::{Binary, Cast, DataLayout, GlobalId, Opcode, Operand, Type, Value};
use crate::meaning::sign_extend;

/// The bytes are kept in rows of this many, and a row of zeros is not kept.
pub const ROW: u64 = 16;

#[derive(Clone, Copy)]
pub struct Address {
    pub global: GlobalId,
    pub offset: i64,
    /// The address space that the address is in.
    pub space: u32,
    /// The global whose address is taken off, if this is a distance.
    pub origin: Option<GlobalId>,
}

#[derive(Default)]
pub struct Image {
    /// By their first byte.
    rows: BTreeMap<u64, u128>,
    /// By their first byte.
    pub addresses: BTreeMap<u64, Address>,
    address_size: u64,
}

enum Scalar {
    Bits(u128),
    Address(Address),
}

struct Builder<'a> {
    layout: &'a DataLayout,
    span: Span,
    image: Image,
}

impl Image {
    /// Refuses a distance between two globals.
    pub fn new(layout: &DataLayout, initializer: &Operand, span: Span) -> Result<Self> {
        let image = Self::with_distances(layout, initializer, span)?;
        match image.addresses.values().any(|own| own.origin.is_some()) {
            true => Err(Fault::unsupported(
                span,
                "an initialiser with a distance between two globals",
            )),
            false => Ok(image),
        }
    }

    pub fn with_distances(layout: &DataLayout, initializer: &Operand, span: Span) -> Result<Self> {
        let image = Self {
            address_size: u64::from(layout.pointer_bits(0) / 8),
            ..Self::default()
        };
        let mut builder = Builder {
            layout,
            span,
            image,
        };
        builder.place(initializer, 0)?;
        Ok(builder.image)
    }

    /// The little-endian number in these bytes.
    pub fn number(&self, start: u64, size: u64) -> u64 {
        let byte = |at: u64| {
            self.rows
                .get(&(at - at % ROW))
                .map_or(0, |row| (row >> (8 * (at % ROW))) as u8)
        };
        (start..start + size)
            .rev()
            .fold(0, |high, at| high << 8 | u64::from(byte(at)))
    }

    /// Where the zeros at the end begin.
    pub fn end(&self) -> u64 {
        let last_address = self
            .addresses
            .last_key_value()
            .map(|(at, _)| at + self.address_size);
        let last_row = self.rows.last_key_value();
        let last_byte = last_row.map(|(at, row)| at + u64::from(row.ilog2() / 8) + 1);
        last_address.max(last_byte).unwrap_or(0)
    }

    /// How many zeros lie between `at` and the next address or row with other bytes.
    pub fn zeros_from(&self, at: u64) -> u64 {
        let row = self
            .rows
            .range(at - at % ROW..)
            .next()
            .map(|(start, _)| *start);
        let address = self.addresses.range(at..).next().map(|(start, _)| *start);
        let next = row.into_iter().chain(address).min();
        next.map_or(0, |next| next.saturating_sub(at))
    }
}

fn combine(binary: Binary, left: Scalar, right: Scalar) -> Option<Scalar> {
    let moved = |address: Address, by: i64| Address {
        offset: address.offset.wrapping_add(by),
        ..address
    };
    Some(match (binary, left, right) {
        (Binary::Add, Scalar::Bits(a), Scalar::Bits(b)) => Scalar::Bits(a.wrapping_add(b)),
        (Binary::Sub, Scalar::Bits(a), Scalar::Bits(b)) => Scalar::Bits(a.wrapping_sub(b)),
        (Binary::Xor, Scalar::Bits(a), Scalar::Bits(b)) => Scalar::Bits(a ^ b),
        (Binary::Add, Scalar::Address(address), Scalar::Bits(by))
        | (Binary::Add, Scalar::Bits(by), Scalar::Address(address)) => {
            Scalar::Address(moved(address, by as i64))
        }
        (Binary::Sub, Scalar::Address(address), Scalar::Bits(by)) => {
            Scalar::Address(moved(address, (by as i64).wrapping_neg()))
        }
        (Binary::Sub, Scalar::Address(to), Scalar::Address(from))
            if to.origin.is_none() && from.origin.is_none() =>
        {
            Scalar::Address(Address {
                origin: Some(from.global),
                ..moved(to, from.offset.wrapping_neg())
            })
        }
        _ => return None,
    })
}

impl Builder<'_> {
    /// `at` counts bits, since a vector's lanes need not fill bytes.
    fn place(&mut self, operand: &Operand, at: u128) -> Result<()> {
        let layout = self.layout;
        let stride = match &operand.ty {
            Type::Array { element, .. } => 8 * u128::from(layout.alloc_size(element)),
            Type::Vector { .. } => layout.scalar_bits(&operand.ty).into(),
            // The bytes of a wide integer.
            _ => 8,
        };
        let member = |index: usize| at + stride * index as u128;
        match (&operand.value, &operand.ty) {
            (Value::Zero | Value::Undefined, _) => Ok(()),
            (Value::Aggregate(elements), Type::Struct { packed, .. }) => {
                let mut end: u128 = 0;
                elements.iter().try_for_each(|field| {
                    let align = if *packed { 1 } else { layout.align(&field.ty) };
                    let start = end.next_multiple_of(align.into());
                    end = start + u128::from(layout.alloc_size(&field.ty));
                    self.place(field, at + 8 * start)
                })
            }
            (Value::Aggregate(elements), _) => (0..)
                .zip(elements)
                .try_for_each(|(index, element)| self.place(element, member(index))),
            (Value::Splat(element), ty) => {
                (0..ty.lanes() as usize).try_for_each(|lane| self.place(element, member(lane)))
            }
            (Value::Bytes(bytes), _) => (0..)
                .zip(bytes)
                .try_for_each(|(index, &byte)| self.write(byte.into(), member(index))),
            _ => match self.evaluate(operand) {
                Some(Scalar::Bits(bits)) => self.write(bits, at),
                Some(Scalar::Address(address)) => {
                    self.image.addresses.insert(self.byte(at)?, address);
                    Ok(())
                }
                None => Err(Fault::unsupported(
                    self.span,
                    "an initialiser that is neither a number nor an address plus a number",
                )),
            },
        }
    }

    /// The byte that holds a bit.
    fn byte(&self, at: u128) -> Result<u64> {
        let byte = i64::try_from(at / 8).map(i64::cast_unsigned);
        byte.map_err(|_| Fault::limit(self.span, "this variable is larger than the address space"))
    }

    fn write(&mut self, bits: u128, at: u128) -> Result<()> {
        let (byte, shift) = (self.byte(at)?, at as u32 % u128::BITS);
        let halves = [bits << shift, bits.unbounded_shr(u128::BITS - shift)];
        for (start, half) in [0, ROW]
            .into_iter()
            .zip(halves)
            .filter(|&(_, half)| half != 0)
        {
            *self
                .image
                .rows
                .entry(byte - byte % ROW + start)
                .or_default() |= half;
        }
        Ok(())
    }

    fn evaluate(&self, operand: &Operand) -> Option<Scalar> {
        let operation = match (&operand.value, &operand.ty) {
            (_, Type::Vector { .. }) => return None,
            (Value::Bits(bits), _) => return Some(Scalar::Bits(*bits)),
            (Value::Zero | Value::Undefined, _) => return Some(Scalar::Bits(0)),
            (&Value::Global(global), &Type::Ptr(space)) => {
                return Some(Scalar::Address(Address {
                    global,
                    offset: 0,
                    space,
                    origin: None,
                }));
            }
            (Value::Expression(operation), _) => operation,
            _ => return None,
        };
        let (first, rest) = operation.operands.split_first()?;
        let width = self.layout.scalar_bits(&operand.ty);
        let cut = |bits: u128| Scalar::Bits(bits & u128::MAX >> 128u32.saturating_sub(width));
        match (&operation.opcode, self.evaluate(first)?) {
            (Opcode::GetElementPtr(element), Scalar::Bits(base)) => {
                let distance = self.distance(element, rest)?;
                Some(cut(base.wrapping_add_signed(distance.into())))
            }
            (Opcode::GetElementPtr(element), Scalar::Address(base)) => {
                let offset = base.offset.wrapping_add(self.distance(element, rest)?);
                Some(Scalar::Address(Address { offset, ..base }))
            }
            (&Opcode::Binary(binary), left) => {
                match combine(binary, left, self.evaluate(rest.first()?)?)? {
                    Scalar::Bits(bits) => Some(cut(bits)),
                    address => Some(address),
                }
            }
            (Opcode::Cast(Cast::AddrSpace), Scalar::Bits(0))
                if self.is_flat(&first.ty, &operand.ty) =>
            {
                Some(Scalar::Bits(0))
            }
            (Opcode::Cast(Cast::AddrSpace), Scalar::Address(address)) => match operand.ty {
                Type::Ptr(space) => Some(Scalar::Address(Address { space, ..address })),
                _ => None,
            },
            (
                Opcode::Cast(
                    Cast::Bitcast | Cast::PtrToInt | Cast::PtrToAddr | Cast::IntToPtr | Cast::Trunc,
                ),
                inner,
            ) => match inner {
                Scalar::Bits(bits) => Some(cut(bits)),
                address => (width == self.layout.pointer_bits(0)).then_some(address),
            },
            _ => None,
        }
    }

    /// Whether both pointers are as wide as a generic one, and so have its null.
    fn is_flat(&self, from: &Type, to: &Type) -> bool {
        let widths = [from, to].map(|ty| self.layout.scalar_bits(ty));
        widths == [self.layout.pointer_bits(0); 2]
    }

    /// The bytes that a `getelementptr` with these indices adds.
    fn distance(&self, element: &Type, indices: &[Operand]) -> Option<i64> {
        let (mut total, mut outer) = (0i64, None::<&Type>);
        for index in indices {
            let Scalar::Bits(bits) = self.evaluate(index)? else {
                return None;
            };
            let number = sign_extend(bits as u64, self.layout.scalar_bits(&index.ty).min(64));
            let scaled = |ty: &Type| number.wrapping_mul(self.layout.alloc_size(ty) as i64);
            let (inner, step) = match outer {
                None => (element, scaled(element)),
                Some(Type::Array { element, .. } | Type::Vector { element, .. }) => {
                    (&**element, scaled(element))
                }
                Some(Type::Struct { packed, fields }) => (
                    fields.get(number as usize)?,
                    self.layout.field_offset(*packed, fields, number as usize) as i64,
                ),
                Some(_) => return None,
            };
            (total, outer) = (total.wrapping_add(step), Some(inner));
        }
        Some(total)
    }
}
