//! Fills an instruction's syntax with its operands, and lists machine code for `--emit`.

use std::fmt::Write;

use super::{Function, Inst, Kind, Name, Operand, Value};
use crate::isa::{Encoding, Isa};
use crate::meaning::sign_extend;

/// Spells a register, symbol or frame address. The second argument is the `part` of a hole
/// such as `{a.part}` that nothing else gives a meaning, or empty.
pub type Speller<'a> = &'a dyn Fn(Value, &str) -> String;

/// The lines of assembly for an [`Inst`] of [`Kind::Isa`].
///
/// `{d}` is the result, and other holes name an operand or a temp. On a constant, the parts
/// `s`, `u` and `x` give it signed, unsigned and in hexadecimal. `{{` and `}}` are braces.
pub fn render(inst: &Inst, spell: Speller) -> Vec<String> {
    let Some((instruction, Encoding::Text(lines))) = inst.instruction().map(|i| (i, &i.encoding))
    else {
        unreachable!("only instructions with a syntax are rendered");
    };
    let hole = |name: &str, part: &str, text: &mut String| {
        let mut operands = instruction.operands.iter();
        if let Some(index) = operands.position(|operand| &*operand.name == name) {
            return write_operand(&inst.operands[index], part, spell, text);
        }
        let results = instruction.bank.map(|_| "d").into_iter();
        let index = results
            .chain(instruction.temps.iter().map(|(name, ..)| &**name))
            .position(|own| own == name);
        let index = index.unwrap_or_else(|| {
            panic!(
                "the syntax of {} names no operand `{name}`",
                instruction.name
            )
        });
        text.push_str(&spell(Value::Reg(inst.defs[index]), part));
    };
    let filled = |line: &String| {
        let mut text = String::with_capacity(2 * line.len());
        fill(line, hole, &mut text);
        text
    };
    lines.iter().map(filled).collect()
}

fn write_operand(operand: &Operand, part: &str, spell: Speller, text: &mut String) {
    let carrier = |_: &str, part: &str, text: &mut String| {
        _ = match (operand.value, part) {
            (Value::Constant { width, bits }, "s") => write!(text, "{}", sign_extend(bits, width)),
            (Value::Constant { bits, .. }, "u") => write!(text, "{bits}"),
            (Value::Constant { bits, .. }, "x") => write!(text, "{bits:#x}"),
            (value, _) => text.write_str(&spell(value, part)),
        }
    };
    let template = match &operand.form {
        Some(form) if part.is_empty() => Some(form.text.as_str()),
        Some(form) => form.attribute(part),
        None => None,
    };
    match template {
        Some("{}") => carrier("", "", text),
        Some(template) => fill(template, carrier, text),
        None => carrier("", part, text),
    }
}

fn operand_text(operand: &Operand, spell: Speller) -> String {
    let mut text = String::new();
    write_operand(operand, "", spell, &mut text);
    text
}

/// These texts are too short for the library's searches to pay for their set-up.
fn split_at_byte(text: &str, wanted: u8) -> Option<(&str, &str)> {
    let at = text.bytes().position(|byte| byte == wanted)?;
    Some((&text[..at], &text[at + 1..]))
}

fn fill(template: &str, hole: impl Fn(&str, &str, &mut String), text: &mut String) {
    let mut rest = template;
    while let Some(brace) = rest.bytes().position(|byte| matches!(byte, b'{' | b'}')) {
        text.push_str(&rest[..brace]);
        rest = &rest[brace..];
        if let [b'{', b'{', ..] | [b'}', b'}', ..] = rest.as_bytes() {
            text.push_str(&rest[..1]);
            rest = &rest[2..];
            continue;
        }
        let (inside, after) =
            split_at_byte(&rest[1..], b'}').expect("a built-in syntax closes its holes");
        let (name, part) = split_at_byte(inside, b'.').unwrap_or((inside, ""));
        hole(name, part, text);
        rest = after;
    }
    text.push_str(rest);
}

impl Kind {
    pub fn name(&self) -> String {
        match self {
            Self::Isa(instruction) => instruction.name.to_string(),
            Self::Call(site) => format!("Call({:?})", site.callee),
            Self::Asm(_) => "Asm".to_owned(),
            kind => format!("{kind:?}"),
        }
    }
}

/// The function in a form that is the same for every target.
pub fn listing(function: &Function, isa: &Isa) -> String {
    let spell = |value: Value, _: &str| match value {
        Value::Reg(reg) => {
            let class = format!("{}{}", isa.library.banks[reg.bank].name, reg.width);
            match reg.name {
                Name::Virtual(id, 0) => format!("{id}:{class}"),
                Name::Virtual(id, unit) => format!("{id}.{unit}:{class}"),
                Name::Physical(unit) => format!("${unit}:{class}"),
            }
        }
        Value::Constant { bits, .. } => format!("{bits:#x}"),
        Value::Symbol(id) => id.to_string(),
        Value::Frame(offset) => format!("frame+{offset}"),
    };
    let mut text = String::new();
    for (index, block) in function.blocks.iter().enumerate() {
        _ = writeln!(text, "block{index}:");
        for inst in &block.insts {
            let defs: Vec<String> = inst
                .defs
                .iter()
                .map(|&reg| spell(Value::Reg(reg), ""))
                .collect();
            let operands: Vec<String> = inst
                .operands
                .iter()
                .map(|o| operand_text(o, &spell))
                .collect();
            let name = inst.kind.name();
            let assignment = if defs.is_empty() {
                String::new()
            } else {
                defs.join(", ") + " = "
            };
            _ = writeln!(
                text,
                "  {}",
                format!("{assignment}{name} {}", operands.join(", ")).trim_end()
            );
        }
    }
    text
}
