//! Writes the extracted values and the skeleton as machine code with virtual registers.

mod effects;

use std::ops::Range;
use std::sync::Arc;

use cranelift_entity::SecondaryMap;

use super::Task;
use super::candidates::{Candidates, Demands, Operand, Source, State, Way};
use super::extract::Extraction;
use super::place::{in_postorder, place};
use crate::isa::abi::{Location, Place};
use crate::isa::{Encoding, Instruction};
use crate::machine::{self, CallSite, Inst, Kind, Name, Reg};
use crate::prepare::{Action, Block, Effect, Exit, Transfer, ValueId};

/// Where an input is to be found.
#[derive(Clone, Copy, Default)]
enum Input {
    #[default]
    NotYetDefined,
    In(Reg),
    /// An argument that is read where it is first needed.
    At(Place),
}

struct Emitter<'a> {
    task: Task<'a>,
    candidates: &'a Candidates<'a>,
    extraction: &'a Extraction<'a>,
    code: machine::Function,
    insts: Vec<Inst>,
    registers: Vec<Option<Reg>>,
    visited: Vec<bool>,
    inputs: SecondaryMap<ValueId, Input>,
    /// For each parameter, the register that the edges write. The block copies it on entry, so an
    /// edge never overwrites a value that is still in use.
    inboxes: SecondaryMap<ValueId, Option<Reg>>,
}

pub fn emit<'a>(
    task: Task<'a>,
    candidates: &'a Candidates<'a>,
    extraction: &'a Extraction<'a>,
) -> machine::Function {
    let free_hoisting = task.isa.library.costs.free_hoisting;
    let placement = place(task.program, candidates, extraction, free_hoisting);
    let mut emitter = Emitter {
        task,
        candidates,
        extraction,
        code: machine::Function {
            frame: task.program.frame,
            ..machine::Function::default()
        },
        insts: Vec::new(),
        registers: vec![None; candidates.of.len()],
        visited: vec![false; candidates.of.len()],
        inputs: SecondaryMap::new(),
        inboxes: SecondaryMap::new(),
    };
    emitter.entry();
    for (index, block) in task.program.blocks.iter().enumerate() {
        emitter
            .insts
            .reserve(placement.states[index].len() + block.effects.len() + 2);
        emitter.block(block, &candidates.demands[index], &placement.states[index]);
        let insts = std::mem::take(&mut emitter.insts);
        emitter.code.blocks.push(machine::Block {
            insts,
            loop_depth: placement.loop_depths[index],
            is_divergent: block.is_divergent,
            stays_rolled: block.stays_rolled,
            ..machine::Block::default()
        });
    }
    emitter.code
}

