//! What a menu knows of a rule or an instruction without reading it.

use serde::{Deserialize, Serialize};

use super::Origin;
use crate::rules::{ConditionId, Outline, Phase, Rule};

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Line {
    /// Its number among the rules or the instructions.
    pub id: usize,
    pub part: Part,
    pub outline: Outline,
    /// Of its pattern.
    pub depth: u8,
    pub condition: ConditionId,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Part {
    Choice,
    /// An identity whose result is a variable or a literal.
    Reduction,
    Identity,
    SharedLowering,
    /// A target's or a user's that takes any operands, and so stands in for the shared ones.
    GeneralLowering,
    SpecialLowering,
    Instruction,
}

impl Line {
    pub fn of(rule: &Rule, id: usize, origin: Origin) -> Self {
        let part = match rule.phase {
            Phase::Import => Part::Choice,
            Phase::Saturation if rule.reduces() => Part::Reduction,
            Phase::Saturation => Part::Identity,
            Phase::Lowering if origin == Origin::Shared => Part::SharedLowering,
            Phase::Lowering if rule.guards.is_empty() && rule.left.is_flat() => {
                Part::GeneralLowering
            }
            Phase::Lowering => Part::SpecialLowering,
        };
        Self {
            id,
            part,
            outline: Outline::of(&rule.left, &rule.guards),
            depth: rule.depth,
            condition: rule.provenance.condition,
        }
    }
}
