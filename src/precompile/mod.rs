//! The texts of one target's files come in, and its [`Library`] goes out.
//!
//! The build script runs this, so a wrong entry stops the build. In the crate only the tests use it.

mod declarations;
mod form;
mod instruction;
mod intrinsic;
mod lanes;
mod reduction;
#[cfg(test)]
mod tests;
mod vocabulary;
mod writer;

use std::collections::BTreeSet;

use crate::error::{Error, Fault, Result};
use crate::isa::library::{Bank, Class, CostModel, Files, Library, Origin, Source};
use crate::meaning::Ty;
use crate::rules::{self, Clauses, Condition, Entry, Expander, Sexp};
use writer::Writer;

/// An entry, and the conditions that must all hold for it.
struct Conditioned {
    entry: Entry,
    conditions: Vec<Condition>,
}

impl Conditioned {
    fn keyword(&self) -> &str {
        self.entry.source.call().map_or("", |(keyword, _)| keyword)
    }
}

impl Clauses<'_> {
    fn has(self, keyword: &str) -> bool {
        self.each(keyword).next().is_some()
    }
}

pub fn library(
    shared: &[Source],
    own: &[Source],
    costs: &CostModel,
) -> std::result::Result<Library, Error> {
    let empty = || Library {
        files: Files::new(shared, own),
        costs: costs.clone(),
        ..Library::default()
    };
    let compile = || {
        let entries = expand(&[shared, own].concat())?;
        let [declared, library] = [empty(), empty()].map(|library| declare(library, &entries));
        let declared = declared?;
        let is_feature = declared.feature_test();
        let conditioned = |entry: Entry| {
            let conditions = Condition::of(&entry, &is_feature)?;
            Ok(Conditioned { entry, conditions })
        };
        let entries: Vec<Conditioned> = entries
            .into_iter()
            .map(conditioned)
            .collect::<Result<_>>()?;
        Writer::fill(library?, &declared, &entries)
    };
    compile().map_err(|fault| empty().locate(fault))
}

/// A file may use the tables of any other.
fn expand(sources: &[Source]) -> Result<Vec<Entry>> {
    let (mut files, mut expander) = (Files::default(), Expander::default());
    let mut texts: Vec<Vec<Sexp>> = Vec::new();
    let mut tables = BTreeSet::new();
    for &Source { name, text } in sources {
        let items = rules::read(text, files.add(Origin::Target, name, text))?;
        for table in items.iter().filter(|item| item.clause("table").is_some()) {
            let ([_, name], _) = table.parts("(table NAME ROW...)")?;
            if !tables.insert(name.atom()?.clone()) {
                return Err(table.fault("this name is already defined"));
            }
            expander.add_table(table)?;
        }
        texts.push(items);
    }
    let mut entries = Vec::new();
    for items in texts {
        entries.extend(expander.expand(items)?);
    }
    Ok(entries)
}

fn declare(mut library: Library, entries: &[Entry]) -> Result<Library> {
    for entry in entries {
        if declarations::KEYWORDS.contains(&entry.source.call()?.0) {
            declarations::declare(&mut library, entry)?;
        }
    }
    Ok(library)
}

fn with_keyword<'a>(
    entries: &'a [Conditioned],
    keyword: &str,
) -> impl Iterator<Item = &'a Conditioned> {
    entries.iter().filter(move |own| own.keyword() == keyword)
}

fn ill_formed(source: &Sexp) -> Fault {
    let keyword = source.call().map_or("", |(keyword, _)| keyword);
    source.fault(format!("this is no well-formed `{keyword}` entry"))
}

fn named_type(sexp: &Sexp) -> Result<Ty> {
    Ty::parse(sexp.atom()?).ok_or_else(|| sexp.fault("expected a type"))
}

fn named_bank(library: &Library, name: &Sexp) -> Result<Bank> {
    (library.bank(name.atom()?)).ok_or_else(|| name.fault("no bank has this name"))
}

fn resource_number(library: &Library, name: &Sexp) -> Result<usize> {
    let mut resources = library.resources.iter();
    let found = resources.position(|own| Some(own) == name.as_atom());
    found.ok_or_else(|| name.fault("no resource has this name"))
}

/// What the `cost` clauses name.
fn classes(library: &Library, clauses: Clauses) -> Result<Vec<Class>> {
    let class = |name: &Sexp| {
        let mut names = library.costs.classes.keys();
        let place = names.position(|own| name.as_atom().is_some_and(|name| **name == **own));
        let place = place.ok_or_else(|| name.fault("the cost model has no such class"))?;
        Ok(Class(place as u8))
    };
    clauses.items("cost").map(class).collect()
}
