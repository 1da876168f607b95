//! Makes one of a loop's counters serve for those that move with it. LLVM's unroller leaves two.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use super::users::{Users, users};
use super::{Builder, Program, Value, ValueId};
use crate::ir::Flags;
use crate::meaning::{Op, Operator, Ty, mask};
use crate::rules::Head;

/// What one edge gives a parameter.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Arrival {
    /// The parameter itself, plus this.
    Step(ValueId),
    /// A constant this far above the counter's origin.
    Constant(u64),
    Other(ValueId),
}

/// Two of one block that have the same arrivals always differ as their origins do.
struct Counter {
    param: ValueId,
    /// The first constant that arrives, or 0.
    origin: u64,
    /// Each sum that arrives.
    nexts: Vec<ValueId>,
}

/// False if nothing has changed. Otherwise the program needs cleaning up.
pub fn merge_counters(builder: &mut Builder) -> bool {
    let twins = twins(builder);
    if twins.is_empty() {
        return false;
    }
    let users = users(&builder.program, &builder.program.values_in_order());
    let mut is_changed = false;
    for mut group in twins {
        // The first stays, so it should be one that is needed anyway.
        group.sort_by_cached_key(|counter| tests_of(&builder.program, &users, counter).is_some());
        let (kept, others) = group.split_first().expect("a group has two");
        for counter in others {
            if counter.origin == kept.origin {
                replace(&mut builder.program, counter, kept);
            } else if let Some(tests) = tests_of(&builder.program, &users, counter) {
                move_tests(builder, &tests, counter, kept);
            } else {
                continue;
            }
            is_changed = true;
        }
    }
    is_changed
}

/// The groups of counters that move together.
fn twins(builder: &Builder) -> Vec<Vec<Counter>> {
    let incoming = builder.program.incoming();
    let mut groups: Vec<Vec<Counter>> = Vec::new();
    for block in &builder.program.blocks {
        let mut places: FxHashMap<(u32, Vec<Arrival>), usize> = FxHashMap::default();
        for &param in &block.params {
            let Some((counter, arrivals)) = counter(builder, param, &incoming[param]) else {
                continue;
            };
            match places.entry((builder.width(param), arrivals)) {
                Entry::Occupied(place) => groups[*place.get()].push(counter),
                Entry::Vacant(place) => {
                    place.insert(groups.len());
                    groups.push(vec![counter]);
                }
            }
        }
    }
    groups.retain(|group| group.len() > 1);
    groups
}

fn counter(builder: &Builder, param: ValueId, args: &[ValueId]) -> Option<(Counter, Vec<Arrival>)> {
    let step = |arg: ValueId| {
        let sum = builder.program.applying(Op::Add, arg)?;
        let side = sum.args.iter().position(|&own| own == param)?;
        (sum.head == on_integers(Op::Add, builder.width(param))).then(|| sum.args[1 - side])
    };
    let nexts = Vec::from_iter(args.iter().copied().filter(|&arg| step(arg).is_some()));
    if nexts.is_empty() {
        return None;
    }
    let origin = args.iter().find_map(|&arg| builder.as_constant(arg));
    let origin = origin.unwrap_or(0);
    let arrival = |&arg: &ValueId| match (step(arg), builder.as_constant(arg)) {
        (Some(step), _) => Arrival::Step(step),
        (_, Some(bits)) => Arrival::Constant(bits.wrapping_sub(origin) & mask(builder.width(arg))),
        _ => Arrival::Other(arg),
    };
    let arrivals: Vec<Arrival> = args.iter().map(arrival).collect();
    // An equal value on one edge and a difference on another would be no fixed distance.
    let has_other = arrivals.iter().any(|own| matches!(own, Arrival::Other(_)));
    let counter = Counter {
        param,
        origin,
        nexts,
    };
    (origin == 0 || !has_other).then_some((counter, arrivals))
}

fn on_integers(op: Op, width: u32) -> Head {
    Head::Op(Operator::new(op, Ty::int(width)))
}

/// The tests of the counter's next value for equality, if nothing else is computed from it.
fn tests_of(program: &Program, users: &Users, counter: &Counter) -> Option<Vec<ValueId>> {
    let [next] = counter.nexts[..] else {
        return None;
    };
    let equality = on_integers(Op::Eq, program.width(next));
    let is_test = |&user: &ValueId| {
        (program.applying(Op::Eq, user)).is_some_and(|test| test.head == equality)
    };
    let tests: Vec<ValueId> = users[next].iter().flatten().copied().collect();
    let is_only_tested = users[counter.param].len() == 1
        && users[next].len() == tests.len() + 1
        && tests.iter().all(is_test);
    is_only_tested.then_some(tests)
}

/// Keeps only these of a sum's promises, since it comes to stand for another.
fn limit_flags(program: &mut Program, sum: ValueId, flags: Flags) {
    let sum = program.resolve(sum);
    if let Value::Apply(application) = &mut program.values[sum] {
        application.flags &= flags;
    }
}

fn replace(program: &mut Program, counter: &Counter, kept: &Counter) {
    for (&next, &kept_next) in counter.nexts.iter().zip(&kept.nexts) {
        // One sum may step two counters, and have been replaced for the other.
        let (next, kept_next) = (program.resolve(next), program.resolve(kept_next));
        if let Some(sum) = program
            .applying(Op::Add, next)
            .filter(|_| next != kept_next)
        {
            limit_flags(program, kept_next, sum.flags);
            program.values[next] = Value::Same(kept_next);
        }
    }
    program.values[counter.param] = Value::Same(kept.param);
}

/// Compares the kept counter with a shifted bound, which leaves the other dead.
fn move_tests(builder: &mut Builder, tests: &[ValueId], counter: &Counter, kept: &Counter) {
    let (next, kept_next) = (counter.nexts[0], kept.nexts[0]);
    limit_flags(&mut builder.program, kept_next, Flags::empty());
    for &test in tests {
        let bound = match *builder.program.operands(test) {
            [own, bound] | [bound, own] if own == next && bound != next => bound,
            // A test of two counters has been moved for the other.
            _ => continue,
        };
        let distance = kept.origin.wrapping_sub(counter.origin);
        let bound = builder.with_constant(Op::Add, bound, distance);
        limit_flags(&mut builder.program, bound, Flags::empty());
        if let Value::Apply(test) = &mut builder.program.values[test] {
            test.args.copy_from_slice(&[kept_next, bound]);
            test.flags = Flags::empty();
        }
    }
}
