//! The grammar of metadata. Debug information is checked for syntax and dropped.

use super::Parser;
use super::instruction::Form;
use super::lexer::{Token, decode};
use crate::error::Result;
use crate::ir::Metadata;

/// Attachments that only point at debug information.
const DEBUG_ATTACHMENTS: [&str; 3] = ["dbg", "DIAssignID", "heapallocsite"];

impl Parser<'_> {
    pub fn metadata_definition(&mut self) -> Result<()> {
        let span = self.span();
        let id = self.id(Token::MetadataId)?;
        self.expect(Token::Equals)?;
        self.eat_word("distinct");
        if self.peek() != Token::MetadataName
            && (self.peek(), self.peek_at(1)) != (Token::Bang, Token::OpenBrace)
        {
            return Err(self.expected("`!{` or a debug node"));
        }
        let node = self.metadata(Form::Constant)?;
        match self.module.metadata.insert(id, node) {
            Some(_) => Err(self.complain(span, "is defined twice")),
            None => Ok(()),
        }
    }

    pub fn named_metadata(&mut self) -> Result<()> {
        let name = decode(&self.advance()[1..]);
        self.expect(Token::Equals)?;
        self.expect(Token::Bang)?;
        self.expect(Token::OpenBrace)?;
        let nodes = self.list(Token::CloseBrace, Self::node)?;
        if !name.starts_with("llvm.dbg.") {
            self.module.named_metadata.push((name.into_owned(), nodes));
        }
        Ok(())
    }

    /// `!name !node`.
    pub fn attachment(&mut self, attachments: &mut Vec<(String, Metadata)>) -> Result<()> {
        let name = decode(&self.expect(Token::MetadataName)?[1..]);
        let node = self.node()?;
        if !DEBUG_ATTACHMENTS.contains(&&*name) {
            attachments.push((name.into_owned(), node));
        }
        Ok(())
    }

    fn node(&mut self) -> Result<Metadata> {
        match (self.peek(), self.peek_at(1)) {
            (Token::MetadataId | Token::MetadataName, _) | (Token::Bang, Token::OpenBrace) => {
                self.metadata(Form::Constant)
            }
            _ => Err(self.expected("a metadata node")),
        }
    }

    pub fn debug_record(&mut self) -> Result<()> {
        self.advance();
        self.expect(Token::OpenParen)?;
        self.list(Token::CloseParen, |parser| {
            parser.metadata(Form::Instruction).map(drop)
        })
        .map(drop)
    }

    /// Only an instruction's own operand may name a local.
    pub fn metadata(&mut self, form: Form) -> Result<Metadata> {
        self.nested(|parser| match parser.peek() {
            Token::MetadataId => {
                let span = parser.span();
                let id = parser.id(Token::MetadataId)?;
                if !parser.module.metadata.contains_key(&id) {
                    parser.metadata_uses.push((id, span));
                }
                Ok(Metadata::Reference(id))
            }
            Token::MetadataName => {
                parser.advance();
                parser.expect(Token::OpenParen)?;
                parser.list(Token::CloseParen, |parser| parser.debug_field(form))?;
                Ok(Metadata::Empty)
            }
            Token::Bang => {
                parser.advance();
                if parser.peek() == Token::String {
                    parser.string().map(Metadata::Text)
                } else {
                    parser.tuple()
                }
            }
            Token::Word if parser.eat_word("null") => Ok(Metadata::Empty),
            _ => parser.operand_in(form).map(Metadata::Value),
        })
    }

    fn tuple(&mut self) -> Result<Metadata> {
        self.expect(Token::OpenBrace)?;
        self.list(Token::CloseBrace, |parser| parser.metadata(Form::Constant))
            .map(Metadata::Tuple)
    }

    fn debug_field(&mut self, form: Form) -> Result<()> {
        let labelled = self.eat(Token::Label);
        match (self.peek(), self.peek_at(1)) {
            (Token::OpenBrace, _) if labelled => self.tuple().map(drop),
            (
                Token::Word | Token::Integer | Token::String,
                Token::Comma | Token::CloseParen | Token::Bar,
            ) => {
                self.advance();
                while self.eat(Token::Bar) {
                    if !self.eat(Token::Word) {
                        self.expect(Token::Integer)?;
                    }
                }
                Ok(())
            }
            _ => self.metadata(form).map(drop),
        }
    }
}
