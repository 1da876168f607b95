//! A function's part of the stack, and the registers that it saves there.
//!
//! The stack grows upwards. From the incoming stack pointer on lie the stack arguments, the saved vector
//! registers, and then the objects. Saved scalar registers are lanes of one vector register.

use crate::error::{Fault, Result};
use crate::isa::abi::{Place, Signature};
use crate::machine::{self, Kind};
use crate::target::Job;
use crate::target::amdgpu::cpu::Cpu;
use crate::target::amdgpu::line::{Line, Units};
use crate::target::amdgpu::registers::{
    self, BASE_POINTER, FRAME_POINTER, RETURN_ADDRESS, SAVED_SCALARS, VCC,
};
use crate::target::amdgpu::role::Role;
use crate::target::amdgpu::stack::{self, Stack};

/// What a caller guarantees of the stack pointer, for each lane.
const STACK_ALIGNMENT: u32 = 16;
/// The scratch memory of a wave of 64, on the cpus that have the least, divided among its lanes.
const MOST_FRAME_BYTES: u32 = 131_056;

pub struct Frame {
    pub stack: Stack,
    pub makes_calls: bool,
    /// It has an `alloca` whose size is only known as it runs.
    pub is_dynamic: bool,
    /// How far the function moves the stack pointer, if it needs one.
    pub size: u32,
    /// With the arguments of its calls.
    pub reach: u32,
    is_entry: bool,
    /// Of the objects, where that is more than the stack pointer has.
    realignment: Option<u32>,
    saves_start: u32,
    objects_start: u32,
    scalars: Vec<u16>,
    /// Saved in the active lanes.
    vectors: Vec<u16>,
    /// Saved in all lanes, since the function writes inactive ones.
    whole_vectors: Vec<u16>,
}

/// The registers that the code writes, and those whose inactive lanes it writes.
fn written(code: &machine::Function, cpu: Cpu) -> (Units, Units) {
    let (mut all, mut whole) = (Units::default(), Units::default());
    for inst in code
        .insts()
        .filter(|inst| !matches!(inst.kind, Kind::Entry))
    {
        let whole_count = match &inst.kind {
            Kind::WriteLane(_) => 1,
            Kind::Isa(own) if own.has("whole-wave") => own.temps.len(),
            _ => 0,
        };
        for (from_last, def) in inst.defs.iter().rev().enumerate() {
            let count = if def.width == 1 {
                cpu.mask_units()
            } else {
                def.width.div_ceil(32) as u16
            };
            let units = Units::of(def.unit()..def.unit() + count);
            all |= units;
            if from_last < whole_count {
                whole |= units.vectors();
            }
        }
        if let Kind::Asm(assembly) = &inst.kind {
            assembly
                .clobbered
                .iter()
                .for_each(|&unit| all |= Units::of(unit..unit + 1));
        }
    }
    (all, whole)
}

impl Frame {
    pub fn new(
        job: Job,
        cpu: Cpu,
        signature: &Signature,
        code: &machine::Function,
    ) -> Result<Self> {
        let outgoing = code.insts().filter_map(|inst| match &inst.kind {
            Kind::Call(site) => Some(site.stack_bytes),
            _ => None,
        });
        let outgoing = outgoing.max();
        let is_entry = Role::of(job.function) != Role::Callable;
        let align = code.frame.align.max(1);
        let mut frame = Self {
            stack: Stack::new(job, cpu),
            makes_calls: outgoing.is_some(),
            is_dynamic: code
                .insts()
                .filter_map(|inst| inst.instruction())
                .any(|own| own.has("stack-pointer")),
            size: 0,
            reach: 0,
            is_entry,
            realignment: Some(align).filter(|_| align > STACK_ALIGNMENT && !is_entry),
            saves_start: signature.stack_bytes,
            objects_start: 0,
            scalars: Vec::new(),
            vectors: Vec::new(),
            whole_vectors: Vec::new(),
        };
        if !is_entry {
            frame.choose_saves(code, cpu);
        }
        let saves = (frame.vectors.len() + frame.whole_vectors.len()) as u32;
        frame.objects_start =
            (frame.saves_start + 4 * saves).next_multiple_of(align.min(STACK_ALIGNMENT));
        let slack = frame.realignment.map_or(0, |align| align - STACK_ALIGNMENT);
        let end = u64::from(frame.objects_start) + u64::from(slack) + u64::from(code.frame.size);
        let end = end.next_multiple_of(if frame.has_pointer() {
            STACK_ALIGNMENT.into()
        } else {
            4
        });
        if end + u64::from(outgoing.unwrap_or(0)) > MOST_FRAME_BYTES.into() {
            let message = format!("a frame holds over {MOST_FRAME_BYTES} bytes");
            return Err(Fault::limit(job.global.span, message));
        }
        frame.size = end as u32;
        frame.reach = frame.size + outgoing.unwrap_or(0);
        Ok(frame)
    }

    fn choose_saves(&mut self, code: &machine::Function, cpu: Cpu) {
        let (written, mut whole) = written(code, cpu);
        let kept = written
            .iter()
            .filter(|&unit| registers::is_callee_saved(unit));
        let (mut scalars, vectors): (Vec<u16>, Vec<u16>) = kept.partition(|&unit| unit < VCC);
        if self.makes_calls {
            scalars.extend([RETURN_ADDRESS, RETURN_ADDRESS + 1]);
        }
        scalars.extend(self.has_pointer().then_some(FRAME_POINTER));
        scalars.extend(self.realignment.map(|_| BASE_POINTER));
        scalars.sort_unstable();
        scalars.dedup();
        let holders = scalars.len().div_ceil(cpu.lanes as usize) as u16;
        whole |= Units::of(SAVED_SCALARS..SAVED_SCALARS + holders);
        self.whole_vectors = whole.iter().collect();
        self.vectors = vectors
            .into_iter()
            .filter(|unit| !self.whole_vectors.contains(unit))
            .collect();
        self.scalars = scalars;
    }

