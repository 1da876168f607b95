//! Finds the candidates, from the skeleton down, by matching the meanings of instructions.

mod forms;

use cranelift_entity::{EntityRef, SecondaryMap};
use egg::Id;
use smallvec::{SmallVec, smallvec};

use super::candidates::{Candidate, Candidates, Demands, State, Way};
use super::graph::Graph;
use super::import::Imported;
use super::matcher::Purpose;
use super::node::{Label, Node};
use crate::isa::{Bank, Instruction};
use crate::meaning::Op;
use crate::prepare::{Action, Exit, Value, ValueId};
use crate::rules::Head;

struct Explorer<'g, 'a> {
    graph: &'g Graph<'a>,
    found: Candidates<'a>,
    input_banks: SecondaryMap<ValueId, Option<Bank>>,
    /// The classes that have states and are still to be explored.
    pending: Vec<Id>,
    options: forms::Options<'a>,
}

pub fn candidates<'a>(imported: &Imported<'a>) -> Candidates<'a> {
    let graph = &imported.graph;
    let mut explorer = Explorer {
        graph,
        found: Candidates::new(graph.size(), graph.isa.library.banks.len()),
        input_banks: SecondaryMap::new(),
        pending: Vec::new(),
        options: forms::Options::default(),
    };
    explorer.read_skeleton(imported);
    while let Some(class) = explorer.pending.pop() {
        explorer.explore(class);
        explorer.found.close(class);
        explorer.options.forget_if_full();
    }
    explorer.count_users(imported);
    explorer.found
}

