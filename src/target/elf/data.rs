//! Prints a module's own assembly, variables, aliases, constructors and weak references.
//! Nothing goes in small data.

use std::fmt::Write;

use rustc_hash::FxHashMap;

use super::symbol;
use crate::error::{Fault, Result};
use crate::ir::{DataLayout, Global, GlobalKind, Linkage, Module, Operand, Value, Variable};
use crate::meaning::{mask, sign_extend};
use crate::target::image::{Address, Image, ROW};

/// That of a constructor which names none.
const DEFAULT_PRIORITY: u64 = 65535;

pub fn print(layout: &DataLayout, module: &Module) -> Result<String> {
    let mut named_sections: FxHashMap<&str, &str> = FxHashMap::default();
    for global in module.globals.values() {
        let flags = match &global.kind {
            GlobalKind::Variable(variable) if is_read_only(variable) => "a",
            GlobalKind::Variable(_) => "aw",
            _ if global.definition().is_some() => "ax",
            _ => continue,
        };
        if let Some(name) = &global.section {
            let known = named_sections.entry(name).or_insert(flags);
            *known = flags.max(known);
        }
    }
    let printer = Printer {
        layout,
        module,
        named_sections,
    };
    let mut text = String::new();
    for (line, _) in &module.assembly {
        let section = if text.is_empty() { "\t.text\n" } else { "" };
        _ = writeln!(text, "{section}\t{line}");
    }
    for global in module.globals.values() {
        text += &printer.global(global)?;
    }
    Ok(text)
}

fn is_read_only(variable: &Variable) -> bool {
    variable.constant && !variable.externally_initialized
}

struct Printer<'a> {
    layout: &'a DataLayout,
    module: &'a Module,
    /// The flags that suit all that the module puts in a section.
    named_sections: FxHashMap<&'a str, &'a str>,
}

