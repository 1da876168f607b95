//! The types and values of `run` lines. They are read here, and not by eopt, so that a fault in
//! eopt's reading of a value cannot hide.

use std::fmt::{self, Write};

use super::Result;

#[derive(Clone)]
pub enum Type {
    /// An integer, a float, or a type that no `run` line can spell.
    Scalar(String),
    Vector(usize, Box<Type>),
    Array(usize, Box<Type>),
    Struct(Vec<Type>),
}

/// Splits at the commas outside brackets, up to the end or to a bracket that closes.
fn split_list(text: &str) -> Vec<&str> {
    let (mut items, mut depth, mut start, mut end) = (Vec::new(), 0, 0, text.len());
    for (at, character) in text.char_indices() {
        match character {
            '(' | '<' | '[' | '{' => depth += 1,
            ')' | '>' | ']' | '}' if depth == 0 => {
                end = at;
                break;
            }
            ')' | '>' | ']' | '}' => depth -= 1,
            ',' if depth == 0 => {
                items.push(text[start..at].trim());
                start = at + 1;
            }
            _ => {}
        }
    }
    items.extend(Some(text[start..end].trim()).filter(|last| !last.is_empty()));
    items
}

impl Type {
    /// The type that `text` starts with.
    fn parse(text: &str) -> Self {
        let row = || {
            let (count, element) = text.get(1..)?.split_once(" x ")?;
            Some((count.parse().ok()?, Box::new(Self::parse(element))))
        };
        match text.chars().next() {
            Some('{') => Self::Struct(
                split_list(&text[1..])
                    .into_iter()
                    .map(Self::parse)
                    .collect(),
            ),
            Some('<') if let Some((lanes, lane)) = row() => Self::Vector(lanes, lane),
            Some('[') if let Some((length, item)) = row() => Self::Array(length, item),
            _ => Self::Scalar(text.chars().take_while(|c| c.is_alphanumeric()).collect()),
        }
    }

    pub fn parts(&self) -> Vec<&Self> {
        match self {
            Self::Scalar(_) => Vec::new(),
            Self::Vector(count, part) | Self::Array(count, part) => vec![part; *count],
            Self::Struct(fields) => fields.iter().collect(),
        }
    }

    /// Each scalar of a written value, with its word.
    fn leaves<'a>(&'a self, text: &'a str) -> Result<Vec<(Scalar, &'a str)>> {
        if let Self::Scalar(name) = self {
            return Ok(vec![(Scalar::named(name)?, text)]);
        }
        let items = split_list(text.strip_prefix(['<', '[', '{']).unwrap_or(""));
        if items.len() != self.parts().len() {
            return Err(format!("`{text}` is no {self}"));
        }
        let parts = self.parts().into_iter().zip(items);
        let leaves = parts.map(|(part, item)| part.leaves(item));
        Ok(leaves.collect::<Result<Vec<_>>>()?.concat())
    }

    /// Writes IR that makes an i64 of each scalar of `value`, and gives their names.
    pub fn widen_scalars(&self, value: &str, body: &mut String) -> Result<Vec<String>> {
        let mut names = Vec::new();
        if let Self::Scalar(name) = self {
            let width = Scalar::named(name)?.width;
            let widen = if width < 64 { "zext" } else { "bitcast" };
            _ = writeln!(body, "{value}.bits = bitcast {self} {value} to i{width}");
            _ = writeln!(body, "{value}.wide = {widen} i{width} {value}.bits to i64");
            names.push(format!("{value}.wide"));
        }
        for (index, part) in self.parts().into_iter().enumerate() {
            let extraction = match self {
                Self::Vector(..) => format!("extractelement {self} {value}, i32 {index}"),
                _ => format!("extractvalue {self} {value}, {index}"),
            };
            _ = writeln!(body, "{value}.{index} = {extraction}");
            names.extend(part.widen_scalars(&format!("{value}.{index}"), body)?);
        }
        Ok(names)
    }

    /// The bits of each scalar of a written value.
    pub fn bits(&self, text: &str) -> Result<Vec<u64>> {
        let leaves = self.leaves(text)?.into_iter();
        leaves.map(|(scalar, word)| scalar.bits(word)).collect()
    }
}

impl fmt::Display for Type {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Scalar(name) => write!(out, "{name}"),
            Self::Vector(lanes, lane) => write!(out, "<{lanes} x {lane}>"),
            Self::Array(length, item) => write!(out, "[{length} x {item}]"),
            Self::Struct(fields) => {
                let fields: Vec<String> = fields.iter().map(Self::to_string).collect();
                write!(out, "{{{}}}", fields.join(", "))
            }
        }
    }
}

#[derive(Clone, Copy)]
pub struct Scalar {
    pub width: u32,
    /// The bits after the point, in a float.
    fraction: Option<u32>,
}

