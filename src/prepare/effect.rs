//! The instructions that concern memory, and how an effect joins the current block.

use super::translate::{Scalars, Translator};
use super::{Action, Effect, Request, ValueId};
use crate::error::Result;
use crate::facts::Facts;
use crate::ir::{Opcode, Operation};
use crate::rules::Head;

impl Translator<'_> {
    pub fn effectful(&mut self, operation: &Operation) -> Result<Scalars> {
        let (ty, operands) = (&operation.ty, &operation.operands);
        match &operation.opcode {
            Opcode::GetElementPtr(element) => self.element_address(element, operation),
            Opcode::Alloca { element, align } => Ok(vec![self.alloca(element, *align, operation)?]),
            Opcode::Load(access) if access.atomic.is_some() => self.atomic_load(access, operation),
            Opcode::Store(access) if access.atomic.is_some() => {
                self.atomic_store(access, operation).map(|()| Vec::new())
            }
            Opcode::Load(access) => {
                let place = self.place(&operands[0], ty, access)?;
                self.load(place, ty)
            }
            Opcode::Store(access) => {
                let (scalars, ty) = (self.operand(&operands[0])?, &operands[0].ty);
                let place = self.place(&operands[1], ty, access)?;
                self.store(place, ty, &scalars).map(|()| Vec::new())
            }
            Opcode::AtomicRmw {
                operation: word,
                access,
            } => self.atomic_update(word, access, operation),
            Opcode::CmpXchg {
                access, failure, ..
            } => self.compare_exchange(access, *failure, operation),
            Opcode::Fence(atomicity) => self.fence(atomicity).map(|()| Vec::new()),
            Opcode::VaArg => self.next_argument(&operands[0], ty),
            Opcode::Other { name, .. } => Err(self.unsupported(format!("`{name}`"))),
            _ => unreachable!("phis and terminators belong to the blocks"),
        }
    }

    pub fn unknown(&mut self, width: u32) -> ValueId {
        self.builder.input(Facts::unknown(width), false)
    }

    pub fn add_effect(
        &mut self,
        action: Action,
        args: &[ValueId],
        results: &[ValueId],
    ) -> &mut Effect {
        let effects = &mut self.builder.program.blocks[self.block].effects;
        effects.push(Effect::new(action, args, results, self.builder.span));
        effects.last_mut().expect("one was added")
    }

    /// Adds an effect with one result at most, and gives that.
    pub fn effect(&mut self, head: Head, args: &[ValueId], only_reads: bool) -> Option<ValueId> {
        let result = (head.width() > 0).then(|| self.unknown(head.width()));
        self.add_effect(Action::Apply(head), args, result.as_slice())
            .only_reads = only_reads;
        result
    }

    pub fn request(&mut self, request: Request, args: &[ValueId], results: &[ValueId]) {
        for (index, &result) in results.iter().enumerate() {
            let mut ports = request.results[..=index].iter().rev();
            self.builder.program.banks[result] = ports.find_map(|&port| request.bank(port));
        }
        self.add_effect(Action::Machine(Box::new(request)), args, results);
    }
}
