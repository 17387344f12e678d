//! The edge from a Machine to its Node, where annotations on the Node stand in for managedFields.

use super::{
    compare::Target,
    finding::{Field, Finding},
    shape::{Entries, Settings, entries, taint_key},
};
use crate::manifest::{Json, Object, text::some_of};
use serde_json::Value;
use std::collections::HashMap;

/// It comes from the InfraMachine, so it is recorded although the Machine lacks it.
const INTERRUPTIBLE: &str = "cluster.x-k8s.io/interruptible";

pub const WHICH_LABELS: &str = "by default only node-role.kubernetes.io, node-restriction.kubernetes.io and node.cluster.x-k8s.io do";

pub fn is_within(key: &str, domain: &str) -> bool {
    let prefix = key.split('/').next().unwrap_or(key);
    prefix
        .strip_suffix(domain)
        .is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
}

pub fn is_cluster_apis(key: &str) -> bool {
    is_within(key, "cluster.x-k8s.io") || is_within(key, "clusters.x-k8s.io")
}

pub fn is_for_nodes(map: &str, key: &str) -> bool {
    is_within(key, "node.cluster.x-k8s.io")
        || (map == "labels"
            && (key.split('/').next() == Some("node-role.kubernetes.io")
                || is_within(key, "node-restriction.kubernetes.io")))
}

/// The keys of the labels, annotations or taints that the Node has from its Machine, if it has that record.
fn propagated<'a>(node: &'a Value, map: &str) -> Option<Vec<&'a str>> {
    let keys = node.annotation(&format!("cluster.x-k8s.io/{map}-from-machine"))?;
    Some(keys.split(',').collect())
}

/// A note on the labels that an owner gives its Machines, and that someone may expect on their Nodes in vain.
pub fn stranded_labels(owner: &Value, nodes: &HashMap<String, Value>) -> Option<String> {
    let is_synced = |key: &str| {
        let mut records = nodes.values().filter_map(|node| propagated(node, "labels"));
        records.any(|keys| keys.contains(&key))
    };
    let mut labels = Settings::of_template(owner).labels;
    labels.retain(|key, _| {
        let selects = !owner["spec"]["selector"]["matchLabels"][key].is_null();
        !selects && !is_cluster_apis(key) && !is_for_nodes("labels", key) && !is_synced(key)
    });
    (!labels.is_empty()).then(|| {
        format!(
            "labels that do not reach Nodes: {}; {WHICH_LABELS}",
            some_of(labels.keys(), 5)
        )
    })
}

/// `rke2_config` is the bootstrap config of an RKE2 control plane Machine.
pub fn compare(
    machine: &Value,
    rke2_config: Option<&Value>,
    node: &Value,
    findings: &mut Vec<Finding>,
) {
    let record = |map| propagated(node, map);
    let mut target = Target {
        object: node,
        managers: &[],
        findings,
    };
    // Before Cluster API 1.10, which has no record of them, annotations do not propagate.
    let has_annotations =
        record("annotations").is_some() || !machine["apiVersion"].text().ends_with("v1beta1");
    for (map, field) in [("labels", Field::Label), ("annotations", Field::Annotation)]
        .into_iter()
        .filter(|(_, field)| *field == Field::Label || has_annotations)
    {
        let (recorded, mut wanted) = (
            record(map).unwrap_or_default(),
            entries(&machine["metadata"][map]),
        );
        wanted.retain(|key, _| is_for_nodes(map, key) || recorded.contains(&key.as_str()));
        let actual = entries(&node["metadata"][map]);
        target.compare(field, &wanted, &actual, |_, key| {
            key != INTERRUPTIBLE && recorded.contains(&key)
        });
    }
    // Without the record, the feature gate for taints is off.
    if let Some(recorded) = record("taints") {
        let entry = |taint: &Value| (taint_key(taint), taint["value"].text().to_owned());
        let wanted: Entries = machine["spec"]["taints"]
            .items()
            .iter()
            .filter(|taint| taint["propagation"] == "Always")
            .map(entry)
            .collect();
        let is_on_machine = |key: &str| {
            machine["spec"]["taints"]
                .items()
                .iter()
                .any(|taint| taint_key(taint) == key)
        };
        target.compare(
            Field::Taint,
            &wanted,
            &node["spec"]["taints"].items().iter().map(entry).collect(),
            |_, key| recorded.contains(&key) && !is_on_machine(key),
        );
    }
    if let Some(config) = rke2_config {
        let wanted = entries(&config["spec"]["agentConfig"]["nodeAnnotations"]);
        target.compare(
            Field::NodeAnnotationOfRke2,
            &wanted,
            &entries(&node["metadata"]["annotations"]),
            |_, _| false,
        );
    }
}
