//! A target as data. Its files in `rewrites/` come in as a [`Library`]; an [`Isa`] is the part of
//! that library which holds on one cpu under one function's modes.

pub mod abi;
pub mod call;
pub mod library;
mod menu;
mod sparse;
mod user;

use std::sync::{Arc, OnceLock};

use cranelift_entity::EntityRef;

pub use library::{
    Abilities, AtomicCosts, Bank, Carrier, CostModel, DepthCosts, Encoding, Features, Files, Form,
    Instruction, Intrinsic, LaneOperation, Library, Move, OperandSpec, Origin, REGISTERS,
    Reduction, Resources, Scarce, Sequence, Source, Step,
};
pub use menu::{Item, Menu};

use crate::meaning::{Mode, Op, Operator, Ty};
use crate::rules::{ConditionId, Expr, Head, InstId, Kinds, Rule};
use library::{Conditional, Directory, RESOURCE_COUNT, Record};
use menu::Root;
use sparse::Sparse;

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

/// Each record of the library is read when it is first asked for, and then kept.
pub struct Isa {
    pub library: Arc<Library>,
    pub features: Features,
    pub mode: Mode,
    /// Which conditions hold.
    verdicts: Vec<OnceLock<bool>>,
    /// By operation.
    roots: Vec<OnceLock<Vec<Root>>>,
    no_menu: Menu,
    moves: OnceLock<Vec<InstId>>,
    rules: Sparse<Arc<Rule>>,
    selectables: Sparse<Selectable>,
    kinds: Sparse<Arc<[Arc<Form>]>>,
    forms: Sparse<Arc<Form>>,
    intrinsics: Sparse<Vec<Intrinsic>>,
    reductions: Sparse<Vec<Reduction>>,
    sequences: OnceLock<Vec<Sequence>>,
}

impl Isa {
    pub fn new(library: Arc<Library>, features: Features) -> Self {
        Self {
            mode: features.mode(),
            features,
            verdicts: vec![OnceLock::new(); library.conditions.count()],
            roots: Op::ALL.iter().map(|_| OnceLock::new()).collect(),
            no_menu: Menu::default(),
            moves: OnceLock::new(),
            rules: Sparse::new(library.rules.count()),
            selectables: Sparse::new(library.instructions.count()),
            kinds: Sparse::new(library.kinds.count()),
            forms: Sparse::new(library.forms.count()),
            intrinsics: Sparse::new(library.intrinsics.count()),
            reductions: Sparse::new(library.reductions.count()),
            sequences: OnceLock::new(),
            library,
        }
    }

    pub fn has(&self, feature: &str) -> bool {
        self.features.has(feature)
    }

    pub fn allows(&self, condition: ConditionId) -> bool {
        *self.verdicts[condition.index()]
            .get_or_init(|| self.features.satisfy(&self.library.condition(condition)))
    }

    fn allowed<T>(
        &self,
        all: impl IntoIterator<Item = (ConditionId, T)>,
    ) -> impl Iterator<Item = T> {
        let all = all.into_iter();
        all.filter_map(|(condition, own)| self.allows(condition).then_some(own))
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
            .find(|(condition, (key, _))| &**key == name && self.allows(*condition))
            .map(|(_, (_, value))| *value)
    }

    /// Whether an address cast from this space gives each lane of a wave its own result.
    pub fn casts_by_lane(&self, from: Option<u64>) -> bool {
        self.has("lane-in-address") && from == self.setting("stack-space").map(u64::from)
    }

    /// The vector types that operations are kept at.
    pub fn packed_types(&self) -> Vec<Ty> {
        self.allowed(self.library.packed.iter().copied()).collect()
    }

    /// The entries for a call of `name`, which may end in type suffixes.
    pub fn intrinsics(&self, name: &str) -> &[Intrinsic] {
        self.listed(&self.library.intrinsics, &self.intrinsics, name)
    }

    /// How the operands of the atomic update of this name combine, at each type.
    pub fn reductions(&self, name: &str) -> &[Reduction] {
        self.listed(&self.library.reductions, &self.reductions, name)
    }

    fn listed<'a, T: Record>(
        &self,
        directory: &Directory<Conditional<T>>,
        known: &'a Sparse<Vec<T>>,
        name: &str,
    ) -> &'a [T] {
        directory.position(name).map_or(&[], |place| {
            known.get_or_init(place, || self.allowed(directory.at(place)).collect())
        })
    }

    pub fn sequences(&self) -> &[Sequence] {
        self.sequences.get_or_init(|| {
            let all = self.library.sequences.iter();
            all.filter(|own| self.allows(own.provenance.condition))
                .collect()
        })
    }

    /// How a sequence writes this combination, if the cpu has it.
    pub fn lane_operation(&self, meaning: &Expr) -> Option<LaneOperation> {
        let all = self
            .library
            .lane_operations
            .get(meaning.root()?.op.name())?;
        self.allowed(all).find(|own| own.meaning == *meaning)
    }

    pub fn lane_syntax(&self, name: &str) -> Option<Arc<str>> {
        self.allowed(self.library.lane_syntaxes.get(name)?).next()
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
        let moves = || self.allowed(self.library.moves.iter().copied()).collect();
        self.moves.get_or_init(moves)
    }

    pub fn rule(&self, id: usize) -> &Arc<Rule> {
        self.rules
            .get_or_init(id, || self.library.rules.get(id).into())
    }

    /// The instruction that a target's own pass names, if this cpu has it.
    pub fn instruction(&self, name: &str) -> Option<&Selectable> {
        let (condition, id) = self.library.instruction_ids.get(name)?;
        self.allows(condition).then(|| self.selectable(id))
    }

    /// The instruction that starts a register's life with whatever it holds.
    pub fn undefined(&self) -> Option<&Arc<Instruction>> {
        Some(&self.instruction("undefined")?.instruction)
    }

    pub fn selectable(&self, id: InstId) -> &Selectable {
        self.selectables.get_or_init(id.index(), || {
            let record = self.library.instructions.get(id.index());
            let forms: Vec<Arc<[Arc<Form>]>> =
                record.kinds.iter().map(|&kind| self.forms(kind)).collect();
            let instruction = Arc::new(record.priced(&self.library));
            let mut limits = [u8::MAX; RESOURCE_COUNT];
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

    fn forms(&self, kind: usize) -> Arc<[Arc<Form>]> {
        let library = &self.library;
        let form = |place: usize| {
            let read = || library.forms.get(place).priced(&library.costs).into();
            self.forms.get_or_init(place, read).clone()
        };
        let read = || self.allowed(library.kinds.get(kind)).map(form).collect();
        self.kinds.get_or_init(kind, read).clone()
    }

    /// Every instruction of this cpu, in the order of the files.
    pub fn instructions(&self) -> Vec<InstId> {
        let mut ids = Vec::from_iter(self.allowed(self.library.instruction_ids.iter()));
        ids.sort_unstable();
        ids
    }
}
