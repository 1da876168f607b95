//! Merges the loads, and then the stores, of neighbouring bytes in one block, where the target has wide accesses.
//!
//! A merged load takes the place of its first member, and a merged store that of its last.

use rustc_hash::FxHashMap;

use super::access::Access;
use super::bits::Piece;
use super::builder::Builder;
use super::memory::{WORD, align_at, load_of};
use super::spaces::{Spaces, WIDEST_ACCESS};
use super::{Action, Context, Effect, Value, ValueId};
use crate::facts::Facts;
use crate::ir::GlobalKind;
use crate::machine::Region;
use crate::meaning::{Op, Operator, Ty};
use crate::rules::Head;

/// How many effects one may move past.
const FARTHEST_MOVE: usize = 128;
/// How many operations of an address are looked through for its alignment.
const DEEPEST_ADDRESS: u32 = 6;

#[derive(Clone, Copy)]
struct Member {
    index: usize,
    access: Access,
}

struct Merger<'a, 'b> {
    context: Context<'a>,
    builder: &'b mut Builder,
    spaces: &'b mut Spaces<'a>,
    /// The block in hand. A member that has moved leaves a gap.
    effects: Vec<Option<Effect>>,
    /// What each effect accesses.
    accesses: Vec<Option<Access>>,
}

pub fn merge_accesses<'a>(context: Context<'a>, builder: &mut Builder, spaces: &mut Spaces<'a>) {
    let mut merger = Merger {
        context,
        builder,
        spaces,
        effects: Vec::new(),
        accesses: Vec::new(),
    };
    for block in 0..merger.builder.program.blocks.len() {
        let program = &mut merger.builder.program;
        if program.blocks[block].effects.len() < 2 {
            continue;
        }
        let effects = std::mem::take(&mut program.blocks[block].effects);
        merger.accesses = effects
            .iter()
            .map(|effect| Access::of(program, effect))
            .collect();
        merger.effects = effects.into_iter().map(Some).collect();
        for is_store in [false, true] {
            for group in merger.groups(is_store) {
                merger.merge_group(group);
            }
        }
        merger.builder.program.blocks[block].effects = merger.effects.drain(..).flatten().collect();
    }
}

impl Merger<'_, '_> {
    /// The accesses from one base. A group ends where one of its offsets comes again.
    fn groups(&mut self, is_store: bool) -> Vec<Vec<Member>> {
        let (mut groups, mut open): (Vec<Vec<Member>>, FxHashMap<_, usize>) = Default::default();
        for (index, (effect, access)) in self.effects.iter().zip(&self.accesses).enumerate() {
            let (Some(effect), &Some(access)) = (effect, access) else {
                continue;
            };
            let abilities = self.spaces.abilities(self.context.layout, access.space);
            if access.is_store != is_store || access.bytes > 8 || !abilities.has_wide_accesses {
                continue;
            }
            // Only the pieces of one volatile instruction may be put together again.
            let instruction = access.is_volatile.then_some(effect.span.start);
            let key = (access.base, access.space, instruction);
            let takes = |group: &Vec<Member>| {
                index - group[0].index <= FARTHEST_MOVE
                    && group
                        .iter()
                        .all(|member| member.access.offset != access.offset)
            };
            let member = Member { index, access };
            match open.get(&key).filter(|&&number| takes(&groups[number])) {
                Some(&number) => groups[number].push(member),
                None => {
                    open.insert(key, groups.len());
                    groups.push(vec![member]);
                }
            }
        }
        groups
    }

    fn merge_group(&mut self, mut group: Vec<Member>) {
        group.sort_by_key(|member| member.access.offset);
        for mut run in group.chunk_by(|low, high| low.access.end() == high.access.offset) {
            while run.len() > 1 {
                let mut counts = (2..=run.len().min(WIDEST_ACCESS as usize)).rev();
                let count = counts.find(|&count| self.try_to_merge(&run[..count]));
                run = &run[count.unwrap_or(1)..];
            }
        }
    }

    fn effect(&self, member: &Member) -> &Effect {
        let effect = self.effects[member.index].as_ref();
        effect.expect("a member moves once")
    }

    fn try_to_merge(&mut self, members: &[Member]) -> bool {
        let first = members[0].access;
        let bytes = (members[members.len() - 1].access.end() - first.offset) as u64;
        let indices = members.iter().map(|member| member.index);
        let home = if first.is_store {
            indices.max()
        } else {
            indices.min()
        };
        let home = home.expect("there are members");
        let Some((operator, part_bits)) = self.operator(members, bytes) else {
            return false;
        };
        let align = self.alignment(members);
        let abilities = self.spaces.abilities(self.context.layout, first.space);
        let fits = bytes.next_power_of_two() <= abilities.widest_at(align)
            && members
                .iter()
                .all(|member| self.can_move(member, home, members));
        if fits {
            self.merge(members, home, operator, part_bits, align);
            let is_one_region = members.iter().all(|own| own.access.region == first.region);
            let region = if is_one_region {
                first.region
            } else {
                Region::Any
            };
            self.accesses[home] = Some(Access {
                bytes,
                region,
                ..first
            });
            self.effects[home]
                .iter_mut()
                .for_each(|merged| merged.region = region);
        }
        fits
    }

