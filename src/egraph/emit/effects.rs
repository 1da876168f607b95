//! The machine code of the skeleton's effects.

use super::{Emitter, Input};
use crate::egraph::candidates::{State, Way};
use crate::isa::abi::Location;
use crate::machine::{Inst, Kind, Reg};
use crate::prepare::{Effect, Port, Request, ValueId};

impl Emitter<'_> {
    pub(super) fn selected_effect(&mut self, effect: &Effect, state: State) {
        let chosen = self.extraction.chosen(state);
        self.values(&chosen.needs);
        let Way::Instruction(instruction, operands) = &chosen.way else {
            unreachable!("an effect is an instruction")
        };
        if let Some(register) = self.instruction(instruction, operands, Some(effect)) {
            self.define(&effect.results, register);
        }
    }

    /// Makes `results` the consecutive parts of `whole`.
    fn define(&mut self, results: &[ValueId], whole: Reg) {
        let mut unit = 0;
        for &result in results {
            let width = self.task.program.width(result);
            self.inputs[result] = Input::In(whole.part(unit, width));
            unit += width.div_ceil(32) as u8;
        }
    }

    pub(super) fn requested_effect(&mut self, effect: &Effect, request: &Request, args: &[State]) {
        self.values(args);
        // Each result that starts a register, with those that lie further on in it.
        let mut groups: Vec<(Port, &[ValueId], Reg)> = Vec::new();
        let mut rest = effect.results.as_slice();
        let mut registers: Vec<Reg> = Vec::new();
        for ports in request
            .results
            .chunk_by(|_, next| matches!(next, Port::Further))
        {
            let results = rest
                .split_off(..ports.len())
                .expect("each result has a port");
            let width = results
                .iter()
                .map(|&part| self.task.program.width(part))
                .sum();
            let register = match ports[0] {
                Port::At(bank, Location::Register(unit)) => Reg::physical(unit, bank, width),
                Port::At(bank, _) | Port::Free(bank) => self.code.new_register(bank, width),
                Port::Tied(_) | Port::Further => unreachable!("a result names its bank"),
            };
            registers.extend(ports.iter().map(|_| register));
            groups.push((ports[0], results, register));
        }

        let is_in_memory = |port: &Port| matches!(port, Port::At(_, Location::Memory(_)));
        let passed = || request.args.iter().zip(args);
        let mut uses = Vec::new();
        // Memory comes first, so that the physical registers are filled right before the instruction.
        for (port, &state) in passed()
            .filter(|(port, _)| is_in_memory(port))
            .chain(passed().filter(|(port, _)| !is_in_memory(port)))
        {
            let source = self.register(state);
            uses.extend(match *port {
                Port::At(_, location) => self.send(location, source),
                Port::Tied(result) => {
                    let overwritten = registers[result].part(0, source.width);
                    self.insts.push(Inst::copy(overwritten, source));
                    Some(overwritten)
                }
                Port::Free(_) | Port::Further => Some(source),
            });
        }
        let in_registers = groups.iter().filter(|(port, ..)| !is_in_memory(port));
        let defs: Vec<Reg> = in_registers.map(|&(.., register)| register).collect();
        self.insts.push(Inst {
            reorderable: effect.only_reads,
            region: effect.region,
            ..Inst::new(request.kind.clone(), &defs, &uses)
        });

        groups.sort_by_key(|(port, ..)| is_in_memory(port));
        for (port, results, register) in groups {
            let whole = match port {
                Port::At(_, Location::Register(_)) => self.copy_of(register),
                Port::At(_, Location::Memory(place)) => {
                    self.insts
                        .push(Inst::new(Kind::Read(place), &[register], &[]));
                    register
                }
                _ => register,
            };
            self.define(results, whole);
        }
    }
}
