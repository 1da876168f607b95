//! A target's cost model: what each class of instruction costs, read from TOML.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Range;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use toml::Spanned;

use crate::error::{Fault, Result, Span};

const VERSION: u32 = 1;

/// A place among [`CostModel::classes`], which no user's file adds to.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Class(pub u8);

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Cost {
    /// What extraction minimises, in instructions or the time of that many.
    pub cost: f32,
    /// Cycles until the result can be used, for the scheduler and for [`DepthCosts`].
    #[serde(default)]
    pub latency: u32,
    /// The cost and the latency in the built-in model for speed, by which any model's code is measured.
    #[serde(default)]
    pub usual: (f32, u32),
}

/// For a target that issues several instructions a cycle, and so waits on the longest chain of them.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct DepthCosts {
    /// What each cycle of that chain costs.
    pub cycle: f32,
    /// The cost of the instructions that one cycle holds.
    pub width: f32,
}

/// For a target whose waves can send one atomic for all their lanes.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct AtomicCosts {
    /// How many lanes of a wave are expected to reach an atomic together.
    pub active_lanes: f32,
    /// What each lane's update of a contended cell costs.
    pub lane: f32,
}

/// The figure by which a function chooses between a model and the other built-in ones.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Scarce {
    #[default]
    Nothing,
    Size,
    Registers,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CostModel {
    version: u32,
    /// The most operations that are run needlessly to turn a branch into selects.
    pub speculation_limit: usize,
    /// What extraction adds for each 32-bit register that an instruction writes in every lane.
    #[serde(default)]
    pub register_cost: f32,
    /// Values leave loops even where that keeps more registers alive.
    #[serde(default = "allowed")]
    pub free_hoisting: bool,
    /// The scheduler and the allocator take more registers than the code needs, so that it waits less.
    #[serde(default = "allowed")]
    pub spare_registers: bool,
    /// Code grows where that makes it faster: by hints, padding, copies and unrolling.
    #[serde(default = "allowed")]
    pub spare_bytes: bool,
    #[serde(default)]
    pub keep_least: Scarce,
    pub depth: Option<DepthCosts>,
    pub atomics: Option<AtomicCosts>,
    pub classes: BTreeMap<String, Cost>,
}

fn allowed() -> bool {
    true
}

/// Read first, since a later version may have other keys.
#[derive(Deserialize)]
struct Versioned {
    version: Spanned<u32>,
}

/// An objective's file or a user's, which may leave any part out.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Changes {
    #[serde(rename = "version")]
    _version: u32,
    speculation_limit: Option<usize>,
    register_cost: Option<Spanned<f32>>,
    free_hoisting: Option<bool>,
    spare_registers: Option<bool>,
    spare_bytes: Option<bool>,
    keep_least: Option<Scarce>,
    depth: Option<Numbers>,
    atomics: Option<Numbers>,
    #[serde(default)]
    classes: BTreeMap<Spanned<String>, Numbers>,
}

type Numbers = BTreeMap<Spanned<String>, Spanned<f32>>;

/// No instruction costs more, so sums of costs stay finite.
const DEAREST: f32 = 1e6;

fn located(base: u32, range: Range<usize>) -> Span {
    Span {
        start: base + range.start as u32,
        end: base + range.end as u32,
    }
}

pub fn read<T: DeserializeOwned>(text: &str, base: u32) -> Result<T> {
    toml::from_str(text).map_err(|error| {
        Fault::malformed(
            located(base, error.span().unwrap_or_default()),
            error.message(),
        )
    })
}

fn in_range(number: &Spanned<f32>, base: u32) -> Result<f32> {
    match (0.0..=DEAREST).contains(number.get_ref()) {
        true => Ok(*number.get_ref()),
        false => Err(Fault::malformed(
            located(base, number.span()),
            format!("expected a number from 0 to {DEAREST}"),
        )),
    }
}

fn change(fields: &mut [(&str, &mut f32)], numbers: &Numbers, base: u32) -> Result<()> {
    let names: Vec<&str> = fields.iter().map(|(name, _)| *name).collect();
    for (key, number) in numbers {
        let position = names
            .iter()
            .position(|name| name == key.get_ref())
            .ok_or_else(|| {
                Fault::malformed(located(base, key.span()), format!("unknown key `{key}`"))
                    .with_help(format!("the keys here are {}", names.join(" and ")))
            })?;
        *fields[position].1 = in_range(number, base)?;
    }
    Ok(())
}

