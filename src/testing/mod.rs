//! Shared by the unit tests.

pub mod stacks;

use proptest::test_runner::{Config, RngSeed};

/// Property tests are seeded, so that CI never flakes. `PROPTEST_CASES` turns them into a longer fuzzing run.
pub fn seeded() -> Config {
    Config {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    }
}

/// Compares with a file in `tests/snapshots`.
#[track_caller]
pub fn assert_snapshot(name: &str, text: &str) {
    xtask::generated::assert_generated(&format!("tests/snapshots/{name}"), text);
}
