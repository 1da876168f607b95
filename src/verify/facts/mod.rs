//! Shows that the facts are sound, since guards rest on them.
//!
//! The compiler reads operands as floats, applies a transfer function, tidies the result and meets it
//! with what it knew. Each [`Step`] is proved on its own, by running its code on solver terms.

mod proof;
mod trial;

use std::fmt;

use quickcheck::Gen;

use super::Verdict;
use super::prove::Prover;
use crate::error::{ErrorKind, Fault};
use crate::meaning::{Format, Mode, Op, Operator, Shape, Ty};

const TRIAL_ROUNDS: usize = 50;
const TYPES: &str = "i1 i8 i16 i32 i64 v2i16 f16 f32 f64 v2f16 e4m3 e5m2 e4m3fnuz e5m2fnuz";

#[derive(Clone, Copy)]
pub enum Step {
    Transfer(Operator),
    /// The transfer function of an operator on plain bits, when they are floats of this format.
    Move(Operator, Format),
    /// From facts about bits to facts about floats.
    Read(Ty),
    Tidy(Ty),
    Meet(Ty),
}

pub fn steps() -> Vec<Step> {
    let mut steps = Vec::new();
    for ty in types(TYPES).filter(|ty| ty.format().is_none_or(|format| format.bits() > 8)) {
        let Some(format) = ty.format() else {
            steps.extend(
                [Step::Tidy(ty), Step::Meet(ty)]
                    .into_iter()
                    .filter(|_| ty.lanes == 1),
            );
            continue;
        };
        steps.extend([Step::Read(ty), Step::Meet(ty)]);
        steps.extend((ty.lanes == 1).then_some(Step::Tidy(ty)));
        let mut moves = [Op::Freeze, Op::Either, Op::Select]
            .map(|op| Operator::new(op, ty))
            .to_vec();
        if ty.bits() < 64 {
            let pair = Ty::int(2 * ty.bits());
            let low = Operator::convert(Op::Trunc, ty, pair);
            moves.extend([
                low,
                Operator::new(Op::High, ty),
                Operator::new(Op::Concat, pair),
            ]);
        }
        steps.extend(
            moves
                .into_iter()
                .map(|operator| Step::Move(operator, format)),
        );
    }
    // Float facts speak of every lane at once, so arithmetic on a vector is the same step as on one lane.
    let repeats_a_lane = |operator: &Operator| {
        let Operator { op, ty, .. } = *operator;
        ty.lanes > 1 && matches!(op.shape(), Shape::Float(_)) && !op.is_float_move()
    };
    steps.extend(
        operators(TYPES)
            .into_iter()
            .filter(|operator| !repeats_a_lane(operator))
            .map(Step::Transfer),
    );
    // Products are hard for a solver, so they also get a width at which it is sure to finish.
    let narrow = operators("i5")
        .into_iter()
        .filter(|operator| multiplies(operator.op));
    steps.extend(narrow.map(Step::Transfer));
    steps
}

fn multiplies(op: Op) -> bool {
    use Op::*;
    matches!(op, Mul | UMulHigh | SMulHigh | UDiv | SDiv | URem | SRem)
}

impl Step {
    /// Whether the step takes a few seconds at most.
    pub fn is_quick(self) -> bool {
        use Op::*;
        let Operator { op, ty, from } = match self {
            Self::Transfer(operator) => operator,
            Self::Move(..) => return true,
            Self::Read(ty) | Self::Tidy(ty) | Self::Meet(ty) => return ty.lanes == 1,
        };
        let most_bits = match op {
            _ if ty.lanes > 1 => 0,
            FMulAdd => 0,
            Mul | SMulHigh | SDiv | SRem => 5,
            Shl | LShr | AShr | Fma => 16,
            FpToSi | FpToSiSat if from.bits() > 16 => 0,
            UMulHigh | UDiv | URem | Ctpop | FMul | FDiv => 32,
            FpToSi | FpToSiSat | FpToUi | FpToUiSat => 32,
            _ if op.is_float_extremum() => 32,
            _ => 64,
        };
        ty.bits().max(from.bits()) <= most_bits
    }

    pub fn verdict(self, prover: &Prover) -> Verdict {
        self.check(prover).unwrap_or_else(|cause| {
            let mut fault = Fault::usage(format!("{self} is wrong: {cause}"));
            fault.kind = ErrorKind::Malformed;
            Verdict::Wrong(fault.locate("", ""))
        })
    }

    fn check(self, prover: &Prover) -> Result<Verdict, String> {
        let mut groups = vec![vec![Mode::default()]];
        if let Self::Transfer(operator) = self {
            let mut random = Gen::from_size_and_seed(16, 0);
            for mode in modes(operator) {
                trial::try_operator(&mut random, mode, operator, TRIAL_ROUNDS)?;
            }
            groups = mode_groups(operator);
        }
        for modes in groups {
            let outcome =
                prover.with_solver(|solver| proof::prove(self, &modes, solver, prover.timeout()));
            match outcome {
                Ok(true) => {}
                Ok(false) => return Ok(Verdict::Tested),
                Err(values) => {
                    return Err(format!(
                        "it leaves out the last of these hexadecimal values: {values:x?}"
                    ));
                }
            }
        }
        Ok(Verdict::Proved)
    }
}

impl fmt::Display for Step {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Transfer(operator) => write!(out, "facts-of-{operator}"),
            Self::Move(operator, format) => {
                write!(out, "facts-of-{operator} [{}]", Ty::float(format))
            }
            Self::Read(ty) => write!(out, "facts-read [{ty}]"),
            Self::Tidy(ty) => write!(out, "facts-tidy [{ty}]"),
            Self::Meet(ty) => write!(out, "facts-meet [{ty}]"),
        }
    }
}

fn types(names: &str) -> impl Iterator<Item = Ty> {
    names.split(' ').filter_map(Ty::parse)
}

/// Every computable operator at these types.
fn operators(names: &str) -> Vec<Operator> {
    let types: Vec<Ty> = types(names).collect();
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

/// Modes that round the same operands share most of a proof, so they are proved together.
fn mode_groups(operator: Operator) -> Vec<Vec<Mode>> {
    let modes = modes(operator);
    if operator.op.converts() {
        return vec![modes];
    }
    let flushes = |mode: &Mode| (mode.flush_f32, mode.flush_f16_f64);
    modes
        .chunk_by(|a, b| flushes(a) == flushes(b))
        .map(<[Mode]>::to_vec)
        .collect()
}
