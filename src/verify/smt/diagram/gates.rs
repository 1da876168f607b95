//! Operations on words as circuits, whose one kind of gate chooses between two bits by a third.

use rustc_hash::FxHashMap;

use super::table::{Choice, Edge};
use crate::meaning::BitOp;
use crate::verify::smt::formula::{Kind, Node};

#[derive(Clone, Copy)]
pub enum Gate {
    False,
    Input { level: u32 },
    Choice([Edge; 3]),
}

/// Here an [`Edge`] leads to a gate. A word is its bits, the lowest first.
pub struct Circuit {
    pub gates: Vec<Gate>,
    shared: FxHashMap<[Edge; 3], Edge>,
}

impl Circuit {
    pub fn new() -> Self {
        Self {
            gates: vec![Gate::False],
            shared: FxHashMap::default(),
        }
    }

    pub fn input(&mut self, level: u32) -> Edge {
        self.gates.push(Gate::Input { level });
        Edge::to(self.gates.len() - 1)
    }

    /// `None` for a variable, and for arithmetic on floats.
    pub fn apply(&mut self, node: &Node, args: &[&[Edge]]) -> Option<Vec<Edge>> {
        let width = node.width as usize;
        Some(match node.kind {
            Kind::Variable | Kind::Float(..) => return None,
            Kind::Const(word) => (0..width)
                .map(|at| Edge::FALSE.negated_if(word.wide_bits() >> at & 1 == 1))
                .collect(),
            Kind::Bits(op) => self.binary(op, args[0], args[1]),
            Kind::Select => self.select(args[0][0], args[1], args[2]),
            Kind::Extract { low } => args[0][low as usize..][..width].to_vec(),
            Kind::Concat => [args[1], args[0]].concat(),
            Kind::Extend { signed } => {
                let mut bits = args[0].to_vec();
                bits.resize(width, fill(args[0], signed));
                bits
            }
        })
    }

    /// That `given` holds and the words differ. Elsewhere they may be too unlike to compare whole.
    pub fn differ_given(&mut self, given: Edge, a: &[Edge], b: &[Edge]) -> Edge {
        a.iter().zip(b).rev().fold(Edge::FALSE, |so_far, (&a, &b)| {
            let differ = self.xor(a, b);
            let here = self.and(given, differ);
            !self.and(!so_far, !here)
        })
    }

    fn binary(&mut self, op: BitOp, a: &[Edge], b: &[Edge]) -> Vec<Edge> {
        let pairs = a.iter().copied().zip(b.iter().copied());
        match op {
            BitOp::And => pairs.map(|(a, b)| self.and(a, b)).collect(),
            BitOp::Or => pairs.map(|(a, b)| !self.and(!a, !b)).collect(),
            BitOp::Xor => pairs.map(|(a, b)| self.xor(a, b)).collect(),
            BitOp::Add => self.add(a, b, false).0,
            BitOp::Sub => self.add(a, b, true).0,
            BitOp::Mul => self.multiply(a, b),
            BitOp::UDiv => self.divide(a, b).0,
            BitOp::URem => self.divide(a, b).1,
            BitOp::Shl | BitOp::LShr | BitOp::AShr => self.shift(op, a, b),
            BitOp::Eq => {
                let equal = pairs.rev().fold(Edge::TRUE, |so_far, (a, b)| {
                    let differ = self.xor(a, b);
                    self.and(so_far, !differ)
                });
                vec![equal]
            }
            BitOp::Ult | BitOp::Slt => vec![self.below(a, b, op == BitOp::Slt)],
        }
    }

    fn choose(&mut self, test: Edge, yes: Edge, no: Edge) -> Edge {
        match Choice::new(test, yes, no) {
            Choice::Plain(edge) => edge,
            Choice::Open(edges, negate) => {
                let gate = self.shared.entry(edges).or_insert_with(|| {
                    self.gates.push(Gate::Choice(edges));
                    Edge::to(self.gates.len() - 1)
                });
                gate.negated_if(negate)
            }
        }
    }

