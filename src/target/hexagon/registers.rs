//! The registers, and who keeps them across a call. Units 0 to 31 are r0 to r31, and p0 to p3 follow.

use std::fmt;
use std::ops::Range;

use crate::isa::Isa;
use crate::machine::{BankLayout, Reg, RegisterFile, RuntimeCalls};

pub const ARGUMENTS: Range<u16> = 0..6;
pub const CALLEE_SAVED: Range<u16> = 16..28;
pub const STACK_POINTER: Register = Register::one(29);
pub const FRAME_POINTER: Register = Register::one(30);
pub const LINK: Register = Register::one(31);
const PREDICATES: Range<u16> = 32..36;

/// A register, a pair of them, or a predicate.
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

    /// Reads `r7`, `r7:6` or `p1`.
    pub fn parse(name: &str) -> Option<Self> {
        if let Some(number) = name.strip_prefix('p') {
            return Some(Self::one(PREDICATES.start + number.parse::<u16>().ok()?));
        }
        let numbers = name.strip_prefix('r')?;
        Some(match numbers.split_once(':') {
            Some((_, low)) => Self::pair(low.parse().ok()?),
            None => Self::one(numbers.parse().ok()?),
        })
    }

    pub fn units(self) -> Range<u16> {
        self.first..self.first + self.count
    }

    /// A bit for each unit.
    pub fn bits(self) -> u64 {
        ((1 << self.count) - 1) << self.first
    }

    pub fn is_predicate(self) -> bool {
        PREDICATES.contains(&self.first)
    }
}

impl fmt::Display for Register {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.count {
            _ if self.is_predicate() => write!(out, "p{}", self.first - PREDICATES.start),
            1 => write!(out, "r{}", self.first),
            _ => write!(out, "r{}:{}", self.first + 1, self.first),
        }
    }
}

pub fn file(isa: &Isa) -> RegisterFile {
    let caller_saved: Vec<u16> = (0..CALLEE_SAVED.start).chain([28]).collect();
    let callee_saved = CALLEE_SAVED.filter(|&unit| unit != 19 || !isa.has("reserved-r19"));
    let order: Vec<u16> = caller_saved.iter().copied().chain(callee_saved).collect();
    let general = BankLayout {
        least_units: 1,
        pair_alignment: 2,
        spread: caller_saved.len(),
        // Aligned pairs seldom leave the last few registers usable.
        pressure_limit: caller_saved.len() - 2,
        spill_bank: None,
        order,
        ..Default::default()
    };
    let predicates = BankLayout {
        order: PREDICATES.collect(),
        least_units: 1,
        pair_alignment: 1,
        spread: PREDICATES.len(),
        pressure_limit: PREDICATES.len(),
        spill_bank: Some(isa.bank("r")),
        ..Default::default()
    };
    RegisterFile {
        unit_count: PREDICATES.end,
        banks: vec![general, predicates],
        runtime_calls: Some(RuntimeCalls {
            first_unit: ARGUMENTS.start,
            clobbered: caller_saved.into_iter().chain(PREDICATES).collect(),
        }),
        ..Default::default()
    }
}
