//! One machine instruction: its text, its unit, and the registers that it reads and writes.
//!
//! Hexagon's syntax is algebraic, so a line says by itself what it does to each register.

use std::fmt;

use super::registers::Register;

/// The class of an instruction, which decides its slots.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    Alu,
    Xtype,
    /// An [`Unit::Xtype`] whose predicate result cannot be read in its own packet.
    Late,
    Load,
    Store,
    /// A store that only slot 0 runs: `allocframe`.
    OpenFrame,
    /// A load that only slot 0 runs: `dealloc_return`.
    CloseFrame,
    Jump,
    JumpToRegister,
}

impl Unit {
    pub fn named(name: &str) -> Option<Self> {
        Some(match name {
            "alu" => Self::Alu,
            "xtype" => Self::Xtype,
            "late" => Self::Late,
            "load" => Self::Load,
            "store" => Self::Store,
            _ => return None,
        })
    }

    /// A bit for each slot that can run it.
    pub fn slots(self) -> u8 {
        match self {
            Self::Alu => 0b1111,
            Self::Xtype | Self::Late | Self::Jump => 0b1100,
            Self::Load | Self::Store => 0b0011,
            Self::OpenFrame | Self::CloseFrame => 0b0001,
            Self::JumpToRegister => 0b0100,
        }
    }

    pub fn stores(self) -> bool {
        matches!(self, Self::Store | Self::OpenFrame)
    }
}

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
    pub reads: u64,
    pub writes: u64,
}

impl Word {
    pub fn new(line: &str, unit: Unit) -> Self {
        let (condition, body) = split_condition(line);
        let (left, right) = split_assignment(body);
        let accumulates =
            left.ends_with(['+', '-', '&', '|', '^']) || right.starts_with("= insert");
        let destination = match unit {
            Unit::Store => Piece::Read,
            _ if accumulates => Piece::Update,
            _ => Piece::Write,
        };
        let mut word = Self {
            unit,
            condition,
            pieces: Vec::new(),
            extended: false,
            reads: condition.map_or(0, |condition| condition.predicate.bits()),
            writes: 0,
        };
        word.add_pieces(left, destination);
        word.add_pieces(right, Piece::Read);
        word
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
        Some('"') => end_of(marks + 1, |c| c != '"') + 1,
        _ if marks > 0 => end_of(marks, |c| c.is_ascii_alphanumeric() || "_.$".contains(c)),
        Some(first) if first.is_ascii_alphanumeric() => {
            end_of(0, |c| c.is_ascii_alphanumeric() || "_:".contains(c))
        }
        first => first.map_or(0, char::len_utf8),
    }
}

impl fmt::Display for Word {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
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
        })
    }
}
