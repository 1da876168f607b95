//! Gives each variable in local memory an address.
//!
//! A variable that a callable function names has one address in all the kernels that reach it, so no
//! function needs a table. Each kernel lays out its other variables after those, and dynamic memory last.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::Survey;
use crate::error::{Fault, Result};
use crate::ir::{GlobalId, GlobalKind, Module, Value};
use crate::isa::Isa;
use crate::target::Target;
use crate::target::amdgpu::role::{Role, Stage};

/// The widest access wants this.
const WIDEST_ALIGNMENT: u64 = 16;

#[derive(Clone, Copy)]
struct Shape {
    /// Zero for dynamic memory, whose size comes with the launch.
    size: u64,
    align: u64,
}

#[derive(Default)]
struct Layout {
    addresses: FxHashMap<GlobalId, u64>,
    end: u64,
    is_dynamic: bool,
}

#[derive(Default)]
pub struct LocalMemory {
    /// The variables that callable functions name.
    shared: FxHashMap<GlobalId, u64>,
    entries: BTreeMap<GlobalId, Layout>,
}

fn shape(target: &Target, module: &Module, id: GlobalId) -> Result<Shape> {
    let global = &module.globals[id];
    let GlobalKind::Variable(variable) = &global.kind else {
        return Err(Fault::unsupported(global.span, "an alias in local memory"));
    };
    let initializer = variable.initializer.as_ref();
    if initializer.is_some_and(|value| !matches!(value.value, Value::Undefined)) {
        return Err(Fault::unsupported(
            global.span,
            "an initialiser for local memory",
        ));
    }
    let size = target.layout.alloc_size(&variable.ty).min(u32::MAX.into());
    let align = global
        .align
        .unwrap_or_else(|| target.layout.align(&variable.ty));
    let natural = size.next_power_of_two().min(WIDEST_ALIGNMENT);
    Ok(Shape {
        size,
        align: align.max(natural),
    })
}

impl Layout {
    /// The most aligned variable goes next, unless a lesser one needs no padding or less of it.
    fn pack(&mut self, mut variables: Vec<(GlobalId, Shape)>) {
        variables.sort_by_key(|&(id, shape)| (shape.size, Reverse(id)));
        let mut by_alignment: BTreeMap<u64, Vec<(GlobalId, Shape)>> = BTreeMap::new();
        for variable in variables {
            by_alignment
                .entry(variable.1.align)
                .or_default()
                .push(variable);
        }
        loop {
            let waiting = by_alignment.iter_mut().filter(|(_, list)| !list.is_empty());
            let best = waiting
                .min_by_key(|(align, _)| (self.end.next_multiple_of(**align), Reverse(**align)));
            let Some((id, shape)) = best.and_then(|(_, list)| list.pop()) else {
                return;
            };
            let address = self.end.next_multiple_of(shape.align);
            self.addresses.insert(id, address);
            self.end = address + shape.size;
        }
    }
}

