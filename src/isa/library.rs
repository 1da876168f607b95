//! One target's files, compiled: what they declare, and their entries for every cpu.
//!
//! The build script makes each library with `src/precompile`, and stores it in the executable.

pub mod costs;
mod features;
mod files;
mod form;
mod instruction;
mod intrinsic;
mod line;
pub mod reduction;
pub mod sequence;
mod table;

use std::sync::Arc;

use cranelift_entity::{EntityRef, PrimaryMap, entity_impl};
use serde::{Deserialize, Serialize};

pub use costs::{AtomicCosts, Class, Cost, CostModel, DepthCosts, Scarce};
pub use features::Features;
pub use files::{Files, Origin, Source};
pub use form::{Carrier, Form, FormRecord, RESOURCE_COUNT, Resources};
pub use instruction::{Encoding, Instruction, InstructionRecord, OperandSpec};
pub use intrinsic::Intrinsic;
pub use line::{Line, Part};
pub use reduction::Reduction;
pub use sequence::{Abilities, LaneOperation, Move, REGISTERS, Sequence, Step};
pub use table::{Directory, Record, Table};

use crate::error::{Error, Fault, Result};
use crate::meaning::{Operator, Ty};
use crate::rules::{Condition, ConditionId, Definition, Head, InstId, Provenance, Rule, Sexp};

const FORMAT_VERSION: u32 = 1;

/// A kind of register. Banks are numbered in the order that the target's files declare them.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Bank(u32);
entity_impl!(Bank, "bank");

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct BankInfo {
    pub name: Arc<str>,
    /// The bank holds one value for a whole wave.
    pub uniform: bool,
    /// A register holds this many values side by side, and an instruction works on each.
    pub words: u32,
    /// The widths of the phis and loaded values that live here.
    pub home: Vec<u32>,
}

/// Things in the order of the files, each with where it holds.
pub type Conditional<T> = Vec<(ConditionId, T)>;

#[derive(Default, Serialize, Deserialize)]
#[serde(bound(deserialize = "'de: 'static"))]
pub struct Library {
    #[serde(skip)]
    pub files: Files,
    pub costs: CostModel,
    pub cpu_names: Vec<Arc<str>>,
    /// In the same order.
    pub cpu_features: Table<Features>,
    /// The features that `-mattr` may set. A `*` at the end of one stands for digits.
    pub options: Vec<Arc<str>>,
    /// The features that the compiler sets from a function's attributes, or that only some targets have.
    pub declared: Features,
    pub banks: PrimaryMap<Bank, BankInfo>,
    pub resources: Vec<Arc<str>>,
    pub settings: Conditional<(Arc<str>, u32)>,
    pub packed: Conditional<Ty>,
    pub conditions: Table<Condition>,

    pub rules: Table<Rule>,
    pub instructions: Table<InstructionRecord>,
    pub instruction_ids: Directory<(ConditionId, InstId)>,
    /// The instructions that mean their operand.
    pub moves: Conditional<InstId>,
    /// For a kind of operand at a type, the places of its forms.
    pub kinds: Table<Conditional<usize>>,
    pub forms: Table<FormRecord>,
    /// By operation, the operators that patterns start with, each with the place of its menu.
    pub roots: Table<Vec<(Operator, usize)>>,
    pub menus: Table<Vec<Line>>,
    pub user_lines: Vec<(Operator, Line)>,
    pub intrinsics: Directory<Conditional<Intrinsic>>,

    pub reductions: Directory<Conditional<Reduction>>,
    pub sequences: Table<Sequence>,
    /// By the name of the operation.
    pub lane_operations: Directory<Conditional<LaneOperation>>,
    pub lane_syntaxes: Directory<Conditional<Arc<str>>>,

    /// What a user's rule file may name.
    pub definitions: Table<(Arc<str>, Definition)>,
    pub tables: Table<Sexp>,
}

impl Library {
    /// `stored` is what the build script made of the files.
    pub fn load(stored: &'static [u8], files: Files) -> Self {
        let library = postcard::from_bytes(stored).expect("the build script wrote this");
        Self { files, ..library }
    }

    pub fn locate(&self, fault: Fault) -> Error {
        self.files.locate(fault)
    }

    pub fn condition(&self, id: ConditionId) -> Condition {
        self.conditions.get(id.index())
    }

    pub fn instruction_id(&self, name: &str) -> Option<InstId> {
        self.instruction_ids.get(name).map(|(_, id)| id)
    }

    /// Of the instruction's entry, and then of any variant. None for one that a pass made.
    pub fn provenances(&self, instruction: &Instruction) -> Vec<Provenance> {
        let id = self.instruction_id(&instruction.name);
        id.map_or(Vec::new(), |id| {
            self.instructions.get(id.index()).provenances
        })
    }

    pub fn cpu(&self, name: &str) -> Option<Features> {
        let position = self.cpu_names.iter().position(|own| &**own == name)?;
        Some(self.cpu_features.get(position))
    }

    pub fn bank(&self, name: &str) -> Option<Bank> {
        self.banks
            .iter()
            .find(|(_, bank)| &*bank.name == name)
            .map(|(bank, _)| bank)
    }

    /// Whether `-mattr` may set this feature.
    pub fn has_option(&self, name: &str) -> bool {
        let stem = name.trim_end_matches(char::is_numeric);
        let mut options = self.options.iter();
        options.any(|option| **option == *name || option.strip_suffix('*') == Some(stem))
    }

    /// A test of whether a condition may name a feature.
    pub fn feature_test(&self) -> impl Fn(&str) -> bool {
        let cpus: Vec<Features> = self.cpu_features.iter().collect();
        move |name| {
            self.declared.has(name) || self.has_option(name) || cpus.iter().any(|it| it.has(name))
        }
    }
}

/// Refuses a `(version ...)` entry that names another format than this one.
pub fn check_version(source: &Sexp) -> Result<()> {
    match source.call()?.1 {
        [number] if number.number()? == FORMAT_VERSION => Ok(()),
        _ => Err(
            Fault::unsupported(source.span, "this version of the rule format")
                .with_help(format!("this eopt reads version {FORMAT_VERSION}")),
        ),
    }
}

/// How a rule applies an instruction, and the types of the operands.
pub fn signature(id: InstId, instruction: &Instruction) -> (Head, Vec<Ty>) {
    let (width, operands) = (instruction.width, instruction.operands.iter());
    let types = operands.map(|operand| operand.ty).collect();
    (Head::Inst { id, width }, types)
}
