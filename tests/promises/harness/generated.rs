//! Files in the repository that are held to what the binary prints.

use super::Case;
use regex::Regex;
pub use xtask::generated::assert_generated;

/// Compares with `tests/snapshots`, apart from what differs from run to run.
pub fn assert_screen(case: &Case, name: &str, text: &str) {
    // Which waits are logged depends on the machine's speed.
    let lasting = text.lines().filter(|line| !line.starts_with("waiting:"));
    let mut text: String = lasting
        .map(|line| line.replace(&case.ns, "NS") + "\n")
        .collect();
    for (varying, steady) in [
        (r"-[0-9a-z]{7,10}-[0-9a-z]{5}\b", "-HASH-ID"),
        (r" in [0-9.]+s\b", " in 0s"),
    ] {
        text = Regex::new(varying)
            .unwrap()
            .replace_all(&text, steady)
            .into();
    }
    assert_generated(&format!("tests/snapshots/{name}.txt"), &text);
}
