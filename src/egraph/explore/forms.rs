//! Turns one match of an instruction into candidates, one for each way to give it its operands.

use std::ops::Range;
use std::sync::Arc;

use cranelift_entity::EntityRef;
use egg::Id;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Explorer;
use crate::egraph::candidates::{Operand, Source};
use crate::egraph::node::Label;
use crate::isa::{Bank, Carrier, Form, Resources, Selectable};
use crate::machine;
use crate::rules::{Expr, Kinds};

/// The most combinations of operand forms that are tried for one match of an instruction.
const MOST_COMBINATIONS: usize = 256;

/// How many lists of options are remembered at a time.
const MOST_LISTS: usize = 4096;

/// Remembers the ways that a class can be an operand, for each list of forms that was asked about.
#[derive(Default)]
pub struct Options<'a> {
    operands: Vec<Operand<'a>>,
    /// By class and by the address of a list of forms, a range of the operands.
    lists: FxHashMap<(Id, *const Arc<Form>), Range<usize>>,
}

impl Options<'_> {
    /// The users of a class are mostly explored one soon after another, so old lists seldom serve again.
    pub fn forget_if_full(&mut self) {
        if self.lists.len() >= MOST_LISTS {
            self.operands.clear();
            self.lists.clear();
        }
    }
}

impl<'a> Explorer<'_, 'a> {
    /// Adds the instruction with each combination of operand forms that its limits allow.
    pub fn instruction(&mut self, class: Id, selectable: &'a Selectable, args: &[Id]) {
        let instruction = &selectable.instruction;
        let bank = instruction.bank.unwrap_or(Bank::new(0));
        if !instruction.effect && !self.may_hold(bank, class) {
            return;
        }
        let fits = |(&arg, &demand): (&Id, &Kinds)| self.graph.data(arg).kinds.meets(demand);
        if !args.iter().zip(&selectable.demands).all(fits) {
            return;
        }
        let state = self.state(class, bank);
        let mut options: SmallVec<[Range<usize>; 4]> = SmallVec::new();
        for (&arg, forms) in args.iter().zip(&selectable.forms) {
            options.push(self.options(self.graph.find(arg), forms));
        }
        if options.iter().any(Range::is_empty) {
            return;
        }
        let mut picks: SmallVec<[usize; 4]> = options.iter().map(|list| list.start).collect();
        let option = |pick: usize| self.options.operands[pick];
        let mut operands: SmallVec<[Operand; 4]> = picks.iter().copied().map(option).collect();
        for _ in 0..MOST_COMBINATIONS {
            if let Some(cost) = cost_of_forms(&operands, selectable.limits) {
                self.found
                    .keep_instruction(state, instruction, &operands, cost);
            }
            // The picks count up like the digits of a number.
            let has_more = (0..picks.len()).any(|index| {
                let (pick, list) = (&mut picks[index], &options[index]);
                *pick = Some(*pick + 1)
                    .filter(|&next| next < list.end)
                    .unwrap_or(list.start);
                operands[index] = option(*pick);
                *pick > list.start
            });
            if !has_more {
                break;
            }
        }
    }

    /// The ways that an operand with these forms can be the class.
    fn options(&mut self, class: Id, forms: &'a [Arc<Form>]) -> Range<usize> {
        if let Some(known) = self.options.lists.get(&(class, forms.as_ptr())) {
            return known.clone();
        }
        let graph = self.graph;
        let kinds = graph.data(class).kinds;
        let mut found: SmallVec<[Operand; 8]> = SmallVec::new();
        for form in forms {
            let mut add = |carried: Id| {
                found.extend(
                    self.source(form, carried)
                        .map(|source| Operand { form, source }),
                )
            };
            match &form.pattern {
                _ if !kinds.meets(form.demand()) => {}
                Expr::Var(_) => add(class),
                pattern => graph.match_class(pattern, class, &mut |bound, _| {
                    add(bound[0]);
                    true
                }),
            }
        }
        let is_free = |option: &&Operand| {
            matches!(option.source, Source::Immediate(_))
                && option.form.cost == 0.0
                && option.form.uses == Resources::default()
        };
        let options = found
            .iter()
            .find(is_free)
            .map_or(&found[..], std::slice::from_ref);
        let Options { operands, lists } = &mut self.options;
        let range = operands.len()..operands.len() + options.len();
        operands.extend_from_slice(options);
        lists.insert((class, forms.as_ptr()), range.clone());
        range
    }

    fn source(&mut self, form: &Form, class: Id) -> Option<Source> {
        let graph = self.graph;
        if let Carrier::Register(bank) = form.carrier {
            let fits = self.may_hold(bank, class) && graph.guards_hold(&form.guards, &[class]);
            return fits.then(|| Source::Register(self.state(class, bank)));
        }
        let class = graph.data(class).redirect.unwrap_or(class);
        let value =
            graph
                .members(class)
                .iter()
                .find_map(|node| match (node.label, form.carrier) {
                    (Label::Const { width, bits }, Carrier::Constant) => {
                        Some(machine::Value::Constant { width, bits })
                    }
                    (Label::Symbol { id, .. }, Carrier::Symbol) => Some(machine::Value::Symbol(id)),
                    (Label::Frame { offset, .. }, Carrier::Frame) => {
                        Some(machine::Value::Frame(offset))
                    }
                    _ => None,
                })?;
        graph
            .guards_hold(&form.guards, &[class])
            .then_some(Source::Immediate(value))
    }
}

/// What the forms add to the cost, if they stay within the limits. One source twice counts once.
fn cost_of_forms(operands: &[Operand], limits: Resources) -> Option<f32> {
    let (mut cost, mut left) = (0.0, limits);
    for (index, operand) in operands.iter().enumerate() {
        let repeats = |earlier: &Operand| {
            earlier.source == operand.source && earlier.form.uses == operand.form.uses
        };
        if operand.form.uses != Resources::default() && operands[..index].iter().any(repeats) {
            continue;
        }
        cost += operand.form.cost;
        for (left, used) in left.iter_mut().zip(operand.form.uses) {
            *left = left.checked_sub(used)?;
        }
    }
    Some(cost)
}
