use std::collections::BTreeSet;
use std::num::FpCategory;

use half::f16;

use super::{QUIETS, cases, only, results, ty};
use crate::meaning::{Format, Mode, Op, Operator, Ty, class, mask};

const FORMATS: [Format; 3] = [Format::F16, Format::F32, Format::F64];

/// Any NaN that Rust gives stands for the freedom to give any quiet one.
fn assert_gives(operator: Operator, args: &[u64], expected: u64) {
    let format = operator.ty.format().expect("the result is a float");
    let expected = Some(expected).filter(|&bits| !format.decode(bits).is_nan());
    assert_eq!(only(operator, args), expected, "{operator} {args:x?}");
    if expected.is_none() {
        assert_eq!(results(QUIETS, operator, args), [format.nan()].into());
    }
}

macro_rules! arithmetic {
    ($op:expr, $operands:expr) => {{
        let [a, b, c] = $operands;
        match $op {
            Op::FAdd => a + b,
            Op::FSub => a - b,
            Op::FMul => a * b,
            Op::FDiv => a / b,
            Op::FRem => a % b,
            Op::Fma => a.mul_add(b, c),
            Op::Sqrt => a.sqrt(),
            Op::Floor => a.floor(),
            Op::Ceil => a.ceil(),
            Op::FTrunc => a.trunc(),
            Op::RoundEven => a.round_ties_even(),
            Op::Round => a.round(),
            _ => a,
        }
    }};
}

/// The nearest f16. The sticky bit keeps `half`, which reads only an f32, from rounding twice.
fn nearest_half(value: f64) -> u64 {
    let single = value as f32;
    let overshoots = f64::from(single).abs() > value.abs();
    let is_inexact = f64::from(single) != value && !value.is_nan();
    let odd = (single.to_bits() - u32::from(overshoots)) | u32::from(is_inexact);
    f16::from_f32(f32::from_bits(odd)).to_bits().into()
}

#[test]
fn arithmetic_agrees_with_rust() {
    use Op::*;
    let rounding = [Floor, Ceil, FTrunc, RoundEven, Round, Canonicalize];
    for op in [FAdd, FSub, FMul, FDiv, FRem, Fma, Sqrt]
        .into_iter()
        .chain(rounding)
    {
        for format in FORMATS {
            let operator = Operator::new(op, Ty::float(format));
            for args in cases(operator) {
                let operands = [0, 1, 2].map(|at| format.decode(*args.get(at).unwrap_or(&0)));
                let expected = match format {
                    Format::F16 => nearest_half(arithmetic!(op, operands)),
                    Format::F32 => arithmetic!(op, operands.map(|x| x as f32)).to_bits().into(),
                    _ => arithmetic!(op, operands).to_bits(),
                };
                assert_gives(operator, &args, expected);
            }
        }
    }
}

#[test]
fn compares_and_moves_agree_with_rust() {
    use Op::*;
    for op in [
        Oeq, One, Olt, Ole, Uno, AtMost, FNeg, FAbs, Copysign, IsClass,
    ] {
        let operator = Operator::new(op, ty("f32"));
        for args in cases(operator) {
            let [a, b] = [args[0], args[args.len() - 1]].map(|bits| f32::from_bits(bits as u32));
            let expected: u64 = match op {
                Oeq => (a == b).into(),
                One => a.partial_cmp(&b).is_some_and(|order| order.is_ne()).into(),
                Olt => (a < b).into(),
                Ole => (a <= b).into(),
                Uno => a.partial_cmp(&b).is_none().into(),
                AtMost => (a <= b && a.total_cmp(&b).is_le()).into(),
                FNeg => (-a).to_bits().into(),
                FAbs => a.abs().to_bits().into(),
                Copysign => a.copysign(b).to_bits().into(),
                _ => (class_of(a) & args[1] as u16 != 0).into(),
            };
            assert_eq!(
                only(operator, &args),
                Some(expected),
                "{operator} {args:x?}"
            );
        }
    }
}

