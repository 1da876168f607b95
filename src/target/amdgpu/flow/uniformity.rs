//! Finds the values that are the same in all the lanes that use them, and gives some to the scalar unit.
//!
//! A value differs between lanes if an operand does, if it is a parameter of a block at which lanes
//! wait, or if it is used after a loop that lanes leave in different rounds.

use cranelift_entity::{EntitySet, SecondaryMap};

use super::super::access;
use super::graph::Graph;
use super::plan::Plan;
use crate::isa::Isa;
use crate::machine::Kind;
use crate::meaning::{Op, Shape};
use crate::prepare::{Action, Block, Effect, Exit, Port, Program, Request, Value, ValueId};
use crate::rules::Head;

/// After so many sweeps every branch counts as divergent, which keeps the time linear.
const MOST_SWEEPS: usize = 12;
const FLAT_SPACE: u64 = 0;
const CONSTANT_SPACE: u64 = 4;
const PRIVATE_SPACE: u64 = 5;

/// What the scalar unit has for `float` from gfx12 on.
const SCALAR_FLOAT_OPS: [Op; 13] = {
    use Op::*;
    [
        FAdd, FSub, FMul, Fma, Oeq, One, Olt, Ole, Uno, SiToFp, UiToFp, FpToSi, FpToUi,
    ]
};

/// What an effect's results are, across the lanes.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Spread {
    /// Its instruction writes a scalar register.
    Scalar,
    Uniform,
    LikeOperands,
    Divergent,
}

/// For each value, those that follow from it.
#[derive(Default)]
struct Dependents(SecondaryMap<ValueId, Vec<ValueId>>);

impl Dependents {
    /// Adds the value and all that follows from it.
    fn spread(&self, value: ValueId, set: &mut EntitySet<ValueId>) {
        let mut pending = vec![value];
        while let Some(value) = pending.pop() {
            if set.insert(value) {
                pending.extend(&self.0[value]);
            }
        }
    }
}

struct Analysis<'a> {
    isa: &'a Isa,
    program: &'a Program,
    dependents: Dependents,
    /// The last block that needs each value.
    last_uses: SecondaryMap<ValueId, usize>,
    divergent: EntitySet<ValueId>,
    /// The values that the vector unit makes, uniform or not.
    vector: EntitySet<ValueId>,
}

/// Marks the inputs and the branches of the program, and gives the plan that goes with the marks.
pub fn settle<'a>(isa: &Isa, program: &mut Program, graph: &'a Graph) -> Plan<'a> {
    let mut analysis = Analysis::new(isa, program);
    let plan = analysis.solve(graph);
    analysis.find_vector_values();
    let Analysis {
        divergent, vector, ..
    } = analysis;
    let scalar_bank = Some(isa.bank("s"));
    let is_scalar = |value: ValueId| !divergent.contains(value) && !vector.contains(value);
    for index in 0..program.blocks.len() {
        let mut block = std::mem::take(&mut program.blocks[index]);
        for input in inputs(&block) {
            if let Value::Input { uniform, .. } = &mut program.values[input] {
                *uniform = !divergent.contains(input);
            }
            if is_scalar(input) {
                program.banks[input] = scalar_bank;
            }
        }
        for effect in std::mem::take(&mut block.effects) {
            copy_to_lanes(isa, program, effect, &divergent, &mut block.effects);
        }
        block.is_divergent = plan.is_divergent(index);
        if let Exit::Branch(test, _) = block.exit {
            block.test_bank = scalar_bank.filter(|_| !block.is_divergent && is_scalar(test));
        }
        program.blocks[index] = block;
    }
    plan
}

pub fn divergent_values(isa: &Isa, program: &Program, graph: &Graph) -> EntitySet<ValueId> {
    let mut analysis = Analysis::new(isa, program);
    analysis.solve(graph);
    analysis.divergent
}

fn inputs(block: &Block) -> impl Iterator<Item = ValueId> {
    let results = block.effects.iter().flat_map(|effect| &effect.results);
    block.params.iter().chain(results).copied()
}

