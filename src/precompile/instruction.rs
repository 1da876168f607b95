//! Compiles an `inst` entry.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{Conditioned, classes, named_bank, named_type, resource_number};
use crate::error::Result;
use crate::isa::library::{
    Bank, Cost, Encoding, Instruction, InstructionRecord, Library, OperandSpec, RESOURCE_COUNT,
};
use crate::meaning::Ty;
use crate::rules::{Clauses, Compiler, Expr, Head, Names, Sexp};

const SHAPE: &str = "(inst NAME (BANK OPERAND...) MEANING SYNTAX CLAUSE...)";
const VARIANT_SHAPE: &str = "(variant NAME PATTERN \"TEXT\" CLAUSE...)";

/// A written instruction, or one of its variants.
pub struct Written<'a> {
    pub name: Arc<str>,
    pub own: &'a Conditioned,
    /// The result goes through this entry's pattern at this type.
    pub variant: Option<(&'a Conditioned, Ty)>,
}

pub struct Compiled {
    /// It has neither kinds nor provenances yet.
    pub record: InstructionRecord,
    /// The name of each operand's kind.
    pub kinds: Vec<Sexp>,
}

/// The instruction of an entry, and then each that its `(variants ...)` clauses ask for.
pub fn with_variants<'a>(
    own: &'a Conditioned,
    variants: &BTreeMap<Arc<str>, &'a Conditioned>,
) -> Result<Vec<Written<'a>>> {
    let entry = &own.entry;
    let name = entry.name()?;
    let written = |name: Arc<str>, variant| Written { name, own, variant };
    let mut all = vec![written(name.clone(), None)];
    let (_, clauses) = entry.source.parts::<5>(SHAPE)?;
    for clause in clauses.iter().filter(|it| it.clause("variants").is_some()) {
        let clause = entry.fill(clause)?;
        let ([_, ty], suffixes) = clause.parts("(variants TYPE NAME...)")?;
        for suffix in suffixes {
            let variant = variants.get(suffix.atom()?);
            let variant = variant.ok_or_else(|| suffix.fault("no variant has this name"))?;
            let name = format!("{name}+{}", suffix.atom()?);
            all.push(written(name.into(), Some((variant, named_type(ty)?))));
        }
    }
    Ok(all)
}

pub fn compile(written: &Written, library: &Library, names: &dyn Names) -> Result<Compiled> {
    let entry = &written.own.entry;
    let source = entry.filled()?;
    let ([_, _, signature, meaning, syntax], rest) = source.parts(SHAPE)?;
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
        Some(named_bank(library, bank)?)
    };

    let mut compiler = Compiler::new(names, entry.default_type());
    let (mut meaning, width) = match meaning.clause("opaque") {
        Some([]) => (None, 0),
        Some([ty, ..]) => (None, named_type(ty)?.bits()),
        None => compiler
            .pattern(meaning)
            .map(|(expr, ty)| (Some(expr), ty.bits()))?,
    };
    let operands = written_operands
        .iter()
        .map(|operand| operand_spec(operand, &compiler));
    let (operands, kinds): (Vec<OperandSpec>, Vec<Sexp>) = operands.collect::<Result<_>>()?;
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
    let order =
        order.ok_or_else(|| signature.fault("the meaning has a variable that is no operand"))?;
    if let Some(meaning) = &mut meaning {
        renumber(meaning, &order);
    }

    let mut added_classes = Vec::new();
    let mut suffix: Arc<str> = "".into();
    if let Some((variant, ty)) = written.variant {
        let source = variant.entry.filled()?;
        let ([_, _, pattern, text], rest) = source.parts(VARIANT_SHAPE)?;
        let (wrapper, _) = Compiler::new(names, Some(ty)).pattern(pattern)?;
        meaning = meaning.map(|inner| wrapper.around(&inner));
        suffix = text.text()?.clone();
        added_classes = classes(library, Clauses::new(rest, &["cost"])?)?;
    }
    let encoding = encoding(syntax, &suffix)?;
    if !clauses.has("cost") && (encoding.is_code() || matches!(encoding, Encoding::Call(_))) {
        return Err(source.fault("this instruction has no `cost`"));
    }

    let mut limits = [u8::MAX; RESOURCE_COUNT];
    for limit in clauses.items("limit") {
        let ([resource, count], _) = limit.parts("(RESOURCE COUNT)")?;
        limits[resource_number(library, resource)?] = count.number()? as u8;
    }
    let tied = clauses.items("tied").next();
    let tied =
        tied.map(|name| position(name.atom()?).ok_or_else(|| name.fault("this is no operand")));
    let temps = clauses.items("temps").map(|temp| {
        let ([name, bank, ty], _) = temp.parts("(NAME BANK TYPE)")?;
        Ok((
            name.atom()?.clone(),
            named_bank(library, bank)?,
            named_type(ty)?.bits(),
        ))
    });
    let temps: Vec<(Arc<str>, Bank, u32)> = temps.collect::<Result<_>>()?;
    let is_effect = matches!(&meaning, Some(Expr::Apply(Head::Op(root), _)) if root.op.is_effect());
    let instruction = Instruction {
        name: written.name.clone(),
        bank,
        width,
        meaning,
        encoding,
        cost: Cost::default(),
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
    };
    let record = InstructionRecord {
        instruction,
        classes: classes(library, clauses)?,
        added_classes,
        kinds: Vec::new(),
        provenances: Vec::new(),
    };
    Ok(Compiled { record, kinds })
}

fn renumber(expr: &mut Expr, order: &[usize]) {
    match expr {
        Expr::Var(index) => *index = order[*index],
        Expr::Apply(_, args) => args.iter_mut().for_each(|arg| renumber(arg, order)),
        Expr::Any | Expr::Const { .. } => {}
    }
}

/// The type is the one that the meaning reads the operand at, unless the entry gives another.
fn operand_spec(sexp: &Sexp, meaning: &Compiler) -> Result<(OperandSpec, Sexp)> {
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
    let name = name.trim_start_matches('?').into();
    Ok((OperandSpec { name, ty }, kind.clone()))
}

fn encoding(syntax: &Sexp, suffix: &str) -> Result<Encoding> {
    if let Some(text) = syntax.as_text() {
        let text = if text.contains("{+}") {
            text.replace("{+}", suffix)
        } else {
            format!("{text}{suffix}")
        };
        return Ok(Encoding::Text(
            text.lines().map(|line| line.trim().to_owned()).collect(),
        ));
    }
    match syntax.call()? {
        ("view", [unit]) => Ok(Encoding::View(unit.number()? as u8)),
        ("pair", []) => Ok(Encoding::Pair),
        ("call", [symbol]) => Ok(Encoding::Call(symbol.text()?.clone())),
        _ => Err(syntax.fault("expected a string, (view UNIT), (pair) or (call \"SYMBOL\")")),
    }
}
