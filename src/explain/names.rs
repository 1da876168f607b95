//! Spells classes and expressions with the names of the source.

use cranelift_entity::SecondaryMap;
use egg::Id;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::egraph::{Imported, Label, Node};
use crate::error::Span;
use crate::ir::{self, Identifier, LocalId};
use crate::meaning::{Op, Ty, sign_extend};
use crate::prepare::{Value, ValueId};
use crate::rules::{Expr, Head};
use crate::target::Job;

/// How far a value without a name is spelled out.
const DEEPEST_TERM: u32 = 2;

/// As the source writes it. Whatever is not plain ASCII is escaped, so it stays on one line.
pub fn spell_name(sigil: char, name: &str) -> String {
    match name.parse::<u32>() {
        Ok(_) => format!("{sigil}{name}"),
        Err(_) => format!("{sigil}{}", Identifier(name)),
    }
}

pub fn spell_local(function: &ir::Function, local: LocalId) -> String {
    spell_name('%', &function.locals[local].name)
}

pub fn spell_constant(bits: u64, ty: Ty) -> String {
    let lane = |bits: u64| match ty.format().filter(|format| format.bits() > 8) {
        Some(format) => match format.decode(bits) {
            value if value.is_nan() => "nan".to_owned(),
            value if format.bits() < 64 => format!("{:?}", value as f32),
            value => format!("{value:?}"),
        },
        None => match (
            ty.lane.bits(),
            sign_extend(bits, ty.lane.bits().clamp(1, 64)),
        ) {
            (1, _) => (bits == 1).to_string(),
            (_, number @ -65536..=65536) => number.to_string(),
            _ => format!("{bits:#x}"),
        },
    };
    match ty.lanes {
        1 => lane(bits),
        _ => format!("<{}>", Vec::from_iter(ty.split(bits).map(lane)).join(", ")),
    }
}

#[derive(Clone, PartialEq)]
pub struct Name {
    pub text: String,
    /// The instruction that defines it, or the function's name.
    pub span: Span,
}

pub struct Names<'s, 'a> {
    pub job: Job<'a>,
    pub imported: &'s Imported<'a>,
    is_imported: FxHashSet<ValueId>,
    of_classes: FxHashMap<Id, Name>,
}

impl<'s, 'a> Names<'s, 'a> {
    /// Of several values in one class, the first in the source names it.
    pub fn new(job: Job<'a>, imported: &'s Imported<'a>) -> Self {
        let mut names = Self {
            job,
            imported,
            is_imported: imported.order.iter().copied().collect(),
            of_classes: FxHashMap::default(),
        };
        let params = job.function.params.iter();
        let params = params.map(|param| (param.local, job.global.span));
        let instructions = (job.function.blocks.values()).flat_map(|block| &block.instructions);
        let results = instructions.filter_map(|it| Some((it.result?, it.span)));
        let mut is_taken = SecondaryMap::new();
        for (local, span) in params.chain(results) {
            names.add(local, span, &mut is_taken);
        }
        let effects = imported.program.blocks.iter().flat_map(|it| &it.effects);
        for (effect, class) in effects.zip(&imported.effects) {
            let result = effect.results.first().and_then(|&it| names.class_of(it));
            let name = result.and_then(|result| names.of(result)).cloned();
            if let (Some(class), Some(name)) = (class, name) {
                let more = if effect.results.len() > 1 {
                    ", ..."
                } else {
                    ""
                };
                let name = Name {
                    text: name.text + more,
                    ..name
                };
                names.of_classes.insert(imported.graph.find(*class), name);
            }
        }
        names
    }

    /// Names the local's scalars, and the registers or packed values that they are cut from.
    fn add(&mut self, local: LocalId, span: Span, is_taken: &mut SecondaryMap<ValueId, bool>) {
        let program = self.imported.program;
        let scalars = &program.locals[local];
        let mut parts: Vec<(ValueId, usize, usize)> = Vec::new();
        for (index, &scalar) in scalars.iter().enumerate() {
            for value in std::iter::successors(Some(scalar), |&value| self.cut_from(value)) {
                match parts.iter_mut().rev().take(8).find(|part| part.0 == value) {
                    Some((.., last)) => *last = index,
                    None if is_taken[value] => break,
                    None => parts.push((value, index, index)),
                }
            }
        }
        let whole = spell_local(self.job.function, local);
        for (value, first, last) in parts {
            is_taken[value] = true;
            let text = match last - first + 1 {
                count if count == scalars.len() => whole.clone(),
                1 => format!("{whole}[{first}]"),
                _ => format!("{whole}[{first}..{last}]"),
            };
            if let Some(class) = self.class_of(value) {
                self.of_classes.entry(class).or_insert(Name { text, span });
            }
        }
    }