    /// The access that the target has for these bytes, and the width of its parts.
    fn operator(&self, members: &[Member], bytes: u64) -> Option<(Operator, u32)> {
        let first = members[0].access;
        if !matches!(bytes, 2 | 4 | 8 | 12 | 16) {
            return None;
        }
        let bits = 8 * bytes as u32;
        let (op, width) = if first.is_store {
            (Op::Store, bits)
        } else {
            load_of(bytes)
        };
        let address = Ty::int(self.builder.width(first.base));
        let pairs = (members.iter().all(|member| member.access.bytes == 8)).then_some((
            Ty {
                lanes: 2,
                ..Ty::int(64)
            },
            64,
        ));
        let words = (Ty::int(width), if bytes > 8 { 32 } else { width });
        let operators = pairs.into_iter().chain([words]);
        operators
            .map(|(ty, part_bits)| (Operator::convert(op, ty, address), part_bits))
            .find(|&(operator, _)| self.context.isa.accesses(operator, first.space))
    }

    fn alignment(&self, members: &[Member]) -> u64 {
        let first = members[0].access;
        let told = |member: &Member| {
            let distance = (member.access.offset - first.offset) as u64;
            align_at(self.effect(member).align, distance)
        };
        let of_base = 1 << self.low_zeros(first.base, DEEPEST_ADDRESS).min(32);
        let found = align_at(of_base, first.offset as u64);
        members.iter().map(told).fold(found, u64::max)
    }

    fn low_zeros(&self, value: ValueId, depth: u32) -> u32 {
        let program = &self.builder.program;
        match &program.values[program.resolve(value)] {
            Value::Const { bits, .. } => bits.trailing_zeros(),
            Value::Frame { offset, .. } => (offset | program.frame.align).trailing_zeros(),
            &Value::Symbol { id, .. } => {
                let (global, layout) = (&self.context.module.globals[id], self.context.layout);
                let GlobalKind::Variable(variable) = &global.kind else {
                    return 0;
                };
                let setting = format!("raised-alignment-{}", global.address_space);
                let most = self.context.isa.setting(&setting).map_or(1, u64::from);
                let raised = layout
                    .alloc_size(&variable.ty)
                    .min(most)
                    .next_power_of_two();
                global.align.unwrap_or(1).max(raised).trailing_zeros()
            }
            Value::Apply(own) if depth > 0 => {
                let of = |index: usize| self.low_zeros(own.args[index], depth - 1);
                let zeros = match own.op() {
                    Some(Op::Add | Op::Sub | Op::Or) => of(0).min(of(1)),
                    Some(Op::And) => of(0).max(of(1)),
                    Some(Op::Mul) => of(0) + of(1),
                    Some(Op::Shl) => {
                        of(0) + self.builder.as_constant(own.args[1]).unwrap_or(0).min(64) as u32
                    }
                    Some(Op::ZExt | Op::SExt | Op::Trunc) => of(0),
                    _ => 0,
                };
                zeros.min(64)
            }
            _ => 0,
        }
    }

    fn can_move(&self, member: &Member, home: usize, members: &[Member]) -> bool {
        let own = member.access;
        let is_member = |index: usize| members.iter().any(|other| other.index == index);
        (member.index.min(home)..member.index.max(home)).all(|index| {
            match (&self.effects[index], self.accesses[index]) {
                (None, _) => true,
                _ if is_member(index) => true,
                (_, Some(other)) if !other.is_volatile && !own.is_volatile => {
                    !(own.is_store || other.is_store) || !own.may_overlap(&other)
                }
                // A call may never return, and the bytes may then not exist.
                (Some(effect), None) if own.region == Region::ReadOnly => effect.op().is_some(),
                _ => false,
            }
        })
    }

    fn merge(
        &mut self,
        members: &[Member],
        home: usize,
        operator: Operator,
        part_bits: u32,
        align: u64,
    ) {
        let first = members[0].access;
        let address = self.builder.displaced(first.base, first.offset as u64);
        let mut merged = self.effect(&members[0]).clone();
        (merged.action, merged.align) = (Action::Apply(Head::Op(operator)), align);
        merged.args[2] = address;
        let piece = |member: &Member| {
            let effect = self.effect(member);
            Piece {
                value: if first.is_store {
                    effect.args[3]
                } else {
                    effect.results[0]
                },
                bits: 8 * member.access.bytes as u32,
                offset: 8 * (member.access.offset - first.offset) as u64,
            }
        };
        let pieces: Vec<Piece> = members.iter().map(piece).collect();
        let starts = (0..u64::from(operator.ty.bits())).step_by(part_bits as usize);
        if first.is_store {
            let parts: Vec<ValueId> = starts
                .map(|start| self.builder.gather(&pieces, start, part_bits))
                .collect();
            merged.args[3] = match parts.as_slice() {
                &[only] => only,
                _ => self.builder.push(Value::Tuple(parts)),
            };
        } else {
            merged.results = starts
                .map(|_| self.builder.input(Facts::unknown(part_bits), false))
                .collect();
            let parts = Piece::row(&merged.results, part_bits);
            for piece in pieces {
                let bits = self.builder.gather(&parts, piece.offset, piece.bits);
                let value = self
                    .builder
                    .resize(bits, piece.bits.max(8 * WORD as u32), Op::ZExt);
                self.builder.program.values[piece.value] = Value::Same(value);
            }
        }
        for member in members {
            self.effects[member.index] = None;
        }
        self.effects[home] = Some(merged);
    }
}
