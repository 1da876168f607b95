//! A [`Module`] comes in, and LLVM text IR that parses back to the same text goes out.
//!
//! What the parser drops is absent. A definition that holds something never compiled, such as
//! inline assembly, cannot be rebuilt. It is written as a declaration, and a function's
//! `"definition-omitted"` attribute names the cause.

mod body;
mod value;

use std::collections::BTreeSet;
use std::fmt::{self, Formatter};

use self::body::Names;
use super::spelling::{FLOAT_CLASSES, Identifier, Quoted, is_name_byte};
use super::{
    Attribute, Attributes, Convention, Function, Global, GlobalKind, Linkage, Metadata, Module,
    Opcode, Operand, Operation, Type, Value, Variable, Visibility,
};

/// Attributes that mean nothing without the arguments that the parser dropped.
const INCOMPLETE_WORDS: [&str; 6] = [
    "memory",
    "captures",
    "initializes",
    "allocsize",
    "allockind",
    "vscale_range",
];

impl fmt::Display for Module {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        Printer {
            module: self,
            out,
            names: Names::default(),
            groups: Vec::new(),
        }
        .module()
    }
}

struct Printer<'a, 'b> {
    module: &'a Module,
    out: &'a mut Formatter<'b>,
    names: Names,
    /// The text of each attribute group so far.
    groups: Vec<String>,
}

impl Printer<'_, '_> {
    fn module(&mut self) -> fmt::Result {
        let module = self.module;
        for (key, entry) in [
            ("datalayout", &module.data_layout),
            ("triple", &module.triple),
        ] {
            if let Some((text, _)) = entry {
                writeln!(self.out, "target {key} = {}", Quoted(text.as_bytes()))?;
            }
        }
        for (line, _) in &module.assembly {
            writeln!(self.out, "module asm {}", Quoted(line.as_bytes()))?;
        }
        for ty in &module.opaque_structs {
            writeln!(self.out, "{ty} = type opaque")?;
        }
        let defined = module
            .globals
            .values()
            .filter(|global| omission(module, global).is_none());
        for comdat in defined
            .filter_map(|global| global.comdat.as_ref())
            .collect::<BTreeSet<_>>()
        {
            writeln!(self.out, "${} = comdat any", Identifier(comdat))?;
        }
        module
            .globals
            .values()
            .try_for_each(|global| self.global(global))?;
        for (id, group) in self.groups.iter().enumerate() {
            writeln!(self.out, "attributes #{id} = {{{group} }}")?;
        }
        for (name, nodes) in &module.named_metadata {
            self.metadata_name(name)?;
            self.out.write_str(" = !{")?;
            self.separated(nodes, Self::node)?;
            self.out.write_str("}\n")?;
        }
        for id in module.metadata.keys().collect::<BTreeSet<_>>() {
            let node = &module.metadata[id];
            // An empty node may be an access group, which only its identity tells apart.
            let distinct = !matches!(node, Metadata::Tuple(items) if !items.is_empty());
            write!(
                self.out,
                "!{id} = {}",
                if distinct { "distinct " } else { "" }
            )?;
            self.node(node)?;
            writeln!(self.out)?;
        }
        Ok(())
    }

    fn global(&mut self, global: &Global) -> fmt::Result {
        let omitted = omission(self.module, global);
        let name = Identifier(&global.name);
        match &global.kind {
            GlobalKind::Function(function) => return self.function(global, function, omitted),
            GlobalKind::Variable(variable) => self.variable(global, variable, omitted.is_some())?,
            GlobalKind::Alias(_) if omitted.is_some() => {
                write!(self.out, "@{name} = external ")?;
                self.address_space(global.address_space)?;
                self.out.write_str("global i8")?;
            }
            GlobalKind::Alias(target) => {
                write!(self.out, "@{name} = ")?;
                self.linkage(global, false)?;
                self.out.write_str("alias i8, ")?;
                // LLVM takes no type before an expression here.
                match target.value {
                    Value::Expression(_) => self.value(target)?,
                    _ => self.operand(target)?,
                }
            }
        }
        writeln!(self.out)
    }

