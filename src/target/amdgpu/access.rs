//! What each generation has of the memory instructions, and how it spells them.

pub mod pairs;

use std::borrow::Cow;

use super::cpu::{Cpu, Generation};
use super::shape::private;
use crate::isa::Isa;
use crate::isa::call::Atomic;
use crate::machine::{self, Inst, Kind, Operand, Value};
use crate::meaning::Op;
use crate::meaning::atomic::{Kind as Update, Scope};
use crate::prepare::Effect;
use crate::target::Job;

/// Each gfx11 name, or part of one, and what stands for it. The first that fits counts.
type Renames = &'static [(&'static str, &'static str)];

const LOCAL_BEFORE_GFX11: Renames = &[
    ("load_2addr_stride64", "read2st64"),
    ("store_2addr_stride64", "write2st64"),
    ("load_2addr", "read2"),
    ("store_2addr", "write2"),
    ("_load_", "_read_"),
    ("_store_", "_write_"),
    ("_storexchg_", "_wrxchg_"),
    ("_cmpstore_", "_cmpst_"),
];

const SIZES_BEFORE_GFX11: Renames = &[
    ("_d16_format_", "_format_d16_"),
    ("_u8", "_ubyte"),
    ("_i8", "_sbyte"),
    ("_u16", "_ushort"),
    ("_i16", "_sshort"),
    ("_b8", "_byte"),
    ("_b16", "_short"),
    ("_b32", "_dword"),
    ("_b64", "_dwordx2"),
    ("_b96", "_dwordx3"),
    ("_b128", "_dwordx4"),
    ("_b256", "_dwordx8"),
    ("_b512", "_dwordx16"),
];

fn renamed<'a>(name: &'a str, renames: Renames) -> Cow<'a, str> {
    match renames.iter().find(|(part, _)| name.contains(part)) {
        Some((part, spelling)) => name.replacen(part, spelling, 1).into(),
        None => name.into(),
    }
}

/// Before gfx11 the type of an atomic is a prefix where it matters, and 64 bits are `x2`.
fn old_atomic(name: &str, generation: Generation) -> Option<String> {
    let (family, rest) = name.split_once("_atomic_")?;
    let (update, ty) = rest.rsplit_once('_')?;
    let prefix = match (update, &ty[..1]) {
        (_, "f") if generation == Generation::Gfx9 => return Some(name.into()),
        ("pk_add", _) => return Some(name.into()),
        ("min" | "max", "i") => "s",
        ("min" | "max", letter) => letter,
        _ => "",
    };
    let suffix = if ty.ends_with("64") { "_x2" } else { "" };
    Some(format!("{family}_atomic_{prefix}{update}{suffix}"))
}

/// The spelling of a memory instruction whose name is written as on gfx11.
pub fn mnemonic(name: &str, generation: Generation) -> Cow<'_, str> {
    let is_float_extremum = (name.contains("_min_") || name.contains("_max_"))
        && (name.ends_with("f32") || name.ends_with("f64"));
    match generation {
        Generation::Gfx9 | Generation::Gfx10 if name.starts_with("ds_") => {
            renamed(name, LOCAL_BEFORE_GFX11)
        }
        Generation::Gfx9 | Generation::Gfx10 => match old_atomic(name, generation) {
            Some(atomic) => atomic.into(),
            None => renamed(name, SIZES_BEFORE_GFX11),
        },
        Generation::Gfx12 | Generation::Gfx1250 if is_float_extremum => {
            renamed(name, &[("_min_", "_min_num_"), ("_max_", "_max_num_")])
        }
        _ => name.into(),
    }
}

