//! Runs each instruction under qemu, in every form of its operands, and compares it with its meaning.

use std::fmt::Write;
use std::path::Path;
use std::process::Command;
use std::sync::Arc;

use quickcheck::Gen;

use super::frame::Layout;
use super::pack::pack;
use super::registers::Register;
use super::step::Step;
use super::translate::Translator;
use super::unit::Unit;
use crate::error::Span;
use crate::ir::Module;
use crate::isa::{Bank, Carrier, Encoding, Form, Isa, Selectable};
use crate::machine::{Function, Inst, Kind, Operand, Reg, Value};
use crate::meaning::{self, Choices, Concrete, Mode, Op, Ty, Word, mask};
use crate::rules::{Expr, Guard, Head};
use crate::verify::inputs;

const TRIALS: usize = 60;
/// How many values are drawn for a form before its guard is given up.
const DRAWS: usize = 3000;
const FIRST_PREDICATE: u16 = 32;
const RESULT_UNIT: u16 = 8;

fn evaluate(expr: &Expr, variables: &[Word], domain: &mut Concrete) -> Word {
    match expr {
        Expr::Var(index) => variables[*index],
        Expr::Const { width, bits } => Word::new(*width, *bits),
        Expr::Apply(Head::Op(operator), args) => {
            let args: Vec<Word> = args
                .iter()
                .map(|arg| evaluate(arg, variables, domain))
                .collect();
            meaning::apply(domain, Mode::default(), *operator, &args)
        }
        _ => panic!("{expr:?} is no computable meaning"),
    }
}

/// Whether the meaning shifts by a whole width or more, which may give any value.
fn shifts_too_far(meaning: &Expr, variables: &[Word]) -> bool {
    let mut found = false;
    meaning.walk(&mut |part| {
        if let Expr::Apply(Head::Op(operator), args) = part
            && matches!(operator.op, Op::Shl | Op::LShr | Op::AShr)
        {
            let counts = evaluate(&args[1], variables, &mut Concrete::default()).bits();
            let width = u64::from(operator.ty.lane.bits());
            found |= operator.ty.split(counts).any(|count| count >= width);
        }
    });
    found
}

/// A value of the form's variable that meets its guards.
fn draw(random: &mut Gen, form: &Form, ty: Ty) -> Option<Word> {
    let holds = |word: &Word| {
        form.guards.iter().all(|guard| match guard {
            Guard::Holds(test) => !evaluate(test, &[*word], &mut Concrete::default()).is_zero(),
            Guard::Constant(_) => true,
        })
    };
    let candidate = |_| {
        let bits = match inputs::below(random, 8) {
            0 => ty.splat(inputs::value(random, ty.scalar())),
            1 => inputs::uniform(random) & 0x3ff,
            _ => inputs::value(random, ty),
        };
        Word::new(ty.bits(), bits)
    };
    (0..DRAWS).map(candidate).find(holds)
}

/// One instruction on one set of operands.
struct Trial {
    inst: Inst,
    /// The value of each operand, under its form.
    values: Vec<Word>,
    /// The steps that fill its registers.
    setup: Vec<Step>,
}

impl Trial {
    fn new(random: &mut Gen, isa: &Isa, selectable: &Selectable) -> Option<Self> {
        let instruction = &selectable.instruction;
        let register = |bank: Bank, width: u32, general: u16, predicate: u16| {
            let unit = if bank == isa.bank("p") {
                FIRST_PREDICATE + predicate
            } else {
                general
            };
            Reg::physical(unit, bank, width)
        };
        let mut trial = Self {
            inst: Inst::new(Kind::Isa(instruction.clone()), &[], &[]),
            values: Vec::new(),
            setup: Vec::new(),
        };
        for (index, (spec, forms)) in (0..).zip(instruction.operands.iter().zip(&selectable.forms))
        {
            let form = random.choose(forms)?;
            let ty = form.pattern.variable_type(spec.ty)?;
            let mut word = draw(random, form, ty)?;
            // Few random counts would be in range.
            if matches!(&*spec.name, "n" | "counts") && form.guards.is_empty() {
                let longest = ty.splat(u64::from(ty.lane.bits() - 1));
                word = Word::new(ty.bits(), word.bits() & longest);
            }
            let (width, bits) = (ty.bits(), word.bits());
            let value = match form.carrier {
                Carrier::Register(bank) => {
                    let reg = register(bank, width, 2 * index, index);
                    trial.fill(
                        Register::of(reg),
                        bits | inputs::uniform(random) & !mask(width),
                    );
                    Value::Reg(reg)
                }
                Carrier::Constant => Value::Constant { width, bits },
                Carrier::Symbol | Carrier::Frame => return None,
            };
            let form = Some(form.clone());
            trial.values.push(evaluate(
                &form.as_ref()?.pattern,
                &[word],
                &mut Concrete::default(),
            ));
            trial.inst.operands.push(Operand { value, form });
        }
        if shifts_too_far(instruction.meaning.as_ref()?, &trial.values) {
            return None;
        }
        // The result may share a register with an operand, unless it is written early.
        let any_operand = || inputs::below(random, RESULT_UNIT as usize / 2 + 1);
        let shared = instruction
            .tied
            .or((!instruction.writes_early).then(any_operand));
        let unit = shared.map_or(RESULT_UNIT, |index| 2 * index as u16);
        trial.inst.defs.push(register(
            instruction.bank?,
            instruction.width,
            unit,
            unit / 2 % 3,
        ));
        for (index, (_, bank, width)) in (1..).zip(&instruction.temps) {
            trial
                .inst
                .defs
                .push(register(*bank, *width, RESULT_UNIT + 2 * index, 3));
        }
        Some(trial)
    }

