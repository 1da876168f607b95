//! Runs machine code before and after each pass, and counts the copies and spills that are left.

mod build;
mod execute;
mod pressure;
mod random;

use super::{Function, Inst, Kind, Reg, RegisterFile, allocate, schedule, validate};

use build::{Builder, Shape, file, flags, words};
use execute::execute;

/// Schedules and allocates, and checks that neither changes what the function does.
fn finish(mut function: Function, file: &RegisterFile) -> Function {
    validate(&function, Some(file)).unwrap();
    let expected = execute(&function, file);
    schedule(&mut function, file);
    validate(&function, Some(file)).unwrap();
    assert!(execute(&function, file) == expected, "after scheduling");
    allocate(&mut function, file).unwrap();
    validate(&function, Some(file)).unwrap();
    let computing = function.insts().filter(|inst| inst.as_copy().is_none());
    for reg in computing.flat_map(Inst::registers) {
        let size = file.size(reg.bank, reg.width).into();
        let is_offered = file.offers(reg.bank, reg.unit(), size);
        assert!(is_offered || file.is_execution_mask(reg), "{reg:?}");
    }
    for (to, from) in function.insts().filter_map(Inst::as_copy) {
        assert!(file.units(to).all(|a| file.units(from).all(|b| a != b)));
    }
    assert!(execute(&function, file) == expected, "after allocation");
    function
}

fn copies(function: &Function) -> usize {
    function.insts().filter_map(Inst::as_copy).count()
}

#[test]
fn random_functions_keep_their_meaning() {
    for seed in 0..150 {
        let (function, file) = random::function(seed, 1 + seed as usize % 7, 24);
        let outcome = std::panic::catch_unwind(|| finish(function, &file));
        assert!(outcome.is_ok(), "seed {seed}");
    }
}

#[test]
fn large_functions_keep_their_meaning() {
    for (blocks, length) in [(1, 3000), (100, 20)] {
        let (function, file) = random::function(3, blocks, length);
        finish(function, &file);
    }
}

#[test]
fn pairs_views_and_tied_operands_cost_no_copy() {
    let (mut code, [a, b, c]) = Builder::with_arguments();
    let pair = code.pair(b, a);
    let wide = code.op(words(), 64, &[pair, c]);
    let high = code.shaped(Shape::TIED, words(), 32, &[wide.part(1, 32), c]);
    let low = code.op(words(), 32, &[wide.part(0, 32)]);
    assert_eq!(copies(&finish(code.ret(&[low, high]), &file(16))), 0);
}

#[test]
fn a_copy_shares_the_register_of_a_source_that_lives_on() {
    let (mut code, [a, b]) = Builder::with_arguments();
    let pair = code.pair(b, a);
    let product = code.op(words(), 32, &[pair]);
    let sum = code.op(words(), 32, &[product, a, b, pair]);
    assert_eq!(copies(&finish(code.ret(&[sum]), &file(16))), 0);
}

#[test]
fn other_readers_go_before_the_instruction_that_overwrites() {
    let (mut code, [a, b]) = Builder::with_arguments();
    let overwriter = code.shaped(Shape::TIED, words(), 32, &[a, b]);
    let reader = code.op(words(), 32, &[a]);
    let sum = code.op(words(), 32, &[overwriter, reader]);
    assert_eq!(copies(&finish(code.ret(&[sum]), &file(16))), 0);

    let (mut code, [a, b, c]) = Builder::with_arguments();
    let results = [c, a, b].map(|source| code.op(words(), 32, &[source]));
    assert_eq!(copies(&finish(code.ret(&results), &file(16))), 1);
}

#[test]
fn a_result_takes_an_operands_register_when_asked() {
    let (mut code, [a, b]) = Builder::with_arguments();
    let shape = Shape {
        reuses: true,
        ..Shape::PLAIN
    };
    let chosen = code.shaped(shape, words(), 32, &[a, b]);
    let sum = code.op(words(), 32, &[chosen, a]);
    let mut spreading = file(16);
    spreading.banks[0].spread = 16;
    let function = finish(code.ret(&[sum]), &spreading);
    assert_eq!(function.blocks[0].insts[1].defs[0].unit(), 1);
}

