//! The named properties of a cpu and of a function's modes, and the conditions on them.

use std::hash::BuildHasher;
use std::sync::Arc;

use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Serialize};

use crate::meaning::Mode;
use crate::rules::Condition;

/// The names in order, each with its hash: passes ask for a feature far more often than anything sets one.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(from = "Vec<Arc<str>>", into = "Vec<Arc<str>>")]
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

    pub fn satisfy(&self, condition: &Condition) -> bool {
        match condition {
            Condition::Feature(name) => self.has(name),
            Condition::Not(inner) => !self.satisfy(inner),
            Condition::All(parts) => parts.iter().all(|part| self.satisfy(part)),
            Condition::Any(parts) => parts.iter().any(|part| self.satisfy(part)),
        }
    }
}

/// The hashes are not stored, since they differ between the machine that builds and the one that runs.
impl From<Features> for Vec<Arc<str>> {
    fn from(features: Features) -> Self {
        features.0.into_iter().map(|(name, _)| name).collect()
    }
}

impl From<Vec<Arc<str>>> for Features {
    fn from(mut names: Vec<Arc<str>>) -> Self {
        names.sort();
        names.dedup();
        let hashed = |name: Arc<str>| {
            let hash = FxBuildHasher.hash_one(&*name);
            (name, hash)
        };
        Self(names.into_iter().map(hashed).collect())
    }
}
