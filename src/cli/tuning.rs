//! The options that change which code is chosen, for every command that compiles.

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use eopt::{FloatAtomics, Level, Objective, Options};

use super::{Failure, files};

#[derive(Args, PartialEq)]
pub struct ModelArguments {
    /// What the code should have least of
    #[arg(long, value_name = "OBJECTIVE", default_value = "speed")]
    objective: Aim,
    /// A file that changes part of the objective's cost model
    #[arg(long, value_name = "FILE")]
    cost_model: Option<PathBuf>,
}

#[derive(Args, PartialEq)]
pub struct Tuning {
    /// How hard to search: 0 to 3
    #[arg(short = 'O', value_name = "LEVEL", default_value = "2", value_parser = level)]
    level: Level,
    /// The most rounds of rewriting, in place of the level's
    #[arg(long, value_name = "N")]
    rounds: Option<u16>,
    /// The most nodes that rewriting adds for each one of a function, in place of the level's
    #[arg(long, value_name = "N")]
    growth: Option<u16>,
    /// A file of rules to use beside the built-in ones; may be repeated
    #[arg(long, value_name = "FILE")]
    rules: Vec<PathBuf>,
    #[command(flatten)]
    model: ModelArguments,
    /// Whether float sums may be regrouped on their way to one cell [default: regroup on AMDGPU, else exact]
    #[arg(long, value_name = "MODE", value_parser = ["regroup", "exact"])]
    float_atomics: Option<String>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Aim {
    Speed,
    Size,
    Registers,
}

pub fn level(text: &str) -> Result<Level, &'static str> {
    match text {
        "0" => Ok(Level::O0),
        "1" => Ok(Level::O1),
        "2" => Ok(Level::O2),
        "3" => Ok(Level::O3),
        _ => Err("the levels are 0, 1, 2 and 3"),
    }
}

impl ModelArguments {
    pub fn apply(&self, options: &mut Options) -> Result<(), Failure> {
        options.objective = match self.objective {
            Aim::Speed => Objective::Speed,
            Aim::Size => Objective::Size,
            Aim::Registers => Objective::Registers,
        };
        options.cost_model = self
            .cost_model
            .as_deref()
            .map(files::read_costs)
            .transpose()?;
        Ok(())
    }
}

impl Tuning {
    pub fn apply(&self, options: &mut Options) -> Result<(), Failure> {
        options.level = self.level;
        (options.rounds, options.growth) = (self.rounds, self.growth);
        options.rules = files::read_rules(&self.rules)?;
        options.float_atomics = self.float_atomics.as_deref().map(|mode| match mode {
            "regroup" => FloatAtomics::Regroup,
            _ => FloatAtomics::Exact,
        });
        self.model.apply(options)
    }
}