impl LocalMemory {
    pub(super) fn new(target: &Target, module: &Module, survey: &Survey) -> Result<Self> {
        let mut memory = Self::default();
        let has_variables = survey
            .nodes
            .values()
            .any(|node| !node.local_variables.is_empty());
        let mut users: BTreeMap<GlobalId, Vec<GlobalId>> = BTreeMap::new();
        for (id, global) in &module.globals {
            if global
                .definition()
                .is_some_and(|body| Role::of(body) != Role::Callable)
            {
                memory.entries.insert(id, Layout::default());
                let callees = if has_variables {
                    survey.reached(id)
                } else {
                    Vec::new()
                };
                for callee in callees.into_iter().filter(|&callee| callee != id) {
                    let named = survey.nodes[callee].local_variables.iter();
                    named.for_each(|&variable| users.entry(variable).or_default().push(id));
                }
            }
        }
        let with_shape = |id: GlobalId| Ok((id, shape(target, module, id)?));
        for &entry in memory.entries.keys() {
            for variable in &survey.nodes[entry].local_variables {
                users
                    .entry(*variable)
                    .and_modify(|entries| entries.push(entry));
            }
        }
        let mut shared = users
            .keys()
            .map(|&id| with_shape(id))
            .collect::<Result<Vec<_>>>()?;
        shared.sort_by_key(|&(id, shape)| (Reverse(users[&id].len()), Reverse(shape.align)));
        let (shared_dynamic, fixed): (Vec<_>, Vec<_>) =
            shared.into_iter().partition(|(_, shape)| shape.size == 0);
        for (id, shape) in fixed {
            let address = memory.append(&users[&id], shape);
            memory.shared.insert(id, address);
        }

        // All the dynamic variables that a kernel sees have one address.
        let mut dynamic_align = shared_dynamic.iter().map(|(_, shape)| shape.align).max();
        let mut together: Vec<GlobalId> = shared_dynamic
            .iter()
            .flat_map(|(id, _)| users[id].clone())
            .collect();
        together.sort_unstable();
        for (entry, layout) in &mut memory.entries {
            let own = survey.nodes[*entry]
                .local_variables
                .iter()
                .filter(|id| !users.contains_key(id));
            let own = own.map(|&id| with_shape(id)).collect::<Result<Vec<_>>>()?;
            let (dynamic, fixed): (Vec<_>, Vec<_>) =
                own.into_iter().partition(|(_, shape)| shape.size == 0);
            layout.pack(fixed);
            let align = dynamic.iter().map(|(_, shape)| shape.align).max();
            layout.end = layout.end.next_multiple_of(align.unwrap_or(1));
            let shares = together.binary_search(entry).is_ok();
            layout.is_dynamic = shares || align.is_some();
            if shares {
                dynamic_align = dynamic_align.max(align);
            }
        }
        if let Some(align) = dynamic_align {
            let address = memory.append(&together, Shape { size: 0, align });
            memory
                .shared
                .extend(shared_dynamic.iter().map(|&(id, _)| (id, address)));
        }
        Ok(memory)
    }

    /// Puts a variable at one address, past all that these entry points hold so far.
    fn append(&mut self, entries: &[GlobalId], shape: Shape) -> u64 {
        let end = entries.iter().map(|entry| self.entries[entry].end).max();
        let address = end.unwrap_or(0).next_multiple_of(shape.align);
        for entry in entries {
            self.entries.entry(*entry).or_default().end = address + shape.size;
        }
        address
    }

    pub(super) fn is_entry(&self, function: GlobalId) -> bool {
        self.entries.contains_key(&function)
    }

    /// None in a function that no kernel of the module reaches.
    pub fn address(&self, function: GlobalId, variable: GlobalId) -> Option<u64> {
        let own = || {
            let layout = self.entries.get(&function)?;
            Some(
                layout
                    .addresses
                    .get(&variable)
                    .map_or(layout.end, |&address| address),
            )
        };
        self.shared.get(&variable).copied().or_else(own)
    }

    /// The bytes that an entry point's group needs, besides dynamic memory.
    pub fn size(&self, function: GlobalId) -> u32 {
        let end = self.entries.get(&function).map_or(0, |layout| layout.end);
        u32::try_from(end).unwrap_or(u32::MAX)
    }

    pub fn is_dynamic(&self, function: GlobalId) -> bool {
        self.entries
            .get(&function)
            .is_some_and(|layout| layout.is_dynamic)
    }

    /// Refuses an entry point that needs more than the cpu has, or whose stage has none to give.
    pub fn check(&self, isa: &Isa, module: &Module, function: GlobalId, role: Role) -> Result<()> {
        let (span, size) = (module.globals[function].span, self.size(function));
        let most = isa.setting("group-bytes").unwrap_or(0);
        if size > most {
            let message = format!("a group needs {size} bytes of local memory, and has {most}");
            return Err(Fault::limit(span, message));
        }
        match role.stage() {
            Some(stage) if stage != Stage::Compute && size > 0 => Err(Fault::unsupported(
                span,
                "a variable in local memory, in a graphics stage",
            )),
            _ => Ok(()),
        }
    }
}

impl Survey {
    /// Whether the function names a local variable that no kernel provides.
    pub fn is_stranded(&self, function: GlobalId) -> bool {
        let mut named = self.nodes[function].local_variables.iter();
        named.any(|&variable| self.local.address(function, variable).is_none())
    }
}
