//! The `eopt` command.

mod cli;

/// A fifth of a compilation went to the system's allocator. Huge pages are off: a fresh one can take 20 ms.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    cli::main()
}
