//! Enters and leaves functions.

use rustc_hash::FxHashMap;

use super::evaluator::Environment;
use super::values::Scalars;
use super::{Interpreter, Settle, Stop};
use crate::error::Fault;
use crate::ir::{self, Attribute, BlockId, Function, Instruction, LocalId, Type, Value};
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
        let types: Vec<&Type> = operation
            .operands
            .iter()
            .map(|operand| &operand.ty)
            .collect();
        let is_void = operation.ty == Type::Void;
        match (operation.intrinsic(module), &types[..]) {
            (
                Some(
                    "lifetime.start"
                    | "lifetime.end"
                    | "donothing"
                    | "experimental.noalias.scope.decl",
                ),
                _,
            ) if is_void => {}
            (
                Some("memcpy" | "memcpy.inline" | "memmove"),
                [Type::Ptr(_), Type::Ptr(_), Type::Int(_), _],
            ) if is_void => {
                self.fill(true, &args)?;
            }
            (Some("memset" | "memset.inline"), [Type::Ptr(_), Type::Int(8), Type::Int(_), _])
                if is_void =>
            {
                self.fill(false, &args)?;
            }
            (Some(_), _) => return Ok(Some(self.evaluator.evaluate(operation, &args)?)),
            (None, _) => {
                let Value::Global(id) = call.callee.value else {
                    return Err(Fault::unsupported(instruction.span, "indirect calls").into());
                };
                let callee = &module.globals[id];
                let Some(function) = callee.definition().filter(|function| !function.variadic)
                else {
                    let what = format!(
                        "running `{}`, which has no body or is variadic",
                        callee.name
                    );
                    return Err(Fault::unsupported(instruction.span, what).into());
                };
                let params = function.params.iter().map(|param| &param.ty);
                if function.result != operation.ty || !params.eq(types) {
                    return Err(self.undefined("a call does not match its callee's type"));
                }
                return self.enter(function, args).map(|()| None);
            }
        }
        Ok(Some(Vec::new()))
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
        let call = &self.instruction().operation;
        let value = self.evaluator.moved(call, value);
        self.finish(value);
        None
    }
}
