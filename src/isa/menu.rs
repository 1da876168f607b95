//! The rules and instructions that apply to one operator on one cpu.

use std::sync::{Arc, OnceLock};

use cranelift_entity::EntityRef;

use super::{Bank, Carrier, Form, Isa, Origin, Slot};
use crate::meaning::{Op, Operator};
use crate::rules::index::Topic;
use crate::rules::{Expr, InstId, Kinds, Outline, Rule, root_operator};

/// A rule or an instruction, which is compiled once its outline admits a node.
#[derive(Clone, Copy, Debug)]
pub struct Item<Id> {
    pub id: Id,
    pub outline: Outline,
}

/// Rules are known by their index in the library.
#[derive(Debug, Default)]
pub struct Menu {
    /// The `choose` rules, in order.
    pub choices: Vec<Item<usize>>,
    /// The identities whose result is a variable or a literal.
    pub reductions: Vec<Item<usize>>,
    /// The other identities.
    pub rules: Vec<Item<usize>>,
    /// Empty when an instruction covers the operator.
    pub lowerings: Vec<Item<usize>>,
    pub instructions: Vec<Item<InstId>>,
}

/// The entries whose patterns start with one operator.
pub(super) struct Root {
    pub operator: Operator,
    rules: Vec<usize>,
    instructions: Vec<usize>,
    pub menu: OnceLock<Box<Menu>>,
}

impl Isa {
    pub fn rule(&self, index: usize) -> &Rule {
        let library = &self.library;
        library.built_in::<&Arc<Rule>>(library.rule(library.shelf.slot(index)))
    }

    pub(super) fn find_roots(&self, op: Op) -> Vec<Root> {
        let mut roots: Vec<Root> = Vec::new();
        let names = [op.name()]
            .into_iter()
            .chain((op == Op::Trunc).then_some("low"));
        for (name, topic) in
            names.flat_map(|name| [(name, Topic::RuleRoot), (name, Topic::InstructionRoot)])
        {
            let keys: Vec<(&str, usize)> = self.library.shelf.starting(topic, name).collect();
            for alike in keys.chunk_by(|a, b| a.0 == b.0) {
                let Some(operator) = root_operator(alike[0].0).filter(|found| found.op == op)
                else {
                    continue;
                };
                let place = roots
                    .iter()
                    .position(|root| root.operator == operator)
                    .unwrap_or_else(|| {
                        roots.push(Root {
                            operator,
                            rules: Vec::new(),
                            instructions: Vec::new(),
                            menu: OnceLock::new(),
                        });
                        roots.len() - 1
                    });
                let Root {
                    rules,
                    instructions,
                    ..
                } = &mut roots[place];
                let list = if topic == Topic::RuleRoot {
                    rules
                } else {
                    instructions
                };
                list.extend(alike.iter().map(|&(_, id)| id));
                list.sort_unstable();
            }
        }
        roots
    }

    /// The outline of an instruction's meaning.
    fn outline(&self, id: InstId) -> Outline {
        let library = &self.library;
        let slot = library.shelf.slot(id.index());
        let (entry, position) = match library.built_in(library.variant(slot)) {
            Some((variant, _)) => (variant, 2),
            None => (&slot.entry, 3),
        };
        let meaning = &library.built_in(entry.source.list())[position];
        Outline::new(entry, meaning, &[], &**library)
    }

    pub(super) fn build_menu(&self, root: &Root) -> Menu {
        let library = &self.library;
        let item = |id: InstId| Item {
            id,
            outline: self.outline(id),
        };
        let mut menu = Menu {
            instructions: self
                .available(root.instructions.iter().copied().map(InstId::new))
                .into_iter()
                .map(item)
                .collect(),
            ..Menu::default()
        };
        let is_covered = menu.instructions.iter().any(|item| self.covers(item));
        let mut has_own_lowering = false;
        // The target's files come last, and a general lowering there takes the place of the shared ones.
        for &id in root.rules.iter().rev() {
            let Slot { entry, origin, .. } = library.shelf.slot(id);
            let ([keyword, _, left, _, right], clauses) =
                library.built_in(entry.source.parts(Rule::SHAPE));
            let is_shared = *origin == Origin::Shared;
            let list = match &**library.built_in(keyword.atom()) {
                "lower" if is_covered || is_shared && has_own_lowering => continue,
                _ if !self.allows(entry) => continue,
                "choose" => &mut menu.choices,
                "lower" => {
                    has_own_lowering |= !is_shared
                        && self.rule(id).guards.is_empty()
                        && self.rule(id).left.is_flat();
                    &mut menu.lowerings
                }
                _ if entry.resolve(right).as_list().is_none() => &mut menu.reductions,
                _ => &mut menu.rules,
            };
            list.push(Item {
                id,
                outline: Outline::new(entry, left, clauses, &**library),
            });
        }
        for list in [
            &mut menu.choices,
            &mut menu.reductions,
            &mut menu.rules,
            &mut menu.lowerings,
        ] {
            list.reverse();
        }
        menu
    }

    /// Whether the instruction computes its operator for any operands, uniform or not.
    fn covers(&self, item: &Item<InstId>) -> bool {
        if !item.outline.admits(&[Kinds::OTHER; 3], false) {
            return false;
        }
        let selectable = self.selectable(item.id);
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
