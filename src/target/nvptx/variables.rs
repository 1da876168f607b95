//! Prints a module's variables, each after those whose addresses it holds.

use std::collections::BTreeSet;

use super::header::{annotation, collect_globals};
use super::space::state_space;
use super::{names, version};
use crate::error::{Fault, Result};
use crate::ir::{FloatKind, Global, GlobalId, GlobalKind, Module, Type, Value, Variable};
use crate::target::Target;
use crate::target::image::{Address, Image};

/// The first version of PTX that can place an address byte by byte.
const BYTE_MASKS_SINCE: u32 = 71;
/// What the setting `raised-alignment-3` promises, so that neighbouring accesses can merge.
const RAISED_SHARED_ALIGN: u64 = 16;

/// PTX cannot skip the zeros before a value, so each is written out.
const MOST_WRITTEN_BYTES: u64 = 1 << 28;

fn as_variable(global: &Global) -> Option<&Variable> {
    match &global.kind {
        GlobalKind::Variable(variable) => Some(variable),
        _ => None,
    }
}

pub fn print(target: &Target, module: &Module) -> Result<String> {
    let mut text = String::new();
    for (id, variable) in in_order_of_use(module)? {
        let global = &module.globals[id];
        let runs_code = matches!(&*global.name, "llvm.global_ctors" | "llvm.global_dtors");
        if variable.thread_local || (runs_code && target.layout.alloc_size(&variable.ty) > 0) {
            let construct = "a thread-local variable, a global constructor or a global destructor";
            return Err(Fault::unsupported(global.span, construct));
        }
        if !global.name.starts_with("llvm.") {
            text += &declaration(target, module, id, variable)?;
        }
    }
    Ok(text)
}

fn in_order_of_use(module: &Module) -> Result<Vec<(GlobalId, &Variable)>> {
    let (mut order, mut open, mut done) = (Vec::new(), BTreeSet::new(), BTreeSet::new());
    // Each variable is met twice: to push those that it needs, and when they are done.
    let mut stack: Vec<(GlobalId, bool)> = module.globals.keys().map(|id| (id, false)).collect();
    stack.reverse();
    while let Some((id, is_ready)) = stack.pop() {
        let global = &module.globals[id];
        let Some(variable) = as_variable(global).filter(|_| !done.contains(&id)) else {
            continue;
        };
        if is_ready {
            done.insert(id);
            order.push((id, variable));
            continue;
        }
        if !open.insert(id) {
            let construct = "a variable whose initialiser leads back to it";
            return Err(Fault::unsupported(global.span, construct));
        }
        let mut needed = BTreeSet::new();
        if let Some(initializer) = &variable.initializer {
            collect_globals(initializer, &mut needed);
        }
        stack.push((id, true));
        stack.extend(needed.into_iter().map(|other| (other, false)));
    }
    Ok(order)
}

/// The PTX type and the size of a variable that is one scalar. No predicate has an address, so an i1 is a byte.
fn scalar_type(target: &Target, ty: &Type) -> Option<(String, u64)> {
    let size = target.layout.alloc_size(ty);
    let letter = match ty {
        Type::Int(..=64) | Type::Ptr(_) => 'u',
        Type::Float(FloatKind::Half | FloatKind::BFloat) => 'b',
        Type::Float(FloatKind::Float | FloatKind::Double) => 'f',
        _ => return None,
    };
    Some((format!("{letter}{}", 8 * size), size))
}

