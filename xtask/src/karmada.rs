//! A stand-in for Karmada's controllers: it writes a template's binding in the shape that they do.

use crate::sandbox::Api;
use anyhow::Result;
use serde_json::{Value, json};

const WORK: &str = "work.karmada.io";

/// For what runs without upstream's CRDs: a binding with no schema, which makes the cluster count as a Karmada.
pub fn install_schemaless_binding(api: &Api) -> Result<()> {
    api.define(WORK, "v1alpha2", "ResourceBinding")
}

/// A member's entry in a binding's status, once it has applied the template and finds it healthy.
pub fn healthy(member: &str, template: &Value) -> Value {
    let mut entry = json!({"clusterName": member, "applied": true, "health": "Healthy"});
    if template["kind"] == "Deployment" {
        let replicas = &template["spec"]["replicas"];
        entry["status"] = json!({
            "generation": 1, "observedGeneration": 1, "resourceTemplateGeneration": template["metadata"]["generation"],
            "replicas": replicas, "updatedReplicas": replicas, "readyReplicas": replicas, "availableReplicas": replicas,
        });
    }
    entry
}

/// Binds the template as it is now, and schedules it to the members that `entries` are about.
pub fn bind(api: &Api, template: &Value, entries: Vec<Value>) -> Result<Value> {
    let clusters: Value = entries
        .iter()
        .map(|entry| json!({"name": entry["clusterName"]}))
        .collect();
    let scheduled = json!({"type": "Scheduled", "status": "True", "reason": "Success", "message": "", "lastTransitionTime": "2026-01-01T00:00:00Z"});
    let status = json!({"conditions": [scheduled], "aggregatedStatus": entries, "schedulerObservedGeneration": 0});
    let binding = json!({"metadata": {"generation": 0}, "spec": {"placement": {}, "clusters": clusters}, "status": status});
    replay(api, template, &binding)
}

/// Writes a recorded binding as that of `template`. Its scheduler is as far behind as it was in the recording.
pub fn replay(api: &Api, template: &Value, recorded: &Value) -> Result<Value> {
    let metadata = &template["metadata"];
    let text = |value: &Value| value.as_str().unwrap_or_default().to_lowercase();
    let mut spec = recorded["spec"].clone();
    spec["resource"] = json!({
        "apiVersion": template["apiVersion"], "kind": template["kind"], "namespace": metadata["namespace"], "name": metadata["name"],
        "uid": metadata["uid"], "resourceVersion": metadata["resourceVersion"],
    });
    let name = format!("{}-{}", text(&metadata["name"]), text(&template["kind"]));
    let binding = json!({
        "apiVersion": format!("{WORK}/v1alpha2"), "kind": "ResourceBinding", "metadata": {"name": name, "namespace": metadata["namespace"]}, "spec": spec,
    });
    let written = api.apply("karmada", &binding)?;
    let mut status = recorded["status"].clone();
    let generation = |object: &Value| {
        object["metadata"]["generation"]
            .as_i64()
            .unwrap_or_default()
    };
    if let Some(seen) = status["schedulerObservedGeneration"].as_i64() {
        status["schedulerObservedGeneration"] =
            (seen + generation(&written) - generation(recorded)).into();
    }
    api.set_status(&written, status)
}