impl<'a> Explorer<'_, 'a> {
    fn state(&mut self, class: Id, bank: Bank) -> State {
        let class = self.graph.find(class);
        if self.found.states_of(class).is_empty() {
            self.found.add_states(class);
            self.pending.push(class);
        }
        self.found.states_of(class).start + bank.index()
    }

    fn read_skeleton(
        &mut self,
        Imported {
            program,
            classes,
            effects,
            ..
        }: &Imported,
    ) {
        let isa = self.graph.isa;
        let home = |value: ValueId| program.bank(value, isa);
        program
            .arguments
            .iter()
            .for_each(|argument| self.input_banks[argument.value] = Some(argument.bank));
        let mut effect_classes = effects.iter();
        for block in &program.blocks {
            let mut demands = Demands::default();
            block
                .params
                .iter()
                .for_each(|&param| self.input_banks[param] = Some(home(param)));
            for (effect, &class) in block.effects.iter().zip(&mut effect_classes) {
                let states = match (&effect.action, class) {
                    (&Action::Apply(head), Some(class)) => {
                        let bank = match head {
                            Head::Inst { id, .. } => isa.selectable(id).instruction.bank,
                            Head::Op(_) => effect.results.first().copied().map(home),
                        };
                        for &result in &effect.results {
                            self.input_banks[result] = bank;
                        }
                        smallvec![self.state(class, bank.unwrap_or(Bank::new(0)))]
                    }
                    (Action::Machine(request), _) => {
                        let mut bank = None;
                        for (&result, &port) in effect.results.iter().zip(&request.results) {
                            bank = request.bank(port).or(bank);
                            self.input_banks[result] = bank;
                        }
                        let banks = request.args.iter().filter_map(|&port| request.bank(port));
                        let args = effect.args.iter().zip(banks);
                        args.map(|(&arg, bank)| self.state(classes[arg], bank))
                            .collect()
                    }
                    (Action::Apply(_), None) => unreachable!("import gives each head a class"),
                };
                demands.effects.push(states);
            }
            let passed = block
                .exit
                .edges()
                .iter()
                .flat_map(|edge| edge.args.iter().zip(&program.blocks[edge.to].params));
            demands.edges = passed
                .map(|(&arg, &param)| {
                    let is_undefined = matches!(
                        program.values[program.resolve(arg)],
                        Value::Undefined { .. }
                    );
                    (!is_undefined || isa.undefined().is_none())
                        .then(|| self.state(classes[arg], home(param)))
                })
                .collect();
            demands.exit = match &block.exit {
                Exit::Branch(test, _) => {
                    vec![self.state(classes[*test], block.test_bank.unwrap_or(isa.home(1)))]
                }
                Exit::Return(results) => results
                    .iter()
                    .map(|result| self.state(classes[result.value], result.bank))
                    .collect(),
                Exit::Jump(_) | Exit::Unreachable => Vec::new(),
            };
            self.found.demands.push(demands);
        }
    }

    fn count_users(
        &mut self,
        Imported {
            program,
            order,
            classes,
            ..
        }: &Imported,
    ) {
        let mut users = vec![0; self.found.of.len()];
        let by_values = order.iter().flat_map(|&value| program.operands(value));
        let by_effects = program
            .blocks
            .iter()
            .flat_map(|block| &block.effects)
            .filter(|effect| effect.head().is_some())
            .flat_map(|effect| &effect.args);
        let operands = by_values
            .chain(by_effects)
            .flat_map(|&value| self.found.states_of(self.graph.find(classes[value])));
        operands
            .chain(self.found.roots())
            .for_each(|state| users[state] += 1);
        self.found.users = users;
    }

    fn may_hold(&self, bank: Bank, class: Id) -> bool {
        !self.graph.isa.library.banks[bank].uniform || self.graph.data(class).uniform
    }

    fn explore(&mut self, id: Id) {
        let (graph, isa) = (self.graph, self.graph.isa);
        let (data, members) = (graph.data(id), graph.members(id));
        for node in members
            .iter()
            .filter(|node| !graph.is_late(node, data.ready))
        {
            self.explore_node(id, node);
        }
        for &offer in &data.offers {
            isa.library
                .banks
                .keys()
                .for_each(|bank| self.alias(id, offer, bank));
        }
        if !members
            .iter()
            .filter_map(Node::head)
            .any(|head| isa.is_effect(head))
        {
            let moves = isa.moves().iter().map(|&inst| isa.selectable(inst));
            for selectable in
                moves.filter(|selectable| selectable.instruction.width == data.facts.width())
            {
                self.instruction(id, selectable, &[id]);
            }
        }
    }

    fn explore_node(&mut self, class: Id, node: &Node) {
        let (graph, isa) = (self.graph, self.graph.isa);
        match node.label {
            Label::Input(value) => {
                let state = self.state(
                    class,
                    self.input_banks[value].expect("the skeleton defines every input"),
                );
                self.found.keep(
                    state,
                    Candidate {
                        way: Way::Input(value),
                        cost: 0.0,
                        needs: SmallVec::new(),
                    },
                );
            }
            Label::Apply(Head::Inst { id, .. }) => {
                self.instruction(class, isa.selectable(id), &node.args)
            }
            // One register serves all users, so they all see one value, and so do all lanes if it is uniform.
            Label::Apply(Head::Op(operator)) if operator.op == Op::Freeze => {
                let mut banks = isa.library.banks.iter();
                let scalar =
                    banks.find(|(_, bank)| bank.uniform && graph.data(node.args[0]).uniform);
                self.alias(
                    class,
                    node.args[0],
                    scalar.map_or(isa.home(operator.width()), |(bank, _)| bank),
                );
            }
            Label::Apply(Head::Op(operator)) => {
                let operands = graph.operands(node);
                let admitted = isa.menu(operator).instructions.admitted(&operands);
                for selectable in admitted.map(|&id| isa.selectable(id)) {
                    let Instruction {
                        meaning: Some(meaning),
                        operands,
                        bank,
                        ..
                    } = &*selectable.instruction
                    else {
                        continue;
                    };
                    if bank.is_none_or(|bank| self.may_hold(bank, class)) {
                        graph.match_node(
                            meaning,
                            operands.len(),
                            node,
                            Purpose::Selection,
                            &mut |bound, _| {
                                self.instruction(class, selectable, bound);
                                true
                            },
                        );
                    }
                }
            }
            Label::Tuple => isa
                .library
                .banks
                .keys()
                .for_each(|bank| self.tuple(class, &node.args, bank)),
            Label::Const { .. } | Label::Symbol { .. } | Label::Frame { .. } => {}
        }
    }

    fn alias(&mut self, class: Id, other: Id, bank: Bank) {
        if self.may_hold(bank, other) {
            let (state, needed) = (self.state(class, bank), self.state(other, bank));
            self.found.keep(
                state,
                Candidate {
                    way: Way::Alias,
                    cost: 0.0,
                    needs: SmallVec::from_slice(&[needed]),
                },
            );
        }
    }

    fn tuple(&mut self, class: Id, parts: &[Id], bank: Bank) {
        if !self.may_hold(bank, class) {
            return;
        }
        let first = self.found.parts.len();
        let mut needs: SmallVec<[State; 3]> = SmallVec::new();
        for &part in parts {
            let need = self.state(part, bank);
            self.found.parts.push(need);
            if !needs.contains(&need) {
                needs.push(need);
            }
        }
        let (state, way) = (
            self.state(class, bank),
            Way::Tuple(first..self.found.parts.len()),
        );
        self.found.keep(
            state,
            Candidate {
                way,
                cost: 0.0,
                needs,
            },
        );
    }
}
