//! `cargo xtask fuzz`: libFuzzer on the targets in `src/fuzz/`. It needs a C++ compiler.

use anyhow::Result;
use std::{fs, process::Command};
use xtask::process::{cargo, run as run_command};

/// Only our own crate is instrumented, along with the generic code that it instantiates.
const COVERAGE: [&str; 5] = [
    "-Cpasses=sancov-module",
    "-Cllvm-args=-sanitizer-coverage-level=4",
    "-Cllvm-args=-sanitizer-coverage-inline-8bit-counters",
    "-Cllvm-args=-sanitizer-coverage-pc-table",
    "-Cllvm-args=-sanitizer-coverage-trace-compares",
];

pub fn run(seconds: u32) -> Result<()> {
    let build = [
        "rustc",
        "--locked",
        "--profile=fuzz",
        "--features=fuzz",
        "--bin=kubectl-kstack",
        "--",
    ];
    run_command(cargo().args(build).args(COVERAGE))?;
    let folder = xtask::target_dir().join("fuzz");
    fs::create_dir_all(folder.join("corpus"))?;
    run_command(
        Command::new(folder.join("kubectl-kstack"))
            .current_dir(&folder)
            .args([
                "corpus",
                "-timeout=5",
                "-max_len=6000",
                "-print_final_stats=1",
                &format!("-max_total_time={seconds}"),
            ]),
    )
}