    fn cut_from(&self, value: ValueId) -> Option<ValueId> {
        match &self.imported.program.values[value] {
            Value::Same(other) => Some(*other),
            Value::Apply(cut) if matches!(cut.op(), Some(Op::Trunc | Op::High)) => {
                Some(cut.args[0])
            }
            _ => None,
        }
    }

    /// None if nothing needs the value.
    pub fn class_of(&self, value: ValueId) -> Option<Id> {
        let Imported { graph, classes, .. } = self.imported;
        (self.is_imported.contains(&value)).then(|| graph.find(classes[value]))
    }

    pub fn of(&self, class: Id) -> Option<&Name> {
        self.of_classes.get(&self.imported.graph.find(class))
    }

    pub fn operand_types(&self, head: Head) -> Vec<Ty> {
        match head {
            Head::Op(operator) => operator.operands().to_vec(),
            Head::Inst { id, .. } => {
                let operands = &self.job.isa.selectable(id).instruction.operands;
                operands.iter().map(|operand| operand.ty).collect()
            }
        }
    }

    /// An instruction has no `%` here, where that marks the names of the source.
    pub fn head(&self, head: Head) -> String {
        self.job.isa.spell(head).trim_start_matches('%').to_owned()
    }

    pub fn symbol(&self, id: ir::GlobalId) -> String {
        spell_name('@', &self.job.module.globals[id].name)
    }

    /// The node's label and its operands, each as `operand` spells it.
    pub fn node(&self, node: &Node, operand: &dyn Fn(Id, Ty) -> String) -> String {
        let graph = &self.imported.graph;
        let (head, types) = match node.label {
            Label::Const { width, bits } => return spell_constant(bits, Ty::int(width)),
            Label::Input(_) => return "input".to_owned(),
            Label::Symbol { id, .. } => return self.symbol(id),
            Label::Frame { offset, .. } => return format!("frame+{offset}"),
            Label::Apply(head) => (self.head(head), self.operand_types(head)),
            Label::Tuple => {
                let ty = |&part: &Id| Ty::int(graph.data(part).facts.width());
                ("tuple".to_owned(), node.args.iter().map(ty).collect())
            }
        };
        let operands = node.args.iter().zip(types);
        operands.fold(head, |text, (&arg, ty)| text + " " + &operand(arg, ty))
    }

    /// A constant, a name, or else how the class first came about.
    pub fn class(&self, class: Id, ty: Ty) -> String {
        self.class_within(class, ty, DEEPEST_TERM)
    }

    fn class_within(&self, class: Id, ty: Ty, depth: u32) -> String {
        let graph = &self.imported.graph;
        if let Some(bits) = graph.data(class).facts.as_constant() {
            return spell_constant(bits, ty);
        }
        if let Some(name) = self.of(class) {
            return name.text.clone();
        }
        let members = graph.members(class).iter();
        match members.min_by_key(|node| node.born) {
            Some(node) if node.args.is_empty() => self.node(node, &|_, _| String::new()),
            Some(node) if depth > 0 => {
                let operand = |arg, ty| self.class_within(arg, ty, depth - 1);
                format!("({})", self.node(node, &operand))
            }
            _ => "...".to_owned(),
        }
    }

    pub fn expr(&self, expr: &Expr, ty: Ty, variable: &dyn Fn(usize, Ty) -> String) -> String {
        match expr {
            Expr::Var(index) => variable(*index, ty),
            Expr::Any => "_".to_owned(),
            Expr::Const { bits, .. } => spell_constant(*bits, ty),
            Expr::Apply(head, args) => {
                let operands = args.iter().zip(self.operand_types(*head));
                let operands =
                    operands.map(|(arg, ty)| format!(" {}", self.expr(arg, ty, variable)));
                format!("({}{})", self.head(*head), String::from_iter(operands))
            }
        }
    }

    /// The same as [`Self::instance`], but by its name if the source computes it.
    pub fn value(&self, expr: &Expr, ty: Ty, bound: &[Id]) -> String {
        let name = self.find(expr, bound).and_then(|class| self.of(class));
        let name = name.filter(|_| matches!(expr, Expr::Apply(..)));
        name.map_or_else(|| self.instance(expr, ty, bound), |name| name.text.clone())
    }

    fn find(&self, expr: &Expr, bound: &[Id]) -> Option<Id> {
        let graph = &self.imported.graph;
        graph.egraph.lookup(match *expr {
            Expr::Var(index) => return Some(bound[index]),
            Expr::Any => return None,
            Expr::Const { width, bits } => graph.node(Label::Const { width, bits }, &[]),
            Expr::Apply(head, ref args) => {
                let args: Option<Vec<Id>> = args.iter().map(|arg| self.find(arg, bound)).collect();
                graph.node(Label::Apply(head), &args?)
            }
        })
    }

    /// A rule's expression, with the classes that its variables matched.
    pub fn instance(&self, expr: &Expr, ty: Ty, bound: &[Id]) -> String {
        self.expr(expr, ty, &|index, ty| self.class(bound[index], ty))
    }
}
