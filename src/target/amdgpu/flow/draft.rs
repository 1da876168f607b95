//! Makes the instructions that work on whole lane masks.

use std::sync::Arc;

use super::super::registers::EXEC;
use crate::isa::{Bank, Isa, Selectable};
use crate::machine::{self, Inst, Kind, Operand, Reg, Value};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Logic {
    And,
    AndNot,
    Or,
}

pub struct Drafter<'a> {
    pub isa: &'a Isa,
    pub bank: Bank,
    /// The active lanes.
    pub exec: Reg,
    lanes: u32,
}

impl<'a> Drafter<'a> {
    pub fn new(isa: &'a Isa) -> Self {
        let bank = isa.home(1);
        Self {
            isa,
            bank,
            exec: Reg::physical(EXEC, bank, 1),
            lanes: if isa.has("wavefrontsize64") { 64 } else { 32 },
        }
    }

    pub fn new_mask(&self, code: &mut machine::Function) -> Reg {
        code.new_register(self.bank, 1)
    }

    fn entry(&self, name: &str) -> &Selectable {
        let entry = self.isa.instruction(name);
        entry.expect("every cpu has the instructions on masks")
    }

    fn instruction(&self, name: &str, to: Reg, values: &[Value]) -> Inst {
        let entry = self.entry(name);
        let operand = |(&value, forms): (&Value, &Arc<[_]>)| Operand {
            value,
            form: forms.first().cloned(),
        };
        Inst {
            operands: values.iter().zip(&entry.forms).map(operand).collect(),
            ..Inst::new(Kind::Isa(entry.instruction.clone()), &[to], &[])
        }
    }

    pub fn logic(&self, logic: Logic, to: Reg, a: Reg, b: Reg) -> Inst {
        let stem = match logic {
            Logic::And => "and",
            Logic::AndNot => "and_not1",
            Logic::Or => "or",
        };
        let name = format!("mask_{stem}_{}", self.lanes);
        self.instruction(&name, to, &[Value::Reg(a), Value::Reg(b)])
    }

    pub fn clear(&self, to: Reg) -> Inst {
        let name = format!("mask_constant_{}", self.lanes);
        self.instruction(&name, to, &[Value::Constant { width: 1, bits: 0 }])
    }

    /// Starts the life of a register of any bank, without code.
    pub fn undefined(&self, to: Reg) -> Inst {
        self.instruction("undefined", to, &[])
    }
}
