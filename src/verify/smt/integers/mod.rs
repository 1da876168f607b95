//! Writes a query in integer arithmetic, where z3 knows the algebra of products and quotients.
//!
//! A word is any integer that has its bits, and is only brought into range where that matters. What
//! arithmetic cannot say is left free, so only the answer "no model" carries over.

mod terms;

use cranelift_entity::SecondaryMap;

use self::terms::{Bounds, Int, Terms};
use super::formula::{Formula, Kind, Node, Value};
use super::query::Query;
use crate::meaning::{BitOp, Domain};

const ZERO: i128 = 0;
const ONE: i128 = 1;

struct Writer<'a> {
    formula: &'a Formula,
    terms: Terms,
    words: SecondaryMap<Value, Option<Int>>,
}

/// Declares the terms and asserts the goal.
pub fn script(query: &Query) -> String {
    let mut writer = Writer {
        formula: &query.formula,
        terms: Terms::default(),
        words: SecondaryMap::new(),
    };
    let tests = query.conjuncts();
    for value in query.parts() {
        let node = &query.formula.nodes[value];
        let mut word = match node.kind {
            Kind::Variable => writer.variable(value, &tests),
            _ => writer.operation(node),
        };
        if node.width == 1 {
            word = writer.low_bits(word, 1);
        }
        writer.words[value] = Some(word);
    }
    let goal = writer.word(query.goal);
    writer.terms.assert(format_args!("(= {goal} 1)"));
    writer.terms.script
}

