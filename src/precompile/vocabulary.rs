//! The definitions and instructions that a built-in entry may name.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::sync::Arc;

use cranelift_entity::PrimaryMap;

use super::instruction::{self, Written};
use super::{Conditioned, with_keyword};
use crate::error::{Result, Span};
use crate::isa::library::{Library, signature};
use crate::meaning::Ty;
use crate::rules::{Definition, Entry, Head, InstId, Names};

type Signature = Result<(Head, Vec<Ty>)>;

pub struct Vocabulary<'a> {
    /// With its declarations alone.
    library: &'a Library,
    pub definitions: BTreeMap<Arc<str>, Definition>,
    pub instructions: PrimaryMap<InstId, Written<'a>>,
    by_name: BTreeMap<Arc<str>, (InstId, OnceCell<Signature>)>,
}

pub fn insert_new<T>(
    map: &mut BTreeMap<Arc<str>, T>,
    name: Arc<str>,
    value: T,
    entry: &Entry,
) -> Result<()> {
    match map.insert(name, value) {
        None => Ok(()),
        Some(_) => Err(entry.source.fault("this name is already defined")),
    }
}

impl<'a> Vocabulary<'a> {
    pub fn new(entries: &'a [Conditioned], library: &'a Library) -> Result<Self> {
        let (mut definitions, mut variants) = (BTreeMap::new(), BTreeMap::new());
        for Conditioned { entry, .. } in with_keyword(entries, "define") {
            let definition = Definition::compile(entry)?;
            insert_new(&mut definitions, entry.name()?, definition, entry)?;
        }
        for own in with_keyword(entries, "variant") {
            insert_new(&mut variants, own.entry.name()?, own, &own.entry)?;
        }
        let (mut instructions, mut by_name) = (PrimaryMap::new(), BTreeMap::new());
        for own in with_keyword(entries, "inst") {
            for written in instruction::with_variants(own, &variants)? {
                let name = written.name.clone();
                let value = (instructions.push(written), OnceCell::new());
                insert_new(&mut by_name, name, value, &own.entry)?;
            }
        }
        Ok(Self {
            library,
            definitions,
            instructions,
            by_name,
        })
    }
}

impl Names for Vocabulary<'_> {
    fn definition(&self, name: &str, _: Span) -> Option<&Definition> {
        self.definitions.get(name)
    }

    fn instruction(&self, name: &str) -> Option<Signature> {
        let (id, known) = self.by_name.get(name.strip_prefix('%')?)?;
        let compile = || {
            let compiled = instruction::compile(&self.instructions[*id], self.library, self)?;
            Ok(signature(*id, &compiled.record.instruction))
        };
        Some(known.get_or_init(compile).clone())
    }
}
