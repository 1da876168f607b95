//! LLVM text IR comes in, and a [`Module`] whose names are all resolved goes out.
//!
//! The text is lexed once. A scan of the tokens finds the globals, named types and attribute
//! groups, so that the one pass of the grammar never waits for a later definition. Types and
//! dominance are left to the verifier.

mod ahead;
mod attributes;
mod body;
mod call;
mod constant;
mod cursor;
mod float;
mod global;
mod instruction;
mod labels;
mod lexer;
mod memory;
mod metadata;
mod mistake;
mod types;

use std::sync::Arc;

use rustc_hash::FxHashMap;

use self::ahead::{ReadAhead, Start};
use self::body::Scope;
use self::lexer::{Name, Token};
use self::types::NamedType;
use super::{Attributes, DataLayout, Global, GlobalId, Module};
use crate::error::{Fault, Result, Span};

/// Spans are 32 bits wide.
pub const MAX_TEXT_BYTES: usize = u32::MAX as usize;
/// How deep types, constants and metadata may nest, also through named types.
pub const MAX_DEPTH: u32 = 100;
/// How many types one type may be made of, once its named types are written out.
pub const MAX_TYPE_PARTS: u32 = 100_000;
pub const MAX_LANES: u32 = 1 << 16;
/// LLVM's own limit.
pub const MAX_INTEGER_BITS: u32 = 1 << 23;
/// Rounding a literal takes time that is quadratic in its length.
pub const MAX_FLOAT_DIGITS: usize = 2000;

pub fn parse(text: &str) -> Result<Module> {
    if text.len() > MAX_TEXT_BYTES {
        return Err(Fault::limit(
            Span::default(),
            "the file is larger than 4 GiB",
        ));
    }
    let tokens = lexer::tokenize(text);
    let mut parser = Parser {
        text,
        tokens: &tokens,
        ..Parser::default()
    };
    parser.find_definitions();
    let mut seen_ir = false;
    while parser.peek() != Token::End {
        if let Err(fault) = parser.entity() {
            return Err(parser.explain(fault, seen_ir));
        }
        seen_ir = true;
    }
    parser.finish()
}

#[derive(Default)]
struct Parser<'a> {
    text: &'a str,
    tokens: &'a [(Token, Span)],
    position: usize,
    depth: u32,
    module: Module,
    layout: DataLayout,
    globals: Arc<FxHashMap<Name<'a>, GlobalId>>,
    /// Declarations made for intrinsics that the text only calls. Their ids follow those of `globals`.
    implied: Vec<Global>,
    implied_by_name: FxHashMap<String, usize>,
    named_types: FxHashMap<Name<'a>, NamedType>,
    groups: FxHashMap<u32, Group>,
    /// Uses of metadata numbers that had no definition yet.
    metadata_uses: Vec<(u32, Span)>,
    label_numbers: FxHashMap<(GlobalId, Name<'a>), u128>,
    scope: Scope<'a>,
    starts: Vec<Start>,
    /// By the position of the `define`.
    ahead: FxHashMap<usize, ReadAhead>,
}

/// An attribute group, which is parsed at its first use.
#[derive(Clone, Default)]
struct Group {
    /// Where its `{` is. LLVM joins several definitions of one number.
    positions: Vec<usize>,
    parsed: Option<Attributes>,
}

