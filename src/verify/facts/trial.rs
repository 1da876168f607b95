//! Tries a transfer function, just as the compiler calls it, on random facts about edge values.

use quickcheck::Gen;

use crate::facts::{Facts, transfer};
use crate::meaning::{Choices, Concrete, Mode, Op, Operator, Ty, class, evaluate, mask};
use crate::verify::inputs::{below, uniform, value};

/// The first result found that the facts leave out, in words.
pub fn try_operator(
    random: &mut Gen,
    mode: Mode,
    operator: Operator,
    rounds: usize,
) -> Result<(), String> {
    let types = operator.operands();
    for _ in 0..rounds {
        let mut args: Vec<u64> = Vec::new();
        for &ty in &types {
            args.push(match args.last() {
                Some(&last) if below(random, 4) == 0 => near(random, ty, last),
                _ => value(random, ty),
            });
        }
        let facts: Vec<Facts> = (types.iter().zip(&args))
            .map(|(&ty, &bits)| facts_about(random, ty, bits))
            .collect();
        let result = transfer(mode, operator, &facts.iter().collect::<Vec<_>>());
        let hints = vec![u64::MAX, uniform(random)];
        let mut domain = Concrete {
            choices: Choices::with_hints(hints),
        };
        // Each lane of a vector multiplies the paths.
        for _ in 0..256 {
            let bits = domain.apply(mode, operator, &args);
            if result.width() != operator.width() || !result.allows(bits) {
                let operands: Vec<String> = (args.iter().zip(&facts))
                    .map(|(bits, facts)| format!("{bits:#x} ({facts})"))
                    .collect();
                let operands = operands.join(", ");
                return Err(format!(
                    "{operator} of {operands} may be {bits:#x}, outside ({result})"
                ));
            }
            if !domain.choices.advance() {
                break;
            }
        }
    }
    Ok(())
}

fn near(random: &mut Gen, ty: Ty, bits: u64) -> u64 {
    let step = uniform(random) & mask(below(random, ty.bits() as usize) as u32);
    let other = match below(random, 6) {
        0 => bits,
        1 => bits.wrapping_add(step),
        2 => bits.wrapping_sub(step),
        3 => bits ^ ty.splat(1 << (ty.lane.bits() - 1)),
        4 => bits.wrapping_add(below(random, 5) as u64).wrapping_sub(2),
        _ => value(random, ty),
    };
    other & mask(ty.bits())
}

/// Random facts that are true of `bits`, made in the ways that the compiler makes them.
fn facts_about(random: &mut Gen, ty: Ty, bits: u64) -> Facts {
    let (width, mode) = (ty.bits(), Mode::default());
    let apply = |op: Op, ty: Ty, args: &[&Facts]| transfer(mode, Operator::new(op, ty), args);
    let constant = |bits: u64| Facts::constant(width, bits);
    match below(random, 12) {
        0 => Facts::unknown(width),
        1 | 2 => constant(bits),
        3 | 4 => {
            let (before, after) = (near(random, ty, 0) >> 1, near(random, ty, 0) >> 1);
            Facts::in_range(
                width,
                bits.wrapping_sub(before),
                bits.wrapping_add(after + 1),
            )
        }
        5 => {
            let free = near(random, ty, 0);
            let varying = apply(Op::And, ty, &[&Facts::unknown(width), &constant(free)]);
            apply(Op::Or, ty, &[&varying, &constant(bits & !free)])
        }
        6 => {
            let other = near(random, ty, bits);
            let others = facts_about(random, ty, other);
            apply(Op::Either, ty, &[&constant(bits), &others])
        }
        7 => facts_about(random, ty, bits).meet(&facts_about(random, ty, bits)),
        8 | 9 if let Some(floats) = float_type(random, ty) => {
            let allowed = uniform(random) as u16 & uniform(random) as u16;
            Facts::of_classes(floats, allowed | classes_of(floats, bits))
        }
        _ => apply(
            Op::Either,
            ty,
            &[&constant(bits), &constant(near(random, ty, bits))],
        ),
    }
}

/// A float type as wide as `ty`, and mostly `ty` itself if that is one.
fn float_type(random: &mut Gen, ty: Ty) -> Option<Ty> {
    let mut options: Vec<Ty> = ["f16", "f32", "f64", "v2f16", "v4f16", "v2f32"]
        .into_iter()
        .filter_map(Ty::parse)
        .filter(|option| option.bits() == ty.bits())
        .collect();
    if options.contains(&ty) {
        options.extend([ty; 4]);
    }
    random.choose(&options).copied()
}

fn classes_of(ty: Ty, bits: u64) -> u16 {
    let test = Operator::new(Op::IsClass, ty.scalar());
    let occurs = |class: &u16| {
        let is_of_class = |lane| evaluate(Mode::default(), test, &[lane, (*class).into()]).0 == 1;
        ty.split(bits).any(is_of_class)
    };
    (0..class::ALL.count_ones())
        .map(|index| 1 << index)
        .filter(occurs)
        .sum()
}

#[cfg(test)]
mod tests {
    use super::super::{modes, operators};
    use super::*;

    const TYPES: &str = "i1 i3 i8 i16 i24 i32 i64 v2i16 v4i8 v4i16 v2i32 \
        f16 f32 f64 v2f16 v2f32 e4m3 e5m2 e4m3fnuz e5m2fnuz";

    fn rounds() -> usize {
        std::env::var("EOPT_ROUNDS").map_or(100, |text| text.parse().expect("a number of rounds"))
    }

    #[test]
    fn every_transfer_function_covers_its_meaning() {
        let mut random = Gen::from_size_and_seed(16, 1);
        let mut failures = Vec::new();
        for operator in operators(TYPES) {
            for mode in modes(operator) {
                if let Err(failure) = try_operator(&mut random, mode, operator, rounds()) {
                    failures.push(format!("{mode:?}: {failure}"));
                }
            }
        }
        assert!(failures.is_empty(), "{}", failures.join("\n"));
    }

    #[test]
    fn meet_keeps_the_value_and_settles() {
        let mut random = Gen::from_size_and_seed(16, 2);
        for ty in TYPES.split(' ').filter_map(Ty::parse) {
            for _ in 0..10 * rounds() {
                let (bits, other) = (value(&mut random, ty), value(&mut random, ty));
                let [a, b, c] = [bits, bits, other].map(|bits| facts_about(&mut random, ty, bits));
                let both = a.meet(&b);
                assert!(
                    a.allows(bits) && both.allows(bits),
                    "{bits:#x}: ({a}) and ({b})"
                );
                assert!(!a.contradicts(&b), "{bits:#x}: ({a}) and ({b})");
                assert_eq!(
                    [both.meet(&a), both.meet(&b), b.meet(&a)],
                    [both; 3],
                    "({a}) and ({b})"
                );
                let mixed = a.meet(&c);
                assert_eq!(mixed.meet(&c), mixed, "({a}) and ({c})");
            }
        }
    }
}
