//! What a `when` asks of a cpu and of a function's modes.

use std::sync::Arc;

use cranelift_entity::entity_impl;
use serde::{Deserialize, Serialize};

use super::{Entry, Sexp};
use crate::error::{Result, Span};

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Condition {
    Feature(Arc<str>),
    Not(Box<Condition>),
    All(Vec<Condition>),
    Any(Vec<Condition>),
}

/// A condition's number in its library.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ConditionId(u32);
entity_impl!(ConditionId, "condition");

/// Where an entry is written, and where it holds.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Provenance {
    pub span: Span,
    pub condition: ConditionId,
}

impl Condition {
    /// One for each `when` on the entry or around it.
    pub fn of(entry: &Entry, is_feature: &dyn Fn(&str) -> bool) -> Result<Vec<Self>> {
        Self::compile_all(&entry.conditions()?, is_feature)
    }

    fn compile_all(items: &[Sexp], is_feature: &dyn Fn(&str) -> bool) -> Result<Vec<Self>> {
        let compile = |item: &Sexp| Self::compile(item, is_feature);
        items.iter().map(compile).collect()
    }

    fn compile(sexp: &Sexp, is_feature: &dyn Fn(&str) -> bool) -> Result<Self> {
        match sexp.as_atom() {
            Some(name) if &**name == "always" => Ok(Self::All(Vec::new())),
            Some(name) if is_feature(name) => Ok(Self::Feature(name.clone())),
            Some(name) => {
                Err(sexp.fault(format!("no cpu, option or mode has the feature `{name}`")))
            }
            None => {
                match sexp.call()? {
                    ("not", [inner]) => Ok(Self::Not(Self::compile(inner, is_feature)?.into())),
                    ("and", all) => Self::compile_all(all, is_feature).map(Self::All),
                    ("or", any) => Self::compile_all(any, is_feature).map(Self::Any),
                    _ => Err(sexp
                        .fault("a condition is a feature, or `not`, `and` or `or` of conditions")),
                }
            }
        }
    }

    /// The features that it reads.
    pub fn features(&self) -> Vec<&str> {
        match self {
            Self::Feature(name) => vec![name],
            Self::Not(inner) => inner.features(),
            Self::All(parts) | Self::Any(parts) => parts.iter().flat_map(Self::features).collect(),
        }
    }
}
