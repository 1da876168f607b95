//! Joins two accesses of local memory that differ only in their offsets into one instruction.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::isa::Form;
use crate::machine::{self, Inst, Kind, Operand, Reg, Region, VReg, Value};
use crate::target::Job;

/// Each offset has eight bits. They count elements, or rows of this many.
const ROW: u64 = 64;
const OFFSETS: u64 = 256;
/// A load moves up past at most this many instructions, so that its result is not alive for long.
const FARTHEST: usize = 32;

/// A plain access of one or two words at a register and an offset.
#[derive(Clone, Copy)]
struct Access {
    base: Reg,
    offset: u64,
    data: Reg,
    is_store: bool,
}

impl Access {
    fn of(inst: &Inst) -> Option<Self> {
        let instruction = inst
            .instruction()
            .filter(|own| own.has("local-b32") || own.has("local-b64"))?;
        let operand = |name: &str| {
            let index = instruction
                .operands
                .iter()
                .position(|spec| &*spec.name == name)?;
            Some(inst.operands[index].value)
        };
        let constant = |name: &str| match operand(name) {
            Some(Value::Constant { bits, .. }) => bits,
            _ => 0,
        };
        let register = |name: &str| match operand(name)? {
            Value::Reg(reg) => Some(reg),
            _ => None,
        };
        let is_store = inst.defs.is_empty();
        let access = Self {
            base: register("p")?,
            offset: constant("k"),
            data: if is_store {
                register("x")?
            } else {
                inst.defs[0]
            },
            is_store,
        };
        (constant("volatile") == 0).then_some(access)
    }

    fn bytes(self) -> u64 {
        u64::from(self.data.width / 8)
    }

    /// The bytes that the two offsets would count in.
    fn unit_with(self, other: Self) -> Option<u64> {
        let key = |access: Self| (access.base, access.bytes(), access.is_store);
        let fits = |unit: &u64| {
            [self.offset, other.offset]
                .iter()
                .all(|offset| offset % unit == 0 && offset / unit < OFFSETS)
        };
        let unit = [self.bytes(), ROW * self.bytes()].into_iter().find(fits);
        unit.filter(|_| key(self) == key(other) && self.offset != other.offset)
    }
}

/// The instruction for both accesses, still without a result.
fn joined(job: Job, [first, second]: [Access; 2], unit: u64, region: Region) -> Inst {
    let direction = if first.is_store { "store" } else { "load" };
    let rows = if unit > first.bytes() {
        "_stride64"
    } else {
        ""
    };
    let name = format!("ds_{direction}_2addr{rows}_b{}", first.data.width);
    let selectable = job.isa.instruction(&name).expect("every cpu has these");
    let numbers = [first.offset / unit, second.offset / unit, unit]
        .map(|bits| Value::Constant { width: 32, bits });
    let values = [Value::Reg(first.base)]
        .into_iter()
        .chain(numbers)
        .chain([first.data, second.data].map(Value::Reg));
    let operand = |(value, forms): (Value, &Arc<[Arc<Form>]>)| Operand {
        value,
        form: forms.first().cloned(),
    };
    Inst {
        operands: values.zip(&selectable.forms).map(operand).collect(),
        reorderable: !first.is_store,
        region,
        ..Inst::new(Kind::Isa(selectable.instruction.clone()), &[], &[])
    }
}

/// Two loads become one in the place of the first, and two stores in the place of the second.
pub fn join(job: Job, code: &mut machine::Function) {
    for block in 0..code.blocks.len() {
        if code.blocks[block]
            .insts
            .iter()
            .filter_map(Access::of)
            .nth(1)
            .is_none()
        {
            continue;
        }
        let mut places: Vec<SmallVec<[Inst; 1]>> = Vec::new();
        let mut waiting: Vec<(usize, Access)> = Vec::new();
        let mut last_writes: FxHashMap<Option<VReg>, usize> = FxHashMap::default();
        for (index, inst) in std::mem::take(&mut code.blocks[block].insts)
            .into_iter()
            .enumerate()
        {
            let access = Access::of(&inst);
            waiting.retain(|&(at, earlier)| {
                let is_kept = |reg: Reg| {
                    last_writes
                        .get(&reg.virtual_id())
                        .is_none_or(|&write| write < at)
                };
                index - at <= FARTHEST
                    && is_kept(earlier.base)
                    && (!earlier.is_store || is_kept(earlier.data))
            });
            let partner = access.and_then(|own| {
                let mut partners = waiting.iter().enumerate();
                partners
                    .find_map(|(position, &(_, earlier))| Some((position, earlier.unit_with(own)?)))
            });
            let partner = partner.map(|(position, unit)| (waiting.remove(position), unit));
            waiting.retain(|(_, earlier)| {
                !(inst.is_ordered() || earlier.is_store && inst.is_plain_load())
            });
            last_writes.extend(inst.defs.iter().map(|&def| (def.virtual_id(), index)));
            let (Some(own), Some(((at, earlier), unit))) = (access, partner) else {
                waiting.extend(access.map(|own| (index, own)));
                places.push([inst].into());
                continue;
            };
            let region = if places[at][0].region == inst.region {
                inst.region
            } else {
                Region::Any
            };
            let mut both = joined(job, [earlier, own], unit, region);
            places[at].clear();
            if own.is_store {
                places.push([both].into());
                continue;
            }
            let width = own.data.width;
            let pair = code.new_register(own.data.bank, 2 * width);
            both.defs.push(pair);
            places[at].extend([both, Inst::copy(earlier.data, pair.part(0, width))]);
            places.push([Inst::copy(own.data, pair.part(width as u8 / 32, width))].into());
        }
        code.blocks[block].insts = places.into_iter().flatten().collect();
    }
}
