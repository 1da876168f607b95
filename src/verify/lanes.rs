//! Reduces a claim about vectors to the same claim about one lane.
//!
//! If no operation carries anything from lane to lane, and each lane chooses for itself, then what
//! holds for any one lane holds for all of them at once.

use super::claim::Claim;
use super::term::{Node, Term};
use crate::meaning::{Op, Operator, Ty, mask};

/// A claim that implies this one, if the reduction applies.
pub fn one_lane(claim: &Claim) -> Option<Claim> {
    let mut types = claim.left.operators().map(|operator| operator.ty);
    let vector = types.find(|ty| ty.lanes > 1)?;
    let lane = Lanes {
        whole: vector.bits(),
        one: vector.lane.bits(),
    };
    let guards = claim.guards.iter().map(|guard| lane.term(guard));
    let inputs = claim.inputs.iter().map(|&ty| lane.ty(ty));
    Some(Claim {
        mode: claim.mode,
        inputs: inputs.collect::<Option<_>>()?,
        guards: guards.collect::<Option<_>>()?,
        left: lane.side(&claim.left)?,
        right: lane.side(&claim.right)?,
        is_equality: claim.is_equality,
    })
}

/// The widths of the vector and of a lane.
struct Lanes {
    whole: u32,
    one: u32,
}

impl Lanes {
    fn ty(&self, ty: Ty) -> Option<Ty> {
        match ty {
            _ if ty.bits() != self.whole => None,
            _ if ty.lane.bits() == self.one => Some(ty.scalar()),
            _ => (ty == Ty::int(self.whole)).then_some(Ty::int(self.one)),
        }
    }

    fn side(&self, term: &Term) -> Option<Term> {
        self.ty(term.ty).and_then(|_| self.term(term))
    }

    /// Tests can only be combined by `and`, so a guard that holds of a vector holds of each lane.
    fn term(&self, term: &Term) -> Option<Term> {
        let is_class_mask = |index: usize| {
            term.nodes.iter().any(|node| {
                matches!(node, Node::Apply(test, args) if test.op == Op::IsClass && args[1] == index)
            })
        };
        let mut nodes = Vec::new();
        for (index, node) in term.nodes.iter().enumerate() {
            nodes.push(match *node {
                Node::Const { .. } if is_class_mask(index) => node.clone(),
                _ if is_class_mask(index) => return None,
                Node::Input(_) | Node::Const { width: 1, .. } => node.clone(),
                Node::Const { width, bits } => self.constant(width, bits)?,
                Node::Apply(operator, ref args) => {
                    let shares_a_mask = |(at, &arg): (usize, &usize)| {
                        is_class_mask(arg) && (operator.op, at) != (Op::IsClass, 1)
                    };
                    if args.iter().enumerate().any(shares_a_mask) {
                        return None;
                    }
                    Node::Apply(self.operator(operator)?, args.clone())
                }
            });
        }
        let ty = match term.ty {
            Ty::BOOL => Ty::BOOL,
            ty => self.ty(ty)?,
        };
        Some(Term { nodes, ty, ..*term })
    }

    fn constant(&self, width: u32, whole: u64) -> Option<Node> {
        let bits = whole & mask(self.one);
        let mut lows = (0..width).step_by(self.one as usize);
        let is_splat = width == self.whole && lows.all(|low| whole >> low & mask(self.one) == bits);
        let width = self.one;
        is_splat.then_some(Node::Const { width, bits })
    }

    fn operator(&self, operator: Operator) -> Option<Operator> {
        let Operator { op, ty, from } = operator;
        match op {
            Op::And if ty == Ty::BOOL => Some(operator),
            Op::And | Op::Or | Op::Xor | Op::Not | Op::Freeze => {
                Some(Operator::new(op, self.ty(ty)?))
            }
            _ if ty.lanes > 1 && ty == from && ty.lane.bits() == self.one => {
                Some(Operator::new(op, self.ty(ty)?))
            }
            _ => None,
        }
    }
}
