//! The meaning of the operations on floats, after LLVM's LangRef.

use smallvec::SmallVec;

use super::{BitOp, Domain, FloatOp, Format, Mode, Op, Operator, Rounding, fp8, mask};

/// The floats of one format, under one mode.
#[derive(Clone, Copy)]
pub struct Floats {
    pub format: Format,
    pub mode: Mode,
}

pub fn apply<D: Domain>(d: &mut D, mode: Mode, operator: Operator, args: &[D::Value]) -> D::Value {
    let Operator { op, ty, from } = operator;
    let format = from
        .format()
        .or(ty.format())
        .expect("a float operator has a float type");
    let f = Floats { format, mode };
    let a = args[0];
    let b = *args.get(1).unwrap_or(&a);
    let integral = |rounding: Rounding| FloatOp::ToIntegral(rounding);
    match op {
        Op::FNeg => f.negate(d, a),
        Op::FAbs => f.magnitude(d, a),
        Op::Copysign => {
            let (magnitude, sign) = (f.magnitude(d, a), d.with(BitOp::And, b, format.sign()));
            d.or(magnitude, sign)
        }
        Op::Flush => f.flush(d, a),
        Op::AssumeNumber => {
            let nan = f.is_nan(d, a);
            d.any_if(nan, a)
        }
        Op::IsClass => f.is_class(d, a, b),
        Op::AtMost => {
            let (unordered, above) = (f.unordered(d, a, b), f.below(d, b, a));
            let fails = d.or(unordered, above);
            d.not(fails)
        }
        Op::Oeq | Op::One | Op::Olt | Op::Ole | Op::Uno => f.compare(d, op, a, b),
        Op::FAdd => f.arithmetic(d, FloatOp::Add, args),
        Op::FMul => f.arithmetic(d, FloatOp::Mul, args),
        Op::FDiv => f.arithmetic(d, FloatOp::Div, args),
        Op::FRem => f.arithmetic(d, FloatOp::Rem, args),
        Op::Fma => f.arithmetic(d, FloatOp::Fma, args),
        Op::Sqrt => f.arithmetic(d, FloatOp::Sqrt, args),
        Op::Floor => f.arithmetic(d, integral(Rounding::Down), args),
        Op::Ceil => f.arithmetic(d, integral(Rounding::Up), args),
        Op::FTrunc => f.arithmetic(d, integral(Rounding::TowardZero), args),
        Op::RoundEven => f.arithmetic(d, integral(Rounding::NearestEven), args),
        Op::Round => f.arithmetic(d, integral(Rounding::NearestAway), args),
        Op::FSub => {
            let negated = f.negate(d, b);
            let inputs = [a, negated].map(|x| f.read(d, x));
            let difference = d.float(FloatOp::Add, format, &inputs);
            f.finish(d, difference, args)
        }
        Op::FMulAdd => {
            let fused = f.arithmetic(d, FloatOp::Fma, args);
            let product = f.arithmetic(d, FloatOp::Mul, &[a, b]);
            let unfused = f.arithmetic(d, FloatOp::Add, &[product, args[2]]);
            d.either(fused, unfused)
        }
        Op::Canonicalize => f.finish(d, a, &[]),
        Op::FpExt | Op::FpTrunc | Op::FpTruncStochastic => {
            let to = Floats {
                format: ty.format().expect("the result is a float"),
                mode,
            };
            convert(d, f, to, a, op == Op::FpTruncStochastic)
        }
        Op::SiToFp | Op::UiToFp => d.float(
            FloatOp::FromInt {
                signed: op == Op::SiToFp,
            },
            format,
            &[a],
        ),
        Op::FpToSi | Op::FpToUi | Op::FpToSiSat | Op::FpToUiSat => {
            f.to_integer(d, op, ty.bits(), a)
        }
        _ => f.extremum(d, op, a, b),
    }
}

