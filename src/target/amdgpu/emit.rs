//! Allocated machine code comes in, and its lines go out.

use cranelift_entity::EntityRef;

use super::cpu::Cpu;
use super::line::{Line, Units};
use super::registers::{self, FIRST_VECTOR};
use super::shell::Shell;
use crate::error::Result;
use crate::ir::{GlobalId, Linkage, Visibility};
use crate::machine::{self, Inst, Kind, Reg, Value};
use crate::meaning::{Format, mask, sign_extend};
use crate::target::Job;

/// Until the last step, a symbol is this mark and its number.
pub const SYMBOL_MARK: char = '#';

pub struct Emitter<'a> {
    pub job: Job<'a>,
    pub cpu: Cpu,
    pub shell: &'a Shell<'a>,
}

impl Emitter<'_> {
    /// A terminator has none: the layout and the epilogue stand for it.
    pub fn lines(&self, inst: &Inst) -> Result<Vec<Line>> {
        let spell = |value: Value, part: &str| self.spell(value, part);
        if let Some(lines) = self.shell.lines(inst, &spell)? {
            return Ok(lines);
        }
        let texts = match inst.kind {
            Kind::Isa(_) => return Ok(self.instruction(inst)),
            Kind::Copy => inst
                .uses()
                .flat_map(|from| self.copy(inst.defs[0], from))
                .collect(),
            Kind::WriteLane(lane) | Kind::ReadLane(lane) => vec![lane_move(inst, lane)],
            _ => Vec::new(),
        };
        Ok(texts.iter().map(|text| Line::parse(text)).collect())
    }

    fn instruction(&self, inst: &Inst) -> Vec<Line> {
        let texts = machine::render(inst, &|value, part| self.spell(value, part));
        let texts = texts.iter().filter(|text| !text.is_empty());
        let mut lines: Vec<Line> = texts.map(|text| Line::parse(text)).collect();
        if let [operand] = &inst.operands[..]
            && matches!(operand.value, Value::Symbol(id) if self.is_in_offset_table(id))
        {
            let address = self.register(inst.defs[0]);
            lines.push(Line::parse(&format!(
                "s_load_b64 {address}, {address}, 0x0"
            )));
        }
        let instruction = inst.instruction().expect("the kind is Isa");
        if let [(name, ..)] = instruction.temps.as_slice()
            && &**name == "spare"
        {
            self.protect_high_operands(&mut lines, inst.defs[1]);
        }
        lines
    }

    /// Whether the symbol may be in another object. The graphics loaders have no offset table.
    fn is_in_offset_table(&self, id: GlobalId) -> bool {
        let global = &self.job.module.globals[id];
        let is_local = match global.linkage {
            Linkage::Private | Linkage::Internal => true,
            Linkage::ExternWeak => false,
            _ => global.visibility != Visibility::Default,
        };
        !is_local && !matches!(super::system(self.job.target), "mesa3d" | "amdpal")
    }

    /// Of two lines that each make half of a result, the first must not overwrite what the second reads.
    fn protect_high_operands(&self, lines: &mut Vec<Line>, spare: Reg) {
        if lines[0].writes.vectors().meets(lines[1].reads) {
            let spare = self.register(spare);
            let low = std::mem::replace(&mut lines[0].operands[0], spare.clone());
            lines.push(Line::parse(&format!("v_mov_b32 {low}, {spare}")));
            lines[0].writes = lines[2].reads | Units::vcc();
        }
    }

    fn copy(&self, to: Reg, from: Reg) -> Vec<String> {
        let (target, source) = (self.register(to), self.register(from));
        let is_vector = |reg: Reg| reg.unit() >= FIRST_VECTOR;
        let mover = match (is_vector(to), is_vector(from)) {
            (true, _) if self.is_mask(from) => {
                return vec![format!("v_cndmask_b32 {target}, 0, 1, {source}")];
            }
            (_, true) if self.is_mask(to) => {
                return vec![format!("v_cmp_ne_u32 {target}, 0, {source}")];
            }
            _ if self.is_mask(to) => {
                return vec![format!("s_mov_b{} {target}, {source}", self.cpu.lanes)];
            }
            (true, _) => "v_mov",
            (false, true) => "v_readfirstlane",
            (false, false) => "s_mov",
        };
        let moves_pairs = mover == "s_mov" || (mover == "v_mov" && self.cpu.has_move64);
        let is_aligned = (to.unit() | from.unit()).is_multiple_of(2);
        let (count, step) = (
            self.unit_count(to),
            1 + u16::from(moves_pairs && is_aligned),
        );
        let piece = |first: u16| {
            let size = step.min(count - first);
            let [to, from] = [to, from].map(|reg| registers::name(reg.unit() + first, size));
            format!("{mover}_b{} {to}, {from}", 32 * size)
        };
        (0..count).step_by(step.into()).map(piece).collect()
    }

    pub fn is_mask(&self, reg: Reg) -> bool {
        reg.bank == self.job.isa.home(1)
    }

    pub fn unit_count(&self, reg: Reg) -> u16 {
        match self.is_mask(reg) {
            true => self.cpu.mask_units(),
            false => reg.width.div_ceil(32) as u16,
        }
    }

    pub fn register(&self, reg: Reg) -> String {
        registers::name(reg.unit(), self.unit_count(reg))
    }

    /// The parts are listed in `rewrites/amdgpu/operands.rules`.
    fn spell(&self, value: Value, part: &str) -> String {
        match (value, part) {
            (Value::Reg(reg), "lo") => registers::name(reg.unit(), 1),
            (Value::Reg(reg), "hi") => registers::name(reg.unit() + 1, 1),
            (Value::Reg(reg), "l" | "h") if self.cpu.true16 => {
                format!("{}.{part}", self.register(reg))
            }
            (Value::Reg(reg), _) => self.register(reg),
            (Value::Constant { bits, .. }, "lo") => integer(bits, 32),
            (Value::Constant { bits, .. }, "hi") => integer(bits >> 32, 32),
            (Value::Constant { bits, .. }, "lane") => number(bits & mask(16), 16),
            (Value::Constant { bits, width }, "float") => number(bits, width),
            (Value::Constant { bits, width: 32 }, _) if is_inline_float(bits) => number(bits, 32),
            (Value::Constant { bits, width }, _) => integer(bits, width),
            (Value::Frame(offset), _) => self.shell.spell_frame(offset, part),
            (Value::Symbol(id), _) => {
                let through = if self.is_in_offset_table(id) {
                    "gotpcrel32"
                } else {
                    "rel32"
                };
                format!("{SYMBOL_MARK}{}@{through}@{part}", id.index())
            }
        }
    }
}

