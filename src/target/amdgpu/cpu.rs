//! The features that the printer's passes ask about.

use crate::isa::Features;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Generation {
    Gfx9,
    Gfx10,
    Gfx11,
    Gfx12,
    Gfx1250,
}

#[derive(Clone, Copy, Debug)]
pub struct Cpu {
    pub generation: Generation,
    pub lanes: u32,
    /// The assembler names the halves of a vector register.
    pub true16: bool,
    /// A pair of vector registers starts at an even one.
    pub aligned_pairs: bool,
    pub has_move64: bool,
    /// Private memory is reached through the descriptor in `s[0:3]`.
    pub buffer_stack: bool,
}

impl Cpu {
    pub fn new(features: &Features) -> Self {
        let generations = [
            ("gfx1250", Generation::Gfx1250),
            ("gfx12-insts", Generation::Gfx12),
            ("gfx11-insts", Generation::Gfx11),
            ("gfx10-insts", Generation::Gfx10),
        ];
        let newest = generations.into_iter().find(|(name, _)| features.has(name));
        Self {
            generation: newest.map_or(Generation::Gfx9, |(_, generation)| generation),
            lanes: if features.has("wavefrontsize64") {
                64
            } else {
                32
            },
            true16: features.has("real-true16"),
            aligned_pairs: features.has("aligned-pairs"),
            has_move64: features.has("move64"),
            buffer_stack: features.has("buffer-stack"),
        }
    }

    /// The scalar registers that a lane mask takes.
    pub fn mask_units(self) -> u16 {
        (self.lanes / 32) as u16
    }
}
