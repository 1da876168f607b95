//! How an operator reads bits: as integers or floats, in one lane or several.

use std::fmt;

use rustc_apfloat::ieee::{BFloat, Double, Half};
use rustc_apfloat::{Float, FloatConvert};
use serde::{Deserialize, Serialize};

/// The classes of `llvm.is.fpclass`.
pub mod class {
    pub const SIGNALLING: u16 = 1 << 0;
    pub const QUIET: u16 = 1 << 1;
    pub const NEGATIVE_INFINITY: u16 = 1 << 2;
    pub const NEGATIVE_NORMAL: u16 = 1 << 3;
    pub const NEGATIVE_SUBNORMAL: u16 = 1 << 4;
    pub const NEGATIVE_ZERO: u16 = 1 << 5;
    pub const POSITIVE_ZERO: u16 = 1 << 6;
    pub const POSITIVE_SUBNORMAL: u16 = 1 << 7;
    pub const POSITIVE_NORMAL: u16 = 1 << 8;
    pub const POSITIVE_INFINITY: u16 = 1 << 9;

    pub const NAN: u16 = SIGNALLING | QUIET;
    pub const INFINITY: u16 = NEGATIVE_INFINITY | POSITIVE_INFINITY;
    pub const SUBNORMAL: u16 = NEGATIVE_SUBNORMAL | POSITIVE_SUBNORMAL;
    pub const ZERO: u16 = NEGATIVE_ZERO | POSITIVE_ZERO;
    pub const POSITIVE: u16 =
        POSITIVE_ZERO | POSITIVE_SUBNORMAL | POSITIVE_NORMAL | POSITIVE_INFINITY;
    pub const ALL: u16 = 0x3ff;
    pub const NUMBER: u16 = ALL & !NAN;
}

/// The most bits that one register holds.
const WIDEST: u32 = 2048;

/// The low `width` bits set.
pub fn mask(width: u32) -> u64 {
    u64::MAX.checked_shr(64 - width).unwrap_or(0)
}

/// The places of the bits that are set, the lowest first.
pub fn set_bits(mut bits: u128) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (bits != 0).then(|| bits.trailing_zeros() as usize)?;
        bits &= bits - 1;
        Some(lowest)
    })
}

