//! Compiles the entries, and files each in its table of the library.

use std::collections::BTreeMap;
use std::sync::Arc;

use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;

use super::form::Kinds;
use super::lanes::{self, Permutations};
use super::vocabulary::{Vocabulary, insert_new};
use super::{
    Conditioned, declarations, ill_formed, instruction, intrinsic, named_type, reduction,
    with_keyword,
};
use crate::error::Result;
use crate::isa::library::{Conditional, Library, Line, Part};
use crate::meaning::{Op, Operator, Ty};
use crate::rules::{Condition, ConditionId, Entry, Expr, Outline, Provenance, Rule, Sexp};

pub struct Writer<'a> {
    library: Library,
    /// Its declarations, which do not change while the tables fill.
    declared: &'a Library,
    names: &'a Vocabulary<'a>,
    conditions: FxHashMap<Vec<Condition>, ConditionId>,
    kinds: BTreeMap<(Arc<str>, Ty), usize>,
    /// By their bytes, since many kinds share a form.
    forms: FxHashMap<Vec<u8>, usize>,
    menus: BTreeMap<Operator, Vec<Line>>,
}

impl Writer<'_> {
    /// Adds the entries to `library`, which has the same declarations as `declared`.
    pub fn fill(library: Library, declared: &Library, entries: &[Conditioned]) -> Result<Library> {
        let names = Vocabulary::new(entries, declared)?;
        let mut writer = Writer {
            library,
            declared,
            names: &names,
            conditions: FxHashMap::default(),
            kinds: BTreeMap::new(),
            forms: FxHashMap::default(),
            menus: BTreeMap::new(),
        };
        writer.instructions(entries)?;
        writer.lists(entries)?;
        writer.directories(entries)?;
        writer.write_menus();
        for definition in names.definitions.clone() {
            writer.library.definitions.push(&definition);
        }
        Ok(writer.library)
    }

    fn condition(&mut self, all: Vec<Condition>) -> ConditionId {
        *self.conditions.entry(all).or_insert_with_key(|all| {
            ConditionId::new(self.library.conditions.push(&Condition::All(all.clone())))
        })
    }

    fn provenance(&mut self, own: &Conditioned) -> Provenance {
        Provenance {
            span: own.entry.source.span,
            condition: self.condition(own.conditions.clone()),
        }
    }

    fn instructions(&mut self, entries: &[Conditioned]) -> Result<()> {
        let mut kinds = Kinds::new(entries, self.declared, self.names)?;
        let mut ids = BTreeMap::new();
        for (id, written) in &self.names.instructions {
            let compiled = instruction::compile(written, self.declared, self.names)?;
            let mut record = compiled.record;
            for (kind, operand) in compiled.kinds.iter().zip(&record.instruction.operands) {
                record.kinds.push(self.kind(&mut kinds, kind, operand.ty)?);
            }
            let sources = [Some(written.own), written.variant.map(|(own, _)| own)];
            let sources = sources.into_iter().flatten();
            record.provenances = sources.clone().map(|own| self.provenance(own)).collect();
            let condition = self.condition(sources.flat_map(|it| it.conditions.clone()).collect());
            match &record.instruction.meaning {
                Some(Expr::Var(_)) => self.library.moves.push((condition, id)),
                Some(meaning) if let Some(root) = meaning.root() => {
                    self.menus.entry(root).or_default().push(Line {
                        id: id.index(),
                        part: Part::Instruction,
                        outline: Outline::of(meaning, &[]),
                        depth: meaning.depth(),
                        condition,
                    });
                }
                _ => {}
            }
            ids.insert(written.name.clone(), (condition, id));
            self.library.instructions.push(&record);
        }
        self.library.instruction_ids = ids.into();
        Ok(())
    }

    fn kind(&mut self, kinds: &mut Kinds, name: &Sexp, ty: Ty) -> Result<usize> {
        let key = (name.atom()?.clone(), ty);
        if let Some(&place) = self.kinds.get(&key) {
            return Ok(place);
        }
        let mut places: Conditional<usize> = Vec::new();
        for (conditions, form) in kinds.forms(name, ty)? {
            let bytes = postcard::to_allocvec(&form).expect("every record can be written");
            let place = self.forms.entry(bytes);
            let place = *place.or_insert_with(|| self.library.forms.push(&form));
            places.push((self.condition(conditions), place));
        }
        let place = self.library.kinds.push(&places);
        self.kinds.insert(key, place);
        Ok(place)
    }

    /// The entries that are found by their number, or by reading them all.
    fn lists(&mut self, entries: &[Conditioned]) -> Result<()> {
        let mut permutations = Permutations::new();
        for Conditioned { entry, .. } in with_keyword(entries, "permutation") {
            let permutation = lanes::permutation(entry, self.names)?.into();
            insert_new(&mut permutations, entry.name()?, permutation, entry)?;
        }
        for own in entries {
            let (entry, provenance) = (&own.entry, self.provenance(own));
            let (library, condition) = (&mut self.library, provenance.condition);
            match own.keyword() {
                _ if entry.is_rule() => {
                    let rule = Rule::compile(entry, provenance, self.names)?;
                    let origin = self.declared.files.origin(provenance.span);
                    let line = Line::of(&rule, library.rules.push(&rule), origin);
                    if let Some(root) = rule.left.root() {
                        self.menus.entry(root).or_default().push(line);
                    }
                }
                "sequence" => {
                    let sequence = lanes::sequence(entry, provenance, &permutations)?;
                    library.sequences.push(&sequence);
                }
                "table" => _ = library.tables.push(&entry.source),
                "setting" => {
                    let source = entry.filled()?;
                    let ([_, name, value], _) = source.parts("(setting NAME NUMBER)")?;
                    let setting = (name.atom()?.clone(), value.number()?);
                    library.settings.push((condition, setting));
                }
                "packed" => {
                    let source = entry.filled()?;
                    let ([_, ty], _) = source.parts("(packed TYPE)")?;
                    library.packed.push((condition, named_type(ty)?));
                }
                "intrinsic" | "reduction" | "lane-operation" | "lane-syntax" | "permutation" => {}
                "define" | "variant" | "inst" | "kind" | "form" | "default" => {}
                keyword if declarations::KEYWORDS.contains(&keyword) => {}
                _ => return Err(ill_formed(&entry.source)),
            }
        }
        Ok(())
    }

    /// The entries that are found by name.
    fn directories(&mut self, entries: &[Conditioned]) -> Result<()> {
        let names = self.names;
        let intrinsics = self.by_name(entries, "intrinsic", |entry, _| {
            Ok((entry.name()?, intrinsic::compile(entry, names)?))
        })?;
        let reductions = self.by_name(entries, "reduction", |entry, provenance| {
            Ok((entry.name()?, reduction::compile(entry, provenance, names)?))
        })?;
        let operations = self.by_name(entries, "lane-operation", |entry, _| {
            let operation = lanes::operation(entry, names)?;
            let root = operation.meaning.root();
            let root = root.ok_or_else(|| ill_formed(&entry.source))?;
            Ok((root.op.name().into(), operation))
        })?;
        let syntaxes = self.by_name(entries, "lane-syntax", |entry, _| {
            Ok((entry.name()?, lanes::syntax(entry)?))
        })?;
        self.library.intrinsics = intrinsics.into();
        self.library.reductions = reductions.into();
        self.library.lane_operations = operations.into();
        self.library.lane_syntaxes = syntaxes.into();
        Ok(())
    }

    fn by_name<T>(
        &mut self,
        entries: &[Conditioned],
        keyword: &str,
        compile: impl Fn(&Entry, Provenance) -> Result<(Arc<str>, T)>,
    ) -> Result<BTreeMap<Arc<str>, Conditional<T>>> {
        let mut map: BTreeMap<Arc<str>, Conditional<T>> = BTreeMap::new();
        for own in with_keyword(entries, keyword) {
            let provenance = self.provenance(own);
            let (name, compiled) = compile(&own.entry, provenance)?;
            let listed = map.entry(name).or_default();
            listed.push((provenance.condition, compiled));
        }
        Ok(map)
    }

    fn write_menus(&mut self) {
        for &op in Op::ALL {
            let menus = self.menus.iter().filter(|(root, _)| root.op == op);
            let roots = menus.map(|(&root, lines)| (root, self.library.menus.push(lines)));
            let roots: Vec<(Operator, usize)> = roots.collect();
            self.library.roots.push(&roots);
        }
    }
}
