//! The chosen instructions in the names of the source, each with the forms that lost to it.

use std::sync::Arc;

use egg::Id;
use rustc_hash::FxHashMap;

use super::Solution;
use super::names::{Name, Names, spell_constant};
use crate::egraph::{Candidate, Operand, Source, State, Way, in_postorder};
use crate::isa::Instruction;
use crate::machine::Value;
use crate::meaning::Ty;

const MOST_LOSERS: usize = 2;

/// How far a losing form is spelled out.
const DEEPEST_FORM: u32 = 3;

pub struct Line {
    pub instruction: Arc<Instruction>,
    pub class: Id,
    /// The result, the instruction and its operands.
    pub text: String,
    pub cost: f64,
    /// The value of the source that it helps to compute.
    pub serves: Option<Name>,
    /// Each with what it would add to the function's cost.
    pub losers: Vec<(String, f64)>,
}

struct Speller<'s, 'a> {
    solution: &'s Solution<'s, 'a>,
    names: &'s Names<'s, 'a>,
    /// Of the states in use.
    registers: FxHashMap<State, String>,
}

/// Each line comes after those that it needs.
pub fn lines<'a>(solution: &mut Solution<'_, 'a>, names: &Names<'_, 'a>) -> Vec<Line> {
    let roots: Vec<State> = solution.candidates.roots().collect();
    let mut seen = vec![false; solution.classes.len()];
    let order = in_postorder(&solution.extraction, &roots, &mut seen);

    // An alias is no code, so what it stands for takes over its name and its losers.
    let mut own: FxHashMap<State, &Name> = FxHashMap::default();
    let mut served: FxHashMap<State, &Name> = FxHashMap::default();
    let mut losers: FxHashMap<State, Vec<(&Candidate, f64)>> = FxHashMap::default();
    for &state in order.iter().rev() {
        if let Some(name) = names.of(solution.classes[state]) {
            own.insert(state, name);
            served.insert(state, name);
        }
        let chosen = solution.extraction.chosen(state);
        for &need in &chosen.needs {
            served.extend(served.get(&state).map(|&name| (need, name)));
        }
        let mut heir = state;
        if let Way::Alias = chosen.way {
            heir = chosen.needs[0];
            own.extend(own.get(&state).map(|&name| (heir, name)));
        }
        let inherited = losers.remove(&state).unwrap_or_default();
        let all = inherited
            .into_iter()
            .chain(solution.extraction.losers(state));
        losers.entry(heir).or_default().extend(all);
    }

    let mut speller = Speller {
        solution,
        names,
        registers: FxHashMap::default(),
    };
    let (mut lines, mut unnamed) = (Vec::new(), 0);
    for state in order {
        let chosen = solution.extraction.chosen(state);
        let name = own.get(&state).map(|name| name.text.clone());
        let Way::Instruction(instruction, _) = chosen.way else {
            let is_input = matches!(chosen.way, Way::Input(_));
            let name = name.filter(|_| is_input);
            let name = name.unwrap_or_else(|| speller.form(chosen, 1));
            speller.registers.insert(state, name);
            continue;
        };
        let form = speller.form(chosen, 0);
        let mut lost = losers.remove(&state).unwrap_or_default();
        lost.sort_by(|a, b| a.1.total_cmp(&b.1));
        let mut spelled: Vec<(String, f64)> = Vec::new();
        for (loser, extra) in lost {
            let text = speller.form(loser, 0);
            let is_new = text != form && spelled.iter().all(|(known, _)| *known != text);
            if is_new && spelled.len() < MOST_LOSERS {
                spelled.push((text, extra));
            }
        }
        let text = match instruction.bank {
            Some(_) => {
                unnamed += usize::from(name.is_none());
                let name = name.unwrap_or_else(|| format!("t{unnamed}"));
                speller.registers.insert(state, name.clone());
                format!("{name} = {form}")
            }
            None => form,
        };
        lines.push(Line {
            instruction: instruction.clone(),
            class: solution.classes[state],
            text,
            cost: chosen.cost.into(),
            serves: served.get(&state).copied().cloned(),
            losers: spelled,
        });
    }
    lines
}

impl Speller<'_, '_> {
    fn form(&self, candidate: &Candidate, depth: u32) -> String {
        let candidates = self.solution.candidates;
        let (head, operands): (&str, Vec<String>) = match &candidate.way {
            Way::Input(value) => {
                let name = self.names.class_of(*value).and_then(|it| self.names.of(it));
                return name.map_or("input", |name| &name.text).to_owned();
            }
            Way::Alias => return self.state(candidate.needs[0], depth),
            Way::Tuple(parts) => {
                let parts = candidates.parts[parts.clone()].iter();
                (
                    "tuple",
                    parts.map(|&it| self.state(it, depth + 1)).collect(),
                )
            }
            Way::Instruction(instruction, operands) => {
                let operands = candidates.operands[operands.clone()].iter();
                let operands = operands.zip(&instruction.operands);
                let spelled = operands.map(|(operand, spec)| self.operand(operand, spec.ty, depth));
                (&instruction.name, spelled.collect())
            }
        };
        let text = (operands.iter()).fold(head.to_owned(), |text, operand| text + " " + operand);
        if depth > 0 { format!("({text})") } else { text }
    }

    fn state(&self, state: State, depth: u32) -> String {
        match self.registers.get(&state) {
            Some(name) => name.clone(),
            None if depth > DEEPEST_FORM => "...".to_owned(),
            None => self.form(self.solution.extraction.chosen(state), depth),
        }
    }

    fn operand(&self, operand: &Operand, ty: Ty, depth: u32) -> String {
        let carried = |_, ty| match operand.source {
            Source::Register(state) => self.state(state, depth + 1),
            Source::Immediate(Value::Constant { bits, .. }) => spell_constant(bits, ty),
            Source::Immediate(Value::Symbol(id)) => self.names.symbol(id),
            Source::Immediate(Value::Frame(offset)) => format!("frame+{offset}"),
            Source::Immediate(Value::Reg(_)) => unreachable!("a register is no immediate"),
        };
        self.names.expr(&operand.form.pattern, ty, &carried)
    }
}
