//! Compiles every entry of a library at once, so that none can fail on first use.

use rustc_hash::FxHashSet;

use super::form::KnownKinds;
use super::{Features, Library};
use crate::error::{Fault, Result};
use crate::rules::index::Topic;
use crate::rules::{Entry, Sexp};

impl Library {
    /// The faults of all entries, one for each place.
    pub fn faults(&self) -> Vec<Fault> {
        let mut known = self.known_features();
        let mut faults = Vec::new();
        for entry in self.conditional_entries() {
            faults.extend(self.check_conditions(entry, &mut known).err());
        }
        for slot in self.rules() {
            faults.extend(self.rule(slot).err());
        }
        for id in self.shelf.all(Topic::Intrinsic) {
            faults.extend(self.intrinsic(self.shelf.slot(id)).err());
        }
        let mut kinds = Vec::new();
        for id in self.instructions() {
            match self.instruction(id) {
                Ok(instruction) => {
                    let operands = instruction.operands.iter();
                    kinds.extend(operands.map(|operand| (operand.kind.clone(), operand.ty)));
                }
                Err(fault) => faults.push(fault),
            }
        }
        kinds.sort();
        kinds.dedup();
        for features in self.cpus.iter().map(|(_, cpu)| cpu).chain([&known]) {
            let mut compiled = KnownKinds::default();
            for (kind, ty) in &kinds {
                faults.extend(compiled.forms(self, features, kind, *ty).err());
            }
        }
        let mut places = FxHashSet::default();
        faults.retain(|fault| places.insert(fault.span.map(|span| span.start)));
        faults
    }

    /// Whether `-mattr` may set this feature.
    pub fn has_option(&self, name: &str) -> bool {
        let numbered = name.trim_end_matches(char::is_numeric).to_owned() + "*";
        let mut options = self.options.iter();
        options.any(|option| **option == *name || **option == *numbered)
    }

    pub(super) fn known_features(&self) -> Features {
        let mut known = self.declared.clone();
        for name in self.cpus.iter().flat_map(|(_, cpu)| cpu.names()) {
            known.set(name, true);
        }
        known
    }

    fn conditional_entries(&self) -> impl Iterator<Item = &Entry> {
        (0..self.shelf.length()).map(|id| &self.shelf.slot(id).entry)
    }

    pub(super) fn check_conditions(&self, entry: &Entry, known: &mut Features) -> Result<()> {
        for condition in entry.conditions()? {
            for name in named_features(&condition) {
                if self.has_option(name) {
                    known.set(name, true);
                }
            }
            known.check_spelling(&condition)?;
        }
        known.satisfy(entry).map(|_| ())
    }
}

/// The features that a condition reads.
pub fn named_features(condition: &Sexp) -> Vec<&str> {
    match condition.as_list() {
        Some(items) => items.iter().skip(1).flat_map(named_features).collect(),
        None => Vec::from_iter(condition.as_atom().map(|name| &**name)),
    }
}
