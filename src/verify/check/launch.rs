//! What AMDGPU's hardware and runtime tell a wave about its place in the grid.
//!
//! A group is one wave, in one dimension. The machine code gets these facts in registers and the IR
//! from intrinsics, and both find the dispatch packet and the hidden arguments in memory.

use std::collections::BTreeMap;
use std::ops::Range;

use super::subject::Subject;
use crate::isa::abi::{Location, Place};

const DISPATCH_PACKET: u64 = 0x6800_0000;
const QUEUE: u64 = 0x6801_0000;
const DISPATCH_ID: u64 = 7;
/// A kernel's arguments, and then the hidden ones.
pub const SEGMENT: Range<u64> = 0x6900_0000..0x6910_0000;
const GROUP_COUNT: u64 = 4;

/// The unit of the vector register that holds a kernel's first work-item id.
pub const FIRST_ITEM_UNIT: u16 = 256;

#[derive(Clone, Copy, Default)]
pub struct Launch {
    pub lane: u8,
    pub group: [u64; 3],
    /// The address of the hidden arguments.
    pub hidden: u64,
    pub wave_size: u8,
}

impl Launch {
    pub fn new(subject: &Subject, wave_size: u8, seed: u64) -> Self {
        let params = subject.signature.params.iter();
        let ends = params
            .zip(&subject.job.function.params)
            .map(|(slots, param)| {
                let start = match slots.first().map(|slot| slot.location) {
                    Some(Location::Memory(Place::Argument { offset })) => offset.into(),
                    _ => 0,
                };
                start + subject.job.target.layout.alloc_size(&param.ty)
            });
        // Most kernels have work only for the first few groups.
        let group = [0, 8, 16].map(|shift| (seed >> shift & seed >> (shift + 2)) % GROUP_COUNT);
        Self {
            lane: 0,
            group,
            hidden: SEGMENT.start + ends.max().unwrap_or(0).next_multiple_of(8),
            wave_size,
        }
    }

    /// The input that a signature lists under this name.
    pub fn implicit(self, name: &str) -> Option<u64> {
        let [x, y, z] = self.group;
        Some(match name {
            "dispatch" => DISPATCH_PACKET,
            "queue" => QUEUE,
            "arguments" => SEGMENT.start,
            "hidden" => self.hidden,
            "dispatch-id" => DISPATCH_ID,
            "group-x" => x,
            "group-y" => y,
            "group-z" => z,
            "group-yz" => z << 16 | y,
            "items" => self.lane.into(),
            "cluster" => 0,
            _ => return None,
        })
    }

    /// The result of an intrinsic that needs no other lane, and its width.
    pub fn intrinsic(self, name: &str, args: &[u64]) -> Option<(u32, u64)> {
        let lanes_below = (1u64 << self.lane) - 1;
        let count = |bits: u64, start: u64| (u64::from(bits.count_ones()) + start) & 0xffff_ffff;
        Some(match (name.strip_prefix("amdgcn.")?, args) {
            ("workitem.id.x", []) => (32, self.lane.into()),
            ("workitem.id.y" | "workitem.id.z", []) => (32, 0),
            ("workgroup.id.x", []) => (32, self.group[0]),
            ("workgroup.id.y", []) => (32, self.group[1]),
            ("workgroup.id.z", []) => (32, self.group[2]),
            ("dispatch.ptr", []) => (64, DISPATCH_PACKET),
            ("queue.ptr", []) => (64, QUEUE),
            ("implicitarg.ptr", []) => (64, self.hidden),
            ("dispatch.id", []) => (64, DISPATCH_ID),
            ("wavefrontsize", []) => (32, self.wave_size.into()),
            ("mbcnt.lo", &[bits, start]) => (32, count(bits & lanes_below, start)),
            ("mbcnt.hi", &[bits, start]) => (32, count(bits & lanes_below >> 32, start)),
            _ => return None,
        })
    }

    /// The sizes of the grid, as the dispatch packet and the hidden arguments of code object 5 have them.
    pub fn bytes(self, group_size: [u64; 3]) -> BTreeMap<u64, u8> {
        let mut bytes = BTreeMap::new();
        let mut put = |address: u64, size: usize, value: u64| {
            bytes.extend((address..).zip(value.to_le_bytes()).take(size));
        };
        for (axis, size) in (0..).zip(group_size) {
            put(DISPATCH_PACKET + 4 + 2 * axis, 2, size);
            put(DISPATCH_PACKET + 12 + 4 * axis, 4, size * GROUP_COUNT);
            put(self.hidden + 4 * axis, 4, GROUP_COUNT);
            put(self.hidden + 12 + 2 * axis, 2, size);
            // The size of a last, partial group, and the offset of the grid.
            put(self.hidden + 18 + 2 * axis, 2, 0);
            put(self.hidden + 40 + 8 * axis, 8, 0);
        }
        bytes
    }
}
