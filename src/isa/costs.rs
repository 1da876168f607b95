//! A target's cost model: what each class of instruction costs, read from TOML.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::error::{Fault, Result, Span};
use crate::rules::Sexp;

const VERSION: u32 = 1;

#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Cost {
    /// What extraction minimises, in instructions or the time of that many.
    pub cost: f32,
    /// Cycles until the result can be used, for the scheduler and for [`DepthCosts`].
    #[serde(default)]
    pub latency: u32,
}

/// For a target that issues several instructions a cycle, and so waits on the longest chain of them.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct DepthCosts {
    /// What each cycle of that chain costs.
    pub cycle: f32,
    /// The cost of the instructions that one cycle holds.
    pub width: f32,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CostModel {
    version: u32,
    /// The most operations that are run needlessly to turn a branch into selects.
    pub speculation_limit: usize,
    pub depth: Option<DepthCosts>,
    classes: BTreeMap<String, Cost>,
}

impl CostModel {
    /// Spans start at `base`, as those of the rule files do.
    pub fn parse(text: &str, base: u32) -> Result<Self> {
        let span = |start: usize, end: usize| Span {
            start: base + start as u32,
            end: base + end as u32,
        };
        let model: Self = toml::from_str(text).map_err(|error| {
            let range = error.span().unwrap_or_default();
            Fault::malformed(span(range.start, range.end), error.message())
        })?;
        if model.version != VERSION {
            return Err(Fault::unsupported(
                span(0, 0),
                format!("cost model version {}", model.version),
            ));
        }
        Ok(model)
    }

    /// The sum of the named classes.
    pub fn total<'a>(&self, mut names: impl Iterator<Item = &'a Sexp>) -> Result<Cost> {
        names.try_fold(Cost::default(), |sum, name| {
            let class = self.classes.get(&**name.atom()?);
            let class = class.ok_or_else(|| name.fault("the cost model has no such class"))?;
            Ok(Cost {
                cost: sum.cost + class.cost,
                latency: sum.latency + class.latency,
            })
        })
    }
}
