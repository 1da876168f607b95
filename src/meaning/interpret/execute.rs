//! Steps through instructions and blocks.

use super::alias_types::AliasTypes;
use super::calls::Frame;
use super::evaluator::Evaluator;
use super::memory::{Memory, Outside};
use super::notation::Literal;
use super::values::Scalars;
use super::{Scalar, Settle, Stop, shape};
use crate::error::{Fault, Span};
use crate::ir::{BlockId, DataLayout, Function, Instruction, Module, Opcode, Operand, Type, Value};
use crate::meaning::{Domain, Ty};

/// A step is an instruction, a scalar that it reads, or a byte that it moves.
const MOST_STEPS: u64 = 10_000_000;

/// A function and its arguments.
pub struct Call<'a> {
    pub module: &'a Module,
    pub layout: &'a DataLayout,
    pub function: &'a Function,
    /// The function's name in the source.
    pub span: Span,
    /// The scalars of each parameter.
    pub arguments: Vec<Vec<Literal>>,
}

pub struct Steps {
    pub spent: u64,
    pub most: u64,
}

impl Steps {
    pub(super) fn spend(&mut self, steps: u64, span: Span) -> Result<(), Fault> {
        self.spent = self.spent.saturating_add(steps);
        match self.spent <= self.most {
            true => Ok(()),
            false => Err(Fault::limit(
                span,
                format!("the run takes over {} steps", self.most),
            )),
        }
    }
}

/// The state of one run.
pub struct Interpreter<'a, D: Domain> {
    pub(super) evaluator: Evaluator<'a, D>,
    pub(super) memory: Memory<D::Value>,
    pub(super) outside: Option<&'a mut dyn Outside<D>>,
    pub(super) alias_types: AliasTypes<'a>,
    pub steps: Steps,
    pub(super) frames: Vec<Frame<'a, D>>,
    call: &'a Call<'a>,
}

impl<'a, D: Settle> Interpreter<'a, D> {
    pub fn new(domain: &'a mut D, call: &'a Call<'a>) -> Self {
        Self {
            evaluator: Evaluator::new(domain, call.module, call.layout),
            memory: Memory::new(),
            steps: Steps {
                spent: 0,
                most: MOST_STEPS,
            },
            outside: None,
            alias_types: AliasTypes::default(),
            frames: Vec::new(),
            call,
        }
    }

    /// Runs the call, and gives the scalars of its result.
    pub fn run(&mut self) -> Result<Scalars<D>, Stop> {
        let Call {
            function,
            layout,
            span,
            arguments,
            ..
        } = self.call;
        self.evaluator.span = *span;
        let mut args = Vec::new();
        for (param, literals) in function.params.iter().zip(arguments) {
            let types = shape::scalar_types(layout, &param.ty, *span)?;
            let scalars = literals
                .iter()
                .zip(types)
                .map(|(&literal, ty)| self.literal(literal, ty.bits()));
            args.push(scalars.collect::<Result<_, _>>()?);
        }
        self.run_on(args)
    }

    /// Runs the call's function on these scalars, in place of the call's own arguments.
    pub fn run_on(&mut self, args: Vec<Scalars<D>>) -> Result<Scalars<D>, Stop> {
        self.start(args)?;
        loop {
            if let Some(result) = self.step()? {
                return Ok(result);
            }
        }
    }

    /// Enters the call's function, which [`Self::step`] then runs.
    pub fn start(&mut self, args: Vec<Scalars<D>>) -> Result<(), Stop> {
        self.evaluator.span = self.call.span;
        self.initialise_globals()?;
        self.enter(self.call.function, args)
    }

    /// Runs one instruction. When the outermost call returns, this is its result.
    pub fn step(&mut self) -> Result<Option<Scalars<D>>, Stop> {
        let result = self.execute()?;
        self.check_defined()?;
        Ok(result)
    }

    /// Whether the run met a freedom that its choices do not cover, such as `reassoc`.
    pub fn has_other_results(&mut self) -> bool {
        self.evaluator
            .domain
            .settle(self.evaluator.has_other_results)
            == 1
    }