    pub fn and(&mut self, a: Edge, b: Edge) -> Edge {
        self.choose(a, b, Edge::FALSE)
    }

    fn xor(&mut self, a: Edge, b: Edge) -> Edge {
        self.choose(a, !b, b)
    }

    fn select(&mut self, test: Edge, yes: &[Edge], no: &[Edge]) -> Vec<Edge> {
        let pairs = yes.iter().zip(no);
        pairs
            .map(|(&yes, &no)| self.choose(test, yes, no))
            .collect()
    }

    /// The sum or the difference, and the carry out of it.
    fn add(&mut self, a: &[Edge], b: &[Edge], subtracts: bool) -> (Vec<Edge>, Edge) {
        let mut carry = Edge::FALSE.negated_if(subtracts);
        let column = |(&a, &b): (&Edge, &Edge)| {
            let differ = self.xor(a, b.negated_if(subtracts));
            let sum = self.xor(differ, carry);
            carry = self.choose(differ, carry, a);
            sum
        };
        (a.iter().zip(b).map(column).collect(), carry)
    }

    fn multiply(&mut self, a: &[Edge], b: &[Edge]) -> Vec<Edge> {
        let mut product = vec![Edge::FALSE; a.len()];
        for (place, &digit) in b.iter().enumerate().filter(|it| *it.1 != Edge::FALSE) {
            let row: Vec<Edge> = a[..a.len() - place]
                .iter()
                .map(|&bit| self.and(digit, bit))
                .collect();
            let (sum, _) = self.add(&product[place..], &row, false);
            product[place..].copy_from_slice(&sum);
        }
        product
    }

    /// The quotient and the remainder. By zero, they are all ones and the dividend.
    fn divide(&mut self, a: &[Edge], b: &[Edge]) -> (Vec<Edge>, Vec<Edge>) {
        let divisor = [b, &[Edge::FALSE]].concat();
        let (mut quotient, mut rest) = (a.to_vec(), vec![Edge::FALSE; a.len()]);
        for place in (0..a.len()).rev() {
            rest.insert(0, a[place]);
            let (difference, fits) = self.add(&rest, &divisor, true);
            rest = self.select(fits, &difference[..a.len()], &rest);
            quotient[place] = fits;
        }
        (quotient, rest)
    }

    fn shift(&mut self, op: BitOp, a: &[Edge], count: &[Edge]) -> Vec<Edge> {
        let (width, fill) = (a.len(), fill(a, op == BitOp::AShr));
        let (stages, beyond) = count.split_at(width.next_power_of_two().ilog2() as usize);
        let mut bits = a.to_vec();
        for (stage, &moves) in stages.iter().enumerate() {
            let (step, filling) = (1 << stage, vec![fill; 1 << stage]);
            let moved = match op {
                BitOp::Shl => [&filling, &bits[..width - step]].concat(),
                _ => [&bits[step..], &filling].concat(),
            };
            bits = self.select(moves, &moved, &bits);
        }
        let is_near = (beyond.iter()).fold(Edge::TRUE, |so_far, &bit| self.and(so_far, !bit));
        self.select(is_near, &bits, &vec![fill; width])
    }

    /// From the top down, so that low bits only meet where the high ones agree.
    fn below(&mut self, a: &[Edge], b: &[Edge], signed: bool) -> Edge {
        let (mut below, mut equal) = (Edge::FALSE, Edge::TRUE);
        for at in (0..a.len()).rev() {
            let is_sign = signed && at == a.len() - 1;
            let differ = self.xor(a[at], b[at]);
            let here = self.and(differ, b[at].negated_if(is_sign));
            below = self.choose(equal, here, below);
            equal = self.and(equal, !differ);
        }
        below
    }
}

fn fill(bits: &[Edge], signed: bool) -> Edge {
    match bits.last() {
        Some(&top) if signed => top,
        _ => Edge::FALSE,
    }
}
