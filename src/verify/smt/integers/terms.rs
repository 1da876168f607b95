//! SMT-LIB's unbounded integers, each with what is known of its range.

use std::fmt::{self, Write};

use rustc_hash::FxHashMap;

/// The least and the greatest value, if they are known and fit.
pub type Bounds = Option<(i128, i128)>;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Int {
    name: usize,
    pub bounds: Bounds,
}

impl Int {
    pub fn constant(value: i128) -> Self {
        Self {
            name: 0,
            bounds: Some((value, value)),
        }
    }

    pub fn as_constant(self) -> Option<i128> {
        self.bounds.filter(|(low, high)| low == high).map(|it| it.0)
    }

    pub fn is_within(self, least: i128, most: i128) -> bool {
        self.bounds
            .is_some_and(|(low, high)| least <= low && high <= most)
    }
}

impl fmt::Display for Int {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.as_constant() {
            Some(value @ ..0) => write!(out, "(- {})", value.unsigned_abs()),
            Some(value) => write!(out, "{value}"),
            None => write!(out, "n{}", self.name),
        }
    }
}

#[derive(Default)]
pub struct Terms {
    pub script: String,
    count: usize,
    defined: FxHashMap<String, Int>,
    /// The operands and the results of each.
    divisions: Vec<([Int; 2], (Int, Int))>,
}

impl Terms {
    pub fn assert(&mut self, fact: fmt::Arguments) {
        self.line(format_args!("(assert {fact})"));
    }

    pub fn variable(&mut self, bounds: Bounds) -> Int {
        let variable = self.name(bounds);
        if variable.as_constant().is_none() {
            self.line(format_args!("(declare-const {variable} Int)"));
            if let Some([low, high]) = bounds.map(|it| [it.0, it.1].map(Int::constant)) {
                self.assert(format_args!("(<= {low} {variable} {high})"));
            }
        }
        variable
    }

    pub fn add(&mut self, a: Int, b: Int) -> Int {
        match b.as_constant() {
            Some(0) => a,
            _ => self.define(format!("(+ {a} {b})"), corners(a, b, i128::checked_add)),
        }
    }

    pub fn subtract(&mut self, a: Int, b: Int) -> Int {
        match b.as_constant() {
            Some(0) => a,
            _ => self.define(format!("(- {a} {b})"), corners(a, b, i128::checked_sub)),
        }
    }

    pub fn multiply(&mut self, a: Int, b: Int) -> Int {
        match b.as_constant() {
            Some(1) => a,
            _ => self.define(format!("(* {a} {b})"), corners(a, b, i128::checked_mul)),
        }
    }

    pub fn power(&mut self, exponent: u32) -> Int {
        let [low, high] = [exponent / 2, exponent.div_ceil(2)].map(|half| Int::constant(1 << half));
        self.multiply(low, high)
    }

    /// One or zero, as is [`Self::equals`].
    pub fn below(&mut self, a: Int, b: Int) -> Int {
        let bounds = corners(a, b, |a, b| Some((a < b).into())).or(Some((0, 1)));
        self.define(format!("(ite (< {a} {b}) 1 0)"), bounds)
    }

    pub fn equals(&mut self, a: Int, b: Int) -> Int {
        let bounds = match corners(a, b, i128::checked_sub) {
            Some((0, 0)) => (1, 1),
            Some((1.., _) | (_, ..0)) => (0, 0),
            _ => (0, 1),
        };
        self.define(format!("(ite (= {a} {b}) 1 0)"), Some(bounds))
    }

    /// `yes` unless the test is zero.
    pub fn select(&mut self, test: Int, yes: Int, no: Int) -> Int {
        let hull = yes
            .bounds
            .zip(no.bounds)
            .map(|(a, b)| (a.0.min(b.0), a.1.max(b.1)));
        match test.as_constant() {
            Some(0) => no,
            Some(_) => yes,
            None => self.define(format!("(ite (= {test} 0) {no} {yes})"), hull),
        }
    }

