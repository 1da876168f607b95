//! What concerns the whole module: who calls whom, and what each kernel must therefore provide.

mod local;

use std::sync::OnceLock;

use cranelift_entity::{EntitySet, PrimaryMap};

pub use local::LocalMemory;

use super::inputs::Inputs;
use super::role::Role;
use crate::error::Result;
use crate::ir::{self, GlobalId, GlobalKind, Linkage, Module, Opcode, Operand, Value};
use crate::target::Target;

pub const LOCAL_SPACE: u32 = 3;

/// What a function's code takes.
#[derive(Clone, Copy, Debug, Default)]
pub struct Usage {
    pub scalars: u16,
    pub vectors: u16,
    pub uses_vcc: bool,
    /// For each lane.
    pub stack_bytes: u32,
    /// The stack may grow beyond that.
    pub has_dynamic_stack: bool,
}

/// What the printer leaves for the descriptor of a function, and for those of its callers.
#[derive(Clone, Debug)]
pub struct Report {
    pub usage: Usage,
    pub features: crate::isa::Features,
    pub signature: crate::isa::abi::Signature,
}

#[derive(Default)]
struct Node {
    /// The definitions that it calls by name.
    callees: Vec<GlobalId>,
    /// It calls through a pointer, or calls a function of another object.
    calls_unknown: bool,
    /// What it or its callees read.
    needs: Inputs,
    local_variables: Vec<GlobalId>,
    report: OnceLock<Report>,
}

pub struct Survey {
    nodes: PrimaryMap<GlobalId, Node>,
    /// The functions that a pointer may lead to.
    escaping: Vec<GlobalId>,
    pub local: LocalMemory,
}

/// The body that a call of this global runs, if the linker cannot put another in its place.
fn known_body(global: &ir::Global) -> Option<&ir::Function> {
    use Linkage::{AvailableExternally, LinkOnce, Weak};
    let is_final = !matches!(global.linkage, AvailableExternally | LinkOnce | Weak);
    global.definition().filter(|_| is_final)
}

/// The inputs that a call's callee accepts, and the callee if it is named.
pub fn accepted_by(module: &Module, call: &ir::Call) -> (Inputs, Option<GlobalId>) {
    let by_call = Inputs::accepted(&call.attributes);
    if let Value::Global(id) = call.callee.value
        && let GlobalKind::Function(callee) = &module.globals[id].kind
    {
        return (by_call & Inputs::accepted(&callee.attributes), Some(id));
    }
    (by_call, None)
}

fn mentioned(operand: &Operand, found: &mut Vec<GlobalId>) {
    match &operand.value {
        Value::Global(id) => found.push(*id),
        Value::Aggregate(members) => members.iter().for_each(|member| mentioned(member, found)),
        Value::Splat(lane) => mentioned(lane, found),
        Value::Expression(operation) => operation
            .operands
            .iter()
            .for_each(|inner| mentioned(inner, found)),
        _ => {}
    }
}

impl Node {
    fn add_call(&mut self, module: &Module, call: &ir::Call) {
        let (accepted, named) = accepted_by(module, call);
        let global = named.map(|id| &module.globals[id]);
        match global {
            Some(global) if global.name.starts_with("llvm.") => {
                self.needs |= Inputs::read_by(&global.name)
            }
            Some(global) if known_body(global).is_some() => self.callees.extend(named),
            None if call.assembly.is_some() => {}
            _ => {
                self.callees
                    .extend(named.filter(|&id| module.globals[id].definition().is_some()));
                self.calls_unknown = true;
                self.needs |= accepted;
            }
        }
    }

    /// Adds the globals whose addresses the definition takes to `taken`.
    fn new(module: &Module, global: &ir::Global, taken: &mut Vec<GlobalId>) -> Self {
        let (mut node, start) = (Self::default(), taken.len());
        match &global.kind {
            GlobalKind::Variable(_) if global.name.starts_with("llvm.") => {}
            GlobalKind::Variable(variable) => variable
                .initializer
                .iter()
                .for_each(|value| mentioned(value, taken)),
            GlobalKind::Alias(target) => mentioned(target, taken),
            GlobalKind::Function(function) => {
                for instruction in function
                    .blocks
                    .values()
                    .flat_map(|block| &block.instructions)
                {
                    let operation = &instruction.operation;
                    operation
                        .operands
                        .iter()
                        .for_each(|operand| mentioned(operand, taken));
                    if let Opcode::Call(call) = &operation.opcode {
                        node.add_call(module, call);
                    }
                }
            }
        }
        let is_local = |id: &&GlobalId| module.globals[**id].address_space == LOCAL_SPACE;
        node.local_variables = taken[start..].iter().filter(is_local).copied().collect();
        for list in [&mut node.callees, &mut node.local_variables] {
            list.sort_unstable();
            list.dedup();
        }
        node
    }
}