/// Adds the effect. A scalar result that lanes take out of a loop goes on in a vector register.
fn copy_to_lanes(
    isa: &Isa,
    program: &mut Program,
    mut effect: Effect,
    divergent: &EntitySet<ValueId>,
    effects: &mut Vec<Effect>,
) {
    let mut copies = Vec::new();
    for index in 0..effect.results.len() {
        let result = effect.results[index];
        if !divergent.contains(result) || spread(isa, program, &effect, index) != Spread::Scalar {
            continue;
        }
        let mut input = program.values[result].clone();
        if let Value::Input { uniform, .. } = &mut input {
            *uniform = true;
        }
        let scalar = program.values.push(input);
        program.banks[scalar] = Some(isa.bank("s"));
        effect.results[index] = scalar;
        let port = Port::Free(isa.home(program.width(result)));
        let copy = Action::Machine(Box::new(Request {
            kind: Kind::Copy,
            args: vec![port],
            results: vec![port],
        }));
        copies.push(Effect::new(copy, &[scalar], &[result], effect.span));
    }
    effects.push(effect);
    effects.append(&mut copies);
}

fn spread(isa: &Isa, program: &Program, effect: &Effect, result: usize) -> Spread {
    let scalar_bank = Some(isa.bank("s"));
    match &effect.action {
        Action::Machine(request) => {
            let mut ports = request.results[..=result].iter().rev();
            match ports.find_map(|&port| request.bank(port)) == scalar_bank {
                true => Spread::Scalar,
                false => Spread::Divergent,
            }
        }
        Action::Apply(Head::Inst { id, .. }) => match &isa.selectable(*id).instruction {
            own if own.bank == scalar_bank => Spread::Scalar,
            own if own.has("uniform") => Spread::Uniform,
            own if own.has("divergent") => Spread::Divergent,
            _ => Spread::LikeOperands,
        },
        Action::Apply(Head::Op(operator)) => match operator.op.shape() {
            _ if matches!(operator.op, Op::Ballot | Op::ReadFirst | Op::ReadLane) => Spread::Scalar,
            // Each lane has its own private memory, and a flat address may lead there.
            Shape::Load | Shape::AtomicLoad => match space(program, effect.args[0]) {
                None | Some(FLAT_SPACE | PRIVATE_SPACE) => Spread::Divergent,
                Some(_) => Spread::LikeOperands,
            },
            _ => Spread::Divergent,
        },
    }
}

fn is_scalar_load(isa: &Isa, program: &Program, effect: &Effect) -> bool {
    access::has_scalar_form(isa, effect) && space(program, effect.args[0]) == Some(CONSTANT_SPACE)
}

fn space(program: &Program, operand: ValueId) -> Option<u64> {
    match program.values[program.resolve(operand)] {
        Value::Const { bits, .. } => Some(bits),
        _ => None,
    }
}

impl<'a> Analysis<'a> {
    fn new(isa: &'a Isa, program: &'a Program) -> Self {
        let mut dependents = Dependents::default();
        let mut last_uses = SecondaryMap::new();
        let mut sources = Vec::new();
        for (index, block) in program.blocks.iter().enumerate() {
            for effect in &block.effects {
                effect.args.iter().for_each(|&arg| last_uses[arg] = index);
                for (place, &result) in effect.results.iter().enumerate() {
                    match spread(isa, program, effect, place) {
                        Spread::Divergent => sources.push(result),
                        Spread::LikeOperands => {
                            (effect.args.iter()).for_each(|&arg| dependents.0[arg].push(result));
                        }
                        Spread::Scalar | Spread::Uniform => {}
                    }
                }
            }
            for edge in block.exit.edges() {
                for (&arg, &param) in edge.args.iter().zip(&program.blocks[edge.to].params) {
                    last_uses[arg] = index;
                    dependents.0[arg].push(param);
                }
            }
            for operand in block.exit.operands() {
                last_uses[operand] = index;
            }
        }
        let mut analysis = Self {
            isa,
            program,
            dependents,
            last_uses,
            divergent: EntitySet::new(),
            vector: EntitySet::new(),
        };
        for value in program.values_in_order().into_iter().rev() {
            for &operand in program.operands(value) {
                let last = analysis.last_uses[operand].max(analysis.last_uses[value]);
                analysis.last_uses[operand] = last;
                analysis.dependents.0[operand].push(value);
            }
            if let Value::Apply(application) = &program.values[value] {
                sources.extend(
                    analysis
                        .may_differ(value, application.head)
                        .then_some(value),
                );
            }
        }
        let differs =
            |value: &ValueId| matches!(program.values[*value], Value::Input { uniform: false, .. });
        let arguments = program.arguments.iter().map(|argument| argument.value);
        for source in sources.into_iter().chain(arguments.filter(differs)) {
            analysis.dependents.spread(source, &mut analysis.divergent);
        }
        analysis
    }

