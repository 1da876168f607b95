//! Runs packets on terms. The words of one all read before any writes, except through `.new` and `.cur`.

mod word;

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::RETURN;
use super::terms::{Term, Terms};
use super::text::{Item, Text, split_comment, split_condition};

pub const MEMORY: &str = "memory";

/// What a run has written. A cell is a register, a slot of the frame, or all other memory.
pub type Cells = BTreeMap<String, Term>;
/// Which way the tests are taken to go.
pub type Outcomes = FxHashMap<Term, bool>;

pub enum Halt {
    /// A jump depends on this test.
    Undecided(Term),
    Astray(&'static str),
}

/// Whether a word runs: for certain, or if a test gives this value.
#[derive(Clone, Copy)]
enum Condition {
    Known(bool),
    Open(Term, bool),
}

pub struct Machine<'a> {
    terms: &'a mut Terms,
    from: &'a str,
    outcomes: &'a Outcomes,
    pub cells: Cells,
    /// What this packet writes to each cell, and whether that is under no open condition.
    writes: BTreeMap<String, (Term, bool)>,
}

impl<'a> Machine<'a> {
    pub fn new(terms: &'a mut Terms, from: &'a str, outcomes: &'a Outcomes) -> Self {
        Self {
            terms,
            from,
            outcomes,
            cells: Cells::new(),
            writes: BTreeMap::new(),
        }
    }