impl Survey {
    pub fn new(target: &Target, module: &Module) -> Result<Self> {
        let mut taken = Vec::new();
        let nodes = module
            .globals
            .values()
            .map(|global| Node::new(module, global, &mut taken));
        let nodes = nodes.collect();
        taken.sort_unstable();
        taken.dedup();
        let is_callable = |body: &ir::Function| Role::of(body) == Role::Callable;
        taken.retain(|&id| module.globals[id].definition().is_some_and(is_callable));
        let mut survey = Self {
            nodes,
            escaping: taken,
            local: LocalMemory::default(),
        };
        survey.spread_needs();
        survey.local = LocalMemory::new(target, module, &survey)?;
        Ok(survey)
    }

    pub fn of(target: &Target) -> &Self {
        target
            .survey
            .downcast_ref()
            .expect("the target made its own survey")
    }

    fn spread_needs(&mut self) {
        let mut callers: PrimaryMap<GlobalId, Vec<GlobalId>> =
            self.nodes.keys().map(|_| Vec::new()).collect();
        for (id, node) in &self.nodes {
            node.callees
                .iter()
                .for_each(|&callee| callers[callee].push(id));
        }
        let mut pending: Vec<GlobalId> = self.nodes.keys().collect();
        while let Some(callee) = pending.pop() {
            let needs = self.nodes[callee].needs;
            for &caller in &callers[callee] {
                if !self.nodes[caller].needs.contains(needs) {
                    self.nodes[caller].needs |= needs;
                    pending.push(caller);
                }
            }
        }
    }

    pub fn needs(&self, function: GlobalId) -> Inputs {
        self.nodes[function].needs
    }

    /// The inputs that a call must pass.
    pub fn needed_by(&self, module: &Module, call: &ir::Call) -> Inputs {
        let (accepted, named) = accepted_by(module, call);
        let known = named.filter(|&id| known_body(&module.globals[id]).is_some());
        known.map_or(accepted, |id| accepted & self.needs(id))
    }

    pub fn makes_calls(&self, function: GlobalId) -> bool {
        let node = &self.nodes[function];
        node.calls_unknown || !node.callees.is_empty()
    }

    /// Keeps the first report on each function.
    pub fn file(&self, function: GlobalId, report: Report) {
        self.nodes[function].report.get_or_init(|| report);
    }

    pub fn report(&self, function: GlobalId) -> Option<&Report> {
        self.nodes[function].report.get()
    }

    fn possible_callees(&self, function: GlobalId) -> impl Iterator<Item = GlobalId> {
        let node = &self.nodes[function];
        let escaping = self.escaping.iter().filter(|_| node.calls_unknown);
        node.callees.iter().chain(escaping).copied()
    }

    /// The functions that may run while `root` does, each after its callees unless they call it back.
    fn reached(&self, root: GlobalId) -> Vec<GlobalId> {
        let (mut seen, mut order) = (EntitySet::new(), Vec::new());
        let mut stack = vec![(root, false)];
        while let Some((function, callees_are_done)) = stack.pop() {
            if callees_are_done {
                order.push(function);
            } else if seen.insert(function) {
                stack.push((function, true));
                stack.extend(
                    self.possible_callees(function)
                        .map(|callee| (callee, false)),
                );
            }
        }
        order
    }

    /// What an entry point and its callees take together, once all are printed.
    pub fn total(&self, root: GlobalId) -> Usage {
        let own = |function: GlobalId| {
            self.report(function)
                .map(|report| report.usage)
                .unwrap_or_default()
        };
        let mut total = Usage::default();
        let mut depths = rustc_hash::FxHashMap::default();
        let mut counted = self.reached(root);
        for &function in &counted {
            let mut deepest = 0;
            for callee in self.possible_callees(function) {
                total.has_dynamic_stack |= !depths.contains_key(&callee);
                deepest = deepest.max(depths.get(&callee).copied().unwrap_or(0));
            }
            total.stack_bytes = own(function).stack_bytes.saturating_add(deepest);
            depths.insert(function, total.stack_bytes);
        }
        // As in llc, an unknown function is taken to need no more registers than the module's own.
        if counted
            .iter()
            .any(|&function| self.nodes[function].calls_unknown)
        {
            (total.has_dynamic_stack, total.uses_vcc) = (true, true);
            let is_callable = |&function: &GlobalId| !self.local.is_entry(function);
            counted.extend(self.nodes.keys().filter(is_callable));
        }
        for usage in counted.into_iter().map(own) {
            total.scalars = total.scalars.max(usage.scalars);
            total.vectors = total.vectors.max(usage.vectors);
            total.uses_vcc |= usage.uses_vcc;
            total.has_dynamic_stack |= usage.has_dynamic_stack;
        }
        total
    }
}
