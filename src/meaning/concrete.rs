//! Meanings over concrete bits. Where a meaning allows several results, [`Choices`] picks.

use rustc_apfloat::ieee::{BFloat, Double, Half, Single};
use rustc_apfloat::{Float, FloatConvert, Round};
use smallvec::SmallVec;

use super::{BitOp, Domain, FloatOp, Format, Mode, Operator, Rounding, apply, mask};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Word {
    bits: u128,
    width: u32,
}

impl Word {
    pub fn new(width: u32, bits: u64) -> Self {
        Self::wrapping(width, bits.into())
    }

    fn wrapping(width: u32, bits: u128) -> Self {
        Self {
            bits: bits & (u128::MAX >> (128 - width)),
            width,
        }
    }

    pub fn bits(self) -> u64 {
        self.bits as u64
    }

    pub fn width(self) -> u32 {
        self.width
    }

    pub fn wide_bits(self) -> u128 {
        self.bits
    }

    pub fn is_zero(self) -> bool {
        self.bits == 0
    }

    fn signed(self) -> i128 {
        (self.bits << (128 - self.width)) as i128 >> (128 - self.width)
    }
}

/// A path through the free choices of an evaluation. The default takes the first option of each.
#[derive(Clone, Debug, Default)]
pub struct Choices {
    /// For each choice met so far: the option taken, and how many there were.
    path: Vec<(usize, usize)>,
    position: usize,
    /// The bits to try where any value or any NaN will do.
    hints: Vec<u64>,
    met_open_choice: bool,
}

impl Choices {
    pub fn with_hints(hints: Vec<u64>) -> Self {
        Self {
            hints,
            ..Self::default()
        }
    }

    /// Whether the last evaluation met a choice.
    pub fn were_made(&self) -> bool {
        self.position > 0
    }

    /// Whether the paths so far met only choices whose every option is tried.
    pub fn are_all_listed(&self) -> bool {
        !self.met_open_choice
    }

    /// Steps to the next path, so that a loop of evaluations sees every result. False after the last.
    pub fn advance(&mut self) -> bool {
        self.path.truncate(self.position);
        self.position = 0;
        while let Some((taken, options)) = self.path.pop() {
            if taken + 1 < options {
                self.path.push((taken + 1, options));
                return true;
            }
        }
        false
    }

    /// One of this many options.
    pub fn pick(&mut self, options: usize) -> usize {
        if self.position == self.path.len() {
            self.path.push((0, options));
        }
        self.position += 1;
        self.path[self.position - 1].0
    }

    fn pick_from(&mut self, first: u64, shape: impl Fn(u64) -> u64) -> u64 {
        self.met_open_choice = true;
        let mut options: SmallVec<[u64; 8]> = SmallVec::from_slice(&[first]);
        for option in self.hints.iter().map(|&hint| shape(hint)) {
            if !options.contains(&option) {
                options.push(option);
            }
        }
        options[self.pick(options.len())]
    }
}

#[derive(Clone, Debug, Default)]
pub struct Concrete {
    pub choices: Choices,
}

impl Concrete {
    /// Flips every bit, also of a word wider than 64.
    pub fn invert(&self, word: Word) -> Word {
        Word::wrapping(word.width, !word.bits)
    }

    pub fn apply(&mut self, mode: Mode, operator: Operator, args: &[u64]) -> u64 {
        let types = operator.operands();
        let words: SmallVec<[Word; 4]> = args
            .iter()
            .zip(types)
            .map(|(&bits, ty)| Word::new(ty.bits(), bits))
            .collect();
        apply(self, mode, operator, &words).bits()
    }
}

/// One result of the operator, and whether the meaning allows no other.
pub fn evaluate(mode: Mode, operator: Operator, args: &[u64]) -> (u64, bool) {
    let mut domain = Concrete::default();
    let bits = domain.apply(mode, operator, args);
    (bits, !domain.choices.were_made())
}

impl Domain for Concrete {
    type Value = Word;

    fn width(&self, value: Word) -> u32 {
        value.width
    }

    fn constant(&mut self, width: u32, bits: u64) -> Word {
        Word::new(width, bits)
    }

