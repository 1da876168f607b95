//! Gives each load and store the region of memory that it may touch, and finds the loads that nothing disturbs.

use rustc_hash::{FxHashMap, FxHashSet};

use super::access::Access;
use super::builder::Builder;
use super::pointers::{Object, is_kernel};
use super::spaces::{Memory, Spaces};
use super::{Context, Effect, Program, Value};
use crate::ir::AliasType;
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
    /// An unknown pointer could be any other, so only the accesses' types tell them apart.
    is_all_one: bool,
}

impl Doubts {
    fn new(reaches: &[Reach]) -> Self {
        let through = |wanted: Object| reaches.iter().filter(move |(object, _)| *object == wanted);
        let names_memories = reaches.iter().any(|(_, memory)| memory.is_some());
        let has_own = reaches
            .iter()
            .any(|(object, _)| matches!(object, Object::Own(_)));
        Self {
            is_all_one: !names_memories && !has_own && through(Object::Unknown).next().is_some(),
            unknown: through(Object::Unknown)
                .filter_map(|reach| reach.1)
                .collect(),
            arguments: through(Object::Argument).map(|reach| reach.1).collect(),
            names_memories,
        }
    }

    /// None if the access may overlap those of several keys.
    fn key(&self, (object, memory): Reach) -> Option<Key> {
        let is_shared = match object {
            _ if self.is_all_one => true,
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

/// For each key whose accesses have several types, the root of those types.
fn typed_keys<'a>(accesses: impl Iterator<Item = (Key, AliasType<'a>)>) -> FxHashMap<Key, &'a str> {
    let (mut first, mut roots) = (FxHashMap::default(), FxHashMap::default());
    for (key, ty) in accesses.filter(|(key, _)| matches!(key, Key::Rest(_))) {
        let known = *first.entry(key).or_insert(ty);
        if known.root == ty.root && known.name != ty.name {
            roots.insert(key, ty.root);
        }
    }
    roots
}

/// The accesses, by their numbers, that plainly share bytes with one of another type. As in LLVM, the addresses
/// then count for more than the types.
fn punned(mut accesses: Vec<(usize, Access, Option<AliasType>)>) -> FxHashSet<usize> {
    accesses.sort_by_key(|(_, own, _)| (own.base, own.space, own.offset));
    let mut punned = FxHashSet::default();
    let mut rest = accesses.as_slice();
    while let [(_, first, ty), ..] = rest {
        let mut end = first.end();
        let overlapping = rest.iter().take_while(|(_, own, _)| {
            let overlaps = (own.base, own.space) == (first.base, first.space) && own.offset < end;
            end = end.max(own.end());
            overlaps
        });
        let (run, later) = rest.split_at(overlapping.count().max(1));
        if run.iter().any(|(.., own)| own != ty) {
            punned.extend(run.iter().map(|(number, ..)| number));
        }
        rest = later;
    }
    punned
}

/// An effect's provisional region is an index into `objects`.
pub fn settle(
    context: Context,
    builder: &mut Builder,
    objects: &[(Object, Option<AliasType>)],
    spaces: &Spaces,
) {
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
        Some(match objects[index as usize].0 {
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
    let type_of = |effect: &Effect| match effect.region {
        Region::Object(index) => objects[index as usize].1,
        _ => None,
    };
    let typed = effects.iter().zip(&reaches);
    let roots = typed_keys(typed.filter_map(|(effect, reach)| key_of(reach).zip(type_of(effect))));
    let typed = effects.iter().zip(&reaches).enumerate();
    let typed = typed
        .filter(|(_, (_, reach))| key_of(reach).is_some_and(|key| roots.contains_key(&key)))
        .filter_map(|(number, (effect, _))| {
            Some((
                number,
                Access::of(&builder.program, effect)?,
                type_of(effect),
            ))
        });
    let punned = punned(typed.collect());
    let mut numbers: FxHashMap<(Key, Option<AliasType>), u32> = FxHashMap::default();
    for (number, (effect, reach)) in effects.iter_mut().zip(&reaches).enumerate() {
        let (key, Some((object, memory))) = (key_of(reach), *reach) else {
            continue;
        };
        let is_unwritten = sees_all_writes && key.is_some() && !written.contains(&key);
        // The second operand is a volatile bit or an ordering, and 0 is the weakest of both.
        let is_plain =
            constant_argument(&builder.program, effect, 1) == Some(0) && !effect.volatile;
        let part = key.and_then(|key| match roots.get(&key) {
            Some(&root) => Some((key, Some(type_of(effect).filter(|ty| ty.root == root)?))),
            None => Some((key, None)),
        });
        effect.region = match part {
            _ if effect.only_reads && (object == Object::Constant || is_unwritten) => {
                Region::ReadOnly
            }
            Some(part) if is_plain && !punned.contains(&number) => {
                let count = numbers.len() as u32;
                Region::Object(*numbers.entry(part).or_insert(count))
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
