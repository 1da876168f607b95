//! Enters and leaves functions.

use rustc_hash::FxHashMap;

use super::evaluator::Environment;
use super::values::Scalars;
use super::{Interpreter, Settle, Stop};
use crate::error::Fault;
use crate::ir::{self, Attribute, BlockId, Function, Instruction, LocalId, Operation, Type, Value};
use crate::meaning::Domain;

const DEEPEST_CALLS: usize = 10_000;

pub struct Frame<'a, D: Domain> {
    pub function: &'a Function,
    environment: Environment,
    pub locals: FxHashMap<LocalId, Scalars<D>>,
    pub block: BlockId,
    /// The instruction to run next. While a callee runs, it is the call.
    pub position: usize,
    /// The objects that end with the call.
    pub objects: Vec<u64>,
    /// The address of the variadic arguments.
    pub further_arguments: u64,
}

impl<'a, D: Settle> Interpreter<'a, D> {
    /// The result of an intrinsic. Any other callee is entered, and has none yet.
    pub(super) fn call(
        &mut self,
        instruction: &Instruction,
        call: &ir::Call,
        mut args: Vec<Scalars<D>>,
    ) -> Result<Option<Scalars<D>>, Stop> {
        let (operation, module) = (&instruction.operation, self.evaluator.module);
        let described = operation.operands.iter().zip(&call.argument_attributes);
        for (arg, (operand, attributes)) in args.iter_mut().zip(described) {
            self.evaluator.keep_promises(attributes, &operand.ty, arg);
        }
        if let Some(name) = operation.intrinsic(module) {
            return self.intrinsic(name, operation, &args).map(Some);
        }
        if call.assembly.is_some() {
            return Err(Fault::unsupported(instruction.span, "running inline assembly").into());
        }
        let id = match call.callee.value {
            Value::Global(id) => Some(id),
            _ => {
                let pointer = self.operand(&call.callee)?;
                let address = self.address(&pointer)?;
                self.global_at(address)?
            }
        };
        let id =
            id.ok_or_else(|| Fault::unsupported(instruction.span, "a call of an unknown address"))?;
        let callee = &module.globals[self.aliasee(id)];
        let Some(function) = callee.definition() else {
            let what = format!("running `{}`, which has no body", callee.name);
            return Err(Fault::unsupported(instruction.span, what).into());
        };
        let count = call.fixed_arguments.unwrap_or(args.len());
        let (fixed, further) = operation.operands.split_at(count);
        let params = function.params.iter().map(|param| &param.ty);
        if function.result != operation.ty
            || function.variadic != call.fixed_arguments.is_some()
            || !params.eq(fixed.iter().map(|operand| &operand.ty))
        {
            return Err(self.undefined("a call does not match its callee's type"));
        }
        let values = args.split_off(count);
        self.enter(function, args)?;
        self.keep_arguments(further, &call.argument_attributes[count..], &values)?;
        Ok(None)
    }

    fn intrinsic(
        &mut self,
        name: &str,
        operation: &Operation,
        args: &[Scalars<D>],
    ) -> Result<Scalars<D>, Stop> {
        use Type::{Int, Ptr, Void};
        let types: Vec<&Type> = operation
            .operands
            .iter()
            .map(|operand| &operand.ty)
            .collect();
        match (name, &types[..], &operation.ty) {
            ("memcpy" | "memcpy.inline" | "memmove", [Ptr(_), Ptr(_), Int(_), _], Void) => {
                self.fill(true, args)?
            }
            ("memset" | "memset.inline", [Ptr(_), Int(8), Int(_), _], Void) => {
                self.fill(false, args)?
            }
            ("va_start", [Ptr(_)], Void) => self.start_list(&args[0])?,
            ("va_copy", [Ptr(_), Ptr(_)], Void) => self.copy_list(&args[0], &args[1])?,
            ("va_end" | "prefetch", _, Void) => {}
            ("trap" | "debugtrap" | "ubsantrap", ..) => {
                return Err(
                    Fault::unsupported(self.evaluator.span, "running on after a trap").into(),
                );
            }
            // The stack pointer is the number of the frame's objects.
            ("stacksave", [], ty @ Ptr(_)) => {
                let (width, count) = (
                    self.evaluator.lane_type(ty)?.bits(),
                    self.frame().objects.len(),
                );
                return Ok(vec![self.evaluator.number(width, count as u64)]);
            }
            ("stackrestore", [Ptr(_)], Void) => {
                let count = self.address(&args[0])?;
                while self.frame().objects.len() as u64 > count {
                    let last = self.frame().objects.pop();
                    self.memory.free(last.expect("there are more than none"));
                }
            }
            _ => {
                return self.evaluator.evaluate(operation, args).or_else(|fault| {
                    let outside = self.outside.as_mut();
                    let known =
                        outside.and_then(|own| own.intrinsic(self.evaluator.domain, name, args));
                    known.ok_or(fault.into())
                });
            }
        }
        Ok(Vec::new())
    }

    pub(super) fn enter(
        &mut self,
        function: &'a Function,
        args: Vec<Scalars<D>>,
    ) -> Result<(), Stop> {
        if self.frames.len() == DEEPEST_CALLS {
            let message = format!("calls nest over {DEEPEST_CALLS} deep");
            return Err(Fault::limit(self.evaluator.span, message).into());
        }
        self.evaluator.environment = Environment::of(&function.attributes);
        self.frames.push(Frame {
            function,
            environment: self.evaluator.environment,
            locals: FxHashMap::default(),
            block: function
                .blocks
                .keys()
                .next()
                .expect("a definition has blocks"),
            position: 0,
            objects: Vec::new(),
            further_arguments: 0,
        });
        for (param, mut arg) in function.params.iter().zip(args) {
            self.evaluator
                .keep_promises(&param.attributes, &param.ty, &mut arg);
            for attribute in &param.attributes.0 {
                if let (Attribute::Typed(name, ty), Type::Ptr(_)) = (attribute, &param.ty)
                    && name == "byval"
                {
                    let source = self.address(&arg)?;
                    let bytes = self.read(source, self.evaluator.layout.alloc_size(ty))?;
                    let copy = self.allocate_local(ty, 1, param.attributes.number("align"))?;
                    self.write(copy, &bytes)?;
                    arg[0].bits = self.evaluator.like(arg[0].bits, copy);
                }
            }
            self.frame().locals.insert(param.local, arg);
        }
        self.check_defined()
    }

    /// Hands the value to the caller, or gives it back if there is none.
    pub(super) fn leave(&mut self, mut value: Scalars<D>) -> Option<Scalars<D>> {
        let Frame {
            function, objects, ..
        } = self.frames.pop()?;
        objects
            .into_iter()
            .for_each(|address| self.memory.free(address));
        self.evaluator
            .keep_promises(&function.result_attributes, &function.result, &mut value);
        let Some(caller) = self.frames.last() else {
            return Some(value);
        };
        self.evaluator.environment = caller.environment;
        let call = &self.next_instruction().operation;
        let value = self.evaluator.moved(call, value);
        self.finish(value);
        None
    }
}
