//! A prepared [`Program`] comes in, and machine code with virtual registers goes out.
//!
//! The pure values enter one e-graph and saturate. Each class then gets its candidate instructions
//! for each register bank, the cheapest whole is extracted, and its values are placed in blocks.

mod analysis;
mod candidates;
mod components;
mod depth;
mod emit;
mod explore;
mod extract;
mod graph;
mod import;
mod journal;
mod listing;
mod matcher;
mod node;
mod place;
mod saturate;

pub use candidates::{Candidate, Candidates, Operand, Source, State, Way};
pub use extract::{Extraction, Strategy};
pub use graph::Graph;
pub use import::Imported;
pub use journal::Firing;
pub use matcher::Purpose;
pub use node::{Label, Node};
pub use place::in_postorder;
pub use saturate::Budget;

use tracing::{debug, info_span};

use crate::error::{Fault, Result, Span};
use crate::isa::Isa;
use crate::machine::{self, RuntimeCalls};
use crate::prepare::{Program, Value};

/// How many batches of lowering rounds may pass before an operation counts as having no lowering.
const LOWERING_BATCHES: usize = 4;

#[derive(Clone, Copy)]
pub struct Task<'a> {
    pub program: &'a Program,
    pub isa: &'a Isa,
    pub runtime_calls: Option<&'a RuntimeCalls>,
    /// With none, no identity is used at all.
    pub budget: Option<Budget>,
    pub strategy: Strategy,
    /// Whether the graph keeps a journal of the rules that fire.
    pub records: bool,
    /// The function's name in the source.
    pub span: Span,
}

pub fn saturated(task: Task) -> Result<Imported> {
    let mut imported = info_span!("import").in_scope(|| import::import(task));
    let first_nodes = imported.graph.size();
    info_span!("saturate").in_scope(|| saturate::saturate(&mut imported.graph, task.budget));
    debug!(
        imported = first_nodes,
        nodes = imported.graph.size(),
        classes = imported.graph.classes().count(),
        rounds = imported.graph.round(),
    );
    if imported.graph.has_contradiction() {
        return Err(Fault::malformed(
            task.span,
            "the rules made two different values of this function equal",
        )
        .with_help("a rule is unsound; `eopt verify` finds it"));
    }
    Ok(imported)
}

/// The classes of the saturated graph, as text.
pub fn listing(task: Task) -> Result<String> {
    Ok(listing::listing(&saturated(task)?))
}

pub fn select(task: Task) -> Result<machine::Function> {
    extract(
        task,
        saturated(task)?,
        &|imported, candidates, extraction| {
            // The code then takes the graph's memory.
            drop(imported);
            info_span!("place").in_scope(|| emit::emit(task, candidates, &extraction))
        },
    )
}

/// Chooses the instructions of a saturated graph, and hands the choice to `finish`.
pub fn extract<'a, T>(
    task: Task<'a>,
    mut imported: Imported<'a>,
    finish: &impl for<'s> Fn(Imported<'a>, &'s Candidates<'s>, Extraction<'s>) -> T,
) -> Result<T> {
    let mut batches = 0;
    loop {
        let candidates =
            info_span!("match_instructions").in_scope(|| explore::candidates(&imported));
        let extraction = info_span!("extract")
            .in_scope(|| Extraction::new(&candidates, task.strategy, task.isa.library.costs.depth));
        debug!(candidates = candidates.of.total());
        if extraction.is_complete() {
            return Ok(finish(imported, &candidates, extraction));
        }
        let fault = first_obstacle(task, &imported, &candidates, &extraction);
        batches += 1;
        if batches > LOWERING_BATCHES || !saturate::lower(&mut imported.graph) {
            // An identity may have swapped an operation for one that this cpu lacks.
            return if task.budget.is_some() {
                debug!(spent = "fallback");
                let task = Task {
                    budget: None,
                    ..task
                };
                extract(task, saturated(task)?, finish)
            } else {
                Err(fault)
            };
        }
    }
}

/// Names the first operation of the source that no instructions compute.
fn first_obstacle(
    task: Task,
    imported: &Imported,
    candidates: &Candidates,
    extraction: &Extraction,
) -> Fault {
    let is_stuck = |class: egg::Id| {
        let states = candidates.states_of(imported.graph.find(class));
        !states.is_empty()
            && states
                .into_iter()
                .all(|state| !extraction.is_feasible(state))
    };
    let pure = imported
        .order
        .iter()
        .filter_map(|&value| match &task.program.values[value] {
            Value::Apply(applied) => Some((applied.head, applied.span, imported.classes[value])),
            _ => None,
        });
    let effects = task
        .program
        .blocks
        .iter()
        .flat_map(|block| &block.effects)
        .zip(&imported.effects)
        .filter_map(|(effect, class)| Some((effect.head()?, effect.span, (*class)?)));
    // The operands of an effect without any instruction are stuck too, through no fault of theirs.
    let has_no_instruction = |&(.., class): &(_, _, egg::Id)| {
        let mut states = candidates.states_of(imported.graph.find(class));
        states.all(|state| candidates.of[state].is_empty())
    };
    let hopeless = effects.clone().filter(has_no_instruction);
    match hopeless
        .chain(pure)
        .chain(effects)
        .find(|&(.., class)| is_stuck(class))
    {
        Some((head, span, _)) => Fault::unsupported(
            span,
            format!("`{}` with these operands on this cpu", task.isa.spell(head)),
        ),
        None => Fault::unsupported(
            task.span,
            "a result that no instruction can move to its register",
        ),
    }
}
