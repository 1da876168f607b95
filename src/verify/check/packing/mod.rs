//! Shows that the final text of a function computes what its allocated code does.
//!
//! Packing and dual issue move single lines, and a line has no meaning of its own when its instruction
//! has several. So both texts are read, apart from the code that wrote them, with each line as an
//! unknown function of what it reads. Equal terms in every register are then equal values.

mod amdgpu;
mod hexagon;

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::subject::Subject;
use crate::error::Result;

const MEMORY: &str = "memory";

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
struct Term(usize);

/// A function's name and its arguments.
type Application = (String, Vec<Term>);

#[derive(Default)]
struct Terms {
    known: FxHashMap<Application, Term>,
    applications: Vec<Application>,
}

/// A jump, a label or the end of the text, and the registers that were written since the last label.
struct Exit {
    place: String,
    /// Where control goes, and under what condition.
    transfer: Term,
    cells: BTreeMap<String, Term>,
}

/// The state while one text is read. A cell is a 32-bit register, memory, or some hidden state.
struct Flow<'a> {
    terms: &'a mut Terms,
    label: String,
    cells: BTreeMap<String, Term>,
    exits: Vec<Exit>,
}

impl Flow<'_> {
    fn apply(&mut self, name: &str, args: Vec<Term>) -> Term {
        let Terms {
            known,
            applications,
        } = &mut *self.terms;
        *known
            .entry((name.into(), args))
            .or_insert_with_key(|application| {
                applications.push(application.clone());
                Term(applications.len() - 1)
            })
    }

    /// What the cell held at the last label.
    fn on_entry(&mut self, cell: &str) -> Term {
        self.apply(&format!("{cell} at {}", self.label), Vec::new())
    }

    fn read(&mut self, cell: &str) -> Term {
        self.cells
            .get(cell)
            .copied()
            .unwrap_or_else(|| self.on_entry(cell))
    }

    fn write(&mut self, cell: &str, term: Term) {
        match term == self.on_entry(cell) {
            true => self.cells.remove(cell),
            false => self.cells.insert(cell.into(), term),
        };
    }

    /// Each unit of a result is a function of its own.
    fn unit_of(&mut self, result: Term, index: usize) -> Term {
        self.apply(&format!("unit {index}"), vec![result])
    }

    fn exit(&mut self, place: &str, condition: Vec<Term>) {
        let transfer = self.apply(place, condition);
        self.exits.push(Exit {
            place: place.into(),
            transfer,
            cells: self.cells.clone(),
        });
    }

    /// Control may come from anywhere, so nothing is known afterwards.
    fn enter(&mut self, label: &str) {
        self.exit(label, Vec::new());
        self.label = label.into();
        self.cells.clear();
    }
}

impl Subject<'_> {
    pub fn check_packing(&self) -> Result<()> {
        let Some(in_order) = &self.in_order else {
            return Ok(());
        };
        let outcome = match self.wave_shape() {
            Some(shape) => self.compare_lines(in_order, shape.size == 64),
            None => hexagon::compare(in_order, &self.assembly, &self.code),
        };
        let cause = "the final assembly differs from the allocated instructions, run in order";
        outcome.map_err(|difference| self.wrong(&[cause.into(), difference]))
    }

    /// The error is the first difference.
    fn compare_lines(&self, in_order: &str, is_wide: bool) -> std::result::Result<(), String> {
        let mut terms = Terms::default();
        let [expected, found] = [in_order, &self.assembly].map(|text| {
            let mut flow = Flow {
                terms: &mut terms,
                label: "the start".into(),
                cells: BTreeMap::new(),
                exits: Vec::new(),
            };
            let lines = text.lines().map(str::trim);
            let code: Vec<&str> = lines
                .filter(|line| line.ends_with(':') || !line.starts_with('.'))
                .collect();
            amdgpu::read_wave(&mut flow, &code, &self.signature, is_wide);
            flow.exit("the end", Vec::new());
            flow.exits
        });
        let difference = expected.iter().zip(&found).find_map(|(expected, found)| {
            let place = &expected.place;
            if expected.transfer != found.transfer {
                return Some(format!("`{place}` is not reached under the same condition"));
            }
            let mut cells = expected.cells.keys().chain(found.cells.keys());
            let cell = cells.find(|&cell| expected.cells.get(cell) != found.cells.get(cell))?;
            Some(format!("at `{place}`, {cell} holds another value"))
        });
        difference.map_or(Ok(()), Err)
    }
}
