//! What a kernel or a shader does before its body: it sets up the wave's stack.

use super::Shell;
use crate::isa::abi::Location;
use crate::target::amdgpu::budget::numbers;
use crate::target::amdgpu::cpu::Generation;
use crate::target::amdgpu::inputs::Launch;
use crate::target::amdgpu::registers::{self, VCC};
use crate::target::amdgpu::role::{Role, Stage, System};

/// The waits for address translation on gfx1250 assume that it replays several accesses at once.
const SET_REPLAY_MODE: &str = "s_setreg_imm32_b32 hwreg(HW_REG_WAVE_MODE,25,1), 1";

/// The last word of a descriptor that interleaves the lanes of a wave of 32. This bit makes it 64.
const SWIZZLED_WORDS: u32 = 0x31c1_6000;
const WIDE_WAVE_BIT: u32 = 21;

pub fn prologue(shell: &Shell) -> Vec<String> {
    let (frame, mut texts) = (&shell.frame, Vec::new());
    if shell.cpu.generation == Generation::Gfx1250 {
        texts.push(SET_REPLAY_MODE.into());
    }
    if let Some(descriptor) = frame
        .stack
        .descriptor
        .filter(|_| frame.size > 0 || frame.has_pointer())
    {
        set_up_buffer(shell, descriptor, &mut texts);
    }
    if frame.has_pointer() {
        texts.push(format!(
            "s_mov_b32 s32, {:#x}",
            frame.size * frame.stack.scale()
        ));
    }
    texts
}

/// Two stages run as one program with the stage before, and have registers of their own first.
fn is_merged(role: Role) -> bool {
    matches!(role, Role::Shader(Stage::Geometry | Stage::Hull))
}

/// The register that holds the offset of this wave's stack.
fn wave_offset(shell: &Shell) -> u16 {
    let slots = shell.signature.params.iter().flatten();
    let is_scalar = |location: &Location| matches!(location, Location::Register(..VCC));
    match shell.role {
        Role::Kernel => Launch::of(shell.job).end,
        role if is_merged(role) => 5,
        _ => slots.map(|slot| slot.location).filter(is_scalar).count() as u16,
    }
}

fn set_up_buffer(shell: &Shell, first: u16, texts: &mut Vec<String>) {
    let add_offset = |low: u16| {
        let (high, offset) = (low + 1, wave_offset(shell));
        [
            format!("s_add_u32 s{low}, s{low}, s{offset}"),
            format!("s_addc_u32 s{high}, s{high}, 0"),
        ]
    };
    let launch = (shell.role == Role::Kernel).then(|| Launch::of(shell.job));
    if let Some(base) = launch.and_then(|launch| launch.flat_stack) {
        texts.extend(add_offset(base));
        texts.push(format!("s_setreg_b32 hwreg(HW_REG_FLAT_SCR_LO), s{base}"));
        texts.push(format!(
            "s_setreg_b32 hwreg(HW_REG_FLAT_SCR_HI), s{}",
            base + 1
        ));
    }
    if System::of(shell.job.target) == System::Pal {
        load_descriptor(shell, first, texts);
    } else if launch.is_none_or(|launch| launch.stack_descriptor.is_none()) {
        let last = SWIZZLED_WORDS | u32::from(shell.cpu.lanes == 64) << WIDE_WAVE_BIT;
        let words = [
            "SCRATCH_RSRC_DWORD0".into(),
            "SCRATCH_RSRC_DWORD1".into(),
            "-1".into(),
            format!("{last:#x}"),
        ];
        texts.extend(
            (first..)
                .zip(words)
                .map(|(unit, word)| format!("s_mov_b32 s{unit}, {word}")),
        );
    }
    texts.extend(add_offset(first));
}

/// PAL keeps the descriptor in a table. The low half of the table's address arrives in a register.
fn load_descriptor(shell: &Shell, first: u16, texts: &mut Vec<String>) {
    let (address, whole) = (registers::name(first, 2), registers::name(first, 4));
    texts.push(
        match numbers(shell.job.function, "amdgpu-git-ptr-high")[..] {
            [high] if high != u32::MAX => format!("s_mov_b32 s{}, {high:#x}", first + 1),
            _ => format!("s_getpc_b64 {address}"),
        },
    );
    let low = if is_merged(shell.role) { 8 } else { 0 };
    let entry = if shell.role == Role::Shader(Stage::Compute) {
        16
    } else {
        0
    };
    texts.push(format!("s_mov_b32 s{first}, s{low}"));
    texts.push(format!("s_load_b128 {whole}, {address}, {entry:#x}"));
    if shell.cpu.lanes == 32 {
        texts.push(format!(
            "s_and_b32 s{0}, s{0}, {1:#x}",
            first + 3,
            !(1u32 << WIDE_WAVE_BIT)
        ));
    }
}
