//! The state that operations are computed in: a domain, a function's modes, and what went wrong.

use super::Scalar;
use crate::error::Span;
use crate::ir::{Attributes, DataLayout, Flags, Module};
use crate::meaning::{BitOp, Domain, FloatOp, Format, Mode, Operator, apply};

/// What becomes of a subnormal.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Subnormals {
    #[default]
    Kept,
    SignedZero,
    PositiveZero,
}

/// What a function's attributes say of its float operations.
#[derive(Clone, Copy, Default)]
pub struct Environment {
    pub flags: Flags,
    /// For results and then for operands.
    single: [Subnormals; 2],
    others: [Subnormals; 2],
}

impl Environment {
    pub fn of(attributes: &Attributes) -> Self {
        let promises = [
            ("no-nans-fp-math", Flags::NNAN),
            ("no-infs-fp-math", Flags::NINF),
            ("no-signed-zeros-fp-math", Flags::NSZ),
        ];
        let made = promises
            .iter()
            .filter(|(key, _)| attributes.text(key) == Some("true"));
        let modes = |text: Option<&str>| {
            let text = text.unwrap_or_default();
            let (results, operands) = text.split_once(',').unwrap_or((text, text));
            [results, operands].map(|mode| match mode {
                "preserve-sign" => Subnormals::SignedZero,
                "positive-zero" => Subnormals::PositiveZero,
                _ => Subnormals::Kept,
            })
        };
        let general = attributes.text("denormal-fp-math");
        Self {
            flags: made.map(|(_, flag)| *flag).collect(),
            single: modes(attributes.text("denormal-fp-math-f32").or(general)),
            others: modes(general),
        }
    }

    /// For results and then for operands.
    pub fn subnormals(self, format: Format) -> [Subnormals; 2] {
        if format == Format::F32 {
            self.single
        } else {
            self.others
        }
    }
}

/// It is a domain itself, so as to see where a meaning gives any value: LLVM has poison there.
pub struct Evaluator<'a, D: Domain> {
    pub domain: &'a mut D,
    pub module: &'a Module,
    pub layout: &'a DataLayout,
    pub environment: Environment,
    /// The instruction being run.
    pub span: Span,
    /// Tests under which the behaviour is undefined, each with its cause.
    pub undefined: Vec<(D::Value, &'static str)>,
    /// Whether results are allowed that no choice reaches, as under `reassoc`.
    pub has_other_results: D::Value,
    gave_any_value: D::Value,
}

impl<'a, D: Domain> Evaluator<'a, D> {
    pub fn new(domain: &'a mut D, module: &'a Module, layout: &'a DataLayout) -> Self {
        let never = domain.constant(1, 0);
        Self {
            domain,
            module,
            layout,
            environment: Environment::default(),
            span: Span::default(),
            undefined: Vec::new(),
            has_other_results: never,
            gave_any_value: never,
        }
    }

    /// The operator's result, which is poison where its meaning allows any value.
    pub fn compute(&mut self, operator: Operator, args: &[D::Value]) -> Scalar<D::Value> {
        self.gave_any_value = self.constant(1, 0);
        let bits = apply(self, Mode::default(), operator, args);
        Scalar::new(bits, self.gave_any_value)
    }

    pub fn defined(&mut self, bits: D::Value) -> Scalar<D::Value> {
        Scalar::new(bits, self.constant(1, 0))
    }

    pub fn number(&mut self, width: u32, bits: u64) -> Scalar<D::Value> {
        let bits = self.constant(width, bits);
        self.defined(bits)
    }

    pub fn poison(&mut self, width: u32) -> Scalar<D::Value> {
        Scalar::new(self.constant(width, 0), self.constant(1, 1))
    }

    pub fn poison_if(&mut self, test: D::Value, value: Scalar<D::Value>) -> Scalar<D::Value> {
        Scalar {
            poison: self.or(value.poison, test),
            ..value
        }
    }

    /// Any one value in place of poison.
    pub fn freeze(&mut self, value: Scalar<D::Value>) -> Scalar<D::Value> {
        let bits = self.domain.any_if(value.poison, value.bits);
        self.defined(bits)
    }

    pub fn differs(&mut self, a: D::Value, b: D::Value) -> D::Value {
        let same = self.bits(BitOp::Eq, a, b);
        self.not(same)
    }

    /// Truncates or extends.
    pub fn resize(&mut self, value: D::Value, width: u32, signed: bool) -> D::Value {
        match width > self.width(value) {
            true => self.extend(value, width, signed),
            false => self.extract(value, 0, width),
        }
    }
}

impl<D: Domain> Domain for Evaluator<'_, D> {
    type Value = D::Value;

    fn width(&self, value: D::Value) -> u32 {
        self.domain.width(value)
    }

    fn constant(&mut self, width: u32, bits: u64) -> D::Value {
        self.domain.constant(width, bits)
    }

    fn bits(&mut self, op: BitOp, a: D::Value, b: D::Value) -> D::Value {
        self.domain.bits(op, a, b)
    }

    fn select(&mut self, test: D::Value, yes: D::Value, no: D::Value) -> D::Value {
        self.domain.select(test, yes, no)
    }

    fn extract(&mut self, value: D::Value, low: u32, width: u32) -> D::Value {
        self.domain.extract(value, low, width)
    }

    fn concat(&mut self, high: D::Value, low: D::Value) -> D::Value {
        self.domain.concat(high, low)
    }

    fn extend(&mut self, value: D::Value, width: u32, signed: bool) -> D::Value {
        self.domain.extend(value, width, signed)
    }

    fn float(&mut self, op: FloatOp, format: Format, args: &[D::Value]) -> D::Value {
        self.domain.float(op, format, args)
    }

    fn either(&mut self, a: D::Value, b: D::Value) -> D::Value {
        self.domain.either(a, b)
    }

    fn any_if(&mut self, test: D::Value, value: D::Value) -> D::Value {
        self.gave_any_value = self.domain.or(self.gave_any_value, test);
        value
    }

    fn quiet_nan_if(&mut self, test: D::Value, format: Format, value: D::Value) -> D::Value {
        self.domain.quiet_nan_if(test, format, value)
    }
}
