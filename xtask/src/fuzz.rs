//! `cargo xtask fuzz`: libFuzzer on the targets in `src/fuzz/`. It needs a C++ compiler.

use anyhow::Result;
use std::fs;
use xtask::process::{cargo, run as run_command};

const COVERAGE: [&str; 5] = [
    "-Cpasses=sancov-module",
    "-Cllvm-args=-sanitizer-coverage-level=4",
    "-Cllvm-args=-sanitizer-coverage-inline-8bit-counters",
    "-Cllvm-args=-sanitizer-coverage-pc-table",
    "-Cllvm-args=-sanitizer-coverage-trace-compares",
];

pub fn run(seconds: u32) -> Result<()> {
    let folder = xtask::target_dir().join("fuzz");
    fs::create_dir_all(folder.join("corpus"))?;
    run_command(
        cargo()
            .env("RUSTFLAGS", COVERAGE.join(" "))
            // With a target named, build scripts are not instrumented.
            .args([
                "run",
                "--locked",
                "--profile=fuzz",
                "--features=fuzz",
                "--target=host-tuple",
                "--",
            ])
            .arg(folder.join("corpus"))
            .arg(format!("-artifact_prefix={}/", folder.display()))
            .args(["-timeout=5", "-max_len=6000", "-print_final_stats=1"])
            .arg(format!("-max_total_time={seconds}")),
    )
}
