//! Solver terms as the words that transfer functions compute with.

use std::cell::RefCell;

use super::{Call, Formula, Value};
use crate::facts::{Word, word_operators};
use crate::meaning::{BitOp, Domain, FloatOp, Format, Mode, Op, Operator, Ty, apply};

#[derive(Clone, Copy)]
pub struct Term<'a> {
    formula: &'a RefCell<Formula>,
    pub value: Value,
}

word_operators!(Term<'_>);

impl<'a> Term<'a> {
    pub fn new(formula: &'a RefCell<Formula>, value: Value) -> Self {
        Self { formula, value }
    }

    /// Lends a formula to code that computes with terms.
    pub fn within<T>(formula: &mut Formula, work: impl FnOnce(&RefCell<Formula>) -> T) -> T {
        let shared = RefCell::new(std::mem::take(formula));
        let outcome = work(&shared);
        *formula = shared.into_inner();
        outcome
    }

    pub fn variable(formula: &'a RefCell<Formula>, width: u32) -> Self {
        Self::new(formula, formula.borrow_mut().variable(width))
    }

    /// Any result that the operator's meaning allows.
    pub fn meaning(mode: Mode, operator: Operator, args: &[Self]) -> Self {
        args[0].build(|formula| apply(formula, mode, operator, &values(args)))
    }

    /// The float operations that this is made of.
    pub fn calls(self) -> Vec<Call<Self>> {
        let term = |value| Self::new(self.formula, value);
        let lift = |call: Call<Value>| Call {
            op: call.op,
            format: call.format,
            args: call.args.into_iter().map(term).collect(),
            result: term(call.result),
        };
        let calls = self.formula.borrow().calls(self.value);
        calls.into_iter().map(lift).collect()
    }

    fn build(self, make: impl FnOnce(&mut Formula) -> Value) -> Self {
        Self::new(self.formula, make(&mut self.formula.borrow_mut()))
    }

    fn on_integers(op: Op, args: &[Self]) -> Self {
        Self::meaning(
            Mode::default(),
            Operator::new(op, Ty::int(args[0].width())),
            args,
        )
    }
}

fn values(terms: &[Term]) -> Vec<Value> {
    terms.iter().map(|term| term.value).collect()
}

impl Word for Term<'_> {
    fn width(self) -> u32 {
        self.formula.borrow().width(self.value)
    }

    fn constant(self, width: u32, bits: u64) -> Self {
        self.build(|formula| formula.constant(width, bits))
    }

    fn binary(self, op: BitOp, other: Self) -> Self {
        assert_eq!(
            self.width(),
            other.width(),
            "the operands of {op:?} differ in width"
        );
        self.build(|formula| formula.bits(op, self.value, other.value))
    }

    fn select(self, yes: Self, no: Self) -> Self {
        self.build(|formula| formula.select(self.value, yes.value, no.value))
    }

    fn extract(self, low: u32, width: u32) -> Self {
        self.build(|formula| formula.extract(self.value, low, width))
    }

    fn concat(self, low: Self) -> Self {
        self.build(|formula| formula.concat(self.value, low.value))
    }

    fn extend(self, width: u32, signed: bool) -> Self {
        self.build(|formula| formula.extend(self.value, width, signed))
    }

    fn float(op: FloatOp, format: Format, args: &[Self]) -> Self {
        args[0].build(|formula| formula.float(op, format, &values(args)))
    }

    fn unary(self, op: Op) -> Self {
        Self::on_integers(op, &[self])
    }

    fn mul_high(self, other: Self, signed: bool) -> Self {
        Self::on_integers(
            if signed { Op::SMulHigh } else { Op::UMulHigh },
            &[self, other],
        )
    }
}
