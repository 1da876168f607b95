//! The meanings, against arithmetic that was written elsewhere: Rust's own, and `half`'s.

mod float;
mod fp8;
mod integer;
mod lli;

use std::collections::BTreeSet;

use quickcheck::Gen;

use super::{Choices, Concrete, Mode, Op, Operator, Ty, evaluate};
use crate::verify::inputs::value;

const CASES: usize = 3000;

const QUIETS: Mode = Mode {
    quiets: true,
    flush_f32: false,
    flush_f16_f64: false,
};

fn ty(name: &str) -> Ty {
    Ty::parse(name).expect("a type")
}

/// Edge and random operands.
fn cases(operator: Operator) -> impl Iterator<Item = Vec<u64>> {
    assert!(operator.is_well_typed(), "{operator}");
    let mut random = Gen::from_size_and_seed(1, 2);
    let types = operator.operands();
    (0..CASES).map(move |_| types.iter().map(|&ty| value(&mut random, ty)).collect())
}

/// The result, if the meaning allows only one.
fn only(operator: Operator, args: &[u64]) -> Option<u64> {
    let (bits, is_only) = evaluate(QUIETS, operator, args);
    is_only.then_some(bits)
}

/// Every result, with one quiet NaN standing for all.
fn results(mode: Mode, operator: Operator, args: &[u64]) -> BTreeSet<u64> {
    let choices = Choices::default();
    let (mut domain, mut results) = (Concrete { choices }, BTreeSet::new());
    loop {
        results.insert(domain.apply(mode, operator, args));
        if !domain.choices.advance() {
            return results;
        }
    }
}

#[test]
fn operations_that_commute_do() {
    for &op in Op::ALL.iter().filter(|op| op.commutes()) {
        let operators = ["i32", "f32"].map(|name| Operator::new(op, ty(name)));
        let operator = operators.into_iter().find(|it| it.is_well_typed());
        let operator = operator.expect("the operation has a meaning");
        for args in cases(operator).take(500) {
            let mut swapped = args.clone();
            swapped.swap(0, 1);
            let [straight, swapped] =
                [&args, &swapped].map(|args| results(Mode::default(), operator, args));
            assert_eq!(straight, swapped, "{operator} {args:x?}");
        }
    }
}

#[test]
fn vectors_work_lane_by_lane() {
    let pair = |op, name| Operator::new(op, ty(name));
    let sum = only(pair(Op::Add, "v2i16"), &[0x0001_ffff, 0x0002_0001]);
    assert_eq!(sum, Some(0x0003_0000));
    let greater = only(pair(Op::Maximum, "v2f16"), &[0x3c00_8000, 0x4000_0000]);
    assert_eq!(greater, Some(0x4000_0000));
    let positive = |bits| only(pair(Op::IsClass, "v2f16"), &[bits, 0x3c0]);
    assert_eq!([0x3c00_0000, 0x3c00_8000].map(positive), [Some(1), Some(0)]);
}
