//! One line of assembly, and the registers that it reads and writes.
//!
//! An entry's syntax may have many lines, and waits, hazards and pairing concern each of them. So the
//! last passes work on lines. These are in gfx11's spelling, with `vcc` for a mask of either width.

use std::ops::{BitOr, BitOrAssign, Range};

use super::registers::{FIRST_VECTOR, UNIT_COUNT, VCC};

/// A set of register units.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Units([u128; UNIT_COUNT as usize / 128]);

impl Units {
    pub fn of(range: Range<u16>) -> Self {
        let mut set = Self::default();
        range.for_each(|unit| set.0[usize::from(unit / 128)] |= 1 << (unit % 128));
        set
    }

    pub fn vcc() -> Self {
        Self::of(VCC..VCC + 2)
    }

    pub fn meets(self, other: Self) -> bool {
        self.0.iter().zip(other.0).any(|(a, b)| a & b != 0)
    }

    pub fn without(self, other: Self) -> Self {
        Self(std::array::from_fn(|word| self.0[word] & !other.0[word]))
    }

    pub fn scalars(self) -> Self {
        Self([self.0[0], 0, 0, 0])
    }

    pub fn vectors(self) -> Self {
        self.without(self.scalars())
    }

    pub fn is_empty(self) -> bool {
        self == Self::default()
    }

    pub fn iter(self) -> impl Iterator<Item = u16> {
        (0..).zip(self.0).flat_map(|(word, bits): (u16, u128)| {
            let shrinking =
                std::iter::successors(Some(bits), |rest| Some(rest & rest.wrapping_sub(1)));
            let nonzero = shrinking.take_while(|rest| *rest != 0);
            nonzero.map(move |rest| 128 * word + rest.trailing_zeros() as u16)
        })
    }
}

impl BitOr for Units {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(std::array::from_fn(|word| self.0[word] | other.0[word]))
    }
}

impl BitOrAssign for Units {
    fn bitor_assign(&mut self, other: Self) {
        *self = *self | other;
    }
}

/// The registers that an operand names, under whatever modifiers.
pub fn units(operand: &str) -> Option<Range<u16>> {
    let name = operand
        .trim_start_matches("sext(")
        .trim_matches(['-', '|', ')']);
    let name = name.trim_end_matches(".l").trim_end_matches(".h");
    if name == "vcc" {
        return Some(VCC..VCC + 2);
    }
    let (base, numbers) = match name.split_at_checked(1)? {
        ("v", numbers) => (FIRST_VECTOR, numbers),
        ("s", numbers) => (0, numbers),
        _ => return None,
    };
    let numbers = numbers.trim_matches(['[', ']']);
    let (first, last) = numbers.split_once(':').unwrap_or((numbers, numbers));
    Some(base + first.parse::<u16>().ok()?..base + last.parse::<u16>().ok()? + 1)
}

pub fn is_vector(operand: &str) -> bool {
    units(operand).is_some_and(|units| units.start >= FIRST_VECTOR)
}

pub fn has_sign_modifier(operand: &str) -> bool {
    operand.starts_with(['-', '|']) && units(operand).is_some()
}

/// The part of the machine that runs an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    Vector,
    Scalar,
    ScalarMemory,
    /// Global or private memory.
    Memory,
    Flat,
    Local,
    /// Waits and `s_nop`.
    Wait,
}

#[derive(Clone, Debug)]
pub struct Line {
    pub mnemonic: String,
    pub operands: Vec<String>,
    /// The words after the last operand.
    pub modifiers: Vec<String>,
    pub unit: Unit,
    pub reads: Units,
    pub writes: Units,
    pub volatile: bool,
    /// The second half of a dual instruction. `reads` and `writes` cover both.
    pub partner: Option<Box<Line>>,
}

impl Line {
    pub fn parse(text: &str) -> Self {
        let (mnemonic, rest) = text.trim().split_once(' ').unwrap_or((text.trim(), ""));
        let mut operands: Vec<&str> = rest.split(", ").collect();
        let mut words = operands.pop().unwrap_or_default().split_whitespace();
        operands.extend(words.next());
        let modifiers = words.filter(|word| !is_default(mnemonic, word));
        Self::new(
            mnemonic,
            operands.into_iter().map(String::from).collect(),
            modifiers.map(String::from).collect(),
        )
    }

    pub fn new(mnemonic: &str, operands: Vec<String>, modifiers: Vec<String>) -> Self {
        let unit = match mnemonic.split('_').next() {
            Some("v") => Unit::Vector,
            Some("flat") => Unit::Flat,
            Some("ds") => Unit::Local,
            Some("s") if mnemonic.starts_with("s_wait") || mnemonic == "s_nop" => Unit::Wait,
            Some("s") if mnemonic.starts_with("s_load") => Unit::ScalarMemory,
            Some("s") => Unit::Scalar,
            _ => Unit::Memory,
        };
        let (mut reads, mut writes) = (Units::default(), Units::default());
        let results = result_count(mnemonic, unit);
        for (index, operand) in operands.iter().enumerate() {
            let set = if index < results {
                &mut writes
            } else {
                &mut reads
            };
            *set |= units(operand).map(Units::of).unwrap_or_default();
        }
        if mnemonic.starts_with("v_fmac") {
            reads |= writes;
        }
        if mnemonic.starts_with("v_div_fmas") {
            reads |= Units::vcc();
        }
        Self {
            mnemonic: mnemonic.into(),
            operands,
            modifiers,
            unit,
            reads,
            writes,
            volatile: false,
            partner: None,
        }
    }

    /// Whether the vector memory units run this.
    pub fn is_vector_memory(&self) -> bool {
        matches!(self.unit, Unit::Memory | Unit::Flat)
    }

    pub fn is_transcendental(&self) -> bool {
        let stems = ["v_rcp_", "v_rsq_", "v_sqrt_"];
        stems.iter().any(|stem| self.mnemonic.starts_with(stem))
    }

    pub fn leaves_function(&self) -> bool {
        self.mnemonic == "s_setpc_b64"
    }

    /// Whether the two may not trade places.
    pub fn conflicts_with(&self, other: &Self) -> bool {
        self.writes.meets(other.reads | other.writes) || self.reads.meets(other.writes)
    }
}

fn result_count(mnemonic: &str, unit: Unit) -> usize {
    let has = |parts: &[&str]| parts.iter().any(|part| mnemonic.contains(part));
    match unit {
        Unit::Vector if has(&["_co_", "div_scale", "mad_u64", "mad_i64"]) => 2,
        _ if has(&["_store_", "s_cmp_", "s_setpc"]) => 0,
        _ => 1,
    }
}

/// Whether a modifier says what the assembler assumes, so that the short encodings stay open.
fn is_default(mnemonic: &str, modifier: &str) -> bool {
    let Some((name, value)) = modifier.split_once(':') else {
        return false;
    };
    let is_all = |digit: char| value.chars().all(|c| c == digit || "[,]".contains(c));
    match name {
        "op_sel_hi" if mnemonic.starts_with("v_pk_") => is_all('1'),
        _ => is_all('0'),
    }
}
