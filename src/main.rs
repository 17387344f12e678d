//! `kubectl kstack`: gets a change into a cluster and shows that it took effect.

#![cfg_attr(
    not(test),
    deny(
        clippy::unwrap_used,
        clippy::expect_used,
        clippy::panic,
        clippy::print_stdout,
        clippy::print_stderr
    )
)]
// The fuzzer brings a `main` of its own, and uses little of the program.
#![cfg_attr(all(feature = "fuzz", not(test)), no_main, allow(dead_code))]

mod cli;
mod cluster;
mod controlplane;
mod deploy;
#[cfg(any(test, feature = "fuzz"))]
mod fuzz;
mod inventory;
mod jsonpath;
mod machines;
mod manifest;
mod output;
mod ownership;
mod plan;
mod readiness;
mod reload;
mod source;
#[cfg(test)]
mod testing;

/// Most of a run's processor time goes into making and dropping JSON trees.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    cli::main()
}