impl Printer<'_> {
    fn global(&self, global: &Global) -> Result<String> {
        match global.name.as_str() {
            "llvm.global_ctors" => return self.function_list(global, "init_array"),
            "llvm.global_dtors" => return self.function_list(global, "fini_array"),
            name if name.starts_with("llvm.") => return Ok(String::new()),
            name if self.named_sections.contains_key(name) => {
                return Err(Fault::unsupported(
                    global.span,
                    "a name that a section has too",
                ));
            }
            _ => symbol::check(global)?,
        }
        match &global.kind {
            _ if !self.is_in_object(global) => Ok(String::new()),
            _ if global.linkage == Linkage::AvailableExternally => Ok(String::new()),
            _ if global.linkage == Linkage::ExternWeak => Ok(symbol::binding(global)),
            GlobalKind::Variable(
                variable @ Variable {
                    initializer: Some(value),
                    ..
                },
            ) => self.variable(global, variable, value),
            GlobalKind::Alias(value) => self.alias(global, value),
            _ => Ok(String::new()),
        }
    }

    /// The constructors or the destructors. The linker sorts their sections by priority.
    fn function_list(&self, global: &Global, kind: &str) -> Result<String> {
        let malformed =
            || Fault::unsupported(global.span, "this list of constructors or destructors");
        let GlobalKind::Variable(Variable { initializer, .. }) = &global.kind else {
            return Err(malformed());
        };
        let entries = match initializer.as_ref().map(|own| &own.value) {
            Some(Value::Aggregate(entries)) => entries.as_slice(),
            _ => &[],
        };
        let (mut text, size) = (String::new(), self.layout.pointer_bits(0) / 8);
        for entry in entries {
            let Value::Aggregate(fields) = &entry.value else {
                continue;
            };
            let [priority, function, ..] = fields.as_slice() else {
                return Err(malformed());
            };
            let suffix = match priority.literal().unwrap_or(0) {
                DEFAULT_PRIORITY => String::new(),
                priority => format!(".{priority}"),
            };
            if let Some(address) = self.image(global, function)?.addresses.get(&0) {
                _ = writeln!(text, "\t.section .{kind}{suffix},\"aw\",@{kind}");
                _ = writeln!(text, "\t.p2align {}", size.ilog2());
                _ = writeln!(text, "\t.{size}byte {}", self.address(address));
            }
        }
        Ok(text)
    }

    /// The section that a variable goes in unless it names another, with its flags and its kind.
    fn section(&self, global: &Global, variable: &Variable, image: &Image) -> [&str; 3] {
        let is_zero = image.end() == 0;
        if let Some(name) = &global.section {
            let starts = |prefix: &str| name == prefix || name.starts_with(&format!("{prefix}."));
            let flags = match self.named_sections[name.as_str()] {
                _ if variable.thread_local => "awT",
                _ if starts(".data") || starts(".bss") => "aw",
                _ if starts(".init_array") || starts(".fini_array") => "aw",
                flags => flags,
            };
            let kinds = [(".bss", "nobits"), (".tbss", "nobits"), (".note", "note")];
            let arrays = [(".init_array", "init_array"), (".fini_array", "fini_array")];
            let kind = kinds.into_iter().chain(arrays).find(|(own, _)| starts(own));
            return ["", flags, kind.map_or("progbits", |(_, kind)| kind)];
        }
        match (variable.thread_local, is_read_only(variable)) {
            (true, _) if is_zero => [".tbss", "awT", "nobits"],
            (true, _) => [".tdata", "awT", "progbits"],
            (_, true) if image.addresses.is_empty() => [".rodata", "a", "progbits"],
            // The loader may have to write the addresses.
            (_, true) => [".data.rel.ro", "aw", "progbits"],
            _ if is_zero => [".bss", "aw", "nobits"],
            _ => [".data", "aw", "progbits"],
        }
    }

    /// Memory with addresses of another width, such as a work-group's, is not loaded from the object.
    fn is_in_object(&self, global: &Global) -> bool {
        self.layout.pointer_bits(global.address_space) == self.layout.pointer_bits(0)
    }

    fn image(&self, global: &Global, value: &Operand) -> Result<Image> {
        let image = Image::with_distances(self.layout, value, global.span)?;
        let has_relocation = |address: &Address| {
            self.is_in_object(&self.module.globals[address.global])
                && self.layout.pointer_bits(address.space) == self.layout.pointer_bits(0)
        };
        if !image.addresses.values().all(has_relocation) {
            let construct = "an initialiser with an address of local or private memory";
            return Err(Fault::unsupported(global.span, construct));
        }
        Ok(image)
    }

    fn variable(&self, global: &Global, variable: &Variable, value: &Operand) -> Result<String> {
        let size = self.layout.alloc_size(&variable.ty);
        if size > mask(self.layout.pointer_bits(0)) {
            return Err(Fault::limit(
                global.span,
                "this variable is larger than the address space",
            ));
        }
        let align = global
            .align
            .unwrap_or_else(|| self.layout.align(&variable.ty));
        let name = symbol::name(global);
        if global.linkage == Linkage::Common && !variable.thread_local {
            return Ok(format!(
                "{}\t.comm {name},{},{align}\n",
                symbol::binding(global),
                size.max(1)
            ));
        }
        let image = self.image(global, value)?;
        let [section, flags, kind] = self.section(global, variable, &image);
        let mut text = symbol::section(global, section, flags, kind)?;
        text += &symbol::definition(global, "object", align)?;
        text += &self.contents(&image);
        if image.end() < size {
            _ = writeln!(text, "\t.space {}", size - image.end());
        }
        Ok(text + &format!("\t.size {name}, {size}\n\n"))
    }

    fn contents(&self, image: &Image) -> String {
        let (mut text, mut at) = (String::new(), 0);
        while at < image.end() {
            if let zeros @ ROW.. = image.zeros_from(at) {
                _ = writeln!(text, "\t.space {zeros}");
                at += zeros;
            }
            let next = image.addresses.range(at..).next();
            if let Some((_, address)) = next.filter(|(start, _)| **start == at) {
                let size = self.layout.pointer_bits(0) / 8;
                _ = writeln!(text, "\t.{size}byte {}", self.address(address));
                at += u64::from(size);
                continue;
            }
            let end = next.map_or(image.end(), |(start, _)| *start).min(at + ROW);
            let bytes: Vec<String> = (at..end)
                .map(|at| image.number(at, 1).to_string())
                .collect();
            _ = writeln!(text, "\t.byte {}", bytes.join(","));
            at = end;
        }
        text
    }

    fn alias(&self, global: &Global, value: &Operand) -> Result<String> {
        if let Value::Other(what) = value.value {
            return Err(Fault::unsupported(global.span, format!("an `{what}`")));
        }
        let image = self.image(global, value)?;
        let address = image.addresses.get(&0);
        let address =
            address.ok_or_else(|| Fault::unsupported(global.span, "an alias of a number"))?;
        let (binding, name) = (symbol::binding(global), symbol::name(global));
        Ok(format!(
            "{binding}\t.set {name}, {}\n",
            self.address(address)
        ))
    }

    fn address(&self, address: &Address) -> String {
        let mut name = symbol::name(&self.module.globals[address.global]);
        if let Some(origin) = address.origin {
            _ = write!(name, "-{}", symbol::name(&self.module.globals[origin]));
        }
        match sign_extend(address.offset as u64, self.layout.pointer_bits(0)) {
            0 => name,
            offset => format!("{name}{offset:+}"),
        }
    }
}