    /// Whether a pure value may differ although its operands do not. The e-graph must agree.
    fn may_differ(&self, value: ValueId, head: Head) -> bool {
        match head {
            Head::Op(operator) if operator.op == Op::CastAddress => {
                let from = space(self.program, self.program.operands(value)[0]);
                self.isa.casts_by_lane(from)
            }
            Head::Op(_) => false,
            Head::Inst { id, .. } => {
                let own = &self.isa.selectable(id).instruction;
                own.meaning.is_none() && own.bank != Some(self.isa.bank("s"))
            }
        }
    }

    /// A guess. Where it is wrong, `v_readfirstlane` or `v_mov` makes up for it.
    fn suits_scalar_unit(&self, head: Head) -> bool {
        let operator = match head {
            Head::Op(operator) => operator,
            Head::Inst { id, .. } => {
                return self.isa.selectable(id).instruction.bank == Some(self.isa.bank("s"));
            }
        };
        match operator.op.shape() {
            Shape::IntTest if operator.op != Op::Eq => operator.operands()[0].bits() <= 32,
            _ if SCALAR_FLOAT_OPS.contains(&operator.op) => {
                let is_short = operator
                    .operands()
                    .iter()
                    .all(|ty| ty.bits() == 32 && ty.scalar() == *ty);
                self.isa.has("gfx12-insts") && is_short && operator.width() <= 32
            }
            Shape::Float(_) | Shape::FloatTest | Shape::ClassTest | Shape::Stochastic => false,
            Shape::FloatToFloat | Shape::FloatToInt | Shape::IntToFloat => false,
            _ => true,
        }
    }

    fn is_divergent(&self, block: &Block) -> bool {
        matches!(block.exit, Exit::Branch(test, _) if self.divergent.contains(test))
    }

    fn solve<'g>(&mut self, graph: &'g Graph) -> Plan<'g> {
        let plan = (0..).find_map(|sweep| self.sweep(graph, sweep >= MOST_SWEEPS));
        plan.expect("the sweeps go on until one changes nothing")
    }

    /// Gives the plan, unless a branch turned out divergent after the sweep had passed it.
    fn sweep<'g>(&mut self, graph: &'g Graph, distrusts_all: bool) -> Option<Plan<'g>> {
        let (mut plan, blocks) = (Plan::new(graph), &self.program.blocks);
        for (index, block) in blocks.iter().enumerate() {
            if plan.is_awaited(index) {
                for &param in &block.params {
                    self.dependents.spread(param, &mut self.divergent);
                }
            }
            let is_distrusted = distrusts_all && matches!(block.exit, Exit::Branch(..));
            plan.visit(index, is_distrusted || self.is_divergent(block));
            let closed = graph.closed_by(index);
            if let Some(own) = closed.filter(|&own| plan.is_divergent_loop(own)) {
                let inside = blocks[graph.loops[own].header..=index].iter();
                for input in inside.flat_map(inputs) {
                    if self.last_uses[input] > index {
                        self.dependents.spread(input, &mut self.divergent);
                    }
                }
            }
        }
        let is_late = |index: usize| self.is_divergent(&blocks[index]) && !plan.is_divergent(index);
        (!(0..blocks.len()).any(is_late)).then_some(plan)
    }

    fn find_vector_values(&mut self) {
        let effects = || self.program.blocks.iter().flat_map(|block| &block.effects);
        // The way to memory does not depend on where the address was computed.
        let mut results = EntitySet::new();
        for &result in effects().flat_map(|effect| &effect.results) {
            results.insert(result);
        }
        for dependents in self.dependents.0.values_mut() {
            dependents.retain(|&value| !results.contains(value));
        }
        for (value, definition) in self.program.values.iter() {
            if matches!(definition, Value::Apply(own) if !self.suits_scalar_unit(own.head)) {
                self.dependents.spread(value, &mut self.vector);
            }
        }
        for effect in effects() {
            for (place, &result) in effect.results.iter().enumerate() {
                let is_scalar = match spread(self.isa, self.program, effect, place) {
                    Spread::Scalar => true,
                    _ => {
                        !effect
                            .results
                            .iter()
                            .any(|&own| self.divergent.contains(own))
                            && is_scalar_load(self.isa, self.program, effect)
                    }
                };
                if !is_scalar {
                    self.dependents.spread(result, &mut self.vector);
                }
            }
        }
    }
}
