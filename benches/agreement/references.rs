//! What other tools say of each function of a compiled module.

use std::error::Error;
use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use eopt::Measured;

pub type Outcome<T> = Result<T, Box<dyn Error>>;

pub fn run(command: &mut Command) -> Outcome<Vec<u8>> {
    let program = command.get_program().display().to_string();
    let output = command
        .output()
        .map_err(|error| format!("{program}: {error}"))?;
    match output.status.success() {
        true => Ok(output.stdout),
        false => Err(format!("{program}: {}", String::from_utf8_lossy(&output.stderr)).into()),
    }
}

/// For each function, llvm-mca's cycles for one pass, and its cycles for each pass when many overlap.
/// It would count each wait and hint as an instruction, so those are left out, and so is the return.
pub fn llvm_mca(cpu: &str, functions: &[Measured], folder: &Path) -> Outcome<Vec<[f64; 2]>> {
    let mut text = String::new();
    for function in functions {
        let left_out = ["s_wait", "s_delay_alu", "s_setpc", "s_cbranch", "s_branch"];
        let lines = function.assembly.lines().map(str::trim);
        let lines = lines.filter(|line| line.starts_with("v_") || line.starts_with("s_"));
        let mut lines: Vec<&str> = lines
            .filter(|line| !left_out.iter().any(|start| line.starts_with(start)))
            .collect();
        // It would skip an empty region.
        lines.extend(lines.is_empty().then_some("s_nop 0"));
        // Without the directive, llvm-mca reads the comment after an instruction twice.
        _ = writeln!(
            text,
            "; LLVM-MCA-BEGIN\n{}\n.text\n; LLVM-MCA-END",
            lines.join("\n")
        );
    }
    let file = folder.join("regions.s");
    fs::write(&file, text)?;
    let mut mca = Command::new("llvm-mca-22");
    mca.args([
        "-mtriple=amdgcn-amd-amdhsa",
        &format!("-mcpu={cpu}"),
        "-iterations=1",
    ]);
    let report = String::from_utf8(run(mca
        .args(["-instruction-info=0", "-resource-pressure=0"])
        .arg(file))?)?;
    let numbers = |label: &str| -> Outcome<Vec<f64>> {
        let values = report.lines().filter_map(|line| line.strip_prefix(label));
        values.map(|value| Ok(value.trim().parse()?)).collect()
    };
    let pairs = numbers("Total Cycles:")?
        .into_iter()
        .zip(numbers("Block RThroughput:")?);
    Ok(pairs.map(Into::into).collect())
}

/// Calls each function with the same 64 arguments, and writes the packets that they took.
const DRIVER: &str = r#"
static int packets(void) {
  register int r0 __asm__("r0");
  __asm__ volatile(".word 0x6a14c000" : "=r"(r0));  // r0 = c20, in which qemu counts packets
  return r0;
}
static void system_call(int number, int a, const void *b, int c) {
  register int r6 __asm__("r6") = number, r0 __asm__("r0") = a, r2 __asm__("r2") = c;
  register const void *r1 __asm__("r1") = b;
  __asm__ volatile("trap0(#1)" : "+r"(r0) : "r"(r6), "r"(r1), "r"(r2) : "memory");
}
static int words[67];
__attribute__((noinline)) static int count(Function *function) {
  int before = packets();
  for (int i = 0; i < 64; i++) function(words[i], words[i + 1], words[i + 2], words[i + 3]);
  return packets() - before;
}
static int first(int a, int b, int c, int d) { return a; }
void _start(void) {
  unsigned state = 1;
  for (int i = 0; i < 67; i++) state = state * 1664525 + 1013904223, words[i] = state ^ state >> 16;
  for (unsigned i = 0; i < sizeof table / sizeof *table; i++) {
    int own = count(table[i]) - count(first) + 64;
    system_call(64, 1, &own, sizeof own);
  }
  system_call(94, 0, 0, 0);
}
"#;

/// The packets that qemu runs in an average call of each function.
pub fn qemu(
    cpu: &str,
    module: &str,
    functions: &[Measured],
    folder: &Path,
) -> Outcome<Vec<[f64; 2]>> {
    let names = functions
        .iter()
        .map(|function| &*function.name)
        .collect::<Vec<&str>>()
        .join(", ");
    let table = format!(
        "typedef int Function(int, int, int, int);\nFunction {names};\nFunction *table[] = {{{names}}};"
    );
    fs::write(folder.join("driver.c"), table + DRIVER)?;
    fs::write(folder.join("module.s"), module)?;
    let tool = |program: &str, arguments: &str| {
        run(Command::new(program)
            .current_dir(folder)
            .args(arguments.split(' ')))
    };
    let triple = "hexagon-unknown-linux-musl";
    tool(
        "clang-22",
        &format!("--target={triple} -mv67 -O1 -G0 -fno-pic -ffreestanding -c driver.c"),
    )?;
    tool(
        "llvm-mc-22",
        &format!("-triple={triple} -mcpu={cpu} -filetype=obj module.s -o module.o"),
    )?;
    tool("ld.lld-22", "-static driver.o module.o -o program")?;
    let output = tool("qemu-hexagon", "-cpu v67 program")?;
    let counts = output
        .as_chunks()
        .0
        .iter()
        .map(|&bytes| u32::from_le_bytes(bytes));
    Ok(counts.map(|count| [f64::from(count) / 64.0; 2]).collect())
}

/// The one that its variable names, or else the one that `tests/install` keeps, or else the one on the path.
fn nvidia_tool(name: &str) -> Command {
    let cache = std::env::var_os("XDG_CACHE_HOME").map(PathBuf::from);
    let cache = cache.or_else(|| Some(std::env::home_dir()?.join(".cache")));
    let kept = cache
        .map(|cache| cache.join("eopt").join(name))
        .filter(|path| path.exists());
    let named = std::env::var_os(name.to_uppercase()).map(PathBuf::from);
    Command::new(named.or(kept).unwrap_or(name.into()))
}

pub fn sass_listing(cpu: &str, module: &str, folder: &Path) -> Outcome<String> {
    let [source, object] = ["module.ptx", "module.cubin"].map(|name| folder.join(name));
    fs::write(&source, module)?;
    run(nvidia_tool("ptxas")
        .args(["-c", "-O3", &format!("-arch={cpu}")])
        .arg(source)
        .arg("-o")
        .arg(&object))?;
    Ok(String::from_utf8(run(nvidia_tool("nvdisasm")
        .arg("-c")
        .arg(object))?)?)
}

/// The SASS instructions of each function, and the registers that they name.
pub fn sass(
    cpu: &str,
    module: &str,
    functions: &[Measured],
    folder: &Path,
) -> Outcome<Vec<[f64; 2]>> {
    let listing = sass_listing(cpu, module, folder)?;
    let figures = |function: &Measured| {
        let (_, rest) = listing
            .split_once(&format!("\n.text.{}:", function.name))
            .ok_or("a function is missing")?;
        let lines = rest.lines().take_while(|line| !line.starts_with("//---"));
        let lines: Vec<&str> = lines
            .filter(|line| line.trim().starts_with("/*") && !line.contains("NOP"))
            .collect();
        let words = lines
            .iter()
            .flat_map(|line| line.split(|c: char| !c.is_ascii_alphanumeric()));
        let mut registers: Vec<u8> = words
            .filter_map(|word| word.strip_prefix('R')?.parse().ok())
            .collect();
        registers.sort_unstable();
        registers.dedup();
        // The last instruction is a branch to itself.
        Ok([lines.len() as f64 - 1.0, registers.len() as f64])
    };
    functions.iter().map(figures).collect()
}
