//! What a caller may ask of a compilation.

/// How hard the compiler searches.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Level {
    /// No saturation: each operation gets its plain lowering.
    O0,
    /// A small budget.
    O1,
    /// The usual budget.
    #[default]
    O2,
    /// A large budget.
    O3,
}

/// What the code should have least of. Each is a built-in cost model.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Objective {
    /// Running time.
    #[default]
    Speed,
    /// Bytes of machine code.
    Size,
    /// Registers.
    Registers,
}

/// The stage whose result is printed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stage {
    /// The IR as it was parsed.
    Ir,
    /// Scalar operations, after branches have become selects.
    Prepared,
    /// The classes of the saturated e-graph.
    Saturated,
    /// The extracted instructions, with virtual registers.
    Selected,
    /// The same, scheduled and with registers allocated.
    Allocated,
    /// The target's assembly.
    #[default]
    Assembly,
}

/// Whether the operands of `atomicrmw fadd` and `fsub` may be summed before they reach memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FloatAtomics {
    /// They may, which rounds differently. This is the default on AMDGPU.
    Regroup,
    Exact,
}

/// A user's rules, in the language of `rewrites/README.md`.
#[derive(Clone, Debug)]
pub struct RuleFile {
    /// What errors call the file.
    pub name: String,
    pub text: String,
}

/// A user's changes to the target's cost model, in the TOML that `eopt costs` prints.
#[derive(Clone, Debug)]
pub struct CostFile {
    /// What errors call the file.
    pub name: String,
    pub text: String,
}

/// What the options leave open is taken from the file.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// `amdgpu`, `hexagon`, `nvptx`, an architecture of llc's `-march`, or a cpu.
    pub target: Option<String>,
    /// As llc's `-mtriple`.
    pub triple: Option<String>,
    /// As llc's `-mcpu`.
    pub cpu: Option<String>,
    /// As llc's `-mattr`: each is `+name` or `-name`.
    pub features: Vec<String>,
    /// As llc's `-relocation-model=pic`. Code for a GPU is always so.
    pub position_independent: bool,
    /// String attributes for each function that lacks them, such as `denormal-fp-math`.
    pub function_attributes: Vec<(String, String)>,
    /// Module flags for a module that lacks them, such as `amdhsa_code_object_version`.
    pub module_flags: Vec<(String, u32)>,
    /// Rules to use beside the built-in ones.
    pub rules: Vec<RuleFile>,
    pub objective: Objective,
    /// Changes to the objective's cost model.
    pub cost_model: Option<CostFile>,
    pub float_atomics: Option<FloatAtomics>,
    pub level: Level,
    /// The most rounds of saturation, in place of the level's.
    pub rounds: Option<u16>,
    /// The most nodes that saturation adds for each one of a function, in place of the level's budget.
    pub growth: Option<u16>,
    pub emit: Stage,
}
