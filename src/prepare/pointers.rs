//! For each pointer of an IR function, the object and the address space that it can only point into.

use cranelift_entity::EntityRef;

use super::Context;
use super::slots::Slots;
use super::spaces::{GENERIC, Spaces};
use super::survey::Survey;
use crate::ir::{
    Cast, Convention, Function, GlobalId, GlobalKind, Instruction, LocalId, Opcode, Operand, Param,
    Type, Value,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Object {
    Unknown,
    /// Whatever a parameter without `noalias` points to.
    Argument,
    Variable(GlobalId),
    /// An `alloca`, or what the function reaches through this parameter alone.
    Own(LocalId),
    /// Nothing writes it while the kernel runs.
    Constant,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Origin {
    pub object: Object,
    pub space: u32,
}

impl Origin {
    const UNKNOWN: Self = Self {
        object: Object::Unknown,
        space: GENERIC,
    };

    fn meet(self, other: Self) -> Self {
        Self {
            object: match self.object == other.object {
                true => self.object,
                false => Object::Unknown,
            },
            space: match self.space == other.space {
                true => self.space,
                false => GENERIC,
            },
        }
    }

    /// A pointer whose type names a space is in that space.
    fn as_type(self, ty: &Type) -> Self {
        match *ty.scalar() {
            Type::Ptr(space) if space != GENERIC => Self { space, ..self },
            _ => self,
        }
    }
}

pub fn is_kernel(function: &Function) -> bool {
    matches!(
        function.convention,
        Convention::AmdgpuKernel | Convention::PtxKernel
    )
}

pub struct Pointers {
    /// For each local, and then for each cell of the slots. None is a pointer that is always undefined.
    origins: Vec<Option<Origin>>,
    global_space: Option<u32>,
}

/// The graph along which origins spread.
struct Flow<'a> {
    context: Context<'a>,
    slots: &'a Slots,
    pointers: Pointers,
    users: Vec<Vec<usize>>,
    changed: Vec<usize>,
}

impl Pointers {
    pub fn new(context: Context, survey: &Survey, slots: &Slots, spaces: &Spaces) -> Self {
        let count = context.function.locals.len() + slots.cells.len();
        let mut flow = Flow {
            context,
            slots,
            pointers: Self {
                origins: vec![None; count],
                global_space: spaces.global,
            },
            users: vec![Vec::new(); count],
            changed: Vec::new(),
        };
        for param in &context.function.params {
            flow.reach(param.local.index(), of_param(context, param, spaces));
        }
        for (_, instruction) in survey.instructions() {
            flow.connect(instruction, spaces);
        }
        while let Some(node) = flow.changed.pop() {
            let origin = flow.pointers.origins[node].expect("it has been reached");
            for index in 0..flow.users[node].len() {
                flow.reach(flow.users[node][index], origin);
            }
        }
        flow.pointers
    }

    pub fn of_local(&self, local: LocalId, ty: &Type) -> Origin {
        let origin = self.origins[local.index()];
        origin.unwrap_or(Origin::UNKNOWN).as_type(ty)
    }

    pub fn of(&self, context: Context, pointer: &Operand) -> Origin {
        let origin = match &pointer.value {
            Value::Local(local) => self.of_local(*local, &pointer.ty),
            Value::Global(id) => self.of_global(context, *id),
            Value::Expression(operation) if derives(&operation.opcode) => {
                self.of(context, &operation.operands[0])
            }
            _ => Origin::UNKNOWN,
        };
        origin.as_type(&pointer.ty)
    }

    fn of_global(&self, context: Context, id: GlobalId) -> Origin {
        let variable = match &context.module.globals[id].kind {
            GlobalKind::Variable(variable) if !variable.thread_local => variable,
            _ => return Origin::UNKNOWN,
        };
        let object = match variable.constant {
            true => Object::Constant,
            // All the arrays of dynamic shared memory start at one address.
            false if variable.initializer.is_none() => Object::Argument,
            false => Object::Variable(id),
        };
        let space = self.global_space.unwrap_or(GENERIC);
        Origin { object, space }
    }
}

/// Whether the result points where the first operand does.
fn derives(opcode: &Opcode) -> bool {
    matches!(
        opcode,
        Opcode::GetElementPtr(_) | Opcode::Cast(Cast::AddrSpace | Cast::Bitcast)
    )
}

fn of_param(context: Context, param: &Param, spaces: &Spaces) -> Origin {
    let has = |name: &str| param.attributes.has(name);
    let is_from_host = is_kernel(context.function) && !has("byval");
    let object = match has("noalias") {
        true if is_from_host && has("readonly") => Object::Constant,
        true => Object::Own(param.local),
        false => Object::Argument,
    };
    let space = spaces.global.filter(|_| is_from_host).unwrap_or(GENERIC);
    Origin { object, space }
}

impl Flow<'_> {
    fn reach(&mut self, node: usize, origin: Origin) {
        let origin = match self.context.function.locals.get(LocalId::new(node)) {
            Some(local) if !matches!(local.ty, Type::Ptr(_)) => Origin::UNKNOWN,
            Some(local) => origin.as_type(&local.ty),
            None => origin,
        };
        let known = &mut self.pointers.origins[node];
        let met = Some(known.map_or(origin, |known| known.meet(origin)));
        if std::mem::replace(known, met) != met {
            self.changed.push(node);
        }
    }

    fn pass(&mut self, source: &Operand, node: usize) {
        match source.value {
            Value::Local(local) if matches!(source.ty, Type::Ptr(_)) => {
                self.users[local.index()].push(node)
            }
            Value::Undefined => {}
            _ => self.reach(node, self.pointers.of(self.context, source)),
        }
    }

    /// The nodes of the cells that an access of this size covers.
    fn cells(&self, pointer: &Operand, size: u64) -> std::ops::Range<usize> {
        let position = pointer.local().and_then(|local| self.slots.position(local));
        let cells = position.map_or(0..0, |start| {
            self.slots.cells_of(start..start.saturating_add(size))
        });
        let first = self.context.function.locals.len();
        first + cells.start..first + cells.end
    }

    fn connect(&mut self, instruction: &Instruction, spaces: &Spaces) {
        let (operation, layout) = (&instruction.operation, self.context.layout);
        match (&operation.opcode, operation.operands.as_slice()) {
            (Opcode::Store(_), [value, to]) => {
                let cells = self.cells(to, layout.store_size(&value.ty));
                match cells.len() {
                    1 => self.pass(value, cells.start),
                    _ => cells.for_each(|cell| self.reach(cell, Origin::UNKNOWN)),
                }
            }
            // Of all calls, only a copy or a fill writes cells.
            (Opcode::Call(_), [to, _, length, _]) => self
                .cells(to, length.literal().unwrap_or(0))
                .for_each(|cell| self.reach(cell, Origin::UNKNOWN)),
            _ => {}
        }
        let (Some(result), Type::Ptr(_)) = (instruction.result, &operation.ty) else {
            return;
        };
        let node = result.index();
        match (&operation.opcode, operation.operands.as_slice()) {
            (opcode, [source, ..]) if derives(opcode) => self.pass(source, node),
            (Opcode::Phi(_), sources) | (Opcode::Select, [_, sources @ ..]) => {
                sources.iter().for_each(|source| self.pass(source, node))
            }
            (Opcode::Alloca { .. }, _) => {
                let (object, space) = (Object::Own(result), spaces.stack.unwrap_or(GENERIC));
                self.reach(node, Origin { object, space });
            }
            (Opcode::Load(_), [from]) => match self.cells(from, layout.store_size(&operation.ty)) {
                cells if cells.len() == 1 => self.users[cells.start].push(node),
                _ => self.reach(node, Origin::UNKNOWN),
            },
            _ => self.reach(node, Origin::UNKNOWN),
        }
    }
}
