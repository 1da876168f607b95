//! The named properties of a cpu and of a function's modes, and the conditions on them.

use std::hash::BuildHasher;
use std::sync::Arc;

use rustc_hash::FxBuildHasher;

use crate::error::Result;
use crate::meaning::Mode;
use crate::rules::{Entry, Sexp};

/// The names in order, each with its hash: passes ask for a feature far more often than anything sets one.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Features(Vec<(Arc<str>, u64)>);

impl Features {
    pub fn has(&self, name: &str) -> bool {
        let hash = FxBuildHasher.hash_one(name);
        self.0.iter().any(|own| own.1 == hash && &*own.0 == name)
    }

    pub fn set(&mut self, name: &str, on: bool) {
        match (self.0.binary_search_by(|own| (*own.0).cmp(name)), on) {
            (Err(at), true) => self
                .0
                .insert(at, (name.into(), FxBuildHasher.hash_one(name))),
            (Ok(at), false) => _ = self.0.remove(at),
            _ => {}
        }
    }

    pub fn include(&mut self, other: &Features) {
        self.0.extend_from_slice(&other.0);
        self.0.sort();
        self.0.dedup();
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|(name, _)| &**name)
    }

    pub fn mode(&self) -> Mode {
        Mode {
            quiets: self.has("quiets"),
            flush_f32: self.has("flush-f32"),
            flush_f16_f64: self.has("flush-f16-f64"),
        }
    }

    /// Whether every `when` on the entry holds.
    pub fn satisfy(&self, entry: &Entry) -> Result<bool> {
        Ok(self.count(&entry.conditions()?, false)? == 0)
    }

    fn count(&self, conditions: &[Sexp], outcome: bool) -> Result<usize> {
        conditions
            .iter()
            .map(|condition| Ok(usize::from(self.holds(condition)? == outcome)))
            .sum()
    }

    fn holds(&self, condition: &Sexp) -> Result<bool> {
        if let Some(name) = condition.as_atom() {
            return Ok(&**name == "always" || self.has(name));
        }
        match condition.call()? {
            ("not", [inner]) => Ok(!self.holds(inner)?),
            ("and", all) => Ok(self.count(all, false)? == 0),
            ("or", any) => Ok(self.count(any, true)? > 0),
            _ => {
                Err(condition
                    .fault("a condition is a feature, or `not`, `and` or `or` of conditions"))
            }
        }
    }

    /// Refuses a condition that names a feature outside this set.
    pub fn check_spelling(&self, condition: &Sexp) -> Result<()> {
        match condition.as_atom() {
            Some(_) if self.holds(condition)? => Ok(()),
            Some(name) => {
                Err(condition.fault(format!("no cpu, option or mode has the feature `{name}`")))
            }
            None => condition
                .call()?
                .1
                .iter()
                .try_for_each(|inner| self.check_spelling(inner)),
        }
    }
}
