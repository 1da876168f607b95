//! The grammar of operands: names, literals, aggregates and constant expressions.

use super::instruction::Form;
use super::lexer::{Token, decode_bytes};
use super::{MAX_FLOAT_DIGITS, Parser, float};
use crate::error::{Fault, Result};
use crate::ir::{GlobalId, Operand, Type, Value};

const WIDEST_LITERAL: u32 = 4096;

impl Parser<'_> {
    /// A type and a value.
    pub fn operand(&mut self) -> Result<Operand> {
        let ty = self.ty()?;
        self.operand_of(ty)
    }

    pub fn operand_of(&mut self, ty: Type) -> Result<Operand> {
        if ty.is_opaque("metadata") {
            let value = Value::Metadata(Box::new(self.metadata(Form::Instruction)?));
            return Ok(Operand { ty, value });
        }
        if self.peek() != Token::Local {
            return self.constant_of(ty);
        }
        let value = if ty.is_opaque("label") {
            self.block_use()?;
            Value::Other("a label as a value")
        } else {
            Value::Local(self.local_use(&ty)?)
        };
        Ok(Operand { ty, value })
    }

    /// A type and a value that is no local.
    pub fn constant(&mut self) -> Result<Operand> {
        let ty = self.ty()?;
        self.constant_of(ty)
    }

    pub fn constant_of(&mut self, ty: Type) -> Result<Operand> {
        let value =
            match (self.peek(), &ty) {
                (Token::Integer, Type::Int(width)) => integer(self.advance(), *width),
                (Token::Float, Type::Float(kind)) => {
                    let span = self.span();
                    let literal = self.advance();
                    if literal.len() > MAX_FLOAT_DIGITS {
                        return Err(Fault::limit(
                            span,
                            format!("a float may have at most {MAX_FLOAT_DIGITS} digits"),
                        ));
                    }
                    let bits = float::literal_bits(literal, *kind);
                    Value::Bits(bits.ok_or_else(|| {
                        self.complain(span, &format!("is not a value of type {ty}"))
                    })?)
                }
                (Token::Integer, Type::Float(_)) => {
                    return Err(self
                        .mismatch(&ty)
                        .with_help("a float needs a decimal point, as in `1.0`"));
                }
                (Token::Global, _) => Value::Global(self.global_use()?),
                (Token::Word, _) => self.keyword_constant(&ty)?,
                (Token::OpenBracket, Type::Array { .. }) => self.aggregate(Token::CloseBracket)?,
                (Token::OpenAngle, Type::Vector { .. }) => self.aggregate(Token::CloseAngle)?,
                (Token::OpenBrace, Type::Struct { packed: false, .. }) => {
                    self.aggregate(Token::CloseBrace)?
                }
                (Token::OpenAngle, Type::Struct { packed: true, .. })
                    if self.peek_at(1) == Token::OpenBrace =>
                {
                    self.advance();
                    let value = self.aggregate(Token::CloseBrace)?;
                    self.expect(Token::CloseAngle)?;
                    value
                }
                (Token::Local, _) => return Err(self.expected("a constant")),
                _ => return Err(self.mismatch(&ty)),
            };
        Ok(Operand { ty, value })
    }

    fn mismatch(&self, ty: &Type) -> Fault {
        self.expected(&format!("a value of type {ty}"))
    }

    pub fn global_use(&mut self) -> Result<GlobalId> {
        let span = self.span();
        let name = self.name(Token::Global)?;
        self.globals
            .get(&name)
            .copied()
            .ok_or_else(|| self.undefined(span, "is not declared"))
    }

    fn aggregate(&mut self, close: Token) -> Result<Value> {
        self.advance();
        self.nested(|parser| parser.list(close, Self::constant))
            .map(Value::Aggregate)
    }

    fn keyword_constant(&mut self, ty: &Type) -> Result<Value> {
        let value = match (self.spelling(), ty) {
            ("true", Type::Int(1)) => Value::Bits(1),
            ("false", Type::Int(1)) | ("zeroinitializer", Type::Int(_) | Type::Float(_)) => {
                Value::Bits(0)
            }
            ("zeroinitializer", _) | ("null", Type::Ptr(_)) | ("none", Type::Opaque(_)) => {
                Value::Zero
            }
            ("undef" | "poison", _) => Value::Undefined,
            _ => return self.nested(|parser| parser.compound_constant(ty)),
        };
        self.advance();
        Ok(value)
    }

    fn compound_constant(&mut self, ty: &Type) -> Result<Value> {
        let start = self.span();
        if matches!(ty, Type::Array { .. }) && self.eat_word("c") {
            Ok(Value::Bytes(decode_bytes(self.expect(Token::String)?)))
        } else if self.eat_word("splat") {
            Ok(Value::Splat(Box::new(self.parenthesized(Self::constant)?)))
        } else if self.eat_word("blockaddress") {
            self.block_address(ty)
        } else if self.eat_word("dso_local_equivalent") {
            self.global_use()
                .map(|_| Value::Other("dso_local_equivalent"))
        } else if self.eat_word("no_cfi") {
            self.global_use().map(Value::Global)
        } else if self.eat_word("ptrauth") {
            self.expect(Token::OpenParen)?;
            self.list(Token::CloseParen, Self::constant)?;
            Ok(Value::Other("ptrauth"))
        } else {
            match self.pure_operation(Form::Constant)? {
                Some(operation) if operation.ty == *ty => {
                    Ok(Value::Expression(Box::new(operation)))
                }
                Some(operation) => Err(Fault::malformed(
                    self.span_from(start),
                    format!("this expression has type {}, not {ty}", operation.ty),
                )),
                None => Err(self.mismatch(ty)),
            }
        }
    }
}

