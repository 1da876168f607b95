//! Gives each load and store the region of memory that it may touch, and finds the loads that nothing disturbs.

use rustc_hash::{FxHashMap, FxHashSet};

use super::builder::Builder;
use super::pointers::{Object, is_kernel};
use super::spaces::{Memory, Spaces};
use super::{Context, Effect, Program, Value};
use crate::machine::Region;
use crate::meaning::Op;
use crate::meaning::atomic::{Order, Scope};

/// Two accesses with different keys never overlap.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Key {
    Object(Object),
    /// What is in this memory and has no key of its own. None is all memory.
    Rest(Option<Memory>),
}

/// An access's object, and its memory if its address space tells.
type Reach = (Object, Option<Memory>);

pub fn constant_argument(program: &Program, effect: &Effect, index: usize) -> Option<u64> {
    match program.values[effect.args[index]] {
        Value::Const { bits, .. } => Some(bits),
        _ => None,
    }
}

/// What the accesses of a function leave unclear.
struct Doubts {
    /// The memories that are accessed through a pointer to an unknown object.
    unknown: FxHashSet<Memory>,
    /// The same for plain parameters, which may point to variables.
    arguments: FxHashSet<Option<Memory>>,
    names_memories: bool,
}

impl Doubts {
    fn new(reaches: &[Reach]) -> Self {
        let through = |wanted: Object| reaches.iter().filter(move |(object, _)| *object == wanted);
        Self {
            unknown: through(Object::Unknown)
                .filter_map(|reach| reach.1)
                .collect(),
            arguments: through(Object::Argument).map(|reach| reach.1).collect(),
            names_memories: reaches.iter().any(|(_, memory)| memory.is_some()),
        }
    }

    /// None if the access may overlap those of several keys.
    fn key(&self, (object, memory): Reach) -> Option<Key> {
        let is_shared = match object {
            Object::Unknown if memory.is_none() => return None,
            Object::Unknown | Object::Argument => true,
            Object::Variable(_) => self.arguments.contains(&memory),
            Object::Own(_) | Object::Constant => false,
        };
        match memory {
            Some(own) if is_shared || self.unknown.contains(&own) => Some(Key::Rest(memory)),
            None if self.names_memories && (is_shared || !self.unknown.is_empty()) => None,
            None if is_shared => Some(Key::Rest(None)),
            _ => Some(Key::Object(object)),
        }
    }
}

/// An effect's provisional region is an index into `objects`.
pub fn settle(context: Context, builder: &mut Builder, objects: &[Object], spaces: &Spaces) {
    let mut blocks = std::mem::take(&mut builder.program.blocks);
    let mut effects: Vec<&mut Effect> = blocks
        .iter_mut()
        .flat_map(|block| &mut block.effects)
        .collect();
    let reach_of = |effect: &&mut Effect| {
        let Region::Object(index) = effect.region else {
            return None;
        };
        let space = constant_argument(&builder.program, effect, 0)? as u32;
        Some(match objects[index as usize] {
            _ if spaces.read_only == Some(space) => (Object::Constant, None),
            object => (object, spaces.memory(space)),
        })
    };
    let reaches: Vec<Option<Reach>> = effects.iter().map(reach_of).collect();
    let doubts = Doubts::new(&reaches.iter().flatten().copied().collect::<Vec<Reach>>());
    let key_of = |reach: &Option<Reach>| reach.and_then(|reach| doubts.key(reach));
    let mut written: FxHashSet<Option<Key>> = FxHashSet::default();
    for (effect, reach) in effects.iter().zip(&reaches) {
        if may_change_anything(&builder.program, effect, reach.is_some()) {
            written.insert(None);
        } else if reach.is_some() && !effect.only_reads {
            written.insert(key_of(reach));
        }
    }
    // Other threads may run other code than a callable function's.
    let sees_all_writes = is_kernel(context.function) && !written.contains(&None);
    let mut numbers: FxHashMap<Key, u32> = FxHashMap::default();
    for (effect, reach) in effects.iter_mut().zip(&reaches) {
        let (key, Some((object, memory))) = (key_of(reach), *reach) else {
            continue;
        };
        let is_unwritten = sees_all_writes && key.is_some() && !written.contains(&key);
        // The second operand is a volatile bit or an ordering, and 0 is the weakest of both.
        let is_plain =
            constant_argument(&builder.program, effect, 1) == Some(0) && !effect.volatile;
        effect.region = match key {
            _ if effect.only_reads && (object == Object::Constant || is_unwritten) => {
                Region::ReadOnly
            }
            Some(key) if is_plain => {
                let count = numbers.len() as u32;
                Region::Object(*numbers.entry(key).or_insert(count))
            }
            _ => Region::Any,
        };
        if let (Region::ReadOnly, Some(Memory::Global), Some(space)) =
            (effect.region, memory, spaces.read_only)
        {
            effect.args[0] = builder.constant(32, space.into());
        }
    }
    builder.program.blocks = blocks;
}

/// Whether the effect may write beyond its own address, or let in what the host or another kernel wrote.
fn may_change_anything(program: &Program, effect: &Effect, has_object: bool) -> bool {
    let argument = |index: usize| constant_argument(program, effect, index);
    let acquires =
        |index: usize| argument(index).is_none_or(|order| Order::numbered(order).acquires());
    match effect.op() {
        _ if effect.only_reads => false,
        Some(Op::Fence) => argument(1).is_none_or(|scope| Scope::numbered(scope) > Scope::Group),
        Some(op) if !op.touches_memory() => false,
        Some(op) if (Op::AtomicLoad..Op::Fence).contains(&op) => !has_object || acquires(1),
        _ => !has_object,
    }
}
