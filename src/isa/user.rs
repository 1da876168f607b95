//! Adds a user's rule files to a library. Each entry is compiled at once, so none can fail later.
//!
//! A user's names hide the built-in ones, so a file keeps its meaning when a release adds a name.

use super::{Library, Origin, Source};
use crate::error::{Error, Fault, Result, Span};
use crate::options::{CostFile, RuleFile};
use crate::rules::index::{self, Known, Topic};
use crate::rules::{self, Definition, Entry, Expander, Names, Rule, Sexp};

const LARGEST_FILE: usize = 1 << 20;

impl Library {
    pub fn with_rules(mut self, files: &[RuleFile]) -> std::result::Result<Self, Error> {
        for file in files {
            self.read_rules(file).map_err(|fault| self.locate(fault))?;
        }
        Ok(self)
    }

    /// `changes` is the built-in file of an objective, unless that is speed.
    pub fn with_objective(mut self, changes: Option<Source>) -> Self {
        if let Some(Source { name, text, .. }) = changes {
            let base = self.files.add(name, text);
            let changed = self.costs.change(text, base);
            self.built_in(changed);
        }
        self
    }

    pub fn with_costs(mut self, file: Option<&CostFile>) -> std::result::Result<Self, Error> {
        let Some(CostFile { name, text }) = file else {
            return Ok(self);
        };
        let base = self.files.add(name.clone(), text.clone());
        self.costs
            .change(text, base)
            .map_err(|fault| self.files.locate(fault))?;
        Ok(self)
    }

    fn read_rules(&mut self, file: &RuleFile) -> Result<()> {
        let base = self.files.add(file.name.clone(), file.text.clone());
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
        let mut known = self.known_features();
        let entries = self.expand(items)?;
        for entry in &entries {
            self.check_conditions(entry, &mut known)?;
            self.check_user_entry(entry)?;
        }
        self.add_entries(&entries, base, Origin::User)?;
        let mut rules = entries.iter().filter(|entry| is_rule(entry));
        rules.try_for_each(|entry| Rule::compile(entry, self).map(|_| ()))
    }

    fn check_user_entry(&mut self, entry: &Entry) -> Result<()> {
        let source = entry.filled()?;
        match source.call()? {
            ("version", _) => self.declare(&source, entry.clone()),
            ("rule" | "lower" | "choose" | "define" | "table", _) => Ok(()),
            (keyword, _) => Err(source
                .fault(format!("a user's file takes no `{keyword}` entry"))
                .with_help("it takes rule, lower, choose, define, table, for and when")),
        }
    }

    /// The entries of a file that may use the tables of all before it.
    pub(super) fn expand(&self, items: Vec<Sexp>) -> Result<Vec<Entry>> {
        let mut expander = Expander::default();
        for id in self.shelf.all(Topic::Table) {
            expander.add_table(&self.shelf.slot(id).entry.source)?;
        }
        expander.expand(items)
    }

    /// Adds a file that the build script has not indexed.
    pub(super) fn add_entries(
        &mut self,
        entries: &[Entry],
        base: u32,
        origin: Origin,
    ) -> Result<()> {
        self.late_start.get_or_insert(base);
        for entry in entries
            .iter()
            .filter(|entry| entry.source.clause("define").is_some())
        {
            let definition = Definition::compile(entry)?;
            if self
                .late_definitions
                .insert(index::name_of(entry)?, definition)
                .is_some()
            {
                return Err(entry.source.fault("this name is already defined"));
            }
        }
        let (index, sources) = index::build(entries, base, &Surroundings(self, entries))?;
        let entries = sources.into_iter().map(|number| entries[number].clone());
        self.shelf.add_read(origin, base, index, entries);
        Ok(())
    }
}

fn is_rule(entry: &Entry) -> bool {
    matches!(entry.source.call(), Ok(("rule" | "lower" | "choose", _)))
}

/// A library, and the entries that are about to join it.
struct Surroundings<'a>(&'a Library, &'a [Entry]);

impl Known for Surroundings<'_> {
    fn body(&self, name: &str, asker: Span) -> Option<Sexp> {
        Some(self.0.definition(name, asker)?.body.clone())
    }

    fn variant(&self, name: &str) -> Option<Entry> {
        let shelf = &self.0.shelf;
        let earlier = shelf
            .named(Topic::Variant, name)
            .map(|id| &shelf.slot(id).entry);
        let is_wanted = |entry: &&Entry| {
            entry.source.clause("variant").is_some()
                && index::name_of(entry).is_ok_and(|own| own == name)
        };
        earlier.chain(self.1).find(is_wanted).cloned()
    }
}
