//! Variadic arguments lie in one object, each at its type's alignment, and a list points into it.

use super::values::Scalars;
use super::{Interpreter, Settle, Stop};
use crate::ir::{Attributes, Operand, Type};

const POINTER: Type = Type::Ptr(0);

impl<D: Settle> Interpreter<'_, D> {
    /// Gives them to the function that has just been entered.
    pub(super) fn keep_arguments(
        &mut self,
        operands: &[Operand],
        attributes: &[Attributes],
        values: &[Scalars<D>],
    ) -> Result<(), Stop> {
        if operands.is_empty() {
            return Ok(());
        }
        let layout = self.evaluator.layout;
        let held = |index: usize| attributes[index].ty("byval").unwrap_or(&operands[index].ty);
        let fields: Vec<Type> = (0..operands.len()).map(held).cloned().collect();
        let all = Type::Struct {
            packed: false,
            fields: fields.as_slice().into(),
        };
        let start = self.allocate_local(&all, 1, None)?;
        self.frame().further_arguments = start;
        let mut address = start;
        for ((ty, value), attributes) in fields.iter().zip(values).zip(attributes) {
            address = address.next_multiple_of(layout.align(ty));
            if attributes.has("byval") && value.len() == 1 {
                let source = self.address(value)?;
                let bytes = self.read(source, layout.alloc_size(ty))?;
                self.write(address, &bytes)?;
            } else if !attributes.has("byval") {
                self.store(address, ty, value)?;
            }
            address += layout.alloc_size(ty);
        }
        Ok(())
    }

    /// The list of musl has the two ends of the saved registers, which are none here, and then the stack.
    fn list_type(&self) -> Type {
        let triple = self.evaluator.module.triple.as_ref();
        let is_musl = triple.is_some_and(|(name, _)| name.ends_with("musl"));
        Type::Array {
            length: if is_musl { 3 } else { 1 },
            element: POINTER.into(),
        }
    }

    fn set_list(&mut self, list: u64, next: u64) -> Result<(), Stop> {
        let (ty, width) = (self.list_type(), self.evaluator.lane_type(&POINTER)?.bits());
        let pointers = vec![self.evaluator.number(width, next); super::shape::count(&ty) as usize];
        self.store(list, &ty, &pointers)
    }

    pub(super) fn start_list(&mut self, list: &Scalars<D>) -> Result<(), Stop> {
        let (list, first) = (self.address(list)?, self.frame().further_arguments);
        self.set_list(list, first)
    }

    pub(super) fn copy_list(&mut self, to: &Scalars<D>, from: &Scalars<D>) -> Result<(), Stop> {
        let (to, from, ty) = (self.address(to)?, self.address(from)?, self.list_type());
        let pointers = self.load(from, &ty)?;
        self.store(to, &ty, &pointers)
    }

    pub(super) fn next_argument(
        &mut self,
        list: &Scalars<D>,
        ty: &Type,
    ) -> Result<Scalars<D>, Stop> {
        let (list, layout) = (self.address(list)?, self.evaluator.layout);
        let pointers = self.load(list, &self.list_type())?;
        let next = self.settle(pointers[pointers.len() - 1], "a list is poison")?;
        let address = next.checked_next_multiple_of(layout.align(ty)).unwrap_or(0);
        let value = self.load(address, ty)?;
        self.set_list(list, address.wrapping_add(layout.alloc_size(ty)))?;
        Ok(value)
    }
}
