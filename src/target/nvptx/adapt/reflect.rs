//! Answers `__nvvm_reflect`, and cuts off the code that the answers rule out: it may be for another cpu.

use std::cmp::Ordering;

use cranelift_entity::{EntityRef, SecondaryMap};

use crate::error::{Fault, Result};
use crate::ir::cfg::Dominators;
use crate::ir::{
    Block, BlockId, Cast, Function, GlobalKind, IntPredicate, LocalId, Metadata, Module, Opcode,
    Operand, Operation, Type, Value,
};
use crate::target::Target;

/// The answers, and the comparisons of them. None is negative.
type Known = SecondaryMap<LocalId, Option<u128>>;

pub fn is_query(name: &str) -> bool {
    matches!(
        name,
        "__nvvm_reflect" | "__nvvm_reflect_ocl" | "llvm.nvvm.reflect"
    )
}

/// The constant string that an address is the start of.
fn string_at<'a>(module: &'a Module, mut address: &'a Operand) -> Option<&'a [u8]> {
    while let Value::Expression(operation) = &address.value {
        let (base, indices) = operation.operands.split_first()?;
        let is_zero = |index: &Operand| matches!(index.value, Value::Bits(0) | Value::Zero);
        address = indices.iter().all(is_zero).then_some(base)?;
    }
    let Value::Global(id) = address.value else {
        return None;
    };
    let GlobalKind::Variable(variable) = &module.globals[id].kind else {
        return None;
    };
    match &variable.initializer.as_ref()?.value {
        Value::Bytes(bytes) => bytes.split(|&byte| byte == 0).next(),
        _ => None,
    }
}

fn module_flag(module: &Module, key: &str) -> Option<u128> {
    let lists = module.named_metadata.iter();
    let flags = lists.filter(|(name, _)| name == "llvm.module.flags");
    flags.flat_map(|(_, nodes)| nodes).find_map(|node| {
        let Metadata::Tuple(items) = module.resolve(node) else {
            return None;
        };
        match &items[..] {
            [_, Metadata::Text(own), Metadata::Value(number)] if own == key => {
                constant(&Known::new(), number)
            }
            _ => None,
        }
    })
}

fn reply(target: &Target, module: &Module, question: &[u8]) -> u128 {
    let answer = match question {
        b"__CUDA_ARCH" => {
            let digits = target.cpu.trim_matches(|c: char| !c.is_ascii_digit());
            digits.parse().ok().map(|number: u128| 10 * number)
        }
        b"__CUDA_FTZ" => module_flag(module, "nvvm-reflect-ftz"),
        b"__CUDA_PREC_SQRT" => module_flag(module, "nvvm-reflect-prec-sqrt"),
        _ => None,
    };
    answer.unwrap_or(0)
}

/// The operand's value, if it is known and reads the same with and without a sign.
fn constant(known: &Known, operand: &Operand) -> Option<u128> {
    match (&operand.value, &operand.ty) {
        (Value::Local(id), _) => known[*id],
        (Value::Bits(bits), Type::Int(32)) if *bits <= i32::MAX as u128 => Some(*bits),
        _ => None,
    }
}

fn holds(predicate: IntPredicate, order: Ordering) -> bool {
    use IntPredicate::*;
    match predicate {
        Eq => order.is_eq(),
        Ne => order.is_ne(),
        Ugt | Sgt => order.is_gt(),
        Uge | Sge => order.is_ge(),
        Ult | Slt => order.is_lt(),
        Ule | Sle => order.is_le(),
    }
}

/// The one way that a branch or a switch can go.
fn destination(known: &Known, operation: &Operation) -> Option<BlockId> {
    let test = constant(known, operation.operands.first()?)?;
    match &operation.opcode {
        Opcode::CondBr { yes, no } => Some(if test == 0 { *no } else { *yes }),
        Opcode::Switch { default, cases } => {
            let is_test = |case: &Operand| matches!(case.value, Value::Bits(bits) if bits == test);
            let index = operation.operands[1..].iter().position(is_test);
            Some(index.map_or(*default, |index| cases[index]))
        }
        _ => None,
    }
}

fn successors(block: &Block) -> Vec<BlockId> {
    let last = block.instructions.last();
    last.and_then(|last| last.operation.opcode.successors())
        .unwrap_or_default()
}

/// Drops the operands of phis that came along an edge which is gone.
fn forget_edge(block: &mut Block, from: BlockId) {
    for instruction in &mut block.instructions {
        let Opcode::Phi(sources) = &mut instruction.operation.opcode else {
            return;
        };
        if let Some(index) = sources.iter().position(|&source| source == from) {
            sources.remove(index);
            instruction.operation.operands.remove(index);
        }
    }
}

pub fn answer(target: &Target, module: &Module, function: &mut Function) -> Result<()> {
    let indices = |block| successors(block).iter().map(|to| to.index()).collect();
    let edges: Vec<Vec<usize>> = function.blocks.values().map(indices).collect();
    let mut known = Known::new();
    for &index in Dominators::new(&edges, 0).reverse_postorder() {
        let block = BlockId::new(index);
        let mut kept_edge = None;
        for instruction in &mut function.blocks[block].instructions {
            let operation = &mut instruction.operation;
            match (
                &operation.opcode,
                &operation.operands[..],
                instruction.result,
            ) {
                (_, arguments, result) if operation.callee(module).is_some_and(is_query) => {
                    let question = arguments.first().and_then(|at| string_at(module, at));
                    let (Some(question), Some(result), Type::Int(32)) =
                        (question, result, &operation.ty)
                    else {
                        let message = "a reflection takes a constant string and gives an i32";
                        return Err(Fault::malformed(instruction.span, message));
                    };
                    let answer = reply(target, module, question);
                    known[result] = Some(answer);
                    operation.opcode = Opcode::Cast(Cast::Bitcast);
                    operation.operands = vec![Operand {
                        ty: Type::Int(32),
                        value: Value::Bits(answer),
                    }];
                }
                (&Opcode::ICmp(predicate), [a, b], Some(result)) if a.ty == Type::Int(32) => {
                    let both = constant(&known, a).zip(constant(&known, b));
                    known[result] = both.map(|(a, b)| holds(predicate, a.cmp(&b)).into());
                }
                _ => {
                    if let Some(to) = destination(&known, operation) {
                        (operation.opcode, operation.operands) = (Opcode::Br(to), Vec::new());
                        kept_edge = edges[index].iter().position(|&old| old == to.index());
                    }
                }
            }
        }
        for (edge, &to) in edges[index].iter().enumerate() {
            if kept_edge.is_some_and(|kept| kept != edge) {
                forget_edge(&mut function.blocks[BlockId::new(to)], block);
            }
        }
    }
    Ok(())
}
