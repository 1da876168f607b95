//! Runs machine code over any domain, from nothing but the written meaning of each instruction.
//!
//! On AMDGPU, a run is one lane of the wave.

use smallvec::SmallVec;

use super::state::{FRAME, Machine, astray};
use super::subject::Subject;
use crate::isa::{Encoding, Instruction};
use crate::machine::{Inst, Kind, Operand, Reg, Value};
use crate::meaning::interpret::{Settle, Stop};
use crate::meaning::{Op, Operator, Shape, Ty, apply};
use crate::rules::{Expr, Guard, Head};

impl<D: Settle> Machine<'_, D> {
    /// Runs from the first block to a return. [`Stop::Undefined`] says that the code went astray.
    pub(super) fn run_blocks(&mut self) -> Result<(), Stop> {
        let blocks = &self.subject.code.blocks;
        let mut insts = blocks[0].insts.iter();
        loop {
            let inst = insts.next().expect("a block has a terminator");
            self.fuel = (self.fuel.checked_sub(1)).ok_or_else(|| astray("does not return"))?;
            let first_use = || inst.uses().next().expect("it reads a register");
            match &inst.kind {
                Kind::Isa(instruction) => self.instruction(instruction, inst)?,
                Kind::Entry => {}
                Kind::Copy => {
                    let value = self.read(first_use());
                    self.write(inst.defs[0], value);
                }
                Kind::Call(site) => self.call(site.runtime_name().unwrap_or_default(), inst)?,
                Kind::Asm(_) | Kind::WriteLane(_) | Kind::ReadLane(_) => {
                    return Err(self
                        .subject
                        .unsupported(format!("running {}", inst.kind.name()))
                        .into());
                }
                Kind::Read(place) => {
                    let value = self.read_place(*place, inst.defs[0].width);
                    self.write(inst.defs[0], value);
                }
                Kind::Write(place) => {
                    let value = self.read(first_use());
                    self.write_place(*place, value);
                }
                Kind::Jump(to) => insts = blocks[*to].insts.iter(),
                Kind::Branch(yes, no) => {
                    let test = self.read(Reg {
                        width: 1,
                        ..first_use()
                    });
                    let to = if self.d.settle(test) == 1 { yes } else { no };
                    insts = blocks[*to].insts.iter();
                }
                Kind::Return => return Ok(()),
                Kind::Unreachable => return Err(astray("reaches a block that should never run")),
            }
        }
    }

    fn instruction(&mut self, instruction: &Instruction, inst: &Inst) -> Result<(), Stop> {
        let (result, temps) = inst.defs.split_at(instruction.bank.is_some().into());
        self.destroy(temps);
        // The syntax of a tied operand is the result's register, whichever the operand names.
        let tied = instruction.tied.map(|index| {
            let mut operand = inst.operands[index].clone();
            if let Value::Reg(reg) = &mut operand.value {
                reg.name = result[0].name;
            }
            self.operand(&operand, instruction.operands[index].ty)
        });
        if instruction.writes_early {
            self.destroy(result);
        }
        let mut tied = tied.transpose()?;
        let mut args: SmallVec<[D::Value; 4]> = SmallVec::new();
        for (index, (operand, spec)) in inst.operands.iter().zip(&instruction.operands).enumerate()
        {
            args.push(match tied.take_if(|_| instruction.tied == Some(index)) {
                Some(value) => value,
                None => self.operand(operand, spec.ty)?,
            });
        }
        let value = self.meaning(instruction, &args)?;
        if let Some(&result) = result.first() {
            self.write(result, value);
        }
        self.destroy(temps);
        Ok(())
    }

    fn call(&mut self, symbol: &str, inst: &Inst) -> Result<(), Stop> {
        let Subject { file, callees, .. } = self.subject;
        let convention = file.as_ref().and_then(|file| file.runtime_calls.as_ref());
        let callee = callees.iter().find(|callee| {
            matches!(&callee.encoding, Encoding::Call(own) if **own == *symbol)
                && callee.width == inst.defs[0].width
        });
        let (Some(convention), Some(callee)) = (convention, callee) else {
            return Err(self
                .subject
                .unsupported(format!("running `{symbol}`"))
                .into());
        };
        let (bank, mut next) = (inst.defs[0].bank, convention.first_unit);
        let mut args: SmallVec<[D::Value; 4]> = SmallVec::new();
        for width in callee.operands.iter().map(|spec| spec.ty.bits()) {
            let size = width.div_ceil(32) as u16;
            next = next.next_multiple_of(size) + size;
            args.push(self.read(Reg::physical(next - size, bank, width)));
        }
        let value = self.meaning(callee, &args)?;
        for &unit in &convention.clobbered {
            self.destroy(&[Reg::physical(unit, bank, 32)]);
        }
        self.write(
            Reg::physical(convention.first_unit, bank, callee.width),
            value,
        );
        Ok(())
    }

    fn meaning(&mut self, instruction: &Instruction, args: &[D::Value]) -> Result<D::Value, Stop> {
        let Some(meaning) = &instruction.meaning else {
            let construct = format!(
                "running `{}`, which has no written meaning",
                instruction.name
            );
            return Err(self.subject.unsupported(construct).into());
        };
        let value = self.evaluate(meaning, instruction.width, args)?;
        if let Some(trace) = &mut self.trace {
            trace.push(value);
        }
        Ok(value)
    }

    /// The operand under its form. Where the form's guards fail, that is any value.
    fn operand(&mut self, operand: &Operand, ty: Ty) -> Result<D::Value, Stop> {
        let form = operand
            .form
            .as_ref()
            .expect("a selected operand has a form");
        let inner = form
            .pattern
            .variable_type(ty)
            .expect("a form has a variable")
            .bits();
        let carrier = match operand.value {
            Value::Reg(reg) => self.read(Reg {
                width: inner,
                ..reg
            }),
            Value::Constant { bits, .. } => self.d.constant(inner, bits),
            Value::Symbol(id) => self.d.constant(inner, self.outside.address_of(id)),
            Value::Frame(offset) => self.d.constant(inner, FRAME + u64::from(offset)),
        };
        let mut value = self.evaluate(&form.pattern, ty.bits(), &[carrier])?;
        for guard in &form.guards {
            let Guard::Holds(test) = guard else { continue };
            let holds = self.evaluate(test, 1, &[carrier])?;
            let fails = self.d.not(holds);
            value = self.d.any_if(fails, value);
        }
        Ok(value)
    }

    fn evaluate(
        &mut self,
        expr: &Expr,
        width: u32,
        variables: &[D::Value],
    ) -> Result<D::Value, Stop> {
        let (operator, operands) = match expr {
            Expr::Var(index) => return Ok(variables[*index]),
            Expr::Any => return Ok(self.anything(width)),
            Expr::Const { width, bits } => return Ok(self.d.constant(*width, *bits)),
            Expr::Apply(Head::Op(operator), operands) => (*operator, operands),
            Expr::Apply(Head::Inst { .. }, _) => unreachable!("a meaning names no instruction"),
        };
        let typed = operands.iter().zip(operator.operands());
        let args = typed.map(|(operand, ty)| self.evaluate(operand, ty.bits(), variables));
        let args = args.collect::<Result<SmallVec<[_; 4]>, Stop>>()?;
        match operator.op.is_computable() {
            true => Ok(apply(self.d, self.subject.job.isa.mode, operator, &args)),
            false => self.access(operator, &args),
        }
    }

    /// As in the interpreter, all address spaces share one range of addresses.
    fn access(&mut self, operator: Operator, args: &[D::Value]) -> Result<D::Value, Stop> {
        let width = operator.ty.bits();
        if operator.op.shape() == Shape::CastAddress {
            let wide = self.d.extend(args[2], 64, false);
            return Ok(self.d.extract(wide, 0, width));
        }
        let address = self.d.settle(args[2]);
        let (size, signed) = match operator.op {
            Op::Store => return self.store(address, args[3]).map(|()| args[3]),
            Op::LoadU8 | Op::LoadS8 => (1, operator.op == Op::LoadS8),
            Op::LoadU16 | Op::LoadS16 => (2, operator.op == Op::LoadS16),
            _ => (width / 8, false),
        };
        let loaded = self.load(address, size);
        Ok(self.d.extend(loaded, width, signed))
    }
}