impl Emitter<'_> {
    fn register(&self, state: State) -> Reg {
        self.registers[state].expect("a value is placed above its users")
    }

    fn copy_of(&mut self, source: Reg) -> Reg {
        let copy = self.code.new_register(source.bank, source.width);
        self.insts.push(Inst::copy(copy, source));
        copy
    }

    fn inbox(&mut self, param: ValueId) -> Reg {
        let (bank, width) = (
            self.task.program.bank(param, self.task.isa),
            self.task.program.width(param),
        );
        *self.inboxes[param].get_or_insert_with(|| self.code.new_register(bank, width))
    }

    fn entry(&mut self) {
        self.insts.push(Inst::new(Kind::Entry, &[], &[]));
        for &Transfer {
            value,
            bank,
            location,
        } in &self.task.program.arguments
        {
            self.inputs[value] = match location {
                Location::Memory(place) => Input::At(place),
                Location::Register(unit) => {
                    let physical = Reg::physical(unit, bank, self.task.program.width(value));
                    self.insts[0].defs.push(physical);
                    Input::In(self.copy_of(physical))
                }
            };
        }
    }

    fn block(&mut self, block: &Block, demands: &Demands, placed: &[State]) {
        for &param in &block.params {
            let inbox = self.inbox(param);
            self.inputs[param] = Input::In(self.copy_of(inbox));
        }
        for (effect, states) in block.effects.iter().zip(&demands.effects) {
            match &effect.action {
                Action::Apply(_) => self.selected_effect(effect, states[0]),
                Action::Machine(request) => self.requested_effect(effect, request, states),
            }
        }
        self.values(placed);
        let params = block
            .exit
            .edges()
            .iter()
            .flat_map(|edge| &self.task.program.blocks[edge.to].params);
        for (&param, &state) in params.zip(&demands.edges) {
            let inbox = self.inbox(param);
            self.insts.push(match (state, self.task.isa.undefined()) {
                (Some(state), _) => Inst::copy(inbox, self.register(state)),
                (None, any) => Inst::new(
                    Kind::Isa(any.expect("it needs no state for that reason").clone()),
                    &[inbox],
                    &[],
                ),
            });
        }
        let mut operands: Vec<Reg> = demands
            .exit
            .iter()
            .map(|&state| self.register(state))
            .collect();
        let kind = match &block.exit {
            Exit::Jump(edge) => Kind::Jump(edge.to),
            Exit::Branch(_, [yes, no]) => Kind::Branch(yes.to, no.to),
            Exit::Unreachable => Kind::Unreachable,
            Exit::Return(results) => {
                operands = results
                    .iter()
                    .zip(operands)
                    .filter_map(|(result, source)| self.send(result.location, source))
                    .collect();
                Kind::Return
            }
        };
        self.insts.push(Inst::new(kind, &[], &operands));
    }

    /// Gives the physical register, if the result leaves in one.
    fn send(&mut self, location: Location, source: Reg) -> Option<Reg> {
        match location {
            Location::Memory(place) => {
                self.insts
                    .push(Inst::new(Kind::Write(place), &[], &[source]));
                None
            }
            Location::Register(unit) => {
                let physical = Reg::physical(unit, source.bank, source.width);
                self.insts.push(Inst::copy(physical, source));
                Some(physical)
            }
        }
    }

    /// Computes those of `states`, and of what they need, that no dominator has computed.
    fn values(&mut self, states: &[State]) {
        for state in in_postorder(self.extraction, states, &mut self.visited) {
            let chosen = self.extraction.chosen(state);
            self.registers[state] = match chosen.way {
                Way::Alias => self.registers[chosen.needs[0]],
                Way::Tuple(ref parts) => Some(self.tuple(&self.candidates.parts[parts.clone()])),
                Way::Instruction(instruction, ref operands) => {
                    self.instruction(instruction, operands, None)
                }
                Way::Input(input) => match self.inputs[input] {
                    Input::In(register) => Some(register),
                    Input::NotYetDefined => unreachable!("no late member is extracted"),
                    Input::At(place) => {
                        let register = self.code.new_register(
                            self.candidates.bank(state),
                            self.task.program.width(input),
                        );
                        self.insts
                            .push(Inst::new(Kind::Read(place), &[register], &[]));
                        Some(register)
                    }
                },
            };
        }
    }

    fn tuple(&mut self, parts: &[State]) -> Reg {
        let parts: Vec<Reg> = parts.iter().map(|&part| self.register(part)).collect();
        let whole = self
            .code
            .new_register(parts[0].bank, parts.iter().map(|part| part.width).sum());
        let mut unit = 0;
        for part in parts {
            self.insts
                .push(Inst::copy(whole.part(unit, part.width), part));
            unit += part.width.div_ceil(32) as u8;
        }
        whole
    }

    fn instruction(
        &mut self,
        instruction: &Arc<Instruction>,
        operands: &Range<usize>,
        effect: Option<&Effect>,
    ) -> Option<Reg> {
        let operands =
            self.candidates.operands[operands.clone()]
                .iter()
                .map(|&Operand { form, source }| machine::Operand {
                    form: Some(form.clone()),
                    value: match source {
                        Source::Register(state) => machine::Value::Reg(self.register(state)),
                        Source::Immediate(value) => value,
                    },
                });
        let mut inst = Inst {
            operands: operands.collect(),
            reorderable: effect.is_some_and(|effect| effect.only_reads),
            region: effect.map(|effect| effect.region).unwrap_or_default(),
            ..Inst::new(Kind::Isa(instruction.clone()), &[], &[])
        };
        let (width, sources): (u32, smallvec::SmallVec<[Reg; 3]>) =
            (instruction.width, inst.uses().collect());
        match (&instruction.encoding, instruction.bank) {
            // The upper half of a pair has no neighbour of its own to widen into.
            (Encoding::View(0), Some(bank))
                if width > 32 && matches!(sources[0].name, Name::Virtual(_, 1..)) =>
            {
                Some(Reg {
                    bank,
                    width,
                    ..self.copy_of(sources[0])
                })
            }
            (Encoding::View(unit), Some(bank)) => Some(Reg {
                bank,
                ..sources[0].part(*unit, width)
            }),
            (Encoding::Pair, Some(bank)) => {
                let pair = self.code.new_register(bank, width);
                self.insts
                    .push(Inst::copy(pair.part(0, width / 2), sources[1]));
                self.insts
                    .push(Inst::copy(pair.part(1, width / 2), sources[0]));
                Some(pair)
            }
            (Encoding::Call(symbol), Some(bank)) => {
                let first_unit = self
                    .task
                    .runtime_calls
                    .expect("a target with calls has a convention for them")
                    .first_unit;
                Some(self.call(symbol, &sources, Reg::physical(first_unit, bank, width)))
            }
            (_, bank) => {
                let result = bank.map(|bank| self.code.new_register(bank, width));
                if let (Some(tied), Some(result)) = (instruction.tied, result)
                    && let machine::Value::Reg(source) = &mut inst.operands[tied].value
                {
                    let overwritten = result.part(0, source.width);
                    self.insts.push(Inst::copy(overwritten, *source));
                    *source = overwritten;
                }
                let temps = instruction
                    .temps
                    .iter()
                    .map(|&(_, bank, width)| self.code.new_register(bank, width));
                inst.defs = result.into_iter().chain(temps).collect();
                self.insts.push(inst);
                result
            }
        }
    }

    /// The arguments take the units from the result's first one on.
    fn call(&mut self, symbol: &Arc<str>, args: &[Reg], result: Reg) -> Reg {
        let mut next = result.unit();
        let mut passed = Vec::new();
        for &arg in args {
            let size = arg.width.div_ceil(32) as u16;
            let physical = Reg::physical(next.next_multiple_of(size), arg.bank, arg.width);
            next = physical.unit() + size;
            self.insts.push(Inst::copy(physical, arg));
            passed.push(physical);
        }
        self.insts.push(Inst::new(
            Kind::Call(Arc::new(CallSite::of_runtime(symbol.clone()))),
            &[result],
            &passed,
        ));
        self.copy_of(result)
    }
}
