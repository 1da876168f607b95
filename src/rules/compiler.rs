//! An entry's lists come in, and typed [`Expr`]s go out, with definitions pasted in and constants folded.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::spelling::{Written, literal};
use super::{Entry, Expr, Head, MOST_VARIABLES, Sexp, Variable};
use crate::error::{Fault, Result, Span};
use crate::meaning::{Mode, Operator, Ty, evaluate, operand_types};

/// Definitions are pasted in, so a short text can stand for a huge or an endless expression.
const MOST_STEPS: usize = 10_000;
const DEEPEST: usize = 150;

/// A named expression with parameters, pasted in where it is used.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Definition {
    pub params: Vec<Arc<str>>,
    pub body: Sexp,
}

impl Definition {
    pub fn compile(entry: &Entry) -> Result<Self> {
        let source = entry.filled()?;
        let ("define", [header, body]) = source.call()? else {
            return Err(source.fault("this is no well-formed `define` entry"));
        };
        let params = header.call()?.1.iter().map(|param| param.atom().cloned());
        Ok(Self {
            params: params.collect::<Result<_>>()?,
            body: body.clone(),
        })
    }
}

/// What a name may stand for, besides an operation.
pub trait Names {
    /// A user's definition hides a built-in name from the user's files alone, so the asker's place counts.
    fn definition(&self, name: &str, asker: Span) -> Option<&Definition>;
    /// The instruction's head and the types of its operands.
    fn instruction(&self, name: &str) -> Option<Result<(Head, Vec<Ty>)>>;
}

#[derive(Clone, Copy)]
struct Scope<'a> {
    default: Option<Ty>,
    /// Set inside a definition.
    call: Option<Call<'a>>,
}

/// A definition's parameters, their arguments, and the scope of those.
type Call<'a> = (&'a [Arc<str>], &'a [Sexp], &'a Scope<'a>);

/// Compiles the expressions of one entry, which share their variables.
pub struct Compiler<'a> {
    names: &'a dyn Names,
    default: Option<Ty>,
    pub variables: Vec<Variable>,
    binding: bool,
    steps: usize,
    depth: usize,
}

impl<'a> Compiler<'a> {
    pub fn new(names: &'a dyn Names, default: Option<Ty>) -> Self {
        Self {
            names,
            default,
            variables: Vec::new(),
            binding: false,
            steps: 0,
            depth: 0,
        }
    }

    /// An expression whose new variables are bound by matching. A lone variable has the default type.
    pub fn pattern(&mut self, sexp: &Sexp) -> Result<(Expr, Ty)> {
        self.binding = true;
        let expected = sexp.as_atom().and(self.default);
        let pattern = self.compile(
            sexp,
            expected,
            Scope {
                default: self.default,
                call: None,
            },
        );
        self.binding = false;
        pattern
    }

    /// An expression over the variables that are bound.
    pub fn term(&mut self, sexp: &Sexp, expected: Option<Ty>) -> Result<(Expr, Ty)> {
        self.compile(
            sexp,
            expected,
            Scope {
                default: self.default,
                call: None,
            },
        )
    }

    fn compile(&mut self, sexp: &Sexp, expected: Option<Ty>, scope: Scope) -> Result<(Expr, Ty)> {
        (self.steps, self.depth) = (self.steps + 1, self.depth + 1);
        if self.steps > MOST_STEPS || self.depth > DEEPEST {
            let message = "this expression is too large, or a definition uses itself";
            return Err(Fault::limit(sexp.span, message));
        }
        let (expr, ty) = match sexp.as_atom() {
            Some(atom) if atom.starts_with('?') => self.variable(sexp, atom, expected, scope)?,
            Some(atom) => {
                let ty = expected.ok_or_else(|| sexp.fault("nothing gives this a type"))?;
                (
                    literal(atom, ty, scope.default)
                        .ok_or_else(|| sexp.fault(format!("this is no {ty}")))?,
                    ty,
                )
            }
            None => self.application(sexp, expected, scope)?,
        };
        self.depth -= 1;
        match expected {
            _ if expr == Expr::Any && !self.binding => Err(sexp.fault("`_` belongs in a pattern")),
            Some(wanted) if wanted.bits() != ty.bits() => {
                Err(sexp.fault(format!("expected {wanted}, found {ty}")))
            }
            _ => Ok((expr, ty)),
        }
    }

