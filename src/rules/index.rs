//! Says where each entry of a file is, under the names and operations that it is looked up by.
//!
//! The build script indexes the built-in files, so a compilation reads only the entries that it needs.
//! It includes this file, which may therefore use nothing but its neighbours `brief`, `sexp` and `template`.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::brief::brief;
use super::sexp::Sexp;
use super::template::{Entry, Step};
use crate::error::{Fault, Result, Span};

/// How often one definition may stand at the root of another.
pub const DEEPEST_DEFINITION: usize = 150;

/// What a key's text is. A record's own topic is `Rule`, `Instruction` or the one that names it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Topic {
    /// What is read at start-up, without a name.
    Declaration,
    Definition,
    Table,
    Variant,
    /// By the name of its kind.
    Form,
    Intrinsic,
    Instruction,
    /// An instruction that means its operand, without a name.
    Move,
    /// By the head of the pattern and the default type, as `fadd f32` or `zext.i64.i32 `, then a tab and its brief.
    RuleRoot,
    InstructionRoot,
    /// What combines atomics, by its keyword and its name or operation, as `reduction add`.
    Wave,
}

/// Positions count from the start of the file.
pub struct Record {
    pub source: Span,
    pub scope: Option<u32>,
    /// Which of its entry's variants an instruction is.
    pub variant: Option<u32>,
}

pub fn text_of(key: &[u8]) -> &str {
    str::from_utf8(key).expect("a key is text")
}

/// The rows of a file's filter, which has the bit of each of its keys' probes.
const FILTER_ROWS: usize = 8;

/// A hash of a topic and of a key's first word. It rules out most files without a search.
#[derive(Clone, Copy)]
pub struct Probe(usize);

impl Probe {
    pub fn new(topic: Topic, key: &str) -> Self {
        let word = key.bytes().take_while(|byte| !b". ".contains(byte));
        let mix = |hash: u32, byte: u8| (hash ^ u32::from(byte)).wrapping_mul(0x9e37_79b1);
        let hash = word.fold(mix(1, topic as u8), mix);
        Self((hash >> 16) as usize % (128 * FILTER_ROWS))
    }

    pub fn may_be_in(self, index: &[u8]) -> bool {
        index[self.0 / 8] >> (self.0 % 8) & 1 == 1
    }
}

/// The filter, three counts, that many scopes, records and sorted keys of four words each, and the keys' text.
#[derive(Clone, Copy)]
pub struct Index<'a> {
    scopes: &'a [[u8; 16]],
    records: &'a [[u8; 16]],
    keys: &'a [[u8; 16]],
    text: &'a [u8],
}

fn words(row: &[u8; 16]) -> [u32; 4] {
    std::array::from_fn(|index| u32::from_le_bytes(row.as_chunks().0[index]))
}

impl<'a> Index<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        let bytes = &bytes[16 * FILTER_ROWS..];
        let rows = bytes.as_chunks().0;
        let [scopes, records, keys, _] = words(&rows[0]).map(|count| count as usize);
        Self {
            scopes: &rows[1..][..scopes],
            records: &rows[1 + scopes..][..records],
            keys: &rows[1 + scopes + records..][..keys],
            text: &bytes[16 * (1 + scopes + records + keys)..],
        }
    }

    pub fn record_count(self) -> usize {
        self.records.len()
    }

    pub fn record(self, number: usize) -> Record {
        let [start, end, scope, variant] = words(&self.records[number]);
        Record {
            source: Span { start, end },
            scope: scope.checked_sub(1),
            variant: variant.checked_sub(1),
        }
    }

    /// The scope around this one, and the step from there.
    pub fn scope(self, number: u32) -> (Option<u32>, Step) {
        let [start, end, outer, row] = words(&self.scopes[number as usize]);
        (
            outer.checked_sub(1),
            Step {
                header: Span { start, end },
                row,
            },
        )
    }

    fn key(self, row: &[u8; 16]) -> (u32, &'a [u8], usize) {
        let [topic, start, end, record] = words(row);
        (
            topic,
            &self.text[start as usize..end as usize],
            record as usize,
        )
    }

    /// The keys of the topic that start with `prefix`, in order, each with its record's number.
    pub fn starting(self, topic: Topic, prefix: &str) -> impl Iterator<Item = (&'a [u8], usize)> {
        let wanted = (topic as u32, prefix.as_bytes());
        let first = self.keys.partition_point(|row| {
            let (topic, text, _) = self.key(row);
            (topic, text) < wanted
        });
        let keys = self.keys[first..].iter().map(move |row| self.key(row));
        keys.take_while(move |(topic, text, _)| *topic == wanted.0 && text.starts_with(wanted.1))
            .map(|(_, text, record)| (text, record))
    }
}

