//! Puts the bodies of `alwaysinline` functions in place of their calls.

use std::borrow::Cow;

use cranelift_entity::{EntityRef, EntitySet};

use super::{
    Block, BlockId, Flags, Function, Global, GlobalId, GlobalKind, Instruction, Linkage, LocalId,
    Module, Opcode, Operand, Operation, Tail, Value,
};

/// How many instructions one function may gain. Past this, its calls stay calls.
const MOST_GROWTH: usize = 20_000;

/// These change what a body computes, so the two functions must agree on them.
const MODES: [&str; 5] = [
    "denormal-fp-math",
    "denormal-fp-math-f32",
    "no-nans-fp-math",
    "no-signed-zeros-fp-math",
    "target-features",
];

/// Afterwards, such a function that only this module could name and nothing does is a declaration.
/// `own_modes` are the target's attributes that join [`MODES`].
pub fn inline_always(module: &mut Cow<Module>, own_modes: &[&str]) {
    let mut inlinable = EntitySet::new();
    for (id, global) in &module.globals {
        if is_inlinable(id, global) {
            inlinable.insert(id);
        }
    }
    if inlinable.is_empty() {
        return;
    }
    let (module, modes) = (module.to_mut(), [&MODES, own_modes].concat());
    for id in module.globals.keys() {
        if let Some(mut caller) = module.globals[id].definition().cloned()
            && inline_calls(&mut caller, module, &inlinable, &modes)
        {
            module.globals[id].kind = GlobalKind::Function(Box::new(caller));
        }
    }
    let named = named_globals(module);
    for (id, global) in &mut module.globals {
        if let GlobalKind::Function(function) = &mut global.kind
            && inlinable.contains(id)
            && !named.contains(id)
            && matches!(global.linkage, Linkage::Internal | Linkage::Private)
        {
            function.blocks.clear();
            global.linkage = Linkage::External;
        }
    }
}

fn operations(function: &Function) -> impl Iterator<Item = &Operation> {
    let instructions = function.blocks.values().flat_map(|own| &own.instructions);
    instructions.map(|instruction| &instruction.operation)
}

fn is_inlinable(id: GlobalId, global: &Global) -> bool {
    let function = global.definition();
    let Some(function) = function.filter(|own| own.attributes.has("alwaysinline")) else {
        return false;
    };
    // The frame of the caller can take over only a fixed amount of memory.
    let is_movable = |block: BlockId, operation: &Operation| match &operation.opcode {
        Opcode::Alloca { .. } => block.index() == 0 && operation.operands[0].literal().is_some(),
        Opcode::Call(call) => {
            call.tail != Tail::Must && !matches!(call.callee.value, Value::Global(own) if own == id)
        }
        opcode => !matches!(opcode, Opcode::Other { .. }),
    };
    let mut blocks = function.blocks.iter();
    !matches!(global.linkage, Linkage::Weak | Linkage::LinkOnce)
        && !function.variadic
        && !function
            .params
            .iter()
            .any(|own| own.attributes.has("byval"))
        && blocks.all(|(id, block)| {
            (block.instructions.iter()).all(|instruction| is_movable(id, &instruction.operation))
        })
}

/// The function that may take the place of this operation.
fn callee<'a>(
    operation: &Operation,
    caller: &Function,
    module: &'a Module,
    inlinable: &EntitySet<GlobalId>,
    modes: &[&str],
) -> Option<&'a Function> {
    let Opcode::Call(call) = &operation.opcode else {
        return None;
    };
    let callee = match call.callee.value {
        Value::Global(id) if inlinable.contains(id) => module.globals[id].definition()?,
        _ => return None,
    };
    let (own, theirs) = (&caller.attributes, &callee.attributes);
    let types = operation.operands.iter().map(|operand| &operand.ty);
    let fits = call.bundles.is_empty()
        && !call.attributes.has("noinline")
        && operation.ty == callee.result
        && types.eq(callee.params.iter().map(|param| &param.ty))
        && own.has("strictfp") == theirs.has("strictfp")
        && modes.iter().all(|key| own.text(key) == theirs.text(key));
    fits.then_some(callee)
}

/// Whether there was any call to inline.
fn inline_calls(
    caller: &mut Function,
    module: &Module,
    inlinable: &EntitySet<GlobalId>,
    modes: &[&str],
) -> bool {
    let (mut growth, mut next) = (0, 0);
    while next < caller.blocks.len() && growth < MOST_GROWTH {
        let block = BlockId::new(next);
        // From the end, so that no instruction moves twice.
        let mut instructions = caller.blocks[block].instructions.iter().enumerate().rev();
        let found = instructions.find_map(|(place, instruction)| {
            let callee = callee(&instruction.operation, caller, module, inlinable, modes)?;
            Some((place, callee))
        });
        if let Some((place, callee)) = found {
            growth += operations(callee).count();
            inline(caller, block, place, callee);
        } else {
            next += 1;
        }
    }
    growth > 0
}

