//! The whole file: what names the target to its loader, the functions, and the variables.

use super::cpu::{Cpu, Generation};
use crate::error::Result;
use crate::ir::{Metadata, Module, Operand, Value};
use crate::target::{Target, elf};

const DEFAULT_CODE_OBJECT_VERSION: u128 = 6;

pub fn print(target: &Target, module: &Module, functions: &[String]) -> Result<String> {
    let (code, data) = (
        functions.concat(),
        elf::data::print(&target.layout, module)?,
    );
    let system = super::system(target);
    let id = format!("amdgcn-amd-{system}--{}", target.cpu);
    Ok(match system {
        "amdhsa" => {
            let version = code_object_version(module).unwrap_or(DEFAULT_CODE_OBJECT_VERSION);
            let metadata_version = if version == 4 { 1 } else { 2 };
            let padding = prefetch_padding(Cpu::new(&target.features));
            format!(
                "\t.amdgcn_target \"{id}\"\n\t.amdhsa_code_object_version {version}\n\
                 {code}{padding}{data}\
                 \t.amdgpu_metadata\n---\namdhsa.kernels: []\namdhsa.target: {id}\n\
                 amdhsa.version: [1, {metadata_version}]\n...\n\t.end_amdgpu_metadata\n"
            )
        }
        "mesa3d" | "amdpal" => format!("{code}{data}\t.amd_amdgpu_isa \"{id}\"\n"),
        _ => code + &data,
    })
}

/// Objects link only with those of the same version. The module's flag holds a hundred times it.
fn code_object_version(module: &Module) -> Option<u128> {
    let mut lists = module.named_metadata.iter();
    let (_, flags) = lists.find(|(name, _)| name == "llvm.module.flags")?;
    let version = |flag: &Metadata| {
        let Metadata::Tuple(fields) = module.resolve(flag) else {
            return None;
        };
        match fields.as_slice() {
            [
                _,
                Metadata::Text(name),
                Metadata::Value(Operand {
                    value: Value::Bits(number),
                    ..
                }),
            ] if name == "amdhsa_code_object_version" => Some(number / 100),
            _ => None,
        }
    };
    flags
        .iter()
        .find_map(version)
        .filter(|version| (4..=6).contains(version))
}

/// Instructions are fetched some cache lines ahead, so those lines must exist.
/// They hold `s_nop` on gfx9, and `s_code_end` later.
fn prefetch_padding(cpu: Cpu) -> &'static str {
    match cpu.generation {
        Generation::Gfx9 => "\t.text\n\t.p2alignl 6, 3212836864\n\t.fill 256, 4, 3212836864\n",
        _ => "\t.text\n\t.p2alignl 7, 0xbf9f0000\n\t.fill 96, 4, 0xbf9f0000\n",
    }
}
