//! A target as data. Its files in `rewrites/` come in as a [`Library`]; an [`Isa`] is the part of
//! that library which holds on one cpu under one function's modes.

pub mod abi;
pub mod call;
mod check;
mod costs;
mod features;
mod files;
mod form;
mod instruction;
mod intrinsic;
mod library;
mod menu;
mod reduction;
mod sequence;
mod shelf;
mod sparse;
mod user;

use std::sync::{Arc, Mutex, OnceLock};

use cranelift_entity::{EntityRef, entity_impl};

pub use check::named_features;
pub use costs::{AtomicCosts, Cost, CostModel, DepthCosts};
pub use features::Features;
pub use files::Files;
pub use form::{Carrier, Form, Resources};
pub use instruction::{Encoding, Instruction, OperandSpec};
pub use intrinsic::Intrinsic;
pub use library::{Library, Source};
pub use menu::{Item, Menu};
pub use reduction::Reduction;
pub use sequence::{Abilities, Move, REGISTERS, Sequence, Step};
pub use shelf::{Origin, Slot, Slot as RuleSlot};

use crate::meaning::{Mode, Op, Operator, Ty};
use crate::rules::index::Topic;
use crate::rules::{Entry, Expr, Head, InstId, Kinds};
use menu::Root;
use sparse::Sparse;

/// A kind of register. Banks are numbered in the order that the target's files declare them.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Bank(u32);
entity_impl!(Bank, "bank");

#[derive(Clone, Debug)]
pub struct BankInfo {
    pub name: Arc<str>,
    /// The bank holds one value for a whole wave.
    pub uniform: bool,
    /// A register holds this many values side by side, and an instruction works on each.
    pub words: u32,
    /// The widths of the phis and loaded values that live here.
    pub home: Vec<u32>,
}

/// An instruction, with the forms that each of its operands may take on this cpu.
#[derive(Debug)]
pub struct Selectable {
    pub instruction: Arc<Instruction>,
    pub forms: Vec<Arc<[Arc<Form>]>>,
    /// For each operand, what its forms ask of a class.
    pub demands: Vec<Kinds>,
    /// How many distinct operands may use each resource.
    pub limits: Resources,
}

pub struct Isa {
    pub library: Arc<Library>,
    pub features: Features,
    pub mode: Mode,
    /// By operation.
    roots: Vec<OnceLock<Vec<Root>>>,
    no_menu: Menu,
    moves: OnceLock<Vec<InstId>>,
    selectables: Sparse<Selectable>,
    forms: Mutex<form::KnownKinds>,
}

impl Isa {
    pub fn new(library: Arc<Library>, features: Features) -> Self {
        Self {
            mode: features.mode(),
            features,
            roots: Op::ALL.iter().map(|_| OnceLock::new()).collect(),
            no_menu: Menu::default(),
            moves: OnceLock::new(),
            selectables: Sparse::new(library.shelf.length()),
            forms: Mutex::default(),
            library,
        }
    }

    pub fn has(&self, feature: &str) -> bool {
        self.features.has(feature)
    }

    pub fn allows(&self, entry: &Entry) -> bool {
        self.library.built_in(self.features.satisfy(entry))
    }

    /// The bank of this name, which the target's own files declare.
    pub fn bank(&self, name: &str) -> Bank {
        self.library
            .bank(name)
            .expect("a target names only its own banks")
    }

    /// Where phis and loaded values of this width live.
    pub fn home(&self, width: u32) -> Bank {
        let found = self
            .library
            .banks
            .values()
            .position(|bank| bank.home.contains(&width));
        Bank::new(found.unwrap_or(0))
    }

    /// The number that a `(setting NAME NUMBER)` gives.
    pub fn setting(&self, name: &str) -> Option<u32> {
        let mut settings = self.library.settings.iter();
        settings
            .find(|(key, _, entry)| &**key == name && self.allows(entry))
            .map(|(_, value, _)| *value)
    }

    /// Whether an address cast from this space gives each lane of a wave its own result.
    pub fn casts_by_lane(&self, from: Option<u64>) -> bool {
        self.has("lane-in-address") && from == self.setting("stack-space").map(u64::from)
    }

    /// The vector types that operations are kept at.
    pub fn packed_types(&self) -> Vec<Ty> {
        self.library
            .packed
            .iter()
            .filter(|(_, entry)| self.allows(entry))
            .map(|(ty, _)| *ty)
            .collect()
    }