fn class_of(value: f32) -> u16 {
    let both_signs = match value.classify() {
        FpCategory::Nan if value.to_bits() & 1 << 22 == 0 => return class::SIGNALLING,
        FpCategory::Nan => return class::QUIET,
        FpCategory::Infinite => class::INFINITY,
        FpCategory::Zero => class::ZERO,
        FpCategory::Subnormal => class::SUBNORMAL,
        FpCategory::Normal => class::NEGATIVE_NORMAL | class::POSITIVE_NORMAL,
    };
    match value.is_sign_positive() {
        true => both_signs & class::POSITIVE,
        false => both_signs & !class::POSITIVE,
    }
}

#[test]
fn conversions_between_floats_round_once() {
    for (to, from) in FORMATS
        .into_iter()
        .flat_map(|to| FORMATS.map(|from| (to, from)))
    {
        let op = match to.cmp(&from) {
            std::cmp::Ordering::Less => Op::FpTrunc,
            std::cmp::Ordering::Equal => continue,
            std::cmp::Ordering::Greater => Op::FpExt,
        };
        let operator = Operator::convert(op, Ty::float(to), Ty::float(from));
        let just_over_a_tie = vec![from.encode(1.0 + 1.0 / 2048.0) + 1];
        for args in cases(operator).chain([just_over_a_tie]) {
            let value = from.decode(args[0]);
            let expected = match to {
                Format::F16 => nearest_half(value),
                Format::F32 => (value as f32).to_bits().into(),
                _ => value.to_bits(),
            };
            assert_gives(operator, &args, expected);
            assert!(value.is_nan() || to.encode(value) == expected, "{value:e}");
        }
    }
}

#[test]
fn conversions_with_integers_agree_with_rust() {
    for (format, width) in FORMATS
        .into_iter()
        .flat_map(|f| [1, 8, 16, 32, 64].map(|w| (f, w)))
    {
        let (float, int) = (Ty::float(format), Ty::int(width));
        let signed = (Op::FpToSi, Op::FpToSiSat, Op::SiToFp, -1 << (width - 1));
        for (strict, saturating, back, least) in
            [signed, (Op::FpToUi, Op::FpToUiSat, Op::UiToFp, 0)]
        {
            let most = least + (1i128 << width) - 1;
            let [strict, saturating] =
                [strict, saturating].map(|op| Operator::convert(op, int, float));
            for args in cases(strict) {
                let value = format.decode(args[0]);
                let clamped = (value as i128).clamp(least, most);
                let bits = Some(clamped as u64 & mask(width));
                assert_eq!(only(saturating, &args), bits, "{saturating} {value:e}");
                let fits = clamped == value as i128 && !value.is_nan();
                assert_eq!(
                    only(strict, &args),
                    bits.filter(|_| fits),
                    "{strict} {value:e}"
                );
            }
            let back = Operator::convert(back, float, int);
            for args in cases(back) {
                let number = (i128::from(args[0]) - least).rem_euclid(1 << width) + least;
                let expected = match format {
                    Format::F16 => nearest_half(number as f64),
                    Format::F32 => (number as f32).to_bits().into(),
                    _ => (number as f64).to_bits(),
                };
                assert_gives(back, &args, expected);
            }
        }
    }
}

const ONE: u64 = 0x3f80_0000;
const NAN: u64 = 0x7fc0_0000;
const SIGNALLING: u64 = 0xff80_0001;
const SIGN: u64 = 0x8000_0000;

fn single(mode: Mode, op: Op, args: &[u64]) -> BTreeSet<u64> {
    results(mode, Operator::new(op, ty("f32")), args)
}

