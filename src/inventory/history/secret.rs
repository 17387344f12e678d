//! What the Secrets of revisions and of kept values have in common.

use serde_json::{Value, json};
use std::collections::BTreeMap;

pub const FORMAT: &str = "kstack.dev/format-version";
pub const FORMAT_VERSION: &str = "2";
/// A Secret holds 1 MiB.
pub const PART_BYTES: usize = 1_000_000;

pub fn secret_of_history(
    r#type: &str,
    namespace: &str,
    name: &str,
    labels: &BTreeMap<String, String>,
    data: Value,
) -> Value {
    json!({
        "apiVersion": "v1", "kind": "Secret", "type": r#type, "data": data,
        "metadata": {
            "name": name, "namespace": namespace, "labels": labels,
            // No workload that reloads on every Secret should restart for this one.
            "annotations": {FORMAT: FORMAT_VERSION, "reloader.stakater.com/ignore": "true"},
        },
    })
}
