//! Generic intrinsics that stand for a few operations.

use super::ValueId;
use super::bits::container;
use super::memory::Place;
use super::translate::{Scalars, Translator};
use crate::error::Result;
use crate::ir::{Flags, Opcode, Operation, Type};
use crate::meaning::{Op, Operator, Ty};

/// The longest copy or fill that is written out as loads and stores.
const LONGEST_COPY: u64 = 256;

impl Translator<'_> {
    fn plain(&mut self, op: Op, ty: Ty, args: &[ValueId]) -> ValueId {
        self.compute(Operator::new(op, ty), args, Flags::empty())
    }

    /// `llvm.scmp` and `llvm.ucmp`.
    pub fn three_way(&mut self, below: Op, operation: &Operation) -> Result<Scalars> {
        let args = self.operands(&operation.operands)?;
        let (ty, from) = (
            self.lane_type(&operation.ty)?,
            self.lane_type(&operation.operands[0].ty)?,
        );
        let lane = |(&a, &b): (&ValueId, &ValueId)| {
            let tests = [[b, a], [a, b]].map(|pair| self.plain(below, from, &pair));
            let counts = tests.map(|test| self.builder.cast(test, 1, ty.bits(), Op::ZExt));
            self.plain(Op::Sub, ty, &counts)
        };
        Ok(args[0].iter().zip(&args[1]).map(lane).collect())
    }

    /// `llvm.sadd.with.overflow` and its like.
    pub fn with_overflow(
        &mut self,
        op: Op,
        signed: bool,
        operation: &Operation,
    ) -> Result<Scalars> {
        let (args, ty) = (
            self.operands(&operation.operands)?,
            self.lane_type(&operation.operands[0].ty)?,
        );
        if op == Op::Mul && (33..64).contains(&ty.bits()) {
            return Err(self.unsupported(format!("a product of {ty} with an overflow bit")));
        }
        let (mut results, mut overflows) = (Vec::new(), Vec::new());
        for (&a, &b) in args[0].iter().zip(&args[1]) {
            let result = self.plain(op, ty, &[a, b]);
            results.push(result);
            overflows.push(match (op, signed) {
                (Op::Mul, _) => self.product_overflows(ty, signed, [a, b], result),
                (Op::Add, false) => self.plain(Op::Ult, ty, &[result, a]),
                (_, false) => self.plain(Op::Ult, ty, &[a, b]),
                // The result must move away from `a` in the direction that the sign of `b` gives.
                (_, true) => {
                    let zero = self.builder.constant(container(ty.bits()), 0);
                    let moved = self.plain(
                        Op::Slt,
                        ty,
                        &if op == Op::Add {
                            [result, a]
                        } else {
                            [a, result]
                        },
                    );
                    let negative = self.plain(Op::Slt, ty, &[b, zero]);
                    self.plain(Op::Xor, Ty::BOOL, &[moved, negative])
                }
            });
        }
        Ok([results, overflows].concat())
    }

    fn product_overflows(
        &mut self,
        ty: Ty,
        signed: bool,
        factors: [ValueId; 2],
        product: ValueId,
    ) -> ValueId {
        let bits = ty.bits();
        let (exact, expected) = if matches!(bits, 32 | 64) {
            let high = self
                .builder
                .integer(if signed { Op::SMulHigh } else { Op::UMulHigh }, &factors);
            let sign = self
                .builder
                .with_constant(Op::AShr, product, u64::from(bits) - 1);
            (
                high,
                if signed {
                    sign
                } else {
                    self.builder.constant(bits, 0)
                },
            )
        } else {
            let (wide, extension) = (
                container(2 * bits).max(32),
                if signed { Op::SExt } else { Op::ZExt },
            );
            let [a, b, product] = [factors[0], factors[1], product]
                .map(|x| self.builder.cast(x, bits, wide, extension));
            (self.builder.integer(Op::Mul, &[a, b]), product)
        };
        let fits = self.builder.integer(Op::Eq, &[exact, expected]);
        self.builder.integer(Op::Not, &[fits])
    }

    /// `llvm.memcpy`, `llvm.memmove` and `llvm.memset`. Every load comes before the first store.
    pub fn copy_or_fill(&mut self, operation: &Operation) -> Result<Scalars> {
        let args = self.operands(&operation.operands)?.concat();
        let known = args.get(2..).and_then(|rest| {
            rest.iter()
                .map(|&arg| self.builder.as_constant(arg))
                .collect::<Option<Vec<u64>>>()
        });
        let (Opcode::Call(call), Some(&[length @ ..=LONGEST_COPY, volatile])) =
            (&operation.opcode, known.as_deref())
        else {
            return Err(self.unsupported(format!(
                "a copy or fill of a variable length, or of over {LONGEST_COPY} bytes"
            )));
        };
        let place = |index: usize| match operation.operands[index].ty {
            Type::Ptr(space) => {
                let align = call.argument_attributes[index].number("align").unwrap_or(1);
                Some(Place {
                    address: args[index],
                    space,
                    align,
                    volatile: volatile != 0,
                })
            }
            _ => None,
        };
        let ty = Type::Array {
            length,
            element: Type::Int(8).into(),
        };
        let bytes = match place(1) {
            Some(source) => self.load(source, &ty)?,
            None => vec![self.builder.resize(args[1], 8, Op::ZExt); length as usize],
        };
        let destination = place(0)
            .ok_or_else(|| self.unsupported("a copy or fill to something that is no pointer"))?;
        self.store(destination, &ty, &bytes).map(|()| Vec::new())
    }
}
