//! One line of assembly, and the registers that it reads and writes.
//!
//! An entry's syntax may have many lines, and waits, hazards and pairing concern each of them. So the
//! last passes work on lines. These are in gfx11's spelling, with `vcc` and `exec` for a mask of either
//! width. The other spellings are understood too, so that hazards can be sought in any assembly.

mod paths;
mod units;

pub use paths::{Tracker, track};
pub use units::{Units, units};

use super::registers::{FIRST_VECTOR, M0};

pub fn is_vector(operand: &str) -> bool {
    units(operand).is_some_and(|units| units.start >= FIRST_VECTOR)
}

pub fn has_sign_modifier(operand: &str) -> bool {
    operand.starts_with(['-', '|']) && units(operand).is_some()
}

/// The part of the machine that runs an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    Vector,
    Scalar,
    /// Scalar loads, and whatever else the scalar unit must wait for.
    ScalarMemory,
    /// Global or private memory.
    Memory,
    Flat,
    Local,
    /// Waits, hints and `s_nop`. `await loads, stores, local, scalar` asks for those that it names.
    Wait,
    /// Its mnemonic is its name and a colon.
    Label,
    /// Inline assembly, all of which is the mnemonic.
    Unknown,
}

#[derive(Clone, Debug)]
pub struct Line {
    pub mnemonic: String,
    pub operands: Vec<String>,
    /// The words after the last operand.
    pub modifiers: Vec<String>,
    pub unit: Unit,
    /// Without the `exec` that masks a vector instruction.
    pub reads: Units,
    pub writes: Units,
    pub volatile: bool,
    /// The second half of a dual instruction. `reads` and `writes` cover both.
    pub partner: Option<Box<Line>>,
}

impl Line {
    pub fn parse(text: &str) -> Self {
        let (mnemonic, rest) = text.trim().split_once(' ').unwrap_or((text.trim(), ""));
        let mut operands: Vec<&str> = rest.split(", ").collect();
        let mut words = operands.pop().unwrap_or_default().split_whitespace();
        operands.extend(words.next());
        let modifiers = words.filter(|word| !is_default(mnemonic, word));
        Self::new(
            mnemonic,
            operands.into_iter().map(String::from).collect(),
            modifiers.map(String::from).collect(),
        )
    }

    pub fn new(mnemonic: &str, operands: Vec<String>, modifiers: Vec<String>) -> Self {
        let mut line = Self {
            operands,
            modifiers,
            unit: unit_of(mnemonic),
            ..Self::verbatim(mnemonic, Units::default(), Units::default())
        };
        let results = line.result_count();
        for (index, operand) in line.operands.iter().enumerate() {
            let set = if index < results {
                &mut line.writes
            } else {
                &mut line.reads
            };
            *set |= units(operand).map(Units::of).unwrap_or_default();
        }
        line.add_unnamed_registers();
        line
    }

    /// Text that is printed as it is, and may hold any instructions.
    pub fn verbatim(text: impl Into<String>, reads: Units, writes: Units) -> Self {
        Self {
            mnemonic: text.into(),
            operands: Vec::new(),
            modifiers: Vec::new(),
            unit: Unit::Unknown,
            reads,
            writes,
            volatile: false,
            partner: None,
        }
    }

    pub fn label(name: &str) -> Self {
        Self::new(&format!("{name}:"), Vec::new(), Vec::new())
    }

    pub fn starts_with(&self, prefixes: &[&str]) -> bool {
        let mut prefixes = prefixes.iter();
        self.unit != Unit::Unknown && prefixes.any(|prefix| self.mnemonic.starts_with(prefix))
    }

    pub fn contains(&self, parts: &[&str]) -> bool {
        self.unit != Unit::Unknown && parts.iter().any(|part| self.mnemonic.contains(part))
    }

    /// The registers of one operand.
    pub fn operand(&self, index: usize) -> Units {
        let named = self.operands.get(index).and_then(|text| units(text));
        named.map(Units::of).unwrap_or_default()
    }

    /// The operands and the modifiers.
    pub fn words(&self) -> impl Iterator<Item = &str> {
        self.operands
            .iter()
            .chain(&self.modifiers)
            .map(|word| &**word)
    }

    fn result_count(&self) -> usize {
        let gives_old_value =
            |word: &str| matches!(word, "glc" | "sc0") || word.ends_with("_RETURN");
        match self.unit {
            Unit::Vector if self.contains(&["_co_", "div_scale", "mad_u64", "mad_i64", "swap"]) => {
                2
            }
            // Only gfx9 names a result besides `exec`.
            Unit::Vector if self.starts_with(&["v_cmpx"]) => usize::from(self.operands.len() > 2),
            Unit::Vector => 1,
            Unit::Scalar => usize::from(!self.starts_with(&NAME_NO_RESULT)),
            Unit::Memory | Unit::Flat if self.contains(&["_atomic"]) => {
                self.words().any(gives_old_value).into()
            }
            Unit::Memory | Unit::Flat => {
                let to_local = self.contains(&["_lds"]) || self.words().any(|word| word == "lds");
                (self.contains(&["_load"]) && !to_local).into()
            }
            Unit::Local => self.contains(&LOCAL_RESULTS).into(),
            Unit::ScalarMemory => (!self.contains(&["_store", "_prefetch"])).into(),
            Unit::Wait | Unit::Label | Unit::Unknown => 0,
        }
    }

