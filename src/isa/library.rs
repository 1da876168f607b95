//! Every entry of one target's files, indexed by operator and compiled on first use.

use std::sync::{Arc, OnceLock};

use cranelift_entity::PrimaryMap;
use rustc_hash::FxHashMap;

use super::form::RESOURCE_COUNT;
use super::instruction::named_type;
use super::{Bank, BankInfo, CostModel, Features, Files, Instruction, Intrinsic};
use crate::error::{Error, Fault, Result};
use crate::meaning::{Operator, Ty};
use crate::rules::{
    self, Clauses, Definition, Entry, Expander, Head, InstId, Names, Outline, Rule, Sexp, root_of,
};

const FORMAT_VERSION: u32 = 1;

/// Room that is never touched costs nothing, while growing a list touches new pages each time.
const EXPECTED_ENTRIES: usize = 8192;

/// A file of `rewrites/`.
#[derive(Clone, Copy, Debug)]
pub struct Source {
    pub name: &'static str,
    pub text: &'static str,
}

/// Whose file a rule is in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// All targets read it.
    Shared,
    Target,
    User,
}

/// There are thousands of these and nearly all stay empty, so the fault is boxed.
type Compiled<T> = OnceLock<std::result::Result<Arc<T>, Box<Fault>>>;

pub struct RuleSlot {
    pub entry: Entry,
    pub origin: Origin,
    compiled: Compiled<Rule>,
}

pub struct InstructionSlot {
    name: Arc<str>,
    entry: Entry,
    variant: Option<(Entry, Ty)>,
    compiled: Compiled<Instruction>,
}

impl InstructionSlot {
    /// The outline of its meaning.
    pub(super) fn outline(&self, library: &Library) -> Outline {
        let (entry, position) = self
            .variant
            .as_ref()
            .map_or((&self.entry, 3), |(variant, _)| (variant, 2));
        Outline::new(
            entry,
            &library.built_in(entry.source.list())[position],
            &[],
            library,
        )
    }

    /// The entries whose conditions say where the instruction exists.
    pub fn entries(&self) -> impl Iterator<Item = &Entry> {
        std::iter::once(&self.entry).chain(self.variant.as_ref().map(|(entry, _)| entry))
    }
}

/// The rules and instructions whose patterns start with one operator.
#[derive(Default)]
pub struct Root {
    pub rules: Vec<usize>,
    pub instructions: Vec<InstId>,
}

#[derive(Default)]
pub struct Library {
    pub files: Files,
    pub(super) expander: Expander,
    pub costs: CostModel,
    pub cpus: Vec<(Arc<str>, Features)>,
    /// The features that `-mattr` may set. A `*` at the end of one stands for digits.
    pub options: Vec<Arc<str>>,
    /// The features that the compiler sets from a function's attributes, or that only some targets have.
    pub declared: Features,
    pub banks: PrimaryMap<Bank, BankInfo>,
    pub resources: Vec<Arc<str>>,
    pub settings: Vec<(Arc<str>, u32, Entry)>,
    pub packed: Vec<(Ty, Entry)>,
    pub kinds: FxHashMap<Arc<str>, Vec<Entry>>,
    pub intrinsics: Vec<(Arc<str>, Entry)>,
    pub rules: Vec<RuleSlot>,
    pub instructions: PrimaryMap<InstId, InstructionSlot>,
    pub moves: Vec<InstId>,
    pub roots: Vec<Root>,
    pub root_index: FxHashMap<Operator, usize>,
    definitions: FxHashMap<Arc<str>, Definition>,
    variants: Vec<(Arc<str>, Entry)>,
    instruction_names: FxHashMap<Arc<str>, InstId>,
}

impl Library {
    pub fn load(
        shared: &[Source],
        own: &[Source],
        costs: Source,
    ) -> std::result::Result<Self, Error> {
        let mut library = Self::default();
        library.rules.reserve(EXPECTED_ENTRIES);
        library.instructions.reserve(EXPECTED_ENTRIES);
        library.roots.reserve(EXPECTED_ENTRIES);
        match library.read_sources(shared, own, costs) {
            Ok(()) => Ok(library),
            Err(fault) => Err(library.locate(fault)),
        }
    }

    pub fn locate(&self, fault: Fault) -> Error {
        self.files.locate(fault)
    }

    /// Unwraps the result of compiling a built-in entry. A test compiles every one of them.
    pub fn built_in<T>(&self, result: Result<T>) -> T {
        result.unwrap_or_else(|fault| panic!("a built-in entry is wrong:\n{}", self.locate(fault)))
    }

