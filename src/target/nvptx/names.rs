//! How globals are named and linked. PTX cannot quote a name, so one that it cannot spell is changed or refused.

use cranelift_entity::EntityRef;

use crate::error::{Fault, Result};
use crate::ir::{GlobalId, GlobalKind, Linkage, Module};

pub const RESULT: &str = "func_retval0";
pub const FRAME: &str = "$L__frame";
pub const CALL_ARGUMENT: &str = "$L__argument";
pub const CALL_RESULT: &str = "$L__result";
pub const CALL_PROTOTYPE: &str = "$L__prototype";
pub const LABEL_PREFIX: &str = "$L__";
const PARAMETER_INFIX: &str = "_param_";
const RENAMED_PREFIX: &str = "$R__";

fn is_name_character(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_' || c == '$'
}

fn is_identifier(name: &str) -> bool {
    name.chars().all(is_name_character)
        && !name.starts_with(|c: char| c.is_ascii_digit())
        && !matches!(name, "" | "_" | "$")
}

/// Whether PTX or the printer has its own use for the name.
fn is_reserved(module: &Module, name: &str) -> bool {
    let names_a_parameter = name
        .rsplit_once(PARAMETER_INFIX)
        .filter(|(_, index)| index.parse::<u32>().is_ok())
        .is_some_and(|(owner, _)| module.globals.values().any(|other| other.name == owner));
    names_a_parameter
        || matches!(name, RESULT | "WARP_SZ")
        || name.starts_with(LABEL_PREFIX)
        || name.starts_with(RENAMED_PREFIX)
}

fn is_local(linkage: Linkage) -> bool {
    matches!(linkage, Linkage::Private | Linkage::Internal)
}

pub fn symbol(module: &Module, id: GlobalId) -> Result<String> {
    let global = &module.globals[id];
    if is_identifier(&global.name) && !is_reserved(module, &global.name) {
        return Ok(global.name.clone());
    }
    if !is_local(global.linkage) {
        let construct = format!("the external name {:?} in PTX", global.name);
        return Err(Fault::unsupported(global.span, construct)
            .with_help("rename it with letters, digits, `_` and `$`, or make it internal"));
    }
    let legible = global.name.replace(|c| !is_name_character(c), "_");
    Ok(format!("{RENAMED_PREFIX}{legible}_{}", id.index()))
}

pub fn parameter(function: &str, index: usize) -> String {
    format!("{function}{PARAMETER_INFIX}{index}")
}

/// Whether another module holds the definition.
pub fn is_imported(module: &Module, id: GlobalId) -> bool {
    let global = &module.globals[id];
    match &global.kind {
        GlobalKind::Variable(variable) => {
            variable.initializer.is_none() || global.linkage == Linkage::AvailableExternally
        }
        GlobalKind::Function(_) => {
            global.definition().is_none() || global.linkage == Linkage::AvailableExternally
        }
        GlobalKind::Alias(_) => false,
    }
}

/// The linking directive, with its trailing space.
pub fn linkage(module: &Module, id: GlobalId) -> &'static str {
    let global = &module.globals[id];
    match global.linkage {
        _ if is_imported(module, id) => ".extern ",
        linkage if is_local(linkage) => "",
        Linkage::External => ".visible ",
        Linkage::Common if global.address_space <= 1 => ".common ",
        _ => ".weak ",
    }
}
