//! Calls of functions: their arguments go to the places that the target names, and their results come back.

use std::sync::Arc;

use super::memory::{Place, align_at};
use super::spaces::{GENERIC, address_space};
use super::stack::ARGUMENT_BUFFER;
use super::translate::{Scalars, Translator};
use super::{Port, Request, ValueId};
use crate::error::Result;
use crate::ir::{self, Attributes, Convention, GlobalKind, Opcode, Operand, Operation, Tail, Type};
use crate::isa::Bank;
use crate::isa::abi::{self, Location, Signature, Slot};
use crate::isa::call::Prototype;
use crate::machine::{CallSite, Callee, Kind};

/// The arguments of one call, as they are gathered.
#[derive(Default)]
struct Passed {
    values: Vec<ValueId>,
    ports: Vec<Port>,
    /// The callee is given the address of something that the call itself has put on the stack.
    lends_stack: bool,
}

fn port(bank: Bank, location: Location) -> Port {
    match location {
        Location::Memory(place) => Port::At(bank, Location::Memory(place.for_caller())),
        Location::Register(_) => Port::At(bank, location),
    }
}

impl Passed {
    fn add(&mut self, value: ValueId, bank: Bank, location: Location) {
        self.values.push(value);
        self.ports.push(port(bank, location));
    }
}

