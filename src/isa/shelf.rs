//! The entries of all a library's files under one numbering. Each is read when it is first asked for.

use std::borrow::Cow;
use std::sync::{Arc, Mutex, OnceLock};

use rustc_hash::FxHashMap;

use super::sparse::Sparse;
use super::{Instruction, Intrinsic};
use crate::error::{Fault, Result, Span};
use crate::rules::index::{Index, Probe, Topic};
use crate::rules::{self, Definition, Entry, Rule, Sexp};

/// Whose file an entry is in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// All targets read it.
    Shared,
    Target,
    User,
}

pub enum Compiled {
    Rule(Arc<Rule>),
    Instruction(Arc<Instruction>),
    Intrinsic(Arc<Intrinsic>),
    Definition(Box<Definition>),
}

pub struct Slot {
    pub entry: Entry,
    pub origin: Origin,
    /// Which of its entry's variants an instruction is.
    pub(super) variant: Option<u32>,
    pub(super) compiled: OnceLock<std::result::Result<Compiled, Box<Fault>>>,
}

struct File {
    origin: Origin,
    /// Where its positions start.
    base: u32,
    /// Empty if all its entries are already read.
    text: &'static str,
    index: Cow<'static, [u8]>,
    /// The number of its first entry.
    first: usize,
}

#[derive(Default)]
pub struct Shelf {
    files: Vec<File>,
    length: usize,
    slots: Sparse<Slot>,
    /// By the position of the file and the scope's number there.
    scopes: Mutex<FxHashMap<(u32, u32), Entry>>,
    /// The items at a position. A loop's entries share their text, and so what is read of it.
    items: Mutex<FxHashMap<u32, Arc<[Sexp]>>>,
}

impl Shelf {
    pub fn length(&self) -> usize {
        self.length
    }

    /// Gives the number of the file's first entry.
    pub fn add_indexed(
        &mut self,
        origin: Origin,
        base: u32,
        text: &'static str,
        index: Cow<'static, [u8]>,
    ) -> usize {
        let first = self.length;
        self.length += Index::new(&index).record_count();
        self.slots.grow_to(self.length);
        self.files.push(File {
            origin,
            base,
            text,
            index,
            first,
        });
        first
    }

    /// Adds a file that has been read, with the entry of each record of its index.
    pub fn add_read(
        &mut self,
        origin: Origin,
        base: u32,
        index: Vec<u8>,
        entries: impl Iterator<Item = Entry>,
    ) {
        let first = self.add_indexed(origin, base, "", index.into());
        let index = Index::new(&self.files[self.files.len() - 1].index);
        for (number, entry) in entries.enumerate() {
            let variant = index.record(number).variant;
            self.slots.get_or_init(first + number, || Slot {
                entry,
                origin,
                variant,
                compiled: OnceLock::new(),
            });
        }
    }

    fn files_with(&self, topic: Topic, prefix: &str) -> impl Iterator<Item = &File> {
        let probe = Probe::new(topic, prefix);
        let files = self.files.iter();
        files.filter(move |file| probe.may_be_in(&file.index))
    }

    /// The keys of the topic that start with `prefix`, each with the number of its entry.
    /// A prefix is empty, or has at least the key's whole first word.
    pub fn starting(&self, topic: Topic, prefix: &str) -> impl Iterator<Item = (&[u8], usize)> {
        self.files_with(topic, prefix).flat_map(move |file| {
            let keys = Index::new(&file.index).starting(topic, prefix);
            keys.map(|(key, number)| (key, file.first + number))
        })
    }

    /// The entries of this name, in the order of the files.
    pub fn named(&self, topic: Topic, name: &str) -> impl Iterator<Item = usize> {
        self.files_with(topic, name).flat_map(move |file| {
            let keys = Index::new(&file.index).starting(topic, name);
            keys.take_while(|(key, _)| key.len() == name.len())
                .map(|(_, number)| file.first + number)
        })
    }

