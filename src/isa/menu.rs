//! The rules and instructions that apply to one operator on one cpu.

use std::cell::LazyCell;
use std::sync::{Arc, OnceLock};

use cranelift_entity::EntityRef;

use super::{Bank, Carrier, Form, Isa, Origin};
use crate::meaning::{Op, Operator};
use crate::rules::index::Topic;
use crate::rules::{Expr, InstId, Kinds, Outline, Rule, brief, root_operator};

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
    /// How the index spells it, each up to the brief.
    spellings: Vec<String>,
    pub menu: OnceLock<Box<Menu>>,
}

struct Brief<'a> {
    part: &'a str,
    is_unconditional: bool,
    item: Item<usize>,
}

impl Isa {
    pub fn rule(&self, index: usize) -> &Rule {
        let library = &self.library;
        library.built_in::<&Arc<Rule>>(library.rule(library.shelf.slot(index)))
    }

    pub(super) fn find_roots(&self, op: Op) -> Vec<Root> {
        let mut spellings: Vec<&str> = Vec::new();
        for name in [op.name()]
            .into_iter()
            .chain((op == Op::Trunc).then_some("low"))
        {
            for topic in [Topic::RuleRoot, Topic::InstructionRoot] {
                for (key, _) in self.library.shelf.starting(topic, name) {
                    if spellings.last().is_none_or(|last| !key.starts_with(last)) {
                        spellings.extend(key.split_inclusive('\t').next());
                    }
                }
            }
        }
        spellings.sort_unstable();
        spellings.dedup();
        let mut roots: Vec<Root> = Vec::new();
        for spelling in spellings {
            let operator =
                root_operator(spelling.trim_end_matches('\t')).filter(|found| found.op == op);
            match (
                operator,
                roots
                    .iter_mut()
                    .find(|root| Some(root.operator) == operator),
            ) {
                (_, Some(root)) => root.spellings.push(spelling.to_owned()),
                (Some(operator), None) => roots.push(Root {
                    operator,
                    spellings: vec![spelling.to_owned()],
                    menu: OnceLock::new(),
                }),
                (None, None) => {}
            }
        }
        roots
    }

    /// The root's entries of this topic, in the order of the files.
    fn briefs<'a>(&'a self, root: &'a Root, topic: Topic) -> Vec<Brief<'a>> {
        let mut briefs = Vec::new();
        for spelling in &root.spellings {
            for (key, id) in self.library.shelf.starting(topic, spelling) {
                let mut words = key[spelling.len()..].split_ascii_whitespace();
                briefs.push(Brief {
                    part: words.next().unwrap_or_default(),
                    is_unconditional: words.next() == Some(brief::UNCONDITIONAL),
                    item: Item {
                        id,
                        outline: Outline::new(words),
                    },
                });
            }
        }
        briefs.sort_unstable_by_key(|brief| brief.item.id);
        briefs
    }

    pub(super) fn build_menu(&self, root: &Root) -> Menu {
        let shelf = &self.library.shelf;
        let mut menu = Menu::default();
        for Brief {
            is_unconditional,
            item: Item { id, outline },
            ..
        } in self.briefs(root, Topic::InstructionRoot)
        {
            let id = InstId::new(id);
            if is_unconditional || self.has_instruction(id) {
                menu.instructions.push(Item { id, outline });
            }
        }
        let is_covered = LazyCell::new(|| menu.instructions.iter().any(|item| self.covers(item)));
        let mut has_own_lowering = false;
        // The target's files come last, and a general lowering there takes the place of the shared ones.
        for Brief {
            part,
            is_unconditional,
            item,
        } in self.briefs(root, Topic::RuleRoot).into_iter().rev()
        {
            let is_shared = || shelf.origin(item.id) == Origin::Shared;
            let list = match part {
                "lower" if *is_covered || is_shared() && has_own_lowering => continue,
                _ if !is_unconditional && !self.allows(&shelf.slot(item.id).entry) => continue,
                "choose" => &mut menu.choices,
                "lower" => {
                    has_own_lowering |= !is_shared()
                        && self.rule(item.id).guards.is_empty()
                        && self.rule(item.id).left.is_flat();
                    &mut menu.lowerings
                }
                brief::REDUCTION => &mut menu.reductions,
                _ => &mut menu.rules,
            };
            list.push(item);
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
