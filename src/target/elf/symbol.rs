//! The names, sections and linkage of a module's globals, as ELF directives.

use std::fmt::Write;

use crate::error::{Fault, Result};
use crate::ir::{Global, Linkage, Visibility};

/// How the labels of blocks start. No global's name is allowed to.
pub const LABEL_PREFIX: &str = ".LBB";

/// The name as the assembler reads it. [`check`] refuses those that quotes do not protect.
pub fn name(global: &Global) -> String {
    let name = bare_name(global);
    let is_plain = name
        .chars()
        .all(|c| c.is_ascii_alphanumeric() || "_.".contains(c))
        && !name.starts_with(|c: char| c.is_ascii_digit())
        && (!name.contains('.') || name.starts_with(".L"));
    if is_plain && !could_be_a_register(&name) {
        name
    } else {
        format!("\"{name}\"")
    }
}

fn bare_name(global: &Global) -> String {
    match global.name.strip_prefix('\u{1}') {
        Some(verbatim) => verbatim.to_owned(),
        None if global.linkage == Linkage::Private => format!(".L.{}", global.name),
        None => global.name.clone(),
    }
}

/// Registers have many aliases, in either case, and none is longer than this.
fn could_be_a_register(name: &str) -> bool {
    name.len() <= 3
}

fn check_text(global: &Global, text: &str) -> Result<()> {
    if text.is_empty() || text.contains(|c: char| c.is_control() || "\"\\".contains(c)) {
        let construct = format!("the name {text:?}, which the assembler cannot read");
        return Err(Fault::unsupported(global.span, construct));
    }
    Ok(())
}

/// Refuses a global that cannot be named.
pub fn check(global: &Global) -> Result<()> {
    let name = bare_name(global);
    check_text(global, &name)?;
    if name.starts_with(LABEL_PREFIX) || name == "." {
        let construct = "a name that the assembly keeps for itself";
        return Err(Fault::unsupported(global.span, construct));
    }
    Ok(())
}

/// Enters the global's section, which is `default` unless it names another.
pub fn section(global: &Global, default: &str, flags: &str, kind: &str) -> Result<String> {
    let name = global.section.as_deref().unwrap_or(default);
    check_text(global, name)?;
    Ok(match &global.comdat {
        Some(group) => {
            check_text(global, group)?;
            format!("\t.section \"{name}\",\"{flags}G\",@{kind},\"{group}\",comdat\n")
        }
        None if name == ".text" => "\t.text\n".into(),
        None => format!("\t.section \"{name}\",\"{flags}\",@{kind}\n"),
    })
}

/// The directives for the global's binding and visibility.
pub fn binding(global: &Global) -> String {
    let binding = match global.linkage {
        Linkage::Private | Linkage::Internal => None,
        Linkage::External | Linkage::Common | Linkage::Appending => Some("globl"),
        _ => Some("weak"),
    };
    let visibility = match global.visibility {
        Visibility::Default => None,
        Visibility::Hidden => Some("hidden"),
        Visibility::Protected => Some("protected"),
    };
    let directive = |word: &str| format!("\t.{word} {}\n", name(global));
    binding
        .into_iter()
        .chain(visibility)
        .map(directive)
        .collect()
}

/// Everything from the binding to the label.
pub fn definition(global: &Global, kind: &str, align: u64) -> Result<String> {
    check(global)?;
    let (name, mut text) = (name(global), binding(global));
    _ = writeln!(
        text,
        "\t.p2align {}\n\t.type {name},@{kind}\n{name}:",
        align.ilog2()
    );
    Ok(text)
}
