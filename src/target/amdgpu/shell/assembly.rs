//! Inline assembly: the registers that its constraints name, and its text.

use std::ops::Range;

use super::{Shell, Spell};
use crate::error::{Fault, Result};
use crate::isa::call::Constraint;
use crate::machine::{Assembly, AssemblyPiece, Inst, Value};
use crate::meaning::sign_extend;
use crate::target::Job;
use crate::target::amdgpu::cpu::Cpu;
use crate::target::amdgpu::line::{Line, Units};
use crate::target::amdgpu::registers::{self, EXEC, FIRST_VECTOR, M0, UNIT_COUNT, VCC};
use crate::target::elf::symbol;

/// Stands in a list of clobbers for any accumulation register, which no descriptor here counts.
const ACCUMULATOR: u16 = FIRST_VECTOR - 1;

/// The units of a name such as `v3`, `s[4:5]` or `vcc`.
fn named(name: &str, cpu: Cpu) -> Option<Range<u16>> {
    let (base, end) = match (name, name.chars().next()?) {
        ("vcc", _) => return Some(VCC..VCC + cpu.mask_units()),
        ("vcc_lo", _) => return Some(VCC..VCC + 1),
        ("exec", _) => return Some(EXEC..EXEC + cpu.mask_units()),
        ("exec_lo", _) => return Some(EXEC..EXEC + 1),
        ("m0", _) => return Some(M0..M0 + 1),
        (_, 'v') => (FIRST_VECTOR, UNIT_COUNT),
        (_, 's') => (0, VCC),
        _ => return None,
    };
    let numbers = name[1..].trim_matches(['[', ']']);
    let (first, last) = numbers.split_once(':').unwrap_or((numbers, numbers));
    let unit = |number: &str| {
        number
            .parse::<u8>()
            .ok()
            .map(|index| base + u16::from(index))
    };
    Some(unit(first)?..unit(last)? + 1).filter(|units| !units.is_empty() && units.end <= end)
}

pub fn constraint(job: Job, code: &str, width: u32) -> Option<Constraint> {
    let units = match code {
        "v" | "s" | "r" => None,
        _ => Some(named(
            code.strip_prefix('{')?.strip_suffix('}')?,
            Cpu::new(&job.isa.features),
        )?),
    };
    let is_vector = units
        .as_ref()
        .map_or(code == "v", |units| units.start >= FIRST_VECTOR);
    let (bank, width) = match (is_vector, width) {
        (true, _) => ("v", width.next_multiple_of(32)),
        (false, 1) => ("m", 1),
        (false, _) => ("s", width.next_multiple_of(32)),
    };
    let fits = units
        .as_ref()
        .is_none_or(|units| width.div_ceil(32) as usize <= units.len());
    fits.then(|| Constraint {
        bank: job.isa.bank(bank),
        register: units.map(|units| units.start),
        width,
    })
}

pub fn clobbered(job: Job, register: &str) -> Vec<u16> {
    let is_accumulator = register
        .strip_prefix('a')
        .is_some_and(|rest| rest.starts_with(|c: char| c == '[' || c.is_ascii_digit()));
    match named(register, Cpu::new(&job.isa.features)) {
        Some(units) => units.collect(),
        None => is_accumulator.then_some(ACCUMULATOR).into_iter().collect(),
    }
}

fn operand(shell: &Shell, value: Value, modifier: &str, spell: Spell) -> Option<String> {
    Some(match (value, modifier) {
        (Value::Reg(reg), "" | "r") => match (
            registers::name(reg.unit(), shell.units(reg)),
            shell.units(reg),
        ) {
            (name, 1) if matches!(reg.unit(), VCC | EXEC) => name + "_lo",
            (name, _) => name,
        },
        (Value::Constant { width, bits }, "" | "c") => match sign_extend(bits, width) {
            small @ -16..=64 => small.to_string(),
            signed if modifier == "c" => signed.to_string(),
            _ => format!("{bits:#x}"),
        },
        (Value::Constant { width, bits }, "n") => {
            sign_extend(bits, width).wrapping_neg().to_string()
        }
        (Value::Symbol(id), "" | "c") => symbol::name(&shell.job.module.globals[id]),
        (Value::Frame(_), "") => spell(value, ""),
        _ => return None,
    })
}

pub fn line(shell: &Shell, assembly: &Assembly, inst: &Inst, spell: Spell) -> Result<Line> {
    let unsupported = |construct: String| Fault::unsupported(shell.job.global.span, construct);
    if assembly.clobbered.contains(&ACCUMULATOR) {
        return Err(unsupported(
            "an accumulation register in inline assembly".into(),
        ));
    }
    let mut text = String::new();
    for piece in &assembly.pieces {
        let (value, modifier) = match piece {
            AssemblyPiece::Text(plain) => {
                text += plain;
                continue;
            }
            AssemblyPiece::Result(index, modifier) => (Value::Reg(inst.defs[*index]), modifier),
            AssemblyPiece::Operand(index, modifier) => (inst.operands[*index].value, modifier),
            AssemblyPiece::Immediate(value, modifier) => (*value, modifier),
        };
        let spelled = operand(shell, value, modifier, spell);
        text += &spelled
            .ok_or_else(|| unsupported(format!("the modifier `{modifier}` in inline assembly")))?;
    }
    let clobbers = assembly
        .clobbered
        .iter()
        .map(|&unit| Units::of(unit..unit + 1));
    let writes = clobbers.fold(shell.unit_set(inst.defs.iter().copied()), |all, one| {
        all | one
    });
    Ok(Line::verbatim(&text, shell.unit_set(inst.uses()), writes))
}
