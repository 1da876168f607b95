//! Reads what the other entries rest on: cpus, features, banks and resources.

use std::sync::Arc;

use crate::error::Result;
use crate::isa::library::{BankInfo, Library, RESOURCE_COUNT, check_version};
use crate::rules::{Clauses, Entry, Sexp};

pub const KEYWORDS: [&str; 6] = ["version", "cpu", "features", "options", "resources", "bank"];

fn atoms(items: &[Sexp]) -> Result<Vec<Arc<str>>> {
    items.iter().map(|item| item.atom().cloned()).collect()
}

pub fn declare(library: &mut Library, entry: &Entry) -> Result<()> {
    let source = entry.filled()?;
    match source.call()? {
        ("version", _) => check_version(&source)?,
        ("cpu", [name, features @ ..]) => {
            let mut names = vec![name.atom()?.clone()];
            for feature in atoms(features)? {
                names.extend(library.cpu(&feature).map(Vec::from).unwrap_or_default());
                names.push(feature);
            }
            library.cpu_names.push(name.atom()?.clone());
            library.cpu_features.push(&names.into());
        }
        ("features", names) => {
            for name in atoms(names)? {
                library.declared.set(&name, true);
            }
        }
        ("options", names) => library.options.extend(atoms(names)?),
        ("resources", names) if library.resources.len() + names.len() <= RESOURCE_COUNT => {
            library.resources.extend(atoms(names)?);
        }
        ("bank", [name, rest @ ..]) => {
            let clauses = Clauses::new(rest, &["uniform", "home", "words"])?;
            let home = clauses.items("home").map(Sexp::number);
            library.banks.push(BankInfo {
                name: name.atom()?.clone(),
                uniform: clauses.has("uniform"),
                words: clauses.items("words").next().map_or(Ok(1), Sexp::number)?,
                home: home.collect::<Result<_>>()?,
            });
        }
        _ => return Err(super::ill_formed(&source)),
    }
    Ok(())
}
