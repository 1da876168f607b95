//! An atomic update whose operands can be combined first, and the laws that make that right.

use serde::{Deserialize, Serialize};

use crate::error::Span;
use crate::ir::Flags;
use crate::meaning::{Op, Operator, Ty};
use crate::rules::{Expr, Guard, Head, Phase, Provenance, Relation, Rule, Variable};

/// No wave has more lanes.
const MOST_LANES: u64 = 64;

/// Each comment lists an expression's variables, in order.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Reduction {
    pub name: String,
    pub name_span: Span,
    pub provenance: Provenance,
    pub ty: Ty,
    /// `?old ?x`: what the atomic stores.
    pub update: Expr,
    /// `?x`: what an operand becomes before it is combined.
    pub enter: Expr,
    /// `?a ?b`.
    pub combine: Expr,
    pub identity: u64,
    /// `?x ?n`: that many copies, combined. An idempotent operation has none.
    pub repeat: Option<Expr>,
    /// `?a ?b`: a combination, less one of its operands.
    pub undo: Option<Expr>,
    /// `?first ?old ?x`: what a lane gets, where `?x` combines the operands of the lanes before it.
    pub lane: Expr,
    /// Combining rounds otherwise than updating does.
    pub regroups: bool,
}

impl Reduction {
    /// Together these say that one update by the combined operands stands for an update by each,
    /// and that each lane gets what it would have found. Each is a refinement.
    pub fn laws(&self) -> Vec<Rule> {
        let [old, a, b, c, n] = [0, 1, 2, 3, 4].map(Expr::Var);
        let constant = |width: u32, bits: u64| Expr::Const { width, bits };
        let identity = constant(self.ty.bits(), self.identity);
        let update = |old: &Expr, x: &Expr| self.update.with(&[old, x]);
        let combine = |a: &Expr, b: &Expr| self.combine.with(&[a, b]);
        let lane = |first: u64, x: &Expr| self.lane.with(&[&constant(1, first), &old, x]);
        let like_a = |x: &Expr| (update(&old, &a), update(&old, x));

        let mut laws = vec![
            ("entry", like_a(&self.enter.with(&[&a]))),
            ("identity", like_a(&combine(&a, &identity))),
            ("commutativity", (combine(&a, &b), combine(&b, &a))),
            ("first-lane", (old.clone(), lane(1, &identity))),
            ("later-lane", (update(&old, &a), lane(0, &a))),
        ];
        if !self.regroups {
            let nests = (combine(&combine(&a, &b), &c), combine(&a, &combine(&b, &c)));
            laws.push(("associativity", nests));
            laws.push((
                "grouping",
                (
                    update(&update(&old, &a), &b),
                    update(&old, &combine(&a, &b)),
                ),
            ));
        }
        if let Some(undo) = &self.undo {
            laws.push(("undo", (a.clone(), undo.with(&[&combine(&a, &b), &b]))));
        }
        let on_counts = |op: Op, bits: u64| {
            Expr::Apply(
                Head::Op(Operator::new(op, Ty::I32)),
                vec![n.clone(), constant(32, bits)],
            )
        };
        match &self.repeat {
            None => laws.push(("idempotence", like_a(&combine(&a, &a)))),
            Some(repeat) => {
                let copies = |count: &Expr| repeat.with(&[&a, count]);
                laws.push(("no-copy", (old.clone(), lane(1, &copies(&constant(32, 0))))));
                laws.push(("one-copy", like_a(&copies(&constant(32, 1)))));
                if !self.regroups {
                    laws.push((
                        "further-copy",
                        (combine(&copies(&n), &a), copies(&on_counts(Op::Add, 1))),
                    ));
                }
            }
        }
        let rule = |(law, (left, right)): (&str, (Expr, Expr))| {
            let counts =
                (law == "further-copy").then(|| Guard::Holds(on_counts(Op::Ult, MOST_LANES)));
            let variables = ["?old", "?a", "?b", "?c", "?n"];
            let used =
                (0..variables.len()).rfind(|&index| left.mentions(index) || right.mentions(index));
            Rule {
                name: format!("atomic-{}-{law} [{}]", self.name, self.ty),
                name_span: self.name_span,
                provenance: self.provenance,
                phase: Phase::Saturation,
                relation: Relation::Refinement,
                depth: left.depth(),
                left,
                right,
                guards: Vec::from_iter(counts),
                flags: Flags::empty(),
                variables: variables[..=used.unwrap_or(0)]
                    .iter()
                    .map(|name| variable(name, self.ty))
                    .collect(),
                ty: self.ty,
            }
        };
        laws.into_iter().map(rule).collect()
    }
}

/// A variable of a reduction's expressions.
pub fn variable(name: &str, value: Ty) -> Variable {
    let ty = match name {
        "?first" => Ty::BOOL,
        "?n" => Ty::I32,
        _ => value,
    };
    Variable {
        name: name.into(),
        ty,
    }
}