fn integer(literal: &str, width: u32) -> Value {
    match integer_bits(literal, width) {
        Some(bits) => Value::Bits(bits),
        None if width > WIDEST_LITERAL || literal.starts_with('s') => {
            Value::Other("a literal of so wide an integer")
        }
        None => Value::Bytes(integer_bytes(literal, width)),
    }
}

fn digits(literal: &str) -> (u32, impl Iterator<Item = u32>) {
    let (radix, digits) = match literal.split_once("0x") {
        Some((_, digits)) => (16, digits),
        None => (10, literal),
    };
    let digits = digits
        .chars()
        .filter_map(move |digit| digit.to_digit(radix));
    (radix, digits)
}

fn integer_bytes(literal: &str, width: u32) -> Vec<u8> {
    let (radix, digits) = digits(literal);
    let sign = if literal.starts_with('-') { -1 } else { 1 };
    let mut bytes = vec![0; width.div_ceil(8) as usize];
    for digit in digits {
        let mut carry = sign * i64::from(digit);
        for byte in &mut bytes {
            carry += i64::from(*byte) * i64::from(radix);
            (*byte, carry) = (carry as u8, carry >> 8);
        }
    }
    if let Some(top) = bytes.last_mut() {
        *top &= u8::MAX >> (width.next_multiple_of(8) - width);
    }
    bytes
}

/// A literal wraps to its type. `None` means that the bits of a wider type do not fit in `u128`.
pub fn integer_bits(literal: &str, width: u32) -> Option<u128> {
    let (radix, digits) = digits(literal);
    let (mut bits, mut wrapped) = (0_u128, false);
    for digit in digits {
        let (shifted, high) = bits.overflowing_mul(radix.into());
        let (sum, carry) = shifted.overflowing_add(digit.into());
        (bits, wrapped) = (sum, wrapped || high || carry);
    }
    let negative = bits != 0 && literal.starts_with(['-', 's']);
    if width > 128 {
        return (!wrapped && !negative).then_some(bits);
    }
    if literal.starts_with('-') {
        bits = bits.wrapping_neg();
    } else if negative && !wrapped {
        // `s0x` takes its highest set bit for the sign.
        bits |= u128::MAX << bits.ilog2();
    }
    Some(bits & u128::MAX >> (128 - width))
}