fn declaration(
    target: &Target,
    module: &Module,
    id: GlobalId,
    variable: &Variable,
) -> Result<String> {
    let global = &module.globals[id];
    let unsupported = |construct: String| Err(Fault::unsupported(global.span, construct));
    let Some(space) = state_space(global.address_space).filter(|space| *space != "local") else {
        return unsupported(format!("a variable in addrspace({})", global.address_space));
    };
    let is_imported = names::is_imported(module, id);
    let initializer = variable.initializer.as_ref();
    let image = match initializer
        .filter(|own| !is_imported && !matches!(own.value, Value::Undefined))
    {
        Some(_) if space == "shared" => {
            return unsupported("an initialiser in shared memory, which starts undefined".into());
        }
        Some(initializer) => Image::new(&target.layout, initializer, global.span)?,
        None => Image::default(),
    };

    let size = target.layout.alloc_size(&variable.ty);
    let align = global.align.unwrap_or(target.layout.align(&variable.ty));
    let in_words = !image.addresses.is_empty()
        && size.is_multiple_of(8)
        && image.addresses.keys().all(|at| at % 8 == 0);
    let (ty, unit, length) = match scalar_type(target, &variable.ty) {
        Some((ty, unit)) => (ty, unit, String::new()),
        None if in_words => ("u64".into(), 8, format!("[{}]", size / 8)),
        None if size == 0 && is_imported => ("b8".into(), 1, "[]".into()),
        None if image.addresses.is_empty() => ("b8".into(), 1, format!("[{}]", size.max(1))),
        None => {
            version::require(target, BYTE_MASKS_SINCE);
            ("u8".into(), 1, format!("[{size}]"))
        }
    };

    let element = |at: u64| match image.addresses.range(..=at).next_back() {
        Some((&start, &address)) if at < start + 8 => {
            let address = spell_address(target, module, global, address)?;
            Result::Ok(match unit {
                8 => address,
                _ => format!("{:#X}({address})", 0xffu64 << (8 * (at - start))),
            })
        }
        _ => Ok(match (ty.as_str(), image.number(at, unit)) {
            ("f32", bits) => format!("0f{bits:08X}"),
            ("f64", bits) => format!("0d{bits:016X}"),
            (_, bits) => bits.to_string(),
        }),
    };
    if image.end() > MOST_WRITTEN_BYTES {
        let message = format!("an initialiser holds over {MOST_WRITTEN_BYTES} bytes");
        return Err(Fault::limit(global.span, message));
    }
    let (mut elements, mut at) = (String::new(), 0);
    while at < image.end() {
        elements += &element(at)?;
        at += unit;
        // An address is written byte by byte, or as one word.
        let is_in_address = image
            .addresses
            .range(at.saturating_sub(7)..at)
            .next()
            .is_some();
        let zeros = if is_in_address {
            0
        } else {
            image.zeros_from(at) / unit
        };
        elements += &", 0".repeat(zeros as usize);
        at += zeros * unit;
        elements += if at < image.end() { ", " } else { "" };
    }
    let value = match (elements.is_empty(), length.is_empty()) {
        (true, _) => String::new(),
        (_, true) => format!(" = {elements}"),
        _ => format!(" = {{{elements}}}"),
    };
    let managed = match annotation(module, id, "managed") {
        Some(1) => " .attribute(.managed)",
        _ => "",
    };
    let (linkage, name) = (names::linkage(module, id), names::symbol(module, id)?);
    let raised = match space {
        "shared" => size.min(RAISED_SHARED_ALIGN).next_power_of_two(),
        _ => 1,
    };
    let align = align.max(unit).max(raised);
    Ok(format!(
        "{linkage}.{space}{managed} .align {align} .{ty} {name}{length}{value};\n"
    ))
}

fn spell_address(
    target: &Target,
    module: &Module,
    holder: &Global,
    address: Address,
) -> Result<String> {
    let name = names::symbol(module, address.global)?;
    let global = &module.globals[address.global];
    let home = as_variable(global).and_then(|_| state_space(global.address_space));
    let is_wide = target.layout.pointer_bits(address.space) == 64;
    let base = match home {
        None if address.space == 0 && address.offset == 0 => name,
        Some("global" | "const") if address.space == 0 => format!("generic({name})"),
        Some("global" | "const") if state_space(address.space) == home && is_wide => name,
        _ => {
            let construct = format!("this address of {:?} in an initialiser", global.name);
            return Err(Fault::unsupported(holder.span, construct));
        }
    };
    Ok(match address.offset {
        0 => base,
        offset => format!("{base}+{offset}"),
    })
}
