use super::{cases, only, ty};
use crate::meaning::{Op, Operator, mask};

/// `None` where LLVM has poison or undefined behaviour.
macro_rules! against {
    ($test:ident, $unsigned:ty, $signed:ty) => {
        #[test]
        fn $test() {
            const BITS: u32 = <$unsigned>::BITS;
            let expected = |op: Op, args: &[u64]| -> Option<$unsigned> {
                let [a, b, c] = [0, 1, 2].map(|at| *args.get(at).unwrap_or(&0) as $unsigned);
                let (x, y) = (a as $signed, b as $signed);
                let count = u32::try_from(b).unwrap_or(u32::MAX);
                let (both, turn) = ((a as u128) << BITS | b as u128, c as u32 % BITS);
                Some(match op {
                    Op::Add => a.wrapping_add(b),
                    Op::Sub => a.wrapping_sub(b),
                    Op::Mul => a.wrapping_mul(b),
                    Op::UMulHigh => ((a as u128 * b as u128) >> BITS) as _,
                    Op::SMulHigh => ((x as i128 * y as i128) >> BITS) as _,
                    Op::UDiv => a.checked_div(b)?,
                    Op::URem => a.checked_rem(b)?,
                    Op::SDiv => x.checked_div(y)? as _,
                    Op::SRem => x.checked_rem(y)? as _,
                    Op::Shl => a.checked_shl(count)?,
                    Op::LShr => a.checked_shr(count)?,
                    Op::AShr => x.checked_shr(count)? as _,
                    Op::SMin => x.min(y) as _,
                    Op::SMax => x.max(y) as _,
                    Op::UMin => a.min(b),
                    Op::UMax => a.max(b),
                    Op::SAddSat => x.saturating_add(y) as _,
                    Op::SSubSat => x.saturating_sub(y) as _,
                    Op::UAddSat => a.saturating_add(b),
                    Op::USubSat => a.saturating_sub(b),
                    Op::Abs => x.unsigned_abs(),
                    Op::Ctpop => a.count_ones() as _,
                    Op::Ctlz => a.leading_zeros() as _,
                    Op::Cttz => a.trailing_zeros() as _,
                    Op::Bswap => a.swap_bytes(),
                    Op::Bitreverse => a.reverse_bits(),
                    Op::Fshl => (both << turn >> BITS) as _,
                    Op::Fshr => (both >> turn) as _,
                    Op::EqMask => <$unsigned>::from(a == b).wrapping_neg(),
                    Op::SltMask => <$unsigned>::from(x < y).wrapping_neg(),
                    Op::UltMask => <$unsigned>::from(a < b).wrapping_neg(),
                    Op::And => a & b,
                    Op::Or => a | b,
                    Op::Xor => a ^ b,
                    Op::Not => !a,
                    Op::Freeze => a,
                    Op::Select => [c, b][a as usize],
                    Op::Eq => (a == b).into(),
                    Op::Slt => (x < y).into(),
                    _ => (a < b).into(),
                })
            };
            let ops = Op::ALL
                .iter()
                .filter(|&&op| op <= Op::Ult && op != Op::Either);
            let operators = ops.map(|&op| Operator::new(op, crate::meaning::Ty::int(BITS)));
            for operator in operators.filter(|operator| operator.is_well_typed()) {
                for args in cases(operator) {
                    let expected = expected(operator.op, &args).map(|bits| bits as u64);
                    assert_eq!(only(operator, &args), expected, "{operator} {args:x?}");
                }
            }
        }
    };
}

against!(bytes_agree_with_rust, u8, i8);
against!(halves_agree_with_rust, u16, i16);
against!(words_agree_with_rust, u32, i32);
against!(doublewords_agree_with_rust, u64, i64);

#[test]
fn widths_change_as_in_rust() {
    let convert = |op, to, from| Operator::convert(op, ty(to), ty(from));
    for args in cases(Operator::new(Op::Concat, ty("i64"))) {
        let (high, low) = (args[0], args[1]);
        let whole = high << 32 | low;
        let expectations = [
            (Operator::new(Op::Concat, ty("i64")), &args[..], Some(whole)),
            (Operator::new(Op::High, ty("i32")), &[whole], Some(high)),
            (
                convert(Op::Trunc, "i9", "i64"),
                &[whole],
                Some(low & mask(9)),
            ),
            (convert(Op::ZExt, "i64", "i32"), &[low], Some(low)),
            (
                convert(Op::SExt, "i64", "i32"),
                &[low],
                Some(low as i32 as u64),
            ),
            (convert(Op::AnyExt, "i64", "i32"), &[low], None),
        ];
        for (operator, args, expected) in expectations {
            assert_eq!(only(operator, args), expected, "{operator} {args:x?}");
        }
    }
}

#[test]
fn odd_widths_keep_their_own_limits() {
    let at = |op, name, args: &[u64]| only(Operator::new(op, ty(name)), args);
    assert_eq!(at(Op::Shl, "i1", &[1, 0]), Some(1));
    assert_eq!(at(Op::Shl, "i1", &[1, 1]), None);
    assert_eq!(at(Op::Slt, "i1", &[1, 0]), Some(1));
    assert_eq!(at(Op::SDiv, "i1", &[1, 1]), None);
    assert_eq!(at(Op::Ctlz, "i1", &[0]), Some(1));
    assert_eq!(at(Op::SAddSat, "i5", &[15, 1]), Some(15));
    assert_eq!(at(Op::Fshl, "i7", &[0x01, 0x40, 8]), Some(0x03));
}