impl Writer<'_> {
    fn word(&self, value: Value) -> Int {
        self.words[value].expect("operands come first")
    }

    fn free(&mut self, width: u32) -> Int {
        let most = 1i128.checked_shl(width).filter(|_| width < 127);
        self.terms.variable(most.map(|power| (0, power - 1)))
    }

    /// Within the bounds that the goal's own tests set.
    fn variable(&mut self, variable: Value, tests: &[Value]) -> Int {
        let (formula, width) = (self.formula, self.formula.width(variable));
        if width > 64 {
            return self.free(width);
        }
        let constant = |value| {
            formula
                .as_constant(value)
                .map(|word| i128::from(word.bits()))
        };
        let (mut low, mut high) = (0, (1 << width) - 1);
        for node in tests.iter().map(|&test| &formula.nodes[test]) {
            match (node.kind, &node.args[..]) {
                (Kind::Bits(BitOp::Ult), &[a, b]) if a == variable => {
                    high = constant(b).map_or(high, |limit| high.min(limit - 1));
                }
                (Kind::Bits(BitOp::Ult), &[a, b]) if b == variable => {
                    low = constant(a).map_or(low, |limit| low.max(limit + 1));
                }
                _ => {}
            }
        }
        // If the tests leave no value, then any fails them.
        self.terms
            .variable(Some((low.min(high.max(0)), high.max(0))))
    }

    fn low_bits(&mut self, word: Int, count: u32) -> Int {
        let power = self.terms.power(count);
        self.terms.divide(word, power).1
    }

    fn shifted_down(&mut self, word: Int, count: u32) -> Int {
        let power = self.terms.power(count);
        self.terms.divide(word, power).0
    }

    fn shifted_up(&mut self, word: Int, count: u32) -> Int {
        let power = self.terms.power(count);
        self.terms.multiply(word, power)
    }

    fn unsigned(&mut self, value: Value) -> Int {
        self.low_bits(self.word(value), self.formula.width(value))
    }

    fn signed(&mut self, value: Value) -> Int {
        let width = self.formula.width(value);
        let half = self.terms.power(width - 1);
        let raised = self.terms.add(self.word(value), half);
        let wrapped = self.low_bits(raised, width);
        self.terms.subtract(wrapped, half)
    }

    fn top_bit(&mut self, word: Int, width: u32) -> Int {
        let (bits, half) = (self.low_bits(word, width), self.terms.power(width - 1));
        let is_clear = self.terms.below(bits, half);
        (self.terms).select(is_clear, Int::constant(ZERO), Int::constant(ONE))
    }

    fn operation(&mut self, node: &Node) -> Int {
        let (args, width) = (&node.args, node.width);
        match node.kind {
            Kind::Variable | Kind::Float(..) => self.free(width),
            Kind::Const(word) => {
                Int::constant((word.wide_bits() << (128 - width)) as i128 >> (128 - width))
            }
            Kind::Bits(op) => self.binary(op, args[0], args[1]),
            Kind::Select => {
                let [test, yes, no] = [0, 1, 2].map(|at| self.word(args[at]));
                self.terms.select(test, yes, no)
            }
            Kind::Extract { low } if width == 1 => self.top_bit(self.word(args[0]), low + 1),
            Kind::Extract { low } => {
                let word = self.shifted_down(self.word(args[0]), low);
                match self.high_half_bounds(args[0], low) {
                    Some((least, most)) if word.bounds.is_none() => {
                        self.terms.bounded(word, least, most)
                    }
                    _ => word,
                }
            }
            Kind::Concat => {
                let high = self.shifted_up(self.word(args[0]), self.formula.width(args[1]));
                let low = self.unsigned(args[1]);
                self.terms.add(high, low)
            }
            Kind::Extend { signed: true } => self.signed(args[0]),
            Kind::Extend { signed: false } => self.unsigned(args[0]),
        }
    }

    /// Of a product of two 64-bit numbers, whose own bounds do not fit an `i128`.
    fn high_half_bounds(&self, product: Value, low: u32) -> Bounds {
        let node = &self.formula.nodes[product];
        let is_natural = |&factor: &Value| self.word(factor).is_within(0, u64::MAX.into());
        let applies =
            node.kind == Kind::Bits(BitOp::Mul) && low == 64 && node.args.iter().all(is_natural);
        applies.then_some((0, u64::MAX.into()))
    }

    fn binary(&mut self, op: BitOp, first: Value, second: Value) -> Int {
        let (a, b, width) = (
            self.word(first),
            self.word(second),
            self.formula.width(first),
        );
        match op {
            BitOp::Add => self.terms.add(a, b),
            BitOp::Sub if let Some(divisor) = self.divisor_of_remainder(first, second) => {
                self.division(BitOp::URem, first, divisor)
            }
            BitOp::Sub => self.terms.subtract(a, b),
            BitOp::Mul => {
                let [a, b] = [first, second].map(|value| self.factor(value));
                self.terms.multiply(a, b)
            }
            BitOp::UDiv | BitOp::URem => self.division(op, first, second),
            BitOp::And | BitOp::Or | BitOp::Xor => self.logic(op, a, b, width),
            BitOp::Shl => {
                let power = self.two_to_the(second);
                self.terms.multiply(a, power)
            }
            BitOp::LShr | BitOp::AShr => {
                let whole = match op {
                    BitOp::LShr => self.unsigned(first),
                    _ => self.signed(first),
                };
                let power = self.two_to_the(second);
                self.terms.divide(whole, power).0
            }
            BitOp::Eq => {
                let difference = self.terms.subtract(a, b);
                let most = i128::MAX >> 127u32.saturating_sub(width);
                let rest = match difference.is_within(-most, most) {
                    true => difference,
                    false => self.low_bits(difference, width),
                };
                self.terms.equals(rest, Int::constant(ZERO))
            }
            BitOp::Ult => {
                let [a, b] = [first, second].map(|value| self.unsigned(value));
                self.terms.below(a, b)
            }
            BitOp::Slt => {
                let [a, b] = [first, second].map(|value| self.signed(value));
                self.terms.below(a, b)
            }
        }
    }

    /// A part of a word is cut to size, so that all its products are products of one term.
    fn factor(&mut self, value: Value) -> Int {
        match self.formula.nodes[value].kind {
            Kind::Extract { .. } => self.unsigned(value),
            _ => self.word(value),
        }
    }

    /// A formula writes a remainder as the dividend less a multiple.
    fn divisor_of_remainder(&self, dividend: Value, multiple: Value) -> Option<Value> {
        let nodes = &self.formula.nodes;
        let (Kind::Bits(BitOp::Mul), &[a, b]) = (nodes[multiple].kind, &nodes[multiple].args[..])
        else {
            return None;
        };
        let is_quotient = |term: Value, divisor: Value| {
            nodes[term].kind == Kind::Bits(BitOp::UDiv)
                && nodes[term].args[..] == [dividend, divisor]
        };
        [(a, b), (b, a)]
            .into_iter()
            .find(|&(term, divisor)| is_quotient(term, divisor))
            .map(|it| it.1)
    }

    /// A count beyond the width does as much as the width.
    fn two_to_the(&mut self, count: Value) -> Int {
        let (width, count) = (self.formula.width(count), self.unsigned(count));
        (0..width)
            .rev()
            .fold(self.terms.power(width), |larger, exponent| {
                let is_reached = self
                    .terms
                    .below(count, Int::constant((exponent + 1).into()));
                let power = self.terms.power(exponent);
                self.terms.select(is_reached, power, larger)
            })
    }

    fn division(&mut self, op: BitOp, dividend: Value, divisor: Value) -> Int {
        let [a, b] = [dividend, divisor].map(|value| self.unsigned(value));
        let by_zero = self.terms.equals(b, Int::constant(ZERO));
        let mut positive = self.terms.select(by_zero, Int::constant(ONE), b);
        if let Some((low, high)) = positive.bounds {
            positive = self.terms.bounded(positive, low.max(1), high);
        }
        let (quotient, rest) = self.terms.divide(a, positive);
        match op {
            BitOp::UDiv => {
                let power = self.terms.power(self.formula.width(dividend));
                let ones = self.terms.subtract(power, Int::constant(ONE));
                self.terms.select(by_zero, ones, quotient)
            }
            _ => self.terms.select(by_zero, a, rest),
        }
    }

    /// Exact if one operand has all its bits alike or is a low mask. Else only the top bit is known.
    fn logic(&mut self, op: BitOp, a: Int, b: Int, width: u32) -> Int {
        let is_uniform = |word: Int| width == 1 || word.is_within(-1, 0);
        let ones = Int::constant(if width == 1 { ONE } else { -ONE });
        for (uniform, other) in [(b, a), (a, b)] {
            if is_uniform(uniform) {
                let zero = Int::constant(ZERO);
                let (if_set, if_clear) = match op {
                    BitOp::And => (other, zero),
                    BitOp::Or => (ones, other),
                    _ if width == 1 => (self.terms.equals(other, zero), other),
                    _ => (self.terms.subtract(ones, other), other),
                };
                return self.terms.select(uniform, if_set, if_clear);
            }
        }
        if let (BitOp::And, Some(mask @ 1..)) = (op, b.as_constant())
            && mask.trailing_ones() == mask.count_ones()
        {
            return self.low_bits(a, mask.count_ones());
        }
        let result = self.free(width);
        let [top, a, b] = [result, a, b].map(|word| self.top_bit(word, width));
        let expected = self.logic(op, a, b, 1);
        self.terms.assert(format_args!("(= {top} {expected})"));
        result
    }
}