/// Ends the block at the call. The callee's blocks and one for the rest go after all the others.
fn inline(caller: &mut Function, block: BlockId, place: usize, callee: &Function) {
    let mut rest = caller.blocks[block].instructions.split_off(place);
    let call = rest.remove(0);
    let (first_local, first_block) = (caller.locals.len(), caller.blocks.len());
    let moved = |block: BlockId| BlockId::new(first_block + block.index());
    let after = BlockId::new(first_block + callee.blocks.len());
    let made = |result, opcode, ty, operands| Instruction {
        result,
        operation: Operation {
            opcode,
            ty,
            flags: Flags::empty(),
            operands,
        },
        metadata: Vec::new(),
        span: call.span,
    };
    let jump = |to: BlockId| made(None, Opcode::Br(to), super::Type::Void, Vec::new());
    let enter = jump(moved(BlockId::new(0)));
    caller.blocks[block].instructions.push(enter);
    for successor in rest
        .last()
        .and_then(|last| last.operation.opcode.successors())
        .into_iter()
        .flatten()
    {
        for instruction in &mut caller.blocks[successor].instructions {
            if let Opcode::Phi(sources) = &mut instruction.operation.opcode {
                let own = sources.iter_mut().filter(|source| **source == block);
                own.for_each(|source| *source = after);
            }
        }
    }
    for local in callee.locals.values() {
        caller.locals.push(local.clone());
    }

    let renamed = |local: LocalId| LocalId::new(first_local + local.index());
    let rename = |operand: &mut Operand| {
        if let Value::Local(local) = operand.value {
            operand.value = match callee.params.iter().position(|own| own.local == local) {
                Some(index) => call.operation.operands[index].value.clone(),
                None => Value::Local(renamed(local)),
            };
        }
    };
    let (mut allocas, mut exits, mut results) = (Vec::new(), Vec::new(), Vec::new());
    for (id, body) in &callee.blocks {
        let mut instructions = Vec::with_capacity(body.instructions.len());
        for mut instruction in body.instructions.iter().cloned() {
            instruction.result = instruction.result.map(renamed);
            // Two copies of a scope would promise something of each other's accesses.
            (instruction.metadata).retain(|(name, _)| name != "alias.scope" && name != "noalias");
            relocate(&mut instruction.operation, rename, moved);
            match instruction.operation.opcode {
                Opcode::Alloca { .. } => allocas.push(instruction),
                Opcode::Ret => {
                    exits.push(moved(id));
                    results.extend(instruction.operation.operands);
                    instructions.push(jump(after));
                }
                _ => instructions.push(instruction),
            }
        }
        let name = body.name.clone();
        caller.blocks.push(Block { name, instructions });
    }
    if call.result.is_some() {
        let ty = callee.result.clone();
        rest.insert(0, made(call.result, Opcode::Phi(exits), ty, results));
    }
    caller.blocks.push(Block {
        name: caller.blocks[block].name.clone(),
        instructions: rest,
    });
    let entry = &mut caller.blocks[BlockId::new(0)];
    entry.instructions.splice(..0, allocas);
}

/// Gives an operation the caller's names for its values and its blocks.
fn relocate(
    operation: &mut Operation,
    rename: impl Fn(&mut Operand),
    moved: impl Fn(BlockId) -> BlockId,
) {
    operation.operands.iter_mut().for_each(&rename);
    let blocks: Vec<&mut BlockId> = match &mut operation.opcode {
        Opcode::Phi(sources) => sources.iter_mut().collect(),
        Opcode::Br(to) => vec![to],
        Opcode::CondBr { yes, no } => vec![yes, no],
        Opcode::Switch { default, cases } => cases.iter_mut().chain([default]).collect(),
        Opcode::Call(call) => {
            // It may now be given the address of one of its function's `alloca`s.
            call.tail = Tail::No;
            let bundled = call.bundles.iter_mut().flat_map(|(_, operands)| operands);
            bundled.chain([&mut call.callee]).for_each(&rename);
            Vec::new()
        }
        _ => Vec::new(),
    };
    blocks.into_iter().for_each(|block| *block = moved(*block));
}

fn named_globals(module: &Module) -> EntitySet<GlobalId> {
    let mut pending: Vec<&Operand> = Vec::new();
    for global in module.globals.values() {
        match &global.kind {
            GlobalKind::Variable(variable) => pending.extend(&variable.initializer),
            GlobalKind::Function(own) => {
                pending.extend(operations(own).flat_map(Operation::inputs))
            }
            GlobalKind::Alias(target) => pending.push(target),
        }
    }
    let mut named = EntitySet::new();
    while let Some(operand) = pending.pop() {
        match &operand.value {
            Value::Global(id) => _ = named.insert(*id),
            Value::Aggregate(elements) => pending.extend(elements),
            Value::Splat(element) => pending.push(element),
            Value::Expression(operation) => pending.extend(operation.inputs()),
            _ => {}
        }
    }
    named
}
