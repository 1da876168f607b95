//! Adds a user's rule files and cost model to a library.
//!
//! A user's names hide the built-in ones, so a file keeps its meaning when a release adds a name.

use std::sync::Arc;

use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;

use super::library::{Line, check_version, signature};
use super::{Library, Origin, Source};
use crate::error::{Error, Fault, Result, Span};
use crate::meaning::Ty;
use crate::options::{CostFile, RuleFile};
use crate::rules::{
    self, Condition, ConditionId, Definition, Entry, Expander, Head, Names, Provenance, Rule,
};

const LARGEST_FILE: usize = 1 << 20;

type Definitions = FxHashMap<Arc<str>, Definition>;

/// A library, and what its files and the user's so far have named.
struct Reader {
    library: Library,
    built_in: Definitions,
    own: Definitions,
    expander: Expander,
}

impl Library {
    pub fn with_rules(self, files: &[RuleFile]) -> std::result::Result<Self, Error> {
        if files.is_empty() {
            return Ok(self);
        }
        let mut reader = Reader {
            built_in: self.definitions.iter().collect(),
            own: Definitions::default(),
            expander: Expander::default(),
            library: self,
        };
        match reader.read_all(files) {
            Ok(()) => Ok(reader.library),
            Err(fault) => Err(reader.library.locate(fault)),
        }
    }

    /// `changes` is the built-in file of an objective, unless that is speed.
    pub fn with_objective(mut self, changes: Option<Source>) -> std::result::Result<Self, Error> {
        if let Some(Source { name, text }) = changes {
            let base = self.files.add(Origin::Target, name, text);
            (self.costs.change(text, base)).map_err(|fault| self.files.locate(fault))?;
        }
        Ok(self)
    }

    pub fn with_costs(mut self, file: Option<&CostFile>) -> std::result::Result<Self, Error> {
        if let Some(CostFile { name, text }) = file {
            let base = self.files.add(Origin::User, name.clone(), text.clone());
            (self.costs.change(text, base)).map_err(|fault| self.files.locate(fault))?;
        }
        Ok(self)
    }
}

impl Reader {
    fn read_all(&mut self, files: &[RuleFile]) -> Result<()> {
        for table in self.library.tables.iter() {
            self.expander.add_table(&table)?;
        }
        for file in files {
            let entries = self.entries(file)?;
            self.add(&entries)?;
        }
        Ok(())
    }

    fn entries(&mut self, file: &RuleFile) -> Result<Vec<Entry>> {
        let files = &mut self.library.files;
        let base = files.add(Origin::User, file.name.clone(), file.text.clone());
        let start = Span {
            start: base,
            end: base,
        };
        if file.text.len() > LARGEST_FILE {
            return Err(Fault::limit(start, "a rule file holds at most 1 MiB"));
        }
        let items = rules::read(&file.text, base)?;
        if items.first().and_then(|it| it.clause("version")).is_none() {
            let span = items.first().map_or(start, |item| item.span);
            return Err(Fault::malformed(
                span,
                "a rule file starts with `(version 1)`",
            ));
        }
        self.expander.expand(items)
    }

    fn add(&mut self, entries: &[Entry]) -> Result<()> {
        let mut rules: Vec<(&Entry, Condition)> = Vec::new();
        let is_feature = self.library.feature_test();
        for entry in entries {
            let condition = Condition::All(Condition::of(entry, &is_feature)?);
            let source = entry.filled()?;
            match source.call()?.0 {
                _ if entry.is_rule() => rules.push((entry, condition)),
                "version" => check_version(&source)?,
                "define" => {
                    let definition = Definition::compile(entry)?;
                    if self.own.insert(entry.name()?, definition).is_some() {
                        return Err(source.fault("this name is already defined"));
                    }
                }
                "table" => self.expander.add_table(&entry.source)?,
                keyword => {
                    return Err(source
                        .fault(format!("a user's file takes no `{keyword}` entry"))
                        .with_help("it takes rule, lower, choose, define, table, for and when"));
                }
            }
        }
        drop(is_feature);
        for (entry, condition) in rules {
            let provenance = Provenance {
                span: entry.source.span,
                condition: ConditionId::new(self.library.conditions.push(&condition)),
            };
            let rule = Rule::compile(entry, provenance, self)?;
            let line = Line::of(&rule, self.library.rules.push(&rule), Origin::User);
            let lines = &mut self.library.user_lines;
            lines.extend(rule.left.root().map(|root| (root, line)));
        }
        Ok(())
    }
}

impl Names for Reader {
    fn definition(&self, name: &str, asker: Span) -> Option<&Definition> {
        let is_own = |_: &&Definition| self.library.files.origin(asker) == Origin::User;
        let own = self.own.get(name).filter(is_own);
        own.or_else(|| self.built_in.get(name))
    }

    fn instruction(&self, name: &str) -> Option<Result<(Head, Vec<Ty>)>> {
        let id = self.library.instruction_id(name.strip_prefix('%')?)?;
        let record = self.library.instructions.get(id.index());
        Some(Ok(signature(id, &record.instruction)))
    }
}