#[test]
fn shuffled_arguments_take_the_fewest_copies() {
    let (code, [a, b, c]) = Builder::with_arguments();
    assert_eq!(copies(&finish(code.ret(&[a, a, b, c]), &file(16))), 3);
    let (code, [a, b]) = Builder::with_arguments();
    assert_eq!(copies(&finish(code.ret(&[b, a]), &file(16))), 3);
}

#[test]
fn a_value_that_outlives_a_call_is_copied_once() {
    let (mut code, [a]) = Builder::with_arguments();
    let result = code.call(&[a]);
    let sum = code.op(words(), 32, &[result, a]);
    let function = finish(code.ret(&[sum]), &file(16));
    assert_eq!((copies(&function), function.frame.size), (1, 0));
}

#[test]
fn a_loop_counter_stays_in_one_register() {
    let (mut code, [start, step]) = Builder::with_arguments();
    let counter = code.copy_of(start);
    code.end_block(Kind::Jump(1), &[]);
    let next = code.op(words(), 32, &[counter, step]);
    let again = code.op(flags(), 1, &[next]);
    code.push(Inst::copy(counter, next));
    code.end_block(Kind::Branch(1, 2), &[again]);
    assert_eq!(copies(&finish(code.ret(&[next]), &file(16))), 0);
}

#[test]
fn a_reduction_of_stack_arguments_needs_no_spill() {
    let (mut code, []) = Builder::with_arguments();
    let mut level: Vec<Reg> = (0..64).map(|index| code.stack_argument(index)).collect();
    while level.len() > 1 {
        let pairs = level.chunks(2);
        level = pairs.map(|pair| code.op(words(), 32, pair)).collect();
    }
    let function = finish(code.ret(&level), &file(8));
    assert_eq!(function.insts().count(), 2 + 64 + 63);
}

#[test]
fn slow_instructions_start_first() {
    let (mut code, [a, b]) = Builder::with_arguments();
    let quick = code.op(words(), 32, &[a]);
    let quick = code.op(words(), 32, &[quick]);
    let slow = code.shaped(Shape::LOAD, words(), 32, &[b]);
    let sum = code.op(words(), 32, &[quick, slow]);
    let function = finish(code.ret(&[sum]), &file(16));
    assert!(function.blocks[0].insts[1].is_plain_load());
}

#[test]
fn constants_are_made_again_and_not_stored() {
    let (mut code, [mut sum]) = Builder::with_arguments();
    let constants: Vec<Reg> = (0..20).map(|_| code.op(words(), 32, &[])).collect();
    for &constant in constants.iter().chain(&constants) {
        sum = code.op(words(), 32, &[sum, constant]);
    }
    assert_eq!(finish(code.ret(&[sum]), &file(8)).frame.size, 0);
}

#[test]
fn a_view_may_be_wider_than_its_register() {
    let (mut code, [a, b]) = Builder::with_arguments();
    let sum = code.op(words(), 32, &[a, b]);
    let wide = code.copy_of(sum.part(0, 64));
    let result = code.op(words(), 32, &[wide.part(0, 32), a, b]);
    assert_eq!(copies(&finish(code.ret(&[result]), &file(16))), 0);
}

#[test]
fn too_many_operands_are_refused() {
    let (mut code, [a]) = Builder::with_arguments();
    let tests: Vec<Reg> = (0..4).map(|_| code.op(flags(), 1, &[a])).collect();
    let all = code.op(words(), 32, &tests);
    let error = allocate(&mut code.ret(&[all]), &file(8)).unwrap_err();
    assert!(error.contains("more registers than there are"), "{error}");
}

#[test]
fn validation_finds_broken_code() {
    let (mut code, [a]) = Builder::with_arguments();
    let test = code.op(flags(), 1, &[a]);
    code.end_block(Kind::Branch(1, 2), &[test]);
    let on_one_path = code.op(words(), 32, &[a]);
    code.end_block(Kind::Jump(2), &[]);
    let mut function = code.ret(&[on_one_path]);
    let complaint = |function: &Function| validate(function, None).unwrap_err();
    assert!(complaint(&function).contains("read before it is written"));
    function.blocks[1].insts[1].kind = Kind::Jump(3);
    assert!(complaint(&function).contains("a branch leads"));
    function.blocks[1].insts.pop();
    assert!(complaint(&function).contains("one terminator"));
}
