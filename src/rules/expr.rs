//! Typed expressions: the patterns, results and guards of rules, and the meanings of instructions.

use std::sync::Arc;

use cranelift_entity::entity_impl;
use smallvec::SmallVec;

use super::{Entry, Sexp};
use crate::error::{Fault, Result, Span};
use crate::meaning::{Mode, Op, Operator, Shape, Ty, evaluate, mask, operand_types};

/// Definitions are pasted in, so a short text can stand for a huge or an endless expression.
const MOST_STEPS: usize = 10_000;
const DEEPEST: usize = 150;

pub const MOST_VARIABLES: usize = 16;

/// A machine instruction of the target.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct InstId(u32);
entity_impl!(InstId, "inst");

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Head {
    Op(Operator),
    Inst { id: InstId, width: u32 },
}

impl Head {
    pub fn width(self) -> u32 {
        match self {
            Self::Op(operator) => operator.width(),
            Self::Inst { width, .. } => width,
        }
    }

    pub fn operator(self) -> Option<Operator> {
        if let Self::Op(operator) = self {
            Some(operator)
        } else {
            None
        }
    }

    pub fn commutes(self) -> bool {
        matches!(self, Self::Op(operator) if operator.op.commutes())
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Expr {
    Var(usize),
    /// `_`, which matches anything.
    Any,
    Const {
        width: u32,
        bits: u64,
    },
    Apply(Head, Vec<Expr>),
}

impl Expr {
    /// The same expression with `inner` for every variable.
    pub fn around(&self, inner: &Expr) -> Expr {
        match self {
            Self::Var(_) => inner.clone(),
            Self::Apply(head, args) => {
                Self::Apply(*head, args.iter().map(|arg| arg.around(inner)).collect())
            }
            _ => self.clone(),
        }
    }

    /// The same expression with these for its variables, in order.
    pub fn with(&self, values: &[&Expr]) -> Expr {
        match self {
            Self::Var(index) => values[*index].clone(),
            Self::Apply(head, args) => {
                Self::Apply(*head, args.iter().map(|arg| arg.with(values)).collect())
            }
            _ => self.clone(),
        }
    }

    pub fn root(&self) -> Option<Operator> {
        let Self::Apply(head, _) = self else {
            return None;
        };
        head.operator()
    }

    pub fn mentions(&self, variable: usize) -> bool {
        match self {
            Self::Apply(_, args) => args.iter().any(|arg| arg.mentions(variable)),
            _ => *self == Self::Var(variable),
        }
    }

    /// Whether this is one operator on distinct variables, and so matches every node with that operator.
    pub fn is_flat(&self) -> bool {
        let Self::Apply(_, args) = self else {
            return false;
        };
        let is_fresh = |(index, arg): (usize, &Expr)| {
            matches!(arg, Self::Var(_)) && !args[..index].contains(arg)
        };
        args.iter().enumerate().all(is_fresh)
    }

    #[cfg(test)]
    pub fn walk(&self, visit: &mut impl FnMut(&Expr)) {
        visit(self);
        if let Self::Apply(_, args) = self {
            args.iter().for_each(|arg| arg.walk(visit));
        }
    }

    /// How many operators lie on the longest path to a leaf.
    pub fn depth(&self) -> u8 {
        let Self::Apply(_, args) = self else { return 0 };
        args.iter()
            .map(Self::depth)
            .max()
            .unwrap_or(0)
            .saturating_add(1)
    }

    /// The type of the first variable, when the whole expression has type `ty`.
    pub fn variable_type(&self, ty: Ty) -> Option<Ty> {
        match self {
            Self::Var(_) => Some(ty),
            Self::Apply(Head::Op(operator), args) => {
                let mut typed = args.iter().zip(operator.operands());
                typed.find_map(|(arg, ty)| arg.variable_type(ty))
            }
            _ => None,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Variable {
    pub name: Arc<str>,
    pub ty: Ty,
}

/// A named expression with parameters, pasted in where it is used.
#[derive(Clone, Debug)]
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

fn literal(atom: &str, ty: Ty, default: Option<Ty>) -> Option<Expr> {
    let constant = |ty: Ty, lane: u64| {
        Some(Expr::Const {
            width: ty.bits(),
            bits: ty.splat(lane),
        })
    };
    let width = ty.lane.bits();
    match atom {
        "_" => return Some(Expr::Any),
        "true" | "false" if ty == Ty::BOOL => return constant(ty, (atom == "true").into()),
        "bits" => return constant(ty, width.into()),
        "sign" => return constant(ty, 1 << (width - 1)),
        "int-max" => return constant(ty, mask(width - 1)),
        _ => {}
    }
    if let Some(digits) = atom.strip_prefix("0x") {
        return constant(
            ty,
            u64::from_str_radix(digits, 16)
                .ok()
                .filter(|bits| *bits <= mask(width))?,
        );
    }
    if let Ok(number) = atom.parse::<i128>() {
        let fits = (-(1 << (width - 1))..1 << width).contains(&number);
        return if fits {
            constant(ty, number as u64)
        } else {
            None
        };
    }
    let is_float_of_this_width = |float: &Ty| {
        float.format().is_some_and(|format| format.bits() > 8) && float.bits() == ty.bits()
    };
    let float = Some(ty)
        .filter(is_float_of_this_width)
        .or(default.filter(is_float_of_this_width))?;
    let (format, number) = (float.format()?, atom.parse::<f64>().ok()?);
    constant(
        float,
        if number.is_nan() {
            format.nan()
        } else {
            format.encode(number)
        },
    )
}

/// A head as it is spelled: `fadd`, `fadd.f32`, `zext.i64.i32`.
struct Written<'a> {
    name: &'a str,
    types: SmallVec<[Ty; 2]>,
}

impl<'a> Written<'a> {
    fn parse(spelling: &'a str, at: Span) -> Result<Self> {
        let mut pieces = spelling.split(['.']);
        let name = pieces.next().unwrap_or_default();
        let types = pieces.map(|piece| {
            Ty::parse(piece).ok_or_else(|| Fault::malformed(at, format!("`{piece}` is no type")))
        });
        let mut written = Self {
            name,
            types: SmallVec::new(),
        };
        for ty in types {
            written.types.push(ty?);
        }
        Ok(written)
    }

    fn operation(&self, default: Option<Ty>, at: Span) -> Result<(Op, Ty, Ty)> {
        let name = self.name;
        let is_low = name == "low";
        let op = if is_low {
            Some(Op::Trunc)
        } else {
            Op::named(name)
        };
        let op = op.ok_or_else(|| {
            Fault::malformed(
                at,
                format!("no operation, definition or instruction is named `{name}`"),
            )
        })?;
        let has_two_types = op.converts() && !is_low;
        let (ty, from) = match (self.types.as_slice(), default) {
            (&[ty, from], _) if has_two_types => (ty, from),
            _ if has_two_types => {
                return Err(Fault::malformed(
                    at,
                    format!("write `{name}.RESULT.SOURCE`"),
                ));
            }
            (&[ty], _) | (&[], Some(ty)) => match op.shape() {
                Shape::Narrow | Shape::Half => (ty, Ty::int(ty.bits() * 2)),
                Shape::Concat => (ty, Ty::int(ty.bits() / 2)),
                _ => (ty, ty),
            },
            _ => {
                return Err(Fault::malformed(
                    at,
                    format!("write `{name}.TYPE`, or bind T with `for`"),
                ));
            }
        };
        if from.bits() > 64 || !Operator::convert(op, ty, from).is_well_typed() {
            return Err(Fault::malformed(
                at,
                format!("`{name}` has no meaning at this type"),
            ));
        }
        Ok((op, ty, from))
    }
}

impl Entry {
    pub fn default_type(&self) -> Option<Ty> {
        Ty::parse(self.default_type_name()?)
    }
}

/// The operator that a root's key in the index stands for. Compiling the entry reports a wrong one.
pub fn root_operator(key: &str) -> Option<Operator> {
    let (head, default) = key.split_once(' ')?;
    let at = Span::default();
    let (op, ty, from) = Written::parse(head, at)
        .ok()?
        .operation(Ty::parse(default), at)
        .ok()?;
    Some(Operator::convert(op, ty, from))
}
