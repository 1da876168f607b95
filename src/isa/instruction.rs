//! A machine instruction: its operands, meaning, syntax and cost, from its one entry.

use std::sync::Arc;

use super::form::{RESOURCE_COUNT, kind_name};
use super::{Bank, Cost, Library, Resources};
use crate::error::Result;
use crate::meaning::Ty;
use crate::rules::{Clauses, Compiler, Entry, Expr, Head, Sexp};

#[derive(Debug, Default)]
pub struct Instruction {
    pub name: Arc<str>,
    /// The bank of the result, if there is one.
    pub bank: Option<Bank>,
    pub width: u32,
    pub operands: Vec<OperandSpec>,
    /// Variable `i` is operand `i`. The instruction is selected wherever this matches.
    pub meaning: Option<Expr>,
    pub encoding: Encoding,
    pub cost: Cost,
    /// The operand whose register the result overwrites.
    pub tied: Option<usize>,
    /// Scratch registers, by name, bank and width.
    pub temps: Vec<(Arc<str>, Bank, u32)>,
    /// The result and the temps are written before the last operand is read.
    pub writes_early: bool,
    /// The instruction keeps its place among the other effects.
    pub effect: bool,
    /// An opaque result is less than this.
    pub below: Option<u32>,
    pub limits: Resources,
    /// Words that only the target's own passes read, such as the slots of a packet.
    pub traits: Vec<Arc<str>>,
}

#[derive(Debug)]
pub struct OperandSpec {
    /// Without the `?`.
    pub name: Arc<str>,
    pub kind: Arc<str>,
    pub ty: Ty,
}

#[derive(Debug)]
pub enum Encoding {
    /// Lines of assembly, with a hole in braces for each operand.
    Text(Vec<String>),
    /// No code: the result is the operand's register, from this 32-bit unit on.
    View(u8),
    /// The second operand and then the first, in neighbouring registers.
    Pair,
    /// A call of this runtime function, which is pure.
    Call(Arc<str>),
}

impl Instruction {
    pub const SHAPE: &str = "(inst NAME (BANK OPERAND...) MEANING SYNTAX CLAUSE...)";
    pub const VARIANT_SHAPE: &str = "(variant NAME PATTERN \"TEXT\" CLAUSE...)";

    pub fn has(&self, word: &str) -> bool {
        self.traits.iter().any(|own| &**own == word)
    }

