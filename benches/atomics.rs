//! Times contended atomics on an NVIDIA GPU: eopt's PTX against llc's.
//!
//! `cargo bench --bench atomics` needs the driver and llc 22. `LLC` names another llc.

use std::error::Error;
use std::io::Write;
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::time::Instant;

use cudarc::driver::{CudaContext, CudaModule, LaunchConfig, PushKernelArg, sys};
use cudarc::nvrtc::Ptx;
use eopt::{FloatAtomics, Options};

type Outcome<T> = Result<T, Box<dyn Error>>;

const RUNS: usize = 7;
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

fn by_llc(source: &str, cpu: &str) -> Outcome<String> {
    let mut llc = Command::new(std::env::var_os("LLC").unwrap_or("llc-22".into()))
        .args([
            "-O2",
            "-mtriple=nvptx64-nvidia-cuda",
            &format!("-mcpu={cpu}"),
        ])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()?;
    llc.stdin
        .take()
        .expect("it is piped")
        .write_all(source.as_bytes())?;
    Ok(String::from_utf8(llc.wait_with_output()?.stdout)?)
}

/// The microseconds of the fastest run, and what the cell ends as.
fn time(context: &Arc<CudaContext>, module: &Arc<CudaModule>, name: &str) -> Outcome<(f64, u64)> {
    let (stream, function) = (context.default_stream(), module.load_function(name)?);
    let mut seen = stream.alloc_zeros::<u64>((LAUNCH.grid_dim.0 * LAUNCH.block_dim.0) as usize)?;
    let (mut fastest, mut end) = (f64::INFINITY, 0);
    for _ in 0..RUNS {
        let mut cell = stream.alloc_zeros::<u64>(1)?;
        stream.synchronize()?;
        let start = Instant::now();
        // SAFETY: the kernel takes two pointers, and touches the cell and one word for each thread.
        unsafe {
            stream
                .launch_builder(&function)
                .arg(&mut cell)
                .arg(&mut seen)
                .launch(LAUNCH)
        }?;
        stream.synchronize()?;
        fastest = fastest.min(start.elapsed().as_secs_f64() * 1e6);
        end = stream.clone_dtoh(&cell)?[0];
    }
    Ok((fastest, end))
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
    // SAFETY: this only loads the driver's own library.
    if !unsafe { sys::is_culib_present() } || CudaContext::device_count().unwrap_or(0) == 0 {
        println!("skipped: there is no NVIDIA GPU");
        return Ok(());
    }
    let context = CudaContext::new(0)?;
    let (major, minor) = context.compute_capability()?;
    let cpu = format!("sm_{major}{minor}");
    let mut options = Options::default();
    options.target = Some(cpu.clone());
    options.float_atomics = Some(FloatAtomics::Regroup);
    let own = context.load_module(Ptx::from_src(eopt::compile(
        "atomics.ll",
        &source,
        &options,
    )?))?;
    let theirs = context.load_module(Ptx::from_src(by_llc(&source, &cpu)?))?;

    println!(
        "{}\n{:<20} {:>10} {:>10} {:>6}",
        context.name()?,
        "microseconds",
        "eopt",
        "llc",
        "ratio"
    );
    for (name, _) in &kernels {
        let [(own, own_end), (theirs, their_end)] =
            [time(&context, &own, name)?, time(&context, &theirs, name)?];
        assert_eq!(own_end, their_end, "the cell of {name}");
        println!(
            "{name:<20} {own:>10.0} {theirs:>10.0} {:>6.3}",
            own / theirs
        );
    }
    Ok(())
}
