use super::{QUIETS, only, results, ty};
use crate::meaning::{Format, Op, Operator, Ty};

/// Each format, its bias and its largest finite number, as published.
const FORMATS: [(Format, i32, f32); 4] = [
    (Format::E4M3, 7, 448.0),
    (Format::E5M2, 15, 57344.0),
    (Format::E4M3Fnuz, 8, 240.0),
    (Format::E5M2Fnuz, 16, 57344.0),
];

fn decode(format: Format, bias: i32, code: u64) -> f32 {
    let steps = 1 << format.fraction_bits();
    let (exponent, fraction) = ((code as i32 & 0x7f) / steps, code as i32 % steps);
    let fraction = fraction as f32 / steps as f32;
    let magnitude = match (format, code & 0x7f) {
        (Format::E5M2, _) => return half::f16::from_bits((code << 8) as u16).to_f32(),
        (Format::E4M3, 0x7f) => f32::NAN,
        (Format::E4M3Fnuz | Format::E5M2Fnuz, _) if code == 0x80 => f32::NAN,
        _ if exponent == 0 => fraction * 2f32.powi(1 - bias),
        _ => (1.0 + fraction) * 2f32.powi(exponent - bias),
    };
    if code < 0x80 { magnitude } else { -magnitude }
}

#[test]
fn every_code_widens_to_its_number() {
    for (format, bias, largest) in FORMATS {
        let numbers: Vec<f32> = (0..256).map(|code| decode(format, bias, code)).collect();
        let finite = numbers.iter().copied().filter(|number| number.is_finite());
        assert_eq!(finite.reduce(f32::max), Some(largest));
        for wide in [Format::F16, Format::F32, Format::F64] {
            let operator = Operator::convert(Op::FpExt, Ty::float(wide), Ty::float(format));
            for (code, &number) in (0..).zip(&numbers) {
                let expected = (!number.is_nan()).then(|| wide.encode(number.into()));
                assert_eq!(only(operator, &[code]), expected, "{operator} {code:#x}");
            }
        }
    }
}

#[test]
fn numbers_narrow_to_the_nearest_code() {
    for (format, bias, largest) in FORMATS {
        let has_negative_zero = matches!(format, Format::E4M3 | Format::E5M2);
        let [nearest, stochastic] = [Op::FpTrunc, Op::FpTruncStochastic]
            .map(|op| Operator::convert(op, Ty::float(format), ty("f32")));
        let number = |code| decode(format, bias, code);
        for below in (0..0x7f).take_while(|&code| number(code) < largest) {
            let (above, tie) = (below + 1, (number(below) + number(below + 1)) / 2.0);
            let expectations = [
                (number(below), below),
                (tie.next_down(), below),
                (tie, above & !1),
                (tie.next_up(), above),
                (number(above), above),
            ];
            for (value, code) in expectations {
                let sign = u64::from(code != 0 || has_negative_zero) << 7;
                for (value, code) in [(value, code), (-value, code | sign)] {
                    let result = only(nearest, &[value.to_bits().into()]);
                    assert_eq!(result, Some(code), "{nearest} {value:e}");
                }
            }
            let random = |value: f32| results(QUIETS, stochastic, &[value.to_bits().into(), 0]);
            assert_eq!(random(tie.next_up()), [below, above].into());
            assert_eq!(random(number(above)), [above].into());
        }
        for open in [largest.next_up(), f32::NEG_INFINITY, f32::NAN] {
            assert_eq!(only(nearest, &[open.to_bits().into()]), None);
        }
    }
}
