//! What the built-in model for speed charges for machine code, whichever model chose that code.

use rustc_hash::FxHashMap;

use super::{Block, Function, Inst, Kind, Name, Reg};
use crate::isa::DepthCosts;

/// The cost and the latency of a call that stands for an instruction, such as a division.
const RUNTIME_CALL: (f32, u32) = (30.0, 20);

/// The cost and the latency. What no class describes counts as one plain instruction.
fn of_instruction(inst: &Inst) -> (f32, u32) {
    let is_allocated = || {
        inst.registers()
            .any(|reg| matches!(reg.name, Name::Physical(_)))
    };
    match &inst.kind {
        Kind::Isa(instruction) => {
            let forms = inst.operands.iter().filter_map(|own| own.form.as_ref());
            let (cost, latency) = instruction.cost.usual;
            (
                cost + forms.map(|form| form.usual_cost).sum::<f32>(),
                latency,
            )
        }
        Kind::Call(site) if site.prototype.is_none() => RUNTIME_CALL,
        Kind::Entry | Kind::Jump(_) | Kind::Unreachable => (0.0, 0),
        // A later tool allocates these, and seldom keeps them.
        Kind::Copy | Kind::Read(_) | Kind::Write(_) if !is_allocated() => (0.0, 0),
        Kind::Branch(..) | Kind::Return => (1.0, 0),
        _ => (1.0, 1),
    }
}

/// The sum of the costs of a block's instructions.
pub fn of_block(block: &Block) -> f64 {
    block
        .insts
        .iter()
        .map(|inst| f64::from(of_instruction(inst).0))
        .sum()
}

fn longest_chain(block: &Block) -> f64 {
    let units =
        |reg: Reg| (0..reg.width.div_ceil(32)).map(move |unit| reg.part(unit as u8, 32).name);
    let (mut ready, mut longest) = (FxHashMap::<Name, u32>::default(), 0);
    for inst in &block.insts {
        let operands = inst
            .uses()
            .flat_map(units)
            .filter_map(|unit| ready.get(&unit));
        let end = operands.max().unwrap_or(&0) + of_instruction(inst).1;
        ready.extend(
            inst.defs
                .iter()
                .copied()
                .flat_map(units)
                .map(|unit| (unit, end)),
        );
        longest = longest.max(end);
    }
    longest.into()
}

/// The chance that a call reaches each block, if a branch within one loop goes either way as often.
fn chances(function: &Function) -> Vec<f64> {
    let mut chances = vec![0.0f64; function.blocks.len()];
    chances[0] = 1.0;
    for (index, block) in function.blocks.iter().enumerate() {
        let mut onward = block.successors();
        onward.retain(|to| *to > index);
        let stays = onward
            .iter()
            .all(|&to| function.blocks[to].loop_depth >= block.loop_depth);
        let share = chances[index] / if stays { onward.len() as f64 } else { 1.0 };
        onward
            .into_iter()
            .for_each(|to| chances[to] = (chances[to] + share).min(1.0));
    }
    chances
}

/// Each block counts as often as it is guessed to run. A wave runs both arms of a branch.
///
/// A processor with `depth` runs one arm, and its cycles count too, as in extraction.
pub fn of_function(function: &Function, depth: Option<DepthCosts>) -> f64 {
    let price = |(block, chance): (&Block, f64)| {
        let sum = of_block(block);
        let once = depth.map_or(sum, |DepthCosts { cycle, width }| {
            chance * (sum + f64::from(cycle) * longest_chain(block).max(sum / f64::from(width)))
        });
        once * f64::from(block.frequency())
    };
    function
        .blocks
        .iter()
        .zip(chances(function))
        .map(price)
        .sum()
}
