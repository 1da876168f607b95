//! Each pure instruction of a cpu, under random forms and on edge inputs, for hardware to run.

use std::sync::Arc;

use quickcheck::Gen;

use crate::isa::{Bank, Carrier, Encoding, Form, Instruction, Isa, Selectable};
use crate::machine::{Inst, Kind, Operand, Reg, Value};
use crate::meaning::{Concrete, Domain, Format, Mode, Op, Ty, apply, mask};
use crate::rules::{Expr, Guard, Head};
use crate::verify::inputs::{Inputs, below, uniform};
use crate::verify::partial::Partial;

/// How many values are drawn for a form before its guard is given up.
const DRAWS: usize = 2000;
/// How many sets of forms are drawn for each case that is wanted.
const ATTEMPTS: usize = 50;

pub struct Case {
    pub instruction: Arc<Instruction>,
    /// Each operand's form, and the type of the form's variable.
    forms: Vec<(Arc<Form>, Ty)>,
    /// The variables' bits. A constant is the same in every row.
    pub rows: Vec<Vec<u64>>,
    mode: Mode,
}

fn evaluate<D: Domain>(d: &mut D, mode: Mode, expr: &Expr, variables: &[D::Value]) -> D::Value {
    match expr {
        Expr::Var(index) => variables[*index],
        Expr::Const { width, bits } => d.constant(*width, *bits),
        Expr::Apply(Head::Op(operator), args) => {
            let args: Vec<_> = args
                .iter()
                .map(|arg| evaluate(d, mode, arg, variables))
                .collect();
            apply(d, mode, *operator, &args)
        }
        _ => panic!("{expr:?} is no computable meaning"),
    }
}

fn is_pure(selectable: &&Selectable) -> bool {
    let instruction = &selectable.instruction;
    let is_placed = |form: &Arc<Form>| matches!(form.carrier, Carrier::Symbol | Carrier::Frame);
    matches!(instruction.encoding, Encoding::Text(_))
        && matches!(&instruction.meaning, Some(meaning) if !matches!(meaning, Expr::Apply(Head::Op(root), _) if !root.op.is_computable()))
        && !selectable
            .forms
            .iter()
            .any(|forms| forms.iter().all(is_placed))
}

/// Up to `each` cases of every pure instruction, and at least one.
pub fn cases(isa: &Isa, each: usize, rows: usize) -> Vec<Case> {
    let mut random = Gen::from_size_and_seed(1, 1);
    let mut cases = Vec::new();
    for selectable in isa
        .instructions()
        .into_iter()
        .map(|id| isa.selectable(id))
        .filter(is_pure)
    {
        let before = cases.len();
        let drawn = (0..each * ATTEMPTS)
            .filter_map(|_| Case::draw(&mut random, isa.mode, selectable, rows));
        cases.extend(drawn.take(each));
        assert!(
            cases.len() > before,
            "no operands fit {}",
            selectable.instruction.name
        );
    }
    cases
}

impl Case {
    fn draw(random: &mut Gen, mode: Mode, selectable: &Selectable, rows: usize) -> Option<Self> {
        let instruction = selectable.instruction.clone();
        let (mut forms, mut left) = (Vec::new(), selectable.limits);
        for (spec, options) in instruction.operands.iter().zip(&selectable.forms) {
            let form = random
                .choose(options)
                .filter(|form| matches!(form.carrier, Carrier::Register(_) | Carrier::Constant))?;
            for (left, used) in left.iter_mut().zip(form.uses) {
                *left = left.checked_sub(used)?;
            }
            forms.push((form.clone(), form.pattern.variable_type(spec.ty)?));
        }
        let mut constants = Vec::new();
        instruction.meaning.as_ref()?.walk(&mut |part| {
            if let Expr::Const { width, bits } = part {
                constants.push((*width, *bits));
            }
        });
        let inputs = Inputs::near(constants);
        let mut case = Self {
            instruction,
            forms,
            rows: Vec::new(),
            mode,
        };
        for _ in 0..rows {
            let mut row = Vec::new();
            for (index, (form, ty)) in case.forms.iter().enumerate() {
                let mut candidates = (0..DRAWS).map(|_| match below(random, 16) {
                    0 => uniform(random) & mask(ty.bits().min(10)),
                    _ => inputs.draw(random, *ty, &row),
                });
                let bits = match case
                    .rows
                    .first()
                    .filter(|_| form.carrier == Carrier::Constant)
                {
                    Some(first) => first[index],
                    None => candidates.find(|&bits| case.meets_guards(form, *ty, bits))?,
                };
                row.push(bits);
            }
            case.rows.push(row);
        }
        Some(case)
    }