    fn variable(&mut self, global: &Global, variable: &Variable, omitted: bool) -> fmt::Result {
        let initializer = variable.initializer.as_ref().filter(|_| !omitted);
        write!(self.out, "@{} = ", Identifier(&global.name))?;
        self.word(
            initializer.is_none() && global.linkage != Linkage::ExternWeak,
            "external",
        )?;
        self.linkage(global, omitted)?;
        match &variable.thread_model {
            Some(model) => write!(self.out, "thread_local({model}) ")?,
            None => self.word(variable.thread_local, "thread_local")?,
        }
        self.address_space(global.address_space)?;
        self.word(variable.externally_initialized, "externally_initialized")?;
        self.out.write_str(if variable.constant {
            "constant "
        } else {
            "global "
        })?;
        match initializer {
            Some(initializer) => self.operand(initializer)?,
            None => write!(self.out, "{}", variable.ty)?,
        }
        self.properties(global, ",", omitted)
    }

    fn function(
        &mut self,
        global: &Global,
        function: &Function,
        omitted: Option<&str>,
    ) -> fmt::Result {
        let has_body = !function.blocks.is_empty() && omitted.is_none();
        self.names = Names::new(function);
        self.out
            .write_str(if has_body { "\ndefine " } else { "\ndeclare " })?;
        self.linkage(global, omitted.is_some())?;
        self.result(
            &function.convention,
            &function.result_attributes,
            &function.result,
        )?;
        write!(
            self.out,
            "{} @{}(",
            function.result,
            Identifier(&global.name)
        )?;
        self.separated(&function.params, |printer, param| {
            write!(
                printer.out,
                "{}{}",
                param.ty,
                attribute_text(&param.attributes, &param.ty)
            )?;
            if has_body {
                write!(printer.out, " %{}", printer.names.locals[param.local])
            } else {
                Ok(())
            }
        })?;
        self.close_parameters(function.params.len(), function.variadic)?;
        if global.address_space != 0 {
            write!(self.out, " addrspace({})", global.address_space)?;
        }
        self.group(&function.attributes, omitted)?;
        self.properties(global, "", omitted.is_some())?;
        if has_body {
            self.attachments(&function.metadata, " ")?;
            self.body(function)?;
        }
        writeln!(self.out)
    }

    fn close_parameters(&mut self, count: usize, variadic: bool) -> fmt::Result {
        self.out.write_str(match (variadic, count) {
            (false, _) => ")",
            (true, 0) => "...)",
            (true, _) => ", ...)",
        })
    }

    /// What comes before the result type of a function or a call.
    fn result(
        &mut self,
        convention: &Convention,
        attributes: &Attributes,
        ty: &Type,
    ) -> fmt::Result {
        self.word(*convention != Convention::C, convention.name())?;
        let text = attribute_text(attributes, ty);
        self.word(!text.is_empty(), text.trim_start())
    }

    fn linkage(&mut self, global: &Global, omitted: bool) -> fmt::Result {
        self.word(
            !omitted && global.linkage != Linkage::External,
            global.linkage.name(),
        )?;
        self.word(global.visibility == Visibility::Hidden, "hidden")?;
        self.word(global.visibility == Visibility::Protected, "protected")
    }

    fn address_space(&mut self, space: u32) -> fmt::Result {
        if space == 0 {
            Ok(())
        } else {
            write!(self.out, "addrspace({space}) ")
        }
    }

    fn properties(&mut self, global: &Global, separator: &str, omitted: bool) -> fmt::Result {
        if let Some(section) = &global.section {
            write!(
                self.out,
                "{separator} section {}",
                Quoted(section.as_bytes())
            )?;
        }
        if let Some(comdat) = global.comdat.as_ref().filter(|_| !omitted) {
            write!(self.out, "{separator} comdat(${})", Identifier(comdat))?;
        }
        global.align.map_or(Ok(()), |align| {
            write!(self.out, "{separator} align {align}")
        })
    }

    fn group(&mut self, attributes: &Attributes, omitted: Option<&str>) -> fmt::Result {
        let mut text = attribute_text(attributes, &Type::Void);
        if let Some(cause) = omitted {
            text += &format!(" \"definition-omitted\"=\"{cause}\"");
        }
        if text.is_empty() {
            return Ok(());
        }
        let id = self
            .groups
            .iter()
            .position(|group| *group == text)
            .unwrap_or_else(|| {
                self.groups.push(text);
                self.groups.len() - 1
            });
        write!(self.out, " #{id}")
    }

