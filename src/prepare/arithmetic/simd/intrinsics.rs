//! The target's own intrinsics on whole registers. Their entries see a register as 32 bits, and a pair as 64.

use super::plan::LENGTH;
use crate::error::Result;
use crate::ir::{Operand, Operation, Type};
use crate::meaning::Op;
use crate::prepare::translate::{Scalars, Translator};
use crate::prepare::{Value, ValueId};
use crate::rules::Head;

/// A vector of one register, of a pair, or of a boolean for each byte.
fn fills_registers(ty: &Type) -> bool {
    let lanes = ty.lanes() as usize;
    match ty.scalar() {
        Type::Int(1) => lanes == LENGTH,
        Type::Int(32) => [LENGTH, 2 * LENGTH].contains(&(4 * lanes)),
        _ => false,
    }
}

impl Translator<'_> {
    pub fn takes_registers(&self, operation: &Operation) -> bool {
        let operands = operation.operands.iter().map(|operand| &operand.ty);
        self.simd.is_some() && operands.chain([&operation.ty]).any(fills_registers)
    }

    pub fn simd_intrinsic(&mut self, operation: &Operation) -> Result<Scalars> {
        let operands = operation.operands.iter();
        let args = operands.map(|operand| self.register_operand(operand));
        let args = args.collect::<Result<Vec<ValueId>>>()?;
        let (callee, ty) = (
            operation.callee(self.context.module).unwrap_or_default(),
            &operation.ty,
        );
        let results = self.run_entry(callee, &args);
        let widths = results.iter().flatten().map(|&own| self.builder.width(own));
        let (widths, lanes) = (widths.collect::<Vec<u32>>(), ty.lanes() as usize);
        Ok(match (results.as_deref(), widths.as_slice(), ty.scalar()) {
            (Some([]), _, Type::Void) => Vec::new(),
            (Some(&[word]), [32], Type::Int(32)) if lanes == 1 => vec![word],
            (Some(&[mask]), [32], Type::Int(1)) if lanes == LENGTH => {
                self.tests_of(&[mask], 8, lanes)
            }
            (Some(&[one]), [32], Type::Int(32)) if 4 * lanes == LENGTH => {
                self.lanes_of(&[one], 32, lanes)
            }
            (Some(&[pair]), [64], Type::Int(32)) if 2 * lanes == LENGTH => {
                let halves =
                    [Op::Trunc, Op::High].map(|side| self.builder.convert(side, 32, &[pair]));
                self.lanes_of(&halves, 32, lanes)
            }
            _ => return Err(self.unsupported(format!("`{callee}` with these arguments"))),
        })
    }

    fn register_operand(&mut self, operand: &Operand) -> Result<ValueId> {
        if !fills_registers(&operand.ty) {
            return self.whole(operand);
        }
        let lanes = self.operand(operand)?;
        if *operand.ty.scalar() == Type::Int(1) {
            let bytes = self.masks_of(&lanes, 8)[0];
            return Ok(self.as_mask(bytes));
        }
        Ok(match self.registers_of(&lanes)[..] {
            [low, high] => self.builder.convert(Op::Concat, 64, &[high, low]),
            ref registers => registers[0],
        })
    }

    /// No move leads from a vector register to a mask, since not every vector is one.
    fn as_mask(&mut self, bytes: ValueId) -> ValueId {
        let bank = |head: Head| match head {
            Head::Inst { id, .. } => self.context.isa.selectable(id).instruction.bank,
            Head::Op(_) => None,
        };
        if let Value::Apply(applied) = &self.builder.program.values[bytes]
            && bank(applied.head) == bank(self.vector_head("to-mask"))
        {
            return bytes;
        }
        let ones = self.builder.constant(32, u32::MAX.into());
        self.vector_instruction("to-mask", &[bytes, ones])
    }
}