fn convert<D: Domain>(
    d: &mut D,
    from: Floats,
    to: Floats,
    a: D::Value,
    stochastic: bool,
) -> D::Value {
    if from.format.bits() == 8 {
        return fp8::widen(d, from.format, to, a);
    }
    let input = from.read(d, a);
    let rounded = |d: &mut D, rounding: Rounding| match to.format.bits() {
        8 => fp8::narrow(d, from.format, to.format, rounding, input),
        _ => d.float(
            FloatOp::FromFloat(from.format, rounding),
            to.format,
            &[input],
        ),
    };
    let result = if stochastic {
        // No document says how the seed picks between the two neighbours.
        let (down, up) = (rounded(d, Rounding::Down), rounded(d, Rounding::Up));
        d.either(down, up)
    } else {
        rounded(d, Rounding::NearestEven)
    };
    if to.format.bits() == 8 {
        return result;
    }
    let quiet = to.finish(d, result, &[]);
    if to.mode.quiets {
        return quiet;
    }
    // A signalling NaN may stay one, with whatever payload fits.
    let signalling = d.with(BitOp::And, quiet, !(to.format.least_normal() >> 1));
    let (signals, has_payload) = (from.signals(d, a), to.is_nan(d, signalling));
    let passes = d.and(signals, has_payload);
    let passed = d.select(passes, signalling, quiet);
    d.either(quiet, passed)
}

impl Floats {
    pub fn magnitude<D: Domain>(self, d: &mut D, a: D::Value) -> D::Value {
        d.with(BitOp::And, a, !self.format.sign())
    }

    fn negate<D: Domain>(self, d: &mut D, a: D::Value) -> D::Value {
        d.with(BitOp::Xor, a, self.format.sign())
    }

    fn magnitude_at_least<D: Domain>(self, d: &mut D, a: D::Value, bits: u64) -> D::Value {
        let magnitude = self.magnitude(d, a);
        d.at_least(magnitude, bits)
    }

    fn is_nan<D: Domain>(self, d: &mut D, a: D::Value) -> D::Value {
        self.magnitude_at_least(d, a, self.format.infinity() + 1)
    }

    fn signals<D: Domain>(self, d: &mut D, a: D::Value) -> D::Value {
        let (nan, quiet) = (
            self.is_nan(d, a),
            self.magnitude_at_least(d, a, self.format.nan()),
        );
        d.bits(BitOp::Xor, nan, quiet)
    }

    fn unordered<D: Domain>(self, d: &mut D, a: D::Value, b: D::Value) -> D::Value {
        let [a, b] = [a, b].map(|x| self.is_nan(d, x));
        d.or(a, b)
    }

    fn flush<D: Domain>(self, d: &mut D, a: D::Value) -> D::Value {
        let normal = self.magnitude_at_least(d, a, self.format.least_normal());
        let zero = d.with(BitOp::And, a, self.format.sign());
        d.select(normal, a, zero)
    }

    /// The value as arithmetic sees it.
    fn read<D: Domain>(self, d: &mut D, a: D::Value) -> D::Value {
        if self.mode.flushes(self.format) {
            self.flush(d, a)
        } else {
            a
        }
    }

    /// The order of numbers, with -0 below +0.
    fn below<D: Domain>(self, d: &mut D, a: D::Value, b: D::Value) -> D::Value {
        let [a, b] = [a, b].map(|x| {
            let (negative, flipped) = (d.top_bit(x), d.with(BitOp::Xor, x, !self.format.sign()));
            d.select(negative, flipped, x)
        });
        d.bits(BitOp::Slt, a, b)
    }

    fn compare<D: Domain>(self, d: &mut D, op: Op, a: D::Value, b: D::Value) -> D::Value {
        let unordered = self.unordered(d, a, b);
        let [a, b] = [a, b].map(|x| {
            let x = self.read(d, x);
            let (nonzero, zero) = (self.magnitude_at_least(d, x, 1), d.like(x, 0));
            d.select(nonzero, x, zero)
        });
        let (below, equal) = (self.below(d, a, b), d.bits(BitOp::Eq, a, b));
        let holds = match op {
            Op::Uno => return unordered,
            Op::Oeq => equal,
            Op::One => d.not(equal),
            Op::Olt => below,
            _ => d.or(below, equal),
        };
        let ordered = d.not(unordered);
        d.and(ordered, holds)
    }

    fn is_class<D: Domain>(self, d: &mut D, a: D::Value, classes: D::Value) -> D::Value {
        let format = self.format;
        let negative = d.top_bit(a);
        // The least magnitude of each class, and its bit when negative and when positive.
        let steps = [
            (0, 5, 6),
            (1, 4, 7),
            (format.least_normal(), 3, 8),
            (format.infinity(), 2, 9),
            (format.infinity() + 1, 0, 0),
            (format.nan(), 1, 1),
        ];
        steps
            .into_iter()
            .fold(negative, |so_far, (least, if_negative, if_positive)| {
                let [minus, plus] =
                    [if_negative, if_positive].map(|bit| d.extract(classes, bit, 1));
                let (reached, listed) = (
                    self.magnitude_at_least(d, a, least),
                    d.select(negative, minus, plus),
                );
                d.select(reached, listed, so_far)
            })
    }

