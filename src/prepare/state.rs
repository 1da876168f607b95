//! What the translation of effects and control flow knows of a function.

use super::translate::{Scalars, Translator};
use super::{Context, Program};
use crate::error::Result;
use crate::ir::{Opcode, Operation};

pub struct State<'a>(pub Context<'a>);

impl<'a> State<'a> {
    pub fn new(context: Context<'a>) -> Self {
        Self(context)
    }
}

impl Translator<'_> {
    pub fn finish(self) -> Program {
        self.builder.program
    }

    /// An instruction that concerns memory.
    pub fn effectful(&mut self, operation: &Operation) -> Result<Scalars> {
        let (ty, operands) = (&operation.ty, &operation.operands);
        match &operation.opcode {
            Opcode::GetElementPtr(element) => self.element_address(element, operation),
            Opcode::Alloca { element, align } => Ok(vec![self.alloca(element, *align, operation)?]),
            Opcode::Load(access) => {
                let place = self.place(&operands[0], ty, access)?;
                self.load(place, ty)
            }
            Opcode::Store(access) => {
                let (scalars, ty) = (self.operand(&operands[0])?, &operands[0].ty);
                let place = self.place(&operands[1], ty, access)?;
                self.store(place, ty, &scalars).map(|()| Vec::new())
            }
            Opcode::Other { name, .. } => Err(self.unsupported(format!("`{name}`"))),
            _ => Err(self.unsupported("this instruction")),
        }
    }
}
