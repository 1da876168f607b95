//! Random inputs for a claim, which lean on the values where rules break.

use quickcheck::{Arbitrary, Gen};

use super::claim::Claim;
use super::term::Node;
use crate::meaning::{Concrete, Format, Lane, Ty, Word, mask};

pub fn below(random: &mut Gen, limit: usize) -> usize {
    (uniform(random) % limit as u64) as usize
}

/// quickcheck's own integers are often 0, 1 or the largest, which mixing two of them hides.
pub fn uniform(random: &mut Gen) -> u64 {
    let mix = |bits: u64| {
        let product = bits.wrapping_mul(0x9e37_79b9_7f4a_7c15);
        product ^ product >> 32
    };
    mix(mix(u64::arbitrary(random)) ^ u64::arbitrary(random))
}

fn one_of(random: &mut Gen, options: &[u64]) -> u64 {
    *random.choose(options).expect("there are options")
}

/// An edge or a random value of the type.
pub fn value(random: &mut Gen, ty: Ty) -> u64 {
    let width = ty.lane.bits();
    let mut lane = || match ty.lane {
        Lane::Float(format) if width > 8 => float(random, format),
        _ => integer(random, width) & mask(width),
    };
    (0..u32::from(ty.lanes)).fold(0, |bits, index| bits | lane() << (index * width))
}

fn integer(random: &mut Gen, width: u32) -> u64 {
    let bits = uniform(random);
    let count = below(random, width as usize) as u32;
    let (sign, bytes) = (1 << (width - 1), 8 << below(random, 3));
    match below(random, 12) {
        0 | 1 => one_of(random, &[0, 0, 1, 2, u64::MAX, sign, sign - 1, sign + 1]),
        2 | 3 => count.into(),
        4 => one_of(
            random,
            &[width - 1, width, width + 1, width / 2, 8, 16].map(u64::from),
        ),
        5 => one_of(random, &[1 << count, mask(count), !mask(count)]),
        6 => one_of(
            random,
            &[mask(bytes), mask(bytes - 1), !mask(bytes - 1), 1 << bytes],
        ),
        7 => bits & mask(count),
        8 => one_of(random, &[bits | !mask(count), bits << count]),
        // Moves and selects carry floats, whatever type they are written at.
        9 if width == 16 => float(random, Format::F16),
        9 if width == 32 => float(random, Format::F32),
        9 if width == 64 => float(random, Format::F64),
        _ => bits,
    }
}

fn float(random: &mut Gen, format: Format) -> u64 {
    let (infinity, normal) = (format.infinity(), format.least_normal());
    let fraction = uniform(random) & (normal - 1);
    let payload = one_of(random, &[1, fraction >> 1 | 1]);
    let power = |random: &mut Gen, powers: &[i32]| {
        format.encode(f64::from(*random.choose(powers).expect("there are powers")).exp2())
    };
    let magnitude = match below(random, 16) {
        0..=2 => 0,
        3 | 4 => infinity | payload,
        5 => format.nan(),
        6 => format.nan() | payload,
        7 => one_of(random, &[infinity, infinity, infinity - 1]),
        8 => one_of(random, &[1, normal - 1, fraction]),
        9 => one_of(random, &[normal, normal | fraction, 1]),
        10 => format.encode(1.0),
        11 => format.encode(below(random, 12) as f64 / 2.0),
        12 => {
            let limits = [
                -149, -126, -25, -24, -14, -1, 0, 7, 8, 15, 16, 23, 24, 31, 32, 52, 63, 64,
            ];
            (power(random, &limits) + below(random, 3) as u64).saturating_sub(1)
        }
        13 | 14 => power(random, &[-3, -1, 0, 1, 2, 6, 10, 14]) | fraction,
        _ => uniform(random) & (format.sign() - 1),
    };
    magnitude | one_of(random, &[0, format.sign()])
}

pub struct Inputs {
    constants: Vec<(u32, u64)>,
    /// The last inputs that met the guards. Others that do are likely to be near.
    pub last_met: Option<Vec<u64>>,
}

impl Inputs {
    pub fn new(claim: &Claim) -> Self {
        let nodes = claim.terms().flat_map(|term| &term.nodes);
        let constants = nodes.filter_map(|node| match node {
            Node::Const { width, bits } => Some((*width, *bits)),
            _ => None,
        });
        Self {
            constants: constants.collect(),
            last_met: None,
        }
    }

    /// Draws values near these constants, each of which is a width and bits.
    pub fn near(constants: Vec<(u32, u64)>) -> Self {
        Self {
            constants,
            last_met: None,
        }
    }

    pub fn fresh(&self, random: &mut Gen, claim: &Claim) -> Vec<u64> {
        let mut inputs = Vec::new();
        for &ty in &claim.inputs {
            let input = self.draw(random, ty, &inputs);
            inputs.push(input);
        }
        inputs
    }

    /// Changes inputs that miss the guards, in the hope of meeting them.
    pub fn repair(&self, random: &mut Gen, claim: &Claim, unmet: usize, inputs: &mut [u64]) {
        let guard = &claim.guards[unmet];
        let read = guard.nodes.iter().filter_map(|node| match node {
            Node::Input(index) => Some(*index),
            _ => None,
        });
        let read: Vec<usize> = read.collect();
        let Some(&index) = random.choose(&read) else {
            return;
        };
        let ty = claim.inputs[index];
        match (below(random, 8), &self.last_met) {
            (0, Some(met)) => read.iter().for_each(|&index| inputs[index] = met[index]),
            // A guard often says that a variable equals some expression.
            (1 | 2, _) => {
                let words = claim.words(inputs);
                let parts = guard.trace(&mut Concrete::default(), claim.mode, &words);
                inputs[index] = parts[below(random, parts.len())].bits() & mask(ty.bits());
            }
            _ => inputs[index] = self.draw(random, ty, inputs),
        }
    }

    pub fn draw(&self, random: &mut Gen, ty: Ty, others: &[u64]) -> u64 {
        let width = ty.lane.bits();
        let sign = ty.splat(1 << (width - 1));
        let bits = match below(random, 10) {
            0 | 1 if !others.is_empty() => {
                let other = one_of(random, others);
                let (next, previous) = (other.wrapping_add(1), other.wrapping_sub(1));
                let rest = u64::from(width).wrapping_sub(other);
                match ty.lane {
                    Lane::Float(_) => one_of(random, &[other, other, other ^ sign, next, previous]),
                    Lane::Int(_) => {
                        let negated = other.wrapping_neg();
                        one_of(
                            random,
                            &[other, other, next, previous, !other, negated, rest],
                        )
                    }
                }
            }
            2 | 3 if !self.constants.is_empty() => {
                let (own, bits) = self.constants[below(random, self.constants.len())];
                let bits = if own == width { ty.splat(bits) } else { bits };
                let (next, previous) = (bits.wrapping_add(1), bits.wrapping_sub(1));
                one_of(random, &[bits, bits, next, previous, bits ^ sign])
            }
            4 => ty.splat(value(random, ty.scalar())),
            _ => value(random, ty),
        };
        bits & mask(ty.bits())
    }
}

impl Claim {
    pub fn words(&self, inputs: &[u64]) -> Vec<Word> {
        let typed = self.inputs.iter().zip(inputs);
        typed
            .map(|(ty, &bits)| Word::new(ty.bits(), bits))
            .collect()
    }
}