pub fn sign_extend(bits: u64, width: u32) -> i64 {
    (bits << (64 - width)) as i64 >> (64 - width)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Format {
    F16,
    F32,
    F64,
    BF16,
    /// The 8-bit formats of the Open Compute Project. They are only converted, never computed with.
    E4M3,
    E5M2,
    /// The 8-bit formats with no infinity, no negative zero, and 0x80 as their one NaN.
    E4M3Fnuz,
    E5M2Fnuz,
}

impl Format {
    const NAMES: [(Format, &str); 8] = [
        (Self::F16, "f16"),
        (Self::F32, "f32"),
        (Self::F64, "f64"),
        (Self::BF16, "bf16"),
        (Self::E4M3, "e4m3"),
        (Self::E5M2, "e5m2"),
        (Self::E4M3Fnuz, "e4m3fnuz"),
        (Self::E5M2Fnuz, "e5m2fnuz"),
    ];

    pub fn bits(self) -> u32 {
        match self {
            Self::F16 | Self::BF16 => 16,
            Self::F32 => 32,
            Self::F64 => 64,
            _ => 8,
        }
    }

    pub fn fraction_bits(self) -> u32 {
        match self {
            Self::F16 => 10,
            Self::F32 => 23,
            Self::F64 => 52,
            Self::BF16 => 7,
            Self::E4M3 | Self::E4M3Fnuz => 3,
            Self::E5M2 | Self::E5M2Fnuz => 2,
        }
    }

    pub fn sign(self) -> u64 {
        1 << (self.bits() - 1)
    }

    pub fn least_normal(self) -> u64 {
        1 << self.fraction_bits()
    }

    pub fn infinity(self) -> u64 {
        self.sign() - self.least_normal()
    }

    /// What the exponent field holds in 1.0.
    pub fn bias(self) -> i64 {
        (self.infinity() >> (self.fraction_bits() + 1)) as i64
    }

    /// The quiet NaN with no sign and no payload.
    pub fn nan(self) -> u64 {
        self.infinity() | self.least_normal() >> 1
    }

    /// The nearest value of a format of over 8 bits.
    pub fn encode(self, value: f64) -> u64 {
        // `half` rounds an f64 twice.
        fn nearest<F: Float>(value: f64) -> u64
        where
            Double: FloatConvert<F>,
        {
            let double = Double::from_bits(value.to_bits().into());
            double.convert(&mut false).value.to_bits() as u64
        }
        match self {
            Self::F16 => nearest::<Half>(value),
            Self::BF16 => nearest::<BFloat>(value),
            Self::F32 => (value as f32).to_bits().into(),
            _ => value.to_bits(),
        }
    }

    /// The exact value, in a format of over 8 bits.
    pub fn decode(self, bits: u64) -> f64 {
        match self {
            Self::F16 => half::f16::from_bits(bits as u16).to_f64(),
            Self::BF16 => f32::from_bits((bits as u32) << 16).into(),
            Self::F32 => f32::from_bits(bits as u32).into(),
            _ => f64::from_bits(bits),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Lane {
    Int(u8),
    Float(Format),
}

impl Lane {
    pub fn bits(self) -> u32 {
        match self {
            Self::Int(bits) => bits.into(),
            Self::Float(format) => format.bits(),
        }
    }
}

/// Values are plain bits, so a type belongs to the operator that reads them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Ty {
    pub lane: Lane,
    pub lanes: u8,
}

impl Ty {
    pub const BOOL: Ty = Ty::int(1);
    pub const I32: Ty = Ty::int(32);
    pub const BF16: Ty = Ty::float(Format::BF16);
    pub const F32: Ty = Ty::float(Format::F32);
    pub const F64: Ty = Ty::float(Format::F64);

    /// Over 64 bits, this is a vector of words.
    pub const fn int(bits: u32) -> Self {
        if bits > 64 {
            return Self {
                lane: Lane::Int(32),
                lanes: (bits / 32) as u8,
            };
        }
        Self {
            lane: Lane::Int(bits as u8),
            lanes: 1,
        }
    }

    pub const fn float(format: Format) -> Self {
        Self {
            lane: Lane::Float(format),
            lanes: 1,
        }
    }

    pub fn bits(self) -> u32 {
        self.lane.bits() * u32::from(self.lanes)
    }

    pub fn scalar(self) -> Self {
        Self { lanes: 1, ..self }
    }

    pub fn format(self) -> Option<Format> {
        match self.lane {
            Lane::Float(format) => Some(format),
            Lane::Int(_) => None,
        }
    }

    /// The format of a type that is known to be a float's.
    pub fn float_format(self) -> Format {
        self.format().expect("the type is a float's")
    }

    /// Every lane set to `lane`.
    pub fn splat(self, lane: u64) -> u64 {
        let width = self.lane.bits();
        (0..u32::from(self.lanes)).fold(0, |bits, index| {
            bits | (lane & mask(width)) << (index * width)
        })
    }

    pub fn split(self, bits: u64) -> impl Iterator<Item = u64> {
        let width = self.lane.bits();
        (0..u32::from(self.lanes)).map(move |index| bits >> (index * width) & mask(width))
    }

    /// Reads `i32`, `f16`, `v2f16` and their like, with lanes of up to 64 bits.
    pub fn parse(text: &str) -> Option<Self> {
        let (lanes, lane) = match text.strip_prefix('v') {
            Some(rest) => {
                let (count, lane) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit())?);
                (count.parse().ok()?, lane)
            }
            None => (1, text),
        };
        let lane = match lane.strip_prefix('i') {
            Some(bits) => Lane::Int(bits.parse().ok()?),
            None => Lane::Float(Format::NAMES.iter().find(|(_, name)| *name == lane)?.0),
        };
        Some(Self { lane, lanes })
            .filter(|ty| lane.bits() <= 64 && (1..=WIDEST).contains(&ty.bits()))
    }
}

impl fmt::Display for Ty {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.lanes > 1 {
            write!(out, "v{}", self.lanes)?;
        }
        match self.lane {
            Lane::Int(bits) => write!(out, "i{bits}"),
            Lane::Float(format) => out.write_str(Format::NAMES[format as usize].1),
        }
    }
}
