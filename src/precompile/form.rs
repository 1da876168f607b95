//! Compiles the forms of a kind of operand, for every cpu at once.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{Conditioned, classes, resource_number};
use crate::error::Result;
use crate::isa::library::{Carrier, Form, FormRecord, Library, Resources};
use crate::meaning::Ty;
use crate::rules::{Clauses, Compiler, Condition, Expr, Guard, Names, Sexp};

/// Each with the conditions that must all hold for it.
pub type Forms = Vec<(Vec<Condition>, FormRecord)>;

pub struct Kinds<'a> {
    library: &'a Library,
    names: &'a dyn Names,
    /// By kind, its `form` and `default` entries.
    written: BTreeMap<Arc<str>, Vec<&'a Conditioned>>,
    known: BTreeMap<(Arc<str>, Ty), Forms>,
}

impl<'a> Kinds<'a> {
    pub fn new(
        entries: &'a [Conditioned],
        library: &'a Library,
        names: &'a dyn Names,
    ) -> Result<Self> {
        let mut written: BTreeMap<Arc<str>, Vec<&Conditioned>> = BTreeMap::new();
        let mut kind: Arc<str> = Arc::default();
        for own in entries {
            match own.keyword() {
                "kind" => kind = own.entry.name()?,
                "form" | "default" => written.entry(kind.clone()).or_default().push(own),
                _ => {}
            }
        }
        Ok(Self {
            library,
            names,
            written,
            known: BTreeMap::new(),
        })
    }

    /// The forms for an operand of type `ty`. A carrier is a kind with one plain form.
    pub fn forms(&mut self, kind: &Sexp, ty: Ty) -> Result<Forms> {
        let key = (kind.atom()?.clone(), ty);
        if let Some(known) = self.known.get(&key) {
            return Ok(known.clone());
        }
        let Some(entries) = self.written.get(&key.0).cloned() else {
            let carrier = self.carrier(&key.0);
            let carrier = carrier.ok_or_else(|| kind.fault("no bank or kind has this name"))?;
            return Ok(vec![(Vec::new(), plain(carrier))]);
        };
        let (defaults, entries): (Vec<_>, Vec<_>) =
            (entries.into_iter()).partition(|own| own.keyword() == "default");
        let mut forms = Forms::new();
        for own in entries {
            for (mut conditions, form) in self.wrapped(&own.entry.filled()?, ty)? {
                conditions.extend_from_slice(&own.conditions);
                forms.push((conditions, form));
            }
        }
        for default in defaults {
            let source = default.entry.filled()?;
            let pairs = attributes(source.call()?.1.iter())?;
            for (conditions, record) in &mut forms {
                if !default.conditions.iter().all(|it| conditions.contains(it)) {
                    return Err(
                        source.fault("a default must hold wherever a form of its kind does")
                    );
                }
                record.form.attributes.extend_from_slice(&pairs);
            }
        }
        self.known.insert(key, forms.clone());
        Ok(forms)
    }

    fn carrier(&self, name: &str) -> Option<Carrier> {
        match name {
            "constant" => Some(Carrier::Constant),
            "symbol" => Some(Carrier::Symbol),
            "frame" => Some(Carrier::Frame),
            _ => self.library.bank(name).map(Carrier::Register),
        }
    }

    /// What a `form` entry makes of the forms of its inner kind.
    fn wrapped(&mut self, source: &Sexp, ty: Ty) -> Result<Forms> {
        let ([_, pattern, inner, text], rest) =
            source.parts("(form PATTERN KIND \"TEXT\" CLAUSE...)")?;
        let clauses = Clauses::new(rest, &["types", "if", "set", "uses", "cost"])?;
        let is_listed = |name: &Sexp| name.as_atom().and_then(|name| Ty::parse(name)) == Some(ty);
        if clauses.has("types") && !clauses.items("types").any(is_listed) {
            return Ok(Vec::new());
        }
        let mut compiler = Compiler::new(self.names, Some(ty));
        let (outer, outer_ty) = compiler.pattern(pattern)?;
        if outer_ty.bits() != ty.bits() {
            return Ok(Vec::new());
        }
        let [variable] = compiler.variables.as_slice() else {
            return Err(pattern.fault("a form has exactly one variable"));
        };
        let mut forms = self.forms(inner, variable.ty)?;
        let guards = clauses
            .items("if")
            .map(|guard| Guard::compile(&mut compiler, guard));
        let guards = guards.collect::<Result<Vec<Guard>>>()?;
        for (_, record) in &mut forms {
            let form = &mut record.form;
            if !guards.is_empty() && form.pattern != Expr::Var(0) {
                return Err(inner.fault("a form with a guard cannot wrap a kind with modifiers"));
            }
            form.pattern = outer.around(&form.pattern);
            form.guards.extend(guards.iter().cloned());
            form.text = text.text()?.replace("{}", &form.text);
            form.attributes
                .splice(..0, attributes(clauses.items("set"))?);
            for resource in clauses.items("uses") {
                form.uses[resource_number(self.library, resource)?] += 1;
            }
            record.classes.extend(classes(self.library, clauses)?);
        }
        Ok(forms)
    }
}

fn plain(carrier: Carrier) -> FormRecord {
    let form = Form {
        pattern: Expr::Var(0),
        carrier,
        guards: Vec::new(),
        text: "{}".into(),
        attributes: Vec::new(),
        uses: Resources::default(),
        cost: 0.0,
        usual_cost: 0.0,
    };
    let classes = Vec::new();
    FormRecord { form, classes }
}

fn attributes<'a>(pairs: impl Iterator<Item = &'a Sexp>) -> Result<Vec<(Arc<str>, Arc<str>)>> {
    let attribute = |pair: &Sexp| {
        let ([name, text], _) = pair.parts("(NAME \"TEXT\")")?;
        Ok((name.atom()?.clone(), text.text()?.clone()))
    };
    pairs.map(attribute).collect()
}
