//! Times the kernels of `kernels.c` on an NVIDIA GPU: eopt's PTX against llc's.
//!
//! `cargo bench --bench kernels` needs the driver, clang 22 and llc 22. `LLC` names another llc.

#[path = "../device/mod.rs"]
mod device;

use std::process::Command;

use cudarc::driver::{LaunchConfig, PushKernelArg};
use device::{Device, Outcome};
use eopt::Options;

const SOURCE: &str = include_str!("kernels.c");
const LAUNCH: LaunchConfig = LaunchConfig {
    grid_dim: (4096, 1, 1),
    block_dim: (256, 1, 1),
    shared_mem_bytes: 0,
};
const INPUT_WORDS: u32 = 1 << 24;
const OUTPUT_WORDS: usize = 1 << 22;
const N: i32 = 64;

fn lowered(cpu: &str) -> Outcome<String> {
    let mut clang = Command::new("clang-22");
    clang.args(["--target=nvptx64-nvidia-cuda", &format!("-march={cpu}")]);
    clang.args(["-Xclang", "-target-feature", "-Xclang", "+ptx88"]);
    clang.args("-O2 -ffp-contract=off -S -emit-llvm -x c - -o -".split(' '));
    device::filter(&mut clang, SOURCE)
}

/// A multiple of 1/8 in -8..8 that does not follow from its neighbours.
fn sample(index: u32) -> f32 {
    let mixed = index.wrapping_mul(0x9e37_79b1);
    ((mixed ^ mixed >> 15).wrapping_mul(0x85eb_ca6b) >> 25) as f32 / 8.0 - 8.0
}

fn main() -> Outcome<()> {
    let Some(device) = Device::open()? else {
        return Ok(());
    };
    let modules = device.load(&lowered(&device.cpu)?, Options::default())?;
    let names: Vec<&str> = (SOURCE.lines())
        .filter_map(|line| line.strip_prefix("KERNEL(")?.split(',').next())
        .collect();
    let stream = &device.stream;
    let input = stream.clone_htod(&Vec::from_iter((0..INPUT_WORDS).map(sample)))?;
    device::compare(&modules, &names, |module, name| {
        let function = module.load_function(name)?;
        let mut output = stream.alloc_zeros::<u32>(OUTPUT_WORDS)?;
        let time = device.time(|| {
            let mut builder = stream.launch_builder(&function);
            // SAFETY: each kernel takes these three, and stays within the sizes that its file states.
            unsafe { builder.arg(&input).arg(&mut output).arg(&N).launch(LAUNCH) }?;
            Ok(())
        })?;
        Ok((time, stream.clone_dtoh(&output)?))
    })
}