#[test]
fn each_min_and_max_treats_nans_as_its_table_says() {
    // What 1.0 gives with a quiet NaN, and with a signalling one.
    let table: [([Op; 2], &[u64], &[u64]); 5] = [
        ([Op::Minimum, Op::Maximum], &[NAN], &[NAN]),
        ([Op::Minimumnum, Op::Maximumnum], &[ONE], &[ONE]),
        ([Op::MinnumIeee, Op::MaxnumIeee], &[ONE], &[NAN]),
        ([Op::Minnum, Op::Maxnum], &[ONE], &[ONE, NAN]),
        ([Op::FMin, Op::FMax], &[ONE, NAN], &[ONE, NAN]),
    ];
    for ([min, max], with_quiet, with_signalling) in table {
        for op in [min, max] {
            assert!(
                single(QUIETS, op, &[ONE, NAN]).iter().eq(with_quiet),
                "{op:?}"
            );
            assert!(
                single(QUIETS, op, &[SIGNALLING, ONE])
                    .iter()
                    .eq(with_signalling),
                "{op:?}"
            );
            assert_eq!(single(QUIETS, op, &[SIGNALLING, NAN]), [NAN].into());
        }
        for args in cases(Operator::new(min, ty("f32"))) {
            let mut sorted = [args[0], args[1]].map(|bits| f32::from_bits(bits as u32));
            sorted.sort_by(f32::total_cmp);
            for (op, expected) in [min, max].into_iter().zip(sorted) {
                let is_right = single(QUIETS, op, &args) == [expected.to_bits().into()].into();
                assert!(
                    is_right || sorted.iter().any(|x| x.is_nan()),
                    "{op:?} {args:x?}"
                );
            }
        }
    }
}

#[test]
fn only_canonicalize_is_sure_to_quiet() {
    let mode = Mode::default();
    assert_eq!(
        single(mode, Op::FMul, &[SIGNALLING, ONE]),
        [NAN, SIGNALLING, SIGNALLING ^ SIGN].into()
    );
    assert_eq!(
        single(mode, Op::FSub, &[ONE, SIGNALLING]),
        [NAN, SIGNALLING, SIGNALLING ^ SIGN].into()
    );
    assert_eq!(
        single(mode, Op::Minimumnum, &[SIGNALLING, ONE]),
        [ONE].into()
    );
    assert_eq!(single(mode, Op::FDiv, &[0, 0]), [NAN].into());
    assert_eq!(single(mode, Op::Canonicalize, &[SIGNALLING]), [NAN].into());
}

#[test]
fn flushing_reaches_the_arithmetic_of_its_formats_alone() {
    let flush = Mode {
        flush_f32: true,
        ..QUIETS
    };
    assert_eq!(
        single(flush, Op::FMul, &[SIGN | 1, 0x7f00_0000]),
        [SIGN].into()
    );
    assert_eq!(
        single(flush, Op::FMul, &[0x0080_0000, 0xbf00_0000]),
        [SIGN].into()
    );
    assert_eq!(single(flush, Op::Ceil, &[1]), [0].into());
    assert_eq!(single(flush, Op::Oeq, &[1, SIGN]), [1].into());
    assert_eq!(single(flush, Op::Maximum, &[1, SIGN]), [0].into());
    assert_eq!(single(flush, Op::FNeg, &[1]), [SIGN | 1].into());
    assert_eq!(single(QUIETS, Op::Flush, &[SIGN | 1]), [SIGN].into());
    assert_eq!(
        results(flush, Operator::new(Op::FAdd, ty("f16")), &[1, 1]),
        [2].into()
    );
}

#[test]
fn fmuladd_may_round_once_or_twice() {
    let (a, square) = (1.0f32 + f32::EPSILON, -(1.0 + 2.0 * f32::EPSILON));
    let args = [a, a, square].map(|x| u64::from(x.to_bits()));
    let fused = a.mul_add(a, square).to_bits().into();
    assert_eq!(single(QUIETS, Op::FMulAdd, &args), [0, fused].into());
    assert_ne!(fused, 0);
}
