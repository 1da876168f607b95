//! Names virtual registers.

use std::fmt::Write;

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use crate::machine::{Name, Reg};

/// Each class of register, by its type and its prefix.
const CLASSES: [(&str, &str); 4] = [
    ("pred", "%p"),
    ("b16", "%rs"),
    ("b32", "%r"),
    ("b64", "%rd"),
];

fn class(width: u32) -> usize {
    match width {
        1 => 0,
        16 => 1,
        64 => 3,
        _ => 2,
    }
}

/// The type that moves a whole register of this width.
pub fn type_of(width: u32) -> &'static str {
    CLASSES[class(width)].0
}

pub struct Registers {
    /// Each register's number in its class, from 1 in the order of the text.
    numbers: IndexMap<(Name, u8), u32, FxBuildHasher>,
    counts: [u32; CLASSES.len()],
}

impl Registers {
    pub fn with_capacity(count: usize) -> Self {
        let numbers = IndexMap::with_capacity_and_hasher(count, FxBuildHasher);
        Self {
            numbers,
            counts: [0; CLASSES.len()],
        }
    }

    pub fn name(&mut self, reg: Reg) -> String {
        let class = class(reg.width);
        let number = self
            .numbers
            .entry((reg.name, class as u8))
            .or_insert_with(|| {
                self.counts[class] += 1;
                self.counts[class]
            });
        String::with_capacity(16) + CLASSES[class].1 + itoa::Buffer::new().format(*number)
    }

    pub fn list(&mut self, parts: &[Reg]) -> String {
        let names: Vec<String> = parts.iter().map(|&part| self.name(part)).collect();
        format!("{{{}}}", names.join(", "))
    }

    pub fn declarations(&self) -> String {
        let mut text = String::new();
        for ((ty, prefix), count) in CLASSES.iter().zip(self.counts) {
            if count > 0 {
                _ = writeln!(text, "\t.reg .{ty} {prefix}<{}>;", count + 1);
            }
        }
        text
    }
}
