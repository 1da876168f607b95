//! The generic intrinsics that concern memory or are hints. All others are the target's entries.

use super::translate::{Scalars, Translator};
use crate::error::Result;
use crate::ir::hints::{answer, gives_first_operand, is_hint};
use crate::ir::{Call, Metadata, Operand, Operation, Type, Value};
use crate::meaning::{Op, reduction};

impl Translator<'_> {
    /// `name` has neither `llvm.` nor type suffixes.
    pub fn intrinsic(&mut self, name: &str, call: &Call, operation: &Operation) -> Result<Scalars> {
        if let Some(op) = reduction(self.context.module, operation) {
            return self.reduce(op, operation);
        }
        let (ty, operands) = (&operation.ty, operation.operands.as_slice());
        if *ty == Type::Void && is_hint(name) {
            return Ok(Vec::new());
        }
        let nothing = |()| Vec::new();
        match (name, operands) {
            ("memcpy" | "memcpy.inline" | "memmove" | "memset" | "memset.inline", _) => {
                self.copy_or_fill(name, call, operation).map(nothing)
            }
            (_, [first, ..]) if first.ty == *ty && gives_first_operand(name) => self.operand(first),
            ("ptrmask", [pointer, kept]) if pointer.ty == *ty => self.masked_pointer(pointer, kept),
            _ if let Some(bits) = answer(name, operation) => self.answer(ty, bits),
            _ if self.has_entries(name, operation) => match self.takes_registers(operation) {
                true => self.simd_intrinsic(operation),
                false => self.target_intrinsic(name, operation),
            },
            ("read_register" | "read_volatile_register", [name]) => self.named_register(name, ty),
            // LLVM allows null for an address that cannot be found.
            ("returnaddress" | "frameaddress", _) => self.answer(ty, 0),
            // Without an entry, no instruction that eopt writes can leave rounding to nearest.
            ("get.rounding", []) => self.answer(ty, 1),
            ("prefetch" | "va_end", _) if *ty == Type::Void => Ok(Vec::new()),
            ("va_start", [list]) if *ty == Type::Void => self.start_list(list).map(nothing),
            ("va_copy", [to, from]) if *ty == Type::Void => self.copy_list(to, from).map(nothing),
            ("ubsantrap" | "debugtrap", _) if *ty == Type::Void && self.trap() => Ok(Vec::new()),
            _ => {
                let callee = operation.callee(self.context.module).unwrap_or(name);
                Err(match self.context.target.owner_of(callee) {
                    Some(owner) => self
                        .unsupported(format!("`{callee}`, an intrinsic of another target"))
                        .with_help(format!("compile this file with --target {owner}")),
                    None => self.unsupported(format!("`{callee}` on this cpu")),
                })
            }
        }
    }

    fn answer(&mut self, ty: &Type, bits: u64) -> Result<Scalars> {
        match self.leaves(ty)?.as_slice() {
            [leaf] if matches!(leaf.ty.bits(), 1 | 32 | 64) => {
                Ok(vec![self.builder.constant(leaf.ty.bits(), bits)])
            }
            _ => Err(self.unsupported(format!("this intrinsic with a result of type {ty}"))),
        }
    }

    fn named_register(&mut self, name: &Operand, ty: &Type) -> Result<Scalars> {
        let fields = match &name.value {
            Value::Metadata(node) => match self.context.module.resolve(node) {
                Metadata::Tuple(fields) => fields.as_slice(),
                _ => &[],
            },
            _ => &[],
        };
        let [Metadata::Text(name)] = fields else {
            return Err(self.unsupported("a register without a name"));
        };
        match self.apply_entry(&format!("eopt.register.{name}"), &[]) {
            Some(value) if *ty == Type::Int(self.builder.width(value)) => Ok(vec![value]),
            _ => Err(self.unsupported(format!("reading the register {name:?} as {ty}"))),
        }
    }

    fn masked_pointer(&mut self, pointer: &Operand, kept: &Operand) -> Result<Scalars> {
        if self.lane_type(&pointer.ty)? != self.lane_type(&kept.ty)?
            || pointer.ty.lanes() != kept.ty.lanes()
        {
            return Err(self.unsupported("a mask of another width than its pointer"));
        }
        let lanes = self.operand(pointer)?.into_iter().zip(self.operand(kept)?);
        let masked = |(address, kept)| self.builder.integer(Op::And, &[address, kept]);
        Ok(lanes.map(masked).collect())
    }

    /// False if the target has no trap.
    fn trap(&mut self) -> bool {
        self.run_entry("llvm.trap", &[]).is_some()
    }
}
