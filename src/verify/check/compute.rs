//! Runs one of a target's instructions, from nothing but its written meaning.

use smallvec::SmallVec;

use super::state::{Machine, Sharing, bits_of, parts};
use crate::isa::{Encoding, Instruction};
use crate::machine::{Inst, Operand, Reg, Value};
use crate::meaning::interpret::{Settle, Stop};
use crate::meaning::{Domain, Op, Ty, apply, mask};
use crate::rules::{Expr, Guard, Head};

type Args<D> = SmallVec<[<D as Domain>::Value; 4]>;

/// What an instruction leaves in the bits of a mask that belong to inactive lanes.
#[derive(PartialEq, Eq)]
enum Inactive {
    Zeros,
    /// Its meaning, as for any lane.
    Computed,
    Anything,
}

impl<D: Settle> Machine<'_, D> {
    pub(super) fn instruction(
        &mut self,
        instruction: &Instruction,
        inst: &Inst,
        active: &[u8],
    ) -> Result<(), Stop> {
        if instruction.meaning.is_none() && self.run_unwritten(instruction, inst, active)? {
            return Ok(());
        }
        let meaning = self.meaning(instruction)?;
        let (results, temps) = inst.defs.split_at(instruction.bank.is_some().into());
        let result = results.first().copied();
        self.destroy_registers(temps, active);
        let lanes = result.map_or_else(|| active.into(), |reg| self.runners(reg, active));
        let mask_result = result.filter(|reg| self.sharing(reg.bank) == Sharing::Mask);
        let background = match mask_result {
            Some(_) => self.inactive_bits(instruction, inst, meaning)? & !bits_of(active),
            None => 0,
        };
        let across = self.across_lanes(instruction, inst, meaning, active)?;
        let mut tied: SmallVec<[Option<D::Value>; 8]> = SmallVec::new();
        for &lane in &lanes {
            self.lane = lane;
            tied.push(self.tied(instruction, inst)?);
        }
        if instruction.writes_early && instruction.width <= 64 {
            self.destroy_registers(results, active);
        }
        let mut bits = background;
        for (&lane, tied) in lanes.iter().zip(tied) {
            self.lane = lane;
            let value = match across {
                Some(value) => value,
                None => {
                    let args = self.arguments(instruction, inst, tied)?;
                    if self.wide_access(meaning, inst, &args)? {
                        continue;
                    }
                    self.evaluate(meaning, instruction.width, &args)?
                }
            };
            self.trace.iter_mut().for_each(|trace| trace.push(value));
            match (mask_result, result) {
                (Some(_), _) => bits |= self.d.settle(value) << lane,
                (None, Some(result)) => self.write(result, value),
                (None, None) => {}
            }
        }
        mask_result.inspect(|&result| self.write_mask(result, bits));
        self.destroy_registers(temps, active);
        Ok(())
    }

    pub(super) fn meaning<'b>(&self, instruction: &'b Instruction) -> Result<&'b Expr, Stop> {
        let name = &instruction.name;
        let missing =
            || self.unsupported(format!("running `{name}`, which has no written meaning"));
        instruction.meaning.as_ref().ok_or_else(missing)
    }

    /// The syntax of a tied operand is the result's register, whichever the operand names.
    fn tied(&mut self, instruction: &Instruction, inst: &Inst) -> Result<Option<D::Value>, Stop> {
        let value = instruction.tied.map(|index| {
            let mut operand = inst.operands[index].clone();
            if let Value::Reg(reg) = &mut operand.value {
                reg.name = inst.defs[0].name;
            }
            self.operand(&operand, instruction.operands[index].ty)
        });
        value.transpose()
    }

    pub(super) fn arguments(
        &mut self,
        instruction: &Instruction,
        inst: &Inst,
        tied: Option<D::Value>,
    ) -> Result<Args<D>, Stop> {
        let mut args = Args::<D>::new();
        for (operand, spec) in inst.operands.iter().zip(&instruction.operands) {
            let tied = tied.filter(|_| instruction.tied == Some(args.len()));
            args.push(tied.map_or_else(|| self.operand(operand, spec.ty), Ok)?);
        }
        Ok(args)
    }

    /// The scalar unit works on whole masks, and the vector unit clears the bits of inactive lanes.
    fn inactive(&self, instruction: &Instruction, inst: &Inst) -> Inactive {
        let last = match &instruction.encoding {
            Encoding::Text(lines) => lines.last().map_or("", String::as_str),
            _ => "",
        };
        let is_masked =
            (last.starts_with("s_and_b") || last.starts_with("s_cselect")) && last.contains("exec");
        if !last.starts_with("s_") || is_masked {
            Inactive::Zeros
        } else if inst
            .uses()
            .any(|reg| self.sharing(reg.bank) == Sharing::EachLane)
        {
            Inactive::Anything
        } else {
            Inactive::Computed
        }
    }

    /// The bits that a mask result gets where lanes are inactive.
    fn inactive_bits(
        &mut self,
        instruction: &Instruction,
        inst: &Inst,
        meaning: &Expr,
    ) -> Result<u64, Stop> {
        let size = self.wave.map_or(1, |wave| wave.size);
        let mut left = mask(size.into());
        match self.inactive(instruction, inst) {
            Inactive::Zeros => return Ok(0),
            Inactive::Anything => {
                let any = self.anything(size.into());
                return Ok(self.d.settle(any));
            }
            Inactive::Computed => {}
        }
        let masks: SmallVec<[Reg; 3]> = (inst.uses())
            .filter(|reg| self.sharing(reg.bank) == Sharing::Mask)
            .collect();
        let masks: SmallVec<[u64; 3]> = masks.iter().map(|&reg| self.read_mask(reg)).collect();
        let (mut bits, before) = (0, self.lane);
        // One lane stands for all that have the same operands.
        while left != 0 {
            self.lane = left.trailing_zeros() as u8;
            let like = |own: &u64| {
                if own >> self.lane & 1 == 1 {
                    *own
                } else {
                    !own
                }
            };
            let alike = masks.iter().map(like).fold(left, |all, own| all & own);
            let args = self.arguments(instruction, inst, None)?;
            let value = self.evaluate(meaning, 1, &args)?;
            bits |= alike * self.d.settle(value);
            left &= !alike;
        }
        self.lane = before;
        Ok(bits)
    }

    /// The result of an instruction that reads other lanes.
    fn across_lanes(
        &mut self,
        instruction: &Instruction,
        inst: &Inst,
        meaning: &Expr,
        active: &[u8],
    ) -> Result<Option<D::Value>, Stop> {
        let (Expr::Apply(Head::Op(operator), operands), Some(wave)) = (meaning, self.wave) else {
            return Ok(None);
        };
        let before = self.lane;
        let in_lane = |machine: &mut Self, lane: u8, index: usize| {
            machine.lane = lane;
            let args = machine.arguments(instruction, inst, None)?;
            machine.evaluate(&operands[index], operator.operands()[index].bits(), &args)
        };
        let first = active.first().copied().unwrap_or(0);
        let value = match operator.op {
            Op::Ballot => {
                let mut bits = 0;
                for &lane in active {
                    let bit = in_lane(self, lane, 0)?;
                    bits |= self.d.settle(bit) << lane;
                }
                let width = operator.ty.bits();
                self.d.constant(width, bits & mask(width))
            }
            Op::ReadFirst => in_lane(self, first, 0)?,
            Op::ReadLane => {
                let lane = in_lane(self, first, 1)?;
                let lane = self.d.settle(lane) % u64::from(wave.size);
                in_lane(self, lane as u8, 0)?
            }
            _ => return Ok(None),
        };
        self.lane = before;
        Ok(Some(value))
    }

    /// Moves a tuple word by word, if that is what the instruction does.
    fn wide_access(
        &mut self,
        meaning: &Expr,
        inst: &Inst,
        args: &[D::Value],
    ) -> Result<bool, Stop> {
        let Expr::Apply(Head::Op(operator), operands) = meaning else {
            return Ok(false);
        };
        if operator.ty.bits() <= 64 {
            return Ok(false);
        }
        let tuple = match (operator.op, operands.get(3)) {
            (Op::Load, _) => Value::Reg(inst.defs[0]),
            (Op::Store, Some(&Expr::Var(index))) => inst.operands[index].value,
            _ => return Err(self.unsupported(format!("running `{operator}`"))),
        };
        let Value::Reg(tuple) = tuple else {
            return Err(self.unsupported(format!("running `{operator}` of a constant")));
        };
        let address = self.evaluate(&operands[2], operator.from.bits(), args)?;
        let address = self.d.settle(address);
        for (offset, part) in parts(tuple.part(0, operator.ty.bits())) {
            let at = address.wrapping_add(offset.into());
            if operator.op == Op::Load {
                let word = self.load(at, 4);
                self.write(part, word);
            } else {
                let word = self.read(part);
                self.store(at, word)?;
            }
        }
        Ok(true)
    }

    /// The operand under its form. Where the form's guards fail, that is any value.
    /// A tuple is no value, and is left for its instruction to read.
    fn operand(&mut self, operand: &Operand, ty: Ty) -> Result<D::Value, Stop> {
        if ty.bits() > 64 {
            return Ok(self.d.constant(64, 0));
        }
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
            Value::Symbol(id) => self.d.constant(inner, self.subject.globals.address_of(id)),
            Value::Frame(offset) => self.d.constant(inner, self.stack.frame + u64::from(offset)),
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

    pub(super) fn evaluate(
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
        let args = args.collect::<Result<Args<D>, Stop>>()?;
        match operator.op {
            op if op.is_computable() => {
                Ok(apply(self.d, self.routine.job.isa.mode, operator, &args))
            }
            op if op.touches_memory() || op == Op::CastAddress => self.access(operator, &args),
            Op::LaneId if self.wave.is_some() => Ok(self.d.constant(32, self.lane.into())),
            // The group is this one wave, whose lanes keep in step.
            Op::Barrier if self.wave.is_some() => Ok(args[0]),
            _ => Err(self.unsupported(format!("running `{operator}` here"))),
        }
    }
}