    fn fill(&mut self, register: Register, bits: u64) {
        let mut add = |line: String| self.setup.push(Step::line(&line, Unit::Alu));
        if register.letter() == 'p' {
            let test = if bits & 1 == 1 { "eq" } else { "gt" };
            return add(format!("{register} = cmp.{test}(r29,r29)"));
        }
        for (unit, half) in register.units().zip([bits, bits >> 32]) {
            add(format!("r{unit} = ##{}", half as i32));
        }
    }

    /// Leaves the result in the eight bytes at r27, and moves r27 on.
    fn steps(&self, translator: &Translator) -> Vec<Step> {
        let mut steps = self.setup.clone();
        translator.add(&self.inst, &mut steps);
        let mut result = Register::of(self.inst.defs[0]);
        if result.letter() == 'p' {
            steps.push(Step::line(&format!("r26 = {result}"), Unit::Xtype));
            result = Register::one(26);
        }
        let store = if result.count == 2 { "memd" } else { "memw" };
        steps.push(Step::line(
            &format!("{store}(r27+#0) = {result}"),
            Unit::Store,
        ));
        steps.push(Step::line("r27 = add(r27,#8)", Unit::Alu));
        steps
    }

    fn allows(&self, result: u64) -> bool {
        let instruction = self.inst.instruction().expect("it was selected");
        let meaning = instruction.meaning.as_ref().expect("it has a meaning");
        let result = result & mask(instruction.width);
        let choices = Choices::with_hints(vec![result]);
        let mut domain = Concrete { choices };
        while evaluate(meaning, &self.values, &mut domain).bits() != result {
            if !domain.choices.advance() {
                return false;
            }
        }
        true
    }
}

fn run_tool(folder: &Path, command: &str) -> Vec<u8> {
    let mut words = command.split(' ');
    let tool = words.next().expect("a command has a name");
    let output = Command::new(tool).args(words).current_dir(folder).output();
    let output = output.unwrap_or_else(|error| panic!("this test needs {tool}: {error}"));
    let complaint = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{tool} failed: {complaint:.4000}");
    output.stdout
}

/// The result of each trial.
fn run(trials: &[Trial]) -> Vec<u64> {
    let layout =
        Layout::new(&Function::default(), false, None, Span::default()).expect("it is empty");
    let translator = Translator {
        module: &Module::default(),
        layout: &layout,
        call_marks: "",
        clobbered: 0,
    };
    let size = 8 * trials.len();
    let mut text = format!(".lcomm results,{size},8\n.globl _start\n_start: r27 = ##results\n");
    for packet in trials
        .iter()
        .flat_map(|trial| pack(&trial.steps(&translator)))
    {
        _ = write!(text, "{packet}");
    }
    // Linux's `write` and `exit`.
    _ = writeln!(
        text,
        "r0 = #1\nr1 = ##results\nr2 = ##{size}\nr6 = #64\ntrap0(#1)"
    );
    _ = writeln!(text, "r0 = #0\nr6 = #93\ntrap0(#1)");

    let folder = tempfile::tempdir().expect("a temporary folder can be made");
    let folder = folder.path();
    std::fs::write(folder.join("all.s"), text).expect("the folder can be written");
    run_tool(
        folder,
        "llvm-mc-22 -triple=hexagon -mcpu=hexagonv67 -mattr=+audio -filetype=obj all.s -o all.o",
    );
    run_tool(folder, "ld.lld-22 all.o -o all");
    let output = run_tool(folder, "qemu-hexagon all");
    let (results, _) = output.as_chunks();
    results.iter().copied().map(u64::from_le_bytes).collect()
}

#[test]
fn instructions_do_what_they_mean() {
    let library = super::FAMILY.library();
    let mut features = library.cpu("hexagonv67").expect("it is a cpu");
    features.set("audio", true);
    let isa = Isa::new(Arc::clone(library), features);
    let mut random = Gen::from_size_and_seed(1, 1);
    let mut trials = Vec::new();
    for selectable in isa.instructions().into_iter().map(|id| isa.selectable(id)) {
        let instruction = &selectable.instruction;
        let is_inline = matches!(instruction.encoding, Encoding::Text(_));
        let is_computed = !instruction.effect && instruction.meaning.is_some();
        if is_inline && is_computed && &*instruction.name != "frame-address" {
            let before = trials.len();
            trials.extend((0..TRIALS).filter_map(|_| Trial::new(&mut random, &isa, selectable)));
            assert!(
                trials.len() > before,
                "no operands fit {}",
                instruction.name
            );
        }
    }

    let results = run(&trials);
    assert_eq!(results.len(), trials.len());
    let wrong = trials
        .iter()
        .zip(results)
        .filter(|(trial, result)| !trial.allows(*result));
    let describe = |(trial, result): (&Trial, u64)| {
        let name = &trial.inst.instruction().expect("it was selected").name;
        let values: Vec<u64> = trial.values.iter().map(|word| word.bits()).collect();
        format!("{name} of {values:x?} gives {result:x}")
    };
    let wrong: Vec<String> = wrong.map(describe).collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