    fn read_sources(&mut self, shared: &[Source], own: &[Source], costs: Source) -> Result<()> {
        let base = self.files.add(costs.name, costs.text);
        self.costs = CostModel::parse(costs.text, base)?;
        for (sources, origin) in [(shared, Origin::Shared), (own, Origin::Target)] {
            for source in sources {
                let base = self.files.add(source.name, source.text);
                // One item at a time keeps the list of entries short, and so on the same pages.
                for item in rules::read_lazily(source.text, base)? {
                    for entry in self.expander.expand(vec![item])? {
                        self.add(entry, origin)?;
                    }
                }
            }
        }
        Ok(())
    }

    pub(super) fn add(&mut self, entry: Entry, origin: Origin) -> Result<()> {
        match entry.source.call()?.0 {
            "rule" | "lower" | "choose" => self.add_rule(entry, origin)?,
            "inst" => self.add_instruction(entry)?,
            "intrinsic" => {
                let ([_, name], _) = entry.source.parts(Intrinsic::SHAPE)?;
                self.intrinsics
                    .push((entry.fill(name)?.text()?.clone(), entry));
            }
            "variant" => {
                let ([_, name], _) = entry.source.parts(Instruction::VARIANT_SHAPE)?;
                self.variants
                    .push((entry.fill(name)?.atom()?.clone(), entry));
            }
            "kind" => {
                let ([_, name], forms) = entry.source.parts("(kind NAME FORM...)")?;
                let known = self
                    .kinds
                    .entry(entry.fill(name)?.atom()?.clone())
                    .or_default();
                forms
                    .iter()
                    .try_for_each(|form| self.expander.unroll(entry.beside(form), known))?;
            }
            _ => self.declare(&entry.filled()?, entry)?,
        }
        Ok(())
    }

    fn declare(&mut self, source: &Sexp, entry: Entry) -> Result<()> {
        let atoms = |items: &[Sexp]| {
            items
                .iter()
                .map(|item| item.atom().cloned())
                .collect::<Result<Vec<Arc<str>>>>()
        };
        match source.call()? {
            ("version", [number]) if number.number()? == FORMAT_VERSION => {}
            ("version", _) => {
                return Err(Fault::unsupported(
                    source.span,
                    "this version of the rule format",
                ));
            }
            ("define", [header, body]) => {
                let (name, params) = header.call()?;
                let definition = Definition {
                    params: atoms(params)?,
                    body: body.clone(),
                };
                if self.definitions.insert(name.into(), definition).is_some() {
                    return Err(header.fault("this name is already defined"));
                }
            }
            ("cpu", [name, features @ ..]) => {
                let mut own = Features::default();
                for feature in atoms(features)? {
                    let inherited = self.cpu(&feature).into_iter().flat_map(Features::names);
                    inherited
                        .chain([&*feature])
                        .for_each(|name| own.set(name, true));
                }
                own.set(name.atom()?, true);
                self.cpus.push((name.atom()?.clone(), own));
            }
            ("features", names) => atoms(names)?
                .iter()
                .for_each(|name| self.declared.set(name, true)),
            ("options", names) => self.options.extend(atoms(names)?),
            ("resources", names) if self.resources.len() + names.len() <= RESOURCE_COUNT => {
                self.resources.extend(atoms(names)?);
            }
            ("bank", [name, rest @ ..]) => {
                let clauses = Clauses::new(rest, &["uniform", "home", "words"])?;
                let home = clauses
                    .items("home")
                    .map(Sexp::number)
                    .collect::<Result<_>>()?;
                self.banks.push(BankInfo {
                    name: name.atom()?.clone(),
                    uniform: clauses.has("uniform"),
                    words: clauses.items("words").next().map_or(Ok(1), Sexp::number)?,
                    home,
                });
            }
            ("setting", [name, value, ..]) => {
                self.settings
                    .push((name.atom()?.clone(), value.number()?, entry))
            }
            ("packed", [ty, ..]) => self.packed.push((named_type(ty)?, entry)),
            (keyword, _) => {
                return Err(source.fault(format!("this is no well-formed `{keyword}` entry")));
            }
        }
        Ok(())
    }

    fn root(&mut self, operator: Operator) -> &mut Root {
        let index = *self.root_index.entry(operator).or_insert(self.roots.len());
        self.roots.resize_with(self.root_index.len(), Root::default);
        &mut self.roots[index]
    }

    fn add_rule(&mut self, entry: Entry, origin: Origin) -> Result<()> {
        let ([_, _, left], _) = entry.source.parts(Rule::SHAPE)?;
        let root =
            root_of(&entry, left, entry.default_type(), self)?.filter(|root| !root.op.is_effect());
        let root = root.ok_or_else(|| left.fault("a pattern starts with a pure operation"))?;
        let index = self.rules.len();
        self.root(root).rules.push(index);
        self.rules.push(RuleSlot {
            entry,
            origin,
            compiled: OnceLock::new(),
        });
        Ok(())
    }

