//! Runs code over solver terms, once for each way through its branches.

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use super::forward_operations;
use super::globals::Globals;
use crate::ir::GlobalId;
use crate::meaning::interpret::{Outside, Scalar, Settle};
use crate::meaning::{BitOp, Choices, Domain, Format, mask};
use crate::verify::smt::{Formula, Value};

const MOST_PATHS: usize = 256;

/// An address that is no constant settles to a handle: this bit, an index, and an offset in the low half.
const HANDLE: u64 = 1 << 63;

/// What all runs of both sides share.
#[derive(Default)]
pub struct World {
    /// The term that each handle stands for.
    pub addresses: Vec<Value>,
    /// Each byte that was read: its settled address, that address as a term, and what it held on entry.
    pub contents: Vec<(u64, Value, Value)>,
    /// The variables that those contents are made of.
    pub unknown_bytes: Vec<Value>,
}

impl World {
    /// The address that settled to this number, in 64 bits.
    pub fn address(&self, formula: &mut Formula, settled: u64) -> Value {
        if settled & HANDLE == 0 {
            return formula.constant(64, settled);
        }
        let base = self.addresses[((settled ^ HANDLE) >> 32) as usize];
        let sum = formula.with(BitOp::Add, base, settled & mask(32));
        formula.extend(sum, 64, false)
    }
}

/// The operands of a free choice, and which kind it is.
type Question = (Value, Value, Option<Option<Format>>);

/// The domain of one run.
pub struct Path<'a> {
    formula: &'a mut Formula,
    world: &'a RefCell<World>,
    branches: Choices,
    /// Each test that was met, and how it went.
    decided: Vec<(Value, u64)>,
    /// The results of each choice, in the order that it was asked. Paths that start alike share terms.
    answers: FxHashMap<Question, Vec<Value>>,
    asked: FxHashMap<Question, usize>,
}

/// What `run` gives on each path, with the bit that says that the path is taken. `None` if there are too many.
pub fn each_path<T>(
    formula: &mut Formula,
    world: &RefCell<World>,
    mut run: impl FnMut(&mut Path) -> T,
) -> Option<Vec<(Value, T)>> {
    let mut path = Path {
        formula,
        world,
        branches: Choices::default(),
        decided: Vec::new(),
        answers: FxHashMap::default(),
        asked: FxHashMap::default(),
    };
    let mut outcomes = Vec::new();
    while outcomes.len() < MOST_PATHS {
        let outcome = run(&mut path);
        let mut is_taken = path.constant(1, 1);
        for (test, how) in std::mem::take(&mut path.decided) {
            let holds = path.with(BitOp::Xor, test, how ^ 1);
            is_taken = path.and(is_taken, holds);
        }
        outcomes.push((is_taken, outcome));
        path.asked.clear();
        if !path.branches.advance() {
            return Some(outcomes);
        }
    }
    None
}

impl Path<'_> {
    fn choose(&mut self, question: Question, ask: impl FnOnce(&mut Formula) -> Value) -> Value {
        let (answers, asked) = (
            self.answers.entry(question).or_default(),
            self.asked.entry(question).or_default(),
        );
        if *asked == answers.len() {
            answers.push(ask(self.formula));
        }
        *asked += 1;
        answers[*asked - 1]
    }

    fn address(&mut self, settled: u64) -> Value {
        self.world.borrow().address(self.formula, settled)
    }

    /// `byte` if the two addresses are the same, and else `otherwise`.
    fn if_same(&mut self, addresses: [u64; 2], byte: Value, otherwise: Value) -> Value {
        let [a, b] = addresses;
        if a != b && a & b & HANDLE != 0 && a >> 32 == b >> 32 {
            return otherwise;
        }
        let [a, b] = addresses.map(|settled| self.address(settled));
        let same = self.bits(BitOp::Eq, a, b);
        self.select(same, byte, otherwise)
    }

    /// What the byte held on entry: a new variable, unless it is one that was read before.
    fn initial(&mut self, globals: &Globals, address: u64) -> Value {
        let earlier = self.world.borrow().contents.clone();
        if let Some(&(.., byte)) = earlier.iter().find(|(settled, ..)| *settled == address) {
            return byte;
        }
        let byte = match globals.constant(address) {
            Some(byte) => self.constant(8, byte.into()),
            None => {
                let fresh = self.formula.variable(8);
                self.world.borrow_mut().unknown_bytes.push(fresh);
                earlier.into_iter().fold(fresh, |byte, (other, _, held)| {
                    self.if_same([other, address], held, byte)
                })
            }
        };
        let term = self.address(address);
        self.world.borrow_mut().contents.push((address, term, byte));
        byte
    }
}

impl Domain for Path<'_> {
    type Value = Value;

    forward_operations!(formula);

    fn either(&mut self, a: Value, b: Value) -> Value {
        self.choose((a, b, None), |formula| formula.either(a, b))
    }

    fn any_if(&mut self, test: Value, value: Value) -> Value {
        self.choose((test, value, Some(None)), |formula| {
            formula.any_if(test, value)
        })
    }

    fn quiet_nan_if(&mut self, test: Value, format: Format, value: Value) -> Value {
        self.choose((test, value, Some(Some(format))), |formula| {
            formula.quiet_nan_if(test, format, value)
        })
    }
}

impl Settle for Path<'_> {
    fn settle(&mut self, value: Value) -> u64 {
        if let Some(word) = self
            .formula
            .as_constant(value)
            .filter(|word| word.bits() & HANDLE == 0)
        {
            return word.bits();
        }
        if self.width(value) > 1 {
            let addresses = &mut self.world.borrow_mut().addresses;
            let index = addresses
                .iter()
                .position(|&known| known == value)
                .unwrap_or_else(|| {
                    addresses.push(value);
                    addresses.len() - 1
                });
            return HANDLE | (index as u64) << 32;
        }
        if let Some(&(_, how)) = self.decided.iter().find(|(test, _)| *test == value) {
            return how;
        }
        let how = self.branches.pick(2) as u64;
        self.decided.push((value, how));
        how
    }
}

/// The memory outside the stack during one run: the writes so far, over what it held on entry.
pub struct Log<'a> {
    globals: &'a Globals,
    pub writes: Vec<(u64, Scalar<Value>)>,
}

impl<'a> Log<'a> {
    pub fn new(globals: &'a Globals) -> Self {
        Self {
            globals,
            writes: Vec::new(),
        }
    }

    pub fn byte(&self, path: &mut Path, address: u64) -> Scalar<Value> {
        let last = self.writes.iter().rposition(|(at, _)| *at == address);
        let mut byte = match last {
            Some(index) => self.writes[index].1,
            None => Scalar::new(path.initial(self.globals, address), path.constant(1, 0)),
        };
        for &(at, later) in &self.writes[last.map_or(0, |index| index + 1)..] {
            byte = Scalar::new(
                path.if_same([at, address], later.bits, byte.bits),
                path.if_same([at, address], later.poison, byte.poison),
            );
        }
        byte
    }
}

impl Outside<Path<'_>> for Log<'_> {
    fn address_of(&self, global: GlobalId) -> u64 {
        self.globals.address_of(global)
    }

    fn read(&mut self, path: &mut Path, address: u64) -> Scalar<Value> {
        self.byte(path, address)
    }

    fn write(&mut self, _: &mut Path, address: u64, byte: Scalar<Value>) -> bool {
        self.writes.push((address, byte));
        self.globals.constant(address).is_none()
    }
}
