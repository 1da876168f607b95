//! Times contended atomics on an NVIDIA GPU: eopt's PTX against llc's.
//!
//! `cargo bench --bench atomics` needs the driver and llc 22. `LLC` names another llc.

mod device;

use cudarc::driver::{LaunchConfig, PushKernelArg};
use device::{Device, Outcome};
use eopt::{FloatAtomics, Options};

const LAUNCH: LaunchConfig = LaunchConfig {
    grid_dim: (2048, 1, 1),
    block_dim: (256, 1, 1),
    shared_mem_bytes: 0,
};

/// Each operation, its type, and the cast that makes an operand of a small number.
const UPDATES: [(&str, &str, &str); 7] = [
    ("add", "i32", "bitcast"),
    ("max", "i32", "bitcast"),
    ("add", "i64", "zext"),
    ("umax", "i64", "zext"),
    ("xor", "i64", "zext"),
    ("fmax", "float", "uitofp"),
    ("fadd", "double", "uitofp"),
];

/// The name and the text of a kernel in which every thread updates one cell. Every sum is exact.
fn kernel((op, ty, cast): (&str, &str, &str), is_used: bool) -> (String, String) {
    let name = format!("{op}_{ty}_{}", if is_used { "used" } else { "unused" });
    let store = if is_used {
        format!("store {ty} %old, ptr addrspace(1) %at")
    } else {
        String::new()
    };
    let text = format!(
        "define ptx_kernel void @{name}(ptr addrspace(1) %cell, ptr addrspace(1) %seen) {{
          %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
          %block = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
          %start = shl i32 %block, 8
          %id = or i32 %start, %thread
          %mixed = mul i32 %id, -1640531535
          %small = lshr i32 %mixed, 20
          %x = {cast} i32 %small to {ty}
          %old = atomicrmw {op} ptr addrspace(1) %cell, {ty} %x syncscope(\"device\") monotonic
          %at = getelementptr i64, ptr addrspace(1) %seen, i32 %id
          {store}
          ret void
        }}\n"
    );
    (name, text)
}

fn main() -> Outcome<()> {
    let kernels: Vec<(String, String)> = UPDATES
        .into_iter()
        .flat_map(|update| [false, true].map(|is_used| kernel(update, is_used)))
        .collect();
    let source: String = kernels.iter().map(|(_, text)| text.as_str()).collect();
    if std::env::args().any(|word| word == "--print-ir") {
        print!("{source}");
        return Ok(());
    }
    let Some(device) = Device::open()? else {
        return Ok(());
    };
    let mut options = Options::default();
    options.float_atomics = Some(FloatAtomics::Regroup);
    let modules = device.load(&source, options)?;
    let names: Vec<&str> = kernels.iter().map(|(name, _)| name.as_str()).collect();
    let stream = &device.stream;
    let mut seen = stream.alloc_zeros::<u64>((LAUNCH.grid_dim.0 * LAUNCH.block_dim.0) as usize)?;
    device::compare(&modules, &names, |module, name| {
        let function = module.load_function(name)?;
        let mut cell = stream.alloc_zeros::<u64>(1)?;
        let time = device.time(|| {
            let mut builder = stream.launch_builder(&function);
            // SAFETY: the kernel takes two pointers, and touches the cell and one word for each thread.
            unsafe { builder.arg(&mut cell).arg(&mut seen).launch(LAUNCH) }?;
            Ok(())
        })?;
        Ok((time, stream.clone_dtoh(&cell)?))
    })
}
