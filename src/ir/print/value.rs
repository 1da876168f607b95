//! Operands and metadata come in, and their text goes out.

use std::fmt;

use super::{Printer, lost_in_operand};
use crate::ir::spelling::{Identifier, Quoted};
use crate::ir::{FloatKind, Metadata, Operand, Type, Value};

impl Printer<'_, '_> {
    pub fn operand(&mut self, operand: &Operand) -> fmt::Result {
        write!(self.out, "{} ", operand.ty)?;
        self.value(operand)
    }

    pub fn value(&mut self, operand: &Operand) -> fmt::Result {
        match (&operand.value, &operand.ty) {
            (Value::Local(local), _) => write!(self.out, "%{}", self.names.locals[*local]),
            (Value::Global(global), _) => write!(
                self.out,
                "@{}",
                Identifier(&self.module.globals[*global].name)
            ),
            (Value::Bits(bits), Type::Float(kind)) => self.float(*bits, *kind),
            (Value::Bits(bits), Type::Int(1)) => write!(self.out, "{}", *bits == 1),
            (Value::Bits(bits), Type::Int(width @ ..=128)) => write!(
                self.out,
                "{}",
                (bits << (128 - width)).cast_signed() >> (128 - width)
            ),
            (Value::Bits(bits), _) => write!(self.out, "{bits}"),
            (Value::Zero, Type::Ptr(_)) => self.out.write_str("null"),
            (Value::Zero, ty) if ty.is_opaque("token") => self.out.write_str("none"),
            (Value::Zero, _) => self.out.write_str("zeroinitializer"),
            // Poison may become undef, but not the other way round.
            (Value::Undefined | Value::Other(_), _) => self.out.write_str("undef"),
            (Value::Aggregate(elements), ty) => {
                let (open, close) = match ty {
                    Type::Struct { packed: true, .. } => ("<{ ", " }>"),
                    Type::Struct { .. } => ("{ ", " }"),
                    Type::Array { .. } => ("[", "]"),
                    _ => ("<", ">"),
                };
                self.out.write_str(open)?;
                self.separated(elements, Self::operand)?;
                self.out.write_str(close)
            }
            (Value::Splat(lane), _) => {
                self.out.write_str("splat (")?;
                self.operand(lane)?;
                self.out.write_str(")")
            }
            (Value::Bytes(bytes), Type::Int(_)) => {
                self.out.write_str("u0x")?;
                let mut from_the_top = bytes.iter().rev();
                from_the_top.try_for_each(|byte| write!(self.out, "{byte:02X}"))
            }
            (Value::Bytes(bytes), _) => write!(self.out, "c{}", Quoted(bytes)),
            (Value::Expression(operation), _) => self.operation(operation, true),
            (Value::Metadata(metadata), _) => self.node(metadata),
        }
    }

    /// Uses the spellings that every LLVM from 15 on reads.
    fn float(&mut self, bits: u128, kind: FloatKind) -> fmt::Result {
        let double = match kind {
            FloatKind::Half => return write!(self.out, "0xH{bits:04X}"),
            FloatKind::BFloat => return write!(self.out, "0xR{bits:04X}"),
            FloatKind::X86Fp80 => return write!(self.out, "0xK{bits:020X}"),
            FloatKind::Fp128 => return write!(self.out, "0xL{:032X}", bits.rotate_left(64)),
            FloatKind::PpcFp128 => return write!(self.out, "0xM{:032X}", bits.rotate_left(64)),
            FloatKind::Float => widen(bits as u32),
            FloatKind::Double => bits as u64,
        };
        let decimal = format!("{:?}", f64::from_bits(double));
        if decimal.contains('.') && decimal.len() <= 12 {
            self.out.write_str(&decimal)
        } else {
            write!(self.out, "0x{double:016X}")
        }
    }

    /// Metadata where `null` may not stand.
    pub fn node(&mut self, metadata: &Metadata) -> fmt::Result {
        match metadata {
            Metadata::Reference(id) => write!(self.out, "!{id}"),
            Metadata::Text(text) => write!(self.out, "!{}", Quoted(text.as_bytes())),
            Metadata::Value(operand) if lost_in_operand(operand).is_none() => self.operand(operand),
            Metadata::Value(_) | Metadata::Empty => self.out.write_str("!{}"),
            Metadata::Tuple(items) => {
                self.out.write_str("!{")?;
                self.separated(items, |printer, item| match item {
                    Metadata::Empty => printer.out.write_str("null"),
                    _ => printer.node(item),
                })?;
                self.out.write_str("}")
            }
        }
    }
}

/// A conversion would quiet a signalling NaN, so a NaN is moved as bits.
fn widen(bits: u32) -> u64 {
    let single = f32::from_bits(bits);
    if single.is_nan() {
        u64::from(bits >> 31) << 63 | f64::INFINITY.to_bits() | u64::from(bits & 0x7f_ffff) << 29
    } else {
        f64::from(single).to_bits()
    }
}
