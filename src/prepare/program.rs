//! A prepared function: pure values that float, beside a skeleton of blocks and effects.

use std::fmt::Write;

use cranelift_entity::{EntitySet, PrimaryMap, SecondaryMap, entity_impl};
use smallvec::SmallVec;

use crate::error::Span;
use crate::facts::Facts;
use crate::ir::{Flags, GlobalId, LocalId};
use crate::isa::abi::Location;
use crate::isa::{Bank, Isa};
use crate::machine::{self, Frame};
use crate::meaning::Op;
use crate::rules::Head;

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ValueId(u32);
entity_impl!(ValueId, "%");

#[derive(Clone, Debug)]
pub enum Value {
    /// An argument, a block's parameter or an effect's result.
    Input {
        facts: Box<Facts>,
        uniform: bool,
    },
    Const {
        width: u32,
        bits: u64,
    },
    Undefined {
        width: u32,
    },
    Symbol {
        id: GlobalId,
        width: u32,
    },
    /// The address of this byte of the frame.
    Frame {
        offset: u32,
        width: u32,
    },
    Apply(Application),
    /// Values in neighbouring registers, the first lowest, as a wide operand. Each is 32 or 64 bits.
    Tuple(Vec<ValueId>),
    /// What was a parameter, before its block lost all but one way in.
    Same(ValueId),
}

#[derive(Clone, Debug)]
pub struct Application {
    pub head: Head,
    pub args: SmallVec<[ValueId; 4]>,
    pub flags: Flags,
    pub span: Span,
}

impl Application {
    pub fn op(&self) -> Option<Op> {
        self.head.operator().map(|operator| operator.op)
    }
}

#[derive(Clone, Debug)]
pub struct Effect {
    pub action: Action,
    pub args: SmallVec<[ValueId; 4]>,
    /// For [`Action::Apply`], the consecutive parts of its one result.
    pub results: SmallVec<[ValueId; 1]>,
    /// A load that is not volatile.
    pub only_reads: bool,
    /// An atomic that may not be merged with another.
    pub volatile: bool,
    /// An atomic update that the target lacks. It becomes a loop before prepare ends.
    pub is_emulated: bool,
    pub region: machine::Region,
    /// What the address of a load or a store is known to be a multiple of.
    pub align: u64,
    pub span: Span,
}

impl Effect {
    pub fn new(action: Action, args: &[ValueId], results: &[ValueId], span: Span) -> Self {
        Self {
            action,
            args: args.into(),
            results: results.into(),
            only_reads: false,
            volatile: false,
            is_emulated: false,
            region: machine::Region::Any,
            align: 1,
            span,
        }
    }

    pub fn head(&self) -> Option<Head> {
        match self.action {
            Action::Apply(head) => Some(head),
            Action::Machine(_) => None,
        }
    }

    pub fn op(&self) -> Option<Op> {
        Some(self.head()?.operator()?.op)
    }
}

#[derive(Clone, Debug)]
pub enum Action {
    /// Its instruction is selected like that of a pure value.
    Apply(Head),
    Machine(Box<Request>),
}

/// A machine instruction that needs no selection, with a port for each of the effect's values.
#[derive(Clone, Debug)]
pub struct Request {
    pub kind: machine::Kind,
    pub args: Vec<Port>,
    pub results: Vec<Port>,
}

#[derive(Clone, Copy, Debug)]
pub enum Port {
    /// Any register of the bank.
    Free(Bank),
    At(Bank, Location),
    /// Of an argument: the register of the result with this index.
    Tied(usize),
    /// Of a result: the units that follow the last result's, in one wide register.
    Further,
}

impl Request {
    pub fn bank(&self, port: Port) -> Option<Bank> {
        match port {
            Port::Free(bank) | Port::At(bank, _) => Some(bank),
            Port::Tied(result) => self.bank(self.results[result]),
            Port::Further => None,
        }
    }
}

/// A value that enters or leaves the function.
#[derive(Clone, Copy, Debug)]
pub struct Transfer {
    pub value: ValueId,
    pub bank: Bank,
    pub location: Location,
}

#[derive(Clone, Debug)]
pub struct Edge {
    pub to: usize,
    pub args: Vec<ValueId>,
}

