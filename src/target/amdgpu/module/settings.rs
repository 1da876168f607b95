//! What a graphics driver writes to the hardware's registers before it starts an entry point.

use super::Entry;
use crate::isa::abi::Location;
use crate::target::amdgpu::cpu::Generation;
use crate::target::amdgpu::registers::VCC;
use crate::target::amdgpu::role::{Role, Stage};

const COMPUTE_SCRATCH_SIZE: u32 = 0xb860;
const GRAPHICS_SCRATCH_SIZE: u32 = 0x286e8;
pub const INPUTS_ENABLED: u32 = 0x286cc;
pub const INPUTS_ADDRESSED: u32 = 0x286d0;
const INPUT_COUNT: usize = 16;

/// The address of the stage's first resource register. The second follows it.
pub fn resources_register(stage: Stage) -> u32 {
    match stage {
        Stage::Pixel => 0xb028,
        Stage::Vertex => 0xb128,
        Stage::Geometry => 0xb228,
        Stage::Export => 0xb328,
        Stage::Hull => 0xb428,
        Stage::Local => 0xb528,
        Stage::Compute => 0xb848,
    }
}

impl Entry<'_> {
    pub(super) fn stage(&self) -> Stage {
        self.role.stage().expect("an entry point has a stage")
    }

    /// Every input is enabled, so each argument arrives where its position puts it.
    /// The hardware hangs unless one kind of interpolation is on, and the first input is one.
    pub(super) fn pixel_inputs(&self) -> u32 {
        let params = self.function.params.iter();
        let count = params
            .filter(|param| !param.attributes.has("inreg"))
            .count();
        (1 << count.clamp(1, INPUT_COUNT)) - 1
    }
}

fn register_blocks(entry: &Entry) -> u32 {
    let (granule, scalar_blocks) = match entry.cpu.generation {
        Generation::Gfx9 => (8, (entry.scalar_count() - 1) / 8),
        Generation::Gfx1250 => (16, 0),
        _ => (256 / entry.cpu.lanes, 0),
    };
    (u32::from(entry.usage.vectors).saturating_sub(1) / granule) | scalar_blocks << 6
}

/// The bits that keep loads in order, and that spread a group over two compute units.
fn rdna_modes(entry: &Entry) -> u32 {
    let (ordered, spread) = match entry.stage() {
        _ if entry.cpu.generation == Generation::Gfx9 => (0, 0),
        Stage::Pixel => (1 << 25, 0),
        Stage::Vertex => (1 << 27, 0),
        Stage::Geometry => (1 << 25, 1 << 27),
        Stage::Hull => (1 << 24, 1 << 26),
        Stage::Export | Stage::Local => (0, 0),
        Stage::Compute => (3 << 30, 1 << 29),
    };
    if entry.cpu.generation == Generation::Gfx1250 {
        ordered
    } else {
        ordered | spread
    }
}

/// What the launch puts in registers, and the blocks of local memory.
fn compute_inputs(entry: &Entry) -> u32 {
    let (user_scalars, groups, dimensions) = match entry.role {
        Role::Kernel => {
            let launch = entry.launch();
            (
                launch.user_scalars.into(),
                launch.groups,
                launch.dimensions as u32,
            )
        }
        _ => {
            let slots = entry.report.signature.params.iter().flatten();
            let scalars = slots.filter(|slot| matches!(slot.location, Location::Register(..VCC)));
            (
                scalars.count() as u32 % 32,
                [entry.cpu.generation >= Generation::Gfx12; 3],
                1,
            )
        }
    };
    let block = match entry.target.cpu.as_str() {
        "gfx950" => 1280,
        "gfx1250" => 2048,
        _ => 512,
    };
    let groups: u32 = (7..)
        .zip(groups)
        .map(|(bit, is_on)| u32::from(is_on) << bit)
        .sum();
    user_scalars << 1 | groups | (dimensions - 1) << 11 | entry.local_bytes().div_ceil(block) << 15
}

/// The values of the stage's two resource registers.
pub fn resources(entry: &Entry) -> [u32; 2] {
    let has = |feature: &str| {
        u32::from(entry.cpu.generation < Generation::Gfx12 && entry.report.features.has(feature))
    };
    let subnormals = entry.subnormal_mode("f32") << 16 | entry.subnormal_mode("f16-f64") << 18;
    let first = register_blocks(entry)
        | subnormals
        | has("dx10-clamp") << 21
        | has("quiets") << 23
        | rdna_modes(entry);
    let inputs = if entry.stage() == Stage::Compute {
        compute_inputs(entry)
    } else {
        0
    };
    [first, u32::from(entry.has_stack()) | inputs]
}

/// Mesa reads pairs of a register and its value. It chooses the modes of a graphics stage itself.
pub fn section(entry: &Entry) -> String {
    let block = if entry.cpu.generation >= Generation::Gfx11 {
        256
    } else {
        1024
    };
    let scratch = entry
        .usage
        .stack_bytes
        .saturating_mul(entry.cpu.lanes)
        .div_ceil(block)
        << 12;
    let register = resources_register(entry.stage());
    let mut settings = match (entry.stage(), resources(entry)) {
        (Stage::Compute, [first, second]) => vec![
            (register, first),
            (register + 4, second),
            (COMPUTE_SCRATCH_SIZE, scratch),
        ],
        _ => vec![
            (register, register_blocks(entry)),
            (GRAPHICS_SCRATCH_SIZE, scratch),
        ],
    };
    if entry.stage() == Stage::Pixel {
        let inputs = entry.pixel_inputs();
        settings.extend([
            (register + 4, 0),
            (INPUTS_ENABLED, inputs),
            (INPUTS_ADDRESSED, inputs),
        ]);
    }
    let lines = settings
        .iter()
        .map(|(register, value)| format!("\t.long {register:#x}, {value}\n"));
    format!(
        "\t.section .AMDGPU.config,\"\",@progbits\n{}",
        lines.collect::<String>()
    )
}
