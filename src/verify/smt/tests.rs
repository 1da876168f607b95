mod arithmetic;
mod engines;

use std::time::Duration;

use quickcheck::Gen;

use super::axioms::{Call, axioms};
use super::conversions::circuit;
use super::products::{self, Product};
use super::*;
use crate::meaning::{
    self, BitOp, Concrete, Domain, FloatOp, Format, Mode, Op, Operator, Rounding, Ty, Word,
};
use crate::verify::inputs::{below, value};

fn operators() -> Vec<Operator> {
    let names = "i1 i8 i32 i64 f16 bf16 f32 f64 v2i16 v2f16 e4m3 e5m2 e4m3fnuz e5m2fnuz";
    let types: Vec<Ty> = names.split(' ').filter_map(Ty::parse).collect();
    let mut operators = Vec::new();
    for &op in Op::ALL.iter().filter(|op| op.is_computable()) {
        for &ty in &types {
            match op.converts() {
                true => operators.extend(types.iter().map(|&from| Operator::convert(op, ty, from))),
                false => operators.push(Operator::new(op, ty)),
            }
        }
    }
    operators.retain(|operator| operator.is_well_typed());
    operators.sort();
    operators.dedup();
    operators
}

/// The operation on operands of the format `source`, with its concrete result.
fn true_call(
    d: &mut Concrete,
    op: FloatOp,
    format: Format,
    source: Format,
    bits: &[u64],
) -> Call<Word> {
    let args: Vec<Word> = bits
        .iter()
        .map(|&bits| Word::new(source.bits(), bits))
        .collect();
    let result = d.float(op, format, &args);
    Call {
        op,
        format,
        args,
        result,
    }
}

/// z3 evaluates the printed meaning, at inputs that it alone is told. No axiom takes part.
#[test]
fn z3_reads_each_meaning_as_the_concrete_domain_does() {
    let mut z3 = z3::Z3::start().expect("`tests/run` installs z3 and puts it on the PATH");
    let mut random = Gen::from_size_and_seed(1, 3);
    for operator in operators().into_iter().filter(|it| it.op != Op::FRem) {
        let mut formula = Formula::default();
        let mut misses = formula.constant(1, 0);
        let mut model = Model::default();
        for case in 0..8 {
            let (quiets, flush) = (case & 1 == 1, case & 6 == 0);
            let mode = Mode {
                quiets,
                flush_f32: flush,
                flush_f16_f64: flush,
            };
            let types = operator.operands();
            let args: Vec<u64> = types.iter().map(|&ty| value(&mut random, ty)).collect();
            let variables: Vec<Value> =
                types.iter().map(|ty| formula.variable(ty.bits())).collect();
            model.extend(variables.iter().copied().zip(args.iter().copied()));
            let result = meaning::apply(&mut formula, mode, operator, &variables);
            // With every choice at zero, both domains take the first option.
            let (expected, _) = meaning::evaluate(mode, operator, &args);
            assert_eq!(
                formula.evaluate(result, &model),
                expected,
                "{operator} {args:x?}"
            );
            let agrees = formula.with(BitOp::Eq, result, expected);
            let differs = formula.not(agrees);
            misses = formula.or(misses, differs);
        }
        let (query, renaming) = encode::spell_out(&mut formula, misses, encode::Detail::Arithmetic);
        let mut terms = print::script(&query);
        for variable in query.formula.variables(query.goal) {
            let alone = renaming.restore(&Model::from_iter([(variable, 0)]));
            let bits = formula.evaluate(*alone.keys().next().unwrap(), &model);
            let (sort, literal) = match query.formula.width(variable) {
                1 => ("Bool".to_owned(), (bits == 1).to_string()),
                width => (
                    format!("(_ BitVec {width})"),
                    format!("(_ bv{bits} {width})"),
                ),
            };
            terms = terms.replace(
                &format!("(declare-const {variable} {sort})"),
                &format!("(define-fun {variable} () {sort} {literal})"),
            );
        }
        let script = format!("(push){terms}(check-sat-using (then simplify qffpbv))(pop)");
        let reply = z3.ask(&script, Duration::MAX);
        assert_eq!(reply.as_deref(), Some("unsat\n"), "{operator}");
    }
}

