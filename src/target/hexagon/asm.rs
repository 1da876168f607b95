//! Inline assembly: its constraints, and its text with the operands filled in.

use super::registers::{self, COUNTERS, FRAME_POINTER, LINK, Register, STACK_POINTER};
use crate::ir::Module;
use crate::isa::Isa;
use crate::isa::call::Constraint;
use crate::machine::{Assembly, AssemblyPiece, Inst, Value};
use crate::meaning::sign_extend;
use crate::target::elf::symbol;

/// Reads a register by any of the names that a constraint may use.
fn named(isa: &Isa, name: &str) -> Option<Register> {
    let name = name.trim_matches(['{', '}']).to_ascii_lowercase();
    let register = match name.as_str() {
        "sp" => STACK_POINTER,
        "fp" => FRAME_POINTER,
        "lr" => LINK,
        _ => match name.strip_prefix('d').map(str::parse::<u16>) {
            Some(Ok(pair @ ..16)) => Register::pair(2 * pair),
            _ => Register::parse(&name)?,
        },
    };
    let exists = registers::has_vectors(isa) || matches!(register.letter(), 'r' | 'p');
    exists.then_some(register)
}

pub fn constraint(isa: &Isa, code: &str, width: u32) -> Option<Constraint> {
    let fixed = code.starts_with('{').then(|| named(isa, code));
    let (letter, count) = match (code, fixed) {
        ("r" | "m", _) if width <= 64 => ('r', width.div_ceil(32)),
        (_, Some(Some(register))) => (register.letter(), register.count.into()),
        _ => return None,
    };
    let (bank, room) = match letter {
        'r' => ("r", 32 * count),
        'p' => ("p", 1),
        _ => return None,
    };
    let register = fixed.flatten().map(|register| register.first);
    // The first register of a pair names it too.
    let starts_pair = letter == 'r' && register.is_some_and(|unit| unit.is_multiple_of(2));
    let room = if width > 32 && starts_pair { 64 } else { room };
    (width <= room).then(|| Constraint {
        bank: isa.bank(bank),
        register,
        width: room,
    })
}

pub fn clobbered(isa: &Isa, name: &str) -> Vec<u16> {
    match name.trim_matches(['{', '}']) {
        "lc0" | "sa0" | "lc1" | "sa1" => COUNTERS.collect(),
        _ => named(isa, name).map_or(Vec::new(), |register| register.units().collect()),
    }
}

pub fn text(assembly: &Assembly, inst: &Inst, module: &Module) -> String {
    let spell = |value: Value, modifier: &str| match (value, modifier) {
        // It spells the suffix of an instruction's immediate form.
        (Value::Reg(_), "I") => String::new(),
        (_, "I") => "i".into(),
        (Value::Reg(reg), "m") => format!("{}+#0", Register::of(reg)),
        (Value::Reg(reg), "L") => Register::one(reg.unit()).to_string(),
        (Value::Reg(reg), "H") if reg.width > 32 => Register::one(reg.unit() + 1).to_string(),
        (Value::Reg(reg), _) => Register::of(reg).to_string(),
        (Value::Constant { width, bits }, "n") => {
            sign_extend(bits, width).wrapping_neg().to_string()
        }
        (Value::Constant { width, bits }, _) => sign_extend(bits, width).to_string(),
        (Value::Symbol(id), _) => symbol::name(&module.globals[id]),
        (Value::Frame(_), _) => unreachable!("a frame address is passed in a register"),
    };
    let piece = |piece: &AssemblyPiece| match piece {
        AssemblyPiece::Text(text) => text.clone(),
        AssemblyPiece::Result(index, modifier) => spell(Value::Reg(inst.defs[*index]), modifier),
        AssemblyPiece::Operand(index, modifier) => spell(inst.operands[*index].value, modifier),
        AssemblyPiece::Immediate(value, modifier) => spell(*value, modifier),
    };
    assembly.pieces.iter().map(piece).collect()
}
