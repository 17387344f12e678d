//! Files in the repository that are held to what the program gives.

/// Fails if a generated file has drifted. `KSTACK_UPDATE=1` rewrites it.
#[track_caller]
pub fn assert_generated(file: &str, text: &str) {
    let path = crate::root().join(file);
    if std::env::var_os("KSTACK_UPDATE").is_some() {
        std::fs::write(&path, text).unwrap();
    }
    assert!(
        std::fs::read_to_string(path).is_ok_and(|stored| stored == text),
        "{file} is out of date; run the tests with KSTACK_UPDATE=1"
    );
}