    /// With a `variant`, the result goes through that entry's pattern at the given type.
    pub fn compile(
        name: &Arc<str>,
        entry: &Entry,
        variant: Option<(&Entry, Ty)>,
        library: &Library,
    ) -> Result<Self> {
        let source = entry.filled()?;
        let ([_, _, signature, meaning, syntax], rest) = source.parts(Self::SHAPE)?;
        let keywords = [
            "cost",
            "variants",
            "tied",
            "temps",
            "writes-early",
            "effect",
            "below",
            "limit",
            "traits",
        ];
        let clauses = Clauses::new(rest, &keywords)?;
        let ([bank], written_operands) = signature.parts("(BANK OPERAND...)")?;
        let bank = if &**bank.atom()? == "none" {
            None
        } else {
            Some(library.named_bank(bank)?)
        };

        let mut compiler = Compiler::new(library, entry.default_type());
        let (mut meaning, width) = match meaning.clause("opaque") {
            Some([]) => (None, 0),
            Some([ty, ..]) => (None, named_type(ty)?.bits()),
            None => compiler
                .pattern(meaning)
                .map(|(expr, ty)| (Some(expr), ty.bits()))?,
        };
        let operands = written_operands
            .iter()
            .map(|operand| OperandSpec::compile(operand, &compiler, library));
        let operands = operands.collect::<Result<Vec<OperandSpec>>>()?;
        let position = |name: &str| {
            operands
                .iter()
                .position(|operand| *operand.name == *name.trim_start_matches('?'))
        };
        let order: Option<Vec<usize>> = compiler
            .variables
            .iter()
            .map(|variable| position(&variable.name))
            .collect();
        let order = order
            .ok_or_else(|| signature.fault("the meaning has a variable that is no operand"))?;
        if let Some(meaning) = &mut meaning {
            renumber(meaning, &order);
        }

        let mut cost = library.costs.total(clauses.items("cost"))?;
        let mut suffix: Arc<str> = "".into();
        if let Some((variant, ty)) = variant {
            let source = variant.filled()?;
            let ([_, _, pattern, text], rest) = source.parts(Self::VARIANT_SHAPE)?;
            let (wrapper, _) = Compiler::new(library, Some(ty)).pattern(pattern)?;
            meaning = meaning.map(|inner| wrapper.around(&inner));
            suffix = text.text()?.clone();
            let clauses = Clauses::new(rest, &["cost"])?;
            let extra = library.costs.total(clauses.items("cost"))?;
            cost.cost += extra.cost;
            cost.usual.0 += extra.usual.0;
        }
        let encoding = Encoding::compile(syntax, &suffix)?;
        let is_code = matches!(&encoding, Encoding::Text(lines) if !lines.is_empty());
        if !clauses.has("cost") && (is_code || matches!(encoding, Encoding::Call(_))) {
            return Err(source.fault("this instruction has no `cost`"));
        }

        let mut limits = [u8::MAX; RESOURCE_COUNT];
        for limit in clauses.items("limit") {
            let ([resource, count], _) = limit.parts("(RESOURCE COUNT)")?;
            limits[library.resource(resource)?] = count.number()? as u8;
        }
        let tied = clauses.items("tied").next();
        let tied =
            tied.map(|name| position(name.atom()?).ok_or_else(|| name.fault("this is no operand")));
        let temps = clauses.items("temps").map(|temp| {
            let ([name, bank, ty], _) = temp.parts("(NAME BANK TYPE)")?;
            Ok((
                name.atom()?.clone(),
                library.named_bank(bank)?,
                named_type(ty)?.bits(),
            ))
        });
        let temps: Vec<(Arc<str>, Bank, u32)> = temps.collect::<Result<_>>()?;
        let result = bank.filter(|_| is_code).map(|bank| (bank, width));
        let written = temps.iter().map(|&(_, bank, width)| (bank, width));
        for (bank, width) in written.chain(result) {
            if width > 1 && !library.banks[bank].uniform {
                cost.cost += library.costs.register_cost * width.div_ceil(32) as f32;
            }
        }
        let is_effect =
            matches!(&meaning, Some(Expr::Apply(Head::Op(root), _)) if root.op.is_effect());
        Ok(Self {
            name: name.clone(),
            bank,
            width,
            meaning,
            encoding,
            cost,
            tied: tied.transpose()?,
            temps,
            writes_early: clauses.has("writes-early"),
            effect: is_effect || clauses.has("effect"),
            below: clauses
                .items("below")
                .next()
                .map(Sexp::number)
                .transpose()?,
            limits,
            traits: clauses
                .items("traits")
                .map(|word| word.atom().cloned())
                .collect::<Result<_>>()?,
            operands,
        })
    }
}

pub fn named_type(sexp: &Sexp) -> Result<Ty> {
    Ty::parse(sexp.atom()?).ok_or_else(|| sexp.fault("expected a type"))
}

fn renumber(expr: &mut Expr, order: &[usize]) {
    match expr {
        Expr::Var(index) => *index = order[*index],
        Expr::Apply(_, args) => args.iter_mut().for_each(|arg| renumber(arg, order)),
        Expr::Any | Expr::Const { .. } => {}
    }
}

impl OperandSpec {
    /// The type is the one that the meaning reads the operand at, unless the entry gives another.
    fn compile(sexp: &Sexp, meaning: &Compiler, library: &Library) -> Result<Self> {
        let ([name, kind], rest) = sexp.parts("(?NAME KIND)")?;
        let name = name.atom()?;
        let inferred = meaning
            .variables
            .iter()
            .find(|variable| variable.name == *name)
            .map(|variable| variable.ty);
        let ty = match (rest.first().map(named_type).transpose()?, inferred) {
            (Some(given), Some(read)) if given.bits() != read.bits() => {
                return Err(sexp.fault(format!("the meaning reads this as {read}")));
            }
            (Some(ty), _) | (None, Some(ty)) => ty,
            (None, None) => return Err(sexp.fault("the meaning does not use this operand")),
        };
        Ok(Self {
            name: name.trim_start_matches('?').into(),
            kind: kind_name(library, kind)?,
            ty,
        })
    }
}

impl Default for Encoding {
    fn default() -> Self {
        Self::Text(Vec::new())
    }
}

impl Encoding {
    fn compile(syntax: &Sexp, suffix: &str) -> Result<Self> {
        if let Some(text) = syntax.as_text() {
            let text = if text.contains("{+}") {
                text.replace("{+}", suffix)
            } else {
                format!("{text}{suffix}")
            };
            return Ok(Self::Text(
                text.lines().map(|line| line.trim().to_owned()).collect(),
            ));
        }
        match syntax.call()? {
            ("view", [unit]) => Ok(Self::View(unit.number()? as u8)),
            ("pair", []) => Ok(Self::Pair),
            ("call", [symbol]) => Ok(Self::Call(symbol.text()?.clone())),
            _ => Err(syntax.fault("expected a string, (view UNIT), (pair) or (call \"SYMBOL\")")),
        }
    }
}
