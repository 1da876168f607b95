//! The grammar of types. A named type is replaced by its body, within the limits on depth and size.

use std::sync::Arc;

use super::cursor::too_deep;
use super::lexer::{Name, Token};
use super::{MAX_DEPTH, MAX_INTEGER_BITS, MAX_LANES, MAX_TYPE_PARTS, Parser};
use crate::error::{Fault, Result};
use crate::ir::spelling::{Identifier, Quoted};
use crate::ir::{FloatKind, Type};

/// What a type costs to walk. Named types share memory, but a walk visits each use of them.
#[derive(Clone, Copy, Default)]
struct Extent {
    depth: u32,
    parts: u32,
}

#[derive(Clone)]
pub struct NamedType {
    /// Where its definition starts.
    position: usize,
    state: State,
}

#[derive(Clone)]
enum State {
    Unread,
    Reading,
    Read {
        ty: Type,
        extent: Extent,
        end: usize,
    },
}

impl NamedType {
    pub fn new(position: usize) -> Self {
        Self {
            position,
            state: State::Unread,
        }
    }
}

/// The parameter list of a function type.
pub struct Signature {
    pub params: Vec<Type>,
    pub variadic: bool,
}

impl Parser<'_> {
    /// Any type but `void`.
    pub fn ty(&mut self) -> Result<Type> {
        self.member_type(&mut Extent::default())
    }

    pub fn result_type(&mut self) -> Result<Type> {
        if self.eat_word("void") {
            Ok(Type::Void)
        } else {
            self.ty()
        }
    }

    /// The parameters that may follow a result type.
    pub fn signature(&mut self) -> Result<Option<Signature>> {
        if !self.eat(Token::OpenParen) {
            return Ok(None);
        }
        let (params, variadic) = self.parameter_list(Self::ty)?;
        Ok(Some(Signature { params, variadic }))
    }

    /// Items up to the `)`, and whether `...` came last.
    pub fn parameter_list<T>(
        &mut self,
        mut item: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<(Vec<T>, bool)> {
        let (mut items, mut variadic) = (Vec::with_capacity(2), false);
        self.list(Token::CloseParen, |parser| {
            variadic = parser.peek_at(1) == Token::CloseParen && parser.eat(Token::Ellipsis);
            if !variadic {
                items.push(item(parser)?);
            }
            Ok(())
        })?;
        Ok((items, variadic))
    }

    pub fn address_space(&mut self) -> Result<Option<u32>> {
        if self.eat_word("addrspace") {
            self.address_space_number().map(Some)
        } else {
            Ok(None)
        }
    }

    pub fn address_space_number(&mut self) -> Result<u32> {
        self.parenthesized(|parser| {
            let space = match parser.spelling() {
                "\"A\"" => parser.layout.stack_space,
                "\"G\"" => parser.layout.global_space,
                "\"P\"" => parser.layout.program_space,
                digits => digits
                    .parse()
                    .ok()
                    .filter(|&space| space < 1 << 24)
                    .ok_or_else(|| parser.expected("an address space"))?,
            };
            parser.advance();
            Ok(space)
        })
    }

    pub fn type_definition(&mut self) -> Result<()> {
        let (position, span) = (self.position, self.span());
        let name = self.name(Token::Local)?;
        self.expect(Token::Equals)?;
        self.expect_word("type")?;
        self.detour(position, |parser| parser.named_type(&mut Extent::default()))?;
        match self.named_types[&name] {
            NamedType {
                position: first,
                state: State::Read { end, .. },
            } if first == position => {
                self.position = end;
                Ok(())
            }
            _ => Err(self.complain(span, "is defined twice")),
        }
    }

    /// Reads one type, and counts it toward the type that holds it.
    fn member_type(&mut self, outer: &mut Extent) -> Result<Type> {
        let start = self.span();
        let mut extent = Extent::default();
        let ty = match self.peek() {
            Token::Word => self.keyword_type()?,
            _ => self.nested(|parser| parser.compound_type(&mut extent))?,
        };
        outer.depth = outer.depth.max(extent.depth + 1);
        outer.parts += extent.parts + 1;
        if outer.depth > MAX_DEPTH {
            return Err(too_deep(start));
        }
        if outer.parts > MAX_TYPE_PARTS {
            let message = format!(
                "this type has more than {MAX_TYPE_PARTS} parts once its named types are written out"
            );
            return Err(Fault::limit(start, message));
        }
        Ok(ty)
    }

    fn keyword_type(&mut self) -> Result<Type> {
        let word = self.spelling();
        let ty = match word {
            "ptr" => {
                self.advance();
                return Ok(Type::Ptr(self.address_space()?.unwrap_or(0)));
            }
            "target" => return self.nested(Self::target_type),
            "half" => Type::Float(FloatKind::Half),
            "bfloat" => Type::Float(FloatKind::BFloat),
            "float" => Type::Float(FloatKind::Float),
            "double" => Type::Float(FloatKind::Double),
            "fp128" => Type::Float(FloatKind::Fp128),
            "x86_fp80" => Type::Float(FloatKind::X86Fp80),
            "ppc_fp128" => Type::Float(FloatKind::PpcFp128),
            "label" | "token" | "metadata" | "x86_amx" | "x86_mmx" => Type::Opaque(word.into()),
            // A back end treats the byte type `bN` as `iN`.
            _ => match word
                .strip_prefix(['i', 'b'])
                .and_then(|digits| digits.parse().ok())
            {
                Some(bits @ 1..=MAX_INTEGER_BITS) => Type::Int(bits),
                Some(_) => {
                    return Err(self.expected(&format!("a width of 1 to {MAX_INTEGER_BITS} bits")));
                }
                None if word == "void" => {
                    return Err(self.complain(self.span(), "can only be a function's result"));
                }
                None => return Err(self.expected("a type")),
            },
        };
        self.advance();
        Ok(ty)
    }

    fn target_type(&mut self) -> Result<Type> {
        self.advance();
        self.expect(Token::OpenParen)?;
        let mut spelling = format!("target({}", Quoted(self.string()?.as_bytes()));
        while self.eat(Token::Comma) {
            let start = self.span();
            spelling += ", ";
            spelling += &match self.peek() {
                Token::Integer => self.number::<u32>()?.to_string(),
                _ => self.result_type()?.to_string(),
            };
            // The spelling holds named types in full, so it needs a bound of its own.
            if spelling.len() > MAX_TYPE_PARTS as usize {
                return Err(Fault::limit(
                    start,
                    format!(
                        "this type is longer than {MAX_TYPE_PARTS} characters once written out"
                    ),
                ));
            }
        }
        self.expect(Token::CloseParen)?;
        Ok(Type::Opaque((spelling + ")").into()))
    }

    fn compound_type(&mut self, extent: &mut Extent) -> Result<Type> {
        if self.peek() == Token::Local {
            self.named_type(extent)
        } else if self.eat(Token::OpenBrace) {
            self.struct_type(false, extent)
        } else if self.eat(Token::OpenBracket) {
            let length = self.number()?;
            self.expect_word("x")?;
            let element = Arc::new(self.element_type(extent)?);
            self.expect(Token::CloseBracket)?;
            Ok(Type::Array { length, element })
        } else if self.eat(Token::OpenAngle) {
            let ty = if self.eat(Token::OpenBrace) {
                self.struct_type(true, extent)?
            } else {
                self.vector_type(extent)?
            };
            self.expect(Token::CloseAngle)?;
            Ok(ty)
        } else {
            Err(self.expected("a type"))
        }
    }

    fn struct_type(&mut self, packed: bool, extent: &mut Extent) -> Result<Type> {
        let fields = self.list(Token::CloseBrace, |parser| parser.element_type(extent))?;
        Ok(Type::Struct {
            packed,
            fields: fields.into(),
        })
    }

    fn element_type(&mut self, extent: &mut Extent) -> Result<Type> {
        let span = self.span();
        let ty = self.member_type(extent)?;
        if ty.is_opaque("label") || ty.is_opaque("metadata") {
            return Err(self.complain(span, "cannot be part of another type"));
        }
        Ok(ty)
    }

    fn vector_type(&mut self, extent: &mut Extent) -> Result<Type> {
        let scalable = self.eat_word("vscale");
        if scalable {
            self.expect_word("x")?;
        }
        let span = self.span();
        let lanes = self.number()?;
        if lanes == 0 {
            return Err(Fault::malformed(span, "a vector needs at least one lane"));
        }
        if lanes > MAX_LANES {
            return Err(Fault::limit(
                span,
                format!("a vector may have at most {MAX_LANES} lanes"),
            ));
        }
        self.expect_word("x")?;
        let start = self.span();
        match self.member_type(extent)? {
            element @ (Type::Int(_) | Type::Float(_) | Type::Ptr(_)) => Ok(Type::Vector {
                lanes,
                scalable,
                element: Arc::new(element),
            }),
            _ => Err(Fault::malformed(
                self.span_from(start),
                "a vector's lanes must be integers, floats or pointers",
            )),
        }
    }

    fn named_type(&mut self, outer: &mut Extent) -> Result<Type> {
        let span = self.span();
        let name = self.name(Token::Local)?;
        let Some(named) = self.named_types.get_mut(&name) else {
            return Err(self.undefined(span, "is not a defined type"));
        };
        match &named.state {
            State::Unread => named.state = State::Reading,
            State::Reading => return Err(self.complain(span, "contains itself")),
            State::Read { ty, extent, .. } => {
                *outer = *extent;
                return Ok(ty.clone());
            }
        }
        let position = named.position;
        // The body follows the name, `=` and `type`.
        let (ty, end) = self.detour(position + 3, |parser| {
            let ty = match parser.peek() {
                Token::Word if parser.eat_word("opaque") => parser.opaque_struct(&name),
                Token::Word => parser.keyword_type()?,
                Token::Local => parser.member_type(outer)?,
                _ => parser.compound_type(outer)?,
            };
            Ok((ty, parser.position))
        })?;
        let state = State::Read {
            ty: ty.clone(),
            extent: *outer,
            end,
        };
        self.named_types.insert(name, NamedType { position, state });
        Ok(ty)
    }

    fn opaque_struct(&mut self, name: &Name) -> Type {
        let ty = Type::Opaque(format!("%{}", Identifier(&name.text())).into());
        self.module.opaque_structs.push(ty.clone());
        ty
    }
}
