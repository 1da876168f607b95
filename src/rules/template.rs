//! Unrolls `for` and `when`, so that one written entry stands for one entry at each type.

use std::borrow::Cow;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::sexp::{Body, Sexp};
use crate::error::{Fault, Result};

/// Of one file, once its loops are unrolled.
const MOST_ROWS_AND_ENTRIES: usize = 50_000;
/// What the list cells that one entry takes in may add up to. An item counts as much as it is deep.
const HEAVIEST_CELLS: usize = 100_000;
const LONGEST_TEXT: usize = 1 << 16;

#[derive(Debug)]
enum Frame {
    Row { names: Sexp, cells: Sexp },
    Condition(Sexp),
}

#[derive(Debug)]
struct Scope {
    frame: Frame,
    outer: Option<Arc<Scope>>,
}

/// A written entry, with the table rows and conditions around it.
#[derive(Clone, Debug)]
pub struct Entry {
    pub source: Sexp,
    scope: Option<Arc<Scope>>,
}

/// A lone atom is short for a list of one.
fn row(sexp: &Sexp) -> &[Sexp] {
    sexp.as_list().unwrap_or(std::slice::from_ref(sexp))
}

fn has_hole(sexp: &Sexp) -> bool {
    match &sexp.body {
        Body::List(items) => items.iter().any(has_hole),
        Body::Atom(text) | Body::Text(text) => text.bytes().any(|byte| byte == b'$'),
    }
}

/// What is left of `room` after the items of a cell. Cells may hold each other, and so double at each `for`.
fn weigh(sexp: &Sexp, depth: usize, room: usize) -> Option<usize> {
    let room = room.checked_sub(depth)?;
    match &sexp.body {
        Body::List(items) => {
            (items.iter()).try_fold(room, |room, item| weigh(item, depth + 1, room))
        }
        _ => Some(room),
    }
}

impl Entry {
    fn frames(&self) -> impl Iterator<Item = &Frame> {
        std::iter::successors(self.scope.as_deref(), |scope| scope.outer.as_deref())
            .map(|scope| &scope.frame)
    }

    /// Another entry in the same surroundings.
    fn beside(&self, source: &Sexp) -> Entry {
        Entry {
            source: source.clone(),
            scope: self.scope.clone(),
        }
    }

    /// The surroundings inside a `when` or a `for`.
    fn within(&self, frame: Frame) -> Entry {
        let outer = self.scope.clone();
        Entry {
            source: self.source.clone(),
            scope: Some(Arc::new(Scope { frame, outer })),
        }
    }

    fn cell(&self, name: &str) -> Option<&Sexp> {
        self.frames().find_map(|frame| {
            let Frame::Row { names, cells } = frame else {
                return None;
            };
            let column = row(names)
                .iter()
                .position(|n| n.as_atom().is_some_and(|n| &**n == name))?;
            Some(if names.as_atom().is_some() {
                cells
            } else {
                &row(cells)[column]
            })
        })
    }

    /// The type of operators that are written without one.
    pub fn default_type_name(&self) -> Option<&str> {
        self.cell("T")?.as_atom().map(|name| &**name)
    }

    /// The atoms of the surrounding rows, which tell this entry from its twins.
    pub fn instance(&self) -> String {
        let firsts = self.frames().filter_map(|frame| match frame {
            Frame::Row { cells, .. } => row(cells).first()?.as_atom().map(|atom| &**atom),
            Frame::Condition(_) => None,
        });
        firsts.collect::<Vec<&str>>().join(" ")
    }

    /// Every condition on the entry, its own `when` clauses included.
    pub fn conditions(&self) -> Result<Vec<Sexp>> {
        let around = self.frames().filter_map(|frame| match frame {
            Frame::Condition(condition) => Some(condition),
            Frame::Row { .. } => None,
        });
        let own = self
            .source
            .list()?
            .iter()
            .filter_map(|item| item.clause("when"))
            .flatten();
        around
            .chain(own)
            .map(|condition| self.fill(condition))
            .collect()
    }

    /// Replaces each `$name` and `${name}` in `sexp` by its cell.
    pub fn fill(&self, sexp: &Sexp) -> Result<Sexp> {
        self.fill_within(sexp, &mut { HEAVIEST_CELLS })
    }

    fn fill_within(&self, sexp: &Sexp, room: &mut usize) -> Result<Sexp> {
        let body = match &sexp.body {
            _ if !has_hole(sexp) => return Ok(sexp.clone()),
            Body::List(items) => {
                let filled: SmallVec<[Sexp; 8]> = items
                    .iter()
                    .map(|item| self.fill_within(item, room))
                    .collect::<Result<_>>()?;
                Body::List(filled.as_slice().into())
            }
            Body::Text(text) => Body::Text(self.fill_text(text, sexp)?.into()),
            Body::Atom(atom) => match atom.strip_prefix('$').and_then(|name| self.cell(name)) {
                Some(cell) => {
                    *room = weigh(cell, 1, *room).ok_or_else(|| {
                        Fault::limit(
                            sexp.span,
                            "this expression is too large with its cells filled in",
                        )
                    })?;
                    cell.body.clone()
                }
                None => Body::Atom(self.fill_text(atom, sexp)?.into()),
            },
        };
        Ok(Sexp {
            body,
            span: sexp.span,
        })
    }

