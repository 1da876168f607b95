//! Lists what is built in: the targets, the rules and the instructions.

use std::fmt::Write;

use super::words::distinct;
use crate::error::{Error, Fault, Result};
use crate::isa::{Isa, Library};
use crate::options::Options;
use crate::pipeline::{self, Compilation};
use crate::rules::{Entry, index};
use crate::target::{FAMILIES, Request};

const WIDTH: usize = 100;

/// What [`list`] lists.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Listing {
    /// Each family with its triple, its cpus and its features.
    Targets,
    /// The families and the cpus, one on each line.
    TargetNames,
    /// One line for each written rule: its place and its text.
    Rules,
    /// The same for machine instructions.
    Instructions,
}

/// Lists what there is for the family or the cpu that `options` name, or else for all. The text is
/// for people, and its form may change.
pub fn list(listing: Listing, options: &Options) -> std::result::Result<String, Error> {
    lines(listing, options).map_err(|fault| fault.locate("", ""))
}

fn lines(listing: Listing, options: &Options) -> Result<String> {
    let request = Request::from(options);
    let (named, cpu) = request.named()?;
    let families = FAMILIES.into_iter();
    let families = families.filter(|family| named.is_none_or(|named| named.name == family.name));
    let module = pipeline::read("define void @plain() { ret void }")?;
    let mut texts: Vec<String> = Vec::new();
    let mut refusal: Option<Fault> = None;
    for family in families {
        let options = Options {
            target: options.target.clone().or(Some(family.name.to_owned())),
            ..options.clone()
        };
        // A user's rules may name the instructions of one family.
        let compilation = match Compilation::new(&module, &options) {
            Ok(compilation) => compilation,
            Err(fault) => {
                refusal.get_or_insert(fault);
                continue;
            }
        };
        let isa = compilation.jobs()[0].isa;
        let library = &isa.library;
        let cpus = family.cpus();
        if listing == Listing::TargetNames {
            let names = [family.name].into_iter().chain(cpus);
            texts.extend(names.map(|name| format!("{name}\n")));
        } else if listing == Listing::Targets {
            let features = library.options.iter().map(|it| it.replace('*', "N"));
            texts.push(format!(
                "{}\n  triple    {}\n  default   {}\n  cpus     {}\n  features {}\n",
                family.name,
                family.default_triple,
                family.default_cpu,
                wrapped(cpus),
                wrapped(features),
            ));
        } else {
            let entries = entries(listing, library, cpu.map(|_| isa));
            texts.extend(entries.map(|(entry, names)| line(entry, &names, library)));
        }
    }
    match refusal.filter(|_| texts.is_empty()) {
        Some(fault) => Err(fault),
        None => Ok(distinct(texts).concat()),
    }
}

fn wrapped(words: impl Iterator<Item = impl AsRef<str>>) -> String {
    const INDENT: usize = 11;
    let (mut text, mut column) = (String::new(), INDENT);
    for word in words {
        let word = word.as_ref();
        if column + word.len() >= WIDTH {
            _ = write!(text, "\n{:INDENT$}", "");
            column = INDENT;
        }
        _ = write!(text, " {word}");
        column += 1 + word.len();
    }
    text
}

/// Each written entry once, with the names of its instances. With an `isa`, only those that it allows.
fn entries<'a>(
    listing: Listing,
    library: &'a Library,
    isa: Option<&Isa>,
) -> impl Iterator<Item = (&'a Entry, Vec<String>)> {
    let mut all: Vec<&Entry> = match listing {
        Listing::Instructions => {
            let ids = library.instructions();
            ids.filter_map(|id| library.instruction_entries(id).next())
                .collect()
        }
        _ => library.rules().map(|slot| &slot.entry).collect(),
    };
    all.retain(|entry| isa.is_none_or(|isa| isa.allows(entry)));
    all.sort_by_key(|entry| entry.source.span.start);
    let written = all.chunk_by(|a, b| a.source.span == b.source.span);
    let with_names = |instances: &[&'a Entry]| {
        let names = instances.iter().filter_map(|it| index::name_of(it).ok());
        (instances[0], distinct(names))
    };
    Vec::from_iter(written.map(with_names)).into_iter()
}

fn line(entry: &Entry, names: &[String], library: &Library) -> String {
    let span = entry.source.span;
    let lines = library.files.text(span).lines().map(str::trim);
    let text = Vec::from_iter(lines.filter(|line| !line.starts_with(';'))).join(" ");
    let is_template = names.iter().any(|name| !text.contains(name));
    let instances = if is_template {
        format!("  ; {}", names.join(" "))
    } else {
        String::new()
    };
    format!("{}: {text}{instances}\n", library.files.place(span))
}