impl Edge {
    /// To a block without parameters.
    pub fn to(block: usize) -> Self {
        Self {
            to: block,
            args: Vec::new(),
        }
    }
}

#[derive(Clone, Debug, Default)]
pub enum Exit {
    Jump(Edge),
    /// The two edges lead to different blocks.
    Branch(ValueId, [Edge; 2]),
    Return(Vec<Transfer>),
    #[default]
    Unreachable,
}

impl Exit {
    pub fn edges(&self) -> &[Edge] {
        match self {
            Self::Jump(edge) => std::slice::from_ref(edge),
            Self::Branch(_, edges) => edges,
            Self::Return(_) | Self::Unreachable => &[],
        }
    }

    pub fn edges_mut(&mut self) -> &mut [Edge] {
        match self {
            Self::Jump(edge) => std::slice::from_mut(edge),
            Self::Branch(_, edges) => edges,
            Self::Return(_) | Self::Unreachable => &mut [],
        }
    }

    /// The values that the exit itself reads, its edges aside.
    pub fn operands(&self) -> Vec<ValueId> {
        match self {
            Self::Branch(test, _) => vec![*test],
            Self::Return(results) => results.iter().map(|result| result.value).collect(),
            Self::Jump(_) | Self::Unreachable => Vec::new(),
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Block {
    pub params: Vec<ValueId>,
    pub effects: Vec<Effect>,
    pub exit: Exit,
    /// The place of the exit in the source.
    pub span: Span,
    /// An estimate of the pure operations that the source has in this block.
    pub work: usize,
    /// The bank of a branch's test, if that is not the home of `i1`.
    pub test_bank: Option<Bank>,
    /// The lanes of a wave may take different ways out.
    pub is_divergent: bool,
    /// It heads a loop that no later tool may unroll.
    pub stays_rolled: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Program {
    pub values: PrimaryMap<ValueId, Value>,
    pub arguments: Vec<Transfer>,
    /// The first is the entry. After tidying, they are in reverse postorder.
    pub blocks: Vec<Block>,
    pub frame: Frame,
    /// The parameters and the results of effects that live outside their home bank.
    pub banks: SecondaryMap<ValueId, Option<Bank>>,
    /// The scalars of each value of the source, which explanations take their names from.
    pub locals: SecondaryMap<LocalId, Vec<ValueId>>,
}

impl Program {
    /// The bank of a block's parameter or an effect's result.
    pub fn bank(&self, value: ValueId, isa: &Isa) -> Bank {
        self.banks[value].unwrap_or_else(|| isa.home(self.width(value)))
    }

    pub fn resolve(&self, mut value: ValueId) -> ValueId {
        while let Value::Same(other) = self.values[value] {
            value = other;
        }
        value
    }

    pub fn width(&self, value: ValueId) -> u32 {
        match &self.values[value] {
            Value::Input { facts, .. } => facts.width(),
            Value::Const { width, .. }
            | Value::Undefined { width }
            | Value::Symbol { width, .. }
            | Value::Frame { width, .. } => *width,
            Value::Apply(application) => application.head.width(),
            Value::Tuple(parts) => parts.iter().map(|&part| self.width(part)).sum(),
            Value::Same(_) => self.width(self.resolve(value)),
        }
    }

    /// The application that gives `value`, if it applies `op`.
    pub fn applying(&self, op: Op, value: ValueId) -> Option<&Application> {
        match &self.values[self.resolve(value)] {
            Value::Apply(application) if application.op() == Some(op) => Some(application),
            _ => None,
        }
    }

    pub fn operands(&self, value: ValueId) -> &[ValueId] {
        match &self.values[value] {
            Value::Apply(application) => &application.args,
            Value::Tuple(parts) => parts,
            Value::Same(other) => std::slice::from_ref(other),
            _ => &[],
        }
    }

    pub fn successors(&self) -> Vec<Vec<usize>> {
        let targets = |block: &Block| block.exit.edges().iter().map(|edge| edge.to).collect();
        self.blocks.iter().map(targets).collect()
    }

    /// For each parameter, what the edges give it. All of one block's have their edges in one order.
    pub fn incoming(&self) -> SecondaryMap<ValueId, Vec<ValueId>> {
        let mut incoming: SecondaryMap<ValueId, Vec<ValueId>> = SecondaryMap::new();
        for edge in self.blocks.iter().flat_map(|block| block.exit.edges()) {
            for (&param, &arg) in self.blocks[edge.to].params.iter().zip(&edge.args) {
                incoming[param].push(arg);
            }
        }
        incoming
    }

    /// Every value that the skeleton needs, each after its operands.
    pub fn values_in_order(&self) -> Vec<ValueId> {
        let mut roots: Vec<ValueId> = self
            .arguments
            .iter()
            .map(|argument| argument.value)
            .collect();
        for block in &self.blocks {
            roots.extend(&block.params);
            for effect in &block.effects {
                roots.extend(effect.args.iter().chain(&effect.results));
            }
            roots.extend(block.exit.operands());
            roots.extend(block.exit.edges().iter().flat_map(|edge| &edge.args));
        }
        let mut stack: Vec<(ValueId, bool)> =
            roots.into_iter().rev().map(|root| (root, false)).collect();
        let (mut seen, mut order) = (
            EntitySet::with_capacity(self.values.len()),
            Vec::with_capacity(self.values.len()),
        );
        while let Some((value, operands_are_done)) = stack.pop() {
            if operands_are_done {
                order.push(value);
            } else if seen.insert(value) {
                stack.push((value, true));
                stack.extend(
                    self.operands(value)
                        .iter()
                        .rev()
                        .map(|&operand| (operand, false)),
                );
            }
        }
        order
    }

    pub fn listing(&self, isa: &Isa) -> String {
        let list = |values: &[ValueId]| {
            values
                .iter()
                .map(ValueId::to_string)
                .collect::<Vec<String>>()
                .join(" ")
        };
        let applied = |application: &Application| {
            let flags = application
                .flags
                .iter_names()
                .map(|(name, _)| format!(" {}", name.to_lowercase()));
            format!(
                "{} {}{}",
                isa.spell(application.head),
                list(&application.args),
                flags.collect::<String>()
            )
        };
        let placed = |transfer: &Transfer| format!("{} in {:?}", transfer.value, transfer.location);
        let mut text = String::new();
        for value in self.values_in_order() {
            let definition = match &self.values[value] {
                Value::Input { facts, uniform } => {
                    format!("input {facts}{}", if *uniform { " uniform" } else { "" })
                }
                Value::Const { width, bits } => format!("i{width} {bits:#x}"),
                Value::Undefined { width } => format!("i{width} undefined"),
                Value::Symbol { id, .. } => id.to_string(),
                Value::Frame { offset, .. } => format!("frame+{offset}"),
                Value::Apply(application) => applied(application),
                Value::Tuple(parts) => format!("tuple {}", list(parts)),
                Value::Same(other) => other.to_string(),
            };
            _ = writeln!(text, "  {value} = {definition}");
        }
        for argument in &self.arguments {
            _ = writeln!(text, "  receive {}", placed(argument));
        }
        for (index, block) in self.blocks.iter().enumerate() {
            _ = writeln!(text, "block{index}({}):", list(&block.params));
            for effect in &block.effects {
                let results = match effect.results.as_slice() {
                    [] => String::new(),
                    results => format!("{} = ", list(results)),
                };
                let name = match &effect.action {
                    Action::Apply(head) => isa.spell(*head),
                    Action::Machine(request) => request.kind.name(),
                };
                _ = writeln!(text, "  {results}{name} {}", list(&effect.args));
            }
            let edge = |edge: &Edge| format!("block{}({})", edge.to, list(&edge.args));
            let exit = match &block.exit {
                Exit::Jump(to) => format!("jump {}", edge(to)),
                Exit::Branch(test, [yes, no]) => {
                    format!("branch {test} {} {}", edge(yes), edge(no))
                }
                Exit::Return(results) => {
                    format!(
                        "return {}",
                        results
                            .iter()
                            .map(placed)
                            .collect::<Vec<String>>()
                            .join(", ")
                    )
                }
                Exit::Unreachable => "unreachable".to_owned(),
            };
            _ = writeln!(text, "  {exit}");
        }
        text
    }
}
