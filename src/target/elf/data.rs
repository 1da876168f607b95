//! Prints a module's variables, aliases and weak references. Nothing goes in small data.

use std::fmt::Write;

use super::symbol;
use crate::error::{Fault, Result};
use crate::ir::{DataLayout, Global, GlobalKind, Linkage, Module, Operand, Variable};
use crate::meaning::{mask, sign_extend};
use crate::target::image::{Address, Image};

const BYTES_IN_A_LINE: u64 = 16;

pub fn print(layout: &DataLayout, module: &Module) -> Result<String> {
    if let Some((_, span)) = module.assembly.iter().find(|(line, _)| !line.is_empty()) {
        return Err(Fault::unsupported(*span, "module-level assembly"));
    }
    let printer = Printer { layout, module };
    let globals = module.globals.values();
    globals.map(|global| printer.global(global)).collect()
}

struct Printer<'a> {
    layout: &'a DataLayout,
    module: &'a Module,
}

impl Printer<'_> {
    fn global(&self, global: &Global) -> Result<String> {
        match global.name.as_str() {
            "llvm.global_ctors" | "llvm.global_dtors" => {
                return Err(Fault::unsupported(
                    global.span,
                    "a list of constructors or destructors",
                ));
            }
            name if name.starts_with("llvm.") => return Ok(String::new()),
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

    /// Memory with addresses of another width, such as a work-group's, is not loaded from the object.
    fn is_in_object(&self, global: &Global) -> bool {
        self.layout.pointer_bits(global.address_space) == self.layout.pointer_bits(0)
    }

    fn image(&self, global: &Global, value: &Operand) -> Result<Image> {
        let image = Image::new(self.layout, value, global.span)?;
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
        if global.linkage == Linkage::Common {
            return Ok(format!(
                "{}\t.comm {name},{},{align}\n",
                symbol::binding(global),
                size.max(1)
            ));
        }
        let image = self.image(global, value)?;
        let mut text = match variable.constant && !variable.externally_initialized {
            true => symbol::section(global, ".rodata", "a", "progbits")?,
            false if image.end() == 0 && global.section.is_none() => {
                symbol::section(global, ".bss", "aw", "nobits")?
            }
            false => symbol::section(global, ".data", "aw", "progbits")?,
        };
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
            let next = image.addresses.range(at..).next();
            if let Some((_, address)) = next.filter(|(start, _)| **start == at) {
                let size = self.layout.pointer_bits(0) / 8;
                _ = writeln!(text, "\t.{size}byte {}", self.address(address));
                at += u64::from(size);
                continue;
            }
            let end = next
                .map_or(image.end(), |(start, _)| *start)
                .min(at + BYTES_IN_A_LINE);
            let bytes: Vec<String> = (at..end)
                .map(|at| image.number(at, 1).to_string())
                .collect();
            _ = writeln!(text, "\t.byte {}", bytes.join(","));
            at = end;
        }
        text
    }

    fn alias(&self, global: &Global, value: &Operand) -> Result<String> {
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
        let name = symbol::name(&self.module.globals[address.global]);
        match sign_extend(address.offset as u64, self.layout.pointer_bits(0)) {
            0 => name,
            offset => format!("{name}{offset:+}"),
        }
    }
}
