//! Steps that combine a value across the lanes of a wave.
//!
//! Each lane has a few registers. The first starts as the lane's operand.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::meaning::{Mode, evaluate};
use crate::rules::{Expr, Head, Provenance};

/// The last is the scratch register of [`Sequence::in_instructions`].
pub const REGISTERS: [&str; 4] = ["t", "u", "e", "x"];
pub const SCRATCH: usize = 3;

#[derive(Debug, Serialize, Deserialize)]
pub struct Permutation {
    /// From the lane's number, a set of lanes as a mask. It reads the last active one, if there is one.
    pub sources: Expr,
    /// What makes an instruction read its operand so.
    pub control: Option<Arc<str>>,
    /// What makes a lane without a source read zero.
    pub zeroes: Option<Arc<str>>,
    /// The lines that copy a word so, where there is no control.
    pub copy: Option<Arc<str>>,
}

/// A lane without a source keeps what it had.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Step {
    /// Sets the register to the identity.
    Clear(usize),
    Copy(Move),
    /// Like a copy, but a lane without a source gets zero, which is the identity.
    CopyOrClear(Move),
    Combine(Move),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Move {
    pub to: usize,
    pub from: usize,
    /// With none, each lane reads its own register.
    pub permutation: Option<Arc<Permutation>>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Sequence {
    pub name: String,
    pub provenance: Provenance,
    pub lanes: u32,
    /// Inactive lanes take part, with the identity as their operand.
    pub is_whole_wave: bool,
    pub steps: Vec<Step>,
    /// These registers of these lanes combine to the total. No lane stands for the last active one.
    pub total: Vec<(usize, Option<u32>)>,
    /// The register that combines the lanes before each.
    pub before: Option<usize>,
    /// The register that combines those and the lane's own.
    pub through: Option<usize>,
}

/// What decides the instructions that a step takes.
#[derive(Clone, Copy, Debug)]
pub struct Abilities {
    /// The operation itself can read another lane.
    pub fuses: bool,
    pub identity_is_zero: bool,
    pub is_idempotent: bool,
}

/// None unless it follows from the lane alone.
pub fn value_of(expr: &Expr, lane: u64) -> Option<u64> {
    match expr {
        Expr::Var(_) => Some(lane),
        Expr::Const { bits, .. } => Some(*bits),
        Expr::Apply(Head::Op(operator), args) if operator.op.is_computable() => {
            let args: Option<Vec<u64>> = args.iter().map(|arg| value_of(arg, lane)).collect();
            Some(evaluate(Mode::default(), *operator, &args?).0)
        }
        _ => None,
    }
}

impl Permutation {
    pub fn sources_of(&self, lane: u32) -> u64 {
        value_of(&self.sources, lane.into()).expect("compiling it has shown so")
    }
}

impl Sequence {
    /// The same, with a copy before each combination that cannot read another lane itself.
    pub fn in_instructions(&self, abilities: Abilities) -> Self {
        let mut steps = Vec::new();
        // The register into which all that the scratch register holds has been combined.
        let mut absorber = None;
        for step in &self.steps {
            let (to, from, permutation) = match step {
                Step::Combine(Move {
                    to,
                    from,
                    permutation: Some(own),
                }) if !(abilities.fuses && own.control.is_some()) => (*to, *from, own),
                _ => {
                    absorber = absorber.filter(|_| matches!(step, Step::Combine(_)));
                    steps.push(step.clone());
                    continue;
                }
            };
            let fetch = Move {
                to: SCRATCH,
                from,
                permutation: Some(permutation.clone()),
            };
            if abilities.identity_is_zero && permutation.zeroes.is_some() {
                steps.push(Step::CopyOrClear(fetch));
            } else {
                if !abilities.is_idempotent || absorber != Some(to) {
                    steps.push(Step::Clear(SCRATCH));
                }
                steps.push(Step::Copy(fetch));
            }
            steps.push(Step::Combine(Move {
                to,
                from: SCRATCH,
                permutation: None,
            }));
            absorber = Some(to);
        }
        Self {
            steps,
            ..self.clone()
        }
    }
}

/// How an operation is written in a sequence.
#[derive(Serialize, Deserialize)]
pub struct LaneOperation {
    pub meaning: Expr,
    pub plain: Arc<str>,
    /// With an operand from another lane.
    pub fused: Option<Arc<str>>,
}