    fn arithmetic<D: Domain>(self, d: &mut D, op: FloatOp, args: &[D::Value]) -> D::Value {
        let inputs: SmallVec<[D::Value; 3]> = args.iter().map(|&x| self.read(d, x)).collect();
        let result = d.float(op, self.format, &inputs);
        self.finish(d, result, args)
    }

    /// Flushes a result, and frees a NaN to be any quiet NaN or, if the mode allows, one of `args`
    /// with either sign.
    pub fn finish<D: Domain>(self, d: &mut D, result: D::Value, args: &[D::Value]) -> D::Value {
        let (nan, flushed) = (self.is_nan(d, result), self.read(d, result));
        let result = d.quiet_nan_if(nan, self.format, flushed);
        if self.mode.quiets || args.is_empty() {
            return result;
        }
        // The first signalling operand, or freely a later one. Few choices keep the paths few.
        let (mut passes, mut passed) = (d.constant(1, 0), result);
        for (index, &arg) in args.iter().enumerate() {
            let signals = self.signals(d, arg);
            let signals = d.and(nan, signals);
            let later = d.select(signals, arg, passed);
            let earlier = d.select(passes, passed, later);
            passed = if index == 0 {
                later
            } else {
                d.either(earlier, later)
            };
            passes = d.or(passes, signals);
        }
        let negated = self.negate(d, passed);
        let negated = d.select(passes, negated, result);
        let signed = d.either(passed, negated);
        d.either(result, signed)
    }

    /// The ten kinds of min and max differ only in which NaN operands they skip.
    fn extremum<D: Domain>(self, d: &mut D, op: Op, a: D::Value, b: D::Value) -> D::Value {
        let [x, y] = [a, b].map(|value| self.read(d, value));
        let takes_x = if op.is_float_min() {
            self.below(d, x, y)
        } else {
            self.below(d, y, x)
        };
        let of_numbers = d.select(takes_x, x, y);
        let (x_nan, y_nan) = (self.is_nan(d, x), self.is_nan(d, y));
        let unless_y = d.select(y_nan, x, of_numbers);
        let skipping = d.select(x_nan, y, unless_y);
        let any_nan = d.or(x_nan, y_nan);
        let [x_signals, y_signals] = [x, y].map(|value| self.signals(d, value));
        let (signals, never) = (d.or(x_signals, y_signals), d.constant(1, 0));
        let poisoned = match op {
            Op::Minimum | Op::Maximum => any_nan,
            Op::Minimumnum | Op::Maximumnum => never,
            Op::MinnumIeee | Op::MaxnumIeee => signals,
            Op::Minnum | Op::Maxnum => d.either(never, signals),
            Op::FMin | Op::FMax => d.either(never, any_nan),
            _ => unreachable!("{} is no float operation", op.name()),
        };
        let nan = d.like(a, self.format.nan());
        let result = d.select(poisoned, nan, skipping);
        self.finish(d, result, &[a, b])
    }

    fn to_integer<D: Domain>(self, d: &mut D, op: Op, width: u32, a: D::Value) -> D::Value {
        let signed = matches!(op, Op::FpToSi | Op::FpToSiSat);
        let value_bits = width - u32::from(signed);
        let limit = self.format.encode(f64::from(value_bits).exp2());
        let whole = d.float(FloatOp::ToIntegral(Rounding::TowardZero), self.format, &[a]);
        // The least integer fits, so a negative number must be beyond it.
        let negative_limit = if signed {
            (limit + 1).min(self.format.infinity())
        } else {
            1
        };
        let [over, under] =
            [limit, negative_limit].map(|bits| self.magnitude_at_least(d, whole, bits));
        let negative = d.top_bit(a);
        let (outside, nan) = (d.select(negative, under, over), self.is_nan(d, a));
        let exact = d.float(FloatOp::ToInt { signed, width }, self.format, &[a]);
        if matches!(op, Op::FpToSi | Op::FpToUi) {
            let undefined = d.or(outside, nan);
            return d.any_if(undefined, exact);
        }
        let [least, most, zero] =
            [!mask(value_bits), mask(value_bits), 0].map(|bits| d.like(exact, bits));
        let bound = d.select(negative, least, most);
        let clamped = d.select(outside, bound, exact);
        d.select(nan, zero, clamped)
    }
}
