//! One side of a rule, with each instruction replaced by its meaning.

use smallvec::SmallVec;

use cranelift_entity::EntityRef;

use crate::ir::Flags;
use crate::isa::Library;
use crate::meaning::{self, BitOp, Domain, Mode, Op, Operator, Shape, Ty};
use crate::rules::{Expr, Head, Variable};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Node {
    Input(usize),
    Const {
        width: u32,
        bits: u64,
    },
    /// The operands are earlier nodes.
    Apply(Operator, SmallVec<[usize; 3]>),
}

/// Each node is evaluated once, so an instruction sees one value of an operand however often its
/// meaning mentions it. An expression that is written twice is two nodes, with choices of their own.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Term {
    pub nodes: Vec<Node>,
    pub root: usize,
    pub ty: Ty,
    /// The flags on the root.
    pub flags: Flags,
    /// The root is still an operation of the IR, which may pass a signalling NaN on under any mode.
    pub is_imported: bool,
}

impl Term {
    /// Each `_` becomes a further variable. `None` if a part has no meaning that follows from bits,
    /// or is a tuple of registers.
    pub fn new(
        expr: &Expr,
        ty: Ty,
        library: &Library,
        variables: &mut Vec<Variable>,
    ) -> Option<Self> {
        let mut builder = Builder {
            nodes: Vec::new(),
            library,
            variables,
        };
        let root = builder.add(expr, ty, None)?;
        Some(Self {
            nodes: builder.nodes,
            root,
            ty,
            flags: Flags::empty(),
            is_imported: false,
        })
    }

    pub fn operators(&self) -> impl Iterator<Item = Operator> {
        self.nodes.iter().filter_map(|node| match node {
            Node::Apply(operator, _) => Some(*operator),
            _ => None,
        })
    }

    pub fn evaluate<D: Domain>(&self, d: &mut D, mode: Mode, inputs: &[D::Value]) -> D::Value {
        self.trace(d, mode, inputs)[self.root]
    }

    /// The value of every node.
    pub fn trace<D: Domain>(&self, d: &mut D, mode: Mode, inputs: &[D::Value]) -> Vec<D::Value> {
        let mut values = Vec::with_capacity(self.nodes.len());
        for (index, node) in self.nodes.iter().enumerate() {
            let value = match node {
                Node::Input(variable) => inputs[*variable],
                Node::Const { width, bits } => d.constant(*width, *bits),
                Node::Apply(operator, args) if index == self.root && self.is_imported => {
                    let mode = Mode {
                        quiets: false,
                        ..mode
                    };
                    self.apply_with_flags(d, mode, *operator, args, &values)
                }
                Node::Apply(operator, args) => {
                    let args: SmallVec<[_; 3]> = args.iter().map(|&arg| values[arg]).collect();
                    meaning::apply(d, mode, *operator, &args)
                }
            };
            values.push(value);
        }
        values
    }

    fn apply_with_flags<D: Domain>(
        &self,
        d: &mut D,
        mode: Mode,
        operator: Operator,
        args: &[usize],
        values: &[D::Value],
    ) -> D::Value {
        let is_select = operator.op == Op::Select;
        let types = match is_select {
            true => meaning::operand_types(Op::Select, self.ty, self.ty),
            false => operator.operands(),
        };
        let mut operands: Vec<(D::Value, Ty)> =
            args.iter().map(|&arg| values[arg]).zip(types).collect();
        let loosen = |d: &mut D, value, ty| match self.flags.contains(Flags::NSZ) {
            true => with_either_zero(d, value, ty),
            false => value,
        };
        let read: Vec<D::Value> = operands.iter().map(|&(x, ty)| loosen(d, x, ty)).collect();
        let result = meaning::apply(d, mode, operator, &read);
        let result = loosen(d, result, self.ty);
        if !self.flags.contains(Flags::NNAN) {
            return result;
        }
        operands.push((result, self.ty));
        if is_select && let Some((test, compared)) = self.float_test(args[0]) {
            operands.extend(compared.iter().map(|&arg| (values[arg], test.ty)));
        }
        poison_nans(d, result, self.ty, &operands)
    }