impl Parser<'_> {
    fn find_definitions(&mut self) {
        let mut globals: FxHashMap<Name, GlobalId> = FxHashMap::default();
        let mut awaiting_function = false;
        for position in 0..self.tokens.len() {
            self.position = position;
            match self.peek() {
                Token::Word if self.spelling() == "define" => {
                    awaiting_function = true;
                    let id = GlobalId::from_u32(globals.len() as u32);
                    self.starts.push(Start { position, id });
                }
                Token::Word => awaiting_function |= self.spelling() == "declare",
                Token::Global if awaiting_function || self.peek_at(1) == Token::Equals => {
                    awaiting_function = false;
                    let id = GlobalId::from_u32(globals.len() as u32);
                    globals
                        .entry(Name::new(&self.spelling()[1..]))
                        .or_insert(id);
                }
                Token::Local
                    if self.peek_at(1) == Token::Equals && self.spelling_at(2) == "type" =>
                {
                    let name = Name::new(&self.spelling()[1..]);
                    self.named_types
                        .entry(name)
                        .or_insert(NamedType::new(position));
                }
                Token::GroupId if self.peek_at(1) == Token::Equals => {
                    if let Ok(id) = self.spelling()[1..].parse() {
                        self.groups
                            .entry(id)
                            .or_default()
                            .positions
                            .push(position + 2);
                    }
                }
                _ => {}
            }
        }
        (self.globals, self.position) = (Arc::new(globals), 0);
    }

    fn entity(&mut self) -> Result<()> {
        let start = self.span();
        match (self.peek(), self.spelling()) {
            (Token::Global, _) => self.variable_or_alias(),
            (Token::Word, "define" | "declare") => {
                if !self.adopt_function() {
                    let function = self.function(self.module.globals.next_key())?;
                    self.module.globals.push(function);
                }
                Ok(())
            }
            (Token::Local, _) => self.type_definition(),
            (Token::MetadataId, _) => self.metadata_definition(),
            (Token::MetadataName, _) => self.named_metadata(),
            (Token::Word, "target") => self.target(),
            (Token::Word, "uselistorder" | "uselistorder_bb") => self.use_list_order(),
            (Token::Word, "source_filename") => {
                self.advance();
                self.expect(Token::Equals)?;
                self.expect(Token::String).map(drop)
            }
            (Token::Word, "module") => {
                self.advance();
                self.expect_word("asm")?;
                let line = self.string()?;
                self.module.assembly.push((line, self.span_from(start)));
                Ok(())
            }
            (Token::Word, "attributes") => {
                self.advance();
                self.expect(Token::GroupId)?;
                self.expect(Token::Equals)?;
                self.group_body(&mut Attributes::default())
            }
            (Token::Comdat, _) => {
                self.advance();
                self.expect(Token::Equals)?;
                self.expect_word("comdat")?;
                let kinds = ["any", "exactmatch", "largest", "nodeduplicate", "samesize"];
                self.keyword("a kind of comdat", |word| {
                    kinds.contains(&word).then_some(())
                })
            }
            (Token::SummaryId, _) => self.summary_entry(),
            _ => Err(self.expected("a definition or a declaration")),
        }
    }

    fn target(&mut self) -> Result<()> {
        self.advance();
        let is_triple = self.eat_word("triple");
        if !is_triple && !self.eat_word("datalayout") {
            return Err(self.expected("`triple` or `datalayout`"));
        }
        self.expect(Token::Equals)?;
        let span = self.span();
        let text = self.string()?;
        if is_triple {
            self.module.triple = Some((text, span));
        } else {
            self.layout =
                DataLayout::parse(&text).map_err(|cause| Fault::malformed(span, cause))?;
            self.module.data_layout = Some((text, span));
            self.ahead.clear();
        }
        Ok(())
    }

    fn summary_entry(&mut self) -> Result<()> {
        self.advance();
        self.expect(Token::Equals)?;
        if !self.eat(Token::Label) {
            self.expect(Token::Word)?;
            self.expect(Token::Colon)?;
        }
        if self.eat(Token::Integer) {
            Ok(())
        } else {
            self.skip_parentheses()
        }
    }

    /// The order of a value's uses means nothing here, so only its syntax is read.
    fn use_list_order(&mut self) -> Result<()> {
        if self.advance() == "uselistorder_bb" {
            self.expect(Token::Global)?;
            self.expect(Token::Comma)?;
            self.expect(Token::Local)?;
        } else if self.eat_word("label") {
            self.expect(Token::Local)?;
        } else {
            self.operand()?;
        }
        self.expect(Token::Comma)?;
        self.expect(Token::OpenBrace)?;
        self.list(Token::CloseBrace, Self::number::<u32>).map(drop)
    }

    fn finish(mut self) -> Result<Module> {
        let metadata = &self.module.metadata;
        if let Some((id, span)) = self
            .metadata_uses
            .iter()
            .find(|(id, _)| !metadata.contains_key(id))
        {
            return Err(Fault::malformed(*span, format!("`!{id}` is not defined")));
        }
        if self.module.globals.len() != self.globals.len() {
            return Err(self.expected("the definition of every global"));
        }
        for global in self.implied {
            self.module.globals.push(global);
        }
        Ok(self.module)
    }
}
