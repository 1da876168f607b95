//! Finds the rules whose patterns match and whose guards fail, and puts each failure into words.

use egg::Id;
use rustc_hash::FxHashSet;

use super::names::Names;
use super::words::join;
use crate::egraph::{Imported, Label, Node, Purpose};
use crate::facts::{self, Facts};
use crate::ir::Flags;
use crate::isa::Item;
use crate::meaning::{Op, Operator, Ty, class};
use crate::prepare::Value;
use crate::rules::{Expr, Guard, Head, Rule, Sieve};

/// A group comes before its parts.
const CLASS_WORDS: [(u16, &str); 13] = [
    (class::NAN, "NaN"),
    (class::SIGNALLING, "a signalling NaN"),
    (class::QUIET, "a quiet NaN"),
    (class::NUMBER, "a number"),
    (class::NUMBER & !class::POSITIVE, "negative"),
    (class::POSITIVE, "positive"),
    (class::ZERO, "zero"),
    (class::NEGATIVE_ZERO, "-0"),
    (class::POSITIVE_ZERO, "+0"),
    (class::INFINITY, "infinite"),
    (class::SUBNORMAL, "subnormal"),
    (class::NEGATIVE_NORMAL, "negative"),
    (class::POSITIVE_NORMAL, "positive"),
];

/// What most programs never meet, and so could often promise away.
const RARE: u16 = class::NAN | class::ZERO | class::INFINITY | class::SUBNORMAL;

/// A match of a rule whose guards might hold, but are not known to.
pub struct Miss {
    /// Its index in the library.
    pub rule: usize,
    pub class: Id,
    pub bound: Vec<Id>,
    /// Its left side, in the names of the source.
    pub pattern: String,
    pub doubts: Doubts,
}

#[derive(Default)]
pub struct Doubts {
    pub words: Vec<String>,
    /// Some doubt concerns ordinary numbers, and not only NaNs, zeros and their like.
    pub is_about_numbers: bool,
}

pub fn misses(names: &Names) -> Vec<Miss> {
    let Imported {
        graph,
        program,
        order,
        classes,
        ..
    } = names.imported;
    let (mut misses, mut seen) = (Vec::new(), FxHashSet::default());
    let mut try_rules = |rules: &Sieve<Item>, class: Id, node: &Node, flags: Flags| {
        for item in rules.admitted(&graph.operands(node)) {
            let rule = graph.isa.rule_of(item);
            if rule.guards.is_empty() || !flags.contains(rule.flags) {
                continue;
            }
            let visit = &mut |bound: &[Id], _| {
                if seen.insert((item.id, class, bound.to_vec())) {
                    let doubts = Doubter { names, bound }.doubts(rule);
                    misses.extend(doubts.map(|doubts| Miss {
                        rule: item.id,
                        class,
                        bound: bound.to_vec(),
                        pattern: names.instance(&rule.left, rule.ty, bound),
                        doubts,
                    }));
                }
                true
            };
            let variables = rule.variables.len();
            graph.match_node(&rule.left, variables, node, Purpose::Rewriting, visit);
        }
    };
    for &value in order {
        if let Value::Apply(applied) = &program.values[value]
            && let Some(operator) = applied.head.operator()
        {
            let args = applied.args.iter().map(|&arg| graph.find(classes[arg]));
            let node = graph.node(Label::Apply(applied.head), &Vec::from_iter(args));
            let choices = &graph.isa.menu(operator).choices;
            try_rules(choices, graph.find(classes[value]), &node, applied.flags);
        }
    }
    for class in graph.classes() {
        for node in graph.members(class) {
            if let Some(menu) = node.head().and_then(Head::operator) {
                let menu = graph.isa.menu(menu);
                for rules in [&menu.reductions, &menu.rules, &menu.lowerings] {
                    try_rules(rules, class, node, Flags::empty());
                }
            }
        }
    }
    misses
}

/// The classes of `llvm.is.fpclass` that the facts of a float leave open.
pub fn possible_classes(names: &Names, class: Id, ty: Ty) -> u16 {
    let bound = &[class];
    Doubter { names, bound }.classes(&Expr::Var(0), ty)
}

struct Doubter<'d, 's, 'a> {
    names: &'d Names<'s, 'a>,
    bound: &'d [Id],
}

