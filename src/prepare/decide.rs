//! Removes the branches whose tests the facts decide, and with them the blocks that never run.

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use super::cleanup::clean_up;
use super::{Exit, Program, Value, ValueId};
use crate::facts::{self, Facts};
use crate::ir::Flags;
use crate::meaning::Mode;

/// A block that loses a way in may turn its parameters into constants, for the next round to see.
const ROUNDS: usize = 4;

/// How many operations below a test are read.
const DEEPEST: u32 = 8;

pub fn decide_branches(program: &mut Program, mode: Mode) {
    // Import may yet drop an operation that would have quieted a NaN.
    let mode = Mode {
        quiets: false,
        ..mode
    };
    for _ in 0..ROUNDS {
        let (mut known, mut is_changed) = (SecondaryMap::new(), false);
        for index in 0..program.blocks.len() {
            if let Exit::Branch(test, edges) = &program.blocks[index].exit
                && let Some(holds) =
                    facts_of(program, mode, *test, DEEPEST, &mut known).as_constant()
            {
                program.blocks[index].exit = Exit::Jump(edges[usize::from(holds == 0)].clone());
                is_changed = true;
            }
        }
        if !is_changed {
            break;
        }
        clean_up(program);
    }
}

fn facts_of(
    program: &Program,
    mode: Mode,
    value: ValueId,
    depth: u32,
    known: &mut SecondaryMap<ValueId, Option<Box<Facts>>>,
) -> Facts {
    if let Some(facts) = &known[value] {
        return **facts;
    }
    let applied = match &program.values[value] {
        Value::Input { facts, .. } => return **facts,
        &Value::Const { width, bits } => return Facts::constant(width, bits),
        Value::Apply(applied) if depth > 0 && program.width(value) <= 64 => applied,
        _ => return Facts::unknown(program.width(value)),
    };
    // These flags allow results that the operation alone does not.
    let is_loose = applied.flags.intersects(Flags::NNAN | Flags::NSZ);
    let Some(operator) = applied.head.operator().filter(|_| !is_loose) else {
        return Facts::unknown(program.width(value));
    };
    let args: SmallVec<[Facts; 4]> = (applied.args.iter())
        .map(|&arg| facts_of(program, mode, arg, depth - 1, known))
        .collect();
    let facts = facts::transfer(mode, operator, &args.iter().collect::<SmallVec<[_; 4]>>());
    known[value] = Some(Box::new(facts));
    facts
}
