//! What precedes a function's body: its linkage, its parameters and a kernel's launch bounds.

use std::collections::BTreeSet;

use super::abi::{Interface, Parameter, is_kernel};
use super::{names, version};
use crate::error::{Fault, Result};
use crate::ir::{
    Function, GlobalId, GlobalKind, Linkage, Metadata, Module, Opcode, Operand, Operation, Value,
};
use crate::target::{Job, Target};

/// The first version of PTX with `.alias`.
const ALIASES_SINCE: u32 = 63;

/// A launch bound, by its attribute `nvvm.KEY`, its directive, and the first cpu that has it.
struct Bound {
    key: &'static str,
    directive: &'static str,
    since: &'static str,
    /// What the key gains for each axis in `!nvvm.annotations`.
    axes: &'static [&'static str],
}

const fn bound(key: &'static str, directive: &'static str) -> Bound {
    Bound {
        key,
        directive,
        since: "sm_70",
        axes: &[""],
    }
}

const BOUNDS: [Bound; 6] = [
    Bound {
        axes: &["x", "y", "z"],
        ..bound("reqntid", ".reqntid")
    },
    Bound {
        axes: &["x", "y", "z"],
        ..bound("maxntid", ".maxntid")
    },
    bound("minctasm", ".minnctapersm"),
    bound("maxnreg", ".maxnreg"),
    Bound {
        since: "sm_90",
        axes: &["_x", "_y", "_z"],
        ..bound("cluster_dim", ".reqnctapercluster")
    },
    Bound {
        since: "sm_90",
        ..bound("maxclusterrank", ".maxclusterrank")
    },
];

/// The number that `!nvvm.annotations` gives for this key of a global.
pub fn annotation(module: &Module, id: GlobalId, key: &str) -> Option<u32> {
    let value = |metadata| match module.resolve(metadata) {
        Metadata::Value(operand) => Some(&operand.value),
        _ => None,
    };
    let lists = module.named_metadata.iter();
    lists
        .filter(|(name, _)| name == "nvvm.annotations")
        .flat_map(|(_, nodes)| nodes)
        .filter_map(|node| match module.resolve(node) {
            Metadata::Tuple(items) => items.split_first(),
            _ => None,
        })
        .filter(|(owner, _)| matches!(value(owner), Some(Value::Global(owner)) if *owner == id))
        .flat_map(|(_, pairs)| pairs.chunks_exact(2))
        .find_map(|pair| match (&pair[0], value(&pair[1])?) {
            (Metadata::Text(own), Value::Bits(bits)) if own == key => u32::try_from(*bits).ok(),
            _ => None,
        })
}

impl Bound {
    /// One number for each axis up to the last that is given.
    fn numbers(&self, job: Job) -> Result<Vec<u32>> {
        let attribute = format!("nvvm.{}", self.key);
        let Some(text) = job.function.attributes.text(&attribute) else {
            let along = |axis| annotation(job.module, job.id, &format!("{}{axis}", self.key));
            let mut given: Vec<Option<u32>> = self.axes.iter().map(along).collect();
            while given.pop_if(|last| last.is_none()).is_some() {}
            return Ok(given.iter().map(|size| size.unwrap_or(1)).collect());
        };
        let numbers: Option<Vec<u32>> = text.split(',').map(|n| n.trim().parse().ok()).collect();
        let most = self.axes.len();
        numbers.filter(|list| list.len() <= most).ok_or_else(|| {
            let message = format!("\"{attribute}\" is not a list of numbers, at most {most} long");
            Fault::malformed(job.global.span, message)
        })
    }
}

fn launch_bounds(job: Job) -> Result<String> {
    let mut text = String::new();
    for bound in BOUNDS.iter().filter(|bound| job.isa.has(bound.since)) {
        let numbers = bound.numbers(job)?;
        if bound.key == "cluster_dim" && !numbers.is_empty() {
            text.push_str(".explicitcluster\n");
        }
        // Zero leaves the number to the launch.
        let is_implied = bound.key == "maxntid" && text.contains(".reqntid");
        if !numbers.is_empty() && !numbers.contains(&0) && !is_implied {
            let numbers: Vec<String> = numbers.iter().map(u32::to_string).collect();
            text += &format!("{} {}\n", bound.directive, numbers.join(", "));
        }
    }
    Ok(text)
}

