//! One machine instruction: its text, its unit, and the registers that it reads and writes.
//!
//! Hexagon's syntax is algebraic, so a line says by itself what it does to each register.

mod memory;
mod variants;

use std::fmt;

pub use memory::{Address, Slot};

use super::registers::{self, Register, Units};
use super::unit::Unit;
use crate::target::elf::symbol;

/// These read their destination, though their syntax does not show it.
const UPDATING: [&str; 6] = [
    "= insert",
    "= vinsert",
    "= tableidx",
    "= vrmax",
    "= vrmin",
    "= vasrinto",
];

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Piece {
    Text(String),
    Read(Register),
    /// A register as the same packet writes it.
    ReadNew(Register),
    Write(Register),
    /// The left side of `+=` and its like.
    Update(Register),
}

impl Piece {
    pub fn register(&self) -> Option<Register> {
        match self {
            Self::Text(_) => None,
            Self::Read(own) | Self::ReadNew(own) | Self::Write(own) | Self::Update(own) => {
                Some(*own)
            }
        }
    }
}

/// The predicate that an instruction runs under.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Condition {
    pub predicate: Register,
    pub holds: bool,
    /// The predicate is read as the same packet writes it.
    pub new: bool,
}

/// What a plain transfer copies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    Register(Register),
    Number(i32),
}

#[derive(Clone, Debug)]
pub struct Word {
    pub unit: Unit,
    pub condition: Option<Condition>,
    pub pieces: Vec<Piece>,
    /// An extender comes before it.
    pub extended: bool,
    /// The units that it reads, its predicate among them, and those that it writes.
    pub reads: Units,
    pub writes: Units,
    /// Where it loads or stores, if that is at a fixed distance from a register.
    pub address: Option<Address>,
    pub slot: Option<Slot>,
    /// The registers in which it passes arguments to a callee.
    pub passes: Units,
}

impl Word {
    pub fn new(line: &str, unit: Unit) -> Self {
        let (condition, body) = split_condition(line);
        // A vector instruction under a mask leaves some lanes as they were.
        let mask_end = body.strip_prefix("if (").and_then(|_| body.find(')'));
        let (mask, body) = body.split_at(mask_end.unwrap_or(0));
        let (left, right) = split_assignment(body);
        let accumulates = left.ends_with(['+', '-', '&', '|', '^'])
            || UPDATING.iter().any(|start| right.starts_with(start))
            || !mask.is_empty();
        let destination = match unit {
            _ if unit.stores() => Piece::Read,
            _ if accumulates => Piece::Update,
            _ => Piece::Write,
        };
        let mut word = Self {
            condition,
            reads: condition.map_or(0, |condition| condition.predicate.bits()),
            ..Self::empty(unit)
        };
        word.add_pieces(mask, Piece::Read);
        word.add_pieces(left, destination);
        word.add_pieces(right, Piece::Read);
        word.address = Address::of(&word);
        word
    }

    /// A word whose text names no register, whatever it may look like.
    pub fn plain(text: String, unit: Unit) -> Self {
        Self {
            extended: unit != Unit::Verbatim && text.contains("##"),
            pieces: vec![Piece::Text(text)],
            ..Self::empty(unit)
        }
    }

    fn empty(unit: Unit) -> Self {
        Self {
            unit,
            condition: None,
            pieces: Vec::new(),
            extended: false,
            reads: 0,
            writes: 0,
            address: None,
            slot: None,
            passes: 0,
        }
    }

    pub fn under(mut self, condition: Condition) -> Self {
        self.reads |= condition.predicate.bits();
        self.condition = Some(condition);
        self
    }

    /// Adds the registers that the syntax leaves unsaid.
    pub fn implying(mut self, reads: &[Register], writes: &[Register]) -> Self {
        self.reads |= reads.iter().fold(0, |all, register| all | register.bits());
        self.writes |= writes.iter().fold(0, |all, register| all | register.bits());
        self
    }

    fn add_pieces(&mut self, mut text: &str, role: fn(Register) -> Piece) {
        while !text.is_empty() {
            let (token, rest) = text.split_at(token_length(text));
            text = rest;
            self.extended |= token.starts_with("##");
            let Some(register) = Register::parse(token) else {
                match self.pieces.last_mut() {
                    Some(Piece::Text(last)) => last.push_str(token),
                    _ => self.pieces.push(Piece::Text(token.into())),
                }
                continue;
            };
            let piece = role(register);
            if !matches!(piece, Piece::Write(_)) {
                self.reads |= register.bits();
            }
            if !matches!(piece, Piece::Read(_)) {
                self.writes |= register.bits();
            }
            self.pieces.push(piece);
        }
    }

    /// The words that it takes in a packet.
    pub fn size(&self) -> usize {
        1 + usize::from(self.extended)
    }

