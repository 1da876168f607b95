//! Conversions to and from the four 8-bit float formats.

use super::float::Floats;
use super::{BitOp, Domain, FloatOp, Format, Mode, Rounding};

struct Layout {
    bias: i32,
    /// The code of the largest finite number.
    largest: u64,
    unsigned_zero: bool,
}

fn layout(format: Format) -> Layout {
    let (bias, largest, unsigned_zero) = match format {
        Format::E4M3 => (7, 0x7e, false),
        Format::E5M2 => (15, 0x7b, false),
        Format::E4M3Fnuz => (8, 0x7f, true),
        _ => (16, 0x7f, true),
    };
    Layout {
        bias,
        largest,
        unsigned_zero,
    }
}

/// A code shifted up by this much is an f32 with the same fraction and exponent field.
fn alignment(format: Format) -> u64 {
    (Format::F32.fraction_bits() - format.fraction_bits()).into()
}

/// Multiplies an f32 by a power of two.
fn scale<D: Domain>(d: &mut D, value: D::Value, exponent: i32) -> D::Value {
    let factor = d.constant(32, Format::F32.encode(f64::from(exponent).exp2()));
    d.float(FloatOp::Mul, Format::F32, &[value, factor])
}

pub fn widen<D: Domain>(d: &mut D, format: Format, to: Floats, code: D::Value) -> D::Value {
    let Layout {
        bias,
        largest,
        unsigned_zero,
    } = layout(format);
    let magnitude = d.with(BitOp::And, code, 0x7f);
    let wide = d.extend(magnitude, 32, false);
    let aligned = d.with(BitOp::Shl, wide, alignment(format));
    let mut value = scale(d, aligned, 127 - bias);
    let nan = match format {
        _ if unsigned_zero => d.with(BitOp::Eq, code, 0x80),
        Format::E4M3 => d.at_least(magnitude, largest + 1),
        _ => {
            let infinite = d.with(BitOp::Eq, magnitude, largest + 1);
            let infinity = d.constant(32, Format::F32.infinity());
            value = d.select(infinite, infinity, value);
            d.at_least(magnitude, largest + 2)
        }
    };
    let (sign, unsigned) = (d.top_bit(code), d.extract(value, 0, 31));
    let (number, some_nan) = (d.concat(sign, unsigned), d.constant(32, Format::F32.nan()));
    let single = d.select(nan, some_nan, number);
    let result = d.float(
        FloatOp::FromFloat(Format::F32, Rounding::NearestEven),
        to.format,
        &[single],
    );
    to.finish(d, result, &[])
}

/// Past the largest finite number, and for NaN, the result depends on the cpu's mode and is left open.
pub fn narrow<D: Domain>(
    d: &mut D,
    from: Format,
    format: Format,
    rounding: Rounding,
    a: D::Value,
) -> D::Value {
    let Layout {
        bias,
        largest,
        unsigned_zero,
    } = layout(format);
    let single = d.float(
        FloatOp::FromFloat(from, Rounding::NearestEven),
        Format::F32,
        &[a],
    );
    let magnitude = Floats {
        format: Format::F32,
        mode: Mode::default(),
    }
    .magnitude(d, single);
    let rebias = ((127 - bias) as u64) << Format::F32.fraction_bits();
    let outside = d.at_least(magnitude, (largest << alignment(format)) + rebias + 1);

    // Within one binade the codes are evenly spaced: count the steps, and round the count.
    let exponent = d.with(BitOp::LShr, magnitude, 23);
    let least_exponent = d.constant(32, (128 - bias) as u64);
    let subnormal = d.bits(BitOp::Ult, exponent, least_exponent);
    let exponent = d.select(subnormal, least_exponent, exponent);
    let step = d.with(BitOp::Sub, exponent, format.fraction_bits().into());
    let step = d.with(BitOp::Shl, step, 23);
    let steps = d.float(FloatOp::Div, Format::F32, &[magnitude, step]);
    let steps = d.float(FloatOp::ToIntegral(rounding), Format::F32, &[steps]);
    let steps = d.float(
        FloatOp::ToInt {
            signed: false,
            width: 32,
        },
        Format::F32,
        &[steps],
    );
    let binade = d.bits(BitOp::Sub, exponent, least_exponent);
    let base = d.with(BitOp::Shl, binade, format.fraction_bits().into());
    let code = d.bits(BitOp::Add, base, steps);
    let code = d.extract(code, 0, 7);

    let mut sign = d.top_bit(a);
    if unsigned_zero {
        let nonzero = d.at_least(code, 1);
        sign = d.and(sign, nonzero);
    }
    let signed = d.concat(sign, code);
    d.any_if(outside, signed)
}
