//! The choices that depend on how a program uses a value, which the graph does not know.

use cranelift_entity::{EntitySet, SecondaryMap};
use egg::Id;
use smallvec::{SmallVec, smallvec};

use super::super::graph::Graph;
use crate::ir::Flags;
use crate::meaning::Op;
use crate::prepare::{Application, Program, Value, ValueId};
use crate::rules::{Expr, Rule};

type Bindings = SmallVec<[Option<ValueId>; 6]>;

pub struct Source<'a> {
    program: &'a Program,
    /// How many operations use each value.
    users: SecondaryMap<ValueId, u32>,
    /// What an effect, an edge or an exit uses.
    roots: EntitySet<ValueId>,
}

impl<'a> Source<'a> {
    pub fn new(program: &'a Program, order: &[ValueId]) -> Self {
        let (mut users, mut roots) = (SecondaryMap::new(), EntitySet::new());
        for &operand in order.iter().flat_map(|&value| program.operands(value)) {
            users[operand] += 1;
        }
        for block in &program.blocks {
            let by_effects = block.effects.iter().flat_map(|effect| &effect.args);
            let by_edges = block.exit.edges().iter().flat_map(|edge| &edge.args);
            for &root in by_effects.chain(by_edges).chain(&block.exit.operands()) {
                roots.insert(root);
            }
        }
        Self {
            program,
            users,
            roots,
        }
    }

    pub fn surroundings(&self, value: ValueId, applied: &Application) -> Flags {
        let is_computed = |&arg: &ValueId| matches!(self.program.values[arg], Value::Apply(_));
        match self.users[value] == 0 && !applied.args.iter().any(is_computed) {
            true => Flags::ALONE,
            false => Flags::empty(),
        }
    }

    /// A `minnum` or a `maxnum` with one user, which may therefore settle it.
    fn unsettled(&self, value: ValueId) -> Option<&'a Application> {
        let Value::Apply(applied) = &self.program.values[value] else {
            return None;
        };
        let is_open = matches!(applied.op(), Some(Op::Minnum | Op::Maxnum));
        let is_private = self.users[value] == 1 && !self.roots.contains(value);
        (is_open && is_private && !applied.flags.contains(Flags::NNAN)).then_some(applied)
    }

    /// The first `choose` whose pattern takes in such an operand, and the classes of its variables.
    pub fn nested_choice<'g>(
        &self,
        graph: &Graph<'g>,
        root: &Application,
        classes: &SecondaryMap<ValueId, Id>,
    ) -> Option<(&'g Rule, SmallVec<[Id; 6]>)> {
        root.args.iter().find_map(|&arg| self.unsettled(arg))?;
        let choices = &graph.isa.menu(root.head.operator()?).choices;
        let rules = choices.iter().filter(|item| item.depth > 1);
        rules
            .map(|item| graph.isa.rule_of(item))
            .filter(|rule| root.flags.contains(rule.flags))
            .find_map(|rule| {
                let free = smallvec![None; rule.variables.len()];
                let values = self.application(&rule.left, root, free)?.into_iter();
                let bound: SmallVec<[Id; 6]> = (values
                    .map(|value| Some(graph.find(classes[value?]))))
                .collect::<Option<_>>()?;
                (graph.guards_hold(&rule.guards, &bound)).then_some((rule, bound))
            })
    }

    fn application(&self, pattern: &Expr, own: &Application, known: Bindings) -> Option<Bindings> {
        let patterns = match pattern {
            Expr::Apply(head, patterns) if *head == own.head => patterns,
            _ => return None,
        };
        // Patterns have their constants last, and prepare puts operands in any order.
        let mut args = own.args.clone();
        if own.head.commutes() && matches!(self.program.values[args[0]], Value::Const { .. }) {
            args.swap(0, 1);
        }
        let mut pairs = patterns.iter().zip(args);
        pairs.try_fold(known, |known, (pattern, arg)| {
            self.value(pattern, arg, known)
        })
    }

    fn value(&self, pattern: &Expr, value: ValueId, mut known: Bindings) -> Option<Bindings> {
        match (pattern, &self.program.values[value]) {
            (Expr::Any, _) => Some(known),
            (Expr::Var(index), _) => {
                (*known[*index].get_or_insert(value) == value).then_some(known)
            }
            (Expr::Const { bits, .. }, Value::Const { bits: own, .. }) => {
                (bits == own).then_some(known)
            }
            _ => self.application(pattern, self.unsettled(value)?, known),
        }
    }
}
