//! The program.

// The fuzzer brings a `main` of its own.
#![cfg_attr(feature = "fuzz", no_main)]

#[cfg(feature = "fuzz")]
use kubectl_kstack as _;

/// Most of a run's processor time goes into making and dropping JSON trees.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[cfg(not(feature = "fuzz"))]
fn main() -> std::process::ExitCode {
    kubectl_kstack::main()
}
