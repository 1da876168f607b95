//! Makes the choices that depend on a value's users.

use smallvec::smallvec;

use super::regions::constant_argument;
use super::users::{Users, users};
use super::{Action, Application, Program, Value, ValueId};
use crate::facts::{self, Facts};
use crate::ir::Flags;
use crate::isa::Isa;
use crate::meaning::atomic::{Kind, Order};
use crate::meaning::{Op, Operator};
use crate::rules::Head;

pub fn tidy(program: &mut Program, isa: &Isa) {
    let order = program.values_in_order();
    let users = users(program, &order);
    extend_loads(program, &users, isa);
    drop_atomic_results(program, &users, isa);
    for value in order {
        fuse(program, value, &users, isa);
        inherit_no_nans(program, value);
    }
}

/// Makes a narrow load signed if a user reads it as signed and none as unsigned.
fn extend_loads(program: &mut Program, users: &Users, isa: &Isa) {
    let mut blocks = std::mem::take(&mut program.blocks);
    for effect in blocks.iter_mut().flat_map(|block| &mut block.effects) {
        let (Action::Apply(Head::Op(operator)), &[result]) =
            (&mut effect.action, effect.results.as_slice())
        else {
            continue;
        };
        let (bits, signed) = match operator.op {
            Op::LoadU8 => (8, Op::LoadS8),
            Op::LoadU16 => (16, Op::LoadS16),
            _ => continue,
        };
        let drops_extension = |user: ValueId| {
            program.applying(Op::Trunc, user).is_some() && program.width(user) <= bits
        };
        let narrowed = users[result].iter().flatten();
        let is_read_by = |ops: &[Op]| {
            narrowed
                .clone()
                .flat_map(|&narrow| users[narrow].iter().flatten())
                .any(|&user| ops.iter().any(|&op| program.applying(op, user).is_some()))
        };
        let is_signed = is_read_by(&[Op::SExt, Op::SMin, Op::SMax, Op::Slt, Op::AShr, Op::SiToFp])
            && !is_read_by(&[Op::ZExt, Op::UMin, Op::UMax, Op::Ult, Op::LShr, Op::UiToFp]);
        if is_signed
            && users[result]
                .iter()
                .all(|user| user.is_some_and(drops_extension))
        {
            operator.op = signed;
        }
        let unknown: Vec<Facts> = operator
            .operands()
            .iter()
            .map(|ty| Facts::unknown(ty.bits()))
            .collect();
        let facts = facts::transfer(
            isa.mode,
            *operator,
            &unknown.iter().collect::<Vec<&Facts>>(),
        );
        program.values[result] = Value::Input {
            facts: Box::new(facts),
            uniform: false,
        };
    }
    program.blocks = blocks;
}

/// An update whose result nothing uses takes the target's form without one, unless it acquires.
fn drop_atomic_results(program: &mut Program, users: &Users, isa: &Isa) {
    let mut blocks = std::mem::take(&mut program.blocks);
    for effect in blocks.iter_mut().flat_map(|block| &mut block.effects) {
        let operator = effect.head().and_then(Head::operator);
        let Some(operator) = operator.filter(|own| own.op == Op::Atomic) else {
            continue;
        };
        let void = Operator {
            op: Op::AtomicVoid,
            ..operator
        };
        if let [Some(space), Some(order), Some(kind)] =
            [0, 1, 4].map(|index| constant_argument(program, effect, index))
            && effect
                .results
                .iter()
                .all(|&result| users[result].is_empty())
            && !Order::numbered(order).acquires()
            && Kind::numbered(kind) != Kind::Exchange
            && isa.accesses(void, space as u32)
        {
            effect.action = Action::Apply(Head::Op(void));
            effect.results.clear();
        }
    }
    program.blocks = blocks;
}

/// Fuses a sum with a product that has no other user, where both allow it.
fn fuse(program: &mut Program, value: ValueId, users: &Users, isa: &Isa) {
    let Value::Apply(sum) = &program.values[value] else {
        return;
    };
    let Head::Op(Operator {
        op: op @ (Op::FAdd | Op::FSub),
        ty,
        ..
    }) = sum.head
    else {
        return;
    };
    if !sum.flags.contains(Flags::CONTRACT) || !isa.has(&format!("fast-fma-{}", ty.scalar())) {
        return;
    }
    let product_at = |side: usize| match &program.values[sum.args[side]] {
        Value::Apply(product) if product.head == Head::Op(Operator::new(Op::FMul, ty)) => {
            (product.flags.contains(Flags::CONTRACT) && users[sum.args[side]].len() == 1)
                .then_some((side, product))
        }
        _ => None,
    };
    let Some((side, product)) = product_at(0).or_else(|| product_at(1)) else {
        return;
    };
    let head = Head::Op(Operator::new(Op::Fma, ty));
    let mut fused = Application {
        head,
        args: smallvec![product.args[0], product.args[1], sum.args[1 - side]],
        flags: Flags::empty(),
        span: sum.span,
    };
    if op == Op::FSub {
        let subtracted = if side == 0 { 2 } else { 0 };
        let head = Head::Op(Operator::new(Op::FNeg, ty));
        let negation = Application {
            head,
            args: smallvec![fused.args[subtracted]],
            ..fused.clone()
        };
        fused.args[subtracted] = program.values.push(Value::Apply(negation));
    }
    program.values[value] = Value::Apply(fused);
}

/// On a select, `nnan` comes to mean that the operands of its compare are no NaNs.
fn inherit_no_nans(program: &mut Program, value: ValueId) {
    let Some(select) = program.applying(Op::Select, value) else {
        return;
    };
    let promised = match &program.values[program.resolve(select.args[0])] {
        Value::Apply(test) => test.flags & Flags::NNAN,
        _ => Flags::empty(),
    };
    if let Value::Apply(select) = &mut program.values[value] {
        select.flags = select.flags & Flags::NSZ | promised;
    }
}
