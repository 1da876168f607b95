//! What surrounds a function's arithmetic: its frame, its calls, its accesses and its symbol.

mod assembly;
mod frame;
mod ordering;
mod policy;
mod start;

pub use assembly::{clobbered, constraint};
pub use policy::VOLATILE as VOLATILE_POLICY;

use super::budget::GroupSize;
use super::cpu::{Cpu, Generation};
use super::inputs::Launch;
use super::line::{Line, Units};
use super::registers::{self, FIRST_VECTOR, UNIT_COUNT, VCC};
use super::role::{Role, System};
use super::stack;
use super::survey::{Report, Survey, Usage};
use crate::error::Result;
use crate::isa::Instruction;
use crate::isa::abi::{Location, Place, Signature};
use crate::machine::{self, Inst, Kind, Reg, Value};
use crate::meaning::mask;
use crate::target::Job;
use crate::target::elf::symbol;
use frame::Frame;

const ENTRY_ALIGNMENT: u64 = 256;

type Spell<'a> = &'a dyn Fn(Value, &str) -> String;

/// On gfx11 a wave that runs with privilege passes over `s_trap`, so it also signals its queue and halts.
const TRAP_BY_HAND: &str = "s_trap 2
\ts_sendmsg_rtn_b32 ttmp2, sendmsg(MSG_RTN_GET_DOORBELL)
\ts_waitcnt lgkmcnt(0)
\ts_and_b32 ttmp2, ttmp2, 0x3ff
\ts_or_b32 m0, ttmp2, 0x400
\ts_sendmsg sendmsg(MSG_INTERRUPT)
\ts_sethalt 5
\ts_branch -2";

pub struct Shell<'a> {
    job: Job<'a>,
    cpu: Cpu,
    role: Role,
    signature: &'a Signature,
    frame: Frame,
}

/// The constant operand of this name.
fn constant(inst: &Inst, name: &str) -> Option<u64> {
    let mut specs = inst.instruction()?.operands.iter();
    match inst.operands[specs.position(|spec| &*spec.name == name)?].value {
        Value::Constant { bits, .. } => Some(bits),
        _ => None,
    }
}

/// For each of a few neighbouring lanes, the one that it reads. `bits` has a field of `width` bits for each.
fn lane_list(bits: u64, width: u32) -> String {
    let lane = |index: u32| (bits >> (index * width) & mask(width)).to_string();
    format!(
        "[{}]",
        (0..1 << width).map(lane).collect::<Vec<String>>().join(",")
    )
}

fn parsed(texts: &[String]) -> Vec<Line> {
    texts.iter().map(|text| Line::parse(text)).collect()
}

impl<'a> Shell<'a> {
    pub fn new(
        job: Job<'a>,
        cpu: Cpu,
        signature: &'a Signature,
        code: &machine::Function,
    ) -> Result<Self> {
        let role = Role::of(job.function);
        let frame = Frame::new(job, cpu, signature, code)?;
        Ok(Self {
            job,
            cpu,
            role,
            signature,
            frame,
        })
    }

    pub fn is_callable(&self) -> bool {
        self.role == Role::Callable
    }

    /// The offset of a frame object from its base. The part `base` is that base as an access names it,
    /// and `start` as arithmetic does.
    pub fn spell_frame(&self, offset: u32, part: &str) -> String {
        let (base, offset) = self.frame.locate(Place::Frame { offset });
        match (part, base) {
            ("start", "off") => "0".into(),
            ("start" | "base", _) => base.into(),
            _ => offset.to_string(),
        }
    }

    /// The lines of an instruction, unless it is plain arithmetic or control flow.
    pub fn lines(&self, inst: &Inst, spell: Spell) -> Result<Option<Vec<Line>>> {
        let lines = match &inst.kind {
            Kind::Read(place) => self.read(*place, inst.defs[0]),
            Kind::Write(place) => {
                let store = |from: Reg| self.frame.store(*place, from.unit(), self.units(from));
                inst.uses().flat_map(store).collect()
            }
            Kind::Call(_) => self.call(inst),
            Kind::Asm(assembly) => vec![assembly::line(self, assembly, inst, spell)?],
            Kind::Isa(instruction) => return Ok(self.instruction(instruction, inst, spell)),
            _ => return Ok(None),
        };
        Ok(Some(lines))
    }

    fn units(&self, reg: Reg) -> u16 {
        match reg.bank == self.job.isa.home(1) {
            true => self.cpu.mask_units(),
            false => reg.width.div_ceil(32) as u16,
        }
    }

    fn unit_set(&self, registers: impl Iterator<Item = Reg>) -> Units {
        let sets = registers.map(|reg| Units::of(reg.unit()..reg.unit() + self.units(reg)));
        sets.fold(Units::default(), |all, one| all | one)
    }

    fn read(&self, place: Place, to: Reg) -> Vec<Line> {
        if !matches!(
            place,
            Place::ArgumentAddress { .. } | Place::OutgoingAddress { .. }
        ) {
            return self.frame.load(place, to.unit(), self.units(to));
        }
        let ((base, offset), to) = (self.frame.locate(place), registers::name(to.unit(), 1));
        let start = match self.cpu.buffer_stack {
            true => format!("v_lshrrev_b32 {to}, {}, {base}", self.cpu.lanes.ilog2()),
            false => format!("v_mov_b32 {to}, {base}"),
        };
        let sum = (offset > 0).then(|| format!("v_add_nc_u32 {to}, {offset:#x}, {to}"));
        [start]
            .into_iter()
            .chain(sum)
            .map(|text| Line::parse(&text))
            .collect()
    }