    fn literal(&mut self, literal: Literal, width: u32) -> Result<Scalar<D::Value>, Stop> {
        let bits = match literal {
            Literal::Poison => return Ok(self.evaluator.poison(width)),
            Literal::Bits(bits) => bits,
            Literal::Address(id) => self.address_of(id)?,
        };
        Ok(self.evaluator.number(width, bits))
    }

    pub(super) fn undefined(&self, cause: &str) -> Stop {
        let mut fault = Fault::usage(format!("undefined behaviour: {cause}"));
        fault.span = Some(self.evaluator.span);
        Stop::Undefined(fault)
    }

    pub(super) fn check_defined(&mut self) -> Result<(), Stop> {
        for (test, cause) in std::mem::take(&mut self.evaluator.undefined) {
            if self.evaluator.domain.settle(test) == 1 {
                return Err(self.undefined(cause));
            }
        }
        Ok(())
    }

    /// The bits of a value that must not be poison.
    pub(super) fn settle(&mut self, value: Scalar<D::Value>, cause: &str) -> Result<u64, Stop> {
        match self.evaluator.domain.settle(value.poison) {
            0 => Ok(self.evaluator.domain.settle(value.bits)),
            _ => Err(self.undefined(cause)),
        }
    }

    pub(super) fn frame(&mut self) -> &mut Frame<'a, D> {
        self.frames.last_mut().expect("a function is running")
    }

    pub fn next_instruction(&self) -> &'a Instruction {
        let Frame {
            function,
            block,
            position,
            ..
        } = *self.frames.last().expect("a function is running");
        &function.blocks[block].instructions[position]
    }

    pub(super) fn operand(&mut self, operand: &Operand) -> Result<Scalars<D>, Stop> {
        let Evaluator { layout, span, .. } = self.evaluator;
        let mut each = |literal: Literal| -> Result<Scalars<D>, Stop> {
            let types = shape::scalar_types(layout, &operand.ty, span)?;
            types
                .iter()
                .map(|ty| self.literal(literal, ty.bits()))
                .collect()
        };
        let value = match &operand.value {
            Value::Bits(bits) => {
                let types = shape::scalar_types(layout, &operand.ty, span)?;
                let limb = |(ty, limb): (&Ty, u128)| self.evaluator.number(ty.bits(), limb as u64);
                types.iter().zip([*bits, bits >> 64]).map(limb).collect()
            }
            Value::Bytes(_) if matches!(operand.ty, Type::Int(_)) => {
                return Err(Fault::unsupported(span, "integers of over 128 bits").into());
            }
            Value::Zero => each(Literal::Bits(0))?,
            Value::Undefined => each(Literal::Poison)?,
            Value::Global(id) => each(Literal::Address(*id))?,
            Value::Local(id) => self.frame().locals[id].clone(),
            Value::Aggregate(members) => self.operands(members)?.concat(),
            Value::Splat(lane) => {
                self.evaluator.lane_type(&operand.ty)?;
                self.operand(lane)?.repeat(operand.ty.lanes() as usize)
            }
            Value::Bytes(bytes) => bytes
                .iter()
                .map(|&byte| self.evaluator.number(8, byte.into()))
                .collect(),
            Value::Expression(operation) => {
                let args = self.operands(&operation.operands)?;
                self.evaluator.evaluate(operation, &args)?
            }
            Value::Metadata(_) => Vec::new(),
            Value::Other(what) => return Err(Fault::unsupported(span, what).into()),
        };
        self.steps.spend(value.len() as u64, span)?;
        Ok(value)
    }

    fn operands(&mut self, operands: &[Operand]) -> Result<Vec<Scalars<D>>, Stop> {
        operands
            .iter()
            .map(|operand| self.operand(operand))
            .collect()
    }

    fn execute(&mut self) -> Result<Option<Scalars<D>>, Stop> {
        let instruction = self.next_instruction();
        let operation = &instruction.operation;
        self.evaluator.span = instruction.span;
        self.steps.spend(1, instruction.span)?;
        let args = self.operands(&operation.operands)?;
        self.initialise_globals()?;
        let value = match &operation.opcode {
            Opcode::Ret => return Ok(self.leave(args.concat())),
            Opcode::Br(_) | Opcode::CondBr { .. } | Opcode::Switch { .. } => {
                let target = self.successor(&operation.opcode, &args)?;
                return self.jump(target).map(|()| None);
            }
            Opcode::Unreachable => return Err(self.undefined("`unreachable` is reached")),
            Opcode::Alloca { element, align } => {
                let count = self.settle(args[0][0], "a count is poison")?;
                let address = self.allocate_local(element, count, *align)?;
                let width = self.evaluator.lane_type(&operation.ty)?.bits();
                vec![self.evaluator.number(width, address)]
            }
            Opcode::Load(_) => {
                let address = self.address(&args[0])?;
                self.note_alias_type(address, &operation.ty, false)?;
                self.load(address, &operation.ty)?
            }
            Opcode::Store(_) => {
                let address = self.address(&args[1])?;
                self.note_alias_type(address, &operation.operands[0].ty, true)?;
                self.store(address, &operation.operands[0].ty, &args[0])?;
                Vec::new()
            }
            Opcode::AtomicRmw {
                operation: word, ..
            } => self.update(word, &operation.ty, &args)?,
            Opcode::CmpXchg { .. } => self.compare_exchange(&operation.operands[1].ty, &args)?,
            Opcode::VaArg => self.next_argument(&args[0], &operation.ty)?,
            Opcode::Fence(_) => Vec::new(),
            Opcode::Call(call) => match self.call(instruction, call, args)? {
                Some(value) => value,
                None => return Ok(None),
            },
            _ => self.evaluator.evaluate(operation, &args)?,
        };
        self.finish(value);
        Ok(None)
    }

    /// Gives the current instruction its result, and moves on.
    pub(super) fn finish(&mut self, mut value: Scalars<D>) {
        let Instruction {
            result,
            operation,
            metadata,
            span,
        } = self.next_instruction();
        self.evaluator.span = *span;
        if let Opcode::Call(call) = &operation.opcode {
            self.evaluator
                .keep_promises(&call.result_attributes, &operation.ty, &mut value);
        }
        if !shape::is_wide(&operation.ty) {
            self.evaluator.keep_metadata(metadata, &mut value);
        }
        let frame = self.frame();
        frame.locals.extend(result.map(|local| (local, value)));
        frame.position += 1;
    }

    fn successor(&mut self, opcode: &Opcode, args: &[Scalars<D>]) -> Result<BlockId, Stop> {
        let cause = "a branch on poison";
        match opcode {
            Opcode::Br(target) => Ok(*target),
            Opcode::CondBr { yes, no } => Ok(if self.settle(args[0][0], cause)? == 1 {
                *yes
            } else {
                *no
            }),
            Opcode::Switch { default, cases } => {
                let tested = self.evaluator.joined(&args[0]);
                self.evaluator.undefined.push((tested.poison, cause));
                for (target, case) in cases.iter().zip(&args[1..]) {
                    let case = self.evaluator.joined(case);
                    let differs = self.evaluator.differs(tested.bits, case.bits);
                    if self.evaluator.domain.settle(differs) == 0 {
                        return Ok(*target);
                    }
                }
                Ok(*default)
            }
            _ => unreachable!("only branches have successors"),
        }
    }

    /// Enters a block. Its phis all read the values from before the jump.
    fn jump(&mut self, target: BlockId) -> Result<(), Stop> {
        let Frame {
            function,
            block: from,
            ..
        } = *self.frame();
        let mut values = Vec::new();
        for Instruction {
            result, operation, ..
        } in &function.blocks[target].instructions
        {
            let (Opcode::Phi(sources), Some(local)) = (&operation.opcode, result) else {
                break;
            };
            let index = sources.iter().position(|&source| source == from);
            let value =
                self.operand(&operation.operands[index.expect("a phi names each predecessor")])?;
            values.push((*local, self.evaluator.moved(operation, value)));
        }
        let frame = self.frame();
        (frame.block, frame.position) = (target, values.len());
        frame.locals.extend(values);
        Ok(())
    }

    pub(super) fn allocate_local(
        &mut self,
        element: &Type,
        count: u64,
        align: Option<u64>,
    ) -> Result<u64, Stop> {
        let layout = self.evaluator.layout;
        let size = layout.alloc_size(element).saturating_mul(count);
        let address = self.allocate(size, align.unwrap_or(layout.align(element)))?;
        self.frame().objects.push(address);
        Ok(address)
    }
}