impl Translator<'_> {
    pub fn call(&mut self, operation: &Operation) -> Result<Scalars> {
        let Opcode::Call(call) = &operation.opcode else {
            unreachable!("only calls come here")
        };
        if let Some(name) = operation.intrinsic(self.context.module) {
            return self.intrinsic(name, call, operation);
        }
        if let Some((tag, _)) = call.bundles.first() {
            return Err(self.unsupported(format!("a call with the operand bundle {tag:?}")));
        }
        if let Some(assembly) = &call.assembly {
            return self.assembly(assembly, call, operation);
        }
        if call.tail == Tail::Must && call.fixed_arguments.is_some() {
            return Err(self.unsupported("a variadic `musttail` call"));
        }
        let is_code = |id| {
            !matches!(
                self.context.module.globals[id].kind,
                GlobalKind::Variable(_)
            )
        };
        let callee = match call.callee.value {
            ir::Value::Global(id) if is_code(id) => Callee::Global(id),
            _ => Callee::Indirect,
        };
        let types = operation.operands.iter().map(|operand| operand.ty.clone());
        let prototype = Prototype {
            call: (**call).clone(),
            arguments: types.collect(),
            result: operation.ty.clone(),
            span: self.builder.span,
        };
        let args = self.operands(&operation.operands)?;
        self.make_call(callee, prototype, &args)
    }

    /// Calls a C function that the module need not declare.
    pub fn call_runtime(
        &mut self,
        name: &str,
        args: &[(Type, Scalars)],
        result: &Type,
    ) -> Result<Scalars> {
        let (arguments, values): (Vec<Type>, Vec<Scalars>) = args.iter().cloned().unzip();
        let has_pointers = arguments.iter().any(|ty| matches!(ty, Type::Ptr(_)));
        let call = ir::Call {
            callee: Operand {
                ty: Type::Ptr(GENERIC),
                value: ir::Value::Undefined,
            },
            assembly: None,
            tail: if has_pointers { Tail::No } else { Tail::May },
            convention: Convention::C,
            attributes: Attributes::default(),
            result_attributes: Attributes::default(),
            argument_attributes: vec![Attributes::default(); args.len()],
            fixed_arguments: None,
            bundles: Vec::new(),
        };
        let prototype = Prototype {
            call,
            arguments,
            result: result.clone(),
            span: self.builder.span,
        };
        self.make_call(Callee::Runtime(name.into()), prototype, &values)
    }

    fn make_call(
        &mut self,
        callee: Callee,
        prototype: Prototype,
        args: &[Scalars],
    ) -> Result<Scalars> {
        let signature = self.context.target.call_signature(&prototype)?;
        let (layout, ty) = (self.context.layout, prototype.result.clone());
        let mut passed = Passed::default();
        self.pass_implicit(&signature, &prototype, args, &mut passed)?;
        self.pass_arguments(&signature, &prototype, args, &mut passed)?;
        let mut in_memory = None;
        if let Some((bank, location)) = signature.result_pointer {
            let place = self.reserve(layout.alloc_size(&ty), layout.align(&ty))?;
            passed.add(place.address, bank, location);
            (in_memory, passed.lends_stack) = (Some(place), true);
        }
        if callee == Callee::Indirect {
            let address = self.operand(&prototype.call.callee)?[0];
            let bank = self.context.isa.home(self.builder.width(address));
            passed.values.push(address);
            passed.ports.push(Port::Free(bank));
        }
        let leaves = self.leaves(&ty)?;
        let attributes = &prototype.call.result_attributes;
        let results = self.slot_inputs(&signature.result, &leaves, attributes);
        let site = CallSite {
            callee,
            stack_bytes: signature.stack_bytes,
            is_tail: prototype.call.tail != Tail::No && !passed.lends_stack,
            prototype: Some(prototype),
        };
        let result_port = |slot: &Slot| port(slot.bank, slot.location);
        let request = Request {
            kind: Kind::Call(Arc::new(site)),
            args: passed.ports,
            results: signature.result.iter().map(result_port).collect(),
        };
        self.request(request, &passed.values, &results);
        match in_memory {
            Some(place) => self.load(place, &ty),
            None => Ok(self.scalars_in_slots(&signature.result, &results, &leaves)),
        }
    }

    /// An input that the caller lacks is left undefined.
    fn pass_implicit(
        &mut self,
        signature: &Signature,
        prototype: &Prototype,
        args: &[Scalars],
        passed: &mut Passed,
    ) -> Result<()> {
        for input in &signature.implicit {
            let value = if input.name == ARGUMENT_BUFFER {
                let described = |index: usize| {
                    let ty = &prototype.arguments[index];
                    (ty, &args[index], copied_type(prototype, index))
                };
                let variadic: Vec<_> = (signature.params.len()..args.len())
                    .map(described)
                    .collect();
                passed.lends_stack = true;
                Some(self.argument_buffer(&variadic, input.width)?)
            } else {
                self.implicit_input(input.name)
                    .or_else(|| self.apply_entry(&format!("eopt.implicit.{}", input.name), &[]))
            };
            if let Some(value) = value {
                passed.add(value, input.bank, input.location);
            }
        }
        Ok(())
    }

    fn pass_arguments(
        &mut self,
        signature: &Signature,
        prototype: &Prototype,
        args: &[Scalars],
        passed: &mut Passed,
    ) -> Result<()> {
        for (index, (slots, scalars)) in signature.params.iter().zip(args).enumerate() {
            let ty = &prototype.arguments[index];
            let (leaves, object) = (self.leaves(ty)?, copied_type(prototype, index));
            passed.lends_stack |= object.is_some();
            for slot in slots {
                match (slot.location, object) {
                    (Location::Memory(abi::Place::ArgumentAddress { offset }), Some(object)) => {
                        let attributes = &prototype.call.argument_attributes[index];
                        let align = attributes.number("align").unwrap_or(1);
                        let from =
                            Place::new(scalars[0], address_space(ty), align_at(align.max(1), 0));
                        let to = self.outgoing_object(slot, offset, from.align)?;
                        self.copy_object(to, from, self.context.layout.alloc_size(object))?;
                    }
                    _ => passed.add(self.fill(slot, &leaves, scalars), slot.bank, slot.location),
                }
            }
        }
        Ok(())
    }

    /// The area for stack arguments is only known to be aligned to a word.
    fn outgoing_object(&mut self, slot: &Slot, offset: u32, align: u64) -> Result<Place> {
        let space = self.stack_space();
        let address = self.unknown(self.pointer_width(space)?);
        let request = Request {
            kind: Kind::Read(abi::Place::OutgoingAddress { offset }),
            args: Vec::new(),
            results: vec![Port::Free(slot.bank)],
        };
        self.request(request, &[], &[address]);
        let align = align_at(align.min(super::memory::WORD), offset.into());
        Ok(Place::new(address, space, align))
    }

    pub fn implicit_input(&self, name: &str) -> Option<ValueId> {
        let mut inputs = self.context.signature.implicit.iter();
        let index = inputs.position(|input| input.name == name)?;
        Some(self.builder.program.arguments[index].value)
    }
}

/// The `T` of a `byval(T)` pointer.
fn copied_type(prototype: &Prototype, index: usize) -> Option<&Type> {
    let is_pointer = matches!(prototype.arguments[index], Type::Ptr(_));
    let attributes = &prototype.call.argument_attributes[index];
    attributes.ty("byval").filter(|_| is_pointer)
}
