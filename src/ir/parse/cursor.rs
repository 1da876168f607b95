//! Moving through the tokens: the steps that every rule of the grammar is made of.

use std::str::FromStr;

use super::lexer::{Name, Token, decode};
use super::{MAX_DEPTH, Parser};
use crate::error::{Fault, Result, Span};

/// How much of a token an error quotes.
const QUOTED_BYTES: usize = 40;

impl<'a> Parser<'a> {
    fn token_at(&self, ahead: usize) -> (Token, Span) {
        self.tokens[(self.position + ahead).min(self.tokens.len() - 1)]
    }

    pub fn peek(&self) -> Token {
        self.peek_at(0)
    }

    pub fn peek_at(&self, ahead: usize) -> Token {
        self.token_at(ahead).0
    }

    pub fn span(&self) -> Span {
        self.token_at(0).1
    }

    /// From `start` to the end of the last token taken.
    pub fn span_from(&self, start: Span) -> Span {
        let end = self.tokens[self.position.saturating_sub(1)].1.end;
        Span {
            start: start.start,
            end: end.max(start.end),
        }
    }

    pub fn source(&self, span: Span) -> &'a str {
        &self.text[span.start as usize..span.end as usize]
    }

    pub fn spelling(&self) -> &'a str {
        self.spelling_at(0)
    }

    pub fn spelling_at(&self, ahead: usize) -> &'a str {
        self.source(self.token_at(ahead).1)
    }

    pub fn advance(&mut self) -> &'a str {
        let spelling = self.spelling();
        self.position = (self.position + 1).min(self.tokens.len() - 1);
        spelling
    }

    pub fn eat(&mut self, token: Token) -> bool {
        let found = self.peek() == token;
        self.position += usize::from(found);
        found
    }

    pub fn eat_word(&mut self, word: &str) -> bool {
        self.spelling() == word && self.eat(Token::Word)
    }

    /// Takes `, word`.
    pub fn eat_clause(&mut self, word: &str) -> bool {
        self.spelling_at(1) == word && self.eat(Token::Comma) && self.eat(Token::Word)
    }

    /// Takes a comma, unless it starts the metadata attachments.
    pub fn eat_separator(&mut self) -> bool {
        self.peek_at(1) != Token::MetadataName && self.eat(Token::Comma)
    }

    pub fn eat_keyword<T>(&mut self, lookup: impl Fn(&str) -> Option<T>) -> Option<T> {
        lookup(self.spelling()).filter(|_| self.eat(Token::Word))
    }

    pub fn keyword<T>(&mut self, what: &str, lookup: impl Fn(&str) -> Option<T>) -> Result<T> {
        self.eat_keyword(lookup).ok_or_else(|| self.expected(what))
    }

    pub fn expect(&mut self, token: Token) -> Result<&'a str> {
        if self.peek() == token {
            Ok(self.advance())
        } else {
            Err(self.expected(token.description()))
        }
    }

    pub fn expect_word(&mut self, word: &str) -> Result<()> {
        if self.eat_word(word) {
            Ok(())
        } else {
            Err(self.expected(&format!("`{word}`")))
        }
    }

    #[cold]
    pub fn expected(&self, what: &str) -> Fault {
        let spelling = self.spelling();
        let found = match self.peek() {
            Token::End => Token::End.description().to_owned(),
            Token::Invalid if spelling.contains('"') => "a string that never ends".to_owned(),
            Token::Invalid if let Some(odd) = spelling.chars().find(|c| !c.is_ascii_graphic()) => {
                format!("the character U+{:04X}", u32::from(odd))
            }
            _ => {
                let shown = &spelling[..spelling.floor_char_boundary(QUOTED_BYTES)];
                format!("`{}`", shown.replace(char::is_control, "\u{FFFD}"))
            }
        };
        Fault::malformed(self.span(), format!("expected {what}, found {found}"))
    }

    /// A fault that quotes the text at `span`, followed by `complaint`.
    #[cold]
    pub fn complain(&self, span: Span, complaint: &str) -> Fault {
        let quoted = self.source(span).replace(char::is_control, "\u{FFFD}");
        Fault::malformed(span, format!("`{quoted}` {complaint}"))
    }

    pub fn name(&mut self, token: Token) -> Result<Name<'a>> {
        Ok(Name::new(&self.expect(token)?[1..]))
    }

    pub fn string(&mut self) -> Result<String> {
        Ok(decode(self.expect(Token::String)?).into_owned())
    }

    pub fn number<T: FromStr>(&mut self) -> Result<T> {
        let span = self.span();
        let digits = self.expect(Token::Integer)?;
        digits
            .parse()
            .map_err(|_| self.complain(span, "is out of range here"))
    }

    /// The number in `!7` or `#7`.
    pub fn id(&mut self, token: Token) -> Result<u32> {
        let span = self.span();
        let digits = &self.expect(token)?[1..];
        digits
            .parse()
            .map_err(|_| self.complain(span, "is too large a number"))
    }

    pub fn parenthesized<T>(&mut self, rule: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.expect(Token::OpenParen)?;
        let inner = rule(self)?;
        self.expect(Token::CloseParen)?;
        Ok(inner)
    }

    /// Items between commas, and the token that closes them.
    pub fn list<T>(
        &mut self,
        close: Token,
        mut item: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(close) {
            if !items.is_empty() && !self.eat(Token::Comma) {
                return Err(self.expected(&format!("`,` or {}", close.description())));
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    pub fn skip_parentheses(&mut self) -> Result<()> {
        self.expect(Token::OpenParen)?;
        let mut open = 1_usize;
        while open > 0 {
            match self.peek() {
                Token::OpenParen => open += 1,
                Token::CloseParen => open -= 1,
                Token::End | Token::Invalid => return Err(self.expected("`)`")),
                _ => {}
            }
            self.advance();
        }
        Ok(())
    }

    /// Every cycle in the grammar passes through here, which bounds the stack.
    pub fn nested<T>(&mut self, rule: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth == MAX_DEPTH {
            return Err(too_deep(self.span()));
        }
        self.depth += 1;
        let inner = rule(self);
        self.depth -= 1;
        inner
    }

    /// Runs a rule somewhere else in the file, and comes back.
    pub fn detour<T>(
        &mut self,
        position: usize,
        rule: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let resume = std::mem::replace(&mut self.position, position);
        let inner = rule(self);
        self.position = resume;
        inner
    }
}

pub fn too_deep(span: Span) -> Fault {
    Fault::limit(
        span,
        format!("this nests more than {MAX_DEPTH} levels deep"),
    )
}
