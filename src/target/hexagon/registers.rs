//! The registers, and who keeps them across a call. Units 0 to 31 are r0 to r31. The predicates, the
//! loop counters and HVX's registers follow.

use std::fmt;
use std::ops::Range;

use crate::isa::Isa;
use crate::machine::{BankLayout, Reg, RegisterFile, RuntimeCalls};
use crate::meaning::set_bits;

/// A bit for each unit.
pub type Units = u128;

pub const ARGUMENTS: Range<u16> = 0..6;
pub const CALLEE_SAVED: Range<u16> = 16..28;
/// Where the stack pointer was after the prologue, in a function that moves it.
pub const FRAME_BASE: Register = Register::one(27);
/// With HVX, it holds what one spill or one instruction needs. Some of those reach only r0 to r7.
pub const SCRATCH: Register = Register::one(7);
pub const STACK_POINTER: Register = Register::one(29);
pub const FRAME_POINTER: Register = Register::one(30);
pub const LINK: Register = Register::one(31);
const GENERAL: Range<u16> = 0..32;
const PREDICATES: Range<u16> = 32..36;
/// Those of `loop0` and `loop1`.
pub const COUNTERS: Range<u16> = 36..38;
/// Whether a hardware loop goes round again. No real register holds this.
pub const LOOP_TEST: u16 = 38;
const MASKS: Range<u16> = 40..44;
pub const VECTORS: Range<u16> = 44..76;
pub const VECTOR_ARGUMENTS: Range<u16> = VECTORS.start..VECTORS.start + 16;
pub const VECTOR_BYTES: u32 = 128;

const FILES: [(char, Range<u16>); 4] = [
    ('r', GENERAL),
    ('p', PREDICATES),
    ('q', MASKS),
    ('v', VECTORS),
];

/// A register, or a pair of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Register {
    pub first: u16,
    pub count: u16,
}

impl Register {
    pub const fn one(first: u16) -> Self {
        Self { first, count: 1 }
    }

    pub const fn pair(first: u16) -> Self {
        Self { first, count: 2 }
    }

    pub fn of(reg: Reg) -> Self {
        Self {
            first: reg.unit(),
            count: reg.width.div_ceil(32) as u16,
        }
    }

    /// Reads `r7`, `r7:6`, `p1`, `v3`, `v3:2` or `q0`.
    pub fn parse(name: &str) -> Option<Self> {
        let (numbers, file) = FILES
            .iter()
            .find_map(|(letter, file)| Some((name.strip_prefix(*letter)?, file)))?;
        let unit = |number: &str| file.clone().nth(number.parse().ok()?);
        match numbers.split_once(':') {
            None => unit(numbers).map(Self::one),
            Some((high, low)) => unit(low)
                .filter(|&low| low.is_multiple_of(2) && unit(high) == Some(low + 1))
                .map(Self::pair),
        }
    }

    pub fn units(self) -> Range<u16> {
        self.first..self.first + self.count
    }

    pub fn bits(self) -> Units {
        bits_of(self.units())
    }

    /// The letter that its name starts with.
    pub fn letter(self) -> char {
        self.file().0
    }

    /// All the units of its kind.
    pub fn file_bits(self) -> Units {
        bits_of(self.file().1.clone())
    }

    fn file(self) -> &'static (char, Range<u16>) {
        let found = FILES.iter().find(|(_, file)| file.contains(&self.first));
        found.expect("only the loop counters have no name")
    }
}

impl fmt::Display for Register {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (letter, file) = self.file();
        let number = self.first - file.start;
        match self.count {
            1 => write!(out, "{letter}{number}"),
            _ => write!(out, "{letter}{}:{number}", number + 1),
        }
    }
}

pub const fn bits_of(units: Range<u16>) -> Units {
    (1 << units.end) - (1 << units.start)
}

pub fn union(regs: impl IntoIterator<Item = Reg>) -> Units {
    let bits = regs.into_iter().map(|reg| Register::of(reg).bits());
    bits.fold(0, |all, own| all | own)
}

/// The units whose bits are set, the lowest first.
pub fn each(units: Units) -> impl Iterator<Item = u16> {
    set_bits(units).map(|unit| unit as u16)
}

pub fn has_vectors(isa: &Isa) -> bool {
    isa.has("hvx-length128b")
}

/// What a function leaves as its caller had it.
pub const PRESERVED: Units = bits_of(CALLEE_SAVED) | bits_of(STACK_POINTER.first..GENERAL.end);

/// What a call may overwrite.
pub fn clobbered(isa: &Isa) -> Units {
    let vectors = bits_of(MASKS) | bits_of(VECTORS);
    bits_of(0..COUNTERS.end) & !PRESERVED | if has_vectors(isa) { vectors } else { 0 }
}

/// The registers that hold no value of the program's, besides those of the frame.
pub fn reserved(isa: &Isa) -> Units {
    let choices = [
        (isa.has("reserved-r19"), Register::one(19)),
        (has_vectors(isa), SCRATCH),
    ];
    let chosen = choices.into_iter().filter(|&(is_chosen, _)| is_chosen);
    chosen.fold(0, |all, (_, register)| all | register.bits())
}

/// Saving more registers pays in a function with loops, so its schedule may take them all.
pub fn file(isa: &Isa, moves_stack: bool, has_loops: bool) -> RegisterFile {
    let reserved = reserved(isa) | if moves_stack { FRAME_BASE.bits() } else { 0 };
    let is_reserved = |unit: u16| reserved >> unit & 1 != 0;
    let caller_saved = (0..CALLEE_SAVED.start).chain(CALLEE_SAVED.end..STACK_POINTER.first);
    let mut order: Vec<u16> = caller_saved.filter(|&unit| !is_reserved(unit)).collect();
    let spread = order.len();
    order.extend(CALLEE_SAVED.filter(|&unit| !is_reserved(unit)));
    let general = BankLayout {
        least_units: 1,
        pair_alignment: 2,
        spread,
        // Aligned pairs seldom leave the last few registers usable.
        pressure_limit: if has_loops {
            order.len() - 4
        } else {
            spread - 2
        },
        order,
        ..Default::default()
    };
    let whole = |units: Range<u16>, spill_bank: &str| BankLayout {
        least_units: 1,
        pair_alignment: 1,
        spread: units.len(),
        pressure_limit: units.len(),
        spill_bank: Some(isa.bank(spill_bank)),
        order: units.collect(),
        ..Default::default()
    };
    let (vectors, masks, unit_count) = match has_vectors(isa) {
        true => (VECTORS, MASKS, VECTORS.end),
        false => (0..0, 0..0, LOOP_TEST + 1),
    };
    let vectors = BankLayout {
        pair_alignment: 2,
        pressure_limit: VECTORS.len() - 4,
        spill_bank: None,
        words: VECTOR_BYTES / 4,
        ..whole(vectors, "v")
    };
    RegisterFile {
        unit_count,
        banks: vec![general, whole(PREDICATES, "r"), vectors, whole(masks, "v")],
        runtime_calls: Some(RuntimeCalls {
            first_unit: ARGUMENTS.start,
            clobbered: each(clobbered(isa)).collect(),
        }),
        ..Default::default()
    }
}
