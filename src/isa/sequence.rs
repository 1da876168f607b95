//! Steps that combine a value across the lanes of a wave.
//!
//! Each lane has a few registers. The first starts as the lane's operand.

use std::sync::Arc;

use super::{Isa, Library};
use crate::error::Result;
use crate::meaning::{Mode, Ty, evaluate};
use crate::rules::index::Topic;
use crate::rules::{Clauses, Compiler, Entry, Expr, Head, Sexp, Variable};

/// The last is the scratch register of [`Sequence::in_instructions`].
pub const REGISTERS: [&str; 4] = ["t", "u", "e", "x"];
const SCRATCH: usize = 3;

#[derive(Debug)]
pub struct Permutation {
    /// From the lane's number, a set of lanes as a mask. It reads the last active one, if there is one.
    pub sources: Expr,
    /// What makes an instruction read its operand so.
    pub control: Option<Arc<str>>,
    /// What makes a lane without a source read zero.
    pub zeroes: Option<Arc<str>>,
    /// The lines that copy a word so, where there is no control.
    pub copy: Option<Arc<str>>,
}

/// A lane without a source keeps what it had.
#[derive(Clone, Debug)]
pub enum Step {
    /// Sets the register to the identity.
    Clear(usize),
    Copy(Move),
    /// Like a copy, but a lane without a source gets zero, which is the identity.
    CopyOrClear(Move),
    Combine(Move),
}

#[derive(Clone, Debug)]
pub struct Move {
    pub to: usize,
    pub from: usize,
    /// With none, each lane reads its own register.
    pub permutation: Option<Arc<Permutation>>,
}

#[derive(Clone, Debug)]
pub struct Sequence {
    pub name: String,
    pub lanes: u32,
    /// Inactive lanes take part, with the identity as their operand.
    pub is_whole_wave: bool,
    pub steps: Vec<Step>,
    /// These registers of these lanes combine to the total. No lane stands for the last active one.
    pub total: Vec<(usize, Option<u32>)>,
    /// The register that combines the lanes before each.
    pub before: Option<usize>,
    /// The register that combines those and the lane's own.
    pub through: Option<usize>,
}

/// What decides the instructions that a step takes.
#[derive(Clone, Copy, Debug)]
pub struct Abilities {
    /// The operation itself can read another lane.
    pub fuses: bool,
    pub identity_is_zero: bool,
    pub is_idempotent: bool,
}

fn value_of(expr: &Expr, lane: u64) -> Option<u64> {
    match expr {
        Expr::Var(_) => Some(lane),
        Expr::Const { bits, .. } => Some(*bits),
        Expr::Apply(Head::Op(operator), args) if operator.op.is_computable() => {
            let args: Option<Vec<u64>> = args.iter().map(|arg| value_of(arg, lane)).collect();
            Some(evaluate(Mode::default(), *operator, &args?).0)
        }
        _ => None,
    }
}

impl Permutation {
    fn compile(entry: &Entry, library: &Library) -> Result<Self> {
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
        let mut compiler = Compiler::new(library, None);
        compiler.variables.push(Variable {
            name: "?lane".into(),
            ty: Ty::int(64),
        });
        let (sources, _) = compiler.term(written, Some(Ty::int(64)))?;
        value_of(&sources, 0)
            .ok_or_else(|| written.fault("this must follow from `?lane` alone"))?;
        Ok(Self {
            sources,
            control: text("control")?,
            zeroes: text("zeroes")?,
            copy: text("copy")?,
        })
    }

    pub fn sources_of(&self, lane: u32) -> u64 {
        value_of(&self.sources, lane.into()).expect("compiling it has shown so")
    }
}

fn register(name: &Sexp) -> Result<usize> {
    let found = REGISTERS[..SCRATCH]
        .iter()
        .position(|own| name.as_atom().is_some_and(|name| **name == **own));
    found.ok_or_else(|| name.fault("the registers are t, u and e"))
}

fn step(sexp: &Sexp, library: &Library) -> Result<Step> {
    let permutation = |name: &Sexp| -> Result<Arc<Permutation>> {
        let key = format!("permutation {}", name.atom()?);
        let id = library.shelf.named(Topic::Wave, &key).next();
        let id = id.ok_or_else(|| name.fault("no permutation has this name"))?;
        Ok(Permutation::compile(&library.shelf.slot(id).entry, library)?.into())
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

impl Sequence {
    pub fn compile(entry: &Entry, library: &Library) -> Result<Self> {
        let source = entry.filled()?;
        let ([_, name], rest) = source.parts("(sequence NAME CLAUSE...)")?;
        let clauses = Clauses::new(
            rest,
            &["lanes", "steps", "total", "before", "through", "whole-wave"],
        )?;
        let mut steps = Vec::new();
        for group in clauses.items("steps") {
            for written in group.list()? {
                steps.push(step(written, library)?);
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
        Ok(Self {
            name: name.atom()?.to_string(),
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

    /// The same, with a copy before each combination that cannot read another lane itself.
    pub fn in_instructions(&self, abilities: Abilities) -> Self {
        let mut steps = Vec::new();
        // The register into which all that the scratch register holds has been combined.
        let mut absorber = None;
        for step in &self.steps {
            let (to, from, permutation) = match step {
                Step::Combine(Move {
                    to,
                    from,
                    permutation: Some(own),
                }) if !(abilities.fuses && own.control.is_some()) => (*to, *from, own),
                _ => {
                    absorber = absorber.filter(|_| matches!(step, Step::Combine(_)));
                    steps.push(step.clone());
                    continue;
                }
            };
            let fetch = Move {
                to: SCRATCH,
                from,
                permutation: Some(permutation.clone()),
            };
            if abilities.identity_is_zero && permutation.zeroes.is_some() {
                steps.push(Step::CopyOrClear(fetch));
            } else {
                if !abilities.is_idempotent || absorber != Some(to) {
                    steps.push(Step::Clear(SCRATCH));
                }
                steps.push(Step::Copy(fetch));
            }
            steps.push(Step::Combine(Move {
                to,
                from: SCRATCH,
                permutation: None,
            }));
            absorber = Some(to);
        }
        Self {
            steps,
            ..self.clone()
        }
    }
}

impl Library {
    /// The entries of the wave's language that start with this keyword, for every cpu.
    pub fn wave_entries(&self, keyword: &str) -> impl Iterator<Item = &super::Slot> {
        let prefix = format!("{keyword} ");
        let mut ids: Vec<usize> = self
            .shelf
            .starting(Topic::Wave, &prefix)
            .map(|(_, id)| id)
            .collect();
        ids.sort_unstable();
        ids.into_iter().map(|id| self.shelf.slot(id))
    }
}

impl Isa {
    /// This cpu's entries of the wave's language that have this keyword and name.
    pub fn wave_entries<'a>(&'a self, keyword: &str, name: &str) -> Vec<&'a Entry> {
        let shelf = &self.library.shelf;
        let key = format!("{keyword} {name}");
        let entries = shelf
            .named(Topic::Wave, &key)
            .map(|id| &shelf.slot(id).entry);
        entries.filter(|entry| self.allows(entry)).collect()
    }

    pub fn sequences(&self) -> Vec<Sequence> {
        let library = &self.library;
        let slots = library
            .wave_entries("sequence")
            .filter(|slot| self.allows(&slot.entry));
        slots
            .map(|slot| library.built_in(Sequence::compile(&slot.entry, library)))
            .collect()
    }
}