/// What the entries of a file may name.
pub trait Known {
    /// The body of a definition, as the text at `asker` sees it.
    fn body(&self, name: &str, asker: Span) -> Option<Sexp>;
    fn variant(&self, name: &str) -> Option<Entry>;
}

/// The type that an instruction's `(variants ...)` clauses give each variant, and its name.
pub fn variants(entry: &Entry) -> Result<Vec<(Sexp, Sexp)>> {
    let mut found = Vec::new();
    for clause in entry.source.list()?.iter().skip(5) {
        if clause.clause("variants").is_some() {
            let clause = entry.fill(clause)?;
            let ([_, ty], names) = clause.parts("(variants TYPE NAME...)")?;
            found.extend(names.iter().map(|name| (ty.clone(), name.clone())));
        }
    }
    Ok(found)
}

/// The key for the root of a pattern. A lone variable has none, and neither has `opaque`.
fn root(
    entry: &Entry,
    pattern: &Sexp,
    default: &str,
    known: &impl Known,
) -> Result<Option<String>> {
    let (mut pattern, mut default) = (entry.fill(pattern)?, default.to_owned());
    for _ in 0..DEEPEST_DEFINITION {
        if pattern.as_list().is_none() {
            return Ok(None);
        }
        let (head, _) = pattern.call()?;
        let mut pieces = head.split('.');
        let name = pieces.next().unwrap_or_default();
        let Some(body) = known.body(name, pattern.span) else {
            return Ok((name != "opaque").then(|| format!("{head} {default}")));
        };
        default = pieces.next().map_or(default, str::to_owned);
        pattern = body;
    }
    Err(Fault::limit(pattern.span, "this definition uses itself"))
}

#[derive(Default)]
struct Builder {
    base: u32,
    scopes: Vec<[u32; 4]>,
    scope_numbers: FxHashMap<[u32; 4], u32>,
    records: Vec<[u32; 4]>,
    keys: Vec<(Topic, String, u32)>,
    /// For each record, the number of its entry.
    sources: Vec<usize>,
}

/// The index of a file whose positions start at `base`, and the number of each record's entry.
pub fn build(entries: &[Entry], base: u32, known: &impl Known) -> Result<(Vec<u8>, Vec<usize>)> {
    let mut builder = Builder {
        base,
        ..Builder::default()
    };
    let mut kind = String::new();
    for (number, entry) in entries.iter().enumerate() {
        builder.add(entry, &mut kind, known)?;
        builder.sources.resize(builder.records.len(), number);
    }
    Ok((builder.bytes(), builder.sources))
}

/// The name of an entry that has one as its second item.
pub fn name_of(entry: &Entry) -> Result<String> {
    let ([keyword, name], _) = entry.source.parts("a name after the keyword")?;
    let name = match &**keyword.atom()? {
        "define" => return Ok(entry.fill_text(name.call()?.0, name)?.into_owned()),
        _ => entry.fill(name)?,
    };
    Ok(name.as_text().map_or_else(|| name.atom(), Ok)?.to_string())
}

impl Builder {
    fn record(&mut self, entry: &Entry, variant: u32) {
        let steps: Vec<Step> = entry.steps().collect();
        let scope = steps.iter().rev().fold(0, |outer, Step { header, row }| {
            let scope = [
                header.start - self.base,
                header.end - self.base,
                outer,
                *row,
            ];
            *self.scope_numbers.entry(scope).or_insert_with(|| {
                self.scopes.push(scope);
                self.scopes.len() as u32
            })
        });
        let Span { start, end } = entry.source.span;
        self.records
            .push([start - self.base, end - self.base, scope, variant]);
    }

    /// Files the last record under this key.
    fn key(&mut self, topic: Topic, text: impl Into<String>) {
        self.keys
            .push((topic, text.into(), self.records.len() as u32 - 1));
    }