    /// Runs to the first label that `other` has too, or out of the function, and gives that place.
    pub fn run<'t>(&mut self, text: &Text<'t>, other: &Text) -> Result<&'t str, Halt> {
        let mut at = text.labels[self.from];
        for _ in 0..=text.items.len() {
            let label = match text.items.get(at) {
                None => return Ok("the end"),
                Some(Item::Label(label)) => Some(*label),
                Some(Item::Packet(words, marks)) => self.packet(words, marks)?,
                Some(Item::Verbatim {
                    text,
                    reads,
                    writes,
                }) => {
                    self.run_unknown(text, reads, writes.split_whitespace().map(String::from));
                    None
                }
            };
            at = match label {
                None => at + 1,
                Some(label) if label == RETURN || other.labels.contains_key(label) => {
                    return Ok(label);
                }
                Some(label) => {
                    *(text.labels.get(label)).ok_or(Halt::Astray("jumps to no label"))?
                }
            };
        }
        Err(Halt::Astray(
            "loops without passing a label of the other text",
        ))
    }

    /// Gives the label that the packet jumps to.
    fn packet<'t>(&mut self, words: &[&'t str], marks: &'t str) -> Result<Option<&'t str>, Halt> {
        let mut words: Vec<(usize, &str)> = words.iter().copied().enumerate().collect();
        words.sort_by_key(|(_, word)| (!word.contains(".cur"), word.matches(".new").count()));
        let mut transfers = BTreeMap::new();
        for (position, line) in words {
            let (word, comment) = split_comment(line);
            let (test, body) = split_condition(word);
            let condition = test.map_or(Condition::Known(true), |(test, holds)| {
                let test = self.value(test);
                self.condition(test, holds)
            });
            let (verb, target) = body.split_once(' ').unwrap_or((body, ""));
            let verb = verb.split(':').next().unwrap_or_default();
            let transfers_control =
                matches!(verb, "jump" | "jumpr" | "call" | "callr" | "dealloc_return");
            match condition {
                Condition::Known(false) => continue,
                Condition::Open(test, _) if transfers_control => return Err(Halt::Undecided(test)),
                _ => self.word(condition, body, comment),
            }
            if transfers_control {
                let callee = self.value(target);
                transfers.insert(position, (verb, target, callee, comment));
            }
        }
        for (cell, (term, _)) in std::mem::take(&mut self.writes) {
            self.cells.insert(cell, term);
        }
        match transfers.into_values().next() {
            None => self.end_loop(marks),
            Some(("dealloc_return", ..) | ("jumpr", "r31", ..)) => Ok(Some(RETURN)),
            Some(("jump", target, ..)) if target.trim_start_matches('#').starts_with(".LBB") => {
                Ok(Some(target.trim_start_matches('#')))
            }
            Some((verb, _, callee, comment)) => {
                self.call(callee, comment.trim_start_matches("passes"));
                Ok(verb.starts_with("jump").then_some(RETURN))
            }
        }
    }

    /// The comment after `:endloop` names the label, and the test depends on what the setup named.
    fn end_loop<'t>(&mut self, marks: &'t str) -> Result<Option<&'t str>, Halt> {
        let (marks, label) = split_comment(marks);
        let Some((_, level)) = marks.split_once(":endloop") else {
            return Ok(None);
        };
        let counter = format!("lc{level}");
        let (count, start) = (self.read(&counter), self.read(&format!("sa{level}")));
        let test = self.terms.apply("repeats", &[count, start]);
        let Condition::Known(repeats) = self.condition(test, true) else {
            return Err(Halt::Undecided(test));
        };
        let lowered = self.terms.plus(count, -1);
        self.cells.insert(counter, lowered);
        Ok(repeats.then_some(label))
    }

    /// The callee runs after the packet, and overwrites all that its caller must save.
    fn call(&mut self, callee: Term, passed: &str) {
        let memory = self.read(MEMORY);
        let entered = self.terms.apply("call", &[callee, memory]);
        self.cells.insert(MEMORY.into(), entered);
        let files = [
            ('r', 0..16),
            ('r', 28..29),
            ('p', 0..4),
            ('v', 0..32),
            ('q', 0..4),
        ];
        let clobbered = files.into_iter().flat_map(|(letter, numbers)| {
            numbers.map(move |number: u8| format!("{letter}{number}"))
        });
        let counters = ["lc0", "lc1"].map(String::from);
        self.run_unknown(
            "callee",
            &format!("{passed} r29"),
            clobbered.chain(counters),
        );
    }

    /// Runs code that may do anything to memory.
    fn run_unknown(&mut self, name: &str, reads: &str, writes: impl Iterator<Item = String>) {
        let reads = reads.split_whitespace().chain([MEMORY]);
        let args: Vec<Term> = reads.map(|cell| self.read(cell)).collect();
        let result = self.terms.apply(name, &args);
        for cell in writes.chain([MEMORY.into()]) {
            let term = self.terms.apply(&cell, &[result]);
            self.cells.insert(cell, term);
        }
    }

    fn condition(&self, test: Term, holds: bool) -> Condition {
        let (test, is_plain) = self.terms.plain(test);
        match self.outcomes.get(&test) {
            Some(&outcome) => Condition::Known(outcome == (holds == is_plain)),
            None => Condition::Open(test, holds == is_plain),
        }
    }

    fn read(&mut self, cell: &str) -> Term {
        let written = self.cells.get(cell).copied();
        written.unwrap_or_else(|| self.terms.input(self.from, cell))
    }

    /// What the cell will hold after the words so far.
    fn pending(&mut self, cell: &str) -> Term {
        let written = self.writes.get(cell).map(|&(term, _)| term);
        written.unwrap_or_else(|| self.read(cell))
    }

    fn choose(&mut self, condition: Condition, yes: Term, no: Term) -> Term {
        match condition {
            Condition::Known(true) => yes,
            Condition::Known(false) => no,
            Condition::Open(test, true) => self.terms.choice(test, yes, no),
            Condition::Open(test, false) => self.terms.choice(test, no, yes),
        }
    }

    fn set(&mut self, condition: Condition, cell: &str, term: Term) {
        let is_certain = matches!(condition, Condition::Known(_));
        let is_register = cell.starts_with(['r', 'p', 'v', 'q', 'l']);
        let clashes = |&(_, other): &(Term, bool)| is_register && (other || is_certain);
        let before = self.pending(cell);
        let term = match self.writes.get(cell).is_some_and(clashes) {
            true if cell.starts_with('p') => self.terms.apply("and", &[before, term]),
            true => self.terms.apply("written twice", &[before, term]),
            false => self.choose(condition, term, before),
        };
        self.writes.insert(cell.into(), (term, is_certain));
    }
}
