//! Lists what is built in: the targets, the rules and the instructions.

use std::fmt::Write;

use super::words::distinct;
use crate::error::{Error, Fault, Result, Span};
use crate::isa::{Isa, Library};
use crate::options::Options;
use crate::pipeline::{self, Compilation};
use crate::rules::Provenance;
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
            texts.extend(
                entries
                    .iter()
                    .map(|(span, names)| line(*span, names, library)),
            );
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
fn entries(listing: Listing, library: &Library, isa: Option<&Isa>) -> Vec<(Span, Vec<String>)> {
    let mut all: Vec<(Provenance, String)> = match listing {
        Listing::Instructions => {
            let plain = library
                .instructions
                .iter()
                .filter(|it| it.provenances.len() == 1);
            plain
                .map(|it| (it.provenances[0], it.instruction.name.to_string()))
                .collect()
        }
        _ => {
            let rules = library.rules.iter();
            rules
                .map(|it| (it.provenance, it.written_name().to_owned()))
                .collect()
        }
    };
    all.retain(|(own, _)| isa.is_none_or(|isa| isa.allows(own.condition)));
    all.sort_by_key(|(own, _)| own.span.start);
    let with_names = |instances: &[(Provenance, String)]| {
        let names = instances.iter().map(|(_, name)| name.clone());
        (instances[0].0.span, distinct(names))
    };
    all.chunk_by(|a, b| a.0.span == b.0.span)
        .map(with_names)
        .collect()
}

fn line(span: Span, names: &[String], library: &Library) -> String {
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
