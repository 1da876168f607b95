//! The `eopt` command.

mod cli;

use std::io::Write;

/// A fifth of a compilation went to the system's allocator. Huge pages are off: a fresh one can take 20 ms.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() {
    let code = cli::main();
    _ = std::io::stdout().flush();
    // The usual way out has the allocator give its pages back one by one, which takes 4% of a long run.
    // SAFETY: everything has been written, and no exit handler has other work to do.
    unsafe { libc::_exit(code.into()) }
}