fn prototype(module: &Module, id: GlobalId, interface: &Interface) -> String {
    let kind = match &interface.result {
        _ if interface.is_kernel => ".entry".to_owned(),
        Some(result) => format!(".func ({})", result.declaration()),
        None => ".func".to_owned(),
    };
    let line = |param: &Parameter| format!("\n\t{}", param.declaration());
    let params: Vec<String> = interface.params.iter().map(line).collect();
    let linkage = names::linkage(module, id);
    format!("{linkage}{kind} {}({})", interface.name, params.join(","))
}

pub fn definition(job: Job, interface: &Interface) -> Result<String> {
    let mut text = prototype(job.module, job.id, interface) + "\n";
    if interface.is_kernel {
        text += &launch_bounds(job)?;
    }
    Ok(text)
}

/// Adds the globals whose addresses a constant holds.
pub fn collect_globals(operand: &Operand, found: &mut BTreeSet<GlobalId>) {
    let parts = match &operand.value {
        Value::Global(id) => {
            found.insert(*id);
            return;
        }
        Value::Aggregate(elements) => elements.as_slice(),
        Value::Splat(element) => std::slice::from_ref(&**element),
        Value::Expression(operation) => &operation.operands,
        _ => return,
    };
    parts.iter().for_each(|part| collect_globals(part, found));
}

/// The function that a global is, or is an alias of.
pub fn function_behind(module: &Module, mut id: GlobalId) -> Option<(GlobalId, &Function)> {
    for _ in module.globals.keys() {
        id = match &module.globals[id].kind {
            GlobalKind::Function(function) => return Some((id, function)),
            GlobalKind::Alias(Operand {
                value: Value::Global(next),
                ..
            }) => *next,
            _ => return None,
        };
    }
    None
}

fn operands_and_callee(operation: &Operation) -> impl Iterator<Item = &Operand> {
    let callee = match &operation.opcode {
        Opcode::Call(call) => Some(&call.callee),
        _ => None,
    };
    operation.operands.iter().chain(callee)
}

/// Declares the functions that anything mentions, since PTX knows a name only after its declaration.
pub fn prototypes(target: &Target, module: &Module) -> Result<String> {
    let mut mentioned = BTreeSet::new();
    for (id, global) in &module.globals {
        match &global.kind {
            _ if global.name.starts_with("llvm.") || names::is_imported(module, id) => {}
            GlobalKind::Variable(variable) => variable
                .initializer
                .iter()
                .for_each(|operand| collect_globals(operand, &mut mentioned)),
            GlobalKind::Function(function) => function
                .blocks
                .values()
                .flat_map(|block| &block.instructions)
                .flat_map(|instruction| operands_and_callee(&instruction.operation))
                .for_each(|operand| collect_globals(operand, &mut mentioned)),
            GlobalKind::Alias(_) => _ = mentioned.insert(id),
        }
    }
    let mut text = String::new();
    for id in mentioned {
        if let Some((_, function)) = function_behind(module, id)
            && !module.globals[id].name.starts_with("llvm.")
        {
            let interface = Interface::new(target, module, id, function)?;
            text += &(prototype(module, id, &interface) + ";\n");
        }
    }
    Ok(text)
}

/// The `.alias` lines, which follow the functions.
pub fn aliases(target: &Target, module: &Module) -> Result<String> {
    let is_strong = |id: GlobalId| {
        use Linkage::{External, Internal, Private};
        let linkage = module.globals[id].linkage;
        matches!(linkage, External | Internal | Private) && !names::is_imported(module, id)
    };
    let mut text = String::new();
    for (id, global) in &module.globals {
        if !matches!(global.kind, GlobalKind::Alias(_)) {
            continue;
        }
        let Some((original, _)) = function_behind(module, id)
            .filter(|&(original, function)| !is_kernel(module, original, function))
            .filter(|&(original, _)| is_strong(id) && is_strong(original))
        else {
            let construct = "an alias that is weak, or whose target is no strong device function";
            return Err(Fault::unsupported(global.span, construct));
        };
        version::require(target, ALIASES_SINCE);
        let (name, original) = (names::symbol(module, id)?, names::symbol(module, original)?);
        text += &format!(".alias {name}, {original};\n");
    }
    Ok(text)
}
