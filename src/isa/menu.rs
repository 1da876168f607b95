//! The rules and instructions that apply to one operator on one cpu.

use std::sync::{Arc, OnceLock};

use cranelift_entity::EntityRef;

use super::library::{Line, Part};
use super::{Bank, Carrier, Form, Isa};
use crate::meaning::{Op, Operator};
use crate::rules::{Expr, InstId, Kinds, Operands, Rule, Sieve};

/// A rule that is read once its outline admits a node.
#[derive(Debug)]
pub struct Item {
    /// Its number in the library.
    pub id: usize,
    /// Of its pattern.
    pub depth: u8,
    rule: OnceLock<Arc<Rule>>,
}

#[derive(Debug, Default)]
pub struct Menu {
    /// The `choose` rules, in order.
    pub choices: Sieve<Item>,
    /// The identities whose result is a variable or a literal.
    pub reductions: Sieve<Item>,
    /// The other identities.
    pub rules: Sieve<Item>,
    /// Empty when an instruction covers the operator.
    pub lowerings: Sieve<Item>,
    pub instructions: Sieve<InstId>,
}

/// The entries whose patterns start with one operator.
pub(super) struct Root {
    pub operator: Operator,
    /// Its place among the library's menus, unless only a user's rules start with it.
    place: Option<usize>,
    pub menu: OnceLock<Box<Menu>>,
}

impl Isa {
    pub fn rule_of<'a>(&self, item: &'a Item) -> &'a Rule {
        item.rule.get_or_init(|| self.rule(item.id).clone())
    }

    pub(super) fn find_roots(&self, op: Op) -> Vec<Root> {
        let root = |operator: Operator, place: Option<usize>| Root {
            operator,
            place,
            menu: OnceLock::new(),
        };
        let built_in = self.library.roots.get(op as usize).into_iter();
        let mut roots = Vec::from_iter(built_in.map(|(own, place)| root(own, Some(place))));
        for &(operator, _) in &self.library.user_lines {
            if operator.op == op && roots.iter().all(|own| own.operator != operator) {
                roots.push(root(operator, None));
            }
        }
        roots
    }

    /// Those that hold on this cpu, in the order of the files.
    fn lines(&self, root: &Root) -> Vec<Line> {
        let library = &self.library;
        let mut lines = root.place.map_or(Vec::new(), |it| library.menus.get(it));
        let added = library.user_lines.iter();
        lines.extend(added.filter_map(|&(own, line)| (own == root.operator).then_some(line)));
        lines.retain(|line| self.allows(line.condition));
        lines
    }

    pub(super) fn build_menu(&self, root: &Root) -> Menu {
        let lines = self.lines(root);
        let of = |parts: &'static [Part]| lines.iter().filter(|line| parts.contains(&line.part));
        let rules = |parts: &'static [Part]| {
            Sieve::new(of(parts).map(|line| {
                let (id, depth, rule) = (line.id, line.depth, OnceLock::new());
                (line.outline, Item { id, depth, rule })
            }))
        };
        let instructions = of(&[Part::Instruction]);
        let instructions = Sieve::new(instructions.map(|it| (it.outline, InstId::new(it.id))));
        let is_covered = || {
            let plain = Operands {
                kinds: [Kinds::OTHER; 3],
                commute: false,
            };
            instructions.admitted(&plain).any(|&id| self.covers(id))
        };
        let lowerings: &[Part] = match of(&[Part::GeneralLowering]).next() {
            Some(_) => &[Part::GeneralLowering, Part::SpecialLowering],
            None => &[Part::SharedLowering, Part::SpecialLowering],
        };
        let needs_lowering = of(lowerings).next().is_some() && !is_covered();
        Menu {
            choices: rules(&[Part::Choice]),
            reductions: rules(&[Part::Reduction]),
            rules: rules(&[Part::Identity]),
            lowerings: rules(if needs_lowering { lowerings } else { &[] }),
            instructions,
        }
    }

    /// Whether the instruction computes its operator for any operands, uniform or not.
    fn covers(&self, id: InstId) -> bool {
        let selectable = self.selectable(id);
        let general = |bank: Bank| {
            let info = &self.library.banks[bank];
            !info.uniform && info.words == 1
        };
        let takes_register = |form: &Arc<Form>| {
            form.pattern == Expr::Var(0)
                && form.guards.is_empty()
                && matches!(form.carrier, Carrier::Register(bank) if general(bank))
        };
        selectable
            .instruction
            .meaning
            .as_ref()
            .is_some_and(Expr::is_flat)
            && selectable.instruction.bank.is_some_and(general)
            && selectable
                .forms
                .iter()
                .all(|forms| forms.iter().any(takes_register))
    }
}