    /// Whether the stack pointer must stand above the objects.
    pub fn has_pointer(&self) -> bool {
        self.makes_calls || self.is_dynamic || self.realignment.is_some()
    }

    /// The base register and the offset. An entry point's frame starts at zero, so its base is `off`.
    pub fn locate(&self, place: Place) -> (&'static str, u32) {
        let own_base = match (self.is_entry, self.has_pointer()) {
            (true, _) => "off",
            (false, true) => "s33",
            (false, false) => "s32",
        };
        match (place, self.realignment) {
            (Place::Frame { offset }, Some(_)) => (own_base, offset),
            (Place::Frame { offset }, None) => (own_base, self.objects_start + offset),
            (Place::Argument { offset } | Place::ArgumentAddress { offset }, Some(_)) => {
                ("s34", offset)
            }
            (Place::Argument { offset } | Place::ArgumentAddress { offset }, None) => {
                (own_base, offset)
            }
            (Place::Outgoing { offset } | Place::OutgoingAddress { offset }, _) => ("s32", offset),
            _ => unreachable!("this convention has no named places"),
        }
    }

    pub fn load(&self, place: Place, unit: u16, count: u16) -> Vec<Line> {
        let ((base, offset), to) = (self.locate(place), registers::name(unit, count));
        let text = format!(
            "scratch_load_b{} {to}, off, {base} offset:{offset}",
            32 * count
        );
        stack::legalize(vec![Line::parse(&text)], self.stack)
    }

    pub fn store(&self, place: Place, unit: u16, count: u16) -> Vec<Line> {
        let ((base, offset), from) = (self.locate(place), registers::name(unit, count));
        let text = format!(
            "scratch_store_b{} off, {from}, {base} offset:{offset}",
            32 * count
        );
        stack::legalize(vec![Line::parse(&text)], self.stack)
    }

    /// A callee expects the descriptor of the stack in `s[0:3]`.
    pub fn descriptor_for_callee(&self) -> Vec<String> {
        let Some(first) = self.stack.descriptor.filter(|&first| first != 0) else {
            return Vec::new();
        };
        let half = |at: u16| {
            format!(
                "s_mov_b64 {}, {}",
                registers::name(at, 2),
                registers::name(first + at, 2)
            )
        };
        vec![half(0), half(2)]
    }

    /// Stores or loads the saved vector registers, while the stack pointer is the incoming one.
    /// `vcc` is free at either end of a function.
    fn transfer_vectors(&self, direction: &str) -> Vec<Line> {
        let mut offsets = (self.saves_start..).step_by(4);
        let mut transfer = |unit: &u16| {
            let (name, offset) = (
                registers::name(*unit, 1),
                offsets.next().unwrap_or_default(),
            );
            Line::parse(&match direction {
                "store" => format!("scratch_store_b32 off, {name}, s32 offset:{offset}"),
                _ => format!("scratch_load_b32 {name}, off, s32 offset:{offset}"),
            })
        };
        let mut lines: Vec<Line> = self.vectors.iter().map(&mut transfer).collect();
        if !self.whole_vectors.is_empty() {
            let lanes = self.stack.cpu.lanes;
            lines.push(Line::parse(&format!("s_or_saveexec_b{lanes} vcc, -1")));
            lines.extend(self.whole_vectors.iter().map(transfer));
            lines.push(Line::parse(&format!("s_mov_b{lanes} exec, vcc")));
        }
        stack::legalize(lines, self.stack)
    }

    /// Each saved scalar register, with the vector register and the lane that hold it.
    fn scalar_homes(&self) -> impl Iterator<Item = (u16, String, u16)> {
        let lanes = self.stack.cpu.lanes as u16;
        let home = move |(index, &unit): (u16, &u16)| {
            (
                unit,
                registers::name(SAVED_SCALARS + index / lanes, 1),
                index % lanes,
            )
        };
        (0..).zip(&self.scalars).map(home)
    }

    pub fn prologue(&self) -> Vec<Line> {
        let save = |(unit, holder, lane)| format!("v_writelane_b32 {holder}, s{unit}, {lane}");
        let mut texts: Vec<String> = self.scalar_homes().map(save).collect();
        let scale = self.stack.scale();
        match self.realignment {
            Some(align) => texts.extend([
                "s_mov_b32 s34, s32".into(),
                format!(
                    "s_add_i32 s33, s32, {:#x}",
                    (self.objects_start + align - 1) * scale
                ),
                format!("s_and_b32 s33, s33, {:#x}", (align * scale).wrapping_neg()),
            ]),
            None => texts.extend(self.has_pointer().then(|| "s_mov_b32 s33, s32".into())),
        }
        if self.has_pointer() {
            texts.push(format!("s_add_i32 s32, s32, {:#x}", self.size * scale));
        }
        [self.transfer_vectors("store"), super::parsed(&texts)].concat()
    }

    pub fn epilogue(&self) -> Vec<Line> {
        let incoming = self.locate(Place::Argument { offset: 0 }).0;
        let release = self
            .has_pointer()
            .then(|| format!("s_mov_b32 s32, {incoming}"));
        let restore = |(unit, holder, lane)| format!("v_readlane_b32 s{unit}, {holder}, {lane}");
        let texts: Vec<String> = release
            .into_iter()
            .chain(self.scalar_homes().map(restore))
            .collect();
        [super::parsed(&texts), self.transfer_vectors("load")].concat()
    }
}
