//! Reads S-expressions.

use std::sync::Arc;

use logos::Logos;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use crate::error::{Fault, Result, Span};

const DEEPEST_NESTING: usize = 100;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Sexp {
    pub body: Body,
    pub span: Span,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Body {
    Atom(Arc<str>),
    Text(Arc<str>),
    List(Arc<[Sexp]>),
}

#[derive(Logos)]
#[logos(skip r"[ \t\r\n\u{a0}\u{feff}]+")]
#[logos(skip(r";[^\n]*", allow_greedy = true))]
enum Token {
    #[token("(")]
    Open,
    #[token(")")]
    Close,
    #[regex(r#""[^"]*""#)]
    Text,
    #[regex(r#"[^ \t\r\n\u{a0}\u{feff}();"]+"#)]
    Atom,
}

/// Spans start at `base`, so that several files can share one range of positions.
pub fn read(text: &str, base: u32) -> Result<Vec<Sexp>> {
    let mut items: Vec<Sexp> = Vec::new();
    let mut open: SmallVec<[(usize, Span); 8]> = SmallVec::new();
    let mut lexer = Token::lexer(text);
    while let Some(token) = lexer.next() {
        let range = lexer.span();
        let mut span = Span {
            start: base + range.start as u32,
            end: base + range.end as u32,
        };
        let body = match token.map_err(|()| Fault::malformed(span, "this string never ends"))? {
            Token::Open if open.len() == DEEPEST_NESTING => {
                return Err(Fault::limit(
                    span,
                    format!("lists nest over {DEEPEST_NESTING} deep"),
                ));
            }
            Token::Open => {
                open.push((items.len(), span));
                continue;
            }
            Token::Close => {
                let (first, opening) = open
                    .pop()
                    .ok_or_else(|| Fault::malformed(span, "no list to close"))?;
                span.start = opening.start;
                Body::List(items.drain(first..).collect())
            }
            Token::Text => Body::Text(text[range.start + 1..range.end - 1].into()),
            Token::Atom => Body::Atom(text[range].into()),
        };
        items.push(Sexp { body, span });
    }
    match open.pop() {
        Some((_, opening)) => Err(Fault::malformed(opening, "this list is never closed")),
        None => Ok(items),
    }
}

impl Sexp {
    pub fn fault(&self, message: impl Into<String>) -> Fault {
        Fault::malformed(self.span, message)
    }

    pub fn as_atom(&self) -> Option<&Arc<str>> {
        if let Body::Atom(atom) = &self.body {
            Some(atom)
        } else {
            None
        }
    }

    pub fn as_text(&self) -> Option<&Arc<str>> {
        if let Body::Text(text) = &self.body {
            Some(text)
        } else {
            None
        }
    }

    pub fn as_list(&self) -> Option<&[Sexp]> {
        match &self.body {
            Body::List(items) => Some(items),
            Body::Atom(_) | Body::Text(_) => None,
        }
    }

    pub fn atom(&self) -> Result<&Arc<str>> {
        self.as_atom().ok_or_else(|| self.fault("expected a name"))
    }

    pub fn text(&self) -> Result<&Arc<str>> {
        self.as_text()
            .ok_or_else(|| self.fault("expected a string"))
    }

    pub fn list(&self) -> Result<&[Sexp]> {
        self.as_list().ok_or_else(|| self.fault("expected a list"))
    }

    pub fn number(&self) -> Result<u32> {
        self.atom()?
            .parse()
            .map_err(|_| self.fault("expected a number"))
    }

    /// The name that a list starts with, and the rest of the list.
    pub fn call(&self) -> Result<(&str, &[Sexp])> {
        let (head, rest) = self
            .list()?
            .split_first()
            .ok_or_else(|| self.fault("this list is empty"))?;
        Ok((head.atom()?, rest))
    }

    /// The first `N` items of a list, and the rest. `shape` tells the reader what was expected.
    pub fn parts<const N: usize>(&self, shape: &str) -> Result<(&[Sexp; N], &[Sexp])> {
        self.list()?
            .split_first_chunk()
            .ok_or_else(|| self.fault(format!("expected {shape}")))
    }

    /// The items after `keyword`, if this is a list that starts with it.
    pub fn clause(&self, keyword: &str) -> Option<&[Sexp]> {
        let (head, rest) = self.as_list()?.split_first()?;
        (&**head.as_atom()? == keyword).then_some(rest)
    }
}

/// The optional `(keyword ...)` lists that end an entry.
#[derive(Clone, Copy)]
pub struct Clauses<'a>(&'a [Sexp]);

impl<'a> Clauses<'a> {
    pub fn new(items: &'a [Sexp], allowed: &[&str]) -> Result<Self> {
        for item in items {
            let (keyword, _) = item.call()?;
            if keyword != "when" && !allowed.contains(&keyword) {
                let help = format!("this entry takes `when`, `{}`", allowed.join("`, `"));
                return Err(item
                    .fault(format!("unknown clause `{keyword}`"))
                    .with_help(help));
            }
        }
        Ok(Self(items))
    }

    /// What follows the keyword, in each clause that has it.
    pub fn each(self, keyword: &str) -> impl Iterator<Item = &'a [Sexp]> {
        self.0.iter().filter_map(move |item| item.clause(keyword))
    }

    /// The items of every clause with this keyword.
    pub fn items(self, keyword: &str) -> impl Iterator<Item = &'a Sexp> {
        self.each(keyword).flatten()
    }
}
