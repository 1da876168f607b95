//! Compiles a `reduction` entry.

use crate::error::Result;
use crate::isa::library::Reduction;
use crate::isa::library::reduction::variable;
use crate::rules::{Clauses, Compiler, Entry, Expr, Names, Provenance, Sexp};

const SHAPE: &str = "(reduction NAME UPDATE CLAUSE...)";

pub fn compile(entry: &Entry, provenance: Provenance, names: &dyn Names) -> Result<Reduction> {
    let source = entry.filled()?;
    let ([_, name, update], rest) = source.parts(SHAPE)?;
    let keywords = [
        "enter",
        "combine",
        "identity",
        "repeat",
        "idempotent",
        "undo",
        "lane",
        "regroups",
    ];
    let clauses = Clauses::new(rest, &keywords)?;
    let ty = entry
        .default_type()
        .ok_or_else(|| source.fault("bind T with `for`"))?;
    let compile = |sexp: &Sexp, variables: &[&str]| -> Result<Expr> {
        let mut compiler = Compiler::new(names, Some(ty));
        compiler.variables = variables.iter().map(|name| variable(name, ty)).collect();
        Ok(compiler.term(sexp, Some(ty))?.0)
    };
    let optional = |keyword: &str, variables: &[&str]| {
        clauses
            .items(keyword)
            .next()
            .map(|sexp| compile(sexp, variables))
            .transpose()
    };
    let missing = |what: &str| source.fault(format!("a reduction needs {what}"));
    let Some(Expr::Const { bits: identity, .. }) = optional("identity", &[])? else {
        return Err(missing("a constant `identity`"));
    };
    let repeat = optional("repeat", &["?x", "?n"])?;
    if repeat.is_some() == clauses.has("idempotent") {
        return Err(missing("either `repeat` or `idempotent`"));
    }
    let lane = ["?first", "?old", "?x"];
    Ok(Reduction {
        name: name.atom()?.to_string(),
        name_span: name.span,
        provenance,
        ty,
        update: compile(update, &["?old", "?x"])?,
        enter: optional("enter", &["?x"])?.unwrap_or(Expr::Var(0)),
        combine: optional("combine", &["?a", "?b"])?.ok_or_else(|| missing("`combine`"))?,
        identity,
        repeat,
        undo: optional("undo", &["?a", "?b"])?,
        lane: optional("lane", &lane)?.map_or_else(|| compile(update, &lane), Ok)?,
        regroups: clauses.has("regroups"),
    })
}
