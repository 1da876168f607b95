//! Tuples, waves, pressure steps, and the splitting of lives.

use super::build::{Builder, EXECUTION_MASK, Shape, file, flags, masks, scalars, words};
use super::{copies, finish};
use crate::machine::{Function, Inst, Kind, Reg, Region, allocate, schedule};

fn words_used(function: &Function) -> u16 {
    let registers = function.insts().flat_map(Inst::registers);
    let ends = registers.filter(|reg| reg.bank == words());
    ends.map(|reg| reg.unit() + reg.width.div_ceil(32) as u16)
        .max()
        .unwrap()
}

fn loads(insts: &[Inst]) -> usize {
    let is_load = |inst: &&Inst| matches!(inst.kind, Kind::Read(_));
    insts.iter().filter(is_load).count()
}

/// Values that cannot be made again or moved.
fn kept(code: &mut Builder, count: usize, source: Reg) -> Vec<Reg> {
    let value = |_| code.shaped(Shape::STORE, source.bank, 32, &[source]);
    (0..count).map(value).collect()
}

fn consume(code: &mut Builder, values: &[Reg], first: Reg) -> Reg {
    let add = |sum, &value| code.shaped(Shape::STORE, words(), 32, &[sum, value]);
    values.iter().fold(first, add)
}

#[test]
fn a_tuple_is_built_and_read_in_place() {
    let (mut code, [a]) = Builder::with_arguments();
    let loaded = code.shaped(Shape::LOAD, words(), 512, &[a]);
    let parts = [0, 2, 4, 6].map(|unit| code.op(words(), 64, &[loaded.part(unit, 64)]));
    let stored = code.tuple(&parts);
    let result = code.shaped(Shape::STORE, words(), 32, &[stored, loaded.part(15, 32)]);
    assert_eq!(copies(&finish(code.ret(&[result]), &file(32))), 0);
}

#[test]
fn loads_pass_stores_to_other_objects_only() {
    for (region, passes) in [
        (Region::Any, false),
        (Region::Object(1), false),
        (Region::Object(2), true),
        (Region::ReadOnly, true),
    ] {
        let (mut code, [a]) = Builder::with_arguments();
        code.shaped(Shape::STORE, words(), 32, &[a]);
        code.last().region = Region::Object(1);
        let loaded = code.shaped(Shape::LOAD, words(), 32, &[a]);
        code.last().region = region;
        let mut function = code.ret(&[a, loaded]);
        schedule(&mut function, &file(16));
        let first = function.insts().find(|inst| inst.instruction().is_some());
        assert_eq!(first.unwrap().is_plain_load(), passes, "{region:?}");
    }
}

#[test]
fn loads_stay_behind_a_change_of_lanes() {
    let (mut code, [a]) = Builder::with_arguments();
    let test = code.op(masks(), 1, &[a]);
    let lanes = Reg::physical(EXECUTION_MASK, masks(), 1);
    code.push(Inst::copy(lanes, test));
    let loaded = code.shaped(Shape::LOAD, words(), 32, &[a]);
    let function = finish(code.ret(&[loaded]), &file(16));
    let insts = &function.blocks[0].insts;
    assert!(insts[2].defs[..] == [lanes] && insts[3].is_plain_load());
}

#[test]
fn loads_start_together_up_to_the_pressure_step() {
    let (mut code, [address, mut sum]) = Builder::with_arguments();
    for _ in 0..40 {
        let loaded = code.shaped(Shape::LOAD, words(), 32, &[address]);
        sum = code.op(words(), 32, &[sum, loaded]);
    }
    let mut stepped = file(48);
    stepped.banks[0].pressure_steps = vec![10, 20];
    let function = finish(code.ret(&[sum]), &stepped);
    assert!(
        function.blocks[0].insts[1..8]
            .iter()
            .all(Inst::is_plain_load)
    );
    assert!(words_used(&function) <= 10);
}

#[test]
fn cheap_values_are_computed_again_to_meet_a_pressure_step() {
    let (mut code, [base]) = Builder::with_arguments();
    let operands = |index: usize| [base][..index % 2].to_vec();
    let cheap: Vec<Reg> = (0..20)
        .map(|index| code.op(words(), 32, &operands(index)))
        .collect();
    code.end_block(Kind::Jump(1), &[]);
    let sum = consume(&mut code, &cheap, base);
    let mut stepped = file(48);
    stepped.banks[0].pressure_steps = vec![10, 30];
    let function = finish(code.ret(&[sum, base]), &stepped);
    assert!(words_used(&function) <= 10 && function.frame.size == 0);
}

#[test]
fn a_value_that_a_call_spills_is_loaded_before_a_loop() {
    let (mut code, [a]) = Builder::with_arguments();
    let values = kept(&mut code, 10, a);
    let counter = code.call(&[a]);
    code.end_block(Kind::Jump(1), &[]);
    let next = consume(&mut code, &values, counter);
    let again = code.op(flags(), 1, &[next]);
    code.push(Inst::copy(counter, next));
    code.end_block(Kind::Branch(1, 2), &[again]);
    code.function.blocks[1].loop_depth = 1;
    let function = finish(code.ret(&[next]), &file(16));
    assert_eq!(loads(&function.blocks[0].insts), 6);
    assert_eq!(loads(&function.blocks[1].insts), 0);
}

#[test]
fn nearby_uses_share_one_load() {
    let (mut code, [a]) = Builder::with_arguments();
    let values = kept(&mut code, 10, a);
    let result = code.call(&[a]);
    let sum = consume(&mut code, &values.repeat(3), result);
    let function = finish(code.ret(&[sum]), &file(16));
    assert_eq!(loads(&function.blocks[0].insts), 6);
}

#[test]
fn scalars_spill_to_the_lanes_of_one_register() {
    let (mut code, [a]) = Builder::with_arguments();
    let scalar = code.op(scalars(), 32, &[a]);
    let values = kept(&mut code, 20, scalar);
    let sum = consume(&mut code, &values, a);
    let mut with_lanes = file(16);
    with_lanes.banks[2].spill_lanes = 32;
    let function = finish(code.ret(&[sum]), &with_lanes);
    assert!((function.insts()).any(|inst| matches!(inst.kind, Kind::ReadLane(_))));
    assert_eq!((words_used(&function), function.frame.size), (2, 0));
}

/// The wave runs both arms, but no lane does, so each arm may overwrite the other's operand.
#[test]
fn the_arms_of_a_divergent_branch_share_registers() {
    let (mut code, [a]) = Builder::with_arguments();
    let joined = code.function.new_register(words(), 32);
    for arm in [1, 2] {
        code.end_block(Kind::Jump(arm), &[]);
        let value = code.op(words(), 32, &[a]);
        code.push(Inst::copy(joined, value));
    }
    code.end_block(Kind::Jump(3), &[]);
    let mut function = code.ret(&[joined]);
    function.lane_bank = Some(words());
    for (block, successors) in function.blocks.iter_mut().zip([&[1, 2][..], &[3], &[3]]) {
        block.lane_successors = successors.into();
    }
    allocate(&mut function, &file(16)).unwrap();
    assert_eq!(words_used(&function), 1);
    assert_eq!(function.blocks[1].insts.len(), 2);
}