    fn attachments(&mut self, attachments: &[(String, Metadata)], separator: &str) -> fmt::Result {
        attachments.iter().try_for_each(|(name, node)| {
            self.out.write_str(separator)?;
            self.metadata_name(name)?;
            self.out.write_str(" ")?;
            self.node(node)
        })
    }

    fn metadata_name(&mut self, name: &str) -> fmt::Result {
        self.out.write_str("!")?;
        name.bytes().enumerate().try_for_each(|(index, byte)| {
            let plain = is_name_byte(byte) && (index > 0 || !byte.is_ascii_digit());
            if plain {
                write!(self.out, "{}", char::from(byte))
            } else {
                write!(self.out, "\\{byte:02X}")
            }
        })
    }

    fn word(&mut self, present: bool, word: &str) -> fmt::Result {
        if present {
            write!(self.out, "{word} ")
        } else {
            Ok(())
        }
    }

    fn separated<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        mut print: impl FnMut(&mut Self, T) -> fmt::Result,
    ) -> fmt::Result {
        items.into_iter().enumerate().try_for_each(|(index, item)| {
            self.word(index > 0, ",")?;
            print(self, item)
        })
    }
}

/// Each attribute after a space. `ty` is what they describe, and void for a group.
fn attribute_text(attributes: &Attributes, ty: &Type) -> String {
    let text = |attribute: &Attribute| match attribute {
        Attribute::Word(word) if INCOMPLETE_WORDS.contains(&word.as_str()) => String::new(),
        Attribute::Word(word) => format!(" {word}"),
        Attribute::Number(word, number) if *ty == Type::Void && word.starts_with("align") => {
            format!(" {word}={number}")
        }
        Attribute::Number(word, number) if word == "align" => format!(" align {number}"),
        Attribute::Number(word, mask) if word == "nofpclass" => {
            format!(" nofpclass({})", float_classes(*mask))
        }
        Attribute::Number(word, number) => format!(" {word}({number})"),
        Attribute::Typed(word, ty) => format!(" {word}({ty})"),
        Attribute::Range(..) if *ty == Type::Void => String::new(),
        Attribute::Range(low, high) => format!(" range({} {low}, {high})", ty.scalar()),
        // LLVM checks this one against an `allockind`, which is not printed.
        Attribute::Pair(key, _) if key == "alloc-variant-zeroed" => String::new(),
        Attribute::Pair(key, value) if value.is_empty() => format!(" {}", Quoted(key.as_bytes())),
        Attribute::Pair(key, value) => {
            format!(" {}={}", Quoted(key.as_bytes()), Quoted(value.as_bytes()))
        }
    };
    attributes.0.iter().map(text).collect()
}

/// The words of a `nofpclass` with this mask.
pub fn float_classes(mut mask: u64) -> String {
    let mut words = Vec::new();
    for (word, class) in FLOAT_CLASSES {
        if mask & class == class {
            words.push(word);
            mask &= !class;
        }
    }
    words.join(" ")
}

/// Why a definition cannot be written out, if it cannot.
fn omission(module: &Module, global: &Global) -> Option<&'static str> {
    match &global.kind {
        GlobalKind::Variable(variable) => lost_in_operand(variable.initializer.as_ref()?),
        GlobalKind::Function(function) => function
            .blocks
            .values()
            .flat_map(|block| &block.instructions)
            .find_map(|instruction| lost_in_operation(&instruction.operation)),
        GlobalKind::Alias(Operand {
            value: Value::Global(id),
            ..
        }) if module.globals[*id].definition().is_some() => omission(module, &module.globals[*id]),
        GlobalKind::Alias(target) => lost_in_operand(target),
    }
}

fn lost_in_operation(operation: &Operation) -> Option<&'static str> {
    match operation.opcode {
        Opcode::Other { name, .. } => Some(name),
        _ => operation.inputs().find_map(lost_in_operand),
    }
}

fn lost_in_operand(operand: &Operand) -> Option<&'static str> {
    match &operand.value {
        Value::Other(what) => Some(what),
        Value::Aggregate(elements) => elements.iter().find_map(lost_in_operand),
        Value::Splat(lane) => lost_in_operand(lane),
        Value::Expression(operation) => lost_in_operation(operation),
        _ => None,
    }
}
