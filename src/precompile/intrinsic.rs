//! Compiles an `intrinsic` entry.

use super::named_type;
use crate::error::Result;
use crate::isa::library::Intrinsic;
use crate::rules::{Clauses, Compiler, Entry, Names, Variable};

const SHAPE: &str = "(intrinsic \"NAME\" (PARAMETER...) BODY CLAUSE...)";

pub fn compile(entry: &Entry, names: &dyn Names) -> Result<Intrinsic> {
    let source = entry.filled()?;
    let ([_, _, written, body], rest) = source.parts(SHAPE)?;
    let clauses = Clauses::new(rest, &["implicit", "let"])?;
    let mut compiler = Compiler::new(names, entry.default_type());
    let mut params = Vec::new();
    for param in written.list()? {
        let ([value, ty], _) = param.parts("(?NAME TYPE) or (CONSTANT TYPE)")?;
        let (name, ty) = (value.atom()?.clone(), named_type(ty)?);
        if name.starts_with('?') {
            compiler.variables.push(Variable { name, ty });
        }
        params.push(compiler.term(value, Some(ty))?);
    }
    let mut implicit = Vec::new();
    for input in clauses.items("implicit") {
        let ([name, ty], _) = input.parts("(?NAME TYPE)")?;
        let (name, ty) = (name.atom()?.clone(), named_type(ty)?);
        implicit.push(name.trim_start_matches('?').into());
        compiler.variables.push(Variable { name, ty });
    }
    let mut steps = Vec::new();
    for binding in clauses.items("let") {
        let ([name, value], _) = binding.parts("(?NAME EXPRESSION)")?;
        let (name, (step, ty)) = (name.atom()?.clone(), compiler.term(value, None)?);
        if ty.bits() > 0 {
            compiler.variables.push(Variable { name, ty });
        }
        steps.push(step);
    }
    let (mut results, mut width) = (Vec::new(), 0);
    for part in body.clause("results").unwrap_or(std::slice::from_ref(body)) {
        let (result, ty) = compiler.term(part, None)?;
        results.push(result);
        width += ty.bits();
    }
    Ok(Intrinsic {
        params,
        implicit,
        steps,
        results,
        width,
    })
}
