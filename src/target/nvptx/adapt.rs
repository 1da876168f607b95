//! Rewrites what is peculiar to NVVM's IR as plain IR. A module that has none of it is not copied.

mod accesses;
mod by_value;
mod reflect;

use std::borrow::Cow;

use crate::error::Result;
use crate::ir::{GlobalId, GlobalKind, Module};
use crate::target::Target;

pub fn module(target: &Target, module: &mut Cow<Module>) -> Result<()> {
    let declares = |is_wanted: fn(&str) -> bool| {
        let mut names = module.globals.values().map(|global| &*global.name);
        names.any(is_wanted)
    };
    let (reflects, accesses) = (declares(reflect::is_query), declares(accesses::is_builtin));
    for id in module.globals.keys().collect::<Vec<GlobalId>>() {
        let Some(function) = module.globals[id].definition() else {
            continue;
        };
        let mut function = Cow::Borrowed(function);
        if reflects {
            reflect::answer(target, module, function.to_mut())?;
        }
        if accesses {
            accesses::replace(module, function.to_mut());
        }
        if target.features.has("relaxed-atomics") {
            accesses::relax(function.to_mut());
        }
        if super::abi::is_kernel(module, id, &function) {
            by_value::leave_in_place(module, &mut function);
        }
        if let Cow::Owned(function) = function {
            module.to_mut().globals[id].kind = GlobalKind::Function(Box::new(function));
        }
    }
    Ok(())
}