/// A scalar's way to the lane of a vector register where it is spilled, or back.
fn lane_move(inst: &Inst, lane: u8) -> String {
    let (to, is_write) = (inst.defs[0], matches!(inst.kind, Kind::WriteLane(_)));
    let from = inst.uses().find(|from| from.bank != to.bank);
    let from = from.expect("a lane is moved between two banks");
    let [to, from] = [to, from].map(|reg| registers::name(reg.unit(), 1));
    let direction = if is_write { "write" } else { "read" };
    format!("v_{direction}lane_b32 {to}, {from}, {lane}")
}

fn inline_integer(bits: u64, width: u32) -> Option<String> {
    let value = sign_extend(bits, width);
    (-16..=64).contains(&value).then(|| value.to_string())
}

fn is_inline_float(bits: u64) -> bool {
    [0.5, 1.0, 2.0, 4.0].contains(&Format::F32.decode(bits).abs())
}

/// A literal is in hexadecimal.
fn integer(bits: u64, width: u32) -> String {
    inline_integer(bits, width).unwrap_or_else(|| format!("{:#x}", bits & mask(width)))
}

/// An inline constant.
fn number(bits: u64, width: u32) -> String {
    let format = match width {
        16 => Format::F16,
        32 => Format::F32,
        _ => Format::F64,
    };
    inline_integer(bits, width).unwrap_or_else(|| format!("{:?}", format.decode(bits)))
}