    fn add_instruction(&mut self, entry: Entry) -> Result<()> {
        let ([_, name, _, meaning, _], rest) = entry.source.parts(Instruction::SHAPE)?;
        let name = entry.fill(name)?.atom()?.clone();
        let root = root_of(&entry, meaning, entry.default_type(), self)?;
        let id = self.push_instruction(name.clone(), &entry, None, root)?;
        if root.is_none() && meaning.as_atom().is_some() {
            self.moves.push(id);
        }
        for clause in rest
            .iter()
            .filter(|clause| clause.clause("variants").is_some())
        {
            let clause = entry.fill(clause)?;
            let ([_, ty], names) = clause.parts("(variants TYPE NAME...)")?;
            let ty = named_type(ty)?;
            for wanted in names {
                let known = self
                    .variants
                    .iter()
                    .find(|(name, _)| Some(name) == wanted.as_atom());
                let (suffix, variant) = known
                    .cloned()
                    .ok_or_else(|| wanted.fault("no variant has this name"))?;
                let ([_, _, pattern], _) = variant.source.parts(Instruction::VARIANT_SHAPE)?;
                let root = root_of(&variant, pattern, Some(ty), self)?;
                self.push_instruction(
                    format!("{name}+{suffix}").into(),
                    &entry,
                    Some((variant, ty)),
                    root,
                )?;
            }
        }
        Ok(())
    }

    fn push_instruction(
        &mut self,
        name: Arc<str>,
        entry: &Entry,
        variant: Option<(Entry, Ty)>,
        root: Option<Operator>,
    ) -> Result<InstId> {
        let id = self.instructions.next_key();
        if self.instruction_names.insert(name.clone(), id).is_some() {
            return Err(entry
                .source
                .fault(format!("two instructions are named `{name}`")));
        }
        if let Some(root) = root {
            self.root(root).instructions.push(id);
        }
        Ok(self.instructions.push(InstructionSlot {
            name,
            entry: entry.clone(),
            variant,
            compiled: OnceLock::new(),
        }))
    }

    pub fn rule<'a>(&self, slot: &'a RuleSlot) -> Result<&'a Arc<Rule>> {
        let compile = || {
            Rule::compile(&slot.entry, self)
                .map(Arc::new)
                .map_err(Box::new)
        };
        slot.compiled
            .get_or_init(compile)
            .as_ref()
            .map_err(|fault| (**fault).clone())
    }

    pub fn instruction(&self, id: InstId) -> Result<Arc<Instruction>> {
        let slot = &self.instructions[id];
        let compile = || {
            Instruction::compile(&slot.name, &slot.entry, slot.variant.as_ref(), self)
                .map(Arc::new)
                .map_err(Box::new)
        };
        slot.compiled
            .get_or_init(compile)
            .clone()
            .map_err(|fault| *fault)
    }

    pub fn instruction_id(&self, name: &str) -> Option<InstId> {
        self.instruction_names.get(name).copied()
    }

    pub fn cpu(&self, name: &str) -> Option<&Features> {
        self.cpus
            .iter()
            .find(|(own, _)| &**own == name)
            .map(|(_, features)| features)
    }

    pub fn bank(&self, name: &str) -> Option<Bank> {
        self.banks
            .iter()
            .find(|(_, bank)| &*bank.name == name)
            .map(|(bank, _)| bank)
    }

    pub fn named_bank(&self, name: &Sexp) -> Result<Bank> {
        self.bank(name.atom()?)
            .ok_or_else(|| name.fault("no bank has this name"))
    }

    pub fn resource(&self, name: &Sexp) -> Result<usize> {
        let found = self
            .resources
            .iter()
            .position(|own| Some(own) == name.as_atom());
        found.ok_or_else(|| name.fault("no resource has this name"))
    }
}

impl Names for Library {
    fn definition(&self, name: &str) -> Option<&Definition> {
        self.definitions.get(name)
    }

    fn instruction(&self, name: &str) -> Option<Result<(Head, Vec<Ty>)>> {
        let id = *self.instruction_names.get(name.strip_prefix('%')?)?;
        Some(self.instruction(id).map(|instruction| {
            let types = instruction
                .operands
                .iter()
                .map(|operand| operand.ty)
                .collect();
            (
                Head::Inst {
                    id,
                    width: instruction.width,
                },
                types,
            )
        }))
    }
}
