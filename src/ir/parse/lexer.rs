//! Text comes in, and tokens with their spans go out. Keywords are left to the grammar.

use std::borrow::Cow;

use logos::Logos;

use crate::error::Span;

#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(skip r"[ \t\r\n\x0C\u{FEFF}]+")]
#[logos(skip(r";[^\r\n]*", allow_greedy = true))]
#[logos(skip r"/\*([^*]|\*+[^*/])*\*+/")]
pub enum Token {
    #[regex(r"[a-zA-Z_][a-zA-Z0-9_]*")]
    Word,
    /// A block's label, or a field's name, with its colon.
    #[regex(r#"([-a-zA-Z$._0-9]+|"[^"]*"):"#)]
    Label,
    #[regex(r#"%([-a-zA-Z$._][-a-zA-Z$._0-9]*|[0-9]+|"[^"]*")"#)]
    Local,
    #[regex(r#"@([-a-zA-Z$._][-a-zA-Z$._0-9]*|[0-9]+|"[^"]*")"#)]
    Global,
    #[regex(r#"\$([-a-zA-Z$._][-a-zA-Z$._0-9]*|"[^"]*")"#)]
    Comdat,
    #[regex(r"![-a-zA-Z$._\\][-a-zA-Z$._0-9\\]*")]
    MetadataName,
    #[regex(r"![0-9]+")]
    MetadataId,
    #[regex(r"#[0-9]+")]
    GroupId,
    #[regex(r"#dbg_[a-z_]+")]
    DebugRecord,
    #[regex(r"\^[0-9]+")]
    SummaryId,
    #[regex(r#""[^"]*""#)]
    String,
    #[regex(r"-?[0-9]+")]
    #[regex(r"[us]0x[0-9a-fA-F]+", priority = 20)]
    Integer,
    #[regex(r"[-+]?[0-9]+\.[0-9]*([eE][-+]?[0-9]+)?")]
    #[regex(r"[-+]?0x[0-9a-fA-F]+\.[0-9a-fA-F]*[pP][-+]?[0-9]+")]
    #[regex(r"(0x[HRKLM]?|f0x)[0-9a-fA-F]+", priority = 20)]
    #[regex(r"[-+](inf|qnan)")]
    #[regex(r"[-+]?s?nan\(0x[0-9a-fA-F]+\)")]
    Float,
    #[token("!")]
    Bang,
    #[token("=")]
    Equals,
    #[token(",")]
    Comma,
    #[token(":")]
    Colon,
    #[token("*")]
    Star,
    #[token("|")]
    Bar,
    #[token("...")]
    Ellipsis,
    #[token("(")]
    OpenParen,
    #[token(")")]
    CloseParen,
    #[token("[")]
    OpenBracket,
    #[token("]")]
    CloseBracket,
    #[token("{")]
    OpenBrace,
    #[token("}")]
    CloseBrace,
    #[token("<")]
    OpenAngle,
    #[token(">")]
    CloseAngle,
    Invalid,
    End,
}

impl Token {
    pub fn description(self) -> &'static str {
        match self {
            Self::Word => "a keyword",
            Self::Label => "a label",
            Self::Local => "a name that starts with `%`",
            Self::Global => "a name that starts with `@`",
            Self::Comdat => "a name that starts with `$`",
            Self::MetadataName => "a name that starts with `!`",
            Self::MetadataId => "a metadata number",
            Self::GroupId => "an attribute group's number",
            Self::DebugRecord => "a debug record",
            Self::SummaryId => "a summary entry",
            Self::String => "a string",
            Self::Integer => "an integer",
            Self::Float => "a float",
            Self::Bang => "`!`",
            Self::Equals => "`=`",
            Self::Comma => "`,`",
            Self::Colon => "`:`",
            Self::Star => "`*`",
            Self::Bar => "`|`",
            Self::Ellipsis => "`...`",
            Self::OpenParen => "`(`",
            Self::CloseParen => "`)`",
            Self::OpenBracket => "`[`",
            Self::CloseBracket => "`]`",
            Self::OpenBrace => "`{`",
            Self::CloseBrace => "`}`",
            Self::OpenAngle => "`<`",
            Self::CloseAngle => "`>`",
            Self::Invalid => "text that is not LLVM IR",
            Self::End => "the end of the file",
        }
    }
}

/// The last token is `End`. Lexing stops at an `Invalid` one, which no rule of the grammar takes.
pub fn tokenize(text: &str) -> Vec<(Token, Span)> {
    let mut tokens = Vec::with_capacity(text.len() / 5);
    let mut end = 0;
    for (token, range) in Token::lexer(text).spanned() {
        end = text.ceil_char_boundary(range.end) as u32;
        tokens.push((
            token.unwrap_or(Token::Invalid),
            Span {
                start: range.start as u32,
                end,
            },
        ));
        if token.is_err() {
            break;
        }
    }
    tokens.push((Token::End, Span { start: end, end }));
    tokens
}

/// What follows a sigil. `%7` and `%"7"` are different names.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Name<'a> {
    Number(u32),
    Text(Cow<'a, str>),
}

impl<'a> Name<'a> {
    pub fn new(spelling: &'a str) -> Self {
        match spelling.parse() {
            Ok(number) => Self::Number(number),
            Err(_) => Self::Text(decode(spelling)),
        }
    }

    pub fn text(&self) -> String {
        match self {
            Self::Number(number) => number.to_string(),
            Self::Text(text) => text.as_ref().to_owned(),
        }
    }
}

/// Removes any quotes and decodes the escapes.
pub fn decode(spelling: &str) -> Cow<'_, str> {
    let inner = spelling.trim_matches('"');
    if !inner.contains('\\') {
        return Cow::Borrowed(inner);
    }
    // Bytes that are not UTF-8 keep their escapes, so that different names stay different.
    String::from_utf8(decode_bytes(inner)).map_or(Cow::Borrowed(inner), Cow::Owned)
}

pub fn decode_bytes(spelling: &str) -> Vec<u8> {
    let hex = |digit: u8| char::from(digit).to_digit(16).map(|value| value as u8);
    let mut rest = spelling.trim_matches('"').as_bytes();
    let mut bytes = Vec::with_capacity(rest.len());
    loop {
        let (byte, length) = match *rest {
            [] => return bytes,
            [b'\\', b'\\', ..] => (b'\\', 2),
            [b'\\', high, low, ..] => hex(high)
                .zip(hex(low))
                .map_or((b'\\', 1), |(high, low)| (high << 4 | low, 3)),
            [byte, ..] => (byte, 1),
        };
        bytes.push(byte);
        rest = &rest[length..];
    }
}
