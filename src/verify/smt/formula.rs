//! Terms over variables, shared and lightly simplified. Each free choice is a variable of its own.

use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::axioms::Call;
use crate::meaning::{BitOp, Concrete, Domain, FloatOp, Format, Word};

/// A term. Its operands have lower numbers.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Value(u32);
entity_impl!(Value, "t");

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Variable,
    Const(Word),
    Bits(BitOp),
    Select,
    Extract { low: u32 },
    Concat,
    Extend { signed: bool },
    Float(FloatOp, Format),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Node {
    pub kind: Kind,
    pub width: u32,
    pub args: SmallVec<[Value; 3]>,
}

impl Node {
    /// The same operation in another domain. Leaves are the caller's.
    pub fn apply<D: Domain>(&self, d: &mut D, args: &[D::Value]) -> D::Value {
        match self.kind {
            Kind::Variable | Kind::Const(_) => unreachable!("a leaf is no operation"),
            Kind::Bits(op) => d.bits(op, args[0], args[1]),
            Kind::Select => d.select(args[0], args[1], args[2]),
            Kind::Extract { low } => d.extract(args[0], low, self.width),
            Kind::Concat => d.concat(args[0], args[1]),
            Kind::Extend { signed } => d.extend(args[0], self.width, signed),
            Kind::Float(op, format) => d.float(op, format, args),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Choice {
    pub variable: Value,
    /// For a choice between two values: its result, the first, and the one that a set bit picks.
    pub between: Option<[Value; 3]>,
    /// For a choice of any bits: the test under which it is made.
    pub test: Option<Value>,
}

/// Bits for variables. Those left out are zero.
pub type Model = FxHashMap<Value, u64>;

/// Terms to put in the place of variables. They may mention other replaced variables, but not in a cycle.
pub type Substitution = FxHashMap<Value, Value>;

#[derive(Default)]
pub struct Formula {
    pub(super) nodes: PrimaryMap<Value, Node>,
    shared: FxHashMap<Node, Value>,
    choices: Vec<Choice>,
    /// The first variable that chose among these operands.
    earlier: FxHashMap<(Value, Value, bool), Value>,
    /// Whether a choice among the same operands as an earlier one goes the same way.
    pub(super) mirrors: bool,
}

impl Formula {
    pub fn variable(&mut self, width: u32) -> Value {
        self.nodes.push(Node {
            kind: Kind::Variable,
            width,
            args: SmallVec::new(),
        })
    }

    pub(super) fn word(&mut self, word: Word) -> Value {
        self.add(Kind::Const(word), word.width(), &[])
    }

    /// A product by a constant as one or two shifts, if it is that near a power of two.
    fn product_by_shifts(&mut self, a: Value, factor: Word) -> Option<Value> {
        let (width, zero) = (factor.width(), self.like(a, 0));
        let factor = factor.wide_bits();
        let negated = factor.wrapping_neg() & u128::MAX >> (128 - width);
        let mut shifted = |power: u128| {
            let count = power.is_power_of_two().then(|| power.ilog2())?;
            Some(self.with(BitOp::Shl, a, count.into()))
        };
        let (op, left, right) = if let Some(product) = shifted(factor) {
            return Some(product);
        } else if let Some(opposite) = shifted(negated) {
            (BitOp::Sub, zero, opposite)
        } else if let Some(less) = shifted(factor - 1) {
            (BitOp::Add, less, a)
        } else {
            (BitOp::Sub, shifted(factor + 1)?, a)
        };
        Some(self.bits(op, left, right))
    }

    /// The choices made since the last call.
    pub fn take_choices(&mut self) -> Vec<Choice> {
        std::mem::take(&mut self.choices)
    }

    pub fn as_constant(&self, value: Value) -> Option<Word> {
        match self.nodes[value].kind {
            Kind::Const(word) => Some(word),
            _ => None,
        }
    }

    /// The terms that `root` is made of, each after its operands.
    pub(super) fn parts(&self, root: Value, substitution: &Substitution) -> Vec<Value> {
        let mut seen: SecondaryMap<Value, bool> = SecondaryMap::new();
        let (mut order, mut stack) = (Vec::new(), vec![(root, false)]);
        while let Some((value, is_ready)) = stack.pop() {
            if is_ready {
                order.push(value);
            } else if !std::mem::replace(&mut seen[value], true) {
                stack.push((value, true));
                let operands = self.nodes[value]
                    .args
                    .iter()
                    .chain(substitution.get(&value));
                stack.extend(operands.map(|&operand| (operand, false)));
            }
        }
        order
    }

    pub fn variables(&self, root: Value) -> Vec<Value> {
        let mut parts = self.parts(root, &Substitution::default());
        parts.retain(|&part| self.nodes[part].kind == Kind::Variable);
        parts
    }

    /// The float operations that `root` is made of.
    pub fn calls(&self, root: Value) -> Vec<Call<Value>> {
        let call = |result: Value| match &self.nodes[result] {
            Node {
                kind: Kind::Float(op, format),
                args,
                ..
            } => Some(Call {
                op: *op,
                format: *format,
                args: args.to_vec(),
                result,
            }),
            _ => None,
        };
        self.parts(root, &Substitution::default())
            .into_iter()
            .filter_map(call)
            .collect()
    }

    pub(super) fn substitute(&mut self, root: Value, substitution: &Substitution) -> Value {
        let mut new = Substitution::default();
        for value in self.parts(root, substitution) {
            let node = self.nodes[value].clone();
            let args: SmallVec<[Value; 3]> = node.args.iter().map(|arg| new[arg]).collect();
            let replaced = match substitution.get(&value) {
                Some(other) => new[other],
                None if args == node.args => value,
                None => node.apply(self, &args),
            };
            new.insert(value, replaced);
        }
        new[&root]
    }

    pub fn evaluate(&self, root: Value, model: &Model) -> u64 {
        self.evaluate_with(root, model, &Substitution::default())
    }

    pub(super) fn evaluate_with(&self, root: Value, model: &Model, with: &Substitution) -> u64 {
        let mut words = SecondaryMap::with_default(Word::new(1, 0));
        for value in self.parts(root, with) {
            let node = &self.nodes[value];
            words[value] = match (node.kind, with.get(&value)) {
                (_, Some(&other)) => words[other],
                (Kind::Variable, _) => Word::new(node.width, *model.get(&value).unwrap_or(&0)),
                (Kind::Const(word), _) => word,
                _ => {
                    let args: SmallVec<[Word; 3]> =
                        node.args.iter().map(|&arg| words[arg]).collect();
                    node.apply(&mut Concrete::default(), &args)
                }
            };
        }
        words[root].bits()
    }

    /// Folds an operation on constants, and shares any other.
    fn add(&mut self, kind: Kind, width: u32, args: &[Value]) -> Value {
        let mut node = Node {
            kind,
            width,
            args: args.into(),
        };
        let words = args.iter().map(|&arg| self.as_constant(arg));
        if let Some(words) = words.collect::<Option<SmallVec<[Word; 3]>>>()
            && !words.is_empty()
        {
            node.kind = Kind::Const(node.apply(&mut Concrete::default(), &words));
            node.args.clear();
        }
        let entry = self.shared.entry(node);
        *entry.or_insert_with_key(|node| self.nodes.push(node.clone()))
    }

    /// A variable that chooses, and whether it is new.
    fn chooser(&mut self, width: u32, key: (Value, Value, bool)) -> (Value, bool) {
        if let Some(&variable) = self.earlier.get(&key).filter(|_| self.mirrors) {
            return (variable, false);
        }
        let variable = self.variable(width);
        if !self.mirrors {
            self.earlier.entry(key).or_insert(variable);
        }
        (variable, true)
    }

    /// Where `test` holds, any bits that include `fixed`.
    fn free_if(&mut self, test: Value, fixed: u64, value: Value) -> Value {
        if self.as_constant(test).is_some_and(Word::is_zero) {
            return value;
        }
        let (variable, is_new) = self.chooser(self.width(value), (test, value, true));
        self.choices.extend(is_new.then_some(Choice {
            variable,
            between: None,
            test: Some(test),
        }));
        let free = self.with(BitOp::Or, variable, fixed);
        self.select(test, free, value)
    }
}

impl Domain for Formula {
    type Value = Value;

    fn width(&self, value: Value) -> u32 {
        self.nodes[value].width
    }

    fn constant(&mut self, width: u32, bits: u64) -> Value {
        self.word(Word::new(width, bits))
    }

    fn bits(&mut self, op: BitOp, a: Value, b: Value) -> Value {
        use BitOp::*;
        let mut args = [a, b];
        if matches!(op, Add | Mul | And | Or | Xor | Eq) {
            args.sort_by_key(|&arg| (self.as_constant(arg).is_some(), arg));
        }
        let [a, b] = args;
        let constant = self.as_constant(b);
        let is_zero = constant.is_some_and(Word::is_zero);
        let is_ones = constant.is_some_and(|word| Concrete::default().invert(word).is_zero());
        let power = constant.filter(|word| word.bits().is_power_of_two() && word.width() <= 64);
        match (op, power) {
            (UDiv, Some(power)) => return self.with(LShr, a, power.bits().ilog2().into()),
            (URem, Some(power)) => return self.with(And, a, power.bits() - 1),
            (Mul, _) if !is_zero => {
                if let Some(product) = constant.and_then(|it| self.product_by_shifts(a, it)) {
                    return product;
                }
            }
            _ => {}
        }
        // A shift stays outside a product, so that products of the same factors are one term.
        for (shifted, other) in [(a, b), (b, a)] {
            if op == Mul && self.nodes[shifted].kind == Kind::Bits(Shl) {
                let [factor, count] = [0, 1].map(|at| self.nodes[shifted].args[at]);
                let product = self.bits(Mul, factor, other);
                return self.bits(Shl, product, count);
            }
        }
        match op {
            Add | Sub | Or | Xor | Shl | LShr | AShr if is_zero => a,
            And | Mul if is_zero => b,
            URem if constant.is_none() => {
                let quotient = self.bits(UDiv, a, b);
                let multiple = self.bits(Mul, quotient, b);
                self.bits(Sub, a, multiple)
            }
            And if is_ones || a == b => a,
            Or if is_ones || a == b => b,
            Eq | Ult | Slt if a == b => self.constant(1, (op == Eq).into()),
            Eq | Ult | Slt => self.add(Kind::Bits(op), 1, &args),
            _ => self.add(Kind::Bits(op), self.width(a), &args),
        }
    }

    fn select(&mut self, test: Value, yes: Value, no: Value) -> Value {
        match self.as_constant(test) {
            Some(word) if word.is_zero() => no,
            None if yes != no => self.add(Kind::Select, self.width(yes), &[test, yes, no]),
            _ => yes,
        }
    }

    fn extract(&mut self, value: Value, low: u32, width: u32) -> Value {
        let Node { kind, args, .. } = self.nodes[value].clone();
        let last = args.last().map_or(0, |&arg| self.width(arg));
        match kind {
            _ if width == self.width(value) => value,
            Kind::Extract { low: inner } => self.extract(args[0], inner + low, width),
            Kind::Concat | Kind::Extend { .. } if low + width <= last => {
                self.extract(args[args.len() - 1], low, width)
            }
            Kind::Concat if low >= last => self.extract(args[0], low - last, width),
            _ => self.add(Kind::Extract { low }, width, &[value]),
        }
    }

    fn concat(&mut self, high: Value, low: Value) -> Value {
        let width = self.width(high) + self.width(low);
        // Neighbouring parts of one value, as a register pair holds them, are one part.
        if let (Kind::Extract { low: upper }, Kind::Extract { low: start }) =
            (self.nodes[high].kind, self.nodes[low].kind)
            && self.nodes[high].args == self.nodes[low].args
            && upper == start + self.width(low)
        {
            return self.extract(self.nodes[low].args[0], start, width);
        }
        self.add(Kind::Concat, width, &[high, low])
    }

    fn extend(&mut self, value: Value, width: u32, signed: bool) -> Value {
        match width == self.width(value) {
            true => value,
            false => self.add(Kind::Extend { signed }, width, &[value]),
        }
    }

    fn float(&mut self, op: FloatOp, format: Format, args: &[Value]) -> Value {
        let mut args: SmallVec<[Value; 3]> = args.into();
        let width = match op {
            FloatOp::ToInt { width, .. } => width,
            _ => format.bits(),
        };
        if matches!(op, FloatOp::Add | FloatOp::Mul | FloatOp::Fma) {
            args[..2].sort();
        }
        self.add(Kind::Float(op, format), width, &args)
    }

    fn either(&mut self, a: Value, b: Value) -> Value {
        if a == b {
            return a;
        }
        let (variable, is_new) = self.chooser(1, (a, b, false));
        let result = self.select(variable, b, a);
        self.choices.extend(is_new.then_some(Choice {
            variable,
            between: Some([result, a, b]),
            test: None,
        }));
        result
    }

    fn any_if(&mut self, test: Value, value: Value) -> Value {
        self.free_if(test, 0, value)
    }

    fn quiet_nan_if(&mut self, test: Value, format: Format, value: Value) -> Value {
        self.free_if(test, format.nan(), value)
    }
}
