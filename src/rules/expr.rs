//! Typed expressions: the patterns, results and guards of rules, and the meanings of instructions.

use std::sync::Arc;

use cranelift_entity::entity_impl;
use serde::{Deserialize, Serialize};

use crate::meaning::{Operator, Ty};

pub const MOST_VARIABLES: usize = 16;

/// A machine instruction of the target.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct InstId(u32);
entity_impl!(InstId, "inst");

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Head {
    Op(Operator),
    Inst { id: InstId, width: u32 },
}

impl Head {
    pub fn width(self) -> u32 {
        match self {
            Self::Op(operator) => operator.width(),
            Self::Inst { width, .. } => width,
        }
    }

    pub fn operator(self) -> Option<Operator> {
        if let Self::Op(operator) = self {
            Some(operator)
        } else {
            None
        }
    }

    pub fn commutes(self) -> bool {
        matches!(self, Self::Op(operator) if operator.op.commutes())
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Expr {
    Var(usize),
    /// `_`, which matches anything.
    Any,
    Const {
        width: u32,
        bits: u64,
    },
    Apply(Head, Vec<Expr>),
}

impl Expr {
    /// The same expression with `inner` for every variable.
    pub fn around(&self, inner: &Expr) -> Expr {
        match self {
            Self::Var(_) => inner.clone(),
            Self::Apply(head, args) => {
                Self::Apply(*head, args.iter().map(|arg| arg.around(inner)).collect())
            }
            _ => self.clone(),
        }
    }

    /// The same expression with these for its variables, in order.
    pub fn with(&self, values: &[&Expr]) -> Expr {
        match self {
            Self::Var(index) => values[*index].clone(),
            Self::Apply(head, args) => {
                Self::Apply(*head, args.iter().map(|arg| arg.with(values)).collect())
            }
            _ => self.clone(),
        }
    }

    pub fn root(&self) -> Option<Operator> {
        let Self::Apply(head, _) = self else {
            return None;
        };
        head.operator()
    }

    pub fn mentions(&self, variable: usize) -> bool {
        match self {
            Self::Apply(_, args) => args.iter().any(|arg| arg.mentions(variable)),
            _ => *self == Self::Var(variable),
        }
    }

    /// Whether this is one operator on distinct variables, and so matches every node with that operator.
    pub fn is_flat(&self) -> bool {
        let Self::Apply(_, args) = self else {
            return false;
        };
        let is_fresh = |(index, arg): (usize, &Expr)| {
            matches!(arg, Self::Var(_)) && !args[..index].contains(arg)
        };
        args.iter().enumerate().all(is_fresh)
    }

    #[cfg(test)]
    pub fn walk(&self, visit: &mut impl FnMut(&Expr)) {
        visit(self);
        if let Self::Apply(_, args) = self {
            args.iter().for_each(|arg| arg.walk(visit));
        }
    }

    /// How many operators lie on the longest path to a leaf.
    pub fn depth(&self) -> u8 {
        let Self::Apply(_, args) = self else { return 0 };
        args.iter()
            .map(Self::depth)
            .max()
            .unwrap_or(0)
            .saturating_add(1)
    }

    /// The type of the first variable, when the whole expression has type `ty`.
    pub fn variable_type(&self, ty: Ty) -> Option<Ty> {
        match self {
            Self::Var(_) => Some(ty),
            Self::Apply(Head::Op(operator), args) => {
                let mut typed = args.iter().zip(operator.operands());
                typed.find_map(|(arg, ty)| arg.variable_type(ty))
            }
            _ => None,
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Variable {
    pub name: Arc<str>,
    pub ty: Ty,
}
