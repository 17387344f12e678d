//! What a write changes, as a person would want to see it.

use super::report::WriteEffect;
use crate::{
    manifest::{APPLIED, BASELINE, Json, LAST_APPLIED, Object, RESTART_PENDING, pod},
    ownership::{APPLIER, FENCE, OWNING_INVENTORY, PART_OF},
    plan::hook,
    reload::inertia,
};
use serde_json::Value;

/// Metadata that only the server sets. A manifest saved with `kubectl get -o yaml` has it too.
pub const SERVER_METADATA: [&str; 6] = [
    "creationTimestamp",
    "generation",
    "managedFields",
    "resourceVersion",
    "selfLink",
    "uid",
];

/// The object without what the server, its controller and the stack keep there for themselves.
pub fn without_server_fields(object: &Value, has_status: bool) -> Value {
    let without = |map: &Value, keys: &[&str]| -> Value {
        map.entries()
            .filter(|(key, _)| !keys.contains(&key.as_str()))
            .map(|(key, value)| (key, value.clone()))
            .collect()
    };
    let mut metadata = without(&object["metadata"], &SERVER_METADATA);
    let annotations = [
        LAST_APPLIED,
        APPLIED,
        APPLIER,
        BASELINE,
        RESTART_PENDING,
        FENCE,
        hook::DIGEST,
        OWNING_INVENTORY,
        "deployment.kubernetes.io/revision",
    ];
    for (field, keys) in [("annotations", &annotations[..]), ("labels", &[PART_OF])] {
        let rest = without(&metadata.take_at(&[field]).unwrap_or_default(), keys);
        if rest.entries().next().is_some() {
            metadata.put(&[field], rest);
        }
    }
    let mut without_server_fields = without(
        object,
        if has_status {
            &["metadata", "status"]
        } else {
            &["metadata"]
        },
    );
    without_server_fields.put(&["metadata"], metadata);
    without_server_fields
}

pub fn effect(before: Option<&Value>, after: &Value) -> WriteEffect {
    let before = before.unwrap_or(&Value::Null);
    let mut effect = WriteEffect {
        template: pod::template(before) != pod::template(after),
        may_keep_pods: !before.is_null() && (inertia(after).is_some() || has_older_pods(before)),
        is_beyond_metadata: before
            .entries()
            .chain(after.entries())
            .any(|(key, _)| key != "metadata" && key != "status" && before[key] != after[key]),
        starts_empty: before.is_null() && after["spec"]["replicas"] == 0,
        has_baseline: before.is_null() && after.annotation(BASELINE).is_some(),
        ..WriteEffect::default()
    };
    if after.group().is_empty() && matches!(after.kind(), "ConfigMap" | "Secret") {
        for field in ["data", "binaryData"] {
            let keys = before[field]
                .entries()
                .chain(after[field].entries())
                .map(|(key, _)| key);
            effect.keys.extend(
                keys.filter(|key| before[field][key] != after[field][key])
                    .cloned(),
            );
        }
    }
    effect
}

/// Whether its last rollout has not replaced every pod.
fn has_older_pods(workload: &Value) -> bool {
    let count = |field: &str| workload["status"][field].as_u64().unwrap_or(0);
    count("updatedReplicas") < count("replicas")
        || count("updatedNumberScheduled") < count("currentNumberScheduled")
}