impl fmt::Display for CostModel {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(
            out,
            "version = {VERSION}\nspeculation_limit = {}",
            self.speculation_limit
        )?;
        writeln!(out, "register_cost = {:?}", self.register_cost)?;
        writeln!(out, "free_hoisting = {}", self.free_hoisting)?;
        writeln!(out, "spare_registers = {}", self.spare_registers)?;
        writeln!(out, "spare_bytes = {}", self.spare_bytes)?;
        let scarce = format!("{:?}", self.keep_least).to_lowercase();
        writeln!(out, "keep_least = {scarce:?}")?;
        if let Some(DepthCosts { cycle, width }) = self.depth {
            writeln!(out, "depth = {{ cycle = {cycle:?}, width = {width:?} }}")?;
        }
        if let Some(AtomicCosts { active_lanes, lane }) = self.atomics {
            writeln!(
                out,
                "atomics = {{ active_lanes = {active_lanes:?}, lane = {lane:?} }}"
            )?;
        }
        writeln!(out, "\n[classes]")?;
        self.classes
            .iter()
            .try_for_each(|(name, Cost { cost, latency, .. })| {
                writeln!(out, "{name} = {{ cost = {cost:?}, latency = {latency} }}")
            })
    }
}

impl CostModel {
    /// Takes what a file sets.
    pub fn change(&mut self, text: &str, base: u32) -> Result<()> {
        let Versioned { version } = read(text, base)?;
        if *version.get_ref() != VERSION {
            return Err(Fault::unsupported(
                located(base, version.span()),
                "this version of the cost model",
            )
            .with_help(format!("this eopt reads version {VERSION}")));
        }
        let changes: Changes = read(text, base)?;
        self.speculation_limit = changes.speculation_limit.unwrap_or(self.speculation_limit);
        self.free_hoisting = changes.free_hoisting.unwrap_or(self.free_hoisting);
        self.spare_registers = changes.spare_registers.unwrap_or(self.spare_registers);
        self.spare_bytes = changes.spare_bytes.unwrap_or(self.spare_bytes);
        self.keep_least = changes.keep_least.unwrap_or(self.keep_least);
        if let Some(number) = &changes.register_cost {
            self.register_cost = in_range(number, base)?;
        }
        if let Some(numbers) = &changes.depth {
            let DepthCosts { cycle, width } = self.depth.get_or_insert(DepthCosts {
                cycle: 0.0,
                width: 1.0,
            });
            change(&mut [("cycle", cycle), ("width", width)], numbers, base)?;
        }
        if let Some(numbers) = &changes.atomics {
            let AtomicCosts { active_lanes, lane } = self.atomics.get_or_insert(AtomicCosts {
                active_lanes: 1.0,
                lane: 0.0,
            });
            change(
                &mut [("active_lanes", active_lanes), ("lane", lane)],
                numbers,
                base,
            )?;
        }
        let known = self
            .classes
            .keys()
            .cloned()
            .collect::<Vec<String>>()
            .join(", ");
        for (name, numbers) in &changes.classes {
            let class = self.classes.get_mut(name.get_ref()).ok_or_else(|| {
                Fault::malformed(
                    located(base, name.span()),
                    format!("this target has no class `{name}`"),
                )
                .with_help(format!("it has {known}"))
            })?;
            let mut latency = class.latency as f32;
            change(
                &mut [("cost", &mut class.cost), ("latency", &mut latency)],
                numbers,
                base,
            )?;
            class.latency = latency.round() as u32;
        }
        Ok(())
    }

    /// The sum of these classes.
    pub fn total(&self, classes: &[Class]) -> Cost {
        let of = |class: &Class| self.classes.values().nth(class.0.into());
        (classes.iter().filter_map(of)).fold(Cost::default(), |sum, class| Cost {
            cost: sum.cost + class.cost,
            latency: sum.latency + class.latency,
            usual: (sum.usual.0 + class.usual.0, sum.usual.1 + class.usual.1),
        })
    }
}