    /// The entries for a call of `name`, which may end in type suffixes.
    pub fn intrinsics(&self, name: &str) -> Vec<Arc<Intrinsic>> {
        let library = &self.library;
        let slots = library
            .shelf
            .named(Topic::Intrinsic, name)
            .map(|id| library.shelf.slot(id));
        let allowed = slots.filter(|slot| self.allows(&slot.entry));
        allowed
            .map(|slot| library.built_in(library.intrinsic(slot)))
            .collect()
    }

    /// Whether a node with this head keeps its place in the skeleton.
    pub fn is_effect(&self, head: Head) -> bool {
        match head {
            Head::Op(operator) => operator.op.is_effect(),
            Head::Inst { id, .. } => self.selectable(id).instruction.effect,
        }
    }

    /// Whether some instruction makes this access in this address space.
    pub fn accesses(&self, operator: Operator, space: u32) -> bool {
        let serves = |&id: &InstId| match &self.selectable(id).instruction.meaning {
            Some(Expr::Apply(_, args)) => match args[0] {
                Expr::Const { bits, .. } => bits == space.into(),
                _ => true,
            },
            _ => false,
        };
        self.menu(operator).instructions.iter().any(serves)
    }

    /// The head as a rule writes it.
    pub fn spell(&self, head: Head) -> String {
        match head {
            Head::Op(operator) => operator.to_string(),
            Head::Inst { id, .. } => format!("%{}", self.selectable(id).instruction.name),
        }
    }

    pub fn menu(&self, operator: Operator) -> &Menu {
        let roots = self.roots[operator.op as usize].get_or_init(|| self.find_roots(operator.op));
        match roots.iter().find(|root| root.operator == operator) {
            Some(root) => root.menu.get_or_init(|| Box::new(self.build_menu(root))),
            None => &self.no_menu,
        }
    }

    /// The instructions that mean their operand: moves between banks, and of constants.
    pub fn moves(&self) -> &[InstId] {
        self.moves.get_or_init(|| {
            self.available(
                self.library
                    .shelf
                    .all(Topic::Move)
                    .into_iter()
                    .map(InstId::new),
            )
        })
    }

    /// The instruction that a target's own pass names, if this cpu has it.
    pub fn instruction(&self, name: &str) -> Option<&Selectable> {
        let id = self.library.instruction_id(name)?;
        self.has_instruction(id).then(|| self.selectable(id))
    }

    /// The instruction that starts a register's life with whatever it holds.
    pub fn undefined(&self) -> Option<&Arc<Instruction>> {
        Some(&self.instruction("undefined")?.instruction)
    }

    pub fn selectable(&self, id: InstId) -> &Selectable {
        self.selectables.get_or_init(id.index(), || {
            let instruction = self.library.built_in(self.library.instruction(id));
            let forms: Vec<Arc<[Arc<Form>]>> = instruction
                .operands
                .iter()
                .map(|operand| self.forms(&operand.kind, operand.ty))
                .collect();
            let mut limits = [u8::MAX; form::RESOURCE_COUNT];
            for ((limit, name), own) in limits
                .iter_mut()
                .zip(&self.library.resources)
                .zip(instruction.limits)
            {
                *limit = self
                    .setting(name)
                    .map_or(own, |general| own.min(general as u8));
            }
            let demand = |forms: &Arc<[Arc<Form>]>| {
                forms
                    .iter()
                    .fold(Kinds::NONE, |kinds, form| kinds | form.demand())
            };
            Selectable {
                instruction,
                demands: forms.iter().map(demand).collect(),
                forms,
                limits,
            }
        })
    }

    fn forms(&self, kind: &Arc<str>, ty: Ty) -> Arc<[Arc<Form>]> {
        let mut known = self.forms.lock().expect("built-in forms compile");
        let forms = known.forms(&self.library, &self.features, kind, ty);
        self.library.built_in(forms)
    }

    /// Every instruction of this cpu.
    pub fn instructions(&self) -> Vec<InstId> {
        self.available(self.library.instructions())
    }

    fn has_instruction(&self, id: InstId) -> bool {
        self.library
            .instruction_entries(id)
            .all(|entry| self.allows(entry))
    }

    fn available(&self, ids: impl Iterator<Item = InstId>) -> Vec<InstId> {
        ids.filter(|&id| self.has_instruction(id)).collect()
    }
}