impl Doubter<'_, '_, '_> {
    /// None if the guards hold, or if no fact could ever make them hold.
    fn doubts(&self, rule: &Rule) -> Option<Doubts> {
        let mut doubts = Doubts::default();
        for guard in &rule.guards {
            match guard {
                Guard::Constant(index) => _ = self.value(&Expr::Var(*index))?,
                Guard::Holds(test) if self.value(test) == Some(0) => return None,
                Guard::Holds(test) if self.doubt_signs(test, rule, &mut doubts) => {}
                Guard::Holds(test) => self.doubt(test, true, &mut doubts),
            }
        }
        (!doubts.words.is_empty()).then_some(doubts)
    }

    fn value(&self, expr: &Expr) -> Option<u64> {
        let graph = &self.names.imported.graph;
        let variable = |index: usize| *graph.data(self.bound[index]).facts;
        facts::evaluate(graph.isa.mode, expr, &variable).as_constant()
    }

    /// Says so, if the test is only unknown because an integer may be negative.
    fn doubt_signs(&self, test: &Expr, rule: &Rule, doubts: &mut Doubts) -> bool {
        let graph = &self.names.imported.graph;
        let facts = |index: usize| *graph.data(self.bound[index]).facts;
        let natural = |index: usize| {
            let width = facts(index).width();
            facts(index).meet(&Facts::in_range(width, 0, 1 << (width - 1)))
        };
        let may_be_negative = |&index: &usize| {
            let Ty { lanes, .. } = rule.variables[index].ty;
            let is_integer = lanes == 1 && rule.variables[index].ty.format().is_none();
            is_integer
                && test.mentions(index)
                && facts(index).width() > 1
                && natural(index) != facts(index)
        };
        let signed = Vec::from_iter((0..self.bound.len()).filter(may_be_negative));
        let supposed = |index| {
            if signed.contains(&index) {
                natural(index)
            } else {
                facts(index)
            }
        };
        let holds = facts::evaluate(graph.isa.mode, test, &supposed).as_constant() == Some(1);
        if !holds || self.value(test).is_some() {
            return false;
        }
        for index in signed {
            let name = self
                .names
                .class(self.bound[index], rule.variables[index].ty);
            doubts.words.push(format!("{name} may be negative"));
        }
        doubts.is_about_numbers = true;
        true
    }

    fn classes(&self, expr: &Expr, ty: Ty) -> u16 {
        let operator = Operator::new(Op::IsClass, ty);
        let is_possible = |class: &u16| {
            let others = Expr::Const {
                width: operator.operands()[1].bits(),
                bits: (class::ALL & !class).into(),
            };
            let test = Expr::Apply(Head::Op(operator), vec![expr.clone(), others]);
            self.value(&test) != Some(1)
        };
        let classes = (0..class::ALL.count_ones()).map(|index| 1 << index);
        classes.filter(is_possible).sum()
    }

    /// Says what the value may be besides the `allowed` classes.
    fn doubt_classes(&self, expr: &Expr, ty: Ty, allowed: u16, doubts: &mut Doubts) {
        let mut left = self.classes(expr, ty) & !allowed;
        doubts.is_about_numbers |= left & !RARE != 0;
        let mut words: Vec<&str> = Vec::new();
        for (group, word) in CLASS_WORDS {
            if left & group != 0 && allowed & group == 0 && !words.contains(&word) {
                words.push(word);
                left &= !group;
            }
        }
        if !words.is_empty() {
            let name = self.names.value(expr, ty, self.bound);
            (doubts.words).push(format!("{name} may be {}", join(&words, "or")));
        }
    }

    /// Says why the test may give the opposite of `wanted`.
    fn doubt(&self, test: &Expr, wanted: bool, doubts: &mut Doubts) {
        if self.value(test).is_some() {
            return;
        }
        let spell = |expr: &Expr, ty| self.names.value(expr, ty, self.bound);
        let known = doubts.words.len();
        if let Expr::Apply(Head::Op(Operator { op, ty, .. }), args) = test {
            let relation = match (op, args.as_slice(), wanted) {
                (Op::Not, [inner], _) => return self.doubt(inner, !wanted, doubts),
                (Op::And | Op::Or, parts, _) => {
                    return parts.iter().for_each(|it| self.doubt(it, wanted, doubts));
                }
                (Op::IsClass, [value, Expr::Const { bits, .. }], _) => {
                    let allowed = if wanted { *bits } else { !bits };
                    self.doubt_classes(value, *ty, allowed as u16, doubts);
                    None
                }
                (Op::AtMost | Op::Ole | Op::Olt | Op::Oeq, [a, b], true) => {
                    self.doubt_classes(a, *ty, class::NUMBER, doubts);
                    self.doubt_classes(b, *ty, class::NUMBER, doubts);
                    Some(match op {
                        Op::Olt => "be at least",
                        Op::Oeq => "differ from",
                        _ => "be above",
                    })
                }
                (Op::Olt | Op::Slt | Op::Ult, _, false) => Some("be below"),
                (Op::Slt | Op::Ult, _, true) => Some("be at least"),
                (Op::Eq, _, true) => Some("differ from"),
                (Op::Eq | Op::Oeq, _, false) => Some("equal"),
                _ => None,
            };
            if let Some(mut relation) = relation {
                let (mut a, mut b) = (&args[0], &args[1]);
                if self.value(a).is_some() {
                    (a, b) = (b, a);
                    relation = mirrored(relation);
                }
                let (a, b) = (spell(a, *ty), spell(b, *ty));
                let reading = if *op == Op::Ult { ", unsigned" } else { "" };
                doubts
                    .words
                    .push(format!("{a} may {relation} {b}{reading}"));
                doubts.is_about_numbers = true;
            }
        }
        if doubts.words.len() == known {
            let test = spell(test, Ty::BOOL);
            doubts.words.push(format!("{test} may be {}", !wanted));
            doubts.is_about_numbers = true;
        }
    }
}

fn mirrored(relation: &str) -> &str {
    match relation {
        "be above" => "be below",
        "be below" => "be above",
        "be at least" => "be at most",
        symmetric => symmetric,
    }
}
