//! Every way to get each needed class into each register bank.

use std::ops::{Index, Range};
use std::sync::Arc;

use cranelift_entity::EntityRef;
use egg::Id;
use smallvec::SmallVec;

use crate::isa::{Bank, Form, Instruction};
use crate::machine;
use crate::prepare::ValueId;

/// A class in a bank.
pub type State = usize;

#[derive(Clone, Copy, PartialEq)]
pub enum Source {
    Register(State),
    /// A constant, a symbol or a frame address.
    Immediate(machine::Value),
}

#[derive(Clone, Copy)]
pub struct Operand<'a> {
    pub form: &'a Arc<Form>,
    pub source: Source,
}

impl Operand<'_> {
    pub fn register(&self) -> Option<State> {
        if let Source::Register(state) = self.source {
            Some(state)
        } else {
            None
        }
    }
}

#[derive(Clone)]
pub enum Way<'a> {
    Input(ValueId),
    /// The register of the one state that is needed.
    Alias,
    /// Copies into the parts of one register, from its range of [`Candidates::parts`].
    Tuple(Range<usize>),
    /// With its range of [`Candidates::operands`].
    Instruction(&'a Arc<Instruction>, Range<usize>),
}

#[derive(Clone)]
pub struct Candidate<'a> {
    pub way: Way<'a>,
    pub cost: f32,
    /// In the order of the operands, each once.
    pub needs: SmallVec<[State; 3]>,
}

/// The states that one block of the skeleton asks for.
#[derive(Default)]
pub struct Demands {
    /// For each effect, the state of its instruction, or of each argument if it needs no selection.
    pub effects: Vec<SmallVec<[State; 2]>>,
    /// The test of a branch, or the results of a return.
    pub exit: Vec<State>,
    /// The arguments of all its edges. One that is undefined may need none.
    pub edges: Vec<Option<State>>,
}

impl Demands {
    pub fn all(&self) -> impl Iterator<Item = State> {
        self.effects
            .iter()
            .flatten()
            .chain(self.edges.iter().flatten())
            .chain(&self.exit)
            .copied()
    }
}

/// The candidates of each state, all in one allocation.
pub struct ByState<'a> {
    all: Vec<Candidate<'a>>,
    ranges: Vec<Range<u32>>,
}

impl ByState<'_> {
    pub fn len(&self) -> usize {
        self.ranges.len()
    }

    pub fn total(&self) -> usize {
        self.all.len()
    }
}

impl<'a> Index<State> for ByState<'a> {
    type Output = [Candidate<'a>];

    fn index(&self, state: State) -> &Self::Output {
        let Range { start, end } = self.ranges[state];
        &self.all[start as usize..end as usize]
    }
}

pub struct Candidates<'a> {
    pub of: ByState<'a>,
    pub operands: Vec<Operand<'a>>,
    pub parts: Vec<State>,
    pub demands: Vec<Demands>,
    /// For each state, how many users its class has in the source.
    pub users: Vec<u32>,
    /// By bank, the candidates of the class that is being explored.
    open: Vec<Vec<Candidate<'a>>>,
    /// The operands of those, and of the ones that they beat.
    open_operands: Vec<Operand<'a>>,
    /// By class. A class that is needed has one state for each bank.
    first_states: Vec<Option<u32>>,
}

impl<'a> Candidates<'a> {
    pub fn new(class_count: usize, bank_count: usize) -> Self {
        Self {
            of: ByState {
                all: Vec::with_capacity(4 * class_count),
                ranges: Vec::new(),
            },
            operands: Vec::with_capacity(8 * class_count),
            parts: Vec::new(),
            demands: Vec::new(),
            users: Vec::new(),
            open: vec![Vec::new(); bank_count],
            open_operands: Vec::new(),
            first_states: vec![None; class_count],
        }
    }

    pub fn roots(&self) -> impl Iterator<Item = State> {
        self.demands.iter().flat_map(Demands::all)
    }

    /// Empty if nothing needs the class.
    pub fn states_of(&self, class: Id) -> Range<State> {
        self.first_states[usize::from(class)].map_or(0..0, |first| {
            first as State..first as State + self.open.len()
        })
    }

    pub fn add_states(&mut self, class: Id) {
        self.first_states[usize::from(class)] = Some(self.of.len() as u32);
        self.of.ranges.resize(self.of.len() + self.open.len(), 0..0);
    }

    /// Files what was kept since the last call, all of which is for this class.
    pub fn close(&mut self, class: Id) {
        for (state, open) in self.states_of(class).zip(&mut self.open) {
            let start = self.of.all.len() as u32;
            for mut candidate in open.drain(..) {
                if let Way::Instruction(_, range) = &mut candidate.way {
                    let own = &self.open_operands[range.clone()];
                    *range = self.operands.len()..self.operands.len() + own.len();
                    self.operands.extend_from_slice(own);
                }
                self.of.all.push(candidate);
            }
            self.of.ranges[state] = start..self.of.all.len() as u32;
        }
        self.open_operands.clear();
    }

    pub fn bank(&self, state: State) -> Bank {
        Bank::new(state % self.open.len())
    }

    /// Keeps only the candidates that no other beats in both cost and needs. True if this one is kept.
    pub fn keep(&mut self, state: State, candidate: Candidate<'a>) -> bool {
        let beats = |a: &Candidate, b: &Candidate| {
            let (these, those) = (a.needs.as_slice(), b.needs.as_slice());
            a.cost <= b.cost && these.iter().all(|need| those.iter().any(|own| own == need))
        };
        let bank = self.bank(state);
        let known = &mut self.open[bank.index()];
        let is_kept = candidate.needs.iter().all(|&need| need != state)
            && !known.iter().any(|other| beats(other, &candidate));
        if is_kept {
            known.retain(|other| !beats(&candidate, other));
            known.push(candidate);
        }
        is_kept
    }

    /// `of_forms` is what the operands add to the instruction's cost.
    pub fn keep_instruction(
        &mut self,
        state: State,
        instruction: &'a Arc<Instruction>,
        operands: &[Operand<'a>],
        of_forms: f32,
    ) {
        let mut needs: SmallVec<[State; 3]> = SmallVec::new();
        for need in operands.iter().filter_map(Operand::register) {
            if needs.iter().all(|&own| own != need) {
                needs.push(need);
            }
        }
        let first = self.open_operands.len();
        let candidate = Candidate {
            way: Way::Instruction(instruction, first..first + operands.len()),
            cost: instruction.cost.cost + of_forms,
            needs,
        };
        if self.keep(state, candidate) {
            self.open_operands.extend_from_slice(operands);
        }
    }
}