/// Whether the scalar unit can make this load, given a uniform address.
pub fn has_scalar_form(isa: &Isa, effect: &Effect) -> bool {
    let Some(operator) = effect.head().and_then(|head| head.operator()) else {
        return false;
    };
    effect.only_reads
        && match operator.op {
            Op::Load => effect.align >= 4 && (operator.width() != 96 || isa.has("gfx12-insts")),
            Op::LoadU8 | Op::LoadS8 => isa.has("gfx12-insts"),
            Op::LoadU16 | Op::LoadS16 => effect.align >= 2 && isa.has("gfx12-insts"),
            _ => false,
        }
}

fn has_update(generation: Generation, update: Update, width: u32, is_local: bool) -> bool {
    use Generation::*;
    use Update::*;
    let has_doubles = matches!(generation, Gfx9 | Gfx1250);
    match (update, width) {
        (Exchange | Add | Sub | And | Or | Xor, _) => true,
        (SMax | SMin | UMax | UMin | Increment | Decrement, _) => true,
        (FAdd, 32) => is_local || generation != Gfx10,
        (FAdd, _) => has_doubles,
        (FMin | FMax, 32) => is_local || generation != Gfx9,
        (FMin | FMax, _) => is_local || has_doubles || generation == Gfx10,
        (FAddHalves | FAddBfloats, 32) => generation == Gfx9 || generation >= Gfx12,
        _ => false,
    }
}

/// Memory across PCIe can only exchange, add and compare-and-swap. Any other update needs a scope that
/// stays on the device, or a promise about the memory.
fn reaches_its_memory(generation: Generation, update: Update, atomic: Atomic) -> bool {
    let promises = |name: &str| atomic.metadata.iter().any(|(key, _)| key == name);
    let is_coarse = promises("amdgpu.no.fine.grained.memory");
    let is_near = promises("amdgpu.no.remote.memory");
    let is_float = matches!(update, Update::FAdd | Update::FMin | Update::FMax);
    match generation {
        _ if is_coarse || matches!(update, Update::Exchange | Update::Add) => true,
        Generation::Gfx1250 => true,
        Generation::Gfx9 | Generation::Gfx12 => is_near || atomic.scope < Scope::System,
        Generation::Gfx10 | Generation::Gfx11 => is_near && !is_float,
    }
}

pub fn has_atomic(job: Job, atomic: Atomic) -> bool {
    let generation = Cpu::new(&job.isa.features).generation;
    let is_local = atomic.space == super::survey::LOCAL_SPACE;
    let has = |update: Update| {
        has_update(generation, update, atomic.width, is_local)
            && (atomic.space != 0
                || atomic.width < 64
                || private::serves(job, update, atomic.metadata))
            && (is_local || reaches_its_memory(generation, update, atomic))
    };
    matches!(atomic.space, 0 | 1 | 3)
        && matches!(atomic.width, 32 | 64)
        && atomic.kind.is_none_or(has)
}

/// An access always names a vector register for its address. Where a form has no use for one, the
/// instruction gets a last operand that holds zero, which its block shares.
pub fn supply_zeros(job: Job, code: &mut machine::Function) {
    let wants_zero = |inst: &Inst| {
        let mut forms = inst
            .operands
            .iter()
            .filter_map(|operand| operand.form.as_ref());
        forms.any(|form| form.attribute("wants-zero").is_some())
    };
    for index in 0..code.blocks.len() {
        let Some(first) = code.blocks[index].insts.iter().position(wants_zero) else {
            continue;
        };
        let zero = code.new_register(job.isa.bank("v"), 32);
        let insts = &mut code.blocks[index].insts;
        for inst in insts.iter_mut().filter(|inst| wants_zero(inst)) {
            inst.operands.push(Operand {
                value: Value::Reg(zero),
                form: None,
            });
        }
        let mover = job
            .isa
            .instruction("zero_address")
            .expect("every cpu has this move");
        let mut definition = Inst::new(Kind::Isa(mover.instruction.clone()), &[zero], &[]);
        definition.operands.push(Operand {
            value: Value::Constant { width: 32, bits: 0 },
            form: Some(mover.forms[0][0].clone()),
        });
        insts.insert(first, definition);
    }
}