#[test]
fn the_axioms_hold_of_true_arithmetic() {
    use FloatOp::*;
    let mut random = Gen::from_size_and_seed(1, 4);
    let (d, formats) = (
        &mut Concrete::default(),
        [Format::F16, Format::BF16, Format::F32, Format::F64],
    );
    let roundings = [
        Rounding::NearestEven,
        Rounding::NearestAway,
        Rounding::Down,
        Rounding::Up,
        Rounding::TowardZero,
    ];
    let mut ops = vec![(Add, 2), (Mul, 2), (Div, 2), (Rem, 2), (Fma, 3), (Sqrt, 1)];
    ops.extend([
        (FromInt { signed: true }, 1),
        (
            ToInt {
                signed: false,
                width: 8,
            },
            1,
        ),
    ]);
    for how in roundings {
        ops.push((ToIntegral(how), 1));
        ops.extend(formats.map(|from| (FromFloat(from, how), 1)));
    }
    for (format, &(op, count)) in formats
        .into_iter()
        .flat_map(|f| ops.iter().map(move |op| (f, op)))
    {
        let source = if let FromFloat(from, _) = op {
            from
        } else {
            format
        };
        for _ in 0..1500 * count * count {
            let first: Vec<u64> = (0..count)
                .map(|_| value(&mut random, Ty::float(source)))
                .collect();
            let mut second = first.clone();
            second.swap(0, below(&mut random, count));
            for bits in &mut second {
                *bits ^= source.sign() * below(&mut random, 2) as u64;
            }
            let calls = [&first, &second].map(|bits| true_call(d, op, format, source, bits));
            assert_eq!(
                axioms(d, &calls).bits(),
                1,
                "{op:?} {format:?} {first:x?} {second:x?}"
            );
        }
    }
}

#[test]
fn the_axioms_hold_of_true_products() {
    let (d, mut random) = (&mut Concrete::default(), Gen::from_size_and_seed(1, 5));
    for op in [BitOp::Mul, BitOp::UDiv].repeat(5000) {
        let mut bits = [(); 2].map(|()| value(&mut random, Ty::I32));
        let products = [32, 8, 16, 32].map(|width| {
            bits.swap(0, below(&mut random, 2));
            let args = bits.map(|bits| Word::new(width, bits));
            let result = d.bits(op, args[0], args[1]);
            Product { op, args, result }
        });
        assert_eq!(products::axioms(d, &products).bits(), 1, "{op:?} {bits:x?}");
    }
}

/// On every input of 16 bits or fewer, and on edge and random inputs beyond.
#[test]
fn the_conversion_circuits_agree_with_the_concrete_domain() {
    use {FloatOp::*, Rounding::*};
    let (d, mut random) = (&mut Concrete::default(), Gen::from_size_and_seed(1, 6));
    let formats = [Format::F16, Format::BF16, Format::F32, Format::F64];
    for format in formats {
        let float = Ty::float(format);
        let mut ops = Vec::new();
        ops.extend(
            [NearestEven, NearestAway, Down, Up, TowardZero].map(|how| (ToIntegral(how), float)),
        );
        ops.extend(formats.map(|from| (FromFloat(from, NearestEven), Ty::float(from))));
        for width in [1, 7, 16, 32, 64] {
            ops.push((
                ToInt {
                    signed: true,
                    width,
                },
                float,
            ));
            ops.extend([true, false].map(|signed| (FromInt { signed }, Ty::int(width))));
        }
        for (op, from) in ops {
            for case in 0..if from.bits() <= 16 {
                1 << from.bits()
            } else {
                10_000
            } {
                let bits = if from.bits() <= 16 {
                    case
                } else {
                    value(&mut random, from)
                };
                let a = Word::new(from.bits(), bits);
                let (expected, found) = (d.float(op, format, &[a]), circuit(d, op, format, &[a]));
                let is_free = match op {
                    ToInt { .. } => {
                        format.decode(bits).is_nan() || format.decode(bits).abs() > 2e19
                    }
                    _ => [expected, found]
                        .iter()
                        .all(|x| format.decode(x.bits()).is_nan()),
                };
                assert!(found == expected || is_free, "{op:?} {format:?} {bits:#x}");
            }
        }
    }
}

#[test]
fn the_axioms_hold_across_operations() {
    use FloatOp::*;
    let (d, mut random) = (&mut Concrete::default(), Gen::from_size_and_seed(1, 8));
    for format in [Format::F16, Format::BF16, Format::F32, Format::F64].repeat(400) {
        let [a, b] = [(); 2].map(|()| value(&mut random, Ty::float(format)));
        let [one, two, zero] = [1.0, 2.0, -0.0].map(|number| format.encode(number));
        let power = b & !(format.least_normal() - 1);
        let reciprocal = format.encode(1.0 / format.decode(power));
        let applications: [(FloatOp, &[u64]); 10] = [
            (Fma, &[a, one, b]),
            (Add, &[b, a]),
            (Fma, &[a, b, zero]),
            (Fma, &[a, b, 0]),
            (Mul, &[b, a]),
            (Mul, &[two, a]),
            (Add, &[a, a]),
            (Div, &[a, power]),
            (Div, &[one, power]),
            (Mul, &[reciprocal, a]),
        ];
        let calls = applications.map(|(op, bits)| true_call(d, op, format, format, bits));
        assert_eq!(axioms(d, &calls).bits(), 1, "{format:?} {a:#x} {b:#x}");
    }
}
