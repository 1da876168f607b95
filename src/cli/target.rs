//! The options that name a target, for every command that needs one.

use clap::Args;
use eopt::Options;

#[derive(Args)]
#[command(next_help_heading = "Target (by default, the file's)")]
pub struct TargetArguments {
    /// amdgpu, hexagon, nvptx, or a cpu such as gfx1200, hexagonv75 or sm_90
    #[arg(long, value_name = "TARGET")]
    target: Option<String>,
    /// As llc's -mtriple
    #[arg(long, value_name = "TRIPLE")]
    mtriple: Option<String>,
    /// As llc's -march: amdgcn, hexagon or nvptx64
    #[arg(long, value_name = "ARCHITECTURE", conflicts_with = "target")]
    march: Option<String>,
    /// As llc's -mcpu
    #[arg(long, value_name = "CPU")]
    mcpu: Option<String>,
    /// As llc's -mattr: features to turn on (+name) or off (-name), with commas between
    #[arg(
        long,
        value_name = "FEATURES",
        value_delimiter = ',',
        allow_hyphen_values = true
    )]
    mattr: Vec<String>,
    /// As llc's -relocation-model
    #[arg(long, value_name = "MODEL", value_parser = ["static", "pic"])]
    relocation_model: Option<String>,
}

impl TargetArguments {
    pub fn into_options(self) -> Options {
        // Build scripts pass `-mcpu=` when a variable is unset, and llc then takes its default.
        let given = |value: Option<String>| value.filter(|value| !value.is_empty());
        let mut options = Options::default();
        options.target = given(self.target.or(self.march));
        options.triple = given(self.mtriple);
        options.cpu = given(self.mcpu);
        options.features = self.mattr;
        // The code is right under either setting of these, and says so with a target id of "any".
        let is_idle =
            |word: &str| matches!(word.trim_start_matches(['+', '-']), "xnack" | "sramecc");
        options.features.retain(|word| !is_idle(word));
        options.position_independent = self.relocation_model.as_deref() == Some("pic");
        options
    }
}
