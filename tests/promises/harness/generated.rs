//! Files in the repository that are held to what the binary prints.

use super::Case;
use regex::Regex;

/// Fails if a generated file has drifted. `KSTACK_UPDATE=1` rewrites it.
#[track_caller]
pub fn assert_generated(file: &str, text: &str) {
    let path = xtask::root().join(file);
    if std::env::var_os("KSTACK_UPDATE").is_some() {
        std::fs::write(&path, text).unwrap();
    }
    assert!(
        std::fs::read_to_string(path).is_ok_and(|stored| stored == text),
        "{file} is out of date; run the tests with KSTACK_UPDATE=1"
    );
}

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
