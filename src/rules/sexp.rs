//! Reads S-expressions.

use std::sync::{Arc, OnceLock};

use logos::Logos;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::error::{Fault, Result, Span};

const DEEPEST_NESTING: usize = 100;

#[derive(Clone, Debug)]
pub struct Sexp {
    pub body: Body,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum Body {
    Atom(Arc<str>),
    Text(Arc<str>),
    List(Arc<[Sexp]>),
    Unread(Arc<Unread>),
}

/// A list inside an entry of a built-in file. A compilation looks into few of them.
#[derive(Debug)]
pub struct Unread {
    /// Without its parentheses.
    pub text: &'static str,
    base: u32,
    items: OnceLock<Box<[Sexp]>>,
}

/// The length of a list's text, from after its opening parenthesis to the closing one.
fn list_length(text: &str) -> Option<usize> {
    let mut bytes = text.bytes().enumerate();
    let mut depth = 0;
    loop {
        match bytes.next()? {
            (length, b')') if depth == 0 => return Some(length),
            (_, b')') => depth -= 1,
            (_, b'(') => depth += 1,
            (_, b'"') => _ = bytes.find(|&(_, byte)| byte == b'"'),
            (_, b';') => _ = bytes.find(|&(_, byte)| byte == b'\n'),
            _ => {}
        }
    }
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
    read_items(text, base, None)
}

/// The same, but the lists inside entries are read when they are first used.
pub fn read_lazily(text: &'static str, base: u32) -> Result<Vec<Sexp>> {
    read_items(text, base, Some(text))
}

fn read_items(text: &str, base: u32, lasting: Option<&'static str>) -> Result<Vec<Sexp>> {
    let mut items: Vec<Sexp> = Vec::new();
    let mut open: SmallVec<[(usize, Span); 8]> = SmallVec::new();
    // A whole file repeats few atoms often, so they share their text.
    let mut atoms: FxHashMap<&str, Arc<str>> = FxHashMap::default();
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
            Token::Open
                if let Some(lasting) = lasting
                    && let Some(keyword) = open
                        .last()
                        .and_then(|&(first, _)| items.get(first)?.as_atom())
                    && matches!(
                        &**keyword,
                        "rule" | "lower" | "choose" | "inst" | "define" | "form" | "intrinsic"
                    )
                    && let Some(length) = list_length(lexer.remainder()) =>
            {
                lexer.bump(length + 1);
                span.end += length as u32 + 1;
                Body::Unread(Arc::new(Unread {
                    text: &lasting[range.end..][..length],
                    base: span.start + 1,
                    items: OnceLock::new(),
                }))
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
            Token::Atom if lasting.is_none() => Body::Atom(text[range].into()),
            Token::Atom => Body::Atom(
                atoms
                    .entry(&text[range])
                    .or_insert_with_key(|&atom| atom.into())
                    .clone(),
            ),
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
            Body::Unread(list) => {
                let items = || {
                    read(list.text, list.base)
                        .expect("a balanced built-in list reads")
                        .into()
                };
                Some(list.items.get_or_init(items))
            }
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
        if matches!(&self.body, Body::Unread(list) if !list.text.contains(keyword)) {
            return None;
        }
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

    pub fn has(self, keyword: &str) -> bool {
        self.0.iter().any(|item| item.clause(keyword).is_some())
    }

    /// The items of every clause with this keyword.
    pub fn items(self, keyword: &str) -> impl Iterator<Item = &'a Sexp> {
        self.0
            .iter()
            .filter_map(move |item| item.clause(keyword))
            .flatten()
    }
}
