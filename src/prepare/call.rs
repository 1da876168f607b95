//! Calls of intrinsics that are no single operation: hints, reductions, and the target's own.

use smallvec::SmallVec;

use super::bits::Piece;
use super::translate::{Scalars, Translator};
use super::{Action, Effect, ValueId};
use crate::error::Result;
use crate::facts::Facts;
use crate::ir::{Flags, Operation};
use crate::isa::Intrinsic;
use crate::meaning::{Op, reduction};
use crate::rules::{Expr, Head};

impl Translator<'_> {
    pub fn call(&mut self, operation: &Operation) -> Result<Scalars> {
        let module = self.context.module;
        if let Some(op) = reduction(module, operation) {
            return self.reduce(op, operation);
        }
        let (Some(callee), Some(name)) = (operation.callee(module), operation.intrinsic(module))
        else {
            let callee = operation
                .callee(module)
                .map_or("a pointer or inline assembly".into(), |name| {
                    format!("`{name}`")
                });
            return Err(self.unsupported(format!("a call of {callee}")));
        };
        match name {
            "lifetime.start"
            | "lifetime.end"
            | "assume"
            | "donothing"
            | "experimental.noalias.scope.decl" => Ok(Vec::new()),
            _ if name.starts_with("dbg.") => Ok(Vec::new()),
            "expect" | "expect.with.probability" => self.operand(&operation.operands[0]),
            "scmp" => self.three_way(Op::Slt, operation),
            "ucmp" => self.three_way(Op::Ult, operation),
            "sadd.with.overflow" => self.with_overflow(Op::Add, true, operation),
            "uadd.with.overflow" => self.with_overflow(Op::Add, false, operation),
            "ssub.with.overflow" => self.with_overflow(Op::Sub, true, operation),
            "usub.with.overflow" => self.with_overflow(Op::Sub, false, operation),
            "smul.with.overflow" => self.with_overflow(Op::Mul, true, operation),
            "umul.with.overflow" => self.with_overflow(Op::Mul, false, operation),
            "memcpy" | "memcpy.inline" | "memmove" | "memset" | "memset.inline" => {
                self.copy_or_fill(operation)
            }
            _ => self.target_intrinsic(callee, name, operation),
        }
    }

    fn target_intrinsic(
        &mut self,
        callee: &str,
        name: &str,
        operation: &Operation,
    ) -> Result<Scalars> {
        let mut entries = self.context.isa.intrinsics(callee);
        if entries.is_empty() {
            entries = self.context.isa.intrinsics(&format!("llvm.{name}"));
        }
        if entries.is_empty() {
            return Err(match self.context.target.owner_of(callee) {
                Some(owner) => self
                    .unsupported(format!("`{callee}`, an intrinsic of another target"))
                    .with_help(format!("compile this file with --target {owner}")),
                None => self.unsupported(format!("`{callee}` on this cpu")),
            });
        }
        let mut args: Vec<ValueId> = Vec::new();
        for operand in &operation.operands {
            let bits = self.lane_type(&operand.ty)?.bits();
            let row = Piece::row(&self.operand(operand)?, bits);
            match bits * operand.ty.lanes() {
                whole @ ..=64 => args.push(self.builder.gather(&row, 0, whole)),
                _ => return Err(self.unsupported(format!("an argument of type {}", operand.ty))),
            }
        }
        let leaves = self.leaves(&operation.ty)?;
        let width: u32 = leaves.iter().map(|leaf| leaf.ty.bits()).sum();
        let found = entries.iter().find_map(|entry| {
            Some((
                entry,
                self.bind(entry, &args).filter(|_| entry.width == width)?,
            ))
        });
        let (entry, mut bound) =
            found.ok_or_else(|| self.unsupported(format!("`{callee}` with these arguments")))?;
        for name in &entry.implicit {
            let mut inputs = self.context.signature.implicit.iter();
            let index = inputs
                .position(|input| input.name == &**name)
                .ok_or_else(|| {
                    self.unsupported(format!(
                        "`{callee}` in a function that does not receive its value"
                    ))
                })?;
            bound.push(self.builder.program.arguments[index].value);
        }
        for step in &entry.steps {
            let result = self.instantiate(step, &bound);
            bound.extend(result);
        }
        let (mut pieces, mut offset) = (Vec::new(), 0);
        for part in &entry.results {
            if let Some(value) = self.instantiate(part, &bound) {
                let bits = self.builder.width(value);
                pieces.push(Piece {
                    value,
                    bits,
                    offset,
                });
                offset += u64::from(bits);
            }
        }
        Ok(leaves
            .iter()
            .map(|leaf| {
                self.builder
                    .gather(pieces.as_slice(), leaf.offset, leaf.ty.bits())
            })
            .collect())
    }

    /// The arguments for the entry's variables, if the others are the entry's constants.
    fn bind(&self, entry: &Intrinsic, args: &[ValueId]) -> Option<Vec<ValueId>> {
        let mut bound = Vec::new();
        for ((param, ty), &arg) in entry.params.iter().zip(args) {
            match param {
                _ if ty.bits() != self.builder.width(arg) => return None,
                Expr::Const { bits, .. } if self.builder.as_constant(arg) != Some(*bits) => {
                    return None;
                }
                Expr::Var(_) => bound.push(arg),
                _ => {}
            }
        }
        (entry.params.len() == args.len()).then_some(bound)
    }

    fn instantiate(&mut self, expr: &Expr, bound: &[ValueId]) -> Option<ValueId> {
        match expr {
            Expr::Var(index) => Some(bound[*index]),
            Expr::Const { width, bits } => Some(self.builder.constant(*width, *bits)),
            Expr::Any => unreachable!("`_` is refused outside patterns"),
            Expr::Apply(head, args) => {
                let args: SmallVec<[ValueId; 4]> = args
                    .iter()
                    .filter_map(|arg| self.instantiate(arg, bound))
                    .collect();
                match self.context.isa.is_effect(*head) {
                    true => self.effect(*head, &args, false),
                    false => Some(self.builder.apply(*head, &args, Flags::empty())),
                }
            }
        }
    }

    /// Adds an effect to the current block, and gives its result.
    pub fn effect(&mut self, head: Head, args: &[ValueId], only_reads: bool) -> Option<ValueId> {
        let result =
            (head.width() > 0).then(|| self.builder.input(Facts::unknown(head.width()), false));
        self.builder.program.blocks[self.block]
            .effects
            .push(Effect {
                only_reads,
                ..Effect::new(
                    Action::Apply(head),
                    args,
                    result.as_slice(),
                    self.builder.span,
                )
            });
        result
    }
}