    fn meets_guards(&self, form: &Form, ty: Ty, bits: u64) -> bool {
        let mut d = Concrete::default();
        let variable = [d.constant(ty.bits(), bits)];
        form.guards.iter().all(|guard| match guard {
            Guard::Holds(test) => !evaluate(&mut d, self.mode, test, &variable).is_zero(),
            Guard::Constant(_) => true,
        })
    }

    /// `register` gives a new register of a bank and a width.
    pub fn inst(&self, mut register: impl FnMut(Bank, u32) -> Reg) -> Inst {
        let own = &self.instruction;
        let mut inst = Inst::new(Kind::Isa(own.clone()), &[], &[]);
        let temps = own.temps.iter().map(|&(_, bank, width)| (bank, width));
        let defs = own
            .bank
            .map(|bank| (bank, own.width))
            .into_iter()
            .chain(temps);
        inst.defs = defs.map(|(bank, width)| register(bank, width)).collect();
        for (index, ((form, ty), &bits)) in self.forms.iter().zip(&self.rows[0]).enumerate() {
            let width = ty.bits();
            let value = match form.carrier {
                Carrier::Register(_) if own.tied == Some(index) => {
                    Value::Reg(inst.defs[0].part(0, width))
                }
                Carrier::Register(bank) => Value::Reg(register(bank, width)),
                _ => Value::Constant { width, bits },
            };
            inst.operands.push(Operand {
                value,
                form: Some(form.clone()),
            });
        }
        inst
    }

    /// Hardware flushes a result that only rounding takes up to the least normal number. The meanings round first.
    fn is_flushed_early(&self, meant: <Partial as Domain>::Value, result: u64) -> bool {
        let mut rounds = false;
        self.instruction.meaning.iter().for_each(|meaning| {
            meaning.walk(&mut |part| {
                rounds |= matches!(part, Expr::Apply(Head::Op(own), _)
                    if own.ty == Ty::F32 && matches!(own.op, Op::FMul | Op::Fma | Op::FDiv | Op::FpTrunc));
            });
        });
        let least = Format::F32.least_normal();
        self.mode.flush_f32 && rounds && result << 33 == 0 && meant.covers(result | least)
    }

    /// A complaint, unless the meaning allows this result for the row.
    pub fn judge(&self, row: &[u64], result: u64) -> Option<String> {
        let Instruction {
            name,
            meaning,
            width,
            ..
        } = &*self.instruction;
        let (mut d, result) = (Partial::default(), result & mask(*width));
        loop {
            let operands = self.forms.iter().zip(row).map(|((form, ty), &bits)| {
                let variable = d.constant(ty.bits(), bits);
                evaluate(&mut d, self.mode, &form.pattern, &[variable])
            });
            let operands: Vec<_> = operands.collect();
            let meant = evaluate(&mut d, self.mode, meaning.as_ref()?, &operands);
            if meant.covers(result) || self.is_flushed_early(meant, result) {
                return None;
            }
            if !d.choices.advance() {
                let forms: Vec<&str> = self
                    .forms
                    .iter()
                    .map(|(form, _)| form.text.as_str())
                    .collect();
                return Some(format!(
                    "{name} {forms:?} of {row:x?} gives {result:x}, and not {:x}",
                    meant.parts().0
                ));
            }
        }
    }
}