    /// `kind` is the name of the last kind, whose forms follow it.
    fn add(&mut self, entry: &Entry, kind: &mut String, known: &impl Known) -> Result<()> {
        let keyword = entry.source.call()?.0;
        if keyword == "kind" {
            *kind = name_of(entry)?;
            return Ok(());
        }
        self.record(entry, 0);
        let default = entry.default_type_name().unwrap_or_default();
        match keyword {
            "rule" | "lower" | "choose" => {
                let ([_, _, left], _) = entry
                    .source
                    .parts("(rule NAME PATTERN = RESULT CLAUSE...)")?;
                let root = root(entry, left, default, known)?;
                let root =
                    root.ok_or_else(|| left.fault("a pattern starts with a pure operation"))?;
                self.key(
                    Topic::RuleRoot,
                    format!("{root}\t{}", brief(entry, entry, left, known)?),
                );
            }
            "inst" => self.add_instruction(entry, default, known)?,
            "form" | "default" => self.key(Topic::Form, kind.clone()),
            "define" => self.key(Topic::Definition, name_of(entry)?),
            "table" => self.key(Topic::Table, name_of(entry)?),
            "variant" => self.key(Topic::Variant, name_of(entry)?),
            "intrinsic" => self.key(Topic::Intrinsic, name_of(entry)?),
            "reduction" | "permutation" | "sequence" | "lane-syntax" => {
                self.key(Topic::Wave, format!("{keyword} {}", name_of(entry)?))
            }
            "lane-operation" => {
                let ([_, meaning], _) = entry.source.parts("(lane-operation MEANING SYNTAX)")?;
                let root = root(entry, meaning, default, known)?.unwrap_or_default();
                let name = root.split(['.', ' ']).next().unwrap_or_default();
                self.key(Topic::Wave, format!("{keyword} {name}"));
            }
            _ => self.key(Topic::Declaration, ""),
        }
        Ok(())
    }

    fn add_instruction(&mut self, entry: &Entry, default: &str, known: &impl Known) -> Result<()> {
        let ([_, _, _, meaning], _) = entry
            .source
            .parts("(inst NAME (BANK OPERAND...) MEANING SYNTAX CLAUSE...)")?;
        let name = name_of(entry)?;
        self.key(Topic::Instruction, name.clone());
        match root(entry, meaning, default, known)? {
            Some(root) => self.key(
                Topic::InstructionRoot,
                format!("{root}\t{}", brief(entry, entry, meaning, known)?),
            ),
            None if meaning.as_atom().is_some() => self.key(Topic::Move, ""),
            None => {}
        }
        for (number, (ty, suffix)) in (1..).zip(variants(entry)?) {
            let variant = known
                .variant(suffix.atom()?)
                .ok_or_else(|| suffix.fault("no variant has this name"))?;
            let ([_, _, pattern], _) = variant
                .source
                .parts("(variant NAME PATTERN \"TEXT\" CLAUSE...)")?;
            self.record(entry, number);
            self.key(Topic::Instruction, format!("{name}+{}", suffix.atom()?));
            if let Some(root) = root(&variant, pattern, ty.atom()?, known)? {
                self.key(
                    Topic::InstructionRoot,
                    format!("{root}\t{}", brief(entry, &variant, pattern, known)?),
                );
            }
        }
        Ok(())
    }

    fn bytes(&mut self) -> Vec<u8> {
        self.keys.sort();
        let mut text = String::new();
        let mut last: Range<usize> = 0..0;
        let keys = self.keys.iter().map(|(topic, key, record)| {
            if text[last.clone()] != *key {
                last = text.len()..text.len() + key.len();
                text.push_str(key);
            }
            [*topic as u32, last.start as u32, last.end as u32, *record]
        });
        let counts =
            [self.scopes.len(), self.records.len(), self.keys.len(), 0].map(|count| count as u32);
        let rows = [counts]
            .into_iter()
            .chain(self.scopes.iter().chain(&self.records).copied())
            .chain(keys);
        let mut bytes = vec![0; 16 * FILTER_ROWS];
        for (topic, key, _) in &self.keys {
            for Probe(bit) in [key, ""].map(|key| Probe::new(*topic, key)) {
                bytes[bit / 8] |= 1 << (bit % 8);
            }
        }
        bytes.extend(rows.flatten().flat_map(u32::to_le_bytes));
        bytes.extend(text.bytes());
        bytes
    }
}