    /// The most bytes that it assembles to.
    pub fn most_bytes(&self) -> usize {
        /// A statement with an extender, padded to end a loop.
        const STATEMENT: usize = 16;
        /// Beyond the reach of a conditional jump.
        const DIRECTIVE: usize = 1 << 20;
        let (Unit::Verbatim, [Piece::Text(text)]) = (self.unit, self.pieces.as_slice()) else {
            return 4 * self.size();
        };
        let statements = text.split(['\n', ';', ':']).map(str::trim_start);
        let bytes = |own: &str| {
            if own.starts_with('.') {
                DIRECTIVE
            } else {
                STATEMENT
            }
        };
        statements.map(bytes).sum()
    }

    /// The register that it gives one whole new value, which others may read as `.new`.
    pub fn result(&self) -> Option<Register> {
        match self.pieces.first()? {
            _ if self.condition.is_some() || self.unit == Unit::Late => None,
            Piece::Write(register) | Piece::Update(register) => {
                (register.count == 1).then_some(*register)
            }
            _ => None,
        }
    }

    /// Whether a mask of HVX picks the lanes that it writes.
    pub fn is_masked(&self) -> bool {
        matches!(self.pieces.first(), Some(Piece::Text(text)) if text.starts_with("if ("))
    }

    pub fn is_float(&self) -> bool {
        let names_float = |piece: &Piece| matches!(piece, Piece::Text(text) if text.contains("sf") || text.contains("df"));
        self.unit == Unit::Xtype && self.pieces.iter().any(names_float)
    }

    /// The destination and the source of `d = s` or `d = #n` among general registers.
    pub fn as_transfer(&self) -> Option<(Register, Source)> {
        match self.pieces.as_slice() {
            _ if self.unit != Unit::Alu => None,
            [Piece::Write(to), Piece::Text(sign), Piece::Read(from)] if sign == " = " => {
                Some((*to, Source::Register(*from)))
            }
            [Piece::Write(to), Piece::Text(text)] => {
                let number = text.strip_prefix(" = #")?.trim_start_matches('#');
                Some((*to, Source::Number(number.parse().ok()?)))
            }
            _ => None,
        }
    }

    pub fn is_idle(&self) -> bool {
        self.as_transfer()
            .is_some_and(|(to, from)| from == Source::Register(to))
    }
}

fn split_condition(line: &str) -> (Option<Condition>, &str) {
    let Some((test, body)) = line
        .strip_prefix("if (")
        .and_then(|rest| rest.split_once(") "))
        .filter(|(test, _)| !test.contains('q'))
    else {
        return (None, line);
    };
    let name = test.trim_start_matches('!');
    let condition = Condition {
        predicate: Register::parse(name).expect("a condition names a predicate"),
        holds: name == test,
        new: false,
    };
    (Some(condition), body)
}

/// Splits before the `=`. A line without one has no left side.
fn split_assignment(line: &str) -> (&str, &str) {
    let mut at = 0;
    while at < line.len() && !line[at..].starts_with('=') {
        at += token_length(&line[at..]);
    }
    line.split_at(if at < line.len() { at } else { 0 })
}

/// A name, a pair, an immediate or a quoted symbol is one token. So is any other character.
fn token_length(text: &str) -> usize {
    let end_of = |from: usize, is_part: fn(char) -> bool| {
        text[from..]
            .find(|c| !is_part(c))
            .map_or(text.len(), |length| from + length)
    };
    let marks = end_of(0, |c| c == '#');
    match text[marks..].chars().next() {
        Some('"') => marks + symbol::quoted_length(&text[marks..]),
        _ if marks > 0 => end_of(marks, |c| c.is_ascii_alphanumeric() || "_.$".contains(c)),
        Some(first) if first.is_ascii_alphanumeric() => {
            end_of(0, |c| c.is_ascii_alphanumeric() || "_:".contains(c))
        }
        first => first.map_or(0, char::len_utf8),
    }
}

/// A comment that lists registers. `eopt check` reads these.
fn list(out: &mut fmt::Formatter<'_>, verb: &str, units: Units) -> fmt::Result {
    write!(out, "// {verb}")?;
    registers::each(units & !registers::bits_of(registers::COUNTERS))
        .try_for_each(|unit| write!(out, " {}", Register::one(unit)))
}

impl fmt::Display for Word {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.unit == Unit::Verbatim {
            list(out, "verbatim, reads", self.reads)?;
            write!(out, "\n\t")?;
        }
        if let Some(condition) = self.condition {
            let not = if condition.holds { "" } else { "!" };
            let new = if condition.new { ".new" } else { "" };
            write!(out, "if ({not}{}{new}) ", condition.predicate)?;
        }
        self.pieces.iter().try_for_each(|piece| match piece {
            Piece::Text(text) => out.write_str(text),
            Piece::ReadNew(register) => write!(out, "{register}.new"),
            Piece::Read(register) | Piece::Write(register) | Piece::Update(register) => {
                register.fmt(out)
            }
        })?;
        match self.slot {
            Some(Slot::Spill { offset, .. }) => write!(out, " // spill {offset}"),
            Some(Slot::Constant) => write!(out, " // constant"),
            None if self.unit == Unit::Verbatim => {
                write!(out, "\n\t")?;
                list(out, "end of verbatim, writes", self.writes)
            }
            None if self.passes != 0 => {
                write!(out, " ")?;
                list(out, "passes", self.passes)
            }
            None => Ok(()),
        }
    }
}