impl Scalar {
    pub fn named(name: &str) -> Result<Self> {
        let (width, fraction) = match (name, name.strip_prefix('i').map(str::parse)) {
            ("half", _) => (16, Some(10)),
            ("bfloat", _) => (16, Some(7)),
            ("float", _) => (32, Some(23)),
            ("double", _) => (64, Some(52)),
            (_, Some(Ok(width @ 1..=64))) => (width, None),
            _ => return Err(format!("a `run` line has no values of type `{name}`")),
        };
        Ok(Self { width, fraction })
    }

    fn infinity(self, fraction: u32) -> u64 {
        (1 << (self.width - 1)) - (1 << fraction)
    }

    fn bits(self, word: &str) -> Result<u64> {
        let (is_negative, magnitude) = word.strip_prefix('-').map_or((false, word), |m| (true, m));
        let mask = u64::MAX >> (64 - self.width);
        let unsigned = match (magnitude, self.fraction) {
            _ if let Some(digits) = magnitude.strip_prefix("0x") => {
                u64::from_str_radix(digits, 16).ok()
            }
            ("true", None) => Some(1),
            ("false", None) => Some(0),
            (_, None) => magnitude.parse().ok(),
            ("nan", Some(fraction)) => Some(self.infinity(fraction) | 1 << (fraction - 1)),
            ("snan", Some(fraction)) => Some(self.infinity(fraction) | 1 << (fraction - 2)),
            (_, Some(fraction)) => magnitude.parse().ok().map(|number: f64| match fraction {
                7 => half::bf16::from_f64(number).to_bits().into(),
                10 => half::f16::from_f64(number).to_bits().into(),
                23 => (number as f32).to_bits().into(),
                _ => number.to_bits(),
            }),
        };
        let unsigned = unsigned.filter(|&bits| bits <= mask);
        let unsigned = unsigned.ok_or(format!("`{word}` is no value of {} bits", self.width))?;
        Ok(match (is_negative, self.fraction) {
            (false, _) => unsigned,
            (true, None) => unsigned.wrapping_neg() & mask,
            (true, Some(_)) => unsigned | 1 << (self.width - 1),
        })
    }

    fn matches(self, word: &str, bits: u64) -> Result<bool> {
        Ok(match (word, self.fraction) {
            ("_", _) => true,
            ("nan", Some(fraction)) => bits & !(1 << (self.width - 1)) > self.infinity(fraction),
            _ => self.bits(word)? == bits,
        })
    }
}

pub struct Function {
    pub name: String,
    /// With `signext`, `zeroext` or nothing.
    pub parameters: Vec<(Type, &'static str)>,
    pub result: Type,
}

impl Function {
    /// The function whose `define` starts the text.
    pub fn parse(text: &str) -> Option<Self> {
        let (head, rest) = text.split_once('@')?;
        let (name, parameters) = rest.split_once('(')?;
        let last_word = head.trim_end().rfind(' ').map(|space| space + 1);
        let result = head.find(['<', '[', '{']).or(last_word)?;
        let parameter = |text: &str| {
            let is_given = |word: &&str| text.split(' ').any(|own| own == *word);
            let extension = ["signext", "zeroext"].into_iter().find(is_given);
            (Type::parse(text), extension.unwrap_or(""))
        };
        Some(Self {
            name: name.trim_matches('"').to_owned(),
            parameters: split_list(parameters).into_iter().map(parameter).collect(),
            result: Type::parse(&head[result..]),
        })
    }
}

/// One `run` line.
pub struct Call<'a> {
    line: usize,
    pub function: &'a Function,
    pub arguments: Vec<&'a str>,
    expected: Vec<(Scalar, &'a str)>,
}

impl<'a> Call<'a> {
    pub fn parse(line: usize, function: &'a Function, text: &'a str) -> Result<Self> {
        let (arguments, expected) = text.split_once("->").ok_or("expected `->`")?;
        let arguments = split_list(arguments);
        if arguments.len() != function.parameters.len() {
            let count = function.parameters.len();
            return Err(format!("{} takes {count} arguments", function.name));
        }
        Ok(Self {
            line,
            function,
            arguments,
            expected: function.result.leaves(expected.trim())?,
        })
    }

    pub fn result_count(&self) -> usize {
        self.expected.len()
    }

    /// Compares the bits of each scalar of a result with the line.
    pub fn check(&self, found: &[u64]) -> Result<()> {
        for (&(scalar, word), &bits) in self.expected.iter().zip(found) {
            if !scalar.matches(word, bits)? {
                let (line, name) = (self.line, &self.function.name);
                let arguments = self.arguments.join(", ");
                return Err(format!(
                    "line {line}: {name}({arguments}) gave {bits:#x}, not {word}"
                ));
            }
        }
        Ok(())
    }
}
