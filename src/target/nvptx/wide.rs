//! Gives each part of a wide register a register of its own, since PTX lists a vector's parts one by one.
//!
//! Afterwards a wide load defines all its parts, and those of a wide store are its last operands.

use rustc_hash::FxHashMap;

use crate::machine::{Function, Inst, Name, Operand, Reg, Value};
use crate::rules::{Expr, Head};

const WIDEST: u32 = 64;

/// The width of each part, if this is a wide load or store.
fn part_width(inst: &Inst) -> Option<u32> {
    match inst.instruction()?.meaning {
        Some(Expr::Apply(Head::Op(root), _)) if root.ty.bits() > WIDEST => {
            Some(root.ty.lane.bits())
        }
        _ => None,
    }
}

fn parts(whole: Reg, width: u32) -> impl Iterator<Item = Reg> {
    (0..whole.width / width).map(move |index| whole.part((index * width / 32) as u8, width))
}

fn list_parts(inst: &mut Inst, width: u32) {
    if let Some(whole) = inst.defs.pop() {
        inst.defs.extend(parts(whole, width));
    } else if let Some(Operand {
        value: Value::Reg(whole),
        form,
    }) = inst.operands.pop()
    {
        inst.operands
            .extend(parts(whole, width).map(|part| Operand {
                value: Value::Reg(part),
                form: form.clone(),
            }));
    }
}

pub fn split(function: &mut Function) {
    let mut blocks = std::mem::take(&mut function.blocks);
    let mut own: FxHashMap<Name, Name> = FxHashMap::default();
    for inst in blocks.iter_mut().flat_map(|block| &mut block.insts) {
        if let Some(width) = part_width(inst) {
            list_parts(inst, width);
        }
        for reg in inst.registers_mut() {
            if matches!(reg.name, Name::Virtual(id, _) if function.registers[id].1 > WIDEST) {
                let fresh = || function.new_register(reg.bank, reg.width.max(32)).name;
                reg.name = *own.entry(reg.name).or_insert_with(fresh);
            }
        }
    }
    function.blocks = blocks;
}

/// The parts that a wide load or store moves, after [`split`].
pub fn listed(inst: &Inst) -> Vec<Reg> {
    match inst.instruction() {
        Some(own) if inst.defs.is_empty() => {
            let uses: Vec<Reg> = inst.uses().collect();
            let count = inst.operands.len() + 1 - own.operands.len();
            uses[uses.len() - count..].to_vec()
        }
        _ => inst.defs.to_vec(),
    }
}
