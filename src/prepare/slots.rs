//! Finds the `alloca`s that need no memory, and cuts them into cells that each hold one value.
//!
//! Such an object is only loaded, stored, copied and filled, at constant offsets. All of them are laid
//! out in one made-up range of positions.

use std::ops::Range;

use cranelift_entity::{EntitySet, SecondaryMap};

use super::Context;
use super::address::element_steps;
use super::survey::Survey;
use crate::ir::{Cast, LocalId, Opcode, Operand, Operation, Type};
use crate::isa::abi;

/// In bytes. A larger object stays in memory, as does one that a longer copy touches.
const LARGEST_OBJECT: u64 = 512;
pub const LONGEST_COPY: u64 = 128;
/// A wider vector has registers of its own, which cells would take apart.
const WIDEST_VECTOR: u64 = 64;
const WIDEST_CELL: u64 = 8;

#[derive(Clone, Copy)]
pub struct Cell {
    pub position: u64,
    pub bytes: u64,
}

/// One read or write of some cells.
pub struct Touch {
    pub block: usize,
    pub bytes: Range<u64>,
    pub writes: bool,
}

#[derive(Default)]
pub struct Slots {
    /// For a pointer into a candidate: its `alloca`, and the offset.
    pointers: SecondaryMap<LocalId, Option<(LocalId, u64)>>,
    sizes: SecondaryMap<LocalId, u64>,
    in_memory: EntitySet<LocalId>,
    /// In the order of their positions.
    pub cells: Vec<Cell>,
    /// In the order of the instructions.
    pub touches: Vec<Touch>,
}

/// What an instruction does through one of its pointers.
struct Use {
    size: u64,
    writes: bool,
    /// The offsets where a scalar starts or ends.
    cuts: Vec<u64>,
}

fn start_of(object: LocalId) -> u64 {
    u64::from(object.as_u32()) * 2 * LARGEST_OBJECT
}

impl Slots {
    pub fn new(context: Context, survey: &Survey) -> Self {
        let mut slots = Self::default();
        for (block, instruction) in survey.instructions() {
            if let Some(result) = instruction.result {
                slots.follow(context, block, result, &instruction.operation);
            }
        }
        if slots.pointers.values().all(Option::is_none) {
            return slots;
        }
        let mut uses = Vec::new();
        for (block, instruction) in survey.instructions() {
            let operation = &instruction.operation;
            let is_followed = |result: LocalId| slots.pointers[result].is_some();
            if instruction.result.is_some_and(is_followed) || is_marker(context, operation) {
                continue;
            }
            let first = uses.len();
            for (index, operand) in operation.inputs().enumerate() {
                let Some((object, offset)) = slots.pointer(operand) else {
                    continue;
                };
                let fits = |found: &Use| offset.saturating_add(found.size) <= slots.sizes[object];
                match use_by(context, operation, index).filter(fits) {
                    Some(found) => uses.push((block, object, offset, found)),
                    None => _ = slots.in_memory.insert(object),
                }
            }
            // A copy reads before it writes.
            uses[first..].reverse();
        }
        uses.retain(|&(_, object, ..)| !slots.in_memory.contains(object));
        let mut cuts = Vec::new();
        for (block, object, offset, found) in uses {
            let start = start_of(object) + offset;
            let own = found.cuts.into_iter().chain([0, found.size]);
            cuts.extend(own.map(|cut| start + cut));
            slots.touches.push(Touch {
                block,
                bytes: start..start + found.size,
                writes: found.writes,
            });
        }
        slots.cells = cells_between(cuts);
        slots
    }

    /// Notes a result that is a candidate, or points into one.
    fn follow(&mut self, context: Context, block: usize, result: LocalId, operation: &Operation) {
        let Some(first) = operation.operands.first() else {
            return;
        };
        let pointer = match (&operation.opcode, self.pointer(first)) {
            (Opcode::Alloca { element, .. }, _) if block == 0 && !element.is_scalable() => {
                let count = first.literal().unwrap_or(u64::MAX);
                self.sizes[result] = context.layout.alloc_size(element).saturating_mul(count);
                (self.sizes[result] <= LARGEST_OBJECT).then_some((result, 0))
            }
            _ if !matches!(operation.ty, Type::Ptr(_)) => None,
            (Opcode::Cast(Cast::AddrSpace | Cast::Bitcast), pointer) => pointer,
            (Opcode::GetElementPtr(element), Some((object, offset))) if !element.is_scalable() => {
                let (steps, further) = element_steps(context.layout, element, operation);
                steps
                    .is_empty()
                    .then_some((object, offset.wrapping_add(further)))
            }
            _ => None,
        };
        if pointer.is_some() {
            self.pointers[result] = pointer;
        }
    }

    fn pointer(&self, operand: &Operand) -> Option<(LocalId, u64)> {
        self.pointers[operand.local()?]
    }

    /// Where a pointer points, if its object needs no memory.
    pub fn position(&self, pointer: LocalId) -> Option<u64> {
        let (object, offset) = self.pointers[pointer]?;
        (!self.in_memory.contains(object)).then(|| start_of(object).wrapping_add(offset))
    }

    /// The indices of the cells that make up these bytes.
    pub fn cells_of(&self, bytes: Range<u64>) -> Range<usize> {
        let before = |position: u64| self.cells.partition_point(|cell| cell.position < position);
        before(bytes.start)..before(bytes.end)
    }
}

fn is_marker(context: Context, operation: &Operation) -> bool {
    matches!(
        operation.intrinsic(context.module),
        Some("lifetime.start" | "lifetime.end")
    )
}

/// None if the operand's object must be in memory.
fn use_by(context: Context, operation: &Operation, index: usize) -> Option<Use> {
    let operands = &operation.operands;
    let (access, ty, writes) = match (&operation.opcode, operation.intrinsic(context.module)) {
        (Opcode::Load(access), _) => (access, &operation.ty, false),
        (Opcode::Store(access), _) if index == 1 => (access, &operands[0].ty, true),
        (_, Some("memcpy" | "memcpy.inline" | "memmove" | "memset" | "memset.inline"))
            if index < 2 && operands.get(3)?.literal() == Some(0) =>
        {
            return Some(Use {
                size: operands[2].literal().filter(|&size| size <= LONGEST_COPY)?,
                writes: index == 0,
                cuts: Vec::new(),
            });
        }
        _ => return None,
    };
    let size = context.layout.store_size(ty);
    if access.volatile || access.atomic.is_some() || ty.lanes() > 1 && size > WIDEST_VECTOR {
        return None;
    }
    let leaves = abi::leaves(context.layout, ty, context.span).ok()?;
    let ends = leaves
        .iter()
        .flat_map(|leaf| [leaf.offset, leaf.offset + u64::from(leaf.ty.bits())]);
    let cuts = ends.map(|bit| bit.div_ceil(8)).collect();
    Some(Use { size, writes, cuts })
}

fn cells_between(mut cuts: Vec<u64>) -> Vec<Cell> {
    cuts.sort_unstable();
    cuts.dedup();
    let mut cells = Vec::new();
    let object = |position: u64| position / (2 * LARGEST_OBJECT);
    for pair in cuts.windows(2) {
        let (mut position, end) = (pair[0], pair[1]);
        while position < end && object(position) == object(end) {
            let bytes = 1 << (end - position).min(WIDEST_CELL).ilog2();
            cells.push(Cell { position, bytes });
            position += bytes;
        }
    }
    cells
}
