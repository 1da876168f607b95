//! The forms that an operand may take: a register, a constant, or one of those under a modifier.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{Bank, Features, Library};
use crate::error::Result;
use crate::meaning::Ty;
use crate::rules::index::Topic;
use crate::rules::{Clauses, Compiler, Expr, Guard, Head, Kinds, Sexp};

pub const RESOURCE_COUNT: usize = 4;

/// A number for each resource that operands compete for, such as an instruction's one literal.
pub type Resources = [u8; RESOURCE_COUNT];

/// What holds the variable of a form.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Carrier {
    Register(Bank),
    Constant,
    Symbol,
    /// The address of a stack object.
    Frame,
}

#[derive(Clone, Debug)]
pub struct Form {
    /// The operand's value, in terms of one variable.
    pub pattern: Expr,
    pub carrier: Carrier,
    pub guards: Vec<Guard>,
    /// How the operand is written. `{}` stands for the carrier.
    pub text: String,
    /// Texts that an instruction's syntax may place elsewhere, as `{a.NAME}`. The first of a name counts.
    pub attributes: Vec<(Arc<str>, Arc<str>)>,
    pub uses: Resources,
    pub cost: f32,
    /// Its cost in the built-in model for speed.
    pub usual_cost: f32,
}

impl Form {
    fn plain(carrier: Carrier) -> Self {
        Self {
            pattern: Expr::Var(0),
            carrier,
            guards: Vec::new(),
            text: "{}".into(),
            attributes: Vec::new(),
            uses: Resources::default(),
            cost: 0.0,
            usual_cost: 0.0,
        }
    }

    /// The class of an operand in this form holds one of these.
    pub fn demand(&self) -> Kinds {
        match (&self.pattern, self.carrier) {
            (Expr::Apply(Head::Op(operator), _), _) => Kinds::of(operator.op),
            (Expr::Var(_), Carrier::Constant) => Kinds::CONSTANT,
            (Expr::Var(_), Carrier::Symbol | Carrier::Frame) => Kinds::OTHER,
            _ => Kinds::ANY,
        }
    }

    pub fn attribute(&self, name: &str) -> Option<&str> {
        self.attributes
            .iter()
            .find(|(key, _)| &**key == name)
            .map(|(_, text)| &**text)
    }
}

fn carrier(library: &Library, name: &str) -> Option<Carrier> {
    match name {
        "constant" => Some(Carrier::Constant),
        "symbol" => Some(Carrier::Symbol),
        "frame" => Some(Carrier::Frame),
        _ => library.bank(name).map(Carrier::Register),
    }
}

/// Refuses a name that is neither a carrier nor a kind.
pub fn kind_name(library: &Library, name: &Sexp) -> Result<Arc<str>> {
    let atom = name.atom()?;
    match carrier(library, atom).is_some()
        || library.shelf.named(Topic::Form, atom).next().is_some()
    {
        true => Ok(atom.clone()),
        false => Err(name.fault("no bank or kind has this name")),
    }
}

pub type Forms = Arc<[Arc<Form>]>;

/// The kinds that have been compiled under one set of features, by name and type.
#[derive(Default)]
pub struct KnownKinds(FxHashMap<(Arc<str>, Ty), Forms>);

impl KnownKinds {
    /// The forms of a kind for an operand of type `ty`. A carrier is a kind with one plain form.
    pub fn forms(
        &mut self,
        library: &Library,
        features: &Features,
        kind: &Arc<str>,
        ty: Ty,
    ) -> Result<Forms> {
        let key = (kind.clone(), ty);
        if let Some(known) = self.0.get(&key) {
            return Ok(known.clone());
        }
        let (mut forms, mut defaults) = (Vec::new(), Vec::new());
        let mut ids = library.shelf.named(Topic::Form, kind).peekable();
        if ids.peek().is_none() {
            forms.extend(carrier(library, kind).map(Form::plain).map(Arc::new));
        }
        for entry in ids.map(|id| &library.shelf.slot(id).entry) {
            if !features.satisfy(entry)? {
                continue;
            }
            let source = entry.filled()?;
            match source.clause("default") {
                Some(pairs) => defaults.extend(attributes(pairs.iter())?),
                None => forms.extend(compile_form(library, features, self, &source, ty)?),
            }
        }
        for form in forms.iter_mut().filter(|_| !defaults.is_empty()) {
            Arc::make_mut(form).attributes.extend_from_slice(&defaults);
        }
        Ok(self.0.entry(key).or_insert(forms.into()).clone())
    }
}

fn attributes<'a>(pairs: impl Iterator<Item = &'a Sexp>) -> Result<Vec<(Arc<str>, Arc<str>)>> {
    let attribute = |pair: &Sexp| {
        let ([name, text], _) = pair.parts("(NAME \"TEXT\")")?;
        Ok((name.atom()?.clone(), text.text()?.clone()))
    };
    pairs.map(attribute).collect()
}

fn compile_form(
    library: &Library,
    features: &Features,
    known: &mut KnownKinds,
    source: &Sexp,
    ty: Ty,
) -> Result<Vec<Arc<Form>>> {
    let ([_, pattern, inner, text], rest) =
        source.parts("(form PATTERN KIND \"TEXT\" CLAUSE...)")?;
    let clauses = Clauses::new(rest, &["types", "if", "set", "uses", "cost"])?;
    let is_listed = |name: &Sexp| name.as_atom().and_then(|name| Ty::parse(name)) == Some(ty);
    if clauses.has("types") && !clauses.items("types").any(is_listed) {
        return Ok(Vec::new());
    }
    let mut compiler = Compiler::new(library, Some(ty));
    let (outer, outer_ty) = compiler.pattern(pattern)?;
    if outer_ty.bits() != ty.bits() {
        return Ok(Vec::new());
    }
    let [variable] = compiler.variables.as_slice() else {
        return Err(pattern.fault("a form has exactly one variable"));
    };
    let mut forms = known
        .forms(library, features, inner.atom()?, variable.ty)?
        .to_vec();
    if forms.is_empty() {
        kind_name(library, inner)?;
    }
    if outer == Expr::Var(0) && rest.is_empty() && &**text.text()? == "{}" {
        return Ok(forms);
    }
    let guards = clauses
        .items("if")
        .map(|guard| Guard::compile(&mut compiler, guard));
    let guards = guards.collect::<Result<Vec<Guard>>>()?;
    for form in forms.iter_mut().map(Arc::make_mut) {
        if !guards.is_empty() && form.pattern != Expr::Var(0) {
            return Err(inner.fault("a form with a guard cannot wrap a kind with modifiers"));
        }
        form.pattern = outer.around(&form.pattern);
        form.guards.extend(guards.iter().cloned());
        form.text = text.text()?.replace("{}", &form.text);
        form.attributes
            .splice(..0, attributes(clauses.items("set"))?);
        let extra = library.costs.total(clauses.items("cost"))?;
        form.cost += extra.cost;
        form.usual_cost += extra.usual.0;
        for resource in clauses.items("uses") {
            form.uses[library.resource(resource)?] += 1;
        }
    }
    Ok(forms)
}