    /// The quotient, rounded down, and the remainder. The divisor is positive.
    pub fn divide(&mut self, a: Int, b: Int) -> (Int, Int) {
        if let Some(known) = self.divisions.iter().find(|it| it.0 == [a, b]) {
            return known.1;
        }
        let bounds = corners(a, b, i128::checked_div_euclid);
        let most = b.bounds.map(|(_, high)| high - 1);
        let (quotient, rest) = match bounds {
            _ if b.as_constant() == Some(1) => (a, Int::constant(0)),
            Some((low, high)) if high.abs_diff(low) <= 1 => {
                let [low, high] = [low, high].map(Int::constant);
                let step = self.multiply(b, high);
                let falls_short = self.below(a, step);
                let rests = [low, high].map(|quotient| {
                    let multiple = self.multiply(b, quotient);
                    self.subtract(a, multiple)
                });
                let quotient = self.select(falls_short, low, high);
                match low == high {
                    true => (low, rests[0]),
                    false => (quotient, self.select(falls_short, rests[0], rests[1])),
                }
            }
            _ => {
                let (quotient, rest) = (self.variable(bounds), self.variable(None));
                self.assert(format_args!("(= {a} (+ (* {quotient} {b}) {rest}))"));
                self.assert(format_args!("(and (<= 0 {rest}) (< {rest} {b}))"));
                (quotient, rest)
            }
        };
        let rest = match (rest.bounds, most) {
            (Some((low, high)), Some(most)) => self.bounded(rest, low.max(0), high.min(most)),
            (None, Some(most)) => self.bounded(rest, 0, most),
            (_, None) => rest,
        };
        if b.bounds.is_some() && b.as_constant().is_none() {
            self.agree_with_earlier([a, b], quotient, rest);
        }
        self.divisions.push(([a, b], (quotient, rest)));
        (quotient, rest)
    }

    /// That equal operands give equal results follows, but z3 is slow to see it.
    fn agree_with_earlier(&mut self, [a, b]: [Int; 2], quotient: Int, rest: Int) {
        let earlier = self
            .divisions
            .iter()
            .filter(|it| it.0[1].as_constant().is_none());
        for ([x, y], (other, other_rest)) in earlier.copied().collect::<Vec<_>>() {
            self.assert(format_args!(
                "(=> (and (= {a} {x}) (= {b} {y})) (and (= {quotient} {other}) (= {rest} {other_rest})))"
            ));
        }
    }

    /// The same term, of which the caller knows more.
    pub fn bounded(&self, term: Int, low: i128, high: i128) -> Int {
        let bounds = Some((low, high));
        Int { bounds, ..term }
    }

    fn define(&mut self, text: String, bounds: Bounds) -> Int {
        if let Some(&known) = self.defined.get(&text) {
            return known;
        }
        let term = self.name(bounds);
        if let Some(value) = term.as_constant() {
            return Int::constant(value);
        }
        self.line(format_args!("(define-fun {term} () Int {text})"));
        self.defined.insert(text, term);
        term
    }

    fn name(&mut self, bounds: Bounds) -> Int {
        self.count += 1;
        let name = self.count;
        Int { name, bounds }
    }

    fn line(&mut self, text: fmt::Arguments) {
        writeln!(self.script, "{text}").expect("a string takes any text");
    }
}

/// The bounds of an operation that is monotonic in each operand.
fn corners(a: Int, b: Int, operation: impl Fn(i128, i128) -> Option<i128>) -> Bounds {
    let ((a_low, a_high), (b_low, b_high)) = a.bounds.zip(b.bounds)?;
    let pairs = [
        (a_low, b_low),
        (a_low, b_high),
        (a_high, b_low),
        (a_high, b_high),
    ];
    let results: Vec<i128> = pairs
        .iter()
        .map(|&(a, b)| operation(a, b))
        .collect::<Option<_>>()?;
    Some((*results.iter().min()?, *results.iter().max()?))
}
