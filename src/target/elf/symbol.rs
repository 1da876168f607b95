//! The names, sections and linkage of a module's globals, as ELF directives.

use std::fmt::Write;

use crate::error::{Fault, Result};
use crate::ir::{Global, Linkage, Visibility};

/// How the labels of blocks start. No global's name is allowed to.
pub const LABEL_PREFIX: &str = ".LBB";

/// To the assembler a section's name is a symbol too.
const SECTIONS: [&str; 7] = [
    ".text",
    ".data",
    ".bss",
    ".rodata",
    ".data.rel.ro",
    ".tdata",
    ".tbss",
];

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
        quoted(global)
    }
}

pub fn quoted(global: &Global) -> String {
    let escaped = bare_name(global).replace('\\', "\\\\").replace('"', "\\\"");
    format!("\"{escaped}\"")
}

/// The length of the name that [`quoted`] wrote at the start of `text`.
pub fn quoted_length(text: &str) -> usize {
    let mut is_escaped = false;
    let closes = |c: char| {
        let closes = c == '"' && !is_escaped;
        is_escaped = c == '\\' && !is_escaped;
        closes
    };
    text[1..]
        .find(closes)
        .map_or(text.len(), |length| length + 2)
}

/// The name in the object. The assembler has no escape for a control character, so a name with one is changed.
pub fn bare_name(global: &Global) -> String {
    let name = match global.name.strip_prefix('\u{1}') {
        Some(verbatim) => verbatim.to_owned(),
        None if global.linkage == Linkage::Private => format!(".L.{}", global.name),
        None => global.name.clone(),
    };
    match name.contains(char::is_control) {
        true => format!("{}.{}", name.escape_debug(), global.span.start),
        false => name,
    }
}

/// Registers have many aliases, in either case, and none is longer than this.
fn could_be_a_register(name: &str) -> bool {
    name.len() <= 3
}

/// The assembler reads no escape in the name of a section or a group.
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
    let is_local = matches!(global.linkage, Linkage::Private | Linkage::Internal);
    let written = global.name.strip_prefix('\u{1}').unwrap_or(&global.name);
    // The parser leaves the escapes in a name that is not UTF-8.
    let is_high_byte = |after: &str| {
        after
            .get(..2)
            .is_some_and(|digits| matches!(u8::from_str_radix(digits, 16), Ok(128..)))
    };
    let is_changed =
        written.contains(char::is_control) || written.split('\\').skip(1).any(is_high_byte);
    if name.is_empty() || (is_changed && !is_local) {
        let construct = format!("the external name {written:?}, which the assembler cannot read");
        return Err(
            Fault::unsupported(global.span, construct).with_help("rename it, or make it internal")
        );
    }
    let is_temporary = name.starts_with(if is_local { LABEL_PREFIX } else { ".L" });
    if is_temporary || name == "." || SECTIONS.contains(&name.as_str()) {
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
