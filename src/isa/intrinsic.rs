//! A target's intrinsic, as an expression over its arguments.

use super::Library;
use super::instruction::named_type;
use crate::error::Result;
use crate::meaning::Ty;
use crate::rules::{Clauses, Compiler, Entry, Expr, Variable};

#[derive(Debug)]
pub struct Intrinsic {
    /// A variable, or the constant that this entry is for.
    pub params: Vec<(Expr, Ty)>,
    pub body: Expr,
    pub width: u32,
}

impl Intrinsic {
    pub const SHAPE: &str = "(intrinsic \"NAME\" (PARAMETER...) BODY)";

    pub fn compile(entry: &Entry, library: &Library) -> Result<Self> {
        let source = entry.filled()?;
        let ([_, _, written, body], rest) = source.parts(Self::SHAPE)?;
        Clauses::new(rest, &[])?;
        let mut compiler = Compiler::new(library, entry.default_type());
        let mut params = Vec::new();
        for param in written.list()? {
            let ([value, ty], _) = param.parts("(?NAME TYPE) or (CONSTANT TYPE)")?;
            let (name, ty) = (value.atom()?.clone(), named_type(ty)?);
            if name.starts_with('?') {
                compiler.variables.push(Variable { name, ty });
            }
            params.push(compiler.term(value, Some(ty))?);
        }
        let (body, ty) = compiler.term(body, None)?;
        Ok(Self {
            params,
            body,
            width: ty.bits(),
        })
    }
}
