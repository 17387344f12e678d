//! Upstream test data, which is not part of this repository.

use serde_json::Value;
use std::path::PathBuf;

pub const VARIABLE: &str = "KSTACK_CONFORMANCE_DIR";

pub fn path(relative: &str) -> PathBuf {
    crate::root()
        .join(std::env::var_os(VARIABLE).expect("KSTACK_CONFORMANCE_DIR is set"))
        .join(relative)
}

pub fn json(relative: &str) -> Value {
    serde_json::from_slice(&std::fs::read(path(relative)).expect(relative)).expect(relative)
}
