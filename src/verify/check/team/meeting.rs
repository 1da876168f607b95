//! The intrinsics at which the lanes of a wave meet, and the order in which they are met.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Scalars;
use crate::error::Span;
use crate::ir::{BlockId, Function, Instruction, LocalId, Module, Opcode, Type, Value};
use crate::meaning::atomic::Kind;
use crate::meaning::interpret::Scalar;
use crate::meaning::mask;
use crate::verify::partial::Pattern;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Meeting {
    Barrier,
    Ballot,
    ReadFirst,
    ReadLane,
}

/// The bits of a scalar that is neither poison nor partly free.
fn known(scalar: Scalar<Pattern>) -> Option<u64> {
    (scalar.bits.is_exact() && !scalar.poison.covers(1)).then_some(scalar.bits.parts().0)
}

impl Meeting {
    pub fn of(instruction: &Instruction, module: &Module) -> Option<Self> {
        Some(match instruction.operation.intrinsic(module)? {
            "amdgcn.s.barrier" => Self::Barrier,
            "amdgcn.ballot" => Self::Ballot,
            "amdgcn.readfirstlane" => Self::ReadFirst,
            "amdgcn.readlane" => Self::ReadLane,
            _ => return None,
        })
    }

    /// The result for all, from each lane's number and operands. `None` if the IR does not say.
    pub fn answer(
        self,
        instruction: &Instruction,
        offers: &[(u8, Vec<Scalars>)],
    ) -> Option<Scalars> {
        match (self, &instruction.operation.ty) {
            (Self::Barrier, _) => Some(Vec::new()),
            (Self::Ballot, &Type::Int(width)) => {
                let bit =
                    |(lane, operands): &(u8, Vec<Scalars>)| Some(known(operands[0][0])? << lane);
                let bits: Option<u64> = offers.iter().map(bit).sum();
                let is_poison = Pattern::exact(1, bits.is_none().into());
                let bits = Pattern::exact(width, bits.unwrap_or(0) & mask(width));
                Some(vec![Scalar::new(bits, is_poison)])
            }
            (Self::Ballot, _) => None,
            (Self::ReadFirst, _) => Some(offers[0].1[0].clone()),
            (Self::ReadLane, _) => {
                let wanted = |(_, operands): &(u8, Vec<Scalars>)| known(operands[1][0]);
                let lane = wanted(&offers[0])?;
                let source = offers.iter().find(|(own, _)| u64::from(*own) == lane)?;
                let is_uniform = offers.iter().all(|offer| wanted(offer) == Some(lane));
                is_uniform.then(|| source.1[0].clone())
            }
        }
    }
}

/// Where the instructions of the function that is checked lie. Those of its callees lie nowhere.
pub struct Places<'a> {
    function: &'a Function,
    /// By where each starts in the source.
    blocks: FxHashMap<u32, BlockId>,
    used: FxHashSet<LocalId>,
}

impl<'a> Places<'a> {
    pub fn new(function: &'a Function) -> Self {
        let (mut blocks, mut used) = (FxHashMap::default(), FxHashSet::default());
        for (id, block) in function.blocks.iter() {
            for instruction in &block.instructions {
                blocks.insert(instruction.span.start, id);
                for operand in &instruction.operation.operands {
                    if let Value::Local(local) = operand.value {
                        used.insert(local);
                    }
                }
            }
        }
        Self {
            function,
            blocks,
            used,
        }
    }

    /// The kind of an atomic update whose order among its like changes nothing.
    pub fn commuting_update(&self, instruction: &Instruction) -> Option<Kind> {
        use Kind::*;
        let Opcode::AtomicRmw { operation, .. } = &instruction.operation.opcode else {
            return None;
        };
        let is_unused = self.blocks.contains_key(&instruction.span.start)
            && !instruction
                .result
                .is_some_and(|own| self.used.contains(&own));
        let commutes =
            |kind: &Kind| matches!(kind, Add | Sub | And | Or | Xor | SMax | SMin | UMax | UMin);
        Kind::named(operation).filter(|kind| is_unused && commutes(kind))
    }

    /// Of the places where lanes wait, the one to leave first. Also says whether no lane could
    /// come there later, in which case those that wait there are all that meet.
    pub fn first(&self, places: &[Span]) -> (Span, bool) {
        let is_final = |&&place: &&Span| places.iter().all(|&other| !self.may_lead(other, place));
        let found = places.iter().find(is_final);
        let earliest = || places.iter().min_by_key(|place| place.start);
        let first = found.or_else(earliest).expect("there is a place");
        (*first, found.is_some())
    }

    fn may_lead(&self, from: Span, to: Span) -> bool {
        let (Some(&start), Some(&end)) = (self.blocks.get(&from.start), self.blocks.get(&to.start))
        else {
            return true;
        };
        let (mut reached, mut work) = (FxHashSet::default(), vec![start]);
        while let Some(block) = work.pop() {
            let last = self.function.blocks[block].instructions.last();
            let successors = last.and_then(|last| last.operation.opcode.successors());
            work.extend(
                successors
                    .into_iter()
                    .flatten()
                    .filter(|&to| reached.insert(to)),
            );
        }
        reached.contains(&end) || (start == end && from.start < to.start)
    }
}
