//! Shows that the facts' transfer functions are sound, since guards rest on them.

mod trial;

use crate::meaning::{Mode, Op, Operator, Ty};

/// Every computable operator at these types.
fn operators(types: &str) -> Vec<Operator> {
    let types: Vec<Ty> = types.split(' ').filter_map(Ty::parse).collect();
    let mut all = Vec::new();
    for &op in Op::ALL.iter().filter(|op| op.is_computable()) {
        for &ty in &types {
            match op.converts() {
                true => all.extend(types.iter().map(|&from| Operator::convert(op, ty, from))),
                false if op == Op::Concat && ty.bits() == 1 => {}
                false => all.push(Operator::new(op, ty)),
            }
        }
    }
    all.retain(|operator| operator.is_well_typed());
    all.sort();
    all.dedup();
    all
}

/// The modes that can make a difference to the operator.
fn modes(operator: Operator) -> Vec<Mode> {
    let formats: Vec<_> = [operator.ty, operator.from]
        .iter()
        .filter_map(|ty| ty.format())
        .collect();
    let heeds = |mode: Mode| {
        !operator.op.is_float_move()
            && formats
                .iter()
                .any(|&format| mode.quiets || mode.flushes(format))
    };
    let switches: [fn(Mode) -> Mode; 3] = [
        |mode| Mode {
            quiets: true,
            ..mode
        },
        |mode| Mode {
            flush_f32: true,
            ..mode
        },
        |mode| Mode {
            flush_f16_f64: true,
            ..mode
        },
    ];
    let mut modes = vec![Mode::default()];
    for switch in switches
        .into_iter()
        .filter(|switch| heeds(switch(Mode::default())))
    {
        modes.extend(modes.clone().into_iter().map(switch));
    }
    modes
}
