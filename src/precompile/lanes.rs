//! Compiles the entries that combine a value across the lanes of a wave.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::error::Result;
use crate::isa::library::sequence::{Permutation, SCRATCH, value_of};
use crate::isa::library::{LaneOperation, Move, REGISTERS, Sequence, Step};
use crate::meaning::Ty;
use crate::rules::{Clauses, Compiler, Entry, Names, Provenance, Sexp, Variable};

pub type Permutations = BTreeMap<Arc<str>, Arc<Permutation>>;

pub fn permutation(entry: &Entry, names: &dyn Names) -> Result<Permutation> {
    let source = entry.filled()?;
    let ([_, _, written], rest) = source.parts("(permutation NAME LANES CLAUSE...)")?;
    let clauses = Clauses::new(rest, &["control", "zeroes", "copy"])?;
    let text = |keyword: &str| {
        clauses
            .items(keyword)
            .next()
            .map(|text| text.text().cloned())
            .transpose()
    };
    let mut compiler = Compiler::new(names, None);
    compiler.variables.push(Variable {
        name: "?lane".into(),
        ty: Ty::int(64),
    });
    let (sources, _) = compiler.term(written, Some(Ty::int(64)))?;
    value_of(&sources, 0).ok_or_else(|| written.fault("this must follow from `?lane` alone"))?;
    Ok(Permutation {
        sources,
        control: text("control")?,
        zeroes: text("zeroes")?,
        copy: text("copy")?,
    })
}

fn register(name: &Sexp) -> Result<usize> {
    let found = REGISTERS[..SCRATCH]
        .iter()
        .position(|own| name.as_atom().is_some_and(|name| **name == **own));
    found.ok_or_else(|| name.fault("the registers are t, u and e"))
}

fn step(sexp: &Sexp, permutations: &Permutations) -> Result<Step> {
    let permutation = |name: &Sexp| -> Result<Arc<Permutation>> {
        let found = permutations.get(name.atom()?).cloned();
        found.ok_or_else(|| name.fault("no permutation has this name"))
    };
    let moved = |to: &Sexp, from: &Sexp, rest: &[Sexp]| -> Result<Move> {
        Ok(Move {
            to: register(to)?,
            from: register(from)?,
            permutation: rest.first().map(permutation).transpose()?,
        })
    };
    match sexp.call()? {
        ("clear", [name]) => Ok(Step::Clear(register(name)?)),
        ("copy", [to, from, rest @ ..]) => Ok(Step::Copy(moved(to, from, rest)?)),
        ("combine", [to, from, rest @ ..]) => Ok(Step::Combine(moved(to, from, rest)?)),
        _ => Err(sexp.fault("a step is `clear`, `copy` or `combine`")),
    }
}

pub fn sequence(
    entry: &Entry,
    provenance: Provenance,
    permutations: &Permutations,
) -> Result<Sequence> {
    let source = entry.filled()?;
    let ([_, name], rest) = source.parts("(sequence NAME CLAUSE...)")?;
    let clauses = Clauses::new(
        rest,
        &["lanes", "steps", "total", "before", "through", "whole-wave"],
    )?;
    let mut steps = Vec::new();
    for group in clauses.items("steps") {
        for written in group.list()? {
            steps.push(step(written, permutations)?);
        }
    }
    let part = |part: &Sexp| {
        let ([name, lane], _) = part.parts("(REGISTER LANE)")?;
        let is_last = &**lane.atom()? == "last";
        Ok((
            register(name)?,
            (!is_last).then(|| lane.number()).transpose()?,
        ))
    };
    let lanes = clauses
        .items("lanes")
        .next()
        .map(Sexp::number)
        .transpose()?;
    Ok(Sequence {
        name: name.atom()?.to_string(),
        provenance,
        lanes: lanes
            .filter(|lanes| (1..=64).contains(lanes))
            .ok_or_else(|| source.fault("a sequence has 1 to 64 `lanes`"))?,
        is_whole_wave: clauses.has("whole-wave"),
        steps,
        total: clauses.items("total").map(part).collect::<Result<_>>()?,
        before: clauses.items("before").next().map(register).transpose()?,
        through: clauses.items("through").next().map(register).transpose()?,
    })
}

pub fn operation(entry: &Entry, names: &dyn Names) -> Result<LaneOperation> {
    let source = entry.filled()?;
    let ([_, meaning, plain], rest) = source.parts("(lane-operation MEANING SYNTAX)")?;
    let fused = Clauses::new(rest, &["fused"])?.items("fused").next();
    Ok(LaneOperation {
        meaning: Compiler::new(names, None).pattern(meaning)?.0,
        plain: plain.text()?.clone(),
        fused: fused.map(|text| text.text().cloned()).transpose()?,
    })
}

pub fn syntax(entry: &Entry) -> Result<Arc<str>> {
    let source = entry.filled()?;
    let ([_, _, text], _) = source.parts("(lane-syntax NAME SYNTAX)")?;
    text.text().cloned()
}
