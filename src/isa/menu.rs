//! The rules and instructions that apply to one operator on one cpu.

use std::cell::LazyCell;
use std::sync::{Arc, OnceLock};

use cranelift_entity::EntityRef;

use super::{Bank, Carrier, Form, Isa, Origin};
use crate::meaning::{Op, Operator};
use crate::rules::index::{Topic, text_of};
use crate::rules::{Expr, InstId, Kinds, Operands, Outline, Rule, Sieve, brief, root_operator};

/// A rule that is read, and compiled if it holds on this cpu, once its outline admits a node.
#[derive(Debug)]
pub struct Item {
    /// Its index in the library.
    pub id: usize,
    is_unconditional: bool,
    rule: OnceLock<Option<Arc<Rule>>>,
}

#[derive(Debug, Default)]
pub struct Menu {
    /// The `choose` rules that hold on this cpu, in order.
    pub choices: Sieve<Item>,
    /// The identities whose result is a variable or a literal.
    pub reductions: Sieve<Item>,
    /// The other identities.
    pub rules: Sieve<Item>,
    /// Those that hold on this cpu. Empty when an instruction covers the operator.
    pub lowerings: Sieve<Item>,
    pub instructions: Sieve<InstId>,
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
    id: usize,
    outline: Outline,
}

impl Isa {
    pub fn rule(&self, index: usize) -> &Arc<Rule> {
        let library = &self.library;
        library.built_in(library.rule(library.shelf.slot(index)))
    }

    /// None if the rule does not hold on this cpu.
    pub fn rule_of<'a>(&self, item: &'a Item) -> Option<&'a Rule> {
        let compile = || {
            let entry = &self.library.shelf.slot(item.id).entry;
            let holds = item.is_unconditional || self.allows(entry);
            holds.then(|| self.rule(item.id).clone())
        };
        item.rule.get_or_init(compile).as_deref()
    }

    pub(super) fn find_roots(&self, op: Op) -> Vec<Root> {
        let mut spellings: Vec<&str> = Vec::new();
        for name in [op.name()]
            .into_iter()
            .chain((op == Op::Trunc).then_some("low"))
        {
            for topic in [Topic::RuleRoot, Topic::InstructionRoot] {
                for (key, _) in self.library.shelf.starting(topic, name) {
                    if spellings
                        .last()
                        .is_none_or(|last| !key.starts_with(last.as_bytes()))
                    {
                        spellings.extend(text_of(key).split_inclusive('\t').next());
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
                let mut words = text_of(&key[spelling.len()..]).split_ascii_whitespace();
                briefs.push(Brief {
                    part: words.next().unwrap_or_default(),
                    is_unconditional: words.next() == Some(brief::UNCONDITIONAL),
                    id,
                    outline: Outline::new(words),
                });
            }
        }
        briefs.sort_unstable_by_key(|brief| brief.id);
        briefs
    }

    pub(super) fn build_menu(&self, root: &Root) -> Menu {
        let shelf = &self.library.shelf;
        let mut instructions = self.briefs(root, Topic::InstructionRoot);
        instructions
            .retain(|own| own.is_unconditional || self.has_instruction(InstId::new(own.id)));
        let instructions = instructions
            .iter()
            .map(|own| (own.outline, InstId::new(own.id)));
        let instructions = Sieve::new(instructions.collect());
        let is_covered = LazyCell::new(|| {
            let plain = Operands {
                kinds: [Kinds::OTHER; 3],
                commute: false,
            };
            instructions.admitted(&plain).any(|&id| self.covers(id))
        });
        let [mut choices, mut reductions, mut rules, mut lowerings] = [const { Vec::new() }; 4];
        let mut own_lowerings: Vec<usize> = Vec::new();
        let is_general =
            |&id: &usize| self.rule(id).guards.is_empty() && self.rule(id).left.is_flat();
        // The target's files come last, and a general lowering there takes the place of the shared ones.
        for Brief {
            part,
            is_unconditional,
            id,
            outline,
        } in self.briefs(root, Topic::RuleRoot).into_iter().rev()
        {
            let is_shared = || shelf.origin(id) == Origin::Shared;
            let list = match part {
                "lower" if *is_covered || is_shared() && own_lowerings.iter().any(is_general) => {
                    continue;
                }
                "lower" | "choose" if !is_unconditional && !self.allows(&shelf.slot(id).entry) => {
                    continue;
                }
                "choose" => &mut choices,
                "lower" => {
                    own_lowerings.extend((!is_shared() && outline.takes_any()).then_some(id));
                    &mut lowerings
                }
                brief::REDUCTION => &mut reductions,
                _ => &mut rules,
            };
            let rule = OnceLock::new();
            list.push((
                outline,
                Item {
                    id,
                    is_unconditional,
                    rule,
                },
            ));
        }
        let [choices, reductions, rules, lowerings] =
            [choices, reductions, rules, lowerings].map(|mut list| {
                list.reverse();
                Sieve::new(list)
            });
        Menu {
            choices,
            reductions,
            rules,
            lowerings,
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
