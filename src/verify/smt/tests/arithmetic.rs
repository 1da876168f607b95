//! The circuits for float arithmetic, and the lemma that is proved from them.

use quickcheck::Gen;

use crate::meaning::{Concrete, Domain, FloatOp, Format, Ty, Word, mask};
use crate::verify::inputs::{below, uniform, value};
use crate::verify::smt::arithmetic::{compute, read, round};
use crate::verify::smt::{Formula, Solver, double_rounding};

/// Edge values, and values whose exponents are near enough for a sum to round or to cancel.
fn operands(random: &mut Gen, format: Format, count: usize) -> Vec<Word> {
    let first = value(random, Ty::float(format));
    let other = |random: &mut Gen| match below(random, 3) {
        0 => value(random, Ty::float(format)),
        _ => {
            let moved = mask(below(random, format.fraction_bits() as usize + 6) as u32);
            first ^ uniform(random) & (moved | format.sign())
        }
    };
    let all = [first, other(random), other(random)];
    all[..count]
        .iter()
        .map(|&bits| Word::new(format.bits(), bits))
        .collect()
}

/// At the format's own precision, and at the wider one that the lemma computes with.
#[test]
fn exact_results_round_as_the_concrete_domain_does() {
    use {FloatOp::*, Format::*};
    let (d, random) = (&mut Concrete::default(), &mut Gen::from_size_and_seed(1, 9));
    for (format, precision) in [
        (BF16, 8),
        (F16, 11),
        (F16, 24),
        (F32, 24),
        (F32, 53),
        (F64, 53),
    ] {
        for (op, count) in [(Add, 2), (Mul, 2), (Div, 2), (Fma, 3)].repeat(4000) {
            let mut args = operands(random, format, count);
            if op == Fma && below(random, 3) == 0 {
                let product = d.float(Mul, format, &args[..2]).bits();
                args[2] = Word::new(format.bits(), product ^ format.sign());
            }
            let exact: Vec<_> = args.iter().map(|&arg| read(d, format, arg)).collect();
            let result = compute(d, op, &exact, precision);
            let pair = [round(d, format, result), d.float(op, format, &args)];
            let are_nans = pair.iter().all(|it| format.decode(it.bits()).is_nan());
            assert!(
                pair[0] == pair[1] || are_nans,
                "{op:?} {format:?} {args:x?} {pair:x?}"
            );
        }
    }
}

#[test]
fn the_lemma_is_proved_and_holds_of_true_arithmetic() {
    use FloatOp::*;
    let (mut solver, random) = (Solver::for_test(), &mut Gen::from_size_and_seed(1, 10));
    for (op, count) in [(Add, 2), (Mul, 2), (Div, 2), (Sqrt, 1)] {
        let mut formula = Formula::default();
        let [narrow, wide] = [Format::F16, Format::F32].map(|format| {
            let args: Vec<_> = (0..count)
                .map(|_| formula.variable(format.bits()))
                .collect();
            formula.float(op, format, &args)
        });
        let both = formula.concat(narrow, wide);
        let [(lemma, call)] = &double_rounding::uses(&formula, both)[..] else {
            panic!("{op:?} has one use of the lemma");
        };
        assert!(lemma.prove(&mut solver), "{op:?}");
        let instance = lemma.instance(&mut formula, &call.args);
        for _ in 0..2000 {
            let bits = operands(random, Format::F16, count)
                .into_iter()
                .map(Word::bits);
            let model = call.args.iter().copied().zip(bits).collect();
            assert_eq!(formula.evaluate(instance, &model), 1, "{op:?}");
        }
    }
}