    /// Every entry of the topic, in the order of the files.
    pub fn all(&self, topic: Topic) -> Vec<usize> {
        let mut ids: Vec<usize> = self.starting(topic, "").map(|(_, id)| id).collect();
        ids.sort_unstable();
        ids
    }

    fn file_of(&self, id: usize) -> &File {
        &self.files[self.files.partition_point(|file| file.first <= id) - 1]
    }

    pub fn origin(&self, id: usize) -> Origin {
        self.file_of(id).origin
    }

    pub fn slot(&self, id: usize) -> &Slot {
        self.slots.get_or_init(id, || {
            let file = self.file_of(id);
            let record = Index::new(&file.index).record(id - file.first);
            let source = self.read(file, record.source)[0].clone();
            let entry = match record.scope {
                Some(scope) => self.scope(file, scope).beside(&source),
                None => Entry::outermost(source),
            };
            Slot {
                entry,
                origin: file.origin,
                variant: record.variant,
                compiled: OnceLock::new(),
            }
        })
    }

    fn read(&self, file: &File, Span { start, end }: Span) -> Arc<[Sexp]> {
        let read = || {
            let items =
                rules::read_lazily(&file.text[start as usize..end as usize], file.base + start);
            items.expect("the build script has read this").into()
        };
        let mut items = self.items.lock().expect("reading never panics");
        items.entry(file.base + start).or_insert_with(read).clone()
    }

    fn scope(&self, file: &File, number: u32) -> Entry {
        let scopes = || self.scopes.lock().expect("nothing runs under this lock");
        if let Some(known) = scopes().get(&(file.base, number)) {
            return known.clone();
        }
        let (outer, step) = Index::new(&file.index).scope(number);
        let header = self.read(file, step.header);
        let outer = match outer {
            Some(outer) => self.scope(file, outer),
            None => Entry::outermost(header[0].clone()),
        };
        let row = step.row as usize;
        let cells = header.get(2).map(|table| {
            self.cells(&outer, table, row)
                .expect("the build script has unrolled this")
        });
        let inner = outer.within(&header, cells.as_ref().map(|cells| (row, cells)));
        scopes().insert((file.base, number), inner.clone());
        inner
    }

    fn cells(&self, outer: &Entry, table: &Sexp, row: usize) -> Result<Sexp> {
        let table = outer.fill(table)?;
        let Some(name) = table.as_atom() else {
            return Ok(table.list()?[row].clone());
        };
        let id = self
            .named(Topic::Table, name)
            .next()
            .ok_or_else(|| table.fault("no table has this name"))?;
        Ok(self.slot(id).entry.source.list()?[2 + row].clone())
    }
}

#[cfg(test)]
mod tests {
    use crate::isa::{Library, Source};
    use crate::target::{FAMILIES, SHARED_RULES};

    fn described(library: &Library) -> Vec<String> {
        let slots = (0..library.shelf.length()).map(|id| library.shelf.slot(id));
        slots
            .map(|slot| {
                let entry = &slot.entry;
                let conditions = entry.conditions().unwrap();
                let places: Vec<_> = conditions.iter().map(|it| it.span).collect();
                format!(
                    "{:?} {} {places:?} {:?}",
                    entry.source.span,
                    entry.instance(),
                    slot.variant
                )
            })
            .collect()
    }

    /// Reading whole also shows that each name is defined before it is used.
    #[test]
    fn the_index_finds_the_entries_that_reading_whole_does() {
        let unindexed = |sources: &[Source]| -> Vec<Source> {
            sources
                .iter()
                .map(|&source| Source {
                    index: None,
                    ..source
                })
                .collect()
        };
        for family in FAMILIES {
            let whole = Library::load(
                &unindexed(SHARED_RULES),
                &unindexed(family.rules),
                family.costs,
            );
            let whole = described(&whole.unwrap_or_else(|error| panic!("{error}")));
            assert!(whole.len() > 1000);
            assert!(whole == described(family.library()), "{}", family.name);
        }
    }
}