    fn variable(
        &mut self,
        sexp: &Sexp,
        name: &Arc<str>,
        expected: Option<Ty>,
        scope: Scope,
    ) -> Result<(Expr, Ty)> {
        if let Some((params, args, outer)) = scope.call {
            let index = params.iter().position(|param| param == name);
            let index =
                index.ok_or_else(|| sexp.fault("this is no parameter of the definition"))?;
            return self.compile(&args[index], expected, *outer);
        }
        if let Some(index) = self
            .variables
            .iter()
            .position(|variable| variable.name == *name)
        {
            let known = &mut self.variables[index].ty;
            // Any use as a float makes it one, so that tests feed it NaNs.
            if let Some(ty) =
                expected.filter(|ty| ty.format().is_some() && ty.bits() == known.bits())
            {
                *known = if known.format().is_none() { ty } else { *known };
            }
            return Ok((Expr::Var(index), *known));
        }
        if !self.binding {
            return Err(sexp.fault(format!("the pattern does not bind {name}")));
        }
        let ty = expected.ok_or_else(|| sexp.fault("nothing gives this a type"))?;
        if self.variables.len() == MOST_VARIABLES {
            return Err(Fault::limit(
                sexp.span,
                format!("a pattern has at most {MOST_VARIABLES} variables"),
            ));
        }
        self.variables.push(Variable {
            name: name.clone(),
            ty,
        });
        Ok((Expr::Var(self.variables.len() - 1), ty))
    }

    fn application(
        &mut self,
        sexp: &Sexp,
        expected: Option<Ty>,
        scope: Scope,
    ) -> Result<(Expr, Ty)> {
        let (spelling, args) = sexp.call()?;
        let check_arity = |count: usize| match args.len() == count {
            true => Ok(()),
            false => Err(sexp.fault(format!("`{spelling}` takes {count} operands"))),
        };
        let (head, ty, operands) = if let Some(found) = self.names.instruction(spelling) {
            let (head, operands) = found?;
            (head, Ty::int(head.width()), operands)
        } else {
            let written = Written::parse(spelling, sexp.span)?;
            if let Some(definition) = self.names.definition(written.name, sexp.span) {
                check_arity(definition.params.len())?;
                let default = written.types.first().copied().or(scope.default);
                let inner = Scope {
                    default,
                    call: Some((&definition.params, args, &scope)),
                };
                return self.compile(&definition.body, expected, inner);
            }
            let (op, ty, from) = written.operation(scope.default, sexp.span)?;
            let operator = Operator::convert(op, ty, from);
            let result = if operator.width() == ty.bits() {
                ty
            } else {
                Ty::int(operator.width())
            };
            (
                Head::Op(operator),
                result,
                operand_types(op, ty, from).to_vec(),
            )
        };
        check_arity(operands.len())?;
        let args = args
            .iter()
            .zip(operands)
            .map(|(arg, ty)| Ok(self.compile(arg, Some(ty), scope)?.0));
        Ok((folded(head, args.collect::<Result<_>>()?), ty))
    }
}

/// Folds operations on constants, so that a pattern can say `(sub bits 1)`.
fn folded(head: Head, args: Vec<Expr>) -> Expr {
    let constant = |arg: &Expr| {
        if let Expr::Const { bits, .. } = arg {
            Some(*bits)
        } else {
            None
        }
    };
    if let Head::Op(operator) = head
        && operator.op.is_computable()
        && let Some(constants) = args
            .iter()
            .map(constant)
            .collect::<Option<SmallVec<[u64; 4]>>>()
        && let (bits, true) = evaluate(Mode::default(), operator, &constants)
    {
        return Expr::Const {
            width: operator.width(),
            bits,
        };
    }
    Expr::Apply(head, args)
}