    /// The float compare that a condition is, perhaps negated.
    fn float_test(&self, condition: usize) -> Option<(Operator, &[usize])> {
        match &self.nodes[condition] {
            Node::Apply(test, args) if test.op == Op::Not => self.float_test(args[0]),
            Node::Apply(test, args) if test.op.shape() == Shape::FloatTest => Some((*test, args)),
            _ => None,
        }
    }
}

fn lanes<D: Domain>(d: &mut D, value: D::Value, ty: Ty) -> Vec<D::Value> {
    let width = ty.lane.bits();
    let lane = |index| d.extract(value, index * width, width);
    (0..ty.lanes.into()).map(lane).collect()
}

fn join<D: Domain>(d: &mut D, lanes: Vec<D::Value>) -> D::Value {
    let whole = lanes.into_iter().reduce(|low, high| d.concat(high, low));
    whole.expect("a type has a lane")
}

fn with_either_zero<D: Domain>(d: &mut D, value: D::Value, ty: Ty) -> D::Value {
    let Some(format) = ty.format() else {
        return value;
    };
    let mut lanes = lanes(d, value, ty);
    for lane in &mut lanes {
        let magnitude = d.with(BitOp::And, *lane, !format.sign());
        let is_zero = d.with(BitOp::Eq, magnitude, 0);
        let negated = d.with(BitOp::Xor, *lane, format.sign());
        let other = d.select(is_zero, negated, *lane);
        *lane = d.either(*lane, other);
    }
    join(d, lanes)
}

/// Frees each lane of the result in which one of the `promised` floats is a NaN.
fn poison_nans<D: Domain>(
    d: &mut D,
    result: D::Value,
    ty: Ty,
    promised: &[(D::Value, Ty)],
) -> D::Value {
    let mut results = lanes(d, result, ty);
    let mut broken = vec![d.constant(1, 0); results.len()];
    for &(value, own) in promised {
        let Some(format) = own.format().filter(|format| format.bits() > 8) else {
            continue;
        };
        for (index, lane) in lanes(d, value, own).into_iter().enumerate() {
            let magnitude = d.with(BitOp::And, lane, !format.sign());
            let is_nan = d.at_least(magnitude, format.infinity() + 1);
            for (target, broken) in broken.iter_mut().enumerate() {
                if target == index || own.lanes != ty.lanes {
                    *broken = d.or(*broken, is_nan);
                }
            }
        }
    }
    for (lane, broken) in results.iter_mut().zip(broken) {
        *lane = d.any_if(broken, *lane);
    }
    join(d, results)
}

struct Builder<'a> {
    nodes: Vec<Node>,
    library: &'a Library,
    variables: &'a mut Vec<Variable>,
}

impl Builder<'_> {
    /// Inside an instruction's meaning, `operands` are the nodes that its variables stand for.
    fn add(&mut self, expr: &Expr, ty: Ty, operands: Option<&[usize]>) -> Option<usize> {
        if ty.bits() > 64 {
            return None;
        }
        let node = match (expr, operands) {
            (Expr::Var(index), Some(operands)) => return Some(operands[*index]),
            (Expr::Var(index), None) => Node::Input(*index),
            (Expr::Any, _) => {
                let name = "_".into();
                self.variables.push(Variable { name, ty });
                Node::Input(self.variables.len() - 1)
            }
            (&Expr::Const { width, bits }, _) => Node::Const { width, bits },
            (Expr::Apply(Head::Op(operator), _), _) if !operator.op.is_computable() => return None,
            (Expr::Apply(Head::Op(operator), args), _) => {
                let typed = args.iter().zip(operator.operands());
                let args = typed.map(|(arg, ty)| self.add(arg, ty, operands));
                Node::Apply(*operator, args.collect::<Option<_>>()?)
            }
            (Expr::Apply(Head::Inst { id, .. }, args), _) => {
                let instruction = self.library.instructions.get(id.index()).instruction;
                let typed = args.iter().zip(&instruction.operands);
                let args = typed.map(|(arg, operand)| self.add(arg, operand.ty, operands));
                let args: Vec<usize> = args.collect::<Option<_>>()?;
                return self.add(instruction.meaning.as_ref()?, ty, Some(&args));
            }
        };
        self.nodes.push(node);
        Some(self.nodes.len() - 1)
    }
}
