//! The `eopt` command.

mod cli;

/// Most runs take milliseconds, and the system's allocator spends a third of them on page faults.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    cli::main()
}
