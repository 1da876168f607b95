//! One target's files: what they declare, and their entries, each compiled on first use.

use std::sync::Arc;

use cranelift_entity::{EntityRef, PrimaryMap};
use rustc_hash::FxHashMap;

use super::form::RESOURCE_COUNT;
use super::instruction::named_type;
use super::shelf::{Compiled, Shelf};
use super::{Bank, BankInfo, CostModel, Features, Files, Instruction, Intrinsic, Origin, Slot};
use crate::error::{Error, Fault, Result, Span};
use crate::meaning::Ty;
use crate::rules::index::{self, Topic};
use crate::rules::{Clauses, Definition, Entry, Head, InstId, Names, Rule, Sexp};

const FORMAT_VERSION: u32 = 1;

/// A file of `rewrites/`.
#[derive(Clone, Copy, Debug)]
pub struct Source {
    pub name: &'static str,
    pub text: &'static str,
    /// What the build script made of it. Without one, the file is read whole.
    pub index: Option<&'static [u8]>,
}

#[derive(Default)]
pub struct Library {
    pub files: Files,
    pub(super) shelf: Shelf,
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
    /// The numbers of the built-in definitions, which every name in every entry is looked up among.
    definitions: FxHashMap<&'static str, usize>,
    /// The definitions of the files that were read whole, and the position where those start.
    pub(super) late_definitions: FxHashMap<String, Definition>,
    pub(super) late_start: Option<u32>,
}

impl Library {
    pub fn load(
        shared: &[Source],
        own: &[Source],
        costs: Source,
    ) -> std::result::Result<Self, Error> {
        let mut library = Self::default();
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
            for &Source { name, text, index } in sources {
                let base = self.files.add(name, text);
                let Some(index) = index else {
                    let entries = self.expand(crate::rules::read(text, base)?)?;
                    self.add_entries(&entries, base, origin)?;
                    continue;
                };
                let first = self.shelf.add_indexed(origin, base, text, index.into());
                for (name, number) in index::Index::new(index).starting(Topic::Definition, "") {
                    self.definitions
                        .insert(index::text_of(name), first + number);
                }
            }
        }
        for id in self.shelf.all(Topic::Declaration) {
            let entry = self.shelf.slot(id).entry.clone();
            self.declare(&entry.filled()?, entry)?;
        }
        Ok(())
    }

    pub(super) fn declare(&mut self, source: &Sexp, entry: Entry) -> Result<()> {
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
            ("cpu", [name, features @ ..]) => {
                let mut own = Features::default();
                for feature in atoms(features)? {
                    if let Some(inherited) = self.cpu(&feature) {
                        own.include(inherited);
                    }
                    own.set(&feature, true);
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

    fn compiled<'a>(&self, slot: &'a Slot) -> Result<&'a Compiled> {
        let compile = || -> Result<Compiled> {
            let entry = &slot.entry;
            Ok(match entry.source.call()?.0 {
                "inst" => Compiled::Instruction(self.compile_instruction(slot)?.into()),
                "intrinsic" => Compiled::Intrinsic(Intrinsic::compile(entry, self)?.into()),
                "define" => Compiled::Definition(Definition::compile(entry)?.into()),
                _ => Compiled::Rule(Rule::compile(entry, self)?.into()),
            })
        };
        let compiled = slot.compiled.get_or_init(|| compile().map_err(Box::new));
        compiled.as_ref().map_err(|fault| (**fault).clone())
    }

    fn compile_instruction(&self, slot: &Slot) -> Result<Instruction> {
        let mut name = index::name_of(&slot.entry)?;
        let variant = self.variant(slot)?;
        if let Some((entry, _)) = variant {
            name = format!("{name}+{}", index::name_of(entry)?);
        }
        Instruction::compile(&name.into(), &slot.entry, variant, self)
    }

    /// The `variant` entry that an instruction goes through, and the type that it is read at.
    pub(super) fn variant(&self, slot: &Slot) -> Result<Option<(&Entry, Ty)>> {
        let Some(number) = slot.variant else {
            return Ok(None);
        };
        let (ty, name) = &index::variants(&slot.entry)?[number as usize];
        let id = self.shelf.named(Topic::Variant, name.atom()?).next();
        let id = id.ok_or_else(|| name.fault("no variant has this name"))?;
        Ok(Some((&self.shelf.slot(id).entry, named_type(ty)?)))
    }

    /// Every rule, in the order of the files.
    pub fn rules(&self) -> impl Iterator<Item = &Slot> {
        self.shelf
            .all(Topic::RuleRoot)
            .into_iter()
            .map(|id| self.shelf.slot(id))
    }

    pub fn rule<'a>(&self, slot: &'a Slot) -> Result<&'a Arc<Rule>> {
        match self.compiled(slot)? {
            Compiled::Rule(rule) => Ok(rule),
            _ => unreachable!("the slot holds a rule"),
        }
    }

    /// Every instruction of every cpu, in the order of the files.
    pub fn instructions(&self) -> impl Iterator<Item = InstId> {
        self.shelf
            .all(Topic::Instruction)
            .into_iter()
            .map(InstId::new)
    }

    pub fn instruction(&self, id: InstId) -> Result<Arc<Instruction>> {
        match self.compiled(self.shelf.slot(id.index()))? {
            Compiled::Instruction(instruction) => Ok(instruction.clone()),
            _ => unreachable!("the slot holds an instruction"),
        }
    }

    pub fn instruction_id(&self, name: &str) -> Option<InstId> {
        self.shelf
            .named(Topic::Instruction, name)
            .next()
            .map(InstId::new)
    }

    /// The entries whose conditions say where the instruction exists.
    pub fn instruction_entries(&self, id: InstId) -> impl Iterator<Item = &Entry> {
        let slot = self.shelf.slot(id.index());
        let variant = self.built_in(self.variant(slot));
        std::iter::once(&slot.entry).chain(variant.map(|(entry, _)| entry))
    }

    pub(super) fn intrinsic(&self, slot: &Slot) -> Result<Arc<Intrinsic>> {
        match self.compiled(slot)? {
            Compiled::Intrinsic(intrinsic) => Ok(intrinsic.clone()),
            _ => unreachable!("the slot holds an intrinsic"),
        }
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
    fn definition(&self, name: &str, asker: Span) -> Option<&Definition> {
        let is_late = self.late_start.is_some_and(|start| asker.start >= start);
        if is_late && let Some(definition) = self.late_definitions.get(name) {
            return Some(definition);
        }
        let slot = self.shelf.slot(*self.definitions.get(name)?);
        match self.built_in(self.compiled(slot)) {
            Compiled::Definition(definition) => Some(definition),
            _ => unreachable!("the slot holds a definition"),
        }
    }

    fn instruction(&self, name: &str) -> Option<Result<(Head, Vec<Ty>)>> {
        let id = self.instruction_id(name.strip_prefix('%')?)?;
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
