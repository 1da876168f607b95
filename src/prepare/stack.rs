//! Objects on the stack, and the arguments of variadic functions.

use super::memory::Place;
use super::spaces::{GENERIC, address_space};
use super::translate::{Scalars, Translator};
use super::{Value, ValueId};
use crate::error::{Fault, Result};
use crate::ir::{Operand, Operation, Type};
use crate::meaning::Op;

const LARGEST_FRAME: u64 = 1 << 30;

/// The implicit input that points to the variadic arguments, where a target passes them in a buffer.
pub const ARGUMENT_BUFFER: &str = "va-buffer";

impl Translator<'_> {
    pub fn stack_space(&self) -> u32 {
        self.state.spaces.stack.unwrap_or(GENERIC)
    }

    /// A new object in the frame.
    pub fn reserve(&mut self, size: u64, align: u64) -> Result<Place> {
        let frame = &mut self.builder.program.frame;
        if size.saturating_add(align + u64::from(frame.size)) > LARGEST_FRAME {
            return Err(Fault::limit(
                self.builder.span,
                "the stack frame is over 1 GiB",
            ));
        }
        // An empty object still has an address of its own.
        let offset = frame.reserve(size.max(1) as u32, align as u32);
        let space = self.stack_space();
        let width = self.pointer_width(space)?;
        let address = self.builder.push(Value::Frame { offset, width });
        Ok(Place::new(address, space, align))
    }

    pub fn alloca(
        &mut self,
        element: &Type,
        align: Option<u64>,
        operation: &Operation,
    ) -> Result<ValueId> {
        self.require_fixed_size(element)?;
        let (layout, space) = (self.context.layout, address_space(&operation.ty));
        let result = self.state.instruction.result;
        if result.is_some_and(|local| self.state.slots.position(local).is_some()) {
            let width = self.pointer_width(space)?;
            return Ok(self.builder.push(Value::Undefined { width }));
        }
        let (each, count) = (
            layout.alloc_size(element),
            self.operand(&operation.operands[0])?[0],
        );
        let align = align.unwrap_or_else(|| layout.align(element));
        let address = match self.builder.as_constant(count) {
            Some(count) if self.state.survey.runs_at_most_once(self.state.source_block) => {
                self.reserve(each.saturating_mul(count), align)?.address
            }
            _ => {
                let width = self.pointer_width(self.stack_space())?;
                let count = self.builder.resize(count, width, Op::ZExt);
                let args = [
                    self.builder.scaled(count, each),
                    self.builder.constant(32, align),
                ];
                self.apply_entry("eopt.alloca", &args).ok_or_else(|| {
                    self.unsupported("an `alloca` of a variable size, or in a loop, on this cpu")
                })?
            }
        };
        Ok(self.cast_address(address, self.state.spaces.stack.unwrap_or(space), space))
    }

    fn variadic_align(&self, ty: &Type) -> u64 {
        let fixed = self.context.isa.setting("va-align");
        fixed.map_or(self.context.layout.align(ty), u64::from)
    }

    /// Lays the arguments out in the frame, and gives their address at this width.
    /// One that comes with a type points to an object of it, which is copied.
    pub fn argument_buffer(
        &mut self,
        args: &[(&Type, &Scalars, Option<&Type>)],
        width: u32,
    ) -> Result<ValueId> {
        let layout = self.context.layout;
        let (mut offsets, mut size, mut align) = (Vec::new(), 0u64, 1);
        for &(ty, _, object) in args {
            let held = object.unwrap_or(ty);
            let offset = size.next_multiple_of(self.variadic_align(held));
            offsets.push(offset);
            size = offset + layout.alloc_size(held).min(LARGEST_FRAME);
            align = align.max(self.variadic_align(held));
        }
        let buffer = self.reserve(size, align)?;
        for (&(ty, scalars, object), offset) in args.iter().zip(offsets) {
            let to = self.place_further(buffer, offset);
            match object {
                Some(object) => {
                    let from = Place::new(scalars[0], address_space(ty), 1);
                    self.copy_object(to, from, layout.alloc_size(object))?;
                }
                None => self.store(to, ty, scalars)?,
            }
        }
        Ok(self.cast_address(buffer.address, buffer.space, self.buffer_space(width)))
    }

    /// The buffer's address is generic if it is wide enough for that.
    fn buffer_space(&self, width: u32) -> u32 {
        match width == self.context.layout.pointer_bits(GENERIC) {
            true => GENERIC,
            false => self.stack_space(),
        }
    }

    /// A list of variadic arguments that is one pointer into their buffer.
    fn list(&mut self, pointer: &Operand) -> Result<Place> {
        if !matches!(pointer.ty, Type::Ptr(_)) {
            return Err(self.unsupported("a list of arguments that is no pointer"));
        }
        self.place_at(pointer, self.context.layout.align(&Type::Ptr(GENERIC)))
    }

    pub fn start_list(&mut self, pointer: &Operand) -> Result<()> {
        let buffer = self.implicit_input(ARGUMENT_BUFFER).ok_or_else(|| {
            Fault::malformed(self.builder.span, "`va_start` needs a variadic function")
        })?;
        let (list, space) = (
            self.list(pointer)?,
            self.buffer_space(self.builder.width(buffer)),
        );
        let first = self.cast_address(buffer, space, GENERIC);
        self.store(list, &Type::Ptr(GENERIC), &[first])
    }

    pub fn copy_list(&mut self, to: &Operand, from: &Operand) -> Result<()> {
        let (to, from) = (self.list(to)?, self.list(from)?);
        let next = self.load(from, &Type::Ptr(GENERIC))?;
        self.store(to, &Type::Ptr(GENERIC), &next)
    }

    /// `va_arg`.
    pub fn next_argument(&mut self, pointer: &Operand, ty: &Type) -> Result<Scalars> {
        let (size, align) = (self.context.layout.alloc_size(ty), self.variadic_align(ty));
        let args = [
            self.operand(pointer)?[0],
            self.builder.constant(32, size),
            self.builder.constant(32, align),
        ];
        if let Some(address) = self.apply_entry("eopt.va_arg", &args) {
            return self.load(Place::new(address, GENERIC, align.min(8)), ty);
        }
        let list = self.list(pointer)?;
        let next = self.load(list, &Type::Ptr(GENERIC))?[0];
        let beyond = self.displaced(next, align - 1);
        let address = self.builder.with_constant(Op::And, beyond, !(align - 1));
        let end = self.displaced(address, size);
        self.store(list, &Type::Ptr(GENERIC), &[end])?;
        self.load(Place::new(address, GENERIC, align), ty)
    }
}