    fn call(&self, inst: &Inst) -> Vec<Line> {
        let address = inst
            .uses()
            .last()
            .expect("a call's last operand is its address");
        let mut call = Line::parse(&format!(
            "s_swappc_b64 s[30:31], {}",
            registers::name(address.unit(), 2)
        ));
        call.reads |= self.unit_set(inst.uses())
            | Units::of(registers::STACK_POINTER..registers::STACK_POINTER + 1);
        call.writes |= self.unit_set(inst.defs.iter().copied());
        let mut lines = parsed(&self.frame.descriptor_for_callee());
        lines.push(call);
        lines
    }

    fn trap(&self) -> Line {
        let text = match (System::of(self.job.target), self.cpu.generation) {
            (System::Hsa, Generation::Gfx11) => TRAP_BY_HAND,
            (System::Hsa, _) => "s_trap 2",
            _ => "s_endpgm",
        };
        Line::verbatim(text, Units::default(), Units::default())
    }

    fn instruction(
        &self,
        instruction: &Instruction,
        inst: &Inst,
        spell: Spell,
    ) -> Option<Vec<Line>> {
        if !instruction.effect {
            return None;
        }
        if instruction.has("trap") {
            return Some(vec![self.trap()]);
        }
        // The lanes of one wave need no barrier.
        if instruction.has("barrier")
            && GroupSize::of(self.job.module, self.job.function).total <= self.cpu.lanes
        {
            return Some(Vec::new());
        }
        let is_named = |name: &str| instruction.operands.iter().any(|spec| &*spec.name == name);
        if !["space", "order", "descriptor"].into_iter().any(is_named)
            && !instruction.has("spelled")
        {
            return None;
        }
        let spell = |value: Value, part: &str| match (value, part.parse::<u16>()) {
            _ if part == "zero" => spell(inst.operands[inst.operands.len() - 1].value, ""),
            (Value::Reg(reg), Ok(unit)) => registers::name(reg.unit() + unit, 1),
            (Value::Constant { bits, .. }, _) if part == "nibble" => (bits & 15).to_string(),
            (Value::Constant { bits, .. }, _) if part == "quad" => lane_list(bits, 2),
            (Value::Constant { bits, .. }, _) if part == "eight" => lane_list(bits, 3),
            _ => spell(value, part),
        };
        let mut texts = machine::render(inst, &spell);
        texts.retain(|text| !text.is_empty());
        let is_volatile = match constant(inst, "policy") {
            Some(policy) => policy::apply(policy, instruction, self.cpu.generation, &mut texts),
            None => constant(inst, "volatile") == Some(1),
        };
        if let Some(atomic) = ordering::Atomic::of(inst, self.cpu.generation) {
            texts = atomic.surround(texts);
        }
        let mut lines = parsed(&texts);
        lines
            .iter_mut()
            .for_each(|line| line.volatile = is_volatile);
        Some(stack::legalize(lines, self.frame.stack))
    }

    /// The prologue, and the epilogue with its return.
    pub fn enclose(&self) -> (Vec<Line>, Vec<Line>) {
        if !self.is_callable() {
            // A shader that returns values runs on into the driver's epilogue.
            let end = self
                .signature
                .result
                .is_empty()
                .then(|| Line::parse("s_endpgm"));
            return (parsed(&start::prologue(self)), end.into_iter().collect());
        }
        let (mut prologue, mut epilogue) = (self.frame.prologue(), self.frame.epilogue());
        if Survey::of(self.job.target).is_stranded(self.job.id) {
            prologue.push(self.trap());
        }
        epilogue.push(Line::parse("s_setpc_b64 s[30:31]"));
        (prologue, epilogue)
    }

    fn usage(&self, used: Units) -> Usage {
        let slots = self
            .signature
            .params
            .iter()
            .flatten()
            .chain(&self.signature.result);
        let passed = slots.filter_map(|slot| match slot.location {
            Location::Register(unit) => Some(unit),
            Location::Memory(_) => None,
        });
        let mut units: Vec<u16> = passed.chain(used.iter()).collect();
        if self.role == Role::Kernel {
            let launch = Launch::of(self.job);
            let is_apart = self.cpu.generation == Generation::Gfx10;
            let last_id = if is_apart {
                launch.dimensions as u16 - 1
            } else {
                0
            };
            units.extend([launch.end.saturating_sub(1), FIRST_VECTOR + last_id]);
        }
        let count = |first: u16, end: u16| {
            let within = units.iter().filter(|unit| (first..end).contains(unit));
            within.max().map_or(0, |last| last - first + 1)
        };
        Usage {
            scalars: count(0, VCC),
            vectors: count(FIRST_VECTOR, UNIT_COUNT),
            uses_vcc: used.meets(Units::vcc()),
            stack_bytes: self.frame.reach,
            has_dynamic_stack: self.frame.is_dynamic,
        }
    }

    /// The function's text around its `body`, which reads or writes the `used` registers.
    pub fn print(&self, used: Units, body: &str) -> Result<String> {
        let job = self.job;
        let report = Report {
            usage: self.usage(used),
            features: job.isa.features.clone(),
            signature: self.signature.clone(),
        };
        Survey::of(job.target).file(job.id, report);
        let least_align = if self.is_callable() {
            4
        } else {
            ENTRY_ALIGNMENT
        };
        let align = job.global.align.unwrap_or(0).max(least_align);
        let section = symbol::section(job.global, ".text", "ax", "progbits")?;
        let (definition, name) = (
            symbol::definition(job.global, "function", align)?,
            symbol::name(job.global),
        );
        Ok(format!(
            "{section}{definition}{body}\t.size {name}, .-{name}\n\n"
        ))
    }
}