    fn bits(&mut self, op: BitOp, a: Word, b: Word) -> Word {
        let count = u32::try_from(b.bits).unwrap_or(u32::MAX);
        let bits = match op {
            BitOp::Add => a.bits.wrapping_add(b.bits),
            BitOp::Sub => a.bits.wrapping_sub(b.bits),
            BitOp::Mul => a.bits.wrapping_mul(b.bits),
            BitOp::UDiv => a.bits.checked_div(b.bits).unwrap_or(u128::MAX),
            BitOp::URem => a.bits.checked_rem(b.bits).unwrap_or(a.bits),
            BitOp::And => a.bits & b.bits,
            BitOp::Or => a.bits | b.bits,
            BitOp::Xor => a.bits ^ b.bits,
            BitOp::Shl => a.bits.checked_shl(count).unwrap_or(0),
            BitOp::LShr => a.bits.checked_shr(count).unwrap_or(0),
            BitOp::AShr => (a.signed() >> count.min(127)) as u128,
            BitOp::Eq => return Word::new(1, (a.bits == b.bits).into()),
            BitOp::Ult => return Word::new(1, (a.bits < b.bits).into()),
            BitOp::Slt => return Word::new(1, (a.signed() < b.signed()).into()),
        };
        Word::wrapping(a.width, bits)
    }

    fn select(&mut self, test: Word, yes: Word, no: Word) -> Word {
        if test.bits == 1 { yes } else { no }
    }

    fn extract(&mut self, value: Word, low: u32, width: u32) -> Word {
        Word::wrapping(width, value.bits >> low)
    }

    fn concat(&mut self, high: Word, low: Word) -> Word {
        Word::wrapping(high.width + low.width, high.bits << low.width | low.bits)
    }

    fn extend(&mut self, value: Word, width: u32, signed: bool) -> Word {
        Word::wrapping(
            width,
            if signed {
                value.signed() as u128
            } else {
                value.bits
            },
        )
    }

    fn float(&mut self, op: FloatOp, format: Format, args: &[Word]) -> Word {
        match format {
            Format::F16 => compute::<Half>(op, format, args),
            Format::BF16 => compute::<BFloat>(op, format, args),
            Format::F32 => compute::<Single>(op, format, args),
            _ => compute::<Double>(op, format, args),
        }
    }

    fn either(&mut self, a: Word, b: Word) -> Word {
        if a == b || self.choices.pick(2) == 0 {
            a
        } else {
            b
        }
    }

    fn any_if(&mut self, test: Word, value: Word) -> Word {
        if test.bits == 0 {
            return value;
        }
        Word::new(
            value.width,
            self.choices.pick_from(0, |hint| hint & mask(value.width)),
        )
    }

    fn quiet_nan_if(&mut self, test: Word, format: Format, value: Word) -> Word {
        if test.bits == 0 {
            return value;
        }
        let as_nan = |hint: u64| hint & mask(value.width) | format.nan();
        Word::new(value.width, self.choices.pick_from(format.nan(), as_nan))
    }
}

fn compute<F: Float>(op: FloatOp, format: Format, args: &[Word]) -> Word
where
    Double: FloatConvert<F>,
{
    let arg = |index: usize| F::from_bits(args[index].bits);
    let from_double = |value: f64, rounding: Rounding| -> F {
        Double::from_bits(value.to_bits().into())
            .convert_r(round(rounding), &mut false)
            .value
    };
    let result = match op {
        FloatOp::Add => (arg(0) + arg(1)).value,
        FloatOp::Mul => (arg(0) * arg(1)).value,
        FloatOp::Div => (arg(0) / arg(1)).value,
        FloatOp::Fma => arg(0).mul_add(arg(1), arg(2)).value,
        FloatOp::Rem => from_double(
            format.decode(args[0].bits()) % format.decode(args[1].bits()),
            Rounding::NearestEven,
        ),
        // f64 has over twice the digits of f32, so rounding a root twice changes nothing.
        FloatOp::Sqrt => from_double(format.decode(args[0].bits()).sqrt(), Rounding::NearestEven),
        FloatOp::ToIntegral(rounding) => arg(0).round_to_integral(round(rounding)).value,
        FloatOp::FromFloat(from, rounding) => from_double(from.decode(args[0].bits()), rounding),
        FloatOp::FromInt { signed: true } => F::from_i128(args[0].signed()).value,
        FloatOp::FromInt { signed: false } => F::from_u128(args[0].bits).value,
        FloatOp::ToInt { width, .. } => {
            return Word::wrapping(width, format.decode(args[0].bits()) as i128 as u128);
        }
    };
    Word::wrapping(format.bits(), result.to_bits())
}

fn round(rounding: Rounding) -> Round {
    match rounding {
        Rounding::NearestEven => Round::NearestTiesToEven,
        Rounding::NearestAway => Round::NearestTiesToAway,
        Rounding::Down => Round::TowardNegative,
        Rounding::Up => Round::TowardPositive,
        Rounding::TowardZero => Round::TowardZero,
    }
}