    fn fill_text<'a>(&'a self, text: &'a str, at: &Sexp) -> Result<Cow<'a, str>> {
        let Some(hole) = text.bytes().position(|byte| byte == b'$') else {
            return Ok(text.into());
        };
        let (before, after) = (&text[..hole], &text[hole + 1..]);
        if let Some(cell) = self
            .cell(after)
            .filter(|_| before.is_empty())
            .and_then(Sexp::as_atom)
        {
            return Ok(Cow::Borrowed(cell));
        }
        let mut filled = String::with_capacity(text.len() + 16) + before;
        for piece in after.split('$') {
            let braced = piece
                .strip_prefix('{')
                .and_then(|inner| inner.split_once('}'));
            let end = piece
                .find(|c: char| !c.is_ascii_alphanumeric())
                .unwrap_or(piece.len());
            let (name, rest) = braced.unwrap_or(piece.split_at(end));
            match self.cell(name).map(|cell| &cell.body) {
                Some(Body::Atom(cell) | Body::Text(cell)) => filled.push_str(cell),
                Some(_) => {
                    return Err(at.fault(format!("`${name}` is a list, and must stand alone")));
                }
                None => return Err(at.fault(format!("no `for` binds `${name}`"))),
            }
            filled.push_str(rest);
            if filled.len() > LONGEST_TEXT {
                return Err(Fault::limit(at.span, "this text grows too long"));
            }
        }
        Ok(filled.into())
    }

    /// The second item, or the name that a definition's header starts with.
    pub fn name(&self) -> Result<Arc<str>> {
        let ([keyword, name], _) = self.source.parts("a name after the keyword")?;
        if &**keyword.atom()? == "define" {
            return Ok(self.fill_text(name.call()?.0, name)?.into());
        }
        let name = self.fill(name)?;
        name.as_text().map_or_else(|| name.atom(), Ok).cloned()
    }

    pub fn is_rule(&self) -> bool {
        matches!(self.source.call(), Ok(("rule" | "lower" | "choose", _)))
    }

    /// The whole entry, filled in.
    pub fn filled(&self) -> Result<Sexp> {
        self.fill(&self.source)
    }
}

/// Remembers the named tables.
#[derive(Clone, Debug, Default)]
pub struct Expander {
    tables: FxHashMap<Arc<str>, Vec<Sexp>>,
}

impl Expander {
    pub fn add_table(&mut self, source: &Sexp) -> Result<()> {
        let ([_, name], rows) = source.parts("(table NAME ROW...)")?;
        self.tables.insert(name.atom()?.clone(), rows.to_vec());
        Ok(())
    }

    /// The entries that the items of a file stand for. Each form of a kind is one, after the kind's own.
    pub fn expand(&mut self, items: Vec<Sexp>) -> Result<Vec<Entry>> {
        let (mut entries, mut room) = (Vec::new(), MOST_ROWS_AND_ENTRIES);
        for source in items {
            if source.clause("table").is_some() {
                self.add_table(&source)?;
            }
            let scope = None;
            self.unroll(Entry { source, scope }, &mut entries, &mut room)?;
        }
        Ok(entries)
    }

    fn unroll(&self, entry: Entry, entries: &mut Vec<Entry>, room: &mut usize) -> Result<()> {
        let source = &entry.source;
        take_room(room, 1, source)?;
        match source.call()?.0 {
            "for" => {
                let ([_, names, table], body) = source.parts("(for NAMES ROWS ENTRY...)")?;
                let table = entry.fill(table)?;
                let rows = match table.as_atom() {
                    Some(name) => self
                        .tables
                        .get(name)
                        .ok_or_else(|| table.fault("no table has this name"))?,
                    None => table.list()?,
                };
                take_room(room, rows.len(), &table)?;
                for cells in rows {
                    if row(cells).len() < row(names).len() {
                        return Err(cells.fault("this row has too few cells"));
                    }
                    let inner = entry.within(Frame::Row {
                        names: names.clone(),
                        cells: cells.clone(),
                    });
                    body.iter()
                        .try_for_each(|item| self.unroll(inner.beside(item), entries, room))?;
                }
            }
            "when" => {
                let ([_, condition], body) = source.parts("(when CONDITION ENTRY...)")?;
                let inner = entry.within(Frame::Condition(condition.clone()));
                body.iter()
                    .try_for_each(|item| self.unroll(inner.beside(item), entries, room))?;
            }
            "kind" => {
                entries.push(entry.clone());
                let ([_, _], forms) = source.parts("(kind NAME FORM...)")?;
                forms
                    .iter()
                    .try_for_each(|form| self.unroll(entry.beside(form), entries, room))?;
            }
            _ => entries.push(entry),
        }
        Ok(())
    }
}

fn take_room(room: &mut usize, count: usize, at: &Sexp) -> Result<()> {
    let message = || format!("this file unrolls to over {MOST_ROWS_AND_ENTRIES} rows and entries");
    *room = room
        .checked_sub(count)
        .ok_or_else(|| Fault::limit(at.span, message()))?;
    Ok(())
}
