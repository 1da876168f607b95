//! One rule at one type.

use serde::{Deserialize, Serialize};

use super::{Clauses, Compiler, Entry, Expr, Head, Names, Provenance, Sexp, Variable};
use crate::error::{Result, Span};
use crate::ir::Flags;
use crate::meaning::Ty;

/// When a rule is tried.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Phase {
    /// `choose`: once, as an operation enters the graph. The first that matches replaces it.
    Import,
    /// `rule`: during saturation, while the budget lasts.
    Saturation,
    /// `lower`: whatever the budget, on operations that no instruction covers.
    Lowering,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Relation {
    /// `=`: both sides allow the same results, so their classes merge.
    Equality,
    /// `=>`: the right side allows no result that the left does not. It is offered, never merged.
    Refinement,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Guard {
    /// An i1 expression that the facts must show to be true.
    Holds(Expr),
    /// This variable is a constant. It limits where a rule fires, and never makes one sound.
    Constant(usize),
}

impl Guard {
    pub fn compile(compiler: &mut Compiler, sexp: &Sexp) -> Result<Self> {
        match sexp.clause("constant") {
            Some([variable]) => match compiler.term(variable, None)? {
                (Expr::Var(index), _) => Ok(Self::Constant(index)),
                _ => Err(variable.fault("expected a variable")),
            },
            _ => Ok(Self::Holds(compiler.term(sexp, Some(Ty::BOOL))?.0)),
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Rule {
    /// The written name, and then in brackets what tells it from its twins.
    pub name: String,
    pub name_span: Span,
    pub provenance: Provenance,
    pub phase: Phase,
    pub relation: Relation,
    pub left: Expr,
    /// The [`Expr::depth`] of the left side.
    pub depth: u8,
    pub right: Expr,
    pub guards: Vec<Guard>,
    /// The flags that the root of the left side must carry.
    pub flags: Flags,
    pub variables: Vec<Variable>,
    /// The type of both sides.
    pub ty: Ty,
}

impl Rule {
    const SHAPE: &str = "(rule NAME PATTERN = RESULT CLAUSE...)";

    pub fn compile(entry: &Entry, provenance: Provenance, names: &dyn Names) -> Result<Self> {
        let source = entry.filled()?;
        let ([keyword, name, left, arrow, right], rest) = source.parts(Self::SHAPE)?;
        let (phase, allowed): (Phase, &[&str]) = match &**keyword.atom()? {
            "choose" => (Phase::Import, &["if", "flags"]),
            "lower" => (Phase::Lowering, &["if"]),
            _ => (Phase::Saturation, &["if"]),
        };
        let relation = match &**arrow.atom()? {
            "=" => Relation::Equality,
            "=>" => Relation::Refinement,
            _ => return Err(arrow.fault("expected `=` or `=>`")),
        };
        let clauses = Clauses::new(rest, allowed)?;
        let mut compiler = Compiler::new(names, entry.default_type());
        let (pattern, ty) = compiler.pattern(left)?;
        if !matches!(&pattern, Expr::Apply(Head::Op(root), _) if !root.op.is_effect())
            && !matches!(pattern, Expr::Const { .. })
        {
            return Err(left.fault("a pattern starts with a pure operation"));
        }
        let left = pattern;
        let (right, _) = compiler.term(right, Some(ty))?;
        let guards = clauses
            .items("if")
            .map(|guard| Guard::compile(&mut compiler, guard));
        let guards = guards.collect::<Result<Vec<Guard>>>()?;
        let flags = clauses.items("flags").map(|flag| match &**flag.atom()? {
            "nnan" => Ok(Flags::NNAN),
            "nsz" => Ok(Flags::NSZ),
            "alone" => Ok(Flags::ALONE),
            _ => Err(flag.fault("a rule may ask for `nnan`, `nsz` and `alone`")),
        });
        Ok(Self {
            name: format!("{} [{}]", name.atom()?, entry.instance()),
            name_span: name.span,
            provenance,
            phase,
            relation,
            depth: left.depth(),
            left,
            right,
            guards,
            flags: flags.collect::<Result<Flags>>()?,
            variables: compiler.variables,
            ty,
        })
    }

    pub fn written_name(&self) -> &str {
        self.name.split(' ').next().unwrap_or_default()
    }

    pub fn lowers(&self) -> bool {
        self.phase == Phase::Lowering
    }

    /// Whether the result is a constant or a part of the pattern, and so is never worse.
    pub fn reduces(&self) -> bool {
        !matches!(self.right, Expr::Apply(..))
    }
}