    fn add_unnamed_registers(&mut self) {
        let keeps_part = match self.unit {
            Unit::Vector => {
                self.contains(&["v_fmac", "dual_fmac", "writelane", "permlane", "swap"])
                    || self.is_dpp()
            }
            Unit::Scalar => self.starts_with(&["s_fmac", "s_addk", "s_mulk", "s_cmov", "s_bitset"]),
            _ => self.starts_with(&["buffer_atomic"]),
        };
        self.reads |= self.writes.when(keeps_part);
        match self.unit {
            Unit::Vector => {
                self.reads |= Units::vcc().when(self.contains(&["div_fmas", "dual_cndmask"]));
                self.writes |= Units::exec().when(self.starts_with(&["v_cmpx"]));
            }
            Unit::Scalar => {
                self.reads |= Units::exec().when(self.contains(&["exec"]))
                    | Units::vcc().when(self.starts_with(&["s_cbranch_vcc"]))
                    | Units::scc().when(self.starts_with(&READ_SCC));
                self.writes |= Units::exec().when(self.contains(&["saveexec", "wrexec"]))
                    | Units::scc().when(!self.starts_with(&KEEP_SCC));
            }
            _ => {
                let reads_m0 = self.contains(&["s_sendmsg", "_lds", "ds_append", "ds_consume"]);
                self.reads |= Units::of(M0..M0 + 1).when(reads_m0);
            }
        }
    }

    /// Whether the vector memory units run this.
    pub fn is_vector_memory(&self) -> bool {
        matches!(self.unit, Unit::Memory | Unit::Flat)
    }

    /// Whether this acts on the active lanes only.
    pub fn is_masked(&self) -> bool {
        matches!(
            self.unit,
            Unit::Vector | Unit::Memory | Unit::Flat | Unit::Local | Unit::Unknown
        )
    }

    pub fn is_transcendental(&self) -> bool {
        let stems = [
            "rcp_", "rsq_", "sqrt_", "exp_", "log_", "sin_", "cos_", "tanh_",
        ];
        let name = self.mnemonic.strip_prefix("v_").unwrap_or_default();
        self.unit == Unit::Vector && stems.iter().any(|stem| name.starts_with(stem))
    }

    pub fn is_dpp(&self) -> bool {
        self.contains(&["_dpp"])
    }

    /// A return or a tail call.
    pub fn leaves_function(&self) -> bool {
        self.starts_with(&["s_setpc", "s_set_pc"])
    }

    pub fn is_call(&self) -> bool {
        self.starts_with(&["s_swappc", "s_swap_pc"])
    }

    /// The label that this may jump to.
    pub fn target(&self) -> Option<&str> {
        let is_branch = self.unit == Unit::Scalar && self.starts_with(&["s_branch", "s_cbranch"]);
        self.operands
            .first()
            .filter(|_| is_branch)
            .map(|name| &**name)
    }

    /// The name of the label that this is.
    pub fn name(&self) -> Option<&str> {
        let name = self.mnemonic.strip_suffix(':');
        name.filter(|_| self.unit == Unit::Label)
    }

    pub fn falls_through(&self) -> bool {
        self.unit != Unit::Scalar
            || !(self.leaves_function() || self.starts_with(&["s_branch", "s_endpgm"]))
    }

    /// Whether the two may not trade places.
    pub fn conflicts_with(&self, other: &Self) -> bool {
        let reads = |line: &Self| line.reads | Units::exec().when(line.is_masked());
        self.writes.meets(reads(other) | other.writes) || reads(self).meets(other.writes)
    }
}

const NAME_NO_RESULT: [&str; 6] = [
    "s_cmp",
    "s_bitcmp",
    "s_set",
    "s_barrier",
    "s_sleep",
    "s_ttrace",
];
const LOCAL_RESULTS: [&str; 7] = [
    "_load", "_read", "_rtn", "permute", "swizzle", "append", "consume",
];
const READ_SCC: [&str; 7] = [
    "s_cselect",
    "s_cmov",
    "s_cbranch_scc",
    "s_addc",
    "s_subb",
    "s_add_co_ci",
    "s_sub_co_ci",
];
const KEEP_SCC: [&str; 6] = [
    "s_mov",
    "s_cselect",
    "s_mul_",
    "s_branch",
    "s_cbranch",
    "s_pack",
];

fn unit_of(mnemonic: &str) -> Unit {
    let (family, rest) = mnemonic.split_once('_').unwrap_or((mnemonic, ""));
    let starts = |prefixes: &[&str]| prefixes.iter().any(|prefix| rest.starts_with(prefix));
    match family {
        _ if mnemonic.ends_with(':') => Unit::Label,
        "v" => Unit::Vector,
        "flat" => Unit::Flat,
        "ds" => Unit::Local,
        "await" => Unit::Wait,
        "s" if starts(&["wait", "nop", "delay_alu", "clause"]) => Unit::Wait,
        "s" if starts(&["load", "buffer", "dcache", "mem", "sendmsg", "get_barrier"]) => {
            Unit::ScalarMemory
        }
        "s" => Unit::Scalar,
        _ => Unit::Memory,
    }
}

/// Whether a modifier says what the assembler assumes, so that the short encodings stay open.
fn is_default(mnemonic: &str, modifier: &str) -> bool {
    let Some((name, value)) = modifier.split_once(':') else {
        return false;
    };
    let is_all = |digit: char| value.chars().all(|c| c == digit || "[,]".contains(c));
    match name {
        _ if mnemonic.contains("_dpp") => false,
        "op_sel_hi" if mnemonic.starts_with("v_pk_") => is_all('1'),
        _ => is_all('0'),
    }
}
